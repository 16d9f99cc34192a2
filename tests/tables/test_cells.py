"""Flags, limits, multipliers, durations, and digits that are no amounts."""

import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import gdviz
from gdviz.tables.frames import as_polars, from_data

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def csv(cells, name="v"):
    return f"{name},y\n" + "".join(f'"{cell}",{row}.25\n' for row, cell in enumerate(cells))


NUMBERS = [
    ("50.3#|12.1*|4.5|7 (p)|1,234.5[2]", [50.3, 12.1, 4.5, 7, 1234.5], "", "“#”, “*”"),
    ("125 b|3.4 p|: c|17|19 bp|20 s", [125, 3.4, None, 17, 19, 20], "", "“b”, “p”"),
    ("0.00G|0.12A|0.50B|1.25", [0, 0.12, 0.5, 1.25], "", "“G”, “A”"),
    ("12.5%*|13%|14%", [12.5, 13, 14], "%", "“*”"),
    ("<0.05|0.3|>1000|ND|0.7|<LOD|9|2", [None, 0.3, None, None, 0.7, None, 9, 2], "", "“<0.05”"),
    ("10.2k|1.1M|3B|850|4.35k", [10_200, 1_100_000, 3e9, 850, 4350], "", "“k” as 1,000"),
    ("475.8m|850.5k|1.5b|920", [475.8e6, 850_500, 1.5e9, 920], "", "“m” as 1,000,000"),
    ("45K|52K|610K", [45e3, 52e3, 610e3], "", "“K” as 1,000"),
    ("$1.2M|$850K|($2.5m)|$500", [1.2e6, 850e3, -2.5e6, 500], "$", "“M” as 1,000,000"),
    ("1.2 million|3 Billion|5", [1.2e6, 3e9, 5], "", "“million”"),
    ("4000 m|350 m|20 m", [4000, 350, 20], "m", "taken off"),
    ("300 K|310 K|290 K", [300, 310, 290], "K", "taken off"),
    ("0.5 M|1.0 M|2.0 M", [0.5, 1, 2], "M", "taken off"),
    ("12V|24V|5V", [12, 24, 5], "V", "taken off"),
    ("1:23:45|2:03:05|59:58", [5025, 7385, 3598], "s", "“1:23:45” is 5,025"),
    ("3:05|4:12|2:59|10:01", [185, 252, 179, 601], "s", "seconds"),
    ("58.31|1:02.50|1:01.25", [58.31, 62.5, 61.25], "s", "seconds"),
    ("25:10:00|3:00:00|8:30:00", [1510, 180, 510], "min", "minutes"),
    ("1h 23m|45m|2h|1 hr 5 mins", [83, 45, 120, 65], "min", "minutes"),
    ("2 days 03:00:00|0 days 00:00:01.5|-1 days +23:00:00", [183_600, 1.5, -3600], "s", "seconds"),
    ("PT1H23M|PT45S|P1DT2H", [4980, 45, 93_600], "s", "seconds"),
]


@pytest.mark.parametrize("copies", [1, 400])
@pytest.mark.parametrize(("cells", "numbers", "unit", "words"), NUMBERS)
def test_numbers_with_marks_and_durations(read, contents, cells, numbers, unit, words, copies):
    table = read(csv(cells.split("|") * copies))
    assert (contents(table)["v"], table.column("v").unit) == (numbers * copies, unit)
    assert words in " ".join(table.notes)


@pytest.mark.parametrize(("cells", "numbers"), [case[:2] for case in NUMBERS])
def test_each_reads_the_same_alone_in_new_rows(tmp_path, cells, numbers):
    cells, numbers = cells.split("|"), np.array(numbers, float)
    model = gdviz.fit({"v": cells, "y": np.nan_to_num(numbers)}, target="y")
    for cell, number in zip(cells, numbers, strict=True):
        (path := tmp_path / "new.csv").write_text(csv([cell]))
        assert_allclose(model.predict(path), [number], atol=1e-12 * np.nanmax(numbers))


@pytest.mark.parametrize(
    ("values", "cell", "number"),
    [([280, 300, 320], "310K", 310), ([8e4, 2e6, 5e5], "1.5M", 1.5e6), ([1, 90, 4000], "2m", 2)],
)
def test_the_training_range_says_what_a_letter_means(values, cell, number):
    model = gdviz.fit({"v": values, "y": values})
    assert_allclose(model.predict({"v": [cell]}), [number])


@pytest.mark.parametrize(
    "cells",
    [
        "13T|14T|21T|13T|14T|21T|13T|14T|21T|21R",
        "2D|3D|3D|2D|3D|3D|2D|3D|3D|IMAX",
        "12A|14A|15A|12A|14A|15A|12A|14A|15A|12B",
        "1B|2B|3B",
        "<18|18-25|>65",
        "<=50K|>50K",
        "1|2|3|>3",
        "1|2|2*",
        "12.3E|4.5W",
        "1|2|3|1,3|2,4",
        "1|2|3,1",
        "1,2|2,3|3,1",
        "5k|10k|800m|1500m",
        "2|1,2,5|10,12",
        "80:20|70:30",
    ],
)
def test_codes_stay_levels(read, contents, cells):
    table = read(csv(cells := cells.split("|") * 5))
    assert (contents(table)["v"], table.decided.decimal) == (cells, ".")


def test_choices_with_no_decimal_point_in_the_table(read):
    cells = ["1", "2", "3", "4", "1,3", "2,4", "1,2"] * 3
    table = read("v,n\n" + "".join(f'"{cell}",7\n' for cell in cells))
    assert (len(table.column("v").levels), table.decided.decimal) == (7, ".")


@pytest.mark.parametrize("cells", ["1,5|2|2,5|4,5", "12,75|3|3,2", "1|1,3|1,7|2|2,3|3,3"])
def test_decimal_commas_beside_points(read, contents, cells):
    cells = cells.split("|")
    assert contents(read(csv(cells)))["v"] == [float(cell.replace(",", ".")) for cell in cells]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("time", "09:30|13:45|17:12|8:03"),
        ("time", "1:00|2:30|4:15|3:00"),
        ("time", "00:00:01|00:00:02|00:00:03"),
        ("sunrise", "4:13|5:02|3:55|4:41"),
        ("time", "1900-01-01 09:30:00|1900-01-01 11:02:00"),
        ("day", "1900-01-01|1900-02-01|1900-03-01"),
    ],
)
def test_times_of_day_are_no_durations(read, name, cells):
    assert read(csv(cells.split("|"), name)).column(name).kind == "date"


def test_a_name_or_a_kind_makes_durations(read, contents):
    cells = ["7:30", "8:15", "12:00"]
    for name, unit, kinds in [("hours", "min", ()), ("v", "s", (("v", "number"),))]:
        table = read(csv(cells, name), kinds=kinds)
        assert (contents(table)[name], table.column(name).unit) == ([450, 495, 720], unit)


def test_durations_of_their_own_types(read, contents):
    lengths = [datetime.timedelta(hours=hours) for hours in (0.5, 25.25, 24 * 70)]
    book = openpyxl.Workbook()
    for row in [("v", "at"), *((x, datetime.time(9 + n, 7)) for n, x in enumerate(lengths))]:
        book.active.append(row)
    book.save(stream := io.BytesIO())
    sheet = read(stream.getvalue())
    assert sheet.column("at").kind == "date"
    forms = [
        pd.Series(lengths),
        pd.Series(lengths, dtype="duration[us][pyarrow]"),
        pl.Series(lengths),
    ]
    for table in (sheet, *(from_data({"v": form}) for form in forms)):
        assert (contents(table)["v"], table.column("v").unit) == ([30, 1515, 100_800], "min")
    model = gdviz.fit({"v": pd.Series(lengths), "y": [30, 1515, 100_800]})
    assert_allclose(model.predict({"v": pd.to_timedelta(["90s"]).to_numpy()}), [1.5])
    assert_allclose(model.predict({"v": ["1:30", "2 h", "1,500.0 s"]}), [90, 120, 25])


@pytest.mark.parametrize("name", ["zipcode", "ZIP Code", "Postcode", "postal_code", "countyFIPS"])
def test_postcodes_are_levels(read, name):
    codes = [98178, 3067, 98178, 3067]
    for table in (read(csv(codes, name)), from_data({name: np.array(codes, float)})):
        assert table.column(name).levels == ("3067", "98178")
    assert read(csv(codes, name), kinds=((name, "number"),)).column(name).kind == "number"


@pytest.mark.parametrize(
    ("name", "cells"),
    [("zip_population", [5123, 880]), ("sales_by_zip", [5123, 880]), ("has_zip", [0, 1])],
)
def test_amounts_about_postcodes_are_numbers(read, name, cells):
    assert read(csv(cells, name)).column(name).kind == "number"


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["10", "7", None] * 3, "category"),
        (pd.Series(["10", "7", None] * 3, dtype=object), "category"),
        (pd.Series(["10", "7", None] * 3, dtype="string[pyarrow]"), "category"),
        (pd.Categorical([10, 7, None] * 3), "category"),
        (pl.Series(["10", "7", None] * 3), "category"),
        (pd.Series([10, 7, None] * 3, dtype=object), "number"),
        (["10", "7", "?"] * 3, "number"),
        ([str(n**3) for n in range(9)], "number"),
    ],
)
def test_digits_that_a_frame_holds_as_text(cells, kind):
    table = from_data(data := {"v": cells, "y": np.arange(9.0)})
    assert table.column("v").kind == from_data(as_polars(data, table)).column("v").kind == kind


def test_a_frame_of_nothing_but_text_has_its_numbers_read():
    table = from_data({"rooms": ["2", "3", "2", "3"], "rent": ["5.5", "6", "7", "8"]})
    assert [column.kind for column in table.columns] == ["number", "number"]


def test_arrow_types():
    def column(values, kind):
        return pd.Series([*values, None], dtype=pd.ArrowDtype(kind))

    days = [datetime.date(1970, 1, day) for day in (2, 3, 5)]
    data = {
        "day": column(days, pa.date32()),
        "day64": column(days, pa.date64()),
        "tags": column([[1], [2, 3], []], pa.list_(pa.int64())),
        "record": column([{"a": 1}] * 3, pa.struct([("a", pa.int64())])),
        "pairs": column([[("a", 1)]] * 3, pa.map_(pa.string(), pa.int64())),
        "bytes": column([b"\xff"] * 3, pa.binary()),
        "nothing": column([None] * 3, pa.null()),
        "y": [3, 6, 12, 0],
    }
    for day in ("day", "day64"):
        model = gdviz.fit(pd.DataFrame(data), target="y", features=[day])
        assert_allclose(model.predict(pd.DataFrame(data)), [3, 6, 12, np.nan])


def test_flags_on_small_counts(read, contents):
    assert contents(read(csv(["0", "0*", "1", "2*", "0", "1"] * 5)))["v"] == [0, 0, 1, 2, 0, 1] * 5


@pytest.mark.parametrize("mark", ["k", " p", "*"])
def test_marked_numbers_are_no_names_and_share_a_note(read, mark):
    rows = "".join(
        f"place {name},{n}.5{mark},{n}.25{mark}\n" for n, name in enumerate("abcdefgh", 3)
    )
    table = read("place,2021,2022\n" + rows)
    assert (table.rows, [column.name for column in table.columns]) == (8, ["place", "2021", "2022"])
    assert table.notes[-1].startswith("In 2021 and 2022, ")


def test_a_categorical_of_numbers_that_pandas_saved(read):
    frame = pd.DataFrame({"store": pd.Categorical([10, 7, 10, 7]), "y": [1, 2, 3, 5]})
    assert [column.levels for column in read(frame.to_parquet()).columns] == [("10", "7"), ()]
