"""Raw dates in every export: each gives the model's own prediction, or none."""

from datetime import date, datetime, timedelta
from functools import cache

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gdviz
from gdviz.export import export
from tests.export import runtimes
from tests.export.test_predictions import RUNTIMES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

_random = np.random.default_rng(0)
MOMENTS = [datetime(2019, 1, 1) + timedelta(minutes=int(x)) for x in _random.integers(0, 3e6, 600)]
PARTS = ["year(d)", "month(d)", "weekday(d)", "hour(d)"]

ISO = ["2024-02-29", "2000-02-29", "1969-12-31 23:59:59", "1850-03-01 01:00", "0001-01-01"]
ISO += ["9999-12-31 23:59:59.999999", "2021-07-04T05:06:07.5Z", "2021-07-04 05:06:07.123+02:00"]
ISO += ["2021-07-04 17:06 -0500", "2021-07-04 17:06:00+01", "2021-07-04 17:06:00 UTC", "2021-7-4"]
ISO += [" 2021/07/04 7:06 ", "2021.07.04", "2021-07", "20210704", "2021-07-04 12:30 AM"]
ISO += ["2021-07-04 12:30:01PM", "2021-07-04 3:30 PM", *map(str, MOMENTS[:24])]
SHORT = ["01/02/2024", "1/2/24", "03.04.1999 7:05", "5-6-69", "10/11/68 11:59:59 PM"]
BLANKS = [None, "", "NA", "soon", "1900-01-01", "1900-01-01 00:00:00"]
UNREAD = ["2023-02-29", "1900-02-29", "2024-13-01", "2024-00-10", "2024-04-31", "0000-01-01", "5"]
UNREAD += ["2024-01-01 24:00", "2024-01-01 10:60", "2024-01-01 10:00:60", "2024-01-01 13:00 PM"]
UNREAD += ["2024-01-01T", "2024-01-01 10", "2024-01-01 10:00:00.", "2024-01-01 10:00 x", "2024.1"]
UNREAD += ["13/13/2024", "5 March 2024", "2024-01-01-01", "20240131.5", "12:30", "2024-0*-01"]


def fitted(layout, **options):
    cells = [moment.strftime(layout) for moment in MOMENTS]
    cells[::50] = [None] * 12
    y = [x.toordinal() / 99 + x.month**2 + x.hour + x.weekday() ** 3 for x in MOMENTS]
    data = {"d": cells, "y": y}
    return gdviz.fit(data, "y", features=["d"], missing_values=["1900-01-01"], **options)


@cache
def case(name):
    """A model, the cells that exports read, and those that they give no prediction for."""
    iso, filled = "%Y-%m-%d %H:%M", {"missing": "fill", "terms": PARTS}
    match name:
        case "trend":
            return fitted(iso), ISO + BLANKS, UNREAD + SHORT
        case "cubic":
            return fitted(iso, degree=3, missing="mean"), ISO + BLANKS, UNREAD + SHORT
        case "day first":
            cells = [*ISO, *BLANKS, *SHORT, "31/01/2024"]
            return fitted("%d/%m/%Y %H:%M", **filled), cells, [*UNREAD, "01/31/2024"]
        case "month first":
            cells = [*ISO, *BLANKS, *SHORT, "01/31/2024"]
            return fitted("%m/%d/%y %I:%M %p", **filled), cells, [*UNREAD, "31/01/2024"]
        case "year first":
            cells = [f"24-{m:02}-{d:02}" for m in (1, 2) for d in range(1, 30)]
            model = gdviz.fit({"d": cells, "y": np.arange(58.0)})
            return model, [*ISO, "24-01-31", "99/12/01"], ["1/2/24", "01/02/2024"]
    cells = ["00:00", "7:05", "11:59:59 PM", None, "NA"]
    return fitted("%H:%M", missing="fill", terms=["hour(d)"]), cells, ["2024-01-01", "24:00"]


CASES = ["trend", "cubic", "day first", "month first", "year first", "time of day"]


def rows_and_answers(name):
    model, read, unread = case(name)
    right = [*model.predict({"d": read}), *[np.nan] * len(unread)]
    assert np.isnan(right).sum() == len(unread) + len(BLANKS) * (name == "trend")
    return model, [{"d": cell} for cell in read + unread], right


def run(tmp_path, runtime, model, rows, **options):
    ending, run_export = RUNTIMES[runtime]
    export(model, path := tmp_path / f"model{ending}")
    return run_export(path, list(rows[0]), rows, **options)


NATIVE = {
    "DATE": [*(moment.date() for moment in MOMENTS[:20]), date(1900, 3, 1), None],
    "TIMESTAMP": [*MOMENTS[:20], datetime(2024, 1, 1, 23, 59, 59, 250_000), None],
    "INTEGER": [20240131, 19991231, None],
    "DOUBLE PRECISION": [20240131.0, None],
}


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    typed, done = tmp_path_factory.mktemp("typed"), tmp_path_factory.mktemp("recalculated")
    books = {name: rows_and_answers(name)[:2] for name in CASES}
    books |= {kind: (case("day first")[0], [{"d": x} for x in NATIVE[kind]]) for kind in NATIVE}
    books["untouched"] = (case("trend")[0], [])
    for name, (model, rows) in books.items():
        export(model, typed / f"{name}.xlsx")
        runtimes.type_into_workbook(typed / f"{name}.xlsx", ["d"], rows)
    runtimes.recalculate(list(typed.iterdir()), done)
    return done


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_dates_as_text(tmp_path, runtime, name):
    model, rows, right = rows_and_answers(name)
    assert_allclose(run(tmp_path, runtime, model, rows), right, rtol=1e-9)


@pytest.mark.parametrize("name", CASES)
def test_dates_as_text_in_the_workbook(recalculated, name):
    _, rows, right = rows_and_answers(name)
    found = runtimes.read_workbook(recalculated / f"{name}.xlsx", len(rows))
    assert_allclose(found, right, rtol=1e-9)


@pytest.mark.parametrize("kind", NATIVE)
@pytest.mark.parametrize("runtime", ["Python", *runtimes.DATABASES, "workbook"])
def test_dates_of_the_host(request, tmp_path, runtime, kind):
    model, cells = case("day first")[0], NATIVE[kind]
    rows = [{"d": cell} for cell in cells]
    if runtime == "SQLite":
        rows = [{"d": str(x) if isinstance(x, date) else x} for x in cells]
    if runtime == "workbook":
        path = request.getfixturevalue("recalculated") / f"{kind}.xlsx"
        found = runtimes.read_workbook(path, len(rows))
    else:
        types = {} if runtime == "Python" else {"number_type": kind}
        found = run(tmp_path, runtime, model, rows, **types)
    assert_allclose(found, model.predict({"d": cells}), rtol=1e-9, equal_nan=False)


def test_python_takes_the_dates_of_pandas_and_numpy(tmp_path):
    model, cells = case("day first")[0], pd.Series([*MOMENTS[:5], None])
    for held in (cells, cells.to_numpy("M8[ns]"), cells.dt.tz_localize("Asia/Tokyo")):
        found = run(tmp_path, "Python", model, [{"d": cell} for cell in held])
        assert_allclose(found, model.predict({"d": cells}), rtol=1e-9, equal_nan=False)


def test_onnx_takes_no_rows(tmp_path):
    export(case("trend")[0], path := tmp_path / "model.onnx")
    (found,) = onnxruntime.InferenceSession(path).run(None, {"d": np.empty((0, 1), object)})
    assert found.shape == (0, 1)


def test_the_workbook_starts_with_a_date(recalculated):
    assert np.isfinite(runtimes.read_workbook(recalculated / "untouched.xlsx", 1)).all()
