"""Dragging a point in the fit plot, with the contours, the optimum and the path following."""

from time import perf_counter

import numpy as np

from tests.benchmarks.job import Contest, Reading
from tests.benchmarks.window import _app

_SECONDS, _MOVES_PER_SECOND = 1.5, 125
frame_budget = {"a frame at 30 a second": lambda: Reading(1 / 30)}


def seconds_per_frame(app, plot, place, whole=True):
    """Between paintings of the contours of new runs, under a mouse that never rests.

    With `whole`, a run counts only if it has ended.
    """
    from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer
    from PySide6.QtTest import QTest

    from tests.ui.driver import LEFT, pixel, until

    view, painted = app.tab("Descent"), {}

    class Watcher(QObject):
        def eventFilter(self, watched, event):
            run = view.contour.cost_map.run
            drawn = view.contour.bands.contours
            # Dragging the start leaves the contours as they are.
            fresh = plot is view.contour or drawn is not last[0]
            if event.type() == QEvent.Type.Paint and (run.outcome or not whole) and fresh:
                painted.setdefault(run, perf_counter())
                last[0] = drawn
            return False

    last, watcher, canvas = [None], Watcher(), plot.canvas.viewport()
    start = pixel(plot, *place)

    def move():
        turn = 5 * perf_counter()
        QTest.mouseMove(canvas, start + QPoint(int(40 * np.cos(turn)), int(30 * np.sin(turn))))

    view.contour.canvas.viewport().installEventFilter(watcher)
    mouse = QTimer(interval=1000 // _MOVES_PER_SECOND, timerType=Qt.TimerType.PreciseTimer)
    mouse.timeout.connect(move)
    QTest.mousePress(canvas, LEFT, pos=start)
    mouse.start()
    due = perf_counter() + _SECONDS
    until(lambda: perf_counter() > due)
    mouse.stop()
    QTest.mouseRelease(canvas, LEFT, pos=start)
    view.contour.canvas.viewport().removeEventFilter(watcher)
    app.settle().workspace.document.history.undo()
    app.settle()
    return Reading(_SECONDS / max(len(painted), 1))


def _drag(example, **settings):
    def job(shape):
        app = _app(shape.folder).menu(example).discard()
        app.workspace.editor.change(**settings)
        app.train().workspace.display.show(editing=True)
        fit = app.tab("Descent").fit
        place = [values[5] for values in fit.rows.places]
        return Contest(lambda: seconds_per_frame(app, fit, place), frame_budget)

    return job


point = _drag("House prices", features=("area",))
point_of_a_class = _drag("Two classes", lam=0.0)
