"""The Overfitting and Model views, against scikit-learn and the verdict."""

import re

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import learning_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gdviz.core.evaluation.validation import assign_folds
from gdviz.modelling.display.error_curves import against_lambda, against_rows, row_order
from gdviz.modelling.settings import Settings
from gdviz.support.progress import silent
from tests.modelling.synthetic import study_of
from tests.ui.by_hand import drawn
from tests.ui.driver import says, until
from tests.ui.pages import coefficients, page


def in_view(plot, *items):
    points, (xs, ys) = np.vstack([drawn(item) for item in items]), plot.view.viewRange()
    return ((points > [xs[0], ys[0]]) & (points < [xs[1], ys[1]])).all()


def keys(plot):
    return [key.text for key in plot.legend.keys]


def cross_validated(app):
    return float(re.search(r"RMSE ([\d.]+) cross", says(app.window.verdict))[1])


@pytest.fixture
def overfitted(app):
    app.menu("A noisy curve").workspace.editor.change(degree=12, solver=None)
    return app.tab("Overfitting")


def test_nothing_is_cut_off_and_zero_has_a_place(app, overfitted):
    errors, paths = overfitted.errors, overfitted.paths
    assert in_view(errors, errors.validation, errors.training, errors.at_zero)
    assert in_view(paths, *paths.paths.used, paths.at_zero)
    for plot in (errors, paths):
        zero, axis = drawn(plot.at_zero)[0, 0], plot.across
        assert axis.ticks[0] == (zero, "0")
        assert plot.marker.value() == zero and "now: λ = 0" in keys(plot)
    # Each tick of the coefficients' axis is where its label says.
    axis = paths.up
    ticks = axis.places(*paths.view.viewRange()[1], 400)
    labels = [float(text.replace(",", "")) for text in axis.labels(ticks)]
    assert len(labels) > 4 and axis.place(np.array(labels)) == approx(ticks)
    heights = np.sort(drawn(paths.at_zero)[:, 1])
    assert heights == approx(np.sort(axis.place(app.run.steps.thetas[-1][1:])), rel=1e-5)


def test_the_curves_give_the_verdicts_error(app, overfitted):
    errors = overfitted.errors
    assert 10 ** drawn(errors.at_zero)[1, 1] == approx(cross_validated(app), rel=1e-3)
    app.click(overfitted.best)
    assert 10 ** drawn(errors.choices)[0, 1] == approx(cross_validated(app), rel=1e-3)
    assert 10 ** errors.marker.value() == approx(app.run.problem.lam)
    app.choose(overfitted.search, "Learning curve")
    assert 10 ** drawn(errors.validation)[-1, 1] == approx(cross_validated(app), rel=1e-3)
    app.choose(overfitted.search, "Against λ").click_plot(errors, *drawn(errors.at_zero)[1])
    assert app.run.problem.lam == 0


def test_separated_classes_have_no_error_at_zero():
    found = against_lambda(study_of({"x": range(12), "y": [0] * 6 + [1] * 6}), Settings(), silent)
    assert found.unpenalised is None and np.isnan(found.slopes[-1]).all()


@pytest.mark.parametrize(
    ("lam", "peer", "scoring"),
    [
        (0.0, LinearRegression(), "neg_mean_squared_error"),
        (3.0, Ridge(3.0), "neg_mean_squared_error"),
        (2.0, LogisticRegression(C=0.5, tol=1e-10), "neg_log_loss"),
    ],
)
def test_the_learning_curve_is_scikit_learns(lam, peer, scoring):
    random = np.random.default_rng(0)
    x = random.normal(size=(150, 12))
    y = x[:, 0] + random.normal(size=150)
    y = (y > 0).astype(float) if scoring == "neg_log_loss" else y
    study = study_of({**{f"x{j}": column for j, column in enumerate(x.T)}, "y": y})
    curve, folds = against_rows(study, Settings(lam=lam), silent).curve, assign_folds(150, 5, 0)
    splits = [
        (np.flatnonzero(folds != k)[row_order(120, 0)], np.flatnonzero(folds == k))
        for k in range(5)
    ]
    model, sizes = make_pipeline(StandardScaler(), peer), curve.candidates.astype(int)
    _, training, validation = learning_curve(
        model, x, y, train_sizes=sizes, cv=splits, scoring=scoring
    )
    assert len(sizes) == 12 and sizes[-1] == 120
    assert curve.training == approx(-training.T, rel=1e-4)
    assert curve.validation == approx(-validation.T, rel=1e-4)


def test_residual_plots_show_the_held_out_rows_and_say_so(trained, flats):
    _, x, y = flats
    view = page(trained, "Errors").residuals
    assert keys(view.plots[1]) == ["60 training rows"]
    trained.workspace.editor.change(holdout=0.25, solver=None)
    dataset = trained.settle().run.problem.dataset
    kept, held = dataset.design.rows, dataset.held_out.rows
    residuals = y[held] - LinearRegression().fit(x[kept], y[kept]).predict(x[held])
    for cloud in (plot.layer.drawn for plot in view.plots[1:]):
        assert cloud.dots[cloud.groups == 1, 1] == approx(residuals)
    assert all(keys(plot) == ["45 training rows", "15 held-out rows"] for plot in view.plots)


@pytest.mark.parametrize("example", ["House prices", "Palmer penguins", "Two classes"])
def test_the_model_view_fits_a_small_screen(app, example):
    app.window.resize(1280, 720)
    app.menu(example).workspace.editor.change(holdout=0.2, solver=None)
    grid, view = coefficients(app), app.tab("Model").heading
    assert grid.text(0, "Std. error") and not grid.horizontalScrollBar().maximum()
    assert not page(app, "Errors").metrics.horizontalScrollBar().maximum()
    assert view.formula.isVisible() == (example != "Palmer penguins") != view.text.isVisible()
    until(lambda: view.formula.drawing or not view.formula.isVisible())


@pytest.fixture
def wide(app, tmp_path):
    """Synthetic, with more columns than rows."""
    x, path = np.random.default_rng(0).normal(size=(20, 61)), tmp_path / "wide.csv"
    names = ",".join(f"x{j}" for j in range(61))
    np.savetxt(path, x, "%.10g", ",", header=names, comments="")
    return app.open(path).train().tab("Overfitting")


def test_a_fit_through_every_row_leaves_the_validation_curve_room(wide):
    heights = drawn(wide.errors.validation)[:, 1]
    assert heights.min() - wide.errors.view.viewRange()[1][0] < 2
    assert "Errors below" in wide.errors.caption.text()


def test_a_search_that_stops_short_says_so_and_fills_the_plot(app, wide):
    errors = wide.errors
    app.choose(wide.search, "Forward selection")
    assert "Selection stops at 14 of 60." in errors.caption.text()
    assert drawn(errors.validation)[-1, 0] == 14 and errors.view.viewRange()[0][1] < 16
    app.choose(wide.search, "Against the degree")
    assert "Degree 2 is too large" in errors.caption.text()
    assert drawn(errors.at_zero)[:, 0].tolist() == [1, 1]


def test_after_a_stop_the_curves_are_those_of_the_run_on_show(app, overfitted):
    before = overfitted.errors.curves
    app.workspace.editor.change(l1_ratio=0.5, lam="auto")
    app.trainer.stop()
    app.settle()
    assert "last settings that worked" in says(app.window.verdict)
    assert overfitted.errors.curves is before


def test_a_run_that_is_cut_short_is_told_that_its_optimum_overfits(app, overfitted):
    error = cross_validated(app)
    app.workspace.editor.change(solver="gd", max_iter=50)
    said = says(app.settle().window.verdict)
    assert "Not converged" in said and "At the optimum, the model overfits badly" in said
    assert cross_validated(app) == error
