"""Wide models of formulas, curves and pairs, which meet the limits of SQL and of workbooks."""

from datetime import datetime, timedelta
from functools import cache

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose

import gdviz
from gdviz.export import export, sql_query
from tests.export import runtimes
from tests.export.test_predictions import RUNTIMES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LONGEST_FORMULA = 8192
CUTS = ["x>0.30000000000000004", "x>=0.30000000000000004", "x>0.3", "x<0.29999999999999993"]
AROUND_THE_CUT = {
    "=0.1+0.2": 0.1 + 0.2,
    "=0.3": 0.3,
    "=0.3-2^-54": 0.3 - 2**-54,
    "=0.3-2^-53": 0.3 - 2**-53,
    "=0.3+2^-53": 0.3 + 2**-53,
}


def table(count=2500):
    random = np.random.default_rng(0)
    data = {f"x{at}": random.normal(1, 1, count) for at in range(36)}
    data["shop"] = random.choice([f"s{at}" for at in range(60)], count)
    data["size"] = random.choice(["small", "large", "huge"], count)
    start = [
        datetime(2021, 1, 1) + timedelta(minutes=int(x)) for x in random.uniform(0, 1e6, count)
    ]
    data["start"] = [str(x) for x in start]
    data["end"] = [str(x + timedelta(seconds=int(random.uniform(60, 900)))) for x in start]
    return {name: list(np.array(cells).tolist()) for name, cells in data.items()}, random


@cache
def case(name):
    data, random = table()
    y = random.normal(50, 1, len(data["x0"]))
    terms = ["log(x0)", "sqrt(x1)*size", "size*shop", "end - start", "month(start)*size"]
    if name == "wide":
        terms += [f"spline(x{at}, 10)" for at in range(36)]
        terms += ["spline(x0, 6)*shop", "spline(x1, 6)*shop", "hour(start)*weekday(start)"]
    model = gdviz.fit(data | {"y": y}, "y", features=["size"], terms=terms, missing="fill", lam=9)
    rows = [{spec.name: data[spec.name][at] for spec in model.inputs} for at in range(9)]
    rows[1] |= {"x0": None, "shop": "new", "start": None}
    rows[2] |= {"x0": -1.0, "x1": -1.0, "size": "LARGE"}
    return model, rows


def predictions(model, rows):
    return model.predict({name: [row[name] for row in rows] for name in rows[0]})


@cache
def with_cuts():
    x = np.tile([*AROUND_THE_CUT.values(), 0, 1], 3)
    return gdviz.fit({"x": x, "y": np.arange(21.0) % 7 + 9}, "y", terms=CUTS, lam=0.1)


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    typed, done = tmp_path_factory.mktemp("typed"), tmp_path_factory.mktemp("recalculated")
    model, rows = case("wide")
    export(model, typed / "wide.xlsx")
    runtimes.type_into_workbook(typed / "wide.xlsx", list(rows[0]), rows)
    export(with_cuts(), typed / "cuts.xlsx")
    book = openpyxl.load_workbook(typed / "cuts.xlsx")
    for row, formula in enumerate(AROUND_THE_CUT, 2):
        book["Predict"].cell(row, 3).value = formula
    book.save(typed / "cuts.xlsx")
    runtimes.recalculate(list(typed.iterdir()), done)
    return done


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_wide_model(tmp_path, runtime):
    (model, rows), (ending, run) = case("wide"), RUNTIMES[runtime]
    assert len(model.terms) > 1300
    export(model, path := tmp_path / f"model{ending}")
    assert_allclose(run(path, list(rows[0]), rows), predictions(model, rows), 1e-9, equal_nan=False)


def test_a_wide_model_in_the_workbook(recalculated):
    model, rows = case("wide")
    found = runtimes.read_workbook(recalculated / "wide.xlsx", len(rows))
    assert_allclose(found, predictions(model, rows), 1e-9, equal_nan=False)
    sheet = openpyxl.load_workbook(recalculated / "wide.xlsx", read_only=True)["Predict"]
    (cells,) = sheet.iter_rows(2, 2, values_only=True)
    assert max(len(str(cell)) for cell in cells) < LONGEST_FORMULA


@pytest.mark.parametrize("database", runtimes.DATABASES)
def test_a_query_with_too_many_columns_is_split(tmp_path, monkeypatch, database):
    monkeypatch.setattr(sql_query, "_MOST_COLUMNS", 70)
    model, rows = case("narrow")
    export(model, path := tmp_path / "model.sql")
    assert "half0" in path.read_text()
    found = runtimes.DATABASES[database](path, list(rows[0]), rows)
    assert_allclose(found, predictions(model, rows), 1e-9, equal_nan=False)


@pytest.mark.parametrize("runtime", ["Python", "SQLite"])
def test_a_fill_never_hides_a_cell_that_an_export_cannot_read(tmp_path, runtime):
    (model, (row, *_)), (ending, run) = case("narrow"), RUNTIMES[runtime]
    export(model, path := tmp_path / f"model{ending}")
    changes = [{"x0": "1,234"}, {"end": "5 March 2024"}, {"size": "sMaLl"}]
    assert np.isnan(run(path, list(row), [row | change for change in changes])).all()


def test_a_cut_off_in_the_workbook_minds_the_last_bit(recalculated):
    right = with_cuts().predict({"x": list(AROUND_THE_CUT.values())})
    assert_allclose(runtimes.read_workbook(recalculated / "cuts.xlsx", len(right)), right, 1e-9)
