"""Run by test_extension.py, in a copy of gdviz that has the further parts."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import least_squares, minimize

import gdviz
from gdviz.cli.main import main
from gdviz.export import export
from gdviz.modelling.models.text.equations import equation_text
from tests.export.runtimes import run_onnx, run_python, run_sqlite
from tests.ui.conftest import app, launch  # noqa: F401
from tests.ui.driver import says
from tests.ui.pages import coefficients

RANDOM = np.random.default_rng(0)
X, BENT = RANDOM.normal(size=(2, 200))
Y = 5 + 0.6 * X + 0.8 * np.abs(BENT) + RANDOM.standard_t(3, 200)
DATA = {"x": X, "bent": BENT, "y": Y}


def terms(rows=slice(None)):
    return np.column_stack([X**0, X, BENT, np.maximum(BENT - np.median(BENT[rows]), 0)])


def soft_l1(rows=slice(None)):
    """The predictions for every row."""
    x, tight = terms(rows), dict.fromkeys(["xtol", "ftol", "gtol"], 1e-15)
    return x @ least_squares(lambda b: (x @ b - Y)[rows], np.zeros(4), loss="soft_l1", **tight).x


@pytest.mark.parametrize("solver", ["newton", "midpoint", "bfgs"])
def test_the_loss_the_feature_and_the_solver_agree_with_scipy(solver):
    model = gdviz.fit(DATA, "y", task="soft_l1", solver=solver)
    assert model.outcome == "converged"
    assert model.predict(DATA) == approx(soft_l1(), rel=1e-5)


def test_a_family_without_standard_errors_is_given_none():
    assert set(gdviz.fit(DATA, "y", task="soft_l1").standard_errors.values()) == {None}


def test_the_feature_learns_from_each_fold():
    fold, predicted = np.random.default_rng(0).permutation(np.arange(200) % 5), np.empty(200)
    for k in range(5):
        predicted[fold == k] = soft_l1(fold != k)[fold == k]
    model = gdviz.fit(DATA, "y", task="soft_l1", validate=True)
    assert model.cv_metrics["rmse"] == approx(np.sqrt(np.mean((predicted - Y) ** 2)))


def test_the_loss_takes_the_lasso():
    def cost(theta):
        scores = theta[0] + theta[1] * X
        return np.hypot(1, scores - Y).sum() + 10 * theta[1]

    model = gdviz.fit({"x": X, "y": Y}, task="soft_l1", lam=10, l1_ratio=1, scaling="none")
    assert [model.intercept, model.coefficients["x"]] == approx(minimize(cost, [0, 0]).x, 1e-5)


def test_help_has_them(capsys):
    for command in ("fit", "export"):
        with pytest.raises(SystemExit):
            main([command, "--help"])
    text = capsys.readouterr().out
    assert all(name in text for name in ("soft_l1", "midpoint", "halving", ".terms"))


def test_files_and_exports_have_them(tmp_path):
    model = gdviz.fit(DATA, "y", task="soft_l1")
    model.save(tmp_path / "m.json")
    assert gdviz.load_model(tmp_path / "m.json") == model
    export(model, tmp_path / "m.terms")
    assert (tmp_path / "m.terms").read_text().split() == ["x", "bent", "hinge(bent)"]
    assert equation_text(model).startswith("y = ")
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
    app.unfold().choose(model.family, "Soft L1 regression")
    app.choose(training.solver, "Midpoint").choose(training.schedule, "Halving").train()
    assert "Converged" in says(app.window.verdict)
    for tab in app.window.tabs.names:
        app.tab(tab)
    assert coefficients(app).text(3, "Term").strip() == "hinge(bent)"
