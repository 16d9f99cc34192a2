"""What the core needs to know of the way from one column to its terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

from numpy.typing import NDArray

from gdviz.core.arrays import Span
from gdviz.core.expressions import Cells, Expression, Number


class Feature(Protocol):
    @property
    def centre(self) -> float:
        """What is subtracted from its number, so that the number's powers stay accurate."""

    def expressions(self, column: int) -> Mapping[int | None, Expression]:
        """Its own terms, by `Term.level`. None is the column's number, before centring."""

    def refitted(self, column: NDArray[Any], rows: Span) -> Self:
        """With the same terms, and what it learns taken from these rows alone."""

    def applies_what_it_learnt(self, column: NDArray[Any], rows: Span) -> bool:
        """Whether the terms of these rows depend on the rows that it was fitted to."""


class Chosen(Protocol):
    """Terms that were asked for by a formula, of any of the features' columns."""

    @property
    def ranges(self) -> Sequence[float]:
        """Of each term, if the rows had every mix of its factors' values. 0 if it is not known."""

    def products(self, features: Any) -> Sequence[tuple[Expression, ...]]:
        """The factors of each of its terms, by `Term.level`. Terms share factors."""

    def refitted(self, features: Any, cells: Cells) -> Self: ...

    def applies_what_it_learnt(self, features: Any, cells: Cells) -> bool: ...


@dataclass(frozen=True)
class PlainNumber:
    """A complete column of numbers, which has nothing to learn."""

    centre: float = 0.0

    def expressions(self, column: int) -> Mapping[int | None, Expression]:
        return {None: Number(column)}

    def refitted(self, column: NDArray[Any], rows: Span) -> Self:
        return self

    def applies_what_it_learnt(self, column: NDArray[Any], rows: Span) -> bool:
        return False
