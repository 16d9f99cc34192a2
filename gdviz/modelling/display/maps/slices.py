"""Which plane through θ the map of the cost shows, and what its axes are called."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.geometry import planes
from gdviz.core.geometry.planes import Plane
from gdviz.core.numerics.parallel import blas_for
from gdviz.core.training.trace import thinned
from gdviz.modelling.projects.project import PlaneKind, Views
from gdviz.modelling.runs.run import FitRun, Run

PLANES = {
    "path": "The plane of the path",
    "pair": "A pair of parameters",
    "curvature": "Flattest and stiffest directions",
}

_ITERATES = 40
_FAR = 10
_MOSTLY = 0.75


class Slice(NamedTuple):
    kind: PlaneKind
    plane: Plane
    labels: tuple[str, str]
    rest: str
    """What is not on the map, if anything, with its verb."""
    optimum_is_far: bool
    """Whether the paths would shrink to a dot in a picture that held the optimum."""
    chosen_for: object = None


def choose_slice(run: Run, others: Sequence[Run], views: Views, last: Slice | None = None) -> Slice:
    """The `last` one, if it was chosen for the same steps."""
    subject = [(x, x.steps, x.outcome) for x in (run, *others)], views.plane, views.pair
    if last and last.chosen_for == subject:
        return last
    with blas_for(_ITERATES, run.cost.size):
        return _choose(run, others, views)._replace(chosen_for=subject)


def _choose(run: Run, others: Sequence[Run], views: Views) -> Slice:
    reference, names, left_out = run.reference, run.problem.parameter_labels, run.cost.size - 2
    kind = views.plane if left_out > 0 else "pair"
    far = kind != "curvature" and all(map(_is_far_from_the_optimum, [run, *others]))
    units = ""
    if isinstance(run, FitRun):
        units = ", unscaled" if run.problem.scaling == "none" else ", scaled"
    if kind == "pair":
        pair = chosen_pair(run, views)
        plane = planes.pair_plane(run.steps.thetas[-1] if far else reference.optimum.theta, *pair)
        up = names[pair[1]] + units if left_out >= 0 else "(there is only one θ)"
        rest = [name for index, name in enumerate(names) if index not in pair]
        held = (
            f"The other {left_out:,} θs are" if left_out > 1 else "".join(f"{x} is" for x in rest)
        )
        return Slice(kind, plane, (names[pair[0]] + units, up), held, far)

    if kind == "curvature":
        plane, x, y = planes.curvature_plane(reference, run.start), "flattest", "stiffest"
        labels = f"{x} direction{units}", f"{y} direction{units}"
    else:
        records = [each.steps.thetas for each in (run, *others)]
        most = max(_ITERATES // len(records), 8)
        thetas = [record[thinned(len(record), most)] for record in records]
        if far or not reference.optimum.exists:
            plane = planes.path_plane(np.vstack([*thetas, thetas[0][-1]]))
        else:
            plane = planes.error_plane(reference, np.vstack(thetas), run.cost.is_quadratic)
        x, y = (_mostly(axis, names) for axis in plane.axes)
        labels = f"direction 1{x}{units}", f"direction 2{y}{units}"
    held = f"The other {left_out:,} directions are" if left_out > 1 else "The third direction is"
    return Slice(kind, plane, labels, held, far)


def chosen_pair(run: Run, views: Views) -> tuple[int, int]:
    """Unless the views name two parameters, the slopes that explain most of the target."""
    names, size = run.problem.parameter_names, run.cost.size
    if views.pair and set(views.pair) <= set(names) and len(set(views.pair)) == 2:
        return names.index(views.pair[0]), names.index(views.pair[1])
    if size <= 2 or not isinstance(run, FitRun):
        return 0, min(size - 1, 1)
    # Slopes that only cancel each other, as of rare levels, have little to do with the target.
    coordinates, best = run.cost.coordinates, run.reference.optimum.theta
    factor, slopes = (
        coordinates.training.summary.factor,
        coordinates.by_score(coordinates.anchored(best)),
    )
    shares = np.abs(factor[:, -1] @ factor[:, :-1] * slopes[:, 1:]).ravel()
    positions = coordinates.slopes(np.arange(float(size)))
    first, second = sorted(positions[np.argsort(-shares)[:2]])
    return int(first), int(second)


def _is_far_from_the_optimum(run: Run) -> bool:
    """A run that is merely slow is not, as it has left most of its error too."""
    steps, optimum = run.steps, run.reference.optimum
    if not (optimum.exists and run.outcome and steps.gaps[-1] < steps.gaps[0] / 2):
        return False
    last = steps.thetas[-1]
    return bool(np.linalg.norm(optimum.theta - last) > _FAR * np.linalg.norm(last - run.start))


def _mostly(axis: Vector, names: Sequence[str]) -> str:
    largest = int(np.abs(axis).argmax())
    return f" (mostly {names[largest].split()[0]})" if axis[largest] ** 2 > _MOSTLY else ""
