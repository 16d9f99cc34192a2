"""Huber regression, against SciPy."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import least_squares
from sklearn.linear_model import QuantileRegressor

import gdviz
from tests.core.exact import parameters
from tests.modelling.synthetic import (
    features_of,
    regression,
    run_on,
    scaled,
    solvers_for,
    table_of,
    with_outliers,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
CONVERGING = [name for name in solvers_for("huber") if name != "sgd"]


def fit(data, **options):
    return gdviz.fit(data, "y", task="huber", **options)


def by_scipy(x, y, delta):
    tight = dict.fromkeys(["xtol", "ftol", "gtol"], 1e-15)
    start = np.linalg.lstsq(x, y)[0]
    return least_squares(
        lambda b: x @ b - y, start, lambda _: x.copy(), loss="huber", f_scale=delta, **tight
    ).x


def with_ones(x):
    return np.column_stack([np.ones(len(x)), x])


def with_a_tied_level():
    """Its two rows are far apart, so any effect between them is as good."""
    data = with_outliers(60)
    data["site"] = np.array(["rare"] * 2 + ["common"] * 58)
    data["y"][:2] += [40, 90]
    return data


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("delta", [None, 0.2, 3, 1e6])
@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_scipy(seed, delta, intercept):
    data = with_outliers(seed=seed)
    model, x = fit(data, delta=delta, intercept=intercept), features_of(data)
    expected = by_scipy(with_ones(x) if intercept else x, data["y"], model.delta)
    assert model.outcome == "converged" and model.delta == (delta or model.delta)
    assert [row.coefficient for row in model.parameters] == approx(expected, rel=1e-6)
    sizes = np.abs(model.predict(data) - data["y"])
    losses = np.where(sizes <= model.delta, sizes**2 / 2, model.delta * (sizes - model.delta / 2))
    assert model.cost == approx(losses.mean()) and set(model.standard_errors.values()) == {None}
    assert f"Down-weighted {(sizes > model.delta).sum()} of 120 training rows" in model.notes[-1]


@pytest.mark.parametrize("start", [None, (1e6, -1e6, 0.0, 5.0)])
@pytest.mark.parametrize("delta", [1e-8, 1e-30])
@pytest.mark.parametrize("seed", range(3))
def test_a_tiny_delta_gives_least_absolute_deviations(seed, delta, start):
    data = with_outliers(seed=seed)
    model = fit(data, delta=delta, start=start)
    oracle = QuantileRegressor(alpha=0).fit(features_of(data), data["y"])
    assert model.outcome == "converged"
    assert parameters(model) == approx([oracle.intercept_, *oracle.coef_], abs=1e-6)


@pytest.mark.parametrize("scaling", ["none", "standard"])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_do_not_matter(unit, scaling):
    data, sizes = with_outliers(), np.array([1e-7, 1, 1e8])
    moved = table_of(features_of(data) * sizes + [0, 1e6, 0], (data["y"] + 1e5) * unit)
    model, plain = fit(moved, scaling=scaling), fit(data)
    assert model.outcome == "converged" and model.delta == approx(plain.delta * unit)
    assert parameters(model)[1:] * sizes / unit == approx(parameters(plain)[1:], rel=1e-6)


def test_dependent_terms_predict_the_same():
    data = with_outliers()
    more = data | {"sum": data["x1"] + data["x2"]}
    assert fit(more).predict(more) == approx(fit(data).predict(data))


@pytest.mark.parametrize("delta", [1e-3, 1.0])
@pytest.mark.parametrize("shape", [(200, 3), (30, 80), (300, 100), (120_000, 2)])
def test_the_penalised_optimum_has_no_slope(shape, delta):
    data = with_outliers(*shape)
    model, x = fit(data, lam=0.01, delta=delta), scaled(features_of(data), "standard")[0]
    theta = np.array([row.theta for row in model.parameters])
    pulls = np.clip(theta[0] + x @ theta[1:] - data["y"], -delta, delta)
    assert model.outcome == "converged"
    assert [pulls.sum(), *(pulls @ x + 0.01 * theta[1:])] == approx(0 * theta, abs=1e-5 * delta)


@pytest.mark.parametrize("size", [1e2, 1e6, 1e13])
def test_outliers_inflate_neither_delta_nor_the_fit(size):
    data = regression(400)
    clean = fit(data)
    assert clean.delta == approx(1.345, rel=0.15)
    data["y"][::20] += size
    model = fit(data)
    assert model.outcome == "converged" and model.delta == approx(clean.delta, rel=0.2)
    assert parameters(model) == approx(parameters(clean), abs=0.2)


def test_delta_is_learnt_from_the_training_rows_alone():
    data = with_outliers()
    held = run_on(data, task="huber", holdout=0.4).problem.dataset.held_out.rows
    before = fit(data, holdout=0.4).delta
    data["y"][held] *= 50
    assert fit(data, holdout=0.4).delta == before


@pytest.mark.parametrize("outliers", [0, 1, 6])
def test_delta_is_sound_where_most_residuals_are_zero(outliers):
    x = np.arange(30.0)
    y = 3 + 2 * x
    y[5 : 5 + 4 * outliers : 4] += 1e4
    model = fit({"x": x, "y": y})
    assert model.outcome == "converged" and 0.01 < model.delta < 1
    assert parameters(model) == approx([3, 2], abs=0.2)


def test_a_target_that_is_mostly_zero_has_a_delta():
    data = regression()
    data["y"][:60] = 0
    model = fit(data)
    assert model.outcome == "converged" and model.delta > 0


@pytest.mark.parametrize("table", [with_outliers, with_a_tied_level])
@pytest.mark.parametrize("solver", CONVERGING)
def test_every_solver_converges_at_its_defaults(solver, table):
    model, best = fit(table(), solver=solver), fit(table())
    assert model.outcome == "converged" and model.cost == approx(best.cost, rel=1e-9)


def test_an_optimum_that_is_not_unique_is_noted():
    assert "site=rare" in " ".join(fit(with_a_tied_level()).notes)
    assert "equally well" not in " ".join(fit(with_outliers()).notes)


@pytest.mark.parametrize("delta", [0, -1.0, float("nan"), float("inf")])
def test_a_delta_must_be_above_zero(delta):
    with pytest.raises(gdviz.GdvizError, match="delta"):
        fit(regression(), delta=delta)


def test_delta_is_stored_and_is_for_huber_only(tmp_path):
    model = fit(with_outliers())
    model.save(tmp_path / "model.json")
    assert gdviz.load_model(tmp_path / "model.json").delta == model.delta
    linear = gdviz.fit(with_outliers(), "y", delta=2)
    assert linear.delta is None and "δ has no effect" in linear.notes[0]


def test_a_fit_must_beat_the_median_as_outliers_spoil_the_mean():
    random = np.random.default_rng(0)
    data = {"x": random.normal(size=400), "y": random.normal(size=400)}
    data["y"][::20] += 500
    model = fit(data, validate=True)
    assert model.cv_metrics["mae"] < 0.6 * model.baseline_metrics["mae"]
    by_median = np.abs(data["y"] - np.median(data["y"])).mean()
    assert "better than guessing" in model.verdict
    assert f"guessing the median: {by_median:.4g}" in model.verdict
