"""The table of coefficients: grouped by column, with reference levels, sorted and searched."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from gdviz.core.evaluation.inference import quantile_95
from gdviz.core.expressions.table_tokens import CALENDAR
from gdviz.modelling.display.ticks import written_number
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.chosen import ChosenTerm
from gdviz.modelling.features.factors import DateLevels
from gdviz.modelling.models.equation import INTERCEPT
from gdviz.modelling.models.model import Model
from gdviz.modelling.models.text.equations import FLOAT_DIGITS, cancelled_digits
from gdviz.support.words import chance, counted

DIGITS = 6

_NO_STANDARD_ERROR = (
    "Standard errors hold only at the optimum, and not under a λ that you give, nor for terms that "
    "are dependent or that needed a penalty."
)


class Row(NamedTuple):
    score: str
    """The name of its class, for softmax."""
    group: str
    """The column or columns that it is made from."""
    name: str
    parameter: int | None = None
    """Its position in the model's. A heading and a reference level have none."""
    coefficient: float = math.nan
    theta: float = math.nan
    error: float = math.nan
    p: float = math.nan
    members: int = 0
    """If it is a heading, the number of terms under it."""

    @property
    def is_reference(self) -> bool:
        return self.parameter is None and not self.members


class Statistic(NamedTuple):
    """A column of numbers."""

    title: str
    value: Callable[[Row], float]
    """To sort by."""
    text: Callable[[Row], str]
    letters: int


@dataclass(frozen=True, eq=False)
class Coefficients:
    model: Model
    rows: list[Row]
    """With each group's rows together, and no headings."""
    digits: int
    """For the coefficients to predict as the model does."""
    quantile: float

    @classmethod
    def of(cls, model: Model) -> "Coefficients":
        digits = min(DIGITS + cancelled_digits(model), FLOAT_DIGITS)
        return cls(model, list(_rows(model)), digits, quantile_95(model.degrees_of_freedom))

    def arranged(
        self,
        search: str = "",
        order: Callable[[Row], float | str] | None = None,
        descending: bool = False,
        closed: Collection[str] = (),
    ) -> list[Row]:
        """Under headings, unless they are sorted. A search opens the groups that are `closed`."""
        words = search.casefold().split()
        rows = [
            x for x in self.rows if all(word in f"{x.score} {x.name}".casefold() for word in words)
        ]
        if order:
            # NaN differs from itself. Rows without the number come last, either way.
            known = [row for row in rows if order(row) == order(row)]
            others = [row for row in rows if order(row) != order(row)]
            return [*sorted(known, key=order, reverse=descending), *others]
        arranged: list[Row] = []
        for (score, group), grouped in groupby(rows, lambda row: row[:2]):
            members = list(grouped)
            terms = sum(not row.is_reference for row in members)
            if has_heading := bool(members[1:] and terms):
                arranged.append(Row(score, group, group, members=terms))
            if words or not has_heading or group not in closed:
                arranged += members
        return arranged

    def statistics(self, theta_title: str = "", with_intervals: bool = True) -> list[Statistic]:
        """Those that the model has. θ is among them if it is given a title."""
        found = [
            Statistic("Coefficient", lambda x: x.coefficient, self._coefficient, self.digits + 5)
        ]
        if name := self.model.ratio_name:
            found.append(_statistic(name, _ratio, _ratio_text, 10))
        if theta_title:
            found.append(
                _statistic(theta_title, lambda x: x.theta, lambda x: written_number(x.theta, 5), 9)
            )
        if not self.model.has_standard_errors:
            return found
        mark = "*" if _is_selected(self.model) else ""
        error = "Robust error" if self.model.settings.robust_errors else "Std. error"
        found += [
            _statistic(error + mark, lambda x: x.error, lambda x: written_number(x.error, 4), 8),
            _statistic(f"p{mark}", lambda x: x.p, lambda x: chance(x.p), 7),
        ]
        if with_intervals:
            return [
                *found,
                _statistic(f"95% interval{mark}", lambda x: x.error, self._interval, 19),
            ]
        return [*found, _statistic(f"± (95%){mark}", lambda x: x.error, self._half_width, 8)]

    def _coefficient(self, row: Row) -> str:
        if row.members:
            return counted(row.members, "term")
        return "reference" if row.is_reference else written_number(row.coefficient, self.digits)

    def _half_width(self, row: Row) -> str:
        return written_number(self.quantile * row.error, 4)

    def _interval(self, row: Row) -> str:
        half = self.quantile * row.error
        # Enough digits to tell the ends apart.
        more = int(np.log10(1 + abs(row.coefficient) / (30 * half or np.inf)) + 0.9)
        ends = (row.coefficient + side * half for side in (-1, 1))
        return " to ".join(written_number(end, min(4 + more, 15)) for end in ends)


def remarks_on(model: Model) -> list[str]:
    """How to read its table."""
    remarks = []
    if model.ratio_name:
        what = "odds" if model.classes else "prediction"
        name = model.ratio_name.lower()
        remarks.append(f"One more unit of a term multiplies the {what} by its {name}.")
    if model.delta:
        remarks.append("A Huber fit has no standard errors: outliers break their formula.")
    elif any(parameter.standard_error is None for parameter in model.parameters):
        remarks.append(_NO_STANDARD_ERROR)
    if model.has_standard_errors and _is_selected(model):
        remarks.append("* These are optimistic after feature selection.")
    return remarks


def _is_selected(model: Model) -> bool:
    settings = model.settings
    return bool(settings.after_selection or settings.select) and not settings.nested_metrics


def _statistic(
    title: str, value: Callable[[Row], float], text: Callable[[Row], str], letters: int
) -> Statistic:
    return Statistic(title, value, lambda row: "" if math.isnan(value(row)) else text(row), letters)


def _ratio(row: Row) -> float:
    with np.errstate(over="ignore"):
        return math.nan if row.name == INTERCEPT else float(np.exp(row.coefficient))


def _ratio_text(row: Row) -> str:
    """With three digits of its difference from 1."""
    near_one = math.ceil(-math.log10(abs(row.coefficient))) if 0 < abs(row.coefficient) < 1 else 0
    return written_number(_ratio(row), min(max(5, near_one + 3), 10))


def _rows(model: Model) -> Iterator[Row]:
    specs, read = model.covariates.specs, model.covariates.read
    groups = [INTERCEPT] * model.settings.intercept
    groups += [" × ".join(specs[at].name for at in inputs) for inputs in read]
    references = [None] * model.settings.intercept + list(_references(model))
    first = {group: groups.index(group) for group in dict.fromkeys(groups)}
    for index, equation in enumerate(model.equations):
        own = equation.parameters[1 - model.settings.intercept :]
        chances = model.p_values_of(own)
        for at in sorted(range(len(own)), key=lambda at: first[groups[at]]):
            if reference := references[at]:
                yield Row(equation.name, groups[at], reference, coefficient=0.0)
            name, coefficient, error, theta = own[at]
            error, p = (math.nan if x is None else x for x in (error, chances[at]))
            position = index * len(own) + at
            yield Row(equation.name, groups[at], name, position, coefficient, theta, error, p)


def _references(model: Model) -> Iterator[str | None]:
    """For each term, the name of the level that it is compared with, if it is the first to be."""
    parts, last = (*model.inputs, *model.chosen), None
    for term in model.terms:
        part, is_first, last = parts[term.inputs[0]], term.inputs != last, term.inputs
        factors = part.factors if isinstance(part, ChosenTerm) else ()
        if is_first and isinstance(part, CategoryInput) and term.level:
            yield part.term_name(0)
        elif is_first and len(factors) == 1 and isinstance(dates := factors[0], DateLevels):
            yield f"{dates.text}={CALENDAR[dates.part][dates.levels[0]]}"
        else:
            yield None
