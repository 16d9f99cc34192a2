"""A date as a trend: against statsmodels, and through files, the model file and scikit-learn."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import gdviz
from gdviz.modelling.features.date import DateInput
from gdviz.sklearn import Regressor
from gdviz.support.errors import GdvizError

LINE = {"day": ["13/01/2024", "23/01/2024", "02/02/2024"], "y": [10, 15, 20]}


@pytest.fixture(scope="module")
def sales():
    random = np.random.default_rng(0)
    day = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 10**8, 200), unit="s")
    days, price = (day - pd.Timestamp(0)) / pd.Timedelta(days=1), random.normal(size=200)
    y = 0.02 * days - 3 * price + random.normal(size=200)
    return pd.DataFrame({"day": day, "price": price, "y": y}), np.asarray(days)


def test_a_named_date_is_a_slope_per_day(sales):
    frame, days = sales
    model = gdviz.fit(frame, "y", features=["day", "price"])
    right = smf.ols("y ~ day + price", frame.assign(day=days)).fit()
    assert_allclose([term.coefficient for term in model.terms], right.params[1:], rtol=1e-7)
    assert_allclose([term.standard_error for term in model.terms], right.bse[1:], rtol=1e-7)
    assert_allclose(model.predict(frame), right.fittedvalues, rtol=1e-8)


def test_a_date_is_a_feature_by_default_only_where_no_other_is(sales):
    frame, _ = sales
    assert [spec.name for spec in gdviz.fit(frame, "y").inputs] == ["price"]
    alone = gdviz.fit(frame[["day", "y"]])
    assert [type(spec) for spec in alone.inputs] == [DateInput]
    assert "No other column is usable, so day gives a trend, per day." in alone.notes
    assert not any("Left out" in note for note in alone.notes)


def test_blanks_are_filled_with_the_mean_date():
    data = {"day": [*LINE["day"], None], "y": [*LINE["y"], 40]}
    model = gdviz.fit(data, missing="fill")
    assert model.inputs[0].written(model.inputs[0].fill) == "2024-01-23"
    assert_allclose(model.predict({"day": [None, "2024-01-25"]}), [40, 16])


def test_numbers_such_as_20240131_are_dates_in_new_rows_too():
    model = gdviz.fit({"day": [20240101, 20240121, 20240210], "y": [50, 60, 70]})
    assert_allclose(model.predict({"day": np.array([20240301, 20240101])}), [80, 50])


def test_a_saved_model_reads_a_new_file_in_the_order_of_training(tmp_path):
    gdviz.fit(LINE).save(tmp_path / "model.json")
    (tmp_path / "new.csv").write_text("day\n01/02/2024\n2024-02-01\n1 Feb 2024\n")
    assert_allclose(
        gdviz.load_model(tmp_path / "model.json").predict(tmp_path / "new.csv"), [19.5] * 3
    )


def test_a_new_cell_in_the_other_order_is_not_scored():
    with pytest.warns(UserWarning) as caught:
        assert np.isnan(gdviz.fit(LINE).predict({"day": ["01/31/2024"]})).all()
    assert "no date with the day first" in " ".join(str(each.message) for each in caught)


def test_a_model_of_iso_dates_guesses_no_order():
    model = gdviz.fit(LINE | {"day": ["2024-01-13", "2024-01-23", "2024-02-02"]})
    with pytest.raises(GdvizError, match="day or the month first"):
        model.predict({"day": ["01/02/2024"]})
    assert_allclose(model.predict({"day": ["01/02/2024"]}, kinds={"day": "day-first"}), 19.5)
    assert_allclose(model.predict({"day": ["01/02/2024", "13/01/2024"]}), [19.5, 10])


def test_a_model_file_with_an_impossible_date_is_refused(tmp_path):
    stored = json.loads(gdviz.fit(LINE).to_json())
    stored["inputs"][0]["high"] = 1e9
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(GdvizError, match="outside the years"):
        gdviz.load_model(tmp_path / "model.json")


@pytest.mark.parametrize(
    "options", [{}, {"features": ["day"]}, {"kinds": {"day": "day-first"}}], ids=str
)
def test_an_estimator_takes_dates(options):
    X = pd.DataFrame({"day": LINE["day"]})
    estimator = Regressor(**options).fit(X, LINE["y"])
    assert_allclose(estimator.coef_, [0.5])
    assert_allclose(estimator.predict(pd.DataFrame({"day": ["01/02/2024"]})), [19.5])
