"""The terms that suit a column. Each answer is quick, however many rows there are."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.expressions.dates import DATE_PARTS
from gdviz.core.expressions.table_formulas import quoted_name
from gdviz.modelling.data.columns import as_feature, target_column, usual_task
from gdviz.modelling.data.kept_rows import kept_rows
from gdviz.modelling.families import FAMILIES
from gdviz.modelling.settings import Settings
from gdviz.support.caching import once_per_object
from gdviz.support.errors import GdvizError
from gdviz.tables.kinds.columns import DATES
from gdviz.tables.options import Kind
from gdviz.tables.table import Column, Table

_SAMPLED_ROWS = 500
_POOL_SIZES = (2, 5, 10, 20, 50, 100)


class Offer(NamedTuple):
    label: str
    formula: str


class Pairing(NamedTuple):
    """A term of two columns, with an offer for each other column that suits."""

    label: str
    offers: list[Offer]
    beginning: str
    """Of the formula, up to the other column."""


def role_of(column: Column) -> Kind:
    return "date" if column.left_out == DATES else column.kind


def single_terms(column: Column) -> list[Offer]:
    name, role = quoted_name(column.name), role_of(column)
    if role == "date":
        days = _sample(column)
        parts = [part for part, of in DATE_PARTS.items() if len(np.unique(of(days))) > 1]
        curve = [Offer("A Curve", f"spline({name})")] if len(np.unique(days)) > 2 else []
        return [*curve, *(Offer(part.title(), f"{part}({name})") for part in parts)]
    if role != "number" or not _has_a_shape(column):
        return []
    offers = [Offer("Square", f"{name}^2"), Offer("A Curve", f"spline({name})")]
    if (least := np.fmin.reduce(column.numbers)) >= 0:
        logarithm = f"log({name})" if least else f"log({name} + 1)"
        offers[:0] = Offer("Logarithm", logarithm), Offer("Square Root", f"sqrt({name})")
    return offers


def cut_off(column: Column) -> tuple[str, str] | None:
    """The beginning of its formula, and a middling value to end it with."""
    if role_of(column) != "number" or not _has_a_shape(column):
        return None
    values = np.sort(_sample(column))
    # Nothing lies above the greatest value, however common it is.
    middle = min(values[len(values) // 2], np.unique(values)[-2:][0])
    return f"{quoted_name(column.name)} > ", f"{middle:.15g}"


def pairings(table: Table, column: Column, target: str, features: Collection[str]) -> list[Pairing]:
    """The features come first among the other columns."""
    others = [c for c in table.columns if c.name not in (column.name, target)]
    others.sort(key=lambda other: other.name not in features)
    usable = [c for c in others if c.name in features or not c.left_out]

    def pairing(label: str, sign: str, columns: list[Column], *roles: Kind) -> Pairing:
        beginning = quoted_name(column.name) + sign
        suited = (other for other in columns if role_of(other) in roles)
        return Pairing(
            label, [Offer(c.name, beginning + quoted_name(c.name)) for c in suited], beginning
        )

    together = pairing("Together With", " * ", usable, "number", "category")
    found = {
        "number": [pairing("A Ratio With", " / ", usable, "number"), together],
        "date": [pairing("A Duration From", " - ", others, "date")],
    }.get(role_of(column), [together])
    return [each for each in found if each.offers]


def level_counts(column: Column) -> dict[str, int]:
    """The rows of each of a category's levels, the commonest first."""
    counts = np.bincount(column.codes + 1, minlength=len(column.levels) + 1)[1:].tolist()
    return dict(sorted(zip(column.levels, counts, strict=True), key=lambda pair: -pair[1]))


def poolings(counts: Collection[int]) -> dict[int, int]:
    """For numbers of rows, how many levels have fewer. Each pools more levels than the last."""
    sizes: dict[int, int] = {}
    for size in _POOL_SIZES:
        if 1 < (rare := sum(count < size for count in counts)) < len(counts):
            sizes.setdefault(rare, size)
    return {size: rare for rare, size in sizes.items()}


def offers_log_target(table: Table, settings: Settings) -> bool:
    with suppress(GdvizError):
        target = kept_rows(table, settings).blanked(target_column(table, settings))
        return _has_a_logarithm(target, settings.task)
    return False


def _has_a_logarithm(column: Column, task: str) -> bool:
    if not _is_positive(column):
        return False
    return FAMILIES[usual_task(column) if task == "auto" else task].allows_log_target


@once_per_object
def _is_positive(column: Column) -> bool:
    return column.kind == "number" and bool(np.fmin.reduce(column.numbers, initial=np.inf) > 0)


def _has_a_shape(column: Column) -> bool:
    """Every function of two values is a straight line."""
    numbers = column.numbers
    low, high = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)
    return bool(((numbers > low) & (numbers < high)).any() and len(_sample(column)))


@once_per_object
def _sample(column: Column) -> Vector:
    """Some of its numbers or days. At random, since even strides can keep step with the week."""
    count = len(column.numbers if column.texts is None else column.texts)
    rows = np.random.default_rng(0).choice(count, min(count, _SAMPLED_ROWS), replace=False)
    rows.sort()
    few = column.changed(
        numbers=column.numbers[rows] if len(column.numbers) else column.numbers,
        texts=None if column.texts is None else column.texts.gather(rows),
    )
    try:
        values = as_feature(few, target="").numbers
    except GdvizError:
        return np.empty(0)
    return values[np.isfinite(values)]
