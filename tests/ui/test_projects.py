import shutil
import sys

import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from gdviz.modelling import source
from gdviz.ui.actions import recovery
from gdviz.ui.app import open_window
from gdviz.ui.theme import theme
from tests.ui.by_hand import drawn
from tests.ui.driver import says, until


@pytest.fixture
def working(trained):
    trained.click(trained.sidebar.keep).type(trained.sidebar.training.alpha.box, "0.05")
    trained.menu("Equal Axis Scales").playback.seek(6)
    return trained


def assert_same_work(one, other):
    assert (one.workspace.settings, one.workspace.views) == (
        other.workspace.settings,
        other.workspace.views,
    )
    pairs = zip(*(app.tab("Descent").contour.paths.used for app in (one, other)), strict=True)
    assert [np.array_equal(drawn(a), drawn(b)) for a, b in pairs] == [True, True]
    assert one.playback.iteration == other.playback.iteration == 6


def test_a_project_opens_whole_without_its_table(working, launch, flats, tmp_path):
    working.answer_with(saved=tmp_path / "lecture").menu("Save the Project")
    assert not working.workspace.unsaved
    flats[0].unlink()
    student = launch().open(tmp_path / "lecture.gdviz")
    assert_same_work(working, student)
    assert not student.workspace.unsaved


def test_a_large_table_is_found_again(launch, flats, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "LARGEST_EMBEDDED", 100)
    project, moved = tmp_path / "p.gdviz", tmp_path / "moved.csv"
    first = launch().open(flats[0]).train().answer_with(saved=project).menu("Save the Project")
    flats[0].rename(moved)
    app = launch().open(project)
    assert "no longer at" in says(app.window.notice)
    app.answer_with(opened=moved).press(app.window.notice, "Find the table")
    assert np.array_equal(app.run.steps.thetas, first.run.steps.thetas)

    flats[0].write_text(moved.read_text() + "100,2,300\n")
    app = launch().open(project)
    assert "has changed" in says(app.window.notice)
    assert app.press(app.window.notice, "Train again").run.problem.dataset.sample.count == 61


def test_undo_and_redo(trained):
    trained.choose(trained.sidebar.model.scaling, "No scaling").menu("Undo change of scaling")
    assert trained.run.problem.scaling == "standard" and not trained.workspace.unsaved
    assert trained.sidebar.model.scaling.currentText() == "Standardization"
    assert trained.menu("Redo change of scaling").run.problem.scaling == "none"


def test_unsaved_work_is_asked_about(working, tmp_path):
    working.menu("A noisy curve").reply("Cancel")
    assert working.workspace.kept
    working.window.close()
    assert working.reply("Cancel").window.isVisible()
    working.answer_with(saved=tmp_path / "no such folder" / "p.gdviz").window.close()
    assert working.reply("Save").window.isVisible() and "Cannot write" in says(
        working.window.notice
    )
    working.answer_with(saved=tmp_path / "p.gdviz").window.close()
    assert not working.reply("Save").window.isVisible() and (tmp_path / "p.gdviz").exists()


def test_work_is_offered_back_after_a_crash(working, launch):
    working.window.recovery.keep_copy()
    working.settle()
    assert not launch().window.leftover.isVisible()
    (copy,) = recovery.folder_of_copies().glob("*.gdviz")
    # A window that has died leaves its copy with no live lock.
    shutil.copy(copy, copy.with_stem("dead"))
    app = launch()
    app.press(app.window.leftover, "Restore")
    assert_same_work(working, app)
    assert app.workspace.unsaved
    for each in (app, working):
        each.window.discard_and_close()
    assert not list(copy.parent.glob("*.gdviz"))


def test_the_layout_and_the_theme_persist(app, launch):
    app.menu("Dark").window.resize(780, 600)
    app.window.close()
    assert launch().window.size().height() == 600
    reborn = type(theme())(QApplication.instance())
    assert reborn.scheme == "dark"
    reborn.deleteLater()


def test_an_unexpected_exception_is_reported_and_loses_nothing(launch, qapp, flats, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    app = launch(open_window(qapp)).open(flats[0]).train()
    run = app.click(app.sidebar.keep).run
    QTimer.singleShot(0, lambda: 1 / 0)
    until(app.window.notice.isVisible)
    assert "ZeroDivisionError" in says(app.window.notice) and app.settle().run is run
    assert list(recovery.folder_of_copies().glob("*.gdviz"))
    app.press(app.window.notice, "Copy the details")
    assert "Traceback" in QApplication.clipboard().text()
