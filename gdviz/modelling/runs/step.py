"""A run at one of its steps: in numbers to check by hand, or cut short there."""

from typing import NamedTuple, TypeVar

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.cost import QuadraticCost
from gdviz.core.solvers.directions import LENGTH, along
from gdviz.core.solvers.proximal import COORDINATE, MOST_MOVED_SINGLY, PROXIMAL
from gdviz.core.solvers.rules import GRADIENT, NEWTON_STEP, UPDATE, Move
from gdviz.core.solvers.stochastic import batch_update
from gdviz.modelling.runs import replay
from gdviz.modelling.runs.run import FitRun, Run
from gdviz.modelling.settings import Settings
from gdviz.support.progress import Progress, silent
from gdviz.support.words import counted

AnyRun = TypeVar("AnyRun", bound=Run)


_SCALARS = ("ε", "β", LENGTH)


class Step(NamedTuple):
    run: Run
    iteration: int
    cost: float
    theta: Vector
    vectors: Move
    """Those that the solver's formula names, in the order of working. UPDATE is the last."""
    scalars: dict[str, float]
    note: str = ""

    @property
    def update(self) -> Vector | None:
        """What the next step adds to θ, unless the solver takes none."""
        return self.vectors.get(UPDATE)


def step_at(run: Run, iteration: float, progress: Progress = silent) -> Step:
    """From the last recorded iterate up to this one. Unless `replay.is_quick`, it is slow."""
    steps = run.steps.until(iteration)
    done, theta = steps.last_iteration, steps.thetas[-1]
    scalars = {"α": run.options.step_size(done)} if run.alpha else {}
    if "momentum" in run.solver.options:
        scalars["β"] = run.options.momentum
    with np.errstate(all="ignore"), run.problem.blas():
        move, note = _move(run, done, theta, progress)
        gradient = move[GRADIENT] if GRADIENT in move else run.cost.gradient(theta)
    scalars |= {name: float(move[name][0]) for name in _SCALARS if name in move}
    vectors = {GRADIENT: gradient} | {name: x for name, x in move.items() if name not in _SCALARS}
    cost = run.reference.optimum.value + float(steps.gaps[-1])
    return Step(run, done, cost, theta, vectors, scalars, note)


def _move(run: Run, done: int, theta: Vector, progress: Progress) -> tuple[Move, str]:
    solver = run.solver
    if solver.is_exact and isinstance(run, FitRun):
        return _exact_move(run, done, theta)
    if solver.rule:
        return replay.move_from(run, done, theta, progress), _note(run, done)
    if solver.recover:
        return replay.line_search_from(run, done, progress), ""
    if solver.is_noisy and isinstance(run, FitRun):
        return _batch_move(run, done, theta, progress)
    update = _recorded_update(run, done)
    return {} if update is None else {UPDATE: update}, ""


def _note(run: Run, done: int) -> str:
    if run.solver is PROXIMAL:
        return "f is J without its L1 part. S moves z up to τ toward 0."
    if run.solver is not COORDINATE:
        return ""
    if run.cost.size > MOST_MOVED_SINGLY:
        return "This step moves every θ in turn, and ∇f is as each finds it."
    return f"This step moves only {run.problem.parameter_labels[done % run.cost.size]}."


def _recorded_update(run: Run, done: int) -> Vector | None:
    steps = run.steps.until(done + 1)
    return steps.thetas[-1] - steps.thetas[-2] if steps.last_iteration > done else None


def _batch_move(run: FitRun, done: int, theta: Vector, progress: Progress) -> tuple[Move, str]:
    rows, size = replay.batch_rows(run, done, progress), min(run.options.batch_size, run.cost.count)
    total = run.cost.gradient_sum(rows, theta)
    update = batch_update(run.options.step_size(done), size, total)
    note = f"The batch has {counted(len(rows), 'row')}"
    if len(rows) < size:
        note += f", the last of an epoch, so it takes {len(rows):,}/{size:,} of a step"
    return {"∇J of the batch": total / len(rows), UPDATE: update}, f"{note}."


def _exact_move(run: FitRun, done: int, theta: Vector) -> tuple[Move, str]:
    """The steps are the reference's, which are more careful than the plain formula."""
    cost, update = run.cost, _recorded_update(run, done)
    recorded = {} if update is None else {UPDATE: update}
    if run.solver.crosses_kinks:
        return recorded, ""
    if isinstance(cost, QuadraticCost):
        if run.solver.rule:
            return {NEWTON_STEP: theta - run.reference.optimum.theta, **recorded}, ""
        return {"Xᵀy": run.cost.count * cost.normal_equation[1], **recorded}, ""
    plain = replay.move_from(run, done, theta, silent)
    move = {GRADIENT: plain[GRADIENT], NEWTON_STEP: plain[NEWTON_STEP], **recorded}
    if update is None:
        return move, ""
    if not (found := along(plain[UPDATE], update)):
        return move, "This step was found another way: by cheaper steps, or with more digits."
    if abs(found[LENGTH][0] - 1) < 1e-4:
        return move, ""
    return {**move, LENGTH: found[LENGTH]}, "A line search scaled this step by s."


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
