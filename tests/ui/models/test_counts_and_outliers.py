"""The choice of the kind of model, and Poisson and Huber fits, in the real window."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.optimize import least_squares

from tests.modelling.synthetic import counts, with_outliers
from tests.ui.by_hand import drawn
from tests.ui.course.test_touching import drag, keys
from tests.ui.driver import says
from tests.ui.pages import coefficients, page


@pytest.fixture
def opened(app, tmp_path):
    def open_table(data):
        pd.DataFrame(data).to_csv(tmp_path / "table.csv", index=False)
        app.open(tmp_path / "table.csv").workspace.editor.change(target="y")
        return app.settle().sidebar.model

    return open_table


def offered(box):
    return [box.itemText(index).removesuffix(" regression") for index in range(box.count())]


def huber_line(x, y, delta):
    found = least_squares(lambda b: b[0] * x + b[1] - y, [0, 0], loss="huber", f_scale=delta)
    return found.x


@pytest.mark.parametrize(
    ("y", "kinds"),
    [
        (np.linspace(-1, 1, 40) ** 3, ["Linear", "Huber"]),
        (np.linspace(0, 1, 40) ** 3, ["Linear", "Poisson", "Huber"]),
        (np.arange(40) % 4, ["Linear", "Softmax", "Poisson", "Huber"]),
        (np.resize(["a", "b"], 40), ["Logistic", "Softmax"]),
        (np.resize(["a", "b", "c"], 40), ["Softmax"]),
    ],
)
def test_the_sidebar_offers_what_the_target_allows(app, opened, y, kinds):
    model = opened({"x": np.cos(np.arange(40)), "y": y})
    assert offered(model.family) == kinds
    assert model.family.currentText() == f"{kinds[0]} regression"
    for kind in kinds:
        app.choose(model.family, f"{kind} regression")
        assert app.run.problem.dataset.family.label == kind
        assert model.delta.isVisible() == (kind == "Huber")


def test_poisson_is_suggested_and_shows_rate_ratios(app, opened):
    data = counts(rate=20, width=1)
    data["y"][0] = 0
    model = opened(data)
    assert "Poisson" in says(app.train().window.verdict)
    assert model.family.currentText() == "Linear regression"
    app.press(app.window.verdict, "Use Poisson").train()
    assert model.family.currentText() == "Poisson regression"
    assert "Converged" in says(app.window.verdict) and "deviance" in says(app.window.verdict)
    oracle = sm.GLM(data["y"], sm.add_constant(data["x1"]), sm.families.Poisson()).fit()
    xs, ys = app.tab("Descent").fit.line.getData()
    assert ys == approx(oracle.predict(sm.add_constant(xs)), rel=1e-4)
    for tab in app.window.tabs.names:
        app.tab(tab)
    table = coefficients(app)
    assert float(table.text(1, "Rate ratio")) == approx(np.exp(oracle.params[1]), rel=1e-4)
    assert float(table.text(1, "Std. error")) == approx(oracle.bse[1], rel=1e-3)


def test_neither_a_count_nor_its_curve_can_be_dragged_below_zero(app, opened):
    data = counts(30, 1, rate=20)
    (x, y), model = data.values(), opened(data)
    fit = app.choose(model.family, "Poisson regression").train().tab("Descent").fit
    below = fit.view.viewRange()[1][0] / 2
    assert below < 0
    xs, ys = fit.line.getData()
    drag(app, fit, (xs[120], ys[120]), (xs[120], ys[120] / 2), (xs[120], below))
    assert np.isfinite(app.run.settings.start).all()
    app.workspace.display.show(editing=True)
    drag(app.settle(), fit, (x[y.argmax()], y.max()), (x[y.argmax()], below))
    assert app.run.problem.dataset.design.targets()[y.argmax()] == 0


def test_dragging_an_outlier_moves_least_squares_and_not_huber(app, opened):
    data = with_outliers(40, 1)
    (x, y), model = data.values(), opened(data)
    app.choose(model.family, "Huber regression").type(model.delta.box, "2").train()
    fit, line = app.tab("Descent").fit, huber_line(x, y, 2)
    beyond = np.abs(np.polyval(line, x) - y) > 2
    assert keys(fit) == ["least squares", f"down-weighted: {beyond.sum()} of 40"]
    assert drawn(fit.robust.rings) == approx(np.column_stack([x, y])[beyond])
    residuals = page(app, "Errors").residuals.plots[1]
    assert keys(residuals)[-1] == f"±δ: {beyond.sum()} down-weighted"
    assert [line.points[0, 1] for line in residuals.chart.lines] == [0, -2, 2]

    app.tab("Descent")
    app.workspace.display.show(editing=True)
    worst = (y - np.polyval(line, x)).argmax()
    drag(app.settle(), fit, (x[worst], y[worst]), (x[worst], y[worst] - 9))
    moved = [app.run.problem.dataset.table.column(name).numbers for name in data]
    assert moved[1][worst] < y[worst] - 8
    (xs, robust), (_, plain) = fit.line.getData(), fit.robust.least_squares.getData()
    assert plain == approx(np.polyval(np.polyfit(*moved, 1), xs))
    assert robust == approx(np.polyval(line, xs), abs=0.02)


def test_delta_goes_back_to_automatic_and_leaves_with_huber(app, opened):
    model = opened(with_outliers(40, 1))
    app.choose(model.family, "Huber regression")
    learnt = app.run.cost.loss.delta
    assert model.delta.auto.isChecked() and float(model.delta.box.text()) == learnt
    assert app.type(model.delta.box, "7").run.cost.loss.delta == 7
    assert app.type(model.delta.box, "0").run.cost.loss.delta == 7
    assert app.click(model.delta.auto).run.cost.loss.delta == learnt
    app.type(model.delta.box, "7").choose(model.family, "Linear regression")
    assert app.run.settings.delta is None and not app.tab("Descent").fit.robust.rings.isVisible()


def test_a_scene_can_offer_delta_alone(app, opened):
    model = opened(with_outliers(40, 1))
    app.choose(model.family, "Huber regression").workspace.display.show(controls=("delta",))
    assert app.settle().sidebar.model.delta.isVisible() and not model.family.isEnabled()


def test_poisson_plots_deviance_residuals(app, opened):
    data = counts(rate=3, width=1)
    opened(data)
    app.workspace.editor.change(task="poisson", solver=None)
    plots = page(app.settle(), "Errors").residuals.plots
    peer = sm.GLM(data["y"], sm.add_constant(data["x1"]), sm.families.Poisson()).fit()
    residuals, quantiles = (plot.chart for plot in plots[1:])
    assert residuals.up.name == quantiles.up.name == "deviance residual"
    assert residuals.rows.ys == approx(peer.resid_deviance, abs=1e-6)
    ordered = quantiles.rows.ys[np.argsort(quantiles.rows.xs)]
    assert ordered == approx(np.sort(peer.resid_deviance), abs=1e-6)


@pytest.mark.parametrize("task", ["linear", "poisson", "softmax"])
def test_the_model_table_shows_terms_whole(app, opened, task):
    name = "Dew point temperature(°C)"
    opened({name: np.cos(np.arange(60)), "y": np.arange(60) % 4})
    app.workspace.editor.change(task=task, solver=None)
    grid = coefficients(app.settle())
    term = [field.title for field in grid.cells.fields].index("Term")
    assert grid.text(1, "Term") == name and grid.columnWidth(term) >= grid.sizeHintForColumn(term)
