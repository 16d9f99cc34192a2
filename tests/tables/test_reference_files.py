import json

import numpy as np
import pytest

from gdviz.tables.options import ReadOptions
from gdviz.tables.reading import read_for_scoring, read_table


def test_real_files_match_their_truth(reference_data, subtests):
    truths = json.loads((reference_data / "real/truth.json").read_text(encoding="utf-8"))
    assert truths
    for file, truth in truths.items():
        with subtests.test(file):
            table = read_table(reference_data / "real" / file)
            found = dict(zip(truth["columns"], table.columns, strict=True))
            assert table.rows == truth["n_rows"]
            assert [c.name for c in table.columns] == [name or "col1" for name in found]
            assert {n: c.missing for n, c in found.items() if c.missing} == truth["missing_counts"]
            sums = {n: np.nansum(c.numbers) for n, c in found.items() if c.kind == "number"}
            assert sums == pytest.approx(truth["column_sums"], rel=1e-9)
            assert set(table.decided.missing_values) == set(truth["missing_spellings"]) - {""}
            assert not any(found[name].left_out for name in truth["features"])


def test_every_form_reads_as_the_original(reference_data, contents, subtests):
    def seen(path):
        table = read_table(path)
        cells = contents(table)
        return {c.name.lower(): (c.kind, c.left_out, cells[c.name]) for c in table.columns}

    original = seen(reference_data / "forms/original.csv")
    assert len(original["price"][2]) == 40
    for path in (reference_data / "forms").iterdir():
        with subtests.test(path.name):
            assert seen(path) == original


def test_csv_spectrum(reference_data, contents):
    paths = list((reference_data / "csv-spectrum/csvs").iterdir())
    assert paths
    for path in paths:
        truth = json.loads((path.parents[1] / f"json/{path.stem}.json").read_text(encoding="utf-8"))
        _, written = read_for_scoring(path, ReadOptions(), {})
        assert written.fill_null("").to_dicts() == truth
        table = read_table(path, ReadOptions(kinds=tuple((name, "text") for name in truth[0])))
        assert contents(table) == {name: [row[name] or None for row in truth] for name in truth[0]}


def test_nist_files_keep_every_column(reference_data):
    tables = [read_table(path) for path in (reference_data / "nist").glob("*.csv")]
    assert len(tables) == 11
    assert not any(column.left_out for table in tables for column in table.columns)
