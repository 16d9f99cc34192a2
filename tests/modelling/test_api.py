import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import gdviz
from gdviz.modelling.models.text.report import fit_text
from gdviz.modelling.settings import SETTINGS, Settings
from gdviz.tables.options import ReadOptions

DATA = {"area": [1, 2, 4, 5, 7, 8], "town": list("ababab"), "price": [3, 15, 9, 21, 15, 27]}


@pytest.fixture(params=["mapping", "pandas", "polars", "path"])
def held_as(request, tmp_path):
    def saved(data):
        pl.DataFrame(data).write_csv(path := tmp_path / "t.csv")
        return path

    forms = {"mapping": dict, "pandas": pd.DataFrame, "polars": pl.DataFrame, "path": saved}
    return forms[request.param]


def test_every_form_of_data_fits_and_predicts(held_as):
    model = gdviz.fit(held_as(DATA), target="Price")
    assert model.coefficients == approx({"area": 2, "town=b": 10})
    assert model.predict(held_as({"TOWN": ["b"], "note": ["1,234"], "area": [3]})) == approx([17])


def test_one_row_may_be_scalars_or_a_series():
    model = gdviz.fit(DATA)
    assert model.predict({"town": "a", "area": 3}) == approx([7])
    assert model.predict(pd.DataFrame(DATA).iloc[1]) == approx([15])


@pytest.mark.parametrize("odd", [4, np.nan, np.inf, -200])
def test_plain_numbers_with_and_without_a_blank(held_as, odd):
    data = {"x": [0, 1, 7, 8], "y": [1, 3, 15, 17]}
    model = gdviz.fit(data, missing="mean", missing_values=[-200] * (odd == -200))
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        assert model.predict(held_as({"y": [0, 0], "x": [2.0, float(odd)]})) == approx([5, 9])


@pytest.mark.parametrize("dtype", [object, "str", "string[pyarrow]", "string[python]", "category"])
def test_every_way_that_pandas_holds_text(dtype):
    model = gdviz.fit({name: cells * 2 for name, cells in DATA.items()} | {"town": ["a", None] * 6})
    frame = pd.DataFrame({"id": ["p", "q"], "Town ": ["a", None]}, dtype=dtype).assign(area=3)
    assert model.predict(frame) == approx([7, 17])


def test_no_rows_give_no_predictions():
    assert gdviz.fit(DATA).predict(pd.DataFrame(DATA).head(0)).shape == (0,)


def test_unscorable_rows_are_nan_and_are_counted(held_as):
    with pytest.warns(UserWarning, match="2 of 3 rows"):
        found = gdviz.fit(DATA).predict(held_as({"area": [1, None, 1], "town": list("aaz")}))
    assert found == approx([3, np.nan, np.nan], nan_ok=True)


def test_a_word_that_is_filled_in_is_no_secret():
    with pytest.warns(UserWarning, match="“big”"):
        found = gdviz.fit(DATA, missing="mean").predict({"area": ["big"], "town": "a"})
    assert found == approx([10])


def test_an_absent_column_is_named(held_as):
    with pytest.raises(gdviz.GdvizError, match="needs town"):
        gdviz.fit(DATA).predict(held_as({"area": [1, 2]}))


def test_predict_takes_reading_keywords(tmp_path):
    (path := tmp_path / "t.tsv").write_text("area\ttown\n1,500\ta\n")
    assert gdviz.fit(DATA).predict(path, decimal=",") == approx([4])


@pytest.mark.parametrize(
    "features", ["area", ("area",), {"area"}, np.array(["area"]), pd.Index(["area"])]
)
def test_keywords_are_taken_as_people_write_them(features):
    model = gdviz.fit(DATA, features=features, max_iter=1e3, lam=np.float32(2), missing_values=-200)
    assert model.settings == Settings(features=("area",), max_iter=1000, lam=2.0)
    assert model.missing_values == ("-200",)


def test_columns_may_be_numbered():
    frame = pd.DataFrame([[1, 3, 0], [2, 5, 9], [4, 9, 1]])
    assert gdviz.fit(frame, 1, features=[0]).coefficients == approx({"0": 2})


@pytest.mark.parametrize("options", [{"learning_rate": 1}, {"degree": 1.5}, {"decimal": ";"}])
def test_a_bad_keyword_is_named(options):
    with pytest.raises(gdviz.GdvizError, match=next(iter(options))):
        gdviz.fit(DATA, **options)


def test_the_docstring_lists_every_keyword():
    options = [name for name, setting in SETTINGS.items() if setting.is_option]
    fields = {*options, *ReadOptions.__struct_fields__} - {"target"}
    assert all(field in gdviz.fit.__doc__ for field in fields)


def test_a_diverged_run_neither_predicts_nor_saves(tmp_path):
    model = gdviz.fit(DATA, solver="gd", alpha=9)
    assert model.outcome == "diverged"
    for use in (lambda: model.predict(DATA), lambda: model.save(tmp_path / "m.json")):
        with pytest.raises(gdviz.GdvizError, match="diverged"):
            use()


@pytest.mark.parametrize("name", ["linear", "Poisson", "Huber"])
def test_the_report_spells_names_as_names(name):
    model = gdviz.fit({"x": [1, 2, 3, 4, 5], "y": [1, 3, 2, 6, 7]}, task=name.lower())
    assert f"by {name} regression" in fit_text(model)


def test_a_long_term_stays_on_the_line_of_its_coefficient():
    data = {"petal length (cm)": np.cos(np.arange(30)), "y": ["Iris-versicolor", "b", "c"] * 10}
    lines = fit_text(gdviz.fit(data, "y")).splitlines()
    line = lines[lines.index("Iris-versicolor:") + 2]
    assert line.startswith("  petal length (cm)") and len(line.split()) == 7 and len(line) <= 80
