import re

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from pytest import approx

from gdviz.modelling.surfaces.gallery import GALLERY
from gdviz.ui.panels.numbers import NumbersPanel
from gdviz.ui.state.editing import history
from tests.surfaces.test_descending import HIMMELBLAU
from tests.ui.course.test_touching import drag
from tests.ui.driver import pixel, says


@pytest.fixture
def view(app):
    return app.menu("New Surface").tab("Descent")


def write(app, text, replace=True):
    box = app.sidebar.surface.box
    box.setFocus()
    if replace:
        box.selectAll()
    QTest.keyClicks(box, text)
    return app.settle()


def stars(plot):
    return np.column_stack(plot.getData())


def keys(plot):
    return [key.text for key in plot.legend.keys]


def test_what_needs_a_table_is_absent_until_one_is_opened(app, view, flats):
    def shown():
        actions = {a.text().replace("&", ""): a for a in app.window.findChildren(QAction)}
        items = ("Export the Model…", "Copy the Equation", "Overfitting", "Start from Zero")
        parts = (app.sidebar.data, app.sidebar.model, app.sidebar.export)
        return {each.isVisible() for each in (*parts, *map(actions.get, items))}

    assert shown() == {False} and app.window.tabs.offered() == ["Descent"]
    solver = app.sidebar.training.solver
    assert solver.findText("Newton's method") >= 0 > solver.findText("Mini-batch SGD")
    app.open(flats[0]).discard()
    assert shown() == {True} and not app.sidebar.surface.isVisible()
    assert "Model" in app.window.tabs.offered()


def test_typing_redraws_and_a_mistake_keeps_the_last_picture(app, view, monkeypatch):
    monkeypatch.setattr(history, "_SECONDS_BETWEEN_GESTURES", 1e6)
    section = app.sidebar.surface
    write(app, "(x - 2)^2 + (y + 1)^2")
    assert stars(view.contour.optimum) == approx(np.array([[2, -1]]))
    assert "(2, -1)" in says(app.window.verdict) and "y + 1" in section.typeset.latex
    good = app.run
    write(app, " + z", replace=False)
    (marked,) = section.box.extraSelections()
    assert marked.cursor.selectedText() == "z" and "not known" in section.remark.text()
    assert app.run.problem.same_cost(good.problem) and view.contour.bands.contours
    QTest.keyClick(section.box, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert section.box.toPlainText().strip() == "(x - 2)^2 + (y + 1)^2"
    assert not section.box.extraSelections()
    QTest.keyClick(section.box, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert app.settle().run.settings.formula == section.box.toPlainText() == "x^2 + 10y^2"


def test_the_sliders_shape_the_bowl(app, view):
    section = app.sidebar.surface
    section.rotation.setValue(30)
    section.condition.setValue(section.condition.maximum() * 2 // 3)
    curvature = app.settle().run.reference.curvature
    assert curvature.condition == approx(100, rel=0.01)
    assert np.abs(curvature.axes[-1]) == approx([3**0.5 / 2, 0.5], abs=1e-3)
    assert tuple(app.run.start) == GALLERY["bowl"].start and section.gallery.currentText() == "Bowl"
    app.choose(section.gallery, "Saddle")
    assert not section.rotation.isVisible()


def test_a_click_or_a_drag_moves_the_start_under_still_axes(app, view):
    app.menu("Himmelblau")
    contour, frame = view.contour, view.contour.view.viewRange()
    assert np.sort(stars(contour.optimum), axis=0) == approx(np.sort(HIMMELBLAU, axis=0), abs=1e-5)
    app.click_plot(contour, 4, 4)
    assert app.run.start == approx([4, 4], abs=0.05) and "(3, 2)" in says(app.window.verdict)
    drag(app, contour, (4, 4), (1, 4), (-2, 4), (-3, 4))
    assert "(-2.805, 3.131)" in says(app.window.verdict) and contour.view.viewRange() == frame


def test_the_ring_stays_with_the_path_under_a_drag_along_a_curve(app, view):
    curve, rings = app.menu("Parabola").tab("Descent").map, []

    def note_the_ring():
        rings.append((curve.start.ring.getData()[0][0], app.run.start[0]))

    drag(app, curve, (4, 16), (3, 9), (1, 1), (-2, 4), each=note_the_ring)
    assert all(ring == start for ring, start in rings) and rings[-1][0] == approx(-2, abs=0.05)


def test_the_line_plot_says_why_it_is_of_an_earlier_step(app, view):
    write(app, "x - log(x)")
    title, steps = view.third.plot.title.text(), app.run.steps
    shown = int(title.removeprefix("Cost along step ").removesuffix(": the rest is rounding"))
    assert title.endswith("rounding") and shown + 1 < steps.last_iteration
    assert np.abs(np.diff(steps.gaps[shown + 1 :])).max() < 1e-10


def test_basins_follow_alpha_and_are_named(app, view):
    app.menu("Himmelblau").menu("Colour by the Minimum Reached")
    assert view.typed.marks.basins.fates.shape == (200, 200)
    assert len([key for key in keys(view.contour) if key.startswith("to (")]) == 4
    picture = view.contour.canvas.grab().toImage()
    for key, (x, y) in {"to (3, 2)": (3.3, 2.3), "to (3.58, -1.85)": (3.9, -2.2)}.items():
        (colour,) = [each.colour for each in view.contour.legend.keys if each.text == key]
        assert abs(picture.pixelColor(pixel(view.contour, x, y)).hue() - colour.hue()) < 20
    assert not view.contour.bands.filled and view.contour.colour_bar.width() < 20
    found = view.typed.marks.basins
    app.window.resize(1280, 695)
    assert app.settle().tab("Descent").typed.marks.basins is found
    app.workspace.editor.change(alpha=0.02)
    app.settle()
    assert "diverges, falls or leaves" in keys(view.contour)


def test_a_hole_is_hatched_and_takes_no_start(app, view):
    write(app, "x - log x + y^2")
    (hole,), start = view.typed.marks.holes, app.run.start
    assert hole[:, 0].max() == approx(0, abs=0.05) and "no value" in keys(view.contour)
    app.click_plot(view.contour, -1, 0)
    assert "no value at" in says(app.window.notice) and app.run.start == approx(start)
    drag(app, view.contour, start, (2, 2), (1, 2), (-1, 2))
    assert app.run.start == approx([1, 2], abs=0.1) and app.run.outcome == "converged"
    assert tuple(view.contour.start.pos()) == approx(app.run.start)
    app.click(view.solid)
    assert np.isnan(view.surface.canvas.relief.heights).any() and len(view.surface.canvas.star) == 1


@pytest.mark.parametrize(
    "formula", ["y", "0x y", "1/(x y)", "sqrt(1 - x^2 - y^2)", "(x - 1e9)^2 + y^2"]
)
def test_an_awkward_surface_is_drawn_flat_and_solid(app, view, formula):
    app.sidebar.surface.box.setPlainText(formula)
    assert app.settle().run.settings.formula == formula and view.contour.bands.contours
    assert app.click(view.solid).tab("Descent").surface.canvas.relief.layers


def test_a_curve_shows_its_steps_and_the_tangent_at_the_playhead(app, view):
    app.menu("Parabola").playback.seek(1)
    curve = app.settle().tab("Descent").map
    assert stars(curve.steps) == approx(np.array([[4, 16], [2.8, 2.8**2]]))
    assert np.polyfit(*curve.tangent.getData(), 1) == approx([5.6, -(2.8**2)])
    app.click_plot(curve, -3, 20)
    assert app.run.start == approx([-3], abs=0.05)
    write(app, "x^2 + y^2")
    assert view.map is view.contour


def test_the_error_plot_is_plain_f_even_below_zero(app, view):
    app.menu("Saddle")
    x, y = app.run.steps.thetas.T
    assert view.error.curves.used[0].getData()[1] == approx(x**2 - y**2 + y**4 / 4)
    assert view.error.view.viewRange()[1][0] < -1


def test_comparisons_and_a_fall_are_saved_and_opened(app, view, tmp_path):
    app.menu("Himmelblau").menu("α Ladder")
    assert {"converged", "diverged"} <= {k.run.outcome for k in app.workspace.document.kept}
    app.menu("Solver Race")
    write(app, "x^2 - y^2").menu("Keep the Run")
    before = [kept.run.steps.table for kept in app.workspace.document.kept]
    app.answer_with(saved=tmp_path / "s.gdviz").menu("Save the Project As…").menu("Parabola")
    app.open(tmp_path / "s.gdviz").discard()
    assert "without end" in says(app.window.verdict)
    assert app.sidebar.surface.box.toPlainText() == "x^2 - y^2"
    for kept, table in zip(app.workspace.document.kept, before, strict=True):
        assert np.array_equal(kept.run.steps.table, table, equal_nan=True)


def test_runs_are_shown_with_their_own_formula_unless_ticked(app, view):
    runs = app.menu("Himmelblau").menu("α Ladder").workspace.runs
    ladder = [kept.run for kept in runs.shown()]
    app.menu("Parabola")
    assert runs.played() == [app.run] and len(view.error.curves.used) == 1
    assert len(runs.listed()) == len(ladder) + 1 > 2
    runs.set_visible(ladder[0], True)
    assert len(app.settle().tab("Descent").error.curves.used) == 2
    assert app.menu("Saddle").workspace.runs.played() == [app.run]
    assert set(ladder) <= set(app.menu("Himmelblau").workspace.runs.played())


def test_the_cost_along_a_last_step_is_a_change_well_above_rounding(app, view):
    app.menu("Himmelblau").workspace.editor.change(solver="newton")
    line = app.settle().tab("Descent").third.plot
    step, _, remark = line.title.text().partition(": ")
    at = int(step.split()[-1])
    assert remark == "the rest is rounding"
    assert app.run.steps.thetas[at + 1] == approx(app.run.steps.thetas[-1], abs=1e-6)
    x, y = app.run.steps.thetas[at : at + 2].T
    (change,) = np.diff((x**2 + y - 11) ** 2 + (x + y**2 - 7) ** 2)
    assert stars(line.marks)[:, 1] == approx([0, change], rel=1e-3) and abs(change) > 1e-9
    assert "change in f" in line.up.toolTip()
    assert ("lowest on the line" in keys(line)) == bool(len(stars(line.lowest)))


@pytest.mark.parametrize(("name", "point"), [("Himmelblau", "(x, y)"), ("Parabola", "x")])
def test_a_surface_is_spoken_of_as_f_of_its_variables(app, view, name, point):
    app.menu(name).workspace.display.show(drawer="numbers")
    app.playback.seek(1)
    numbers = app.settle().window.findChild(NumbersPanel)
    model = numbers.grid.model()
    texts = [model.headerData(i, Qt.Orientation.Horizontal) for i in range(model.columnCount())]
    texts += [numbers.facts.text(), *keys(view.map), *keys(view.third.plot)]
    texts += [numbers.formula.latex, app.sidebar.training.formula.latex]
    assert f"Next {point}" in texts and not re.search("J|θ|theta", " ".join(texts))
    app.window.stage.toggle()
    formula = app.settle().window.stage_bar.formula
    assert formula.isVisible() and formula.latex == app.sidebar.surface.typeset.latex
    app.window.stage.leave()


def test_saved_basins_are_lossless_and_their_text_has_a_font_to_fall_back_on(app, view, tmp_path):
    app.menu("Himmelblau").menu("Colour by the Minimum Reached")
    for name in ("a.pdf", "a.svg"):
        app.answer_with(saved=tmp_path / name).menu("Save the View as a Figure…")
    document, drawing = (tmp_path / "a.pdf").read_bytes(), (tmp_path / "a.svg").read_text("utf-8")
    assert b"/Subtype /Image" in document and b"/DCTDecode" not in document
    assert drawing.count("font-family=") == drawing.count(', sans-serif"') > 0
