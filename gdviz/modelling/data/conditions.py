"""Which rows of a table meet a condition, such as `price < 500001 and town != North`.

As in pandas, a blank is neither less than, equal to nor greater than anything.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdviz.core.arrays import Mask
from gdviz.core.expressions import Constant, Expression, Operation
from gdviz.core.expressions.dates import DATE_PARTS
from gdviz.core.expressions.operations import ALL_OPERATIONS
from gdviz.core.expressions.table_formulas import Named, is_condition, parse_formula, quoted_name
from gdviz.core.expressions.table_tokens import MISSING_LEVEL
from gdviz.modelling.data.dates import holds_dates, with_days
from gdviz.modelling.data.specs import formula_columns
from gdviz.support.errors import GdvizError
from gdviz.support.words import listed
from gdviz.tables.names import folded
from gdviz.tables.table import Column, Table

_OPERATIONS: dict[str, Any] = {
    **ALL_OPERATIONS,
    **{"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal},
    **{"=": np.equal, "!=": np.not_equal},
}


def rows_meeting(table: Table, text: str) -> Mask:
    try:
        parsed = parse_formula(text, formula_columns(table))
        if not (parsed.columns and is_condition(parsed.expression)):
            name = quoted_name((parsed.columns or [table.columns[0].name])[0])
            raise GdvizError(f"Compare a column with something, as in {name} > 0.")
        with np.errstate(all="ignore"):
            return np.asarray(_values(parsed.expression, table) > 0)
    except GdvizError as error:
        error.args = (f"In the condition “{text.strip()[:80]}”: {error}",)
        raise


def _values(formula: Expression, table: Table) -> NDArray[Any]:
    match formula:
        case Constant(value):
            return np.array(value)
        case Named(name, None):
            return _numbers(table.column(name))
        case Named(name, str(level)):
            return _has_level(table.column(name), level).astype(float)
        case Operation(part, (Named(name, None),)) if part in DATE_PARTS:
            if holds_dates(column := table.column(name)):
                return DATE_PARTS[part](with_days(column).numbers)
        case Operation(name, operands) if name in _OPERATIONS:
            return np.asarray(_OPERATIONS[name](*(_values(x, table) for x in operands)), float)
    assert isinstance(formula, Operation)
    if formula.name in DATE_PARTS:
        raise GdvizError(f"{formula.name} takes a column of dates. Set its kind to date.")
    raise GdvizError(f"{formula.name} makes terms, and has no value to compare. Remove it.")


def _numbers(column: Column) -> NDArray[Any]:
    if holds_dates(column):
        return with_days(column).numbers
    if column.kind != "number":
        example = f"{quoted_name(column.name)} = {(*column.levels, 'text')[0]}"
        raise GdvizError(
            f"{column.name} holds labels, so it can only be tested with = or !=, as in {example}. "
            "If it holds numbers, set its kind to number."
        )
    return column.numbers


def _has_level(column: Column, level: str) -> Mask:
    if column.kind == "number" or holds_dates(column):
        return np.asarray(np.isnan(_numbers(column)))
    if column.texts is not None:
        found = column.texts.is_null() if level == MISSING_LEVEL else column.texts == level
        if level != MISSING_LEVEL and not found.any():
            raise GdvizError(f"No row has “{level}” in {column.name}. Write it exactly.")
        return np.asarray(found.fill_null(False).to_numpy())
    if level == MISSING_LEVEL and level not in column.levels:
        return np.asarray(column.codes < 0)
    alike = [name for name in column.levels if folded(name) == folded(level)]
    if level not in alike and len(alike) != 1:
        levels = listed(column.levels, most=20)
        raise GdvizError(f"No row has “{level}” in {column.name}. Its levels are {levels}.")
    return np.asarray(column.codes == column.levels.index(level if level in alike else alike[0]))
