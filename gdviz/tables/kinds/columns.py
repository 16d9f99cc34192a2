"""Building columns from typed cells, and judging which are features. Needs no polars."""

import math
import re
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from gdviz.support.tally import Tally
from gdviz.support.words import counted
from gdviz.tables.kinds.missing_codes import could_be_codes, find_codes
from gdviz.tables.names import ColumnSpec
from gdviz.tables.options import ReadOptions
from gdviz.tables.table import Column

MAX_LEVELS = 100
IDENTIFIER = "it is an identifier"
CONSTANT = "it is constant"
DATES = "it holds dates"

# The relative spread that rounding alone gives equal numbers: a few ulps.
_ROUNDING = 1e-15
_ID_NAME = re.compile(
    r"(?:^|[\W_])(?i:id|uid|uuid|identifier)$|[a-z](?:Id|ID)$|^(?i:id)[ _.]"
    r"|^(?i:(?:row|user|customer|client|order|item|patient|subject|record)id)$"
)
_COUNTER_NAME = re.compile(
    r"(?i)#|index|idx|row|row.?names?|key|obs|observation|instant|record|serial|no\.?|nr\.?|number"
    r"|\w{4,}id"
)
_REFERENCE_NAME = re.compile(
    r"(?i)(?:s[lr]?|serial|row|roll|case|record|sample|subject|patient|student|employee|customer"
    r"|account|order|invoice|ticket|item|part|ref|policy|phone)[\W_]*(?:no\.?|nr\.?|num|number|#)"
)
_INDEX_NAME = re.compile(r"Unnamed: ?0.*|\.\.\.1|level_0")
_PANDAS_INDEX_NAME = re.compile(r"__index_level_\d+__")
_POSTCODE_NAME = re.compile(
    r"(?:zip|fips|plz|zcta|postleitzahl|postal)(?<!by.zip)(?<!per.zip)(?<!in.zip)(?:[\W_]?code)?5?$"
    r"|(?:post|pin)[\W_]?code$"
)
_FIRST_DATE, _LAST_DATE = 19_000_101, 21_001_231
_SAMPLE = 10_000
_BLOCK = 2**17


def column_of_numbers(
    spec: ColumnSpec, numbers: NDArray[np.float64], options: ReadOptions, notes: list[str]
) -> Column:
    """`numbers` have lost their `known_blanks`. No code is guessed from a model's new rows."""
    if spec.kind is None and _are_postcodes(spec.name, numbers):
        notes.append(note_on_digits(spec.name))
        return numbers_as_category(spec.name, numbers)
    guess = spec.kind != "category" and not spec.quantity
    kept = [*map(to_float, options.keep_values)] if guess else None
    return number_column(spec.name, numbers, notes, spec.unnamed, spec.kind is None, kept)


def known_blanks(codes: Collection[float], options: ReadOptions) -> Sequence[str]:
    """The declared missing values, and the `codes` that a model was trained with."""
    if not codes:
        return options.missing_values
    unkept = set(codes).difference(map(to_float, options.keep_values))
    return (*options.missing_values, *map(repr, unkept))


def note_on_digits(name: str) -> str:
    return f"The digits of {name} were read as codes. If they are amounts, set its kind to number."


def number_column(
    name: str,
    numbers: NDArray[np.float64],
    notes: list[str],
    unnamed: bool = False,
    may_be_dates: bool = True,
    kept: Sequence[float] | None = None,
) -> Column:
    """Infinities become missing, in a copy. Other columns are not copied.

    With `kept`, so do any other values that are codes for a blank.
    """
    present = numbers
    low, high = _extremes(numbers)
    if not (math.isfinite(low) and math.isfinite(high)):
        present = numbers[finite := np.isfinite(numbers)]
        low, high = _extremes(present)
        if infinite := int(np.isinf(numbers).sum()):
            notes.append(
                Tally(
                    infinite,
                    lambda n: f"{name} has {counted(n, 'infinite value')}, read as missing.",
                )
            )
            numbers = np.where(finite, numbers, np.nan)
    codes, doubtful = ((), ()) if kept is None else find_codes(present, low, high, kept)
    if codes:
        numbers = np.where(np.isin(numbers, codes), np.nan, numbers)
        low, high = _extremes(present := numbers[~np.isnan(numbers)])
    missing = len(numbers) - len(present)
    left_out = empty_reason(missing, len(numbers))
    if left_out is None:
        if high - low <= _ROUNDING * abs(high):
            left_out = CONSTANT
        elif (last := present.item(-1)).is_integer():
            if _is_identifier(name, present, unnamed):
                left_out = IDENTIFIER
            elif may_be_dates and _FIRST_DATE <= last <= _LAST_DATE:
                left_out = DATES if _are_yyyymmdd_dates(present) else None
    return Column(
        name, "number", missing, left_out, numbers, missing_codes=codes, doubtful_codes=doubtful
    )


@np.errstate(all="ignore")
def ordinary_columns(
    names: Sequence[str], cells: Sequence[NDArray[np.float64]]
) -> list[Column | None]:
    """What `column_of_numbers` makes of each, or None where it has something to judge."""
    block = np.concatenate(cells).reshape(len(cells), -1)
    extremes = low, high = np.array([np.fmin.reduce(block, 1), np.fmax.reduce(block, 1)])
    missing = np.count_nonzero(np.isnan(block), axis=1)
    ordinary = np.isfinite(extremes).all(0) & ~could_be_codes(extremes).any(0)
    ordinary &= (high - low > _ROUNDING * abs(high)) & (2 * missing <= block.shape[1])
    for at in np.flatnonzero(~(abs(np.modf(block[:, -1])[0]) > 0)).tolist():
        if high[at] >= _FIRST_DATE or _names_a_label(names[at]):
            ordinary[at] = False
    return [
        Column(name, "number", blanks, None, numbers) if is_ordinary else None
        for name, blanks, numbers, is_ordinary in zip(
            names, missing.tolist(), cells, ordinary.tolist(), strict=True
        )
    ]


def without_values(numbers: NDArray[np.float64], declared: Sequence[str]) -> NDArray[np.float64]:
    """Compared as numbers, so that -200 also covers -200.0."""
    for value in declared:
        if (hits := numbers == to_float(value)).any():
            numbers = np.where(hits, np.nan, numbers)
    return numbers


def unread_column(name: str) -> Column:
    """A column that a model does not use costs no time, and nothing in it can fail."""
    return Column(name, "text", 0, "the model does not use it")


def settle_identifiers(found: Sequence[Column]) -> tuple[Column, ...]:
    """Apply the rules on identifiers that hold for any kind, or need the whole table."""

    def settled(column: Column) -> Column:
        if _PANDAS_INDEX_NAME.fullmatch(column.name):
            return column.changed(left_out=IDENTIFIER)
        # Beside one other column, a counter is the x of the table, unless it is called an id.
        counter = (column.kind, column.left_out) == ("number", IDENTIFIER)
        if counter and len(found) == 2 and not _ID_NAME.search(column.name):
            return column.changed(left_out=None)
        return column

    return tuple(settled(c) if c.left_out or c.name.startswith("__") else c for c in found)


def is_row_counter(index: Column) -> bool:
    """Whether a named index only labels the rows, unlike one of years or doses."""
    names = (_COUNTER_NAME, _INDEX_NAME, _REFERENCE_NAME)
    if any(name.fullmatch(index.name) for name in names) or _ID_NAME.search(index.name):
        return True
    ordered = np.sort(index.numbers)
    return len(ordered) > 1 and ordered[0] in (0, 1) and bool((np.diff(ordered) == 1).all())


def category_column(
    name: str, codes: NDArray[np.integer], spellings: Sequence[str | None]
) -> Column:
    """`codes` are positions in `spellings`, which may repeat. -1 and None mean missing."""
    levels = sorted({spelling for spelling in spellings if spelling})
    position = {level: index for index, level in enumerate(levels)}
    lookup = np.array([*(position.get(spelling or "", -1) for spelling in spellings), -1], np.int32)
    sorted_codes = lookup[codes]
    missing = int(np.count_nonzero(sorted_codes < 0))
    left_out = empty_reason(missing, len(codes)) or _level_exclusion(
        len(levels), len(codes), missing
    )
    return Column(name, "category", missing, left_out, codes=sorted_codes, levels=tuple(levels))


def numbers_as_category(name: str, numbers: NDArray[np.float64]) -> Column:
    # The inverse that np.unique offers takes five times the column's memory.
    values = np.unique(numbers)
    codes = values.searchsorted(numbers)
    return category_column(name, codes, [spell(value) for value in values.tolist()])


def spell(value: float) -> str | None:
    """A number as a level: `1`, `2.5`."""
    return repr(value + 0.0).removesuffix(".0") if math.isfinite(value) else None


def to_float(text: str) -> float:
    """NaN for text that is no number."""
    try:
        return float(text.replace("−", "-").replace(",", "."))
    except ValueError:
        return math.nan


def empty_reason(missing: int, rows: int) -> str | None:
    if missing == rows:
        return "it is empty"
    return "it is mostly empty" if 2 * missing > rows else None


def hardly_repeats(distinct: int, present: int) -> bool:
    """Whether indicators would only memorise the rows."""
    return (present >= 5 and distinct > 0.9 * present) or distinct > max(20, present / 2)


def _level_exclusion(levels: int, rows: int, missing: int) -> str | None:
    if levels == 1 and not missing:
        return CONSTANT
    if hardly_repeats(levels, rows - missing):
        return IDENTIFIER
    return f"it has {levels:,} different values" if levels > MAX_LEVELS else None


def _extremes(numbers: NDArray[np.float64]) -> tuple[float, float]:
    """NaN if any number is. Memory is read once, since a block stays in the cache."""
    if len(numbers) > _BLOCK:
        blocks = (numbers[at : at + _BLOCK] for at in range(0, len(numbers), _BLOCK))
        numbers = np.ravel([(block.min(), block.max()) for block in blocks])
    if not len(numbers):
        return 0.0, 0.0
    # On few numbers, this is quicker than min and max.
    return numbers.item(numbers.argmin()), numbers.item(numbers.argmax())


def _are_postcodes(name: str, numbers: NDArray[np.float64]) -> bool:
    """Only the name tells them from amounts, and has_zip is neither."""
    if not _POSTCODE_NAME.search(name.lower()):
        return False
    return bool((numbers > 1).any() and not (abs(np.modf(numbers)[0]) > 0).any())


def _names_a_label(name: str) -> bool:
    """Whether whole numbers under this name may be identifiers or postcodes."""
    whole = (
        _INDEX_NAME.fullmatch(name)
        or _REFERENCE_NAME.fullmatch(name)
        or _COUNTER_NAME.fullmatch(name)
    )
    return bool(whole or _ID_NAME.search(name) or _POSTCODE_NAME.search(name.lower()))


def _is_identifier(name: str, present: NDArray[np.float64], unnamed: bool) -> bool:
    """The name must suggest it too, since 1, 2, 3 may be the x of an experiment."""
    index = unnamed or _INDEX_NAME.fullmatch(name)
    named_id, reference = _ID_NAME.search(name), _REFERENCE_NAME.fullmatch(name)
    if not (index or named_id or reference or _COUNTER_NAME.fullmatch(name)):
        return False
    sample = present[:_SAMPLE]
    if (sample != np.rint(sample)).any() or sample.min() < 0:
        return False
    distinct = len(np.unique(sample))
    if named_id or reference:
        return distinct > 2 or distinct == len(sample)
    if index:
        years = sample.min() >= 1800 and sample.max() <= 2100
        return distinct == len(sample) and not years
    return len(sample) > 2 and bool((np.diff(sample) == 1).mean() > 0.8)


def _are_yyyymmdd_dates(present: NDArray[np.float64]) -> bool:
    """Dates written as numbers, such as 20240131."""
    sample = present[:_SAMPLE]
    year, month, day = sample // 10_000, sample // 100 % 100, sample % 100
    valid = (abs(year - 2000) <= 100) & (abs(month - 6.5) < 6) & (abs(day - 16) <= 15)
    return len(sample) > 2 and bool(valid.all())
