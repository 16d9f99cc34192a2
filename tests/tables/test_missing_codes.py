"""Numbers that stand for a blank, in a training table and in a model's new rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gdviz
from gdviz.modelling.models.scoring import score_file
from gdviz.tables.frames import from_data
from gdviz.tables.options import ReadOptions

AGES = [23, 31, 38, 44, 52, 59, 67, 74]
DIRECTIONS = [0, 40, 90, 170, 220, 290, 330, 360]
PRESSURES = [1011.2, 1012.5, 1013.1, 1014.8]


@pytest.fixture(params=["file", "frame"])
def table_of(request, read):
    def table_of(values, **options):
        if request.param == "frame":
            return from_data({"v": values, "y": range(len(values))}, ReadOptions(**options))
        return read("v,y\n" + "".join(f"{x},{n}\n" for n, x in enumerate(values)), **options)

    return table_of


@pytest.mark.parametrize(
    ("real", "codes"),
    [
        (AGES, [999]),
        (AGES, [9999, -9999, 9999]),
        (DIRECTIONS, [999, 999]),
        (PRESSURES, [9999.9]),
        ([0, 0.02, 0.4, 2.31], [99.99] * 3),
        ([-21.5, -3, 12.5, 96], [-99, -99]),
        ([0, 12_000, 48_000, 730_000], [-999]),
        ([1, 2, 1, 2, 3], [99, 99]),
        ([1.2], [999.9] * 20),
        ([], [9999.9] * 5),
    ],
)
def test_far_off_nines_are_missing(table_of, contents, real, codes):
    table = table_of([*codes[:1], *real, *codes[1:]])
    assert contents(table)["v"] == [None, *real, *[None] * len(codes[1:])]
    assert all(f"(--keep-values {code})" in " ".join(table.notes) for code in codes)
    kept = table_of([*real, *codes], keep_values=tuple(map(str, codes)))
    assert (contents(kept)["v"], kept.notes) == ([*real, *codes], ())


@pytest.mark.parametrize(
    "values",
    [
        [450, 620, 780, 999, 999, 999],
        [4.99, 9.99, 19.99, 99.99, 99.99],
        [4999, 9999, 9999, 4999],
        [9999, 19999, 29999, 9999, 9999],
        [*AGES, 99, 99, 99],
        [*PRESSURES, 999, 999],
        [97.1, 97.2, 97.3, 99.9, 99.9],
        [-120, -99, -99, 40, 300],
        [-9.9, 0.5, 3.5, 21],
        [999] * 5,
        [1, 2, 3, 5000],
    ],
)
def test_real_values_stay(table_of, contents, values):
    table = table_of(values)
    assert (contents(table)["v"], table.notes) == (values, ())


@pytest.mark.parametrize(
    ("real", "code"),
    [([640, 900, 2040], -200), ([-2, 9, 44], -200), ([-5, 3, 30], -7999), (AGES, 7777)],
)
def test_another_far_off_value_is_asked_about(table_of, contents, real, code):
    table = table_of(values := [*real, code, code, code])
    assert contents(table)["v"] == values
    (note,) = table.notes
    assert f"{code} is in 3 cells of v" in note
    assert f"--missing-values {code}" in note and f"--keep-values {code}" in note
    assert not table_of(values, keep_values=(str(code),)).notes
    blanked = table_of(values, missing_values=(str(code),))
    assert (blanked.column("v").missing, blanked.notes) == (3, ())


@pytest.mark.parametrize(("real", "code"), [(AGES, 9999), ([0, 1, 2, 3, 10], 99)])
def test_one_code_does_not_hide_another(table_of, real, code):
    column = table_of([*real, *[code - 1] * 3, *[code] * 3]).column("v")
    assert (column.missing_codes, column.doubtful_codes) == ((code,), (code - 1,))


@pytest.mark.parametrize("rows", [slice(0, 3), slice(-3, None)])
def test_a_few_codes_in_a_long_column(rows):
    values = np.random.default_rng(0).uniform(0, 50, (2, 300_000)).round(1)
    values[:, rows] = [[9999], [-200]]
    nines, other = from_data({"a": values[0], "b": values[1]}).columns
    assert (nines.missing, other.doubtful_codes) == (3, (-200,))


def test_a_column_that_is_mostly_a_code_is_left_out_as_empty(table_of):
    assert table_of([1.5, 2.5, *[999.9] * 5]).column("v").left_out == "it is mostly empty"


def test_columns_share_a_note_and_a_category_keeps_its_levels(read):
    text = "a,b,c\n1,5,1\n2,7,2\n3,6,1\n999,999,999\n"
    table = read(text, kinds=(("c", "category"),))
    assert [note[:16] for note in table.notes] == ["In a and b, 999 "]
    assert table.column("c").levels == ("1", "2", "999")


def test_a_code_in_32_bits():
    column = from_data({"v": np.array([*AGES, 999.9], np.float32)}).column("v")
    assert column.missing == 1 and 999.9 in column.missing_codes


@pytest.mark.filterwarnings("ignore:.*could not be scored")
@pytest.mark.parametrize(("missing", "blank"), [("drop", np.nan), ("mean", np.mean(AGES))])
def test_a_model_keeps_each_columns_codes_and_guesses_no_others(tmp_path, missing, blank):
    dose = [1, 4, 2, 8, 5, 7, 3, 6, 2]
    y = 2 * np.array([*AGES, np.mean(AGES)]) + dose
    fitted = gdviz.fit({"age": [*AGES, 9999], "dose": dose, "y": y}, missing=missing)
    fitted.save(tmp_path / "model.json")
    model = gdviz.load_model(tmp_path / "model.json")
    assert_allclose(model.predict({"age": [9999.0], "dose": [1.0]}), [2 * blank + 1])
    (path := tmp_path / "new.csv").write_text("age,dose\n9999,1\n-9999,2\n30,3\n40,9999\n")
    assert_allclose(model.predict(path), [2 * blank + 1, -19996, 63, 10079])


def test_errors_on_new_rows_leave_out_the_codes_of_the_target(tmp_path):
    gdviz.fit({"x": [*AGES, 40], "y": [*AGES, 9999]}, target="y").save(tmp_path / "model.json")
    model = gdviz.load_model(tmp_path / "model.json")
    (path := tmp_path / "new.csv").write_text("x,y\n30,32\n40,9999\n")
    assert_allclose(score_file(model, path).metrics["rmse"], 2)
    assert score_file(model, path, ReadOptions(keep_values=("9999",))).metrics["rmse"] > 7000
