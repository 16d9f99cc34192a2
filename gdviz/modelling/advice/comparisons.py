"""Sets of runs that differ in one thing: α, the scaling or the solver."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gdviz.core.rows.scaling import SCALINGS
from gdviz.core.solvers import solvers_for
from gdviz.modelling.advice import evidence
from gdviz.modelling.advice.verdict import fastest_alpha
from gdviz.modelling.edits import has_kinks
from gdviz.modelling.runs.run import Run, rounded
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.modelling.surfaces.surface import as_surface
from gdviz.support.progress import Progress, portion
from gdviz.support.words import counted, figure, listed

# Times 1/L. The fastest α saves a tenth of the steps, but its zigzag fills the picture.
_BRISK = 1.8
_STABLE_RUNGS = 7
_USUAL_LOWEST_RUNG = -6
# A comparison makes up to ten runs, so each is stopped once its steps have read this much.
_CELLS_PER_RUN = 500_000_000
_FEWEST_STEPS = 50


class Comparison(NamedTuple):
    runs: list[Run]
    labels: list[str]
    best: Run
    winner: str
    summary: str


def rung(index: int) -> float:
    """… 0.1, 0.3, 1, 3 …, with 1 at index 0."""
    return float(f"{3 if index % 2 else 1}e{index // 2}")


def rung_above(value: float) -> int:
    index = math.floor(2 * math.log10(value)) - 1
    while rung(index) <= value * (1 + 1e-9):
        index += 1
    return index


def alpha_ladder(study: Study, settings: Settings, progress: Progress) -> Comparison:
    plan = study.plan(settings, progress)
    top = rung_above(plan.reference.curvature.largest_alpha)
    if as_surface(plan) and not plan.cost.is_quadratic:
        # Its limit is only what is safe everywhere, and a run may get away with more.
        top += 2
    bottom = max(min(top - _STABLE_RUNGS, _USUAL_LOWEST_RUNG), top - _STABLE_RUNGS - 2)
    variants = [_plain_descent(settings).changed(alpha=rung(i)) for i in range(bottom, top + 1)]
    runs = _run_all(study, variants, "Climbing the α ladder", progress)
    best = _best(runs)
    winner = f"α = {figure(best.options.alpha)}"
    summary = f"Of these {len(runs)} values, {winner} {_feat(best)}."
    at = runs.index(best)
    beside = [run for run in runs[max(at - 1, 0) : at + 2] if run is not best]
    others = listed([f"α = {figure(run.options.alpha)} {_ending(run)}" for run in beside])
    labels = [_rung_label(run, run is best) for run in runs]
    return Comparison(runs, labels, best, winner, f"{summary} {others}.")


def solver_race(study: Study, settings: Settings, progress: Progress) -> Comparison:
    kind = type(study.plan(settings, progress).cost)
    variants = [settings.changed(solver=s, alpha="auto", schedule=None) for s in solvers_for(kind)]
    runs = _run_all(study, variants, "Racing the solvers", progress)
    best = _best([run for run in runs if not run.solver.is_exact])
    summary = f"Of the solvers that are not exact, {best.solver.label} {_feat(best)}."
    for run in runs:
        if run.solver.is_plain and run is not best:
            summary += f" {run.solver.label} {_ending(run)}."
    return Comparison(runs, [_race_label(run) for run in runs], best, best.solver.label, summary)


def _plain_descent(settings: Settings) -> Settings:
    return settings.changed(solver="proximal" if has_kinks(settings) else "gd", schedule=None)


def _steps(run: Run) -> str:
    return counted(run.steps.last_iteration, "step")


def _feat(best: Run) -> str:
    if best.outcome == "converged":
        return f"converges soonest, in {_steps(best)}"
    if best.outcome == "diverged":
        return "gets lowest, but diverges"
    return f"gets lowest, but has not converged after {_steps(best)}"


def _ending(run: Run) -> str:
    if run.outcome == "converged":
        return f"takes {_steps(run)}"
    if run.outcome == "diverged":
        return "diverges"
    return f"is {'bouncing' if evidence.bounces(run) else 'not there'} after {_steps(run)}"


def _race_label(run: Run) -> str:
    if run.outcome != "converged":
        return "diverged" if run.outcome == "diverged" else "not there"
    return _steps(run) if run.options.schedule == "constant" else f"{_steps(run)} as α shrinks"


def _rung_label(run: Run, is_best: bool) -> str:
    """What it did."""
    if run.outcome == "diverged":
        return "diverged"
    if run.outcome != "converged":
        if is_best:
            return "lowest"
        return "bounces" if evidence.bounces(run) else "too slow"
    if is_best:
        return f"soonest, {_steps(run)}"
    return f"zigzags, {_steps(run)}" if evidence.zigzags(run) else _steps(run)


def across_scalings(study: Study, settings: Settings, progress: Progress) -> list[Run]:
    """Plain descent from the usual start under each scaling, each at a large α that can settle."""
    variants = []
    for scaling in SCALINGS:
        variant = _plain_descent(settings).changed(scaling=scaling, start=None)
        problem = study.problem(variant, progress)
        with problem.blas():
            reference = problem.reference
            alpha = min(fastest_alpha(reference), rounded(_BRISK / reference.steepest))
        variants.append(variant.changed(alpha=alpha))
    return _run_all(study, variants, "Trying the scalings", progress)


def _run_all(
    study: Study, variants: Sequence[Settings], stage: str, progress: Progress
) -> list[Run]:
    runs = []
    for index, settings in enumerate(variants):
        watch = portion(progress, stage, index, len(variants))
        settings = settings.changed(alpha_changes=())
        plan = study.plan(settings, watch)
        cost, limit = plan.cost, plan.options.max_iter
        cells = cost.size * (cost.rows_read or cost.size)
        steps = min(limit, max(_CELLS_PER_RUN // cells, _FEWEST_STEPS))
        run = replace(plan, options=plan.options._replace(max_iter=steps)).train(watch)
        cut_off = run.outcome == "iteration_limit" and steps < limit
        runs.append(
            replace(run, options=plan.options, outcome="stopped" if cut_off else run.outcome)
        )
    return runs


def _best(runs: Sequence[Run]) -> Run:
    converged = [run for run in runs if run.outcome == "converged"]
    if converged:
        return min(converged, key=lambda run: run.steps.last_iteration)
    return min(runs, key=lambda run: run.steps.gaps[-1])
