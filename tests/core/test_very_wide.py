"""Far more terms than rows, against scikit-learn and plain NumPy."""

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression, PoissonRegressor

import gdviz
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.curvature import Curvature, WideCurvature
from gdviz.core.evaluation.validation import assign_folds
from gdviz.core.exact.newton.kernel import kernel_path
from gdviz.core.losses.log_loss import LogLoss
from gdviz.modelling.advice.appraisal import appraise
from gdviz.modelling.advice.remedies import model_remedies
from gdviz.modelling.runs.errors import errors_of_optimum
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.progress import silent
from gdviz.tables.frames import from_data
from tests.core.test_paths import unscaled

ROWS, WIDTH = 30, 560


def wide_table(seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(ROWS, WIDTH)) + random.normal(size=(ROWS, 1))
    return x, x[:, :5].sum(axis=1) / 3 + random.normal(size=ROWS)


def fit(x, y, **options):
    return gdviz.fit({f"x{j}": column for j, column in enumerate(x.T)} | {"y": y}, **options)


def coefficients(model):
    return np.array([model.intercept, *(term.coefficient for term in model.terms)])


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("lam", [1e-4, 1.0, 1e4])
@pytest.mark.parametrize("task", ["logistic", "poisson"])
def test_a_penalised_optimum_is_that_of_scikit_learn(task, lam, intercept):
    x, y = wide_table()
    options = {"solver": "newton-cholesky", "tol": 1e-14, "fit_intercept": intercept}
    if task == "logistic":
        y, peer = 1.0 * (y > 0), LogisticRegression(C=1 / lam, **options)
    else:
        y, peer = np.exp(y / 2 + 2).round(), PoissonRegressor(alpha=lam / ROWS, **options)
    model = fit(x, y, task=task, lam=lam, scaling="none", intercept=intercept)
    expected = np.append(peer.fit(x, y).intercept_, peer.coef_)
    assert model.outcome == "converged"
    assert coefficients(model) == approx(expected, abs=1e-7 * np.abs(expected).max())


@pytest.mark.parametrize("scaling", ["standard", "minmax", "none"])
def test_the_gradient_vanishes_with_offsets_uneven_scales_and_rows_that_disagree(scaling):
    x, y = wide_table(1)
    x = (x + 1000 * (np.arange(WIDTH) % 2)) * np.geomspace(1e-3, 1e3, WIDTH)
    y = 1.0 * (y > 0)
    x[1], y[1] = x[0], 1 - y[0]
    model = fit(x, y, lam=0.01, scaling=scaling)
    theta, scale = np.array([(term.theta, term.scale) for term in model.terms]).T
    found, centred = coefficients(model), (x - x.mean(axis=0)) / scale
    residuals = 1 / (1 + np.exp(-found[0] - x @ found[1:])) - y
    assert residuals.sum() == approx(0, abs=1e-9)
    assert (residuals @ centred + 0.01 * theta) / centred.std(axis=0) == approx(0, abs=1e-8)


def test_the_path_has_the_optimum_for_each_lambda():
    x, y = wide_table()
    y, lambdas = 1.0 * (y > 0), np.geomspace(1e4, 0.01, 5)
    thetas = kernel_path(RowsCost(unscaled(x.T, y), LogLoss(), np.ones(WIDTH)), lambdas)
    for lam, theta in zip(lambdas, thetas, strict=True):
        peer = LogisticRegression(C=1 / lam, solver="newton-cholesky", tol=1e-14).fit(x, y)
        assert theta == approx(np.append(peer.intercept_, peer.coef_), abs=1e-7)


@pytest.mark.parametrize("lam", [1e-7, 1e-3, 10.0])
@pytest.mark.parametrize("repeats", [False, True])
def test_ridge_is_that_of_the_singular_values(lam, repeats):
    x, y = wide_table()
    x[1] = x[0] if repeats else x[1]
    left, values, right = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    values[values < 1e-10] = 0.0
    slopes = (y - y.mean()) @ left * values / (values**2 + lam) @ right
    found = coefficients(fit(x, y, lam=lam, scaling="none"))
    assert found == approx(np.append(y.mean() - x.mean(axis=0) @ slopes, slopes), abs=1e-11)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("lam", [0.0, 3.0])
def test_descent_takes_the_steps_of_a_plain_loop(lam, intercept):
    x, y = wide_table()
    options = {"solver": "gd", "alpha": 1e-4, "max_iter": 500, "scaling": "none"}
    model = fit(x, y, lam=lam, intercept=intercept, **options)
    rows, theta = np.column_stack([np.full(ROWS, float(intercept)), x]), np.zeros(WIDTH + 1)
    for _ in range(500):
        theta -= 1e-4 * ((rows @ theta - y) @ rows + lam * np.append(0, theta[1:])) / ROWS
    assert coefficients(model) == approx(theta, abs=1e-13)


@pytest.mark.parametrize("lam", [0.0, 3.0])
@pytest.mark.parametrize("rows", [320, 341, 900])
def test_so_does_descent_that_overshoots_on_as_many_rows_as_terms_or_more(rows, lam):
    random = np.random.default_rng(rows)
    x = (random.normal(size=(rows, 340)) + random.normal(size=(rows, 1))) * np.geomspace(1, 30, 340)
    y, terms = random.normal(size=rows), np.column_stack([np.ones(rows), x])
    hessian = (terms.T @ terms + lam * np.diag(np.arange(341) > 0)) / rows
    alpha, theta = 1.9 / np.linalg.eigvalsh(hessian)[-1], np.zeros(341)
    model = fit(x, y, lam=lam, solver="gd", alpha=alpha, max_iter=500, scaling="none")
    for _ in range(500):
        theta -= alpha * (hessian @ theta - y @ terms / rows)
    assert coefficients(model) == approx(theta, abs=1e-10 * np.abs(theta).max())


def test_the_least_curvature_of_a_square_table_keeps_five_digits():
    root = np.random.default_rng(0).normal(size=(320, 320)) * np.geomspace(1, 300, 320)
    expected = np.linalg.svdvals(root) ** 2
    assert 1e9 < expected[0] / expected[-1] < 1e11
    assert Curvature.of_root(root, 320).values == approx(expected, rel=1e-5)


@pytest.mark.parametrize("first", [0.0, 0.2])
def test_the_curvature_is_that_of_the_whole_hessian(first):
    root, error = wide_table()[0] / 30, np.cos(np.arange(WIDTH))
    penalty = np.append(first, np.full(WIDTH - 1, 0.2))
    hessian, found = root.T @ root + np.diag(penalty), WideCurvature(root, penalty)
    assert found.values == approx(np.linalg.eigvalsh(hessian)[::-1])
    assert np.abs(found.axes.T * found.values @ found.axes - hessian).max() < 1e-12
    left = np.linalg.matrix_power(np.eye(WIDTH) - 0.01 * hessian, 8) @ error
    assert found.after(8, 0.01, error) == approx(left)


@pytest.mark.parametrize("task", ["linear", "huber", "logistic", "poisson", "softmax"])
def test_a_fold_learns_nothing_from_its_held_out_rows(task):
    """The target is noise, which the fit passes through. Each fold is fitted afresh here."""
    x, _ = wide_table()
    y = np.random.default_rng(3).permutation(ROWS) % (2 if task == "logistic" else 3)
    x, options = (
        x[:, :380],
        {"task": task, "lam": 1.0} | ({"delta": 0.1} if task == "huber" else {}),
    )
    found, fold_of = fit(x, y, validate=True, **options).cv_metrics, assign_folds(ROWS, 5, 0)
    predicted = np.empty(ROWS)
    for held in (fold_of == fold for fold in range(5)):
        new = {f"x{j}": column for j, column in enumerate(x[held].T)}
        scored = fit(x[~held], y[~held], **options).predict(new)
        predicted[held] = np.round(scored) if task == "logistic" else scored
    if "accuracy" in found:
        assert found["accuracy"] == approx(np.mean(predicted == y))
    else:
        assert found["rmse"] == approx(np.sqrt(np.mean((predicted - y) ** 2)))


@pytest.mark.parametrize("rows", [ROWS, 900])
def test_softmax_with_many_coefficients_is_that_of_scikit_learn(rows):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, 180)) + random.normal(size=(rows, 1))
    y = (x[:, :3] + random.gumbel(size=(rows, 3))).argmax(axis=1)
    model = fit(x, y, task="softmax", lam=2.0, scaling="none")
    peer = LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-14).fit(x, y)
    found = [[term.coefficient for term in score.terms] for score in model.class_scores]
    assert model.outcome == "converged" and found == approx(peer.coef_, abs=1e-9)


def test_classes_that_so_many_terms_always_separate_get_a_penalty_and_no_standard_errors():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(150, 400)), random.integers(2, size=150)
    model = fit(x, y)
    assert model.outcome == "converged" and len(model.added_penalty) == 400
    peer = LogisticRegression(C=1 / model.lam, solver="newton-cholesky", tol=1e-14)
    assert [term.theta for term in model.terms] == approx(peer.fit(x / x.std(axis=0), y).coef_[0])
    assert not any(term.standard_error for term in model.terms)
    assert fit(x, y, lam=0).outcome != "converged"


def test_the_lasso_is_offered_where_ridge_overfits_and_predicts_better():
    x = np.random.default_rng(0).normal(size=(80, 300))
    data = {f"x{j}": column for j, column in enumerate(x.T)} | {"y": 1.0 * (x[:, 0] > x[:, 1])}
    run = (study := Study(from_data(data))).fit(Settings())
    errors = errors_of_optimum(run.problem, silent)
    appraisal = appraise(run.problem, errors)
    (remedy,) = model_remedies(run, appraisal)
    assert remedy.label == "Try the lasso" and "Try the lasso, fewer" in appraisal.warning
    lasso = errors_of_optimum(study.problem(remedy.settings), silent)
    assert lasso.cross_validated["log_loss"] < errors.cross_validated["log_loss"] / 2
