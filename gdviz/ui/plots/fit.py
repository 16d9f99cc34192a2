"""The model at the playhead, over the data."""

from typing import Any

import numpy as np
from PySide6.QtCore import Qt

from gdviz.core.arrays import Vector
from gdviz.modelling.display.fit_preview import FitPreview, Rows, fit_preview
from gdviz.ui.plots.plot import Plot
from gdviz.ui.state.derived import Derived
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import faded, theme
from gdviz.ui.widgets.basics import clipped

# How far outside the data's range a wild prediction is still drawn where it is.
_REACH = 1e3


class FitPlot(Plot):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Fit")
        self._workspace = workspace
        self._preview: FitPreview | None = None
        self._sampled = Derived[FitPreview](workspace.worker, "Sampling rows", self.refresh)
        self._title = "Fit"
        self.points, self.others, self.held_out = self.dots(1), self.dots(1), self.dots(2)
        self.guide, self.line = self.curve(0), self.curve(3)
        self.finish()

    def refresh(self) -> None:
        run, preview = self._workspace.runs.fit, None
        if run:
            preview = self._sampled.want(
                run.problem.dataset, lambda _: fit_preview(run.problem.dataset)
            )
        if preview is not self._preview:
            self._adopt(preview)
        self.follow()

    def forget(self) -> None:
        self._sampled.clear()
        self._adopt(None)

    def redraw(self) -> None:
        preview, colours, size = self._preview, theme().colours, theme().scale
        self.view.childGroup.setVisible(preview is not None)
        if preview is None:
            return
        dataset, rows = preview.dataset, preview.training
        target, classes = clipped(dataset.target.name, 30), dataset.target.classes
        many = len(rows.targets) > 200
        for item, colour, symbol in (
            (self.points, colours.points, "o"),
            (self.others, colours.warning, "t1"),
            (self.held_out, colours.text, "x"),
        ):
            item.clear()
            item.opts.update(symbol=symbol, size=(5 if many else 7.5) * size)
            item.setBrush(faded(colour, 0.5 if many else 0.8))
        remarks = []
        if len(preview.plotted) == 2:
            assert classes
            self._title = "Decision boundary"
            self.name_axes(*preview.plotted)
            self.points.setData(*rows.inputs[:, rows.targets == 0])
            self.others.setData(*rows.inputs[:, rows.targets == 1])
            remarks.append(f"{target}: ● {clipped(classes[0], 20)}, ▲ {clipped(classes[1], 20)}.")
        elif preview.plotted:
            self._title = "Fit"
            self.name_axes(preview.plotted[0], f"P({classes[1]})" if classes else target)
            self.points.setData(rows.inputs[0], rows.targets)
            if preview.held_out:
                self.held_out.setData(preview.held_out.inputs[0], preview.held_out.targets)
        elif classes:
            self._title = "Score against class"
            self.name_axes("score θᵀx", f"P({classes[1]})")
        else:
            self._title = "Predicted against actual"
            self.name_axes(f"actual {target}", "predicted")
        if preview.held_out and len(preview.plotted) < 2:
            remarks.append("×: held out.")
        if len(rows.targets) < dataset.training.count:
            remarks.append(f"{len(rows.targets):,} of {dataset.training.count:,} rows.")
        self.say(" ".join(remarks))
        self._frame(preview)
        self.follow()

    def follow(self) -> None:
        preview, workspace = self._preview, self._workspace
        run = workspace.runs.fit
        if preview is None or run is None or run.problem.dataset is not preview.dataset:
            return
        theta = run.steps.until(workspace.playback.position).thetas[-1]
        weights = run.reference.coordinates.weights(theta)
        pen = theme().pen(theme().run_colour(workspace.runs.current_colour()), 2.5)
        family = preview.dataset.family
        classes, link = family.has_classes, family.loss.link
        low, high = (0, 1) if classes else self._limits(preview.training.targets)

        def scores(rows: Rows) -> Vector:
            with np.errstate(all="ignore"):
                return np.nan_to_num(weights @ rows.terms)

        wild = (
            not classes
            and np.abs(link(scores(preview.training))).mean()
            > 3 * np.abs(preview.training.targets).max()
        )
        self.title.setText(f"{self._title} (far off the scale)" if wild else self._title)
        if preview.grid is None:
            for item, rows in ((self.points, preview.training), (self.held_out, preview.held_out)):
                if rows and classes:
                    jitter = 0.12 * (np.arange(len(rows.targets)) * 0.618 % 1 - 0.5)
                    _move(item, np.clip(scores(rows), -7.7, 7.7), rows.targets + jitter)
                elif rows:
                    _move(item, rows.targets, np.clip(link(scores(rows)), low, high))
            ticks = np.linspace(-8, 8, 80)
            self.line.setData(*((ticks, link(ticks)) if classes else ([], [])), pen=pen)
        elif len(preview.plotted) == 1:
            fitted = np.clip(link(scores(preview.grid)), low, high)
            self.line.setData(preview.grid.inputs[0], fitted, pen=pen, connect="all")
        else:
            self.line.setData(
                *_boundary(preview.grid, scores(preview.grid)), pen=pen, connect="finite"
            )

    def _adopt(self, preview: FitPreview | None) -> None:
        self._preview, self.zoomed = preview, False
        self.line.clear()
        self.redraw()

    def _frame(self, preview: FitPreview) -> None:
        targets = np.concatenate(
            [rows.targets for rows in (preview.training, preview.held_out) if rows]
        )
        self.guide.clear()
        if preview.grid and len(preview.plotted) == 2:
            self.frame(preview.grid.inputs[0], preview.grid.inputs[1], margin=1e-9)
        elif preview.grid:
            room = 0.12 * np.ptp(targets)
            self.frame(
                preview.grid.inputs[0], [targets.min() - room, targets.max() + room], margin=1e-9
            )
        elif preview.dataset.family.has_classes:
            self.frame([-8, 8], [-0.1, 1.1], margin=0.01)
        else:
            ends = np.array([targets.min(), targets.max()])
            self.guide.setData(
                ends, ends, pen=theme().pen(theme().colours.faint, 1, Qt.PenStyle.DashLine)
            )
            # Descent starts by predicting zero, so zero is in view unless it is far off.
            self.frame(ends, [*ends, 0.0] if np.abs(ends).min() < np.ptp(ends) else ends)

    @staticmethod
    def _limits(targets: Vector) -> tuple[float, float]:
        reach = _REACH * np.ptp(targets)
        return targets.min() - reach, targets.max() + reach


def _move(dots: Any, xs: Vector, ys: Vector) -> None:
    """Setting new data would style every dot again, which is a third of a frame."""
    if len(dots.data) != len(xs):
        dots.setData(xs, ys)
        return
    dots.prepareGeometryChange()
    dots.data["x"], dots.data["y"], dots.bounds = xs, ys, [None, None]
    dots.invalidate()


def _boundary(grid: Rows, scores: Vector) -> tuple[Vector, Vector]:
    """Where the score is zero, as lines with NaN between them."""
    import contourpy

    side = round(len(scores) ** 0.5)
    xs, ys, zs = (values.reshape(side, side) for values in (*grid.inputs, scores))
    (points,) = contourpy.contour_generator(xs, ys, zs, line_type="ChunkCombinedNan").lines(0.0)[0]
    return (np.empty(0), np.empty(0)) if points is None else (points[:, 0], points[:, 1])
