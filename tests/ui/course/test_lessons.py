"""Taking a lesson, as a student does."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from gdviz.modelling.data.source import Source
from gdviz.modelling.projects.lesson import ComparedRun, Lesson, Scene, Task
from gdviz.modelling.projects.project import Project, Views
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.storage.project_file import save_project
from gdviz.support.progress import silent
from gdviz.tables.options import ReadOptions
from gdviz.ui.panels.runs import RunsPanel
from tests.ui.by_hand import descend, standardized
from tests.ui.driver import says

NEXT, PREVIOUS = Qt.Key.Key_PageDown, Qt.Key.Key_PageUp
SLOW = Settings(target="price", solver="gd", alpha=0.01)
TASK = Scene(
    settings=SLOW,
    views=Views(controls=("alpha",), hidden=("auto", "verdict")),
    task=Task(goal="converge", limit=100),
)


@pytest.fixture
def take(app, flats, tmp_path):
    def opened(*scenes):
        source = Source.of_file(flats[0])
        study = Study(source.read(ReadOptions(), silent))
        lesson = Lesson(title="Flats", scenes=scenes)
        save_project(Project(source, study, SLOW, lesson=lesson), tmp_path / "a.gdviz", silent)
        return app.open(tmp_path / "a.gdviz").window.lesson

    return opened


def test_a_scene_sets_up_the_window(app, take, flats):
    beside = (ComparedRun(settings=SLOW.changed(alpha=0.5), colour=3, label="fast"),)
    views = Views(log_x=True, controls=("alpha",))
    panel = take(
        Scene(title="One", text="First", settings=SLOW, views=views, compared=beside, playhead=7),
        Scene(title="Two", settings=SLOW.changed(solver="bfgs"), playhead="end"),
        Scene(settings=SLOW),
    )
    assert (panel.title.text(), panel.place.text(), panel.text.text) == ("One", "1 of 3", "First")
    assert app.workspace.display.views == views and app.playback.position == 7
    design, (kept,) = standardized(flats[1]), app.workspace.document.kept
    for run, alpha in ((app.run, 0.01), (kept.run, 0.5)):
        np.testing.assert_allclose(run.steps.thetas[:9], descend(design, flats[2], [alpha] * 8))
    assert (kept.colour, kept.label) == (3, "fast") and not panel.previous.isEnabled()

    app.click(panel.next)
    assert app.run.solver_name == "bfgs" and not app.workspace.document.kept
    assert not (app.playback.playing or app.playback.paused)
    assert app.click(panel.next).playback.playing and not panel.next.isEnabled()


def test_the_page_keys_move_wherever_the_focus_is(app, take):
    panel = take(*[Scene(settings=SLOW, playhead=3, views=Views(drawer="runs"))] * 2)
    takers = [
        widget
        for widget in app.window.findChildren(QWidget)
        if widget.isVisible() and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
    ]
    assert len(takers) > 15
    for widget in {type(widget): widget for widget in takers}.values():
        for key, place in ((NEXT, "2 of 2"), (NEXT, "2 of 2"), (PREVIOUS, "1 of 2")):
            widget.setFocus()
            app.key(key)
            assert panel.place.text() == place, widget
            assert (app.workspace.document.settings, app.playback.position) == (SLOW, 3)


def test_reveal_shows_the_answer_and_plays_until_the_scene_is_reset(app, take):
    views = Views(hidden=("optimum", "verdict"))
    panel = take(Scene(text="Guess", answer="So", settings=SLOW, views=views, playhead=0))
    star = app.tab("Descent").contour.optimum
    for _ in range(2):
        assert (
            panel.text.text == "Guess" and app.playback.position == 0 and not len(star.getData()[0])
        )
        app.click(panel.reveal)
        assert panel.text.text == "So" and app.playback.playing and len(star.getData()[0]) == 1
        assert not panel.reveal.isVisible()
        app.click(panel.reset)


def test_a_task_follows_the_students_run_and_is_no_unsaved_work(app, take):
    panel = take(TASK, TASK)
    steps = app.run.steps.last_iteration
    assert panel.task.text() == (
        f"Task: Converge in under 100 steps. "
        f"Not yet: this run converged in {steps:,} steps, {steps - 99:,} too many."
    )
    app.type(app.sidebar.training.alpha.box, "9")
    assert panel.task.text().startswith("Task") and "diverged" in panel.task.text()
    app.type(app.sidebar.training.alpha.box, "0.9")
    assert panel.task.text().startswith("✓ Converge in under 100 steps. Done: this run converged")
    assert not app.workspace.project.unsaved
    assert not app.key(NEXT).workspace.lesson.attempt.passed and app.run.alpha == 0.01
    assert app.window.close()


def test_a_task_is_not_passed_by_what_the_scene_does_not_offer(app, take):
    panel = take(TASK.changed(views=Views(controls=("alpha", "compare"))))
    app.menu("Solver Race")
    assert app.run.steps.last_iteration < 100 and app.run.outcome == "converged"
    assert panel.task.text().startswith("Task") and "Solver must stay" in panel.task.text()

    app.click(panel.reset).type(app.sidebar.training.alpha.box, "0.9")
    app.window.overrides.read_again(ReadOptions(missing_values=("100",)))
    assert "read as it was given" in app.settle().workspace.lesson.attempt.text
    assert app.menu("Undo change of reading").workspace.lesson.attempt.passed


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"solver": "magic"}, "magic"),
        ({"alpha": -1.0}, "above 0"),
        ({"target": "rent"}, "rent"),
        ({"features": ("floor",)}, "floor"),
        ({"start": (1.0,)}, "start has 1"),
    ],
)
def test_a_faulty_scene_gives_a_message_and_the_lesson_goes_on(app, take, fault, message):
    bad, good = SLOW.changed(**fault), Scene(settings=SLOW)
    faulty = TASK.changed(settings=bad)
    panel = take(faulty, good, faulty, good.changed(compared=(ComparedRun(settings=bad),)), good)
    for place in range(1, 6):
        said = says(app.window.notice) + says(app.window.verdict)
        assert panel.place.text() == f"{place} of 5" and (message in said) == (place in (1, 3, 4))
        assert place in (1, 3) or app.trainer.result.settings == SLOW
        app.key(NEXT)


def test_a_scene_that_trains_for_ever_can_be_left(app, take):
    endless = SLOW.changed(alpha=1e-9, max_iter=10**8)
    good = Scene(settings=SLOW)
    panel = take(good, Scene(settings=endless, compared=(ComparedRun(settings=endless),)), good)
    QTest.keyClick(app.window, NEXT)
    assert panel.place.text() == "2 of 3" and app.workspace.worker.jobs
    assert app.key(NEXT).run.outcome == "converged" and not app.workspace.document.kept


def test_leaving_gives_every_control_back_and_undo_returns(app, take):
    panel = take(TASK)
    app.click(panel.leave)
    views = app.workspace.display.views
    assert not panel.isVisible() and (views.controls, views.hidden) == (None, ())
    assert not app.workspace.project.unsaved
    assert app.menu("Undo leaving the lesson").workspace.display.views == TASK.views
    assert panel.isVisible()
    app.menu("House prices")
    assert not panel.isVisible() and app.workspace.display.views == Views()


def test_a_run_that_is_to_be_predicted_shows_nothing_of_its_ending(app, take):
    views, seen = Views(drawer="runs", hidden=("optimum", "auto", "verdict")), []
    runs = SLOW, SLOW.changed(alpha=9.0)
    panel = take(*(Scene(settings=each, views=views, playhead=0) for each in runs))
    descent, alpha = app.tab("Descent"), app.sidebar.training.alpha
    for _ in runs:
        assert not (descent.contour.ghost.isVisible() or alpha.slider.bands or alpha.slider.mark)
        titles = [field.title for field in app.window.findChild(RunsPanel).grid.cells.fields]
        assert titles == ["Run", "Cost function"] and not descent.arrows.arrows
        words = says(app.window.verdict), app.window.transport.position.text()
        seen.append((*words, descent.error.view.viewRange()))
        app.key(NEXT)
    assert seen[0] == seen[1] and seen[0][1] == "step 0"
    assert app.click(panel.reveal) and descent.error.view.viewRange()[1][1] > seen[0][2][1][1] + 3


def test_a_scene_on_the_overfitting_tab_hides_the_best_lambda(app, take):
    panel = take(Scene(settings=SLOW, views=Views(tab="Overfitting", hidden=("auto",))))
    view = app.window.tabs.view("Overfitting")
    assert view.isVisible()
    assert not (view.best.isVisible() or view.errors.choices.isVisible())
    assert app.click(panel.reveal) and view.best.isVisible() and view.errors.choices.isVisible()


def test_a_scene_with_few_controls_gives_no_advice(app, take):
    take(*(Scene(settings=SLOW, views=Views(controls=c), playhead="end") for c in ((), None)))
    verdict = app.window.verdict
    assert verdict.notice.text == f"Converged in {app.run.steps.last_iteration:,} steps."
    assert not verdict.notice.choices and app.key(NEXT) and verdict.notice.choices


@pytest.mark.parametrize("hidden", [(), ("auto",)])
def test_nothing_gives_an_answer_away_until_it_is_revealed_or_found(app, take, hidden):
    panel = take(TASK.changed(views=Views(controls=("alpha",), hidden=hidden)))
    window, chooser = app.window, app.window.tabs.view("Descent").third.chooser

    def offered():
        comparisons = sum(action.isEnabled() for action in window.menus.comparisons.actions())
        return len(window.tabs.offered()), chooser.count(), comparisons

    assert offered() == (2, 1, 0)
    app.workspace.display.show(tab="Scalings")
    assert app.settle().workspace.display.views.tab == "Descent"
    app.type(app.sidebar.training.alpha.box, "0.9")
    if hidden:
        assert offered() == (2, 1, 0)
        app.click(panel.reveal)
    assert offered() == (7, 4, 3)
    app.click(panel.reset)
    assert offered() == (2, 1, 0)
    app.click(panel.leave)
    assert offered() == (7, 4, 3)
