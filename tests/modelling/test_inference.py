import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx

import gdviz
from gdviz.core.evaluation.inference import quantile_95
from gdviz.core.rows.scaling import SCALINGS
from tests.core.exact import parameters
from tests.modelling.synthetic import features_of, houses, two_classes


@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("logistic", [False, True])
def test_errors_intervals_and_p_values_equal_statsmodels(logistic, scaling, intercept, degree):
    data = two_classes() if logistic else houses()
    a, b = features_of(data).T
    terms = np.column_stack([a * 0 + 1] * intercept + [a, b, a * a, a * b, b * b][: 3 * degree - 1])
    peer = sm.Logit(data["y"], terms).fit(disp=0) if logistic else sm.OLS(data["y"], terms).fit()
    model = gdviz.fit(data, scaling=scaling, intercept=intercept, degree=degree)
    errors = np.array([error for error in model.standard_errors.values() if error is not None])
    widths = errors * quantile_95(model.degrees_of_freedom)
    p = model.p_values_of(model.parameters)
    assert parameters(model) == approx(peer.params, rel=1e-6)
    assert errors == approx(peer.bse, rel=1e-6)
    assert parameters(model) + widths == approx(peer.conf_int()[:, 1], rel=1e-5)
    assert p == approx(peer.pvalues, rel=1e-4)


@pytest.mark.parametrize("options", [{"lam": 1.0}, {"solver": "gd", "max_iter": 3}])
def test_there_are_none_away_from_the_unpenalised_optimum(options):
    assert set(gdviz.fit(houses(), **options).standard_errors.values()) == {None}


def test_the_distance_from_the_exact_fit_is_reported():
    early, exact = gdviz.fit(houses(), solver="gd", max_iter=10), gdviz.fit(houses())
    thetas, right = (np.array([term.theta for term in model.terms]) for model in (early, exact))
    assert early.distance == approx(np.abs(thetas - right).max() / np.abs(right).max())
    assert exact.distance == 0
