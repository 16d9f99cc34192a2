import pytest

from gdviz.tables.names import Quantity
from gdviz.tables.options import ReadOptions
from gdviz.tables.reading import read_for_scoring


@pytest.fixture
def score(tmp_path, contents):
    def score(text, **expected):
        (path := tmp_path / "new.csv").write_text(text, encoding="utf-8")
        table, written = read_for_scoring(path, ReadOptions(), expected)
        assert written.shape == (table.rows, len(table.columns))
        return contents(table), written.rows(), table.notes

    return score


def test_columns_are_read_as_the_model_expects(score):
    cells, written, _ = score(
        "Zone,land,area,age\n01,NA,$1.50,\n",
        zone=("01", "02"),
        land=("NA", "x"),
        area=None,
        age=None,
        absent=None,
    )
    assert cells == {"Zone": ["01"], "land": ["NA"], "area": [1.5], "age": [None]}
    assert written == [("01", "NA", "$1.50", None)]


def test_levels_match_by_meaning(score):
    cells, _, _ = score(
        "n,ok,town\n1.0,TRUE,north\n2,0,Mars\n", n=("1", "2"), ok=("False", "True"), town=("North",)
    )
    assert cells == {"n": ["1", "2"], "ok": ["True", "False"], "town": ["North", "Mars"]}


def test_a_quantity_and_a_missing_level(score):
    cells, _, _ = score("a,b\n1,x\n2,\n3,.\n", a=Quantity("", 0, 9), b=("x", ""))
    assert cells == {"a": [1, 2, 3], "b": ["x", None, "."]}


def test_words_in_a_number_column_are_noted(score):
    cells, _, notes = score("a,b\nbig,x\nsmall,y\n", a=None)
    assert cells["a"] == [None, None]
    assert "“big” in row 1" in notes[0]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a,b\n,\n1,2\n,\n\n3,4\n,\n", [None, 1, None, 3, None]),
        ("a\n\n1\n\n3\n", [None, 1, None, 3]),
        ("a,b\n1,2\n3,4,5\n6,7\n", [1, None, 6]),
        ("a,b\n1,2\n2,2\n3,2\n6,\n", [1, 2, 3, 6]),
        ("Title,here\nb,a\n2,1\n", [1]),
    ],
)
def test_output_lines_up_with_input(score, text, values):
    assert score(text, a=None)[0]["a"] == values


def test_a_headerless_row(score):
    assert score("1650,3\n", col1=None, col2=None)[0] == {"col1": [1650], "col2": [3]}
    assert score("red\nblue\n", col1=("blue", "red"))[0] == {"col1": ["red", "blue"]}
