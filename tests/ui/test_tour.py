"""The manual's five-minute tour, step by step."""

from pytest import approx

import gdviz
from gdviz.modelling.data.examples import EXAMPLES
from tests.ui.driver import says


def test_a_descent_is_watched_broken_and_cured(app):
    verdict, training = app.window.verdict, app.sidebar.training
    app.menu("House prices").train()
    assert "Converged in 64 steps" in says(verdict)

    app.type(training.alpha.box, "2")
    assert "Diverged" in says(verdict) and "largest stable α" in says(verdict)
    assert app.press(verdict, "Use α = 1").run.outcome == "converged"

    app.click(training.alpha.auto).choose(app.sidebar.model.scaling, "No scaling")
    assert "Not converged after 10,000 steps" in says(verdict) and "narrow valley" in says(verdict)
    assert app.press(verdict, "Standardize").run.outcome == "converged"


def test_real_data_is_fitted_improved_and_exported(app, tmp_path):
    app.menu("Palmer penguins").train()
    assert "RMSE 297.1 cross-validated" in says(app.window.verdict)
    assert "guessing: 800.8" in says(app.window.verdict)

    app.click(app.sidebar.improve)
    assert "species*sex" in app.run.settings.terms

    app.answer_with(saved=tmp_path / "model.json").click(app.sidebar.export)
    (table := tmp_path / "penguins.csv").write_bytes(EXAMPLES["penguins"].make())
    model = gdviz.load_model(tmp_path / "model.json")
    assert model.metrics["rmse"] == approx(273, abs=1)
    assert next(iter(model.importance(table))) == "species"
