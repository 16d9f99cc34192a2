"""k-fold cross-validation. Scaling and filling use each fold's training rows only."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gdviz.core.arrays import Indices, Mask, Matrix, Vector
from gdviz.core.costs import Criterion
from gdviz.core.costs.regression import RegressionCost
from gdviz.core.evaluation.lambda_path import optimum_path
from gdviz.core.losses.loss import Loss
from gdviz.core.numerics.parallel import over_blocks
from gdviz.core.rows.design import Design
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.summary import merge, summarise, summarise_parts
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.progress import Progress, portion, silent
from gdviz.support.scratch import kept_like

# Cells of a summary. Below, Python takes the time. Above, a fold is too long to leave unwatched.
_WORTH_A_THREAD = range(20_000, 4_000_000)
_DEAR_TO_FIT = 300
_NEARLY_FITTED, _CLEARLY_WORSE = 0.1, 1.2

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


def validate(
    folds: Sequence[Fold],
    scaling: str,
    criterion: Criterion,
    factors: Vector,
    lambdas: Vector,
    progress: Progress,
    may_end_early: bool = True,
) -> Curve:
    """The errors of the optimum for each λ, largest first.

    Where they are dear, it leaves out the smallest ones if the first fold shows them to be useless.
    """

    def errors_of(fold: Fold, tried: Vector, watch: Progress, leads: bool = False) -> list[Vector]:
        watch("", 0.0)
        # Copies, so that the blocks that they come to hold go when the fold does.
        kept, held = map(copy, fold)
        cost = criterion.cost(coordinates := Coordinates(kept, scaling), factors)
        is_last = _is_fitting_noise(cost, held) if leads else None
        _, fitted = optimum_path(coordinates, criterion, factors, tried, watch, is_last)
        return [cost.mean_losses(rows, fitted, watch) for rows in (kept, held)]

    stage, first, tried = "Cross-validating", folds[0][0], lambdas
    is_ridge = criterion.loss.is_quadratic and not (
        criterion.l1_ratio or first.design.basis.products
    )
    if is_ridge and len(lambdas) > 1 and first.factor.size in _WORTH_A_THREAD:
        each = partial(errors_of, tried=lambdas, watch=silent)
        errors = list(over_blocks(each, folds, progress, stage))
    else:
        errors, may_end_early = [], may_end_early and _is_worth_ending(first, criterion.loss)
        for k, fold in enumerate(folds):
            watch = portion(progress, stage, k, len(folds))
            errors.append(errors_of(fold, tried, watch, may_end_early and not k))
            tried = tried[: len(errors[0][0])]
    curve = Curve(tried, *criterion.loss.error_factor * np.array(errors).transpose(1, 0, 2))
    if curve.best + 1 == len(tried) < len(lambdas):
        return validate(folds, scaling, criterion, factors, lambdas, progress, may_end_early=False)
    return curve


def _is_worth_ending(rows: TrainingRows, loss: Loss) -> bool:
    """Whether fits are dear, and can match every row. If not, a weak direction may matter yet."""
    if min(rows.count, rows.width * loss.score_count) <= _DEAR_TO_FIT:
        return False
    return bool(rows.width >= rows.count or loss.recession(rows.design.targets()).all())


def _is_fitting_noise(cost: RegressionCost, held: TrainingRows) -> Callable[[Vector], bool]:
    """Of each optimum along a path: whether it nearly fits every row, to the others' harm.

    A smaller λ then has almost nothing left to learn from, and takes longest to solve for.
    """
    errors: list[Vector] = []

    def holds(weights: Vector) -> bool:
        both = (cost.mean_losses(rows, weights[None], silent) for rows in (cost.training, held))
        errors.append(np.concatenate([*both]))
        training, validation = np.transpose(errors)
        fitted = training[-1] < _NEARLY_FITTED * validation[-1]
        harmed = validation[-1] > _CLEARLY_WORSE * validation.min()
        return bool(fitted and harmed)

    return holds
