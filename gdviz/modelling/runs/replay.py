"""What a solver had in mind at a step, which its trace does not record, found by replaying it."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from gdviz.core.arrays import Indices, Matrix, Vector
from gdviz.core.cost import BatchedCost
from gdviz.core.solvers.rules import UPDATE, Move, State
from gdviz.core.training.trace import Trace
from gdviz.modelling.runs.run import Run
from gdviz.support.progress import Progress

Value = TypeVar("Value")

_MOST_CHECKPOINTS = 256
_MOST_CELLS_KEPT = 20_000_000
_QUICK_STEPS, _QUICK_CELLS = 200, 100_000


class _Checkpoints(Generic[Value]):
    """Some states of a sequence, so that any other is near one. Threads may share it."""

    def __init__(self, first: Value) -> None:
        self._kept, self._latest, self._stride = {0: first}, (0, first), 16

    def nearest(self, index: int) -> tuple[int, Value]:
        known = [self._latest, *self._kept.copy().items()]
        return max((pair for pair in known if pair[0] <= index), key=lambda pair: pair[0])

    def at(self, index: int, advance: Callable[[int, Value], Value], progress: Progress) -> Value:
        done, state = self.nearest(index)
        while done < index:
            progress("Working out the step", done / index)
            done, state = done + 1, advance(done, state)
            if done % self._stride == 0:
                self._keep(done, state)
        self._latest = done, state
        return state

    def _keep(self, index: int, state: Value) -> None:
        if len(self._kept) >= _MOST_CHECKPOINTS:
            self._stride *= 2
        kept = self._kept | {index: state}
        self._kept = {at: each for at, each in kept.items() if at % self._stride == 0}


class _Memory:
    """It must not refer to its run, which it would keep alive."""

    def __init__(self, run: Run) -> None:
        self.moves = _Checkpoints[tuple[Vector, Move]]((run.start, {}))
        self.shufflers = _Checkpoints(np.random.default_rng(run.options.seed))
        self.gradients: dict[int, Vector] = {}
        self.thetas = np.empty((0, run.cost.size))


_MEMORIES = WeakKeyDictionary[Trace, _Memory]()


def _memory(run: Run) -> _Memory:
    return _MEMORIES.get(run.trace) or _MEMORIES.setdefault(run.trace, _Memory(run))


def is_quick(run: Run, done: int) -> bool:
    """Whether a step can be worked out within a frame."""
    cost, memory, steps = run.cost, _memory(run), 1
    cells = cost.size * (cost.rows_read or cost.size)
    if run.solver.is_noisy and isinstance(cost, BatchedCost):
        epoch = _place(run, cost, done)[0]
        steps, cells = 1 + 4 * (epoch - memory.shufflers.nearest(epoch)[0]), cells + cost.count
    elif run.solver.recover:
        whole = len(run.steps) > run.steps.last_iteration or len(memory.thetas)
        steps = 1 + max(done - len(memory.gradients), 0) if whole else _QUICK_STEPS + 1
    elif run.solver.is_exact or not run.alpha:
        cells *= cost.size
    elif _needs_replay(run, done):
        steps += done - memory.moves.nearest(done)[0]
    return steps <= _QUICK_STEPS and steps * cells <= _QUICK_CELLS


def move_from(run: Run, done: int, theta: Vector, progress: Progress) -> Move:
    """The step from an iteration, of a solver that has a rule."""
    rule, options = run.solver.rule, run.options
    assert rule

    def step(done: int, theta: Vector, last: Move) -> Move:
        alpha = options.step_size(done)
        return rule(State(run.cost, theta, last, done + 1, alpha, options.momentum))

    def advance(done: int, state: tuple[Vector, Move]) -> tuple[Vector, Move]:
        move = step(done, *state)
        return state[0] + move[UPDATE], move

    last: Move = {}
    if _needs_replay(run, done):
        last = _memory(run).moves.at(done, advance, progress)[1]
    elif done and run.solver.has_velocity:
        last = {UPDATE: theta - run.steps.until(done - 1).thetas[-1]}
    return step(done, theta, last)


def _needs_replay(run: Run, done: int) -> bool:
    """A velocity is the step before, which the trace has until it is thinned."""
    if run.solver.has_velocity:
        return run.steps.until(done - 1).last_iteration < done - 1
    solver = run.solver
    return not (solver.is_plain or solver.is_memoryless or solver.is_exact or solver.rule is None)


def batch_rows(run: Run, done: int, progress: Progress) -> Indices:
    """The positions, among the training rows, of the batch for the step from an iteration."""
    cost = run.cost
    assert isinstance(cost, BatchedCost)

    def advance(_: int, random: np.random.Generator) -> np.random.Generator:
        random = deepcopy(random)
        random.permutation(cost.count)
        return random

    epoch, first = _place(run, cost, done)
    random = deepcopy(_memory(run).shufflers.at(epoch, advance, progress))
    return random.permutation(cost.count)[first : first + run.options.batch_size]


def _place(run: Run, cost: BatchedCost, done: int) -> tuple[int, int]:
    """The epoch of a step, and where in it the batch begins."""
    size = run.options.batch_size
    epoch, batch = divmod(done, -(-cost.count // size))
    return epoch, batch * size


def line_search_from(run: Run, done: int, progress: Progress) -> Move:
    """Empty where the run took no further step."""
    thetas, known = _every_theta(run, progress)[: done + 2], _memory(run).gradients
    if len(thetas) < done + 2 or run.solver.recover is None:
        return {}

    def gradient(at: int) -> Vector:
        if at not in known:
            progress("Working out the step", at / (done + 1))
            known[at] = run.reference.gap_gradient(thetas[at])
        return known[at]

    return {**run.solver.recover(thetas, gradient), UPDATE: thetas[-1] - thetas[-2]}


class _Enough(Exception):
    pass


def _every_theta(run: Run, progress: Progress) -> Matrix:
    """A thinned trace is made whole by running the solver again."""
    steps, memory, thetas = run.steps, _memory(run), [run.start]
    if len(steps) > steps.last_iteration:
        return steps.thetas
    wanted = min(steps.last_iteration + 1, _MOST_CELLS_KEPT // run.cost.size)

    def report(theta: Vector, evaluations: float, spent: float = 0.0) -> None:
        progress("Working out the step", len(thetas) / wanted)
        thetas.append(theta)
        if len(thetas) >= wanted:
            raise _Enough

    if len(memory.thetas) < wanted:
        with suppress(_Enough):
            run.solver.minimise(run.setup, report)
        memory.thetas = np.array(thetas)
    return memory.thetas
