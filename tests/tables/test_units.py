import io
import math

import numpy as np
import openpyxl
import pytest
from scipy import constants

from gdviz.tables.frames import from_data
from gdviz.tables.kinds.units import convert
from gdviz.tables.names import Quantity
from gdviz.tables.options import ReadOptions
from gdviz.tables.reading import read_for_scoring


def csv(cells):
    return ("v,other\n" + "".join(f'"{cell}",{n}\n' for n, cell in enumerate(cells))).encode()


def workbook(cells, formats, at=(1, 1)):
    book = openpyxl.Workbook()
    book.active.title = "About"
    sheet, (top, left) = book.create_sheet("Data & more"), at
    sheet.cell(top, left, "other")
    sheet.cell(top, left + 1, "v")
    sheet.cell(top + 1, 1).number_format = "0%"
    for row, (cell, shown) in enumerate(zip(cells, formats, strict=True), top + 1):
        sheet.cell(row, left, row).number_format = "0"
        sheet.cell(row, left + 1, cell).number_format = shown
    book.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.fixture
def score(tmp_path, contents):
    """The numbers, None exactly where a row is refused, and the notes."""

    def score(data, *quantity, **options):
        expected, options = {"v": Quantity(*quantity)}, ReadOptions(**options)
        if isinstance(data, bytes):
            (path := tmp_path / "new").write_bytes(data)
            table, _ = read_for_scoring(path, options, expected)
        else:
            table = from_data(data, options, expected)
        numbers = table.column("v").numbers.tolist()
        assert all(math.isnan(numbers[row]) for row in table.unread_rows)
        cells = [None if row in table.unread_rows else x for row, x in enumerate(numbers)]
        return ["blank" if x != x else x for x in cells], " ".join(table.notes)

    return score


@pytest.mark.parametrize(
    ("source", "target", "factor"),
    [
        ("lb", "kg", constants.pound),
        ("oz", "kg", constants.ounce),
        ("in", "m", constants.inch),
        ("yd", "ft", 3),
        ("mi", "m", constants.mile),
        ("acre", "m²", constants.acre),
        ("sqft", "ha", constants.foot**2 / constants.hectare),
        ("mph", "m/s", constants.mph),
        ("km/h", "m/s", constants.kmh),
        ("week", "s", constants.week),
        ("bar", "Pa", constants.bar),
        ("kcal", "kWh", constants.calorie / 3600),
        ("MW", "mW", 1e9),
    ],
)
def test_factors(source, target, factor):
    assert convert(np.array([7.0]), source, target) == pytest.approx(7 * factor, rel=1e-14)


@pytest.mark.parametrize("form", [csv, lambda cells: {"v": cells}])
@pytest.mark.parametrize(
    ("unit", "cells", "numbers", "words"),
    [
        ("kg", ["2000 g", "2 kg", "3", "500mg", ""], [2, 2, 3, 0.0005, "blank"], "“g” became “kg”"),
        ("g", ["2 kg", "1,500.5 g", "−1 kg"], [2000, 1500.5, -1000], "“kg” became “g”"),
        ("m", ["5 mm", "5 m", "5 m2", "5 min"], [0.005, 5, None, None], "“m2” and “min”"),
        ("°C", ["212 °F", "-40°F", "273.15 K"], [100, -40, 0], "“°F” became “°C”"),
        ("kW", ["2 MW", "2 mW", "2 mw"], [2000, 2e-6, None], "“mw”, which cannot"),
        ("$", ["$5", "€5", "A$5", "$5k", "5"], [5, None, None, 5000, 5], "the model's “$”"),
        ("cm", ["5 ft 3 in", "tall"], [None, "blank"], "the model's “cm”"),
        ("bushels", ["2 bushels", "2 pecks"], [2, None], "“pecks”"),
        ("fraction", ["10%", "0.25"], [0.1, 0.25], "“%” became “fraction”"),
        ("%", ["10%", "0.25"], [10, 0.25], "read as written"),
        ("", ["$5", "6"], [5, 6], "taken off"),
        (None, ["2000 g", "5 g"], [2000, 5], "taken off"),
        ("", ["2000 g", "2 kg", "3"], [None, None, 3], "no unit"),
        ("", ["2000 g", "2 kg"], [None, None], "no unit"),
    ],
)
def test_cells_are_put_in_the_models_unit(score, form, unit, cells, numbers, words):
    found, notes = score(form(cells), unit, 0, 10)
    assert found == numbers
    assert words in notes


@pytest.mark.usefixtures("small_blocks")
def test_a_unit_may_come_late(score):
    assert score(csv([1] * 600 + ["5 g", "5 s"]), "kg", 0, 9)[0][-3:] == [1, 0.005, None]


def test_a_missing_code_is_not_converted(score):
    cells = csv(["-200 g", "-200000 g"])
    assert score(cells, "kg", 0, 9, missing_values=("-200",))[0] == ["blank", -200]


@pytest.mark.parametrize(
    ("quantity", "cells", "numbers"),
    [
        (("", 0.02, 0.3), ["10%", "25%", "0.2"], [0.1, 0.25, 0.2]),
        ((None, 0.02, 0.3), ["10%", "25%"], [0.1, 0.25]),
        (("", 0, 80), ["10%", "0.5%"], [10, 0.5]),
        (("", 0.1, 0.9), ["0.5%"], [0.5]),
        (("", 0, 0.9), ["0.5%", "0%"], [None, 0]),
        ((None, 0, 0.9), ["0.5%"], [0.5]),
    ],
)
def test_the_training_range_settles_a_percentage(score, quantity, cells, numbers):
    found, notes = score(csv(cells), *quantity)
    assert found == numbers
    assert ("10 or 0.1" in notes) == (None in numbers)


@pytest.mark.parametrize("at", [(1, 1), (3, 28)])
@pytest.mark.parametrize(
    ("shown", "unit"),
    [("0%", "fraction"), ("0.0%;[Red]-0.0%", "fraction"), ('0.0"%"', ""), ("General", "")],
)
def test_a_workbooks_percentages(read, score, shown, unit, at):
    data = workbook([0.1, 0.25, 0.5], [shown] * 3, at)
    table = read(data)
    assert [column.unit for column in table.columns] == ["", unit]
    assert table.column("v").numbers.tolist() == [0.1, 0.25, 0.5]
    assert score(data, "%", 0, 60)[0] == ([10, 25, 50] if unit else [0.1, 0.25, 0.5])
    assert score(data, "", 5, 60)[0] == ([10, 25, 50] if unit else [0.1, 0.25, 0.5])
    assert score(data, "fraction", 0, 1)[0] == score(data, "", 0, 1)[0] == [0.1, 0.25, 0.5]


def test_percentages_typed_as_text_join_the_others(read, contents):
    data = workbook([0.1, "25%", 0.5, 0.2], ["0%"] * 4)
    assert contents(read(data))["v"] == [0.1, 0.25, 0.5, 0.2]


def test_where_the_formats_do_not_tell(score):
    data = workbook([0.1, 0.25, 0.5], ["0%", "General", "General"])
    assert score(data, "%", 5, 60)[0] == [10, 25, 50]
    assert score(data, "%", 0, 60)[0] == [None] * 3


def test_a_units_row(read, score):
    text = b"v,t,n\n(g),s,int\n2000,1,1\n500,2,2\n250,3,3\n"
    assert [column.unit for column in read(text).columns] == ["g", "s", ""]
    assert score(text, "kg", 0, 9)[0] == [2, 0.5, 0.25]
    assert score(text, "m", 0, 9)[0] == [None] * 3
    assert score(text, "", 0, 9)[0] == [2000, 500, 250]
    assert read(text + b"2 kg,4,4\n").column("v").numbers.tolist() == [2000, 500, 250, 2000]


def test_a_training_column_in_two_units(read):
    column = read(csv(["1 kg", "2500 g", "3 kg", "4 kg", "500 g"])).column("v")
    assert (column.unit, column.numbers.tolist()) == ("kg", [1, 2.5, 3, 4, 0.5])
