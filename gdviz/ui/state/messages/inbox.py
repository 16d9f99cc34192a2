"""The notices that wait for the one message strip. None is lost before it has been read."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, QTimer, Signal

from gdviz.ui.state.messages.notice import Notice

_MILLISECONDS_TO_READ = 1500
_MOST = 30


@dataclass(eq=False)
class _Entry:
    notice: Notice
    lasting: bool
    read: bool = False

    @property
    def urgent(self) -> bool:
        return not self.read and self.notice.tone in ("bad", "warning")


class Inbox(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._entries: list[_Entry] = []
        self._front: _Entry | None = None
        self._reading = QTimer(self, singleShot=True, interval=_MILLISECONDS_TO_READ)
        self._reading.timeout.connect(self.mark_read)

    @property
    def front(self) -> Notice | None:
        """None leaves the strip to the verdict."""
        return self._front.notice if self._front else None

    @property
    def behind(self) -> list[Notice]:
        return [entry.notice for entry in self._entries if entry is not self._front]

    def post(self, notice: Notice | None, lasting: bool = False) -> None:
        """None means that the user has moved on, which a `lasting` notice outlives."""
        if notice is None:
            self._entries = [entry for entry in self._entries if entry.lasting or entry.urgent]
            self._bring(self._next_unread())
            return
        entry, front = _Entry(notice, lasting), self._front
        others = [each for each in self._entries if each.notice.text != notice.text]
        self._entries = [*(each for each in others[:-_MOST] if each.lasting), *others[-_MOST:]]
        self._entries.append(entry)
        waits = front in others and front and front.urgent and not entry.urgent
        self._bring(front if waits else entry)

    def mark_read(self) -> None:
        if self._front:
            self._front.read = True

    def dismiss(self) -> None:
        self._entries = [entry for entry in self._entries if entry is not self._front]
        self._bring(self._next_unread())

    def turn(self) -> None:
        """To the notice before this one, and from the oldest round to the verdict."""
        self.mark_read()
        order = [None, *self._entries]
        self._bring(self._next_unread() or order[order.index(self._front) - 1])

    def make_way(self) -> None:
        """For the verdict, unless an error is still to be read."""
        self._bring(next((entry for entry in reversed(self._entries) if entry.urgent), None))

    def drop_choices(self) -> None:
        """They were for the last table, and may hold it in memory."""
        for entry in self._entries:
            if not entry.lasting:
                entry.notice = entry.notice._replace(choices=())
        self.changed.emit()

    def _next_unread(self) -> _Entry | None:
        unread = [entry for entry in reversed(self._entries) if not entry.read]
        return max(unread, key=lambda entry: entry.urgent, default=None)

    def _bring(self, entry: _Entry | None) -> None:
        if entry is not self._front:
            self._front = entry
            self._reading.start()
        self.changed.emit()
