"""Shows a Notice in place, with its choices as buttons."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QPushButton

from gdviz.ui.state.notice import Notice
from gdviz.ui.theme import blend, theme
from gdviz.ui.widgets.basics import Card, button, clipped, label, literal, on_theme, row, tool

_SIGNS = {"plain": "", "good": "✓  ", "warning": "!  ", "bad": "✕  "}
_MOST_CHOICES = 3


class Banner(Card):
    def __init__(self, name: str, closable: bool) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.notice, self._closable = Notice(""), closable
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons: list[QPushButton] = [
            button(f"Choice {index + 1}", partial(self._choose, index))
            for index in range(_MOST_CHOICES)
        ]
        close = tool("✕", "Close this message", partial(self.post, None))
        self.setLayout(row((self.message, 1), *self.buttons, close))
        self.layout().setContentsMargins(10, 4, 6, 4)  # type: ignore[union-attr]
        close.setVisible(closable)
        self.post(None if closable else self.notice)
        on_theme(self, self._keep_room)

    def post(self, notice: Notice | None) -> None:
        if notice is None:
            # Its choices may hold a whole table in memory.
            self.notice = Notice("")
            self.hide()
            return
        self.notice = notice
        self.message.setText(_SIGNS[notice.tone] + clipped(notice.text, 700))
        for index, widget in enumerate(self.buttons):
            text = notice.choices[index][0] if index < len(notice.choices) else ""
            widget.setText(literal(text))
            widget.setAccessibleName(text or f"Choice {index + 1}")
            widget.setVisible(bool(text))
        if self._closable:
            self.show()
        self.update()

    def colours(self) -> tuple[QColor, QColor]:
        colours = theme().colours
        if self.notice.tone == "plain" and not self._closable:
            return super().colours()
        tone = getattr(colours, self.notice.tone, colours.accent)
        return blend(colours.card, tone, 0.12), blend(colours.card, tone, 0.6)

    def _keep_room(self) -> None:
        # Room for two lines, so that the plots do not jump as a verdict comes and goes.
        self.setMinimumHeight(2 * theme().metrics.lineSpacing() + 12)

    def _choose(self, index: int) -> None:
        _, action = self.notice.choices[index]
        if self._closable and not self.notice.stays:
            self.post(None)
        action()
