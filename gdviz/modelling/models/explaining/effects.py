"""A covariate's effect: the mean prediction when every row is given the same value of it.

This is partial dependence. The others keep each row's own values.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gdviz.core.arrays import Matrix, Vector, row_squares
from gdviz.core.evaluation.inference import Covariance, quantile_95
from gdviz.core.expressions.dates import DATE_PARTS
from gdviz.core.expressions.table_formulas import quoted_name
from gdviz.core.expressions.table_tokens import CALENDAR
from gdviz.core.losses.cross_entropy import softmax
from gdviz.core.rows.design import Design
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.date import DateInput
from gdviz.modelling.features.factors import DateLevels, Spline
from gdviz.modelling.models.explaining.varying import Varied
from gdviz.support.progress import Progress, silent

if TYPE_CHECKING:
    from gdviz.modelling.models.model import Model

_MOST_ROWS, _MOST_CELLS = 1500, 2**21
_POINTS, _FEW_VALUES, _BINS = 100, 31, 60
_TAIL = 0.01
_NUDGE = 1e-5


class _Path(NamedTuple):
    name: str
    values: Vector
    cells: Vector
    """Of all the rows, on the scale of the values."""
    labels: tuple[str, ...] = ()
    set_to: Callable[[Matrix, Vector], Matrix] = lambda values, own: values + np.zeros(len(own))
    """From a column of values and the rows' own cells to their new cells."""


@dataclass(frozen=True, eq=False)
class Effect:
    name: str
    values: Vector
    labels: tuple[str, ...]
    """Of the values, if they are levels."""
    means: Matrix
    """A row for the prediction, or for the probability of each class of a softmax."""
    half_widths: Vector | None
    """Of the 95% confidence intervals of the means, where those are valid."""
    average: Vector
    """The mean prediction of the rows as they are."""
    rows: int
    """How many were averaged over."""
    edges: Vector
    counts: Vector
    """Of all the rows: between the edges or, if there are none, at each value."""
    beyond: int
    """How many rows lie too far out to be among the values."""


def effects_of(
    model: Model,
    design: Design,
    at: int,
    covariance: Covariance | None = None,
    progress: Progress = silent,
    most_levels: int | None = None,
) -> list[Effect]:
    """Of one covariate. A date has more for its weekday and its hour, if the model has those."""
    design = model.covariates.design(design)
    rows = design.subset(design.sample_positions(_MOST_ROWS))
    with np.errstate(all="ignore"):
        rows = rows.subset(np.flatnonzero(np.isfinite(rows.block(slice(None))[:-1]).all(axis=0)))
        varied = Varied(design, model.covariates.read, at)
        if model.class_scores or any(model.terms[x].standard_error is None for x in varied.terms):
            covariance = None
        paths = _paths(model, at, design.cells().values(at), most_levels)
        return [_along(path, model, rows, at, varied, covariance, progress) for path in paths]


def _along(
    path: _Path,
    model: Model,
    rows: Design,
    at: int,
    varied: Varied,
    covariance: Covariance | None,
    progress: Progress,
) -> Effect:
    weights, terms = model.weights.reshape(len(model.equations), -1), rows.block(slice(None))[:-1]
    changing, own = np.array(varied.terms, np.intp) + 1, rows.cells().values(at)
    rest = np.delete(weights, changing, 1) @ np.delete(terms, changing, 0)
    step = max(_MOST_CELLS // (rows.count * (len(changing) + len(weights))), 1)
    means, gradients = [], []
    for start in range(0, len(path.values), step):
        progress("Following the effect", start / len(path.values))
        values = varied.values(rows, path.set_to(path.values[start : start + step, None], own))
        scores = rest[:, None] + np.tensordot(weights[:, changing], values, 1)
        # A row with the new value may be outside a formula's domain.
        known = np.isfinite(scores).all(axis=0)
        shares = known / known.sum(axis=1, keepdims=True)
        means.append((np.nan_to_num(_predicted(model, scores)) * shares).sum(axis=-1))
        if covariance:
            # The delta method, with the mean's gradient by the weights.
            rise = _predicted(model, scores + _NUDGE) - _predicted(model, scores - _NUDGE)
            slopes = 1.0 if model.readout.is_straight else np.nan_to_num(rise[0]) / (2 * _NUDGE)
            slopes = shares * slopes
            gradients.append(slopes @ terms.T)
            gradients[-1][:, changing] = np.einsum("tvr,vr->vt", np.nan_to_num(values), slopes)
    half_widths = None
    if covariance:
        variances = row_squares(np.vstack(gradients) @ covariance.root) * covariance.dispersion
        half_widths = quantile_95(model.degrees_of_freedom) * np.sqrt(variances)
    average = _predicted(model, weights @ terms).mean(axis=-1)
    return Effect(
        *(path.name, path.values, path.labels, np.hstack(means), half_widths, average, rows.count),
        *_density(path),
        0
        if path.labels
        else int(((path.cells < path.values[0]) | (path.cells > path.values[-1])).sum()),
    )


def _predicted(model: Model, scores: Matrix) -> Matrix:
    if model.class_scores:
        return softmax(scores.reshape(len(scores), -1)).reshape(scores.shape)
    return model.readout.formula(scores.ravel()).reshape(scores.shape)


def _density(path: _Path) -> tuple[Vector, Vector]:
    cells = path.cells[~np.isnan(path.cells)]
    if path.labels or len(path.values) <= _FEW_VALUES:
        return np.empty(0), np.array([np.count_nonzero(cells == x) for x in path.values], float)
    edges = np.linspace(path.values[0], path.values[-1], min(_BINS, len(cells) // 3 + 2) + 1)
    if np.ptp(edges) >= len(edges) / 2 and not (cells % 1).any():
        # Each bin must hold equally many whole numbers.
        width = np.ceil(edges[1] - edges[0])
        edges = np.arange(edges[0] - 0.5, edges[-1] + width, width)
    return edges, np.histogram(cells, edges)[0].astype(float)


def _paths(model: Model, at: int, cells: Vector, most_levels: int | None) -> Iterator[_Path]:
    spec = model.covariates.specs[at]
    if isinstance(spec, CategoryInput):
        counts = np.bincount(cells[cells >= 0], minlength=len(spec.levels))
        codes = np.sort(np.argsort(-counts, kind="stable")[:most_levels])
        yield _Path(spec.name, codes.astype(float), cells, tuple(map(spec.level_name, codes)))
        return
    written = (spec.name, quoted_name(spec.name))
    factors = [factor for term in model.chosen for factor in term.factors]
    knots = [x for f in factors if isinstance(f, Spline) and f.text in written for x in f.knots]
    path = _Path(spec.name, _grid(cells, knots), cells)
    if not isinstance(spec, DateInput):
        yield path
        return
    cycles = {
        factor.part: factor
        for factor in factors
        if isinstance(factor, DateLevels) and factor.part in _CYCLES
        if factor.text.partition("(")[2].removesuffix(")").strip() in written
    }
    # A row keeps its place in the week or the day, which would otherwise hide the trend.
    if period := 7 if "weekday" in cycles else len(cycles):
        path = path._replace(set_to=lambda to, own: own + period * np.round((to - own) / period))
    yield path
    for part, factor in cycles.items():
        values, labels = np.array(factor.levels, float), [CALENDAR[part][x] for x in factor.levels]
        yield _Path(factor.text, values, DATE_PARTS[part](cells), tuple(labels), _CYCLES[part])


def _grid(cells: Vector, knots: list[float]) -> Vector:
    """Even steps, with more where the rows are, and every bend of a curve."""
    known = np.sort(cells[~np.isnan(cells)])
    if np.count_nonzero(np.diff(known)) < _FEW_VALUES:
        return np.unique(known)
    # A few far rows would squeeze all the others into a corner.
    tail = int(_TAIL * len(known))
    low, high = known[tail], known[-1 - tail]
    known = (
        known[(low - (high - low) <= known) & (known <= high + (high - low))]
        if high > low
        else known
    )
    quantiles = known[np.linspace(0, len(known) - 1, _POINTS // 2).astype(np.intp)]
    even = np.linspace(known[0], known[-1], _POINTS)
    return np.unique(np.concatenate([even, quantiles, np.clip(knots, known[0], known[-1])]))


_CYCLES: dict[str, Callable[[Matrix, Vector], Matrix]] = {
    "weekday": lambda to, own: own + to - DATE_PARTS["weekday"](own),
    "hour": lambda to, own: np.floor(own) + (to + 0.5) / 24,
}
