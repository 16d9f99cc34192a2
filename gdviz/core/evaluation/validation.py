"""k-fold cross-validation. Scaling and filling use each fold's training rows only."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from gdviz.core.arrays import Indices, Mask, Matrix, Vector, or_one
from gdviz.core.costs import Criterion
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.costs.lasso import LassoCost
from gdviz.core.exact.lasso.search import entry_lambda, lasso_path
from gdviz.core.exact.newton.kernel import Kernel, kernel_path
from gdviz.core.exact.path import rows_path
from gdviz.core.exact.squares.ridge import ridge_fits, row_space
from gdviz.core.numerics.parallel import over_blocks
from gdviz.core.rows.design import Design
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.summary import merge, summarise, summarise_parts
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.progress import Progress, portion, silent
from gdviz.support.scratch import kept_like

# Cells of a summary. Below, Python takes the time. Above, a fold is too long to leave unwatched.
_WORTH_A_THREAD = range(20_000, 2_000_000)

Fold = tuple[TrainingRows, TrainingRows]
"""Training rows, and the rows left out of them."""


@dataclass(frozen=True, eq=False)
class Curve:
    """The loss's error, with a row per fold and a column per candidate."""

    candidates: Vector
    """Simplest model first."""
    training: Matrix
    validation: Matrix

    @property
    def standard_error(self) -> Vector:
        return standard_error(self.validation)

    @property
    def best(self) -> int:
        """The least validation error. Of candidates that differ only by rounding, the simplest."""
        means = self.validation.mean(axis=0)
        return int(np.argmax(means <= means.min() * (1 + 1e-12) + 1e-24 * means[0]))

    @property
    def simplest_good(self) -> int:
        """The simplest candidate within one standard error of the best."""
        means = self.validation.mean(axis=0)
        return int(np.argmax(means <= means[self.best] + self.standard_error[self.best]))


def standard_error(per_fold: Matrix) -> Vector:
    error: Vector = per_fold.std(axis=0, ddof=1) / np.sqrt(len(per_fold))
    return error


def assign_folds(count: int, folds: int, seed: int) -> Indices:
    """The fold of each row."""
    fold_of = np.tile(np.arange(folds), -(-count // folds))[:count]
    np.random.default_rng(seed).shuffle(fold_of)
    return fold_of


def split(design: Design, fold_of: Indices, progress: Progress) -> list[Fold]:
    """One pass in all, unless the terms depend on what each fold learns, as filled blanks do."""
    count, stage = int(fold_of.max()) + 1, "Summarising the folds"
    parts, summaries = [_rows_where(design, fold_of == k) for k in range(count)], []
    mergeable = not design.applies_what_it_learnt()
    if mergeable:
        progress(stage, 0.0)
        summaries = summarise_parts(design, parts, fold_of, portion(progress, stage, 0, 2))
    folds = []
    for k, part in enumerate(parts):
        watch = portion(progress, stage, count + k, 2 * count)
        watch("", 0.0)
        kept = _rows_where(design, fold_of != k).refitted()
        held = replace(part, basis=kept.basis)
        rest = merge(summaries[:k] + summaries[k + 1 :]) if mergeable else summarise(kept, watch)
        unchanged = mergeable and not held.applies_what_it_learnt()
        own = summaries[k] if unchanged else summarise(held, watch)
        folds.append((TrainingRows(kept, rest), TrainingRows(held, own)))
    return folds


def _rows_where(design: Design, mask: Mask) -> Design:
    rows = np.flatnonzero(mask) if design.rows is None else design.rows[mask]
    return replace(design, rows=kept_like(design.target, rows))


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


def optimum_path(
    coordinates: Coordinates,
    criterion: Criterion,
    factors: Vector,
    lambdas: Vector,
    progress: Progress,
) -> tuple[Matrix, Matrix]:
    """The optimum for each λ, as rows of θ and as rows of the weights of (1, centred terms)."""
    cost = criterion.cost(coordinates, factors) if criterion.l1_ratio and lambdas.any() else None
    if isinstance(cost, LassoCost):
        thetas = lasso_path(cost, lambdas, progress)
        return thetas, cost.coordinates.weights(thetas)
    if criterion.loss.is_quadratic:
        return ridge_fits(coordinates, factors, lambdas, progress)
    unit = RowsCost(coordinates, criterion.loss, factors)
    if lambdas.all() and Kernel.suits(unit) and (found := kernel_path(unit, lambdas)) is not None:
        return found, coordinates.weights(found)
    if lambdas.all() and (basis := row_space(coordinates, factors)) is not None:
        few = _within(coordinates, basis)
        shares = optimum_path(few, criterion, np.ones(len(basis)), lambdas, progress)[0]
        shares = shares.reshape(-1, few.size)
        thetas = np.hstack([shares[:, : few.first_slope], few.slopes(shares) @ basis])
        weights = coordinates.weights(thetas)
        return thetas.reshape(len(lambdas), -1), weights.reshape(len(lambdas), -1)
    return rows_path(unit, lambdas, progress)


def validate(
    folds: Sequence[Fold],
    scaling: str,
    criterion: Criterion,
    factors: Vector,
    lambdas: Vector,
    progress: Progress,
) -> Curve:
    """The errors of the optimum for each λ, largest first."""

    def errors_of(fold: Fold, watch: Progress) -> list[Vector]:
        watch("", 0.0)
        # Copies, so that the blocks that they come to hold go when the fold does.
        kept, held = map(copy, fold)
        coordinates = Coordinates(kept, scaling)
        _, fitted = optimum_path(coordinates, criterion, factors, lambdas, watch)
        cost = criterion.cost(coordinates, factors)
        return [cost.mean_losses(rows, fitted, watch) for rows in (kept, held)]

    stage, first = "Cross-validating", folds[0][0]
    is_ridge = criterion.loss.is_quadratic and not (
        criterion.l1_ratio or first.design.basis.products
    )
    if is_ridge and len(lambdas) > 1 and first.factor.size in _WORTH_A_THREAD:
        errors = list(over_blocks(lambda fold: errors_of(fold, silent), folds, progress, stage))
    else:
        errors = [
            errors_of(x, portion(progress, stage, k, len(folds))) for k, x in enumerate(folds)
        ]
    training, validation = criterion.loss.error_factor * np.array(errors).transpose(1, 0, 2)
    return Curve(lambdas, training, validation)


def _within(coordinates: Coordinates, basis: Matrix) -> Coordinates:
    """The same problem, with a term for each row of slopes in the basis."""
    design = coordinates.training.design
    columns = basis @ coordinates.slopes(coordinates.scaled_rows(slice(None))).T
    few = Design.of_numbers(columns, design.targets(), design.intercept)
    return Coordinates(TrainingRows(few, summarise(few)), "none")
