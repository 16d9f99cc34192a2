import pytest

from gdviz.support.errors import GdvizError

XY = {"x": [1, 3, 5], "y": [2.5, 4, 7]}
ROWS = "1,2.5\n3,4\n5,7\n"
CLEAN = "x,y\n" + ROWS


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN + "\n\n",
        *(CLEAN.replace(",", sign) for sign in [";", "\t", "|", " ", "   ", ", ", " ; "]),
        *(CLEAN.replace("\n", end) for end in ["\r\n", "\r", "\r\r\n"]),
        *(CLEAN.replace(",", sign).replace(".", ",") for sign in [";", "\t", " "]),
        "x,y\r\n1,2.5\r3,4\n5,7\r\n",
        '"x","y"\n"1","2.5"\n"3","4"\n"5","7"\n',
        'x,y\n1,"2,5"\n3,4\n5,7\n',
        "  x    y\n  1  2.5\n  3    4\n  5    7\n",
        "# x y\n1 2.5\n3 4\n5 7\n",
        "# x,y\n" + ROWS,
        "x,y,\n" + ROWS,
    ],
)
def test_ordinary_forms_need_no_note(read, contents, text):
    table = read(text)
    assert (contents(table), table.notes) == (XY, ())


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("My data\n" + CLEAN, "My data"),
        ("Report for May, second draft\n\n" + CLEAN, "Report for May"),
        ("# a, b\n# c\n" + CLEAN, "2 lines"),
        ("# remark\n" * 400 + CLEAN, "400 lines"),
        ("sep=:\n" + CLEAN.replace(",", ":"), "sep="),
        ("Author,me\nVersion,2\n\n" + CLEAN, "Author"),
        ("x,y\ns,m/s\n" + ROWS, "units"),
        ("x,y\n,(kg)\n" + ROWS, "units"),
        ("x,y\n1,2.5\n\n3,4\n,\n5,7\n", "2 empty rows"),
        ("x,y\n1,2.5\nx,y\n3,4\n5,7\n", "repeated header"),
        ("x,y\n1,2.5\n# well, now, then\n3,4\n5,7\n", "comment"),
        ("x,,y,\n1,,2.5,\n3,,4,\n5,,7,\n", "2 empty columns"),
        ("| x | y |\n|---|---|\n| 1 | 2.5 |\n| 3 | 4 |\n| 5 | 7 |\n", "ruled line"),
        (CLEAN + "Total,13.5\n", "totals"),
        (CLEAN + "Mean,4.5\nTotal,13.5\n", "2 totals rows"),
        (CLEAN + ",13.5\n", "totals"),
        (CLEAN + "\nSource: the survey, 2020\n", "footnote"),
        (CLEAN + "* provisional, revised, rounded\n", "footnote"),
        (CLEAN + "(3 rows)", "footnote"),
        (CLEAN + "\nlow,high\n1,7\n", "second table"),
    ],
)
def test_what_is_skipped_is_noted(read, contents, text, note):
    table = read(text)
    assert contents(table) == XY
    assert note in " ".join(table.notes)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (ROWS, ["col1", "col2"], 3),
        ("1,2,3\n4,5,7\n2,2,2\n", ["col1", "col2", "col3"], 3),
        ("1,5;2,5\n3,5;4,25\n", ["col1", "col2"], 2),
        ("M,0.4\nF,0.5\nM,1\n", ["col1", "col2"], 3),
        ("?,?,a\n1,2,b\n3,4,b\n", ["col1", "col2", "col3"], 3),
        ("about 2,3,9\n1,2,4\n3,4,1\n5,5,2\n", ["col1", "col2", "col3"], 4),
        ("a,a,\n1,2,3\n4,5,6\n", ["a", "a_2", "col3"], 2),
        ("a,a,a_2\n1,2,3\n4,5,6\n", ["a", "a_3", "a_2"], 2),
        ("a b\n1 1.5 2\n2 2.5 3\n", ["col1", "a", "b"], 2),
        ("#,name\n1,a\n2,b\n", ["#", "name"], 2),
        (",name\n0,a\n1,b\n", ["col1", "name"], 2),
        ("# of rooms,price\n" + ROWS, ["# of rooms", "price"], 3),
        ('"floor\narea",price\n' + ROWS, ["floor area", "price"], 3),
        ("land,2019,2020\nFR,1.5,2\nDE,3,4\n", ["land", "2019", "2020"], 2),
        (",0,1\n0,2.5,3\n1,1.5,2\n", ["col1", "0", "1"], 2),
        (",A,,B,\nn,lo,hi,lo,hi\n1,2,3,4,5\n2,4,4,5,7\n", ["n", "A lo", "A hi", "B lo", "B hi"], 2),
        ("n,A,\n,min,max\n1,2,3\n2,4,4\n", ["n", "min", "max"], 2),
        ("town,price\nNorth,unknown\nSouth,3\nEast,4\nWest,5\n", ["town", "price"], 4),
        ("colour,size\nred,big\nblue,small\nred,big\n", ["colour", "size"], 3),
        ("city\nNew York\nLos Angeles\n", ["city"], 2),
        ("city       pop\nNew York   8.4\nBoston     0.7\nSan Jose   1\n", ["city", "pop"], 3),
        ("name;price\nSmith, J;3\nDoe, K;4\n", ["name", "price"], 2),
        ("a;b,c;d\nx;y,z;w\nq;r,s;t\n", ["a", "b,c", "d"], 2),
        ("price\n1,5\n2,25\n", ["price"], 2),
        ("firm,sales\nShell,2\nEni,4\nTotal,17\n", ["firm", "sales"], 3),
        ("name,a,b\nx,2,1\ny,4,1\nz,,\n", ["name", "a", "b"], 3),
        ("x,y\nNA,NA\n" + ROWS, ["x", "y"], 4),
        ("n,a,b,c\n,-,-,-\nx,1,2,1\ny,2,5,0\n", ["n", "a", "b", "c"], 2),
        ("grade,y\nA,\nB,1\nC,2\n", ["grade", "y"], 3),
        ("name,k,y\nAl,1,2\nBo,1,4\nCy,1,9\nMax,1,3\n", ["name", "k", "y"], 4),
        ("name,y\nAl,2\nBo,4\nCy,9\nMean,5\nMax,9\n", ["name", "y"], 3),
        ("a  b\tc\n1  2\t3\n4  5\t7\n", ["a", "b", "c"], 2),
        ("2,5\n1,2,3,4,6\n2,2,3,4,1\n", ["col1", "col2", "col3", "col4", "col5"], 2),
        ("n,y\n" + "".join(f"{2**n},{n}\n" for n in range(9)), ["n", "y"], 9),
    ],
)
def test_names_and_rows(read, text, names, rows):
    table = read(text)
    assert ([column.name for column in table.columns], table.rows) == (names, rows)


def test_subtotals_are_skipped(read, contents):
    table = read("n,v\na,2\nb,4\nTotal,6\nc,1\nd,2\nTotal,3\nGrand total,9\n")
    assert contents(table)["v"] == [2, 4, 1, 2]


@pytest.mark.parametrize(
    ("line", "cells", "note"),
    [
        ("4,5,6,7", [None, None, None], "do not match"),
        ("4,5", [4, 5, None], "fewer cells"),
    ],
)
def test_an_uneven_row_is_named(read, contents, line, cells, note):
    table = read(f"a,b,c\n1,2,3\n{line}\n7,8,9\n1,1,1\n")
    assert [column[1] for column in contents(table).values()] == cells
    assert table.rows == 4
    assert note in table.notes[0]
    assert "row 2" in table.notes[0]


def test_a_cut_last_row_gives_no_half_number(read, contents):
    table = read("a,b,c\n1,200,3\n6,700,8\n4,5")
    assert contents(table)["b"] == [200, 700, None]
    assert "cut short" in table.notes[0]


def test_a_gap_in_aligned_text_shifts_nothing(read, contents):
    assert contents(read("a b c\n1 2 3\n4   6\n7 8 9\n2 2 2\n"))["b"] == [2, None, 8, 2]


@pytest.mark.parametrize(
    "labels", [['"x', "y", 'z"'], ['"x', "y", "z"], ['5" nail', "y", '6" nail']]
)
def test_stray_quotes_swallow_no_rows(read, contents, labels):
    table = read("a,b,c\n" + "".join(f"{n},{label},{2 * n}\n" for n, label in enumerate(labels)))
    assert contents(table) == {"a": [0, 1, 2], "b": labels, "c": [0, 2, 4]}


@pytest.mark.parametrize(
    ("cell", "text"),
    [('"one,\ntwo, three"', "one,\ntwo, three"), (' "x, y"', "x, y"), ('"a ""b"""', 'a "b"')],
)
def test_quoted_cells(read, contents, cell, text):
    assert contents(read(f"a,b,c\n1,{cell},5\n2,x,3\n"))["b"] == [text, "x"]


def test_unquoted_thousands_are_refused(read):
    with pytest.raises(GdvizError, match="2 names but the rows have 3 cells"):
        read("area,price\n1,182.6,300\n1,821.1,400\n")


def test_overrides(read, contents):
    assert contents(read(CLEAN.replace(",", "~"), separator="~")) == XY
    assert contents(read("a,b\n" + CLEAN, header_row=2)) == XY
    assert contents(read("2019,2020\n1,2\n", header_row=0)) == {
        "col1": [2019, 1],
        "col2": [2020, 2],
    }
    assert contents(read("a,b\nc,d\n", header_row=0)) == {"col1": ["a", "c"], "col2": ["b", "d"]}
    assert contents(read(ROWS, header_row=1)) == {"1": [3, 5], "2.5": [4, 7]}
    assert read("Title\n" + CLEAN).decided.header_row == 2


@pytest.mark.parametrize(
    "options",
    [
        {"header_row": 9},
        {"header_row": -1},
        {"separator": ";;"},
        {"encoding": "rot13"},
        {"kinds": (("z", "text"),)},
    ],
)
def test_impossible_options_are_refused(read, options):
    with pytest.raises(GdvizError):
        read(CLEAN, **options)
