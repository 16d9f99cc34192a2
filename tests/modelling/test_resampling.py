"""Bias and variance, against NumPy's fits and against theory."""

import numpy as np
import pytest
from pytest import approx

import gdviz
from gdviz.modelling.data.generated import sample_table
from gdviz.modelling.display.fit_preview import fit_preview
from gdviz.modelling.display.resampling import resample
from gdviz.modelling.settings import Settings
from gdviz.modelling.table_settings import Edits, Generator
from gdviz.support.progress import silent
from tests.modelling.synthetic import study_of


def resampled(generator, degree):
    return resample(Settings(generator=generator, degree=degree), 0.0, silent)


@pytest.mark.parametrize("degree", [1, 3, 9])
def test_the_numbers_are_those_of_fifty_polynomial_fits(degree):
    found = resampled(Generator(), degree)
    samples = [[c.numbers for c in sample_table(Generator(), k).columns] for k in range(1, 51)]
    fits = np.array([np.polyval(np.polyfit(x, y, degree), found.xs) for x, y in samples])
    errors = fits - (np.sin(3 * found.xs) + found.xs / 2)
    assert found.squared_bias == approx(np.mean(errors.mean(axis=0) ** 2))
    assert found.squared_bias + found.variance == approx(np.mean(errors**2))


def test_a_line_through_a_parabola_has_the_bias_and_variance_of_theory():
    found = resampled(Generator(function="x^2", noise=0.5, rows=200), degree=1)
    # The best line is 1/3, which misses by the variance of x². Each θ adds σ²/m of variance.
    assert found.squared_bias == approx(4 / 45, rel=0.01)
    assert found.variance == approx(2 * 0.5**2 / 200, rel=0.3)


@pytest.mark.parametrize(
    "bad",
    [{"function": "x +"}, {"rows": 10**6}, {"noise": -1.0}, {"seed": 2**32}, {"low": 2.0}],
)
def test_a_bad_generator_is_refused(bad):
    with pytest.raises(gdviz.GdvizError):
        Settings(generator=Generator(**bad)).checked()


def test_a_large_table_keeps_its_drawn_rows_and_shows_the_edited_ones():
    x = np.arange(5000.0)
    study = study_of({"x": x, "y": np.sin(x)})

    def shown(edits):
        preview = fit_preview(study.dataset(Settings(edits=edits)), edits)
        assert preview.dataset.design.values(0)[preview.positions] == approx(preview.inputs[0])
        return set(preview.inputs[0])

    before = shown(None)
    gone, unseen = int(sorted(before)[3]), int(max(set(x) - before))
    moved, added = ((unseen, (("x", -1.0),)),), ((("x", -2.0), ("y", 0.0)),)
    assert shown(Edits(moved=moved, added=added, deleted=(gone,))) == before - {gone} | {-1, -2}
