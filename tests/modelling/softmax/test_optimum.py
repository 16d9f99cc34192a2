"""Softmax against scikit-learn and statsmodels."""

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss
from statsmodels.discrete.discrete_model import MNLogit

import gdviz
from gdviz.core.evaluation.validation import assign_folds
from gdviz.core.rows.scaling import SCALINGS
from gdviz.modelling.settings import Settings
from tests.modelling.softmax.classes import several_classes
from tests.modelling.synthetic import features_of, run_on, scaled, solvers_for, study_of

DATA = several_classes()


def oracle(x, y, lam, **options):
    strength = 1 / lam if lam else np.inf
    return LogisticRegression(C=strength, solver="newton-cholesky", tol=1e-13, **options).fit(x, y)


def thetas(model):
    return np.reshape([row.theta for row in model.parameters], (len(model.classes), -1))


def awkward(kind):
    if kind == "wide":
        return several_classes(rows=30, width=150)
    data = several_classes(classes=4)
    if kind == "dependent":
        return {"sum": data["x1"] + data["x2"], "copy": data["x3"], **data}
    return data | {"x1": data["x1"] * 1e-7, "x2": data["x2"] * 1e3 + 1.7e9}


@pytest.mark.parametrize("lam", [0.0, 3.0])
@pytest.mark.parametrize("scaling", SCALINGS)
def test_the_optimum_is_scikit_learns(scaling, lam):
    model, x = gdviz.fit(DATA, "y", scaling=scaling, lam=lam), scaled(features_of(DATA), scaling)[0]
    best = oracle(x, DATA["y"], lam)
    assert (model.task, model.outcome, model.classes) == ("softmax", "converged", (*best.classes_,))
    assert thetas(model) == approx(np.column_stack([best.intercept_, best.coef_]), abs=1e-8)
    assert model.predict_proba(DATA) == approx(best.predict_proba(x), abs=1e-9)
    assert list(model.predict(DATA)) == list(best.predict(x))
    assert model.metrics == approx(
        {
            "log_loss": log_loss(DATA["y"], best.predict_proba(x)),
            "accuracy": accuracy_score(DATA["y"], best.predict(x)),
        }
    )
    shares = np.unique(DATA["y"], return_counts=True)[1] / len(x)
    guessing = {"log_loss": -shares @ np.log(shares), "accuracy": shares.max()}
    assert model.baseline_metrics == approx(guessing)


@pytest.mark.parametrize("kind", ["wide", "dependent", "badly scaled"])
def test_awkward_tables_reach_the_same_optimum(kind):
    data = awkward(kind)
    model = gdviz.fit(data, "y", lam=0.5)
    best = oracle(scaled(features_of(data), "standard")[0], data["y"], 0.5)
    assert model.outcome == "converged"
    assert thetas(model) == approx(np.column_stack([best.intercept_, best.coef_]), abs=1e-7)


@pytest.mark.parametrize("scaling", ["none", "standard"])
@pytest.mark.parametrize("kind", ["dependent", "badly scaled"])
def test_without_a_penalty_they_predict_as_the_plain_table_does(kind, scaling):
    model = gdviz.fit(awkward(kind), "y", scaling=scaling)
    plain = several_classes(classes=4)
    expected = oracle(features_of(plain), plain["y"], 0).predict_proba(features_of(plain))
    assert (model.outcome, model.lam) == ("converged", 0)
    assert model.predict_proba(awkward(kind)) == approx(expected, abs=1e-7)


def test_powers_weights_and_no_intercept():
    data = several_classes(width=1)
    model = gdviz.fit(
        data, "y", degree=2, intercept=False, scaling="none", lam=2.0, penalties={"x1": 4}
    )
    best = oracle(
        np.column_stack([data["x1"] / 2, data["x1"] ** 2]), data["y"], 2, fit_intercept=False
    )
    assert thetas(model) == approx(best.coef_ / [2, 1], abs=1e-8)


def test_standard_errors_are_statsmodels_once_the_classes_sum_to_zero():
    model, x = gdviz.fit(DATA, "y"), np.column_stack([np.ones(240), features_of(DATA)])
    fit = MNLogit(np.unique(DATA["y"], return_inverse=True)[1], x).fit(disp=False, tol=1e-12)
    centring = np.kron((np.eye(3) - 1 / 3)[:, 1:], np.eye(4))
    _, coefficients, errors, _ = zip(*model.parameters, strict=True)
    assert coefficients == approx(centring @ fit.params.T.ravel())
    assert errors == approx(np.sqrt(np.diag(centring @ fit.cov_params() @ centring.T)))
    assert model.standard_errors["c01"]["x2"] == errors[6]
    assert model.coefficients["c02"]["(intercept)"] == coefficients[8]
    assert {row.standard_error for row in gdviz.fit(DATA, "y", lam=1.0).parameters} == {None}


def test_two_classes_give_logistic_regression():
    data = several_classes(classes=2)
    softmax, logistic = gdviz.fit(data, "y", task="softmax", lam=2.0), gdviz.fit(data, "y", lam=1.0)
    assert softmax.predict_proba(data) == approx(logistic.predict_proba(data))
    assert logistic.predict_proba(data)[:, 1] == approx(logistic.predict(data))


def test_cross_validation_is_scikit_learn_on_each_fold():
    model, x, y = gdviz.fit(DATA, "y", lam=5.0, validate=True), features_of(DATA), DATA["y"]
    folds, shares = assign_folds(240, model.settings.folds, model.settings.seed), np.empty((240, 3))
    for held in (folds == k for k in set(folds)):
        kept, shift, scale = scaled(x[~held], "standard")
        shares[held] = oracle(kept, y[~held], 5).predict_proba((x[held] - shift) / scale)
    assert model.cv_metrics["log_loss"] == approx(log_loss(y, shares))


def test_the_path_of_a_wide_table_is_the_optimum_for_each_lambda():
    data = awkward("wide")
    grid, path = study_of(data).lambda_path(Settings(target="y"))
    best = oracle(scaled(features_of(data), "standard")[0], data["y"], grid[5])
    assert path[5] == approx(np.column_stack([best.intercept_, best.coef_]).ravel(), abs=1e-7)


def test_forward_selection_finds_the_features_that_matter():
    noise = np.random.default_rng(5).normal(size=(9, 240))
    data = {f"noise{at}": column for at, column in enumerate(noise)} | several_classes(width=2)
    assert set(study_of(data).feature_search(Settings(target="y")).order[:2]) == {"x1", "x2"}


@pytest.mark.parametrize("start", [None, tuple(np.linspace(-1, 2, 12))])
@pytest.mark.parametrize("solver", ["gd", "momentum", "cg", "bfgs", "lbfgs", "newton"])
def test_solvers_converge_to_thetas_that_sum_to_zero(solver, start):
    assert solver in solvers_for("softmax")
    model = gdviz.fit(DATA, "y", solver=solver, start=start)
    assert model.outcome == "converged"
    assert thetas(model) == approx(thetas(gdviz.fit(DATA, "y")), abs=1e-5)


def test_the_hessian_and_the_curvature_are_those_of_the_gradient():
    run = run_on(DATA, lam=2.0, scaling="minmax")
    cost, best, nudges = run.cost, run.reference.optimum.theta, 1e-5 * np.eye(12)
    hessian = np.array([cost.gradient(best + x) - cost.gradient(best - x) for x in nudges]) / 2e-5
    curvature = run.reference.curvature
    assert cost.hessian(best) == approx(hessian, abs=1e-8)
    assert curvature.axes @ hessian @ curvature.axes.T == approx(
        np.diag(curvature.values), abs=1e-6
    )
    assert np.linalg.eigvalsh(cost.hessian(0 * best))[-1] <= run.reference.steepest


@pytest.mark.parametrize("solver", [None, "proximal", "coordinate"])
@pytest.mark.parametrize(("classes", "ratio"), [(3, 1.0), (4, 0.5), (4, 1.0)])
def test_the_lasso_and_the_elastic_net_are_sagas(classes, ratio, solver):
    data = several_classes(120, 5, classes)
    model = gdviz.fit(data, "y", lam=4.0, l1_ratio=ratio, solver=solver)
    x = scaled(features_of(data), "standard")[0]
    saga = LogisticRegression(
        C=1 / 4, l1_ratio=ratio, solver="saga", tol=1e-13, max_iter=10**5, random_state=0
    )
    saga.fit(x, data["y"])
    slopes = thetas(model)[:, 1:]
    assert model.outcome == "converged" and (slopes == 0).any()
    assert model.predict_proba(data) == approx(saga.predict_proba(x), abs=1e-6)
    assert np.abs(slopes).sum() == approx(np.abs(saga.coef_).sum(), rel=1e-5)
    # A term's slopes in an even number of classes can shift together at no L1 cost.
    if classes % 2 or ratio < 1:
        assert slopes == approx(saga.coef_, abs=1e-5) and ((slopes == 0) == (saga.coef_ == 0)).all()


def test_the_path_of_many_parameters_is_near_enough_to_compare():
    data = several_classes(200, 20, 10)
    grid, path = study_of(data).lambda_path(Settings(target="y"))
    for at in (3, len(grid) // 2):
        best = oracle(scaled(features_of(data), "standard")[0], data["y"], grid[at])
        assert path[at] == approx(np.column_stack([best.intercept_, best.coef_]).ravel(), abs=1e-5)


def test_many_parameters_that_fit_every_row_have_no_optimum():
    data = several_classes(100, 70)
    assert gdviz.fit(data, "y", lam=0).outcome == "stalled"
    model = gdviz.fit(data, "y")
    best = oracle(scaled(features_of(data), "standard")[0], data["y"], model.lam)
    assert thetas(model)[:, 1:] == approx(best.coef_, abs=1e-7)
