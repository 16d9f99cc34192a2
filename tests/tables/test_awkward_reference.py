"""The reference data's awkward layouts and formats, through the commands that it gives."""

import csv
import json
import re
import shlex
import shutil

import pytest

from gdviz.cli.main import main


@pytest.fixture
def run(reference_data, tmp_path, monkeypatch, capsys):
    """What a case's last command prints, and its right answers."""
    folder = reference_data / "awkward"
    cases = json.loads((folder / "cases.json").read_text(encoding="utf-8"))
    monkeypatch.chdir(tmp_path)

    def run(kind):
        (case,) = (case for case in cases if case["file"].split(".")[0] == kind)
        for path in folder.glob(f"{kind}.*"):
            shutil.copyfile(path, path.name)
        for command in case["command"].split("&&"):
            main(shlex.split(command)[1:])
            printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in command else printed, case["right"]

    return run


@pytest.mark.parametrize(
    "kind",
    [
        "numeric-header",
        "numeric-header-twice",
        "title-as-header",
        "extra-header-rows",
        "stray-lines",
        "arff",
        "stats-format",
    ],
)
def test_inspect(run, kind):
    report, right = run(kind)
    means = {column["name"]: column.get("mean") for column in report["columns"]}
    found = {
        "rows": report["rows"],
        "names": list(means),
        "means": {name: means[name] for name in right.get("means", ())},
        "second_column_mean": report["columns"][1].get("mean"),
    }
    for fact in right.keys() - {"otherwise"}:
        assert found[fact] == pytest.approx(right[fact])


def test_percent_scale(run):
    printed, right = run("percent-scale")
    predictions = [float(row["prediction"]) for row in csv.DictReader(printed.splitlines())]
    assert predictions == pytest.approx(right["predictions"])


@pytest.mark.parametrize("kind", ["merged-cells", "no-intercept-category", "date-feature"])
def test_fit(run, kind):
    report, right = run(kind)
    found = report | report["metrics"] | {"slope_per_day": report["coefficients"].get("day")}
    for fact, value in right.items():
        assert found[fact] == pytest.approx(value, abs=1e-9)


def test_separation_blames_the_level_with_one_class(run):
    report, right = run("separation-blame")
    assert re.findall(r"band=\S+", report["verdict"]) == re.findall(r"band=\S+", right["verdict"])


def test_the_printed_equation_gives_the_value(run):
    printed, right = run("printed-coefficients")
    coefficients = re.findall(r"(?m)^\s*(?:\(intercept\)|year\S*)\s+(\S+)", printed)
    value = sum(float(c) * right["at"]["year"] ** power for power, c in enumerate(coefficients))
    assert value == pytest.approx(right["value"], abs=right["tolerance"])
