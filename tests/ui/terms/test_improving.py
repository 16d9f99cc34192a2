import shlex
import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gdviz.cli.main import main
from gdviz.modelling.improving import search
from gdviz.modelling.projects.lesson import Scene, Task
from gdviz.modelling.projects.project import Views
from gdviz.modelling.projects.tasks import assess
from gdviz.storage.model_file import load_model
from gdviz.support.progress import silent
from gdviz.support.words import figure
from tests.ui.driver import LEFT, says, until


@pytest.fixture
def improved(app, homes):
    return app.open(homes).click(app.sidebar.improve)


@pytest.fixture
def searching(app, homes, monkeypatch):
    """Held at its first term until `go_on` is set. `held` has the settings that it had found."""
    improve, app.go_on, app.held = search.improve, threading.Event(), []

    def slowly(table, settings, progress, found, validate):
        def hold(best):
            found(best)
            if best.terms and not app.held:
                app.held.append(best)
                while not app.go_on.wait(0.005):
                    progress("", 0.5)

        return improve(table, settings, progress, hold, validate)

    monkeypatch.setattr(search, "improve", slowly)
    app.open(homes).sidebar.improve.click()
    until(lambda: app.held and len(listed(app)) == len(app.held[0].improvement.steps))
    return app


def settings_of(app):
    return app.workspace.document.settings


def listed(app):
    steps = app.window.improvements.steps
    return [steps.item(i).text().replace("\N{NO-BREAK SPACE}", " ") for i in range(steps.count())]


def tick(app, index):
    steps = app.window.improvements.steps
    steps.scrollToItem(steps.item(index))
    cell = steps.visualItemRect(steps.item(index))
    QTest.mouseClick(steps.viewport(), LEFT, pos=QPoint(cell.left() + 9, cell.center().y()))
    assert not app.settle().trainer.error
    return steps.item(index).checkState() == Qt.CheckState.Checked


def test_improving_is_one_edit_that_is_trained_exactly(app, homes):
    before, panel = settings_of(app.open(homes)), app.window.improvements
    assert not panel.isVisible()
    found = settings_of(app.click(app.sidebar.improve))
    assert found.terms and app.run.solver.is_exact and app.run.outcome == "converged"
    assert listed(app) == [step.text for step in found.improvement.steps]
    errors = found.nested_metrics["rmse"], dict(found.improvement.plain_metrics)["rmse"]
    assert all(figure(error) in panel.errors.text() for error in errors)
    assert settings_of(app.menu("Undo Improve")) == before and not panel.isVisible()
    assert settings_of(app.menu("Redo Improve")) == found and panel.errors.isVisible()
    app.click(app.sidebar.data.confirm).choose(app.sidebar.training.solver, "Gradient descent")
    assert settings_of(app).penalties == found.penalties and panel.errors.isVisible()
    assert not app.click(panel.put_away).window.improvements.isVisible()
    assert app.click(panel.bring_back).window.improvements.isVisible()


def test_each_step_can_be_taken_out_and_put_back(improved):
    found, panel = settings_of(improved), improved.window.improvements
    top = panel.steps.y()
    for index in range(len(found.improvement.steps)):
        assert not tick(improved, index) and not panel.errors.isVisible()
        assert panel.steps.y() == top
        assert tick(improved, index) and panel.errors.isVisible()
        assert settings_of(improved) == found


def test_other_edits_leave_the_weights_of_the_terms_that_stay(improved):
    found, change = settings_of(improved), improved.workspace.editor.change
    for changes in ({"holdout": 0.2}, {"pool": 5}, {"task": "huber"}, {"degree": 2}):
        change(**changes)
        now = settings_of(improved.settle())
        assert not improved.trainer.error
        assert (now.penalties, now.limits) == (found.penalties, found.limits)
        assert (now.improvement, now.log_target) == (found.improvement, found.log_target)
    now = settings_of(improved.choose(improved.sidebar.data.target, "floor area"))
    assert (now.terms, now.penalties, now.improvement) == ((), (), None)
    assert not improved.trainer.error


@pytest.mark.parametrize("by", ["button", "Esc"])
def test_stopping_keeps_the_best_so_far(searching, by):
    app, (best,) = searching, searching.held
    assert app.window.improvements.progress.isVisible() and not settings_of(app).terms
    assert app.sidebar.improve.text() == "Stop improving"
    app.click(app.sidebar.improve) if by == "button" else app.key(Qt.Key.Key_Escape)
    assert app.run.settings.terms == best.terms and app.run.outcome == "converged"
    assert "Stopped early" in app.window.improvements.remark.text()
    assert app.sidebar.improve.text() == "Improve"


def test_a_change_to_the_model_ends_the_search_and_stands(searching):
    app = searching.tick(searching.sidebar.data.features, 0)
    assert settings_of(app).features == ("<b>age", "town") and not settings_of(app).terms
    assert "Improve has stopped" in says(app.window.notice)
    assert app.press(app.window.notice, "Use what").run.settings.terms == app.held[0].terms


def test_a_change_of_solver_or_a_confirmed_target_outlasts_the_search(searching):
    searching.workspace.editor.change(solver="momentum", max_iter=50)
    searching.sidebar.data.confirm.click()
    searching.go_on.set()
    now = settings_of(searching.settle())
    assert (now.solver, now.max_iter, now.target) == ("momentum", 50, "price")
    assert now.terms and now.nested_metrics


def test_another_table_ends_the_search(searching, flats):
    searching.open(flats[0])
    assert not searching.window.improvements.isVisible() and not settings_of(searching).terms


def test_what_cannot_be_improved_says_why(app, homes):
    app.open(homes).workspace.editor.change(intercept=False)
    assert "needs an intercept" in says(app.click(app.sidebar.improve).window.notice)
    assert not app.window.improvements.isVisible()
    app.menu("New Surface").discard()
    assert not app.sidebar.improve.isVisible()


@pytest.mark.parametrize("task", ["poisson", "huber", "softmax"])
def test_every_family_is_improved_and_shown(app, homes, task):
    target = "town" if task == "softmax" else "price"
    app.open(homes).workspace.editor.change(target=target, task=task)
    assert "on new rows" in app.click(app.sidebar.improve).window.improvements.errors.text()
    for tab in app.window.tabs.names:
        app.tab(tab)
    assert app.run.outcome == "converged"


def test_a_project_keeps_the_steps_and_their_errors(improved, tmp_path, flats):
    found, steps = settings_of(improved), listed(improved)
    path = tmp_path / "homes.gdviz"
    improved.answer_with(saved=path).menu("Save the Project").open(flats[0]).open(path)
    assert settings_of(improved) == found and listed(improved) == steps
    assert improved.window.improvements.errors.isVisible()


def test_the_copied_command_repeats_the_model(improved, tmp_path):
    improved.menu("Copy the Command")
    path = tmp_path / "model.json"
    assert not main([*shlex.split(QApplication.clipboard().text())[1:], "--out", str(path)])
    assert load_model(path).weights == pytest.approx(improved.run.reference.optimum.weights)


def test_a_task_accepts_an_improved_run_only_where_improve_is_offered(app, homes):
    given, task = settings_of(app.open(homes)), Task(goal="converge", limit=5)
    run = app.click(app.sidebar.improve).run
    for controls, passes in ((("improve",), True), (("data",), False)):
        scene = Scene(settings=given, views=Views(controls=controls), task=task)
        assert assess(scene, run, silent).passed == passes


def test_a_lesson_can_leave_improve_out(improved):
    improved.workspace.display.show(controls=("alpha",))
    assert not improved.sidebar.improve.isVisible()
    assert not improved.window.improvements.isVisible()


def test_dates_that_a_choice_of_features_kept_out_are_named(app, tmp_path):
    x, other, noise = np.random.default_rng(0).normal(size=(3, 60))
    days = np.datetime64("2024-01-01") + np.arange(60)
    rows = (",".join(map(str, row)) for row in zip(days, x, other, x + noise, strict=True))
    (path := tmp_path / "days.csv").write_text("\n".join(["day,x,other,y", *rows]))
    remark = app.open(path).click(app.sidebar.improve).window.improvements.remark
    assert "day" not in remark.text()
    app.menu("Undo Improve").workspace.editor.change(features=("x",))
    app.settle().click(app.sidebar.improve)
    assert "Tick day and improve again" in remark.text()
