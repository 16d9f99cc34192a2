"""What happens when the user chooses nothing: the target, convergence and the penalty."""

import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler

import gdviz
from gdviz.core.exact import by_factorisation, by_rows
from gdviz.core.exact.squares import least_squares
from gdviz.core.rows.scaling import SCALINGS
from gdviz.modelling.settings import Settings
from tests.modelling.synthetic import houses, regression, study_of, two_classes

X = np.arange(100.0)
NOISE = np.random.default_rng(0).normal(size=100)
YES_NO = np.resize(["no", "yes", "yes"], 100)


@pytest.mark.parametrize(
    ("columns", "guess"),
    [
        ({"a": X, "b": NOISE}, "b"),
        ({"a": X, " Target ": NOISE, "b": X % 7}, "Target"),
        ({"label": YES_NO, "a": X, "b": NOISE}, "label"),
        ({"outcome": 0 * X, "a": X, "b": NOISE}, "b"),
        ({"a": X, "b": NOISE, "sick": YES_NO}, "sick"),
        ({"a": X, "b": NOISE, "sick": YES_NO, "id": X}, "sick"),
        ({"a": X, "sick": YES_NO, "b": NOISE}, "b"),
        ({"a": X % 7, "b": NOISE, "customer_id": X}, "b"),
        ({"a": X % 7, "b": NOISE, "version": 0 * X}, "b"),
    ],
)
def test_the_target_is_guessed_with_a_note(columns, guess):
    model = gdviz.fit(columns)
    assert model.target == guess and any("is a guess" in note for note in model.notes)
    assert not any("is a guess" in note for note in gdviz.fit(columns, guess).notes)


def test_a_named_feature_is_not_guessed_to_be_the_target():
    assert gdviz.fit({"a": X, "b": NOISE}, features=["b"]).target == "a"


@pytest.mark.parametrize("mean", [0, 1e5, 1.7e9, -1.7e12])
@pytest.mark.parametrize("solver", ["gd", "momentum", "nesterov", "cg", "bfgs", "lbfgs"])
def test_a_large_mean_excuses_nothing(solver, mean):
    y = 2 * X + X % 3
    model = gdviz.fit({"x": X, "y": mean + y}, solver=solver)
    best = mean + np.polyval(np.polyfit(X, y, 1), X)
    assert model.outcome == "converged"
    assert model.predict({"x": X}) == approx(best, abs=max(1e-6 * y.std(), 1e-14 * abs(mean)))


def with_a_rare_level(name):
    data = two_classes(rows=300)
    town = np.resize(["east", "north", "south"], 300).astype(object)
    town[data["y"].argmax()] = name
    return pd.DataFrame(data | {"town": town})


@pytest.mark.parametrize("scaling", SCALINGS)
def test_a_rare_level_is_penalised_alone_and_the_rest_keep_their_errors(scaling):
    data = with_a_rare_level("zoo")
    model = gdviz.fit(data, "y", scaling=scaling)
    peer = smf.logit("y ~ x1 + x2 + town", data[data.town != "zoo"]).fit(disp=0)
    assert (model.outcome, model.lam, [*model.added_penalty]) == ("converged", 1, ["town=zoo"])
    *errors, rare = model.standard_errors.values()
    assert rare is None and errors == approx(peer.bse.iloc[[0, 3, 4, 1, 2]].tolist(), rel=0.02)
    assert any("λ = 1 was added, on town=zoo" in note for note in model.notes)
    # The condition for an optimum, with a unit penalty on the level's effect.
    (row,) = model.predict(data[data.town == "zoo"])
    assert model.coefficients["town=zoo"] == approx(1 - row)


def test_a_rare_baseline_leaves_errors_for_the_numbers_only():
    model = gdviz.fit(with_a_rare_level("avon"), "y")
    assert [name for name, error in model.standard_errors.items() if error] == ["x1", "x2"]
    assert any("town=avon (1 row, all “1”) can separate" in note for note in model.notes)
    assert 0.3 < model.predict({"x1": 1, "x2": 1, "town": "avon"})[0] < 0.8


def test_a_separable_medical_table_predicts_new_rows_as_well_as_scikit_learn():
    table = load_breast_cancer(as_frame=True).frame
    old, new = table[::2], table[1::2]
    assert gdviz.fit(old, lam=0).outcome == "stalled"
    model, scaler = gdviz.fit(old), StandardScaler().fit(old.iloc[:, :-1])
    peer = LogisticRegression(C=1 / model.lam, solver="newton-cholesky", tol=1e-12)
    peer.fit(scaler.transform(old.iloc[:, :-1]), old.target)
    predicted = model.predict(new)
    assert predicted == approx(
        peer.predict_proba(scaler.transform(new.iloc[:, :-1]))[:, 1], abs=1e-8
    )
    assert model.outcome == "converged" and log_loss(new.target, predicted) < 0.15


def test_wide_noise_gets_a_penalty_that_keeps_it_near_a_coin():
    data = regression(rows=60, width=200) | {"y": np.resize([0.0, 1.0], 60)}
    assert gdviz.fit(data, validate=True).cv_metrics["log_loss"] < 0.75


def test_a_cost_with_an_optimum_gets_no_penalty():
    model = gdviz.fit(two_classes())
    assert (model.lam, model.added_penalty) == (0, {})


@pytest.mark.parametrize("make", [houses, two_classes])
def test_terms_outside_a_dependence_keep_their_errors(make):
    data = make()
    first, second = list(data)[:2]
    model, fewer = gdviz.fit(data | {"twice": 2 * data[first]}, "y"), gdviz.fit(data)
    errors = model.standard_errors
    assert errors[first] is errors["twice"] is None
    for name in ("(intercept)", second):
        assert errors[name] == approx(fewer.standard_errors[name], rel=1e-5)


def test_without_an_intercept_the_first_category_keeps_all_its_levels():
    batch, site = np.resize(list("abc"), 100), np.resize(list("uv"), 100)
    y = 2 * X + np.resize([10, 20, 35], 100) + 4 * (site == "v")
    model = gdviz.fit({"batch": batch, "dose": X, "site": site, "y": y}, intercept=False)
    right = {"batch=a": 10, "batch=b": 20, "batch=c": 35, "dose": 2, "site=v": 4}
    assert model.coefficients == approx(right)


@pytest.mark.parametrize("make", [houses, two_classes])
def test_an_exact_run_records_the_time_of_the_solve(make, monkeypatch):
    """On a clock that gains a minute whenever the solve looks at it."""
    minutes = itertools.count(0, 60)
    for module in (least_squares, by_factorisation, by_rows):
        monkeypatch.setattr(module, "perf_counter", lambda: next(minutes))
    study = study_of(make())
    for scaling in SCALINGS:
        assert (np.diff(study.run(Settings(scaling=scaling)).steps.seconds) >= 60).all()
