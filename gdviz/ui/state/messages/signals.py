"""What the window tells the user."""

from PySide6.QtCore import QObject, Signal

from gdviz.modelling.data.edited import TooFewPoints
from gdviz.support.errors import GdvizError
from gdviz.ui.state.messages.notice import Notice


class Messages(QObject):
    notice = Signal(object)
    """A Notice, or None to take the last one away."""
    status = Signal(str)
    """A passing remark."""

    def complain(self, error: GdvizError) -> None:
        begun = isinstance(error, TooFewPoints)
        self.notice.emit(Notice(str(error)) if begun else Notice(str(error), "bad"))
