"""What the Scalings view draws and says, away from the usual bowl."""

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import ThreadpoolController

from gdviz.core.losses.poisson import PoissonLoss
from gdviz.modelling.advice import comparisons
from gdviz.modelling.display import sample
from tests.ui.driver import says


@pytest.fixture
def visits(app, tmp_path):
    """Counts on a feature in the thousands, so that unscaled, eʰ is a wall."""
    random = np.random.default_rng(1)
    x = random.uniform(0, 2000, 3000)
    frame = pd.DataFrame({"x": x, "y": random.poisson(np.exp(1 + x / 1000))})
    frame.to_csv(tmp_path / "visits.csv", index=False)
    app.open(tmp_path / "visits.csv").workspace.editor.change(task="poisson", max_iter=60)
    return app.settle()


def test_a_run_that_the_tab_cuts_short_is_not_blamed(app, flats, monkeypatch):
    monkeypatch.setattr(comparisons, "_CELLS_PER_RUN", 1)
    view = app.open(flats[0]).tab("Scalings")
    assert view.plots["none"].caption.text().endswith("cut short at 50 steps")
    assert "this tab cut descent short at 50 steps with every scaling" in says(app.window.verdict)
    assert "not converged" not in says(app.window.verdict)
    app.workspace.editor.change(max_iter=3)
    said = says(app.settle().window.verdict)
    assert said.endswith("With every scaling, descent has not converged by the step limit.")


def test_an_exponential_wall_leaves_contours_for_the_rest_of_the_map(visits):
    plot = visits.tab("Scalings").plots["none"]
    corners = np.stack(np.meshgrid(*plot.view.viewRange()), axis=-1).reshape(-1, 2)
    run = plot.cost_map.run
    heights = run.reference.gaps(plot.cost_map.plane.lift(corners))
    assert heights.max() > 1e20 * heights.min()
    assert (plot.survey.contours.levels < heights.min()).sum() >= 6


def test_many_thetas_at_once_are_scored_with_one_blas_thread(visits, monkeypatch):
    blas, seen = ThreadpoolController().select(user_api="blas").lib_controllers[:1], set()

    def scores(_, weights, terms):
        if weights.size > 20:
            seen.update(library.num_threads for library in blas)
        return weights @ terms

    monkeypatch.setattr(PoissonLoss, "scores", scores)
    visits.tab("Scalings")
    visits.train().click(visits.tab("Descent").solid)
    assert seen == {1 for _ in blas}


def test_one_parameter_gets_a_sentence_and_no_maps(app, flats):
    view = app.open(flats[0]).tab("Scalings")
    app.workspace.editor.change(features=("area",), intercept=False)
    assert "Add a feature" in says(app.settle().window.verdict)
    assert view.explanation.isVisible() and "κ is 1" in view.explanation.text()
    assert not any(plot.isVisible() for plot in view.plots.values())
    app.train().window.animate()
    assert "no plots" in says(app.window.notice)
    app.window.notice.dismissed.emit()
    app.workspace.editor.change(intercept=True)
    assert "bowl" in says(app.settle().window.verdict)
    assert all(plot.isVisible() and plot.cost_map for plot in view.plots.values())


def test_many_rows_are_sampled_and_the_penalty_pulls_as_hard(visits, monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 1000)
    visits.workspace.editor.change(lam=30_000.0)
    whole, view = visits.settle().run, visits.tab("Scalings")
    run = view.plots[whole.settings.scaling].cost_map.run
    assert run.cost.rows_read == 1000
    assert says(visits.window.verdict).endswith("These are of a sample of 1,000 rows.")
    np.testing.assert_allclose(run.reference.optimum.theta, whole.reference.optimum.theta, 0.05)
    used = visits.click(view.uses["none"]).run
    assert (used.cost.rows_read, used.problem.lam, used.settings.scaling) == (3000, 30_000, "none")


@pytest.mark.parametrize("search", ["lambda", "degree"])
def test_errors_on_very_many_rows_are_of_a_sample(visits, monkeypatch, search):
    monkeypatch.setattr(sample, "MOST_ROWS", 250)
    visits.workspace.display.show(search=search)
    plot = visits.tab("Overfitting").errors
    assert "From a sample of 250 rows." in plot.caption.text()
    if search == "lambda":
        slopes = plot.curves.slopes[:-1, 0]
        halved = np.abs(slopes - slopes[-1] / 2).argmin()
        visits.workspace.editor.change(lam=float(plot.curves.curve.candidates[halved]))
        assert visits.settle().run.reference.optimum.theta[1] == pytest.approx(slopes[halved], 0.1)


def test_under_the_lasso_kappa_is_not_said_to_be_the_shape(app, flats):
    app.open(flats[0]).workspace.editor.change(l1_ratio=1.0, lam=50.0, solver=None)
    app.settle().tab("Scalings")
    said = says(app.window.verdict)
    assert "leaves out the L1 penalty" in said and "bowl" not in said
