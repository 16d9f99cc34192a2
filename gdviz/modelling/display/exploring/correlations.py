"""Pearson's r for each pair of number columns, over the rows that have both."""

from dataclasses import dataclass

import numpy as np

from gdviz.core.arrays import Mask, Matrix, Vector
from gdviz.core.numerics.parallel import blas_for
from gdviz.modelling.data.dates import holds_dates
from gdviz.modelling.display.exploring.gallery import Ranking
from gdviz.modelling.display.exploring.variables import Variables
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress

MOST_COLUMNS = 24
_BLOCK_ROWS = 16_384


@dataclass(frozen=True, eq=False)
class Correlations:
    names: list[str]
    r: Matrix
    """NaN where either column is constant in the rows that have both."""
    counts: Matrix
    caption: str


def correlations(variables: Variables, ranking: Ranking, progress: Progress) -> Correlations:
    """The target comes first, then the columns by their strength."""
    ranked = map(variables.table.column, (ranking.target, *ranking.strengths))
    numeric = [column for column in ranked if column.kind == "number" and not holds_dates(column)]
    if len(numeric) < 2:
        raise GdvizError("Correlations need two columns of numbers.")
    shown = numeric[:MOST_COLUMNS]
    caption = "Pearson's r, over the rows that have both. It sees only straight lines."
    if len(shown) < len(numeric):
        caption += (
            f" Of {len(numeric):,} columns of numbers, these {len(shown)} say most about "
            f"{ranking.target}."
        )
    r, counts = _pairwise([column.numbers for column in shown], variables.kept, progress)
    return Correlations([column.name for column in shown], r, counts, caption)


def _pairwise(
    columns: list[Vector], kept: Mask | None, progress: Progress
) -> tuple[Matrix, Matrix]:
    total, size = len(columns[0]), len(columns)
    counts, sums, squares, products = np.zeros((4, size, size))
    kept = np.ones(total, bool) if kept is None else kept
    with np.errstate(all="ignore"), blas_for(total, size):
        # Any of its own values will do as a column's origin, and makes a constant exactly zero.
        origins = np.array([[x[(kept & ~np.isnan(x)).argmax()]] for x in columns])
        for start in range(0, total, _BLOCK_ROWS):
            progress("Correlating the columns", start / total)
            rows = slice(start, start + _BLOCK_ROWS)
            block = np.array([column[rows] for column in columns]) - origins
            known = ~np.isnan(block) & kept[rows]
            block[~known] = 0
            present = known.astype(float)
            # Where the result is this small, `@` would hold the GIL.
            counts += np.dot(present, present.T)
            sums += np.dot(block, present.T)
            squares += np.dot(block**2, present.T)
            products += np.dot(block, block.T)
        spreads = squares - sums**2 / counts
        spreads = np.sqrt(np.where(spreads > 1e-13 * squares, spreads, np.nan))
        return ((products - sums * sums.T / counts) / spreads / spreads.T).clip(-1, 1), counts
