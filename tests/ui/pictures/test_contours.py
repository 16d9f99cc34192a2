import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.ui.by_hand import cost, descend, drawn, optimum, standardized
from tests.ui.driver import LEFT, pixel, until


def contour_costs(plot, cost_of, iteration=np.inf):
    """Each level's label, and the costs along the part of its line that is in view."""
    contours, plane = plot.bands.contours, plot.cost_map.plane_at(iteration)
    low, high = np.array(plot.view.viewRange()).T
    found = []
    for level, rings in zip(contours.levels, contours.regions, strict=True):
        points = np.vstack([np.empty((0, 2)), *rings])
        points = points[((points > low) & (points < high)).all(axis=1)]
        if len(points):
            found.append((level, np.array([cost_of(theta) for theta in plane.lift(points)])))
    assert len(found) >= 6
    return found


@pytest.mark.parametrize("scaling", ["Standardization", "No scaling"])
@pytest.mark.parametrize(
    "plane", ["θ₁ area", "The plane of the path", "Flattest and stiffest directions"]
)
@pytest.mark.parametrize("held", ["Optimum", "Iterate"])
def test_a_contour_has_the_cost_of_its_label(trained, flats, scaling, plane, held):
    _, x, y = flats
    trained.choose(trained.sidebar.model.scaling, scaling).type(trained.sidebar.model.lam.box, "3")
    trained.choose(trained.tab("Descent").slices.across, plane)
    trained.menu(f"Hold the Rest at the {held}").playback.seek(2)
    plot = trained.tab("Descent").contour
    assert held.lower() in plot.caption.text()
    design = standardized(x) if scaling == "Standardization" else np.insert(x, 0, 1, axis=1)
    best = cost(design, y, optimum(design, y, 3), 3)
    for level, costs in contour_costs(plot, lambda theta: cost(design, y, theta, 3) - best, 2):
        np.testing.assert_allclose(costs, level, rtol=1e-6)


def test_contours_are_drawn_anew_at_a_deep_zoom(trained, flats):
    design, y, plot = standardized(flats[1]), flats[2], trained.tab("Descent").contour
    best = optimum(design, y)
    plot.view.setRange(
        xRange=best[1] + np.array([-1e-4, 1e-4]), yRange=best[2] + np.array([-1e-4, 1e-4])
    )
    for level, costs in contour_costs(plot, lambda theta: cost(design, 0 * y, theta - best)):
        np.testing.assert_allclose(costs, level, rtol=1e-4)


def test_logistic_contours(app):
    plot = app.menu("Two classes").train().tab("Descent").contour
    table = app.workspace.document.study.table
    design = standardized(np.column_stack([column.numbers for column in table.columns[:2]]))
    signs = 2 * table.columns[2].codes - 1

    def loss(theta):
        return np.logaddexp(0, -signs * (design @ theta)).mean()

    best = loss(app.run.steps.thetas[-1])
    for level, costs in contour_costs(plot, lambda theta: loss(theta) - best):
        np.testing.assert_allclose(costs, level, rtol=0.05)
    assert "sample" not in plot.caption.text()


def test_logistic_contours_say_when_they_use_a_sample(app, tmp_path):
    random = np.random.default_rng(0)
    x = random.normal(size=9000)
    rows = np.column_stack([x, x + random.logistic(size=9000) > 0])
    np.savetxt(tmp_path / "many.csv", rows, "%.5g", ",")
    assert "sample of" in app.open(tmp_path / "many.csv").tab("Descent").contour.caption.text()


def test_the_caption_holds_still_between_passes(app, tmp_path, monkeypatch):
    random, captions = np.random.default_rng(0), []
    x = random.normal(size=1000)
    np.savetxt(tmp_path / "a.csv", np.c_[x, x + random.logistic(size=1000) > 0], "%.5g", ",")
    monkeypatch.setattr(app.tab("Descent").contour, "say", captions.append)
    app.open(tmp_path / "a.csv")
    assert len(captions) >= 2 and not any("sample" in caption for caption in captions)


def test_choosing_the_pair(trained, flats):
    view = trained.tab("Descent")
    trained.choose(view.slices.up, "θ₀ (intercept)")
    best = optimum(standardized(flats[1]), flats[2])
    np.testing.assert_allclose(drawn(view.contour.optimum), [best[[1, 0]]])
    assert view.contour.caption.text() == "θ₂ rooms is held at the optimum."


def test_equal_axes_and_arrows(trained, flats):
    plot = trained.menu("Gradient Arrows").tab("Descent").contour
    assert plot.view.viewPixelSize()[0] == pytest.approx(plot.view.viewPixelSize()[1], rel=1e-2)
    design, y = standardized(flats[1]), flats[2]
    for *point, across, up in plot.bands.contours.arrows[::17]:
        downhill = design.T @ (y - design @ plot.cost_map.plane.lift(np.array(point)))
        assert np.arctan2(up, across) == pytest.approx(np.arctan2(downhill[2], downhill[1]))


def test_dragging_the_start(trained, flats):
    plot = trained.tab("Descent").contour
    screen, goal = plot.canvas.viewport(), pixel(plot, 40, 5)

    def move(to, buttons):
        at, none = QPointF(to), Qt.KeyboardModifier.NoModifier
        kind, button = QEvent.Type.MouseMove, Qt.MouseButton.NoButton
        event = QMouseEvent(kind, at, screen.mapToGlobal(at), button, buttons, none)
        QApplication.sendEvent(screen, event)

    move(pixel(plot, 0, 0), Qt.MouseButton.NoButton)
    QTest.mousePress(screen, LEFT, pos=pixel(plot, 0, 0))
    until(lambda: move(goal, LEFT) or trained.workspace.document.settings.start)
    start = trained.settle().run.start
    np.testing.assert_allclose(start, [0, 40, 5], atol=1)
    path = descend(standardized(flats[1]), flats[2], [trained.run.alpha] * 5, start)
    np.testing.assert_allclose(drawn(plot.paths.used[0])[:6], path[:, 1:])
    QTest.mouseRelease(screen, LEFT, pos=goal)


def test_lambda_pulls_the_optimum_along_the_ridge_path(trained, flats):
    plot, slider = trained.tab("Descent").contour, trained.sidebar.model.lam.slider
    QTest.mouseClick(slider, LEFT, pos=QPointF(slider.x_of(60), slider.height() / 2).toPoint())
    lam, design = trained.settle().run.problem.lam, standardized(flats[1])
    assert lam == pytest.approx(60, rel=0.1)
    np.testing.assert_allclose(drawn(plot.optimum)[0], optimum(design, flats[2], lam)[1:])
    lambdas, _ = trained.workspace.document.study.lambda_path(trained.run.settings)
    ridge = [optimum(design, flats[2], each)[1:] for each in lambdas]
    np.testing.assert_allclose(drawn(plot.ridge), ridge, atol=1e-8)
