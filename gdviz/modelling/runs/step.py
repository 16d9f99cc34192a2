"""A run at one of its steps: in numbers to check by hand, or cut short there."""

from typing import NamedTuple, TypeVar

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.modelling.runs.run import FitRun, Run
from gdviz.modelling.settings import Settings

AnyRun = TypeVar("AnyRun", bound=Run)


class Step(NamedTuple):
    run: FitRun
    iteration: int
    cost: float
    theta: Vector
    gradient: Vector
    update: Vector | None
    """What the next step adds to θ, where that is known."""
    coefficients: Vector
    """θ in the file's own units."""


def step_at(run: FitRun, iteration: float) -> Step:
    steps, reference = run.steps, run.reference
    index = len(steps.until(iteration)) - 1
    done, theta = int(steps.iterations[index]), steps.thetas[index]
    with np.errstate(all="ignore"):
        gradient, update = run.cost.gradient(theta), None
        if index + 1 < len(steps) and steps.iterations[index + 1] == done + 1:
            update = steps.thetas[index + 1] - theta
        elif run.is_plain:
            update = -run.options.alpha_at(done) * gradient
        coefficients = reference.coordinates.coefficients(theta)[-reference.cost.size :]
    cost = reference.optimum.value + float(steps.gaps[index])
    return Step(run, done, cost, theta, gradient, update, coefficients)


def cut_short(run: AnyRun, iteration: float) -> AnyRun:
    """The run as it stood at an iteration."""
    if run.outcome and iteration >= run.steps.last_iteration:
        return run
    steps = run.steps.until(iteration)
    rising = run.outcome == "diverged" and steps.gaps[-1] > steps.gaps.min()
    return run.with_steps(steps, "diverged" if rising else "stopped")


def reproducing(run: Run) -> Settings:
    """Settings that end where this run did, even if it was stopped by hand."""
    if run.outcome == "stopped":
        return limited(run, max(run.steps.last_iteration, 1))
    return run.settings


def limited(run: Run, steps: int) -> Settings:
    """Settings that take the same path for so many steps."""
    cosine = run.options.horizon if run.options.schedule == "cosine" else run.settings.cosine_steps
    return run.settings.changed(max_iter=steps, cosine_steps=cosine)
