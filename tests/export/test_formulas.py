"""Every function of the language in every export, from raw columns."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gdviz.export import export
from tests.export import runtimes
from tests.export.cases import NASTY
from tests.export.test_predictions import RUNTIMES
from tests.modelling.terms.meanings import MEANINGS
from tests.modelling.terms.trips import fit, trips

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

GROUPS = ["spline(log(area), 3)*smoker", "spline(pickup, 2)", "x*town", "weekday(pickup)*smoker"]
GROUPS += ["month(dropoff)", "spline(x, 2)*spline(bmi, 2)", "2*smoker", "smoker*0.5*x*3"]
PAIRS = {"features": ["town", "bmi"], "pool": 5, "reference": {"town": "North"}}
CASES = {
    "functions": (MEANINGS, {}),
    "filled functions": (MEANINGS, {"missing": "fill"}),
    "groups": (GROUPS, PAIRS | {"degree": 2, "intercept": False}),
    "log target": (GROUPS, PAIRS | {"missing": "fill", "log_target": True}),
    "limits": (GROUPS, PAIRS | {"missing": "mean", "log_target": True, "limits": [9, 12]}),
    "poisson": (["log(x)", "bmi"], {"target": "visits", "task": "poisson", "limits": [3, 5]}),
    "logistic": (GROUPS, PAIRS | {"target": "sold", "missing": "fill"}),
    "long sum": (["+".join(["x", "bmi/9"] * 45)], {}),
    "deep": (["sin(x+" * 30 + "x" + ")" * 30, "max(" + "x, bmi/30, " * 20 + "1)"], {}),
    "names": (["log(`=1+1`)*`b\"mi'); --`", "spline(`<b>`, 2)"], {"missing": "fill"}),
}
CHANGES = [{}, *({"x": x} for x in [0.0, 1.0, -0.7, 2.5, 1e-200, None])]
CHANGES += [{"area": x} for x in [0.0, 1e9, None]] + [{"bmi": None}, {"smoker": "ex"}]
CHANGES += [{"town": x} for x in ["North", "NORTH", "East", "Ayr", "Hull", "Mars", None]]
CHANGES += [{"pickup": x} for x in ["2021-03-04", "2021-03-06 23:59", "1990-01-01", None]]
CHANGES += [{"dropoff": "2021-12-01"}, {"=1+1": -1.0}, {NASTY[0]: "ex"}]


@cache
def case(name):
    data = trips().astype({"pickup": str, "dropoff": str})
    data = data[~data.dropoff.str.contains("-12-")].reset_index(drop=True)
    data.loc[:5, "town"] = ["Ayr", "Hull"] * 3
    data.loc[::17, "area"] = np.nan
    data = data.assign(
        x=data.x.round(1), **{"=1+1": data.x, "<b>": data.bmi, NASTY[0]: data.smoker}
    )
    terms, options = CASES[name]
    model = fit(data, *terms, lam=5, **options)
    usual = data.iloc[9].to_dict() | {"x": 0.4, "=1+1": 0.4, "smoker": "yes", NASTY[0]: "yes"}
    rows = [{spec.name: (usual | change)[spec.name] for spec in model.inputs} for change in CHANGES]
    right = model.predict({name: [row[name] for row in rows] for name in rows[0]})
    assert np.isfinite(right).sum() > len(rows) / 2
    return model, rows, right


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    return runtimes.recalculated_workbooks(tmp_path_factory, {name: case(name) for name in CASES})


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_an_export_predicts_as_the_model_does(tmp_path, runtime, name):
    (model, rows, right), (ending, run) = case(name), RUNTIMES[runtime]
    export(model, path := tmp_path / f"model{ending}")
    assert_allclose(run(path, list(rows[0]), rows), right, rtol=1e-9)


@pytest.mark.parametrize("name", CASES)
def test_the_workbook_predicts_as_the_model_does(recalculated, name):
    _, rows, right = case(name)
    found = runtimes.read_workbook(recalculated / f"{name}.xlsx", len(rows))
    assert_allclose(found, right, rtol=1e-9)
