import json

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.cli.main import main
from gdviz.modelling.models.scoring import score_file

X = np.random.default_rng(3).normal(size=(30, 2)).round(3)
Y = (1 + X @ [2, -5]).round(6)
NAMES = {"col1": "area", "col2": "age", "col3": "price"}


@pytest.fixture
def course(tmp_path):
    """With no header, as course files are."""
    np.savetxt(tmp_path / "ex.txt", np.column_stack([X, Y]), "%.10g", ",")
    return tmp_path / "ex.txt"


@pytest.mark.parametrize("names", [NAMES, dict(zip(NAMES, NAMES, strict=True))])
def test_options_take_the_new_names_or_the_old(course, names):
    area, age, price = names.values()
    options = {"features": [age, area], "lam": 1, "penalties": {area: 0}, "kinds": {age: "number"}}
    model = gdviz.fit(course, price, rename=NAMES, **options)
    plain = gdviz.fit(course, features=["col2", "col1"], lam=1, penalties={"col1": 0})
    assert model.target == "price"
    assert model.coefficients == {NAMES[name]: x for name, x in plain.coefficients.items()}


@pytest.mark.parametrize(
    "rename",
    [NAMES, {"col1": "col2", "col2": "col1"}, {"col1": "col2", "col2": "col3", "col3": "y"}],
)
def test_a_saved_model_scores_the_original_file(course, tmp_path, rename):
    gdviz.fit(course, rename=rename).save(tmp_path / "m.json")
    model = gdviz.load_model(tmp_path / "m.json")
    assert model.coefficients == pytest.approx({rename["col1"]: 2, rename["col2"]: -5})
    scored = score_file(model, course)
    assert next(scored.batches()).cells.columns == [*NAMES] and scored.metrics["rmse"] < 1e-9
    for data in (course, {"col1": X[:, 0], "col2": X[:, 1]}):
        np.testing.assert_allclose(model.predict(data), Y, atol=1e-9)


@pytest.mark.parametrize(
    ("rename", "names"), [(NAMES, ["area", "age"]), ({"col1": "col2", "col2": "z"}, ["col2", "z"])]
)
def test_and_a_table_with_the_new_names(course, tmp_path, rename, names):
    model, frame = gdviz.fit(course, rename=rename), pd.DataFrame(X, columns=names)
    frame.to_csv(tmp_path / "new.csv", index=False)
    for data in (frame, tmp_path / "new.csv", frame.assign(**{"col1": 0, "col2": frame[names[0]]})):
        np.testing.assert_allclose(model.predict(data), Y, atol=1e-9)
    other = {"u": X[:, 0], "v": X[:, 1]}
    with pytest.raises(gdviz.GdvizError, match=r"once col1"):
        model.predict(other)
    np.testing.assert_allclose(model.predict(other, rename=zip("uv", names, strict=True)), Y)


@pytest.mark.parametrize(
    ("rename", "message"),
    [
        ({"col9": "a"}, "no column “col9”. Its columns are col1"),
        ({"col1": " "}, "is blank"),
        ({"col1": "COL2"}, "col1 and col2 would share"),
        ({"col1": "a", "col2": "a"}, "would share the name “a”"),
        ([("col1", "a"), ("Col1", "b")], "renamed twice"),
        ({"col1": "a\nb"}, "one line"),
        ({"col1": "a=b"}, "without ="),
    ],
)
def test_bad_names(course, rename, message):
    with pytest.raises(gdviz.GdvizError, match=message):
        gdviz.fit(course, rename=rename)


def test_on_the_command_line(course, capsys):
    assert main(["fit", str(course), "--json", "--rename", "col1=floor area", "col3=price"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["coefficients"] == pytest.approx({"floor area": 2, "col2": -5})
