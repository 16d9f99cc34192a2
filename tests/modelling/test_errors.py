"""Errors on new rows, filling, and what the verdict makes of them."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import log_loss, mean_absolute_error, root_mean_squared_error
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gdviz
from gdviz.modelling.models.errors_table import error_table
from gdviz.modelling.models.text.equations import equation_text
from gdviz.modelling.models.text.report import fit_text
from tests.modelling.synthetic import features_of, houses, regression, two_classes


def folds_of(rows):
    return np.random.default_rng(0).permutation(np.arange(rows) % 5)


def towns(rows=90):
    """Five of the towns have a single row, the first in sorted order among them."""
    data = pd.DataFrame(houses(rows))
    town = np.resize(["east", "north", "north", "south"], rows).astype(object)
    town[:50:10] = ["avon", "kew", "rye", "ware", "york"]
    return data.assign(town=town, y=data.y + 80_000 * (town == "south"))


def scored_at_the_average(old, new):
    """Least squares, with the training means as the indicators of a level that training lacks."""
    indicators = pd.get_dummies(old.town, dtype=float)
    unknown = pd.get_dummies(new.town, dtype=float).reindex(
        columns=indicators.columns, fill_value=0.0
    )
    unknown.loc[~new.town.isin(old.town)] = indicators.mean().to_numpy()
    x, z = (
        np.column_stack([a.area, a.bedrooms, b]) for a, b in ((old, indicators), (new, unknown))
    )
    return z @ np.linalg.lstsq(x, old.y)[0]


@pytest.mark.parametrize("lam", [0, 30])
def test_cross_validated_errors_equal_scikit_learns(lam):
    data = regression()
    model, y = gdviz.fit(data, lam=lam, validate=True), data["y"]
    peer = make_pipeline(StandardScaler(), Ridge(lam) if lam else LinearRegression())
    predicted = cross_val_predict(peer, features_of(data), y, cv=PredefinedSplit(folds_of(80)))
    assert model.cv_metrics["rmse"] == approx(root_mean_squared_error(y, predicted))
    assert model.cv_metrics["mae"] == approx(mean_absolute_error(y, predicted))
    assert model.baseline_metrics["rmse"] == approx(y.std())


def test_cross_validated_log_loss_equals_scikit_learns():
    data = two_classes()
    model, y = gdviz.fit(data, validate=True), data["y"]
    peer, folds = LogisticRegression(C=np.inf, tol=1e-12), PredefinedSplit(folds_of(150))
    predicted = cross_val_predict(peer, features_of(data), y, cv=folds, method="predict_proba")
    assert model.cv_metrics["log_loss"] == approx(log_loss(y, predicted), rel=1e-5)
    assert model.baseline_metrics["log_loss"] == approx(log_loss(y, np.full(150, y.mean())))
    assert model.baseline_metrics["accuracy"] == approx(max(y.mean(), 1 - y.mean()))


def test_folds_score_an_unseen_level_at_the_training_average():
    data, fold, predicted = towns(), folds_of(90), np.empty(90)
    for k in range(5):
        predicted[fold == k] = scored_at_the_average(data[fold != k], data[fold == k])
    model = gdviz.fit(data, "y", validate=True)
    assert model.cv_metrics["rmse"] == approx(root_mean_squared_error(data.y, predicted))


def test_every_held_out_row_counts():
    data, held = towns(), np.isin(np.arange(90), np.random.default_rng(0).permutation(90)[:45])
    old, new = data[~held], data[held]
    model = gdviz.fit(data, "y", holdout=0.5)
    assert model.rows_held_out == 45 and not new.town.isin(old.town).all()
    right = root_mean_squared_error(new.y, scored_at_the_average(old, new))
    assert model.holdout_metrics["rmse"] == approx(right)
    guessed = root_mean_squared_error(new.y, np.full(45, old.y.mean()))
    assert model.holdout_baseline_metrics["rmse"] == approx(guessed)


def test_a_fold_that_separates_gets_the_penalty_that_it_needs():
    data = two_classes()
    pair = np.isin(np.arange(150), [data["y"].argmax(), data["y"].argmin()]) * 1.0
    plain, model = (gdviz.fit(d, "y", validate=True) for d in (data, data | {"pair": pair}))
    assert model.lam == 0
    assert model.cv_metrics["log_loss"] == approx(plain.cv_metrics["log_loss"], abs=0.02)


@pytest.mark.parametrize("degree", [1, 2])
def test_filling_marks_blanks_as_a_term_of_their_own(degree):
    data = houses()
    year = np.where(np.arange(60) % 7, 1900 + data["area"] // 40, np.nan)
    model = gdviz.fit({"year": year, "y": data["y"]}, missing="fill", degree=degree)
    filled = np.nan_to_num(year - np.nanmean(year))
    terms = np.column_stack([filled**0, filled, np.isnan(year), filled**2][: degree + 2])
    peer = sm.OLS(data["y"], terms).fit()
    assert model.predict({"year": year}) == approx(peer.fittedvalues)
    assert model.coefficients["year=(missing)"] == approx(peer.params[2])
    assert model.standard_errors["year=(missing)"] == approx(peer.bse[2])


def test_filling_scores_every_row_and_is_offered_where_rows_go_unscored():
    data = towns()
    new = data[:3].assign(town=["unheard of", None, "east"], area=[900, 1000, np.nan])
    with pytest.warns(UserWarning, match="3 of 3 rows could not be scored.*--missing fill"):
        gdviz.fit(data, "y").predict(new)
    with pytest.warns(UserWarning, match="In 2 rows, a level of town"):
        predicted = gdviz.fit(data, "y", missing="fill").predict(new)
    assert predicted == approx(scored_at_the_average(data, new.fillna({"area": data.area.mean()})))


@pytest.mark.parametrize("lam", [None, 1e6])
def test_a_fold_of_one_class_guesses(lam):
    fold = np.random.default_rng(0).permutation(np.arange(300) % 5)
    rare = np.isin(np.arange(300), np.flatnonzero(fold == 0)[:2])
    model = gdviz.fit(regression(rows=300) | {"y": rare}, lam=lam, validate=True)
    assert model.cv_metrics["log_loss"] == approx(log_loss(rare, [2 / 300] * 300), rel=0.3)


def test_folds_that_separate_do_not_flatter_a_model_that_nearly_does():
    seen = 0
    for seed in range(8):
        random = np.random.default_rng(seed)
        x = random.normal(size=(2120, 20))
        frame = pd.DataFrame(x).add_prefix("x")
        frame["y"] = 1.3 * x[:, :8].sum(axis=1) + random.logistic(size=2120) > 0
        model = gdviz.fit(frame[:120], validate=True)
        if log_loss(frame.y[120:], model.predict(frame[120:])) > 2 * np.log(2):
            seen += 1
            assert model.cv_metrics["log_loss"] > np.log(2) and "overfits" in model.verdict
    assert seen >= 2


def test_a_good_model_gets_no_warning():
    assert gdviz.fit(houses(), validate=True).verdict == "Converged: this is the exact optimum."


def test_overfitting_is_named_with_its_numbers_and_its_cure_works():
    data = regression(rows=40, width=28, noise=4)
    model = gdviz.fit(data, validate=True)
    assert "overfits badly" in model.verdict and "λ auto" in model.verdict
    said = re.search(
        r"RMSE (\S+) cross-validated \(training rows: (\S+); guessing: (\S+)\)", model.verdict
    )
    right = [each["rmse"] for each in (model.cv_metrics, model.metrics, model.baseline_metrics)]
    assert [*map(float, said.groups())] == approx(right, rel=1e-3)
    assert gdviz.fit(data, lam="auto", validate=True).cv_metrics["rmse"] < 0.8 * right[0]


def test_a_handful_of_rows_is_too_few_to_tell():
    points = {"x": [2, 2, 3, 9, 5, 5], "z": [8, 9, 2, 3, 8, 4], "y": [*"aaabbb"]}
    verdict = gdviz.fit(points, "y", validate=True).verdict
    assert "6 rows are too few to tell" in verdict and "overfits" not in verdict


def test_a_lucky_hold_out_does_not_hide_overfitting():
    data = regression(rows=44, width=28, noise=4)
    models = [gdviz.fit(data, holdout=0.05, seed=seed, validate=True) for seed in range(30)]
    lucky = min(models, key=lambda model: model.holdout_metrics["rmse"] / model.metrics["rmse"])
    assert lucky.holdout_metrics["rmse"] < 1.35 * lucky.metrics["rmse"]
    assert "overfits badly" in lucky.verdict
    assert f"cross-validated: {lucky.cv_metrics['rmse']:.4g}" in lucky.verdict


def test_an_unlucky_hold_out_is_not_called_overfitting():
    data = regression(rows=200, width=2, noise=4)
    models = [gdviz.fit(data, holdout=0.02, seed=seed, validate=True) for seed in range(30)]
    unlucky = max(models, key=lambda model: model.holdout_metrics["rmse"])
    assert unlucky.holdout_metrics["rmse"] > 1.5 * unlucky.metrics["rmse"]
    assert "overfits" not in unlucky.verdict


def test_the_gap_that_cross_validation_chose_is_not_called_overfitting():
    model = gdviz.fit(regression(rows=60, width=20, noise=4), lam="auto", validate=True)
    assert 1.35 < model.cv_metrics["rmse"] / model.metrics["rmse"] < 1.35**2
    assert "overfits" not in model.verdict


@pytest.mark.parametrize("rows", [200, 5000])
@pytest.mark.parametrize("make", [regression, two_classes])
def test_a_model_of_noise_is_called_no_better_than_guessing(make, rows):
    data = make(rows=rows) | {"y": make(rows=rows, seed=1)["y"]}
    assert "better than guessing" in gdviz.fit(data, validate=True).verdict


def test_a_feature_that_all_but_copies_the_target_is_named():
    data, classes = houses(), two_classes()
    taxed = data | {"tax": (0.02 * data["y"]).round(-1)}
    assert "tax all but copies y" in gdviz.fit(taxed, "y").verdict
    alive = np.where(classes["y"] != (np.arange(150) == 3), "yes", "no")
    assert "alive all but copies y" in gdviz.fit(classes | {"alive": alive}, "y").verdict


def test_every_error_says_which_rows_it_is_of():
    model = gdviz.fit(houses(), holdout=0.2, intercept=False, validate=True)
    table = error_table(model)
    assert table.metrics == ["RMSE", "MAE", "R² about zero"]
    assert {title: row[0] for title, row in table.rows.items()} == {
        "training rows": model.metrics["rmse"],
        "cross-validated": model.cv_metrics["rmse"],
        "guessing": model.baseline_metrics["rmse"],
        "held-out rows": model.holdout_metrics["rmse"],
        "guessing, held-out": model.holdout_baseline_metrics["rmse"],
    }
    assert all(title in fit_text(model) for title in table.rows)


@pytest.mark.parametrize(("origin", "degree"), [(2000, 3), (2000, 2), (1.7e9, 1), (100, 4)])
def test_printed_numbers_predict_as_the_model_does(origin, degree):
    x = origin + np.arange(20.0)
    y = 30 + np.sin(np.arange(20) / 3) * 10
    model = gdviz.fit({"x": x, "y": y}, degree=degree)
    table = re.findall(r"^(?:\(intercept\)|x\S*) +(\S+)", fit_text(model), re.MULTILINE)
    printed = np.polyval([float(number.replace(",", "")) for number in table[::-1]], x)
    assert printed == approx(model.predict({"x": x}), abs=1e-3)
    equation = equation_text(model, digits=6)
    centre = float(found[1]) if (found := re.search(r"\(x - ([\d.]+)\)", equation)) else 0.0
    numbers = re.findall(r"(?:= |([-+]) )(-?[\d.]+(?:e[-+]\d+)?)(?=[ *])", equation)
    printed = np.polyval([float(sign + number) for sign, number in numbers[::-1]], x - centre)
    assert printed == approx(model.predict({"x": x}), abs=1e-2)


def test_powers_that_no_float_can_hold_come_with_a_centred_equation():
    x = 2000 + np.arange(20.0)
    assert "2009.5)^7" in fit_text(gdviz.fit({"x": x, "y": np.sin(x)}, degree=7))


def test_an_added_penalty_that_cross_validation_sized_is_judged_as_auto_is():
    random = np.random.default_rng(0)
    x = random.normal(size=(120, 300))
    data = {f"x{j}": column for j, column in enumerate(x)}
    data["y"] = 1.0 * (x.sum(axis=0) / 11 + random.normal(size=300) / 2 > 0)
    added, auto = (gdviz.fit(data, validate=True, **given) for given in ({}, {"lam": "auto"}))
    ratio = added.cv_metrics["log_loss"] / added.metrics["log_loss"]
    assert added.added_penalty and 1.5 < ratio < 1.5**2
    assert "overfits" not in added.verdict + auto.verdict
