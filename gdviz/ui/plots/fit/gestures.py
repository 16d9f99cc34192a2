"""The mouse in the fit plot. It drags the line and, only while Edit is on, changes the points."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, cast

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QMouseEvent

from gdviz.core.arrays import Vector
from gdviz.modelling.display.fit_preview import score_at
from gdviz.modelling.runs.run import FitRun
from gdviz.modelling.setting import Stage
from gdviz.ui.state.editing.paced_drag import PacedDrag
from gdviz.ui.state.editing.points import PointEditor
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import clipped, tool
from gdviz.ui.widgets.bound import DropDown

if TYPE_CHECKING:
    from gdviz.ui.plots.fit.plot import FitPlot

Drag = Callable[[float, float], None]

_PIXELS_TO_TOUCH = 8
_LEAST_PROBABILITY = 0.01
_HOW = "Click to add a point, drag to move it, right-click to delete it."
_LEFT, _RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
_DRAG_THRESHOLD = 3


class Gestures(QObject):
    def __init__(self, plot: FitPlot, workspace: Workspace) -> None:
        super().__init__(plot)
        self._plot, self._workspace, self._points = plot, workspace, PointEditor(workspace)
        self._pressed: QPoint | None = None
        self._drag: Drag | None = None
        self._adds = self._moving = self._deleted = False
        self._paced = PacedDrag(self, workspace)
        show = workspace.display.show
        self.edit = tool(
            "Edit",
            "Move, add and delete points. Your file is never changed",
            lambda: show(editing=not workspace.display.views.editing),
        )
        self.edit.setCheckable(True)
        self.added_class = DropDown("The class to add", lambda index: show(added_class=index), 5)
        self.added_class.setToolTip("The class of the points that a click adds")
        plot.header.insertWidget(1, self.edit)
        plot.canvas.viewport().installEventFilter(self)
        self._origin = self._rows_and_units()
        workspace.document.settings_changed.connect(self._follow_rows)

    @property
    def editing(self) -> bool:
        preview = self._plot.preview
        return bool(preview and preview.editable and self._workspace.display.views.editing)

    def offer(self) -> str:
        """Show the controls that apply. Returns the instructions for them."""
        preview = self._plot.preview
        self.edit.setVisible(bool(preview and preview.editable))
        self.edit.setChecked(self.editing)
        classes = preview.classes if preview and not preview.height_tells_class else None
        self.added_class.setVisible(bool(classes) and self.editing)
        if classes:
            options = {index: f"Add {clipped(name, 16)}" for index, name in enumerate(classes)}
            self.added_class.offer(
                options, self._workspace.display.views.added_class % len(classes)
            )
        return _HOW if self.editing else ""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind, mouse = event.type(), cast(QMouseEvent, event)
        if kind == QEvent.Type.MouseButtonPress:
            return self._press(mouse)
        if kind == QEvent.Type.MouseButtonDblClick and self.editing:
            self._press(mouse)
            return True
        if kind == QEvent.Type.MouseMove:
            return self._move(mouse.position().toPoint())
        if kind == QEvent.Type.MouseButtonRelease and mouse.button() == _LEFT:
            return self._release()
        if kind == QEvent.Type.ContextMenu:
            deleted, self._deleted = self._deleted, False
            return deleted
        return False

    def _press(self, event: QMouseEvent) -> bool:
        at = event.position().toPoint()
        preview = self._plot.preview
        if self._drag or preview is None or not (self._is_inside(at) and self._is_current()):
            return self._drag is not None
        row = self._row_at(at)
        self._deleted = event.button() == _RIGHT and row is not None
        if self._deleted and row is not None:
            self._points.delete(preview, row)
        elif event.button() == _LEFT:
            self._pressed, self._adds = at, self.editing and row is None
            if row is not None:
                self._drag = partial(self._points.move, preview, row)
            elif run := self._run_at(at):
                self._drag = partial(self._pull, run, self._plot.theta_of(run))
        return self._deleted or self._drag is not None

    def _move(self, at: QPoint) -> bool:
        if self._pressed is None:
            self._hint(at)
            return False
        if (at - self._pressed).manhattanLength() > _DRAG_THRESHOLD:
            self._adds = False
            if self._drag and not self._moving:
                self._set_moving(True)
        if self._drag and self._moving:
            self._paced.move(partial(self._drag, *self._value_at(at)))
        return self._drag is not None

    def _release(self) -> bool:
        at, taken, preview = self._pressed, self._drag is not None, self._plot.preview
        self._paced.drop()
        self._pressed, self._drag = None, None
        if self._moving:
            self._set_moving(False)
        elif at is not None and self._adds and preview and self.editing and self._is_current():
            self._points.add(preview, *self._value_at(at))
        return taken

    def _follow_rows(self) -> None:
        """A drag ends if other rows take the place of those that it began on."""
        origin = self._rows_and_units()
        if origin == self._origin:
            return
        self._origin = origin
        self._paced.abandon()
        self._pressed, self._drag = None, None
        if self._moving:
            self._set_moving(False)

    def _rows_and_units(self) -> object:
        document = self._workspace.document
        return id(document.study), document.settings.generator, document.settings.log_target

    def _set_moving(self, moving: bool) -> None:
        self._moving = moving
        self._plot.dragging.emit(moving)

    def _hint(self, at: QPoint) -> None:
        cursor, tip = Qt.CursorShape.ArrowCursor, ""
        if self._is_inside(at):
            if self._row_at(at) is not None:
                cursor = Qt.CursorShape.SizeAllCursor
            elif self._run_at(at):
                cursor, tip = Qt.CursorShape.OpenHandCursor, "Drag the line to choose the start θ."
            elif self.editing:
                cursor = Qt.CursorShape.CrossCursor
        self._plot.canvas.viewport().setCursor(cursor)
        self._plot.canvas.setToolTip(tip)

    def _pull(self, run: FitRun, theta: Vector, x: float, y: float) -> None:
        if (preview := self._plot.preview) is None or preview.dataset is not run.problem.dataset:
            return
        at, score = np.array([x, y]), score_at(run.settings.threshold)
        if len(preview.plotted) == 1:
            if preview.classes:
                y = min(max(y, _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY)
            at, score = at[:1], run.problem.dataset.family.score_of(y)
        if not np.isfinite(score):
            return
        start = preview.pulled(run.reference.coordinates, theta, at, score)
        self._workspace.editor.change(start=tuple(start.tolist()))
        if self._workspace.playback.position:
            self._workspace.playback.seek(0)

    def _is_current(self) -> bool:
        """The plot is a moment behind a change of the rows or the columns."""
        shown, settings = self._plot.settings, self._workspace.document.settings
        preview, run = self._plot.preview, self._workspace.runs.fit
        if preview and preview.dataset and not (run and preview.can_show(run.problem.dataset)):
            return False
        return shown.changed(edits=settings.edits).key(Stage.DATASET) == settings.key(Stage.DATASET)

    def _is_inside(self, at: QPoint) -> bool:
        plot = self._plot
        return bool(plot.view.sceneBoundingRect().contains(plot.canvas.mapToScene(at)))

    def _value_at(self, at: QPoint) -> tuple[float, float]:
        """Within the view, and with no more digits than a pixel can tell."""
        view = self._plot.view
        point = view.mapSceneToView(self._plot.canvas.mapToScene(at))
        axes = zip((point.x(), point.y()), view.viewRange(), view.viewPixelSize(), strict=True)
        x, y = (
            round(min(max(value, low + pixel), high - pixel), -math.floor(math.log10(pixel or 1)))
            for value, (low, high), pixel in axes
        )
        return x, y

    def _row_at(self, at: QPoint) -> int | None:
        """The row of the table whose point can be taken up there."""
        plot, preview, settings = self._plot, self._plot.preview, self._workspace.document.settings
        # Until the plot has caught up with an edit, its rows are counted differently.
        current = plot.settings.edits == settings.edits and self._is_current()
        if not (preview and self.editing and current and len(preview.targets)):
            return None
        (xs, ys), rows = plot.rows.places, preview.table_rows
        if whole := plot.every_row.dots_of(preview):
            xs, ys, rows = (
                np.append(xs, whole[0]),
                np.append(ys, whole[1]),
                np.append(rows, whole[2]),
            )
        index, pixels = plot.nearest(*self._value_at(at), xs, ys)
        return int(rows[index]) if pixels < _PIXELS_TO_TOUCH * theme().scale else None

    def _run_at(self, at: QPoint) -> FitRun | None:
        """The current run, if its line passes there."""
        xs, ys = self._plot.line.getData()
        preview = self._plot.preview
        # A border between several classes does not say whose score to move.
        if xs is None or len(xs) < 2 or not preview or preview.score_count > 1:
            return None
        # A steep line's points lie many pixels apart.
        steps, finer = np.arange(len(xs)), np.arange(0, len(xs) - 1, 0.1)
        dense = (np.interp(finer, steps, values) for values in (xs, ys))
        _, pixels = self._plot.nearest(*self._value_at(at), *dense)
        return self._plot.run if pixels < _PIXELS_TO_TOUCH * theme().scale else None
