"""Each built-in lesson, taken in the real window on a 1280×720 stage."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from gdviz.modelling.settings import SETTINGS
from gdviz.storage.built_in_lessons import LESSONS
from gdviz.ui.theme import theme
from gdviz.ui.widgets.bound import DropDown
from gdviz.ui.widgets.maths.formula import em
from gdviz.ui.widgets.maths.typesetting import latex_text, typeset, typesetter
from gdviz.ui.widgets.number_box import NumberBox
from tests.lessons.course import SOLUTIONS, Trial
from tests.ui.by_hand import drawn
from tests.ui.driver import says, until
from tests.ui.test_shell import plots_share, stage


def check_the_panel(app):
    text = app.window.lesson.text
    until(lambda: text.lines(text.width()) and not typesetter().pending)
    assert len(text.lines(text.width())) <= 3 and plots_share(app.settle()) >= 0.7
    for formula in (piece.text for piece in text.pieces if piece.is_formula):
        assert typesetter().get(formula, True) != typeset(latex_text(formula) + r"\,", True)


def check_the_map_against_the_error_curve(view, trial):
    """By hand, the cost at each point of a drawn path, and along each drawn contour."""
    plot, shown, hand = view.contour, view.workspace.runs.shown(), trial.hand
    axis = view.error.up
    lowest = plot.cost_map.run.reference.optimum.value
    for path, curve in zip(plot.paths.used, view.error.curves.used, strict=True):
        points = drawn(path)
        errors = drawn(curve)[: len(points), 1]
        if axis.log:
            errors = 10**errors
        if axis.title.count("J") != 2:
            errors = errors - lowest
        # Below this, subtracting two costs leaves only rounding.
        np.testing.assert_allclose(hand.costs(points) - lowest, errors, rtol=0.01, atol=1e-9)
    assert len(plot.paths.used) == len(shown)

    if view.workspace.display.views.penalty_shape:
        # The contours then give the fit's own cost, without the penalty.
        hand, lowest = trial.but(lam=0.0).hand, 0.0
    (left, right), (bottom, top) = plot.view.viewRange()
    contours, seen, shifts = plot.bands.contours, 0, np.zeros((1, 2))
    if not plot.cost_map.run.cost.is_quadratic:
        # These are traced on a grid, and pass within a fortieth of the view of the true ones.
        shifts = (right - left) / 40 * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
    for level, rings in zip(contours.levels, contours.regions, strict=True):
        for ring in rings:
            x, y = ring.T
            inside = ring[(left < x) & (x < right) & (bottom < y) & (y < top)][::3]
            near = np.array([hand.costs(inside + shift) - lowest for shift in shifts])
            assert (near.min(axis=0) < 1.01 * level).all()
            assert (near.max(axis=0) > 0.99 * level).all()
            seen += len(inside)
    assert seen > 10


def check_that_the_pictures_show_the_runs(app):
    view = app.window.tabs.view("Descent")
    if view.contour.isVisible():
        others = [kept.run.start for kept in app.workspace.runs.shown() if kept.run is not app.run]
        rings = np.column_stack(view.contour.other_starts.getData())[::3]
        np.testing.assert_allclose(rings, np.reshape(others, (-1, 2)), atol=1e-9)
    if view.fit.isVisible() and view.fit.axes.draws_lines:
        (left, _), (bottom, top) = view.fit.view.viewRange()
        heights = view.fit.line.getData()[1]
        assert ((bottom < heights) & (heights < top)).any()
        assert app.run.settings.intercept or (left < 0 and bottom < 0)
    if app.playback.paused and app.playback.iteration < app.run.steps.last_iteration:
        assert says(app.window.verdict).startswith("Paused.")


def solve(app, changes):
    bar = app.window.stage_bar
    for name, value in changes.items():
        if name in ("solver", "scaling"):
            box = bar.solver if name == "solver" else bar.on_request[name].findChild(DropDown)
            app.choose(box, SETTINGS[name].choices[value])
        else:
            controls = {
                "alpha": bar.alpha,
                "momentum": bar.beta,
                "lam": bar.lam,
                "delta": bar.delta,
            }
            controls |= bar.on_request
            app.type(controls[name].findChild(NumberBox), str(value))


@pytest.mark.parametrize("title", LESSONS)
def test_a_student_takes_the_lesson(app, title):
    stage(app.menu(title))
    workspace, panel = app.workspace, app.window.lesson
    for scene in workspace.document.lesson.scenes:
        assert panel.title.text() == scene.title and not app.trainer.error
        assert not app.window.notice.isVisible() and workspace.display.views == scene.views
        check_the_panel(app)
        check_that_the_pictures_show_the_runs(app)
        if scene.views.hidden:
            assert set(app.window.tabs.offered()) <= {"Data", "Descent"}
        if scene.task:
            assert panel.task.text().startswith("Task:")
            solve(app, SOLUTIONS[title][-1])
            assert panel.task.text().startswith("✓")
            check_the_panel(app)
            app.click(panel.reset)
        if panel.reveal.isVisible():
            check_the_panel(app.click(panel.reveal))
        view = app.key(Qt.Key.Key_End).window.tabs.view("Descent")
        trial = Trial(title, scene.settings)
        if view.contour.isVisible():
            assert app.run.cost.size == 2
            check_the_map_against_the_error_curve(view, trial)
        elif view.map.isVisible():
            for xs, heights in (drawn(item).T for item in (view.map.graph, *view.map.paths.used)):
                np.testing.assert_allclose(trial.hand.costs(xs[:, None]), heights, atol=1e-9)
        app.key(Qt.Key.Key_PageDown)
    assert not workspace.project.unsaved


def scene(app, title, number):
    app.menu(title).workspace.lesson.go(number - 1)
    return app.settle().window.tabs.view("Descent")


def test_the_unseen_rows_appear_on_reveal(app):
    fit = scene(app, "Overfitting and λ", 2).fit
    assert (len(fit.preview.targets), fit.preview.held.sum()) == (18, 0)
    app.click(app.window.lesson.reveal)
    assert (len(fit.preview.targets), fit.preview.held.sum()) == (24, 6)


def test_the_path_of_the_optimum_appears_on_reveal(app):
    path = scene(app, "The lasso", 1).contour.ridge
    assert not len(path.getData()[0])
    app.click(app.window.lesson.reveal)
    assert len(path.getData()[0])


def test_a_scene_names_the_saddle(app):
    scene(app, "Non-convex surfaces", 3)
    assert "on a saddle" in says(app.key(Qt.Key.Key_End).window.verdict)


def test_the_bars_are_named_as_the_text_names_them(app):
    ticks = scene(app, "Why scale", 2).third.plot.across.ticks
    assert [text for _, text in ticks] == ["stiff: 32.1", "flat: 0.195"]


def test_a_scenes_speed_ends_on_leaving_and_a_chosen_one_stays(app):
    scene(app, "Robust fits", 3)
    display, lesson = app.workspace.display, app.workspace.lesson
    assert display.views.speed == 3
    lesson.leave()
    assert display.views.speed == 0
    lesson.go(2)
    display.show(speed=100)
    lesson.leave()
    assert display.views.speed == 100


def test_the_outlier_can_be_dragged_as_the_scene_asks(app):
    fit = scene(app, "Robust fits", 2).fit
    before = app.run.steps.thetas[-1]
    app.drag_plot(fit, (1.7, -12), (1.7, -4))
    assert fit.preview.targets.min() == pytest.approx(-4, abs=0.2)
    assert app.run.steps.thetas[-1] == pytest.approx(before, abs=0.01)


@pytest.mark.parametrize("number", [1, 5])
def test_a_formula_on_the_stage_is_as_large_as_the_text(app, number):
    scene(app, "Non-convex surfaces", number)
    formula = stage(app).window.stage_bar.formula
    drawing = formula.drawing
    assert min(formula.width() / drawing.width, formula.height() / drawing.height) > 0.95 * em()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_run_beside_the_ladder_has_a_hue_of_its_own(trained, scheme):
    theme().choose(scheme)
    trained.menu("α Ladder").workspace.editor.change(alpha=0.123)
    listed = trained.settle().workspace.runs.listed()
    *rungs, own = (theme().run_colour(kept.colour).hue() for kept in listed)
    assert min(abs((own - rung + 180) % 360 - 180) for rung in rungs) > 30
