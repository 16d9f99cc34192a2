"""The named quantities of a step add up to the next θ, and the forecasts match real runs."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

from gdviz.core.cost import HessianCost
from gdviz.core.solvers import SOLVERS, solvers_for
from gdviz.core.training import trace
from gdviz.modelling.display.anatomy import arrows_of, eigen_errors, profile_at, steps_map
from gdviz.modelling.display.step_formula import step_formula
from gdviz.modelling.runs.replay import batch_rows, is_quick
from gdviz.modelling.runs.step import step_at
from gdviz.modelling.settings import Settings
from gdviz.support.progress import silent
from tests.modelling.synthetic import (
    features_of,
    houses,
    regression,
    run_on,
    scaled,
    study_of,
    two_classes,
)

LINEAR, LOGISTIC = regression(width=14, correlation=0.9), two_classes(rows=80, width=5)


def design(data):
    return np.insert(scaled(features_of(data), "standard")[0], 0, 1.0, axis=1)


def gradient(data, theta, rows=slice(None)):
    x, link = design(data)[rows], expit if data is LOGISTIC else lambda scores: scores
    return (link(x @ theta) - data["y"][rows]) @ x / len(x)


def by_formula(step, data):
    """The update, from the other quantities on show."""
    name, v, s, theta = step.run.solver_name, step.vectors, step.scalars, step.theta
    g = gradient(data, theta)
    assert v["∇J"] == approx(g, abs=1e-12)
    if name == "nesterov":
        assert v["θ + β·v"] == approx(theta + v["β·v"])
        g = gradient(data, v["θ + β·v"])
    if name == "cg":
        assert v["d"] == approx(v["β·d"] - g, rel=1e-4, abs=1e-6 * np.abs(g).max())
    if name == "sgd":
        rows = batch_rows(step.run, step.iteration, silent)
        assert v["∇J of the batch"] == approx(gradient(data, theta, rows))
        return -s["α"] * v["∇J of the batch"] * len(rows) / 32
    if name == "coordinate":
        return -v["∇f"] / v["Hⱼⱼ"]
    if name in ("gd", "momentum", "nesterov", "proximal"):
        return v.get("β·v", 0) - s["α"] * g
    if name in ("adagrad", "rmsprop", "adam"):
        square = v[{"adagrad": "G", "rmsprop": "v", "adam": "v hat"}[name]]
        return -s["α"] * v.get("m hat", g) / (np.sqrt(square) + s["ε"])
    return -s.get("s", 1) * v["H⁻¹·∇J"] if name == "newton" else s["s"] * v["d"]


@pytest.mark.parametrize("data", [LINEAR, LOGISTIC], ids=["linear", "logistic"])
@pytest.mark.parametrize(
    "solver", [name for name in SOLVERS if name not in ("normal", "proximal-newton")]
)
def test_the_quantities_add_up_to_the_next_theta(solver, data):
    run = run_on(data, solver=solver, schedule="inverse", alpha_changes=((3, 0.01),), max_iter=40)
    for at in np.random.default_rng(0).permutation(run.steps.last_iteration):
        step = step_at(run, at)
        assert step.update == approx(by_formula(step, data), rel=1e-4, abs=1e-11)
        assert step.theta + step.update == approx(run.steps.thetas[at + 1], abs=1e-12)
        assert arrows_of(step)[-1].tip == approx(step.update)


def test_the_conjugate_direction_carries_on_from_the_last():
    run = run_on(LINEAR, solver="cg")
    before, step = step_at(run, 2), step_at(run, 3)
    old, new = before.vectors["∇J"], step.vectors["∇J"]
    assert step.scalars["β"] == approx(new @ (new - old) / (old @ old), rel=1e-6)
    assert step.vectors["β·d"] == approx(step.scalars["β"] * before.vectors["d"], rel=1e-6)


@pytest.mark.parametrize(
    "solver", ["gd", "momentum", "nesterov", "adagrad", "rmsprop", "adam", "sgd"]
)
def test_they_add_up_late_in_a_thinned_trace(solver, monkeypatch):
    options = {"solver": solver, "alpha": 1e-4, "schedule": "cosine", "max_iter": 2000}
    whole = run_on(LINEAR, **options).steps.thetas
    monkeypatch.setattr(trace, "_MOST_STEPS", 1500)
    run = run_on(LINEAR, **options)
    assert len(run.steps) < 1500 and is_quick(run, 1800) == (solver == "gd")
    for at in (1801, 1000, 1900):
        step = step_at(run, at)
        assert step.update == approx(by_formula(step, LINEAR), rel=1e-6)
        assert step.update == approx(whole[step.iteration + 1] - step.theta, rel=1e-6)
    assert is_quick(run, 1800)


@pytest.mark.parametrize("solver", ["cg", "bfgs", "lbfgs"])
def test_a_thinned_line_search_is_made_whole(solver):
    run = run_on(LINEAR, solver=solver)
    thinned = run.with_steps(trace.Steps(run.steps.table[::3]), "stopped")
    step = step_at(thinned, 7)
    assert step.theta + by_formula(step, LINEAR) == approx(run.steps.thetas[7])


@pytest.mark.parametrize(
    ("options", "formula"),
    [
        ({}, "θ = (XᵀX)⁻¹Xᵀy"),
        ({"lam": 2.0}, "θ = (XᵀX + λ·diag(0, 1, 1))⁻¹Xᵀy"),
        ({"lam": 2.0, "intercept": False}, "θ = (XᵀX + λ·I)⁻¹Xᵀy"),
        ({"lam": 2.0, "penalties": (("area", 3.0),)}, "θ = (XᵀX + λ·diag(0, 3, 1))⁻¹Xᵀy"),
    ],
)
def test_the_normal_equation_is_shown_as_it_is_solved(options, formula):
    run = run_on(houses(), scaling="none", **options)
    assert step_formula(run)[1] == formula
    x = features_of(houses())
    x = np.insert(x, 0, 1.0, axis=1) if options.get("intercept", True) else x
    weights = formula.partition("diag(")[2].partition(")")[0].split(", ")
    penalty = np.diag([*map(float, weights)]) if "diag" in formula else np.eye(x.shape[1])
    right_side = step_at(run, 0).vectors["Xᵀy"]
    assert right_side == approx(houses()["y"] @ x)
    solved = np.linalg.solve(x.T @ x + options.get("lam", 0) * penalty, right_side)
    assert run.steps.thetas[-1] == approx(solved)


def test_the_cost_along_a_line_search_is_lowest_where_it_stops():
    run = run_on(LINEAR, solver="cg")
    profile = profile_at(run, 2, silent)
    thetas = profile.step.theta + np.outer(profile.lengths, profile.step.vectors["d"])
    costs = np.mean((thetas @ design(LINEAR).T - LINEAR["y"]) ** 2, axis=1) / 2
    assert profile.gaps + run.reference.optimum.value == approx(costs)
    assert profile.lengths[costs.argmin()] == profile.taken


def test_each_eigen_direction_shrinks_at_its_own_rate():
    run, x = run_on(LINEAR, solver="gd", alpha=0.1), design(LINEAR)
    first, later = eigen_errors(run, 5)
    assert later == approx(first * (1 - 0.1 * np.linalg.eigvalsh(x.T @ x / 80)[::-1]) ** 5)
    assert np.linalg.norm(first) == approx(np.linalg.norm(np.linalg.lstsq(x, LINEAR["y"])[0]))


@pytest.mark.parametrize("solver", ["momentum", "nesterov"])
@pytest.mark.parametrize(("data", "scaling"), [(houses(), "minmax"), (LINEAR, "standard")])
def test_the_map_of_steps_comes_true(data, scaling, solver):
    options = {"solver": solver, "scaling": scaling, "max_iter": 3000}
    found, random = steps_map(run_on(data, **options), silent), np.random.default_rng(1)
    best = np.unravel_index(np.nanargmin(found.steps), found.steps.shape)
    for i, j in [best, (0, 0), (47, 0), *random.integers(found.steps.shape, size=(12, 2))]:
        run = run_on(data, alpha=found.alphas[i], momentum=found.betas[j], **options)
        steps = found.steps[i, j]
        if np.isfinite(steps):
            exact = run.cost.size <= 3 and steps <= 2000
            assert run.steps.last_iteration == approx(steps, rel=0 if exact else 0.05)
        else:
            assert run.outcome == ("diverged" if np.isnan(steps) else "iteration_limit")


@pytest.mark.parametrize(
    ("formula", "start"), [("(1 - x)^2 + 100*(y - x^2)^2", (-1.2, 1.0)), ("x^4 - log(x)", (2.0,))]
)
@pytest.mark.parametrize("solver", solvers_for(HessianCost))
def test_a_step_on_a_surface_adds_up(solver, formula, start):
    settings = Settings(formula=formula, start=start, solver=solver, max_iter=8)
    run = study_of(houses()).run(settings)
    for at in range(run.steps.last_iteration):
        step = step_at(run, at)
        assert step.theta + step.update == approx(run.steps.thetas[at + 1])
        assert profile_at(run, at, silent).gaps[[8, 40]] == approx(run.steps.gaps[at : at + 2])
