"""The playhead and the message strip, below the plots. On the stage they share one line."""

from PySide6.QtWidgets import QBoxLayout, QToolTip, QWidget

from gdviz.ui.panels.status import StatusBar
from gdviz.ui.panels.strip import MessageStrip
from gdviz.ui.panels.transport import Transport
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import allow_squeezing, column, digits_wide, rich

_TALL_WINDOW_LINES = 40
_NARROW_WINDOW = 150


class Footer(QWidget):
    def __init__(self, workspace: Workspace, status: StatusBar) -> None:
        super().__init__()
        self._status, self._staged = status, False
        self.transport, self.strip = Transport(workspace), MessageStrip(workspace)
        self._layout = column((self.transport, 1), (self.strip, 2), spacing=4)
        self.setLayout(self._layout)
        allow_squeezing(self)
        workspace.messages.status.connect(self._remark)

    def arrange(self, staged: bool) -> None:
        tall = self.window().height() >= _TALL_WINDOW_LINES * theme().metrics.height()
        self.strip.set_lines(3 if tall and not staged else 2)
        self.transport.slider.setMinimumWidth(digits_wide(8) if staged else 0)
        self.transport.set_brief(staged or self.window().width() < digits_wide(_NARROW_WINDOW))
        if staged == self._staged:
            return
        self._staged, ways = staged, QBoxLayout.Direction
        self._layout.setDirection(ways.LeftToRight if staged else ways.TopToBottom)
        for rare in (self.transport.speed, *self.transport.drawers.values()):
            rare.setVisible(not staged)
        self._status.lend_progress(self.strip.slots if staged else None)

    def _remark(self, text: str) -> None:
        if self._staged:
            QToolTip.showText(self.strip.mapToGlobal(self.strip.rect().topLeft()), rich(text))
