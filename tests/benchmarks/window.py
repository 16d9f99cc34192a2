"""Jobs through the window, at 1920×1080. It is drawn offscreen unless told otherwise, as in

QT_QPA_PLATFORM=xcb xvfb-run -a -s "-screen 0 1920x1080x24" python -m tests.benchmarks
"""

import atexit
import gc
import os
import sys
from functools import cache, partial
from pathlib import Path
from time import perf_counter

import numpy as np

from tests.benchmarks.commands import process
from tests.benchmarks.job import Contest, Reading
from tests.benchmarks.shapes import SHAPES, Shape

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

_BUDGET = {"the budget": lambda: Reading(0.1)}
_PAINT_AND_LEAVE = "app.processEvents(); window.repaint(); import os; os._exit(0)"
_BARE = f"""
from PySide6.QtWidgets import QApplication
import pyqtgraph
app = QApplication([])
window = pyqtgraph.PlotWidget()
window.plot([0, 1]); window.resize(1280, 720); window.show()
{_PAINT_AND_LEAVE}
"""
_OURS = f"""
import sys, gdviz.cli.main
from PySide6.QtWidgets import QApplication
def once(app):
    (window,) = [widget for widget in app.topLevelWidgets() if widget.isVisible()]
    {_PAINT_AND_LEAVE}
QApplication.exec = once
gdviz.cli.main.main([])
"""


@cache
def _app(folder):
    from PySide6.QtWidgets import QApplication

    from gdviz.ui.app import open_window
    from tests.ui.driver import Driver, isolate

    application = QApplication([])
    isolate(folder)
    app, sys.excepthook = Driver(open_window(application)), sys.__excepthook__
    app.window.setGeometry(0, 0, 1920, 1080)
    app.settle()
    gc.freeze()
    atexit.register(app.close)
    return app


def _opened(shape):
    app = _app(shape.folder)
    return app.open(shape.csv).discard()


def _with_100_rows(job, shape):
    few = Shape(shape.name, SHAPES["small"][0], shape.features, shape.folder)
    return Contest(partial(job, shape), {"gdviz at 100 rows": partial(job, few)})


def _painted(app, act, ready=lambda: True):
    """Seconds from an action until its result is on the screen."""
    from PySide6.QtWidgets import QApplication

    from tests.ui.driver import until

    started = perf_counter()
    act()
    until(ready)
    # A view redraws on one turn of the event loop. The next paints it, and waits for the display.
    QApplication.processEvents()
    QApplication.sync()
    return perf_counter() - started


def start(shape):
    ours, bare = (process(shape, sys.executable, "-c", code) for code in (_OURS, _BARE))
    return Contest(ours, {"a bare pyqtgraph window": bare})


def _contours(shape):
    """Opens the table as usual, except that it is already read."""
    from gdviz.ui.actions.loading import Loader, Request

    app = _opened(shape)
    workspace, plot, before = app.workspace, app.tab("Descent").contour, app.run
    source, table = workspace.document.source, workspace.document.study.table
    source.read = lambda *_: table
    load = partial(Loader(app.window, workspace, app.window.projects).load, Request(lambda: source))
    return Reading(_painted(app, load, lambda: app.run is not before and plot.bands.contours))


def contours(shape):
    """From 100,000 loaded rows to drawn contours."""
    return _with_100_rows(
        _contours, Shape(shape.name, shape.rows // 10, shape.features, shape.folder)
    )


def _drag(shape):
    app, times = _opened(shape).train(), []
    slider = app.sidebar.training.alpha.slider
    for notch in range(600, 720, 4):
        app.settle()
        act, before = partial(slider.setValue, notch), app.run
        times.append(
            _painted(app, act, lambda before=before: app.run is not before and app.run.outcome)
        )
    return Reading(float(np.median(times)))


def drag_alpha(shape):
    return _with_100_rows(_drag, shape)


def _frame_times(app, count=60, prepare=lambda index: None):
    """The times to move the playhead and paint, with 8 ms between frames."""
    from tests.ui.driver import until

    def move(share):
        app.playback.position = float(share * length)
        app.playback.moved.emit()

    length, times = app.playback.length(), []
    for index, share in enumerate(np.linspace(0.3, 1, count)):
        prepare(index)
        due = perf_counter() + 1 / 120
        until(lambda due=due: perf_counter() > due)
        times.append(_painted(app, partial(move, share)))
    return np.array(times)


def _95th(times):
    return Reading(float(np.percentile(times, 95)))


def _frames(app):
    return _95th(_frame_times(app))


def _long_run(shape, steps):
    from tests.ui.driver import until

    app = _opened(shape)
    app.workspace.editor.change(alpha=1e-7, max_iter=steps)
    until(lambda: app.run.steps.last_iteration > 20_000)
    return app


def frame_while_training(shape):
    """Training is paused for every other frame, so that both sides meet the same noise."""
    app = _long_run(shape, 10**8)
    app.playback.close()
    times = _frame_times(app, 600, lambda index: app.workspace.worker.hold("train", index % 2 == 1))
    app.trainer.stop()
    return Contest(partial(_95th, times[::2]), {"an idle frame": partial(_95th, times[1::2])})


def scrub(shape):
    app = _long_run(shape, 10**6).settle()
    return Contest(partial(_frames, app), {"a frame at 60 a second": lambda: Reading(1 / 60)})


def twenty_runs(shape):
    app = _opened(shape)
    for alpha in np.geomspace(0.003, 0.2, 20):
        app.workspace.editor.change(alpha=float(alpha))
        app.settle().workspace.runs.keep()
    return Contest(partial(_frames, app), {"a frame at 30 a second": lambda: Reading(1 / 30)})


def _compare(shape):
    app, started = _opened(shape), perf_counter()
    app.menu("α Ladder").menu("Solver Race").tab("Scalings")
    return Reading(perf_counter() - started)


def comparisons(shape):
    return _with_100_rows(_compare, shape)


def project(shape):
    # A save waits for the disk, which must not still be busy with the other jobs' files.
    _ = shape.csv
    getattr(os, "sync", int)()

    def save_and_open():
        app, path = _opened(shape).menu("α Ladder"), shape.folder / "project.gdviz"
        started = perf_counter()
        app.answer_with(saved=path).menu("Save the Project As…").open(path)
        return Reading(perf_counter() - started)

    return Contest(save_and_open, {"opening its CSV": lambda: _opened(shape)})


def stop(shape):
    def stopping():
        app = _long_run(shape, 10**8)
        return Reading(_painted(app, app.sidebar.stop.click, lambda: app.run.outcome))

    return Contest(stopping, _BUDGET)


def crash_copy(shape):
    """All that is written while 30 runs are kept, with a copy after each."""
    from gdviz.ui.actions import recovery

    saved = shape.folder / "kept.gdviz"

    def keep_runs():
        app, written = _opened(shape).train(), {}
        for index in range(30):
            app.workspace.editor.change(alpha=1e-6 * (index + 1), max_iter=5000)
            app.settle().workspace.runs.keep()
            app.window.recovery.keep_copy()
            app.settle()
            for file in filter(Path.is_file, recovery.folder_of_copies().rglob("*")):
                written[file, file.stat().st_mtime_ns] = file.stat().st_size
        app.answer_with(saved=saved).menu("Save the Project As…")
        return Reading(sum(written.values()) / 1e6, "MB")

    once = {"the project, saved once": lambda: Reading(saved.stat().st_size / 1e6, "MB")}
    return Contest(cache(keep_runs), once)
