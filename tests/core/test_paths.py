"""The quick ways to an optimum for many λ, against exact arithmetic and scikit-learn."""

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression, PoissonRegressor

import gdviz
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.exact.lasso.kept_root import KeptRoot
from gdviz.core.exact.newton.chord import Chords
from gdviz.core.exact.squares.precise_path import precise_fits
from gdviz.core.losses.cross_entropy import CrossEntropy
from gdviz.core.losses.huber import HuberLoss
from gdviz.core.losses.log_loss import LogLoss
from gdviz.core.losses.poisson import PoissonLoss
from gdviz.core.numerics import triangular
from gdviz.core.numerics.arrow import arrow_solver, uncoupled
from gdviz.core.rows.design import Design
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.summary import summarise
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.progress import silent
from tests.core.exact import digits, exact_ridge


def unscaled(columns, y, intercept=True, degree=1):
    design = Design.of_numbers(columns, y, intercept, degree)
    return Coordinates(TrainingRows(design, summarise(design)), "none")


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("rows", [8, 40])
def test_unscaled_powers_of_a_timestamp_keep_their_digits_at_every_lambda(rows, intercept):
    random = np.random.default_rng(rows)
    # Whole numbers, so that the powers are held without rounding.
    columns = np.array([1.7e6 + random.integers(10**5, size=rows), random.integers(99, size=rows)])
    y, lambdas = random.normal(size=rows), np.logspace(50, -8, 7)
    coordinates = unscaled(columns, y, intercept, degree=4)
    thetas, _ = precise_fits(coordinates, np.ones(14), lambdas, silent)
    for theta, lam in zip(thetas, lambdas, strict=True):
        assert digits(theta, exact_ridge(columns, y, 4, intercept, lam)) > 12


@pytest.mark.parametrize("loss", [LogLoss(), CrossEntropy(3), PoissonLoss()], ids=type)
def test_chords_follow_the_optimum_as_lambda_falls(loss):
    random = np.random.default_rng(0)
    x = random.normal(size=(6, 2000))
    signal = x[0] - x[1] / 2 + random.logistic(size=2000)
    y = np.digitize(signal, [0, 1][: max(loss.score_count - 1, 1)]).astype(float)
    y = random.poisson(np.exp(2 * x[0])) * 1.0 if isinstance(loss, PoissonLoss) else y
    coordinates, chords, theta = unscaled(x, y), Chords(), None
    for lam in (1e4, 100.0, 0.01):
        cost = RowsCost(coordinates, loss, np.full(6, lam))
        theta = chords.near_optimum(cost, cost.usual_start if theta is None else theta, silent)
        exact = {"solver": "newton-cholesky", "tol": 1e-12}
        peer = LogisticRegression(C=1 / lam, **exact)
        peer = (
            PoissonRegressor(alpha=lam / 2000, **exact) if isinstance(loss, PoissonLoss) else peer
        )
        assert cost.coordinates.slopes(theta) == approx(peer.fit(x.T, y).coef_.ravel(), abs=3e-6)


def test_a_large_mean_does_not_loosen_the_slopes_that_chords_find():
    random = np.random.default_rng(0)
    x = random.normal(size=(3, 2000))
    y, found = x[0] + random.standard_t(2, 2000), []
    for mean in (0, 1e6):
        cost = RowsCost(unscaled(x, y + mean), HuberLoss(1.0), np.ones(3))
        found.append(Chords().near_optimum(cost, np.array([mean, 0.8, 0, 0]), silent)[1:])
    assert found[1] == approx(found[0], abs=1e-5)


def test_chords_give_up_where_there_is_no_optimum():
    x = np.linspace(-1, 1, 50)[None]
    cost = RowsCost(unscaled(x, 1.0 * (x[0] > 0)), LogLoss(), np.zeros(1))
    assert Chords().near_optimum(cost, cost.usual_start, silent) is None


@pytest.mark.parametrize("size", [5, 33, 450])
def test_a_triangle_solves_and_multiplies_as_a_full_matrix_does(size):
    random = np.random.default_rng(size)
    rows, right = random.normal(size=(2 * size, size)), random.normal(size=size)
    triangle = triangular.of_products(products := rows.T @ rows)
    assert np.allclose(triangular.products_of(triangle), products)
    assert triangular.solve_products(triangle, right) == approx(np.linalg.solve(products, right))
    rows[:, -1] = rows[:, 0] + 1e-6 * rows[:, -1]
    assert triangular.of_products(rows.T @ rows) is None


def test_many_steps_at_once_on_many_terms_are_those_of_a_plain_loop():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(400, 260)), random.normal(size=400)
    data = {f"x{index}": column for index, column in enumerate(x.T)} | {"y": y}
    model = gdviz.fit(data, solver="gd", scaling="none", intercept=False, alpha=0.01, max_iter=700)
    theta = np.zeros(260)
    for _ in range(700):
        theta -= 0.01 * (x @ theta - y) @ x / 400
    assert [term.theta for term in model.terms] == approx(theta, abs=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_a_kept_root_stays_the_inverse_as_columns_enter_and_leave(seed):
    random = np.random.default_rng(seed)
    columns = random.normal(size=(40, 90))
    products = np.corrcoef(columns)
    kept, l2 = KeptRoot(products), np.zeros(40)
    for turn in range(30):
        free = np.flatnonzero(random.random(40) < 0.9)
        l2 = random.random(40) if turn == 20 else l2
        expected, among = np.zeros((40, 40)), np.ix_(free, free)
        expected[among] = np.linalg.inv((products + np.diag(l2))[among])
        root = kept.of(free, l2)
        assert root @ root.T == approx(expected, abs=1e-11)
    assert KeptRoot(np.ones((2, 2))).of(np.arange(2), np.zeros(2)) is None


def test_an_arrow_is_solved_like_any_matrix():
    random = np.random.default_rng(0)
    rows = np.hstack([random.normal(size=(300, 3)), np.eye(20)[random.integers(19, size=300)]])
    matrix, added, right = rows.T @ rows, random.random(23), random.normal(size=23)
    apart = uncoupled(matrix)
    assert apart.tolist() == [*range(3, 23)]
    expected = np.linalg.solve(matrix + np.diag(added), right)
    assert arrow_solver(matrix, added, apart)(right) == approx(expected)
    assert arrow_solver(matrix, 0 * added, apart) is None
