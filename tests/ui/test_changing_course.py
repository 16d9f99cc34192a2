"""Whatever was true of the last settings must not act on the new ones, or be lost to them."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import gdviz
from gdviz.modelling.study import Study
from tests.ui.driver import LEFT, says, until


@pytest.fixture
def stuck(trained, monkeypatch):
    """Degree 3 takes until the test ends to prepare, and cannot be interrupted."""
    released, plan = threading.Event(), Study.plan

    def slowly(study, settings, progress):
        assert settings.degree != 3 or released.wait(60)
        return plan(study, settings, progress)

    monkeypatch.setattr(Study, "plan", slowly)
    yield trained
    released.set()


def test_a_slow_run_withdraws_the_last_verdict_and_holds_up_no_other(stuck):
    verdict = stuck.type(stuck.sidebar.training.alpha.box, "0.01").window.verdict
    assert verdict.buttons[0].isVisible()
    stuck.workspace.editor.change(degree=3)
    assert not verdict.buttons[0].isVisible()
    until(lambda: "Preparing" in says(verdict))
    stuck.workspace.editor.change(degree=2)
    until(lambda: stuck.run.settings.degree == 2, seconds=30)


def test_a_change_cancels_a_comparison_and_withdraws_its_offer(trained):
    trained.window.menus.comparisons.actions()[0].trigger()
    trained.workspace.editor.change(lam=4.0)
    assert trained.settle().run.problem.lam == 4 and not trained.workspace.document.kept
    assert "converges soonest" in says(trained.menu("α Ladder").window.notice)
    assert not says(trained.choose(trained.sidebar.model.scaling, "No scaling").window.notice)


def test_a_wrong_override_costs_nothing_once_it_is_taken_back(trained):
    trained.workspace.editor.change(target="area", features=("rooms",))
    before = trained.settle().click(trained.sidebar.keep).workspace.document.settings
    separator = trained.tab("Data").reading.choices["separator"]
    assert "Set aside" in says(trained.choose(separator, "pipe").window.notice)
    trained.choose(separator, "comma")
    assert (
        trained.workspace.document.settings == before and len(trained.workspace.document.kept) == 1
    )
    assert trained.run.outcome == "converged"


def test_penalty_weights_last_as_long_as_their_terms(trained):
    trained.workspace.editor.change(degree=2)
    trained.settle().workspace.editor.change(
        lam=1.0, penalties=(("area", 9.0), ("area*rooms", 5.0))
    )
    trained.settle().tick(trained.sidebar.data.features, 1)
    assert trained.run.problem.factors.tolist() == [9, 1]


def test_a_parameter_of_the_last_run_cannot_be_chosen(trained):
    view = trained.tab("Descent")
    trained.workspace.runs.changed.connect(lambda: view.slices.across.setCurrentIndex(4))
    trained.tick(trained.sidebar.data.features, 1)
    assert trained.run.cost.size == 2 and trained.workspace.display.views.pair is None


def test_a_kept_run_is_not_repeated(trained):
    kept = trained.click(trained.sidebar.keep).run
    trained.type(trained.sidebar.training.alpha.box, "0.1").menu("Undo change of step size α")
    trained.click(trained.sidebar.train).click(trained.sidebar.stop)
    assert [each.run for each in trained.workspace.runs.listed()] == [kept]


def test_train_uses_the_alpha_on_show(trained):
    trained.playback.seek(3)
    run = trained.type(trained.sidebar.training.alpha.box, "0.2").train().run
    assert (run.alpha, run.options.alpha_changes) == (0.2, ())


def test_stopping_a_diverging_run_does_not_make_it_exportable(trained):
    trained.type(trained.sidebar.training.alpha.box, "5").playback.seek(3)
    trained.click(trained.sidebar.stop).click(trained.sidebar.export)
    assert "diverged" in says(trained.window.notice)


def test_a_project_saved_in_mid_run_holds_the_run_so_far(endless, launch, tmp_path):
    endless.playback.pause()
    at, path = endless.playback.iteration, tmp_path / "p.gdviz"
    endless.answer_with(saved=path).window.projects.save()
    until(path.exists)
    reopened = launch().open(path)
    assert reopened.run.outcome == "stopped" and reopened.playback.iteration == at


def test_the_model_on_show_is_the_one_that_is_copied(app, flats, tmp_path):
    gdviz.fit(flats[0], target="rooms").save(tmp_path / "m.json")
    app.menu("Palmer penguins").train().open(tmp_path / "m.json").menu("Copy the Equation")
    assert QApplication.clipboard().text().startswith("rooms = ")
    assert not app.window.verdict.isVisible()


def test_the_step_limit_suits_a_narrow_valley(app, tmp_path):
    x, noise = np.random.default_rng(0).normal(size=(2, 50))
    rows = np.column_stack([x, x + 0.03 * noise, x + noise])
    np.savetxt(tmp_path / "a.csv", rows, delimiter=",")
    run = app.open(tmp_path / "a.csv").train().run
    assert run.outcome == "converged" and run.steps.last_iteration > 10_000


def test_the_wheel_and_the_keys_go_where_they_were_meant_to(trained):
    before, model = trained.workspace.document.settings, trained.sidebar.model
    for control in (model.scaling, model.degree, model.lam.slider):
        none, at = Qt.KeyboardModifier.NoModifier, QPointF(5, 5)
        phase, button = Qt.ScrollPhase.NoScrollPhase, Qt.MouseButton.NoButton
        wheel = QWheelEvent(at, at, QPoint(), QPoint(0, 120), button, none, phase, False)
        QApplication.sendEvent(control, wheel)
    assert trained.workspace.document.settings == before

    model.degree.setFocus()
    trained.type(model.degree, "2")
    QTest.keyClick(model.degree, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert trained.settle().workspace.document.settings == before

    QTest.mouseClick(trained.sidebar.training.alpha.slider, LEFT)
    assert trained.settle().key(Qt.Key.Key_Home).playback.iteration == 0
