"""Which minimum of a surface each start on a grid reaches."""

from collections.abc import Callable
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Indices, Matrix
from gdviz.core.solvers.rules import UPDATE, Move, Rule, State
from gdviz.core.solvers.solver import Setup, Solver
from gdviz.core.surfaces.reference import SurfaceReference
from gdviz.core.surfaces.scan import grid
from gdviz.core.surfaces.stationary import Kind, is_minimum, lengths
from gdviz.core.training.loop import train
from gdviz.core.training.trace import Trace
from gdviz.support.progress import Progress

SIDE, _NEWTON_SIDE, _LINE_SEARCH_SIDE, _ON_A_LINE = 200, 100, 32, 400
_MOST_SECOND_ORDER_STEPS = 100
_WORK = 6e7
"""In steps of one start: about a second. A step of few starts costs as much as one of many."""
_BLOCK = 4096
"""So many starts stay in the processor's cache."""
_FEWEST_AT_ONCE = 16
_THETA = "θ"
_NEAR, _SLOW, _STILL = 4e-3, 1e-3, 1e-9
"""As shares of the surface's radius."""
_TOGETHER = 2.5e-3
"""Likewise: a quarter of a cell."""
_FIRST_JOINING = 100
"""Before this step, each start goes its own way."""


class Fate(IntEnum):
    """Of a start that reaches none of the known minima, which are numbered from 0."""

    OTHER_MINIMUM = -1
    STUCK = -2
    """On a saddle, a maximum or a plateau."""
    LOST = -3
    """It diverged, fell without end or left the domain."""
    UNSETTLED = -4
    HOLE = -5


class Basins(NamedTuple):
    view: Matrix
    fates: Indices
    """For the middle of each cell of the view, by x and then y."""
    minima: Matrix
    steps: int
    """That the unsettled starts were given."""


Judge = Callable[[Matrix, Matrix], Indices]
"""The fates of some iterates, given their last steps."""


@np.errstate(all="ignore")
def basins(solver: Solver, setup: Setup, view: Matrix, progress: Progress) -> Basins:
    """Solvers with an update rule take all starts at once. The rest take fewer, one at a time."""
    reference, options, side = setup.reference, setup.options, SIDE
    assert isinstance(reference, SurfaceReference)
    if solver.auto_alpha is None:
        side = _NEWTON_SIDE if solver.rule else _LINE_SEARCH_SIDE
        options = options._replace(max_iter=min(options.max_iter, _MOST_SECOND_ORDER_STEPS))
    side = side if len(view) == 2 else _ON_A_LINE
    cells = grid(view + np.ptp(view, axis=1, keepdims=True) / side * [0.5, -0.5], side)
    defined = np.abs(reference.gaps(cells)) < 1e200
    minima = reference.minima_around(view)
    setup, judge = setup._replace(options=options), _judge(reference, minima, solver.hovers)
    fates, steps = np.full(defined.shape, Fate.HOLE.value), options.max_iter
    if solver.rule:
        fates[defined], steps = _all_at_once(solver.rule, setup, cells[defined], judge, progress)
    else:
        fates[defined] = _one_at_a_time(solver, setup, cells[defined], judge, progress)
    return Basins(view, fates, minima, steps)


def _judge(reference: SurfaceReference, minima: Matrix, hovers: bool) -> Judge:
    from scipy.spatial import KDTree

    radius, (floor, ceiling), tree = reference.scan.radius, reference.limits, KDTree(minima)
    # A solver that hovers has chosen its minimum long before its steps shrink.
    slack, spacing = 10 if hovers else 1, np.min(tree.query(minima, [2])[0], initial=np.inf)
    near = min(slack * _NEAR * radius, spacing / 8)

    def judge(thetas: Matrix, moves: Matrix) -> Indices:
        gaps, speeds = reference.gaps(thetas), lengths(moves) / radius
        kept = (floor <= gaps) & (gaps <= ceiling) & (lengths(thetas) < reference.horizon)
        fates = np.where(kept, Fate.UNSETTLED, Fate.LOST)
        slow = np.flatnonzero(kept & (speeds < slack * _SLOW))
        distances, nearest = tree.query(thetas[slow], distance_upper_bound=near)
        fates[slow] = np.where(np.isfinite(distances), nearest, Fate.UNSETTLED)
        still = np.flatnonzero((fates == Fate.UNSETTLED) & (speeds < _STILL))
        kinds = reference.kinds(thetas[still])
        # A start that barely moves on a slope may yet gather speed.
        stuck = (kinds != Kind.SLOPE) | (speeds[still] < _STILL**2)
        ends = [Fate.OTHER_MINIMUM, Fate.STUCK]
        fates[still] = np.select([is_minimum(kinds), stuck], ends, Fate.UNSETTLED)
        return fates

    return judge


def _all_at_once(
    rule: Rule, setup: Setup, starts: Matrix, judge: Judge, progress: Progress
) -> tuple[Indices, int]:
    fates, rows = np.full(len(starts), Fate.UNSETTLED.value), np.arange(len(starts))
    state, steps = {_THETA: starts}, setup.options.step_sizes()
    done, work, limit, leaders = 0, 0, setup.options.max_iter, rows.copy()
    while len(rows) and done < limit and work < _WORK:
        progress("Following every start", max(work / _WORK, 1 - len(rows) / len(starts)))
        stretch = list(islice(steps, min(max(_FEWEST_AT_ONCE, done // 5), limit - done)))
        blocks = [
            _advanced(
                rule, setup, {name: part[at : at + _BLOCK] for name, part in state.items()}, stretch
            )
            for at in range(0, len(rows), _BLOCK)
        ]
        state = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
        done, work = done + len(stretch), work + len(stretch) * max(len(rows), _BLOCK // 2)
        fates[rows] = judge(state[_THETA], state[UPDATE])
        going = fates[rows] == Fate.UNSETTLED
        if done >= _FIRST_JOINING:
            joined = np.arange(len(starts))
            among = _leaders(setup, state[_THETA][going], state[UPDATE][going])
            joined[rows[going]] = rows[going][among]
            leaders, going = joined[leaders], going & (joined[rows] == rows)
        rows, state = rows[going], {name: part[going] for name, part in state.items()}
    return fates[leaders], done


def _leaders(setup: Setup, thetas: Matrix, moves: Matrix) -> Indices:
    """For each, the one to follow in its place: itself, or one that it has all but met.

    Thousands of starts crawl along one valley floor. Where f curves down, as by a saddle,
    neighbours may yet part, so there none is joined.
    """
    assert isinstance(setup.reference, SurfaceReference)
    size, leaders = _TOGETHER * setup.reference.scan.radius, np.arange(len(thetas))
    slow = np.flatnonzero(lengths(moves) < size)
    hessians = setup.reference.cost.hessian(thetas[slow])
    first, last, mixed = hessians[:, 0, 0], hessians[:, -1, -1], hessians[:, 0, -1]
    rows = slow[(first > 0) & (first * last >= mixed**2)]
    places = np.floor(np.hstack([thetas[rows], 10 * moves[rows] + size / 2]) / size)
    order = np.lexsort(places.T)
    leads = np.diff(places[order], axis=0, prepend=np.nan).any(axis=1)
    leaders[rows[order]] = rows[order][leads][leads.cumsum() - 1]
    return leaders


def _advanced(rule: Rule, setup: Setup, state: Move, steps: list[tuple[int, float]]) -> Move:
    """A state is the last move, with the θs that it reached."""
    # With each variable contiguous, a formula is evaluated several times as fast.
    last = {name: np.asfortranarray(part) for name, part in state.items()}
    thetas = last.pop(_THETA)
    move: Move = last
    for number, alpha in steps:
        move = rule(State(setup.cost, thetas, move, number, alpha, setup.options.momentum))
        thetas = thetas + move[UPDATE]
    return {**move, _THETA: thetas}


def _one_at_a_time(
    solver: Solver, setup: Setup, starts: Matrix, judge: Judge, progress: Progress
) -> Indices:
    ends, outcomes = np.empty_like(starts), []
    for index, start in enumerate(starts):
        progress("Following every start", index / len(starts))
        trace = Trace(len(start))
        outcomes.append(train(solver, setup._replace(start=start), trace))
        ends[index] = trace.steps.thetas[-1]
    named = np.array(outcomes)
    unfinished = [named == "diverged", named == "iteration_limit"]
    return np.select(unfinished, [Fate.LOST, Fate.UNSETTLED], judge(ends, 0 * ends))
