import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from gdviz.ui.plots.axis import Axis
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
