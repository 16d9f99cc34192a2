"""The charts of effects, against predictions that pandas averages, and against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from gdviz.modelling.display.explaining.effect_charts import (
    effect_charts,
    importance_chart,
    measure_importance,
    training_design,
)
from gdviz.modelling.models.explaining.effects import effects_of
from gdviz.modelling.models.explaining.typical import typical_row
from gdviz.modelling.models.fitted import covariance_of
from gdviz.support.progress import silent
from tests.modelling.explaining.homes import MODELS, fitted, homes

DATA = homes()


def effects(name, **options):
    model, run = fitted(DATA, **options)
    at = [spec.name for spec in model.covariates.specs].index(name)
    return model, effects_of(model, training_design(model, run), at, covariance_of(run, silent))


def mean_prediction(model, **cells):
    rows = DATA.assign(**cells)
    return (model.predict_proba(rows) if model.class_scores else model.predict(rows)).mean(axis=0)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", MODELS)
def test_an_effect_is_the_mean_prediction_with_every_row_at_that_value(name):
    model, (curve,) = effects("year", **MODELS[name])
    assert curve.values[[0, -1]].tolist() == [DATA.year.min(), DATA.year.max()]
    for at in (0, 70, -1):
        assert curve.means[:, at] == approx(mean_prediction(model, year=curve.values[at]))
    assert curve.counts.tolist() == np.histogram(DATA.year, curve.edges)[0].tolist()
    assert curve.counts.sum() == len(DATA)
    _, (bars,) = effects("town", **MODELS[name])
    for town, means, count in zip(bars.labels, bars.means.T, bars.counts, strict=True):
        assert means == approx(mean_prediction(model, town=town))
        assert count == (DATA.town == town).sum()


@pytest.mark.parametrize("robust", [False, True])
def test_the_band_of_a_line_is_that_of_statsmodels(robust):
    _, (curve,) = effects("area", target="price", features=["area", "year"], robust_errors=robust)
    peer = smf.ols("price ~ area + year", DATA).fit(
        cov_type="HC3" if robust else "nonrobust", use_t=True
    )
    ends = peer.get_prediction({"area": curve.values, "year": 0 * curve.values + DATA.year.mean()})
    assert curve.half_widths == approx(np.ptp(ends.conf_int(), axis=1) / 2)


def test_the_band_of_a_probability_is_the_delta_methods():
    _, (curve,) = effects("area", target="dear", features=["area", "year"])
    peer = smf.logit("y ~ area + year", DATA.assign(y=1.0 * (DATA.dear == "yes"))).fit(disp=0)
    x = np.column_stack([np.ones(len(DATA)), np.full(len(DATA), curve.values[40]), DATA.year])
    p = 1 / (1 + np.exp(-x @ peer.params))
    gradient = p * (1 - p) @ x / len(x)
    error = np.sqrt(gradient @ peer.cov_params() @ gradient)
    assert curve.half_widths[40] == approx(1.959964 * error, rel=1e-4)


@pytest.mark.parametrize("name", ["cubic", "lasso", "huber", "softmax"])
def test_there_is_no_band_without_standard_errors(name):
    assert effects("area", **MODELS[name])[1][0].half_widths is None


def test_a_ratio_has_its_own_curve():
    model, (curve,) = effects(
        "area/rooms", target="price", features=[], terms="spline(area/rooms, 3)"
    )
    assert curve.means[0] == approx(
        model.predict({"area": curve.values, "rooms": 1 + 0 * curve.values})
    )


def test_a_date_has_a_trend_without_its_cycles_and_bars_for_each():
    terms = ["weekday(sold)", "hour(sold)"]
    model, (trend, days, hours) = effects(
        "sold", target="price", features=["area", "sold"], terms=terms
    )
    slope = model.coefficients["sold"]
    assert trend.means[0] - trend.means[0, 0] == approx(
        slope * (trend.values - trend.values[0]), abs=abs(slope)
    )
    saturdays = DATA.sold + pd.to_timedelta(5 - DATA.sold.dt.day_of_week, "D")
    assert days.means[0, days.labels.index("Sat")] == approx(mean_prediction(model, sold=saturdays))
    assert hours.counts.tolist() == DATA.sold.dt.hour.value_counts().sort_index().tolist()


def test_the_charts_draw_those_numbers():
    model, run = fitted(DATA, **MODELS["linear"])
    ranking = measure_importance(model, run, silent)
    chart, sizes = importance_chart(ranking), model.importance(DATA)
    assert chart.rows == list(sizes) and chart.rows[0] == "area"
    assert chart.shapes[0].parts[:, 1, 0] == approx(list(sizes.values()))
    (bars,) = effect_charts(ranking, "town", silent)
    assert bars.rows[0] == f"Hill ({(DATA.town == 'Hill').sum()})"
    assert bars.shapes[0].parts[0, :2, 0] == approx(
        [DATA.price.mean(), mean_prediction(model, town="Hill")]
    )


@pytest.mark.parametrize("name", MODELS)
def test_every_covariate_of_every_model_has_finite_charts(name):
    ranking = measure_importance(*fitted(DATA, **MODELS[name]), silent)
    for chart in (x for each in ranking.names for x in effect_charts(ranking, each, silent)):
        assert all(np.isfinite(shape.parts).all() for shape in chart.shapes)


def test_the_typical_row_is_in_the_middle_of_every_column():
    model, run = fitted(DATA, "price", features=["area", "year", "garden", "town"], missing="fill")
    at = typical_row(model.inputs, training_design(model, run))
    ranks = DATA[["area", "year", "garden"]].rank(pct=True).iloc[at]
    assert ranks.between(0.3, 0.7).all() and DATA.town[at] == "Bay"


def test_far_off_rows_are_counted_and_do_not_stretch_the_axis():
    data = DATA.assign(area=[5000, 9000, *DATA.area[2:]])
    ranking = measure_importance(*fitted(data, "price", features=[], terms="spline(area)"), silent)
    (chart,) = effect_charts(ranking, "area", silent)
    assert chart.x_span[1] < 400 and "leaves out 2 far-off rows" in chart.caption
