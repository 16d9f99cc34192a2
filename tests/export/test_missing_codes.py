"""A code that stood for a blank in one column is a blank there in every export, and only there."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gdviz
from gdviz.export import export
from tests.export import runtimes
from tests.export.test_predictions import RUNTIMES

OPTIONS = {
    "dropped": {"degree": 2},
    "filled": {"missing": "mean"},
    "marked": {"missing": "fill", "terms": ["log(wind)", "wind*height", "wind>5"]},
}
WINDS = [3.5, 999.9, -9999, None, 99.99]


@pytest.fixture(scope="module")
def cases():
    random = np.random.default_rng(0)
    wind, height = random.uniform(1, 12, 40), random.uniform(0, 2000, 40)
    data = {"wind": wind, "height": height, "y": wind + height / 100 + random.normal(size=40)}
    wind[:4] = 999.9, 999.9, -9999, -9999
    rows = [{"wind": each, "height": 999.9} for each in WINDS]
    blanked = {"wind": [3.5, None, None, None, 99.99], "height": 999.9}
    models = {name: gdviz.fit(data, **options) for name, options in OPTIONS.items()}
    return {name: (model, rows, model.predict(blanked)) for name, model in models.items()}


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("name", OPTIONS)
def test_codes_are_blanks(tmp_path, cases, name, runtime):
    (model, rows, expected), (ending, run) = cases[name], RUNTIMES[runtime]
    assert np.isnan(expected).sum() == (3 if name == "dropped" else 0)
    export(model, path := tmp_path / f"model{ending}")
    assert_allclose(run(path, list(rows[0]), rows), expected, rtol=1e-9)


def test_codes_are_blanks_in_a_workbook(tmp_path_factory, cases):
    folder = runtimes.recalculated_workbooks(tmp_path_factory, cases)
    for name, (_, rows, expected) in cases.items():
        found = runtimes.read_workbook(folder / f"{name}.xlsx", len(rows))
        assert_allclose(found, expected, rtol=1e-9)
