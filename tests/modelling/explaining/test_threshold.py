"""The positive class and the threshold, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import accuracy_score, confusion_matrix, roc_auc_score
from statsmodels.stats.proportion import proportion_confint

import gdviz
from gdviz.modelling.display.explaining.class_charts import (
    Sorting,
    probability_chart,
    shares_text,
    sorting_of,
)
from gdviz.modelling.models.explaining.thresholds import RankedRows
from gdviz.sklearn import Classifier
from gdviz.support.progress import silent
from tests.modelling.explaining.homes import MODELS, fitted, homes

DATA, LOGISTIC = homes(), MODELS["logistic"]
DEAR = (DATA.dear == "yes").to_numpy()


def test_the_other_class_as_positive_mirrors_the_model():
    usual, mirrored = (gdviz.fit(DATA, positive=x, **LOGISTIC) for x in ("yes", "NO"))
    assert (usual.classes, mirrored.classes) == (("no", "yes"), ("yes", "no"))
    assert mirrored.predict(DATA) == approx(1 - usual.predict(DATA))
    assert mirrored.metrics == approx(usual.metrics)
    assert mirrored.odds_ratios["area"] == approx(np.exp(-usual.coefficients["area"]))


@pytest.mark.parametrize("label", [0, 0.0, "0", False])
def test_a_number_names_its_class(label):
    assert gdviz.fit(DATA.assign(dear=DEAR * 1), positive=label, **LOGISTIC).classes == ("1", "0")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (LOGISTIC | {"positive": "maybe"}, "Choose no or yes"),
        (LOGISTIC | {"threshold": 40}, "from 0 to 1"),
        (MODELS["softmax"] | {"positive": "top"}, "two classes"),
        (MODELS["linear"] | {"threshold": 0.5}, "two classes"),
    ],
)
def test_a_refusal_names_its_cause(options, cause):
    with pytest.raises(gdviz.GdvizError, match=cause):
        gdviz.fit(DATA, **options)


def test_every_accuracy_is_at_the_threshold():
    model, run = fitted(DATA, threshold=0.2, **LOGISTIC)
    assert model.metrics["accuracy"] == accuracy_score(DEAR, model.predict(DATA) >= 0.2)
    assert (model.predict_class(DATA) == np.where(model.predict(DATA) >= 0.2, "yes", "no")).all()
    assert model.baseline_metrics["accuracy"] == approx(max(DEAR.mean(), 1 - DEAR.mean()))
    folds = sorting_of(run, True, silent).ranked
    assert model.cv_metrics["accuracy"] == approx(np.trace(folds.confusion(0.2)) / len(DATA))


def test_the_counts_and_the_sentences_are_scikit_learns():
    model, run = fitted(DATA, **LOGISTIC)
    sorting, p = sorting_of(run, False, silent), model.predict(DATA)
    (_, false), (missed, true) = counts = confusion_matrix(DEAR, p >= 0.3)
    assert (sorting.ranked.confusion(0.3) == counts).all()
    precision, recall, _ = shares_text(sorting, 0.3)
    assert precision.startswith(
        f"Precision {true / (true + false):.1%}: {true} of the {true + false}"
    )
    assert recall.startswith(f"Recall {true / (true + missed):.1%}: {true} of the {true + missed}")
    across, up = sorting.roc[0].T
    assert sorting.ranked.area == approx(roc_auc_score(DEAR, p)) == np.trapezoid(up, across)
    edges, _, positives = sorting.histogram
    assert positives[:-1].tolist() == np.histogram(p[DEAR], edges)[0].tolist()


def test_calibration_is_by_tenths_of_the_rows():
    p = gdviz.fit(DATA, **LOGISTIC).predict(DATA)
    groups = pd.DataFrame({"p": p, "y": DEAR}).groupby(pd.qcut(p, 10), observed=True)
    found = RankedRows.of(p, DEAR).calibration
    assert np.column_stack(found[:2]) == approx(groups.mean().to_numpy())
    ends = proportion_confint(groups.y.sum(), groups.size(), method="wilson")
    assert np.array(found[2:4]) == approx(np.array(ends))


@pytest.mark.parametrize("seed", range(20))
def test_no_threshold_costs_less_than_the_suggested_one(seed):
    rng = np.random.default_rng(seed)
    p = np.round(rng.random(40) ** rng.choice([1, 8]), rng.choice([1, 9])) * 0.999
    actual, costs = rng.random(40) < p, (1.0, float(rng.choice([0.01, 1, 5, 300])))

    def cost(threshold):
        return costs[0] * (p[~actual] >= threshold).sum() + costs[1] * (p[actual] < threshold).sum()

    best = RankedRows.of(p, actual).cheapest(costs)
    assert 0 <= best <= 1 and cost(best) == approx(min(map(cost, [0, *p, 1])))


def test_the_estimator_keeps_scikit_learns_order_and_heeds_the_threshold():
    x = DATA[["area", "year"]]
    usual, mirrored = (
        Classifier(**k).fit(x, DATA.dear) for k in ({}, {"positive": "no", "threshold": 0.8})
    )
    assert mirrored.predict_proba(x) == approx(usual.predict_proba(x))
    assert mirrored.decision_function(x) == approx(usual.decision_function(x))
    assert mirrored.coef_ == approx(usual.coef_)
    assert (mirrored.predict(x) == np.where(usual.predict_proba(x)[:, 0] >= 0.8, "no", "yes")).all()


@pytest.mark.parametrize(("share", "times"), [(0.3, False), (0.01, True)])
def test_both_classes_have_one_scale_unless_the_caption_says_otherwise(share, times):
    p = np.random.default_rng(0).random(4000)
    sorting = Sorting(
        "y", ("no", "yes"), "training", RankedRows.of(p, np.arange(4000) < share * 4000)
    )
    chart = probability_chart(sorting, 0.5)
    up, down = (np.ptp(shape.parts[..., 1], axis=1).sum() for shape in chart.shapes[:2])
    factor = int(chart.caption.split()[-1].strip("×.")) if times else 1
    assert bool(chart.caption) == times and up / down == approx(factor * share / (1 - share))


def test_a_suggestion_on_many_rows_is_short_and_nearly_the_cheapest():
    random = np.random.default_rng(0)
    p = random.random(200_000)
    actual = random.random(len(p)) < p**2
    best, order = RankedRows.of(p, actual).cheapest((1.0, 3.0)), actual[np.argsort(p)]
    least = (3 * order.cumsum() + (~order).sum() - (~order).cumsum()).min()
    assert best == round(best, 2)
    assert (p[~actual] >= best).sum() + 3 * (p[actual] < best).sum() <= 1.005 * least
