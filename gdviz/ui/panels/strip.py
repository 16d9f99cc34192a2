"""The one place for messages: the verdict, or a notice in front of it."""

from PySide6.QtWidgets import QWidget

from gdviz.ui.panels.verdict import VerdictBar
from gdviz.ui.state.messages.inbox import Inbox
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.banner import Banner
from gdviz.ui.widgets.basics import clipped, rich, row, tool


class MessageStrip(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self.inbox = workspace, Inbox(self)
        self.verdict, self.notice = VerdictBar(workspace), Banner("Notice", closable=True)
        self.others = tool("", "Show the other messages", self.inbox.turn)
        self.slots = row((self.verdict, 1), (self.notice, 1), self.others, spacing=4)
        self.setLayout(self.slots)
        self.notice.dismissed.connect(self.inbox.dismiss)
        workspace.messages.notice.connect(self.inbox.post)
        workspace.document.table_changed.connect(self.inbox.drop_choices)
        self.inbox.changed.connect(self._show)
        workspace.display.changed.connect(self._follow_tab)
        self._tab = workspace.display.views.tab
        self._show()

    def set_lines(self, lines: int) -> None:
        for banner in (self.verdict, self.notice):
            banner.message.lines = lines
            banner.message.updateGeometry()

    def _follow_tab(self) -> None:
        """A notice of one view must not stand under the plots of another."""
        before, self._tab = self._tab, self._workspace.display.views.tab
        if before != self._tab:
            self.inbox.make_way()
        self._show()

    def _show(self) -> None:
        workspace, front, behind = self._workspace, self.inbox.front, self.inbox.behind
        judged = workspace.document.study is not None and not workspace.display.opened_model
        self.verdict.setVisible(judged and front is None)
        self.notice.post(front)
        error = "✕ " if any(notice.tone == "bad" for notice in behind) else ""
        self.others.setText(f"{error}+{len(behind)}")
        lines = ["Other messages:", *(clipped(each.text, 120) for each in behind[-5:])]
        self.others.setToolTip("<br>".join(map(rich, lines)))
        self.others.setVisible(bool(behind))
