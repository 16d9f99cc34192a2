"""Each export, run by the program that it is made for. Rows are dicts, with None for a blank."""

import runpy
import shutil
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import onnx
import onnxruntime
import openpyxl
import pytest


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


def run_sql(path, names, rows, column_type=""):
    columns = ", ".join('"' + name.replace('"', '""') + f'" {column_type}' for name in names)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE data ({columns})")
        insert = f"INSERT INTO data VALUES ({', '.join('?' * len(names))})"
        database.executemany(insert, [[row[name] for name in names] for row in rows])
        cursor = database.execute(path.read_bytes().decode())
        assert [column[0] for column in cursor.description] == ["prediction"]
        return np.array([value for (value,) in cursor], float)


def type_into_workbook(path, names, rows):
    book = openpyxl.load_workbook(path)
    for at, row in enumerate(rows, 2):
        for column, name in enumerate(names, 1):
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
