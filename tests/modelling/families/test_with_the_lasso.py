"""The L1 penalty on the Poisson and Huber losses."""

import numpy as np
import pytest
from glum import GeneralizedLinearRegressor
from pytest import approx

import gdviz
from tests.modelling.synthetic import counts, features_of, scaled, with_outliers

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def theta_of(model):
    return np.array([row.theta for row in model.parameters])


@pytest.mark.parametrize("ratio", [1.0, 0.5])
@pytest.mark.parametrize(("shape", "rate"), [((200, 9), 3), ((200, 9), 700), ((40, 90), 30)])
def test_poisson_agrees_with_glum(shape, rate, ratio):
    data, lam = counts(*shape, rate), 0.1 * rate * shape[0]
    model = gdviz.fit(data, "y", task="poisson", lam=lam, l1_ratio=ratio)
    peer = GeneralizedLinearRegressor(
        family="poisson", alpha=lam / shape[0], l1_ratio=ratio, gradient_tol=1e-10
    ).fit(scaled(features_of(data), "standard")[0], data["y"])
    assert model.outcome == "converged" and not peer.coef_.all()
    assert theta_of(model) == approx([peer.intercept_, *peer.coef_], abs=1e-6)
    assert list(theta_of(model)[1:] == 0) == list(peer.coef_ == 0)


@pytest.mark.parametrize("delta", [1.0, 1e-3, 1e-7])
@pytest.mark.parametrize("shape", [(200, 9), (40, 90), (3000, 15)])
def test_huber_meets_the_conditions_for_an_optimum(shape, delta):
    data, lam = with_outliers(*shape), 0.1 * delta * shape[0]
    model = gdviz.fit(data, "y", task="huber", delta=delta, lam=lam, l1_ratio=1)
    theta, x = theta_of(model), scaled(features_of(data), "standard")[0]
    pulls = np.clip(data["y"] - theta[0] - x @ theta[1:], -delta, delta) / lam
    used = theta[1:] != 0
    assert model.outcome == "converged" and used.any() and not used.all()
    assert [pulls.sum(), *(pulls @ x)[used]] == approx([0, *np.sign(theta[1:][used])], abs=1e-6)
    assert np.abs(pulls @ x)[~used].max() <= 1


@pytest.mark.parametrize("solver", ["proximal", "coordinate"])
@pytest.mark.parametrize(
    ("task", "data", "lam"),
    [("poisson", counts(200, 5, 700), 9000.0), ("huber", with_outliers(200, 5), 80.0)],
)
def test_the_solvers_for_kinks_converge(task, data, lam, solver):
    model = gdviz.fit(data, "y", task=task, lam=lam, l1_ratio=1, solver=solver)
    assert model.outcome == "converged" and not theta_of(model).all()
