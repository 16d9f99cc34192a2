"""Putting the numbers of a column on one scale: its own, or that of a model's input."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from gdviz.support.tally import Tally
from gdviz.support.words import counted, figure, listed
from gdviz.tables.kinds.spellings import quoted
from gdviz.tables.kinds.units import FRACTION, convert, convertible
from gdviz.tables.names import ColumnSpec, Quantity

Mask = NDArray[np.bool_]
Numbers = NDArray[np.float64]

# How far beyond the training range a value is still on the same scale, as a factor.
_RANGE_MARGIN = 3
_LARGEST_FRACTION = 2
_MAJORITY = 0.9


def on_one_scale(
    spec: ColumnSpec, numbers: Numbers, written: Mapping[str, Mask], unit: str, notes: list[str]
) -> tuple[Numbers, Mask]:
    """The numbers in `unit`, and the rows that cannot be, which become NaN.

    `written` has the rows of each unit that the cells name. Other cells are in the column's
    declared unit, or else are in `unit` already.
    """
    refused = np.zeros(len(numbers), bool)
    numbers, groups = numbers.copy(), dict(written)
    bare = ~np.isnan(numbers)
    for rows in written.values():
        bare &= ~rows
    if spec.unit and (spec.quantity or convertible(spec.unit, unit)) and bare.any():
        groups[spec.unit] = groups.get(spec.unit, refused) | bare
    if spec.quantity and not spec.quantity.unit:
        refused = _for_a_bare_model(spec, spec.quantity, numbers, groups, notes)
    else:
        for source, rows in groups.items():
            if not convertible(source, unit):
                refused |= rows
                note_refused(spec.name, int(rows.sum()), [source], unit, notes)
            elif source != unit:
                numbers[rows] = convert(numbers[rows], source, unit)
                notes.append(_note_on_conversion(spec.name, int(rows.sum()), source, unit))
        if spec.quantity and spec.may_be_fractions and unit == "%" and not spec.unit:
            refused |= _rescale_percentages(spec.name, spec.quantity, numbers, bare, 100, notes)
    numbers[refused] = np.nan
    return numbers, refused


def in_percent(name: str, quantity: Quantity, numbers: Numbers, notes: list[str]) -> Numbers:
    """pandas drops a workbook's formats, and so turns 10% into a bare 0.1."""
    numbers = numbers.copy()
    _rescale_percentages(name, quantity, numbers, ~np.isnan(numbers), 100, notes, as_stored=True)
    return numbers


def note_refused(name: str, count: int, units: list[str], target: str, notes: list[str]) -> None:
    goal = f"the model's {quoted(target)}" if target else "the model's numbers, which have no unit"
    end = (
        f"in {listed([*map(quoted, units)], most=3)}, which cannot be converted to {goal}. Those "
        "rows get no prediction: convert them first."
    )
    notes.append(Tally(count, lambda n: f"{name} has {counted(n, 'cell')} {end}"))


def _note_on_conversion(name: str, count: int, source: str, unit: str) -> str:
    change = f"in {quoted(source)} became {quoted(unit)}"
    return Tally(count, lambda n: f"In {name}, {counted(n, 'cell')} {change}.")


def _for_a_bare_model(
    spec: ColumnSpec,
    quantity: Quantity,
    numbers: Numbers,
    groups: Mapping[str, Mask],
    notes: list[str],
) -> Mask:
    """The column's usual unit is taken to be the model's. Changes `numbers` in place."""
    refused = np.zeros(len(numbers), bool)
    counts = {unit: int(rows.sum()) for unit, rows in groups.items()}
    for unit, rows in groups.items():
        if unit in ("%", FRACTION):
            factor = 0.01 if unit == "%" else 100
            # A model that recorded no unit may have been trained on these very cells.
            as_stored = quantity.unit is None or (unit == spec.unit == "%")
            # A training range beyond 2 suggests percentage points, and one within it fractions.
            points = max(-quantity.low, quantity.high) > _LARGEST_FRACTION
            as_stored |= points == (unit == "%")
            refused |= _rescale_percentages(
                spec.name, quantity, numbers, rows, factor, notes, as_stored
            )
        elif counts[unit] < _MAJORITY * sum(counts.values()):
            refused |= rows
            note_refused(spec.name, counts[unit], [unit], "", notes)
    return refused


def _rescale_percentages(
    name: str,
    quantity: Quantity,
    numbers: Numbers,
    rows: Mask,
    factor: float,
    notes: list[str],
    as_stored: bool = False,
) -> Mask:
    """Multiply `rows` by `factor`, in place, if that suits the training range better.

    Returns the rows that the range does not settle, unless `as_stored` says to leave them.
    """
    stored = numbers[rows]
    scaled = convert(stored, *((FRACTION, "%") if factor > 1 else ("%", FRACTION)))
    stored_fit, scaled_fit = (int(_in_range(values, quantity).sum()) for values in (stored, scaled))
    trained = f"the training range, {figure(quantity.low)} to {figure(quantity.high)}"
    if scaled_fit > stored_fit:
        numbers[rows] = scaled
        notes.append(f"In {name}, 10% was read as {10 if factor > 1 else 0.1}, to suit {trained}.")
    elif scaled_fit == stored_fit and not as_stored:
        unsettled: Mask = rows & (numbers != 0) & ~np.isnan(numbers)
        if unsettled.any():
            notes.append(
                f"In {name}, 10% could be 10 or 0.1, and {trained}, does not settle it. Those rows "
                "get no prediction: give bare numbers on the model's scale, in a CSV file."
            )
        return unsettled
    return np.zeros(len(numbers), bool)


def _in_range(values: Numbers, quantity: Quantity) -> Mask:
    """By size alone, since the two readings have the same sign."""
    smallest = max(quantity.low, -quantity.high, 0) / _RANGE_MARGIN
    largest = max(-quantity.low, quantity.high) * _RANGE_MARGIN
    return (abs(values) >= smallest) & (abs(values) <= largest)
