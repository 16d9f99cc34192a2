"""The lasso in the window."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from pytest import approx

from gdviz.ui.panels.numbers import NumbersPanel
from tests.ui.by_hand import cost, drawn, standardized
from tests.ui.driver import says
from tests.ui.pages import coefficients
from tests.ui.pictures.test_contours import contour_costs

LAMBDA = 1500
COMPARISONS = "α Ladder", "Solver Race"


@pytest.fixture
def lasso(trained):
    model = trained.sidebar.model
    return trained.type(model.lam.box, str(LAMBDA)).choose(model.lam.mix.kind, "Lasso λ")


def offered(box):
    return [box.itemText(index) for index in range(box.count())]


def test_the_mix_is_there_only_while_it_matters_and_the_solver_follows_it(trained):
    model, solver = trained.sidebar.model, trained.sidebar.training.solver
    assert not model.lam.mix.kind.isVisible()
    trained.choose(solver, "Momentum").type(model.lam.box, str(LAMBDA))
    assert model.lam.mix.kind.isVisible() and not model.lam.mix.ratio.isVisible()
    trained.choose(model.lam.mix.kind, "Elastic net λ").type(model.lam.mix.ratio, "0.9")
    assert offered(solver) == ["Proximal descent", "Coordinate descent", "Proximal Newton"]
    assert (trained.run.solver_name, trained.run.cost.penalty.l1_ratio) == ("proximal", 0.9)
    assert "Converged" in says(trained.window.verdict)
    trained.type(model.lam.box, "0")
    assert solver.currentText() == "Proximal descent" and "BFGS" in offered(solver)
    assert trained.tab("Overfitting") and model.lam.mix.kind.isVisible()
    trained.choose(model.lam.mix.kind, "Ridge λ")
    assert solver.currentText() == "Gradient descent" and "Proximal descent" not in offered(solver)


@pytest.mark.parametrize("plane", ["θ₁ area", "The plane of the path"])
def test_the_contours_have_their_corners_on_the_kink(lasso, flats, plane):
    design, y = standardized(flats[1]), flats[2]
    lasso.workspace.editor.change(start=(300.0, -60.0, -90.0))
    plot = lasso.choose(lasso.tab("Descent").slices.across, plane).tab("Descent").contour

    def total(theta):
        return cost(design, y, theta) + LAMBDA / len(y) * np.abs(theta[1:]).sum()

    best = lasso.run.steps.thetas[-1]
    for level, costs in contour_costs(plot, lambda theta: total(theta) - total(best)):
        assert costs == approx(level, rel=0.05)
    crossed = 0
    for (ring,) in plot.bands.contours.regions:
        rooms = plot.cost_map.plane.lift(ring)[:, 2]
        if rooms.min() < 0 < rooms.max():
            crossed += 1
            assert np.abs(rooms).min() < 1e-9
    assert crossed >= 3


@pytest.mark.parametrize(("kind", "power", "lam"), [("Ridge", 2, 60), ("Lasso", 1, LAMBDA)])
def test_the_circle_or_diamond_touches_a_contour_of_the_fit(lasso, flats, kind, power, lam):
    design, y, view = standardized(flats[1]), flats[2], lasso.tab("Descent")
    lasso.choose(lasso.sidebar.model.lam.mix.kind, f"{kind} λ").type(
        lasso.sidebar.model.lam.box, str(lam)
    )
    lasso.choose(view.slices.across, "The plane of the path").menu(
        "The Penalty's Circle or Diamond"
    )
    plane, contours = view.contour.cost_map.plane, view.penalty_shape.contours
    best, (outline,) = lasso.run.reference.optimum.theta, contours.penalty_outline
    norms = np.linalg.norm(outline, power, axis=1)
    assert norms == approx(np.linalg.norm(best[1:], power), rel=2e-3)
    low, high = np.array(view.contour.view.viewRange()).T
    assert ((low < outline) & (outline < high)).all()
    along_it = np.linspace(outline[:-1], outline[1:], 30)
    fits = [cost(design, y, theta) for theta in plane.lift(along_it.reshape(-1, 2))]
    assert min(fits) == approx(cost(design, y, best), rel=5e-3)
    for level, costs in contour_costs(view.contour, lambda theta: cost(design, y, theta)):
        assert costs == approx(level, rel=0.02)
    lasso.type(lasso.sidebar.model.lam.box, "0")
    assert view.penalty_shape.contours is None


def test_zeros_are_greyed_and_there_are_no_standard_errors(lasso):
    grid = coefficients(lasso.type(lasso.sidebar.model.lam.box, "4500"))
    cells, ink = grid.model(), Qt.ItemDataRole.ForegroundRole
    assert [grid.text(row, "Coefficient") == "0" for row in range(3)] == [False, False, True]
    assert [cells.index(row, 0).data(ink) is not None for row in range(3)] == [False, False, True]
    assert "Std. error" not in [field.title for field in cells.fields]


def test_the_paths_show_terms_entering(lasso, flats):
    paths = lasso.tab("Overfitting").paths
    assert [key.text for key in paths.legend.keys[:3]] == ["area", "rooms", "enters"]
    entry = np.abs(flats[2] @ standardized(flats[1])[:, 1:]).max()
    first, second = 10 ** drawn(paths.entries)[:, 0]
    assert second < first and entry <= first < 1.3 * entry


@pytest.mark.parametrize("solver", ["Proximal descent", "Coordinate descent"])
def test_every_view_and_comparison_takes_a_watched_solver(lasso, solver):
    lasso.choose(lasso.sidebar.training.solver, solver).train()
    assert lasso.run.outcome == "converged"
    for tab in lasso.window.tabs.names:
        lasso.tab(tab)
    for comparison in COMPARISONS:
        assert len(lasso.menu(comparison).workspace.runs.shown()) > 2
    lasso.tab("Descent").workspace.display.show(drawer="numbers")
    lasso.playback.seek(1)
    assert lasso.settle().window.findChild(NumbersPanel).grid.text(1, "∇f")
