"""The estimators with chosen terms."""

import numpy as np
import pytest
from pytest import approx
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from gdviz.sklearn import Classifier, Regressor
from tests.modelling.terms.trips import fit, trips

DATA = trips(200)
X = DATA[["x", "area", "town", "pickup"]]
TERMS = ["spline(area, 3)", "log(x)", "x*town", "weekday(pickup)"]


def test_scikit_learn_cross_validates_to_the_same_error():
    estimator = Regressor(terms=TERMS, log_target=True, limits=(7, 15), lam=2, validate=True)
    folds = PredefinedSplit(np.random.default_rng(0).permutation(np.arange(len(X)) % 5))
    with pytest.warns(UserWarning, match="outside the domain"):
        errors = cross_val_predict(estimator, X, DATA.y, cv=folds) - DATA.y
    assert estimator.fit(X, DATA.y).model_.cv_metrics["mae"] == approx(np.abs(errors).mean())


def test_the_terms_of_formulas_follow_those_of_the_columns():
    terms = ["x0*x1", "spline(x1, 1)"]
    estimator = Classifier(terms=terms).fit(DATA[["x", "bmi"]].to_numpy(), DATA.sold)
    right = fit(DATA, "x*bmi", "spline(bmi, 1)", features=["x"], target="sold").coefficients
    assert [*estimator.term_names_[:3]] == ["x0", "x1", "x0*x1"]
    assert estimator.coef_[0] == approx(np.insert([*right.values()], 1, 0))


def test_a_value_outside_a_domain_is_filled_even_if_training_dropped_them():
    training = DATA[DATA.pickup.dt.month != 7]
    estimator = Regressor(features=["area"], terms=["log(x)", "month(pickup)"], missing="drop")
    model = estimator.fit(training[X.columns], training.y).model_
    row = X[:1].assign(x=-1.0, area=500.0, pickup="2021-07-01")
    used = training[training.x > 0]
    right = used.y.mean() + model.coefficients["area"] * (500 - used.area.mean())
    with pytest.warns(UserWarning):
        assert estimator.predict(row) == approx([right])
