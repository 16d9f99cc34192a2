"""One-click cures for a run. Each is worked out or tried first, so that it converges."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from gdviz.core.solvers import SOLVERS, exact_solver
from gdviz.modelling.advice import evidence
from gdviz.modelling.advice.appraisal import Appraisal, has_chosen_lambda, suits_the_lasso
from gdviz.modelling.advice.trials import Fastest, affordable_steps, find_fastest, trial
from gdviz.modelling.advice.verdict import (
    faster_alpha,
    fastest_alpha,
    much_faster,
    on_noise_floor,
    scaling_is_the_cause,
)
from gdviz.modelling.edits import edited, solved_exactly, without_column
from gdviz.modelling.runs.run import FitRun, rounded
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.progress import Progress
from gdviz.support.words import figure

_MOST_STEPS_TO_SUGGEST = 1_000_000
_CELLS_OF_A_SLOW_STEP = 1_000_000


class Remedy(NamedTuple):
    label: str
    settings: Settings


def remedies(study: Study, run: FitRun, progress: Progress) -> list[Remedy]:
    """The best first."""
    settings = run.settings.changed(alpha_changes=())
    if run.outcome == "converged":
        faster = _faster_alpha(run, progress)
        return [_use_alpha(settings, faster)] if faster else []
    if not run.reference.optimum.exists:
        return [_penalise(study, run, settings, progress)]

    found = _less_decay(run, settings, progress) if run.solver.is_noisy else []
    for label, proposed in _proposals(run, settings, progress):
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
    if len(found) < 2 and run.solver_name != exact_solver(type(run.cost)):
        found.append(_solve_exactly(run))
    return found


def shortcuts(run: FitRun) -> list[Remedy]:
    """For a run that is still training, if its steps are so slow that it may take minutes."""
    slow = max(run.cost.rows_read, run.cost.size) * run.cost.size > _CELLS_OF_A_SLOW_STEP
    return (
        [_solve_exactly(run)]
        if slow and run.reference.optimum.exists and not run.solver.is_exact
        else []
    )


def _solve_exactly(run: FitRun) -> Remedy:
    label = SOLVERS[exact_solver(type(run.cost))].label
    return Remedy(
        f"Solve exactly ({label})", solved_exactly(run.settings.changed(alpha_changes=()))
    )


def model_remedies(run: FitRun, appraisal: Appraisal) -> list[Remedy]:
    """For a run whose optimum is a poor model."""
    settings, found = run.settings.changed(alpha="auto", alpha_changes=()), []
    if appraisal.overfits and not has_chosen_lambda(run.problem):
        found.append(Remedy("Choose λ by cross-validation", settings.changed(lam="auto")))
    if appraisal.overfits and suits_the_lasso(run.problem):
        lasso = solved_exactly(settings.changed(lam="auto", l1_ratio=1.0))
        found.append(Remedy("Try the lasso", lasso))
    if appraisal.copy:
        dataset = run.problem.dataset
        without = edited(settings, without_column(dataset, settings, appraisal.copy), dataset)
        found.append(Remedy("Leave it out", without))
    return found


def tried_faster(run: FitRun, progress: Progress) -> Fastest | None:
    """Where the curvature predicts no counts: an α that proves clearly better than the run's."""
    fastest = find_fastest(run, progress)
    if fastest is None or run.outcome == "stopped" or fastest.alpha == run.alpha:
        return None
    if run.outcome != "converged":
        return fastest
    steady = not run.settings.alpha_changes
    return fastest if steady and much_faster(fastest.steps, run.steps.last_iteration) else None


def _faster_alpha(run: FitRun, progress: Progress) -> float | None:
    if run.cost.is_quadratic:
        return faster_alpha(run)
    if tried := tried_faster(run, progress):
        return tried.alpha
    if run.outcome == "converged" and run.reference.grows_exponentially:
        return None
    # Without a trial, only a step up to the largest safe α is sure to help.
    safe = None if find_fastest(run, progress) else faster_alpha(run)
    return safe if safe and (safe > run.options.alpha or run.outcome != "converged") else None


def _less_decay(run: FitRun, settings: Settings, progress: Progress) -> list[Remedy]:
    """SGD does not converge, so this cure need only end much lower."""
    if run.outcome != "iteration_limit" or not evidence.held_back(run) or on_noise_floor(run):
        return []
    decay = rounded(2 / run.options.max_iter)
    slower = settings.changed(schedule="inverse", decay=decay)
    plan = FitRun.plan(run.problem, slower)
    tried = trial(plan, min(affordable_steps(plan), plan.options.max_iter), progress)
    lower = tried.steps.gaps[-1] < run.steps.gaps[-1] / 3
    return [Remedy(f"Use decay {figure(decay)}", slower)] if lower else []


def _penalise(study: Study, run: FitRun, settings: Settings, progress: Progress) -> Remedy:
    """Separated classes get the penalty that they need. Any other cost gets λ = 1."""
    cure: dict[str, Any] = {"lam": None, "penalties": (), "alpha": "auto"}
    label = "Add the penalty it needs"
    if run.cost.is_quadratic or run.problem.added:
        cure["lam"], label = 1.0, "Use λ = 1 on every term" if settings.penalties else "Use λ = 1"
    if not run.cost.is_smooth:
        cure["lam"] = lam = run.problem.lam if settings.penalties else max(100 * run.problem.lam, 1)
        label = f"Use λ = {figure(lam)} on every term"
    if not study.problem(settings.changed(**cure), progress).reference.optimum.exists:
        cure |= {"scaling": "standard", "start": None}
        label += " and standardize"
    cured = settings.changed(**cure)
    if not run.solver.is_noisy and (working := _made_to_converge(study, cured, progress)):
        return Remedy(label, working)
    return Remedy(f"{label} and solve exactly", solved_exactly(cured))


def _use_alpha(settings: Settings, alpha: float) -> Remedy:
    return Remedy(f"Use α = {figure(alpha)}", settings.changed(alpha=alpha))


def _proposals(run: FitRun, settings: Settings, progress: Progress) -> Iterator[Remedy]:
    if run.solver.is_noisy:
        return
    # The penalty weights that Improve chose are for its own scaling.
    if scaling_is_the_cause(run) and not (settings.improvement and settings.penalties):
        yield Remedy("Standardize", settings.changed(scaling="standard", alpha="auto", start=None))
    if run.is_plain:
        if (faster := _faster_alpha(run, progress)) or run.outcome == "diverged":
            yield _use_alpha(settings, faster or fastest_alpha(run.reference))
    elif run.alpha and settings.alpha != "auto":
        yield _use_alpha(
            settings, FitRun.plan(run.problem, settings.changed(alpha="auto")).options.alpha
        )
    if run.alpha and run.outcome == "iteration_limit":
        yield from _other_schedules(run, settings)
    if run.outcome in ("iteration_limit", "stopped") and not run.settings.alpha_changes:
        yield Remedy("", settings)


def _other_schedules(run: FitRun, settings: Settings) -> Iterator[Remedy]:
    schedule = run.options.schedule
    if not run.solver.hovers:
        steady = settings.changed(schedule="constant")
        if schedule != "constant" and run.options.alpha < (run.largest_alpha or math.inf):
            yield Remedy("Keep α constant", steady)
        elif schedule != "constant":
            yield Remedy("Keep α constant and automatic", steady.changed(alpha="auto"))
        return
    # Some twenty halvings take a step down to six digits.
    usual = Settings().decay
    decay = usual / 5 if schedule == "step" and settings.decay == usual else usual
    halving = settings.changed(schedule="step", decay=decay)
    yield Remedy(f"Halve α every {1 / decay:,.0f} steps", halving)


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
    budget = affordable_steps(plan)
    # A longer cosine is another path, so the trial keeps the plan's.
    if plan.options.schedule == "cosine":
        budget = min(budget, plan.options.max_iter)
    tried = trial(plan, budget, progress)
    if tried.outcome == "converged":
        return tried.steps.last_iteration
    # The prediction holds near the optimum only, hence the margin. A large α may never get there.
    safe = tried.outcome != "diverged" and plan.options.alpha < 2 / plan.setup.steepest()
    return 2 * max(predicted, budget) if safe else math.inf
