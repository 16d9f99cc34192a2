import csv
import re

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QScrollBar,
    QTabBar,
    QTableView,
)

from gdviz.ui.theme import theme
from tests.modelling.synthetic import solvers_for
from tests.ui.by_hand import cost, curvatures, descend, drawn, gradient, standardized
from tests.ui.driver import LEFT, says


def number(text):
    return float(text.replace(",", ""))


def test_the_alpha_slider_shows_the_curvature_and_the_path_follows_it(trained, flats):
    design, slider = standardized(flats[1]), trained.sidebar.training.alpha.slider
    flattest, stiffest = curvatures(design)
    assert [band.name for band in slider.bands] == ["smooth", "overshoots", "diverges"]
    assert [band.upto for band in slider.bands[:2]] == pytest.approx([1 / stiffest, 2 / stiffest])

    QTest.mouseClick(slider, LEFT, pos=QPoint(round(slider.x_of(slider.mark)), 3))
    assert trained.settle().run.alpha == pytest.approx(2 / (flattest + stiffest), rel=5e-3)

    paths = trained.tab("Descent").contour.paths
    QTest.mousePress(slider, LEFT, pos=slider.rect().center())
    for alpha in (0.3, 0.05):
        QTest.mouseMove(slider, QPoint(round(slider.x_of(alpha)), slider.height() // 2))
        assert trained.settle().run.alpha == pytest.approx(alpha, rel=0.05)
        path = descend(design, flats[2], [trained.run.alpha] * 9)[:, 1:]
        np.testing.assert_allclose(drawn(paths.used[0])[:10], path)
    QTest.mouseRelease(slider, LEFT)


def test_keys_move_one_playhead_and_the_numbers_check_by_hand(trained, flats):
    design, y = standardized(flats[1]), flats[2]
    trained.click(trained.window.transport.drawers["numbers"]).sidebar.keep.setFocus()
    trained.window.transport.slider.setFocus()
    for key in (Qt.Key.Key_Home, *[Qt.Key.Key_Right] * 3, Qt.Key.Key_Left):
        trained.key(key)
    path, view = descend(design, y, [trained.run.alpha] * 3), trained.tab("Descent")
    assert len(drawn(view.contour.paths.used[0])) == len(drawn(view.error.curves.used[0])) == 3
    np.testing.assert_allclose(drawn(view.fit.rows.training.used[0])[:, 1], design @ path[2])

    grid = trained.window.drawer.numbers.grid
    for title, expected in (
        ("θ (scaled)", path[2]),
        ("∇J(θ)", gradient(design, y, path[2])),
        ("−α·∇J(θ)", path[3] - path[2]),
        ("Next θ", path[3]),
    ):
        np.testing.assert_allclose([number(grid.text(j, title)) for j in range(3)], expected, 1e-6)
    assert number(grid.text(1, "In raw units")) == pytest.approx(path[2][1] / flats[1][:, 0].std())

    assert trained.key(Qt.Key.Key_Space).playback.playing
    assert trained.key(Qt.Key.Key_BracketRight).workspace.display.views.speed == 30
    assert not trained.key(Qt.Key.Key_End).playback.playing


def test_a_new_alpha_while_paused_goes_on_from_there(trained, flats):
    trained.type(trained.sidebar.training.alpha.box, "0.1").playback.seek(4)
    trained.type(trained.sidebar.training.alpha.box, "0.5")
    path = descend(standardized(flats[1]), flats[2], [0.1] * 4 + [0.5] * 4)
    np.testing.assert_allclose(trained.run.steps.thetas[:9], path)
    assert trained.playback.iteration == 4


def test_keeping_hiding_restoring_and_removing_runs(trained):
    view, runs, sidebar = trained.tab("Descent"), trained.window.drawer.runs, trained.sidebar
    first = trained.click(sidebar.keep).run
    trained.type(sidebar.training.alpha.box, "0.1").click(sidebar.keep)
    colours = [
        [item.colour for item in view.contour.paths.used],
        [item.opts["pen"].color() for item in view.error.curves.used],
    ]
    assert colours[0] == colours[1] and colours[0][0] != colours[0][1]
    assert runs.grid.text(1, "Steps") == f"{trained.run.steps.last_iteration:,}"

    trained.type(sidebar.model.lam.box, "5")
    assert (len(view.contour.paths.used), len(view.error.curves.used)) == (1, 3)
    assert [runs.grid.text(row, "Cost function")[0] == "≠" for row in range(3)] == [
        True,
        True,
        False,
    ]

    trained.tick(runs.grid, 1)
    assert len(view.error.curves.used) == 2
    runs.grid.selectRow(0)
    assert trained.click(runs.restore).run is first and sidebar.model.lam.box.text() == "0"
    runs.grid.selectRow(1)
    assert len(trained.click(runs.remove).workspace.document.kept) == 1
    assert len(trained.menu("Undo removing runs").workspace.document.kept) == 2


@pytest.mark.parametrize(
    ("text", "field", "unit"),
    [("Gradient Evaluations", "evaluations", 1), ("Time", "seconds", 1000)],
)
def test_error_against_evaluations_or_time(trained, flats, text, field, unit):
    trained.choose(trained.sidebar.training.solver, "BFGS").menu(text).menu("J").menu(
        "Log Scale Up"
    )
    xs, ys = drawn(trained.tab("Descent").error.curves.used[0]).T
    np.testing.assert_allclose(xs, getattr(trained.run.steps, field) * unit)
    design = standardized(flats[1])
    np.testing.assert_allclose(ys, [cost(design, flats[2], t) for t in trained.run.steps.thetas])


def test_ladder_labels_say_what_each_rung_did(trained):
    kept = trained.menu("α Ladder").workspace.document.kept
    assert [each.run.alpha for each in kept] == [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3]
    arrived = [each for each in kept if each.run.outcome == "converged"]
    best = min(arrived, key=lambda each: len(each.run.steps))
    legend = trained.tab("Descent").error.legend.accessibleName()
    assert all(f"{each.run.alpha:g}, {each.label}" in legend for each in kept)
    assert all(f"{len(each.run.steps) - 1:,} steps" in each.label for each in arrived)
    assert best.label.startswith("soonest") and kept[-1].label == "diverged"
    trained.press(trained.window.notice, "Show only α")
    assert trained.run.alpha == best.run.alpha and not trained.workspace.document.kept


def test_the_race_runs_every_solver_from_one_start(trained):
    trained.workspace.editor.change(start=(1.0, -20.0, 30.0))
    kept = trained.menu("Solver Race").workspace.document.kept
    assert [each.run.solver_name for each in kept] == solvers_for("linear")
    starts = [drawn(path)[0].tolist() for path in trained.tab("Descent").contour.paths.used]
    assert starts == [[-20, 30]] * len(kept)


def test_the_four_scalings(trained, flats):
    x, view = flats[1], trained.tab("Scalings")
    spread = np.ptp(x, axis=0)
    scaled = {
        "none": x,
        "minmax": (x - x.min(axis=0)) / spread,
        "mean": (x - x.mean(axis=0)) / spread,
        "standard": standardized(x)[:, 1:],
    }
    for name, plot in view.plots.items():
        flattest, stiffest = curvatures(np.insert(scaled[name], 0, 1, axis=1))
        shown = number(re.search(r"κ = (\S+)", plot.caption.text())[1])
        assert shown == pytest.approx(stiffest / flattest, rel=0.01)
        assert plot.view.viewPixelSize()[0] == pytest.approx(plot.view.viewPixelSize()[1], rel=0.01)
    assert trained.click(view.uses["minmax"]).run.problem.scaling == "minmax"


@pytest.mark.parametrize(
    ("changes", "remedy"),
    [
        ({"alpha": 5.0}, "Use α"),
        ({"alpha": 1e-5}, "Use α"),
        ({"scaling": "none"}, "Standardize"),
        ({"max_iter": 5}, "Run"),
        ({"solver": "sgd", "max_iter": 2000}, "Solve exactly"),
    ],
)
def test_a_remedy_works_when_clicked(trained, changes, remedy):
    trained.workspace.editor.change(**changes)
    assert trained.settle().run.outcome != "converged"
    assert trained.press(trained.window.verdict, remedy).run.outcome == "converged"


def test_predicted_steps_come_true(trained):
    trained.type(trained.sidebar.training.alpha.box, "0.02")
    predicted = number(re.search(r"about (\S+) steps", says(trained.window.verdict))[1])
    trained.press(trained.window.verdict, "Use α")
    assert trained.run.steps.last_iteration == pytest.approx(predicted, rel=0.25)


def test_the_trace(trained, flats, tmp_path):
    trained.answer_with(saved=tmp_path / "trace").menu("Save the Trace as CSV…")
    rows = list(csv.DictReader((tmp_path / "trace.csv").read_text().splitlines()))
    path = descend(standardized(flats[1]), flats[2], [trained.run.alpha] * (len(rows) - 1))
    np.testing.assert_allclose([float(row["theta rooms"]) for row in rows], path[:, 2])


def test_themes_and_large_type(trained):
    plot, size = trained.tab("Descent").error, QApplication.font().pointSizeF()
    assert plot.canvas.backgroundBrush().color().lightness() > 200
    trained.menu("Dark").menu("Large Type")
    assert plot.canvas.backgroundBrush().color().lightness() < 50 and theme().presenting
    assert trained.window.verdict.message.font().pointSizeF() > 1.3 * size


def test_every_control_has_a_name_and_takes_the_keyboard(trained):
    for name in trained.window.tabs.names:
        trained.tab(name)
    kinds = (QAbstractButton, QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit, QTableView)
    parts = (*kinds, QTabBar, type(trained.window.menuBar()))
    controls = [
        widget
        for kind in kinds
        for widget in trained.window.findChildren(kind)
        if not isinstance(widget.parent(), parts) and not isinstance(widget, QScrollBar)
    ]
    assert len(controls) > 80
    assert [c for c in controls if not c.accessibleName()] == []
    assert [c for c in controls if not c.focusPolicy() & Qt.FocusPolicy.TabFocus] == []
