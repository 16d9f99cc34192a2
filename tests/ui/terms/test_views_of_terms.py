import numpy as np
import pytest
from PySide6.QtTest import QTest

from gdviz.modelling.display.date_ticks import date_ticks
from gdviz.modelling.display.settings_line import settings_line
from gdviz.modelling.table_settings import Generator
from tests.ui.by_hand import drawn
from tests.ui.driver import LEFT, pixel
from tests.ui.pages import coefficients


def fitted(app, path, **settings):
    app.open(path).workspace.editor.change(solver=None, **settings)
    return app.train().tab("Descent").fit


def drag(app, plot, start, end):
    canvas = plot.canvas.viewport()
    QTest.mousePress(canvas, LEFT, pos=pixel(plot, *start))
    QTest.mouseMove(canvas, pixel(plot, *end))
    app.settle()
    QTest.mouseRelease(canvas, LEFT, pos=pixel(plot, *end))
    return app.settle()


@pytest.mark.parametrize("missing", ["drop", "fill"])
def test_a_curve_ends_where_its_domain_does(app, growth, missing):
    path, x, y = growth
    plot = fitted(app, path, features=(), terms=("log(x)",), missing=missing)
    xs, ys = drawn(plot.line).T
    assert (xs < 0).any() and np.isnan(ys[xs < 0]).all()
    line = np.polyfit(np.log(x), y, 1)
    assert ys[xs > 0] == pytest.approx(np.polyval(line, np.log(xs[xs > 0])))
    drag(app, plot, (20, np.polyval(line, np.log(20))), (-1, 2000))
    assert not app.trainer.error


def test_a_spline_is_flat_beyond_the_rows_and_keeps_within_the_limits(app, growth):
    xs, ys = drawn(fitted(app, growth[0], terms=("spline(x)",), limits=(0.0, 3000.0)).line).T
    assert np.ptp(ys[xs < 1]) == 0 and ys.max() == 3000


def test_a_log_target_is_drawn_as_it_is_fitted_and_edited_in_its_own_units(app, growth):
    path, x, y = growth
    plot = fitted(app, path, log_target=True)
    xs, ys = drawn(plot.line).T
    assert plot.axes.names == ("x", "log(y)") and plot.rows.places[1] == pytest.approx(np.log(y))
    assert ys == pytest.approx(np.polyval(np.polyfit(x, np.log(y), 1), xs))
    assert "target log(y)" in settings_line([app.run])
    app.click(plot.gestures.edit).click_plot(plot, 10, 8)
    drag(app, plot, (x[30], np.log(y[30])), (x[30], 5))
    cells = app.run.problem.dataset.table.column("y").numbers
    assert cells[[40, 30]] == pytest.approx(np.exp([8, 5]), rel=0.03)


def test_a_run_on_the_logarithm_is_not_drawn_over_the_target_itself(app, growth):
    plot = fitted(app, growth[0], log_target=True)
    app.click(app.sidebar.keep).click(app.sidebar.data.terms.log_target)
    assert plot.axes.names == ("x", "y") and not plot.kept_lines.used


def test_dates_have_a_date_axis_and_cannot_be_edited(app, trips):
    plot = fitted(app, trips, features=("start",), terms=("month(start)",))
    axis = plot.across
    ticks = axis.places(*plot.view.viewRange()[0], 400)
    assert "2023-01" in axis.labels(ticks)
    app.workspace.display.show(editing=True)
    app.settle().click_plot(plot, 19300, 40)
    assert not plot.gestures.edit.isVisible() and app.run.settings.edits is None


@pytest.mark.parametrize(
    ("low", "high", "least", "labels"),
    [
        (-400, 800, 300, ["1969", "1970", "1971", "1972"]),
        (10, 100, 25, ["1970-02", "1970-03", "1970-04"]),
        (0.5, 2.5, 1, ["1970-01-02", "1970-01-03"]),
        (0.4, 1.1, 0.25, ["01-01 12:00", "18:00", "1970-01-02"]),
        (-1e12, 1e12, 3e11, ["5000"]),
        (1e12, 2e12, 3e11, []),
    ],
)
def test_date_ticks(low, high, least, labels):
    assert list(date_ticks(low, high, least).values()) == labels


def test_resampling_is_in_the_targets_own_units(app):
    app.window.opener.new_tables[-1][1]()
    generator = Generator(function="100*x^2", noise=1.0, low=1.0, high=3.0)
    changes = {"terms": ("log(x)",), "features": (), "degree": 1, "log_target": True}
    app.settle().workspace.editor.change(generator=generator, **changes)
    plot = app.train().tab("Descent").fit
    app.click(plot.resample)
    for curve in (plot.truth.curve, plot.truth.mean):
        xs, ys = drawn(curve).T
        assert ys == pytest.approx(np.log(100 * xs**2), abs=0.01)
    assert "an RMSE of 1." in plot.truth.caption


def test_forward_selection_chooses_among_terms_and_keeps_them_on_offer(app, homes):
    terms = ("spline(`<b>age`)", "log(floor area)")
    fitted(app, homes, terms=terms, log_target=True)
    view = app.tab("Overfitting")
    app.choose(view.search, "Forward selection")
    assert view.order.cells.fields[1].title == "Validation RMSE of log(price)"
    view.errors.picked.emit(2)
    settings = app.settle().run.settings
    assert (settings.features, set(settings.terms)) == ((), set(terms))
    assert view.order.cells.rows == 4 and view.errors.marker.value() == 2


def test_hundreds_of_pieces_are_not_cross_validated_without_a_penalty(app, homes):
    fitted(app, homes, terms=("spline(floor area, 18)*spline(`<b>age`, 18)",), lam=10.0)
    plot = app.tab("Overfitting").errors
    assert plot.curves.unpenalised is None and "λ = 0 was not tried" in plot.caption.text()


def test_a_piece_of_a_curve_can_be_weighted_apart_from_the_rest(app, growth):
    fitted(app, growth[0], terms=("spline(x, 3)",), lam=1.0, penalties=(("spline(x, 3)", 5.0),))
    app.edit(coefficients(app), 3, "Penalty × ✎", "1")
    assert app.run.problem.factors.tolist() == [5, 1, 5]
    app.workspace.editor.change(holdout=0.3)
    assert app.settle().run.problem.factors.tolist() == [5, 5, 5] and not app.trainer.error


def test_predict_takes_what_only_a_formula_reads(app, growth):
    path, x, y = growth
    fitted(app, path, features=(), terms=("log(x)",), limits=(0.0, 3000.0))
    view = app.tab("Predict")
    app.edit(view.inputs, 0, "Value ✎", "20")
    expected = np.polyval(np.polyfit(np.log(x), y, 1), np.log(20))
    assert float(view.answer.prediction.toolTip()) == pytest.approx(expected)
    app.edit(view.inputs, 0, "Value ✎", "1")
    assert view.answer.prediction.text() == "0" and "held at a limit" in view.answer.caution.text()
    app.edit(view.inputs, 0, "Value ✎", "-1")
    assert (
        view.answer.prediction.text() == "–"
        and "log(x) has no value here" in view.answer.caution.text()
    )


def test_a_weekly_pattern_is_drawn_with_the_same_swing_in_every_week(app, tmp_path):
    days = np.datetime64("2022-01-03") + np.arange(730)
    lines = "".join(f"{day},{10 + 50 * (at % 7 == 5)}\n" for at, day in enumerate(days))
    (path := tmp_path / "daily.csv").write_text(f"day,sales\n{lines}")
    plot = fitted(app, path, task="linear", terms=("weekday(day)",))
    xs, ys = plot.axes.model(app.run.problem.dataset, app.run.reference.optimum.weights)
    weeks = (xs - days[0].astype(int)) // 7
    assert [np.ptp(ys[weeks == week]) for week in range(104)] == pytest.approx([50] * 104)
