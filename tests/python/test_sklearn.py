import inspect
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from pytest import approx
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import gdviz
from gdviz.modelling.settings import SETTINGS
from gdviz.sklearn import Classifier, Regressor
from tests.modelling.synthetic import features_of, regression, two_classes

DATA = regression()
X, Y = features_of(DATA), DATA["y"]


def messy(rows=90):
    random = np.random.default_rng(0)
    area, town = random.uniform(40, 200, rows), random.choice(["North", "South", "None"], rows)
    price = 2 * area + 30 * (town == "South") + random.normal(0, 10, rows)
    columns = {"area": area.tolist(), "town": town.tolist()}
    columns["area"][3] = columns["town"][5] = None
    return columns, price


@pytest.mark.filterwarnings("ignore:alpha is a learning rate")
@parametrize_with_checks([Regressor(), Classifier()])
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [Regressor, Classifier])
def test_column_names_are_checked(kind):
    check_dataframe_column_names_consistency(kind.__name__, kind())


def test_the_parameters_are_the_keywords_of_fit():
    options = {name for name, setting in SETTINGS.items() if setting.is_option} - {"target"}
    parameters = Regressor().get_params()
    assert options < set(parameters) == set(inspect.signature(Classifier).parameters)
    assert gdviz.fit(DATA, "y", **parameters).outcome == "converged"
    assert repr(clone(Regressor(lam=2, l1_ratio=1))) == "Regressor(l1_ratio=1, lam=2)"
    with pytest.raises(TypeError, match="lamda"):
        Regressor(lamda=1)
    with pytest.raises(gdviz.GdvizError, match="use Classifier"):
        Regressor(task="logistic").fit(X, Y)


@pytest.mark.parametrize(
    ("options", "peer"),
    [
        ({}, LinearRegression()),
        ({"lam": 5}, Ridge(5)),
        ({"lam": 40, "l1_ratio": 0.7}, ElasticNet(40 / len(Y), l1_ratio=0.7, tol=1e-12)),
    ],
)
def test_regression_equals_scikit_learn(options, peer):
    ours, _ = Regressor(scaling="none", **options).fit(X, Y), peer.fit(X, Y)
    assert ours.coef_ == approx(peer.coef_) and ours.intercept_ == approx(peer.intercept_)
    assert ours.predict(X) == approx(peer.predict(X))


@pytest.mark.parametrize(
    ("labels", "task"),
    [
        (np.array([10, 2], np.int8), "auto"),
        (np.array([True, False]), "softmax"),
        (np.array([10.0, -2.0, 9.0]), "auto"),
        (np.array(["b", "", "NA", "B "], object), "auto"),
    ],
)
def test_classes_keep_their_labels_and_equal_scikit_learn(labels, task):
    y = labels[np.argsort(np.argsort(Y)) * len(labels) // len(Y)]
    ours = Classifier(lam=1, scaling="none", task=task).fit(X, y)
    # Softmax shares the log-odds between two scores, which halves their penalty.
    peer = LogisticRegression(C=2 if task == "softmax" else 1, solver="newton-cg", tol=1e-12)
    peer.fit(X, y)
    assert ours.predict(X).dtype == ours.classes_.dtype == y.dtype
    assert list(ours.classes_) == list(peer.classes_)
    assert list(ours.predict(X)) == list(peer.predict(X))
    for name in ("coef_", "intercept_"):
        assert getattr(ours, name) == approx(getattr(peer, name), abs=1e-6)
    for name in ("predict_proba", "predict_log_proba", "decision_function"):
        assert getattr(ours, name)(X) == approx(getattr(peer, name)(X), abs=1e-6)


@pytest.mark.parametrize(
    ("labels", "dtype", "kind"),
    [([1, 0], "Int64", "i"), ([1, 0], "boolean", "b"), ("ab", "string", "O")],
)
def test_nullable_labels_keep_their_type_and_may_have_no_blanks(labels, dtype, kind):
    y = pd.Series([*labels] * 40, dtype=dtype)
    assert Classifier().fit(X, y).predict(X).dtype.kind == kind
    with pytest.raises(ValueError, match=r"y has blanks|y contains NaN"):
        Classifier().fit(X, y.shift())


@pytest.mark.parametrize(
    "form",
    [
        pd.DataFrame,
        pl.DataFrame,
        lambda columns: pd.DataFrame(columns).convert_dtypes(),
        lambda columns: pd.DataFrame(columns).astype({"town": "category"}),
        lambda columns: pd.DataFrame(columns).to_numpy(),
        lambda columns: [list(row) for row in zip(*columns.values(), strict=True)],
    ],
)
def test_text_and_blanks_give_the_model_of_fit(form):
    columns, price = messy()
    ours = Regressor().fit(form(columns), price)
    right = gdviz.fit({**columns, "y": price}, "y", missing="fill")
    assert ours.coef_ == approx(list(right.coefficients.values()))
    assert ours.predict(form(columns)) == approx(right.predict(columns))
    # pandas is not suspected of having blanked the level None.
    assert ours.predict(form({"area": [50.0], "town": [None]})) == approx(
        right.predict({"area": 50, "town": None})
    )


@pytest.mark.parametrize("missing", ["fill", "mean", "drop"])
def test_every_row_gets_a_prediction(missing):
    columns, price = messy()
    frame = pd.DataFrame(columns).assign(price=price).dropna()
    ours = Regressor(missing=missing).fit(frame[["area", "town"]], frame["price"])
    with pytest.warns(UserWarning) as caught:
        found = ours.predict(pd.DataFrame({"area": [None, 1e308], "town": ["East", "North"]}))
    # Least squares passes through the means.
    assert found == approx(frame["price"].mean())
    assert str(caught[-1].message) == "Rows that could not be scored got the training mean."
    assert (ours.model_.target, list(ours.feature_names_in_)) == ("price", ["area", "town"])


def test_numbers_are_never_left_out_and_keep_their_places():
    rows = np.arange(len(Y))
    frame = pd.DataFrame({"id": rows, "one": 1.0, "day": 20240101 + rows % 28, "y": X[:, 0]})
    ours, peer = Regressor().fit(frame, Y), LinearRegression().fit(frame, Y)
    assert ours.coef_ == approx(peer.coef_, abs=1e-9)
    assert list(ours.term_names_) == list(frame.columns)
    sparse = Regressor().fit(frame.assign(y=frame["y"].where(rows < 9)), Y)
    assert list(sparse.term_names_[-2:]) == ["y", "y=(missing)"]


def test_text_that_is_left_out_is_warned_of():
    frame = pd.DataFrame({"x": X[:, 0], "name": [f"n{row}x" for row in range(len(Y))]})
    with pytest.warns(UserWarning, match="Left out name: it is an identifier"):
        assert Regressor().fit(frame, Y).coef_[1] == 0


def test_counts_and_outliers():
    counts = np.random.default_rng(0).poisson(np.exp(X[:, 0] / 4))
    ours, peer = Regressor(task="poisson").fit(X, counts), sm.Poisson(counts, sm.add_constant(X))
    right = peer.fit(disp=0)
    assert ours.predict(X) == approx(right.predict())
    assert list(ours.model_.p_values.values()) == approx(right.pvalues, rel=1e-5, abs=0)
    # No residual is beyond so large a δ.
    assert Regressor(task="huber", delta=100).fit(X, Y).coef_ == approx(Regressor().fit(X, Y).coef_)


def test_powers_follow_the_columns():
    ours = Regressor(degree=2, rename={"x0": "a"}).fit(X[:, :2], Y)
    assert list(ours.term_names_) == ["a", "x1", "a^2", "a*x1", "x1^2"]
    a, b = X[:, :2].T
    right = ours.intercept_ + ours.coef_ @ [a, b, a * a, a * b, b * b]
    assert ours.predict(X[:, :2]) == approx(right)


def test_warnings():
    with pytest.warns(ConvergenceWarning, match="not the optimum"):
        assert Regressor(solver="gd", max_iter=2).fit(X, Y).n_iter_ == 2
    with pytest.warns(ConvergenceWarning):
        diverged = Regressor(solver="gd", alpha=50).fit(X, Y)
    with pytest.raises(gdviz.GdvizError, match="diverged"):
        diverged.predict(X)
    with pytest.warns(UserWarning, match="The size of the penalty is lam"):
        Regressor(alpha=1).fit(X, Y)


def test_pipelines_and_searches_in_other_processes():
    data = two_classes()
    x, y = features_of(data), data["y"]
    peer = make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cg", tol=1e-12))
    right = GridSearchCV(peer, {"logisticregression__C": [10, 0.1]}, scoring="neg_log_loss")
    ours = GridSearchCV(
        Classifier(), {"lam": np.array([0.1, 10])}, scoring="neg_log_loss", n_jobs=2
    )
    assert ours.fit(x, y).cv_results_["mean_test_score"] == approx(
        right.fit(x, y).cv_results_["mean_test_score"]
    )
    codes = np.arange(len(Y))[:, None] % 4
    ours, right = (
        make_pipeline(OneHotEncoder(), last) for last in (Regressor(), LinearRegression())
    )
    assert cross_val_score(ours, codes, Y) == approx(cross_val_score(right, codes, Y))


def test_scikit_learn_and_qt_are_optional():
    code = """
import sys, gdviz
print(sorted({"sklearn", "PySide6"} & set(sys.modules)))
sys.modules["sklearn"] = None
import gdviz.sklearn
"""
    child = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert child.stdout == "[]\n"
    assert child.stderr.endswith("Install it: pip install -U scikit-learn\n")


def test_a_fold_with_one_row_of_a_rare_class_is_still_fitted():
    labels = np.where(np.median(Y) < Y, "high", "low").astype(object)
    labels[:2] = "rare"
    with pytest.warns(UserWarning, match="only one row of rare"):
        ours = cross_val_score(Classifier(lam=1), X, labels, cv=2, error_score="raise")
    peer = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10, max_iter=1000))
    assert ours == approx(cross_val_score(peer, X, labels, cv=2))


def test_an_l1_ratio_without_a_penalty_is_warned_of():
    with pytest.warns(UserWarning, match="l1_ratio has no effect without lam"):
        Regressor(l1_ratio=1).fit(X, Y)
