"""The table of the kept runs and the current one."""

from collections.abc import Callable

from PySide6.QtWidgets import QTableView

from gdviz.modelling.display.labels import (
    OUTCOMES,
    in_symbols_of,
    row_traits,
    run_name,
    term_traits,
)
from gdviz.modelling.projects.project import KeptRun
from gdviz.modelling.runs.run import FitRun, Run
from gdviz.support.words import figure
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.view import View
from gdviz.ui.widgets.basics import STRETCH, button, column, row
from gdviz.ui.widgets.lazy_table import Field, LazyTable


class RunsPanel(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._runs: list[KeptRun] = []
        self.grid = LazyTable("Runs")
        self.grid.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.grid.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        self.grid.activated.connect(self._restore)
        self.restore = button("Restore", self._restore, "Bring back this run's settings.")
        self.remove = button(
            "Remove", lambda: workspace.runs.remove(self._selected()), "Forget the selected runs."
        )
        self.remove_all = button(
            "Remove all",
            lambda: workspace.runs.remove(k.run for k in workspace.document.kept),
            "Forget every kept run.",
        )
        buttons = column(self.restore, self.remove, self.remove_all, STRETCH, spacing=2)
        self.setLayout(row((self.grid, 1), buttons))
        self.grid.selectionModel().selectionChanged.connect(self._enable)

    def refresh(self) -> None:
        workspace = self.workspace
        runs = self._runs = workspace.runs.listed()
        current, kept = workspace.runs.current, workspace.document.kept

        def of(title: str, text: Callable[[Run], str], letters: int, numeric: bool = True) -> Field:
            return Field(title, lambda i: text(runs[i].run), letters, numeric)

        name = Field(
            "Run",
            lambda i: run_name(runs[i].run),
            letters=25,
            icon=lambda i: theme().run_colour(runs[i].colour),
            checked=lambda i: workspace.runs.is_shown(runs[i]) if i < len(kept) else None,
            check=lambda i, on: workspace.runs.set_visible(runs[i].run, on),
        )
        endings = [
            Field("Outcome", lambda i: _outcome(runs[i]), 14),
            of("Steps", lambda run: f"{run.steps.last_iteration:,}", 6),
            of(
                in_symbols_of(current, "∇J count"), lambda run: figure(run.steps.evaluations[-1]), 6
            ),
            of("ms", lambda run: figure(1000 * run.steps.seconds[-1], 2), 5),
            of(in_symbols_of(current, "Final J"), lambda run: figure(run.final_cost, 7), 10),
        ]
        if "verdict" in workspace.display.views.hidden:
            endings = []
        cost = of("Cost function", self._cost_function, 30, numeric=False)
        self.grid.fill([name, *endings, cost], len(runs))
        self._enable()

    def clear(self) -> None:
        self._runs = []
        self.grid.fill([], 0)

    def _cost_function(self, run: Run) -> str:
        current, problem = self.workspace.runs.current, run.problem
        other = current is not None and not problem.same_cost(current.problem)
        parts = [*problem.traits, *filter(None, row_traits(run.settings))]
        if isinstance(run, FitRun):
            parts += filter(None, term_traits(run.settings))
            parts.append(f"for {run.problem.dataset.target.label}")
        return ("≠ " if other else "") + ", ".join(parts)

    def _selected(self) -> list[Run]:
        kept = self.workspace.document.kept
        return [kept[index].run for index in self.grid.selected_rows() if index < len(kept)]

    def _restore(self) -> None:
        if selected := self._selected():
            self.workspace.runs.restore(selected[0])

    def _enable(self) -> None:
        self.restore.setEnabled(len(self._selected()) == 1)
        self.remove.setEnabled(bool(self._selected()))
        self.remove_all.setEnabled(bool(self.workspace.document.kept))


def _outcome(kept: KeptRun) -> str:
    return ", ".join(dict.fromkeys(filter(None, [kept.label, OUTCOMES[kept.run.outcome]])))
