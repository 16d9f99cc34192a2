"""Points and the line under the mouse, drawings, and the generator, in the real window."""

import shlex

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from pytest import approx
from sklearn.linear_model import LogisticRegression

import gdviz
from gdviz.cli.main import main
from gdviz.tables.options import ReadOptions
from gdviz.ui.state.editing import history
from tests.ui.by_hand import drawn, optimum, standardized
from tests.ui.driver import LEFT, pixel, says, until


def keys(plot):
    return [key.text.replace("\N{FIGURE SPACE}", "") for key in plot.legend.keys]


def drag(app, plot, *places, each=lambda: None):
    canvas, pixels = plot.canvas.viewport(), [pixel(plot, *place) for place in places]
    QTest.mousePress(canvas, LEFT, pos=pixels[0])
    for at in pixels[1:]:
        QTest.mouseMove(canvas, at)
        app.settle()
        each()
    QTest.mouseRelease(canvas, LEFT, pos=pixels[-1])
    app.settle()


def delete(app, plot, place):
    QTest.mouseClick(plot.canvas.viewport(), Qt.MouseButton.RightButton, pos=pixel(plot, *place))
    app.settle()


def test_the_sidebar_keeps_up_with_a_drag_and_its_end(app):
    app.menu("Two classes").train().workspace.display.show(editing=True)
    fit, box, alphas = app.tab("Descent").fit, app.sidebar.training.alpha.box, set()
    x, y = (values[5] for values in fit.rows.places)

    def wait_for_the_box():
        until(lambda: float(box.text()) == app.run.alpha, seconds=10)
        alphas.add(app.run.alpha)

    drag(app, fit, (x, y), (x + 6, y + 1), (x + 6, y + 2.5), each=wait_for_the_box)
    drag(app, fit, (x + 6, y + 2.5), (x, y + 2.5), (x - 10, y + 2.5))
    assert len(alphas) == 2 and float(box.text()) == app.run.alpha not in alphas


def rows_of(app):
    table = app.run.problem.dataset.table
    return np.column_stack([table.column(name).numbers for name in ("area", "price")])


@pytest.fixture
def fit(app, flats):
    app.open(flats[0]).workspace.editor.change(target="price", features=("area",))
    return app.train().tab("Descent").fit


@pytest.fixture
def edited(app, fit):
    """With a point added, and the first one deleted."""
    app.click(fit.gestures.edit).click_plot(fit, 60, 400)
    delete(app, fit, rows_of(app)[0])
    return rows_of(app)


def test_until_edit_is_on_the_mouse_changes_no_data(app, fit):
    point = rows_of(app)[0]
    app.click_plot(fit, 60, 400)
    drag(app, fit, point, (100, 400))
    assert app.workspace.document.settings.edits is None and not app.sidebar.data.edits.isVisible()
    app.click(fit.gestures.edit)
    assert "right-click to delete" in fit.caption.text()


def test_a_dragged_point_moves_the_optimum_under_still_axes(app, fit, flats, monkeypatch):
    monkeypatch.setattr(history, "_SECONDS_BETWEEN_GESTURES", 0)
    contour, before, contents = app.tab("Descent").contour, rows_of(app), flats[0].read_bytes()
    app.click(fit.gestures.edit)
    frames = [plot.view.viewRange() for plot in (fit, contour)]

    def follows():
        x, y = rows_of(app).T
        assert drawn(contour.optimum)[0] == approx(optimum(standardized(x[:, None]), y))
        assert drawn(fit.rows.training.used[0]) == approx(rows_of(app))
        assert [plot.view.viewRange() for plot in (fit, contour)] == frames

    drag(app, fit, before[7], (100, 420), (70, 440), (50, 450), each=follows)
    assert rows_of(app)[7] == approx((50, 450), abs=3)
    assert np.delete(rows_of(app), 7, 0) == approx(np.delete(before, 7, 0))
    assert app.sidebar.data.edits.count.text() == "1 row edited"
    app.menu("Undo moving a point")
    assert rows_of(app) == approx(before) and flats[0].read_bytes() == contents


def test_edits_are_shown_saved_and_taken_back(app, flats, edited, tmp_path):
    _, x, y = flats
    assert edited[:-1, 1] == approx(y[1:]) and edited[-1] == approx((60, 400), abs=3)
    app.click_plot(app.tab("Descent").fit, 180, 200)
    assert app.sidebar.data.rows.text() == "61 of 61 rows used"
    view = app.tab("Data")
    assert (view.rows.cells.rows, view.rows.text(60, "rooms")) == (61, "")
    assert float(view.rows.text(0, "price")) == y[1] and view.edits.count.text() == "3 rows edited"
    app.answer_with(saved=tmp_path / "p.gdviz").menu("Save the Project As…")
    app.click(view.edits.take_back)
    assert view.rows.cells.rows == 60 and rows_of(app)[:, 0] == approx(x[:, 0])
    app.open(tmp_path / "p.gdviz").discard()
    assert rows_of(app)[:-1] == approx(edited)


def test_edits_are_set_aside_when_the_rows_are_read_otherwise(app, edited):
    app.window.overrides.read_again(ReadOptions(missing_values=(f"{edited[3, 1]:.10g}",)))
    assert app.settle().workspace.document.settings.edits is None
    assert "the edits" in says(app.window.notice)
    assert app.press(app.window.notice, "Undo") and rows_of(app) == approx(edited)


def test_the_command_of_an_edited_table_reads_a_saved_copy(app, edited, tmp_path):
    QApplication.clipboard().setText("as before")
    app.menu("Copy the Command")
    assert QApplication.clipboard().text() == "as before"
    app.answer_with(saved=tmp_path / "e.csv").press(app.window.notice, "Save the table")
    saved = pd.read_csv(tmp_path / "e.csv")
    assert saved[["area", "price"]].to_numpy() == approx(edited)
    command = shlex.split(QApplication.clipboard().text().replace("\\", "/"))[1:]
    assert main([*command, "--out", str(tmp_path / "m.json")]) == 0
    slope = gdviz.load_model(tmp_path / "m.json").coefficients["area"]
    assert slope == approx(np.polyfit(*edited.T, 1)[0], rel=1e-5)


def test_a_drag_ends_when_its_table_goes(app, fit):
    app.click(fit.gestures.edit)
    canvas = fit.canvas.viewport()
    QTest.mousePress(canvas, LEFT, pos=pixel(fit, *rows_of(app)[7]))
    QTest.mouseMove(canvas, pixel(fit, 100, 420))
    app.settle().menu("A noisy curve").discard()
    QTest.mouseMove(canvas, QPoint(150, 60))
    QTest.mouseRelease(canvas, LEFT, pos=QPoint(150, 60))
    assert app.settle().workspace.document.settings.edits is None and not app.trainer.error


def test_dragging_the_line_moves_the_start(app, fit):
    contour, (x, y) = app.tab("Descent").contour, rows_of(app).T
    line = np.poly1d(np.polyfit(x, y, 1))
    drag(app, fit, (x.mean(), line(x.mean())), (x.mean(), 380), (x.mean(), 400))
    assert app.playback.iteration == 0 and app.run.settings.edits is None
    assert app.run.start == approx([400, line[1] * x.std()], abs=4)
    assert tuple(contour.start.pos()) == approx(app.run.start)
    assert np.interp(x.mean(), *drawn(fit.line).T) == approx(400, abs=3)


def test_pointing_at_the_map_shows_that_line(app, fit):
    contour, x = app.tab("Descent").contour, rows_of(app)[:, 0]
    at = pixel(contour, 200, 40)
    for nudge in (1, 0):
        QTest.mouseMove(contour.canvas.viewport(), at + QPoint(nudge, 0))
    contour.canvas.scene().sigMouseMoved.emit(contour.canvas.mapToScene(at))
    xs, ys = drawn(fit.pointed_line).T
    assert fit.pointed_line.isVisible()
    assert ys == approx(200 + 40 * (xs - x.mean()) / x.std(), abs=3)
    contour.leaveEvent(None)
    assert not fit.pointed_line.isVisible()


def test_residuals_and_kept_fits_are_drawn(app, fit):
    x, y = rows_of(app).T
    app.menu("Keep the Run").workspace.editor.change(degree=3, scaling="minmax", solver=None)
    app.settle().menu("Show the Residuals")
    ends = drawn(fit.rows.residuals)[:, 1].reshape(-1, 2)
    assert ends == approx(np.column_stack([y, np.polyval(np.polyfit(x, y, 3), x)]))
    (kept,) = fit.kept_lines.used
    xs, ys = drawn(kept).T
    assert ys == approx(np.polyval(np.polyfit(x, y, 1), xs), rel=1e-5) and len(keys(fit)) == 3
    app.playback.seek(0)
    assert app.settle() and not drawn(kept)[:, 1].any()


def test_two_classes_are_drawn_from_nothing(app):
    fit = app.menu("Draw Two Classes").tab("Descent").fit
    frame = fit.view.viewRange()
    for place in ((1, 1), (2, 4), (4, 2), (7, 6)):
        assert says(app.window.verdict).startswith("Click in the right-hand") and app.run is None
        app.click_plot(fit, *place)
    app.choose(fit.gestures.added_class, "Add B")
    for place in ((8, 8), (5, 9), (9, 4), (3, 2.5), (6, 4)):
        app.click_plot(fit, *place)
    x, y = (
        np.vstack([drawn(fit.rows.training.used[0]), drawn(fit.rows.training.used[1])]),
        [0] * 4 + [1] * 5,
    )
    peer = LogisticRegression(C=np.inf, tol=1e-10).fit(x, y)
    wrong = peer.predict(x) != y
    assert drawn(fit.rows.mistakes) == approx(x[wrong]) and wrong.any()
    assert f"wrong: {wrong.sum()} of 9" in keys(fit) and fit.view.viewRange() == frame
    corner = [[frame[0][1], frame[1][0]]]
    assert fit.rows.shading.image[-1, 0] == approx(peer.predict_proba(corner)[0, 1], abs=1e-3)
    app.click(app.sidebar.data.edits.take_back)
    assert (
        app.run is None
        and not len(fit.rows.training.used[0].data)
        and fit.line.getData()[0].size == 0
    )


def test_a_drawn_line_survives_a_project(app, tmp_path):
    fit = app.menu("Draw a Line").tab("Descent").fit
    app.click_plot(fit, 2, 2).answer_with(saved=tmp_path / "p.gdviz").menu("Save the Project As…")
    app.open(tmp_path / "p.gdviz").click_plot(fit, 8, 5)
    assert np.polyfit(*drawn(fit.line).T, 1) == approx([0.5, 1], abs=0.15)


def test_the_generator_makes_what_is_typed(app):
    fit, section = app.menu("Generate Data").tab("Descent").fit, app.sidebar.generator
    app.type(section.noise, "0.1")
    app.type(section.function, "2x^2 +")
    assert "must follow" in section.mistake.text() and section.mistake.isVisible()
    app.type(section.function, "2x^2").type(section.rows, "400")
    x, y = drawn(fit.rows.training.used[0]).T
    assert len(x) == 400 and np.std(y - 2 * x**2) == approx(0.1, rel=0.15)
    xs, ys = drawn(fit.truth.curve).T
    assert ys == approx(2 * xs**2) and "synthetic" in fit.title.text()
    app.click(fit.resample)
    assert len(drawn(fit.truth.fits)) == 50 * len(drawn(fit.truth.mean))
    assert "noise² 0.01 " in fit.caption.text()
    app.type(section.function, "log(x)")
    assert app.sidebar.data.rows.text() == "200 of 400 rows used"
    assert not app.menu("House prices").discard().sidebar.generator.isVisible()


def test_resampled_curves_leave_nothing_of_the_last_function(app):
    fit = app.menu("Generate Data").tab("Descent").fit
    app.click(fit.resample)
    fit.canvas.grab()
    app.type(app.sidebar.generator.function, "log x")
    shown, mode = fit.canvas.grab().toImage(), fit.truth.fits.cacheMode()
    fit.truth.fits.setCacheMode(type(mode).NoCache)
    fit.truth.fits.setCacheMode(mode)
    assert shown == fit.canvas.grab().toImage()


def test_kept_runs_on_other_rows_are_told_apart(app):
    fit = app.menu("Generate Data").menu("Keep the Run").tab("Descent").fit
    app.type(app.sidebar.generator.seed, "7")
    assert keys(fit)[:2] == ["seed 0", "seed 7"]
