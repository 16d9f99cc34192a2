"""The fit plot and the residual plots of tables that are too large for a dot each."""

import numpy as np
import pandas as pd
from pytest import approx
from sklearn.linear_model import LinearRegression, LogisticRegression

from gdviz.modelling.display.exploring.chart import Pick
from tests.ui.by_hand import drawn
from tests.ui.driver import until
from tests.ui.pages import page

COUNT = 40_000


def gems(width):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.lognormal(0, 0.5, (COUNT, width)).round(3)).add_prefix("x")
    return frame.assign(y=(frame.sum(axis=1) + random.normal(0, 0.3, COUNT)).round(3))


def keys(plot):
    return [key.text.replace("\N{FIGURE SPACE}", "") for key in plot.legend.keys]


def test_the_fit_plot_has_every_row_the_extremes_and_the_selection(app, opened):
    frame = gems(1)
    fit = opened(frame).train().tab("Descent").fit
    layer, ((_, right), (_, top)) = fit.every_row.layer, fit.view.viewRange()
    assert layer.drawn.total == COUNT and keys(fit) == ["all 40,000 rows"]
    assert right > frame.x0.max() and top > frame.y.max()
    app.workspace.selection.select(Pick(np.array([3, 39_999])))
    assert app.settle() and layer.selected.dots == approx(frame.iloc[[3, 39_999]].to_numpy())
    before = layer.drawn
    app.playback.play(0)
    until(lambda: app.playback.iteration > 0)
    assert layer.drawn is before


def test_an_outlier_that_the_sample_lacks_can_be_dragged(app, opened):
    frame = gems(1)
    fit = opened(frame).tab("Descent").fit
    x, y = frame.iloc[row := frame.x0.idxmax()]
    assert row not in fit.preview.table_rows
    app.click(fit.gestures.edit).drag_plot(fit, (x, y), (x, 1))
    assert [moved for moved, _ in app.workspace.document.settings.edits.moved] == [row]


def test_rows_that_move_with_theta_are_all_drawn_once_it_rests(app, opened):
    frame = gems(3)
    fit = opened(frame).train().tab("Descent").fit
    assert keys(fit) == ["all 40,000 rows"]
    x, y = frame.drop(columns="y"), frame.y
    assert fit.every_row.layer.rows.ys == approx(LinearRegression().fit(x, y).predict(x), abs=1e-3)
    app.playback.seek(1)
    assert keys(fit) == ["800 of 40,000 rows"] and fit.rows.training.used[0].isVisible()


def test_a_small_tables_selection_is_drawn_over_its_dots(trained, flats):
    fit = trained.tab("Descent").fit
    trained.workspace.selection.select(Pick(np.array([7])))
    assert fit.every_row.layer.selected.dots == approx(drawn(fit.rows.training.used[0])[[7]])


def test_the_boundary_and_the_mistakes_follow_the_threshold(app, opened):
    frame = gems(2)
    x, y = frame[["x0", "x1"]].to_numpy(), (frame.y > 2.2).astype(int)
    opened(frame.assign(y=y)).workspace.editor.change(solver=None)
    fit, peer = app.train().tab("Descent").fit, LogisticRegression(C=np.inf, tol=1e-10).fit(x, y)
    points = fit.every_row.layer.rows
    app.workspace.editor.change(threshold=0.2)
    assert not app.workspace.worker.jobs.keys() - {"verdict"}
    app.settle()
    line = drawn(fit.line)
    assert peer.predict_proba(line[np.isfinite(line[:, 0])])[:, 1] == approx(0.2, abs=1e-3)
    wrong = ((peer.predict_proba(x)[:, 1] >= 0.2) != y).sum()
    assert keys(fit)[-2:] == [f"wrong: {wrong:,} of 40,000", "boundary at probability 0.2"]
    assert fit.every_row.layer.rows is points


def test_the_worst_residuals_are_selected_and_excluded_in_the_model_tab(app, opened):
    frame = gems(2)
    frame.loc[[5, 30_000], "y"] += 10
    opened(frame).workspace.editor.change(solver=None, holdout=0.2)
    fit, residuals, _ = page(app, "Errors").residuals.plots
    assert fit.layer.drawn.total == residuals.layer.drawn.total == COUNT
    (left, right), (_, top) = residuals.view.viewRange()
    app.drag_plot(residuals, (left, 5), (right, top))
    assert sorted(fit.layer.selected.dots[:, 0]) == approx(sorted(frame.y[[5, 30_000]]))
    app.click(app.window.rows.exclude)
    assert np.setdiff1d(np.arange(COUNT), residuals.chart.rows.rows).tolist() == [5, 30_000]
    assert residuals.chart.rows.ys.max() < 2
