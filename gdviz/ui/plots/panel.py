"""The titled card that holds a plot."""

from typing import Any

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QMouseEvent, QPainter, QPen, QPixmap, QResizeEvent
from PySide6.QtWidgets import QMenu, QToolButton

from gdviz.ui.plots.legend import Legend
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import (
    Card,
    bolded,
    column,
    digits_wide,
    label,
    named,
    on_theme,
    row,
    tool,
)
from gdviz.ui.widgets.elided import ElidedLabel

FILL_KEY = "Ctrl+F"
_NARROW = 46


class Panel(Card):
    """A title, a legend, a picture and a caption, with a menu of options."""

    canvas: Any
    fill_asked = Signal()
    copy_asked = Signal()
    save_asked = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        """What `Views.filled` knows it by. Its title may change."""
        self.setAccessibleName(name)
        self.title = bolded(ElidedLabel(lines=1))
        self.title.setText(name)
        self.caption = label(faint=True, wrap=True)
        self.legend = Legend()
        self.menu = QMenu(self)
        options = self._options = tool("Options ", f"{name} options")
        options.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        options.setMenu(self.menu)
        self.fill_button = tool("", "", self.fill_asked.emit)
        self.header = row((self.title, 1), options, self.fill_button, spacing=4)
        self.body = column(self.header, self.legend, self.caption, margin=6, spacing=2)
        self.setLayout(self.body)
        self.say("")
        self._filling = False
        on_theme(self, self._draw_fill_button)

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        """Paint the picture into a file."""
        raise NotImplementedError

    def offer_saving(self) -> None:
        self.menu.addAction("Copy the Picture", self.copy_asked.emit)
        self.menu.addAction("Save as PNG, SVG or PDF…", self.save_asked.emit)

    def outlook(self) -> Any:
        """How the user has zoomed or turned the picture, or None if they have not."""

    def set_outlook(self, outlook: Any) -> None:
        raise NotImplementedError

    def reset_zoom(self) -> None:
        raise NotImplementedError

    def say(self, caption: str) -> None:
        self.caption.setText(caption)
        self.caption.setHidden(not caption)

    def show_filling(self, filling: bool) -> None:
        self._filling = filling
        self._draw_fill_button()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._options.setText("Options " if self.width() > digits_wide(_NARROW) else "⋯ ")

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.position().y() <= self.header.geometry().bottom():
            self.fill_asked.emit()

    def _draw_fill_button(self) -> None:
        text = f"Fill the view with this plot ({FILL_KEY})"
        if self._filling:
            text = "Show the whole view again (Esc)"
        named(self.fill_button, text, text).setIcon(_corners(inward=self._filling))


def _corners(inward: bool) -> QIcon:
    picture = QPixmap(64, 64)
    picture.fill(Qt.GlobalColor.transparent)
    tip, end = (9, 25) if inward else (23, 8)
    with QPainter(picture) as painter:
        painter.setPen(QPen(QColor(theme().colours.text), 6))
        painter.translate(32, 32)
        for _ in range(4):
            painter.drawPolyline([QPointF(tip, end), QPointF(tip, tip), QPointF(end, tip)])
            painter.rotate(90)
    return QIcon(picture)
