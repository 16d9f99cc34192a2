"""`gdviz.descend`."""

from dataclasses import dataclass, field, replace
from typing import Any

from gdviz.core.arrays import Matrix
from gdviz.core.solvers import SOLVERS, solvers_for
from gdviz.core.surfaces.cost import SurfaceCost
from gdviz.core.training.loop import Outcome
from gdviz.modelling.advice.surface_verdict import surface_verdict
from gdviz.modelling.keywords import from_keywords
from gdviz.modelling.runs.run import Run
from gdviz.modelling.setting import Stage
from gdviz.modelling.settings import SETTINGS, Settings
from gdviz.modelling.surfaces.surface import surface_of
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress, silent

SURFACE_OPTIONS = [
    name
    for name, setting in SETTINGS.items()
    if setting.stage is Stage.RUN and name != "batch_size"
]
"""The settings of a run, but for those that need rows."""
SURFACE_SOLVER = replace(
    SETTINGS["solver"],
    help="how to descend (default: gd)",
    choices={name: SOLVERS[name].label for name in solvers_for(SurfaceCost)},
)


@dataclass(frozen=True, eq=False)
class Descent:
    """A run on a surface. `converged` means at a local minimum."""

    formula: str
    solver: str
    alpha: float | None
    start: list[float]
    outcome: Outcome
    ending: str
    """The verdict in a word or two, such as `saddle`."""
    verdict: str
    iterations: int
    point: list[float]
    value: float
    path: Matrix = field(repr=False)
    """A row for each recorded iterate."""


def descend(formula: str, start: object = None, **options: Any) -> Descent:
    """Minimise f(x) or f(x, y), such as "x^2 + 10*y^2", from a start.

    Options: solver (default "gd"), alpha, alpha_changes, schedule, max_iter, momentum, decay,
    cosine_steps. They mean what `gdviz descend --help` says. Bad input raises `GdvizError`.
    A run that does not converge is returned: check its `outcome`.
    """
    for name in options.keys() - SURFACE_OPTIONS:
        raise GdvizError(f"Bad option: there is none called `{name}`. See help(gdviz.descend).")
    if not isinstance(formula, str):
        raise GdvizError('The formula must be text, such as "x^2 + y^2".')
    start = [start] if isinstance(start, int | float) else start
    given = options | {"formula": formula, "start": start}
    return descent_of(from_keywords(Settings, given, "gdviz.descend"))


def descent_of(settings: Settings, progress: Progress = silent) -> Descent:
    settings = settings.changed(solver=settings.solver or "gd")
    if settings.solver not in SOLVERS:
        SURFACE_SOLVER.check(settings.solver)
    surface = surface_of(settings)
    run = Run.plan(surface, settings).train(progress)
    assert run.outcome
    (ending, verdict), path = surface_verdict(run), run.steps.thetas.copy()
    return Descent(
        formula=surface.text,
        solver=run.solver_name,
        alpha=run.alpha,
        start=run.start.tolist(),
        outcome=run.outcome,
        ending=ending.value,
        verdict=verdict,
        iterations=run.steps.last_iteration,
        point=path[-1].tolist(),
        value=float(run.cost.values(path[-1:])[0]),
        path=path,
    )
