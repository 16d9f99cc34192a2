"""A softmax model in the real window."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats.contingency import association
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gdviz.ui.theme import theme
from tests.modelling.softmax.classes import several_classes
from tests.ui.by_hand import drawn
from tests.ui.driver import says
from tests.ui.pages import coefficients, page

LABELS = ["<b>ash", "birch", "cedar"]


@pytest.fixture
def trees(app, tmp_path):
    """Trains on so many features. Gives them, the labels, and scikit-learn's fit."""

    def train(width, **settings):
        frame = pd.DataFrame(several_classes(90, width, labels=LABELS))
        frame.to_csv(tmp_path / "trees.csv", index=False)
        app.open(tmp_path / "trees.csv").workspace.editor.change(target="y", lam=1.0, **settings)
        app.settle().train()
        x, y = frame.drop(columns="y").to_numpy(), frame["y"].to_numpy()
        peer = LogisticRegression(solver="newton-cholesky", tol=1e-12)
        return x, y, make_pipeline(StandardScaler(), peer).fit(x, y)

    return train


def column(grid, title):
    (field,) = [field for field in grid.cells.fields if field.title == title]
    return [field.text(row) for row in range(grid.cells.rows)]


def test_two_features_show_regions_with_the_mistakes_ringed(app, trees):
    x, y, peer = trees(2, solver="gd")
    fit = app.tab("Descent").fit
    assert [key.text for key in fit.legend.keys[:3]] == LABELS
    assert drawn(fit.rows.training.used[2]) == approx(x[y == "cedar"])
    assert drawn(fit.rows.mistakes) == approx(x[peer.predict(x) != y])
    (left, right), (bottom, top) = fit.axes.box
    for corner, place in {
        (0, 0): (left, bottom),
        (-1, 0): (right, bottom),
        (0, -1): (left, top),
    }.items():
        ink = theme().class_colour(LABELS.index(peer.predict([place])[0]))
        assert tuple(fit.rows.shading.image[corner][:3]) == ink.getRgb()[:3]
    border = np.column_stack(fit.line.getData())
    second, first = np.sort(peer.predict_proba(border[~np.isnan(border[:, 0])]))[:, -2:].T
    assert len(first) > 50 and (first - second).max() < 0.03


def test_one_feature_shows_each_probability_and_takes_a_point_of_any_class(app, trees):
    *_, peer = trees(1)
    fit = app.tab("Descent").fit
    for code, curve in enumerate(fit.rows.curves.used):
        xs, shares = curve.getData()
        assert shares == approx(peer.predict_proba(xs[:, None])[:, code], abs=1e-6)
    assert code == 2
    app.click(fit.gestures.edit).choose(fit.gestures.added_class, "Add cedar").click_plot(fit, 1, 1)
    assert dict(*app.run.settings.edits.added)["y"] == "cedar"


def test_more_features_show_each_rows_class_against_its_rival(app, trees):
    x, y, peer = trees(4, solver="sgd", max_iter=50)
    assert "Not converged after 50 steps" in says(app.window.strip.verdict)
    app.workspace.editor.change(solver=None)
    fit = app.settle().train().tab("Descent").fit
    shares = peer.predict_proba(x[y == "birch"])
    expected = np.column_stack([shares[:, 1], shares[:, [0, 2]].max(axis=1)])
    assert drawn(fit.rows.training.used[1]) == approx(expected)


def test_the_model_and_predict_views_list_the_classes(app, trees):
    x, y, peer = trees(2)
    grid, view = coefficients(app), page(app, "Errors")
    assert column(grid, "Class")[::3] == LABELS
    assert column(grid, "Term")[3:6] == ["(intercept)", "x1", "x2"]
    scaled = np.array(column(grid, "θ (scaled)"), float).reshape(3, 3)
    assert scaled[:, 1:] == approx(peer[-1].coef_, rel=1e-4)
    counts = np.array([column(view.confusion, name) for name in LABELS], int).T
    assert (counts == confusion_matrix(y, peer.predict(x))).all()

    predict = app.tab("Predict")
    app.edit(predict.inputs, 0, "Value ✎", "2").edit(predict.inputs, 1, "Value ✎", "-1")
    shares = zip(
        column(predict.shares, "Class"), column(predict.shares, "Probability"), strict=True
    )
    expected = dict(zip(LABELS, peer.predict_proba([[2, -1]])[0], strict=True))
    assert {name: float(share) for name, share in shares} == approx(expected, rel=1e-3)
    assert predict.answer.prediction.text() == peer.predict([[2, -1]])[0]

    app.edit(coefficients(app), 8, "Penalty × ✎", "3")
    assert app.run.settings.penalties == (("x2", 3.0),)


def test_a_target_of_codes_is_offered_softmax(app, tmp_path):
    pd.DataFrame(several_classes(90, 2, labels=[1, 2, 3])).to_csv(
        tmp_path / "codes.csv", index=False
    )
    verdict = app.open(tmp_path / "codes.csv").train().window.strip.verdict
    assert "y takes only 3 whole values" in says(verdict)
    app.press(verdict, "Use Softmax")
    assert app.run.problem.dataset.target.classes == ("1", "2", "3")
    assert app.run.outcome == "converged"
    app.workspace.editor.change(target="x1", features=None)
    assert app.settle().run.problem.dataset.target.task == "linear"


def test_the_data_view_takes_no_mean_of_classes(app, tmp_path):
    frame = pd.DataFrame(several_classes(90, 2, labels=LABELS))
    frame.insert(0, "side", np.where(frame.pop("x2") > 0, "left", "right"))
    frame.to_csv(tmp_path / "trees.csv", index=False)
    app.open(tmp_path / "trees.csv").workspace.editor.change(target="y")
    grid = app.settle().tab("Data").columns
    v = association(pd.crosstab(frame.side, frame.y))
    eta = frame.groupby("y").x1.transform("mean").std() / frame.x1.std()
    assert column(grid, "Link to the classes") == [f"V = {v:.2f}", f"η = {eta:.2f}", "V = 1.00"]
