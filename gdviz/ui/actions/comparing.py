"""The α ladder and the solver race."""

from collections.abc import Callable
from functools import partial

from gdviz.modelling.advice.comparisons import Comparison, alpha_ladder, solver_race
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.progress import Progress
from gdviz.ui.state.messages.notice import Notice
from gdviz.ui.state.workspace import Workspace


def climb_ladder(workspace: Workspace) -> None:
    _compare(workspace, alpha_ladder)


def race_solvers(workspace: Workspace) -> None:
    _compare(workspace, solver_race)


def _compare(
    workspace: Workspace, compare: Callable[[Study, Settings, Progress], Comparison]
) -> None:
    study, settings = workspace.document.study, workspace.document.settings
    if study is None:
        return

    def keep_only(best: Settings) -> None:
        workspace.runs.remove(kept.run for kept in workspace.document.kept if kept.compared)
        workspace.editor.change(solver=best.solver, alpha=best.alpha)
        workspace.display.show(log_x=False, fit=True, drawer="")

    def done(found: Comparison) -> None:
        workspace.runs.compare(found.runs, found.labels, found.best)
        workspace.display.show(tab="Descent", log_x=True, fit=False, above_optimum=True, log_y=True)
        workspace.playback.play(0)
        choice = (f"Show only {found.winner}", partial(keep_only, found.best.settings))
        workspace.messages.notice.emit(Notice(found.summary, choices=[choice]))

    workspace.worker.submit(
        "compare", "Comparing", lambda job: compare(study, settings, job.progress), done
    )
