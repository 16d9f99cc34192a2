"""Column names: making them distinct, and matching what the user asks of them."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_COLUMNS
from gdviz.support.words import listed
from gdviz.tables.options import DateOrder, Kind, ReadOptions


class Quantity(NamedTuple):
    """A model's numeric input: its unit and its training range."""

    unit: str | None
    """Empty for bare numbers. None if the model did not record it."""
    low: float
    high: float
    missing_codes: tuple[float, ...] = ()


class Dates(NamedTuple):
    """A model's date input."""

    order: DateOrder


Expected = Mapping[str, tuple[str, ...] | Quantity | Dates | None]
"""A model's inputs. A category has its levels, with "" last if missing is one of them.

None is a number of which nothing more is known.
"""


class ColumnSpec(NamedTuple):
    """What is known of a column before its cells are typed."""

    name: str
    kind: Kind | None = None
    """What it must be read as. None leaves that to its cells."""
    levels: tuple[str, ...] | None = None
    """Those of a model's category."""
    quantity: Quantity | None = None
    """That of a model's number."""
    unit: str = ""
    """What a units row or a workbook's format says that its bare numbers are in."""
    may_be_fractions: bool = False
    """In a workbook whose formats do not tell, 0.1 may be shown as 10%."""
    unnamed: bool = False
    date_order: DateOrder | None = None
    is_date_input: bool = False
    """Whether a model needs its days at once. In a training table they wait until they are used."""

    @property
    def codes(self) -> tuple[float, ...]:
        return self.quantity.missing_codes if self.quantity else ()


_ORDERS: dict[Kind, DateOrder] = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}


def folded(name: str) -> str:
    return name.strip().casefold()


def require_few_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise GdvizError(
            f"The table has {count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep fewer columns, or check the separator."
        )


def distinct_names(written: Sequence[str], notes: list[str]) -> list[str]:
    """Blank names become `col3`, and a second `area` becomes `area_2`."""
    require_few_columns(len(written))
    taken = set(written)
    if len(taken) == len(written) and "" not in taken:
        return list(written)
    names: list[str] = []
    copies: dict[str, int] = {}
    renamed = []
    for position, original in enumerate(written, 1):
        name = stem = original or f"col{position}"
        if not original or original in copies:
            while name in taken:
                copies[stem] = copies.get(stem, 1) + 1
                name = f"{stem}_{copies[stem]}"
            taken.add(name)
            if original:
                renamed.append(name)
        copies.setdefault(stem, 1)
        names.append(name)
    if renamed:
        notes.append(f"Columns that repeat a name were renamed {listed(renamed)}.")
    return names


def unused_name(name: str, taken: Collection[str]) -> str:
    """`name`, with `input_` before it until it is not taken."""
    return unused_name(f"input_{name}", taken) if name in taken else name


def column_specs(
    names: Sequence[str], options: ReadOptions, expected: Expected | None
) -> list[ColumnSpec]:
    """What is asked of each column. A model's inputs may be absent; the user's kinds may not."""
    specs = [*map(ColumnSpec, names)]
    if not (options.kinds or expected):
        return specs
    exact = {name: position for position, name in enumerate(names)}
    loose: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        loose.setdefault(folded(name), []).append(position)

    def positions(name: str) -> list[int]:
        return [exact[name]] if name in exact else loose.get(folded(name), [])

    for name, kind in options.kinds:
        found = positions(name)
        if len(found) == 1:
            order = _ORDERS.get(kind)
            specs[found[0]] = ColumnSpec(
                names[found[0]], "date" if order else kind, date_order=order
            )
        elif expected is None:
            raise GdvizError(
                f"A kind is set for “{name}”, which names no single column. "
                f"The columns are {listed(names, most=20)}."
            )
    for name, known in (expected or {}).items():
        if len(found := positions(name)) == 1:
            specs[found[0]] = _input_spec(specs[found[0]], known)
    return specs


def _input_spec(asked: ColumnSpec, known: tuple[str, ...] | Quantity | None) -> ColumnSpec:
    name = asked.name
    if isinstance(known, Dates):
        order = asked.date_order or known.order
        return ColumnSpec(name, "date", date_order=order, is_date_input=True)
    if known is None:
        known = Quantity(None, -math.inf, math.inf)
    if isinstance(known, Quantity):
        return ColumnSpec(name, "number", quantity=known)
    return ColumnSpec(name, "category", levels=known)
