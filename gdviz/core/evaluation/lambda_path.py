"""The optimum for one λ after another, by the method that suits the cost and its shape."""

from collections.abc import Callable, Iterator

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.costs import Criterion
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.costs.lasso import LassoCost
from gdviz.core.exact.lasso.search import lasso_path
from gdviz.core.exact.newton.kernel import Kernel, kernel_path
from gdviz.core.exact.newton.truncated import truncated_path
from gdviz.core.exact.path import rows_path
from gdviz.core.exact.squares.ridge import ridge_fits, row_space
from gdviz.core.rows.design import Design
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.summary import summarise
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.progress import Progress


def optimum_path(
    coordinates: Coordinates,
    criterion: Criterion,
    factors: Vector,
    lambdas: Vector,
    progress: Progress,
    is_last: Callable[[Vector], bool] | None = None,
) -> tuple[Matrix, Matrix]:
    """The optimum for each λ, as rows of θ and as rows of the weights of (1, centred terms).

    It may end early, at weights of which `is_last` holds.
    """
    if not (lambdas.any() and factors.any()):
        criterion = criterion._replace(l1_ratio=0.0)
    if criterion.loss.is_quadratic and not criterion.l1_ratio:
        return ridge_fits(coordinates, factors, lambdas, progress)
    found = []
    for theta, weights in _one_by_one(coordinates, criterion, factors, lambdas, progress):
        found.append((theta, weights))
        if is_last and is_last(weights):
            break
    thetas, weights = map(np.array, zip(*found, strict=True))
    return thetas, weights


def _one_by_one(
    coordinates: Coordinates,
    criterion: Criterion,
    factors: Vector,
    lambdas: Vector,
    progress: Progress,
) -> Iterator[tuple[Vector, Vector]]:
    if isinstance(cost := criterion.cost(coordinates, factors), LassoCost):
        yield from ((x, cost.coordinates.weights(x)) for x in lasso_path(cost, lambdas, progress))
        return
    unit, rest = RowsCost(coordinates, criterion.loss, factors), lambdas
    for theta in truncated_path(unit, lambdas, progress) if lambdas.all() else ():
        yield theta, unit.coordinates.weights(theta)
        rest = rest[1:]
    if len(rest):
        yield from zip(*_by_factorising(unit, criterion, factors, rest, progress), strict=True)


def _by_factorising(
    unit: RowsCost, criterion: Criterion, factors: Vector, lambdas: Vector, progress: Progress
) -> tuple[Matrix, Matrix]:
    coordinates = unit.coordinates.single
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


def _within(coordinates: Coordinates, basis: Matrix) -> Coordinates:
    """The same problem, with a term for each row of slopes in the basis."""
    design = coordinates.training.design
    columns = basis @ coordinates.slopes(coordinates.scaled_rows(slice(None))).T
    few = Design.of_numbers(columns, design.targets(), design.intercept)
    return Coordinates(TrainingRows(few, summarise(few)), "none")
