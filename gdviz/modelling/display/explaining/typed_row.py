"""A row of typed values: where it starts, what is doubtful in it, and what the model says of it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any

from gdviz.core.expressions.table_tokens import MISSING_LEVEL
from gdviz.core.rows.design import Design
from gdviz.modelling.features import Input
from gdviz.modelling.features.category import POOLED, CategoryInput
from gdviz.modelling.features.date import DateInput
from gdviz.modelling.features.factors import Spline
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.models.model import Model
from gdviz.support.words import figure, listed
from gdviz.tables.frames import from_data
from gdviz.tables.table import Table


class Doubt(Enum):
    BLANK = "needs a value, or a model that fills blanks"
    CODE = "a code for a blank, which this model does not fill"
    FILLED = "filled with"
    NO_NUMBER = "not a number"
    NO_DATE = "not a date, such as 2024-01-31"
    OUTSIDE = "outside the training range"


@dataclass(frozen=True, eq=False)
class TypedRow:
    model: Model
    values: tuple[str, ...]
    """One for each input."""
    read_number: Callable[[str], float]
    """NaN if the text is none."""

    @cached_property
    def doubts(self) -> list[Doubt | None]:
        return list(map(self._doubt, self.model.inputs, self.values))

    def remark(self, at: int) -> str:
        doubt, spec = self.doubts[at], self.model.inputs[at]
        if doubt is Doubt.FILLED and isinstance(spec.fill, float):
            return f"! {doubt.value} {written(spec, spec.fill, figure)}"
        return f"! {doubt.value}" if doubt else ""

    def understood(self, at: int, text: str) -> str:
        """Typed text as it was read, since 1.000 and 01/02/2024 can mean two things."""
        spec = self.model.inputs[at]
        number = self._number(spec, text) if isinstance(spec, NumberInput) else math.nan
        return written(spec, number) if math.isfinite(number) else text

    @cached_property
    def table(self) -> Table | None:
        """None if a value cannot be read."""
        if {Doubt.NO_NUMBER, Doubt.NO_DATE} & set(self.doubts):
            return None
        cells: dict[str, list[object]] = {}
        for spec, text in zip(self.model.inputs, self.values, strict=True):
            if isinstance(spec, CategoryInput):
                cells[spec.name] = [spec.levels[levels_of(spec).index(text)]]
            else:
                cells[spec.name] = [text if isinstance(spec, DateInput) else self.read_number(text)]
        return from_data(cells, self.model.scorer.reading_options(), self.model.scorer.expected)

    @cached_property
    def outputs(self) -> list[Any]:
        """The prediction comes first. There are none if the row cannot be scored."""
        if self.table is None:
            return []
        scores, _ = self.model.scorer.score(self.table)
        outputs = [output[0] for output in self.model.link.evaluate(scores).values()]
        return outputs if math.isfinite(scores.sum()) else []

    @property
    def cautions(self) -> list[str]:
        model, cautions = self.model, []
        if Doubt.OUTSIDE in self.doubts:
            cautions.append("A value lies outside the training range.")
            if any(isinstance(x, Spline) for term in model.chosen for x in term.factors):
                cautions.append("Curves are flat there.")
        if model.chosen and self.table and not {Doubt.BLANK, Doubt.CODE} & set(self.doubts):
            cells = model.scorer.design(self.table).cells()
            if lacking := [x.name for x in model.chosen if x.outside(model.inputs, cells).any()]:
                filled = " The training mean stands in." if self.outputs else ""
                cautions.append(
                    f"{listed([x[:40] for x in lacking], 3)} has no value here.{filled}"
                )
        if self.outputs and self.outputs[0] in (model.settings.limits or ()):
            cautions.append("The prediction is held at a limit.")
        return cautions

    def _doubt(self, spec: Input, text: str) -> Doubt | None:
        if isinstance(spec, CategoryInput):
            return None
        text, number = text.strip(), self._number(spec, text)
        is_code = text in self.model.missing_values or number in spec.missing_codes
        if is_code and spec.fill is None:
            return Doubt.CODE
        if is_code or not text:
            return Doubt.BLANK if spec.fill is None else Doubt.FILLED
        if not math.isfinite(number):
            return Doubt.NO_DATE if isinstance(spec, DateInput) else Doubt.NO_NUMBER
        return None if spec.low <= number <= spec.high else Doubt.OUTSIDE

    def _number(self, spec: NumberInput, text: str) -> float:
        if isinstance(spec, DateInput):
            # It brings in polars, which the window starts without.
            from gdviz.tables.kinds.dates import days_of

            return float(days_of([text], spec.order).item())
        return self.read_number(text)


def written(spec: Input, number: float, digits: Callable[[float], str] = "{:.15g}".format) -> str:
    return spec.written(number) if isinstance(spec, DateInput) else digits(number)


def levels_of(spec: Input) -> list[str]:
    """Empty unless it is a category."""
    levels = spec.levels if isinstance(spec, CategoryInput) else ()
    return [level or MISSING_LEVEL for level in levels]


def values_of_row(model: Model, design: Design, position: int) -> dict[str, str]:
    cells, values = design.cells(slice(position, position + 1)), {}
    for at, spec in enumerate(model.inputs):
        cell = cells.values(at).item()
        if isinstance(spec, CategoryInput):
            values[spec.name] = spec.level_name(cell)
        else:
            values[spec.name] = "" if math.isnan(cell) else _short(spec, cell)
    return values


def usual_values(model: Model) -> Mapping[str, str]:
    """Without the rows: each mean, and the commonest level as far as the model recorded it."""
    shares: dict[int, dict[int, float]] = {}
    means = model.background.term_means if model.background else [t.shift for t in model.terms]
    for term, mean in zip(model.terms, means, strict=True):
        if term.level:
            shares.setdefault(term.inputs[0], {})[term.level] = mean
    usual = {}
    for at, spec in enumerate(model.inputs):
        if isinstance(spec, CategoryInput):
            others = shares.get(at, {})
            known = dict(enumerate(spec.fill or ())) or {0: 1 - sum(others.values()), **others}
            named = ((x, spec.level_name(code)) for code, x in known.items() if code != POOLED)
            usual[spec.name] = max(named)[1]
        elif isinstance(spec, DateInput):
            usual[spec.name] = spec.written(spec.usual)
        else:
            is_whole = not (spec.low % 1 or spec.high % 1) and spec.high - spec.low > 1
            usual[spec.name] = _short(spec, round(spec.mean) if is_whole else spec.mean, 3)
    return usual


def _short(spec: NumberInput, number: float, digits: int = 5) -> str:
    """To so many digits of the column's range, and never outside it. Whole digits all stay."""
    span = (spec.high - spec.low) or abs(number) or 1.0
    short = round(
        number, max(digits - 1 - math.floor(math.log10(min(span, abs(number) or span))), 0)
    )
    is_kept = isinstance(spec, DateInput) or not spec.low <= short <= spec.high
    return written(spec, number if is_kept else short)
