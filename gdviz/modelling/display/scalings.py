"""What is said of the same descent under each scaling."""

from collections.abc import Sequence

from gdviz.core.rows.scaling import SCALINGS
from gdviz.modelling.runs.run import Run
from gdviz.support.words import counted, figure, listed


def scaling_facts(run: Run) -> str:
    steps = counted(run.steps.last_iteration, "step")
    ending = steps if run.outcome == "converged" else f"not there after {steps}"
    return f"κ = {_condition(run)}  ·  α = {figure(run.options.alpha)}  ·  {ending}"


def scalings_summary(runs: Sequence[Run]) -> str:
    def name(run: Run) -> str:
        return SCALINGS[run.settings.scaling].label.lower()

    roundest = min(runs, key=lambda run: run.reference.curvature.condition)
    if len({_condition(run) for run in runs}) == 1:
        return f"All four bowls have κ = {_condition(roundest)}: here scaling changes only α."
    text = f"The roundest bowl is that of {name(roundest)} (κ = {_condition(roundest)})."
    arrived = [run for run in runs if run.outcome == "converged"]
    if not arrived:
        return f"{text} Plain descent does not converge in time under any scaling."
    first = min(arrived, key=lambda run: (run.steps.last_iteration, run is not roundest))
    who = "It" if first is roundest else name(first).capitalize()
    text += f" {who} converges first, in {counted(first.steps.last_iteration, 'step')}."
    if late := [name(run) for run in runs if run not in arrived]:
        text += f" With {listed(late)}, descent has not arrived when it is stopped."
    return text


def _condition(run: Run) -> str:
    return figure(run.reference.curvature.condition, 3)
