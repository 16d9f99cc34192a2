"""Labels, buttons and layouts. Whatever text they are given stays plain text."""

import html
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from PySide6.QtCore import QByteArray, QObject, QRectF, QSettings, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from gdviz.ui.theme import theme

STRETCH = None

# Fusion lightens a button's colour, and white text must still stand out on it.
_PRIMARY = "#06488a"

Widget = TypeVar("Widget", bound=QWidget)


def rich(text: str) -> str:
    """Plain text for a place that reads HTML, such as a tooltip or an axis label."""
    return f"<span>{html.escape(text)}</span>"


def literal(text: str) -> str:
    """Plain text for a button or a menu, where & marks a shortcut."""
    return text.replace("&", "&&")


def clipped(text: str, most: int = 40) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def digits_wide(count: float) -> int:
    return round(count * theme().metrics.horizontalAdvance("0"))


def label(text: str = "", faint: bool = False, bold: bool = False, wrap: bool = False) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    if faint:
        widget.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    if bold:
        bolded(widget)
    if wrap:
        # A long word in a user's text must not widen the window.
        widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy = widget.sizePolicy()
        policy.setHeightForWidth(True)
        widget.setSizePolicy(policy)
    return widget


def button(text: str, action: Callable[[], Any], tip: str = "") -> QPushButton:
    widget = named(QPushButton(literal(text)), text, tip)
    widget.clicked.connect(lambda: action())
    return widget


def named(widget: Widget, name: str, tip: str = "") -> Widget:
    """The widget, with a name for screen readers."""
    widget.setAccessibleName(name)
    widget.setToolTip(tip)
    return widget


def tool(text: str, name: str, action: Callable[[], Any] | None = None) -> QToolButton:
    """A quiet button. Its name is its tooltip too."""
    widget = named(QToolButton(autoRaise=True), name, name)
    widget.setText(text)
    if action:
        widget.clicked.connect(lambda: action())
    return widget


def question(
    window: QWidget, title: str, text: str, buttons: QMessageBox.StandardButton
) -> QMessageBox:
    """An open message box, which holds its window but not the event loop."""
    box = QMessageBox(QMessageBox.Icon.Question, title, text, buttons, window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.finished.connect(box.deleteLater)
    box.open()
    return box


class Notes(QPlainTextEdit):
    def __init__(self, name: str) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(name)

    def show_notes(self, notes: Iterable[str]) -> None:
        text = "\n".join(f"• {clipped(note, 2000)}" for note in notes)
        if text != self.toPlainText():
            self.setPlainText(text)


def primary(widget: QPushButton) -> QPushButton:
    """Make a button the one that the eye finds first."""

    palette = QPalette()
    for group in (QPalette.ColorGroup.Active, QPalette.ColorGroup.Inactive):
        palette.setColor(group, QPalette.ColorRole.Button, QColor(_PRIMARY))
        palette.setColor(group, QPalette.ColorRole.ButtonText, QColor("white"))
    widget.setPalette(palette)
    return bolded(widget)


def bolded(widget: Widget) -> Widget:
    font = QFont()
    font.setBold(True)
    widget.setFont(font)
    return widget


def allow_squeezing(widget: Widget) -> Widget:
    """Its parts give way, rather than pushing the window off a small screen."""
    widget.setMinimumWidth(300)
    return widget


def on_theme(widget: QWidget, restyle: Callable[[], None]) -> None:
    """Call `restyle` now and at each change of theme, for as long as the widget lives."""
    _Listener(widget, restyle)
    restyle()


class _Listener(QObject):
    def __init__(self, parent: QWidget, restyle: Callable[[], None]) -> None:
        super().__init__(parent)
        self._restyle = restyle
        theme().changed.connect(self._call)

    def _call(self) -> None:
        self._restyle()


Part = QWidget | QLayout | None | tuple[QWidget | QLayout, int]


def row(*parts: Part, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    """A part may be STRETCH, or paired with its share of the spare room."""
    return _filled(QHBoxLayout(), parts, margin, spacing)


def column(*parts: Part, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, margin, spacing)


def boxed(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def split(name: str, direction: Qt.Orientation, *parts: tuple[QWidget, int]) -> QSplitter:
    """Parts with their shares of the room, which the user may change. That is remembered."""
    splitter = QSplitter(direction, childrenCollapsible=False, handleWidth=6)
    for index, (widget, share) in enumerate(parts):
        splitter.addWidget(widget)
        splitter.setStretchFactor(index, share)
    splitter.setSizes([1000 * share or 1 for _, share in parts])
    if isinstance(state := QSettings().value(f"splitters/{name}"), QByteArray):
        splitter.restoreState(state)
    splitter.splitterMoved.connect(
        lambda: QSettings().setValue(f"splitters/{name}", splitter.saveState())
    )
    return splitter


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout


class Card(QWidget):
    """A rounded panel."""

    def colours(self) -> tuple[QColor, QColor]:
        """Its fill and its outline."""
        return QColor(theme().colours.card), QColor(theme().colours.line)

    def paintEvent(self, event: QPaintEvent) -> None:
        fill, outline = self.colours()
        with QPainter(self) as painter:
            # Mostly only a label has changed, and a large rounded shape is slow however clipped.
            if self.rect().adjusted(3, 3, -3, -3).contains(event.rect()):
                painter.fillRect(event.rect(), fill)
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(outline)
            painter.setBrush(fill)
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
