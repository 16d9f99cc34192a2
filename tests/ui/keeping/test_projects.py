import os
import shutil
import stat
import sys

import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from gdviz.modelling.data import source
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
    assert (one.workspace.document.settings, one.workspace.display.views) == (
        other.workspace.document.settings,
        other.workspace.display.views,
    )
    pairs = zip(*(app.tab("Descent").contour.paths.used for app in (one, other)), strict=True)
    assert [np.array_equal(drawn(a), drawn(b)) for a, b in pairs] == [True, True]
    assert one.playback.iteration == other.playback.iteration == 6


def test_a_project_opens_whole_without_its_table(working, launch, flats, tmp_path):
    working.answer_with(saved=tmp_path / "lecture").menu("Save the Project")
    assert not working.workspace.project.unsaved
    flats[0].unlink()
    student = launch().open(tmp_path / "lecture.gdviz")
    assert_same_work(working, student)
    assert not student.workspace.project.unsaved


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
    assert app.press(app.window.notice, "Train again").run.problem.dataset.training.count == 61


@pytest.fixture
def linked(launch, flats, tmp_path, monkeypatch):
    """A kept run on a table too large to embed, and dialogs that answer p.gdviz."""
    monkeypatch.setattr(source, "LARGEST_EMBEDDED", 100)
    app = launch().open(flats[0]).train()
    return app.click(app.sidebar.keep).answer_with(tmp_path / "moved.csv", tmp_path / "p.gdviz")


@pytest.mark.parametrize("saved_before", [False, True])
def test_saving_asks_for_a_linked_table_that_moved(linked, launch, flats, tmp_path, saved_before):
    if saved_before:
        linked.menu("Save the Project")
    flats[0].rename(tmp_path / "moved.csv")
    linked.type(linked.sidebar.model.lam.box, "2").menu("Save the Project")
    assert "is gone" in says(linked.window.notice) and linked.workspace.project.unsaved
    linked.press(linked.window.notice, "Find the table")
    app = launch().open(tmp_path / "p.gdviz")
    assert (app.run.problem.lam, len(app.workspace.document.kept)) == (2, 1)


def test_saving_offers_to_train_on_a_linked_table_that_changed(linked, launch, flats, tmp_path):
    flats[0].write_text(flats[0].read_text() + "100,2,300\n")
    assert "has changed" in says(linked.menu("Save the Project").window.notice)
    assert not (tmp_path / "p.gdviz").exists()
    linked.press(linked.window.notice, "Train again")
    assert launch().open(tmp_path / "p.gdviz").run.problem.dataset.training.count == 61


def test_work_can_be_saved_without_its_linked_table(linked, launch, flats, tmp_path):
    flats[0].rename(tmp_path / "away.csv")
    linked.window.recovery.keep_copy()
    linked.menu("Save the Project").press(linked.window.notice, "Save without")
    assert list(recovery.folder_of_copies().glob("*.copy"))
    (tmp_path / "away.csv").rename(flats[0])
    app = launch().open(tmp_path / "p.gdviz")
    assert app.press(app.window.notice, "Train again").run.final_cost == linked.run.final_cost


def test_a_linked_table_that_was_only_touched_is_still_the_same(linked, launch, flats, tmp_path):
    linked.menu("Save the Project").type(linked.sidebar.model.lam.box, "2")
    os.utime(flats[0], (1e9, 1e9))
    assert not linked.menu("Save the Project").workspace.project.unsaved
    assert launch().open(tmp_path / "p.gdviz").run.problem.lam == 2


def test_a_renamed_column_sets_aside_only_the_runs_that_name_it(linked, launch, flats, tmp_path):
    linked.edit(linked.tab("Data").columns, 1, "Kind ✎", "category")
    linked.edit(linked.tab("Data").columns, 1, "Kind ✎", "number")
    linked.workspace.editor.change(features=("area", "rooms"), lam=3.0)
    linked.settle().click(linked.sidebar.keep).menu("Save the Project")
    original = flats[0].read_text()
    flats[0].write_text(original.replace("rooms", "bedrooms"))
    app = launch().open(tmp_path / "p.gdviz")
    app.press(app.window.notice, "Train again")
    assert "1 kept run" in says(app.window.notice) and len(app.workspace.document.kept) == 1
    assert (app.run.problem.dataset.term_names, app.run.problem.lam) == (("area",), 3)

    app.menu("Save the Project")
    flats[0].write_text(original)
    app.open(tmp_path / "p.gdviz").press(app.window.notice, "Train again")
    assert [k.run.final_cost for k in app.workspace.document.kept] == [
        k.run.final_cost for k in linked.workspace.document.kept
    ]


@pytest.mark.parametrize(("choice", "kept_in_shared"), [("Save as", 2), ("Replace it", 1)])
def test_a_save_never_erases_another_windows(working, launch, tmp_path, choice, kept_in_shared):
    shared = tmp_path / "p.gdviz"
    working.answer_with(saved=shared).menu("Save the Project")
    other = launch().open(shared)
    working.click(working.sidebar.keep).menu("Save the Project")
    other.type(other.sidebar.model.lam.box, "2").menu("Save the Project")
    assert "another window" in says(other.window.notice) and other.workspace.project.unsaved
    assert len(launch().open(shared).workspace.document.kept) == 2
    other.answer_with(saved=tmp_path / "mine.gdviz").press(other.window.notice, choice)
    assert not other.workspace.project.unsaved
    assert len(launch().open(shared).workspace.document.kept) == kept_in_shared


def test_a_save_does_not_mistake_the_last_for_another_windows(working, tmp_path):
    working.answer_with(saved=tmp_path / "p.gdviz").menu("Save the Project")
    for lam in (1.0, 2.0, 3.0):
        working.workspace.editor.change(lam=lam)
        working.window.projects.save()
    assert not says(working.settle().window.notice) and not working.workspace.project.unsaved


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_crash_copies_are_private(launch, flats):
    folder = recovery.folder_of_copies()
    folder.mkdir(0o755, parents=True)
    app = launch().open(flats[0]).train()
    app.click(app.sidebar.keep).window.recovery.keep_copy()
    app.settle()
    paths = [folder, *folder.glob("*.copy"), *folder.glob("*/"), *folder.glob("*/*")]
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in paths}
    assert len(paths) > 4 and modes == {(True, 0o700), (False, 0o600)}


def test_undo_and_redo(trained):
    trained.choose(trained.sidebar.model.scaling, "No scaling").menu("Undo change of scaling")
    assert trained.run.problem.scaling == "standard" and not trained.workspace.project.unsaved
    assert trained.sidebar.model.scaling.currentText() == "Standardization"
    assert trained.menu("Redo change of scaling").run.problem.scaling == "none"


def test_unsaved_work_is_asked_about(working, tmp_path):
    working.menu("A noisy curve").reply("Cancel")
    assert working.workspace.document.kept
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
    assert not launch().window.notice.isVisible()
    (copy,) = recovery.folder_of_copies().glob("*.copy")
    # A window that has died leaves its copy with no live lock.
    shutil.copy(copy, copy.with_stem("dead"))
    shutil.copytree(copy.with_suffix(""), copy.with_name("dead"))
    shutil.copytree(copy.with_suffix(""), copy.with_name("unfinished"))
    app = launch()
    assert "unsaved work on flats.csv" in says(app.window.notice)
    app.press(app.window.notice, "Restore")
    assert_same_work(working, app)
    assert app.workspace.project.unsaved and not copy.with_stem("dead").exists()
    assert len(list(copy.parent.glob("*.copy"))) == 2
    for each in (app, working):
        each.window.discard_and_close()
    assert {path.suffix for path in copy.parent.iterdir()} <= {".lock"}


def test_the_copy_of_an_earlier_release_is_offered_too(working, launch):
    left = recovery.folder_of_copies() / "dead.gdviz"
    working.answer_with(saved=left).menu("Save the Project")
    app = launch()
    assert_same_work(working, app.press(app.window.notice, "Restore"))
    assert not left.exists()


def test_saving_removes_the_copy(working, tmp_path):
    working.window.recovery.keep_copy()
    assert working.settle() and list(recovery.folder_of_copies().glob("*/*"))
    working.answer_with(saved=tmp_path / "p").menu("Save the Project").window.recovery.keep_copy()
    working.settle()
    assert [path.suffix for path in recovery.folder_of_copies().iterdir()] == [".lock"]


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
    assert list(recovery.folder_of_copies().glob("*.copy"))
    app.press(app.window.notice, "Copy the details")
    assert "Traceback" in QApplication.clipboard().text()
