"""Nothing that the user made or asked for is dropped without a word."""

import gc
import threading
import weakref

import pytest
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QApplication

from gdviz.modelling.advice.verdict import explain
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.tables.reading import read_table
from gdviz.ui.actions import exporting, scoring
from tests.ui.driver import says, until


@pytest.fixture
def keeping(trained):
    """A kept run whose columns a wrong separator takes away."""
    trained.workspace.editor.change(target="area", features=("rooms",))
    return trained.settle().click(trained.sidebar.keep)


@pytest.fixture
def gate(monkeypatch):
    """Scoring and exporting wait until this is set."""
    opened = threading.Event()
    for module, name in ((scoring, "score_file"), (exporting, "export")):

        def waiting(*arguments, real=getattr(module, name), **keywords):  # noqa: B008
            assert opened.wait(60)
            return real(*arguments, **keywords)

        monkeypatch.setattr(module, name, waiting)
    yield opened
    opened.set()


def override(app, separator):
    return app.choose(app.tab("Data").reading.choices["separator"], separator)


def living(tables):
    # A running event loop would do this.
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    return sum(table() is not None for table in tables)


@pytest.mark.parametrize("way", ["table", "example", "lesson", "paste", "project"])
def test_opening_asks_before_it_drops_a_changed_setting(app, launch, flats, tmp_path, way):
    launch().open(flats[0]).answer_with(saved=tmp_path / "p.gdviz").menu("Save the Project")
    QApplication.clipboard().setText("x\ty\n1\t2\n2\t5\n3\t5.5\n")
    replace = {
        "table": lambda: app.open(flats[0]),
        "example": lambda: app.menu("A noisy curve"),
        "lesson": lambda: app.menu("Why scale"),
        "paste": lambda: app.menu("Paste a Table"),
        "project": lambda: app.open(tmp_path / "p.gdviz"),
    }[way]
    app.open(flats[0]).type(app.sidebar.model.lam.box, "7")
    assert replace().reply("Cancel").run.problem.lam == 7
    assert replace().reply("Discard").run.problem.lam == 0


def test_a_run_kept_during_a_load_is_asked_about(trained, launch, tmp_path):
    trained.window.opener.example("curve")
    trained.sidebar.keep.click()
    trained.settle().answer_with(saved=tmp_path / "p.gdviz").reply("Save")
    assert "curve" in trained.window.windowTitle()
    assert len(launch().open(tmp_path / "p.gdviz").workspace.document.kept) == 1


def test_a_run_kept_during_the_save_is_asked_about_too(trained, tmp_path):
    trained.type(trained.sidebar.model.lam.box, "7").menu("A noisy curve")
    QTimer.singleShot(0, trained.sidebar.keep.click)
    trained.answer_with(saved=tmp_path / "p.gdviz").reply("Save")
    assert len(trained.reply("Cancel").workspace.document.kept) == 1


def test_a_run_kept_during_an_override_stays(trained):
    trained.tab("Data").reading.choices["separator"].setCurrentText("comma")
    trained.sidebar.keep.click()
    (kept,) = trained.settle().workspace.document.kept
    assert kept.run.problem.dataset.table.options.separator == ","


def test_undo_takes_back_a_wrong_override_and_what_followed(keeping):
    before, cost = keeping.workspace.document.settings, keeping.run.final_cost
    assert not override(keeping, "pipe").workspace.document.kept
    keeping.type(keeping.sidebar.model.lam.box, "3")
    keeping.menu("Undo change of penalty λ").menu("Undo change of reading")
    (kept,) = keeping.workspace.document.kept
    assert (keeping.workspace.document.settings, kept.run.final_cost) == (before, cost)
    assert keeping.tab("Data").reading.choices["separator"].currentText() == "Auto: comma"

    assert not keeping.menu("Undo keeping a run").workspace.document.kept
    assert keeping.menu("Redo keeping a run").workspace.document.kept[0].run.final_cost == cost
    assert (
        keeping.menu("Redo change of reading").workspace.document.study.table.options.separator
        == "|"
    )


def test_the_right_override_brings_kept_runs_back_even_after_an_edit(keeping):
    cost = keeping.run.final_cost
    override(keeping, "pipe").type(keeping.sidebar.model.lam.box, "3")
    assert [kept.run.final_cost for kept in override(keeping, "comma").workspace.document.kept] == [
        cost
    ]


def test_undo_holds_no_table_but_the_one_on_show(keeping):
    tables = []
    for separator in ("comma", "pipe", "comma"):
        tables.append(weakref.ref(override(keeping, separator).workspace.document.study.table))
    assert living(tables) == 1


def test_a_table_is_let_go_after_keeping_a_run_and_dragging(app, flats):
    tables, slider = [], app.sidebar.training.alpha.slider
    app.open(flats[0])
    for _ in range(3):
        tables.append(weakref.ref(app.workspace.document.study.table))
        app.train().click(app.sidebar.keep)
        for notch in (400, 410, 420):
            slider.setValue(notch)
        app.settle().open(flats[0]).reply("Discard")
    assert living(tables) == 0


def test_rows_are_freed_without_waiting_for_the_garbage_collector(flats):
    gc.collect()
    gc.disable()
    try:
        study = Study(read_table(flats[0]))
        run = study.run(Settings(solver="gd", max_iter=3))
        assert "steps" in explain(run)
        numbers = weakref.ref(study.table.column("area").numbers)
        del study, run
        assert numbers() is None
    finally:
        gc.enable()


def test_no_view_holds_the_last_table(trained):
    table = weakref.ref(trained.workspace.document.study.table)
    trained.menu("α Ladder").menu("Table of Runs").menu("Step in Numbers")
    for name in trained.window.tabs.names:
        trained.tab(name)
    trained.menu("A noisy curve").reply("Discard")
    assert living([table]) == 0


def test_idle_threads_end_and_work_goes_on(trained):
    trained.tab("Model")
    until(lambda: not any(t.name.startswith("gdviz-window") for t in threading.enumerate()), 20)
    assert trained.type(trained.sidebar.model.lam.box, "7").run.problem.lam == 7


def test_a_drag_undoes_as_one(trained, monkeypatch):
    monkeypatch.setattr("gdviz.ui.state.editing.history._SECONDS_BETWEEN_GESTURES", 1000)
    for notch in (400, 410, 420):
        trained.sidebar.training.alpha.slider.setValue(notch)
    assert (
        trained.settle().menu("Undo change of step size α").workspace.document.settings.alpha
        == "auto"
    )


def test_playing_draws_fewer_frames_only_while_a_file_is_written(trained, flats, tmp_path, gate):
    frames = trained.playback.findChild(QTimer)
    usual = frames.interval()
    trained.answer_with(flats[0], tmp_path / "scored.csv").tab("Predict").score.click()
    assert frames.interval() > 10 * usual
    gate.set()
    assert trained.settle() and frames.interval() == usual


def test_a_second_file_waits_for_the_first(trained, flats, tmp_path, gate):
    view, out = trained.tab("Predict"), tmp_path / "out"
    out.mkdir()
    for name in "abc":
        trained.answer_with(flats[0], out / f"{name}.csv")
        view.score.click()
        trained.answer_with(saved=out / f"{name}.json").sidebar.export.click()
        trained.answer_with(saved=out / f"{name}.gdviz").window.projects.save_as()
        trained.answer_with(saved=out / f"{name}.gif").window.animate()
    gate.set()
    trained.settle()
    endings = ("csv", "gdviz", "gif", "json")
    assert sorted(p.name for p in out.iterdir()) == [f"{n}.{e}" for n in "abc" for e in endings]


@pytest.fixture
def closing(trained, flats, tmp_path, gate):
    """Asked to close while it scores a file."""
    trained.answer_with(flats[0], tmp_path / "scored.csv").tab("Predict").score.click()
    trained.window.close()
    assert trained.window.isVisible() and "scored.csv" in trained.question.text()
    return trained


def test_closing_waits_for_a_file(closing, gate, tmp_path):
    gate.set()
    until(lambda: not closing.window.isVisible())
    assert len((tmp_path / "scored.csv").read_text().splitlines()) == 61


def test_closing_is_called_off_if_the_file_fails(closing, gate, flats):
    flats[0].unlink()
    gate.set()
    assert "flats.csv" in says(closing.settle().window.notice) and closing.window.isVisible()


def test_closing_can_be_called_off(closing, gate, tmp_path):
    closing.question.reject()
    gate.set()
    assert closing.settle().window.isVisible() and (tmp_path / "scored.csv").exists()


def test_closing_need_not_wait(closing, gate, tmp_path):
    closing.workspace.worker.busy_changed.connect(gate.set)
    assert not closing.reply("Abort").window.isVisible()
    assert not (tmp_path / "scored.csv").exists()
