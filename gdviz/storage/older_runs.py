"""The runs of a version 1 project, which were made and judged by rules that have since changed."""

from contextlib import suppress

import numpy as np

from gdviz.core.training.trace import Steps
from gdviz.modelling.data.dataset import model_frame
from gdviz.modelling.runs.run import FitRun
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.tables.table import Table

# The old test of convergence was looser. Only a run this many times too far was wrongly passed.
_LENIENCE = 1000


def has_a_new_term(run: FitRun) -> bool:
    """Without an intercept, a category's baseline had none."""
    return any(term.level == 0 for term in run.problem.dataset.design.terms)


def with_whole_start(table: Table, settings: Settings) -> Settings:
    """With 0 as the start of that new term."""
    if settings.start and not settings.intercept:
        with suppress(GdvizError, ValueError):
            at = [term.level for term in model_frame(table, settings).design.terms].index(0)
            return settings.changed(start=(*settings.start[:at], 0.0, *settings.start[at:]))
    return settings


def judged_again(run: FitRun, progress: Progress) -> FitRun:
    """The run as it was recorded or, if that record is no longer true, trained again."""
    reference, steps = run.reference, run.steps
    last = steps.thetas[-1:]
    near = reference.is_negligible((last - reference.optimum.theta) / _LENIENCE)[0]
    # Cross-validation may now choose another λ, and so another cost.
    noise = 1e-9 * reference.optimum.value
    same_cost = run.settings.lam != "auto" or np.isclose(
        reference.gaps(last)[0], steps.gaps[-1], 1e-3, noise
    )
    if not same_cost or (run.outcome == "converged" and not near):
        return FitRun.plan(run.problem, run.settings).train(progress)
    renewed = Steps(steps.table.copy())
    renewed.holdout[:] = run.holdout_errors(steps.thetas)
    assert run.outcome is not None
    return run.with_steps(renewed, run.outcome)
