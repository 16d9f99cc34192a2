"""The rows that charts draw, where there is not the memory for all of them."""

import numpy as np

from gdviz.core.arrays import Indices, Mask
from gdviz.core.rows.design import Design, systematic_sample
from gdviz.support import limits
from gdviz.support.caching import once_per_object
from gdviz.tables.table import Table

_BYTES_PER_DRAWN_ROW = 120
_SAMPLE = 500_000


@once_per_object
def drawn_rows(table: Table) -> Mask | None:
    """None for all. It is settled once, so that every chart has the same rows."""
    if table.rows <= _SAMPLE or limits.fits_in_memory(_BYTES_PER_DRAWN_ROW * table.rows):
        return None
    mask = np.zeros(table.rows, bool)
    mask[systematic_sample(table.rows, _SAMPLE)] = True
    return mask


def drawn_part(design: Design, table: Table) -> Design:
    if (mask := drawn_rows(table)) is None:
        return design
    positions: Indices = np.flatnonzero(mask if design.rows is None else mask[design.rows])
    return design.subset(positions) if len(positions) else design
