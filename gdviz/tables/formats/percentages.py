"""One scale for a worksheet's column, in which 10% may be stored as 0.1, as 10 or as text."""

import numpy as np
import polars as pl

# How far apart the typical sizes of two groups of one quantity may be, as a factor.
_SAME_SCALE = 10


def reconciled(cells: pl.Series, formatted: list[int] | None) -> tuple[pl.Series, bool | None]:
    """The cells, and whether their bare numbers are fractions. None if that is unknown.

    `formatted` are the rows that are shown as percentages, if the workbook tells.
    """
    is_typed = cells.str.contains(r"\d\s?%\s*$").fill_null(False)
    if not (formatted or is_typed.any()):
        return cells, None if formatted is None else False
    digits = cells.str.strip_chars("% \u00a0\u202f").str.replace(",", ".", literal=True)
    numbers, typed = digits.cast(pl.Float64, strict=False).to_numpy(), is_typed.to_numpy()
    shown = np.isin(np.arange(len(cells)), formatted or [])
    bare = np.isfinite(numbers) & ~shown & ~typed
    points = abs(np.concatenate([100 * numbers[shown], numbers[typed]]))
    points, others = points[points > 0], abs(numbers[bare & (numbers != 0)])
    mostly_shown = bool(shown.any() and shown.sum() >= bare.sum())
    if len(points) and len(others):
        usual = float(np.median(others))
        ratio = float(np.median(points)) / usual
        if ratio > _SAME_SCALE and usual < 1 and typed.any():
            return cells, True
        if 1 / _SAME_SCALE <= ratio <= _SAME_SCALE:
            # The bare numbers are percentage points. The smaller group is written with its sign.
            rows = np.flatnonzero(bare if mostly_shown else shown)
            mark = "," if cells.str.contains(r"\d,\d").any() else "."
            scaled = numbers[rows] * (1 if mostly_shown else 100)
            signed = [f"{value:.15g}%".replace(".", mark) for value in scaled]
            return cells.clone().scatter(rows, pl.Series(signed, dtype=pl.String)), mostly_shown
    return cells, True if mostly_shown else False if formatted == [] else None
