"""Where a run on a surface ended and why, in plain words."""

import math
from enum import StrEnum
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.solvers.solver import follow
from gdviz.core.surfaces.stationary import (
    FAR,
    Bowl,
    Kind,
    kinds_of,
    least_curvature,
    lengths,
    settled,
    snapped,
)
from gdviz.modelling.runs.run import Run
from gdviz.modelling.surfaces.surface import Surface, place
from gdviz.support.words import counted, figure

_LONGEST_CYCLE = 64
_NARROW = 100
_NO_MINIMUM = "It is no minimum: f rises one way and falls another."
_NEVER_PAST = "On this side the steps shrink with the slope, so it will never get past."


class Ending(StrEnum):
    MINIMUM = "minimum"
    HIGHER_MINIMUM = "local minimum"
    SADDLE = "saddle"
    MAXIMUM = "maximum"
    PLATEAU = "plateau"
    CYCLE = "cycle"
    RESTLESS = "never settles"
    OVERSHOOT = "diverged"
    FALL = "falls without end"
    KINK = "kink"
    FLAT = "flat minimum"
    HOLE = "left the domain"
    SLOW = "too slow"
    STOPPED = "stopped"


class Verdict(NamedTuple):
    ending: Ending
    text: str


_ENDLESS = Verdict(Ending.FALL, "It goes downhill without end: no minimum lies ahead.")


@np.errstate(all="ignore")
def surface_verdict(run: Run) -> Verdict:
    end, steps = _End(run), counted(run.steps.last_iteration, "step")
    if run.outcome == "converged":
        ending, text = end.at_a_minimum()
        return Verdict(ending, f"Converged in {steps} to {text}")
    if run.outcome == "stopped":
        return Verdict(Ending.STOPPED, f"Stopped after {steps} at {end.where(end.point)}.")
    ending, text = end.lost() if run.outcome == "diverged" else end.short_of_a_minimum()
    headings = {"diverged": "Diverged", "stalled": "Stalled", "iteration_limit": "Not converged"}
    heading = "Left the domain" if ending == Ending.HOLE else headings[run.outcome or ""]
    return Verdict(ending, f"{heading} after {steps}. {text}")


class _End:
    """A run's last point, and the bottom that lies downhill from it."""

    def __init__(self, run: Run) -> None:
        assert isinstance(run.problem, Surface)
        self._run, self._reference, self._cost = run, run.problem.reference, run.problem.cost
        self._scan, self.point = self._reference.scan, run.steps.thetas[-1]
        self._slope = math.hypot(*self._cost.gradient(self.point))
        self._bottom = self._settled(self.point)
        if run.outcome == "converged" and lengths(self._bottom - self.point) > 1e-2:
            # The search has wandered along a level valley.
            self._bottom = self.point
        self._bottom = snapped(self._cost, self._bottom[None])[0]
        self._below = Kind(kinds_of(self._cost, self._bottom[None])[0])
        self._curvatures = np.linalg.eigvalsh(self._cost.hessian(self._bottom))
        alpha = run.options.alpha_at(run.steps.last_iteration)
        self._too_long = (
            f"α = {figure(alpha)} is too large" if run.alpha else "Its step is too long"
        )

    def where(self, point: Vector) -> str:
        return f"{place(point)}, where f = {figure(round(self._value(point), 9))}"

    def at_a_minimum(self) -> Verdict:
        here, shape = self.where(self._bottom), ""
        if self._cost.is_quadratic:
            return Verdict(Ending.MINIMUM, f"the only minimum, at {here}.")
        if self._below == Kind.KINK:
            shape = " It is on a kink, where the slope jumps."
        elif self._in_a_valley:
            shape = " It is one of a whole valley of equally low minima."
        elif self._is_flat:
            shape = " It is a flat minimum: the curvature vanishes there."
        value, (points, values) = self._value(self._bottom), self._scan.minima
        lower, found = value - 1e-9 * (1 + abs(value)), f"a local minimum at {here}.{shape}"
        if len(values) and values[0] < lower and lengths(points[0] - self._bottom) > 1e-5:
            other = self.where(points[0])
            return Verdict(Ending.HIGHER_MINIMUM, f"{found} A lower one is at {other}.")
        lowest = self._scan.points[self._scan.values.argmin()]
        if self._scan.values.min() < lower and lengths(lowest - self._bottom) > 1e-5:
            other = self.where(lowest)
            return Verdict(Ending.HIGHER_MINIMUM, f"{found} The surface is lower at {other}.")
        return Verdict(Ending.MINIMUM, f"{found} No lower point was found.")

    def lost(self) -> Verdict:
        run, (floor, ceiling), point = self._run, self._reference.limits, self.point
        if floor <= run.steps.gaps[-1] <= ceiling and lengths(point) >= self._reference.horizon:
            if run.steps.gaps[-1] < run.steps.gaps[0]:
                return _ENDLESS
            return Verdict(Ending.OVERSHOOT, f"It runs away uphill, to {self.where(point)}.")
        if floor <= run.steps.gaps[-1] <= ceiling and run.solver.rule:
            # The step that ended it could not be recorded.
            point = next(
                islice(follow(run.solver.rule, run.setup), run.steps.last_iteration, None)
            )[1]
        gap = self._reference.gaps(point)
        if np.isnan(gap) or (np.isinf(gap) and lengths(point) < 10 * self._scan.radius):
            to = f" to {place(point)}" if np.isfinite(point).all() else ""
            cause = self._no_bottom or Verdict(Ending.HOLE, f"{self._too_long} so near the edge.")
            step = f"The step from {place(self.point)}{to} meets a hole, where f has no value."
            return Verdict(Ending.HOLE, f"{step} {cause.text}")
        if gap < floor:
            fell = figure(self._value(self.point), 2)
            return Verdict(Ending.FALL, f"f falls without end this way, and is already {fell}.")
        limit = run.largest_alpha if self._cost.is_quadratic else None
        stable = f": the largest stable α is {figure(limit)}" if limit else " for this surface"
        return Verdict(Ending.OVERSHOOT, f"{self._too_long}{stable}, so it overshoots and climbs.")

    def short_of_a_minimum(self) -> Verdict:
        if verdict := self._stationary or self._bouncing or self._uncurved or self._creeping:
            return verdict
        ending, text = self._no_bottom or self._slow
        return Verdict(ending, f"{text} {self._thrown_out}".strip())

    @property
    def _thrown_out(self) -> str:
        steps, here = self._run.steps, self.where(self.point)
        gaps, lowest = steps.gaps, int(steps.gaps.argmin())
        rounding = 1e-9 * abs(self._run.final_cost)
        if gaps[-1] > gaps[0] + rounding:
            end = f"ends higher than it began, at {here}"
        elif gaps[-1] > gaps[lowest] + rounding and self._below in (Kind.POLE, Kind.KINK):
            end = f"ends at {here}"
        else:
            return ""
        if not lowest:
            return f"It {end}."
        low = figure(self._value(steps.thetas[lowest]))
        return f"It got down to f = {low}, but was thrown out, and {end}."

    @property
    def _uncurved(self) -> Verdict | None:
        stalled = self._run.outcome == "stalled" and self._run.solver.is_exact
        if not stalled or np.isfinite(Bowl.at(self._cost, self.point[None]).step()).all():
            return None
        cause = "f does not curve along its slope here, so Newton's method has no step to take."
        return Verdict(Ending.FALL if self._no_bottom else Ending.SLOW, cause)

    @property
    def _creeping(self) -> Verdict | None:
        """Towards a saddle such as that of x³, which the search for the bottom steps over."""
        run, point = self._run, self.point[None]
        if not (run.solver.is_plain and run.outcome == "iteration_limit"):
            return None
        for _ in range(100):
            bowl = Bowl.at(self._cost, point)
            step = bowl.step()
            if bowl.slides_off[0] or not lengths(step)[0] < self._scan.radius:
                return None
            if lengths(step)[0] < 1e-7:
                break
            point = point + step
        if kinds_of(self._cost, point)[0] != Kind.SADDLE:
            return None
        text = f"It is creeping towards a saddle at {self.where(point[0])}. {_NO_MINIMUM}"
        return Verdict(Ending.SADDLE, f"{text} {_NEVER_PAST}")

    @property
    def _stationary(self) -> Verdict | None:
        run, point = self._run, self.point[None]
        bowl = Bowl.at(self._cost, point)
        # A line search stops short of the tolerance, and a run may still be creeping away.
        if not lengths(bowl.step())[0] < 1e-3:
            return None
        for _ in range(30):
            point = point + np.nan_to_num(Bowl.at(self._cost, point).step())
        kind, here = kinds_of(self._cost, point)[0], self.where(point[0])
        if run.solver.is_exact:
            why = "Newton's method heads for any point with no slope, be it a minimum or not."
        elif run.outcome == "stalled":
            why = "The gradient vanishes there, so nothing pushes it off."
        elif bowl.slides_off[0]:
            why = "The gradient is so small there that it has not yet slid off."
        else:
            why = _NEVER_PAST if run.solver.is_plain else "On this side the slope leads to it."
        if kind == Kind.SADDLE:
            return Verdict(Ending.SADDLE, f"It is on a saddle at {here}. {_NO_MINIMUM} {why}")
        if kind == Kind.MAXIMUM:
            return Verdict(Ending.MAXIMUM, f"It is on a maximum at {here}. {why}")
        return self._plateau if kind == Kind.LEVEL else None

    @property
    def _bouncing(self) -> Verdict | None:
        run, steps = self._run, self._run.steps
        # A long run's record skips steps, and its last comes out of turn.
        tail = steps.thetas[:-1][-4 * _LONGEST_CYCLE :]
        if len(tail) < 8:
            return None
        swing = float(lengths(np.ptp(tail, axis=0)))
        rises = np.diff(steps.gaps[:-1][-len(tail) :]) > 0
        periods = range(2, min(_LONGEST_CYCLE, len(tail) // 2) + 1)
        repeats = (
            p for p in periods if lengths(tail[-p:] - tail[-2 * p : -p]).max() < 1e-6 * swing
        )
        period = next(repeats, None)
        earlier, later = np.array_split(steps.gaps[:-1][-len(tail) :], 2)
        restless = rises.mean() > 0.2 and later.mean() > earlier.mean() - 0.2 * later.std()
        if not (period or restless) or swing < 1e-12 * lengths(self.point):
            return None
        if self._below == Kind.KINK:
            cycle = ", in a cycle" if period else ""
            return Verdict(
                Ending.KINK,
                f"It hops across the kink at {place(self._bottom)}{cycle}. The slope does not "
                "shrink towards a kink, so the steps shrink only if α does.",
            )
        if run.solver.hovers:
            cause = "This solver's steps stay about α long, so α must shrink."
        else:
            cause = f"{self._too_long} to settle here."
        if not period:
            return Verdict(Ending.RESTLESS, f"It bounces about and never settles. {cause}")
        every_step = steps.iterations[-2] - steps.iterations[-3] == 1
        count = f"{period} points" if every_step else "points"
        return Verdict(Ending.CYCLE, f"It is in a cycle, round the same {count} for ever. {cause}")

    @property
    def _no_bottom(self) -> Verdict | None:
        bottom = place(self._bottom)
        if lengths(self._bottom) >= FAR:
            return _ENDLESS
        if self._below == Kind.POLE:
            return Verdict(Ending.FALL, f"f falls without end towards {bottom}.")
        if self._below == Kind.EDGE:
            return Verdict(Ending.FALL, f"f falls right up to the edge of its domain, at {bottom}.")
        return None

    @property
    def _slow(self) -> Verdict:
        run, bottom, ahead = self._run, self._bottom, place(self._bottom)
        drop = self._value(self.point) - self._value(bottom)
        if self._below not in (Kind.MINIMUM, Kind.KINK):
            levels_off = lengths(self._cost.gradient(bottom)) < 1e-9
            return self._plateau if levels_off else Verdict(Ending.SLOW, "f is still falling.")
        # On a convex cost the drop is at most the slope times the distance.
        if drop > 10 * self._slope * np.linalg.norm(self.point - bottom) + 1e-9:
            return self._plateau
        if run.outcome == "stalled":
            if self._below == Kind.KINK:
                cause = f"A kink, where the slope jumps, stops it short of the minimum at {ahead}."
                return Verdict(Ending.KINK, cause)
            return Verdict(Ending.SLOW, f"It finds no further step towards the minimum at {ahead}.")
        if self._below == Kind.MINIMUM and self._is_flat and not self._in_a_valley:
            return Verdict(
                Ending.FLAT,
                f"It is creeping towards a flat minimum at {ahead}. The curvature vanishes there, "
                "so the slope, and with it the step, shrinks faster than the distance.",
            )
        cause = "It needs more steps, or longer ones."
        flattest, stiffest = self._curvatures[[0, -1]]
        if run.alpha and run.options.share_at(run.steps.last_iteration) < 0.1:
            cause = "The schedule has shrunk α more than tenfold."
        elif not self._is_flat and stiffest > _NARROW * flattest:
            ratio = stiffest / flattest
            condition = f"{ratio:,.0f}" if ratio < 1e9 else figure(ratio, 2)
            cause = f"That lies in a narrow valley (condition number {condition})."
        return Verdict(Ending.SLOW, f"It is on its way to the minimum at {ahead}. {cause}")

    @property
    def _plateau(self) -> Verdict:
        slope = self._slope
        left = f"only {figure(slope, 2)}, so it hardly moves" if slope else "0, so it cannot move"
        text = f"It is on a plateau at {self.where(self.point)}. The slope there is {left}."
        faded = self._below == Kind.LEVEL and self._cost.underflows(self._bottom[None])[0]
        if faded or self._below == Kind.SLOPE:
            text += " No minimum was found ahead: f only levels off."
        return Verdict(Ending.PLATEAU, text)

    @cached_property
    def _is_flat(self) -> bool:
        slight = self._curvatures[0] < 1e-8 * self._reference.steepest
        return bool(slight and least_curvature(self._cost, self._bottom[None])[0] <= 0)

    @cached_property
    def _in_a_valley(self) -> bool:
        """Whether a start a little way along the flattest direction stays there, as low."""
        if not self._is_flat:
            return False
        along = 0.01 * self._scan.radius * np.linalg.eigh(self._cost.hessian(self._bottom))[1][:, 0]
        others = np.array([self._settled(self._bottom + sign * along) for sign in (1, -1)])
        value = self._value(self._bottom)
        as_low = self._cost.values(others) <= value + 1e-15 * abs(value) + 1e-22
        return bool((as_low & (lengths(others - self._bottom) > lengths(along) / 2)).any())

    def _settled(self, point: Vector) -> Vector:
        end: Vector = settled(self._cost, point[None], 1e-3 * self._scan.radius)[0]
        return end

    def _value(self, point: Vector) -> float:
        return float(self._cost.values(point))
