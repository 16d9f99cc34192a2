"""Correct digits, against NIST's certified values and against long decimal arithmetic."""

import json

import numpy as np
import pytest
from pytest import approx

import gdviz
from gdviz.core.exact.squares import compensated
from gdviz.core.rows.scaling import SCALINGS
from tests.core.exact import digits, exact_ridge, parameters

NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
NIST += [f"Wampler{number}" for number in range(1, 6)]
RANDOM = np.random.default_rng(0)
INPUTS = {
    "years": np.arange(1950.0, 2025),
    "narrow": np.linspace(1000, 1001, 80),
    "timestamps": 1.7e12 + 1e3 * np.arange(80),
    "log-spaced": np.logspace(0, 2, 80),
    "six decades": np.logspace(-3, 3, 80),
    "unit": np.linspace(0, 1, 80),
    "skewed and far": 1e6 + np.exp(np.random.default_rng(5).normal(size=80)),
    "outlier": np.append(RANDOM.normal(size=79), 1000),
}


def curve(x):
    return np.sin(5 * (x - x.min()) / np.ptp(x)) + np.random.default_rng(1).normal(0, 0.1, len(x))


def fitted(columns, y, **options):
    """A model that has converged, and whose predictions have the cost that it claims."""
    names = [f"x{index}" for index in range(len(columns))]
    data = dict(zip(names, columns, strict=True))
    model = gdviz.fit(data | {"y": y}, features=names, **options)
    penalty = model.lam * sum(term.theta**2 for term in model.terms)
    squares = np.sum((model.predict(data) - y) ** 2)
    assert model.outcome == "converged"
    assert (squares + penalty) / 2 / len(y) == approx(model.cost, rel=1e-3)
    return model


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("name", NIST)
def test_nist(reference_data, name, scaling):
    certified = json.loads((reference_data / "nist/certified.json").read_text())[name]
    model = gdviz.fit(
        reference_data / "nist" / certified["csv"],
        "y",
        degree=certified["degree"],
        intercept=certified["intercept"],
        scaling=scaling,
    )
    errors = [error for error in model.standard_errors.values() if error is not None]
    assert model.outcome == "converged"
    assert digits(parameters(model), certified["coefficients"]) >= 12
    assert digits(errors, certified["coefficient_sds"]) >= 9
    assert model.metrics["r2"] == approx(float(certified["r_squared"]), abs=1e-9)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    ("name", "degree"),
    [
        *[(name, 8) for name in ("years", "narrow", "timestamps")],
        *[(name, 20) for name in ("years", "narrow", "log-spaced", "unit")],
        ("six decades", 15),
        ("six decades", 17),
        ("skewed and far", 13),
        ("outlier", 6),
    ],
)
def test_hard_polynomials(name, degree, intercept):
    x = INPUTS[name]
    right = exact_ridge([x], curve(x), degree, intercept)
    for scaling in SCALINGS:
        model = fitted([x], curve(x), degree=degree, intercept=intercept, scaling=scaling)
        assert digits(parameters(model), right) >= 12
        assert not any("dependent" in note for note in model.notes)


@pytest.mark.parametrize("intercept", [True, False])
def test_a_polynomial_in_two_variables(intercept):
    a, b = np.random.default_rng(2).uniform([1990, 100], [2020, 101], (120, 2)).T
    model = fitted([a, b], curve(a) + curve(b), degree=6, intercept=intercept)
    assert digits(parameters(model), exact_ridge([a, b], curve(a) + curve(b), 6, intercept)) >= 12


@pytest.mark.parametrize(("name", "intercept"), [("years", True), ("unit", True), ("years", False)])
def test_a_polynomial_on_200_000_rows(name, intercept):
    x, y = INPUTS[name], curve(INPUTS[name])
    model = fitted([np.repeat(x, 2700)], np.repeat(y, 2700), degree=8, intercept=intercept)
    assert digits(parameters(model), exact_ridge([x], y, 8, intercept)) >= 12


@pytest.mark.parametrize("lam", [1e-12, 1e-3, 100.0])
@pytest.mark.parametrize("scaling", ["none", "standard"])
@pytest.mark.parametrize("name", ["years", "narrow", "timestamps"])
def test_penalised_polynomials(name, scaling, lam):
    x = INPUTS[name]
    model = fitted([x], curve(x), degree=8, lam=lam, scaling=scaling)
    assert digits(parameters(model), exact_ridge([x], curve(x), 8, True, lam, scaling)) >= 10


@pytest.mark.parametrize("gap", [1e-4, 1e-8, 1e-12])
def test_nearly_dependent_columns(gap):
    a, b, y = np.random.default_rng(3).normal(size=(3, 100))
    assert digits(parameters(fitted([a, a + gap * b], y)), exact_ridge([a, a + gap * b], y)) >= 12


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("scaling", ["none", "standard"])
def test_more_powers_than_values_get_the_minimum_norm(scaling, intercept):
    x = np.repeat([2000.0, 2005, 2010, 2015, 2020], 4)
    model = fitted([x], curve(x), degree=10, scaling=scaling, intercept=intercept)
    vanishing_penalty = exact_ridge([x], curve(x), 10, intercept, 1e-150, scaling)
    assert digits(parameters(model), vanishing_penalty) >= 9


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("scaling", ["none", "standard"])
def test_powers_of_a_flag_do_not_spoil_the_powers_of_a_year(scaling, intercept):
    x = INPUTS["years"]
    flag, y = np.resize([0.0, 1.0, 1.0], len(x)), curve(x)
    model = fitted([x, flag], y, degree=7, scaling=scaling, intercept=intercept)
    assert any("dependent" in note for note in model.notes)
    assert model.cost < fitted([x], y, degree=7, intercept=intercept).cost


def test_an_optimum_that_float64_cannot_evaluate_is_not_claimed():
    x = INPUTS["outlier"]
    model = gdviz.fit({"x": x, "y": curve(x)}, degree=12)
    assert model.outcome == "stalled" and "Lower the degree" in model.verdict
    assert not any("dependent" in note for note in model.notes)
    assert model.metrics["rmse"] <= gdviz.fit({"x": x, "y": curve(x)}, degree=4).metrics["rmse"]


@pytest.mark.parametrize("lam", [0.0, 1.0])
def test_a_large_well_conditioned_table_is_not_read_again(monkeypatch, lam):
    monkeypatch.setattr(compensated, "exact_block", lambda *_: pytest.fail("a pass in pairs"))
    x = np.random.default_rng(4).normal(5, 2, size=(11, 50_000))
    model = fitted(x[1:], x.sum(axis=0), lam=lam)
    assert parameters(model)[1:] == approx(np.ones(10), abs=0.02)
