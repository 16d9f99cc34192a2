import csv
import io
import json
from pathlib import Path

import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import gdviz
from gdviz.core.rows.scaling import SCALINGS
from gdviz.core.solvers import SOLVERS
from gdviz.export import FORMATS


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_fit_agrees_with_statsmodels(command, houses):
    ended = command("fit", houses, "--target", "price", "--json")
    facts, peer = (
        strict(ended.out),
        smf.ols("price ~ area + beds + town", pd.read_csv(houses)).fit(),
    )
    names = {"area": "area", "beds": "beds", "town=South": "town[T.South]"}
    assert (ended.status, facts["outcome"], facts["rows_used"]) == (0, "converged", 8)
    assert (facts["alpha"], facts["lambda"], facts["notes"]) == (None, 0, [])
    assert facts["coefficients"] == approx({ours: peer.params[x] for ours, x in names.items()})
    assert facts["intercept"] == approx(peer.params["Intercept"])
    assert facts["standard_errors"]["(intercept)"] == approx(peer.bse["Intercept"])
    assert facts["metrics"]["r2"] == approx(peer.rsquared)
    assert facts["cost"] == approx(peer.ssr / 16)


def test_reports_fit_80_columns_and_hold_no_control_codes(command, houses):
    houses.write_text(houses.read_text().replace("area", "\x1b[2J" + "very long " * 12 + "name"))
    for arguments in (["fit", "--degree", 2, "--lambda", 1, "--holdout", 0.2], ["inspect"]):
        lines = command(*arguments, houses).out.splitlines()
        assert len(lines) > 8
        assert all(len(line) <= 80 and line.isprintable() for line in lines)


def test_a_run_that_hits_the_limit_is_reported_and_saved(command, houses):
    ended = command("fit", houses, "--solver", "gd", "--max-iter", 2, "--out", "m.json")
    assert (ended.status, gdviz.load_model("m.json").outcome) == (3, "iteration_limit")
    assert "Not converged after 2 steps" in ended.out
    assert "not the optimum" in command("export", "m.json", "m.py").err


@pytest.mark.parametrize("alpha", [5, 1e99])
def test_a_diverged_run_leaves_the_old_model(command, houses, alpha):
    Path("m.json").write_text("old")
    ended = command("fit", houses, "--solver", "gd", "--alpha", alpha, "--out", "m.json", "--json")
    assert (ended.status, strict(ended.out)["outcome"]) == (3, "diverged")
    assert Path("m.json").read_text() == "old"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fit absent.csv", "absent.csv"),
        ("fit .", "not a file"),
        ("fit houses.csv --alpha -1", "above 0"),
        ("fit houses.csv --alpha nan", "above 0"),
        ("fit houses.csv --alpha fast", "no number"),
        ("fit houses.csv --lambda -1e-3", "from 0 up"),
        ("fit houses.csv --lambda -inf", "from 0 up"),
        ("fit houses.csv --seed -1", "seed"),
        ("fit houses.csv --degree 99999999999999999999999", "limit of 30"),
        ("fit houses.csv --solver magic", "lbfgs"),
        ("fit houses.csv --target -x", "no column “-x”"),
        ("fit houses.csv --target \udcff", "no column"),
        ("fit houses.csv --kind area", "= sign"),
        ("fit houses.csv --kind area=colour", "category"),
        ("fit houses.csv --encoding klingon", "klingon"),
        ("fit houses.csv --out ./houses.csv", "also the input"),
        ("fit houses.csv --out absent/m.json", "folder"),
        ("fit houses.csv --out .", "not a file"),
        ("fit houses.csv --colour", "--colour"),
        ("fit", "FILE"),
        ("fti", "neither a file nor a command"),
        ("inspect houses.csv --separator ab", "separator"),
        ("predict houses.csv houses.csv", "no gdviz model"),
        ("predict m.json houses.csv --out houses.csv", "also the input"),
        ("predict m.json houses.csv --out m.json", "also the input"),
        ("predict m.json houses.csv --header-row 0", "needs area"),
        ("predict m.json houses.csv --out scored.xls", "as .xls. Use one of .csv"),
        ("predict m.json houses.csv --out scored.csv.gz", "as .gz"),
        ("predict m.json houses.csv --out other.json", "as .json"),
        ("fit houses.csv --out other.csv", "as .csv. Use one of .json"),
        ("export m.json m.json", "also the input"),
        ("export m.json m.pkl", ".onnx"),
    ],
)
def test_bad_input_is_status_2_with_its_cause(command, houses, arguments, cause):
    gdviz.fit(houses).save("m.json")
    before = {path: path.read_bytes() for path in houses.parent.iterdir()}
    ended = command(*arguments.split())
    assert (ended.status, ended.out) == (2, "")
    assert cause in ended.err
    assert before == {path: path.read_bytes() for path in houses.parent.iterdir()}


def test_predict_prints_the_table_and_keeps_notes_apart(command, houses):
    command("fit", houses, "--out", "m.json")
    Path("new.csv").write_text("Town;beds;area\nNorth;2;70,5\nMars;2;70\n")
    ended = command("predict", "m.json", "new.csv")
    header, first, second = csv.reader(io.StringIO(ended.out))
    right = gdviz.fit(houses).predict({"area": 70.5, "beds": 2, "town": "North"})
    assert header == ["Town", "beds", "area", "prediction"]
    assert (first[:3], float(first[3])) == (["North", "2", "70,5"], approx(right[0]))
    assert (ended.status, second[3]) == (0, "")
    assert "1 of 2 rows" in ended.err
    assert command("predict", "m.json", "new.csv", "--out", "out.csv").out == ""
    assert Path("out.csv").read_text() == ended.out


@pytest.mark.parametrize("ending", FORMATS)
def test_fit_and_export_write_each_format(command, houses, ending):
    command("fit", houses, "--out", "m.json")
    assert command("export", "m.json", f"a{ending}") == (0, "", "")
    assert command("fit", houses, "--out", f"b{ending}").status == 0
    assert Path(f"a{ending}").read_bytes()[:40] == Path(f"b{ending}").read_bytes()[:40] != b""


@pytest.mark.parametrize(
    "arguments", ["export m.json train.xlsx", "predict m.json houses.csv --out train.xlsx"]
)
def test_the_training_table_is_never_replaced(command, houses, arguments):
    pd.read_csv(houses).to_excel("train.xlsx", index=False)
    before = Path("train.xlsx").read_bytes()
    command("fit", "train.xlsx", "--out", "m.json")
    assert command(*arguments.split()).status == 2
    assert Path("train.xlsx").read_bytes() == before


@pytest.mark.parametrize(
    ("name", "read"),
    [("o.txt", pd.read_csv), ("o.XLSX", pd.read_excel), ("o.parquet", pd.read_parquet)],
)
def test_predict_writes_by_the_ending_and_gives_the_errors(command, houses, name, read):
    command("fit", houses, "--out", "m.json")
    ended = command("predict", "m.json", houses, "--out", name)
    right = pd.read_csv(houses)
    right["prediction"] = smf.ols("price ~ area + beds + town", right).fit().fittedvalues
    pd.testing.assert_frame_equal(read(name), right)
    assert "Errors on the 8 rows of houses.csv: RMSE" in ended.err
    assert f"training mean gives RMSE {right.price.std(ddof=0):.4g}" in ended.err


def test_inspect_obeys_the_overrides(command):
    Path("t.txt").write_text("x\ty\n1,234\t-200\n2,468\t7\n")
    assert "decimal" in command("inspect", "t.txt").err
    options = ["--separator", "tab", "--decimal", ",", "--missing-values", "-200", "-9e9"]
    x, y = strict(command("inspect", "t.txt", "--json", *options).out)["columns"]
    assert (x["mean"], y["missing"]) == (approx(1.851), 1)


def test_help_lists_what_is_registered(command):
    assert command("--version") == (0, f"gdviz {gdviz.__version__}\n", "")
    assert all(word in command("-h").out for word in ["fit", "inspect", "predict", "export"])
    assert all(name in command("fit", "--help").out for name in [*SOLVERS, *SCALINGS])
    assert all(ending in command("export", "--help").out for ending in FORMATS)


@pytest.mark.parametrize(
    ("name", "write"), [("t.csv", "to_csv"), ("t.xlsx", "to_excel"), ("t.parquet", "to_parquet")]
)
def test_the_training_table_is_known_under_any_name(command, houses, name, write):
    frame = pd.read_csv(houses)
    gdviz.fit(frame, "price").save("m.json")
    getattr(frame, write)(name, index=False)
    before = Path(name).read_bytes()
    attempts = [("predict", "m.json", houses, "--out", name), ("export", "m.json", "t.xlsx")]
    for arguments in attempts[: 2 if name == "t.xlsx" else 1]:
        ended = command(*arguments)
        assert ended.status == 2 and "was trained on" in ended.err
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("target", ["price", "prediction"])
def test_earlier_outputs_are_replaced(command, houses, target):
    houses.write_text(houses.read_text().replace("price", target))
    command("fit", houses, "--target", target, "--out", "m.json")
    for _ in range(2):
        for ending in (".csv", ".xlsx", ".parquet", ".txt"):
            assert command("predict", "m.json", houses, "--out", f"scored{ending}").status == 0
        for ending in FORMATS:
            assert command("export", "m.json", f"model{ending}").status == 0
