import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gdviz.core.geometry.landscape import Landscape
from gdviz.ui.theme import theme


@pytest.fixture
def valley(app, flats):
    """Two unscaled parameters, so that the path runs along the floor of a thin valley."""
    app.open(flats[0]).workspace.editor.change(
        features=("rooms",), scaling="none", alpha=0.01, max_iter=1500
    )
    view = app.settle().train().tab("Descent")
    return app.click(view.solid) and view.surface


def test_the_path_has_the_heights_of_the_cost(app, valley, flats):
    design, price = np.column_stack([np.ones(60), flats[1][:, 1]]), flats[2]

    def cost(thetas):
        return ((thetas @ design.T - price) ** 2).mean(axis=-1) / 2

    canvas, best = valley.canvas, np.linalg.lstsq(design, price)[0]
    low, span = canvas.relief.bounds[:, 0], np.ptp(canvas.relief.bounds, axis=1)
    (trail,) = canvas.trails
    line, dots, start, star = (
        low + (points + np.array([1, 1, 0])) / [2, 2, 1] * span
        for points in (trail.line, trail.dots, canvas.start, canvas.star)
    )
    np.testing.assert_allclose(line[:, 2], cost(line[:, :2]) - cost(best), atol=1e-3 * span[2])
    np.testing.assert_allclose(dots[:, :2], app.run.steps.thetas, atol=1e-9)
    np.testing.assert_allclose([start[0, :2], star[0, :2]], [[0, 0], best], atol=1e-9)
    assert np.abs(np.diff(trail.line[:, :2], axis=0)).max() < 0.03


def test_the_path_is_seen_from_every_side(valley):
    canvas, colour = valley.canvas, theme().run_colour(0)
    for _ in range(4):
        before = canvas.camera
        for _ in range(18):
            QTest.keyClick(canvas, Qt.Key.Key_Left)
        assert canvas.camera.azimuth == before.azimuth + 90
        image, pixels = canvas.grab().toImage(), canvas.project(canvas.trails[0].dots)
        marks = canvas.project(np.vstack([canvas.start, canvas.star, canvas.trails[0].dots[-1:]]))
        clear = np.linalg.norm(pixels[:, None] - marks, axis=2).min(axis=1) > 14
        assert clear.sum() > 50
        assert {image.pixelColor(int(x), int(y)).name() for x, y in pixels[clear]} == {
            colour.name()
        }


def test_it_is_a_view_that_fills_and_is_saved_as_vectors(app, valley, tmp_path):
    assert app.workspace.display.views.solid
    app.click(valley.fill_button).answer_with(saved=tmp_path / "a.svg")
    drawing = app.menu("Save the View as a Figure…") and (tmp_path / "a.svg").read_text("utf-8")
    assert (
        all(title in drawing for title in ("intercept", "rooms", "J − J*"))
        and "<image" not in drawing
    )
    app.workspace.display.show(solid=False)
    view = app.settle().tab("Descent")
    assert view.contour.isVisible() and not view.error.isVisible()


def test_a_hole_is_left_open(app, valley, monkeypatch):
    whole = Landscape.heights

    def holed(self, points, *rest):
        heights = whole(self, points, *rest)
        return np.where(points[:, 0] < -1, np.nan, heights) if len(points) > 1000 else heights

    monkeypatch.setattr(Landscape, "heights", holed)
    app.workspace.editor.change(alpha=0.02)
    relief = app.settle() and valley.canvas.relief
    edge = 2 * (-1 - relief.bounds[0, 0]) / np.ptp(relief.bounds[0]) - 1
    corners = np.vstack([ring for layer in relief.layers for ring in layer.rings])
    assert edge > -0.95 and corners[:, 0].min() == pytest.approx(edge, abs=0.02)
    assert np.isfinite(corners).all() and not valley.grab().isNull()


def test_a_hidden_optimum_has_no_star(app, valley):
    assert len(valley.canvas.star) == 1
    app.workspace.display.show(hidden=("optimum",))
    assert not len(app.settle() and valley.canvas.star)
    assert "optimum" not in [key.text for key in valley.legend.keys]


def test_a_path_with_no_step_in_view_is_still_drawn(valley):
    canvas, before = valley.canvas, valley.canvas.grab().toImage()
    canvas.trails = [trail._replace(dots=trail.dots[:0]) for trail in canvas.trails]
    assert canvas.grab().toImage() != before


def test_heights_that_a_huge_optimum_swallows_still_paint(valley):
    canvas = valley.canvas
    before = canvas.grab().toImage()
    canvas.offset = 1e90
    assert canvas.grab().toImage() != before
