import random

import pytest

from gdviz.tables.options import AmbiguousNumbers


def one_column(cells, separator="\t", name="v"):
    lines = [f"{cell}{separator}{row % 3}{separator}{row % 2}" for row, cell in enumerate(cells)]
    return "\n".join([separator.join([name, "p", "q"]), *lines]) + "\n"


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "12", "1,000,000", "1,234"], [1234.5, 12, 1e6, 1234]),
        (["1.234,5", "12", "1.234"], [1234.5, 12, 1234]),
        (["1 234,5", "1\u00a0000", "0,125"], [1234.5, 1000, 0.125]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["$1,234", "($2)", "-$3", "$-4"], [1234, -2, -3, -4]),
        (["1,5 €", "2 €"], [1.5, 2]),
        (["5%", "−7.5 %"], [5, -7.5]),
        (["3 kg", "4kg"], [3, 4]),
        (["1e3", "2.5E-1", "1.5D+02", "+.5", "3."], [1000, 0.25, 150, 0.5, 3]),
        (["１２", "3"], [12, 3]),
        (["1,5", "2.5", "3,5"], [1.5, 2.5, 3.5]),
        (["01", "02", "12"], [1, 2, 12]),
    ],
)
def test_spellings_of_numbers(read, contents, cells, numbers):
    assert contents(read(one_column(cells)))["v"] == numbers


@pytest.mark.parametrize(
    "word",
    [
        "",
        "NA",
        "n/a",
        "NaN",
        "null",
        "?",
        "***",
        "#DIV/0!",
        "#N/A",
        "inf",
        "-Infinity",
        "-",
        ".",
        "1e999",
    ],
)
def test_missing_among_numbers(read, contents, word):
    assert contents(read(one_column(["1.5", word, "2", word])))["v"] == [1.5, None, 2, None]


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("unit", ["", "€"])
def test_floats_are_correctly_rounded(read, contents, mark, unit):
    rng = random.Random(1)
    cells = [
        f"{rng.randrange(10**9)}.{rng.randrange(10**14)}e{rng.randint(-300, 290)}"
        for _ in range(300)
    ]
    cells += ["9007199254740993.0000001", "2.2250738585072011e-308", "4.9e-324"]
    table = read(one_column([unit + cell.replace(".", mark) for cell in cells], ";"))
    assert contents(table)["v"] == [float(cell) for cell in cells]


@pytest.mark.parametrize(("cell", "separator"), [("1,234", "\t"), ("1.234", ";")])
def test_a_toss_up_is_the_users_choice(read, contents, cell, separator):
    text = one_column([cell, "5"], separator)
    with pytest.raises(AmbiguousNumbers, match=f"{cell}. in v.*decimal mark"):
        read(text)
    assert {contents(read(text, decimal=mark))["v"][0] for mark in ".,"} == {1.234, 1234}


@pytest.mark.parametrize(
    ("cell", "separator", "value"),
    [('"1,234"', ",", 1234), ("1,234", ";", 1.234), ("1.234", "\t", 1.234)],
)
def test_a_likelier_reading_is_noted(read, contents, cell, separator, value):
    table = read(one_column([cell, "5"], separator))
    assert contents(table)["v"][0] == value
    assert "in v" in table.notes[0]
    assert "decimal mark" in table.notes[0]


def test_another_column_settles_the_mark(read, contents):
    table = read("a;b\n1.234;1,5\n2.345;2\n")
    assert (contents(table)["a"], table.notes, table.decided.decimal) == ([1234, 2345], (), ",")


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    ("first", "late", "kind", "last"),
    [
        ("7", ["1.6"], "number", 1.6),
        ("7", ["1,6"], "number", 1.6),
        ("7", ["1,6", "1.234"], "number", 1234),
        ("7,5", ["1.234"], "number", 1234),
        ("7.5", ["1,234.5"], "number", 1234.5),
        ("", ["2"], "number", 2),
        ("7", ["oops"], "number", None),
        ("7", ["red", "blue"] * 300, "category", "blue"),
    ],
)
def test_the_whole_column_is_judged(read, contents, first, late, kind, last):
    table = read(one_column([first] * 400 + late, ";"))
    assert (table.column("v").kind, contents(table)["v"][-1]) == (kind, last)


def test_stray_words_are_named(read):
    table = read(one_column([*range(20), "oops", "€2x", 5]))
    assert table.column("v").missing == 2
    assert "“oops” in row 21 and “€2x” in row 22" in table.notes[0]


def test_columns_share_the_note_on_their_unit(read):
    assert read("a,b\n$1,$2\n$3,$5\n").notes == ("The “$” in a and b was taken off.",)


def test_declared_missing_values(read, contents):
    table = read("a,b\n-200,x\n-200.0,gone\n3,y\n", missing_values=("-200", "gone"))
    assert contents(table) == {"a": [None, None, 3], "b": ["x", None, "y"]}


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["US", "NA", "DE"], ("DE", "NA", "US")),
        (["male", "NA", "female", "None"], ("None", "female", "male")),
        (["YES", "NO", "NA"], ("NO", "YES")),
        (["TRUE", "false", ""], ("False", "True")),
        (["08123", "10001"], ("08123", "10001")),
        (["0", "1", "2", "0", "1", "2", "0", "1", "2", "0", "3+"], ("0", "1", "2", "3+")),
        (["1 kg", "2 g"], ("1 kg", "2 g")),
        (["North", " North ", "NORTH", "North.", "South"], ("North", "South")),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
    ],
)
def test_levels(read, cells, levels):
    column = read(one_column(cells * 5)).column("v")
    assert (column.levels, column.left_out) == (levels, None)


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("id", range(30), "identifier"),
        ("PASSENGERID", range(30), "identifier"),
        ("CustomerID", range(900, 0, -30), "identifier"),
        ("Serial No.", range(30), "identifier"),
        ("", range(30), "identifier"),
        ("v", [f"K{n}" for n in range(30)], "identifier"),
        ("v", [f"a few words on number {n}" for n in range(30)], "free text"),
        ("v", [f"K{n % 150}" for n in range(600)], "150 different values"),
        ("v", [14.62] * 30, "constant"),
        ("v", [0.3, 0.1 + 0.2] * 15, "constant"),
        ("v", ["a"] * 30, "constant"),
        ("v", ["", "", 1, "", 2], "mostly empty"),
        ("v", [20240130, 20240131, 20240201], "dates"),
        *(
            ("v", [date] * 9, "dates")
            for date in [
                "2024-01-31",
                "31/01/2024",
                "1.2.24",
                "Jan 5, 2024",
                "5-Mar-24",
                "2024-01-31T10:00:00Z",
                "1/5/2024 3:04 PM",
                "2024-03",
                "10:30",
            ]
        ),
    ],
)
def test_left_out(read, name, cells, reason):
    table = read(one_column(cells, name=name))
    assert reason in table.columns[0].left_out
    assert not table.notes


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", range(1, 31)),
        ("Year", range(1990, 2020)),
        ("paid", range(30)),
        ("atomic number", range(1, 31)),
        ("index", [3, 9, 4, 7, 1]),
        ("ID", [1.5, 2.25, 3]),
        ("tiny", [n * 1e-13 for n in range(30)]),
        ("time", [1_700_000_000_000 + n for n in range(30)]),
        ("town", "abcdeabcfa"),
    ],
)
def test_real_features_stay(read, name, cells):
    assert read(one_column(cells, name=name)).column(name).left_out is None


def test_a_counter_beside_one_column_is_its_x(read):
    assert read("obs,y\n1,5\n2,7\n3,8\n").column("obs").left_out is None


def test_kinds_can_be_set(read, contents):
    table = read("a,b\n01,x\n2,3\n", kinds=(("A", "category"), ("b", "number")))
    assert contents(table) == {"a": ["01", "2"], "b": [None, 3]}
