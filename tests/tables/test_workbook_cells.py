"""Merged cells, percentages and error values."""

import io

import openpyxl
import pytest


def workbook(rows, merged=(), percentages=(), errors=()):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in rows:
        sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    for cell in percentages:
        sheet[cell].number_format = "0%"
    for cell in errors:
        sheet[cell].data_type = "e"
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def test_merged_cells_are_filled_down_and_other_blanks_are_not(read, contents):
    rows = [
        [],
        [None, "Trial of two sites"],
        [None, "site", "year", "yield"],
        [None, None, None, "wheat", "oats"],
        [None, "Hill", 2020, 1.5, 3],
        [None, None, None, 2.5, 4],
        [None, None, 2021, 3.5, None],
        [None, "Lake", None, 4.5, 6],
        [None, None, 2022, 5.5, 7],
    ]
    merged = ["B2:E2", "B3:B4", "C3:C4", "D3:E3", "B5:B7", "C5:C6", "C7:C8"]
    table = read(workbook(rows, merged))
    assert contents(table) == {
        "site": ["Hill", "Hill", "Hill", "Lake", None],
        "year": [2020, 2020, 2021, 2021, 2022],
        "wheat": [1.5, 2.5, 3.5, 4.5, 5.5],
        "oats": [3, 4, None, 6, 7],
    }
    assert "into 4 blanks" in " ".join(table.notes)


def test_a_row_that_is_merged_in_every_column_counts_once(read, contents):
    data = workbook([["x", "y"], [1, 2], [], [3, 5], [4, 9]], ["A2:A3", "B2:B3"])
    assert contents(read(data)) == {"x": [1, 3, 4], "y": [2, 5, 9]}


@pytest.mark.parametrize(
    ("cells", "shown", "unit"),
    [
        ([0.1, "25%", 0.5, 0.125], "245", "fraction"),
        ([0.1, "25 %", "50%", "12.5%"], "2", "fraction"),
        ([0.1, "25%", 0.5, "12,5%"], "24", "fraction"),
        ([0.1, "25%", 0.5, 0.125], "", "fraction"),
        ([0.1, "25%", 0.5, 0.125], "2", "fraction"),
        ([0.1, "25", 0.5, 0.125], "2345", "fraction"),
        ([0.1, 25, 0.5, "12.5%"], "24", "fraction"),
        ([0.1, 25, 50, 12.5], "2", "%"),
        ([10, "25%", 50, 12.5], "", "%"),
    ],
)
def test_percentages_are_on_one_scale(read, cells, shown, unit):
    rows = [["n", "share"], *enumerate(cells)]
    column = read(workbook(rows, percentages=[f"B{row}" for row in shown])).column("share")
    expected = [10, 25, 50, 12.5] if unit == "%" else [0.1, 0.25, 0.5, 0.125]
    assert (column.unit, column.numbers.tolist()) == (unit, expected)


def test_one_percentage_leaves_a_column_of_amounts_alone(read, contents):
    data = workbook([["n", "v"], [1, 1200], [2, 0.05], [3, 3400]], percentages=["B3"])
    assert contents(read(data))["v"] == [1200, 0.05, 3400]


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#GETTING_DATA", "#BLOCKED!", "#DIV/0!"])
def test_error_values_are_missing(read, contents, error):
    rows = [["x", "tag"], [1, "#a"], [error, "#a"], [3, error], [4, "#b"], [5, "#b"]]
    assert contents(read(workbook(rows, errors=["A3", "B4"]))) == {
        "x": [1, None, 3, 4, 5],
        "tag": ["#a", "#a", None, "#b", "#b"],
    }
