"""What happened in a run and why, in plain words."""

import math

import numpy as np

from gdviz.core.curvature import Curvature
from gdviz.core.objectives.base import Objective
from gdviz.core.objectives.linear import Linear
from gdviz.core.rows.scaling import Coordinates
from gdviz.modelling.run import Run, rounded
from gdviz.modelling.separation import separators
from gdviz.support.words import counted, figure

_MUCH_FASTER = 0.6
_CLEARLY = 3
_NARROW = 1000


def explain(run: Run) -> str:
    with run.problem.dataset.design.blas():
        return _explain(run)


def _explain(run: Run) -> str:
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
        hint = f" α = {figure(faster)} would take {about_steps(run, faster)}." if faster else ""
        added = ", with a penalty added" if run.problem.added else ""
        return f"Converged in {steps}{added}.{hint}"
    if run.outcome == "stalled":
        cause = _why_narrow(run, otherwise="")
        return f"Stalled after {steps}: rounding hides the way down. {cause}".strip()
    return f"Not converged after {steps}. {_why_slow(run)}"


def fastest_alpha(objective: Objective) -> float:
    """For plain descent. Logistic loss is steeper away from its optimum, which caps it."""
    return rounded(min(objective.curvature.fastest_alpha, 1.98 / objective.steepest))


def faster_alpha(run: Run) -> float | None:
    """For plain descent, an α that would take clearly fewer steps, if there is one."""
    if run.solver_name != "gd" or run.settings.alpha_changes:
        return None
    fastest, needed = fastest_alpha(run.objective), run.objective.steps_needed
    mine, best = needed(run.options.alpha, run.start), needed(fastest, run.start)
    return fastest if best < _MUCH_FASTER * mine - 5 else None


def scaling_is_the_cause(run: Run) -> bool:
    """Whether standardizing would make the cost clearly rounder."""
    mine, standard = _curvatures(run)
    return standard.condition < mine.condition / _CLEARLY


def _curvatures(run: Run) -> tuple[Curvature, Curvature]:
    """Of least squares on the run's terms: as they are scaled, and standardized."""
    objective = run.objective
    mine = (
        objective.curvature if objective.quadratic else objective.curvature_of(objective.gram_root)
    )
    if run.problem.scaling == "standard":
        return mine, mine
    return mine, Linear(Coordinates(objective.training, "standard"), objective.penalty).curvature


def about_steps(run: Run, alpha: float) -> str:
    needed = run.objective.steps_needed(alpha, run.start)
    if math.isinf(needed):
        return "for ever"
    return f"about {figure(float(f'{needed:.2g}'), 2)} step{'s' * (needed != 1)}"


def _last_alpha(run: Run) -> float:
    return run.options.alpha_at(run.steps.last_iteration)


def _why_no_optimum(run: Run) -> str:
    if run.objective.optimum.separating:
        names = separators(run.problem.dataset, run.objective.optimum)
        return (
            f"There is no optimum to converge to: {names} can separate the two classes, wholly or "
            "in part, so larger coefficients always fit better. A penalty λ above 0 on every term "
            "gives one."
        )
    if run.objective.numerically_singular:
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
    mine, standard = _curvatures(run)
    if mine.stiffest > _CLEARLY * standard.stiffest:
        return f"{reason}. It is the scaling that makes the cost so steep: try standardizing."
    return f"{reason}, so each step overshoots by more than the last."


def _why_slow(run: Run) -> str:
    alpha, limit = _last_alpha(run), run.largest_alpha
    if limit and alpha >= limit:
        return f"It bounces across the valley. {_why_unstable(run)}"
    if run.solver_name == "sgd":
        return _noise_floor(run)
    if run.solver_name != "gd":
        auto = run.solver.auto_alpha(run.objective, run.options) if run.solver.auto_alpha else alpha
        if not auto / 10 <= alpha <= auto * 10:
            size = "small" if alpha < auto else "large"
            return f"α = {figure(alpha)} is too {size}: about {figure(auto, 2)} suits this cost."
        return _why_narrow(run)
    fastest = fastest_alpha(run.objective)
    best = run.objective.steps_needed(fastest, run.start)
    if best > run.settings.max_iter and (scaling_is_the_cause(run) or not faster_alpha(run)):
        return f"{_why_narrow(run)} Even the best α would take {about_steps(run, fastest)}."
    if not faster_alpha(run):
        return f"The iteration limit is too low: this α takes {about_steps(run, alpha)}."
    fault = "too small" if alpha < fastest else "so large that it zigzags"
    return (
        f"α = {figure(alpha)} is {fault}, and needs {about_steps(run, alpha)}. "
        f"α = {figure(fastest)} would take {about_steps(run, fastest)}."
    )


def _why_narrow(run: Run, otherwise: str = "The iteration limit is too low.") -> str:
    condition = run.objective.curvature.condition
    valley = f"a long, narrow valley (condition number {figure(condition, 2)})"
    mine, standard = (curvature.condition for curvature in _curvatures(run))
    # Where both narrow it, the blame goes to the larger factor.
    if mine / standard > (standard if standard > _NARROW else _CLEARLY):
        return f"The scaling is the cause: it makes the cost {valley}, which standardizing widens."
    if condition > _NARROW:
        correlated = run.objective.quadratic or standard > math.sqrt(condition)
        cause = "Correlated terms" if correlated else "Nearly separated classes"
        return f"{cause} make the cost {valley}, which no scaling cures."
    return otherwise


def _noise_floor(run: Run) -> str:
    gaps, optimum = run.steps.gaps, run.objective.optimum.cost
    floor = float(gaps[-max(len(gaps) // 10, 1) :].mean())
    noise = (
        "Each batch points a slightly different way, so SGD wanders on a noise floor around the "
        "optimum and never settles. A smaller α, more decay or larger batches lower the floor."
    )
    where = f"J is about {figure(floor, 2)} above the optimum of {figure(optimum)}."
    if _gap_without_noise(run) > floor / 2:
        cause = _why_narrow(run, "More steps, a larger α or less decay would take it further.")
        return f"{where} It has not reached its noise floor yet. {cause}"
    return f"{where} {noise}"


def _gap_without_noise(run: Run) -> float:
    """What full batches would have left of J − J*, with the same shrinking steps."""
    objective, alpha, decay = run.objective, run.options.alpha, run.options.decay
    if objective.curvature.regime(alpha) == "diverges":
        return 0.0
    steps = run.steps.last_iteration
    full_steps = math.log1p(decay * steps) / decay if decay else steps
    left = objective.curvature.after(full_steps, alpha, run.start - objective.optimum.theta)
    return float(objective.curvature.values @ np.square(objective.curvature.axes @ left)) / 2
