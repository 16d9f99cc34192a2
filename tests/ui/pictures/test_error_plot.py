"""The error plot, where its numbers run out."""

import numpy as np

from gdviz.ui.plots.error import ErrorPlot
from tests.ui.by_hand import drawn


def test_a_range_far_past_a_log_scales_limits_still_paints(trained):
    plot = trained.tab("Descent").error
    plot.set_log(False, False)
    plot.view.setYRange(1e90, 2e90)
    plot.set_log(False, True)
    plot.grab()
    assert np.isfinite(plot.heads.pixels(np.ones((1, 2)))).all()


def test_a_penalty_of_zero_has_a_height_on_a_new_plot(trained, qtbot):
    workspace = trained.workspace
    workspace.editor.change(lam=1.0)
    workspace.display.show(above_optimum=False, log_y=True)
    trained.settle()
    qtbot.addWidget(plot := ErrorPlot())
    plot.show_runs(trained.run, workspace.runs.shown(), workspace.display.views)
    plot.show_iteration(np.inf)
    heights = drawn(plot.parts["penalty"])
    assert len(heights) and np.isfinite(heights).all()
