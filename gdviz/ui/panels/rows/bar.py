"""The selection in words, with what can be done to it, and the way to type a condition."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from gdviz.modelling.display.exploring.exclusion import Condition, condition_for, without_rows
from gdviz.support.words import counted
from gdviz.ui.panels.rows.condition_box import ConditionBox
from gdviz.ui.state.jobs.derived import Derived
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import allow_squeezing, button, column, label, rich, row
from gdviz.ui.widgets.elided import ElidedLabel

_CHANNEL = "exclusion"
_HINTS = {
    "Data": "Click or drag rows to select them. Click a heading to sort.",
    "gallery": "Click a plot to enlarge it, and to select rows in it.",
    "plot": "Click or drag in the plot to select rows. Shift adds to them.",
    "correlations": "Click a pair to plot it.",
}


class RowsBar(QWidget):
    """It stays in Data and Explore, and is elsewhere only while rows are selected."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, selection = workspace, workspace.selection
        self._found = Derived[Condition | None](workspace.worker, "Describing the rows", self._show)
        self.count, self.remark = label(bold=True), ElidedLabel(lines=1)
        self.exclude = button(
            "Exclude", partial(self._leave_out, False), "Leave these rows out. No file is changed."
        )
        self.keep = button("Keep only", partial(self._leave_out, True), "Leave all the others out.")
        self.clear = button("Clear", selection.clear, "Select no rows (Esc).")
        self.box = ConditionBox(workspace)
        self.filter = button("Filter…", self.box.begin, "Keep only the rows that meet a condition.")
        parts = self.count, (self.remark, 1), self.exclude, self.keep, self.clear, self.filter
        self.setLayout(column(self.box, row(*parts), spacing=3))
        allow_squeezing(self)
        for signal in (selection.changed, workspace.display.changed, self.box.toggled):
            signal.connect(self._show)
        self._show()

    def _show(self) -> None:
        workspace, selection = self._workspace, self._workspace.selection
        study, settings, picks = (
            workspace.document.study,
            workspace.document.settings,
            selection.picks,
        )
        views, may_change = workspace.display.views, workspace.display.shows("data")
        remark = _HINTS.get(views.explore if views.tab == "Explore" else views.tab, "")
        self.setVisible(bool(study and (remark or picks)))
        self.filter.setVisible(bool(remark) and may_change and self.box.isHidden())
        if not remark:
            self.box.hide()
        if study and picks:
            found = self._found.want(
                selection.serial,
                lambda _: condition_for(study.fitted_table(settings), settings, picks),
            )
            remark = found.text if found else ""
        else:
            self._found.clear()
        self.count.setText(f"{counted(selection.count, 'row')} selected")
        self.remark.setText(remark)
        self.remark.setVisible(bool(picks) or self.box.isHidden())
        self.remark.setToolTip(rich(remark))
        for widget in (self.count, self.clear):
            widget.setVisible(bool(picks))
        for widget in (self.exclude, self.keep):
            widget.setVisible(bool(picks) and may_change)

    def _leave_out(self, alone: bool) -> None:
        workspace, selection = self._workspace, self._workspace.selection
        study, settings = workspace.document.study, workspace.document.settings
        picks, serial = selection.picks, selection.serial
        assert study

        def work(_: object) -> dict[str, Any]:
            return without_rows(study.fitted_table(settings), settings, picks, alone)

        def done(changes: dict[str, Any]) -> None:
            if selection.serial == serial:
                workspace.editor.change(**changes)

        workspace.worker.submit(_CHANNEL, "Leaving out the rows", work, done)
