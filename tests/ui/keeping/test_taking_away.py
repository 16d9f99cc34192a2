import csv
import os
import shlex

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication
from sklearn.linear_model import LinearRegression

import gdviz
from gdviz.cli.main import main
from gdviz.export import FORMATS, export
from tests.ui.driver import says
from tests.ui.pages import page


@pytest.mark.parametrize("ending", FORMATS)
def test_each_format_holds_the_windows_model(trained, flats, tmp_path, ending):
    trained.choose(trained.sidebar.training.solver, "Normal equation")
    path, expected = tmp_path / f"window{ending}", tmp_path / f"python{ending}"
    trained.answer_with(saved=path).click(trained.sidebar.export)
    export(
        gdviz.fit(
            flats[0], trained.workspace.document.settings.target, max_iter="auto", validate=True
        ),
        expected,
    )
    if ending == ".xlsx":
        assert path.stat().st_size == pytest.approx(expected.stat().st_size, abs=8)
    else:
        assert path.read_bytes() == expected.read_bytes()


@pytest.mark.parametrize(("changes", "choices"), [({"max_iter": 3}, 2), ({"alpha": 9.0}, 1)])
def test_the_exact_optimum_is_offered_first(trained, flats, tmp_path, changes, choices):
    trained.workspace.editor.change(**changes)
    path, notice = tmp_path / "model.json", trained.window.notice
    trained.settle().answer_with(saved=path).click(trained.sidebar.export)
    assert not path.exists() and len(notice.notice.choices) == choices
    trained.click(notice.buttons[0])
    coefficients = list(gdviz.load_model(path).coefficients.values())
    np.testing.assert_allclose(coefficients, LinearRegression().fit(*flats[1:]).coef_, 1e-10)


def test_no_output_replaces_the_table(trained, flats):
    before = flats[0].read_bytes()
    trained.answer_with(saved=flats[0]).menu("Save the Trace as CSV…")
    assert "also the input" in says(trained.window.notice) and flats[0].read_bytes() == before


def test_copying_the_equation_and_the_table(trained, flats):
    slope = f"{LinearRegression().fit(*flats[1:]).coef_[0]:.6f}"[:5]
    for item, start in (
        ("Copy the Equation", "price = "),
        ("Copy the Equation as LaTeX", r"\text{price}"),
        ("Copy the Coefficient Table", "term\t"),
    ):
        trained.menu(item)
        assert QApplication.clipboard().text().startswith(start)
        assert slope in QApplication.clipboard().text()


@pytest.mark.skipif(os.name == "nt", reason="splits the command as a POSIX shell does")
def test_the_copied_command_gives_the_same_model(trained, tmp_path):
    trained.workspace.editor.change(solver="momentum", alpha=0.01, lam=2.0, start=(1.0, -2.0, 3.0))
    trained.settle().playback.seek(7)
    trained.click(trained.sidebar.stop).menu("Copy the Command")
    main([*shlex.split(QApplication.clipboard().text())[1:], "--out", str(tmp_path / "m.json")])
    thetas = [term.theta for term in gdviz.load_model(tmp_path / "m.json").terms]
    assert thetas == trained.run.steps.thetas[-1, 1:].tolist()


def test_a_saved_model_predicts_with_no_training_data(app, flats, tmp_path):
    path, x, y = flats
    gdviz.fit(path).save(tmp_path / "model.json")
    view, peer = app.open(tmp_path / "model.json").tab("Predict"), LinearRegression().fit(x, y)
    app.edit(view.inputs, 0, "Value ✎", "100").edit(view.inputs, 1, "Value ✎", "2,5")
    assert float(view.answer.prediction.toolTip()) == pytest.approx(peer.predict([[100, 2.5]])[0])
    assert not view.answer.caution.text()
    app.edit(view.inputs, 0, "Value ✎", "900.000")
    assert view.inputs.text(0, "Value ✎") == "900"
    assert "outside" in view.answer.caution.text() and "outside" in view.inputs.text(
        0, "In training"
    )
    app.edit(view.inputs, 0, "Value ✎", "lots")
    assert view.answer.prediction.text() == "–" and "not a number" in view.inputs.text(
        0, "In training"
    )

    app.answer_with(opened=path, saved=tmp_path / "scored.csv").click(view.score)
    assert f"R² {peer.score(x, y):.4g}" in says(app.window.notice)
    rows = csv.DictReader((tmp_path / "scored.csv").read_text().splitlines())
    np.testing.assert_allclose([float(row["prediction"]) for row in rows], peer.predict(x))


def test_predicting_with_categories_from_the_current_run(app):
    view = app.menu("Palmer penguins").tab("Predict")
    assert view.inputs.text(0, "Value ✎") == "Adelie"
    before = float(view.answer.prediction.toolTip())
    app.edit(view.inputs, 0, "Value ✎", "Gentoo")
    gentoo = page(app, "Coefficients").table.text(4, "Coefficient")
    assert float(view.answer.prediction.toolTip()) - before == pytest.approx(float(gentoo), 1e-4)
