"""What the contour plot and the surface both show: a plane, and the paths that belong on it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Matrix, Vector, or_one
from gdviz.core.geometry.landscape import Landscape
from gdviz.core.geometry.planes import Plane
from gdviz.core.training.trace import Steps, thinned, thinned_until
from gdviz.modelling.display.maps.slices import Slice, choose_slice
from gdviz.modelling.projects.project import KeptRun, Views
from gdviz.modelling.runs.run import Run
from gdviz.support.progress import Progress, silent
from gdviz.support.words import counted, figure, power_of_ten

_PATH_POINTS = 500
_MEASURED_POINTS = 2000
_ORDINARY_EXPONENTS = 7
_FEW_PARAMETERS = 40
_CELLS_AT_ONCE = 50_000


class Heights(NamedTuple):
    """Some of a run's steps: their J − J*, and the height of the map where they are drawn."""

    iterations: Vector
    gaps: Vector
    on_map: Vector

    @property
    def outside(self) -> Vector:
        """The share of the error that the map misses, or adds."""
        return np.abs(self.gaps - self.on_map) / or_one(np.maximum(self.gaps, self.on_map))

    def sentence(self, iteration: float) -> str:
        """Of one step or, at the end, of all of them together."""
        at, whose = int(self.iterations.searchsorted(iteration, "right")) - 1, "this step's"
        gap, height = float(self.gaps[at]), float(self.on_map[at])
        if at and at == len(self.gaps) - 1:
            # A thinned step stands for those that are left out before it.
            counts, whose = np.diff(self.iterations, prepend=-1), "the run's total"
            gap, height = float(counts @ self.gaps), float(counts @ self.on_map)
        if not gap:
            return "No error is left."
        if height > 1.05 * gap:
            return f"The slice shows {figure(height / gap, 2)} times {whose} error."
        share = 1 - height / gap
        amount = "Under 1%" if share < 0.01 else "Over 99%" if share > 0.99 else f"{share:.0%}"
        return f"{amount} of {whose} error lies outside the slice."


@dataclass(frozen=True, eq=False)
class CostMap:
    run: Run
    """Whose cost function it is."""
    runs: list[KeptRun]
    """Those with the same cost function."""
    slice: Slice
    plane: Plane
    """The slice's, in the units of the axes."""
    labels: tuple[str, str]
    caption: str
    follows_playhead: bool
    shows_optimum: bool

    _projected: dict[Run, tuple[Steps, Matrix]] = field(default_factory=dict)
    """As far as each run was last seen. With thousands of terms, projecting is slow."""

    symbol, star_name = "J", "optimum"

    @property
    def home(self) -> object:
        """What the view returns to, if the cost has a region of its own."""
        return None

    @property
    def stars(self) -> Matrix:
        """The θs to mark as minima."""
        best = self.run.reference.optimum.theta[None]
        return best if self.shows_optimum else best[:0]

    def allows_start(self, theta: Vector) -> bool:
        return True

    def landscape(self, plane: Plane, most_rows: int) -> Landscape:
        return Landscape(self.run.cost, self.run.reference, plane, most_rows)

    def backdrop(self, plane: Plane, most_rows: int) -> Landscape:
        """What the contours are of."""
        return self.landscape(plane, most_rows)

    def scale(self, plain: bool) -> tuple[str, float]:
        """What the contours' heights are called, and what is added to them for that."""
        return (self.symbol, self.run.reference.optimum.value) if plain else ("J − J*", 0.0)

    @property
    def is_instant(self) -> bool:
        """Whether its finest contours take less than a frame."""
        cost = self.run.cost
        small = not (cost.is_smooth or cost.rows_read) and cost.size <= _FEW_PARAMETERS
        return cost.is_quadratic or small

    @property
    def is_whole(self) -> bool:
        """Whether the map has every parameter, so that its heights are the run's errors."""
        return self.run.cost.size <= 2

    def points(self, run: Run) -> tuple[Steps, Matrix]:
        """Every recorded step, and its place on the map."""
        steps, (seen, points) = run.steps, self._projected.get(run, (None, np.empty((0, 2))))
        if steps is not seen:
            # A growing run only gains steps, until its record is thinned.
            grew = seen and np.array_equal(seen.iterations, steps.iterations[: len(seen)])
            points = points if grew else points[:0]
            new = steps.thetas[len(points) :]
            blocks = np.array_split(new, new.size // _CELLS_AT_ONCE + 1)
            points = np.vstack([points, *map(self.plane.project, blocks)])
            self._projected[run] = steps, points
        return steps, points

    def path(self, run: Run, iteration: float = np.inf) -> Matrix:
        return self.numbered_path(run, iteration)[1]

    def numbered_path(self, run: Run, iteration: float = np.inf) -> tuple[Vector, Matrix]:
        """Enough of the steps up to an iteration to keep the shape: their numbers and places."""
        steps, points = self.points(run)
        most = _PATH_POINTS if len(self.runs) < 8 else _PATH_POINTS // 3
        positions = thinned_until(steps, iteration, most)
        return steps.iterations[positions], points[positions]

    def heights(self, landscape: Landscape, progress: Progress = silent) -> dict[Run, Heights]:
        found = {}
        for kept in self.runs:
            steps, points = self.points(kept.run)
            some = thinned(len(steps), _MEASURED_POINTS // (1 if kept.run is self.run else 10))
            with np.errstate(all="ignore"):
                on_map = np.nan_to_num(landscape.heights(points[some], progress), nan=np.inf)
            found[kept.run] = Heights(steps.iterations[some], steps.gaps[some], on_map)
        return found

    def plane_at(self, iteration: float) -> Plane:
        if not self.follows_playhead:
            return self.plane
        return self.plane.through(self.run.steps.until(iteration).thetas[-1])

    def bounds(self, extra: Matrix | None = None) -> Matrix:
        """A row (low, high) per axis, around the starts, the paths and what they are making for."""
        optimum = self.run.reference.optimum
        paths = [self.path(kept.run) for kept in self.runs]
        in_reach = optimum.exists and not self.slice.optimum_is_far
        goal = self.plane.project(optimum.theta) if in_reach else self.path(self.run)[-1]
        anchors = [self.plane.project(self.run.start), *(path[0] for path in paths), goal]
        core = np.vstack([*anchors, *([extra] if extra is not None and in_reach else [])])
        low, high = core.min(axis=0), core.max(axis=0)
        for kept, path in zip(self.runs, paths, strict=True):
            # A diverging path is followed only far enough to see it leave.
            diverged = (
                kept.run.outcome == "diverged" or kept.run.steps.gaps[-1] > kept.run.steps.gaps[0]
            )
            reach = 0.6 * np.ptp(core, axis=0).max() if diverged else np.inf
            near = np.clip(path, core.min(axis=0) - reach, core.max(axis=0) + reach)
            low, high = np.minimum(low, near.min(axis=0)), np.maximum(high, near.max(axis=0))
        span = high - low
        widest = span.max() or np.abs(core).max() or 1.0
        span = np.where(span > 1e-7 * (np.ptp(core, axis=0).max() or widest), span, widest)
        # Room past the goal, so that the bowl is seen on every side of it.
        low, high = np.minimum(low, goal - 0.25 * span), np.maximum(high, goal + 0.25 * span)
        return np.column_stack([low - 0.08 * span, high + 0.08 * span])


def compose(
    run: Run,
    shown: list[KeptRun],
    views: Views,
    held: Slice | None = None,
    last: CostMap | None = None,
) -> CostMap:
    """`held` is a slice to keep, as under a drag of the start. The `last` map may save work."""
    optimum = run.reference.optimum
    runs = [kept for kept in shown if kept.run.problem.same_cost(run.problem)]
    others = [kept.run for kept in runs if kept.run is not run]
    cut = held or choose_slice(run, others, views, last.slice if last else None)
    follows = run.cost.size > 2 and (views.hold_at_iterate or not optimum.exists)
    remarks = []
    if cut.rest:
        anchor = "the last step" if cut.optimum_is_far else "the optimum"
        remarks.append(f"{cut.rest} held at {'the current iterate' if follows else anchor}.")
    shows_optimum = optimum.exists and "optimum" not in views.hidden
    if cut.optimum_is_far and shows_optimum:
        remarks.append("The optimum is far off the map.")
    if hidden := len(shown) - len(runs):
        remarks.append(f"Not drawn: {counted(hidden, 'run')} with another cost function.")

    # Qt cannot draw at extreme scales, so such an axis counts in a power of ten.
    goal = run.steps.thetas[-1] if cut.optimum_is_far else optimum.theta
    ends = np.abs(cut.plane.project(np.array([run.start, goal]))).max(axis=0)
    exponents = np.floor(np.log10(np.where(ends > 1e-14 * ends.max(), ends, ends.max() or 1.0)))
    if views.equal_axes:
        exponents[:] = exponents.max()
    exponents[np.abs(exponents) < _ORDINARY_EXPONENTS] = 0
    x, y = (
        f"{text} (× {power_of_ten(int(power))})" if power else text
        for text, power in zip(cut.labels, exponents, strict=True)
    )
    shows_optimum &= not (cut.optimum_is_far and run.cost.size > 2)
    plane = cut.plane.in_units(10.0**exponents)
    same = last and last.slice is cut and np.array_equal(last.plane.axes, plane.axes)
    projected = last._projected if last and same and not held else {}
    caption = " ".join(remarks)
    return CostMap(run, runs, cut, plane, (x, y), caption, follows, shows_optimum, projected)
