import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression

import gdviz
from gdviz.core.costs import row_blocks
from gdviz.core.exact.newton import warm_start
from tests.core.exact import digits, exact_logistic, parameters
from tests.modelling.synthetic import features_of, regression, scaled, solvers_for, two_classes

A, B, Y = two_classes().values()
RARE = (np.arange(len(Y)) == Y.argmax()).astype(float)
SEPARATED = (A + B > 2).astype(float)

HAS_OPTIMUM = {
    "timestamps": ([1.7e12 + np.round(A * 1e3), B], Y, {}),
    "tiny feature": ([A * 1e-13, B], Y, {"lam": 1.0}),
    "no intercept": ([A, B], Y, {"intercept": False}),
    "cubic in years, no intercept": ([2000 + 10 * A], Y, {"intercept": False, "degree": 3}),
    "quintic in years": ([np.round(2000 + 10 * A)], Y, {"degree": 5}),
    "nearly dependent": ([A, A + 1e-7 * B], Y, {}),
    "one pair overlaps": ([np.append(A, [1 - 1e-6, 1 + 1e-6])], np.append(A > 1, [1, 0]), {}),
    "outlier": ([np.append(A, 999_999_999), np.append(B, 0)], np.append(Y, 1), {}),
    "outlier in two": ([np.append(A, 1e9), np.append(B, 1e9)], np.append(Y, 1), {}),
    "wrong outlier": ([np.append(A, 1e9), np.append(B, 0)], np.append(Y, 0), {}),
    "separated, tiny λ": ([A, B], SEPARATED, {"lam": 1e-12}),
    "separated, large units": ([A * 1e9, B], (A > 1).astype(float), {"lam": 1.0}),
    "rare level, tiny λ": ([A, B, RARE], Y, {"lam": 1e-14}),
    "huge λ": ([A, B], Y, {"lam": 1e30}),
}


@pytest.fixture(autouse=True, params=["as it comes", "as on a large table"])
def route(request, monkeypatch):
    if request.param == "as on a large table":
        monkeypatch.setattr(warm_start, "_DEAR_HESSIAN", 0)
        monkeypatch.setattr(row_blocks, "_MOST_CELLS_KEPT", 0)


def fit(columns, y, **options):
    names = [f"x{index}" for index in range(len(columns))]
    return gdviz.fit(dict(zip(names, columns, strict=True)) | {"y": y}, features=names, **options)


@pytest.mark.parametrize("scaling", ["none", "standard"])
@pytest.mark.parametrize("case", HAS_OPTIMUM)
def test_newton_finds_an_optimum_that_exists(case, scaling):
    columns, y, options = HAS_OPTIMUM[case]
    model = fit(columns, y, scaling=scaling, **options)
    assert model.outcome == "converged"
    found = parameters(model)
    assert digits(found, exact_logistic(columns, y, found, scaling=scaling, **options)) > 6


@pytest.mark.parametrize("scaling", ["none", "standard"])
def test_a_polynomial_in_years_predicts_as_one_in_small_numbers_does(scaling):
    x = np.round(10 * A)
    near, far = (fit([x + shift], Y, degree=8, scaling=scaling) for shift in (0, 2000))
    assert far.outcome == "converged"
    assert far.predict({"x0": x + 2000}) == approx(near.predict({"x0": x}), abs=1e-8)


@pytest.mark.parametrize("solver", solvers_for("logistic"))
def test_separable_classes_never_converge(solver):
    model = fit([A, B], SEPARATED, lam=0, solver=solver, max_iter=300)
    assert model.outcome in ("stalled", "iteration_limit")
    assert "no optimum" in model.verdict and "λ" in model.verdict
    assert model.metrics["accuracy"] > 0.95 and model.intercept_error is None


@pytest.mark.parametrize(
    "options", [{"lam": 0}, {"lam": 0, "scaling": "none"}, {"lam": 1, "penalties": {"x2": 0}}]
)
def test_partial_separation_names_its_term(options):
    assert ": x2 can separate" in fit([A, B, RARE], Y, **options).verdict


def test_a_rare_level_is_named():
    town = np.where(RARE, "South", np.resize(["East", "North"], len(Y)))
    assert ": x1=South (1 row, all “1”) can separate" in fit([A, town], Y, lam=0).verdict


def test_a_baseline_that_separates_is_named_and_not_the_other_levels():
    town = np.where(RARE, "Avon", np.resize(["East", "North"], len(Y)))
    assert ": x1=Avon (1 row, all “1”) can separate" in fit([A, town], Y, lam=0).verdict


def test_a_number_that_separates_alone_is_named_alone():
    assert ": x1 can separate" in fit([A, B], (B > 1) * 1.0, lam=0).verdict


def test_ties_on_the_boundary_are_still_separation():
    x = 0.7 + 0.1 * np.array([-3, -2, -1, 0, 0, 1, 2, 3])
    assert "no optimum" in fit([x], np.repeat([0, 1], 4), lam=0).verdict


def test_a_large_table_with_one_row_that_separates_and_then_two_that_do_not():
    a, b, y = two_classes(rows=120_000).values()
    flag = np.zeros(len(y))
    flag[np.flatnonzero(y)[777]] = 1
    assert ": x2 can separate" in fit([a, b, flag], y, lam=0).verdict
    flag[np.flatnonzero(y == 0)[777]] = 1
    model = fit([a, b, flag], y)
    residuals = model.predict({"x0": a, "x1": b, "x2": flag}) - y
    assert model.outcome == "converged"
    assert np.array([a * 0 + 1, a, b, flag]) @ residuals == approx(np.zeros(4), abs=1e-6)


def test_three_positives_in_a_large_table():
    a, b, _ = two_classes(rows=120_000).values()
    y = np.isin(np.arange(len(a)), [5, 7777, 99_999]).astype(float)
    model = fit([a, b], y)
    residuals = model.predict({"x0": a, "x1": b}) - y
    assert model.outcome == "converged"
    assert np.array([a * 0 + 1, a, b]) @ residuals == approx(np.zeros(3), abs=1e-8)


@pytest.mark.parametrize("lam", [0.0, 1.0])
@pytest.mark.parametrize("size", [5, 1e3, 1e20])
def test_newton_converges_from_any_start(size, lam):
    model = fit([A, B], Y, lam=lam, start=[size, -size, size])
    assert model.outcome == "converged"
    assert parameters(model) == approx(parameters(fit([A, B], Y, lam=lam)))


@pytest.mark.parametrize("solver", ["newton", "lbfgs"])
def test_dependent_terms_share_their_coefficient(solver):
    model, single = fit([A, B, B + 2], Y, solver=solver), fit([A, B], Y)
    a, b = single.coefficients.values()
    assert model.outcome == "converged"
    assert [*model.coefficients.values()] == approx([a, b / 2, b / 2], rel=1e-5)
    assert any("dependent: x1 and x2." in note for note in model.notes)


@pytest.mark.parametrize("width", [40, 400])
def test_a_wide_table_separates_and_has_an_optimum_with_lambda(width):
    data = regression(rows=20, width=width) | {"y": Y[:20]}
    assert "no optimum" in gdviz.fit(data, lam=0).verdict
    terms = scaled(features_of(data), "standard")[0]
    peer = LogisticRegression(C=0.5, solver="newton-cg", tol=1e-12).fit(terms, data["y"])
    assert [t.theta for t in gdviz.fit(data, lam=2).terms] == approx(peer.coef_[0], abs=1e-7)


@pytest.mark.parametrize("scaling", ["none", "standard"])
@pytest.mark.parametrize("rows", [120, 600])
def test_nearly_as_many_terms_as_rows_separate(rows, scaling):
    model = gdviz.fit(two_classes(rows=rows, width=450), lam=0, scaling=scaling)
    assert model.outcome == "stalled" and "no optimum" in model.verdict


@pytest.mark.parametrize("labels", [("no", "yes"), (3, 7), (False, True)])
def test_any_two_labels_predict_the_last_in_sorted_order(labels):
    model = gdviz.fit({"a": A, "y": np.where(Y, labels[1], labels[0])}, "y")
    assert model.classes == tuple(map(str, labels))
    assert parameters(model) == approx(parameters(fit([A], Y)))


def test_a_few_measurements_with_two_values_are_not_classes():
    assert gdviz.fit({"x": [1, 2, 3, 5], "y": [3, 7, 3, 7]}).task == "linear"
    assert gdviz.fit({"x": [1, 2, 3, 5], "y": [0, 1, 0, 1]}).task == "logistic"
