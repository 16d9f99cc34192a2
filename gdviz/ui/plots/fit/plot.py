"""The models at the playhead, over the data."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QBrush, QPainter

from gdviz.core.arrays import Vector
from gdviz.modelling.display.exploring.cloud import Box, Points
from gdviz.modelling.display.fit_preview import (
    FitPreview,
    drawing_preview,
    fit_preview,
    plotted_inputs,
)
from gdviz.modelling.display.labels import telling_apart
from gdviz.modelling.display.resampling import SAMPLES
from gdviz.modelling.projects.project import KeptRun
from gdviz.modelling.runs.run import FitRun, as_fit
from gdviz.modelling.settings import Settings
from gdviz.ui.plots.fit.axes import Axes, Curve, Predictions, with_zero
from gdviz.ui.plots.fit.batch import BatchMarks
from gdviz.ui.plots.fit.choosing import axes_for
from gdviz.ui.plots.fit.every_row import EveryRow, Scored
from gdviz.ui.plots.fit.gestures import Gestures
from gdviz.ui.plots.fit.robust import RobustMarks
from gdviz.ui.plots.fit.rows import RowMarks, move, row_keys
from gdviz.ui.plots.fit.truth import TruthMarks
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.plot import Plot, Pool
from gdviz.ui.state.jobs.derived import Derived
from gdviz.ui.state.playback import END
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import faded, theme
from gdviz.ui.widgets.basics import row, tool

_MOST_OVERLAID = 12
_NOTHING = np.empty(0), np.empty(0)
_DRAWING_AREA = [0.0, 10.0]


class FitPlot(Plot):
    dragging = Signal(bool)
    """A point or the line has been taken up, or let go."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Fit")
        self._workspace = workspace
        self._sampled = Derived[FitPreview](workspace.worker, "Sampling rows", self.refresh)
        self.axes: Axes | None = None
        self.settings = Settings()
        """Those that the rows on show come from."""
        self._subject: object = None
        self._shows_held_out, self._framed_the_end = True, False
        self._overlaid: list[tuple[FitRun, int]] = []
        self._keys: list[Key] = []
        self._row_keys: list[Key] = []
        self._mistakes: list[Key] = []
        self._moment: object = None
        """What was last drawn, which need not be drawn again."""
        self._pointed: Vector | None = None
        self.rows, self.truth = RowMarks(self), TruthMarks(self, workspace.worker, self.refresh)
        self.every_row = EveryRow(self, workspace, self._follow_rows)
        self.guide, self.line, self.pointed_line = self.curve(0), self.curve(4), self.curve(5)
        for dashed in (self.guide, self.pointed_line, self.truth.curve):
            dashed.setSegmentedLineMode("off")
        self.robust, self.pointed_dots = RobustMarks(self), self.dots(5)
        self.kept_lines, self.kept_dots = Pool(partial(self.curve, 3)), Pool(self.dots)
        self.canvas.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.gestures = Gestures(self, workspace)
        self._residuals = self.menu.addAction("Show the Residuals")
        self._residuals.setCheckable(True)
        self._residuals.triggered.connect(lambda on: workspace.display.show(residuals=on))
        self.resample = tool(
            "Resample",
            f"Fit this model to {SAMPLES} fresh samples, to see its bias and variance",
            lambda: workspace.display.show(resample=self.resample.isChecked()),
        )
        self.resample.setCheckable(True)
        self.resample.setAutoRaise(False)
        self.body.removeWidget(self.caption)
        self.body.addLayout(row((self.caption, 1), self.gestures.added_class, self.resample))
        self.batch = BatchMarks(self, workspace, self.follow)
        self.view.sigRangeChangedManually.connect(self.redraw)
        workspace.selection.changed.connect(self._follow_rows)
        self.finish()

    @property
    def preview(self) -> FitPreview | None:
        return self.axes.preview if self.axes else None

    @property
    def run(self) -> FitRun | None:
        """The current run, once its rows are the ones on show."""
        run, preview = self._workspace.runs.fit, self.preview
        return run if run and preview and run.problem.dataset is preview.dataset else None

    def theta_of(self, run: FitRun) -> Vector:
        theta: Vector = run.steps.until(self._workspace.playback.position).thetas[-1]
        return theta

    def refresh(self) -> None:
        run, document = self._workspace.runs.fit, self._workspace.document
        self.settings = settings = run.settings if run else document.settings
        held_out = "holdout" not in self._workspace.display.views.hidden
        preview = self.preview if self.run and held_out == self._shows_held_out else None
        self._shows_held_out = held_out
        if run and not preview:
            dataset = run.problem.dataset
            sample = partial(fit_preview, dataset, settings.edits, held_out)
            # One or two inputs are quick, and a dragged point must not wait a frame.
            quick = plotted_inputs(dataset)
            preview = (
                sample() if quick else self._sampled.want((dataset, held_out), lambda _: sample())
            )
        elif not run and document.study and settings.edits and settings.edits.drawing:
            preview = drawing_preview(document.study.fitted_table(settings))
        self.axes = axes_for(preview, self.view.viewRange()) if preview else None
        self.redraw()

    def forget(self) -> None:
        self._sampled.clear()
        self.truth.forget()
        self.every_row.forget()
        self.axes, self._subject, self._moment, self._overlaid = None, None, None, []
        self.redraw()

    def reset_zoom(self) -> None:
        self._subject = None
        self.redraw()

    def point_at(self, theta: Vector | None) -> None:
        """Show the model of another θ of the current problem as well, or no longer."""
        self._pointed = theta
        self._draw_pointed()

    def redraw(self) -> None:
        self.view.childGroup.setVisible(self.axes is not None)
        self.resample.setVisible(self.axes is not None and self.settings.generator is not None)
        if self.axes is None:
            self.legend.show_keys([])
            self.every_row.layer.show_rows(None)
            self.gestures.offer()
            return
        self._frame(self.axes)
        axes = self.axes = axes_for(self.axes.preview, self.view.viewRange())
        self.name_axes(*axes.names, axes.tips)
        for index, axis in enumerate(self.plot.axes):
            axis.show_dates(axes.preview.dates.get(index))
        colours, views = theme().colours, self._workspace.display.views
        guide = axes.guide() or _NOTHING
        self.guide.setData(*guide, pen=theme().pen(colours.faint, 1.2, Qt.PenStyle.DashLine))
        self._residuals.setVisible(axes.has_residuals)
        self.resample.setChecked(views.resample)
        self._residuals.setChecked(views.residuals)
        self.rows.style(axes.preview, residuals := views.residuals and axes.has_residuals)
        keys = [Key("residual", colours.faint)] if residuals else []
        keys += self._style_runs(axes)
        keys += self.truth.show(axes, self.run, views.resample)
        self._keys = keys
        self.say(" ".join(filter(None, [self.truth.caption, self.gestures.offer()])))
        self.follow()

    def follow(self) -> None:
        axes, run = self.axes, self.run
        if axes is None or (run is None and axes.preview.dataset):
            return
        if isinstance(axes, Predictions) and self._at_the_end != self._framed_the_end:
            self.redraw()
            return
        weights, runs = self._weights(run) if run else None, [run, *dict(self._overlaid)]
        points, scored = self.every_row.at(axes, weights)
        thetas = [self.theta_of(each).tobytes() for each in runs if each]
        if (moment := (axes, thetas, points, scored is None)) != self._moment:
            self._moment = moment
            self._draw_rows(axes, run, weights, points, scored)
            self._draw_models(axes, run, weights)
        batch = self.batch.show(axes, run, weights, self.rows.places)
        self.legend.show_keys([*self._row_keys, *self._keys, *self._mistakes, *batch])

    def _follow_rows(self) -> None:
        if self.isVisible():
            self.redraw()

    def _draw_rows(
        self,
        axes: Axes,
        run: FitRun | None,
        weights: Vector | None,
        points: Points | None,
        scored: Scored | None,
    ) -> None:
        """`points` and `scored` are of every row, where the preview is only a sample."""
        scores = np.empty(0) if weights is None else axes.preview.scores(weights)
        sample = Scored(axes, scores, axes.places(scores))
        marked, threshold = scored or sample, run.settings.threshold if run else None
        self.every_row.show(points, sample)
        # A point that is being moved must not wait for all the others to be placed.
        self.rows.show(sample, marked, with_dots=points is None or self.gestures.editing)
        self._row_keys = row_keys(axes.preview, of_all=points is not None)
        self._mistakes = self.rows.show_classes(axes, weights, marked, threshold)
        self._mistakes += self.robust.show(axes, run, marked)

    def _draw_models(self, axes: Axes, run: FitRun | None, weights: Vector | None) -> None:
        line = _NOTHING
        if run and weights is not None and axes.draws_lines and not self.rows.curves.used:
            line = axes.model_at(run.problem.dataset, weights, run.settings.threshold)
        self.line.setData(*line, connect="finite")
        items = self.kept_lines.used or self.kept_dots.used
        for item, (other, _) in zip(items, self._overlaid, strict=True):
            points = axes.model_at(
                other.problem.dataset, self._weights(other), other.settings.threshold
            )
            if axes.draws_lines:
                item.setData(*points, connect="finite")
            else:
                move(item, *points)
        wild = weights is not None and _is_wild(axes.preview, weights)
        title = f"{axes.title} (synthetic data)" if self.settings.generator else axes.title
        self.title.setText("Far off the scale" if wild else title)
        self._draw_pointed()

    def _weights(self, run: FitRun) -> Vector:
        with np.errstate(all="ignore"):
            return run.reference.coordinates.weights(self.theta_of(run))

    def _style_runs(self, axes: Axes) -> list[Key]:
        runs = self._workspace.runs
        shown = [kept for kept in runs.shown() if _can_show(axes, kept)][-_MOST_OVERLAID:]
        fits = [(as_fit(kept.run), kept.colour) for kept in shown if kept.run is not runs.current]
        self._overlaid = [(run, colour) for run, colour in fits if run]
        count = len(self._overlaid)
        lines = self.kept_lines.take(count if axes.draws_lines else 0)
        dots = self.kept_dots.take(0 if axes.draws_lines else count)
        for item, (_, colour) in zip(lines, self._overlaid, strict=False):
            item.setPen(theme().pen(theme().run_colour(colour), 1.6))
        for item, (_, colour) in zip(dots, self._overlaid, strict=False):
            size, brush = 4.5 * theme().scale, QBrush(faded(theme().run_colour(colour), 0.7))
            if (item.opts["size"], item.opts["brush"]) != (size, brush):
                item.clear()
                item.opts.update(size=size, brush=brush)
        self.line.setPen(theme().pen(theme().run_colour(runs.current_colour()), 2.6))
        names = telling_apart(shown) if count else []
        return [
            Key(name, theme().run_colour(kept.colour), "line" if axes.draws_lines else "o")
            for name, kept in zip(names, shown, strict=False)
            if axes.draws_lines or kept.run is not runs.current
        ]

    def _draw_pointed(self) -> None:
        axes, run, theta = self.axes, self.run, self._pointed
        self.pointed_line.hide()
        self.pointed_dots.hide()
        if axes and run and theta is not None and len(theta) == run.cost.size:
            with np.errstate(all="ignore"):
                weights = run.reference.coordinates.weights(theta)
                points = axes.model_at(run.problem.dataset, weights, run.settings.threshold)
            ink = theme().colours.text
            if axes.draws_lines:
                pen = theme().pen(ink, 1.8, Qt.PenStyle.DotLine)
                self.pointed_line.setData(*points, pen=pen, connect="finite")
            else:
                self.pointed_dots.setData(*points, size=4 * theme().scale, brush=faded(ink, 0.6))
            (self.pointed_line if axes.draws_lines else self.pointed_dots).show()

    def _frame(self, axes: Axes) -> None:
        """The frame stays through edits, for as long as it holds every point."""
        edits = self.settings.edits
        drawing = edits.drawing if edits else None
        subject = (
            axes.names,
            self.settings.generator,
            drawing,
            self.settings.intercept,
            axes.draws_lines or axes.preview.dataset,
        )
        extent, self._framed_the_end = list(axes.extent()), self._at_the_end
        if isinstance(axes, Predictions) and self.run and self._at_the_end:
            extent = list(axes.final_extent(self._weights(self.run)))
        if reach := self._reach_of_all(axes):
            extent = [np.append(values, ends) for values, ends in zip(extent, reach, strict=True)]
        inside = all(
            not ((np.asarray(values) < low) | (np.asarray(values) > high)).any()
            for values, (low, high) in zip(extent, self.view.viewRange(), strict=True)
        )
        if subject != self._subject:
            self._subject, self.zoomed = subject, False
        elif inside and not isinstance(axes, Predictions):
            return
        if drawing:
            xs, ys = extent
            probability_up = axes.preview.classes and len(axes.preview.plotted) < 2
            extent = [[*xs, *_DRAWING_AREA], ys if probability_up else [*ys, *_DRAWING_AREA]]
        elif isinstance(axes, Curve):
            # Descent starts by predicting zero, and with no intercept the line turns on the origin.
            xs, ys = extent
            on_origin = not (self.settings.intercept or axes.preview.dates)
            extent = [with_zero(xs) if on_origin else xs, with_zero(ys)]
        self.frame(extent[0], extent[1], margin=0.08)

    @property
    def _at_the_end(self) -> bool:
        """Whether the playhead is past the last step of a run that has not diverged."""
        run = self.run
        if run is None or run.outcome == "diverged" or not run.steps.last_iteration:
            return False
        return self._workspace.playback.position >= (
            run.steps.last_iteration if run.outcome else END
        )

    def _reach_of_all(self, axes: Axes) -> Box | None:
        """Rows that move with θ count only where a run that has converged leaves them."""
        run = self.run
        points, _ = self.every_row.at(axes, self._weights(run) if run else None)
        arrived = run and run.outcome == "converged" and self._workspace.playback.position == END
        return points.box if points and (arrived or not axes.moves_rows) else None


def _can_show(axes: Axes, kept: KeptRun) -> bool:
    run = as_fit(kept.run)
    return bool(run and axes.preview.dataset and axes.preview.can_show(run.problem.dataset))


def _is_wild(preview: FitPreview, weights: Vector) -> bool:
    assert preview.dataset
    if preview.classes:
        return False
    with np.errstate(all="ignore"):
        predicted = preview.dataset.family.link(preview.scores(weights))
        return not np.abs(predicted).mean() <= 3 * np.abs(preview.targets).max()
