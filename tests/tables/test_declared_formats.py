"""ARFF, SPSS and Stata, whose files declare their columns."""

import datetime
import gzip
import io

import pandas as pd
import polars as pl
import pyreadstat
import pytest

from gdviz.support.errors import Cancelled, GdvizError
from gdviz.tables.options import ReadOptions
from gdviz.tables.reading import first_rows, read_for_scoring, read_table

ARFF = r"""% A comment, with @data in it
@RELATION 'two words'

@ATTRIBUTE 'leaf width'	REAL % in cm
@attribute grade{3, 1, 2}
@attribute "place" {'Hill, top', "Bo's", 'it\'s 5%', low}
@attribute seen date "dd/MM/yyyy"
@attribute count integer [0, 9]
@DATA
1.5,1,'Hill, top',01/02/2024,4
% between rows
?, 2, "Bo's", '03/02/2024', 5 % after a row

2e1	3	'it\'s 5%'	?	6
{0 7, 2 low, 3 05/02/2024}
"""
HEAD = "@relation r\n@attribute a numeric\n@attribute b {no,yes}\n@data\n"
SURVEY = pl.DataFrame(
    {
        "sex": [1.0, 2, 2, 1, None],
        "mood": [1.0, 3, 5, 2, 4],
        "age": [31.0, 97, 45, 52, 28],
        "seen": [datetime.date(2024, 2, day) for day in range(1, 6)],
        "town": ["Köln", "Bonn", "", "Köln", "Bonn"],
    }
)
LABELS = {"sex": {1: "male", 2: "female"}, "mood": {1: "low", 5: "high"}}


@pytest.fixture(params=["sav", "zsav", "dta", "old dta"])
def survey(request, tmp_path):
    path = tmp_path / "survey"
    if "sav" in request.param:
        options = {"compress": request.param == "zsav", "missing_ranges": {"age": [97]}}
        pyreadstat.write_sav(SURVEY, path, variable_value_labels=LABELS, **options)
    else:
        pyreadstat.write_dta(
            SURVEY.with_columns(age=pl.Series([31, "a", 45, 52, 28], dtype=pl.Object)),
            path,
            version=15 if request.param == "dta" else 12,
            variable_value_labels=LABELS,
            missing_user_values={"age": ["a"]},
            variable_format={"seen": "%tdDD/NN/CCYY"},
        )
    return path


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_arff(read, contents, line_end, pack):
    assert contents(read(pack(ARFF.replace("\n", line_end).encode("utf-8-sig")))) == {
        "leaf width": [1.5, None, 20, 7],
        "grade": ["1", "2", "3", "3"],
        "place": ["Hill, top", "Bo's", "it's 5%", "low"],
        "seen": ["2024-02-01", "2024-02-03", None, "2024-02-05"],
        "count": [4, 5, 6, 0],
    }


@pytest.mark.usefixtures("small_blocks")
def test_arff_in_many_blocks(read, contents):
    table = read("% remark\n" * 2 + HEAD + "{}\n{1 yes}, {2}\n3,no\n" * 300)
    assert contents(table) == {"a": [0, 0, 3] * 300, "b": ["no", "yes", "no"] * 300}
    assert table.notes == ("The rows' weights were ignored.",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((HEAD + row, "2 attributes") for row in ["1", "1,no,2", "{2 1}", "{a 1}", "{0}", "{0 1"]),
        (HEAD, "no rows"),
        (HEAD.removesuffix("@data\n"), "lacks"),
        (HEAD.replace("numeric", "relational"), "a table in each row"),
    ],
)
def test_faulty_arff_is_refused(read, text, message):
    with pytest.raises(GdvizError, match=message):
        read(text)


def test_labels_missing_codes_and_dates(read, contents, survey):
    found = contents(read(survey.read_bytes()))
    assert found.pop("town")[1:3] == ["Bonn", None]
    assert found == {
        "sex": ["male", "female", "female", "male", None],
        "mood": [1, 3, 5, 2, 4],
        "age": [31, None, 45, 52, 28],
        "seen": [f"2024-02-0{day}" for day in range(1, 6)],
    }
    assert first_rows(survey) == [SURVEY.columns]


def test_a_kind_chooses_codes_or_labels(read, contents, survey):
    found = contents(read(survey.read_bytes(), kinds=(("sex", "number"), ("mood", "category"))))
    assert (found["sex"], found["mood"]) == ([1, 2, 2, 1, None], ["low", "3", "high", "2", "4"])


@pytest.mark.parametrize(
    ("known", "first"), [(("female", "male"), "male"), (("1", "2"), "1"), (None, 1)]
)
def test_a_model_gets_what_it_was_trained_on(contents, survey, known, first):
    table, written = read_for_scoring(survey, ReadOptions(), {"sex": known})
    assert (contents(table)["sex"][0], written.shape) == (first, SURVEY.shape)


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_as_pandas_writes_it(read, contents, version):
    cells = {"x": [0.1, 2.5, 4], "n": [1, 2, 3], "town": ["Köln", "Bonn", "Köln"]}
    frame = pd.DataFrame(cells).astype({"town": "category"})
    frame.to_stata(stream := io.BytesIO(), write_index=False, version=version)
    assert contents(read(stream.getvalue())) == cells


def test_a_cut_file_is_refused(read, survey):
    with pytest.raises(GdvizError, match="SPSS or Stata"):
        read(survey.read_bytes()[:300])


def test_reading_can_be_cancelled(survey):
    calls = []

    def cancel(stage, share):
        calls.append(stage)
        if len(calls) > 1:
            raise Cancelled

    with pytest.raises(Cancelled):
        read_table(survey, progress=cancel)
