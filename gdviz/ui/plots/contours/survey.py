"""Keeps a map's contours, and its heights under the paths, in step with what is on show."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from gdviz.core.arrays import Matrix
from gdviz.core.geometry.landscape import Contours
from gdviz.core.geometry.planes import Plane
from gdviz.modelling.display.maps.cost_map import CostMap, Heights
from gdviz.modelling.runs.run import Run
from gdviz.support.progress import Progress, silent
from gdviz.ui.state.jobs.worker import Job, Worker

Result = TypeVar("Result")

MOST_ROWS = 4000
# Pairs of a grid's side and the most rows to read, unless the cost is quadratic: coarse first.
_PASSES = ((24, 400), (72, MOST_ROWS))


class Survey(QObject):
    contoured = Signal()
    measured = Signal()
    """Heights have come from the background. Those that are quick are there after `want`."""

    def __init__(self, parent: QObject, worker: Worker, name: str) -> None:
        super().__init__(parent)
        self._worker, self._name = worker, name
        self._wanted: dict[str, object] = {}
        self._finished: set[str] = set()
        self.contours: Contours | None = None
        self.heights: dict[Run, Heights] = {}
        """Only of a slice, as those of a whole map are the errors themselves."""

    def want(self, cost_map: CostMap, plane: Plane, view: Matrix, hurried: bool = False) -> None:
        """If `hurried`, there are coarse contours at once, and nothing more."""
        cost, at_once, blas = cost_map.run.cost, cost_map.is_instant, cost_map.run.problem.blas
        where = cost, plane.origin.tobytes(), plane.axes.tobytes()

        def contours(progress: Progress) -> Iterator[Contours]:
            for grid, rows in _PASSES[1:] if at_once else _PASSES:
                with blas():
                    found = cost_map.backdrop(plane, rows).contours(view, grid, progress)
                yield found

        def heights(progress: Progress) -> Iterator[dict[Run, Heights]]:
            with blas():
                found = cost_map.heights(cost_map.landscape(plane, MOST_ROWS), progress)
            yield found

        key = where, type(cost_map), view.tobytes(), hurried
        self._keep("contours", key, contours, self._take_contours, at_once or hurried)
        if not (cost_map.is_whole or hurried):
            # A growing run is measured again each time that it has doubled.
            lengths = [
                (k.run, k.run.outcome or len(k.run.steps).bit_length()) for k in cost_map.runs
            ]
            self._keep("heights", (where, lengths), heights, self._take_heights, at_once)

    def clear(self) -> None:
        self._worker.cancel(*(f"{what} {self._name}" for what in self._wanted))
        self._wanted = {}
        self._take_contours(None)
        self.heights = {}

    def _keep(
        self,
        what: str,
        key: object,
        make: Callable[[Progress], Iterator[Result]],
        take: Callable[[Result], None],
        at_once: bool,
    ) -> None:
        channel = f"{what} {self._name}"
        if self._wanted.get(what) == key and (
            what in self._finished or channel in self._worker.jobs
        ):
            return
        self._wanted[what] = key
        if at_once:
            self._worker.cancel(channel)
            self._finished.add(what)
            take(next(make(silent)))
            return

        def work(job: Job) -> None:
            for result in make(job.progress):
                job.post(partial(take, result))

        def done(_: None) -> None:
            self._finished.add(what)
            if what == "heights":
                self.measured.emit()

        self._finished.discard(what)
        self._worker.submit(channel, "Drawing contours", work, done)

    def _take_contours(self, contours: Contours | None) -> None:
        self.contours = contours
        self.contoured.emit()

    def _take_heights(self, heights: dict[Run, Heights]) -> None:
        self.heights = heights
