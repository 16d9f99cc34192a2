"""The longest that the event loop is held, on a tour of every view."""

import os
from functools import cache
from time import perf_counter

import numpy as np

from tests.benchmarks.job import Contest, Reading
from tests.benchmarks.window import _BUDGET, _app


def tour(app, table, features=None):
    app.open(table).discard()
    if features:
        # Each step of descent over a thousand levels reads a million numbers.
        app.workspace.editor.change(features=tuple(features), max_iter=300)
    app.settle().train().menu("α Ladder")
    show, (*_, last, target) = app.workspace.display.show, app.run.problem.dataset.table.columns
    for name in app.window.tabs.names:
        app.tab(name)
    for views in (
        *({"tab": "Model", "page": page} for page in ("coefficients", "errors", "effects")),
        {"effect": last.name},
        {"tab": "Explore", "explore": "correlations"},
        {"explore": "plot", "across": last.name, "up": target.name},
        {"tab": "Descent", "drawer": "runs"},
        {"drawer": "numbers"},
        {"drawer": "", "solid": True},
        {"solid": False},
    ):
        show(**views)
        app.settle()
    app.click(app.sidebar.model.lam.auto)


def longest(shape):
    from PySide6.QtCore import Qt, QTimer

    table, options = shape.csv, shape.options

    def on_a_tour():
        app, ticks = _app(shape.folder), []
        clock = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        clock.timeout.connect(lambda: ticks.append(perf_counter()))
        clock.start()
        tour(app, table, **options)
        clock.stop()
        return Reading(float(np.diff(ticks).max()))

    # The window stores its recent files, and the disk must not still be busy with the table.
    getattr(os, "sync", int)()
    # A second tour would find every view built.
    return Contest(cache(on_a_tour), _BUDGET)
