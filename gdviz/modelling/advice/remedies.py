"""One-click cures for a run. Each is worked out or tried first, so that it converges."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from gdviz.core.solvers import SOLVERS, exact_solver
from gdviz.modelling.advice.appraisal import Appraisal
from gdviz.modelling.advice.verdict import faster_alpha, fastest_alpha, scaling_is_the_cause
from gdviz.modelling.edits import edited, solved_exactly
from gdviz.modelling.runs.run import FitRun
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.progress import Progress
from gdviz.support.words import figure

_MOST_STEPS_TO_SUGGEST = 1_000_000
_MOST_STEPS_TO_TRY = 50_000
_OPERATIONS_PER_TRIAL = 1e9


class Remedy(NamedTuple):
    label: str
    settings: Settings


def remedies(study: Study, run: FitRun, progress: Progress) -> list[Remedy]:
    """The best first."""
    settings = run.settings.changed(alpha_changes=())
    if run.outcome == "converged":
        faster = faster_alpha(run)
        return [_use_alpha(settings, faster)] if faster else []
    exact = exact_solver(type(run.cost))
    exactly = solved_exactly(settings)
    if not run.reference.optimum.exists:
        return [_penalise(study, run, settings, progress)]

    found = []
    for label, proposed in _proposals(run, settings):
        if not (working := _made_to_converge(study, proposed, progress)):
            continue
        if working.max_iter != settings.max_iter:
            more = int(working.max_iter) - (0 if label else run.steps.last_iteration)
            label = f"{label}, up to {more:,} steps" if label else f"Run {more:,} more steps"
        found.append(Remedy(label or "Run to the end", working))
    found.sort(
        key=lambda remedy: (
            0 if remedy.settings.max_iter == settings.max_iter else int(remedy.settings.max_iter)
        )
    )
    if len(found) < 2 and run.solver_name != exact:
        found.append(Remedy(f"Solve exactly ({SOLVERS[exact].label})", exactly))
    return found


def model_remedies(run: FitRun, appraisal: Appraisal) -> list[Remedy]:
    """For a run that has converged to a poor model."""
    settings, found = run.settings.changed(alpha="auto", alpha_changes=()), []
    if appraisal.overfits and settings.lam != "auto":
        found.append(Remedy("Choose λ by cross-validation", settings.changed(lam="auto")))
    if appraisal.copy:
        dataset = run.problem.dataset
        others = tuple(spec.name for spec in dataset.inputs if spec.name != appraisal.copy)
        without = edited(settings, {"features": others}, dataset)
        found.append(Remedy("Leave it out", without))
    return found


def _penalise(study: Study, run: FitRun, settings: Settings, progress: Progress) -> Remedy:
    """Separated classes get the penalty that they need. Any other cost gets λ = 1."""
    cure: dict[str, Any] = {"lam": None, "penalties": (), "alpha": "auto"}
    label = "Add the penalty it needs"
    if run.cost.is_quadratic or run.problem.added:
        cure["lam"], label = 1.0, "Use λ = 1 on every term" if settings.penalties else "Use λ = 1"
    if not study.problem(settings.changed(**cure), progress).reference.optimum.exists:
        cure |= {"scaling": "standard", "start": None}
        label += " and standardize"
    cured = settings.changed(**cure)
    if not run.solver.is_noisy and (working := _made_to_converge(study, cured, progress)):
        return Remedy(label, working)
    return Remedy(f"{label} and solve exactly", solved_exactly(cured))


def _use_alpha(settings: Settings, alpha: float) -> Remedy:
    return Remedy(f"Use α = {figure(alpha)}", settings.changed(alpha=alpha))


def _proposals(run: FitRun, settings: Settings) -> Iterator[Remedy]:
    if run.solver.is_noisy:
        return
    if scaling_is_the_cause(run):
        yield Remedy("Standardize", settings.changed(scaling="standard", alpha="auto", start=None))
    if run.is_plain:
        if run.outcome == "diverged" or faster_alpha(run):
            yield _use_alpha(settings, fastest_alpha(run.reference))
    elif run.alpha and settings.alpha != "auto":
        yield _use_alpha(
            settings, FitRun.plan(run.problem, settings.changed(alpha="auto")).options.alpha
        )
    if run.outcome in ("iteration_limit", "stopped") and not run.settings.alpha_changes:
        yield Remedy("", settings)


def _made_to_converge(study: Study, settings: Settings, progress: Progress) -> Settings | None:
    """The settings with an iteration limit that is high enough, or None if none is in reach."""
    plan = study.plan_fit(settings, progress)
    needed = _steps_needed(plan, progress)
    if needed > _MOST_STEPS_TO_SUGGEST:
        return None
    if needed <= plan.options.max_iter:
        return settings
    unit = 10 ** max(math.floor(math.log10(needed)) - 1, 1)
    return settings.changed(max_iter=math.ceil(needed / unit) * unit)


def _steps_needed(plan: FitRun, progress: Progress) -> float:
    reference, predicted = plan.reference, math.inf
    if plan.is_plain:
        predicted = reference.steps_needed(plan.options.alpha, plan.start)
        if reference.cost.is_quadratic or predicted > _MOST_STEPS_TO_SUGGEST:
            return 1.02 * predicted + 1
    rows = 5 * plan.cost.rows_read or plan.cost.size
    step_cost = (rows * reference.cost.size + 20_000) * (
        1 if plan.alpha else 10 + reference.cost.size
    )
    budget = int(min(_OPERATIONS_PER_TRIAL / step_cost, _MOST_STEPS_TO_TRY)) + 1
    trial = FitRun.plan(plan.problem, plan.settings.changed(max_iter=budget)).train(progress)
    # Unless the cost is quadratic, the prediction holds near the optimum only, hence the margin.
    return (
        trial.steps.last_iteration if trial.outcome == "converged" else 2 * max(predicted, budget)
    )
