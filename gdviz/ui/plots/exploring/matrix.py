"""The correlation matrix. A click opens a pair."""

import math

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter

from gdviz.modelling.display.exploring.correlations import Correlations
from gdviz.support.words import counted
from gdviz.ui.plots.exploring.grid import Grid, draw_text
from gdviz.ui.plots.legend import Key
from gdviz.ui.plots.panel import Panel
from gdviz.ui.theme import blend, theme
from gdviz.ui.widgets.basics import digits_wide, on_theme

_SLANT = 35


class CorrelationMatrix(Panel):
    opened = Signal(str, str)
    """The names across and up. The latter is empty on the diagonal."""

    def __init__(self) -> None:
        super().__init__("Correlations")
        self.found: Correlations | None = None
        self._names: list[str] = []
        self.canvas = Grid(
            "Correlation matrix", self._arrange, self._paint_cell, self._tip, self._paint_names
        )
        self.canvas.chosen.connect(self._open)
        self.body.insertWidget(2, self.canvas, 1)
        self.offer_saving()
        on_theme(self, self._show_keys)

    def show_correlations(self, found: Correlations | None, placeholder: str = "") -> None:
        self.found, self._names = found, found.names if found else []
        self.say(found.caption if found else placeholder)
        self._show_keys()
        self.canvas.show_cells(len(self._names) ** 2)

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        self.canvas.draw(painter, area)

    def _show_keys(self) -> None:
        keys = [Key("r = −1", _ink(-1), "s"), Key("0", _ink(0), "s"), Key("+1", _ink(1), "s")]
        self.legend.show_keys(keys if self.found else [])

    def _open(self, index: int) -> None:
        up, across = (self._names[each] for each in divmod(index, len(self._names)))
        self.opened.emit(across, "" if up == across else up)

    def _tip(self, index: int) -> str:
        assert self.found
        up, across = cell = divmod(index, len(self._names))
        r, rows = self.found.r[cell], counted(int(self.found.counts[cell]), "row")
        value = "no correlation can be given" if math.isnan(r) else f"r = {r:.3f}"
        return f"{self._names[up]} and {self._names[across]}: {value}, in {rows}. Click to plot it."

    def _label_width(self) -> float:
        widest = max(map(theme().metrics.horizontalAdvance, self._names), default=0)
        return min(widest, digits_wide(20)) + 8

    def _arrange(self, width: float, height: float) -> tuple[int, QRectF]:
        count, left = max(len(self._names), 1), self._label_width()
        below = left * math.sin(math.radians(_SLANT)) + theme().metrics.height()
        tall = max(min((height - below) / count, digits_wide(12)), 4)
        wide = max(min((width - left) / count, 2.2 * tall), 4)
        left += max(width - left - count * wide, 0) / 2
        return count, QRectF(int(left), 0, int(wide), int(tall))

    def _paint_cell(self, painter: QPainter, index: int, area: QRectF) -> None:
        assert self.found
        r = self.found.r[divmod(index, len(self._names))]
        if math.isnan(r):
            return
        painter.fillRect(area.adjusted(0, 0, -1, -1), ink := _ink(r))
        painter.save()
        metrics = theme().metrics
        fitting = (area.width() - 5) * metrics.height() / metrics.horizontalAdvance("−0.00")
        _fit_type(painter, min(area.height(), fitting))
        contrast = QColor("white" if ink.lightnessF() < 0.5 else "black")
        text = f"{round(r, 2) + 0.0:.2f}".replace("-", "−")
        draw_text(painter, area, text, contrast, Qt.AlignmentFlag.AlignHCenter)
        painter.restore()

    def _paint_names(self, painter: QPainter) -> None:
        count, wide, ink = len(self._names), self._label_width(), theme().colours.text
        painter.save()
        _fit_type(painter, self.canvas.cell(0).height() + 2)
        for index, name in enumerate(self._names):
            row, column = (
                self.canvas.cell(index * count),
                self.canvas.cell(count**2 - count + index),
            )
            beside = QRectF(row.left() - wide, row.top(), wide - 6, row.height())
            draw_text(painter, beside, name, ink, Qt.AlignmentFlag.AlignRight)
            painter.save()
            painter.translate(column.center().x(), column.bottom() + 8)
            painter.rotate(-_SLANT)
            draw_text(painter, QRectF(-wide, -10, wide, 20), name, ink, Qt.AlignmentFlag.AlignRight)
            painter.restore()
        painter.restore()


def _fit_type(painter: QPainter, height: float) -> None:
    font = QFont(painter.font())
    font.setPointSizeF(font.pointSizeF() * min(height / theme().metrics.height(), 1))
    painter.setFont(font)


def _ink(r: float) -> QColor:
    colours = theme().colours
    return blend(colours.window, colours.runs[1] if r > 0 else colours.runs[0], abs(r))
