"""Each solver's first steps, against its formula written out on plain arrays."""

from itertools import islice, pairwise

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

from gdviz.core.cost import HessianCost
from gdviz.core.solvers import SOLVERS
from gdviz.core.solvers.solver import Setup, SolverOptions, follow
from tests.modelling.synthetic import features_of, regression, run_on, scaled, two_classes

ALPHA, BETA, DECAY, LAMBDA, STEPS = 0.2, 0.7, 0.5, 3.0, 6


class Problem:
    def __init__(self, data, link):
        self.data, self.link, self.y = data, link, data["y"]
        self.x = np.insert(scaled(features_of(data), "standard")[0], 0, 1.0, axis=1)
        self.ridge = np.diag(np.sign(np.arange(self.x.shape[1]))) * LAMBDA / len(self.y)
        self.zero = np.zeros(self.x.shape[1])

    def gradient(self, theta, rows=slice(None)):
        x, y = self.x[rows], self.y[rows]
        return (self.link(x @ theta) - y) @ x / len(y) + self.ridge @ theta

    def thetas(self, solver):
        options = {"alpha": ALPHA, "momentum": BETA, "decay": DECAY, "batch_size": 20, "seed": 4}
        return run_on(self.data, solver=solver, lam=LAMBDA, max_iter=STEPS, **options).steps.thetas


LINEAR = Problem(regression(rows=80, width=5, correlation=0.6), lambda scores: scores)
LOGISTIC = Problem(two_classes(rows=80, width=5), expit)


def descent(problem, theta):
    while True:
        yield (theta := theta - ALPHA * problem.gradient(theta))


def momentum(problem, theta, look_ahead=0.0):
    velocity = 0 * theta
    while True:
        velocity = BETA * velocity - ALPHA * problem.gradient(theta + look_ahead * velocity)
        yield (theta := theta + velocity)


def adam(problem, theta):
    m = v = 0 * theta
    epsilon = 1e-8 * np.abs(problem.gradient(theta)).max()
    for t in range(1, STEPS + 1):
        g = problem.gradient(theta)
        m, v = BETA * m + (1 - BETA) * g, 0.999 * v + 0.001 * g * g
        yield (theta := theta - ALPHA * m / (1 - BETA**t) / (np.sqrt(v / (1 - 0.999**t)) + epsilon))


def adagrad(problem, theta):
    total, epsilon = 0 * theta, 1e-8 * np.abs(problem.gradient(theta)).max()
    while True:
        g = problem.gradient(theta)
        total = total + g * g
        yield (theta := theta - ALPHA * g / (np.sqrt(total) + epsilon))


def rmsprop(problem, theta):
    v, epsilon = 0 * theta, 1e-8 * np.abs(problem.gradient(theta)).max()
    for share in (1, 1, 1 / 2, 1 / 2, 1 / 4, 1 / 4):
        g = problem.gradient(theta)
        v = BETA * v + (1 - BETA) * g * g
        yield (theta := theta - share * ALPHA * g / (np.sqrt(v) + epsilon))


def sgd(problem, theta):
    random = np.random.default_rng(4)
    batches = np.concatenate([random.permutation(80), random.permutation(80)]).reshape(-1, 20)
    for t, rows in enumerate(batches):
        yield (theta := theta - ALPHA / (1 + DECAY * t) * problem.gradient(theta, rows))


UPDATES = {
    "gd": descent,
    "momentum": momentum,
    "nesterov": lambda problem, theta: momentum(problem, theta, BETA),
    "adagrad": adagrad,
    "rmsprop": rmsprop,
    "adam": adam,
    "sgd": sgd,
}


def test_every_solver_is_pinned_here():
    in_test_lasso = "proximal", "coordinate", "proximal-newton"
    assert {*UPDATES, "cg", "bfgs", "lbfgs", "normal", "newton", *in_test_lasso} == set(SOLVERS)


@pytest.mark.parametrize("problem", [LINEAR, LOGISTIC], ids=["linear", "logistic"])
@pytest.mark.parametrize("solver", UPDATES)
def test_first_order_steps(solver, problem):
    steps = UPDATES[solver](problem, problem.zero)
    assert problem.thetas(solver)[1:] == approx(
        np.array([next(steps) for _ in range(STEPS)]), 1e-10
    )


@pytest.mark.parametrize(
    ("schedule", "shares"),
    [
        ("step", [1, 1, 1 / 2, 1 / 2, 1 / 4, 1 / 4]),
        ("cosine", (1 + np.cos(np.pi * np.arange(STEPS) / STEPS)) / 2),
    ],
)
def test_schedules(schedule, shares):
    options = {"alpha": ALPHA, "decay": DECAY, "lam": LAMBDA, "max_iter": STEPS}
    run, theta = run_on(LINEAR.data, solver="gd", schedule=schedule, **options), LINEAR.zero
    for share, recorded in zip(shares, run.steps.thetas[1:], strict=True):
        theta = theta - share * ALPHA * LINEAR.gradient(theta)
        assert recorded == approx(theta, 1e-10)


class Quartic(HessianCost):
    size = 2

    def values(self, thetas):
        return (thetas**4).sum(axis=-1)

    def gradient(self, theta):
        return 4 * theta**3

    def hessian(self, theta):
        return 12 * theta[..., None] ** 2 * np.eye(2)


@pytest.mark.parametrize(
    "solver", [n for n, s in SOLVERS.items() if s.rule and s.can_solve(Quartic)]
)
def test_a_stack_of_starts_steps_as_each_would_alone(solver):
    def after_five_steps(start):
        setup = Setup(Quartic(), None, start, SolverOptions(alpha=0.01))
        return next(islice(follow(SOLVERS[solver].rule, setup), 4, None))[1]

    starts = np.array([[1.0, -2.0], [1e-4, 2e-4], [0.0, 0.0], [0.5, 0.0]])
    assert after_five_steps(starts) == approx(np.array([*map(after_five_steps, starts)]), 1e-12)


def test_the_normal_equation():
    x, y = LINEAR.x, LINEAR.y
    right = np.linalg.solve(x.T @ x / 80 + LINEAR.ridge, x.T @ y / 80)
    assert LINEAR.thetas("normal") == approx(np.array([LINEAR.zero, right]), 1e-12)


def test_newtons_steps():
    x, thetas = LOGISTIC.x, LOGISTIC.thetas("newton")
    for theta, following in pairwise(thetas[:4]):
        p = expit(x @ theta)
        hessian = x.T * p * (1 - p) @ x / 80 + LOGISTIC.ridge
        assert run_on(LOGISTIC.data, lam=LAMBDA).cost.hessian(theta) == approx(hessian)
        assert following == approx(theta - np.linalg.solve(hessian, LOGISTIC.gradient(theta)))


def unit(vector):
    return vector / np.linalg.norm(vector)


@pytest.mark.parametrize("problem", [LINEAR, LOGISTIC], ids=["linear", "logistic"])
@pytest.mark.parametrize("solver", ["cg", "bfgs", "lbfgs"])
def test_line_search_directions(solver, problem):
    """The line search chooses the length of a step, and the method its direction."""
    first, second, third = problem.thetas(solver)[:3]
    before, after = problem.gradient(first), problem.gradient(second)
    s, y = second - first, after - before
    assert unit(s) == approx(-unit(before))
    if solver == "cg":
        direction = -after - max(after @ y / (before @ before), 0) * before
    else:
        start = np.eye(len(s)) * (s @ y / (y @ y) if solver == "lbfgs" else 1)
        project = np.eye(len(s)) - np.outer(s, y) / (s @ y)
        direction = -(project @ start @ project.T + np.outer(s, s) / (s @ y)) @ after
    assert unit(third - second) == approx(unit(direction), abs=1e-7)
