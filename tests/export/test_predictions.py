import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose

import gdviz
from gdviz.export import FORMATS, export
from tests.export import runtimes
from tests.export.cases import CASES, case

RUNTIMES = {".onnx": runtimes.run_onnx, ".py": runtimes.run_python, ".sql": runtimes.run_sql}


def assert_matches(predictions, example):
    assert np.isnan(example.predictions).sum() == example.unscorable
    assert_allclose(predictions, example.predictions, rtol=1e-9, atol=0, equal_nan=True)


@pytest.fixture(scope="module")
def line():
    data = {"x": [0, 1, 3, 4, -200], "y": [1, 3, 7, 9, 5]}
    return gdviz.fit(data, missing="mean", missing_values=[-200])


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory, line):
    typed, done = tmp_path_factory.mktemp("typed"), tmp_path_factory.mktemp("recalculated")
    for name in CASES:
        export(case(name).model, typed / f"{name}.xlsx")
        runtimes.type_into_workbook(typed / f"{name}.xlsx", case(name).names, case(name).rows)
    export(line, typed / "untouched.xlsx")
    export(line, typed / "text.xlsx")
    cells = [{"x": cell} for cell in ["NA", "1,234", True]]
    runtimes.type_into_workbook(typed / "text.xlsx", ["x"], cells)
    runtimes.recalculate(list(typed.iterdir()), done)
    return done


def test_every_format_is_run_here():
    assert set(FORMATS) == {*RUNTIMES, ".json", ".xlsx"}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("ending", RUNTIMES)
def test_an_export_predicts_as_the_model_does(tmp_path, name, ending):
    example, path = case(name), tmp_path / f"model{ending}"
    export(example.model, path)
    assert_matches(RUNTIMES[ending](path, example.names, example.rows), example)


@pytest.mark.parametrize("name", CASES)
def test_the_model_file_holds_the_same_model(tmp_path, name):
    export(case(name).model, tmp_path / "model.JSON")
    assert gdviz.load_model(tmp_path / "model.JSON") == case(name).model


@pytest.mark.parametrize("name", CASES)
def test_the_recalculated_workbook_predicts_as_the_model_does(recalculated, name):
    example = case(name)
    assert_matches(
        runtimes.read_workbook(recalculated / f"{name}.xlsx", len(example.rows)), example
    )


def test_the_workbook_opens_on_a_worked_example(recalculated):
    assert_allclose(runtimes.read_workbook(recalculated / "untouched.xlsx", 1), [5])


def test_the_workbook_shows_no_error_cells(recalculated):
    sheet = openpyxl.load_workbook(recalculated / "dropped blanks.xlsx", data_only=True)["Predict"]
    assert {"n"} <= {cell.data_type for row in sheet for cell in row} <= {"n", "s", "str"}


def test_the_workbook_fills_words_but_guesses_at_no_number(recalculated):
    assert_allclose(runtimes.read_workbook(recalculated / "text.xlsx", 3), [5, np.nan, 3])


@pytest.mark.parametrize("ending", [".py", ".sql"])
def test_numbers_may_come_as_text(tmp_path, line, ending):
    export(line, path := tmp_path / f"model{ending}")
    cells = ["-0.5", " 1e1 ", "", "NA", "unknown", "-200.0", float("inf"), "1,234", "$5"]
    rows, right = [{"x": cell} for cell in cells], [0, 21, 5, 5, 5, 5, 5, np.nan, np.nan]
    options = {"column_type": "TEXT"} if ending == ".sql" else {}
    assert_allclose(RUNTIMES[ending](path, ["x"], rows, **options), right, atol=1e-12)


@pytest.mark.parametrize("ending", RUNTIMES)
def test_extreme_probabilities_neither_overflow_nor_lose_digits(tmp_path, ending):
    model = gdviz.fit({"x": [0, 1, 2, 3, 4, 5], "y": [0, 0, 1, 0, 1, 1]})
    export(model, path := tmp_path / f"model{ending}")
    x = [-1e9, -100, 100, 1e9]
    found = RUNTIMES[ending](path, ["x"], [{"x": value} for value in x])
    assert_allclose(found, model.predict({"x": x}), rtol=1e-9, atol=1e-300)
