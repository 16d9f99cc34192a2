"""The map of the fit without its penalty, on which the penalty's circle or diamond is drawn."""

from dataclasses import dataclass, fields

import numpy as np

from gdviz.core.arrays import Matrix
from gdviz.core.geometry.landscape import Landscape
from gdviz.core.geometry.planes import Plane
from gdviz.core.geometry.touching import FitLandscape, penalty_extent
from gdviz.modelling.display.maps.cost_map import CostMap
from gdviz.modelling.runs.run import FitRun, Run


@dataclass(frozen=True, eq=False)
class TouchingMap(CostMap):
    run: FitRun

    def backdrop(self, plane: Plane, most_rows: int) -> Landscape:
        run = self.run
        return FitLandscape(run.cost, run.cost.penalty, run.reference, plane, most_rows)

    def scale(self, plain: bool) -> tuple[str, float]:
        return "fit", 0.0

    def bounds(self, extra: Matrix | None = None) -> Matrix:
        run = self.run
        tips = penalty_extent(run.cost.penalty, run.reference.optimum.theta, self.plane)
        return super().bounds(
            np.vstack([self.plane.project(tips), *([] if extra is None else [extra])])
        )


def is_penalised(run: Run | None) -> bool:
    return isinstance(run, FitRun) and run.cost.size > 1 and bool(run.cost.lambdas.any())


def with_penalty_shape(cost_map: CostMap) -> CostMap:
    """Unchanged, unless its plane passes through a penalised optimum."""
    through = not (cost_map.follows_playhead or cost_map.slice.optimum_is_far)
    if not (is_penalised(cost_map.run) and through and cost_map.run.reference.optimum.exists):
        return cost_map
    return TouchingMap(*(getattr(cost_map, field.name) for field in fields(cost_map)))
