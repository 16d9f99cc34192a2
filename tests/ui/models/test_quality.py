import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, roc_auc_score

from tests.ui.by_hand import drawn
from tests.ui.driver import says
from tests.ui.pages import coefficients, page


def numbers(grid, title):
    return [float(grid.text(row, title).replace(",", "")) for row in range(grid.cells.rows)]


def test_the_curve_is_drawn_and_its_terms_counted(app):
    model = (
        app.menu("A noisy curve")
        .choose(app.sidebar.training.solver, "Normal equation")
        .sidebar.model
    )
    app.type(model.degree, "5").train()
    assert model.terms.text() == "5 terms"
    x, y = (column.numbers for column in app.workspace.document.study.table.columns)
    xs, ys = drawn(app.tab("Descent").fit.line).T
    np.testing.assert_allclose(ys, np.polyval(np.polyfit(x, y, 5), xs), atol=1e-9)


def test_too_many_terms_are_refused(app):
    app.menu("Palmer penguins").type(app.sidebar.model.degree, "30")
    assert app.sidebar.model.terms.text() == "46,381 terms" and "limit" in says(app.window.verdict)
    assert app.press(app.window.verdict, "Undo").workspace.document.settings.degree == 1


def test_training_and_held_out_error_share_a_plot(trained):
    trained.workspace.editor.change(holdout=0.25)
    error = trained.settle().tab("Descent").error
    assert trained.sidebar.data.rows.text() == "45 of 60 rows used\n15 held out"
    metrics = page(trained, "Errors").metrics
    rmse = {metrics.text(row, "Errors"): x for row, x in enumerate(numbers(metrics, "RMSE"))}
    curves = {"training rows": error.curves.used[0], "held-out rows": error.parts["held out"]}
    for rows, item in curves.items():
        assert 10 ** drawn(item)[-1, 1] == pytest.approx(rmse[rows] ** 2 / 2, 1e-3)


def test_clicking_sets_lambda_and_degree(app):
    app.menu("A noisy curve").workspace.editor.change(degree=12, solver=None)
    view = app.tab("Overfitting")
    xs, errors = drawn(view.errors.validation).T
    lowest = errors.argmin()
    app.click_plot(view.errors, xs[lowest - 3], errors[lowest])
    assert app.run.problem.lam == pytest.approx(10 ** xs[lowest - 3], rel=0.01)
    clicked = app.click(view.best).run.problem.lam
    assert clicked == pytest.approx(10 ** xs[lowest], rel=0.01)
    assert app.click(view.simplest).run.problem.lam > clicked
    assert app.click(app.sidebar.model.lam.auto).run.problem.lam == pytest.approx(clicked, rel=0.01)
    assert len(view.paths.paths.used) == 12

    app.type(app.sidebar.model.lam.box, "0").choose(view.search, "Against the degree")
    app.click_plot(view.errors, 2, drawn(view.errors.validation)[1, 1])
    assert app.run.settings.degree == 2


def test_forward_selection_is_applied_with_a_click(app, tmp_path):
    random = np.random.default_rng(3)
    x = random.normal(size=(80, 8))
    rows = np.column_stack([x, 5 * x[:, 5] + 2 * x[:, 1] + random.normal(size=80)])
    np.savetxt(tmp_path / "a.csv", rows, "%.5f", ",")
    view = app.open(tmp_path / "a.csv").tab("Overfitting")
    app.choose(view.search, "Forward selection").click(view.simplest)
    assert app.run.problem.dataset.term_names == ("col6", "col2")
    assert view.order.cells.rows == 8
    assert coefficients(app).text(1, "p*")
    assert "optimistic" in page(app, "Errors").notes.toPlainText()


def test_the_model_view_agrees_with_statsmodels(trained, flats):
    _, x, y = flats
    fitted, grid = sm.OLS(y, sm.add_constant(x)).fit(), coefficients(trained)
    np.testing.assert_allclose(numbers(grid, "Coefficient"), fitted.params, 1e-4)
    np.testing.assert_allclose(numbers(grid, "Std. error"), fitted.bse, 1e-3)
    np.testing.assert_allclose(numbers(grid, "p"), fitted.pvalues, 0.05)
    trained.window.resize(1000, 720)
    halves = numbers(trained.settle() and grid, "± (95%)")
    np.testing.assert_allclose(halves, np.ptp(fitted.conf_int(), axis=1) / 2, 1e-3)
    trained.window.resize(1900, 1000)
    interval = trained.settle() and grid.text(1, "95% interval").split(" to ")
    np.testing.assert_allclose(list(map(float, interval)), fitted.conf_int()[1], 1e-3)
    errors = page(trained, "Errors")
    _, residuals, quantiles = errors.residuals.plots
    assert numbers(errors.metrics, "R²")[0] == pytest.approx(fitted.rsquared, 1e-4)
    np.testing.assert_allclose(residuals.layer.drawn.dots[:, 1], fitted.resid, atol=1e-3)
    normal, errors = quantiles.layer.drawn.dots.T
    np.testing.assert_allclose(errors[np.argsort(normal)], np.sort(fitted.resid), atol=1e-3)

    trained.playback.seek(0)
    assert numbers(coefficients(trained), "Coefficient") == [0, 0, 0]
    assert "Std. error" not in [field.title for field in grid.cells.fields]


def test_punishing_one_term_shrinks_it(trained):
    grid = coefficients(trained)
    before = numbers(grid, "Coefficient")
    trained.edit(grid, 2, "Penalty × ✎", "1000")
    after = numbers(grid, "Coefficient")
    assert abs(after[2]) < abs(before[2]) / 5 and after[1] > before[1]


def test_logistic_boundary_roc_and_confusion(app):
    fit = app.menu("Two classes").train().tab("Descent").fit
    *features, passed = app.workspace.document.study.table.columns
    x, y = np.column_stack([column.numbers for column in features]), passed.codes
    peer = LogisticRegression(C=np.inf, tol=1e-10, max_iter=1000).fit(x, y)
    np.testing.assert_allclose(peer.decision_function(drawn(fit.line)), 0, atol=1e-3)
    view = page(app, "Threshold")
    counts = [numbers(view.confusion, f"Predicted {name}") for name in ("no", "yes")]
    assert np.transpose(counts).tolist() == confusion_matrix(y, peer.predict(x)).tolist()
    false, true = view.roc.chart.shapes[1].parts[0].T
    assert np.trapezoid(true, false) == pytest.approx(roc_auc_score(y, peer.decision_function(x)))


def test_separable_classes_get_a_penalty_unless_lambda_is_given(app, tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n" + "".join(f"{i},{int(i > 5)}\n" for i in range(12)))
    section = app.open(tmp_path / "a.csv").train().sidebar.model
    assert "with a penalty added" in says(app.window.verdict) and app.run.outcome == "converged"
    assert (section.lam.box.text(), section.added.text()) == ("1", "λ was added, on every term.")
    app.type(section.lam.box, "0")
    assert "no optimum" in says(app.window.verdict) and not section.added.isVisible()
    assert app.press(app.window.verdict, "Add the penalty").run.outcome == "converged"


def test_a_target_with_three_classes(app):
    app.menu("Palmer penguins").choose(app.sidebar.data.target, "species")
    assert app.run.problem.dataset.target.task == "softmax"
