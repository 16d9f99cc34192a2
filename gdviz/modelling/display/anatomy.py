"""One step, taken apart for drawing: its arrows, the cost along it, and the error that is left."""

from typing import Literal, NamedTuple

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.solvers import SOLVERS
from gdviz.core.solvers.directions import LENGTH
from gdviz.core.solvers.forecast import steps_to_converge
from gdviz.core.solvers.proximal import PLAIN_STEP, SHRUNK
from gdviz.core.solvers.rules import GRADIENT, KEPT, LOOK_AHEAD, PULL
from gdviz.modelling.runs.run import Run, rounded
from gdviz.modelling.runs.step import Step, step_at
from gdviz.modelling.surfaces.surface import as_surface
from gdviz.support.progress import Progress

_SHARES = np.arange(-8, 73) / 32
_MANY_CELLS = 1_000_000
_MANY_TERMS = 200


class Arrow(NamedTuple):
    name: str
    role: Literal["gradient", "velocity", "step"]
    tail: Vector
    tip: Vector
    """This and the tail are relative to θ."""


def arrows_of(step: Step) -> list[Arrow]:
    """With a velocity, its two parts lie tip to tail, and the step closes the triangle."""
    update, parts, zero = step.update, step.vectors, 0 * step.theta
    if update is None or not np.isfinite(update).all():
        return []
    if KEPT in parts:
        pull = f"{PULL} at the look-ahead" if LOOK_AHEAD in parts else PULL
        return [
            Arrow(f"velocity {KEPT}", "velocity", zero, parts[KEPT]),
            Arrow(pull, "gradient", parts[KEPT], update),
            Arrow("their sum", "step", zero, update),
        ]
    if SHRUNK in parts:
        plain = parts[PLAIN_STEP] - step.theta
        return [
            Arrow("−α·∇f", "gradient", zero, plain),
            Arrow("shrinking", "velocity", plain, update),
            Arrow("their sum", "step", zero, update),
        ]
    if step.run.solver.is_plain:
        return [Arrow(f"next step, {PULL}", "step", zero, update)]
    if step.run.solver.is_noisy:
        whole = Arrow(f"{PULL} of all rows", "gradient", zero, -step.scalars["α"] * parts[GRADIENT])
        return [whole, Arrow("the batch's step", "step", zero, update)]
    # Here α·∇J is no length, so the gradient is drawn as long as the step.
    down = -parts[GRADIENT] * np.linalg.norm(update) / (np.linalg.norm(parts[GRADIENT]) or 1.0)
    return [Arrow("way of −∇J", "gradient", zero, down), Arrow("next step", "step", zero, update)]


class Profile(NamedTuple):
    """The cost on the line through θ and the next θ."""

    step: Step
    measure: str
    """What stands for the distance along the line: s, α, or nothing if it is in steps."""
    taken: float
    lengths: Vector
    gaps: Vector

    @property
    def is_noise(self) -> bool:
        known = self.gaps[np.isfinite(self.gaps)]
        return bool(np.ptp(known) <= 10 * _rounding(self.step.run, known).max())


def _rounding(run: Run, gaps: Vector) -> Vector:
    """A table's gaps are worked out as such, and a surface's by subtraction."""
    return 1e-15 * (np.abs(gaps) + (abs(run.reference.optimum.value) if as_surface(run) else 0.0))


def profile_at(run: Run, iteration: float, progress: Progress) -> Profile | None:
    """At the end of a run, of the last step that changed the cost by well over its rounding."""
    steps = run.steps
    if iteration >= steps.last_iteration:
        telling = np.abs(np.diff(steps.gaps)) > 1e4 * _rounding(run, steps.gaps[1:])
        iteration = steps.iterations[np.flatnonzero(telling).max(initial=0)]
    step = step_at(run, iteration, progress)
    if step.update is None:
        return None
    measure = "α" if run.solver.is_plain else LENGTH if LENGTH in step.scalars else ""
    shares = _SHARES[::4] if run.cost.rows_read * run.cost.size > _MANY_CELLS else _SHARES
    with np.errstate(all="ignore"):
        gaps = run.reference.gaps(step.theta + np.outer(shares, step.update))
    taken = step.scalars.get(measure, 1.0)
    return Profile(step, measure, taken, shares * taken, gaps)


def is_bowl(run: Run) -> bool:
    """Whether each eigen-direction of the cost goes its own way, as in least squares."""
    return run.cost.is_quadratic and run.reference.optimum.exists


def eigen_errors(run: Run, iteration: float) -> Matrix:
    """θ − θ* along each eigen-direction, stiffest first: at the start, and at an iteration."""
    thetas = run.steps.until(iteration).thetas[[0, -1]]
    return (thetas - run.reference.optimum.theta) @ run.reference.curvature.axes.T


class StepsMap(NamedTuple):
    solver: str
    alphas: Vector
    betas: Vector
    steps: Matrix
    """A row per α. NaN where it diverges, and infinite past the limit."""
    limit: int


def beta_height(beta: Vector | float) -> Vector:
    """The map's rows are evenly spaced in this. Narrow valleys need a β close to 1."""
    return np.asarray(1 - np.sqrt(1 - beta))


def mapped_solver(run: Run) -> str:
    """Plain descent is momentum's β = 0."""
    return run.solver_name if run.solver.has_velocity else "momentum"


def steps_map(run: Run, progress: Progress) -> StepsMap:
    name, reference, limit = mapped_solver(run), run.reference, run.options.max_iter
    columns, rows = (48, 50) if run.cost.size <= _MANY_TERMS else (16, 10)
    spread = np.geomspace(0.01, 5, columns) / reference.curvature.stiffest
    alphas = np.array([*map(rounded, spread)])
    betas = np.round(1 - (1 - np.arange(rows) / rows) ** 2, 4)
    pairs, rule = np.meshgrid(alphas, betas, indexing="ij"), SOLVERS[name].rule
    assert rule
    with run.problem.blas():
        steps = steps_to_converge(
            rule, reference, run.start, pairs[0].ravel(), pairs[1].ravel(), limit, progress
        )
    return StepsMap(name, alphas, betas, steps.reshape(columns, rows), limit)
