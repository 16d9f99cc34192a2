import csv
import gzip
import io
import json
import os
import random

import polars as pl
import pytest

from gdviz.support.errors import GdvizError
from gdviz.tables.options import ReadOptions
from gdviz.tables.reading import read_bytes, read_for_scoring
from gdviz.tables.report import inspect_report, inspect_text

ROUNDS = int(os.environ.get("GDVIZ_FUZZ_ROUNDS", "150"))
PIECES = [
    *(bytes([code]) for code in b",;\t| \"'\n\n\r#.-%$(0\xff"),
    *(
        word.encode()
        for word in [
            "NA",
            "Total",
            "1,234",
            "1e999",
            "é",
            "²",
            "٣",
            "\ufeff",
            "sep=",
            "---",
            "2024-01-01",
            "\n\n",
            "x",
        ]
    ),
]
SEEDS = [
    b'id,town,area\n1,North,1.5\n2,"South, far",NA\n3,North,4\nTotal,,5.5\n',
    b"Title\n\nx;y\nm;kg\n1,5;2\n3;1.234,5\n4;5\n",
    b'1  2.5 "a b"\n3  4.5 "c"\n5  6 "d"\n',
    b"x\n1\n2\n3\n",
    b",a,,b\ntown,2020,2021,2022\nN,1.5,2,3\nS,4,5.5,6,late\nE,7,8,9\n\nKey\nN = north\n",
    b"@relation r\n@attribute x real\n@attribute town {'North',b}\n@data\n1,b\n?,b\n{0 2}\n",
]
OPTIONS = [
    {},
    {},
    {},
    {"header_row": 0},
    {"header_row": 2},
    {"separator": " "},
    {"decimal": ","},
    {"encoding": "utf-16"},
]


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 6)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 0, 1, 8])] = rng.choice(PIECES)
    return bytes(data[: rng.choice([None, None, rng.randrange(len(data) + 1)])])


def check(table):
    for column in table.columns:
        held = {"number": column.numbers, "category": column.codes}.get(column.kind, column.texts)
        assert column.left_out == "the model does not use it" or len(held) == table.rows
    json.dumps(inspect_report(table), allow_nan=False)
    inspect_text(table)


def test_damaged_text_gives_a_table_or_a_clear_error(tmp_path):
    rng = random.Random(0)
    path, tables = tmp_path / "t.csv", 0
    for _ in range(ROUNDS):
        data, options = damaged(rng.choice(SEEDS), rng), ReadOptions(**rng.choice(OPTIONS))
        path.write_bytes(data)
        try:
            check(read_bytes(data, "t", options))
            table, written = read_for_scoring(path, options, {"x": None, "town": ("North",)})
        except GdvizError:
            continue
        check(table)
        assert written.height == table.rows
        tables += 1
    assert tables > ROUNDS / 3


@pytest.mark.parametrize("write", ["write_parquet", "write_excel", "gzip"])
def test_damaged_archives_give_a_table_or_a_clear_error(write):
    rng, stream = random.Random(0), io.BytesIO()
    if write == "gzip":
        stream.write(gzip.compress(SEEDS[0], mtime=0))
    else:
        getattr(pl.DataFrame({"a": [1.5, 2, 3], "b": ["x", "y", None]}), write)(stream)
    refused = 0
    for _ in range(ROUNDS // 5):
        data = bytearray(stream.getvalue())
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            check(read_bytes(bytes(data), "t"))
        except GdvizError:
            refused += 1
    assert refused


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("seed", range(ROUNDS // 10))
def test_what_the_csv_module_writes_is_read_back(read, contents, seed):
    rng = random.Random(seed)
    words = ["red", "a, b", 'say "hi"', "two\nlines", "x;y|z", "é", "tab\there", None]
    count = rng.choice([5, 60, 300])
    columns = {
        "a": [rng.gauss(0, 1) for _ in range(count)],
        "b": [rng.choice(words) for _ in range(count)],
        "c": [rng.choice([None, *range(9)]) for _ in range(count)],
    }
    names = rng.sample(list(columns), 3)
    writer = csv.writer(
        text := io.StringIO(),
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    )
    writer.writerow(names)
    for row in zip(*(columns[name] for name in names), strict=True):
        writer.writerows([row] + [[]] * (rng.random() < 0.02))
    assert contents(read(text.getvalue().encode(rng.choice(["utf-8", "utf-16"])))) == columns
