import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx

import gdviz
from tests.modelling.explaining.homes import MODELS, homes

DATA = homes()


def errors(model):
    return [row.standard_error for row in model.parameters]


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("price ~ town + area", {"features": ["town", "area"]}),
        ("price ~ area + year - 1", {"features": ["area", "year"], "intercept": False}),
        ("price ~ year + I(year**2)", {"features": "year", "degree": 2, "scaling": "none"}),
    ],
)
def test_least_squares_has_statsmodels_hc3(formula, options):
    model = gdviz.fit(DATA, "price", robust_errors=True, **options)
    peer = smf.ols(formula, DATA).fit(cov_type="HC3", use_t=True)
    assert errors(model) == approx(peer.bse.tolist(), rel=1e-5)
    assert model.p_values_of(model.parameters) == approx(peer.pvalues.tolist(), rel=1e-3)
    assert any("HC3" in note for note in model.notes)


@pytest.mark.parametrize(("target", "task"), [("dear", "logistic"), ("visits", "poisson")])
def test_a_likelihood_has_the_sandwich_with_leverages(target, task):
    y = DATA.visits if task == "poisson" else 1.0 * (DATA.dear == "yes")
    x, family = sm.add_constant(DATA[["area", "rooms"]].to_numpy()), sm.families.Binomial()
    peer = sm.GLM(y, x, sm.families.Poisson() if task == "poisson" else family).fit(tol=1e-12)
    moves = x * (peer.resid_response / (1 - peer.get_hat_matrix_diag())).to_numpy()[:, None]
    moves = moves @ peer.cov_params().to_numpy()
    model = gdviz.fit(DATA, target, features=["area", "rooms"], task=task, robust_errors=True)
    assert errors(model) == approx(np.linalg.norm(moves, axis=0), rel=1e-5)


def test_softmax_is_near_the_jackknife():
    data, options = DATA, {"target": "band", "features": "area"}
    whole = gdviz.fit(data, robust_errors=True, **options)
    fits = [gdviz.fit(data.drop(row), **options) for row in data.index]
    moves = [[x.coefficient for x in fit.parameters] for fit in fits]
    moves -= np.array([x.coefficient for x in whole.parameters])
    assert errors(whole) == approx(np.linalg.norm(moves, axis=0), rel=0.03)


def test_a_level_with_one_row_has_none_and_leaves_the_others_alone():
    data = DATA.assign(town=["Solo", *DATA.town[1:]])
    with_it, without = (
        gdviz.fit(rows, "price", features=["area", "town"], robust_errors=True).standard_errors
        for rows in (data, data[1:])
    )
    assert with_it.pop("town=Solo") is None and with_it == approx(without)


@pytest.mark.parametrize("name", ["cubic", "huber"])
def test_a_model_without_standard_errors_says_so(name):
    model = gdviz.fit(DATA, robust_errors=True, **MODELS[name])
    assert not model.has_standard_errors and "no standard errors" in model.notes[-1]
