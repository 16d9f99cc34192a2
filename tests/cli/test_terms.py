"""A model with terms is the same by every road: the report, the copied command, its equation."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import gdviz
from gdviz.export.reproduce import fit_command, python_call
from gdviz.modelling.models.text.equations import equation_text
from gdviz.tables.reading import read_table
from tests.modelling.terms.trips import fit, trips

TERMS = ["spline(x, 3)", "log(area)*smoker", "-bmi^2", "price", "month(pickup)", "town=North"]


@pytest.fixture
def data():
    (frame := trips(150).drop(columns=["sold", "grade", "visits"])).to_csv("t.csv", index=False)
    return frame


@pytest.mark.parametrize(
    "options", [[], ["--features"], ["--select", "forward"], ["--features", "x", "town"]]
)
def test_the_features_and_terms_of_the_report_repeat_the_model(command, data, options):
    def report(*options):
        return json.loads(command("fit", "t.csv", "--target", "y", "--json", *options).out)

    first = report("--term", *TERMS, *options)
    again = report("--features", *first["features"], "--term", *first["terms"])
    assert "x" not in first["features"] and "spline(x, 3)" in first["terms"]
    assert again["coefficients"] == approx(first["coefficients"])


def test_the_copied_command_and_call_repeat_a_model_without_features(command, data):
    model = fit("t.csv", *TERMS, log_target=True, limits=[-1, 20], validate=True)
    table = read_table("t.csv")
    command(*shlex.split(fit_command(model.settings, table))[1:], "--out", "m.json")
    exec(python_call(model.settings, table), names := {})
    assert gdviz.load_model("m.json") == model == names["model"]


def test_terms_use_new_names_and_predict_takes_either(command, data):
    options = ["--rename", "area=floor (m²)", "x=area", "smoker=s", "--reference", "s=yes"]
    options += ["--features", "--term", "log(floor (m²))*s", "area^2", "--out", "m.json"]
    assert command("fit", "t.csv", "--target", "y", *options).status == 0
    right = fit(data, "log(area)*smoker", "x^2", reference={"smoker": "yes"}).predict(data)
    renamed = data.rename(columns={"area": "floor (m²)", "x": "area", "smoker": "s"})
    renamed.to_csv("renamed.csv", index=False)
    for name in ("t.csv", "renamed.csv"):
        command("predict", "m.json", name, "--out", "out.csv")
        assert pd.read_csv("out.csv").prediction.to_numpy() == approx(right)


def test_a_reference_level_may_hold_an_equals_sign(command, data):
    data.assign(smoker=data.smoker.replace({"no": "<5", "yes": ">=5"})).to_csv("t.csv", index=False)
    ended = command("fit", "t.csv", "--target", "y", "--reference", "smoker=>=5", "--json")
    assert "smoker=<5" in json.loads(ended.out)["coefficients"]


@pytest.mark.parametrize(
    "options", [{}, {"degree": 2}, {"log_target": True}, {"log_target": True, "limits": [8, 14]}]
)
def test_the_equation_gives_the_predictions(data, options):
    data = data.assign(price=data.price + 1e6, pickup=np.arange(150.0) + 1e7)
    terms = ["spline(log(area), 3)*smoker", "spline(x, 2)", "(bmi>30)*x", "bmi-x^2", "pickup/7"]
    model = fit(data, *terms, features=["price", "town"], **options)
    text = re.sub(r"\[(\w+)=(.+?)\]", r"(\1=='\2')", equation_text(model)).replace("^", "**")
    names = {"clip": np.clip, "log": np.log, "exp": np.exp, "min": np.minimum, "max": np.maximum}
    names |= {name: data[name].to_numpy() for name in data}
    exec(text, names)
    assert names["y"] == approx(model.predict(data), rel=1e-7)
