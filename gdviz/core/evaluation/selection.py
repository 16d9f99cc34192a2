"""Forward selection: add the input that lowers the training error most, one at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from heapq import nlargest

import numpy as np

from gdviz.core.arrays import Indices, Matrix, Vector, column_norms, or_one
from gdviz.core.costs import Criterion
from gdviz.core.costs.row_blocks import blocks_of
from gdviz.core.evaluation.validation import Curve, Fold
from gdviz.core.exact import solve
from gdviz.core.exact.regression import RegressionReference
from gdviz.core.losses.loss import Loss
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.summary import Summary
from gdviz.core.rows.terms import Term
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.progress import Progress, portion

# Keeps an optimum in existence when some subset of the inputs separates the classes.
_SLIGHT_LAMBDA = 1e-4
_SHORTLIST = 8
# A term with this little left after the chosen ones are taken out of it adds nothing.
_SPENT = 1e-9

_Path = tuple[list[int], list[tuple[float, float]]]
"""The inputs in their order of entry, and the training and validation error after each."""


@dataclass(frozen=True, eq=False)
class Selection:
    order: list[int]
    """The inputs in their order of entry on all the training rows."""
    curve: Curve
    """By number of inputs. Each fold selects afresh, or its errors would be optimistic."""


def select_forward(
    training: TrainingRows, folds: Sequence[Fold], most: int, loss: Loss, progress: Progress
) -> Selection:
    search = _least_squares_path if loss.is_quadratic else partial(_newton_path, loss)
    paths = [
        search(kept, held, most, portion(progress, "Selecting features", index, len(folds) + 1))
        for index, (kept, held) in enumerate([(training, training), *folds])
    ]
    fitted, validation = np.array([errors for _, errors in paths[1:]]).transpose(2, 0, 1)
    return Selection(paths[0][0], Curve(np.arange(1.0, most + 1), fitted, validation))


def _entering(terms: Sequence[Term]) -> Callable[[Sequence[int]], dict[int, list[int]]]:
    """For the inputs chosen so far, the terms that each other input would bring."""
    own: dict[int, list[int]] = {}
    for index, term in enumerate(terms):
        for source in dict.fromkeys(term.inputs):
            own.setdefault(source, []).append(index)
    products = any(len(set(term.inputs)) > 1 for term in terms)

    def entering(chosen: Sequence[int]) -> dict[int, list[int]]:
        taken = set(chosen)
        groups = {source: group for source, group in own.items() if source not in taken}
        if not products:
            return groups
        return {
            source: [i for i in group if set(terms[i].inputs) - taken == {source}]
            for source, group in groups.items()
        }

    return entering


def _least_squares_path(
    kept: TrainingRows, held: TrainingRows, most: int, progress: Progress
) -> _Path:
    """Gram-Schmidt on the training factor, with the left-out rows carried along below it."""
    anchor, other = np.append(kept.anchor, kept.target_anchor), held.summary
    fitted = np.column_stack([kept.factor, kept.target_factor])
    work = np.vstack([fitted, other.factor, np.sqrt(other.count) * (other.mean - anchor)])
    work[:, :-1] /= or_one(column_norms(kept.factor))
    top, spent = len(fitted), np.maximum(_SPENT, 10 * kept.noise)
    entering, order, errors = _entering(kept.design.terms), list[int](), []
    for step in range(most):
        progress("", step / most)
        groups = entering(order)
        gains = _gains(groups, work[:top, :-1], work[:top, -1], spent)
        order.append(max(gains, key=gains.__getitem__))
        for index in groups[order[-1]]:
            size = np.linalg.norm(work[:top, index])
            if size > spent[index]:
                unit = work[:, index] / size
                work -= np.outer(unit, unit[:top] @ work[:top])
        squares = work[:, -1] ** 2
        errors.append((squares[:top].sum() / kept.count, squares[top:].sum() / other.count))
    return order, errors


def _gains(
    groups: dict[int, list[int]], terms: Matrix, residual: Vector, spent: Vector | float
) -> dict[int, float]:
    """How much of the residual's squares each input's terms could explain."""
    left = column_norms(terms)
    alone = np.where(left > spent, (residual @ terms / or_one(left)) ** 2, 0.0).tolist()
    return {
        source: alone[group[0]] if len(group) == 1 else _gain(terms[:, group], residual)
        for source, group in groups.items()
    }


def _gain(terms: Matrix, residual: Vector) -> float:
    basis, values, _ = np.linalg.svd(terms, full_matrices=False)
    return float(np.sum((residual @ basis[:, values > _SPENT]) ** 2))


def _newton_path(
    loss: Loss, kept: TrainingRows, held: TrainingRows, most: int, progress: Progress
) -> _Path:
    entering, order, errors = _entering(kept.design.terms), list[int](), []
    inside: list[int] = []
    known, weights = np.zeros((2, loss.score_count, kept.width + 1))
    for step in range(most):
        watch, groups = portion(progress, "", step, most), entering(order)
        best: tuple[RegressionReference, int, Indices] | None = None
        for source in _shortlist(loss, kept, groups, inside, weights.ravel(), watch):
            terms = np.array(sorted(inside + groups[source]))
            coordinates = Coordinates(with_terms(kept, terms), "standard")
            cost = Criterion(loss).cost(coordinates, np.full(len(terms), _SLIGHT_LAMBDA))
            fit = solve(cost, watch, known[:, np.append(0, terms + 1)[-coordinates.size :]].ravel())
            if best is None or fit.optimum.value < best[0].optimum.value:
                best = fit, source, terms
        assert best is not None
        fit, source, terms = best
        order.append(source)
        inside = terms.tolist()
        columns, by_score = np.append(0, terms + 1), fit.coordinates.by_score
        known[:, columns[-fit.coordinates.single.size :]] = by_score(fit.optimum.theta)
        weights[:, columns] = by_score(fit.optimum.weights)
        fitted, validation = (
            loss.error_factor * fit.cost.mean_losses(rows, fit.optimum.weights[None], progress)[0]
            for rows in (fit.training, with_terms(held, terms))
        )
        errors.append((fitted, validation))
    return order, errors


def _shortlist(
    loss: Loss,
    training: TrainingRows,
    groups: dict[int, list[int]],
    inside: list[int],
    weights: Vector,
    progress: Progress,
) -> list[int]:
    """The inputs worth a fit of their own: of many, those that one Newton step favours most."""
    if len(groups) <= _SHORTLIST:
        return list(groups)
    constant, gains = [0] if training.intercept else [], dict.fromkeys(groups, 0.0)
    for root, residual in blocks_of(training).linearised(loss, weights):
        even = root / or_one(column_norms(root))
        chosen = np.linalg.qr(even[:, constant + [i + 1 for i in inside]])[0]
        even -= chosen @ (chosen.T @ even)
        for source, gain in _gains(groups, even[:, 1:], residual, _SPENT).items():
            gains[source] += gain
    return sorted(nlargest(_SHORTLIST, gains, key=gains.__getitem__))


def with_terms(training: TrainingRows, terms: Indices) -> TrainingRows:
    design, whole, columns = training.design, training.summary, np.append(terms, -1)
    summary = Summary(
        whole.count,
        whole.mean[columns],
        whole.factor[:, columns],
        whole.low[columns],
        whole.high[columns],
    )
    basis = replace(design.basis, terms=tuple(design.terms[i] for i in terms))
    return TrainingRows(replace(design, basis=basis), summary)
