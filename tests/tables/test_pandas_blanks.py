"""Levels, such as None, that pandas reads as missing."""

import io

import pandas as pd
import polars as pl
import pytest
from pandas._libs.parsers import STR_NA_VALUES

from gdviz.tables.frames import from_data
from gdviz.tables.options import ReadOptions
from gdviz.tables.reading import read_for_scoring


def csv(*cells):
    return "v,y\n" + "".join(f"{cell},1\n" for cell in cells)


def frame(*cells, **options):
    return pd.read_csv(io.StringIO(csv(*cells)), **options)


@pytest.mark.parametrize("word", sorted(STR_NA_VALUES))
def test_files_and_frames_agree_whichever_was_trained_on(read, contents, tmp_path, word):
    cells = ["US", word, "DE"] * 3
    (path := tmp_path / "t.csv").write_text(csv(*cells))
    for trained in (read(csv(*cells)), from_data(frame(*cells))):
        column = trained.column("v")
        expected = {"v": (*column.levels, "") if column.missing else column.levels}
        file, _ = read_for_scoring(path, ReadOptions(), expected)
        for table in (file, from_data(frame(*cells), expected=expected)):
            assert contents(table)["v"] == contents(trained)["v"]
            assert not len(table.unread_rows)


@pytest.mark.parametrize(
    "data",
    [frame("None"), frame("None").iloc[0], dict(frame("None")), frame("None", dtype="category")],
)
def test_a_blanked_level_is_given_back_with_a_note(contents, data):
    table = from_data(data, expected={"v": ("None", "Stone")})
    assert contents(table)["v"] == ["None"]
    assert "pandas reads “None”" in table.notes[0]


@pytest.mark.parametrize("known", [("None", "Stone", ""), ("NA", "None", "Stone")])
def test_a_blank_that_could_be_either_gets_no_prediction(tmp_path, known):
    data = frame("Stone", "None", "")
    data.to_parquet(path := tmp_path / "t.parquet")
    stored, _ = read_for_scoring(path, ReadOptions(), {"v": known})
    for table in (stored, from_data(data, expected={"v": known})):
        assert table.unread_rows.tolist() == [1, 2]
        assert "keep_default_na=False" in table.notes[0]


@pytest.mark.parametrize(
    "data",
    [
        frame("Stone", "", keep_default_na=False),
        frame("None", "", keep_default_na=False, na_values=[""]),
        pl.DataFrame({"v": ["Stone", None]}),
        {"v": ["Stone", None]},
    ],
)
def test_a_true_blank_stays_one(contents, data):
    table = from_data(data, expected={"v": ("None", "Stone", "")})
    assert (contents(table)["v"][1], len(table.unread_rows), table.notes) == (None, 0, ())
