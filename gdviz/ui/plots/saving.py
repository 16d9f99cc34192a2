"""Any plot as PNG, SVG or an image on the clipboard."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QImageWriter, QPaintDevice, QPainter
from PySide6.QtWidgets import QApplication, QMenu

from gdviz.support.files import atomic_write
from gdviz.ui.plots.panel import Panel
from gdviz.ui.theme import theme
from gdviz.ui.widgets.file_dialogs import ask_save

_SHARPNESS = 2


def add_saving(menu: QMenu, panel: Panel) -> None:
    menu.addAction("Copy the Picture", lambda: QApplication.clipboard().setImage(image_of(panel)))
    menu.addAction("Save as PNG or SVG…", lambda: _ask(panel))


def image_of(panel: Panel, sharpness: int = _SHARPNESS) -> QImage:
    image = QImage(panel.size() * sharpness, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(sharpness)
    _draw(panel, image)
    return image


def save_picture(panel: Panel, path: Path) -> None:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    if path.suffix.lower() == ".svg":
        # pyqtgraph's own SVG exporter raises with current PySide6.
        from PySide6.QtSvg import QSvgGenerator

        generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        generator.setOutputDevice(buffer)
        generator.setResolution(panel.logicalDpiX())
        generator.setSize(panel.size())
        generator.setViewBox(panel.rect())
        _draw(panel, generator)
    else:
        QImageWriter(buffer, b"png").write(image_of(panel))
    with atomic_write(path) as stream:
        stream.write(buffer.data().data())


def _ask(panel: Panel) -> None:
    kinds = {".png": "PNG image", ".svg": "SVG drawing"}
    if path := ask_save(panel, "Save the plot", panel.accessibleName(), kinds):
        save_picture(panel, path)


def _draw(panel: Panel, device: QPaintDevice) -> None:
    """The title, picture and caption, without the controls."""
    with QPainter(device) as painter:
        painter.fillRect(panel.rect(), QColor(theme().colours.card))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for text in (panel.title, panel.caption):
            painter.setFont(text.font())
            painter.setPen(text.palette().color(text.foregroundRole()))
            flags = Qt.TextFlag.TextWordWrap.value | Qt.AlignmentFlag.AlignVCenter.value
            area = text.geometry()
            area.setRight(panel.width())
            painter.drawText(area, flags, text.text())
        panel.legend.draw(painter, QRectF(panel.legend.geometry()))
        panel.draw_picture(painter, QRectF(panel.canvas.geometry()))
