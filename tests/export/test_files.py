import ast
import re
import sqlite3
import subprocess
import sys

import openpyxl
import pytest
from msgspec.structs import replace

import gdviz
from gdviz.export import FORMATS, export
from tests.export import runtimes
from tests.export.cases import case
from tests.modelling.synthetic import houses


def test_importing_loads_no_slow_library():
    slow = "{'onnx', 'xlsxwriter', 'polars', 'scipy', 'PySide6'}"
    code = f"import sys, gdviz.export; sys.exit(bool({slow} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_unknown_ending_lists_the_formats(tmp_path):
    with pytest.raises(gdviz.GdvizError, match=r"\.onnx, \.py"):
        export(case("years").model, tmp_path / "model.pkl")


@pytest.mark.parametrize("ending", FORMATS)
def test_a_diverged_run_is_not_exported(tmp_path, ending):
    with pytest.raises(gdviz.GdvizError, match="diverged"):
        export(gdviz.fit(houses(), solver="gd", alpha=9), tmp_path / f"model{ending}")
    assert not list(tmp_path.iterdir())


def test_an_export_never_replaces_its_input(tmp_path):
    (table := tmp_path / "data.xlsx").write_text("the data")
    with pytest.raises(gdviz.GdvizError, match="also the input"):
        export(case("years").model, table, [None, table])
    assert table.read_text() == "the data"


def test_the_python_module_imports_only_the_standard_library(tmp_path):
    export(case("nasty text").model, path := tmp_path / "model.py")
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {node.names[0].name for node in nodes if isinstance(node, ast.Import)}
    assert imported == {"math", "collections.abc"}


def test_an_absent_column_is_an_error_and_letter_case_is_not(tmp_path):
    example = case("years")
    export(example.model, module := tmp_path / "model.py")
    export(example.model, query := tmp_path / "model.sql")
    assert runtimes.run_python(module, [], [{" X": 2000}]) == pytest.approx(
        example.model.predict({"x": 2000})
    )
    with pytest.raises(KeyError, match="'x'"):
        runtimes.run_python(module, [], [{"z": 1}])
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        runtimes.run_sqlite(query, ["z"], [{"z": 1}])


def test_the_workbook_keeps_names_as_text_and_out_of_formulas(tmp_path):
    example = case("nasty text")
    export(example.model, path := tmp_path / "model.xlsx")
    book = openpyxl.load_workbook(path)
    header = [cell.value for cell in book["Predict"][1]]
    assert header[2 : 2 + len(example.names)] == [
        name.replace("prediction", "input_prediction") for name in example.names
    ]
    cells = [cell for sheet in book for row in sheet for cell in row]
    formulas = [cell for cell in cells if cell.data_type == "f"]
    assert {cell.parent.title for cell in formulas} == {"Predict"}
    assert not {cell.column for cell in formulas} & {*range(2, len(example.names) + 3)}
    assert not any("1+1" in cell.value or "--'" in cell.value for cell in formulas)


def test_no_formula_has_more_digits_than_excel_keeps(tmp_path):
    blanks = [-999.9, -3.4028234663852886e38, -1.7976931348623157e308]
    model = gdviz.fit({"x": [0, 1, 3], "y": [1, 3, 8]}, missing_values=blanks)
    export(model, path := tmp_path / "model.xlsx")
    formula = openpyxl.load_workbook(path)["Predict"]["D2"].value
    assert "C2=-999.9," in formula
    assert max(map(len, re.findall(r"\d+", formula.replace(".", "")))) == 15
    assert "E+308" not in formula


def test_the_workbook_says_which_rows_each_error_is_of(tmp_path):
    fitted = gdviz.fit(houses(), holdout=0.25)
    model = replace(fitted, cv_metrics={"rmse": 41.5}, baseline_metrics={"rmse": 118.0})
    export(model, path := tmp_path / "model.xlsx")
    rows = {title: values for title, *values in openpyxl.load_workbook(path)["About"].values}
    assert rows["errors of"][0] == "RMSE"
    for title, metrics in {
        "training rows": model.metrics,
        "held-out rows": model.holdout_metrics,
        "cross-validated": model.cv_metrics,
        "guessing": model.baseline_metrics,
    }.items():
        assert rows[title][0] == pytest.approx(metrics["rmse"])


def test_formulas_stay_within_what_excel_allows(tmp_path):
    export(case("many terms").model, path := tmp_path / "model.xlsx")
    (row,) = openpyxl.load_workbook(path)["Predict"].iter_rows(2, 2, values_only=True)
    assert max(len(str(cell)) for cell in row) < 8192


@pytest.mark.parametrize(
    ("name", "ending"), [("a\0b", ".sql"), ("a" * 40_000, ".xlsx")], ids=[0, 1]
)
def test_a_name_that_a_format_cannot_hold_is_refused(tmp_path, name, ending):
    model = gdviz.fit({name: [1, 2, 4], "y": [1, 2, 3]})
    with pytest.raises(gdviz.GdvizError, match=r"NUL|32,767"):
        export(model, tmp_path / f"model{ending}")
