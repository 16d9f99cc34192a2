"""One-click cures for a run on a surface. Each is run first, and offered only if it works."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.solvers import SOLVERS
from gdviz.modelling.advice.remedies import Remedy
from gdviz.modelling.advice.surface_verdict import Ending
from gdviz.modelling.runs.run import Run, rounded
from gdviz.modelling.settings import USUAL_STEPS, Settings
from gdviz.modelling.surfaces.surface import Surface, place, surface_of
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.support.words import figure

_MOST_OFFERED = 2
_TOO_LONG = (Ending.OVERSHOOT, Ending.CYCLE, Ending.RESTLESS, Ending.HOLE)


def surface_remedies(run: Run, ending: Ending, progress: Progress) -> list[Remedy]:
    """The best first."""

    def works(remedy: Remedy) -> bool:
        steps = min(run.options.max_iter, USUAL_STEPS)
        limit = steps if remedy.settings.max_iter == run.settings.max_iter else USUAL_STEPS
        settings = remedy.settings.changed(max_iter=limit)
        try:
            trial = Run.plan(surface_of(settings), settings).train(progress)
        except GdvizError:
            return False
        lower = trial.final_cost < run.final_cost - 1e-6 * abs(run.final_cost)
        return trial.outcome == "converged" and (lower or ending != Ending.HIGHER_MINIMUM)

    firsts = (next(filter(works, group), None) for group in _proposals(run, ending))
    return list(islice(filter(None, firsts), _MOST_OFFERED))


def _proposals(run: Run, ending: Ending) -> Iterator[list[Remedy]]:
    """In groups of alternatives."""
    assert isinstance(run.problem, Surface)
    settings, scan = run.settings.changed(alpha_changes=()), run.problem.reference.scan
    nudge = scan.radius * np.array([0.02, 0.04])[: len(run.start)]

    def alphas(*factors: float) -> list[Remedy]:
        values = [rounded(run.alpha * factor) for factor in factors] if run.alpha else []
        return [Remedy(f"Use α = {figure(a)}", settings.changed(alpha=a)) for a in values]

    def solvers(*names: str) -> list[Remedy]:
        return [
            Remedy(f"Use {SOLVERS[name].label}", settings.changed(solver=name, alpha="auto"))
            for name in names
            if name != run.solver_name
        ]

    if ending in (Ending.MINIMUM, Ending.STOPPED):
        return
    if ending in (Ending.SADDLE, Ending.MAXIMUM):
        yield [_start_at(settings, run.start + sign * nudge) for sign in (1, -1)]
        yield solvers("gd", "bfgs") if run.solver.is_exact else []
    elif ending in _TOO_LONG:
        automatic = Run.plan(run.problem, settings.changed(alpha="auto")).options.alpha
        yield alphas(0.5, automatic / (run.alpha or 1), 0.1, 0.01)
    elif ending in (Ending.SLOW, Ending.PLATEAU):
        if run.options.max_iter < USUAL_STEPS:
            yield [Remedy(f"Allow {USUAL_STEPS:,} steps", settings.changed(max_iter=USUAL_STEPS))]
        yield alphas(10, 100, 1000)
        yield solvers("momentum", "adam")
    if run.alpha and (ending == Ending.KINK or run.solver.hovers):
        yield [Remedy("Shrink α as it goes", settings.changed(schedule="step", decay=0.02))]
    if ending not in (Ending.HIGHER_MINIMUM, Ending.FALL, Ending.SADDLE, Ending.MAXIMUM):
        yield solvers("bfgs", "newton")
    yield [_start_at(settings, lowest + 2 * nudge) for lowest in scan.minima.points[:1]]


def _start_at(settings: Settings, point: Vector) -> Remedy:
    start = tuple(map(rounded, point.tolist()))
    return Remedy(f"Start at {place(np.array(start))}", settings.changed(start=start))
