"""The model at the playhead, which every page of the Model tab starts from."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
from PySide6.QtWidgets import QWidget

from gdviz.modelling.display.explaining.coefficients import DIGITS
from gdviz.modelling.models.fitted import model_of
from gdviz.modelling.models.model import Model
from gdviz.modelling.models.text.equations import equation_text
from gdviz.modelling.runs.run import FitRun
from gdviz.support.progress import Progress
from gdviz.ui.state.jobs.derived import Derived

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Judged:
    run: FitRun
    """Cut short at the playhead."""
    model: Model
    equation: str

    @classmethod
    def of(cls, run: FitRun, progress: Progress) -> Self:
        with np.errstate(all="ignore"):
            model = model_of(run, progress)
        return cls(run, model, equation_text(model, DIGITS))

    @property
    def key(self) -> Hashable:
        """Equal for two that differ only in their threshold."""
        return self.run.trace, self.run.outcome, self.run.settings.robust_errors

    def derive(
        self, derived: Derived[Any], work: Callable[[Progress], Value], *more: Hashable
    ) -> "tuple[Judged, Value] | None":
        """A result in the background, with the model that it is of. `more` is what else it needs.

        That of an earlier step stands in meanwhile, so that nothing flickers as a run plays.
        """

        def quietly(progress: Progress) -> tuple[Judged, Value]:
            with np.errstate(all="ignore"):
                return self, work(progress)

        last, run = derived.value, self.run
        same_rows = bool(last and last[0].run.problem.dataset is run.problem.dataset)
        found: tuple[Judged, Value] | None = derived.want((self.key, *more), quietly, same_rows)
        return found


class Page(QWidget):
    def show_model(self, judged: Judged | None) -> None:
        """Called whenever anything changes while it is on show, and with None to let go."""
        raise NotImplementedError

    def follow(self) -> None:
        """Show the playhead where it now is."""
