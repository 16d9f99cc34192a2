"""Each export, run by the program that it is made for. Rows are dicts, with None for a blank."""

import os
import runpy
import shutil
import sqlite3
import subprocess
from contextlib import closing
from unittest.mock import patch

import duckdb
import numpy as np
import onnx
import onnxruntime
import openpyxl
import psycopg
import pytest

from gdviz.export import export, workbook


def run_onnx(path, names, rows):
    onnx.checker.check_model(onnx.load(path), full_check=True)
    session = onnxruntime.InferenceSession(path)
    feed = {}
    for name, given in zip(names, session.get_inputs(), strict=True):
        assert given.name == ("input_prediction" if name == "prediction" else name)
        if given.type == "tensor(string)":
            feed[given.name] = np.array([[row[name] or ""] for row in rows], object)
        else:
            feed[given.name] = np.array([[row[name]] for row in rows], float)
    (predictions,) = session.run(["prediction"], feed)
    assert (predictions.dtype, predictions.shape) == (np.float64, (len(rows), 1))
    return predictions[:, 0]


def run_python(path, names, rows):
    return np.array(list(map(runpy.run_path(str(path))["predict"], rows)))


def run_sqlite(path, names, rows, number_type="", text_type=""):
    with closing(sqlite3.connect(":memory:")) as database:
        return _query(database, "?", path, names, rows, number_type, text_type)


def run_duckdb(path, names, rows, number_type="DOUBLE", text_type="TEXT"):
    with duckdb.connect() as database:
        return _query(database, "?", path, names, rows, number_type, text_type)


def postgresql():
    server = os.environ.get("GDVIZ_TEST_POSTGRES") or pytest.skip(
        "GDVIZ_TEST_POSTGRES holds no connection string of a PostgreSQL server"
    )
    return psycopg.connect(server)


def run_postgresql(path, names, rows, number_type="DOUBLE PRECISION", text_type="TEXT"):
    with postgresql() as database:
        return _query(database, "%s", path, names, rows, number_type, text_type)


def _query(database, placeholder, path, names, rows, number_type, text_type):
    columns = ["row_key INTEGER"]
    for name in names:
        kind = text_type if any(isinstance(row[name], str) for row in rows) else number_type
        columns.append('"' + name.replace('"', '""') + f'" {kind}')
    database.execute(f"CREATE TEMPORARY TABLE data ({', '.join(columns)})")
    insert = f"INSERT INTO data VALUES ({', '.join([placeholder] * len(columns))})"
    for key, row in enumerate(rows):
        database.execute(insert, [key, *(row[name] for name in names)])
    cursor = database.execute(path.read_bytes().decode().replace("SELECT", "SELECT row_key,", 1))
    assert [column[0] for column in cursor.description] == ["row_key", "prediction"]
    predictions = [value for _, value in sorted(cursor.fetchall())]
    assert all(value is None or np.isfinite(value) for value in predictions)
    return np.array(predictions, float)


DATABASES = {"SQLite": run_sqlite, "DuckDB": run_duckdb, "PostgreSQL": run_postgresql}


def type_into_workbook(path, names, rows):
    book = openpyxl.load_workbook(path)
    first = [cell.value for cell in book["Predict"][1]].index("id") + 2
    for at, row in enumerate(rows, 2):
        book["Predict"].cell(at, first - 1).value = f"row {at}"
        for column, name in enumerate(names, first):
            cell = book["Predict"].cell(at, column)
            cell.value = row[name]
            if isinstance(row[name], str):
                cell.data_type = "s"
    book.save(path)


def recalculate(paths, folder):
    """All in one call, since LibreOffice takes seconds to start."""
    office = shutil.which("soffice") or pytest.skip("LibreOffice is not installed")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = ["--headless", "--convert-to", "xlsx", "--outdir", folder]
    subprocess.run([office, profile, *convert, *paths], check=True, capture_output=True)


def read_workbook(path, count):
    header, *rows = openpyxl.load_workbook(path, data_only=True)["Predict"].values
    cells = [row[header.index("prediction")] for row in rows[:count]]
    return np.array([None if cell == "" else cell for cell in cells], float)


def recalculated_workbooks(tmp_path_factory, cases):
    """The folder of each case's workbook, with its rows typed in. `cases` has them by name."""
    typed, done = tmp_path_factory.mktemp("typed"), tmp_path_factory.mktemp("recalculated")
    for name, (model, rows, _) in cases.items():
        # Further rows would only make LibreOffice slow.
        with patch.object(workbook, "_MOST_ROWS", len(rows)):
            export(model, typed / f"{name}.xlsx")
        type_into_workbook(typed / f"{name}.xlsx", list(rows[0]), rows)
    recalculate(list(typed.iterdir()), done)
    return done
