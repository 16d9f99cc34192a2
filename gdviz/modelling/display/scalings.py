"""The same descent under each scaling, and what is said of it."""

from collections.abc import Sequence

from gdviz.core.rows.scaling import SCALINGS
from gdviz.modelling.advice.comparisons import across_scalings
from gdviz.modelling.data.dataset import Dataset
from gdviz.modelling.display.sample import sample_of
from gdviz.modelling.runs.run import Run
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.progress import Progress
from gdviz.support.words import counted, figure, listed

ONE_PARAMETER = (
    "With one parameter the cost is a curve, and has no valley for scaling to make rounder: κ is 1 "
    "under every scaling, and only α changes."
)
_ENDINGS: dict[str | None, str] = {
    "converged": "",
    "stopped": "cut short at ",
    "diverged": "diverged after ",
}
_UNFINISHED = {
    "iteration_limit": "With {which}, descent has not converged by the step limit.",
    "stopped": "To stay quick, this tab cut descent short at {steps} with {which}. Use one, and "
    "Train goes further.",
}


def scaling_runs(study: Study, settings: Settings, progress: Progress) -> list[Run]:
    sample = sample_of(study.problem(settings, progress).dataset, progress)
    return across_scalings(sample or study, settings, progress)


def sample_remark(run: Run, whole: Dataset) -> str:
    rows = run.cost.rows_read
    return f" These are of a sample of {rows:,} rows." if 0 < rows < whole.training.count else ""


def scaling_facts(run: Run) -> str:
    ending = _ENDINGS.get(run.outcome, "not there after ") + _steps(run)
    return f"κ = {_condition(run)}  ·  α = {figure(run.options.alpha)}  ·  {ending}"


def scalings_summary(runs: Sequence[Run]) -> str:
    def name(run: Run) -> str:
        return SCALINGS[run.settings.scaling].label.lower()

    roundest = min(runs, key=lambda run: run.reference.curvature.condition)
    if not roundest.cost.is_smooth:
        text = (
            f"κ is least with {name(roundest)} ({_condition(roundest)}), but leaves out the L1 "
            "penalty, so the maps have other shapes."
        )
    elif len({_condition(run) for run in runs}) == 1:
        return f"All four bowls have κ = {_condition(roundest)}: here scaling changes only α."
    else:
        text = f"The roundest bowl is that of {name(roundest)} (κ = {_condition(roundest)})."
    if arrived := [run for run in runs if run.outcome == "converged"]:
        first = min(arrived, key=lambda run: (run.steps.last_iteration, run is not roundest))
        who = "It" if first is roundest and first.cost.is_smooth else name(first).capitalize()
        text += f" {who} converges first, in {_steps(first)}."
    for outcome, sentence in _UNFINISHED.items():
        if late := [run for run in runs if run.outcome == outcome]:
            which = "every scaling" if len(late) == len(runs) else listed([*map(name, late)])
            text += " " + sentence.format(which=which, steps=_steps(late[0]))
    return text


def _steps(run: Run) -> str:
    return counted(run.steps.last_iteration, "step")


def _condition(run: Run) -> str:
    return figure(run.reference.curvature.condition, 3)
