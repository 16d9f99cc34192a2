"""Look-alikes of what statistics offices, instruments, survey tools and pandas write."""

import io

import numpy as np
import pandas as pd
import pytest

from gdviz.tables.options import ReadOptions
from gdviz.tables.reading import read_for_scoring

TOWNS = ["Ash", "Bay", "Cove", "Dell", "Elm", "Ford", "Glen", "Holt"]


def body(width, low=0, high=1, digits=3, labelled=True):
    values = np.random.default_rng(0).uniform(low, high, (len(TOWNS), width))
    rows = [[f"{value:.{digits}f}" for value in row] for row in values]
    if labelled:
        rows = [[town, *row] for town, row in zip(TOWNS, rows, strict=True)]
    return "".join(",".join(row) + "\n" for row in rows)


def layout(table):
    return ",".join(column.name for column in table.columns), table.rows


@pytest.mark.parametrize(
    ("names", "rows"),
    [
        ("town,2021,2022,2023", body(3, 1800, 2100, 0)),
        ("town,2021,2022", body(2, 1800, 2100, 0)),
        ("town,1991,2001,2011,2022", body(4, 1500, 2500, 0)),
        ("town,2021,2022,Total", body(3, 1800, 2100, 0)),
        ("town,2021", body(1, 10, 300, 0)),
        ("town,2023", body(1, 10**5, 10**7, 0)),
        ("sample,260,280", body(2)),
        ("sample,450,532.5,650", body(3)),
        ("sample,450,550,650", body(3, 100, 900, 0)),
        ("sample,450 nm,532 nm,650 nm", body(3, 100, 900, 0)),
        ("450,550,700", body(3, labelled=False)),
        ("900,902,904,octane", body(4, labelled=False)),
    ],
    ids=range(12),
)
@pytest.mark.parametrize("title", ["", "Counts, by place, revised\n"])
def test_names_that_are_numbers(read, title, names, rows):
    table = read(f"{title}{names}\n{rows}")
    assert layout(table) == (names, 8)
    assert "read as names" in table.notes[0]


@pytest.mark.parametrize(("top", "doubt"), [("Kiln,2021", True), ("Kiln,1500", False)])
def test_a_row_that_may_be_names_stays_data_with_a_note(read, top, doubt):
    table = read(f"{top}\n{body(1, 10, 30_000, 0)}")
    assert layout(table) == ("col1,col2", 9)
    assert any("set the header row to 1" in note for note in table.notes) == doubt


@pytest.mark.parametrize(
    "text",
    [
        "Ann,1990,1995\nBob,1971,1999\nCy,1985,1988\nDi,2001,2004\n",
        "0,100\n0.5,60.7\n1,36.8\n1.5,22.3\n2,13.5\n",
        "1,2,3\n2,4,6\n3,6,9\n4,8,12\n",
        "1959,315.98\n1960,316.91\n1961,317.64\n1962,318.45\n",
    ],
)
def test_numbers_with_no_header_stay_data(read, text):
    table = read(text)
    assert (table.decided.header_row, table.rows, table.notes) == (0, text.count("\n"), ())


def test_a_total_under_years_stays_data(read):
    assert read("land,2019,2020,2021\nWorld,7700,7800,7900\n" + body(3, 1, 90)).rows == 9


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("Exported scan,Run 7 on Monday, March 3\nnm,signal", "nm,signal"),
        ("Rainfall, by station\nstation,rain", "station,rain"),
        ("Scan of sample A,Recorded at noon today\nwave,signal", "wave,signal"),
        ("a,title,with,commas\nx,y", "x,y"),
        ("Prices, by town, revised\n,a,b", "col1,a,b"),
        ("Source: the office\nDD = 90 east, 180 south, 270 west\n\n# N,DD,   TG\n# ", "N,DD,TG"),
        ("# a,b,c\n# s,m/s,hPa", "a,b,c"),
        ("time, speed\ns,m/s", "time,speed"),
        ("ht,wt\nHeight,Weight", "ht,wt"),
        ("control,,treated,\nX,Y,X,Y", "control X,control Y,treated X,treated Y"),
        (",A,,B,\nn,2021,2022,2021,2022", "n,A 2021,A 2022,B 2021,B 2022"),
        ("n,Sales,,\n,2021,2022,2023", "n,2021,2022,2023"),
        ("blue,green,red\n450,550,650", "blue,green,red"),
        ("8000,6250,5000\n1250,1600,2000", "8000,6250,5000"),
        ("id,at,Age?,Drinks?,\n,,Open-Ended Response,Tea,Milk", "id,at,Age?,Tea,Milk"),
        ('Q1,Q2\n"How old\nare you?",How tall?\n"{""Id"":""Q1""}","{""Id"":""Q2""}"', "Q1,Q2"),
    ],
)
def test_titles_and_further_header_rows(read, top, names):
    table = read(f"{top}\n{body(names.count(',') + 1, labelled=False)}")
    assert layout(table) == (names, 8)
    assert not any(column.missing for column in table.columns)


def test_a_second_header_row_may_hold_a_level(read):
    text = "a,,b,,check\nX,Y,X,Y,ok\n" + body(4, labelled=False).replace("\n", ",ok\n")
    assert read(text).rows == 8


def test_a_first_row_of_words_for_missing_stays_data(read):
    assert read("town,a,b\nKiln,unknown,unknown\n" + body(2)).rows == 9


@pytest.mark.parametrize("index", [None, "id"])
@pytest.mark.parametrize("levels", [["ab", "xy"], ["ab", "xy", "pq"], ["ab", [2020, 2021]]])
@pytest.mark.parametrize("write", ["to_csv", "to_excel"])
def test_the_column_levels_of_pandas(read, contents, index, levels, write):
    columns = pd.MultiIndex.from_product([list(level) for level in levels])
    values = np.random.default_rng(0).random((8, len(columns))).round(3)
    frame = pd.DataFrame(values, columns=columns).rename_axis(index)
    getattr(frame, write)(stream := io.BytesIO())
    expected = {" ".join(map(str, name)): frame[name].tolist() for name in columns}
    assert contents(read(stream.getvalue())) == {index or "col1": list(range(8)), **expected}


@pytest.mark.parametrize(
    "legend",
    [
        "#\n",
        "# a remark, with, commas\n",
        "Legend:\nA,good\nB,bad\n",
        "\nKey,,\n1,male,\n2,female,\n",
        "\nSpecial value,,\n:,not available,\nb,break in series,\n",
        "A = good,,\nB = bad,,\n",
        "\n1 = male\n2 = female\n",
        "\nLegend\n" + "c = a code\n" * 12,
    ],
)
@pytest.mark.parametrize("labelled", [True, False])
def test_a_legend_is_no_data(read, contents, legend, labelled):
    text = "a,b,c\n" + body(3 - labelled, labelled=labelled)
    table = read(text + legend)
    assert contents(table) == contents(read(text))
    assert "Skipped" in table.notes[-1]


def test_rows_to_be_scored_are_no_legend(tmp_path):
    (path := tmp_path / "new.csv").write_text("town,y\n" + body(1) + "\nAsh,\nBay,\n")
    assert read_for_scoring(path, ReadOptions(), {"town": ("Ash", "Bay")})[0].rows == 10


@pytest.mark.parametrize(("count", "remarked"), [(400, 390), (24, 12), (12, 2)])
def test_a_station_file_with_remarks(read, contents, count, remarked):
    top = "Hilltop\nLocation: 52.1N 4.5W, high\nMissing data is marked by  ---.\n"
    top += "   yyyy   tmax    rain     sun\n          degC      mm   hours\n"
    rows = [f"   {1600 + n}   {n % 9}.5   {n % 70}.0    {n}.25" for n in range(count)]
    rows[remarked:] = [f"{row}  Provisional" for row in rows[remarked:]]
    rows[-1] = rows[-1].replace("Provisional", "Moved to High Street")
    table = read(top + "\n".join(rows) + "\nSite closed\n")
    assert layout(table) == ("yyyy,tmax,rain,sun", count)
    assert contents(table)["sun"] == [n + 0.25 for n in range(count)]
    assert f"skipped in row {remarked + 1}" in table.notes[-1]


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ("Kiln,1,2,Provisional", [1, 2]),
        ("Kiln,NA,,revised,twice", [None, None]),
        ("Kiln,East,1,NA", [None, None]),
        ("Kiln,East,1,two", [None, None]),
        ("Kiln,1,2,kg", [None, None]),
    ],
)
def test_only_words_after_numbers_are_a_remark(read, contents, line, cells):
    found = contents(read(f"town,a,b\n{body(2)}{line}\n{body(2)}"))
    assert [found["a"][8], found["b"][8]] == cells


@pytest.mark.parametrize("name", ["height", "Summit height", "height (m)", "Height above sea"])
@pytest.mark.parametrize("title", ["", "Some peaks\n"])
def test_one_column_of_measures(read, contents, title, name):
    text = f"{title}{name}\n4000 m\n3500 m\nn/a\n1250.5 m\n2100 m\n900 m\n"
    assert contents(read(text)) == {name: [4000, 3500, None, 1250.5, 2100, 900]}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("value unit\n4 m\n5 m\n7 m\n", "value,unit"),
        ("age sex\n4 f\n5 m\n7 m\n", "age,sex"),
        ("when\n2024-01-01 10:00\n2024-01-02 11:30\n2024-01-03 09:15\n", "when"),
    ],
)
def test_a_space_parts_cells_where_it_parts_the_names(read, text, names):
    assert layout(read(text)) == (names, 3)


@pytest.mark.parametrize("name", ["runtime", "Running time"])
def test_one_column_of_durations(read, contents, name):
    assert contents(read(f"{name}\n1h 23m\n2h 5m\n45m\n1h 1m\n")) == {name: [83, 125, 45, 61]}


@pytest.mark.parametrize("separator", [",", "   "])
def test_a_remark_after_a_last_column_of_text(read, contents, separator):
    winds = ["north", "south"] * 6
    rows = [["day", "wind"], *([str(day), wind] for day, wind in enumerate(winds))]
    rows[-4:] = [[*row, "Provisional"] for row in rows[-4:]]
    table = read("".join(separator.join(row) + "\n" for row in rows))
    assert contents(table) == {"day": list(range(12)), "wind": winds}


def test_a_last_cell_that_holds_the_separator_is_no_remark(read, contents):
    towns = "".join(f"{n},{town}\n" for n, town in enumerate(TOWNS))
    assert contents(read(f"n,town\n{towns}8,Kiln, Upper\n{towns}"))["town"][8] is None


@pytest.mark.parametrize("title", ["Members, March\n", ""])
def test_a_title_above_a_table_of_words(read, title):
    rows = "".join(f"{town},{'red' if n % 2 else 'blue'}\n" for n, town in enumerate(TOWNS))
    assert layout(read(f"{title}town,team\n{rows}")) == ("town,team", 8)


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("Price,Close,High\nTicker,ABC,ABC\nDate,,", "Date,Close,High"),
        ("day,site,flow\n20d,15s,14n", "day,site,flow"),
    ],
)
def test_rows_of_tickers_and_of_formats(read, top, names):
    table = read(top + "".join(f"\n2024-01-{day},{day}.5,{day % 4}" for day in range(11, 19)))
    assert layout(table) == (names, 8)
    assert not any(column.missing for column in table.columns)


@pytest.mark.parametrize(
    "text",
    [
        "Ann,1,2,3\nBob,4,2,1\nCy,1,5,3\nDi,2,2,5\nEd,5,1,4\n",
        "1945,NA\n1945.25,87\n1945.5,82\n1945.75,75\n1946.25,63\n",
    ],
)
def test_a_first_row_that_is_like_the_others_stays_data(read, text):
    assert read(text).rows == 5


def test_uneven_doses_beside_a_label_get_a_note(read):
    assert "may be names" in read("dose,0,0.5,1,2,4\n" + body(5, 20, 90)).notes[0]
