"""The reference data's awkward kinds of cells, against the answers in its cases.json."""

import json

import pytest

import gdviz
from gdviz.tables.reading import read_table
from gdviz.tables.report import inspect_report

FACTS = {"kinds": "kind", "levels": "levels", "missing": "missing", "means": "mean"}


@pytest.fixture
def case(reference_data):
    folder = reference_data / "awkward"
    cases = json.loads((folder / "cases.json").read_text(encoding="utf-8"))
    return lambda file: (folder / file, next(x["right"] for x in cases if x["file"] == file))


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("multi-select.csv", "“1,3”"),
        ("censored.csv", "“<0.05”"),
        ("flagged-numbers.txt", "“*” and “#”"),
        ("k-suffix.csv", "“k”"),
        ("letter-codes.csv", ""),
    ],
)
def test_cells(case, file, words):
    path, right = case(file)
    report = inspect_report(read_table(path))
    columns = {column["name"]: column for column in report["columns"]}
    for key, fact in FACTS.items():
        expected = right.get(key, {})
        assert {name: columns[name][fact] for name in expected} == pytest.approx(expected)
    assert report["decisions"]["decimal"] == right.get("decimal", ".")
    assert words in " ".join(report["notes"])


def test_a_missing_code(case):
    path, right = case("sentinel.csv")
    model = gdviz.fit(path, target="pressure")
    assert (model.intercept, model.rows_used) == pytest.approx(
        (right["intercept"], right["rows_used"])
    )
    assert model.coefficients == pytest.approx(right["coefficients"])
    assert "9999" in " ".join(model.notes)
