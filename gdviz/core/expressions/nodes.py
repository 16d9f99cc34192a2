"""The nodes of an expression, and their evaluation in NumPy."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdviz.core.arrays import Indices, Vector
from gdviz.core.expressions.dates import DATE_PARTS
from gdviz.core.expressions.operations import ALL_OPERATIONS, UNBOUNDED

UNKNOWN = -1
"""The code of a level that a category does not have."""


class Cells:
    """Some rows of some columns. A column holds numbers, with NaN for a blank, or level codes."""

    def __init__(
        self, columns: Sequence[NDArray[Any]], rows: slice | Indices = slice(None)
    ) -> None:
        self._columns, self._rows = columns, rows
        # The terms of one column come one after another, so only the last is worth keeping.
        self._column, self._values = -1, columns[0]
        self._unknown: Indices | None = None
        self._parts: dict[DatePart, Vector] = {}

    def values(self, column: int) -> NDArray[Any]:
        if column != self._column:
            self._column, self._unknown = column, None
            self._values = self._columns[column][self._rows]
        return self._values

    def unknown(self, column: int) -> Indices:
        """The positions of a category's unknown levels."""
        codes = self.values(column)
        if self._unknown is None:
            self._unknown = np.flatnonzero(codes == UNKNOWN)
        return self._unknown

    def date_part(self, part: DatePart) -> Vector:
        """It is kept, since a model may have a term for each month or hour."""
        if part not in self._parts:
            values = DATE_PARTS[part.name](self.values(part.column))
            if part.fill is not None:
                values[np.isnan(values)] = part.fill
            self._parts[part] = values
        return self._parts[part]


class Expression(ABC):
    __slots__ = ()

    @abstractmethod
    def evaluate(self, cells: Cells) -> Vector:
        """A value per row. It may be a view of the cells, so it must not be changed."""

    def __call__(self, *variables: Vector) -> Vector:
        with np.errstate(all="ignore"):
            return self.evaluate(Cells([np.atleast_1d(values) for values in variables]))

    def __add__(self, other: Expression | float) -> Expression:
        return apply("add", self, other)

    def __sub__(self, other: Expression | float) -> Expression:
        return apply("subtract", self, other)

    def __mul__(self, other: Expression | float) -> Expression:
        return apply("multiply", self, other)

    def __truediv__(self, other: Expression | float) -> Expression:
        return apply("divide", self, other)

    def __neg__(self) -> Expression:
        return apply("negative", self)


@dataclass(frozen=True, slots=True)
class Constant(Expression):
    value: float

    def evaluate(self, cells: Cells) -> Vector:
        return np.array(self.value)


@dataclass(frozen=True, slots=True)
class Variable(Expression):
    """An argument of the expression, such as the score of a link."""

    position: int = 0

    def evaluate(self, cells: Cells) -> Vector:
        return cells.values(self.position)


@dataclass(frozen=True, slots=True)
class Number(Expression):
    """The cell of a numeric column, or the days of a date."""

    column: int
    fill: float | None = None
    """Stands in for a blank, which otherwise leaves the row without a value."""

    def evaluate(self, cells: Cells) -> Vector:
        values = cells.values(self.column)
        return values if self.fill is None else np.where(np.isnan(values), self.fill, values)


@dataclass(frozen=True, slots=True)
class IsBlank(Expression):
    """1 where the cell of a numeric column is blank, and otherwise 0."""

    column: int

    def evaluate(self, cells: Cells) -> Vector:
        return np.asarray(np.isnan(cells.values(self.column)), float)


@dataclass(frozen=True, slots=True)
class DatePart(Expression):
    """The year, month, weekday or hour of the cell of a date column."""

    column: int
    name: str
    """A key of DATE_PARTS."""
    fill: float | None = None
    """The part of a blank, which otherwise leaves the row without a value."""

    def evaluate(self, cells: Cells) -> Vector:
        return cells.date_part(self)


@dataclass(frozen=True, slots=True)
class Lookup(Expression):
    """An amount for each level of a category. With one amount of 1, it is an indicator."""

    column: int
    amounts: tuple[tuple[int, float], ...]
    """Pairs of a level's code and its amount. Every other level has 0."""
    unknown: float | None = None
    """The amount of an unknown level, which otherwise leaves the row without a value."""

    def evaluate(self, cells: Cells) -> Vector:
        codes, ((level, amount), *others) = cells.values(self.column), self.amounts
        if others or amount != 1:
            table = np.zeros(max(codes.max(initial=0), max(self.amounts)[0]) + 1)
            table[[code for code, _ in self.amounts]] = [amount for _, amount in self.amounts]
            values: Vector = table[codes]
        else:
            values = (codes == level).astype(float)
        values[cells.unknown(self.column)] = np.nan if self.unknown is None else self.unknown
        return values


@dataclass(frozen=True, slots=True)
class Operation(Expression):
    name: str
    """A key of ALL_OPERATIONS."""
    operands: tuple[Expression, ...]

    def evaluate(self, cells: Cells) -> Vector:
        operands = [each.evaluate(cells) for each in self.operands]
        values: Vector = ALL_OPERATIONS[self.name](*operands)
        return np.where(np.isinf(values), np.nan, values) if self.name in UNBOUNDED else values


def apply(name: str, *operands: Expression | float) -> Expression:
    return Operation(
        name, tuple(x if isinstance(x, Expression) else Constant(float(x)) for x in operands)
    )
