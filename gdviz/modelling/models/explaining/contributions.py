"""What each column adds to a prediction, beside the prediction for an average row.

A term adds its weight times its distance from its training mean. Where columns share a term, each
gets what it alone changes, and they split the rest evenly. For two, that is the Shapley value.
In a product with splines, only the other factors are varied, and the splines split the rest.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.losses.cross_entropy import softmax
from gdviz.core.numerics.parallel import over_blocks
from gdviz.core.rows.design import Design
from gdviz.modelling.models.explaining.varying import Varied
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress, silent
from gdviz.tables.names import unused_name
from gdviz.tables.table import Table

if TYPE_CHECKING:
    from gdviz.modelling.models.model import Model

_BLOCK_CELLS, _LEAST_BLOCK_ROWS = 2**18, 64
_MOST_ROWS_RANKED, _MOST_CELLS_RANKED, _FEWEST_ROWS_RANKED = 20_000, 2e7, 200


@dataclass(frozen=True, eq=False)
class Contributions:
    """In the prediction's units. For softmax, the probability of each row's likeliest class.

    For each row, average + Σ columns + limit is the prediction.
    """

    average: Vector
    columns: dict[str, Vector]
    """By the name of each covariate."""
    limit: Vector
    """What the model's limits take off or add."""


def contributions(model: Model, design: Design, progress: Progress = silent) -> Contributions:
    """NaN for a row that cannot be scored."""
    if model.background is None:
        raise GdvizError(
            "This model's file is of version 1, which did not record the average row. Train the "
            "model again to see what each column contributes."
        )
    start = _average_scores(model)
    with np.errstate(all="ignore"):
        parts = _of_scores(model, design, progress)
        if model.class_scores:
            average, columns, limit = _of_likeliest_class(start, parts)
        else:
            average, columns, limit = _of_prediction(model, start[0], parts[0])
    specs, used = model.covariates.specs, model.covariates.used
    return Contributions(average, {specs[at].name: columns[at] for at in used}, limit)


def running_predictions(
    model: Model, design: Design, order: list[str], progress: Progress = silent
) -> Vector:
    """Of the first row, before any limits: an average row's, then with each covariate in turn."""
    places = {spec.name: at for at, spec in enumerate(model.covariates.specs)}
    with np.errstate(all="ignore"):
        parts = _of_scores(model, design, progress)[:, [places[name] for name in order], 0]
        scores = np.hstack([_average_scores(model), parts]).cumsum(axis=1)
        if model.class_scores:
            return np.asarray(softmax(scores)[scores[:, -1].argmax()])
        return model.readout.unlimited.formula(scores[0])


def named_contributions(
    model: Model, table: Table, scores: Matrix, progress: Progress = silent
) -> dict[str, Vector]:
    """NaN wherever the table's `scores` are."""
    found = contributions(model, model.scorer.design(table), progress)
    named = {unused_name("(average)", {*found.columns}): found.average, **found.columns}
    if model.settings.limits:
        named[unused_name("(limits)", {*named})] = found.limit
    unscored = np.isnan(np.atleast_2d(scores)[0])
    return {name: np.where(unscored, np.nan, values) for name, values in named.items()}


def importance(
    model: Model, design: Design, progress: Progress = silent
) -> tuple[dict[str, float], int]:
    """The mean size of each contribution, largest first, and the number of rows it is of."""
    marginals = model.background.marginals if model.background else ()
    values = max((len(each.values) for each in marginals), default=0)
    cells = len(model.terms) + values * sum(map(len, model.covariates.interacting))
    most = _MOST_CELLS_RANKED / (cells * len(model.equations))
    rows = design.sample_positions(int(np.clip(most, _FEWEST_ROWS_RANKED, _MOST_ROWS_RANKED)))
    found = contributions(model, design.subset(rows), progress).columns
    sizes = np.abs([*found.values()])
    sizes = sizes[:, np.isfinite(sizes).all(axis=0)]
    means = zip(found, (sizes.sum(axis=1) / max(sizes.shape[1], 1)).tolist(), strict=True)
    return dict(sorted(means, key=lambda pair: -pair[1])), sizes.shape[1]


def _average_scores(model: Model) -> Matrix:
    assert model.background
    weights = model.weights.reshape(len(model.equations), -1)
    return np.asarray(weights @ np.append(1.0, model.background.term_means))[:, None]


def _of_scores(model: Model, design: Design, progress: Progress) -> Matrix:
    """Scores × covariates × rows."""
    from scipy.sparse import csr_array

    assert model.background
    pairs = zip(model.covariates.curved, model.covariates.read, strict=True)
    sharers, count = [curved or read for curved, read in pairs], len(model.covariates.specs)
    design, means = model.covariates.design(design), np.array(model.background.term_means)
    slopes = model.weights.reshape(len(model.equations), -1)[:, 1:]
    shares, covariates, terms = zip(
        *((1 / len(each), at, term) for term, each in enumerate(sharers) for at in each),
        strict=True,
    )
    evenly = csr_array((shares, (covariates, terms)), (count, len(sharers)))
    read, among = model.covariates.read, model.covariates.interacting
    varied = [(x, Varied(design, read, x.covariate, among)) for x in model.background.marginals]

    def of_block(span: slice) -> Matrix:
        rows, values = (
            design.subset(np.arange(*span.indices(design.count))),
            design.block(span)[1:-1],
        )
        parts, left = (
            np.zeros((len(slopes), count, rows.count)),
            values - means[:, None],
        )
        for marginal, alone in varied:
            cells = np.repeat(marginal.values, rows.count).reshape(-1, rows.count)
            others = alone.values(rows, cells)
            # A mixture of two rows may be outside a formula's domain.
            own = np.nan_to_num(values[alone.terms][:, None] - others, nan=0.0)
            own = np.average(own, 1, marginal.shares)
            parts[:, marginal.covariate] += slopes[:, alone.terms].dot(own)
            left[alone.terms] -= own
        parts += [evenly @ (each[:, None] * left) for each in slopes]
        return parts

    spans = design.spans(_BLOCK_CELLS, _LEAST_BLOCK_ROWS)
    blocks = over_blocks(of_block, spans, progress, "Explaining the predictions")
    parts = np.concatenate([np.empty((len(slopes), count, 0)), *blocks], axis=-1)
    return np.where(np.isfinite(parts).all(axis=(0, 1)), parts, np.nan)


def _of_prediction(model: Model, start: Vector, parts: Matrix) -> tuple[Vector, Matrix, Vector]:
    """A curved link stretches all of a row's parts alike."""
    unlimited, change = model.readout.unlimited.formula, parts.sum(axis=0)
    average, end = unlimited(start), unlimited(start + change)
    stretch = np.ones(1)
    if not model.readout.unlimited.is_straight:
        step = np.where(np.abs(change) < 1e-8, 1e-8, change)
        stretch = (unlimited(start + step) - average) / step
    limit = model.readout.formula(start + change) - end
    return np.broadcast_to(average, end.shape), parts * stretch, limit


def _of_likeliest_class(start: Matrix, parts: Matrix) -> tuple[Vector, Matrix, Vector]:
    """Δp = L·Δlog p, with L the logarithmic mean of the two p. So the split is exact."""
    change, rows = parts.sum(axis=1), np.arange(parts.shape[-1])
    before, after = softmax(start), softmax(start + change)
    log_ratio = np.log(after) - np.log(before)
    means = np.where(np.abs(log_ratio) > 1e-8, (after - before) / log_ratio, before)
    likeliest = np.nan_to_num(after).argmax(axis=0)
    of_the_sum = np.einsum("kr,kir->ir", means / means.sum(axis=0), parts)
    columns = (parts[likeliest, :, rows].T - of_the_sum) * means[likeliest, rows]
    return before[likeliest, 0], columns, 0 * change[0]
