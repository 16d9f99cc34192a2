"""Sets of runs that differ in one thing: α, the scaling or the solver."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gdviz.core.rows.scaling import SCALINGS
from gdviz.core.solvers import solvers_for
from gdviz.modelling.advice.verdict import fastest_alpha
from gdviz.modelling.runs.run import Run, rounded
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.progress import Progress, portion

# Times 1/L. The fastest α saves a tenth of the steps, but its zigzag fills the picture.
_BRISK = 1.8
_PLAIN_DESCENT = {"solver": "gd", "schedule": None}
_STABLE_RUNGS = 7
_USUAL_LOWEST_RUNG = -6
# A comparison makes up to ten runs, so each is stopped once its steps have read this much.
_CELLS_PER_RUN = 500_000_000
_FEWEST_STEPS = 50


class Comparison(NamedTuple):
    runs: list[Run]
    labels: list[str]
    best: Run


def rung(index: int) -> float:
    """… 0.1, 0.3, 1, 3 …, with 1 at index 0."""
    return float(f"{3 if index % 2 else 1}e{index // 2}")


def rung_above(value: float) -> int:
    index = math.floor(2 * math.log10(value)) - 1
    while rung(index) <= value * (1 + 1e-9):
        index += 1
    return index


def alpha_ladder(study: Study, settings: Settings, progress: Progress) -> Comparison:
    curvature = study.problem(settings, progress).reference.curvature
    top = rung_above(curvature.largest_alpha)
    bottom = max(min(top - _STABLE_RUNGS, _USUAL_LOWEST_RUNG), top - _STABLE_RUNGS - 2)
    variants = [settings.changed(**_PLAIN_DESCENT, alpha=rung(i)) for i in range(bottom, top + 1)]
    runs = _run_all(study, variants, "Climbing the α ladder", progress)

    def label(run: Run) -> str:
        if run.outcome == "diverged":
            return "diverged"
        if curvature.regime(run.options.alpha) != "smooth":
            return "oscillating"
        brisk = run.options.alpha > curvature.smooth_alpha / 10
        return "good" if brisk and run.outcome != "iteration_limit" else "too slow"

    return Comparison(runs, [label(run) for run in runs], _best(runs))


def solver_race(study: Study, settings: Settings, progress: Progress) -> Comparison:
    kind = type(study.problem(settings, progress).cost)
    variants = [settings.changed(solver=name, alpha="auto") for name in solvers_for(kind)]
    runs = _run_all(study, variants, "Racing the solvers", progress)
    return Comparison(runs, [""] * len(runs), _best([r for r in runs if not r.solver.is_exact]))


def across_scalings(study: Study, settings: Settings, progress: Progress) -> list[Run]:
    """Plain descent from zero under each scaling, each at nearly its own fastest α."""
    variants = []
    for scaling in SCALINGS:
        variant = settings.changed(**_PLAIN_DESCENT, scaling=scaling, start=None)
        reference = study.problem(variant, progress).reference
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
