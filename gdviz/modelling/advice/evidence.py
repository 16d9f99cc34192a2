"""What the recorded steps of a run show, so that nothing is said that they do not."""

import numpy as np

from gdviz.modelling.runs.run import FitRun, Run
from gdviz.support.words import figure

_LAST_STEPS = 12
_TOO_SMALL_TO_SEE = 0.005


def zigzags(run: Run) -> bool:
    """Whether most of its last steps turn back on the one before."""
    moves = np.diff(run.steps.thetas[-_LAST_STEPS:], axis=0)
    turns = np.sum(moves[1:] * moves[:-1], axis=1) < 0
    return 2 * int(turns.sum()) > len(turns)


def always_fell(run: Run) -> bool:
    """Whether no step raised J by more than rounding."""
    gaps = run.steps.gaps
    return bool((np.diff(gaps) <= 1e-9 * np.abs(gaps[1:])).all())


def bounces(run: Run) -> bool:
    """Whether J rose on the way, or θ goes to and fro and gets no lower."""
    return not always_fell(run) or (zigzags(run) and not still_falling(run))


def jitters(run: Run) -> bool:
    """Whether J rose at a fair share of the steps in the second half of the run."""
    rises = np.diff(run.steps.gaps[len(run.steps) // 2 :]) > 0
    return 5 * int(rises.sum()) > len(rises)


def still_falling(run: Run) -> bool:
    """Whether J reached a clearly new low in the last quarter of the run."""
    gaps = run.steps.gaps
    earlier = len(run.steps.until(0.75 * run.steps.last_iteration))
    return earlier < len(gaps) and bool(gaps[earlier:].min() < (1 - 1e-6) * gaps[:earlier].min())


def last_alpha(run: Run) -> float:
    """Of its last step, before the schedule."""
    return run.options.alpha_at(_last_step(run))


def last_share(run: Run) -> float:
    """Of α, that the schedule left to its last step."""
    return run.options.share_at(_last_step(run))


def full_steps(run: Run) -> float:
    """How many steps without the schedule would add up to the same α."""
    ticks = np.geomspace(1, run.steps.last_iteration + 1, 200) - 1
    return float(np.trapezoid([run.options.share_at(tick) for tick in ticks.tolist()], ticks))


def held_back(run: Run) -> bool:
    """Whether its schedule has cost it more than half of its α, and it is not bouncing."""
    return full_steps(run) < 0.55 * run.steps.last_iteration and not hovers(run)


def hovers(run: Run) -> bool:
    """Whether it steps to and fro about the optimum, as steps of a fixed length do."""
    left = np.abs(run.steps.thetas[-1] - run.reference.optimum.theta).max()
    return run.solver.hovers and bool(left <= 3 * last_alpha(run) * last_share(run))


def how_close(run: FitRun) -> str:
    """In what the plots show: the dot's way to the star, and the height of the error curve."""
    reference, thetas = run.reference, run.steps.thetas
    errors = reference.shortest(thetas[[0, -1]] - reference.optimum.theta)
    first, last = np.linalg.norm(errors, axis=1)
    left = float(last / first) if first else 0.0
    height = f"J is {figure(run.steps.gaps[-1], 2)} above its lowest"
    if left > 1:
        return f"θ is further from the optimum than it began, and {height}."
    way = f"{figure(100 * left, 2)}% of the way to the optimum is left"
    if max(left, reference.distance(thetas[-1]) or 0.0) < _TOO_SMALL_TO_SEE:
        return f"Only {way}, too little to see, but converging takes six digits of θ. {height}."
    return f"{way}, and {height}."


def _last_step(run: Run) -> int:
    return max(run.steps.last_iteration - 1, 0)
