"""What the contour plot and the surface both show: a plane, and the paths that belong on it."""

from dataclasses import dataclass, field

import numpy as np

from gdviz.core.arrays import Matrix
from gdviz.core.geometry import planes
from gdviz.core.geometry.planes import Plane
from gdviz.core.training.trace import Steps, thinned, thinned_until
from gdviz.modelling.projects.project import KeptRun, Views
from gdviz.modelling.runs.run import FitRun, Run
from gdviz.support.words import counted, power_of_ten

PLANES = {
    "pair": "A Pair of Coefficients",
    "path": "The Plane of the Path",
    "curvature": "Stiffest and Flattest Directions",
}

_PATH_POINTS = 500
_ORDINARY_EXPONENTS = 7


@dataclass(frozen=True, eq=False)
class CostMap:
    run: Run
    """Whose cost function it is."""
    runs: list[KeptRun]
    """Those with the same cost function."""
    plane: Plane
    labels: tuple[str, str]
    caption: str
    follows_playhead: bool

    _projected: dict[Steps, Matrix] = field(default_factory=dict)
    """Of the runs that have ended. With thousands of terms, projecting is slow."""

    def path(self, run: Run, iteration: float = np.inf) -> Matrix:
        ended, steps = run.outcome is not None, run.steps
        most = _PATH_POINTS if len(self.runs) < 8 else _PATH_POINTS // 3
        if (points := self._projected.get(steps)) is None:
            points = self.plane.project(steps.thetas[thinned(len(steps), most)])
            if ended:
                self._projected[steps] = points
        positions = thinned_until(steps, iteration, most)
        head = self.plane.project(steps.thetas[positions[-1]])
        return np.vstack([points[: len(positions) - 1], head])

    def plane_at(self, iteration: float) -> Plane:
        if not self.follows_playhead:
            return self.plane
        return self.plane.through(self.run.steps.until(iteration).thetas[-1])

    def bounds(self, extra: Matrix | None = None) -> Matrix:
        """A row (low, high) per axis, around the starts, the optimum and the paths."""
        optimum = self.run.reference.optimum
        paths = [self.path(kept.run) for kept in self.runs]
        anchors = [self.plane.project(self.run.start), *(path[0] for path in paths)]
        anchors += (
            [self.plane.project(optimum.theta)] if optimum.exists else [self.path(self.run)[-1]]
        )
        core = np.vstack([*anchors, *([] if extra is None else [extra])])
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
        # Room past the optimum, so that the bowl is seen on every side of it.
        centre = np.clip(self.plane.project(optimum.theta), low, high)
        low, high = np.minimum(low, centre - 0.4 * span), np.maximum(high, centre + 0.4 * span)
        return np.column_stack([low - 0.14 * span, high + 0.1 * span])


def chosen_pair(run: Run, views: Views) -> tuple[int, int]:
    """Unless the views name two parameters, the slopes that matter most."""
    names = run.problem.parameter_names
    if views.pair and set(views.pair) <= set(names) and len(set(views.pair)) == 2:
        return names.index(views.pair[0]), names.index(views.pair[1])
    if not isinstance(run, FitRun) or run.cost.training.width < 2:
        return 0, run.cost.size - 1
    coordinates = run.cost.coordinates
    slopes = np.abs(coordinates.standardised(run.reference.optimum.theta)[1:])
    first, second = sorted(np.argsort(-slopes)[:2] + coordinates.first_slope)
    return int(first), int(second)


def compose(run: Run, shown: list[KeptRun], views: Views, caption: str = "") -> CostMap:
    """`caption` replaces the one that says how the other parameters are held."""
    given = caption
    reference = run.reference
    runs = [kept for kept in shown if kept.run.problem.same_cost(run.problem)]
    follows = views.hold_at_iterate or not reference.optimum.exists
    held = "the current iterate" if follows else "the optimum"
    others = run.cost.size - 2
    if views.plane == "pair" or others <= 0:
        pair = chosen_pair(run, views)
        plane, names = planes.pair_plane(reference, *pair), run.problem.parameter_labels
        labels = [names[pair[0]], names[pair[1]] if others >= 0 else "(there is only one θ)"]
        rest = [name for index, name in enumerate(names) if index not in pair]
        caption = f"{rest[0] if others == 1 else f'The other {others:,} θs'} held at {held}."
    else:
        if views.plane == "path":
            thetas = run.steps.thetas
            plane = planes.path_plane(reference, thetas[thinned(len(thetas), 100)])
            labels = ["main direction of the path", "second direction"]
        else:
            plane = planes.curvature_plane(reference, run.start)
            labels = ["flattest direction", "stiffest direction"]
        caption = f"The other {counted(others, 'direction')} held at {held}."
    caption = caption if others > 0 else ""
    if hidden := len(shown) - len(runs):
        caption += f" Not drawn: {counted(hidden, 'run')} with another cost function."

    # Qt cannot draw at extreme scales, so such an axis counts in a power of ten.
    ends = np.abs(plane.project(np.array([run.start, reference.optimum.theta]))).max(axis=0)
    exponents = np.floor(np.log10(np.where(ends > 1e-14 * ends.max(), ends, ends.max() or 1.0)))
    if views.equal_axes:
        exponents[:] = exponents.max()
    exponents[np.abs(exponents) < _ORDINARY_EXPONENTS] = 0
    x, y = (
        f"{text} (× {power_of_ten(int(power))})" if power else text
        for text, power in zip(labels, exponents, strict=True)
    )
    follows &= others > 0
    return CostMap(
        run, runs, plane.in_units(10.0**exponents), (x, y), given or caption.strip(), follows
    )
