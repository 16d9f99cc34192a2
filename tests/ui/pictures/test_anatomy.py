"""The arrows, the third plot and the batch, against steps worked out by hand."""

import numpy as np
import pytest
from pytest import approx

from gdviz.modelling.advice.trials import known_fastest
from tests.ui.by_hand import cost, descend, drawn, gradient, optimum, standardized
from tests.ui.driver import says


def paused(app, step, **settings):
    app.workspace.editor.change(**settings)
    app.settle().playback.seek(step)
    return app.tab("Descent")


def test_the_arrows_of_nesterov_add_up_from_its_look_ahead(trained, flats):
    view = paused(trained, 3, solver="nesterov", alpha=0.2, momentum=0.6)
    design, thetas = standardized(flats[1]), trained.run.steps.thetas
    kept = 0.6 * (thetas[3] - thetas[2])
    pull = -0.2 * gradient(design, flats[2], thetas[3] + kept)
    ends = np.array([[arrow.tail, arrow.tip] for arrow in view.arrows.arrows])
    expected = np.array([[0 * kept, kept], [kept, kept + pull], [0 * kept, kept + pull]])
    assert view.arrows.origin == approx(thetas[3, 1:]) and ends == approx(expected[..., 1:])
    assert "look-ahead" in view.contour.legend.accessibleName()

    assert paused(trained, 25, alpha=0.1).arrows.magnification > 1
    assert not trained.menu("Arrows of the Step").tab("Descent").arrows.arrows
    assert "look-ahead" not in view.contour.legend.accessibleName()


def test_numbers_names_the_velocity_and_the_scheduled_alpha(trained):
    paused(trained, 4, solver="momentum", alpha=0.2, schedule="step", decay=0.5)
    numbers = trained.click(trained.window.transport.drawers["numbers"]).window.drawer.numbers
    kept, pull, new, following = (
        np.array([float(numbers.grid.text(j, title)) for j in range(3)])
        for title in ("β·v", "−α·∇J", "New v", "Next θ")
    )
    assert "αₜ = 0.05," in numbers.facts.text() and kept + pull == approx(new, abs=1e-4)
    assert following == approx(trained.run.steps.thetas[5], rel=1e-6)


def test_the_cost_along_the_step(trained, flats):
    third, design = paused(trained, 2, alpha=0.1).third, standardized(flats[1])
    trained.choose(third.chooser, "Along the step")
    theta, lowest = descend(design, flats[2], [0.1] * 2)[-1], optimum(design, flats[2])
    alphas, heights = drawn(third.plot.line).T
    costs = [cost(design, flats[2], descend(design, flats[2], [a], theta)[1]) for a in alphas]
    assert heights + cost(design, flats[2], lowest) == approx(costs)
    assert drawn(third.plot.marks)[:, 0] == approx([0, 0.1])


def test_the_error_along_each_direction(trained, flats):
    third, design = paused(trained, 4, alpha=1.05).third, standardized(flats[1])
    trained.choose(third.chooser, "By direction").playback.seek(3)
    axes = np.linalg.eigh(design.T @ design)[1].T[::-1]
    first, *_, now = (descend(design, flats[2], [1.05] * 3) - optimum(design, flats[2])) @ axes.T
    crossed = first * now < 0
    assert crossed.any() and not crossed.all()
    for item, shown in ((third.plot.bars, ~crossed), (third.plot.crossed, crossed)):
        assert np.array_equal(item.opts["height"] > 0, shown)
        assert 10 ** (item.opts["y0"] + item.opts["height"])[shown] == approx(abs(now[shown]))


def test_a_click_on_the_map_trains_with_that_pair(trained):
    third = trained.tab("Descent").third
    found = trained.choose(third.chooser, "α–β map").tab("Descent").third.plot.found
    trained.click_plot(third.plot, np.log10(found.alphas[30]), 0.4)
    run = trained.run
    assert (run.solver_name, run.alpha) == ("momentum", found.alphas[30])
    assert run.options.momentum == found.betas[20] == 0.64
    assert run.steps.last_iteration == found.steps[30, 20]


def test_classes_get_only_the_plots_and_the_marks_that_apply(app):
    app.workspace.display.show(third="steps")
    third = app.menu("Two classes").train().tab("Descent").third
    offered = [third.chooser.itemText(index) for index in range(third.chooser.count())]
    assert offered == ["Data", "Along the step"] and third.plot is app.tab("Descent").fit
    fastest = known_fastest(app.run)
    assert app.sidebar.training.alpha.slider.mark == fastest.alpha
    assert f"takes {fastest.steps} steps" in says(app.window.verdict)
    assert app.press(app.window.verdict, "Use α").run.steps.last_iteration == fastest.steps


@pytest.mark.parametrize("count", [50, 3000], ids=["all drawn", "a sample"])
def test_the_rows_that_are_lit_make_the_next_step(app, tmp_path, count):
    x, noise = np.random.default_rng(0).normal(size=(2, count))
    rows = np.column_stack([x, 2 * x + noise])
    np.savetxt(tmp_path / "line.csv", rows, "%.17g", ",", header="x,y", comments="")
    app.open(tmp_path / "line.csv").train()
    fit = paused(app, 12, solver="sgd", batch_size=10, alpha=0.1, decay=0.0, max_iter=50).fit
    xs, ys = drawn(fit.batch.dots).T
    design = np.column_stack([np.ones(10), (xs - x.mean()) / x.std()])
    theta, following = app.run.steps.thetas[12:14]
    assert following == approx(theta - 0.1 * gradient(design, ys, theta))
    assert not app.menu("Light Up the Batch").tab("Descent").fit.batch.dots.isVisible()
