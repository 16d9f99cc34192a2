"""A real row in the middle of the data, to start predicting from."""

import numpy as np

from gdviz.core.rows.design import Design
from gdviz.modelling.features import Input
from gdviz.modelling.features.category import CategoryInput

_MOST_ROWS = 2000


def typical_row(inputs: tuple[Input, ...], design: Design) -> int:
    """Its position among the design's rows: near each median, with common levels and no blanks."""
    positions = design.sample_positions(_MOST_ROWS)
    cells, oddness = design.cells(positions), np.zeros(len(positions))
    for at, spec in enumerate(inputs):
        values = cells.values(at)
        _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
        if isinstance(spec, CategoryInput):
            oddness += (1 - counts[which] / counts.max()) / 4
        else:
            ranks = (counts.cumsum() - counts / 2)[which] / max(np.isfinite(values).sum(), 1)
            oddness += np.where(np.isnan(values), 1.0, (ranks - 0.5) ** 2)
    return int(positions[np.argmin(oddness)])
