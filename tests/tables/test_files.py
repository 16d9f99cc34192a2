import datetime
import gzip
import io
import os
import subprocess
import sys
import threading

import openpyxl
import pandas as pd
import polars as pl
import pytest

from gdviz.support import limits
from gdviz.support.errors import Cancelled, GdvizError
from gdviz.tables.reading import read_bytes, read_table

TEXT = "Größe €,town\n1.5,Zürich\n2,Köln\n"
CELLS = {"Größe €": [1.5, 2], "town": ["Zürich", "Köln"]}
LONG = "x,y\n" + "".join(f"{n},{n % 7}\n" for n in range(2_000))


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings(read, contents, encoding, pack):
    assert contents(read(pack(TEXT.encode(encoding)))) == CELLS


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("rows", [40_000, 700_000])
def test_the_first_accent_may_come_late(read, encoding, rows):
    text = "x,town\n" + "1,Bonn\n" * rows + "2,Köln\n"
    assert read(text.encode(encoding)).column("town").levels == ("Bonn", "Köln")


def test_a_chosen_encoding(read):
    assert read("цена,б\n1,2\n".encode("cp1251"), encoding="cp1251").columns[0].name == "цена"
    with pytest.raises(GdvizError, match="set the encoding"):
        read(TEXT.encode("cp1252"), encoding="utf-8")


def test_any_path(tmp_path, contents):
    path = tmp_path / "data [1] *é.csv"
    path.write_bytes(TEXT.encode())
    table = read_table(str(path))
    assert (contents(table), table.path, table.name) == (CELLS, path, path.name)
    for wrong in (tmp_path, tmp_path / "absent.csv", "a\0b"):
        with pytest.raises(GdvizError, match="Cannot read"):
            read_table(wrong)


def test_parquet(read, contents):
    pl.DataFrame(CELLS).write_parquet(stream := io.BytesIO())
    assert contents(read(stream.getvalue())) == CELLS
    with pytest.raises(GdvizError, match="damaged"):
        read(stream.getvalue()[:-20])


@pytest.mark.parametrize("others", [["y"], ["x", "y"]])
@pytest.mark.parametrize(
    ("index", "left_out"),
    [
        (pd.Index([7, 2, 9, 4]), True),
        (pd.Index([0, 1, 0, 1]), True),
        (pd.Index([2001, 2003, 2002, 2005]), True),
        (pd.Index([-0.5, 1.5, 2.5, 9.0]), True),
        (pd.Index(list("abab")), True),
        (pd.MultiIndex.from_arrays([[1, 1, 2, 2], [5, 3, 5, 3]]), True),
        (pd.Index([7, 2, 9, 4], name="index"), True),
        (pd.Index([3, 0, 2, 1], name="draw"), True),
        (pd.Index([2001, 2003, 2002, 2005], name="year"), False),
    ],
)
def test_the_row_index_of_pandas_is_an_identifier(read, others, index, left_out):
    frame = pd.DataFrame(dict.fromkeys(others, (1.5, 2, 4, 3)), index)
    table = read(frame.to_parquet())
    reasons = [None] * len(others) + ["it is an identifier" if left_out else None] * index.nlevels
    assert [column.left_out for column in table.columns] == reasons


def test_workbook_keeps_every_digit_and_finds_its_table(read, contents):
    day = datetime.date(2024, 1, 31)
    rows = [[], [None, "Title"], [None, "v", "day", "ok"]]
    rows += [[None, value, day, True] for value in (1 / 3, 1e-13, 1.234, 2e20)]
    data = workbook(About=[["Read me first"]], Data=rows, Other=[["z"], [1], [2]])
    table = read(data)
    assert contents(table) == {
        "v": [1 / 3, 1e-13, 1.234, 2e20],
        "day": ["2024-01-31"] * 4,
        "ok": ["True"] * 4,
    }
    assert (table.sheets, table.decided.sheet, table.decided.header_row) == (
        ("About", "Data", "Other"),
        "Data",
        3,
    )
    assert contents(read(data, sheet="other")) == {"z": [1, 2]}
    with pytest.raises(GdvizError, match="About, Data and Other"):
        read(data, sheet="absent")


def test_a_sheets_own_numbers_have_no_doubtful_mark(read, contents):
    data = workbook(Data=[["a", "b"], [1.234, "1,5"], [2.345, "2,5"], ["3,5", "4,5"]])
    assert contents(read(data)) == {"a": [1.234, 2.345, 3.5], "b": [1.5, 2.5, 4.5]}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (b"a,b\n", "no rows"),
        (b"\x89PNG\0\0", "not a"),
        (b"PK\x03\x04 no archive", "not a workbook"),
        (gzip.compress(LONG.encode())[:-30], "cut short"),
        (b'[{"a": 1}, {"a": 2}]', "JSON"),
        (b'"a,b"\n"1,2"\n"3,4"\n', "whole line"),
        (b"a,b\n" + b"1,2\n1,2\n1,2,3\n" * 9, "do not match"),
    ],
    ids=range(9),
)
def test_refusals_name_the_cause(read, data, message):
    with pytest.raises(GdvizError, match=message):
        read(data)


@pytest.mark.usefixtures("small_blocks")
def test_progress_and_cancelling():
    shares = []
    read_bytes(LONG.encode(), "t", progress=lambda stage, share: shares.append((stage, share)))
    reading = [share for stage, share in shares if stage == "Reading"]
    assert len(reading) > 10
    assert reading == sorted(reading)

    def cancel(stage, share):
        if share > 0.3:
            raise Cancelled

    threads = threading.active_count()
    with pytest.raises(Cancelled) as kept:
        read_bytes(LONG.encode(), "t", progress=cancel)
    assert kept.traceback
    assert threading.active_count() == threads


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    "later", [LONG.replace("3", "4"), LONG + "1,2\n", LONG[:900], "\0" * len(LONG)], ids=range(4)
)
def test_a_file_that_changes_while_it_is_read_is_refused(tmp_path, later):
    (path := tmp_path / "t.csv").write_bytes(LONG.encode())
    os.utime(path, (0, 0))

    def rewrite(stage, share):
        if share and not path.stat().st_mtime:
            path.write_bytes(later.encode())

    with pytest.raises(GdvizError, match="changed while it was read"):
        read_table(path, progress=rewrite)


def test_limit_on_columns(read):
    with pytest.raises(GdvizError, match="limit is 20,000"):
        read((",".join(["1"] * (limits.MAX_COLUMNS + 1)) + "\n") * 2)


@pytest.mark.parametrize("rows_before", [1, 400])
def test_limit_on_a_cell(read, rows_before):
    with pytest.raises(GdvizError, match="limit of 1,000,000 characters"):
        read("a,b\n" + "1,x\n" * rows_before + "2," + "x" * (limits.MAX_CELL_CHARACTERS + 1) + "\n")


def test_limit_on_unpacked_size(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000)
    for data in (gzip.compress(LONG.encode()), workbook(Data=[["a"], [1]])):
        with pytest.raises(GdvizError, match="unpacks to more than"):
            read(data)


@pytest.mark.parametrize("name", ["x", "é"])
def test_a_packed_file_is_counted_and_not_judged_by_its_start(read, monkeypatch, name):
    noise = "".join(f"{os.urandom(500).hex()},1\n" for _ in range(8_000))
    text = (f"{name},y\n" + ("0" * 100 + ",0\n") * 100_000 + noise).encode()
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", len(text))
    monkeypatch.setattr(limits, "_free_memory", lambda: 320 * 2**20)
    assert read(gzip.compress(text, 1)).rows == 108_000


def test_limit_on_packing(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES_AT_ANY_PACKING", 2**12)
    assert read(gzip.compress(LONG.encode())).rows == 2_000
    with pytest.raises(GdvizError, match="limit of 200 to 1"):
        read(gzip.compress(b"0,0\n" * 2**18))


@pytest.mark.usefixtures("small_blocks")
def test_too_many_rows_even_for_the_disk(read, monkeypatch):
    monkeypatch.setattr(limits, "_free_memory", lambda: 2**15)
    monkeypatch.setattr(limits, "_TOO_SMALL_TO_ASK", 0)
    with pytest.raises(GdvizError, match=r"Even from disk.* rows needs about .* GB"):
        read(LONG)


def test_a_far_cell_does_not_exhaust_memory(read):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(stream := io.BytesIO())
    with pytest.raises(GdvizError, match="far from the table"):
        read(stream.getvalue())


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


@pytest.mark.skipif(sys.platform != "linux", reason="caps on address space are read on Linux")
def test_a_cap_on_address_space_counts():
    result = run(
        "import psutil, resource; from gdviz.support.limits import require_memory\n"
        "cap = psutil.Process().memory_info().vms + 2**26\n"
        "resource.setrlimit(resource.RLIMIT_AS, (cap, cap)); require_memory(2**27, 'It', '')"
    )
    assert "It needs about" in result.stderr


def test_clean_input_imports_only_what_it_needs():
    result = run(
        "import sys; from gdviz.tables.frames import from_data\n"
        "from_data({'a': [1, 2.5, None]}); assert 'polars' not in sys.modules\n"
        "from gdviz.tables.reading import read_bytes; read_bytes(b'a,b\\n1,x\\n2,y\\n', 't')\n"
        "assert not {'fastexcel', 'psutil', 'pyreadstat'} & set(sys.modules)"
    )
    assert result.returncode == 0, result.stderr
