"""Whatever a term learns comes from the training rows of each fold."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gdviz.modelling.runs.searches import search_lambda
from gdviz.modelling.settings import Settings
from gdviz.support.progress import silent
from tests.modelling.synthetic import study_of
from tests.modelling.terms.trips import fit, knots_of, trips

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

DATA = trips(200)
DATA.loc[::9, "price"] = np.nan
# Hull is pooled in the folds that keep back one of its rows, and only there.
DATA.loc[:20, "town"] = ["Ayr"] * 6 + ["Hull"] * 8 + ["York"] * 7
TERMS = ("spline(area, 4)", "log(x)", "sqrt(price)*smoker")
OPTIONS = {"features": ("town",), "missing": "fill", "pool": 8}
FOLDS = np.random.default_rng(0).permutation(np.arange(len(DATA)) % 5)


def by_hand(kept, rows):
    knots, logs = knots_of(kept.area, 4), [np.log(x.where(x > 0)) for x in (kept.x, rows.x)]
    counts = kept.town.value_counts()
    rare = rows.town.map(counts) < 8
    columns = [(rows.town == town) & ~rare for town in counts.index if town != "East"]
    columns += [rare, rows.price.isna(), logs[1].fillna(logs[0].mean()), logs[1].isna()]
    columns += [rows.area.clip(*knots[at : at + 2]) for at in range(4)]
    columns.append(np.sqrt(rows.price.fillna(kept.price.mean())) * (rows.smoker == "yes"))
    return np.column_stack(columns).astype(float)


def predicted(kept, rows, estimator, target=lambda frame: frame.y):
    pipeline = make_pipeline(StandardScaler(), estimator).fit(by_hand(kept, kept), target(kept))
    return getattr(pipeline, "decision_function", pipeline.predict)(by_hand(kept, rows))


def by_logarithm(kept, rows):
    fitted, new = (
        np.exp(predicted(kept, x, Ridge(3), lambda frame: np.log(frame.y))) for x in (kept, rows)
    )
    return (new * kept.y.sum() / fitted.sum()).clip(6, 16)


def out_of_fold(predict, data=DATA):
    predictions = np.empty(len(data))
    for fold in range(5):
        predictions[fold == FOLDS] = predict(data[fold != FOLDS], data[fold == FOLDS])
    return predictions


def rmse(errors):
    return np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize(
    ("options", "predict"),
    [
        ({}, lambda *rows: predicted(*rows, Ridge(3))),
        ({"l1_ratio": 1}, lambda *rows: predicted(*rows, Lasso(3 / len(rows[0]), tol=1e-12))),
        ({"log_target": True, "limits": [6, 16]}, by_logarithm),
    ],
    ids=["ridge", "lasso", "log target"],
)
def test_cross_validated_errors(options, predict):
    model = fit(DATA, *TERMS, lam=3, validate=True, **OPTIONS, **options)
    assert model.predict(DATA) == approx(predict(DATA, DATA))
    assert model.cv_metrics["rmse"] == approx(rmse(out_of_fold(predict) - DATA.y))


def test_cross_validated_log_loss():
    model = fit(DATA, *TERMS, target="sold", lam=2, validate=True, **OPTIONS)
    logistic = LogisticRegression(C=1 / 2, solver="newton-cholesky", tol=1e-12)
    scores = out_of_fold(lambda *rows: predicted(*rows, logistic, lambda frame: frame.sold))
    losses = np.logaddexp(0, scores) - DATA.sold * scores
    assert model.cv_metrics["log_loss"] == approx(losses.mean())


def test_lambda_auto():
    settings = Settings(target="y", terms=TERMS, **OPTIONS)
    curve = search_lambda(study_of(DATA).dataset(settings, silent), settings, silent)
    tried = curve.candidates[curve.best - 1 : curve.best + 2]
    errors = [
        rmse(out_of_fold(lambda *rows, lam=lam: predicted(*rows, Ridge(lam))) - DATA.y) ** 2
        for lam in tried
    ]
    assert curve.validation.mean(axis=0)[curve.best - 1 : curve.best + 2] == approx(errors)
    assert fit(DATA, *TERMS, lam="auto", **OPTIONS).lam == tried[np.argmin(errors)]


@pytest.mark.parametrize("missing", ["mean", "fill"])
def test_held_out_rows_are_scored_as_new_ones(missing):
    held = np.isin(DATA.index, np.random.default_rng(0).permutation(len(DATA))[:50])
    # Repeated values leave a spline fewer pieces, and an unseen level makes the terms learn again.
    data = DATA.assign(x=DATA.x.clip(1), smoker=DATA.smoker.mask(held & (DATA.index < 40), "ex"))
    terms = ["spline(x, 6)", "log(bmi-25)*smoker", "sqrt(price)", "hour(pickup)"]
    options = {"log_target": True, "lam": 1, "missing": missing}
    model, alone = fit(data, *terms, holdout=0.25, **options), fit(data[~held], *terms, **options)
    assert model.coefficients == approx(alone.coefficients) and model.chosen[0].count < 6
    if missing == "fill":
        errors = alone.predict(data[held]) - data.y[held]
        assert model.holdout_metrics["rmse"] == approx(rmse(errors))
    assert model.rows_held_out == 50


def test_a_hold_out_with_an_unseen_month_scores_it_at_the_average():
    held = np.isin(DATA.index, np.random.default_rng(0).permutation(len(DATA))[:50])
    months = np.where(held, 7, DATA.index % 3 + 1)
    data = DATA.assign(pickup=pd.to_datetime({"year": 2024, "month": months, "day": 1}))
    model = fit(data, "month(pickup)", holdout=0.25)
    assert model.holdout_metrics["rmse"] == approx(rmse(data.y[~held].mean() - data.y[held]))
    assert np.isnan(model.predict(data[held])).all()


def test_a_fold_cuts_repeated_values_as_a_fit_of_its_rows_would():
    data, spec = DATA.assign(x=DATA.x.clip(1)), "spline(x, 6)"
    predictions = out_of_fold(lambda kept, rows: fit(kept, spec).predict(rows), data)
    assert fit(data, spec, validate=True).cv_metrics["rmse"] == approx(rmse(predictions - data.y))


@pytest.mark.parametrize("task", ["linear", "huber"])
def test_forward_selection_takes_a_formula_whole(task):
    data = DATA.assign(y=9 * np.abs(DATA.x - 1) + 8 * (DATA.bmi > 30) + DATA.y / 9)
    terms = ["log(price)", "spline(x, 4)", "bmi>30", "weekday(pickup)"]
    model = fit(data, *terms, features=["x", "town"], select="forward", missing="fill", task=task)
    chosen = [term.name for term in model.chosen]
    assert {"spline(x, 4)", "bmi>30"} <= {*chosen} and "weekday(pickup)" not in chosen
    again = fit(data, *chosen, features=model.predictors.features, missing="fill", task=task)
    assert model.coefficients == approx(again.coefficients)


def test_a_penalty_weight_covers_a_whole_formula_or_category():
    terms, weights = ["spline(x, 3)", "log(area)"], {"SPLINE(x,3)": 0, "town": 0}
    model = fit(DATA, *terms, features=["town", "bmi"], lam=1e9, l1_ratio=1, penalties=weights)
    right = fit(DATA, terms[0], features=["town"]).coefficients | {"bmi": 0, "log(area)": 0}
    assert model.coefficients == approx(right)
