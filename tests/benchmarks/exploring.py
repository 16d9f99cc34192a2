"""Redrawing Explore's plot of every row."""

from functools import partial

import numpy as np

from tests.benchmarks.job import Contest, Reading
from tests.benchmarks.window import _BUDGET, _opened, _painted


def _redraw(shape):
    """The median time from choosing another column until its scatter and trend are painted."""
    app, times = _opened(shape), []
    plot, show = app.tab("Explore").plot, app.workspace.display.show
    *names, target = (column.name for column in app.workspace.document.study.table.columns)
    show(explore="plot", across=names[0], up=target)
    for name in names[1:12]:
        before = app.settle() and plot.chart
        act = partial(show, across=name)
        times.append(_painted(app, act, lambda before=before: plot.chart is not before))
    return Reading(float(np.median(times)))


def redraw(shape):
    return Contest(partial(_redraw, shape), _BUDGET)
