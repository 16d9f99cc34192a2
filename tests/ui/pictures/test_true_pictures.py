"""What the map of the cost draws and says, beside the error curve and independent numbers."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtGui import QColor

from gdviz.ui.theme import theme
from tests.ui.by_hand import cost, curvatures, descend, drawn, optimum, standardized
from tests.ui.driver import says


def gaps_of(design, y, thetas):
    best = optimum(design, y)
    return np.array([cost(design, 0 * y, theta - best) for theta in thetas])


@pytest.fixture
def five(app, tmp_path):
    """Synthetic and correlated, so that no plane holds the whole path."""
    random = np.random.default_rng(3)
    x = random.normal(size=(90, 5)) + random.normal(size=(90, 1)) * [2, 1, 0.5, 0, 0]
    y = 3 + x @ [2, -3, 1, 0.5, 4] + random.normal(size=90)
    np.savetxt(tmp_path / "five.csv", np.c_[x, y], "%.17g", ",")
    app.open(tmp_path / "five.csv").workspace.editor.change(alpha=0.6)
    return app.train(), standardized(x), y


@pytest.mark.parametrize("scaling", ["none", "standard"])
def test_with_two_parameters_the_map_is_as_high_as_the_error_curve(trained, flats, scaling):
    trained.workspace.editor.change(features=("area",), scaling=scaling, max_iter=200)
    view, x = trained.settle().tab("Descent"), flats[1][:, :1]
    design = standardized(x) if scaling == "standard" else np.insert(x, 0, 1, axis=1)
    heights = gaps_of(design, flats[2], drawn(view.contour.paths.used[0]))
    np.testing.assert_allclose(10 ** drawn(view.error.curves.used[0])[:, 1], heights, rtol=1e-4)
    assert view.contour.colour_bar.title == "J − J*" and not view.contour.outside.isVisible()
    assert view.contour.cost_map.labels[1].endswith(
        ", unscaled" if scaling == "none" else ", scaled"
    )


@pytest.mark.parametrize("plane", ["path", "pair", "curvature"])
def test_a_slice_says_how_much_it_misses_and_fades_there(five, plane):
    app, design, y = five
    app.workspace.display.show(plane=plane)
    view = app.tab("Descent")
    plot, path = view.contour, view.contour.paths.used[0]
    gaps = gaps_of(design, y, descend(design, y, [0.6] * 30))
    on_map = gaps_of(design, y, plot.cost_map.plane.lift(drawn(path)[:31]))
    assert "in slice" in plot.colour_bar.title
    np.testing.assert_allclose(10 ** drawn(view.error.parts["in the slice"])[:31, 1], on_map, 1e-6)
    faint = np.minimum(gaps, on_map) < np.maximum(gaps, on_map) / 2
    assert path.faint[:31].tolist() == faint.tolist()
    assert faint.any() or plane != "curvature"
    for step in (0, 1, 5, 30):
        app.playback.seek(step)
        said = float(re.search(r"[\d.]+", plot.outside.text())[0])
        ratio = on_map[step] / gaps[step]
        expected = ratio if "times" in plot.outside.text() else 100 * max(1 - ratio, 0)
        assert said == pytest.approx(expected, abs=1)


def test_at_the_end_it_speaks_of_the_whole_run(five):
    app, design, y = five
    app.workspace.display.show(plane="curvature")
    plot, thetas = app.tab("Descent").contour, app.run.steps.thetas
    plane = plot.cost_map.plane
    held = gaps_of(design, y, plane.lift(plane.project(thetas))).sum()
    share = 1 - held / gaps_of(design, y, thetas).sum()
    assert plot.outside.text() == f"{share:.0%} of the run's total error lies outside the slice."


def test_it_opens_on_a_plane_that_holds_more_of_the_error_than_any_pair(five):
    app, design, y = five
    plot, best = app.tab("Descent").contour, optimum(design, y)
    thetas = descend(design, y, [0.6] * 40)
    gaps = gaps_of(design, y, thetas)
    on_map = gaps_of(design, y, plot.cost_map.plane.lift(drawn(plot.paths.used[0])[:41]))
    assert (on_map <= gaps * (1 + 1e-9)).all() and on_map.sum() > 0.9 * gaps.sum()
    for pair in zip(*np.triu_indices(6, 1), strict=True):
        held = np.where(np.isin(np.arange(6), pair), thetas, best)
        assert np.abs(gaps_of(design, y, held) - gaps).sum() > (gaps - on_map).sum()


def test_a_path_far_from_its_optimum_still_fills_the_map(app, tmp_path):
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (118, 2))
    ring = (x**2).sum(axis=1) + random.normal(0, 0.12, 118) < 0.55
    np.savetxt(tmp_path / "ring.csv", np.c_[x, ring], "%.5g", ",")
    app.open(tmp_path / "ring.csv").workspace.editor.change(degree=6, max_iter=500)
    plot = app.train().tab("Descent").contour
    extent = np.ptp(drawn(plot.paths.used[0]), axis=0) / np.ptp(plot.view.viewRange(), axis=1)
    assert extent.max() > 0.5


def test_every_step_has_a_dot_unless_another_covers_it(trained, flats):
    trained.type(trained.sidebar.training.alpha.box, "0.004")
    plot = trained.tab("Descent").contour
    steps = plot.bands.pixels(descend(standardized(flats[1]), flats[2], [0.004] * 1500)[:, 1:])
    dots = plot.bands.pixels(plot.paths.used[0].dots)
    apart = np.linalg.norm(steps[:, None] - dots, axis=2)
    assert apart.min(axis=1).max() < 3 and len(dots) > 100
    trained.playback.seek(10)
    assert len(plot.paths.used[0].dots) <= 11


def test_circles_are_round_and_no_text_lies_on_the_map(five):
    plot = five[0].tab("Descent").contour
    assert plot.view.viewPixelSize()[0] == pytest.approx(plot.view.viewPixelSize()[1], rel=1e-2)
    np.testing.assert_allclose(
        plot.cost_map.plane.axes @ plot.cost_map.plane.axes.T, np.eye(2), atol=1e-12
    )
    assert {"start", "optimum"} <= {key.text for key in plot.legend.keys}
    assert plot.legend.geometry().bottom() < plot.canvas.geometry().top()


def test_the_plain_figure_is_one_click_away_and_splits_the_cost(trained, flats):
    view, design, y = trained.tab("Descent"), standardized(flats[1]), flats[2]
    trained.type(trained.sidebar.model.lam.box, "20").click(view.plain)
    thetas = trained.run.steps.thetas
    whole, fit = ([cost(design, y, theta, lam) for theta in thetas] for lam in (20, 0))
    np.testing.assert_allclose(drawn(view.error.curves.used[0]), np.c_[range(len(thetas)), whole])
    np.testing.assert_allclose(drawn(view.error.parts["fit"])[:, 1], fit)
    np.testing.assert_allclose(drawn(view.error.parts["penalty"])[:, 1], np.subtract(whole, fit))
    bar = view.contour.colour_bar
    labelled = [float(text.replace(",", "")) for text in bar.labels]
    np.testing.assert_allclose(labelled, view.contour.bands.contours.levels + whole[-1], rtol=0.05)
    assert bar.title.splitlines()[0] == "J"
    assert trained.click(view.plain).workspace.display.views.above_optimum


def test_the_step_counts_on_the_scalings_screen_agree(trained, flats):
    view, needed = trained.tab("Scalings"), {}
    for name, plot in view.plots.items():
        needed[name] = int(re.search(r"([\d,]+) steps", plot.caption.text())[1].replace(",", ""))
        assert all(axis.title for axis in plot.plot.axes)
    assert "not there" in view.plots["none"].caption.text()
    assert re.findall(r"([\d,]+) steps", says(trained.window.verdict)) == [f"{needed['standard']}"]
    assert trained.window.transport.position.text().endswith(
        f"of {max(needed.values()):,}, in the longest run"
    )
    trained.click(view.uses["minmax"]).tab("Descent")
    assert f"Converged in {needed['minmax']:,} steps" in says(trained.window.verdict)
    assert trained.window.transport.position.text().endswith(f"of {needed['minmax']:,}")


def test_a_bowl_is_drawn_as_narrow_as_its_condition_number(trained):
    for name in ("minmax", "mean", "standard"):
        plot = trained.tab("Scalings").plots[name]
        wide, tall = np.ptp(plot.bands.pixels(plot.bands.contours.regions[0][0]), axis=0)
        condition = float(re.search(r"κ = (\S+)", plot.caption.text())[1])
        assert (wide / tall) ** 2 == pytest.approx(condition, rel=0.03)


def test_among_several_runs_the_verdict_and_the_counter_say_whose_they_are(trained):
    trained.type(trained.sidebar.training.alpha.box, "0.05").click(trained.sidebar.keep)
    longest = trained.run.steps.last_iteration
    steps = trained.type(trained.sidebar.training.alpha.box, "0.5").run.steps.last_iteration
    assert f"α 0.5. Converged in {steps} steps" in says(trained.window.verdict)
    assert trained.window.transport.position.text().endswith(f"{longest:,}, in the longest run")


def test_an_unstable_alpha_from_the_playhead_is_still_gradient_descent(trained, flats):
    design = np.insert(flats[1][:, :1], 0, 1, axis=1)
    limit = 2 / float(curvatures(design)[1])
    changes = {"alpha": 0.4 * limit, "alpha_changes": ((50, 1.07 * limit),)}
    trained.workspace.editor.change(features=("area",), scaling="none", **changes)
    thetas = trained.settle().run.steps.thetas
    steps = thetas[50:-1] - 1.07 * limit * (thetas[50:-1] @ design.T - flats[2]) @ design / 60
    np.testing.assert_allclose(thetas[51:], steps, rtol=1e-9)
    assert len(thetas) > 200 and drawn(trained.tab("Descent").error.changes)[0, 0] == 50


def test_plain_j_draws_a_diverging_run_as_high_as_it_goes(trained, flats):
    view, design = trained.tab("Descent"), standardized(flats[1])
    trained.type(trained.sidebar.training.alpha.box, "3").click(view.plain)
    costs = [cost(design, flats[2], theta) for theta in trained.run.steps.thetas]
    np.testing.assert_allclose(drawn(view.error.curves.used[0])[:, 1], costs)
    assert view.error.view.viewRange()[1][1] > costs[-1]


def test_at_the_limit_of_stability_the_verdict_claims_no_growth(trained):
    trained.workspace.editor.change(features=("area",), alpha=2.0)
    gaps = trained.settle().run.steps.gaps
    assert gaps[-1] == pytest.approx(gaps[0]) and "as high each time" in says(
        trained.window.verdict
    )


def test_a_logistic_map_keeps_distances_and_does_not_turn(app):
    app.menu("Two classes").workspace.editor.change(scaling="none")
    for alpha in (0.01, 0.5):
        app.workspace.editor.change(alpha=alpha, max_iter=3000)
        plot, best = app.train().tab("Descent").contour, app.run.reference.optimum.theta
        if not plot.cost_map.slice.optimum_is_far:
            start = drawn(plot.paths.used[0])[0]
            np.testing.assert_allclose(start, [-np.linalg.norm(best), 0], rtol=0.01, atol=1e-9)
    assert not plot.cost_map.slice.optimum_is_far


def test_a_race_leaves_no_message_under_the_scalings(trained):
    assert "soonest" in says(trained.menu("Solver Race").window.notice)
    trained.tab("Scalings")
    assert not says(trained.window.notice) and "roundest" in says(trained.window.verdict)


def luminance(colour):
    return np.dot(np.array(QColor(colour).getRgbF()[:3]) ** 2.2, [0.2126, 0.7152, 0.0722])


@pytest.mark.parametrize("scheme", ["Light", "Dark"])
def test_heights_and_rungs_are_ordered_by_lightness(trained, scheme):
    paths = trained.menu(scheme).menu("α Ladder").tab("Descent").contour.paths.used
    assert (np.diff([luminance(path.colour) for path in paths]) < 0).all()
    heights = [luminance(colour) for colour in theme().colours.heights]
    assert (np.diff(heights) < 0).all() and (heights[0] + 0.05) / (heights[-1] + 0.05) > 7


INK_OF_A_LINE = """
from PySide6.QtWidgets import QApplication
from gdviz.ui.plots.plot import Plot
from gdviz.ui.theme import theme
application = QApplication([])
plot = Plot("A line")
plot.finish()
plot.curve().setData([0, 1], [0.5, 0.5], pen=theme().pen("black", 3))
plot.frame([0, 1], [0, 1])
plot.resize(400, 300)
plot.show()
image = plot.canvas.grab().toImage()
rows = range(image.height() // 4, 3 * image.height() // 4)
ink = sum(1 - image.pixelColor(image.width() // 2, y).lightnessF() for y in rows)
print(ink / image.devicePixelRatio())
"""


def test_a_line_is_as_thick_at_200_percent(tmp_path):
    scaled = {"QT_SCALE_FACTOR": "2", "QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": tmp_path}
    width = subprocess.check_output([sys.executable, "-c", INK_OF_A_LINE], env=os.environ | scaled)
    assert float(width) == pytest.approx(3, abs=0.2)
