import numpy as np
import pandas as pd
import pytest
from pytest import approx

import gdviz
from gdviz.modelling.display.explaining.contribution_chart import contribution_chart
from gdviz.modelling.display.explaining.typed_row import TypedRow
from gdviz.support.progress import silent


@pytest.mark.parametrize("task", ["logistic", "softmax", "poisson"])
def test_no_running_total_is_impossible(task):
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.normal(size=(400, 2)), columns=["a", "b"])
    score = data.a + data.b + random.logistic(size=400)
    data["y"] = {
        "logistic": np.where(score > 0, "yes", "no"),
        "softmax": np.array(["low", "mid", "top"])[np.digitize(score, [-1, 1])],
        "poisson": random.poisson(np.exp((data.a + data.b) / 2)),
    }[task]
    model = gdviz.fit(data, target="y", task=task)
    means = data[["a", "b"]].mean()
    rows = pd.DataFrame({"a": [means.a, -9, -9], "b": [means.b, means.b, 6]})
    chart = contribution_chart(TypedRow(model, ("-9", "6"), float), silent)
    totals = chart.shapes[0].parts[0, ::2, 0]
    expected = (
        model.predict_proba(rows)[:, int(task == "logistic")]
        if model.classes
        else model.predict(rows)
    )
    assert totals == approx(np.asarray(expected)) and "order" in chart.caption
