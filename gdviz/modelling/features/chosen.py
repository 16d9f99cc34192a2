"""Terms that are asked for by a formula: `log(area)`, `bmi*smoker`, `spline(age)`."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from typing import NamedTuple, Self

import msgspec
import numpy as np
from msgspec.structs import replace

from gdviz.core.arrays import Mask
from gdviz.core.expressions import Cells, Constant, Expression, Operation, apply
from gdviz.core.expressions.table_formulas import (
    Named,
    Parsed,
    first_argument,
    parse_factors,
    parse_formula,
)
from gdviz.core.expressions.table_tokens import CALENDAR, MISSING_LEVEL, Columns
from gdviz.core.rows.training_rows import is_constant
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.date import DateInput
from gdviz.modelling.features.factors import (
    DateLevels,
    Escape,
    Factor,
    Formula,
    Inputs,
    Levels,
    Spline,
    quantile_knots,
)
from gdviz.modelling.features.formulas import columns_of, has_a_domain, position_of
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_SPLINE_PIECES, MAX_TERMS


class Spec(NamedTuple):
    """A formula as it was typed, before it has learnt anything."""

    text: str
    factors: tuple[Parsed, ...]

    @classmethod
    def parse(cls, text: str, columns: Columns) -> Self:
        with naming(text):
            factors = parse_factors(text, columns)
            if not any(factor.columns for factor in factors):
                raise GdvizError("It names no column. Put a name that is a number in backticks.")
            if not any(_has_several_terms(factor.expression, columns) for factor in factors):
                factors = [parse_formula(text, columns)]
        return cls(text.strip(), tuple(factors))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for factor in self.factors for name in factor.columns))

    @property
    def meaning(self) -> tuple[str, ...]:
        """Equal for two spellings of a term, such as `a*b` and `b:a`."""
        return tuple(sorted(repr(x) for each in self.factors for x in _factors(each.expression)))

    @property
    def plain_column(self) -> str | None:
        match self.factors:
            case [Parsed(_, Named(column, None))]:
                return column
        return None

    @property
    def curved_column(self) -> str | None:
        """The column of `spline(age)`. The curve holds its straight line, and takes its place."""
        match self.factors:
            case [Parsed(_, Operation("spline", (Named(column, None), *_)))]:
                return column
        return None

    def has_a_value(self, inputs: Inputs, cells: Cells) -> bool:
        """Whether each of its numbers has one in some row."""
        columns, texts = columns_of(inputs), []
        for text, formula in self.factors:
            if isinstance(formula, Operation) and formula.name == "spline":
                texts.append(first_argument(text, columns))
            elif not _has_several_terms(formula, columns):
                texts.append(text)
        return not any(Formula(text=text).unknown(inputs, cells).all() for text in texts)


class ChosenTerm(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A term for each way of taking one from every factor. It is the core's `Chosen`."""

    name: str
    """The formula."""
    factors: tuple[Factor, ...]
    marked: bool = False
    """Whether a last term marks the rows that are outside the formula's domain."""

    @classmethod
    def learn(cls, spec: Spec, inputs: Inputs, cells: Cells, missing: str) -> Self | None:
        """From the training rows. None if it is constant there."""
        with naming(spec.text):
            factors = [_learn_factor(each, inputs, cells, missing) for each in spec.factors]
        if not all(factors):
            return None
        term = cls(spec.text, tuple(filter(None, factors)))
        if term.count > MAX_TERMS:
            raise GdvizError(
                f"The term “{spec.text[:80]}” makes over {MAX_TERMS:,} terms, which is the limit. "
                "Use fewer pieces, or pool rare levels."
            )
        return replace(term, marked=missing == "fill" and bool(term.outside(inputs, cells).any()))

    @property
    def count(self) -> int:
        return math.prod(factor.count for factor in self.factors) + self.marked

    @property
    def ranges(self) -> list[float]:
        return [*map(math.prod, product(*(x.ranges for x in self.factors))), *[0.0] * self.marked]

    @property
    def is_per_day(self) -> bool:
        """Whether it is a curve in a date, whose coefficients are trends."""
        first, *others = self.factors
        return isinstance(first, Spline) and bool(first.dates) and not others

    def term_names(self) -> list[str]:
        names = ["*".join(parts) for parts in product(*(x.names() for x in self.factors))]
        return [*names, f"{self.name}={MISSING_LEVEL}"] if self.marked else names

    def written(self, escape: Escape, times: str) -> list[str]:
        """Each term, as an equation shows it."""
        terms = list(map(times.join, product(*(x.written(escape) for x in self.factors))))
        return [*terms, f"[{escape(self.term_names()[-1])}]"] if self.marked else terms

    def products(self, features: Inputs) -> list[tuple[Expression, ...]]:
        terms = list(product(*(factor.expressions(features) for factor in self.factors)))
        if self.marked:
            zeros = [x.unfilled(features) * 0 for x in self._with_domains(features)]
            terms.append((apply("coalesce", sum(zeros[1:], zeros[0]), 1),))
        return terms

    def with_fills(self, inputs: Inputs, cells: Cells) -> Self:
        """The same term, with a value wherever its inputs have one. The cells are training rows."""
        filled = [x.with_fill(inputs, cells) for x in self.factors]
        return replace(self, factors=tuple(filled))

    def outside(self, inputs: Inputs, cells: Cells) -> Mask:
        """The rows for which a formula has no value."""
        masks = [factor.unknown(inputs, cells) for factor in self._with_domains(inputs)]
        return np.any(masks, axis=0) if masks else np.zeros(len(cells.values(0)), bool)

    def unseen(self, inputs: Inputs, cells: Cells) -> Mask:
        """The rows with a month, weekday or hour that no training row has."""
        masks = [x.unknown(inputs, cells) for x in self.factors if isinstance(x, DateLevels)]
        return np.any(masks, axis=0) if masks else np.zeros(len(cells.values(0)), bool)

    def refitted(self, features: Inputs, cells: Cells) -> Self:
        return replace(self, factors=tuple(x.refitted(features, cells) for x in self.factors))

    def applies_what_it_learnt(self, features: Inputs, cells: Cells) -> bool:
        return any(factor.applies_what_it_learnt(features, cells) for factor in self.factors)

    def fault(self, inputs: Inputs) -> str | None:
        """What is wrong with it, as it was read from a file. Its count must be within reason."""
        try:
            whole = self.factors and all(factor.is_sound() for factor in self.factors)
            whole = whole and len(self.products(inputs)) == len(self.term_names())
        except (GdvizError, LookupError, ValueError, OverflowError):
            whole = False
        return None if whole else f"the term {self.name} does not fit its inputs"

    def _with_domains(self, inputs: Inputs) -> list[Factor]:
        numbers = (x for x in self.factors if not isinstance(x, Levels | DateLevels))
        return [factor for factor in numbers if has_a_domain(factor.unfilled(inputs))]


@contextmanager
def naming(text: str) -> Iterator[None]:
    """Says which term a mistake is in."""
    try:
        yield
    except GdvizError as error:
        error.args = (f"In the term “{text.strip()[:80]}”: {error}",)
        raise


def _has_several_terms(formula: Expression, columns: Columns) -> bool:
    match formula:
        case Named(column, None):
            return columns[column]
        case Operation(name):
            return name in ("spline", *CALENDAR)
    return False


def _factors(formula: Expression) -> Sequence[Expression]:
    if isinstance(formula, Operation) and formula.name == "multiply":
        return [x for operand in formula.operands for x in _factors(operand)]
    return [formula]


def _learn_factor(parsed: Parsed, inputs: Inputs, cells: Cells, missing: str) -> Factor | None:
    text, formula = parsed
    match formula:
        case Named(name, None) if isinstance(x := inputs[position_of(name, inputs)], CategoryInput):
            return Levels(
                text=text, levels=tuple((k or 0, x.term_name(k)) for k in x.term_levels(False))
            )
        case Operation(part) if part in CALENDAR:
            values = Formula(text=text).values(inputs, cells)
            seen = np.unique(values[~np.isnan(values)]).astype(int).tolist()
            levels = DateLevels(text=text, part=part, levels=tuple(seen))
            levels = levels.with_fill(inputs, cells) if missing == "fill" else levels
            return levels if len(seen) > 1 else None
        case Operation("spline"):
            return _learn_spline(text, formula, inputs, cells, missing)
    number = _filled(text, inputs, cells, missing)
    values = number.values(inputs, cells)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return None if parsed.columns and (np.isnan(low) or is_constant(low, high)) else number


def _filled(text: str, inputs: Inputs, cells: Cells, missing: str) -> Formula:
    number = Formula(text=text)
    return number if missing == "drop" else number.with_fill(inputs, cells)


def _learn_spline(
    text: str, call: Operation, inputs: Inputs, cells: Cells, missing: str
) -> Spline | None:
    argument, *given = call.operands
    number = _filled(first_argument(text, columns_of(inputs)), inputs, cells, missing)
    values = number.values(inputs, cells)
    values = values[np.isfinite(values)]
    pieces = usual_pieces(len(values))
    if given:
        pieces = int(given[0].value) if isinstance(given[0], Constant) else 0
        if given != [Constant(pieces)] or not 1 <= pieces <= MAX_SPLINE_PIECES:
            raise GdvizError(
                f"A spline has a whole number of pieces, from 1 to {MAX_SPLINE_PIECES}, as in "
                f"spline({number.text}, 4)."
            )
    knots, median = quantile_knots(values, pieces)
    spline = Spline(text=number.text, fill=number.fill, pieces=pieces, knots=knots, median=median)
    if isinstance(argument, Named):
        column = inputs[position_of(argument.column, inputs)]
        spline = replace(spline, dates=column.order) if isinstance(column, DateInput) else spline
    return spline if len(knots) > 1 else None


def usual_pieces(rows: int) -> int:
    return min(max(round(math.cbrt(rows)), 3), 12)
