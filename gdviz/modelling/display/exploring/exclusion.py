"""Selected rows as a change of the settings: a short condition if one picks exactly those rows."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from gdviz.core.arrays import Mask, Vector
from gdviz.core.expressions.dates import written_date
from gdviz.core.expressions.table_formulas import quoted_level, quoted_name
from gdviz.core.expressions.table_tokens import MISSING_LEVEL
from gdviz.modelling.data.conditions import rows_meeting
from gdviz.modelling.data.dates import holds_dates, with_days
from gdviz.modelling.data.kept_rows import kept_rows, row_numbers
from gdviz.modelling.display.exploring.chart import Pick
from gdviz.modelling.display.exploring.variables import variable_of
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_NUMBERED_ROWS
from gdviz.tables.table import Column, Table

_MOST_LEVELS, _MOST_PICKS = 12, 6
# A box around fewer would describe them by chance, and their numbers say more.
_FEWEST_ROWS_IN_A_BOX = 5
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class Condition(NamedTuple):
    text: str
    opposite: str
    """It holds for every other row, blanks included."""


class _Test(NamedTuple):
    passed: Mask
    column: Column
    sign: str
    value: float | tuple[str, ...]
    """A number, or the levels of which a row has one (=) or none (!=)."""


def without_rows(
    table: Table, settings: Settings, picks: Sequence[Pick], alone: bool
) -> dict[str, Any]:
    """The change that excludes the picked rows or, with `alone`, all the others."""
    kept, picked = _kept(table, settings), mask_of(picks, table.rows)
    going = kept & (~picked if alone else picked)
    if not going.any():
        raise GdvizError("That would leave out no more rows.")
    if np.array_equal(going, kept):
        raise GdvizError("That would leave no rows. Select others.")
    if found := condition_for(table, settings, picks):
        return {"where": (*settings.where, found.text if alone else found.opposite)}
    count = int(going.sum()) + len(settings.exclude_rows)
    if count > MAX_NUMBERED_ROWS:
        raise GdvizError(
            f"No short condition picks these rows, and at most {MAX_NUMBERED_ROWS:,} can be "
            f"excluded by number, not {count:,}. Select in a plot of the table's own columns, or "
            "type a condition."
        )
    numbers = row_numbers(np.flatnonzero(going), settings).tolist()
    return {"exclude_rows": tuple(sorted({*settings.exclude_rows, *numbers}))}


def condition_for(table: Table, settings: Settings, picks: Sequence[Pick]) -> Condition | None:
    """One that, among the rows that are kept, holds for just the picked ones."""
    kept, whole = _kept(table, settings), mask_of(picks, table.rows)
    if not all(pick.columns for pick in picks):
        return None
    names = tuple(dict.fromkeys(name for pick in picks for name in pick.columns))
    are_few = int((whole & kept).sum()) < _FEWEST_ROWS_IN_A_BOX
    found = _region(table, names, whole & kept, kept, one_sided=are_few)
    if found is None and not are_few and 1 < len(picks) <= _MOST_PICKS:
        masks = (mask_of([pick], table.rows) & kept for pick in picks)
        parts = [_region(table, p.columns, m, kept) for p, m in zip(picks, masks, strict=True)]
        found = _either([*filter(None, parts)]) if all(parts) else None
    # The text must mean what was meant, whatever the names and levels in it.
    with suppress(GdvizError):
        if found and all(
            np.array_equal(rows_meeting(table, text) & kept, rows & kept)
            for text, rows in zip(found, (whole, ~whole), strict=True)
        ):
            return found
    return None


def mask_of(picks: Sequence[Pick], rows: int) -> Mask:
    mask = np.zeros(rows, bool)
    for pick in picks:
        mask[pick.rows] = True
    return mask


def _kept(table: Table, settings: Settings) -> Mask:
    mask = kept_rows(table, settings).mask
    return np.ones(table.rows, bool) if mask is None else mask


def _region(
    table: Table, names: Sequence[str], picked: Mask, kept: Mask, one_sided: bool = False
) -> Condition | None:
    """The least box around the picked rows, without the sides that keep no other row out."""
    if not picked.any():
        return None
    tests = [test for name in names for test in _sides(table.column(name), picked, kept)]

    def strays(without: _Test | None) -> Mask:
        others = (test.passed for test in tests if test is not without)
        return reduce(np.logical_and, others, kept & ~picked)

    if strays(None).any():
        return None
    for test in reversed(tests.copy()):
        if not strays(test).any():
            tests = [each for each in tests if each is not test]
    if tests[1:] and one_sided:
        return None
    for index, test in enumerate(tests):
        tests[index] = _loosened(test, strays(test), picked)
    return _worded(tests, picked, kept) if tests else None


def _sides(column: Column, picked: Mask, kept: Mask) -> Iterator[_Test]:
    if column.kind != "number" and not holds_dates(column):
        variable = variable_of(column)
        codes = variable.values.astype(np.intp)
        has, exists = (np.bincount(codes[x], minlength=codes.max() + 1) > 0 for x in (picked, kept))
        sign, named = min(("=", has), ("!=", exists & ~has), key=lambda way: way[1].sum())
        if 0 < named.sum() <= _MOST_LEVELS:
            levels = tuple(variable.levels[code] for code in np.flatnonzero(named))
            yield _Test(has[codes], column, sign, levels)
        return
    numbers = _numbers(column)
    blank, own = np.isnan(numbers), numbers[picked]
    if blank[picked].all():
        yield _Test(blank, column, "=", (MISSING_LEVEL,))
    elif not blank[picked].any():
        # Tests are dropped from the last, so this stays only if no other keeps the blanks out.
        yield _Test(~blank, column, "!=", (MISSING_LEVEL,))
        yield _Test(numbers >= own.min(), column, ">=", float(own.min()))
        yield _Test(numbers <= own.max(), column, "<=", float(own.max()))


def _loosened(test: _Test, strays: Mask, picked: Mask) -> _Test:
    """With the roundest number between the picked rows and those that only this keeps out."""
    if isinstance(test.value, tuple):
        return test
    numbers, side = _numbers(test.column), 1 if test.sign == ">=" else -1
    beyond = side * numbers[strays & ~np.isnan(numbers)]
    if not len(beyond) or np.ptp(numbers[picked]) == 0:
        return test
    outer, inner = float(beyond.max()), side * test.value
    value = _roundest(outer, inner, holds_dates(test.column))
    sign = test.sign[0] if value == outer else test.sign
    passed = side * numbers > value if value == outer else side * numbers >= value
    return _Test(passed, test.column, sign, side * value + 0.0)


def _roundest(low: float, high: float, dated: bool) -> float:
    """From `low` to `high`, and as near the latter as its digits allow."""
    if dated:
        return float(math.floor(high)) if math.floor(high) >= low else high
    largest = math.ceil(math.log10(max(abs(low), abs(high), 1e-290)))
    for exponent in range(min(largest, 307), largest - 16, -1):
        multiple = math.floor(high / 10.0**exponent + 1e-9)
        if low <= (value := float(f"{multiple}e{exponent}")) <= high:
            return value
    return high


def _worded(tests: list[_Test], picked: Mask, kept: Mask) -> Condition:
    parts = []
    for column in dict.fromkeys(test.column for test in tests):
        first, *rest = (test for test in tests if test.column is column)
        name = quoted_name(column.name)
        if isinstance(first.value, tuple) and not rest:
            levels = [x if x == MISSING_LEVEL else quoted_level(x) for x in first.value]
            any_of = _either([Condition(f"{name} = {x}", f"{name} != {x}") for x in levels])
            parts.append(any_of if first.sign == "=" else Condition(*any_of[::-1]))
        else:
            bounds = [test for test in (first, *rest) if not isinstance(test.value, tuple)]
            parts.append(_range(name, bounds, picked, kept))
    if len(parts) == 1:
        return parts[0]
    text = " and ".join(_bracketed(part.text, "or") for part in parts)
    return Condition(text, f"not ({text})")


def _range(name: str, bounds: list[_Test], picked: Mask, kept: Mask) -> Condition:
    values, numbers = [_written(test) for test in bounds], _numbers(bounds[0].column)
    is_single = np.ptp(numbers[picked]) == 0
    if len(bounds) == 2 and is_single:
        return Condition(f"{name} = {values[0]}", f"{name} != {values[0]}")
    text = f"{name} {'=' if is_single else bounds[-1].sign} {values[-1]}"
    if len(bounds) == 2:
        text = f"{values[0]} {bounds[0].sign.replace('>', '<')} {text}"
        return Condition(text, f"not ({text})")
    blanks = f" or {name} = {MISSING_LEVEL}" if np.isnan(numbers[kept]).any() else ""
    return Condition(text, f"{name} {_OPPOSITES[bounds[0].sign]} {values[0]}{blanks}")


def _either(parts: list[Condition]) -> Condition:
    if len(parts) == 1:
        return parts[0]
    return Condition(
        " or ".join(_bracketed(part.text, "and") for part in parts),
        " and ".join(_bracketed(part.opposite, "or") for part in parts),
    )


def _bracketed(text: str, word: str) -> str:
    return f"({text})" if f" {word} " in text else text


def _written(test: _Test) -> str:
    assert not isinstance(test.value, tuple)
    if holds_dates(test.column) and with_days(test.column).date_order != "time":
        return written_date(test.value)
    return repr(test.value).removesuffix(".0")


def _numbers(column: Column) -> Vector:
    return (with_days(column) if holds_dates(column) else column).numbers
