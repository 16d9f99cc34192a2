import datetime

import numpy as np
import openpyxl
import polars as pl
import pyarrow.parquet
import pytest
from pytest import approx

import gdviz
from gdviz.modelling.models.scored_file import SCORED_FORMATS, write_scored
from gdviz.modelling.models.scoring import score_file
from gdviz.support.errors import Cancelled

LINE = gdviz.fit({"x": [0, 1, 3, 4], "y": [1, 3, 7, 9]})
TEXTS = {
    "code": ["007", "12", "13"],
    "id": ["12345678901234567", "2", "3"],
    "phone": ["+4420794600", "+4420794601", "+4420794602"],
    "=A1": ["=1+1", "<r>&</r>", "{=2}"],
    "*": ["2 kg", "3 kg", "4 kg"],
}


def read_workbook(path):
    sheet = openpyxl.load_workbook(path).active
    assert not [cell for row in sheet for cell in row if cell.data_type == "f"]
    return {name: cells for name, *cells in sheet.iter_cols(values_only=True)}


READERS = {
    ".xlsx": read_workbook,
    ".parquet": lambda path: pyarrow.parquet.read_table(path).to_pydict(),
}


@pytest.fixture
def scored(tmp_path):
    def scored(columns, separator=","):
        pl.DataFrame(columns).write_csv(path := tmp_path / "new.csv", separator=separator)
        return score_file(LINE, path)

    return scored


@pytest.fixture
def round_trip(tmp_path):
    def round_trip(scored, ending):
        write_scored(scored, path := tmp_path / f"out{ending}")
        return READERS[ending](path)

    return round_trip


@pytest.mark.parametrize("ending", READERS)
def test_numbers_are_numbers_and_text_stays_text(scored, round_trip, ending):
    numbers = {"x": ["-5", "+3.2", None], "^n.*$": ["1,234", "0", "7"]}
    found = round_trip(scored(numbers | TEXTS), ending)
    assert found.pop("prediction") == [approx(-9), approx(7.4), None]
    assert found == {"x": [-5, 3.2, None], "^n.*$": [1234, 0, 7], **TEXTS}


@pytest.mark.parametrize("ending", READERS)
def test_the_files_decimal_mark_is_used_and_never_guessed(scored, round_trip, ending):
    found = round_trip(scored({"x": ["1,5", "2"], "z": ["3.238", "7"]}, ";"), ending)
    assert (found["x"], found["z"]) == ([1.5, 2], [3238, 7])
    unsettled = ["1,234", "2,345"]
    assert round_trip(scored({"x": [1, 2], "z": unsettled}, "\t"), ending)["z"] == unsettled


def test_a_word_among_numbers_is_not_lost(scored, round_trip):
    rows = scored({"x": ["1", "2", "NA"], "z": ["1", "2", "ask"], "big": ["1", "2", "1e999"]})
    sheet, parquet = round_trip(rows, ".xlsx"), round_trip(rows, ".parquet")
    assert (sheet["x"], sheet["z"], sheet["big"]) == ([1, 2, "NA"], [1, 2, "ask"], [1, 2, "1e999"])
    assert (parquet["x"], parquet["z"]) == ([1, 2, None], ["1", "2", "ask"])


def test_parquets_own_types_are_kept(tmp_path, round_trip):
    cells = {"x": [1.5], "zip": ["12345"], "id": [2**62], "day": [datetime.date(2020, 1, 2)]}
    pl.DataFrame(cells).write_parquet(path := tmp_path / "new.parquet")
    rows, right = score_file(LINE, path), cells | {"prediction": [approx(4)]}
    assert round_trip(rows, ".parquet") == right
    assert round_trip(rows, ".xlsx") == right | {"id": [str(2**62)], "day": ["2020-01-02"]}


def test_a_workbooks_numbers_stay_numbers(tmp_path, round_trip):
    pl.DataFrame({"x": [0.1, 2], "code": ["007", "8"]}).write_excel(path := tmp_path / "new.xlsx")
    found = round_trip(score_file(LINE, path), ".xlsx")
    assert (found["x"], found["code"]) == ([0.1, 2], ["007", "8"])


def test_too_many_rows_for_a_worksheet(scored, tmp_path):
    rows = scored({"x": np.ones(1_048_576, int)})
    with pytest.raises(gdviz.GdvizError, match=r"1,048,575 rows.*\.csv or \.parquet"):
        write_scored(rows, tmp_path / "out.xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["new.csv"]


@pytest.mark.parametrize("ending", SCORED_FORMATS)
def test_a_cancelled_write_leaves_nothing(scored, tmp_path, ending):
    def cancel(stage, share):
        raise Cancelled

    scored({"x": [1]})
    with pytest.raises(Cancelled):
        write_scored(
            score_file(LINE, tmp_path / "new.csv", progress=cancel), tmp_path / f"out{ending}"
        )
    assert [path.name for path in tmp_path.iterdir()] == ["new.csv"]
