"""All of a large table's rows in the fit plot, and the selected ones of any table.

Scoring every row takes longer than a frame, so whatever moves with θ is of a sample until θ rests.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QColor

from gdviz.core.arrays import Indices, Matrix, Vector
from gdviz.modelling.data.drawn_rows import drawn_rows
from gdviz.modelling.display.exploring.cloud import FINEST, Cloud, Points
from gdviz.modelling.display.exploring.variables import LARGEST
from gdviz.modelling.display.fit_preview import FitPreview
from gdviz.support.progress import Progress
from gdviz.ui.plots.exploring.rows_layer import RowsLayer
from gdviz.ui.plots.fit.axes import Axes, Places
from gdviz.ui.plots.fit.choosing import axes_for
from gdviz.ui.plots.plot import Plot
from gdviz.ui.state.jobs.derived import Derived
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme

_SECONDS_UNTIL_AT_REST = 0.1


class Scored(NamedTuple):
    """The rows of the axes' preview, under one θ."""

    axes: Axes
    scores: Matrix
    places: Places
    dots: Indices | slice = slice(None)
    """Those that are drawn one by one."""


class Placed(NamedTuple):
    scored: Scored
    points: Points
    weights: bytes


class EveryRow:
    def __init__(self, plot: Plot, workspace: Workspace, arrived: Callable[[], None]) -> None:
        self._workspace = workspace
        self._placed = Derived[Placed](workspace.worker, "Placing every row", arrived)
        self.layer = RowsLayer(plot, workspace, depth=99)

    def forget(self) -> None:
        self._placed.clear()
        self.layer.show_rows(None)

    def at(self, axes: Axes, weights: Vector | None) -> tuple[Points | None, Scored | None]:
        """The places of all the rows and their scores, as far as they are known for this θ."""
        preview, last = axes.preview, self._placed.value
        lacks_memory = preview.dataset and drawn_rows(preview.dataset.table) is not None
        if weights is None or not preview.is_sample or lacks_memory:
            self._placed.clear()
            return None, None
        now, rows = weights.tobytes(), (preview.dataset, bool(preview.held.any()))
        stays = last is not None and not axes.moves_rows and _look(last.scored.axes) == _look(axes)
        known = last if last and stays and last.scored.axes.preview.same_rows(preview) else None
        can_wait = axes.moves_rows or known or self._placed.busy
        if not (can_wait and self._workspace.playback.playing):
            # While a point is dragged, the last rows stand in for the next.
            last = self._placed.want((rows, now), partial(_place, axes, weights, known), stays)
        if last and last.weights == now and last.scored.axes.preview.same_rows(preview):
            return last.points, last.scored
        return last.points if last and stays else None, None

    def dots_of(self, preview: FitPreview) -> tuple[Vector, Vector, Indices] | None:
        """The places and the table's rows of the dots on show, if they are of the same rows."""
        last, points, drawn = self._placed.value, self.layer.rows, self.layer.drawn
        if not (last and last.points is points and isinstance(drawn, Cloud)):
            return None
        dots = drawn.dots[:, 0], drawn.dots[:, 1], last.points.rows[drawn.drawn]
        return dots if preview.dataset and last.scored.axes.preview.same_rows(preview) else None

    def show(self, points: Points | None, sample: Scored) -> None:
        """Without `points`, the sample is drawn elsewhere, and only its selected rows here."""
        preview = sample.axes.preview
        inks = [theme().class_colour(code) for code in range(len(preview.classes or [0]))]
        if points:
            held = [QColor(theme().colours.text)] if len(inks) == 1 and preview.held.any() else []
            self.layer.show_rows(points, inks + held)
        elif self._workspace.selection.count:
            self.layer.show_rows(_points(sample), inks, only_selected=True)
        elif self.layer.rows:
            self.layer.show_rows(None)


def _look(axes: Axes) -> object:
    return axes.names, axes.preview.classes, bool(axes.preview.held.any())


def _place(axes: Axes, weights: Vector, known: Placed | None, progress: Progress) -> Placed:
    if known or axes.moves_rows:
        # While the playhead is dragged, the next θ cancels this before any row is read.
        time.sleep(_SECONDS_UNTIL_AT_REST)
        progress("", 0.0)
    whole = axes_for(known.scored.axes.preview if known else axes.preview.whole(), axes.box)
    with np.errstate(all="ignore"):
        scores = whole.preview.scores(weights, progress)
        scored = Scored(whole, scores, whole.places(scores))
    points = known.points if known else _points(scored)
    return Placed(scored._replace(dots=points.whole.drawn), points, weights.tobytes())


def _points(scored: Scored) -> Points:
    preview = scored.axes.preview
    xs, ys = (np.nan_to_num(values).clip(-LARGEST, LARGEST) for values in scored.places)
    groups = (preview.targets if preview.classes else preview.held).astype(np.int8)
    return Points(xs, ys, preview.table_rows, groups, FINEST // 2)
