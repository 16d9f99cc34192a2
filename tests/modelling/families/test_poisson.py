"""Poisson regression, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

import gdviz
from gdviz.modelling.advice.ranges import alpha_range
from gdviz.modelling.advice.remedies import remedies
from gdviz.modelling.advice.verdict import explain
from gdviz.modelling.families import FAMILIES
from gdviz.modelling.settings import Settings
from gdviz.support.progress import silent
from gdviz.tables.frames import from_data
from tests.core.exact import parameters
from tests.modelling.synthetic import (
    counts,
    features_of,
    run_on,
    scaled,
    solvers_for,
    study_of,
    table_of,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
CONVERGING = [name for name in solvers_for("poisson") if name != "sgd"]


def fit(data, target="y", **options):
    return gdviz.fit(data, target, task="poisson", **options)


def glm(x, y):
    return sm.GLM(y, x, sm.families.Poisson()).fit(tol=1e-13)


def with_a_closed_level(rate=200.0, level="shut"):
    data = counts(300, rate=rate)
    data["day"] = np.resize([level, *["open"] * 5, *["fair"] * 4], 300)
    data["y"][data["day"] == level] = 0
    return data


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("rate", [0.1, 3, 700, 1e9])
def test_it_agrees_with_statsmodels(rate, intercept):
    data = counts(400, 3, rate)
    x, y = features_of(data), data["y"]
    model, oracle = fit(data, intercept=intercept), glm(sm.add_constant(x) if intercept else x, y)
    assert model.outcome == "converged"
    assert [row.coefficient for row in model.parameters] == approx(oracle.params, rel=1e-7)
    assert [row.standard_error for row in model.parameters] == approx(oracle.bse, rel=1e-6)
    assert model.predict(data) == approx(oracle.fittedvalues, rel=1e-7)
    assert model.metrics["deviance"] == approx(oracle.deviance / 400, rel=1e-6)
    assert list(model.rate_ratios.values()) == approx(np.exp(oracle.params[-3:]))
    assert model.cost == approx(np.mean(oracle.mu - y * np.log(oracle.mu)), rel=1e-9)


@pytest.mark.parametrize("scaling", ["none", "standard"])
@pytest.mark.parametrize("unit", [1e-12, 0.37, 1e12])
def test_amounts_need_not_be_whole_and_units_do_not_matter(unit, scaling):
    data, sizes = counts(200, 3), np.array([1e-7, 1, 1e8])
    x, y = features_of(data), data["y"]
    model = fit(table_of(x * sizes + [0, 1e6, 0], y * unit), scaling=scaling)
    assert model.outcome == "converged"
    assert parameters(model)[1:] * sizes == approx(glm(sm.add_constant(x), y).params[1:], rel=1e-6)


def test_dependent_terms_predict_the_same_and_have_no_errors():
    data = counts()
    model = fit(data | {"sum": data["x1"] + data["x2"]})
    expected = glm(sm.add_constant(features_of(data)), data["y"]).fittedvalues
    assert model.predict(data | {"sum": data["x1"] + data["x2"]}) == approx(expected)
    assert model.standard_errors["sum"] is None


@pytest.mark.parametrize("shape", [(200, 3), (30, 80), (9000, 50)])
def test_the_penalised_optimum_has_no_slope(shape):
    data = counts(*shape, rate=300)
    model, x = fit(data, lam=40.0), scaled(features_of(data), "standard")[0]
    theta = np.array([row.theta for row in model.parameters])
    excess = np.exp(theta[0] + x @ theta[1:]) - data["y"]
    assert [excess.sum(), *(excess @ x + 40 * theta[1:])] == approx(0 * theta, abs=1e-5)


@pytest.mark.parametrize("start", [None, (0.0, 0.0, 0.0)])
@pytest.mark.parametrize("solver", CONVERGING)
@pytest.mark.parametrize("rate", [0.2, 700])
def test_every_solver_converges_at_its_defaults(rate, solver, start):
    assert (
        run_on(counts(rate=rate), task="poisson", solver=solver, start=start).outcome == "converged"
    )


def test_newton_comes_back_from_a_start_that_overflows():
    assert run_on(counts(), task="poisson", start=(900.0, -500.0, 40.0)).outcome == "converged"


def test_no_band_promises_that_the_cost_always_falls():
    run = run_on(counts(rate=700), task="poisson", solver="gd")
    settles, restless = alpha_range(run).bands
    assert (settles.name, restless.name) == ("can settle", "cannot settle")
    near = tuple(run.reference.optimum.theta + 1e-3)
    for times, converges in [(0.97, True), (1.03, False)]:
        options = {"alpha": times * settles.upto, "start": near, "max_iter": 2000}
        tried = run_on(counts(rate=700), task="poisson", solver="gd", **options)
        assert (tried.outcome == "converged") == converges


@pytest.mark.parametrize("start", [None, (0.0, 0.0, 0.0), (9.0, 2.0, -2.0)])
@pytest.mark.parametrize("solver", ["gd", "momentum"])
def test_the_remedies_for_a_large_alpha_work(solver, start):
    study = study_of(counts(rate=700))
    run = study.fit(Settings(target="y", task="poisson", solver=solver, alpha=0.1, start=start))
    assert run.outcome == "diverged" and "too large" in explain(run)
    cures = remedies(study, run, silent)
    assert {study.fit(cure.settings).outcome for cure in cures} == {"converged"}


@pytest.mark.parametrize("level", ["shut", "closed"])
@pytest.mark.parametrize("rate", [3, 200])
def test_a_level_of_zeros_gets_the_penalty_that_it_needs(rate, level):
    data = with_a_closed_level(rate, level)
    model, shut = fit(data, validate=True), data["day"] == level
    assert model.outcome == "converged" and "x1" not in model.added_penalty
    assert f"day={level} (30 rows, all 0)" in " ".join(model.notes)
    assert model.predict(data)[shut].mean() < 0.08 * rate
    others = fit({name: cells[~shut] for name, cells in data.items()})
    assert model.coefficients["x1"] == approx(others.coefficients["x1"], rel=0.02)
    unpenalised = fit(data, lam=0)
    assert unpenalised.outcome == "stalled" and "counts of zero" in unpenalised.verdict


def test_the_added_penalty_does_not_depend_on_the_unit():
    data = with_a_closed_level()
    small, large = (fit(data | {"y": data["y"] * unit}) for unit in (10, 1e6))
    assert large.predict(data) == approx(small.predict(data) * 1e5, rel=1e-6)


def test_overdispersion_is_noted_only_where_it_is():
    data = counts(2000, rate=50)
    assert "standard errors" not in " ".join(fit(data).notes)
    data["y"] *= 9
    oracle = glm(sm.add_constant(features_of(data)), data["y"])
    dispersion = oracle.deviance / oracle.df_resid
    (note,) = fit(data).notes
    assert f"is {dispersion:.3g} per" in note and f"by about {dispersion**0.5:.2g}" in note


def test_a_negative_count_is_refused_by_its_row():
    data = counts()
    data["y"][[6, 20]] = -3
    with pytest.raises(gdviz.GdvizError, match="-3 in row 7, and is negative in 1 more row"):
        fit(data)
    assert fit(data, missing_values=[-3]).rows_used == len(data["y"]) - 2


@pytest.mark.parametrize(
    ("values", "suggested"),
    [
        (counts()["y"], True),
        (counts()["y"] + 0.5, False),
        (counts()["y"] - 1, False),
        (counts()["y"] + 1990, False),
        (counts()["y"] % 2, False),
    ],
)
def test_it_is_suggested_for_counts_but_never_chosen(values, suggested):
    data = counts() | {"y": values}
    assert bool(FAMILIES["poisson"].suggestion(from_data(data).column("y"))) == suggested
    assert gdviz.fit(data, "y").task != "poisson"


@pytest.mark.parametrize("solver", CONVERGING)
def test_bike_rentals_by_every_solver(reference_data, solver):
    path = reference_data / "real" / "SeoulBikeData.csv"
    model = fit(path, "Rented Bike Count", solver=solver)
    assert model.outcome == "converged" and model.predict(path).min() > 0


def test_bike_rentals_agree_with_statsmodels(reference_data):
    frame = pd.read_csv(reference_data / "real" / "SeoulBikeData.csv", encoding="latin-1")
    frame = frame.drop(columns=["Date", "Functioning Day"])
    model, y = fit(frame, "Rented Bike Count"), frame.pop("Rented Bike Count")
    oracle = glm(sm.add_constant(pd.get_dummies(frame, drop_first=True).astype(float)), y)
    assert parameters(model) == approx(oracle.params.to_numpy(), rel=1e-8)
    assert list(model.standard_errors.values()) == approx(oracle.bse.to_numpy(), rel=1e-6)


def test_a_prediction_that_overflows_is_none_and_says_so():
    model = fit({"x": [0, 1, 2, 3], "y": np.exp([0, 1, 2, 3])})
    with pytest.warns(UserWarning, match="1 of 2 rows could not be scored, because of overflow"):
        predictions = model.predict({"x": np.array([705.0, 715.0])})
    assert np.log(predictions[0]) == approx(705) and np.isnan(predictions[1])


@pytest.mark.parametrize(("lam", "cause"), [(1e-3, "Rates of very"), (None, "Correlated terms")])
def test_a_valley_is_blamed_on_correlation_only_if_it_runs_along_it(lam, cause):
    data = with_a_closed_level()
    twin = data["x1"] + np.random.default_rng(0).normal(0, 1e-3 * data["x1"].std(), 300)
    run = run_on(data | {"twin": twin}, task="poisson", solver="gd", lam=lam, max_iter=50)
    flattest = run.problem.parameter_names[np.abs(run.reference.curvature.axes[-1]).argmax()]
    assert (flattest in ("x1", "twin")) == (cause == "Correlated terms")
    assert cause in explain(run)
