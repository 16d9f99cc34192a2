"""What happened in a run and why, in plain words."""

import math

import numpy as np

from gdviz.core.costs import Criterion
from gdviz.core.curvature import Curvature
from gdviz.core.exact import solve
from gdviz.core.losses.squared import SquaredLoss
from gdviz.core.reference import Reference
from gdviz.core.rows.scaling import Coordinates
from gdviz.modelling.runs.run import FitRun, rounded
from gdviz.modelling.runs.separation import separators
from gdviz.support.progress import silent
from gdviz.support.words import counted, figure

_MUCH_FASTER = 0.6
_CLEARLY = 3
_NARROW = 1000


def explain(run: FitRun) -> str:
    with run.problem.dataset.design.blas():
        return _explain(run)


def _explain(run: FitRun) -> str:
    steps = counted(run.steps.last_iteration, "step")
    if run.outcome == "diverged":
        return f"Diverged after {steps}. {_why_unstable(run)}"
    if run.outcome == "stopped":
        return f"Stopped after {steps}, before the optimum."
    if not run.reference.optimum.exists:
        return _why_no_optimum(run)
    if run.outcome == "converged":
        if run.solver.is_exact and run.cost.is_quadratic:
            return "Converged: this is the exact optimum."
        faster = faster_alpha(run)
        hint = f" α = {figure(faster)} would take {about_steps(run, faster)}." if faster else ""
        added = ", with a penalty added" if run.problem.added else ""
        return f"Converged in {steps}{added}.{hint}"
    if run.outcome == "stalled":
        cause = _why_narrow(run, otherwise="")
        return f"Stalled after {steps}: rounding hides the way down. {cause}".strip()
    return f"Not converged after {steps}. {_why_slow(run)}"


def fastest_alpha(reference: Reference) -> float:
    """For plain descent. A cost may be steeper away from its optimum, which caps it."""
    return rounded(min(reference.curvature.fastest_alpha, 1.98 / reference.steepest))


def faster_alpha(run: FitRun) -> float | None:
    """For plain descent, an α that would take clearly fewer steps, if there is one."""
    if not run.is_plain or run.settings.alpha_changes:
        return None
    fastest, needed = fastest_alpha(run.reference), run.reference.steps_needed
    mine, best = needed(run.options.alpha, run.start), needed(fastest, run.start)
    return fastest if best < _MUCH_FASTER * mine - 5 else None


def scaling_is_the_cause(run: FitRun) -> bool:
    """Whether standardizing would make the cost clearly rounder."""
    mine, standard = _curvatures(run)
    return standard.condition < mine.condition / _CLEARLY


def _curvatures(run: FitRun) -> tuple[Curvature, Curvature]:
    """Of least squares on the run's terms: as they are scaled, and standardized."""
    reference, cost = run.reference, run.cost
    mine = (
        reference.curvature
        if cost.is_quadratic
        else reference.curvature_with_penalty(cost.gram_root)
    )
    if run.problem.scaling == "standard":
        return mine, mine
    standardised = Criterion(SquaredLoss()).cost(
        Coordinates(cost.training, "standard"), cost.lambdas
    )
    return mine, solve(standardised, silent).curvature


def about_steps(run: FitRun, alpha: float) -> str:
    needed = run.reference.steps_needed(alpha, run.start)
    if math.isinf(needed):
        return "for ever"
    return f"about {figure(float(f'{needed:.2g}'), 2)} {'step' if needed == 1 else 'steps'}"


def _last_alpha(run: FitRun) -> float:
    return run.options.alpha_at(run.steps.last_iteration)


def _why_no_optimum(run: FitRun) -> str:
    separation = run.problem.dataset.family.separation
    if run.reference.optimum.separating:
        names = separators(run.problem.dataset, run.reference.optimum)
        return (
            f"There is no optimum to converge to: {names} can {separation}, wholly or in part, so "
            "larger coefficients always fit better. A penalty λ above 0 on every term gives one."
        )
    if run.reference.numerically_singular:
        return (
            "Rounding hides the optimum: a feature's values are so unevenly spread that 16 digits "
            "cannot tell its powers apart. Lower the degree, remove far outliers, or raise λ."
        )
    return (
        "Rounding hides the optimum: the cost is almost level along some direction, as when terms "
        f"nearly {separation} or nearly repeat each other. A larger λ, on standardized "
        "terms, pins it down."
    )


def _why_unstable(run: FitRun) -> str:
    reason = f"α = {figure(_last_alpha(run))} is too large"
    if limit := run.largest_alpha:
        reason += f": the largest stable α is {figure(limit)}"
    mine, standard = _curvatures(run)
    if mine.stiffest > _CLEARLY * standard.stiffest:
        return f"{reason}. It is the scaling that makes the cost so steep: try standardizing."
    return f"{reason}, so each step overshoots by more than the last."


def _why_slow(run: FitRun) -> str:
    alpha, limit = _last_alpha(run), run.largest_alpha
    if limit and alpha * run.options.share_at(run.steps.last_iteration) >= limit:
        return f"It bounces across the valley. {_why_unstable(run)}"
    if run.solver.is_noisy:
        return _noise_floor(run)
    if run.alpha and run.options.share_at(run.steps.last_iteration) < 0.1:
        return "The schedule has shrunk α more than tenfold. Slow it down, or keep α constant."
    if not run.is_plain:
        auto = run.solver.auto_alpha(run.setup) if run.solver.auto_alpha else alpha
        if not auto / 10 <= alpha <= auto * 10:
            size = "small" if alpha < auto else "large"
            return f"α = {figure(alpha)} is too {size}: about {figure(auto, 2)} suits this cost."
        return _why_narrow(run)
    fastest = fastest_alpha(run.reference)
    best = run.reference.steps_needed(fastest, run.start)
    if best > run.options.max_iter and (scaling_is_the_cause(run) or not faster_alpha(run)):
        return f"{_why_narrow(run)} Even the best α would take {about_steps(run, fastest)}."
    if not faster_alpha(run):
        return f"The iteration limit is too low: this α takes {about_steps(run, alpha)}."
    fault = "too small" if alpha < fastest else "so large that it zigzags"
    return (
        f"α = {figure(alpha)} is {fault}, and needs {about_steps(run, alpha)}. "
        f"α = {figure(fastest)} would take {about_steps(run, fastest)}."
    )


def _why_narrow(run: FitRun, otherwise: str = "The iteration limit is too low.") -> str:
    condition = run.reference.curvature.condition
    valley = f"a long, narrow valley (condition number {figure(condition, 2)})"
    mine, standard = (curvature.condition for curvature in _curvatures(run))
    # Where both narrow it, the blame goes to the larger factor.
    if mine / standard > (standard if standard > _NARROW else _CLEARLY):
        return f"The scaling is the cause: it makes the cost {valley}, which standardizing widens."
    if condition > _NARROW:
        correlated = run.cost.is_quadratic or standard > math.sqrt(condition)
        cause = "Correlated terms" if correlated else run.problem.dataset.family.flatness
        return f"{cause} make the cost {valley}, which no scaling cures."
    return otherwise


def _noise_floor(run: FitRun) -> str:
    gaps, optimum = run.steps.gaps, run.reference.optimum.value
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


def _gap_without_noise(run: FitRun) -> float:
    """What full batches would have left of J − J*, with the same shrinking steps."""
    curvature, options = run.reference.curvature, run.options
    if curvature.regime(options.alpha) == "diverges":
        return 0.0
    ticks = np.geomspace(1, run.steps.last_iteration + 1, 200) - 1
    full_steps = float(np.trapezoid([options.share_at(tick) for tick in ticks.tolist()], ticks))
    left = curvature.after(full_steps, options.alpha, run.start - run.reference.optimum.theta)
    return float(curvature.values @ np.square(curvature.axes @ left)) / 2
