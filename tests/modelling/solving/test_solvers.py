import numpy as np
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import PolynomialFeatures
from threadpoolctl import threadpool_info, threadpool_limits

import gdviz
from gdviz.core.rows.scaling import SCALINGS
from gdviz.core.solvers import SOLVERS
from gdviz.modelling.models.fitted import model_of
from gdviz.modelling.settings import Settings
from gdviz.support.errors import Cancelled
from tests.modelling.synthetic import (
    features_of,
    houses,
    regression,
    run_on,
    scaled,
    solvers_for,
    study_of,
    two_classes,
)

PROBLEMS = {
    "houses": ("linear", houses(), 0.0),
    "ridge": ("linear", regression(correlation=0.5), 3.0),
    "wide": ("linear", regression(rows=8, width=12), 2.0),
    "classes": ("logistic", two_classes(), 1.0),
}
GRID = [(name, solver) for name, (task, *_) in PROBLEMS.items() for solver in solvers_for(task)]


def peer_theta(task, terms, y, lam):
    peer = Ridge(alpha=lam, solver="svd")
    if task == "logistic":
        peer = LogisticRegression(C=1 / lam, solver="newton-cholesky", tol=1e-12)
    peer.fit(terms, y)
    return np.append(peer.intercept_, peer.coef_)


def standardised(theta, terms):
    return np.append(theta[0] + theta[1:] @ terms.mean(axis=0), theta[1:] * terms.std(axis=0))


def gradient(data, theta, lam=0.0):
    terms = np.insert(scaled(features_of(data), "standard")[0], 0, 1.0, axis=1)
    return ((terms @ theta - data["y"]) @ terms + lam * np.append(0, theta[1:])) / len(terms)


def largest_stable_alpha(data):
    terms = np.insert(scaled(features_of(data), "standard")[0], 0, 1.0, axis=1)
    return 2 / np.linalg.eigvalsh(terms.T @ terms / len(terms))[-1]


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize(("problem", "solver"), GRID)
def test_every_solver_agrees_with_scikit_learn_or_admits_it(problem, solver, scaling):
    task, data, lam = PROBLEMS[problem]
    run = run_on(data, solver=solver, scaling=scaling, lam=lam, max_iter=4000)
    terms = scaled(features_of(data), scaling)[0]
    right = standardised(peer_theta(task, terms, data["y"], lam), terms)
    error = np.abs(standardised(run.steps.thetas[-1], terms) - right).max() / np.abs(right).max()
    if run.outcome == "converged":
        assert error <= 1.001e-6
    else:
        assert solver == "sgd" or (scaling == "none" and not run.solver.is_exact)
        assert run.outcome in ("iteration_limit", "stalled")
        assert run.steps.gaps[-1] < run.steps.gaps[0]
    assert np.array_equal(run.steps.iterations, np.arange(len(run.steps)))
    assert not run.steps.thetas[0].any()
    assert (np.diff(run.steps.seconds) >= 0).all() and (np.diff(run.steps.evaluations) > 0).all()


def test_descent_is_the_textbook_update_and_the_trace_holds_its_cost():
    data, theta = regression(), np.zeros(4)
    run = run_on(data, solver="gd", alpha=0.1, lam=5.0, max_iter=20)
    terms = scaled(features_of(data), "standard")[0]
    for recorded, gap in zip(run.steps.thetas, run.steps.gaps, strict=True):
        squares = np.sum((theta[0] + terms @ theta[1:] - data["y"]) ** 2)
        assert recorded == approx(theta, abs=1e-12)
        assert gap + run.reference.optimum.value == approx(
            (squares + 5 * sum(theta[1:] ** 2)) / 160
        )
        theta = theta - 0.1 * gradient(data, theta, 5.0)


@pytest.mark.parametrize("scaling", ["none", "standard"])
@pytest.mark.parametrize("data", [houses(), regression(width=40), regression(rows=8, width=30)])
def test_a_long_descent_equals_single_steps_throughout(data, scaling):
    terms = np.insert(scaled(features_of(data), scaling)[0], 0, 1.0, axis=1)
    alpha = 0.01 * len(terms) / np.linalg.norm(terms, 2) ** 2
    changes = ((100, alpha / 3),)
    run = run_on(
        data, solver="gd", scaling=scaling, alpha=alpha, alpha_changes=changes, max_iter=2500
    )
    thetas = [np.zeros(terms.shape[1])]
    for step in range(2500):
        slope = (terms @ thetas[-1] - data["y"]) @ terms / len(terms)
        thetas.append(thetas[-1] - (alpha if step < 100 else alpha / 3) * slope)
    assert np.allclose(run.steps.thetas, thetas, rtol=1e-9, atol=1e-13)
    assert np.array_equal(run.steps.evaluations, np.arange(2501))


def test_alpha_changes_take_effect_from_their_iteration():
    data, theta = regression(), np.zeros(4)
    run = run_on(data, solver="gd", alpha=0.01, alpha_changes=((5, 0.3), (2, 0.1)), max_iter=7)
    for alpha in (0.01, 0.01, 0.1, 0.1, 0.1, 0.3, 0.3):
        theta = theta - alpha * gradient(data, theta)
    assert run.steps.thetas[-1] == approx(theta)


@pytest.mark.parametrize("data", [houses(), regression(width=6, correlation=0.8)])
def test_descent_is_stable_up_to_two_over_the_largest_curvature(data):
    limit = largest_stable_alpha(data)
    assert run_on(data, solver="gd", alpha=0.98 * limit).outcome == "converged"
    run = run_on(data, solver="gd", alpha=1.02 * limit)
    assert run.outcome == "diverged" and run.steps.last_iteration < 1000
    assert run.largest_alpha == approx(limit)


@pytest.mark.parametrize("solver", [name for name in SOLVERS if SOLVERS[name].largest_alpha])
def test_each_named_limit_of_stability_is_sharp(solver):
    limit = run_on(houses(), solver=solver, max_iter=1).largest_alpha
    assert run_on(houses(), solver=solver, alpha=0.98 * limit).outcome == "converged"
    assert run_on(houses(), solver=solver, alpha=1.02 * limit).outcome == "diverged"


@pytest.mark.parametrize("alpha", [3.0, 1e10, 1e99])
@pytest.mark.parametrize("solver", ["gd", "momentum", "nesterov", "sgd"])
def test_a_diverged_run_keeps_a_finite_state(solver, alpha):
    run = run_on(houses(), solver=solver, alpha=alpha, scaling="none")
    assert run.outcome == "diverged"
    assert np.isfinite(run.steps.thetas).all() and np.isfinite(model_of(run).cost)


@pytest.mark.parametrize("share", [0.01, 0.1, 0.5, 0.95])
@pytest.mark.parametrize("data", [houses(), regression(correlation=0.7), two_classes()])
def test_predicted_steps_are_within_a_quarter(data, share):
    alpha = share * 2 / run_on(data).reference.steepest
    run = run_on(data, solver="gd", alpha=alpha, max_iter=100_000)
    assert run.outcome == "converged"
    assert run.reference.steps_needed(alpha, run.start) == approx(
        run.steps.last_iteration, rel=0.25
    )


@pytest.mark.parametrize("degree", [1, 4, 8])
def test_sgd_defaults_survive_a_row_that_is_extreme_in_every_term(degree):
    x = np.exp(2 * np.random.default_rng(0).normal(size=(2, 500)))
    data = {"x": x[0], "y": np.log(x[0] * x[1])}
    gaps = run_on(data, solver="sgd", degree=degree, max_iter=2000).steps.gaps
    assert gaps[-100:].max() < gaps[0]


def test_conjugate_gradient_needs_about_a_step_per_parameter():
    assert run_on(houses(), solver="cg").steps.last_iteration <= 6


def test_sgd_follows_its_seed():
    first, again, other = (
        run_on(regression(), solver="sgd", seed=seed, max_iter=50).steps.thetas
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.allclose(first, other)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("data", [regression(), two_classes()])
def test_sgd_with_one_batch_and_no_decay_is_plain_descent(data, intercept):
    options = {"alpha": 0.1, "lam": 2.0, "max_iter": 30, "degree": 2, "intercept": intercept}
    batch = run_on(data, solver="sgd", batch_size=1000, decay=0.0, **options)
    assert batch.steps.thetas == approx(run_on(data, solver="gd", **options).steps.thetas)


@pytest.mark.parametrize("solver", [name for name in SOLVERS if not SOLVERS[name].is_exact])
def test_cancelling_stops_a_run_and_keeps_its_steps(solver):
    plan = study_of(regression(width=8, correlation=0.99)).plan(Settings(solver=solver))

    def cancel(stage, share):
        if len(plan.steps) > 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        plan.train(cancel)
    assert plan.outcome == "stopped" and 2 < len(plan.steps) < 20


@pytest.mark.parametrize("options", [{}, {"lam": "auto"}, {"select": "forward"}])
@pytest.mark.parametrize("data", [regression(rows=3000), two_classes(rows=3000)])
def test_cancelled_preparation_leaves_the_study_usable(data, options):
    def cancel(stage, share):
        raise Cancelled

    study, settings = study_of(data), Settings(**options)
    with pytest.raises(Cancelled):
        study.problem(settings, cancel)
    assert model_of(study.run(settings)).coefficients == gdviz.fit(data, **options).coefficients


@pytest.mark.parametrize("solver", ["gd", "sgd", "cg"])
def test_a_run_can_be_cancelled_inside_a_pass_over_the_rows(solver):
    plan, calls = study_of(two_classes(rows=400_000)).plan(Settings(solver=solver)), []

    def cancel(stage, share):
        calls.append(stage)
        if len(calls) == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        plan.train(cancel)
    assert (plan.steps.last_iteration, set(calls)) == (0, {"Training"})


def test_blas_gets_its_threads_back():
    with threadpool_limits(2, "blas"):
        gdviz.fit(regression(rows=100_000, width=20), lam="auto", solver="gd")
        assert {
            pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"
        } == {2}


@pytest.mark.parametrize("options", [{}, {"lam": 3.0}, {"lam": 3.0, "intercept": False}])
@pytest.mark.parametrize("scaling", ["minmax", "standard"])
def test_the_curvature_of_a_wide_table(scaling, options):
    data, intercept = regression(rows=20, width=350), options.get("intercept", True)
    terms, _, scale = scaled(features_of(data), scaling)
    terms = np.insert(terms, 0, 1.0, axis=1) if intercept else features_of(data) / scale
    penalty = np.diag([0.0] * intercept + [options.get("lam", 0.0)] * 350)
    found = run_on(data, scaling=scaling, **options).reference.curvature
    rebuilt = found.axes.T * found.values @ found.axes
    assert np.allclose(rebuilt, (terms.T @ terms + penalty) / 20)
    assert np.allclose(found.axes @ found.axes.T, np.eye(len(found.axes)))
    assert (np.diff(found.values) <= 0).all()


@pytest.mark.parametrize(("rows", "width", "degree"), [(150, 2, 3), (20, 350, 1)])
def test_logistic_gradient_and_curvature_follow_their_definitions(rows, width, degree):
    data = two_classes(rows, width)
    data["x1"] = data["x1"] + 30
    reference = run_on(data, lam=1.0, degree=degree, scaling="minmax").reference
    terms = PolynomialFeatures(degree, include_bias=False).fit_transform(features_of(data))
    terms = np.insert(scaled(terms, "minmax")[0], 0, 1.0, axis=1)
    penalty, best = np.diag(np.sign(np.arange(reference.cost.size))), reference.optimum.theta
    slope = (expit(terms @ best / 2) - data["y"]) @ terms + penalty @ best / 2
    assert reference.cost.gradient(best / 2) == approx(slope / rows)
    p, found = expit(terms @ best), reference.curvature
    hessian = terms.T * p * (1 - p) @ terms + penalty
    assert np.allclose(found.axes.T * found.values @ found.axes, hessian / rows)


def test_a_long_run_keeps_a_bounded_trace_that_ends_on_its_last_step():
    run = run_on(houses(), solver="gd", scaling="none", max_iter=100_001)
    assert run.steps.last_iteration == 100_001 and len(run.steps) <= 30_001


def test_a_run_from_the_optimum_has_converged_at_once():
    best = tuple(run_on(houses()).reference.optimum.theta)
    run = run_on(houses(), solver="gd", start=best)
    assert (run.outcome, run.steps.last_iteration) == ("converged", 0)
