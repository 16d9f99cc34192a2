import numpy as np
import pyqtgraph as pg
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from gdviz.ui.plots.axis import Axis
from gdviz.ui.theme import theme
from tests.ui.driver import LEFT


def test_even_a_short_axis_has_two_ticks_to_give_its_scale(qapp):
    axis, random = Axis(pg.ViewBox(), upright=False), np.random.default_rng(0)
    for low, span in zip(random.normal(0, 9, 300), 10 ** random.uniform(-3, 3, 300), strict=True):
        ticks = axis.places(low, low + span, 150)
        assert 2 <= len(ticks) <= 5


def test_dragging_an_axis_pans_along_it_alone(trained):
    plot = trained.tab("Descent").error
    (across, up), canvas = plot.view.viewRange(), plot.canvas.viewport()
    start = plot.canvas.mapFromScene(plot.across.geometry().center())
    QTest.mousePress(canvas, LEFT, pos=start)
    QTest.mouseMove(canvas, start + QPoint(40, -40))
    QTest.mouseRelease(canvas, LEFT, pos=start + QPoint(40, -40))
    assert plot.view.viewRange()[0][0] < across[0] and plot.view.viewRange()[1] == up


@pytest.mark.parametrize(
    ("low", "high", "near"), [(0.11, 25, {"0.2", "0.5"}), (0.0009, 0.9, {"0.2", "0.5"})]
)
def test_a_log_axis_with_room_has_ticks_between_the_powers_of_ten(qapp, low, high, near):
    axis = Axis(pg.ViewBox(), upright=True)
    axis.log = True
    assert near <= set(axis.labels(axis.places(*np.log10([low, high]), 450)))
    assert all(tick == round(tick) for tick in axis.places(*np.log10([low, high]), 100))


def test_on_the_stage_the_top_label_is_whole_and_the_sidebar_is_off_the_edge(app):
    contour = app.menu("New Surface").tab("Descent").contour
    app.menu("Stage Mode").window.resize(1920, 1080)
    app.window.toggle_sidebar()
    app.settle()
    assert contour.view.sceneBoundingRect().top() > theme().metrics.capHeight() / 2 > 6
    assert app.sidebar.mapTo(app.window, QPoint()).x() >= 8


def test_predictions_fill_their_plot_once_the_run_has_ended(trained, flats):
    fit, price = trained.tab("Descent").fit, flats[2]
    for scaling in ("standard", "none"):
        trained.workspace.editor.change(scaling=scaling, max_iter=300)
        trained.settle().playback.seek(0)
        assert trained.settle() and fit.view.viewRange()[1][0] < 0
        trained.click(trained.window.transport.buttons["last"])
        weights = trained.run.reference.coordinates.weights(trained.run.steps.thetas[-1])
        shown, (low, high) = np.append(fit.preview.scores(weights), price), fit.view.viewRange()[1]
        assert 0 < low < shown.min() and shown.max() < high and np.ptp(shown) > 0.8 * (high - low)
