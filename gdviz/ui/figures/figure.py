"""Plots without their controls, placed as they are on the screen, above a line of settings."""

import math
from collections.abc import Sequence
from functools import reduce

from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QImage,
    QImageWriter,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
    QTextOption,
)
from PySide6.QtWidgets import QLabel, QWidget

from gdviz.ui.figures.svg import with_fallback_font, with_plain_strokes
from gdviz.ui.plots.panel import Panel
from gdviz.ui.theme import theme
from gdviz.ui.widgets.elided import ElidedLabel

KINDS = {".png": "PNG image", ".svg": "SVG drawing", ".pdf": "PDF document"}

_SHARPNESS = 2
_MARGIN = 6


def plots_in(view: QWidget) -> list[Panel]:
    """Those on show, and not squeezed to nothing."""
    return [x for x in view.findChildren(Panel) if x.isVisible() and x.width() > 4 * _MARGIN]


class Figure:
    def __init__(self, panels: Sequence[Panel], settings: str, counter: str = "") -> None:
        places = [QRect(panel.mapTo(panel.window(), QPoint()), panel.size()) for panel in panels]
        whole = reduce(QRect.united, places)
        self._places = {
            panel: QRectF(place.translated(-whole.topLeft()))
            for panel, place in zip(panels, places, strict=True)
        }
        self._dpi, font, colours = panels[0].logicalDpiX(), panels[0].font(), theme().colours
        self._footer = [
            _Text(counter, panels[0].title.font(), colours.text),
            _Text(settings, font, colours.faint),
        ]
        self._top, width = whole.height(), whole.width() - 2 * _MARGIN
        height = self._top + sum(text.height(width) for text in self._footer) + _MARGIN
        self.size = QSize(whole.width(), math.ceil(height))

    def image(self, sharpness: int = _SHARPNESS) -> QImage:
        image = QImage(self.size * sharpness, QImage.Format.Format_RGBX8888)
        image.setDevicePixelRatio(sharpness)
        self._draw(image)
        return image

    def encoded(self, ending: str) -> bytes:
        """As a file of one of the KINDS."""
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        if ending == ".svg":
            # pyqtgraph's own SVG exporter raises with current PySide6.
            from PySide6.QtSvg import QSvgGenerator

            drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
            drawing.setOutputDevice(buffer)
            drawing.setResolution(self._dpi)
            drawing.setSize(self.size)
            drawing.setViewBox(QRect(QPoint(), self.size))
            self._draw(drawing)
            svg = bytes(buffer.data().data()).decode()
            return with_fallback_font(with_plain_strokes(svg)).encode()
        if ending == ".pdf":
            document = QPdfWriter(buffer)
            document.setResolution(self._dpi)
            points, exact = QSizeF(self.size) * 72 / self._dpi, QPageSize.SizeMatchPolicy.ExactMatch
            document.setPageSize(QPageSize(points, QPageSize.Unit.Point, "", exact))
            document.setPageMargins(QMarginsF())
            self._draw(document)
        else:
            QImageWriter(buffer, b"png").write(self.image())
        return bytes(buffer.data().data())

    def _draw(self, device: QPaintDevice) -> None:
        with QPainter(device) as painter:
            painter.fillRect(QRect(QPoint(), self.size + QSize(1, 1)), QColor(theme().colours.card))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            # Or else a PDF holds any bitmap as a JPEG.
            painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
            for panel, place in self._places.items():
                _draw_panel(painter, panel, place.marginsRemoved(QMarginsF() + _MARGIN))
            area = QRectF(0, 0, self.size.width(), self.size.height())
            area.adjust(_MARGIN, self._top, -_MARGIN, 0)
            for text in self._footer:
                text.draw(painter, area)


class _Text:
    """Wrapped, even inside a long word, so that none of it is cut off."""

    def __init__(self, text: str, font: QFont, colour: QColor | str) -> None:
        self._text, self._font, self._colour = text, font, QColor(colour)

    @classmethod
    def of(cls, label: QLabel | ElidedLabel) -> "_Text":
        return cls(label.text(), label.font(), label.palette().color(label.foregroundRole()))

    def height(self, width: float) -> float:
        if not self._text:
            return 0.0
        metrics, room = QFontMetricsF(self._font), QRectF(0, 0, 0.98 * width, 1e6)
        wraps = (Qt.TextFlag.TextWordWrap, Qt.TextFlag.TextWrapAnywhere)
        return max(metrics.boundingRect(room, wrap, self._text).height() for wrap in wraps) + 2

    def draw(self, painter: QPainter, area: QRectF) -> None:
        """At the top of the area, which then shrinks to what is left."""
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        painter.setFont(self._font)
        painter.setPen(self._colour)
        painter.drawText(area, self._text, option)
        area.setTop(area.top() + self.height(area.width()))


def _draw_panel(painter: QPainter, panel: Panel, area: QRectF) -> None:
    # Qt's SVG writer keeps the last clip until it is given another.
    whole = QRectF(painter.window())
    painter.setClipRect(whole)
    _Text.of(panel.title).draw(painter, area)
    panel.legend.draw(painter, area)
    area.setTop(area.top() + panel.legend.heightForWidth(int(area.width())))
    labels = panel.findChildren(QLabel, options=Qt.FindChildOption.FindDirectChildrenOnly)
    below = [label for label in labels if label.isVisible() and label.y() > panel.canvas.y()]
    notes = [_Text.of(label) for label in sorted(below, key=lambda label: (label.y(), label.x()))]
    room = area.height() - sum(note.height(area.width()) for note in notes)
    size = QSizeF(panel.canvas.size())
    size *= min(max(room, 1) / size.height(), 1)
    painter.save()
    panel.draw_picture(painter, QRectF(area.topLeft(), size))
    painter.restore()
    painter.setClipRect(whole)
    area.setTop(area.top() + room)
    for note in notes:
        note.draw(painter, area)
