"""Thumbnails of the target against each column. Only those in sight are worked out."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter

from gdviz.core.arrays import Matrix
from gdviz.modelling.display.exploring.chart import RowChart
from gdviz.modelling.display.exploring.cloud import Range
from gdviz.modelling.display.exploring.gallery import Ranking, Thumbnail, thumbnail
from gdviz.modelling.display.exploring.scales import Scale
from gdviz.modelling.display.exploring.variables import Variables
from gdviz.support.errors import GdvizError
from gdviz.ui.plots.exploring.grid import Grid, draw_text
from gdviz.ui.plots.exploring.painting import (
    inks_of,
    paint_rows,
    paint_spike_labels,
    paint_summaries,
)
from gdviz.ui.plots.panel import Panel
from gdviz.ui.state.jobs.worker import Job
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import digits_wide

_CHANNEL = "thumbnails"
_MOST_KEPT = 100
_LEFT, _RIGHT, _CENTRE = (
    Qt.AlignmentFlag.AlignLeft,
    Qt.AlignmentFlag.AlignRight,
    Qt.AlignmentFlag.AlignHCenter,
)


class Gallery(Panel):
    opened = Signal(str, str)
    """The names across and up. The latter is empty for the target alone."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Gallery")
        self._workspace = workspace
        self.ranking: Ranking | None = None
        self.names: list[str] = []
        self.thumbnails: dict[str, Thumbnail | str] = {}
        """Or why there is none. They stay on show until their successors arrive."""
        self._variables: Variables | None = None
        self._subject: object = None
        self._fresh: set[str] = set()
        self.canvas = Grid("Gallery plots", self._arrange, self._paint_tile, self._tip)
        self.canvas.chosen.connect(self._open)
        self.canvas.moved.connect(self._fetch)
        self.body.insertWidget(2, self.canvas, 1)
        self.offer_saving()

    def show_ranking(
        self, variables: Variables | None, ranking: Ranking | None, placeholder: str = ""
    ) -> None:
        if not (ranking and self.ranking and ranking.target == self.ranking.target):
            self.thumbnails = {}
            self.canvas.verticalScrollBar().setValue(0)
        subject = variables, ranking, self._workspace.selection.serial
        if subject != self._subject:
            self._subject, self._fresh = subject, set()
        self._variables, self.ranking = variables, ranking
        self.names = [ranking.target, *ranking.strengths] if ranking else []
        title = f"{ranking.target} against each column, strongest first" if ranking else self.name
        self.title.setText(title)
        self.say(ranking.caption if ranking else placeholder)
        self.canvas.show_cells(len(self.names))
        self._fetch()

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        self.canvas.draw(painter, area)

    def _fetch(self) -> None:
        variables, ranking, worker = self._variables, self.ranking, self._workspace.worker
        in_sight = [self.names[index] for index in self.canvas.in_sight()]
        wanted = [name for name in in_sight if name not in self._fresh]
        if not (variables and ranking and wanted and self.isVisible()):
            worker.cancel(_CHANNEL)
            return
        if len(self.thumbnails) > _MOST_KEPT:
            self.thumbnails = {k: x for k, x in self.thumbnails.items() if k in in_sight}
            self._fresh &= self.thumbnails.keys()
        selected = self._workspace.selection.mask

        def work(job: Job) -> None:
            for index, name in enumerate(wanted):
                job.progress("", index / len(wanted))
                try:
                    made: Thumbnail | str = thumbnail(variables, name, ranking.target, selected)
                except GdvizError as error:
                    made = str(error)
                job.post(partial(self._take, name, made))

        worker.submit(_CHANNEL, "Drawing the gallery", work, lambda _: None)

    def _take(self, name: str, made: Thumbnail | str) -> None:
        self.thumbnails[name] = made
        self._fresh.add(name)
        self.canvas.renew(self.names.index(name))

    def _open(self, index: int) -> None:
        self.opened.emit(self.names[index], self.names[0] if index else "")

    def _tip(self, index: int) -> str:
        against = f"{self.names[0]} against " if index else ""
        return f"{against}{self.names[index]}. Click to enlarge it."

    def _arrange(self, width: float, height: float) -> tuple[int, QRectF]:
        """As large as they can be with all in sight, but never too small to read."""
        count, most = max(len(self.names), 1), max(int(width // digits_wide(29)), 1)
        for columns in range(1, most + 1):
            rows, wide = -(-count // columns), width / columns
            if height / rows >= 0.6 * wide:
                return columns, QRectF(0, 0, wide, min(height / rows, 0.9 * wide))
        return most, QRectF(0, 0, wide, 0.68 * wide)

    def _paint_tile(self, painter: QPainter, index: int, area: QRectF) -> None:
        assert self.ranking
        name, colours, line = self.names[index], theme().colours, theme().metrics.height()
        area = area.adjusted(6, 4, -8, -6)
        head = QRectF(area.topLeft(), QPointF(area.right(), area.top() + line))
        score = f"{self.ranking.strengths[name]:.0%}" if index else "the target"
        draw_text(painter, head, score, colours.faint, _RIGHT)
        painter.save()
        font = QFont(painter.font())
        font.setBold(True)
        painter.setFont(font)
        room = head.adjusted(0, 0, -theme().metrics.horizontalAdvance(f" {score}"), 0)
        draw_text(painter, room, name, colours.text, _LEFT)
        font.setBold(False)
        font.setPointSizeF(0.85 * font.pointSizeF())
        painter.setFont(font)
        made, body = self.thumbnails.get(name, ""), area.adjusted(0, line + 3, 0, 0)
        if isinstance(made, str):
            painter.drawText(body, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, made)
        else:
            _paint_thumbnail(painter, made, body)
        painter.restore()


def _paint_thumbnail(painter: QPainter, made: Thumbnail, area: QRectF) -> None:
    chart, colours, metrics = made.chart, theme().colours, painter.fontMetrics()
    line, ups = metrics.height(), _up_labels(chart)
    margin = min(max(metrics.horizontalAdvance(text) for _, text, _ in ups) + 5, area.width() / 3)
    frame = area.adjusted(margin, 0, 0, -line)
    inner = frame.adjusted(4, 3, -4, 0 if chart.up.kind in ("count", "share") else -4)
    (left, right), (bottom, top) = chart.box
    labelled = QRectF(inner)
    inner.setTop(inner.top() + line * bool(chart.spikes))

    def pixels(points: Matrix) -> Matrix:
        shares = (points - [left, top]) / [right - left, bottom - top]
        return np.asarray(shares * [inner.width(), inner.height()] + [inner.left(), inner.top()])

    painter.setPen(QColor(colours.line))
    painter.drawPolyline([frame.topLeft(), frame.bottomLeft(), frame.bottomRight()])
    size = 0.6 if area.width() < digits_wide(38) else 0.85
    paint_rows(painter, pixels, inks_of(chart.colouring), made.drawn, made.selected, size)
    paint_summaries(painter, pixels, chart, size + 0.1)
    paint_spike_labels(painter, pixels, chart, labelled)
    for place, text, ink in ups:
        y = min(
            max(pixels(np.array([[left, place]]))[0, 1], inner.top() + line / 3),
            frame.bottom() - line / 3,
        )
        draw_text(painter, QRectF(area.left(), y - line / 2, margin - 4, line), text, ink, _RIGHT)
    below = QRectF(inner.left(), frame.bottom() + 1, inner.width(), line)
    for text, room, side in _across_labels(chart, below, metrics.horizontalAdvance):
        draw_text(painter, room, text, colours.faint, side)


def _up_labels(chart: RowChart) -> list[tuple[float, str, QColor | str]]:
    """The ends of the axis or, for stacked shares, the levels in their colours."""
    if chart.up.kind == "share":
        labels, inks = chart.colouring.labels, inks_of(chart.colouring)
        places = (np.arange(len(labels)) + 0.5) / len(labels)
        return list(zip(places.tolist(), labels, inks, strict=True))
    ends = (
        range(len(chart.up.levels))
        if 0 < len(chart.up.levels) <= 6
        else _ends(chart.up, chart.box[1])
    )
    return [(place, chart.up.written(place, 3), theme().colours.faint) for place in ends]


def _across_labels(
    chart: RowChart, area: QRectF, width_of: Callable[[str], int]
) -> list[tuple[str, QRectF, Qt.AlignmentFlag]]:
    """Every level, if they can be told apart in the room that each has, or else the ends."""
    levels = chart.across.levels
    each = area.width() / max(len(levels), 1)
    if levels and each >= min(max(map(width_of, levels)) + 2, width_of("0" * 6)):
        cell = QRectF(area.left(), area.top(), each, area.height())
        return [(x, cell.translated(i * each, 0), _CENTRE) for i, x in enumerate(levels)]
    low, high = (chart.across.written(x, 3) for x in _ends(chart.across, chart.box[0]))
    half = area.width() / 2 + 2
    return [
        (low, area.adjusted(0, 0, -half, 0), _LEFT),
        (high, area.adjusted(half, 0, 0, 0), _RIGHT),
    ]


def _ends(scale: Scale, limits: Range) -> Range:
    return (0, len(scale.levels) - 1) if scale.levels else limits
