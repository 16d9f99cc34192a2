"""What a project holds: the whole workspace, without any widgets."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec

from gdviz.modelling.data.source import Source
from gdviz.modelling.runs.run import Run
from gdviz.modelling.runs.step import reproducing
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study

if TYPE_CHECKING:
    from gdviz.modelling.projects.lesson import Lesson

Tab = Literal["Data", "Explore", "Descent", "Scalings", "Overfitting", "Model", "Predict"]
_Cost = Annotated[float, msgspec.Meta(gt=0, le=1e15)]
PlaneKind = Literal["pair", "path", "curvature"]

ORDERED = 1000
"""The colours from this to twice this are a ramp, for a series of runs."""


class Views(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What is on show. None of it changes a result."""

    tab: Tab = "Descent"
    page: Literal["effects", "coefficients", "errors", "classes"] = "effects"
    """Of the Model tab."""
    effect: str = ""
    """The column whose effect is on show. Empty means the one that matters most."""
    cross_validated: bool = False
    """Whether the classes are judged by cross-validation, and not on held-out or training rows."""
    costs: tuple[_Cost, _Cost] = (1.0, 1.0)
    """Of getting a row of each class wrong, in the order of their labels."""
    explore: Literal["gallery", "plot", "correlations"] = "gallery"
    across: str = ""
    """The column across Explore's plot. Empty means the target against the strongest column."""
    up: str = ""
    """Empty means the count of rows."""
    colour: str = ""
    log_across: bool = False
    log_up: bool = False
    sort: tuple[str, bool] | None = None
    """The column that orders the Data table's rows, and whether the highest come first."""
    filled: str = ""
    """The name of the plot that fills this tab, if any."""
    solid: bool = False
    """Whether the cost is a 3-D surface rather than contours."""
    drawer: Literal["", "runs", "numbers"] = ""
    improvements: bool = True
    """Whether the steps that Improve found are listed, where there are any."""
    plane: PlaneKind = "path"
    pair: tuple[str, str] | None = None
    """The names of two parameters. None means the two that matter most."""
    hold_at_iterate: bool = False
    equal_axes: bool = True
    arrows: bool = False
    step_arrows: bool = True
    """Whether a step that stays on show is drawn as arrows."""
    curvature_axes: bool = False
    penalty_shape: bool = False
    """Whether the contours are the fit's alone, with the penalty's circle or diamond on them."""
    basins: bool = False
    """Whether a surface is coloured by the minimum that each start reaches."""
    above_optimum: bool = True
    """Whether the error plot shows J − J* rather than J."""
    against: Literal["iterations", "evaluations", "seconds"] = "iterations"
    log_x: bool = False
    log_y: bool = True
    fit: bool = True
    third: Literal["fit", "line", "directions", "steps"] = "fit"
    """What stands in the fit plot's place, where that applies."""
    batch: bool = True
    residuals: bool = False
    editing: bool = False
    """Whether the mouse moves, adds and deletes the fit plot's points."""
    added_class: Literal[0, 1] = 0
    resample: bool = False
    """Whether the fit plot shows the fits to fresh samples of the generator."""
    search: Literal["lambda", "degree", "features", "rows"] = "lambda"
    speed: Annotated[int, msgspec.Meta(ge=0, le=10_000)] = 0
    """Steps per second. 0 paces any run to a few seconds."""
    controls: tuple[str, ...] | None = None
    """The only controls on show, by their names in `CONTROLS`. None means all that apply."""
    hidden: tuple[Literal["optimum", "auto", "verdict", "holdout"], ...] = ()
    """Kept back: the star, Auto with the sliders' marks, the verdict, or the held-out rows."""


@dataclass(frozen=True)
class ShelvedRun:
    """A kept run without its table: enough to train it again."""

    settings: Settings
    colour: int
    visible: bool = True
    label: str = ""
    compared: bool = False


@dataclass(frozen=True, eq=False)
class KeptRun:
    run: Run
    colour: int
    visible: bool = True
    label: str = ""
    compared: bool = False
    """Made by a one-click comparison, so the next one replaces it."""

    def shelved(self) -> ShelvedRun:
        settings = reproducing(self.run)
        return ShelvedRun(settings, self.colour, self.visible, self.label, self.compared)


@dataclass(frozen=True, eq=False)
class Project:
    source: Source
    study: Study
    settings: Settings
    current: Run | None = None
    """None if nothing has been trained to its end."""
    kept: tuple[KeptRun, ...] = ()
    views: Views = Views()  # noqa: RUF009 (frozen)
    playhead: int | None = None
    """None means the end."""
    shelved: tuple[ShelvedRun, ...] = ()
    """Kept runs that do not fit the table as it now is. Each new reading tries them again."""
    lesson: "Lesson | None" = None
    dropped_edits: bool = False
    """Whether it was opened on a changed table, which its edits or exclusions no longer fit."""

    def same_work(self, other: "Project") -> bool:
        """Whether the two differ only in what is on show, or in what Train would bring back."""
        return self._work == other._work

    def same_lesson(self, other: "Project") -> bool:
        """Whether the two differ only in what a student tries, or a scene brings with it."""
        mine, theirs = ([k.run for k in each.kept if not k.compared] for each in (self, other))
        return (self.study, self.lesson, mine) == (other.study, other.lesson, theirs)

    @property
    def _work(self) -> tuple[object, ...]:
        run = self.current
        stopped_at = run.steps.last_iteration if run and run.outcome == "stopped" else None
        return self.study, self.settings, self.kept, self.shelved, self.lesson, stopped_at
