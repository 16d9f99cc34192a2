"""Run by test_extension.py, in a copy of gdviz that has the further parts."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.optimize import minimize

import gdviz
from gdviz.cli.main import main
from gdviz.export import export
from gdviz.modelling.models.text.equations import equation_text
from tests.export.runtimes import run_onnx, run_python, run_sqlite
from tests.ui.conftest import app, launch  # noqa: F401
from tests.ui.driver import says

RANDOM = np.random.default_rng(0)
X, BENT = RANDOM.normal(size=(2, 200))
Y = RANDOM.poisson(np.exp(0.5 + 0.3 * X + 0.4 * np.abs(BENT))).astype(float)
DATA = {"x": X, "bent": BENT, "y": Y}


def terms(rows=slice(None)):
    return np.column_stack([X**0, X, BENT, np.maximum(BENT - np.median(BENT[rows]), 0)])


def poisson(rows=slice(None)):
    return sm.GLM(Y[rows], terms(rows)[rows], sm.families.Poisson()).fit(tol=1e-13)


@pytest.mark.parametrize("solver", ["newton", "midpoint", "bfgs"])
def test_the_loss_the_feature_and_the_solver_agree_with_statsmodels(solver):
    model = gdviz.fit(DATA, "y", task="counts", solver=solver)
    assert model.outcome == "converged"
    assert model.predict(DATA) == approx(poisson().fittedvalues, rel=1e-5)


def test_a_family_without_standard_errors_is_given_none():
    assert set(gdviz.fit(DATA, "y", task="counts").standard_errors.values()) == {None}


@pytest.mark.parametrize("lam", [None, 0])
def test_a_family_without_classes_is_not_said_to_separate_them(lam):
    group = np.where(np.arange(200) < 20, "none", "some")
    model = gdviz.fit({"x": X, "g": group, "y": Y * (group == "some")}, "y", task="counts", lam=lam)
    said = " ".join([model.verdict, *model.notes])
    assert "make the loss fall for ever" in said and "classes" not in said


def test_the_feature_learns_from_each_fold():
    fold, predicted = np.random.default_rng(0).permutation(np.arange(200) % 5), np.empty(200)
    for k in range(5):
        predicted[fold == k] = poisson(fold != k).predict(terms(fold != k)[fold == k])
    model = gdviz.fit(DATA, "y", task="counts", validate=True)
    assert model.cv_metrics["rmse"] == approx(np.sqrt(np.mean((predicted - Y) ** 2)))


def test_the_loss_takes_the_lasso():
    def cost(theta):
        scores = theta[0] + theta[1] * X
        return np.sum(np.exp(scores) - Y * scores) + 40 * theta[1]

    model = gdviz.fit({"x": X, "y": Y}, task="counts", lam=40, l1_ratio=1, scaling="none")
    assert [model.intercept, model.coefficients["x"]] == approx(minimize(cost, [0, 0]).x, 1e-5)


def test_help_has_them(capsys):
    for command in ("fit", "export"):
        with pytest.raises(SystemExit):
            main([command, "--help"])
    text = capsys.readouterr().out
    assert all(name in text for name in ("counts", "midpoint", "halving", ".terms"))


def test_files_and_exports_have_them(tmp_path):
    model = gdviz.fit(DATA, "y", task="counts")
    model.save(tmp_path / "m.json")
    assert gdviz.load_model(tmp_path / "m.json") == model
    export(model, tmp_path / "m.terms")
    assert (tmp_path / "m.terms").read_text().split() == ["x", "bent", "hinge(bent)"]
    assert equation_text(model).startswith("y = exp(0.")
    rows = [
        {"x": x, "bent": bent} for x, bent in zip(X[:9].tolist(), BENT[:9].tolist(), strict=True)
    ]
    for ending, run in {".py": run_python, ".onnx": run_onnx, ".sql": run_sqlite}.items():
        export(model, path := tmp_path / f"m{ending}")
        assert run(path, ["x", "bent"], rows) == approx(model.predict(DATA)[:9], rel=1e-9)


def test_the_window_has_them(app, tmp_path):  # noqa: F811
    table = np.column_stack([BENT, Y])
    np.savetxt(tmp_path / "a.csv", table, delimiter=",", header="bent,y", comments="")
    model, training = app.open(tmp_path / "a.csv").sidebar.model, app.sidebar.training
    app.unfold().choose(model.more["task"], "Counts")
    app.choose(training.solver, "Midpoint").choose(training.schedule, "Halving").train()
    assert "Converged" in says(app.window.verdict)
    for tab in app.window.tabs.names:
        app.tab(tab)
    assert app.tab("Model").coefficients.text(2, "Term") == "hinge(bent)"
