"""Conditions and exclusions, against pandas."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import gdviz
from gdviz.core.expressions.table_formulas import quoted_level
from gdviz.modelling.data.conditions import rows_meeting
from gdviz.modelling.data.kept_rows import kept_rows, row_numbers
from gdviz.modelling.projects.carry_over import fitted_to
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.modelling.table_settings import Edits
from gdviz.tables.frames import from_data

LANDS = ["Chad", "Trinidad and Tobago", "<1H OCEAN", 'a "b", (c)', None]


def trade(rows=300):
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, rows))
    return pd.DataFrame(
        {
            "x": x,
            "unit price": np.where(rng.random(rows) < 0.1, np.nan, z),
            "land": rng.choice(np.array(LANDS, object), rows),
            "day": pd.date_range("2024-01-01", periods=rows).strftime("%Y-%m-%d"),
            "name": [f"firm {i} ltd" for i in range(rows)],
            "y": 3 + 2 * x + rng.normal(size=rows),
        }
    )


D = trade()
PRICE, DAY = D["unit price"], pd.to_datetime(D.day)
CONDITIONS = {
    "x > 0.5": D.x > 0.5,
    "unit price <= 0": PRICE <= 0,
    "not unit price <= 0": ~(PRICE <= 0),
    "`unit price` != 1": PRICE != 1,
    "unit price = (missing)": PRICE.isna(),
    "unit price != (missing) AND x<0": PRICE.notna() & (D.x < 0),
    "-1 < x <= 1": D.x.between(-1, 1, "right"),
    "x<-1 or x>1 and y>5": (D.x < -1) | (D.x > 1) & (D.y > 5),
    "(x<-1 or x>1) and y>5": ((D.x < -1) | (D.x > 1)) & (D.y > 5),
    "(x<-1) | (x>1) | (y>4)": (D.x.abs() > 1) | (D.y > 4),
    "x>0 && |y-4|<1 || x<-2": (D.x > 0) & ((D.y - 4).abs() < 1) | (D.x < -2),
    "(x>0)*(y>4)": (D.x > 0) & (D.y > 4),
    "log(x) < 0": D.x.between(0, 1),
    "land == 'Chad' & x > 0": (D.land == "Chad") & (D.x > 0),
    "land=chad or land=<1H OCEAN": D.land.isin(["Chad", "<1H OCEAN"]),
    "land = Trinidad and Tobago and x > 0": (D.land == LANDS[1]) & (D.x > 0),
    "land != Chad and not (x > 0)": (D.land != "Chad") & (D.x <= 0),
    f"land = {quoted_level(LANDS[3])}": D.land == LANDS[3],
    "land != (missing)": D.land.notna(),
    'name != "firm 7 ltd"': D.name != "firm 7 ltd",
    "day >= 2024-03-01 and weekday(day) != Sun": (DAY >= "2024-03-01") & (DAY.dt.day_of_week != 6),
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_condition_keeps_the_rows_that_pandas_does(condition):
    assert rows_meeting(from_data(D), condition).tolist() == CONDITIONS[condition].tolist()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"where": "x"}, "Compare a column"),
        ({"where": "1 < 2"}, "Compare a column"),
        ({"where": "x > 0 and 3"}, "whole conditions"),
        ({"where": "land = Peru"}, "Its levels are"),
        ({"where": "land > 3"}, "holds labels"),
        ({"where": "hight > 3"}, "In the condition “hight > 3”"),
        ({"where": "year(x) > 3"}, "column of dates"),
        ({"where": "spline(x) > 3"}, "makes terms"),
        ({"where": ["x > 0", "x < 0"]}, "No row meets “x < 0” and the conditions before it"),
        ({"exclude_rows": [0]}, "from 1"),
        ({"exclude_rows": [301]}, "only 300 rows"),
        ({"exclude_rows": range(1, 301)}, "Every row"),
    ],
)
def test_a_mistake_is_named(options, cause):
    with pytest.raises(gdviz.GdvizError, match=cause):
        gdviz.fit(D, "y", **options)


def test_the_model_is_that_of_the_rows_that_are_left_and_counts_the_others():
    first, second = (D.index[D.y < 5][:2] + 1).tolist()
    gone = int(D.index[D.y >= 5][0] + 1)
    options = {"features": ["x", "land"], "terms": "spline(x, 3)", "validate": True}
    model = gdviz.fit(D, "y", where="y < 5", exclude_rows=[first, second, gone], **options)
    left = D[D.y < 5].drop([first - 1, second - 1])
    plain = gdviz.fit(left, "y", **options)
    assert model.coefficients == approx(plain.coefficients)
    assert (model.rows_used, model.cv_metrics) == (len(left), approx(plain.cv_metrics))
    assert f"Kept only the rows where y < 5, which leaves out {(D.y >= 5).sum()}." in model.notes
    assert any(note.startswith("Excluded 2 rows") for note in model.notes)
    assert not any("with no y" in note for note in model.notes)


def test_the_target_is_judged_by_the_rows_that_are_left():
    assert gdviz.fit(D, "land", features="x").task == "softmax"
    two = gdviz.fit(D, "land", features="x", where="land=Chad or land=<1H OCEAN")
    assert (two.task, two.classes) == ("logistic", ("<1H OCEAN", "Chad"))
    assert gdviz.fit(D, "y", features="x", where="y > 0", log_target=True).outcome == "converged"


def test_a_weight_on_a_column_that_a_condition_leaves_constant_is_passed_over():
    options = {"features": ["x", "land"], "lam": 1, "penalties": {"land": 5}}
    assert list(gdviz.fit(D, "y", where="land=Chad", **options).coefficients) == ["x"]


def test_deleting_a_row_renumbers_no_excluded_one():
    study = Study(from_data(D))
    settings = Settings(target="y", exclude_rows=(2, 3, 10), edits=Edits(deleted=(2, 4)))
    table = study.fitted_table(settings)
    kept = kept_rows(table, settings)
    assert table.column("x").numbers[kept.mask] == approx(D.x.drop([1, 2, 4, 9]))
    assert row_numbers(np.flatnonzero(~kept.mask), settings).tolist() == [2, 10]


def test_rows_stay_excluded_only_in_the_same_table():
    settings = Settings(target="y", where=("x > 0", "gone > 1"), exclude_rows=(2,))
    same, changed = (fitted_to(from_data(D), settings, rows) for rows in (True, False))
    assert (same.where, same.exclude_rows, changed.exclude_rows) == (("x > 0",), (2,), ())


def test_logic_serves_terms_too():
    term = "x > 0 and land != Chad"
    model = gdviz.fit(D, "y", features=[], terms=term)
    means = D.y.groupby((D.x > 0) & (D.land != "Chad")).mean()
    assert model.coefficients == approx({term: means[True] - means[False]})
