"""Extreme units, constant and dependent columns, penalties and fits through the origin."""

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import Ridge

import gdviz
from gdviz.core.rows.scaling import SCALINGS
from tests.core.exact import digits, exact_ridge, parameters
from tests.modelling.synthetic import features_of, regression, scaled, table_of

DATA = regression(rows=200, width=2)
A, B, Y = DATA.values()
EXTREMES = {
    "tiny target": (A, B, Y * 1e-9),
    "huge target": (A, B, Y * 1e9),
    "target far from zero": (A, B, Y + 1e9),
    "timestamps": (1.7e12 + np.round(A * 1e3), B, Y),
    "tiny feature": (A * 1e-13, B, Y),
    "sorted": (np.sort(A), B, np.sort(Y)),
    "exact fit": (A, B, 1 + A - 2 * B),
}


@pytest.mark.parametrize("solver", ["normal", "gd", "cg", "bfgs", "lbfgs", "adam"])
@pytest.mark.parametrize("case", EXTREMES)
def test_extreme_units_train_at_the_defaults(case, solver):
    a, b, y = EXTREMES[case]
    model = gdviz.fit({"a": a, "b": b, "y": y}, solver=solver)
    right = exact_ridge([a, b], y)
    assert model.outcome == "converged"
    assert digits(parameters(model), right) > (12 if solver == "normal" else 4)


@pytest.mark.parametrize("solver", ["gd", "cg", "bfgs", "lbfgs"])
@pytest.mark.parametrize("case", EXTREMES)
def test_unscaled_extremes_are_right_or_not_converged(case, solver):
    a, b, y = EXTREMES[case]
    model = gdviz.fit({"a": a, "b": b, "y": y}, solver=solver, scaling="none", max_iter=500)
    assert model.outcome != "converged" or digits(parameters(model), exact_ridge([a, b], y)) > 4


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("lam", [1e-300, 1e-8, 1.0, 1e15, 1e90])
def test_any_lambda_keeps_the_digits_of_a_tiny_feature(lam, scaling):
    model = gdviz.fit({"a": A * 1e-13, "b": B, "y": Y}, lam=lam, scaling=scaling)
    assert digits(parameters(model), exact_ridge([A * 1e-13, B], Y, lam=lam, scaling=scaling)) > 12


@pytest.mark.parametrize("solver", ["normal", "gd", "cg", "bfgs", "lbfgs"])
def test_the_intercept_is_not_penalised(solver):
    data = {"x": [-1, 0, 1], "y": [1001, 1002, 1003]}
    model = gdviz.fit(data, scaling="none", lam=0.1, solver=solver)
    assert parameters(model) == approx([1002, 2 / 2.1], rel=2e-6)


@pytest.mark.parametrize("value", [14.62, 1.0])
def test_a_constant_column_is_left_out_with_a_note(value):
    data = regression(rows=1000)
    for features in (None, ["same", "x1", "x2", "x3"]):
        model = gdviz.fit({"same": np.full(1000, value), **data}, features=features)
        assert model.coefficients == gdviz.fit(data).coefficients
        assert any("same" in note and "constant" in note for note in model.notes)


def test_two_rows_and_a_prediction_for_one():
    model = gdviz.fit({"x": [1.0, 3.0], "y": [2.0, 7.0]})
    assert model.predict({"x": [5.0]}) == approx([12.0])
    assert model.standard_errors == {"(intercept)": None, "x": None}


def shortest_thetas(data, scaling):
    terms = scaled(features_of(data), scaling)[0]
    return np.linalg.pinv(terms - terms.mean(axis=0), rcond=1e-9) @ (data["y"] - data["y"].mean())


@pytest.mark.parametrize("solver", ["normal", "gd", "lbfgs"])
@pytest.mark.parametrize("scaling", SCALINGS)
def test_dependent_columns_get_the_minimum_norm_and_are_named(scaling, solver):
    data = regression()
    data = {"x4": data["x3"] + 2, **data}
    model = gdviz.fit(data, scaling=scaling, solver=solver)
    assert model.outcome == "converged"
    assert [t.theta for t in model.terms] == approx(shortest_thetas(data, scaling), rel=1e-4)
    assert any("dependent: x4 and x3." in note for note in model.notes)
    lacking = [name for name, error in model.standard_errors.items() if error is None]
    assert lacking == ["(intercept)", "x4", "x3"]


def test_timestamps_that_differ_by_a_duration_are_dependent():
    start, duration = 1.7e12 + np.round(A * 1e8), np.round(B * 1e3)
    data = {"start": start, "duration": duration, "end": start + duration, "other": A * B, "y": Y}
    model = gdviz.fit(data)
    assert any("dependent: start, duration and end." in note for note in model.notes)
    fewer = gdviz.fit(data, features=["start", "duration", "other"])
    assert model.predict(data) == approx(fewer.predict(data), abs=1e-6)


@pytest.mark.parametrize("width", [25, 400])
@pytest.mark.parametrize("scaling", ["none", "standard"])
def test_more_columns_than_rows(width, scaling):
    data = regression(rows=15, width=width)
    model = gdviz.fit(data, scaling=scaling)
    assert [t.theta for t in model.terms] == approx(shortest_thetas(data, scaling), abs=1e-9)
    assert any("more terms than rows" in note for note in model.notes)
    peer = Ridge(alpha=2.0).fit(scaled(features_of(data), scaling)[0], data["y"])
    penalised = gdviz.fit(data, scaling=scaling, lam=2.0)
    assert [t.theta for t in penalised.terms] == approx(peer.coef_, abs=1e-9)
    assert gdviz.fit(data, scaling=scaling, solver="cg").outcome == "converged"


@pytest.mark.parametrize("correlation", [0.0, 0.999, 1 - 1e-9])
@pytest.mark.parametrize("lam", [0.0, 2.0])
@pytest.mark.parametrize("rows", [231, 900])
def test_hundreds_of_columns(rows, lam, correlation):
    data = regression(rows=rows, width=220, correlation=correlation)
    peer = Ridge(alpha=lam, solver="svd").fit(scaled(features_of(data), "standard")[0], data["y"])
    thetas = [term.theta for term in gdviz.fit(data, lam=lam).terms]
    assert thetas == approx(peer.coef_, abs=1e-8 * np.abs(peer.coef_).max())


@pytest.mark.parametrize("solver", ["normal", "gd"])
def test_penalty_weights_punish_and_exempt(solver):
    data = regression()
    terms = scaled(features_of(data), "standard")[0]
    right = np.linalg.solve(terms.T @ terms + np.diag([2000, 0, 2]), terms.T @ data["y"])
    model = gdviz.fit(data, lam=2.0, penalties={"x1": 1000, " X2": 0}, solver=solver)
    assert [term.theta for term in model.terms] == approx(right, abs=1e-5)


@pytest.mark.parametrize("lam", [0.0, 3.0])
@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("solver", ["normal", "bfgs"])
def test_without_an_intercept_terms_are_divided_but_not_shifted(solver, scaling, lam):
    x = A + 8
    data = table_of(x[:, None], Y)
    model = gdviz.fit(data, intercept=False, degree=3, scaling=scaling, lam=lam, solver=solver)
    right = exact_ridge([x], Y, 3, intercept=False, lam=lam, scaling=scaling)
    assert (model.outcome, model.intercept) == ("converged", 0)
    assert parameters(model) == approx(right, rel=1e-4)
    assert model.predict({"x1": [0.0, 1.0]}) == approx([0, right.sum()], rel=1e-4, abs=1e-12)


def test_terms_are_named_as_they_are_built():
    town = np.resize(["North", "East", "South"], 200)
    model = gdviz.fit({"a": A, "town": town, "b": B, "y": Y}, degree=2)
    terms = {"a": A, "town=North": town == "North", "town=South": town == "South", "b": B}
    terms |= {"a^2": A * A, "a*b": A * B, "b^2": B * B}
    right = exact_ridge(terms.values(), Y)[1:]
    assert model.coefficients == approx(dict(zip(terms, right, strict=True)))
