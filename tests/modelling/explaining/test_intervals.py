"""Prediction intervals, judged on rows that the model never saw."""

import numpy as np
import pytest
from pytest import approx

import gdviz
from gdviz.core.evaluation.intervals import ErrorQuantiles
from tests.modelling.explaining.homes import MODELS, homes

NEW = homes(8000, seed=1)


def covered(model, rows=NEW, level=0.9):
    low, high = model.predict_interval(rows, level).T
    return ((low <= rows[model.target]) & (rows[model.target] <= high)).to_numpy()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "options",
    [
        *(MODELS[name] for name in ("linear", "lasso", "terms", "huber", "poisson")),
        MODELS["log"] | {"limits": None},
        MODELS["linear"] | {"lam": 5000},
        MODELS["linear"] | {"solver": "gd", "alpha": 0.1, "max_iter": 22},
        MODELS["linear"] | {"improve": True},
        {"target": "price", "features": "area"},
    ],
)
def test_an_interval_holds_its_share_of_new_rows(options):
    model = gdviz.fit(homes(3000), validate=True, **options)
    assert covered(model).mean() == approx(0.9, abs=0.025)
    low, high = model.predict_interval(NEW).T
    assert (low <= model.predict(NEW)).all() and (model.predict(NEW) <= high).all()


def test_it_holds_for_small_and_for_large_predictions():
    model = gdviz.fit(homes(3000), validate=True, **MODELS["linear"])
    inside, order = covered(model), np.argsort(model.predict(NEW))
    assert [x.mean() for x in np.array_split(inside[order], 4)] == approx([0.9] * 4, abs=0.04)


def test_it_allows_for_overfitting():
    options = MODELS["cubic"] | {"lam": 0.01, "validate": True}
    shares = [
        covered(gdviz.fit(homes(60, seed), **options), NEW[:500]).mean() for seed in range(12)
    ]
    assert 0.86 < np.mean(shares) < 0.97


@pytest.mark.parametrize(("rows", "level"), [(19, 0.9), (39, 0.95), (9, 0.8), (10, 0.95)])
def test_few_errors_give_the_share_on_average(rows, level):
    rng, shares = np.random.default_rng(0), []
    for _ in range(400):
        quantiles = ErrorQuantiles.of(np.zeros(rows), rng.normal(size=rows), "plain")
        low, high = quantiles.bounds(np.zeros(1), level)
        shares.append(np.mean((low <= (new := rng.normal(size=200))) & (new <= high)))
    assert np.mean(shares) == approx(level, abs=0.02)


def test_counts_have_no_negative_end_and_limits_hold():
    counts = gdviz.fit(homes(), validate=True, **MODELS["poisson"]).predict_interval(NEW, 0.99)
    held = gdviz.fit(homes(), validate=True, **MODELS["log"]).predict_interval(NEW)
    assert (counts.min(), held.min(), held.max()) == (0, 150, 400)


@pytest.mark.parametrize(
    ("name", "validate", "level", "cause"),
    [
        ("logistic", True, 0.9, "for a number"),
        ("linear", False, 0.9, "validate=True"),
        ("linear", True, 90, "write 0.9"),
    ],
)
def test_a_refusal_names_its_cause(name, validate, level, cause):
    with pytest.raises(gdviz.GdvizError, match=cause):
        gdviz.fit(homes(), validate=validate, **MODELS[name]).predict_interval(NEW, level)
