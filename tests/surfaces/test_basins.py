import numpy as np
import pytest

import gdviz
from gdviz.core.solvers import solvers_for
from gdviz.core.surfaces.cost import SurfaceCost
from gdviz.core.training import basins as module
from gdviz.core.training.basins import Fate, basins
from gdviz.modelling.runs.run import Run
from gdviz.modelling.settings import Settings
from gdviz.modelling.surfaces.gallery import GALLERY
from gdviz.modelling.surfaces.surface import surface_of
from gdviz.support.progress import silent


def basins_of(settings, view):
    run = Run.plan(surface_of(settings), settings)
    return run, basins(run.solver, run.setup, np.array(view, float), silent)


@pytest.mark.parametrize("solver", solvers_for(SurfaceCost))
def test_a_cell_has_the_colour_of_its_own_run(solver, monkeypatch):
    for name in ("SIDE", "_NEWTON_SIDE", "_LINE_SEARCH_SIDE"):
        monkeypatch.setattr(module, name, 4)
    settings = GALLERY["himmelblau"].settings.changed(solver=solver, alpha="auto")
    run, found = basins_of(settings, [[-4, 4], [-3, 5]])
    assert len(np.unique(found.fates)) >= 4
    for (i, j), fate in np.ndenumerate(found.fates):
        alone = gdviz.descend(
            settings.formula, [2 * i - 3, 2 * j - 2], solver=solver, alpha=run.alpha or "auto"
        )
        if alone.outcome == "converged":
            assert fate >= 0 and np.abs(found.minima[fate] - alone.point).max() < 1e-5
        else:
            assert (alone.outcome, fate) == ("stalled", Fate.STUCK)


@pytest.mark.parametrize(
    ("formula", "alpha", "left", "right"),
    [
        ("x - log x", 0.01, Fate.HOLE, 0),
        ("(x + 1)^3 - 3x", 0.01, Fate.LOST, 0),
        ("max(x, 0)^2 - max(x, 0)", 0.1, Fate.STUCK, 0),
        ("x^2", 1.0, Fate.UNSETTLED, Fate.UNSETTLED),
    ],
)
def test_starts_that_reach_no_minimum_say_why(formula, alpha, left, right):
    settings = Settings(formula=formula, solver="gd", alpha=alpha)
    fates = basins_of(settings, [[-4, 4]])[1].fates
    assert set(fates[:90]) == {left} and set(fates[-90:]) == {right}


@pytest.mark.parametrize("name", ["himmelblau", "saddle", "bumpy"])
def test_joining_starts_that_meet_changes_no_colour(name, monkeypatch):
    monkeypatch.setattr(module, "SIDE", 40)
    exhibit = GALLERY[name]
    settings = exhibit.settings.changed(alpha=exhibit.alpha / 20, max_iter=3000)
    joined = basins_of(settings, exhibit.view)[1].fates
    monkeypatch.setattr(module, "_FIRST_JOINING", np.inf)
    assert np.array_equal(joined, basins_of(settings, exhibit.view)[1].fates)


def test_every_start_is_followed_down_rosenbrock_s_valley():
    exhibit = GALLERY["rosenbrock"]
    found = basins_of(exhibit.settings.changed(alpha=2e-4), exhibit.view)[1]
    assert (found.fates == 0).all()
