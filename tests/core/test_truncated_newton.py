"""Many penalised terms on more rows than a kernel suits, against scikit-learn."""

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression, PoissonRegressor

from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.costs.rounded_rows import RoundedRows
from gdviz.core.exact.newton.truncated import EXACTLY, TruncatedNewton, truncated_path
from gdviz.core.losses.cross_entropy import CrossEntropy
from gdviz.core.losses.huber import HuberLoss
from gdviz.core.losses.log_loss import LogLoss
from gdviz.core.losses.poisson import PoissonLoss
from gdviz.support.progress import silent
from tests.core.test_paths import unscaled
from tests.core.test_very_wide import coefficients, fit

LOSSES = {"logistic": LogLoss(), "softmax": CrossEntropy(3), "poisson": PoissonLoss()}


def table(task, rows=800, width=180, likeness=0.95):
    """Each column is like the last, so that the Hessian is ill conditioned. One class is rare."""
    random = np.random.default_rng(0)
    x = random.normal(size=(width, rows))
    for j in range(1, width):
        x[j] = likeness * x[j - 1] + np.sqrt(1 - likeness**2) * x[j]
    signal = x[0] - x[width // 2] + random.normal(size=rows)
    classes = np.digitize(signal, [0] if task == "logistic" else [0, 3.5])
    return x.T, 1.0 * (random.poisson(np.exp(signal / 3 + 3)) if task == "poisson" else classes)


def peer(task, x, y, lam, intercept=True):
    options = {"solver": "newton-cholesky", "tol": 1e-14, "fit_intercept": intercept}
    if task == "poisson":
        return PoissonRegressor(alpha=lam / len(y), **options).fit(x, y)
    return LogisticRegression(C=1 / lam, **options).fit(x, y)


def theta_of(found):
    slopes = np.atleast_2d(found.coef_)
    return np.column_stack([found.intercept_, slopes] if found.fit_intercept else [slopes]).ravel()


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("lam", [0.3, 100.0])
@pytest.mark.parametrize("task", LOSSES)
def test_the_optimum_is_that_of_scikit_learn(task, lam, intercept):
    x, y = table(task)
    x = (x + 0.5) * np.geomspace(0.3, 3, x.shape[1])
    cost = RowsCost(unscaled(x.T, y, intercept), LOSSES[task], np.full(x.shape[1], lam))
    assert TruncatedNewton.suits(cost)
    theta, value = TruncatedNewton(cost).optimum(1.0, cost.usual_start, EXACTLY, silent)
    expected = theta_of(peer(task, x, y, lam, intercept))
    assert theta == approx(expected, abs=1e-8 * np.abs(expected).max())
    assert value == approx(cost.values(expected[None])[0], rel=1e-12)


def test_slopes_that_a_huge_lambda_flattens_keep_their_digits():
    x, y = table("poisson")
    found = coefficients(fit(x, y, task="poisson", lam=1e10, scaling="none"))
    expected = peer("poisson", x, y, 1e10).coef_
    assert found[1:] == approx(expected, abs=1e-8 * np.abs(expected).max())


@pytest.mark.parametrize("lam", [1e-6, 1e-4, 1.0])
def test_a_column_and_its_copy_share_their_effect_however_small_the_penalty(lam):
    x, y = table("logistic", rows=2000, width=110)
    x[:, 1] = x[:, 0]
    model = fit(x, y, lam=lam)
    first, second = coefficients(model)[1:3]
    assert model.outcome == "converged" and first == approx(second, rel=1e-6)


def test_a_start_from_other_rows_leaves_nothing_behind():
    x, y = table("logistic", rows=520, width=700)
    cost = RowsCost(unscaled(x.T, y), LogLoss(), np.ones(700))
    starts = cost.usual_start, np.random.default_rng(0).normal(size=701) / 30
    own, other = (TruncatedNewton(cost).optimum(1.0, x, EXACTLY, silent)[0] for x in starts)
    assert other == approx(own, abs=1e-8)


@pytest.mark.parametrize("loss", [*LOSSES.values(), HuberLoss(1.0)], ids=type)
def test_the_rounded_hessian_is_the_hessian(loss):
    x, y = table("logistic" if loss.score_count == 1 else "softmax", rows=50, width=6)
    cost, random = RowsCost(unscaled(x.T, y), loss, np.zeros(6)), np.random.default_rng(1)
    theta, direction = random.normal(size=(2, cost.size)) / 3
    scores = (rows := RoundedRows(cost)).scores(theta)
    assert rows.gradient(scores) == approx(cost.gradient(theta), abs=1e-5)
    assert rows.hessian_at(scores)(direction) == approx(cost.hessian(theta) @ direction, abs=1e-5)


@pytest.mark.parametrize("task", LOSSES)
def test_the_path_has_five_digits_at_each_lambda(task):
    (x, y), lambdas = table(task), np.geomspace(1e5, 0.1, 4)
    unit = RowsCost(unscaled(x.T, y), LOSSES[task], np.ones(x.shape[1]))
    for lam, theta in zip(lambdas, truncated_path(unit, lambdas, silent), strict=True):
        expected = theta_of(peer(task, x, y, lam))
        assert theta == approx(expected, abs=1e-5 * np.abs(expected).max())


def test_the_verdict_says_when_one_step_stands_for_many():
    x, y = table("logistic")
    short, plain = fit(x, y, lam=1.0), fit(x[:, :3], y, lam=1.0)
    assert short.iterations == 1 and "stands for many" in short.verdict
    assert plain.iterations > 3 and "stands for many" not in plain.verdict
