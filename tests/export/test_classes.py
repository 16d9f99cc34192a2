"""A model's class and probabilities, from every export and every scored file."""

import runpy
import sqlite3
import warnings
from contextlib import closing
from functools import cache

import duckdb
import numpy as np
import onnxruntime
import openpyxl
import polars as pl
import pytest
from numpy.testing import assert_allclose

import gdviz
from gdviz.export import export
from gdviz.modelling.models.scored_file import write_scored
from gdviz.modelling.models.scoring import score_file
from gdviz.modelling.models.text.equations import equation_text
from tests.export import runtimes
from tests.export.cases import NASTY
from tests.modelling.softmax.classes import several_classes

NAMES = ["x1", "p_class", "town"]
ROWS = [
    dict(zip(NAMES, cells, strict=True))
    for cells in [
        (0.5, 2.0, "b"),
        (-2.0, -3.0, "a"),
        (900.0, 0.0, "c"),
        (None, 1.0, "a"),
        (1.0, 1.0, "z"),
    ]
]
LABELS = {"hostile": NASTY, "fifty": [f"c{code}" for code in range(50)], "terms": [*"uvw"]}
LABELS["threshold"] = NASTY[:2]
TERMS = ["spline(x1, 3)*town", "sqrt(p_class+9)", "x1>0"]
each_model = pytest.mark.parametrize("kind", LABELS)


@cache
def model_of(kind):
    labels = LABELS[kind]
    x1, x2, y = several_classes(1500, 2, len(labels), labels=labels).values()
    data = {"x1": x1, "p_class": x2, "town": np.resize([*"abc"], 1500), "y": y}
    options = {"hostile": {"degree": 2}, "terms": {"terms": TERMS}}.get(kind, {})
    if kind == "threshold":
        options = {"threshold": 0.3, "positive": min(labels)}
    return gdviz.fit(data, "y", lam=1.0, **options)


def assert_matches(model, names, rows):
    columns = {name: [row[name] for row in ROWS] for name in NAMES}
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        labels, shares = model.predict(columns), model.predict_proba(columns)
    if model.settings.threshold:
        assert list(names) == ["prediction", "predicted_class"]
        rows, shares = [row[::-1] for row in rows], shares[:, 1:]
        labels = [None if np.isnan(p) else model.classes[int(p >= 0.3)] for p in labels]
        assert {*labels} == {None, *model.classes}
    else:
        assert list(names) == ["prediction", *(f"p_{label}" for label in model.classes)]
    assert [row[0] or None for row in rows] == list(labels) and list(labels).count(None) == 2
    found = np.array([[None if x == "" else x for x in row[1:]] for row in rows], float)
    assert_allclose(found, shares, rtol=1e-9, atol=1e-300, equal_nan=True)


@each_model
def test_python(tmp_path, kind):
    export(model_of(kind), tmp_path / "model.py")
    module = runpy.run_path(str(tmp_path / "model.py"))
    outputs = list(map(module["outputs"], ROWS))
    assert_matches(model_of(kind), outputs[0], [list(each.values()) for each in outputs])
    assert module["predict"](ROWS[0]) == outputs[0]["prediction"]


@each_model
def test_onnx(tmp_path, kind):
    export(model_of(kind), tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    feed = {
        given.name: np.array([[row[name]] for row in ROWS], object if name == "town" else float)
        for name, given in zip(NAMES, session.get_inputs(), strict=True)
    }
    names = [output.name for output in session.get_outputs()]
    assert_matches(model_of(kind), names, np.hstack(session.run(None, feed)).tolist())


@each_model
@pytest.mark.parametrize("engine", runtimes.DATABASES)
def test_sql(tmp_path, kind, engine):
    export(model_of(kind), tmp_path / "model.sql")
    connect = {"SQLite": lambda: sqlite3.connect(":memory:"), "DuckDB": duckdb.connect}
    with closing(connect.get(engine, runtimes.postgresql)()) as database:
        database.execute(
            "CREATE TEMPORARY TABLE data (id INT, x1 FLOAT8, p_class FLOAT8, town TEXT)"
        )
        marks = ", ".join(["?" if engine in connect else "%s"] * 4)
        for key, row in enumerate(ROWS):
            database.execute(f"INSERT INTO data VALUES ({marks})", [key, *row.values()])
        query = (tmp_path / "model.sql").read_bytes().decode()
        cursor = database.execute(query.replace("SELECT", "SELECT id,", 1))
        names, rows = [column[0] for column in cursor.description], sorted(cursor.fetchall())
    assert_matches(model_of(kind), names[1:], [row[1:] for row in rows])


def test_workbook(tmp_path):
    paths = [tmp_path / f"{kind}.xlsx" for kind in LABELS]
    for path in paths:
        export(model_of(path.stem), path)
        runtimes.type_into_workbook(path, NAMES, ROWS)
    runtimes.recalculate(paths, tmp_path / "done")
    for path in paths:
        model = model_of(path.stem)
        sheet = openpyxl.load_workbook(tmp_path / "done" / path.name, data_only=True)["Predict"]
        header = next(sheet.values)
        outputs = [header.index(output.name) for output in model.link.outputs]
        names, *rows = ([row[at] for at in outputs] for row in list(sheet.values)[: len(ROWS) + 1])
        assert_matches(model, names, rows)
        assert not sheet.cell(len(ROWS) + 2, 1).value


@pytest.mark.parametrize(
    ("kind", "start", "frozen"),
    [
        ("terms", ["prediction", "id"], "C2"),
        ("threshold", ["prediction", "predicted_class", "id"], "D2"),
    ],
)
def test_a_workbook_has_its_prediction_first_and_frozen_with_an_id(tmp_path, kind, start, frozen):
    export(model_of(kind), tmp_path / "model.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "model.xlsx")["Predict"]
    assert [*next(sheet.values)][: len(start) + 3] == [*start, *NAMES]
    assert (sheet.freeze_panes, sheet["A2"].number_format) == (frozen, "#,##0.000")


def test_scored_files_keep_a_label_as_text(tmp_path):
    data = several_classes(labels=["=1+1", "007", "b"])
    pl.DataFrame(data | {"y": list(data["y"]), "p_b": data["x1"]}).write_csv(tmp_path / "new.csv")
    model = gdviz.fit(data, "y")
    scored, labels = score_file(model, tmp_path / "new.csv"), list(model.predict(data))
    assert scored.metrics == pytest.approx(model.metrics)
    for ending in ("csv", "parquet", "xlsx"):
        write_scored(scored, tmp_path / f"out.{ending}")
    exact = pl.read_parquet(tmp_path / "out.parquet")
    assert exact.columns[4:] == ["input_p_b", "prediction", "p_007", "p_=1+1", "p_b"]
    assert_allclose(exact[:, 6:].to_numpy(), model.predict_proba(data), rtol=1e-12)
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["F"][1:]
    assert {cell.data_type for cell in cells} == {"s"}
    assert [cell.value for cell in cells] == exact["prediction"].to_list() == labels
    guarded = pl.read_csv(tmp_path / "out.csv")["prediction"].to_list()
    assert guarded == [label.replace("=", "'=") for label in labels]


def test_the_equation_has_a_line_for_each_class():
    model = gdviz.fit(several_classes(width=1), "y")
    first, *lines = equation_text(model).splitlines()
    assert first == "P(y=k) = exp(z[k]) / sum(exp(z))"
    powers = np.exp([eval(line.split(" = ")[1], {"x1": 2.0}) for line in lines])
    assert_allclose([powers / powers.sum()], model.predict_proba({"x1": [2.0]}), rtol=1e-8)
