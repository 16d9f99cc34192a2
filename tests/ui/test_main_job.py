import os
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from sklearn.linear_model import LinearRegression

import gdviz
from gdviz.core.solvers import SOLVERS
from gdviz.modelling.data.examples import EXAMPLES
from tests.modelling.synthetic import solvers_for
from tests.ui.by_hand import cost, descend, drawn, optimum, standardized
from tests.ui.driver import LEFT, pixel, says, until


def test_load_train_export_and_reload(app, flats, tmp_path):
    path, x, y = flats
    assert app.window.welcome.isVisible()
    app.open(path)
    assert app.sidebar.data.rows.text() == "60 of 60 rows used"
    assert "Press Train" in says(app.window.verdict)

    app.train().choose(app.tab("Descent").slices.across, "A pair of parameters")
    assert "Converged" in says(app.window.verdict)
    view, design = app.tab("Descent"), standardized(x)
    thetas = descend(design, y, [app.run.alpha] * app.run.steps.last_iteration)
    np.testing.assert_allclose(drawn(view.contour.paths.used[0]), thetas[:, 1:], atol=1e-8)
    best = cost(design, y, optimum(design, y))
    gaps = [cost(design, y, theta) - best for theta in thetas[:10]]
    np.testing.assert_allclose(10 ** drawn(view.error.curves.used[0])[:10, 1], gaps, rtol=1e-7)
    np.testing.assert_allclose(
        drawn(view.fit.rows.training.used[0]), np.column_stack([y, design @ thetas[-1]])
    )

    app.answer_with(saved=tmp_path / "model.json").click(app.sidebar.export)
    assert "Gradient descent" in app.titles[0] and "Exported model.json" in says(app.window.notice)
    expected = LinearRegression().fit(x, y).predict(x)
    np.testing.assert_allclose(
        gdviz.load_model(tmp_path / "model.json").predict(path), expected, 1e-5
    )


@pytest.mark.parametrize("solver", [name for name in solvers_for("linear") if name != "sgd"])
def test_each_solver_converges_untouched(trained, flats, solver):
    trained.choose(trained.sidebar.training.solver, SOLVERS[solver].label)
    assert trained.run.solver_name == solver and "Converged" in says(trained.window.verdict)
    best = optimum(standardized(flats[1]), flats[2])
    np.testing.assert_allclose(trained.run.steps.thetas[-1], best, rtol=1e-4)
    assert trained.sidebar.training.alpha.isVisible() == (SOLVERS[solver].auto_alpha is not None)


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=list(EXAMPLES))
def test_examples_train_untouched(app, example):
    app.menu(example.title).train()
    assert app.run.outcome == "converged"
    assert app.window.status.currentMessage() == example.credit


def test_a_quick_run_is_played_slowly_enough_to_watch(app, flats):
    app.open(flats[0]).sidebar.train.click()
    until(lambda: app.playback.playing)
    app.playback.play(0)
    app.playback.advance(1.0)
    assert 0 < app.playback.iteration < app.run.steps.last_iteration / 2
    for _ in range(100):
        app.playback.advance(0.1)
    assert not app.playback.playing and app.playback.iteration == app.run.steps.last_iteration


def test_pause_resume_and_stop(endless):
    play = endless.window.transport.buttons["play"]
    QTest.mouseClick(play, LEFT)
    paused_at = endless.playback.iteration
    assert endless.playback.paused and not endless.workspace.worker.jobs["train"].running.is_set()
    QTest.mouseClick(play, LEFT)
    until(lambda: endless.playback.iteration > paused_at)
    endless.click(endless.sidebar.stop)
    assert endless.run.outcome == "stopped" and "Stopped after" in says(endless.window.verdict)


def test_a_slow_run_offers_the_exact_solver_while_it_trains(app, tmp_path):
    x = np.random.default_rng(0).normal(size=(60_000, 20))
    table = np.column_stack([x, x[:, 0] + x[::-1, 1] > 0])
    names = ",".join([*(f"x{index}" for index in range(20)), "y"])
    np.savetxt(path := tmp_path / "tall.csv", table, "%.3f", ",", header=names, comments="")
    app.open(path).workspace.editor.change(alpha=1e-6, max_iter=10**7)
    until(lambda: "Steps are slow" in says(app.window.verdict))
    app.press(app.window.verdict, "Solve exactly")
    assert (app.run.solver_name, app.run.outcome) == ("newton", "converged")


def test_closing_in_mid_run(endless):
    endless.window.close()
    endless.reply("Discard")
    assert not endless.window.isVisible() and not endless.workspace.worker.jobs


def test_new_data_in_mid_run(endless):
    endless.window.opener.example("curve")
    until(lambda: "load" not in endless.workspace.worker.jobs)
    endless.reply("Discard")
    assert endless.run.problem.dataset.table.name == "curve.csv"
    assert len(drawn(endless.tab("Descent").error.curves.used[0])) == 1


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (None, "Cannot read"),
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "binary"),
        (b"x,y\n1,5\n2,5\n3,5\n", "constant"),
        (b"a,b\nu,v\nw,x\ny,z\n", "no usable column"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_lost(trained, tmp_path, contents, cause):
    run, path = trained.run, tmp_path / "bad.csv"
    if contents is not None:
        path.write_bytes(contents)
    trained.open(path)
    assert cause in says(trained.window.notice) and trained.run is run


@pytest.mark.parametrize(("name", "text"), [("α", "0"), ("α", "-1"), ("λ", "-2")])
def test_a_bad_number_is_named_and_nothing_is_lost(trained, name, text):
    run, sidebar = trained.run, trained.sidebar
    box = (sidebar.training.alpha if name == "α" else sidebar.model.lam).box
    before = box.text()
    trained.type(box, text)
    assert f"{name} (" in says(trained.window.notice)
    assert trained.run is run and box.text() == before


def test_alpha_steps_along_the_ladder(trained):
    box, seen = trained.sidebar.training.alpha.box, []
    trained.type(box, "0.02")
    for key in (Qt.Key.Key_Up,) * 3 + (Qt.Key.Key_Down,) * 4:
        QTest.keyClick(box, key)
        seen.append(trained.settle().run.alpha)
    assert seen == [0.03, 0.1, 0.3, 0.1, 0.03, 0.01, 0.003]


def test_hovering_gives_the_exact_cost(trained, flats):
    error, design = trained.tab("Descent").error, standardized(flats[1])
    error.canvas.scene().sigMouseMoved.emit(QPointF(pixel(error, *drawn(error.curves.used[0])[1])))
    lines = error.readout.toPlainText().splitlines()
    theta = descend(design, flats[2], [trained.run.alpha])[1]
    assert lines[1] == "iteration 1"
    assert float(lines[2].removeprefix("J = ")) == pytest.approx(cost(design, flats[2], theta))


def test_drop_paste_and_recent_files(app, flats):
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(flats[0]))])
    copy, none = Qt.DropAction.CopyAction, Qt.KeyboardModifier.NoModifier
    app.window.dropEvent(QDropEvent(QPointF(9, 9), copy, dropped, LEFT, none))
    assert app.settle().sidebar.data.name.text() == "flats.csv"

    QApplication.clipboard().setText("x\ty\n1\t2\n2\t4,5\n3\t6\n")
    app.menu("Paste a Table")
    assert app.workspace.document.study.table.column("y").numbers.tolist() == [2, 4.5, 6]

    recent = app.window.menuBar().actions()[0].menu().actions()[1].menu()
    recent.aboutToShow.emit()
    recent.actions()[0].trigger()
    assert app.settle().reply("Discard").sidebar.data.name.text() == "flats.csv"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("platform", [{}, {"QT_QPA_PLATFORM": "no-such-platform"}])
def test_without_a_display_it_says_so(platform):
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    bare = {name: value for name, value in os.environ.items() if name not in screens} | platform
    done = subprocess.run([sys.executable, "-m", "gdviz"], env=bare, capture_output=True, text=True)
    assert done.returncode == 2 and "display" in done.stderr and "Traceback" not in done.stderr
