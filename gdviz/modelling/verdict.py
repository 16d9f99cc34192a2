"""What happened in a run and why, in plain words."""

import math

from gdviz.core.objectives.base import Objective
from gdviz.core.objectives.linear import Linear
from gdviz.core.scaling import Coordinates
from gdviz.modelling.run import Run, rounded
from gdviz.support.words import counted, figure, listed

_MUCH_FASTER = 0.6


def explain(run: Run) -> str:
    steps = counted(run.steps.last_iteration, "step")
    if run.outcome == "diverged":
        return f"Diverged after {steps}. {_why_unstable(run)}"
    if run.outcome == "stopped":
        return f"Stopped after {steps}, before the optimum."
    if not run.objective.optimum.exists:
        return _why_no_optimum(run)
    if run.outcome == "converged":
        if run.solver.exact_for and run.objective.quadratic:
            return "Converged: this is the exact optimum."
        faster = faster_alpha(run)
        hint = f" α = {figure(faster)} would take {_about(run, faster)}." if faster else ""
        return f"Converged in {steps}.{hint}"
    if run.outcome == "stalled":
        return f"Stalled after {steps}: rounding hides the way down. {_why_narrow(run)}"
    return f"Not converged after {steps}. {_why_slow(run)}"


def fastest_alpha(objective: Objective) -> float:
    """For plain descent. Logistic loss is steeper away from its optimum, which caps it."""
    return rounded(min(objective.curvature.fastest_alpha, 1.98 / objective.steepest))


def faster_alpha(run: Run) -> float | None:
    """For plain descent, an α that would take clearly fewer steps, if there is one."""
    if run.solver_name != "gd" or run.settings.alpha_changes:
        return None
    fastest, needed = fastest_alpha(run.objective), run.objective.steps_needed
    mine, best = needed(run.tuning.alpha, run.start), needed(fastest, run.start)
    return fastest if best < _MUCH_FASTER * mine - 5 else None


def scaling_is_the_cause(run: Run) -> bool:
    if run.problem.scaling == "standard":
        return False
    objective = run.objective
    mine, standard = (
        Linear(coordinates, objective.penalty).curvature.condition
        for coordinates in (objective.coordinates, Coordinates(objective.sample, "standard"))
    )
    return standard < mine / 3


def _about(run: Run, alpha: float) -> str:
    needed = run.objective.steps_needed(alpha, run.start)
    if math.isinf(needed):
        return "for ever"
    return f"about {figure(float(f'{needed:.2g}'), 2)} step{'s' * (needed != 1)}"


def _last_alpha(run: Run) -> float:
    return run.tuning.alpha_at(run.steps.last_iteration)


def _why_no_optimum(run: Run) -> str:
    if separating := run.objective.optimum.separating:
        names = listed([run.problem.dataset.term_names[index] for index in separating])
        return (
            f"There is no optimum to converge to: {names} can separate the two classes, wholly or "
            "in part, so larger coefficients always fit better. A penalty λ above 0 on every term "
            "gives one."
        )
    if run.objective.blurred:
        return (
            "Rounding hides the optimum: a feature's values are so unevenly spread that 16 digits "
            "cannot tell its powers apart. Lower the degree, remove far outliers, or raise λ."
        )
    return (
        "Rounding hides the optimum: the cost is almost level along some direction, as when terms "
        "nearly separate the classes or nearly repeat each other. A larger λ, on standardized "
        "terms, pins it down."
    )


def _why_unstable(run: Run) -> str:
    reason = f"α = {figure(_last_alpha(run))} is too large"
    if limit := run.largest_alpha:
        reason += f": the largest stable α is {figure(limit)}"
    if scaling_is_the_cause(run):
        return f"{reason}. It is the scaling that makes the cost so steep: try standardizing."
    return f"{reason}, so each step overshoots by more than the last."


def _why_slow(run: Run) -> str:
    alpha, limit = _last_alpha(run), run.largest_alpha
    if limit and alpha >= limit:
        return f"It bounces across the valley. {_why_unstable(run)}"
    if run.solver_name == "sgd":
        return _noise_floor(run)
    if run.solver_name != "gd":
        auto = run.solver.auto_alpha(run.objective, run.tuning) if run.solver.auto_alpha else alpha
        if not auto / 10 <= alpha <= auto * 10:
            size = "small" if alpha < auto else "large"
            return f"α = {figure(alpha)} is too {size}: about {figure(auto, 2)} suits this cost."
        return _why_narrow(run)
    fastest = fastest_alpha(run.objective)
    best = run.objective.steps_needed(fastest, run.start)
    if best > run.settings.max_iter and (scaling_is_the_cause(run) or not faster_alpha(run)):
        return f"{_why_narrow(run)} Even the best α would take {_about(run, fastest)}."
    if not faster_alpha(run):
        return f"The iteration limit is too low: this α takes {_about(run, alpha)}."
    fault = "too small" if alpha < fastest else "so large that it zigzags"
    return (
        f"α = {figure(alpha)} is {fault}, and needs {_about(run, alpha)}. "
        f"α = {figure(fastest)} would take {_about(run, fastest)}."
    )


def _why_narrow(run: Run) -> str:
    condition = run.objective.curvature.condition
    valley = f"a long, narrow valley (condition number {figure(condition, 2)})"
    if scaling_is_the_cause(run):
        return f"The scaling is the cause: it makes the cost {valley}, which standardizing widens."
    if condition > 1000:
        return f"Correlated terms make the cost {valley}, which no scaling cures."
    return "The iteration limit is too low."


def _noise_floor(run: Run) -> str:
    gaps, optimum = run.steps.gaps, run.objective.optimum.cost
    floor = float(gaps[-max(len(gaps) // 10, 1) :].mean())
    noise = (
        "Each batch points a slightly different way, so SGD wanders on a noise floor around the "
        "optimum and never settles. A smaller α, more decay or larger batches lower the floor."
    )
    where = f"J is about {figure(floor, 2)} above the optimum of {figure(optimum)}."
    if run.objective.steps_needed(run.tuning.alpha, run.start) > 20 * run.settings.max_iter:
        cause = _why_narrow(run) if scaling_is_the_cause(run) else "Its steps are small."
        return f"{where} It has not reached its noise floor yet. {cause}"
    return f"{where} {noise}"
