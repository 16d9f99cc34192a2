"""What happened in a run and why, in plain words."""

import math

import numpy as np

from gdviz.core.arrays import or_one
from gdviz.core.costs import Criterion
from gdviz.core.curvature import Curvature
from gdviz.core.exact import solve
from gdviz.core.losses.squared import SquaredLoss
from gdviz.core.reference import Reference
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.solvers.proximal import COORDINATE
from gdviz.modelling.advice import evidence
from gdviz.modelling.runs.run import FitRun, Run, rounded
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
        if run.solver.is_exact and run.cost.loss.is_quadratic:
            return f"Converged: this is the exact optimum.{_zeros(run)}"
        faster = faster_alpha(run)
        hint = f" {_would_take(run, faster)}" if faster and run.cost.is_quadratic else ""
        added = ", with a penalty added" if run.problem.added else ""
        if run.alpha and (share := evidence.last_share(run)) < 0.9:
            added += f", as the schedule shrank α to {figure(evidence.last_alpha(run) * share, 2)}"
        if run.solver.is_exact and run.reference.took_a_shortcut and not run.settings.start:
            hint = " At this size, the first step stands for many cheaper ones."
        return f"Converged in {steps}{added}.{hint}{_zeros(run)}"
    if run.outcome == "stalled":
        cause = _why_narrow(run, otherwise="")
        close = evidence.how_close(run)
        return f"Stalled after {steps}: rounding hides the way down. {close} {cause}".strip()
    return f"Not converged after {steps}. {evidence.how_close(run)} {_why_slow(run)}"


def _zeros(run: FitRun) -> str:
    if run.cost.is_smooth:
        return ""
    slopes = run.cost.coordinates.slopes(run.steps.thetas[-1])
    zeros, of = len(slopes) - np.count_nonzero(slopes), counted(len(slopes), "coefficient")
    return f" The penalty sets {zeros:,} of {of} to exactly 0." if zeros else ""


def fastest_alpha(reference: Reference) -> float:
    """For plain descent on a quadratic cost. On another, it is the largest α that is safe."""
    curvature = reference.curvature
    best = min(curvature.fastest_alpha, 1.98 / reference.steepest)
    # So near the limit of stability, rounding up can cost half as many steps again.
    below = rounded(best - 0.5 * 10 ** (math.floor(math.log10(best)) - 2))
    return min(rounded(best), below, key=lambda a: np.abs(1 - a * curvature.values[[0, -1]]).max())


def faster_alpha(run: Run) -> float | None:
    """For plain descent, an α that would take clearly fewer steps, if there is one."""
    if not run.is_plain or run.settings.alpha_changes:
        return None
    fastest, needed = fastest_alpha(run.reference), run.reference.steps_needed
    mine, best = needed(run.options.alpha, run.start), needed(fastest, run.start)
    return fastest if much_faster(best, mine) else None


def much_faster(steps: float, than: float) -> bool:
    return steps < _MUCH_FASTER * than - 5


def scaling_is_the_cause(run: FitRun) -> bool:
    """Whether standardizing would make the cost clearly rounder."""
    mine, standard = _curvatures(run)
    return standard.condition < mine.condition / _CLEARLY


def _of_least_squares(run: FitRun) -> Curvature:
    """On the run's terms, as they are scaled."""
    reference, cost = run.reference, run.cost
    if cost.is_quadratic:
        return reference.curvature
    return reference.curvature_with_penalty(cost.coordinates.contrasted(cost.gram_root))


def _curvatures(run: FitRun) -> tuple[Curvature, Curvature]:
    """Of least squares on the run's terms: as they are scaled, and standardized."""
    reference, cost, mine = run.reference, run.cost, _of_least_squares(run)
    if run.problem.scaling == "standard":
        return mine, mine
    if run.solver is COORDINATE:
        # Stretching an axis changes none of its steps. Only terms that are off centre slow it.
        root = cost.gram_root
        hessian = root.T @ root + np.diag(cost.penalty.l2[: root.shape[1]])
        size = or_one(np.sqrt(hessian.diagonal()))
        rank = len(hessian) - reference.nullity
        mine = Curvature.of_hessian(hessian / size / size[:, None], rank)
    standardised = Criterion(SquaredLoss()).cost(
        Coordinates(cost.training, "standard"), cost.smooth.lambdas
    )
    return mine, solve(standardised, silent).curvature


def about_steps(run: Run, alpha: float) -> str:
    needed = run.reference.steps_needed(alpha, run.start)
    if math.isinf(needed):
        return "for ever"
    return f"about {figure(float(f'{needed:.2g}'), 2)} {'step' if needed == 1 else 'steps'}"


def _would_take(run: Run, alpha: float) -> str:
    return f"α = {figure(alpha)} would take {about_steps(run, alpha)}."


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
    alpha, limit, gaps = evidence.last_alpha(run), run.largest_alpha or math.inf, run.steps.gaps
    if run.is_plain and run.cost.is_quadratic and math.isclose(alpha, limit, rel_tol=1e-9):
        return (
            f"α = {figure(alpha)} is exactly at the limit of stability, so it bounces to and fro "
            "for ever, and lands as high each time."
        )
    reason = f"α = {figure(alpha)} is too large"
    if alpha >= limit and run.cost.is_quadratic:
        reason += f": the largest stable α is {figure(limit)}"
    elif alpha >= limit:
        reason += f": above {figure(limit)}, it cannot settle at the optimum"
    mine, standard = _curvatures(run)
    if mine.stiffest > _CLEARLY * standard.stiffest:
        return f"{reason}. It is the scaling that makes the cost so steep: try standardizing."
    if alpha >= limit and run.is_plain and run.cost.is_quadratic:
        return f"{reason}, so each step across the valley overshoots by more than the last."
    if run.outcome == "diverged" and gaps[-1] > gaps.min():
        lowest = run.reference.optimum.value + gaps.min()
        return f"{reason}. J rose from {figure(lowest, 3)} to {figure(run.final_cost, 3)}."
    bounces = evidence.zigzags(run)
    return f"{reason}. It bounces to and fro across the valley." if bounces else f"{reason}."


def _why_slow(run: FitRun) -> str:
    alpha, share = evidence.last_alpha(run), evidence.last_share(run)
    if alpha * share >= (1 - 1e-9) * (run.largest_alpha or math.inf):
        return _why_unstable(run)
    if run.solver.is_noisy:
        restless = alpha * share >= run.reference.curvature.largest_alpha
        return _why_unstable(run) if restless else _noise_floor(run)
    if evidence.hovers(run):
        return (
            f"{run.solver.label} hovers around the optimum, as its steps stay about α long however "
            "small ∇J gets. It settles only as α shrinks."
        )
    if run.is_plain:
        return _why_descent_is_slow(run, alpha)
    auto = run.solver.auto_alpha(run.setup) if run.solver.auto_alpha else alpha
    smooth = evidence.always_fell(run)
    if (alpha < auto / 10 and smooth) or (alpha > auto * 10 and not smooth):
        size = "small" if smooth else "large"
        return f"α = {figure(alpha)} is too {size}: about {figure(auto, 2)} suits this cost."
    if evidence.held_back(run):
        return f"{_shrinking(run)} {_why_narrow(run, otherwise='')}".strip()
    return _why_narrow(run, _trend(run))


def _why_descent_is_slow(run: FitRun, alpha: float) -> str:
    fastest, faster = fastest_alpha(run.reference), faster_alpha(run)
    best = run.reference.steps_needed(fastest, run.start)
    narrow = best > run.options.max_iter and (scaling_is_the_cause(run) or not faster)
    size = "too small" if alpha < fastest else "so large that it zigzags"
    fault = f"α = {figure(alpha)} is {size}"
    if not run.cost.is_quadratic:
        # The curvature predicts no count of steps far from the optimum.
        shown = alpha < fastest or evidence.zigzags(run)
        return f"{fault}." if faster and shown and not narrow else _why_narrow(run, _trend(run))
    if narrow:
        cause = _why_narrow(run, "The iteration limit is too low.")
        return f"{cause} Even the best α would take {about_steps(run, fastest)}."
    if not faster:
        return f"The iteration limit is too low: this α takes {about_steps(run, alpha)}."
    return f"{fault}, and needs {about_steps(run, alpha)}. {_would_take(run, fastest)}"


def _shrinking(run: Run) -> str:
    alpha = evidence.last_alpha(run)
    last = figure(alpha * evidence.last_share(run), 2)
    return f"The schedule has shrunk α from {figure(alpha)} to {last}, which slows it."


def _trend(run: Run) -> str:
    if evidence.still_falling(run):
        return "J was still falling at the iteration limit."
    if evidence.zigzags(run):
        return "It bounces to and fro across the valley."
    return "J reached no new low in the last quarter of the run."


def _why_narrow(run: FitRun, otherwise: str) -> str:
    condition = run.reference.curvature.condition
    valley = f"a long, narrow valley (condition number {figure(condition, 2)})"
    mine, standard = (curvature.condition for curvature in _curvatures(run))
    # Where both narrow it, the blame goes to the larger factor.
    if mine / standard > (standard if standard > _NARROW else _CLEARLY):
        return f"The scaling is the cause: it makes the cost {valley}, which standardizing widens."
    if condition > _NARROW:
        # Correlated terms are to blame only if least squares is flat along the same valley.
        squares = _of_least_squares(run)
        along = squares.values @ (squares.axes @ run.reference.curvature.axes[-1]) ** 2
        correlated = squares.values[0] > math.sqrt(condition) * along
        cause = "Correlated terms" if correlated else run.problem.dataset.family.flatness
        return f"{cause} make the cost {valley}, which no scaling cures."
    return otherwise


def _noise_floor(run: FitRun) -> str:
    if on_noise_floor(run):
        return (
            "Each batch points a slightly different way, so SGD wanders on a noise floor around "
            "the optimum and never settles. A smaller α, more decay or larger batches lower the "
            "floor."
        )
    cause = _why_narrow(run, "More steps, a larger α or less decay would take it further.")
    return f"It has not reached its noise floor yet. {cause}"


def on_noise_floor(run: FitRun) -> bool:
    """Whether full batches, with the same shrinking steps, would have got clearly lower."""
    curvature, alpha, gaps = run.reference.curvature, run.options.alpha, run.steps.gaps
    if run.options.batch_size >= run.cost.count or not evidence.jitters(run):
        return False
    if curvature.regime(alpha) == "diverges":
        return True
    error = run.start - run.reference.optimum.theta
    left = curvature.axes @ curvature.after(evidence.full_steps(run), alpha, error)
    return bool(curvature.values @ left**2 <= gaps[-max(len(gaps) // 10, 1) :].mean())
