"""Solvers and the training loop on a cost that has no table."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import rosen, rosen_der, rosen_hess

from gdviz.core.cost import HessianCost
from gdviz.core.curvature import Curvature
from gdviz.core.geometry.landscape import Landscape
from gdviz.core.geometry.planes import pair_plane
from gdviz.core.reference import TOLERANCE, Optimum, Reference
from gdviz.core.solvers import SOLVERS, solvers_for
from gdviz.core.solvers.solver import Setup, SolverOptions
from gdviz.core.training.loop import train
from gdviz.core.training.trace import Trace


class Rosenbrock(HessianCost):
    size = 2

    def values(self, thetas):
        return rosen(thetas.T)

    def gradient(self, theta):
        return rosen_der(theta)

    def hessian(self, theta):
        return rosen_hess(theta)


class ItsMinimum(Reference):
    optimum = Optimum(np.ones(2), 0.0, exists=True)
    curvature = Curvature.of_hessian(rosen_hess(np.ones(2)), 2)

    def gaps(self, thetas):
        return rosen(thetas.T)

    def gap_gradient(self, theta):
        return rosen_der(theta)

    def is_negligible(self, errors):
        return np.abs(errors).max(axis=1) <= TOLERANCE


def run(name, **options):
    setup = Setup(Rosenbrock(), ItsMinimum(), np.array([-1.2, 1.0]), SolverOptions(**options))
    trace = Trace(2)
    return train(SOLVERS[name], setup, trace), trace.steps


def test_solvers_that_need_more_of_a_cost_are_not_offered():
    assert {"sgd", "normal"} <= set(SOLVERS) - set(solvers_for(Rosenbrock))


@pytest.mark.parametrize("name", solvers_for(Rosenbrock))
def test_every_other_solver_finds_the_minimum(name):
    options = {"alpha": 1.0 if name == "adagrad" else 1e-3, "schedule": SOLVERS[name].schedule}
    outcome, steps = run(name, **options, decay=2e-4, max_iter=100_000)
    assert outcome == "converged" and steps.thetas[-1] == approx([1, 1], abs=TOLERANCE)
    assert steps.gaps == approx(rosen(steps.thetas.T))


@pytest.mark.parametrize(("alpha", "outcome"), [(1e-4, "iteration_limit"), (1e-2, "diverged")])
def test_other_outcomes(alpha, outcome):
    assert run("gd", alpha=alpha, max_iter=100)[0] == outcome


def test_the_contours_are_those_of_the_cost():
    reference, points = ItsMinimum(), np.random.default_rng(0).normal(size=(20, 2))
    landscape = Landscape(Rosenbrock(), reference, pair_plane(reference.optimum.theta, 0, 1))
    assert landscape.heights(points) == approx(rosen(points.T))
