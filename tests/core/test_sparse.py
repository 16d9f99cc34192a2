"""Indicators and splines that stay as codes give what their dense matrix gives."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from sklearn.linear_model import Lasso, LogisticRegression, Ridge

import gdviz
from gdviz.core.rows import design as designs
from gdviz.core.rows.summary import summarise
from gdviz.modelling.data.dataset import model_frame
from gdviz.modelling.settings import Settings
from gdviz.tables.frames import from_data


@pytest.fixture
def always_sparse(monkeypatch):
    monkeypatch.setattr(designs, "_FEWEST_CODED_TERMS", 2)
    monkeypatch.setattr(designs, "_FEWEST_CODED_CELLS", 0)


def shops(rows=3000, levels=30, seed=0):
    random = np.random.default_rng(seed)
    shop, size = random.integers(levels, size=rows), random.integers(4, size=rows)
    x, age = random.normal(size=rows), random.gamma(3, 10, rows)
    signal = x / 2 + np.sin(age / 15) + random.normal(size=levels)[shop] / 2 + size / 4
    return pd.DataFrame(
        {
            "x": x,
            "age": age,
            "shop": [f"shop {code:04}" for code in shop],
            "size": np.array(["big", "huge", "small", "tiny"])[size],
            "when": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(9000, size=rows), "h"),
            "y": signal + random.logistic(size=rows),
        }
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"intercept": False, "pool": 95},
        {"degree": 2, "holdout": 0.2},
        {"terms": ("spline(age, 9)", "spline(x, 5)*size")},
        {"terms": ("shop*size", "shop*age", "(x>0)*size")},
        {"terms": ("hour(when)*weekday(when)", "month(when)*x")},
        {"terms": ("spline(log(x), 6)", "spline(x, 3)*spline(age, 3)"), "missing": "fill"},
    ],
    ids=str,
)
@np.errstate(invalid="ignore")
def test_scores_products_and_ranges_are_those_of_the_matrix(always_sparse, options):
    settings = Settings(target="y", features=("x", "age", "shop", "size"), **options)
    whole = model_frame(from_data(shops()), settings).design
    # So few rows lack some levels, which a refit scores at the average.
    for design in (whole, whole.subset(np.arange(600)).refitted()):
        assert design.sparse
        block, random = design.block(slice(None)), np.random.default_rng(1)
        terms, _ = design.compact_block(slice(None))
        weights, amounts = random.normal(size=(3, len(terms))), random.random(design.count)
        assert weights @ terms == approx(weights @ block[:-1])
        assert terms.dot(amounts) == approx(block[:-1] @ amounts)
        products = design.sparse.whole_products(terms.products(amounts))
        assert products == approx(block[:-1] * amounts @ block[:-1].T, abs=1e-7)
        assert design.squared_scores(weights.T) == approx(((weights @ block[:-1]) ** 2).sum(axis=0))

        summary, raw = summarise(design), design.block(slice(None), centred=False)[1:]
        assert summary.mean == approx(block[1:].mean(axis=1))
        about_mean = np.cov(block[1:], ddof=0) * design.count
        assert summary.factor.T @ summary.factor == approx(about_mean, rel=1e-9, abs=1e-6)
        assert np.array([summary.low, summary.high]) == approx(np.array([raw.min(1), raw.max(1)]))


def indicators(frame, columns=("x", "age", "shop", "size")):
    return pd.get_dummies(frame[list(columns)], drop_first=True, dtype=float)


@pytest.mark.parametrize("task", ["linear", "logistic", "poisson"])
def test_coefficients_and_standard_errors_agree_with_statsmodels(task):
    frame = shops(rows=30_000, levels=150).drop(columns="when")
    frame["y"] = {"linear": frame.y, "logistic": frame.y > 1, "poisson": (frame.y**2).round()}[
        task
    ] * 1.0
    kind = {"linear": sm.OLS, "logistic": sm.Logit, "poisson": sm.Poisson}[task]
    right = kind(frame.y, sm.add_constant(indicators(frame))).fit(disp=False)
    model = gdviz.fit(frame, "y", task=task, features=["x", "age", "shop", "size"])
    assert model.outcome == "converged"
    assert [term.coefficient for term in model.terms] == approx(right.params[1:].tolist(), abs=1e-9)
    assert [term.standard_error for term in model.terms] == approx(right.bse[1:].tolist(), rel=1e-5)


def test_robust_errors_agree_with_statsmodels(always_sparse):
    frame = shops().drop(columns="when")
    right = sm.OLS(frame.y, sm.add_constant(indicators(frame))).fit(cov_type="HC3")
    frame.loc[len(frame)] = [0.0, 30.0, "shop alone", "big", 1.0]
    errors = {term.name: term.standard_error for term in gdviz.fit(frame, robust_errors=True).terms}
    assert errors.pop("shop=shop alone") is None
    assert list(errors.values()) == approx(right.bse[1:].tolist())


def test_the_default_delta_of_many_levels_ignores_outliers():
    frame = shops(rows=30_000, levels=250)
    frame["y"] = np.random.default_rng(0).normal(0, 2, len(frame)) + 500 * (frame.index % 50 == 0)
    model = gdviz.fit(frame, "y", task="huber", features=["x", "shop"])
    assert model.outcome == "converged" and model.delta == approx(1.345 * 2, rel=0.06)


def test_ridge_on_many_levels_agrees_with_scikit_learn():
    frame = shops(rows=20_000, levels=250)
    model = gdviz.fit(frame, "y", lam=3, scaling="none", features=["x", "age", "shop", "size"])
    right = Ridge(3).fit(indicators(frame), frame.y)
    assert [term.coefficient for term in model.terms] == approx(right.coef_.tolist(), abs=1e-10)


def test_softmax_agrees_with_scikit_learn(always_sparse):
    frame = shops().drop(columns="when").assign(y=lambda f: pd.qcut(f.y, 3, labels=False))
    model = gdviz.fit(frame, task="softmax", lam=2, scaling="none")
    right = LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-12)
    right.fit(indicators(frame), frame.y)
    assert model.predict_proba(frame) == approx(right.predict_proba(indicators(frame)), abs=1e-8)


@pytest.mark.parametrize("gap", [0, 1e-7])
def test_a_column_that_the_levels_nearly_or_wholly_give_keeps_its_digits(always_sparse, gap):
    frame = shops().drop(columns="when")
    noise = np.random.default_rng(2).normal(size=len(frame))
    frame.insert(0, "floor", np.sqrt(frame.shop.str[-2:].astype(float)) + gap * noise)
    model = gdviz.fit(frame, "y", lam=0)
    columns = sm.add_constant(indicators(frame))
    # The same span, without the cancellation.
    right = sm.OLS(frame.y, columns.assign(noise=noise) if gap else columns).fit()
    assert model.predict(frame) == approx(right.fittedvalues.to_numpy(), abs=1e-6)
    assert any("linearly dependent" in note for note in model.notes) == (not gap)


@pytest.mark.parametrize(
    "options",
    [{"task": "huber"}, {"lam": 5, "l1_ratio": 1}, {"lam": "auto"}, {"degree": 3}, {}],
    ids=str,
)
def test_other_fits_are_those_of_dense_blocks(request, options):
    frame = shops(1500).drop(columns="when").assign(age=lambda f: f.age + 2000)
    if "task" not in options:
        # The baseline has only one class, which takes a penalty that is added.
        frame["y"] = 1.0 * ((frame.y > 1) & (frame.shop != "shop 0000"))
    dense = gdviz.fit(frame, validate=True, **options)
    request.getfixturevalue("always_sparse")
    sparse = gdviz.fit(frame, validate=True, **options)
    assert (sparse.outcome, sparse.lam, sparse.notes) == ("converged", dense.lam, dense.notes)
    assert sparse.predict(frame) == approx(dense.predict(frame), abs=1e-7)
    assert sparse.cv_metrics == approx(dense.cv_metrics, abs=1e-5)


def test_a_dependence_names_the_column_that_the_levels_give():
    frame = shops(levels=120).assign(
        region=lambda f: "region " + f.shop.str[-1].isin([*"012"]).astype(str)
    )
    model = gdviz.fit(frame, "y", features=["shop", "region"])
    assert any(
        "dependent: 84 terms of shop and region=region True." in note for note in model.notes
    )


def test_levels_that_separate_are_named_beside_a_category_that_they_determine():
    random, shares = np.random.default_rng(3), 1 / np.arange(1, 401) ** (0.8 + 0.4)
    shop, x = random.choice(400, 30_000, p=shares / shares.sum()), random.normal(size=30_000)
    y = x + random.normal(size=400)[shop] / 2 + random.logistic(size=30_000) > 1.5
    frame = pd.DataFrame({"x": x, "shop": shop, "region": shop % 5, "y": 1.0 * y})
    frame = frame.assign(
        shop=frame.shop.map("s{:03}".format), region=frame.region.map("r{}".format)
    )
    model = gdviz.fit(frame, "y", features=["x", "shop", "region"])
    first = frame.groupby("shop").y.agg(["nunique", "size"]).query("nunique == 1").iloc[0]
    assert any(f"because shop={first.name} ({first['size']} rows" in note for note in model.notes)
    assert "x" not in model.added_penalty


def test_an_unseen_level_or_a_blank_leaves_a_row_without_a_prediction(always_sparse):
    frame = shops()
    model = gdviz.fit(frame, "y", features=["shop"], terms=["spline(age, 5)*size", "month(when)"])
    new = frame.head(5).copy()
    new.loc[0, "shop"], new.loc[1, "age"], new.loc[2, "when"] = "kiosk", np.nan, pd.NaT
    with pytest.warns(UserWarning):
        assert np.isnan(model.predict(new)).tolist() == [True, True, True, False, False]


def test_a_thousand_levels_take_no_memory_for_their_indicators():
    frame = shops(rows=100_000, levels=1000).assign(y=lambda f: 1.0 * (f.y > 1))
    tracemalloc.start()
    model = gdviz.fit(frame, "y", lam=1, features=["x", "shop"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.outcome == "converged" and peak < 8 * 100_000 * 1000 / 4


def test_the_lasso_on_many_levels_agrees_with_scikit_learn():
    frame = shops(levels=300).drop(columns="when")
    model = gdviz.fit(frame, "y", lam=0.2, l1_ratio=1, scaling="none", features=list(frame)[:-1])
    right = Lasso(0.2 / len(frame), tol=1e-13, max_iter=10**5).fit(indicators(frame), frame.y)
    assert np.count_nonzero(right.coef_) > 250
    assert model.predict(frame) == approx(right.predict(indicators(frame)), abs=1e-6)
