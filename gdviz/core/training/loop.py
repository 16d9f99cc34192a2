"""Runs a solver, records its iterates, and asks a referee where it ends."""

from collections.abc import Callable
from importlib import import_module
from time import perf_counter

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.numerics.parallel import reporting_to
from gdviz.core.reference import Reference
from gdviz.core.solvers.solver import Setup, Solver
from gdviz.core.training.referees import LARGEST_RECORDED, Outcome, Referee, referee_for
from gdviz.core.training.trace import Trace
from gdviz.support.progress import Progress, silent

__all__ = ["Outcome", "train"]

_SECONDS_PER_BATCH = 0.004
_MOST_SECONDS_PER_BATCH = 0.02
_MOST_STEPS_PER_BATCH = 512


class _Ended(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def train(
    solver: Solver,
    setup: Setup,
    trace: Trace,
    progress: Progress = silent,
    holdout: Callable[[Matrix], Vector] | None = None,
) -> Outcome:
    """Fill `trace`, which keeps its steps even if `progress` cancels the run.

    `holdout` gives the error of some θs on held-out rows.
    """
    if solver.library:
        import_module(solver.library)
    options = setup.options
    try:
        with np.errstate(all="ignore"):
            referee = referee_for(solver, setup)
            recorder = _Recorder(
                setup.reference, referee, options.max_iter, trace, progress, holdout
            )
            recorder.report(setup.start, 0)
            with reporting_to(recorder.check_cancelled):
                solver.minimise(setup, recorder.report)
                recorder.flush()
            return "converged" if referee.has_converged(recorder.last) else "stalled"
    except _Ended as ended:
        outcome = ended.outcome
    finally:
        trace.finish()

    if outcome == "iteration_limit" and setup.cost.is_quadratic and solver.largest_alpha:
        # Just past the limit the growth is slow, but it is certain.
        gaps, last = trace.steps.gaps, max(options.max_iter - 1, 0)
        unstable = options.alpha_at(last) * options.share_at(last) > solver.largest_alpha(setup)
        if unstable and gaps[-1] > gaps.min():
            return "diverged"
    return outcome


class _Recorder:
    """Judges iterates a batch at a time, since one at a time would cost more than making them."""

    def __init__(
        self,
        reference: Reference,
        referee: Referee,
        max_iter: int,
        trace: Trace,
        progress: Progress,
        holdout: Callable[[Matrix], Vector] | None,
    ) -> None:
        self._reference, self._max_iter, self._trace = reference, max_iter, trace
        self._progress, self._referee = progress, referee
        self._holdout: Callable[[Vector], Vector] = holdout or (lambda t: np.full(len(t), np.nan))
        self._thetas: list[Vector] = []
        self._clock: list[tuple[float, float]] = []
        self._judged, self._batch, self._taken = 0, 1, 0.0
        self._idle, self._resumed = perf_counter(), 0.0
        """The clock less `_idle` is the solver's own time. `_resumed` is that at the last batch."""

    def check_cancelled(self, *_: object) -> None:
        """Let the caller cancel or pause the run."""
        before = perf_counter()
        self._progress("Training", self._judged / (self._max_iter + 1))
        self._idle += perf_counter() - before

    def report(self, theta: Vector | Matrix, evaluations: float, spent: float = 0.0) -> None:
        self._idle -= spent
        now = perf_counter() - self._idle
        if theta.ndim > 1:
            self.flush()
            back = np.arange(1.0 - len(theta), 1)
            self._judge(theta, now + back * (now - self._resumed) / len(theta), evaluations + back)
            return
        self._thetas.append(theta)
        self._clock.append((now, evaluations))
        if len(self._thetas) >= self._batch or now - self._resumed > _MOST_SECONDS_PER_BATCH:
            self.flush()

    def flush(self) -> None:
        if self._thetas:
            thetas, clock = np.array(self._thetas), np.array(self._clock)
            self._thetas, self._clock = [], []
            self._judge(thetas, *clock.T)

    def _judge(self, thetas: Matrix, seconds: Vector, evaluations: Vector) -> None:
        started, idle = perf_counter(), self._idle
        gaps = self._reference.gaps(thetas)
        allowed = self._max_iter + 1 - self._judged
        count, outcome = self._first_end(thetas[:allowed], gaps[:allowed])
        if count:
            iterations = self._judged + np.arange(len(thetas))
            columns = [iterations, gaps, seconds, evaluations, self._holdout(thetas), thetas]
            self._trace.extend(np.column_stack(columns)[:count])
        if outcome:
            raise _Ended(outcome)
        self._judged += count
        judging = perf_counter() - started
        taken = float(seconds[-1]) - self._resumed + judging
        # The longer a run has been, the less its last batch's needless steps matter.
        self._taken += taken
        aim = min(max(self._taken / 8, _SECONDS_PER_BATCH), _MOST_SECONDS_PER_BATCH)
        batch = int(count * aim / max(taken, aim / 4)) or 1
        self._batch = min(batch, _MOST_STEPS_PER_BATCH, self._max_iter + 1 - self._judged)
        self._idle, self._resumed = idle + judging, float(seconds[-1])
        self.check_cancelled()

    def _first_end(self, thetas: Matrix, gaps: Vector) -> tuple[int, Outcome | None]:
        """How many of a batch belong to the run, and how it ends if it does."""
        self.last: Vector = thetas[-1]
        endings = self._referee.endings(thetas, gaps).items()
        if ends := [(int(mask.argmax()), outcome) for outcome, mask in endings if mask.any()]:
            first, outcome = min(ends, key=lambda end: end[0])
            fit_to_record = max(abs(gaps[first]), np.abs(thetas[first]).max()) < LARGEST_RECORDED
            return first + int(fit_to_record), outcome
        if self._judged + len(gaps) > self._max_iter:
            converged = self._referee.has_converged(self.last)
            return len(gaps), "converged" if converged else "iteration_limit"
        return len(gaps), None
