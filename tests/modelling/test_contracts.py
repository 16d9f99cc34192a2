"""What every registered part must do. A new line in a registry is tested here by itself."""

import numpy as np
import pytest
from pytest import approx

import gdviz
from gdviz.core.solvers import SOLVERS
from gdviz.core.solvers.schedules import SCHEDULES
from gdviz.modelling.families import FAMILIES
from gdviz.modelling.improvement import Choices, Improvement
from gdviz.modelling.setting import Stage
from gdviz.modelling.settings import SETTINGS, Settings
from gdviz.modelling.table_settings import Edits, Generator
from tests.modelling.synthetic import houses, run_on, study_of, two_classes

# Zeros and ones, which every family can take as its target.
DATA = two_classes(rows=200)
AMOUNTS = DATA | {"site": [*"aaaabbbbcd"] * 20, "y": DATA["y"] + np.exp(DATA["x1"])}
NUDGE = 1e-5


def slope(function, at):
    return (function(at + NUDGE) - function(at - NUDGE)) / (2 * NUDGE)


@pytest.mark.parametrize("task", FAMILIES)
def test_a_loss_has_the_derivatives_that_it_claims(task):
    family, scores, y = FAMILIES[task], np.linspace(-3, 3, 200), DATA["y"]
    loss = family.loss
    if loss.score_count > 1:
        scores = np.array([scores, np.cos(scores)])
        for k, along in enumerate(np.eye(2)[:, :, None]):
            assert loss.slopes(scores, y)[k] == approx(
                slope(lambda t, along=along: loss.values(scores + t * along, y), 0), abs=1e-7
            )
            assert loss.curvatures(scores, y)[k] == approx(
                slope(lambda t, along=along: loss.slopes(scores + t * along, y), 0)[k], abs=1e-7
            )
        return
    assert (loss.values(scores, y) >= 0).all()
    assert loss.slopes(scores, y) == approx(slope(lambda h: loss.values(h, y), scores), abs=1e-7)
    assert loss.curvatures(scores, y) == approx(
        slope(lambda h: loss.slopes(h, y), scores), abs=1e-7
    )
    assert loss.curvatures(scores, y).max() <= (loss.largest_curvature or np.inf)
    assert loss.link(family.score_of(0.3)) == approx([0.3])


@pytest.mark.parametrize("l1_ratio", [0.0, 0.5, 1.0])
@pytest.mark.parametrize("task", FAMILIES)
def test_every_loss_and_penalty_compose_into_a_cost_that_is_minimised(task, l1_ratio):
    run = run_on(DATA, task=task, l1_ratio=l1_ratio, lam=20.0, degree=2)
    cost, best = run.cost, run.reference.optimum
    theta, nudges = best.theta + 0.1, NUDGE * np.eye(cost.size)
    ahead, behind = cost.values(theta + nudges), cost.values(theta - nudges)
    assert cost.gradient(theta) == approx((ahead - behind) / (2 * NUDGE), abs=1e-7)
    assert run.outcome == "converged" and cost.gradient(best.theta) == approx(0, abs=1e-9)
    assert run.reference.gaps(theta[None]) == approx(cost.values(theta[None]) - best.value)


@pytest.mark.parametrize("options", [{"lam": "auto"}, {"select": "forward"}, {"holdout": 0.2}])
@pytest.mark.parametrize("l1_ratio", [0.0, 0.5, 1.0])
@pytest.mark.parametrize("task", FAMILIES)
def test_every_family_is_validated_saved_and_loaded(task, l1_ratio, options, tmp_path):
    model = gdviz.fit(DATA, "y", task=task, l1_ratio=l1_ratio, validate=True, **options)
    error = next(iter(FAMILIES[task].metrics))
    assert model.outcome == "converged"
    assert model.metrics[error] < model.cv_metrics[error] < model.baseline_metrics[error]
    model.save(tmp_path / "model.json")
    assert gdviz.load_model(tmp_path / "model.json") == model


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("task", FAMILIES)
@pytest.mark.parametrize("penalty", [{}, {"lam": 5.0, "l1_ratio": 1.0}])
def test_every_solver_nears_the_optimum_or_is_refused(penalty, task, solver):
    if SOLVERS[solver].can_solve(type(run_on(DATA, task=task, **penalty).cost)):
        gaps = run_on(DATA, task=task, solver=solver, max_iter=2000, **penalty).steps.gaps
        assert gaps[-1] < gaps[0] / 100
    else:
        with pytest.raises(gdviz.GdvizError, match="cannot solve"):
            run_on(DATA, task=task, solver=solver, **penalty)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_schedule_scales_every_step(schedule):
    run = run_on(houses(), solver="gd", schedule=schedule, alpha=0.01, decay=0.1, max_iter=50)
    thetas = run.steps.thetas
    for t in range(50):
        alpha = 0.01 * SCHEDULES[schedule].share(t, 0.1, 50)
        assert thetas[t + 1] - thetas[t] == approx(-alpha * run.cost.gradient(thetas[t]))
    assert SCHEDULES[schedule].formula in run.formula


USUAL = Choices.of(Settings())
OTHER_VALUES = {
    "target": "x1",
    "features": ("x1",),
    "where": ("x1 > 0",),
    "exclude_rows": (1, 5),
    "positive": "0",
    "threshold": 0.3,
    "robust_errors": True,
    "terms": ("x1^2",),
    "reference": (("site", "c"),),
    "pool": 30,
    "log_target": True,
    "limits": (0.2, 0.8),
    "improve": True,
    "improvement": Improvement(steps=(), before=USUAL, found=USUAL),
    "task": "linear",
    "delta": 0.5,
    "degree": 2,
    "intercept": False,
    "missing": "fill",
    "holdout": 0.5,
    "select": "forward",
    "after_selection": True,
    "scaling": "none",
    "lam": 3.0,
    "penalties": (("x1", 9.0),),
    "l1_ratio": 1.0,
    "folds": 3,
    "solver": "gd",
    "alpha": 0.01,
    "alpha_changes": ((2, 0.01),),
    "schedule": "constant",
    "start": (1.0, 1.0, 1.0),
    "max_iter": 3,
    "momentum": 0.1,
    "batch_size": 5,
    "decay": 1.0,
    "cosine_steps": 5,
    "seed": 1,
    "edits": Edits(deleted=(0,)),
    "generator": Generator(),
}


@pytest.mark.parametrize("holdout", [0.0, 0.2])
@pytest.mark.parametrize("name", [name for name in SETTINGS if name != "formula"])
def test_no_setting_gets_a_stale_result(name, holdout):
    solver = "proximal" if name == "l1_ratio" else "sgd"
    before = Settings(target="y", lam="auto", solver=solver, max_iter=9, holdout=holdout)
    data = AMOUNTS if name in ("reference", "pool", "log_target", "limits") else DATA
    after, used = before.changed(**{name: OTHER_VALUES[name]}), study_of(data)
    used.run(before)
    again, fresh = used.run(after), study_of(data).run(after)
    assert np.array_equal(again.steps.thetas, fresh.steps.thetas)
    assert again.problem.dataset.limits == fresh.problem.dataset.limits
    assert (again.problem.notes, again.problem.selected) == (
        fresh.problem.notes,
        fresh.problem.selected,
    )
    if SETTINGS[name].stage in (Stage.RUN, Stage.MODEL):
        assert again.problem is used.problem(before)
