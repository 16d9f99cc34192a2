"""The lasso under losses whose curvature vanishes or has no bound."""

import numpy as np
import pytest
from pytest import approx

from gdviz.core.costs import Criterion
from gdviz.core.exact import solve
from gdviz.core.losses.huber import HuberLoss
from gdviz.core.losses.poisson import PoissonLoss
from gdviz.core.rows.design import Design
from gdviz.core.rows.scaling import Coordinates
from gdviz.core.rows.summary import summarise
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.support.progress import silent


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("robust", [True, False])
def test_the_optimality_conditions_hold(robust, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(20, 50 if seed % 2 else 12))
    if robust:
        # Hardly a row lies within δ, so the Hessian is singular for most of the way.
        loss, lam, y = HuberLoss(0.01), 1e-4, 1e4 + x[:, 0] + random.standard_t(1, 20)
    else:
        loss, lam, y = PoissonLoss(), 1e3, random.poisson(1e5 * np.exp(x[:, 0])).astype(float)
    design = Design.of_numbers(x.T, y, True)
    coordinates = Coordinates(TrainingRows(design, summarise(design)), "none")
    optimum = solve(Criterion(loss, 1.0).cost(coordinates, np.full(len(x.T), lam)), silent).optimum
    slopes, scores = optimum.theta[1:], optimum.theta[0] + x @ optimum.theta[1:]
    errors = (np.clip(scores - y, -0.01, 0.01) if robust else np.exp(scores) - y) / lam
    assert optimum.exists and errors.sum() == approx(0, abs=1e-6)
    # With scores near 1e4 and λ = 1e-4, an error in their 14th digit shows in the 6th here.
    assert (errors @ x)[slopes != 0] == approx(-np.sign(slopes[slopes != 0]), abs=2e-5)
    assert np.abs(errors @ x).max() <= 1 + 2e-5
