"""Finding stationary points, and telling their kinds apart. Points come in stacks, as rows."""

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Indices, Mask, Matrix, Vector, or_one
from gdviz.core.reference import TOLERANCE
from gdviz.core.surfaces.cost import SurfaceCost

FAR = 1e12
"""A descent that gets this far from the origin is taken to go on for ever."""

_ROUNDING = 1e-14
_INNER, _RING, _OUTER = 1e-5, 1e-4, 1e-2
_LEVEL = 1e-9
_TURNS = np.exp(2j * np.pi * np.arange(12) / 12)
_MOST_ROUNDS = 150


class Kind(IntEnum):
    MINIMUM = auto()
    KINK = auto()
    """A minimum at which the gradient jumps."""
    SADDLE = auto()
    MAXIMUM = auto()
    LEVEL = auto()
    SLOPE = auto()
    """Not stationary at all."""
    EDGE = auto()
    """Of the domain."""
    POLE = auto()
    """f is unbounded beside it."""


def is_minimum(kinds: Indices) -> Mask:
    return kinds <= Kind.KINK


class Bowl(NamedTuple):
    """The quadratic that fits at each point."""

    curvatures: Matrix
    """Ascending."""
    axes: Matrix
    """As columns."""
    slopes: Matrix
    """Along each axis. One that rounding could have made is zero."""

    @classmethod
    def at(cls, cost: SurfaceCost, points: Matrix) -> "Bowl":
        hessians, gradients = cost.hessian(points), cost.gradient(points)
        curvatures, axes = np.linalg.eigh(hessians)
        slopes = np.einsum("nij,ni->nj", axes, gradients)
        sizes = np.abs(gradients) + np.einsum("nij,nj->ni", np.abs(hessians), np.abs(points))
        noise = _ROUNDING * np.einsum("nij,ni->nj", np.abs(axes), sizes)
        return cls(curvatures, axes, np.where(np.abs(slopes) < noise, 0.0, slopes))

    def step(self, downhill: bool = False) -> Matrix:
        """Newton's, to the stationary point. Or downhill, by as much along each axis."""
        curvatures = np.abs(self.curvatures) if downhill else self.curvatures
        lengths = np.where(self.slopes == 0, 0.0, -self.slopes / curvatures)
        steps: Matrix = np.einsum("nij,nj->ni", self.axes, lengths)
        return steps

    @property
    def slides_off(self) -> Mask:
        """The least slope along a direction that curves down grows as a descent follows it."""
        return np.asarray(((self.curvatures < 0) & (self.slopes != 0)).any(axis=1))


def lengths(vectors: Matrix) -> Vector:
    """The largest part of each, which cannot overflow."""
    largest: Vector = np.abs(vectors).max(axis=-1)
    return largest


def tolerance(points: Matrix) -> Vector:
    return TOLERANCE + 100 * _ROUNDING * lengths(points)


def snapped(cost: SurfaceCost, points: Matrix) -> Matrix:
    """With 0 for what is all but 0. Just off the floor of x²y², Newton's step runs along it."""
    tiny = np.abs(points) < _ROUNDING
    if not tiny.any():
        return points
    zeroed = np.where(tiny, 0.0, points)
    return np.where(np.isfinite(cost.values(zeroed))[:, None], zeroed, points)


@np.errstate(all="ignore")
def least_curvature(cost: SurfaceCost, points: Matrix) -> Vector:
    """At each. It is 0 if rounding could have made it, or if it differs a little way off."""
    hessians = cost.hessian(points)
    curvatures, axes = np.linalg.eigh(hessians)
    least, axis = curvatures[:, 0], axes[:, :, 0]
    noise = 100 * _ROUNDING * np.einsum("ni,nij,nj->n", *map(np.abs, (axis, hessians, axis)))
    beside = np.linalg.eigvalsh(cost.hessian(points + _OUTER * np.array([axis, -axis])))[..., 0]
    steady = (np.abs(beside - least) < np.abs(least) / 2).all(axis=0)
    return np.where(steady & (np.abs(least) > noise), least, 0.0)


@np.errstate(all="ignore")
def kinds_of(cost: SurfaceCost, points: Matrix) -> Indices:
    """By the outward slopes on rings around each, as the Hessian is silent on x³, x⁴ and |x|."""
    points = snapped(cost, points)
    unit = 1 + 1e-7 * lengths(points)
    directions = _directions(cost, points, _RING * unit)

    def outward(radius: float) -> Matrix:
        ring = points[:, None] + (radius * unit)[:, None, None] * directions
        slopes: Matrix = (cost.gradient(ring) * directions).sum(axis=-1)
        return slopes

    def signs(slopes: Matrix) -> Matrix:
        return np.sign(slopes) * (np.abs(slopes) > _LEVEL * lengths(slopes)[:, None])

    slopes = outward(_RING)
    beside_a_hole = np.isnan(slopes).any(axis=1)
    inner, slopes, outer = map(np.nan_to_num, (outward(_INNER), slopes, outward(_OUTER)))
    sign = np.where(signs(slopes) == 0, signs(outer), signs(slopes))
    rises, falls = (sign > 0).any(axis=1), np.asarray((sign < 0).any(axis=1))
    # Ten times closer in, a smooth slope is a tenth, a kink's the same, and log's tenfold.
    steepening = lengths(inner) / or_one(lengths(slopes))
    stationary = lengths(Bowl.at(cost, points).step()) <= 10 * tolerance(points)
    # A direction may only seem level: beside a far steeper one, or past the range of a float.
    level, faded = stationary & ~falls & (sign == 0).any(axis=1), np.zeros(len(sign), bool)
    if level.any():
        faded[level] = cost.underflows(points[level] + _RING)
        falls[level] = (least_curvature(cost, points[level]) < 0) & (steepening[level] <= 0.5)
    tests = {
        Kind.POLE: (steepening > 7) | ~np.isfinite(cost.values(points)),
        Kind.EDGE: beside_a_hole,
        Kind.LEVEL: (lengths(slopes) == 0) | faded,
        Kind.KINK: rises & ~falls & (steepening > 0.5),
        Kind.SLOPE: ~stationary,
        Kind.MINIMUM: ~falls,
        Kind.SADDLE: rises,
    }
    return np.select(list(tests.values()), list(tests), Kind.MAXIMUM)


@np.errstate(all="ignore")
def settled(cost: SurfaceCost, starts: Matrix, first_radius: float) -> Matrix:
    """Where each start ends if it only ever goes downhill.

    A pattern search, which kinks and holes do not stop, with Newton's step as one more candidate.
    """
    ends = starts.copy()
    rows, radii = np.arange(len(ends)), np.full(len(ends), first_radius)
    for _ in range(_MOST_ROUNDS):
        if not len(rows):
            break
        points, bowl = ends[rows], Bowl.at(cost, ends[rows])
        newton = np.nan_to_num(bowl.step(downhill=True))
        reach = lengths(newton)
        newton *= np.minimum(4 * radii / or_one(reach), 1.0)[:, None]
        ring = radii[:, None, None] * _directions(cost, points, radii)
        moves = np.concatenate([0 * newton[:, None], newton[:, None], ring], axis=1)
        values = cost.values(points[:, None] + moves)
        values[~np.isfinite(values)] = np.inf
        # Staying wins a tie, except close to a minimum, where only the gradient still shows a way.
        rounding = _ROUNDING * np.abs(values[:, 0]) + 1e-200
        values[:, 2:] += rounding[:, None]
        # Newton's step on √|x| only swaps sides, for ever.
        close = (reach > 0) & (reach < _OUTER) & (bowl.curvatures[:, -1] > 0)
        values[:, 1] += np.where(close, -rounding, rounding)
        best = values.argmin(axis=1)
        ends[rows] = points + moves[np.arange(len(rows)), best]
        # A ring that outgrew Newton's step would reach into the next basin.
        newton_radii = np.minimum(2 * radii, np.maximum(reach, first_radius))
        radii = np.select([best == 0, best == 1], [radii / 4, newton_radii], 2 * radii)
        small = 1e-5 * tolerance(points)
        arrived = (reach < small) & (bowl.curvatures[:, 0] > 0) & (best < 2)
        going = ~arrived & (radii > small) & (lengths(points) < FAR)
        rows, radii = rows[going], radii[going]
    return ends


def _directions(cost: SurfaceCost, points: Matrix, radii: Vector) -> Matrix:
    """A ring of unit vectors for each point. Its first runs along any valley or crease there."""
    if cost.size == 1:
        return np.broadcast_to([[1.0], [-1.0]], (len(points), 2, 1))
    ring = points[:, None] + radii[:, None, None] * np.column_stack([_TURNS.real, _TURNS.imag])
    near, opposite = np.split(np.nan_to_num(cost.gradient(ring) @ [1, 1j]), 2, axis=1)
    jumps = near - opposite
    across = jumps[np.arange(len(points)), np.abs(jumps).argmax(axis=1)]
    turns = 1j * np.exp(1j * np.nan_to_num(np.angle(across)))[:, None] * _TURNS
    return np.stack([turns.real, turns.imag], axis=-1)
