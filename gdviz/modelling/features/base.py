"""What every feature has. Its fields are what it learnt, and are stored in the model file."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import msgspec
from numpy.typing import NDArray

from gdviz.core.arrays import Indices, Mask
from gdviz.core.rows.terms import Levels
from gdviz.modelling.settings import Settings
from gdviz.tables.names import Quantity
from gdviz.tables.table import Column


class BaseInput(
    msgspec.Struct, frozen=True, gc=False, tag_field="kind", forbid_unknown_fields=True
):
    """With the methods of the core's `Feature`."""

    unknown_cell: ClassVar[str] = "a blank"
    """What sentences call a cell that has a value only if it is filled."""

    name: str

    @classmethod
    def accepts(cls, column: Column) -> bool:
        raise NotImplementedError

    @classmethod
    def learn(
        cls, columns: Sequence[Column], rows: Indices | None, settings: Settings
    ) -> list[Self | None]:
        """From the training rows (None for all), with None for a column that is constant there."""
        raise NotImplementedError

    @property
    def expected(self) -> Quantity | tuple[str, ...]:
        """How the table reader is to read its column in new rows."""
        raise NotImplementedError

    def term_levels(self, keep_baseline: bool) -> Levels:
        raise NotImplementedError

    def term_name(self, level: int | None, escape: Callable[[str], str] = str) -> str:
        """`escape` is applied to the user's text."""
        raise NotImplementedError

    def bind(self, column: Column) -> tuple[NDArray[Any], Self]:
        """The cells that its expressions read, and itself less what they have no need of."""
        raise NotImplementedError

    def unknown(self, cells: NDArray[Any]) -> Mask:
        """The cells that have a value only if it fills them."""
        raise NotImplementedError

    def fault(self) -> str | None:
        """What is wrong with it, as it was read from a file."""
        raise NotImplementedError
