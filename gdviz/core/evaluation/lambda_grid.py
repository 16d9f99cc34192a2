"""The values of λ that are worth trying, worked out from the data."""

import numpy as np

from gdviz.core.arrays import Vector, or_one
from gdviz.core.costs import Criterion
from gdviz.core.costs.lasso import LassoCost
from gdviz.core.exact.lasso.search import entry_lambda
from gdviz.core.rows.scaling import Coordinates
from gdviz.support.progress import Progress


def lambda_grid(
    coordinates: Coordinates, criterion: Criterion, factors: Vector, progress: Progress
) -> Vector:
    """From a λ that flattens every slope down to one that changes almost nothing."""
    # Unless the loss is quadratic, every λ takes several passes over the rows.
    per_decade: float = 5 if criterion.loss.is_quadratic else 2
    most = 24 * per_decade
    if isinstance(cost := criterion.cost(coordinates, factors), LassoCost):
        (low, high), per_decade = _lasso_span(cost, progress), 2 * per_decade
        if criterion.l1_ratio < 1:
            # The ridge part does not go by the target's units, and may outweigh the rest.
            low = min(low, _ridge_span(coordinates, criterion)[0])
    else:
        low, high = _ridge_span(coordinates, criterion)
    per_decade = min(per_decade, most / (high - low))
    exponents = np.arange(np.ceil(high * per_decade), np.floor(low * per_decade) - 1, -1)
    return np.array([float(f"{10 ** (exponent / per_decade):.2g}") for exponent in exponents])


def _lasso_span(cost: LassoCost, progress: Progress) -> tuple[float, float]:
    """As powers of ten. It starts just above the λ at which the first term enters."""
    training, entry = cost.training, entry_lambda(cost, progress) or 1.0
    sizes = training.raw_norms / cost.coordinates.scale
    sizes = sizes[cost.lambdas > 0] / cost.lambdas[cost.lambdas > 0]
    uneven = sizes.max() / sizes[sizes > 0].min() if sizes.any() else 1.0
    # With few rows the fit soon passes through all of them. Powers need their weak directions.
    decades = 3 if training.count < training.width else 7 if training.design.basis.products else 5
    return np.log10(entry * cost.penalty.l1_ratio / uneven) - decades, np.log10(1.1 * entry)


def _ridge_span(coordinates: Coordinates, criterion: Criterion) -> tuple[float, float]:
    """As powers of ten."""
    training = coordinates.training
    norms, even = (
        training.raw_norms / coordinates.scale,
        training.raw_factor / or_one(training.raw_norms),
    )
    values = np.linalg.eigvalsh(even @ even.T if len(even) < training.width else even.T @ even)
    floor = 1e-12
    if training.design.basis.products:
        # Powers have weak directions that matter, and that their cross-products round away.
        values, floor = np.linalg.svdvals(even)[::-1] ** 2, 1e-26
    weakest = values[values > floor * values[-1]].min() * norms[norms > 0].min() ** 2
    weight = criterion.loss.usual_curvature(training.summary.mean[-1], training.target_deviation)
    high = np.log10(
        100 * (criterion.loss.largest_curvature or weight) * values[-1] * norms.max() ** 2
    )
    # A curvature without a bound goes by the rate, and some rows' are far below the usual one.
    least = weight if criterion.loss.largest_curvature else weight / 100
    return np.log10(least * weakest / max(training.count, 1000)), high
