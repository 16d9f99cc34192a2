"""Changing the table's rows by hand, at places in the fit plot."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from gdviz.modelling.data.edited import with_added, with_deleted, with_moved
from gdviz.modelling.display.fit_preview import FitPreview
from gdviz.modelling.table_settings import Cells, Edits
from gdviz.tables.table import Table
from gdviz.ui.state.workspace import Workspace

_LARGEST_EXPONENT = 200.0


class PointEditor:
    """A row is a position in the table as it is now edited."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def add(self, preview: FitPreview, x: float, y: float) -> None:
        def added(table: Table, edits: Edits) -> Edits:
            cells = _cells(preview, x, y)
            if preview.classes:
                chosen = self._workspace.display.views.added_class
                index = (
                    int(y > 0.5) if preview.height_tells_class else chosen % len(preview.classes)
                )
                column = table.column(preview.target)
                value: float | str = preview.classes[index]
                if column.kind == "number":
                    # A class's name may have fewer digits than its number.
                    value = float(column.numbers[np.nanargmin(abs(column.numbers - float(value)))])
                cells = (*cells, (preview.target, value))
            return with_added(table, edits, cells)

        self._edit("adding a point", added)

    def move(self, preview: FitPreview, row: int, x: float, y: float) -> None:
        cells = _cells(preview, x, y)
        self._edit("moving a point", partial(with_moved, position=row, cells=cells), drag=True)

    def delete(self, preview: FitPreview, row: int) -> None:
        shown = (*preview.plotted, preview.target)
        self._edit("deleting a point", partial(with_deleted, position=row, shown=shown))

    def take_back(self) -> None:
        self._edit("taking back the edits", lambda _, edits: edits.taken_back())

    def _edit(
        self, text: str, change: Callable[[Table, Edits], Edits | None], drag: bool = False
    ) -> None:
        workspace = self._workspace
        study, settings = workspace.document.study, workspace.document.settings
        assert study
        edits = change(study.unedited_table(settings), settings.edits or Edits())
        workspace.editor.apply(settings.changed(edits=edits), text, drag)
        workspace.trainer.begin()


def _cells(preview: FitPreview, x: float, y: float) -> Cells:
    """A point's class is not changed by moving it."""
    if preview.is_log:
        y = _from_logarithm(y)
    elif preview.dataset:
        y = max(y, preview.dataset.family.least_target)
    names = preview.plotted if preview.classes else (*preview.plotted, preview.target)
    return tuple(zip(names, (x, y), strict=False))


def _from_logarithm(height: float) -> float:
    """With about as many digits as the height has."""
    decimals = len(f"{height:.12f}".rstrip("0").partition(".")[2])
    value = math.exp(min(max(height, -_LARGEST_EXPONENT), _LARGEST_EXPONENT))
    return float(f"{value:.{max(decimals + 1, 3)}g}")
