"""Verdicts name the true cause, and remedies converge when they are applied."""

import numpy as np
import pytest

from gdviz.core.solvers import SOLVERS
from gdviz.modelling.advice.remedies import remedies
from gdviz.modelling.advice.verdict import explain
from gdviz.modelling.settings import Settings
from gdviz.support.errors import Cancelled
from gdviz.support.progress import silent
from tests.modelling.synthetic import houses, regression, run_on, solvers_for, study_of, two_classes

CLASSES = two_classes(rows=60)
SEPARABLE = CLASSES | {"y": (CLASSES["x1"] > 1).astype(float)}
OUTLIER = {"x": np.append(np.linspace(0, 1, 39), 1e4), "y": np.sin(np.arange(40))}
WITH_ALPHA = [name for name, solver in SOLVERS.items() if solver.auto_alpha and name != "adagrad"]
"""AdaGrad shrinks any α until it suits."""
ITERATIVE = [name for name, solver in SOLVERS.items() if not solver.is_exact]
TROUBLES = {
    "large α": (houses(), {"alpha": 1e7, "max_iter": 200}, WITH_ALPHA),
    "small α": (houses(), {"alpha": 1e-5, "max_iter": 200}, WITH_ALPHA),
    "α raised midway": (houses(), {"alpha_changes": ((3, 1e7),), "max_iter": 200}, WITH_ALPHA),
    "unscaled": (houses(), {"scaling": "none", "max_iter": 2}, ITERATIVE),
    "unscaled, large α": (houses(), {"scaling": "none", "alpha": 1.0, "max_iter": 99}, WITH_ALPHA),
    "correlated": (regression(correlation=0.999), {"max_iter": 2}, ITERATIVE),
    "few steps": (CLASSES, {"max_iter": 2, "start": (1.0, 1.0, 1.0)}, solvers_for("logistic")),
    "bouncing": (CLASSES, {"alpha": 500.0, "max_iter": 50}, WITH_ALPHA),
    "separable": (SEPARABLE, {"lam": 0.0, "max_iter": 50}, solvers_for("logistic")),
    "exempt": (SEPARABLE, {"lam": 5.0, "penalties": (("x1", 0.0),)}, ["newton"]),
    "blurred": (OUTLIER, {"degree": 9, "scaling": "none", "max_iter": 9}, ["normal", "gd"]),
}


def assert_remedies_converge(study, run):
    offered = remedies(study, run, silent)
    assert run.outcome != "converged" and offered
    for remedy in offered:
        assert study.run(remedy.settings).outcome == "converged", remedy.label
        # A remedy says so when it takes the user's solver away.
        assert remedy.settings.solver == run.solver_name or "exactly" in remedy.label


@pytest.mark.parametrize(
    ("trouble", "solver"), [(name, s) for name, (*_, solvers) in TROUBLES.items() for s in solvers]
)
def test_every_remedy_converges(trouble, solver):
    data, options, _ = TROUBLES[trouble]
    study = study_of(data)
    assert_remedies_converge(study, study.run(Settings(solver=solver, **options)))


@pytest.mark.parametrize("solver", solvers_for("logistic"))
def test_every_remedy_for_a_stopped_run_converges(solver):
    def cancel(stage, share):
        raise Cancelled

    study = study_of(CLASSES)
    run = study.plan(Settings(solver=solver))
    with pytest.raises(Cancelled):
        run.train(cancel)
    assert explain(run).startswith("Stopped")
    assert_remedies_converge(study, run)


def test_the_faster_alpha_is_faster():
    study = study_of(houses())
    run = study.run(Settings(solver="gd", alpha=0.05))
    (remedy,) = remedies(study, run, silent)
    assert study.run(remedy.settings).steps.last_iteration < run.steps.last_iteration / 5


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (houses(), {"alpha": 1e-4}, "α = 0.0001 is too small"),
        (houses(), {"alpha": 5.0}, "α = 5 is too large: the largest stable α is"),
        (houses(), {"scaling": "none"}, "The scaling is the cause"),
        (houses(), {"scaling": "none", "alpha": 0.1}, "It is the scaling"),
        (houses(), {"alpha": 0.9, "max_iter": 5}, "The iteration limit is too low"),
        (regression(correlation=0.9999), {}, "Correlated terms"),
        (regression(correlation=0.9999), {"scaling": "mean"}, "Correlated terms"),
        (houses(), {"solver": "momentum", "alpha": 1e-6}, "too small"),
        (houses(), {"solver": "adam", "alpha": 0.01}, "too small"),
        (houses(), {"solver": "momentum", "scaling": "none"}, "The scaling is the cause"),
        (houses(), {"solver": "sgd"}, "wanders on a noise floor"),
        (houses(), {"solver": "sgd", "alpha": 1e-4}, "not reached its noise floor"),
        (houses(), {"solver": "sgd", "alpha": 0.01, "decay": 1.0}, "not reached its noise floor"),
        (houses(), {"solver": "sgd", "max_iter": 3}, "not reached its noise floor"),
        (CLASSES, {"alpha": 500.0, "max_iter": 99}, "too large"),
    ],
)
def test_the_verdict_names_the_cause(data, options, cause):
    assert cause in explain(run_on(data, **{"solver": "gd", **options}))


def test_rescaling_is_not_blamed_for_an_alpha_that_standardizing_would_not_cure():
    run = run_on(regression(), solver="gd", scaling="minmax", alpha=5.0)
    assert run.outcome == "diverged" and "scaling" not in explain(run)
