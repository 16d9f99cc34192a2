"""A scene's task in words, and how near a run comes to passing it."""

import math
from collections.abc import Callable
from typing import NamedTuple

from gdviz.modelling.edits import edited, generic
from gdviz.modelling.improvement import Choices
from gdviz.modelling.projects.controls import CONTROLS
from gdviz.modelling.projects.lesson import Goal, Scene, Task
from gdviz.modelling.runs.errors import measure_errors
from gdviz.modelling.runs.run import Run, as_fit
from gdviz.modelling.settings import SETTINGS, Settings
from gdviz.support.progress import Progress
from gdviz.support.words import counted, figure, listed

_ALSO_CHANGED = {
    "data": (
        *("target", "features", "missing", "penalties", "after_selection", "edits"),
        *("terms", "reference", "pool", "log_target", "limits"),
    ),
    "improve": (*Choices.__struct_fields__, "improvement", "solver", "start", "max_iter"),
    "surface": ("formula",),
    "alpha": ("alpha_changes",),
    "lam": ("penalties",),
    "options": ("max_iter",),
    "start": ("schedule", "decay"),
}
"""What a control changes, besides the setting of its name and those declared for its place."""
_ENDINGS = {
    "converged": "converged in",
    "diverged": "diverged after",
    "iteration_limit": "had not converged after",
    "stalled": "stalled after",
    "stopped": "was stopped after",
}


class Attempt(NamedTuple):
    passed: bool
    text: str
    """What the run did, and how far that is from the goal."""


class Kind(NamedTuple):
    label: str
    """In the list that a lecturer picks from."""
    wording: str
    """Of the task, with its {limit} and {point} where it has them."""
    check: Callable[[Task, Run, Progress], Attempt]


def describe(task: Task) -> str:
    limit = f"{task.limit:,.12g}"
    return task.wording.strip() or GOALS[task.goal].wording.format(
        limit=limit, point=_written(task.point)
    )


def suggested(goal: Goal, run: Run | None) -> Task:
    """A task for a lecturer to adjust, with numbers from the run on show where it has them."""
    if goal == "reach":
        point = tuple(run.steps.thetas[-1].round(3).tolist()) if run else (0.0, 0.0)
        return Task(goal=goal, limit=0.1, point=point)
    return Task(goal=goal, limit=40.0 if goal == "converge" else 1.0)


def assess(scene: Scene, run: Run, progress: Progress) -> Attempt:
    """Of a run that has ended, in a scene that has a task."""
    assert scene.task is not None
    if others := _not_offered(scene, run.settings):
        labels = listed([SETTINGS[name].label for name in others], most=2)
        return Attempt(False, f"{labels} must stay as given. Reset the scene.")
    passed, text = GOALS[scene.task.goal].check(scene.task, run, progress)
    return Attempt(passed, f"{'Done' if passed else 'Not yet'}: {text}")


def _not_offered(scene: Scene, settings: Settings) -> list[str]:
    """The settings that differ from the scene's, though it has no control that changes them."""
    given, used = generic(scene.settings.checked()), generic(settings)
    controls = scene.views.controls
    if controls and used.improvement == given.improvement:
        # It answers for other settings only once it has been used.
        controls = tuple(name for name in controls if name != "improve")
    offered = set(SETTINGS) if controls is None else {n for c in controls for n in _changed_by(c)}
    changes = {name: getattr(used, name) for name in offered}
    # One change can reset another, as a new solver does α.
    expected = edited(given, changes, None)
    return [
        name
        for name in SETTINGS
        if getattr(used, name) not in (getattr(given, name), getattr(expected, name))
    ]


def _changed_by(control: str) -> list[str]:
    place = {"holdout": "model", "options": "solver"}.get(control)
    placed = (n for n, setting in SETTINGS.items() if setting.place == place and n not in CONTROLS)
    return [
        name for name in (control, *placed, *_ALSO_CHANGED.get(control, ())) if name in SETTINGS
    ]


def _converge(task: Task, run: Run, _: Progress) -> Attempt:
    if run.outcome != "converged":
        return Attempt(False, f"{_ending(run)}.")
    over = run.steps.last_iteration - (math.ceil(task.limit) - 1)
    excess = f", {over:,} too many" if over > 0 else ""
    return Attempt(not excess, f"{_ending(run)}{excess}.")


def _diverge(_: Task, run: Run, __: Progress) -> Attempt:
    return Attempt(run.outcome == "diverged", f"{_ending(run)}.")


def _cost(task: Task, run: Run, _: Progress) -> Attempt:
    if run.outcome == "diverged":
        return Attempt(False, f"{_ending(run)}.")
    return _below(task, run.final_cost, "this run ended at a cost of")


def _error(task: Task, run: Run, progress: Progress) -> Attempt:
    if not (fit := as_fit(run)):
        return Attempt(False, "a surface has no rows.")
    # Cross-validation tells of the optimum, and so only of a run that is there.
    if not fit.has_holdout and run.outcome != "converged":
        return Attempt(False, f"{_ending(run)}.")
    (weights,) = fit.reference.weights(run.steps.thetas[-1:])
    errors = measure_errors(fit.problem, weights, not fit.has_holdout, progress)
    if not (metrics := errors.holdout if fit.has_holdout else errors.cross_validated):
        return Attempt(False, "there are no new rows to measure it on. Hold some out.")
    metric, name = next(iter(fit.problem.dataset.family.metrics.items()))
    rows = "held-out" if fit.has_holdout else "cross-validated"
    return _below(task, metrics.get(metric, math.inf), f"this run's {rows} {name} is")


def _reach(task: Task, run: Run, _: Progress) -> Attempt:
    end = tuple(run.steps.thetas[-1].tolist())
    if len(end) != len(task.point):
        return Attempt(False, f"this cost has {counted(len(end), 'parameter')}.")
    if run.outcome != "converged":
        return Attempt(False, f"{_ending(run)}.")
    distance = math.dist(end, task.point)
    there = distance < task.limit
    # A task in a lecturer's words may keep its point a secret.
    away = "" if there or task.wording.strip() else f", {figure(distance, 2)} away"
    return Attempt(there, f"this run ended at {_written(end, 3)}{away}.")


def _below(task: Task, value: float, subject: str) -> Attempt:
    over = "" if value < task.limit else f", {figure(value - task.limit, 2)} too high"
    return Attempt(not over, f"{subject} {figure(value)}{over}.")


def _ending(run: Run) -> str:
    assert run.outcome is not None
    return f"this run {_ENDINGS[run.outcome]} {counted(run.steps.last_iteration, 'step')}"


def _written(point: tuple[float, ...], digits: int = 4) -> str:
    numbers = ", ".join(figure(round(value, 4), digits) for value in point[:4]).replace("-", "−")
    return numbers if len(point) == 1 else f"({numbers}{', …' if len(point) > 4 else ''})"


GOALS: dict[Goal, Kind] = {
    "converge": Kind("Converge in under N steps", "Converge in under {limit} steps.", _converge),
    "diverge": Kind("Diverge", "Make it diverge.", _diverge),
    "cost": Kind("Get the cost below X", "Get the cost below {limit}.", _cost),
    "error": Kind(
        "Get the error on new rows below X", "Get the error on new rows below {limit}.", _error
    ),
    "reach": Kind("Reach the minimum near a point", "Reach the minimum near {point}.", _reach),
}
