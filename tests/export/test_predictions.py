import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose

import gdviz
from gdviz.export import FORMATS, export
from tests.export import runtimes
from tests.export.cases import CASES, case

RUNTIMES = {
    "onnxruntime": (".onnx", runtimes.run_onnx),
    "Python": (".py", runtimes.run_python),
    **{name: (".sql", run) for name, run in runtimes.DATABASES.items()},
}
LOOKALIKE = {"area": 70, "age": 12, "town": "nOrTh", "floor": "2"}


@pytest.fixture
def run(tmp_path):
    def run(runtime, model, rows, **options):
        ending, run_export = RUNTIMES[runtime]
        export(model, path := tmp_path / f"model{ending}")
        return run_export(path, [spec.name for spec in model.inputs], rows, **options)

    return run


def assert_matches(predictions, example):
    assert np.isnan(example.predictions).sum() == example.unscorable
    assert_allclose(predictions, example.predictions, rtol=1e-9, atol=0, equal_nan=True)


@pytest.fixture(scope="module")
def line():
    data = {"x": [0, 1, 3, 4, -200], "y": [1, 3, 7, 9, 5]}
    return gdviz.fit(data, missing="mean", missing_values=[-200])


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory, line):
    typed, done = tmp_path_factory.mktemp("typed"), tmp_path_factory.mktemp("recalculated")
    for name in CASES:
        export(case(name).model, typed / f"{name}.xlsx")
        runtimes.type_into_workbook(typed / f"{name}.xlsx", case(name).names, case(name).rows)
    export(line, typed / "untouched.xlsx")
    export(line, typed / "text.xlsx")
    cells = [{"x": cell} for cell in ["NA", "1,234", True]]
    runtimes.type_into_workbook(typed / "text.xlsx", ["x"], cells)
    export(case("marked blanks").model, typed / "lookalike.xlsx")
    runtimes.type_into_workbook(typed / "lookalike.xlsx", list(LOOKALIKE), [LOOKALIKE])
    runtimes.recalculate(list(typed.iterdir()), done)
    return done


def test_every_format_is_run_here():
    assert set(FORMATS) == {*(ending for ending, _ in RUNTIMES.values()), ".json", ".xlsx"}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_an_export_predicts_as_the_model_does(run, name, runtime):
    example = case(name)
    assert_matches(run(runtime, example.model, example.rows), example)


@pytest.mark.parametrize("name", CASES)
def test_the_model_file_holds_the_same_model(tmp_path, name):
    export(case(name).model, tmp_path / "model.JSON")
    assert gdviz.load_model(tmp_path / "model.JSON") == case(name).model


@pytest.mark.parametrize("name", CASES)
def test_the_recalculated_workbook_predicts_as_the_model_does(recalculated, name):
    example = case(name)
    assert_matches(
        runtimes.read_workbook(recalculated / f"{name}.xlsx", len(example.rows)), example
    )


def test_the_workbook_opens_on_a_worked_example(recalculated):
    assert_allclose(runtimes.read_workbook(recalculated / "untouched.xlsx", 1), [5])


def test_the_workbook_shows_no_error_cells(recalculated):
    sheet = openpyxl.load_workbook(recalculated / "dropped blanks.xlsx", data_only=True)["Predict"]
    assert {"n"} <= {cell.data_type for row in sheet for cell in row} <= {"n", "s", "str"}


def test_the_workbook_fills_words_but_guesses_at_no_number(recalculated):
    assert_allclose(runtimes.read_workbook(recalculated / "text.xlsx", 3), [5, np.nan, 3])


@pytest.mark.parametrize("runtime", ["Python", *runtimes.DATABASES])
def test_an_odd_spelling_is_not_filled_as_an_unseen_level(run, runtime):
    assert np.isnan(run(runtime, case("marked blanks").model, [LOOKALIKE])).all()


def test_nor_does_the_workbook_fill_an_odd_spelling(recalculated):
    assert np.isnan(runtimes.read_workbook(recalculated / "lookalike.xlsx", 1)).all()


@pytest.mark.parametrize("runtime", ["Python", "SQLite"])
def test_numbers_may_come_as_text(run, line, runtime):
    cells = ["-0.5", " 1e1 ", "", "NA", "unknown", "-200.0", float("inf"), "1,234", "$5"]
    rows, right = [{"x": cell} for cell in cells], [0, 21, 5, 5, 5, 5, 5, np.nan, np.nan]
    options = {"text_type": "TEXT"} if runtime == "SQLite" else {}
    assert_allclose(run(runtime, line, rows, **options), right, atol=1e-12)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_extreme_probabilities_neither_overflow_nor_lose_digits(run, runtime):
    model = gdviz.fit({"x": [0, 1, 2, 3, 4, 5], "y": [0, 0, 1, 0, 1, 1]})
    x = [-1e300, -1e9, -100, 5e-324, 100, 1e9, 1e300]
    found = run(runtime, model, [{"x": value} for value in x])
    assert_allclose(found, model.predict({"x": x}), rtol=1e-9, atol=1e-300)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
@pytest.mark.parametrize(("degree", "intercept"), [(1, True), (3, True), (3, False)])
@pytest.mark.parametrize("database", runtimes.DATABASES)
def test_no_number_aborts_a_query(run, database, degree, intercept, scale):
    a, b, y = np.random.default_rng(5).normal(size=(3, 50))
    model = gdviz.fit({"a": a, "b": b, "y": y * scale}, degree=degree, intercept=intercept)
    sizes = [0, 5e-324, 1e-300, 1e-200, 1e-110, 1, 1e80, 1e103, 1e200, 1e308, 1.7e308, np.inf]
    rows = [{"a": a, "b": -b} for a in [*sizes, np.nan] for b in sizes]
    right = model.predict({name: [row[name] for row in rows] for name in "ab"})
    found = run(database, model, rows)
    near_overflow = np.isnan(found) & [max(row["a"], -row["b"]) >= 1e308 for row in rows]
    assert_allclose(found[~near_overflow], right[~near_overflow], rtol=1e-9, atol=1e-250)


@pytest.mark.parametrize("kind", ["REAL", "NUMERIC(9, 2)", "INTEGER"])
@pytest.mark.parametrize("database", runtimes.DATABASES)
def test_a_column_of_any_numeric_type(run, database, kind):
    data = {"x": [0, 1, 3, 4, -999.9], "floor": [1, 2, 2, 1, 1], "y": [1, 13, 17, 9, 5]}
    model = gdviz.fit(data, missing="mean", missing_values=[-999.9], kinds={"floor": "category"})
    blank = None if kind == "INTEGER" else -999.9
    rows = [{"x": 7, "floor": 2}, {"x": blank, "floor": 1}]
    assert_allclose(run(database, model, rows, number_type=kind), [25, 5])


def test_postgresql_does_not_compile_the_query_of_a_wide_model(tmp_path):
    random = np.random.default_rng(6)
    data = {f"c{index}": random.choice(list("abcdef"), 400) for index in range(40)}
    model = gdviz.fit(data | {"y": random.normal(size=400)}, missing="fill", lam=1)
    export(model, path := tmp_path / "model.sql")
    columns = ", ".join(f"CAST('a' AS TEXT) AS {name}" for name in data)
    with runtimes.postgresql() as database:
        rows = f"SELECT {columns} FROM generate_series(1, 100000)"
        database.execute(f"CREATE TEMPORARY TABLE data AS {rows}; ANALYZE data")
        (((plan,),),) = database.execute(f"EXPLAIN (FORMAT JSON) {path.read_text()}")
        ((threshold,),) = database.execute("SHOW jit_above_cost")
    assert plan["Plan"]["Total Cost"] < float(threshold)
