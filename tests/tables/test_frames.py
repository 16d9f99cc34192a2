import datetime
import decimal
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from gdviz.support.errors import GdvizError
from gdviz.tables.frames import as_category, from_data
from gdviz.tables.options import ReadOptions
from gdviz.tables.report import inspect_report, inspect_text

DATA = {
    "x": [1.5, None, float("inf"), 2.0],
    "n": [1, 2, 3, 4],
    "ok": [True, False, True, True],
    "maybe": [True, None, False, True],
    "town": ["b", None, "a", "b"],
    "day": [datetime.datetime(2024, 1, day) for day in range(1, 5)],
}


@pytest.mark.parametrize(
    "make", [dict, pd.DataFrame, pl.DataFrame, lambda d: pd.DataFrame(d).convert_dtypes()]
)
def test_every_kind_of_data_reads_alike(contents, make):
    table = from_data(make(DATA))
    cells = contents(table)
    assert cells.pop("day")[3].startswith("2024-01-04")
    assert table.column("day").kind == "date"
    assert cells == {
        "x": [1.5, None, None, 2],
        "n": [1, 2, 3, 4],
        "ok": ["True", "False", "True", "True"],
        "maybe": ["True", None, "False", "True"],
        "town": ["b", None, "a", "b"],
    }


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        (pd.Categorical([2, 1, None]), ["2", "1", None]),
        (pl.Series(["2", "1"], dtype=pl.Categorical), ["2", "1"]),
        (["a", float("nan"), pd.NA], ["a", None, None]),
        ([1, pd.NA, 2.5], [1, None, 2.5]),
        (["1.5", "2"], [1.5, 2]),
        ([decimal.Decimal("1.5"), 10**30], [1.5, 1e30]),
        (np.ma.array([1.0, 2.0], mask=[0, 1]), [1, None]),
        (np.array([[1], [2]], np.float32), [1, 2]),
        (np.array(["a", "b"]), ["a", "b"]),
        (range(2), [0, 1]),
        (pl.Series([[1], [2]]), ["[1]", "[2]"]),
        (pd.Series([[1], [2]]), ["[1]", "[2]"]),
        ([None, None], [None, None]),
        (3, [3]),
        ("a", ["a"]),
        ([], []),
    ],
)
def test_odd_columns(contents, values, cells):
    assert contents(from_data({0: values})) == {"0": cells}


def test_a_scalar_fills_its_column(contents):
    assert contents(from_data({"a": [1, 2], "b": "x"})) == {"a": [1, 2], "b": ["x", "x"]}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"a": [1, 2], "b": [1]}, "a has 2 values but b has 1"),
        ({"a": np.ones((2, 2))}, "flat list"),
        ({"a": [[1], [1, 2]]}, "flat list"),
        ({}, "no columns"),
        ([1, 2], "type list"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(GdvizError, match=message):
        from_data(data)


def test_floats_are_shared_and_never_changed():
    values = np.array([1.0, 2.0, -200.0])
    for data in (
        {"a": values},
        pd.DataFrame({"a": values}, copy=False),
        pl.DataFrame({"a": values}),
    ):
        assert np.shares_memory(from_data(data).columns[0].numbers, values)
    values[0] = np.inf
    assert from_data({"a": values}, ReadOptions(missing_values=("-200",))).columns[0].missing == 2
    assert values.tolist() == [np.inf, 2, -200]


def test_levels_agree_between_files_and_frames(read, contents):
    file = read("n,ok\n1.0,true\n2.50,FALSE\n")
    frame = from_data({"n": [1, 2.5], "ok": [True, False]})
    for table in (file, frame):
        assert [as_category(c).levels for c in table.columns] == [("1", "2.5"), ("False", "True")]
    expected = {"zone": ("01", "02"), "ok": None}
    scored = from_data({"zone": [2, 3], "ok": [True, False]}, expected=expected)
    assert contents(scored) == {"zone": ["02", "3"], "ok": [1, 0]}


def test_text_as_a_category(read):
    column = as_category(read("day,y\n2024-01-02,1\n,2\n2024-01-01,3\n").column("day"))
    assert (column.levels, column.codes.tolist()) == (("2024-01-01", "2024-01-02"), [1, -1, 0])


def test_pandas_without_pyarrow():
    code = (
        "import sys; sys.modules['pyarrow'] = None\n"
        "import pandas as pd; from gdviz.tables.frames import from_data\n"
        "day = pd.to_datetime(['2024-01-01', None], utc=True)\n"
        "data = pd.DataFrame({'a': ['x', None], 'b': pd.Categorical(['u', 'v']), 'c': day})\n"
        "print([(column.kind, column.missing) for column in from_data(data).columns])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.strip() == "[('category', 1), ('category', 0), ('date', 1)]"


def test_reports(read):
    table = read(f"id;huge;none;{'long ' * 30}\n1;1,5e308;;a\x1b\n2;1,7e308;;b\n3;NA;;b\n")
    report = json.loads(json.dumps(inspect_report(table), allow_nan=False))
    identifier, huge, empty, label = report["columns"]
    assert (report["rows"], report["decisions"]["separator"], report["decisions"]["decimal"]) == (
        3,
        ";",
        ",",
    )
    assert (huge["mean"], huge["max"], huge["missing"]) == (pytest.approx(1.6e308), 1.7e308, 1)
    assert (identifier["left_out"], empty["mean"], label["levels"]) == (
        "it is an identifier",
        None,
        2,
    )
    lines = inspect_text(table).splitlines()
    assert all(len(line) <= 80 and line.isprintable() for line in lines)
    assert any("semicolon" in line for line in lines)
