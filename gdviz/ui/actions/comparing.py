"""The α ladder and the solver race."""

from collections.abc import Callable
from functools import partial

from gdviz.modelling.advice.comparisons import Comparison, alpha_ladder, solver_race
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.progress import Progress
from gdviz.support.words import counted, figure
from gdviz.ui.state.notice import Notice
from gdviz.ui.state.workspace import Workspace


def climb_ladder(workspace: Workspace) -> None:
    _compare(workspace, alpha_ladder, lambda best: f"α = {figure(best.best.options.alpha)}")


def race_solvers(workspace: Workspace) -> None:
    among = "Of the solvers that use only the gradient, "
    _compare(workspace, solver_race, lambda best: best.best.solver.label, among)


def _compare(
    workspace: Workspace,
    compare: Callable[[Study, Settings, Progress], Comparison],
    name_best: Callable[[Comparison], str],
    among: str = "",
) -> None:
    study, settings = workspace.document.study, workspace.document.settings
    if study is None:
        return

    def use(best: Settings) -> None:
        workspace.runs.remove(kept.run for kept in workspace.document.kept if kept.compared)
        workspace.editor.change(solver=best.solver, alpha=best.alpha)
        workspace.display.show(log_x=False, fit=True, drawer="")

    def done(found: Comparison) -> None:
        best, name = found.best, name_best(found)
        workspace.runs.compare(found.runs, found.labels, best)
        workspace.display.show(tab="Descent", log_x=True, fit=False, above_optimum=True, log_y=True)
        workspace.playback.play(0)
        steps = counted(best.steps.last_iteration, "step")
        feat = f"converges soonest, in {steps}" if best.outcome == "converged" else "gets closest"
        choice = (f"Use {name}", partial(use, best.settings))
        workspace.messages.notice.emit(Notice(f"{among}{name} {feat}.", choices=[choice]))

    workspace.worker.submit(
        "compare", "Comparing", lambda job: compare(study, settings, job.progress), done
    )
