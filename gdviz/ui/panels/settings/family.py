"""The choice of the kind of model, among those that the target allows."""

from contextlib import suppress

from gdviz.modelling.data.columns import allowed_tasks, target_column
from gdviz.modelling.families import FAMILIES
from gdviz.support.errors import GdvizError
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import rich
from gdviz.ui.widgets.bound import DropDown


class FamilyChoice(DropDown):
    def __init__(self, workspace: Workspace) -> None:
        # An α that suits one loss can be far too large for another.
        super().__init__(
            "Kind of model", lambda task: workspace.editor.change(task=task, alpha="auto")
        )
        self._workspace = workspace
        workspace.throttled.settings_changed.connect(self.refresh)
        workspace.throttled.runs_changed.connect(self.refresh)
        workspace.display.changed.connect(self.refresh)

    def refresh(self) -> None:
        """It works without a run too, since another kind may be the cure for an error."""
        document, run = self._workspace.document, self._workspace.runs.fit
        settings, tasks = document.settings, list[str]()
        if document.study and settings.formula is None:
            with suppress(GdvizError):
                table = (
                    run.problem.dataset.table if run else document.study.unedited_table(settings)
                )
                column = target_column(table, settings)
                if run and run.problem.dataset.target.name == column.name:
                    column = run.problem.dataset.target.column
                tasks = allowed_tasks(column)
        task = run.problem.dataset.target.task if run and settings.task == "auto" else settings.task
        offered = {name: each for name, each in FAMILIES.items() if name in (task, *tasks)}
        self.offer({name: f"{each.label} regression" for name, each in offered.items()}, task)
        uses = [f"{each.label}: {each.use}." for each in offered.values() if each.use]
        self.setToolTip("<br>".join(map(rich, ["The kinds that this target allows.", *uses])))
        self.setEnabled(bool(offered) and self._workspace.display.shows("task"))
