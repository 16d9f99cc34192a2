"""Shows a Notice in place, with its choices as buttons."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QMenu, QPushButton, QSizePolicy

from gdviz.ui.state.messages.notice import Notice
from gdviz.ui.theme import blend, theme
from gdviz.ui.widgets.basics import Card, button, clipped, digits_wide, literal, rich, row, tool
from gdviz.ui.widgets.elided import ElidedLabel

_SIGNS = {"plain": "", "good": "✓  ", "warning": "!  ", "bad": "✕  "}
_MOST_CHOICES, _FEWEST_LETTERS = 3, 62


class Banner(Card):
    """Its height never depends on its text. What does not fit is a click away."""

    dismissed = Signal()

    def __init__(self, name: str, closable: bool) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.notice, self._closable = Notice(""), closable
        self.message = ElidedLabel(lines=2)
        self.whole = tool("More", "Read the whole message", self._show_whole)
        self.buttons: list[QPushButton] = [
            button(f"Choice {index + 1}", partial(self._choose, index))
            for index in range(_MOST_CHOICES)
        ]
        self.overflow = button("Options", lambda: None, "What can be done about it")
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(self._list_choices)
        self.overflow.setMenu(self._menu)
        close = tool("✕", "Close this message", self._dismiss)
        layout = row((self.message, 1), self.whole, *self.buttons, self.overflow, close)
        layout.setContentsMargins(10, 2, 6, 2)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        close.setVisible(closable)
        self.message.resized.connect(self._offer_whole)
        self.post(None if closable else self.notice)

    def post(self, notice: Notice | None) -> None:
        # An old notice's choices may hold a whole table in memory.
        self.notice = notice or Notice("")
        choices = self.notice.choices
        self.message.setText(_SIGNS[self.notice.tone] + clipped(self.notice.text, 1500))
        for index, widget in enumerate(self.buttons):
            text = choices[index][0] if index < len(choices) else ""
            widget.setText(literal(clipped(text, 50)))
            widget.setToolTip(rich(text))
            widget.setAccessibleName(text or f"Choice {index + 1}")
        self._fit_choices()
        if self._closable:
            self.setVisible(notice is not None)
        self._offer_whole()
        self.update()

    def colours(self) -> tuple[QColor, QColor]:
        colours = theme().colours
        if self.notice.tone == "plain" and not self._closable:
            return super().colours()
        tone = getattr(colours, self.notice.tone, colours.accent)
        return blend(colours.card, tone, 0.12), blend(colours.card, tone, 0.6)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_choices()

    def _fit_choices(self) -> None:
        """Buttons that would squeeze the text out become a menu."""
        wanted = self.buttons[: len(self.notice.choices)]
        needed = sum(widget.sizeHint().width() for widget in wanted)
        spare = self.width() - digits_wide(_FEWEST_LETTERS)
        crowded = needed > max(spare, self.overflow.sizeHint().width())
        for widget in self.buttons:
            widget.setVisible(widget in wanted and not crowded)
        self.overflow.setVisible(crowded)

    def _list_choices(self) -> None:
        self._menu.clear()
        for index, widget in enumerate(self.buttons[: len(self.notice.choices)]):
            self._menu.addAction(widget.text(), partial(self._choose, index))

    def _offer_whole(self) -> None:
        text = self.message.text()
        # Judged by the room that there is without the button, so that it cannot flicker.
        taken = 0 if self.whole.isHidden() else self.whole.sizeHint().width() + 6
        cut = not self.message.fits(text, self.message.width() + taken)
        self.whole.setVisible(cut)
        self.message.setToolTip(rich(text) if cut else "")

    def _show_whole(self) -> None:
        popup = QLabel(self, Qt.WindowType.Popup, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        popup.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        popup.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        popup.setFrameShape(QFrame.Shape.StyledPanel)
        popup.setMargin(10)
        popup.setText(self.message.text())
        popup.resize(self.width(), popup.heightForWidth(self.width()))
        popup.move(self.mapToGlobal(self.rect().bottomLeft()) - popup.rect().bottomLeft())
        popup.show()

    def _dismiss(self) -> None:
        self.post(None)
        self.dismissed.emit()

    def _choose(self, index: int) -> None:
        _, action = self.notice.choices[index]
        if self._closable:
            self._dismiss()
        action()
