"""Dates as days since 1970, against datetime and pandas."""

from datetime import date, datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from gdviz.core.expressions.dates import DATE_PARTS
from gdviz.modelling.data.columns import as_feature
from gdviz.support.errors import GdvizError
from gdviz.tables.frames import from_data
from gdviz.tables.options import ReadOptions
from gdviz.tables.reading import read_table

MOMENTS = [datetime(1999, 12, 5) + timedelta(days=53 * k, seconds=7919 * k) for k in range(60)]
MONTHS = [date(2022 + k // 12, k % 12 + 1, 1) for k in range(30)]


def days(moments):
    return [(pd.Timestamp(x) - pd.Timestamp(0)).value // 10**6 / 86_400_000 for x in moments]


def read(cells, kind=None, **options):
    options = ReadOptions(kinds=(("d", kind),) if kind else (), **options)
    return as_feature(from_data({"d": cells}, options).column("d"), "y")


@pytest.mark.parametrize(
    "layout",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%Y-%m", "%m/%Y", "%YM%m", "%Y年%m月%d日"),
        *("%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%S.250Z", "%Y%m%dT%H%M%SZ"),
        *("%Y-%m-%d %H:%M:%S+02:00", "%Y-%m-%d %H:%M:%S -0500", "%Y-%m-%d %H:%M:%S UTC"),
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d. %m. %Y", "%d-%m-%y", "%m/%d/%y %H:%M"),
        *("%m/%d/%Y %I:%M:%S %p", "%d/%m/%Y, %I:%M%p", "%d %B %Y", "%d-%b-%y", "%d%b%Y", "%b-%y"),
        *("%B %d, %Y", "%A, %B %d, %Y at %I:%M %p", "%B %Y", "%Y-%b-%d", "%y-%m-%d"),
        *("%a, %d %b %Y %H:%M:%S GMT", "%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S +0000 %Y"),
    ],
)
def test_a_spelling_is_read_as_strptime_reads_it(layout):
    cells = [moment.strftime(layout) for moment in MOMENTS]
    right = [datetime.strptime(x, layout.replace(".250", ".%f")) for x in cells]
    column = read(cells)
    assert (column.kind, column.missing) == ("date", 0)
    assert_array_equal(column.numbers, days(right))


@pytest.mark.parametrize(
    ("cell", "right"),
    [
        ("2024-Q3", "2024-07-01"),
        ("Q4 2023", "2023-10-01"),
        ("2024-W10", "2024-03-04"),
        ("3rd Sept 2024", "2024-09-03"),
        ("3. März 2024", "2024-03-03"),
        ("2024-1-5 7:05", "2024-01-05 07:05"),
        ("2024-01-05 12:30 a.m.", "2024-01-05 00:30"),
        ("1969-12-31 23:59:59.999999", "1969-12-31 23:59:59.999"),
    ],
)
@pytest.mark.parametrize("before", [[], ["2000-01-01"]])
def test_a_rarer_spelling(before, cell, right):
    assert read([*before, cell], "date").numbers[-1] == days([right])[0]


@pytest.mark.parametrize("held", ["pandas", "zoned", "polars", "objects", "parquet", "workbook"])
def test_native_dates_keep_their_local_time(tmp_path, held):
    frame = pd.DataFrame({"d": MOMENTS, "y": range(60)})
    if held == "parquet":
        pl.DataFrame({"d": MOMENTS}).write_parquet(tmp_path / "t")
    elif held == "workbook":
        book = openpyxl.Workbook()
        for row in [("d", "y"), *zip(MOMENTS, range(60), strict=True)]:
            book.active.append(row)
        book.save(tmp_path / "t")
    data = {
        "pandas": frame,
        "zoned": frame.assign(d=frame.d.dt.tz_localize("Asia/Tokyo")),
        "polars": pl.DataFrame({"d": pl.Series(MOMENTS).dt.replace_time_zone("Asia/Tokyo")}),
        "objects": {"d": MOMENTS},
    }
    table = from_data(data[held]) if held in data else read_table(tmp_path / "t")
    assert_array_equal(as_feature(table.column("d"), "y").numbers, days(MOMENTS))


def test_numbers_are_dates_unless_their_kind_is_set():
    numbers = [20240101, 20240121, None, 20240210]
    assert_array_equal(read(numbers).numbers, [19723, 19743, np.nan, 19763])
    assert read(numbers, "number").numbers[0] == 20240101


def test_times_of_day_alone_are_fractions_of_a_day():
    column = read(["06:00", "12:00", "6:00 PM", None, "00:00"])
    assert column.date_order == "time"
    assert_array_equal(column.numbers, [0.25, 0.5, 0.75, np.nan, 0])


def test_cells_that_are_no_dates_are_blanks_with_a_note():
    strays = ["2023-02-29", "2024-01-01 24:00", "soon", "12:30", "0000-01-01", "2024"]
    column = read(["2024-01-01", *strays, "NA", "-", None], "date")
    assert column.missing == 9
    assert column.notes == ("d has 6 cells with no date, such as “2023-02-29”, read as missing.",)


def test_a_declared_date_is_a_blank_in_any_spelling():
    assert read([datetime(1900, 1, 1), *MOMENTS], missing_values=("1900-01-01",)).missing == 1


def test_a_column_is_read_once():
    column = from_data({"d": MOMENTS}).column("d")
    assert as_feature(column, "y") is as_feature(as_feature(column, "y"), "y")


@pytest.mark.parametrize("layout", ["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y"])
@pytest.mark.parametrize(
    ("dates", "evidence"),
    [
        (MONTHS[::2] + MONTHS[1::2], "evenly spaced"),
        ([date(2024, *x) for x in [(1, 9), (2, 3), (2, 11), (5, 1), (11, 4)]], "in order"),
    ],
)
def test_spacing_or_order_settles_what_no_cell_does(layout, dates, evidence):
    column = read([each.strftime(layout) for each in dates])
    assert_array_equal(column.numbers, days(dates))
    assert evidence in column.notes[0]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([f"01/{k:02}/2024" for k in range(2, 13)], "could have the day or the month first"),
        (["01/02/2024", "13/01/2024", "01/14/2024"], "has the day first in “13/01/2024”"),
    ],
)
def test_an_open_order_is_refused_and_the_remedy_works(cells, cause):
    with pytest.raises(GdvizError, match=f"{cause}.*--kind d=day-first"):
        read(cells)
    assert read(cells, "day-first").numbers[0] == days(["2024-02-01"])[0]
    assert read(cells, "month-first").numbers[0] == days(["2024-01-02"])[0]


def test_a_short_year_comes_first_only_where_that_suits_the_dates_better():
    dates = pd.date_range("2023-11-01", "2024-02-15")
    assert_array_equal(read(list(dates.strftime("%y-%m-%d"))).numbers, days(dates))
    assert read(sorted(dates.strftime("%d-%m-%y"))).date_order == "dmy"


def test_short_years_in_shuffled_rows():
    dates = pd.DatetimeIndex(np.random.default_rng(0).permutation(pd.date_range("2024", "2025")))
    for layout in ("%y-%m-%d", "%d-%m-%y"):
        column = read(list(dates.strftime(layout)))
        assert_array_equal(column.numbers, days(dates))
        assert len(column.notes) == layout.startswith("%y")


def test_a_short_year_that_no_cell_settles_is_noted():
    cells = ["24-01-31", "03-05-12", "15-11-02", "09-07-25"]
    assert "set its kind to year-first" in read(cells).notes[0]
    assert_array_equal(read(cells, "year-first").numbers, days(["20" + cell for cell in cells]))


def test_dates_without_a_year_are_refused():
    with pytest.raises(GdvizError, match="No cell of d is a whole date"):
        read(["5 Jan", "6 Jan", "7 Feb"])


@pytest.mark.parametrize("name", DATE_PARTS)
def test_parts_match_pandas(name):
    hours = np.random.default_rng(0).integers(-2_000_000, 2_000_000, 5000) * 3_600_000
    milliseconds = np.concatenate([hours, hours - 1, [np.nan]])
    right = getattr(pd.to_datetime(milliseconds, unit="ms"), name.replace("weekday", "day_of_week"))
    assert_array_equal(DATE_PARTS[name](milliseconds / 86_400_000), right)
