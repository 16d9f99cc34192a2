"""Step counts that the curvature cannot predict, found by trying them where that is quick."""

from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gdviz.core.reference import Reference
from gdviz.modelling.runs.run import Run, rounded
from gdviz.modelling.runs.step import limited
from gdviz.support.progress import Progress

_MOST_STEPS_TO_TRY = 50_000
_OPERATIONS_PER_TRIAL = 1e9
_ALPHAS_PER_ROUND = 8


class Fastest(NamedTuple):
    alpha: float
    steps: int


_FOUND = WeakKeyDictionary[Reference, tuple[bytes, Fastest | None]]()
"""For each cost, the last start that was tried."""


def affordable_steps(run: Run) -> int:
    """About a second's worth."""
    size = run.cost.size
    rows = 5 * run.cost.rows_read or size
    operations = (rows * size + 20_000) * (1 if run.alpha else 10 + size)
    return int(min(_OPERATIONS_PER_TRIAL / operations, _MOST_STEPS_TO_TRY)) + 1


def trial(plan: Run, most: int, progress: Progress, **changes: object) -> Run:
    """The first steps of a run."""
    return type(plan).plan(plan.problem, limited(plan, most).changed(**changes)).train(progress)


def known_fastest(run: Run) -> Fastest | None:
    """What `find_fastest` has found for this cost and start."""
    start, found = _FOUND.get(run.reference, (b"", None))
    return found if start == run.start.tobytes() else None


def find_fastest(run: Run, progress: Progress) -> Fastest | None:
    """The best α for plain descent on a cost that is not quadratic, unless that takes long."""
    reference, start = run.reference, run.start.tobytes()
    if run.cost.is_quadratic or not (run.is_plain and reference.optimum.exists):
        return None
    if _FOUND.get(reference, (b"", None))[0] != start:
        _FOUND[reference] = start, _search(run, progress)
    return known_fastest(run)


def _search(run: Run, progress: Progress) -> Fastest | None:
    curvature = run.reference.curvature
    most = affordable_steps(run) // (4 * _ALPHAS_PER_ROUND)
    if run.reference.steps_needed(curvature.fastest_alpha, run.start) > most:
        return None
    counts: dict[float, int] = {}

    def overshoots(alpha: float) -> bool:
        """Tries it, and tells whether it ends past the optimum along the flattest direction."""
        limit = min(counts.values(), default=most)
        tried = trial(run, max(limit, 1), progress, alpha=alpha, alpha_changes=())
        if tried.outcome == "converged":
            counts[alpha] = tried.steps.last_iteration
        errors = tried.steps.thetas[[0, -1]] - run.reference.optimum.theta
        return bool(np.prod(errors @ curvature.axes[-1]) < 0)

    top = curvature.fastest_alpha
    alphas = np.geomspace(top, min(top / 2, 1 / run.reference.steepest), _ALPHAS_PER_ROUND)
    past = {alpha: overshoots(alpha) for alpha in map(rounded, alphas)}
    if not counts:
        return None
    middle = min(counts, key=counts.__getitem__)
    for power in np.linspace(0.8, -0.8, _ALPHAS_PER_ROUND):
        overshoots(rounded(middle * (alphas[0] / alphas[1]) ** power))
    # Between falling short and overshooting lies an α whose first long steps land just right.
    high, low = next(((a, b) for a, b in pairwise(past) if past[a] and not past[b]), (0.0, 0.0))
    while (middle := rounded((low + high) / 2)) not in (low, high):
        low, high = (low, middle) if overshoots(middle) else (middle, high)
    return Fastest(*min(counts.items(), key=lambda pair: pair[1]))
