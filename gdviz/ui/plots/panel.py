"""The titled card that holds a plot."""

from typing import Any

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolButton

from gdviz.ui.plots.legend import Legend
from gdviz.ui.widgets.basics import Card, column, label, row, tool


class Panel(Card):
    """A title, a legend, a picture and a caption, with a menu of options."""

    canvas: Any

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.title = label(name, bold=True)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.caption = label(faint=True, wrap=True)
        self.legend = Legend()
        self.menu = QMenu(self)
        options = tool("Options ", f"{name} options")
        options.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        options.setMenu(self.menu)
        self.header = row((self.title, 1), options, spacing=4)
        self.body = column(self.header, self.legend, self.caption, margin=6, spacing=2)
        self.setLayout(self.body)
        self.say("")

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        """Paint the picture into a file."""
        raise NotImplementedError

    def say(self, caption: str) -> None:
        self.caption.setText(caption)
        self.caption.setHidden(not caption)
