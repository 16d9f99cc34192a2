import json
import os
import random
import warnings
from pathlib import Path

import numpy as np
import pytest

import gdviz
from gdviz.export import FORMATS
from gdviz.modelling.models.text.equations import coefficient_table, equation_latex, equation_text
from gdviz.storage import documents
from gdviz.support.files import atomic_write
from tests.modelling.synthetic import houses

VERSION_1 = Path(__file__).with_name("model-version-1.json")
WITH_TERMS = VERSION_1.with_name("model-version-2-terms.json")
ROWS = {"year": [2020, -200], "town": ["North", None]}
ROWS |= {"age": [-9, 6], "area": [9, 4], "day": ["2025-03-01", "2025-03-03"]}


@pytest.fixture
def load(tmp_path):
    def load(data):
        (path := tmp_path / "m.json").write_bytes(data)
        return gdviz.load_model(path)

    return load


def changed(path, value, original=VERSION_1):
    node = document = json.loads(original.read_bytes())
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = value
    return json.dumps(document).encode()


def paths(node, above=()):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [path for key in keys for path in [(*above, key), *paths(node[key], (*above, key))]]


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_a_version_1_file_still_predicts(load, start):
    model = load(start + VERSION_1.read_bytes())
    # From numpy.linalg.lstsq on the ten synthetic rows that it was trained on.
    assert model.predict(ROWS) == pytest.approx([57.67747626280162, 21.764307228800924], rel=1e-12)
    assert (model.outcome, model.settings.degree, model.inputs[0].high) == ("converged", 2, 2018)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "damaged"),
        (b"\x80\x04\x95 a pickle", "damaged"),
        (VERSION_1.read_bytes()[:-40], "damaged"),
        (b'{"outcome": "converged"}', "not a gdviz model"),
        (b'{"a":' + b"[" * 100_000, "limit of 32"),
        (changed(["version"], 3), "newer"),
        (changed(["bias"], float("nan")), "damaged"),
        (changed(["bias"], 7), "bias and intercept"),
        (changed(["task"], "logistic"), "classes"),
        (changed(["outcome"], "diverged"), "diverged"),
        (changed(["settings", "degree"], 10**9), "degree"),
        (changed(["inputs", 0, "name"], "town"), "twice"),
        (changed(["inputs", 1, "levels"], ["North"] * 3), "different levels"),
        (changed(["terms", 0, "inputs"], [5]), "terms do not match"),
        (changed(["terms", 1, "level"], -1), "terms do not match"),
        (changed(["terms", 3, "coefficient"], 1), r"year\^2 disagree"),
        (changed(["terms"], []), "from 1 to"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_a_clear_message(load, data, cause):
    with pytest.raises(gdviz.GdvizError, match=cause):
        load(data)


@pytest.mark.parametrize("version", [1, 2, "2-terms"])
def test_a_file_that_lacks_any_field_is_refused(load, version):
    original = VERSION_1.with_name(f"model-version-{version}.json").read_bytes()
    # The keys of a table of errors are data, not fields.
    places = [p for p in paths(json.loads(original)) if not (len(p) > 1 and "metrics" in p[0])]
    for *above, field in (place for place in places if isinstance(place[-1], str)):
        node = document = json.loads(original)
        for key in above:
            node = node[key]
        del node[field]
        with pytest.raises(gdviz.GdvizError):
            load(json.dumps(document).encode())


def test_a_version_2_file_predicts():
    model = gdviz.load_model(VERSION_1.with_name("model-version-2.json"))
    # Its synthetic rows lie on 3 + 2·kg + 10·[South], with a blank at 7 kg, and half are South.
    rows = {"weight": ["2000 g", None], "town": ["South", "East"]}
    with pytest.warns(UserWarning):
        assert model.predict(rows) == pytest.approx([17, 22])


def test_a_version_2_file_gives_the_interval_and_the_contributions_that_it_did():
    model = gdviz.load_model(VERSION_1.with_name("model-version-2-validated.json"))
    row = {"a": [3], "b": [2]}
    assert model.predict_interval(row)[0] == pytest.approx([13.30809225, 17.14925255])
    assert model.contributions(row)["b"] == pytest.approx([6.42879306])


def test_a_version_2_file_with_terms_predicts():
    # Its synthetic rows lie on exp(1 + |age − 5|/10 + [North]·log(area)/2 + 0.3·[Saturday]).
    rows = ROWS | {"town": ["North", "Hull"]}
    assert gdviz.load_model(WITH_TERMS).predict(rows) == pytest.approx(np.exp([1.7, 1.1]) * [3, 1])


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["chosen", 0, "factors", 0, "knots"], [9, 5, 1]),
        (["chosen", 0, "factors", 0, "pieces"], 10**12),
        (["chosen", 0, "factors", 0, "text"], "spline(age)"),
        (["chosen", 0, "factors", 0, "smooth"], True),
        (["chosen", 0, "factors"], []),
        (["chosen", 0, "marked"], True),
        (["chosen", 1, "factors", 0, "text"], "log(floor)"),
        (["chosen", 1, "factors", 0, "text"], "abs(" * 30 + "area" + ")" * 30),
        (["chosen", 1, "factors", 1, "text"], "area"),
        (
            ["chosen", 1, "factors"],
            [json.loads(WITH_TERMS.read_bytes())["chosen"][0]["factors"][0]] * 99,
        ),
        (["chosen", 2, "factors", 0, "part"], "year"),
        (["chosen", 2, "factors", 0, "shares"], [0, 0]),
        (["inputs", 2, "pooled"], [0, 9]),
        (["only_in_formulas"], ["age", "area", "town", "day", "floor"]),
        (["log_factor"], None),
        (["settings", "limits"], [5]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_damaged_terms_are_refused(load, path, value):
    with pytest.raises(gdviz.GdvizError, match="is damaged"):
        load(changed(path, value, WITH_TERMS))


def test_a_version_1_model_without_an_intercept_has_no_term_for_its_baseline(load):
    model = load(changed(["settings", "intercept"], False))
    assert list(model.coefficients) == ["year", "town=South", "town=(missing)", "year^2"]


@pytest.mark.parametrize("seed", range(5))
def test_a_run_with_no_optimum_loads(tmp_path, seed):
    z = np.random.default_rng(seed).normal(size=(2, 40))
    data = {"year": np.round(2000 + 10 * z[0]), "x": z[1], "y": (z[1] > 0) * 1.0}
    model = gdviz.fit(data, degree=3, lam=1, penalties={"x": 0}, scaling="none")
    model.save(tmp_path / "m.json")
    assert model.outcome == "stalled" and gdviz.load_model(tmp_path / "m.json") == model


def test_a_model_that_is_too_large_to_load_is_not_saved(tmp_path, monkeypatch):
    monkeypatch.setattr("gdviz.modelling.models.model.MAX_DOCUMENT_BYTES", 1000)
    with pytest.raises(gdviz.GdvizError, match="the limit for a model file"):
        gdviz.fit(houses()).save(tmp_path / "m.json")
    assert not list(tmp_path.iterdir())


def test_brackets_in_names_are_no_nesting(load):
    assert load(changed(["target"], '\\"' + "[" * 99)).target.endswith("[[")


def test_a_huge_file_is_refused(load, monkeypatch):
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 1000)
    with pytest.raises(gdviz.GdvizError, match="over the limit"):
        load(VERSION_1.read_bytes())


@pytest.mark.parametrize("file", [VERSION_1, WITH_TERMS], ids=["version 1", "terms"])
def test_any_change_gives_a_working_model_or_a_clear_error(load, file):
    rng, original = random.Random(0), file.read_bytes()
    places, loaded = paths(json.loads(original)), 0
    values = [None, True, -1, 0, 2, 10**30, 1e308, -1e308, "", "x", "\0", "<r>", [], [0], {}]
    for turn in range(int(os.environ.get("GDVIZ_FUZZ_ROUNDS", "150")) * 2):
        at = rng.randrange(len(original))
        data = original[:at] + rng.randbytes(rng.randrange(2)) + original[at + 1 :]
        if turn % 3:
            data = changed(rng.choice(places), rng.choice(values), file)
        try:
            model = load(data)
            for form in (equation_text, equation_latex, coefficient_table):
                form(model)
            rng.choice(list(FORMATS.values())).encode(model)
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                assert len(model.predict(ROWS)) == 2
        except gdviz.GdvizError:
            continue
        loaded += 1
    assert loaded > 20


def test_a_failed_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "m.json").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(gdviz.GdvizError, match="No space"):
        gdviz.fit(houses()).save(path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.parametrize("spelling", ["t.csv", "folder/../t.csv", "soft", "hard"])
def test_an_output_never_replaces_its_input(tmp_path, spelling):
    (table := tmp_path / "t.csv").write_text("x,y\n1,2\n2,3\n4,7\n")
    (tmp_path / "folder").mkdir()
    (tmp_path / "soft").symlink_to(table)
    (tmp_path / "hard").hardlink_to(table)
    with pytest.raises(gdviz.GdvizError, match="was trained on"):
        gdviz.fit(table).save(tmp_path / spelling)
    assert table.read_text().startswith("x,y")


def test_a_name_that_cannot_be_looked_up_is_no_crash(tmp_path):
    model = gdviz.fit({"x": [1, 2, 4], "y": [2, 3, 7]})
    with pytest.raises(gdviz.GdvizError, match="Cannot write"):
        model.save(tmp_path / f"{'x' * 300}.json")
    (loop := tmp_path / "loop.json").symlink_to(loop)
    model.save(loop)
    assert gdviz.load_model(loop) == model
