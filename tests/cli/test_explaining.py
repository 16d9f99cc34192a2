import json

import pandas as pd
from pytest import approx

import gdviz
from tests.modelling.explaining.homes import homes


def test_predict_writes_the_interval_and_the_contributions_of_python(command):
    homes().assign(lower=1).to_csv("homes.csv", index=False)
    fit = ["--target", "price", "--features", "area", "town", "--out", "m.json"]
    assert command("fit", "homes.csv", *fit, "--report", "r.html").status == 0
    extras = ["--interval", 0.8, "--contributions", "--out", "out.parquet"]
    assert "written as input_lower" in command("predict", "m.json", "homes.csv", *extras).err
    scored, model = pd.read_parquet("out.parquet"), gdviz.load_model("m.json")
    assert scored[["lower", "upper"]].to_numpy() == approx(model.predict_interval(homes(), 0.8))
    assert scored.filter(like="contribution_").sum(axis=1).to_numpy() == approx(scored.prediction)
    refused = command("predict", "m.json", "homes.csv", "--interval", 90)
    assert refused.status == 2 and "write 0.9" in refused.err


def test_a_threshold_reaches_the_scored_classes(command):
    homes().to_csv("homes.csv", index=False)
    fit = ["--target", "dear", "--features", "area", "--positive", "no", "--threshold", 0.3]
    facts = json.loads(command("fit", "homes.csv", *fit, "--out", "m.json", "--json").out)
    assert (facts["classes"], facts["threshold"]) == (["yes", "no"], 0.3)
    ended = command("predict", "m.json", "homes.csv", "--out", "out.csv")
    scored = pd.read_csv("out.csv")
    assert ((scored.prediction >= 0.3) == (scored.predicted_class == "no")).all()
    right = (scored.predicted_class == scored.dear).mean()
    assert facts["metrics"]["accuracy"] == right and f"accuracy {right:.4g}" in ended.err
