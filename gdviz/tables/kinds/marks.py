"""Marks on a number besides its unit: a flag (50.3#), a limit (<0.05) or a multiplier (2k)."""

import re

import polars as pl

from gdviz.tables.kinds.spellings import CURRENCY, FLAG_LETTERS, FLAG_SIGNS, is_measure, quoted
from gdviz.tables.kinds.units import UNITS
from gdviz.tables.names import ColumnSpec

_POWERS = {"k": 3, "thousand": 3, "mn": 6, "million": 6, "bn": 9, "billion": 9, "trillion": 12}
_POWERS |= {word.title(): power for word, power in _POWERS.items() if word != "k"}
# These are also kelvins, moles, metres, flags and the letters of codes.
_LETTERS = {"K": 3, "M": 6, "B": 9, "m": 6, "b": 9}
_OF_MONEY = _LETTERS | {"MM": 6, "T": 12, "tn": 12}
_SUFFIX = rf"^(.*\d)\s?([A-Za-z]+)(\s?{CURRENCY}|\))?$"
_LIMIT = r"^[<>≤≥]=?\s?(?:[-+−$€£]?[.,]?\d|(?i:lo[dq]|[mr]?[dr]l)$)"
_SIGN_FLAG = rf"(\d.*?)\s?({FLAG_SIGNS})$"
# Those of Eurostat and of NOAA. On a whole number, a letter with no space is part of a code.
_LETTER_FLAG = rf"(\d |[.,]\d+)({FLAG_LETTERS}{{1,3}}|[A-IPR])$"
_KELVIN_OR_MOLAR = r"\d K|\d{4}K|^0[.,]\d+ M"
_KELVIN_OR_MOLAR_NAME = re.compile(r"(?i)(?:\b|_)(?:temp|kelvin|conc(?:en|\b|_)|molar)|^t$")
_ONLY_UNITS = sorted(UNITS.keys() - {"K", "s", "A"})
_MAY_HAVE_MARKS = r"[0-9][^0-9]*[A-Za-z*#†‡][^0-9]*$|^[<>≤≥]|\]$"
_FAR_BEYOND = 50

Remarks = dict[str, list[str]]
"""The start of a sentence on a column, and the marks that end it."""


def without_marks(spec: ColumnSpec, cells: pl.Series, remarks: Remarks) -> pl.Series:
    """Flags are taken off, multipliers become exponents, and limits become null."""
    in_units = cells.str.strip_chars_start("+-0123456789., ").is_in(_ONLY_UNITS)
    # In the new rows of a model of bare numbers, 2.5m may be millions.
    suspects = cells if spec.quantity and _is_unitless(spec) else cells.filter(~in_units)
    # A model that recorded no unit was trained before marks were read.
    is_older = spec.quantity and spec.quantity.unit is None
    if is_older or not suspects.str.contains(_MAY_HAVE_MARKS).any():
        return cells
    limits = cells.str.contains(_LIMIT).fill_null(False)
    measured = cells.set(limits, None)
    # A scale has a sign on one of its grades, and counts have them anywhere.
    signed = cells.filter(cells.str.contains(_SIGN_FLAG))
    if spec.kind != "number" and are_labels(measured) and signed.n_unique() < 2:
        return _multiplied(spec, cells, remarks)
    if limits.any():
        remarks["limits in place of a number were read as missing:"] = _some(cells.filter(limits))
    cells = _multiplied(spec, _unflagged(measured, _SIGN_FLAG, remarks), remarks)
    return _unflagged(cells, _LETTER_FLAG, remarks) if _letters_are_flags(spec, cells) else cells


def are_labels(cells: pl.Series) -> bool:
    """A few whole numbers that repeat, such as the grades 1, 2 and 2*, or the classes 3A and 3B."""
    few = cells.drop_nulls().n_unique() <= min(10, cells.count() / 2)
    return few and not cells.str.contains(r"\d[.,]\d").any()


def are_codes(cells: pl.Series, unit: str) -> bool:
    """Whether a capital that looks like a unit is part of a code, as in 13T and 3D."""
    if not re.fullmatch("[A-Z]{1,2}", unit) or cells.str.contains(r"\d[.,\s]").any():
        return False
    letters = cells.str.extract(r"^\d+([A-Z]+)$").drop_nulls()
    if len(unit) == 1 and (letters.filter(letters != unit).str.len_chars() == 1).any():
        return True
    return unit not in "ACFJKLNVW" and len(unit) == 1 and cells.n_unique() <= 20


def _letters_are_flags(spec: ColumnSpec, cells: pl.Series) -> bool:
    """If all of them can be, and not all of them can be units."""
    flags = cells.str.extract(_LETTER_FLAG, 2).drop_nulls()
    if len(flags) < cells.str.contains(r"\d\s?[A-Za-z]+$").sum():
        return False
    # Among bare numbers, s is the flag of an estimate.
    estimates = _is_unitless(spec) and 2 * len(flags) <= cells.count()
    return any(
        estimates if flag == "s" else flag in "GH" or not is_measure(flag)
        for flag in flags.unique()
    )


def _unflagged(cells: pl.Series, pattern: str, remarks: Remarks) -> pl.Series:
    flags = cells.str.extract(pattern, 2).drop_nulls()
    if flags.is_empty():
        return cells
    remarks.setdefault("flags were taken off the numbers:", []).extend(_some(flags))
    return cells.str.replace(pattern, "${1}").str.strip_chars_end()


def _multiplied(spec: ColumnSpec, cells: pl.Series, remarks: Remarks) -> pl.Series:
    suffixes = cells.str.extract(_SUFFIX, 2)
    if not suffixes.count():
        return cells
    money = cells.str.contains(CURRENCY).fill_null(False)
    powers = _powers(suffixes, _POWERS).fill_null(_powers(suffixes.set(~money, None), _OF_MONEY))
    letters = _powers(suffixes.set(cells.str.contains(r"\s[mb]$").fill_null(False), None), _LETTERS)
    if spec.quantity and _is_unitless(spec):
        # 310K is in kelvins if 310,000 is far beyond the training values.
        size = cells.str.extract(r"(\d+)").cast(pl.Float64, strict=False).clip(0.1) * 10.0**letters
        beyond = size > _FAR_BEYOND * max(-spec.quantity.low, spec.quantity.high)
        powers = powers.fill_null(letters.set(beyond.fill_null(False), None))
    elif not spec.quantity and letters.count() and _letters_multiply(spec.name, cells, suffixes):
        powers = powers.fill_null(letters)
    if not powers.count():
        return cells
    meanings = pl.DataFrame({"power": powers, "suffix": suffixes}).drop_nulls().unique().rows()
    shown = [f"{quoted(suffix)} as {10**power:,}" for power, suffix in sorted(meanings)]
    remarks["numbers were multiplied out, with"] = shown
    # An exponent, unlike a product, leaves the number correctly rounded.
    plain = cells.str.extract(_SUFFIX, 1) + "e" + powers.cast(pl.String)
    return (plain + cells.str.extract(_SUFFIX, 3).fill_null("")).fill_null(cells)


def _letters_multiply(name: str, cells: pl.Series, suffixes: pl.Series) -> bool:
    """As against being units, or parts of codes."""
    found, fractions = set(suffixes.drop_nulls().unique()), cells.str.contains("[.,]").any()
    if found & {"m", "b"}:
        # 5k and 800m are races.
        return len(found) > 1 and found <= {*"Kkmb"} and cells.str.contains(r"\.\d+[mb]").any()
    if len(found) > 1:
        return found <= {*_LETTERS, *_POWERS}
    if _KELVIN_OR_MOLAR_NAME.search(name) or cells.str.contains(_KELVIN_OR_MOLAR).any():
        return False
    return fractions or found == {"K"} or (found == {"M"} and not are_labels(cells))


def _powers(suffixes: pl.Series, known: dict[str, int]) -> pl.Series:
    return suffixes.replace_strict(known, default=None, return_dtype=pl.Int64)


def _is_unitless(spec: ColumnSpec) -> bool:
    """Unless a model's number is in a physical unit, which a letter may then be too."""
    unit = (spec.quantity and spec.quantity.unit) or ""
    return bool(re.fullmatch(f"{CURRENCY}|%|", unit))


def _some(cells: pl.Series) -> list[str]:
    return [*map(quoted, cells.unique(maintain_order=True).head(20))]
