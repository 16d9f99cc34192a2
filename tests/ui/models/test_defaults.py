"""The window's defaults, with no more chosen than the target."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt

import gdviz
from tests.modelling.synthetic import counts, regression, two_classes
from tests.ui.driver import says
from tests.ui.pages import page


def saved(columns, path):
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def test_a_guessed_target_says_so_until_it_is_kept_or_changed(app, flats):
    data = app.open(flats[0]).sidebar.data
    assert data.guess.isVisible() and data.target.currentText() == "price"
    assert app.click(data.confirm).workspace.document.settings.target == "price"
    assert not data.guess.isVisible()
    assert app.menu("Undo choice of target").sidebar.data.guess.isVisible()
    assert not app.choose(data.target, "area").sidebar.data.guess.isVisible()


def test_picking_the_guess_from_the_list_chooses_it(app, flats, qtbot):
    data = app.open(flats[0]).sidebar.data
    data.target.showPopup()
    qtbot.keyClick(data.target.view(), Qt.Key.Key_Return)
    assert app.settle().workspace.document.settings.target == "price"


def test_entering_the_added_penalty_again_changes_nothing(app, tmp_path):
    data = two_classes() | {"town": ["rare"] + ["usual"] * 149}
    app.open(saved(data, tmp_path / "a.csv")).choose(app.sidebar.data.target, "y").train()
    assert list(app.run.problem.added_factors) == ["town=usual"]
    assert app.type(app.sidebar.model.lam.box, "1").workspace.document.settings.lam is None


@pytest.fixture
def zeros(app, tmp_path):
    """A Poisson fit with a penalty added, on a level whose counts are all zero."""
    data = counts(rate=20, width=1)
    shut = np.arange(len(data["y"])) < 9
    data |= {"shop": np.where(shut, "shut", "open"), "y": np.where(shut, 0, data["y"])}
    app.open(saved(data, tmp_path / "a.csv")).workspace.editor.change(target="y")
    app.workspace.editor.change(task="poisson", solver=None)
    return app.settle().run.problem


def test_another_lambda_only_resizes_the_added_penalty(app, zeros):
    section, weight = app.sidebar.model, zeros.factors.max()
    assert float(section.lam.box.text()) == zeros.lam
    assert f"on shop=shut, with a weight of {weight:.4g}." in zeros.notes[-1]
    assert app.type(section.lam.box, "7").run.cost.lambdas == pytest.approx([0, 7 * weight])
    assert section.added.isVisible() and section.added.text() == "λ is on shop=shut only."
    assert app.click(section.spread).run.cost.lambdas == pytest.approx([7, 7])
    assert not section.added.isVisible() and not section.spread.isVisible()


def test_the_lasso_takes_over_an_added_penalty(app, zeros):
    app.tab("Overfitting")
    problem = app.choose(app.sidebar.model.lam.mix.kind, "Lasso λ").run.problem
    assert (problem.criterion.l1_ratio, problem.lam) == (1, zeros.lam)
    assert problem.factors == pytest.approx(zeros.factors)


def test_the_curve_against_lambda_is_that_of_the_added_penalty(app, zeros):
    view = app.tab("Overfitting")
    assert view.errors.marker.isVisible()
    assert 10 ** view.errors.marker.value() == pytest.approx(zeros.lam)
    curves = view.errors.curves
    problem = app.click(view.best).run.problem
    assert problem.factors == pytest.approx(zeros.factors)
    assert problem.reference.optimum.theta[1:] == pytest.approx(
        curves.slopes[curves.curve.best], rel=1e-4
    )


def test_a_race_far_from_zero_keeps_start_and_optimum_apart(app, tmp_path):
    x = np.arange(100)
    app.open(saved({"x": x, "y": 1_700_000_000 + 2 * x + x % 3}, tmp_path / "a.csv")).train()
    contours = app.menu("Solver Race").tab("Descent").contour
    assert np.ptp(contours.cost_map.bounds()[0]) < 10 * 1.7
    assert "Of the solvers that are not exact" in says(app.window.notice)


def test_the_verdict_gives_the_error_on_new_rows_beside_guessing(trained, flats):
    model = gdviz.fit(flats[0], validate=True)
    new, guessing = model.cv_metrics["rmse"], flats[2].std()
    assert f"RMSE {new:.4g} cross-validated" in says(trained.window.verdict)
    assert f"guessing: {guessing:.4g})" in says(trained.window.verdict)


def test_overfitting_is_cured_with_a_click(app, tmp_path):
    app.open(saved(regression(rows=40, width=28, noise=4), tmp_path / "a.csv")).train()
    assert says(app.window.verdict).startswith("!") and "overfits" in says(app.window.verdict)
    before = float(page(app, "Errors").metrics.text(1, "RMSE"))
    app.press(app.window.verdict, "Choose λ").playback.seek(np.inf)
    assert float(page(app.settle(), "Errors").metrics.text(1, "RMSE")) < 0.8 * before


def test_a_copy_of_the_target_is_left_out_with_a_click(app, tmp_path):
    data = regression()
    app.open(saved({"copy": data["y"].round(1)} | data, tmp_path / "a.csv")).train()
    assert "copy all but copies y" in says(app.window.verdict)
    assert app.press(app.window.verdict, "Leave it out").run.problem.dataset.term_names[0] == "x1"


def test_filling_is_offered_for_rows_that_go_unscored(trained, tmp_path):
    new = saved({"area": [100, None], "rooms": [2, 3]}, tmp_path / "new.csv")
    view = trained.tab("Predict")
    trained.answer_with(opened=new, saved=tmp_path / "out.parquet").click(view.score)
    assert "Scored 1 of 2 rows" in says(trained.window.notice)
    assert "A model that fills blanks scores them." in says(trained.window.notice)
    trained.press(trained.window.notice, "Fill blanks and score again")
    assert trained.sidebar.data.fill.isChecked() and trained.sidebar.data.fill.isVisible()
    assert "trained again" in says(trained.window.notice)
    assert pd.read_parquet(tmp_path / "out.parquet").prediction.notna().all()


@pytest.mark.parametrize(
    ("file", "target"),
    [("titanic_train.csv", "Survived"), ("ames_train.csv", "SalePrice"), ("Hitters.csv", "Salary")],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_real_tables_go_from_opening_to_an_export(app, reference_data, tmp_path, file, target):
    path = reference_data / "real" / file
    app.open(path).choose(app.sidebar.data.target, target).train()
    app.answer_with(saved=tmp_path / "model.json").click(app.sidebar.export)
    exported, exact = gdviz.load_model(tmp_path / "model.json"), gdviz.fit(path, target)
    assert (exported.outcome, exported.solver) == ("converged", "gd")
    right = exact.predict(path)
    np.testing.assert_allclose(exported.predict(path), right, atol=1e-5 * np.nanstd(right))


def test_the_best_lambda_is_no_worse_than_the_added_one(app, zeros):
    def deviance():
        return float(page(app, "Errors").metrics.text(1, "mean deviance"))

    added = deviance()
    app.click(app.tab("Overfitting").best)
    assert deviance() <= added
