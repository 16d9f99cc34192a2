"""Typed surfaces: the map of basins, and dragging the start."""

from time import perf_counter

from tests.benchmarks.dragging import frame_budget, seconds_per_frame
from tests.benchmarks.job import Contest, Reading
from tests.benchmarks.window import _app


def basins(shape):
    """The slowest 200 × 200 map, over the gallery and the solvers that have an α."""
    from gdviz.core.solvers import SOLVERS, solvers_for
    from gdviz.core.training.basins import basins
    from gdviz.modelling.runs.run import Run
    from gdviz.modelling.surfaces.gallery import GALLERY
    from gdviz.modelling.surfaces.surface import surface_of
    from gdviz.support.progress import silent

    def times():
        for exhibit in GALLERY.values():
            surface = surface_of(exhibit.settings)
            for name in solvers_for(type(surface.cost)):
                if SOLVERS[name].auto_alpha:
                    run = Run.plan(surface, exhibit.settings.changed(solver=name, alpha="auto"))
                    started = perf_counter()
                    basins(run.solver, run.setup, surface.reference.scan.view, silent)
                    yield perf_counter() - started

    return Contest(lambda: Reading(max(times())), {"a second": lambda: Reading(1.0)})


def _drag(exhibit, whole=True):
    def job(shape):
        app = _app(shape.folder).menu(exhibit)
        if app.workspace.document.settings.formula is None:
            app.discard()
        contour = app.tab("Descent").contour
        return Contest(lambda: seconds_per_frame(app, contour, app.run.start, whole), frame_budget)

    return job


start = _drag("Himmelblau")
start_of_a_long_run = _drag("Rosenbrock", whole=False)
"""Its runs take longer than a frame, so the beginning of each is drawn until the mouse rests."""
