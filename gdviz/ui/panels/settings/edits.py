"""How many rows were edited by hand, beside the way to take that back."""

from PySide6.QtWidgets import QWidget

from gdviz.support.words import counted
from gdviz.ui.state.editing.points import PointEditor
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import label, row, tool


class EditsRow(QWidget):
    """Absent while there are no edits."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._document = workspace.document
        self.count = label(bold=True, wrap=True)
        self.take_back = tool("", "Take back all the edits", PointEditor(workspace).take_back)
        self.take_back.setAutoRaise(False)
        self.setLayout(row((self.count, 1), self.take_back))
        self._document.settings_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        edits = self._document.settings.edits
        if edits and edits.count:
            self.count.setText(f"{counted(edits.count, 'row')} {edits.verb}")
            self.count.setToolTip(f"{edits.summary}. No file is changed.")
            self.take_back.setText("Clear" if edits.drawing else "Take back")
        self.setHidden(not (edits and edits.count))
