"""The steps needed for each α and β. A click trains with that pair."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QSizePolicy

from gdviz.core.solvers import SOLVERS
from gdviz.modelling.display.anatomy import StepsMap, beta_height, is_bowl, mapped_solver, steps_map
from gdviz.support.words import counted, figure
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.plot import Plot
from gdviz.ui.state.jobs.derived import Derived
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import along, blend, theme
from gdviz.ui.widgets.basics import label

_TIPS = (
    "The step size, on a log scale.",
    "The share of the velocity that is kept. At 0 it is plain descent.",
)
_SHADES = 64


class StepsMapPlot(Plot):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Steps over α and β")
        self._workspace = workspace
        self._counted = Derived[StepsMap](workspace.worker, "Counting steps", self.redraw)
        workspace.document.table_changed.connect(self._counted.clear)
        workspace.cancelling.requested.connect(self._counted.cancel)
        self.found: StepsMap | None = None
        self.image, self.marks = self.add(pg.ImageItem(axisOrder="col-major")), self.dots(1)
        # It changes under the pointer, so it must not be able to resize the plot.
        self.reading = label(faint=True)
        self.reading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.body.addWidget(self.reading)
        self.canvas.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.set_log(True, False)
        ticks = [(float(beta_height(beta)), f"{beta:g}") for beta in (0, 0.5, 0.75, 0.9, 0.99)]
        self.up.show_ticks(ticks)
        self.name_axes("α", "β", _TIPS)
        self.hovered.connect(self._read)
        self.clicked.connect(self._train)
        self.finish()

    def follow(self) -> None:
        """It is the same at every step."""

    def redraw(self) -> None:
        run, self.found = self._workspace.runs.current, None
        if run and is_bowl(run) and self.isVisible():
            key = run.reference, run.start.tobytes(), mapped_solver(run), run.options.max_iter
            self.found = self._counted.want(key, partial(steps_map, run), keep=True)
        else:
            self._counted.clear()
        self.view.childGroup.setVisible(self.found is not None)
        self.reading.setText(self._counted.placeholder or "Click to train with that α and β.")
        if run and (found := self.found):
            self.title.setText(f"Steps of {SOLVERS[found.solver].label}")
            keys = self._paint(found)
            beta = run.options.momentum if run.solver.has_velocity else 0.0
            on_map = run.options.schedule == "constant" and (
                run.is_plain or run.solver.has_velocity
            )
            keys += self._mark(found, (run.options.alpha, beta) if on_map else None)
            self.legend.show_keys(keys)

    def _paint(self, found: StepsMap) -> list[Key]:
        colours, counts = theme().colours, np.maximum(found.steps, 1)
        arrives = np.isfinite(counts)
        low, high = (counts[arrives].min(), counts[arrives].max()) if arrives.any() else (1, 1)
        shares = np.log(np.where(arrives, counts, low) / low) / (np.log(high / low) or 1.0)
        late, lost = QColor(colours.line), blend(colours.card, colours.bad, 0.45)
        ramp = [_shade(share) for share in np.linspace(0, 1, _SHADES)]
        shades = np.select([arrives, np.isnan(counts)], [shares * (_SHADES - 1), -1], -2)
        palette = np.array([colour.getRgb() for colour in (*ramp, late, lost)], np.uint8)
        self.image.setImage(palette[shades.round().astype(int)], levels=(0, 255))
        (left, right), (bottom, top) = (
            _edges(np.log10(found.alphas)),
            _edges(beta_height(found.betas)),
        )
        self.image.setRect(QRectF(left, bottom, right - left, top - bottom))
        self.frame([left, right], [bottom, top], margin=1e-9)
        keys = []
        if arrives.any():
            texts = counted(int(low), "step"), f"{(low * high) ** 0.5:,.0f}", f"{high:,.0f}"
            keys = [Key(text, _shade(i / 2), "s") for i, text in enumerate(texts)]
        if np.isinf(counts).any():
            keys.append(Key(f"over {found.limit:,}", late, "s"))
        return [*keys, Key("diverges", lost, "s")]

    def _mark(self, found: StepsMap, pair: tuple[float, float] | None) -> list[Key]:
        marks = {}
        if np.isfinite(found.steps).any() and "auto" not in self._workspace.display.views.hidden:
            i, j = np.unravel_index(np.nanargmin(found.steps), found.steps.shape)
            marks[Key("fewest here", theme().colours.text, "star")] = (
                found.alphas[i],
                found.betas[j],
            )
        if pair:
            colour = theme().run_colour(self._workspace.runs.current_colour()).name()
            marks[Key("this run", colour, "o")] = pair
        self.marks.setData(
            pos=[(np.log10(alpha), float(beta_height(beta))) for alpha, beta in marks.values()],
            symbol=[key.mark for key in marks],
            brush=[QColor(key.colour) for key in marks],
            size=[(19 if key.mark == "star" else 11) * theme().scale for key in marks],
            pen=theme().pen(theme().colours.outline, 1.2),
        )
        return list(marks)

    def _read(self, x: float, y: float) -> None:
        if found := self.found:
            alpha, beta, steps = _cell(found, x, y)
            ending = "diverges" if np.isnan(steps) else f"over {counted(found.limit, 'step')}"
            if np.isfinite(steps):
                ending = f"about {counted(int(steps), 'step')}"
            self.reading.setText(f"α = {figure(alpha)}, β = {figure(beta)}: {ending}.")

    def _train(self, x: float, y: float) -> None:
        if found := self.found:
            alpha, beta, _ = _cell(found, x, y)
            change = self._workspace.editor.change
            change(solver=found.solver, alpha=alpha, momentum=beta, schedule=None)
            self._workspace.controls.train()


def _shade(share: float) -> QColor:
    """The contours' palest colour would not show in the legend."""
    return along(theme().colours.heights, 0.15 + 0.85 * share)


def _edges(centres: np.ndarray) -> tuple[float, float]:
    half = (centres[-1] - centres[0]) / (len(centres) - 1) / 2
    return float(centres[0] - half), float(centres[-1] + half)


def _cell(found: StepsMap, x: float, y: float) -> tuple[float, float, float]:
    i, j = (
        np.abs(np.log10(found.alphas) - x).argmin(),
        np.abs(beta_height(found.betas) - y).argmin(),
    )
    return float(found.alphas[i]), float(found.betas[j]), float(found.steps[i, j])
