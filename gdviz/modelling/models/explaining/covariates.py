"""What a model is explained by: its columns, and the quantities that its formulas make of several.

A ratio such as rooms/people counts by itself. Explaining it by rooms, with people held still,
would judge the model on rows that could not exist.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gdviz.core.expressions import Cells, Expression, Number, Operation
from gdviz.core.expressions.table_formulas import Parsed, parse_formula
from gdviz.core.rows.design import Basis, Design
from gdviz.core.rows.terms import Term
from gdviz.modelling.features import Input
from gdviz.modelling.features.chosen import ChosenTerm
from gdviz.modelling.features.factors import Formula, Spline
from gdviz.modelling.features.formulas import columns_of, position_of
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.features.terms import Predictors


@dataclass(frozen=True, eq=False)
class Covariates:
    """They are counted through the inputs, and then the quantities."""

    predictors: Predictors
    terms: tuple[Term, ...]

    @cached_property
    def specs(self) -> tuple[Input, ...]:
        return *self.predictors.inputs, *(NumberInput(text) for text in self._quantities)

    @cached_property
    def read(self) -> list[tuple[int, ...]]:
        """For each term, those that it depends on."""
        read = [{at} for at in range(len(self.predictors.inputs))]
        read += [
            {at for factor in term.factors for at in self._read_by(factor.text)}
            for term in self.predictors.chosen
        ]
        return [tuple(sorted({at for x in term.inputs for at in read[x]})) for term in self.terms]

    @cached_property
    def used(self) -> list[int]:
        """Not a column that only quantities are made from."""
        return sorted({at for each in self.read for at in each})

    @cached_property
    def curved(self) -> list[tuple[int, ...]]:
        """For each term, those that its splines are curves in."""
        curves = [set[int]() for _ in self.predictors.inputs]
        curves += [
            {at for x in term.factors if isinstance(x, Spline) for at in self._read_by(x.text)}
            for term in self.predictors.chosen
        ]
        return [tuple(sorted(curves[term.inputs[0]])) for term in self.terms]

    @cached_property
    def interacting(self) -> list[tuple[int, ...]]:
        """For each term, those whose shares of it are found by varying them, if any.

        A product of curves is only sound at values that occur together, so those stay as they are.
        """
        return [
            tuple(at for at in read if at not in curved) if read[1:] else ()
            for read, curved in zip(self.read, self.curved, strict=True)
        ]

    @cached_property
    def shared(self) -> list[int]:
        """Those that are varied for some term."""
        if not self.predictors.chosen and len(self.terms[-1].inputs) == 1:
            return []
        return sorted({at for each in self.interacting for at in each})

    def design(self, design: Design) -> Design:
        """The same terms, which read each quantity from a further column."""
        if not self._quantities:
            return design
        features: Any = design.basis.features
        places = {text: at for at, text in enumerate(self._quantities, len(features))}
        made = (Formula(text=text).values(features, Cells(design.columns)) for text in places)
        columns = (*design.columns, *(np.where(np.isinf(x), np.nan, x) for x in made))
        chosen: Any = tuple(_Reading(term, places) for term in self.predictors.chosen)
        return replace(design, columns=columns, basis=Basis(features, design.terms, chosen))

    @cached_property
    def _quantities(self) -> list[str]:
        texts = dict.fromkeys(x.text for term in self.predictors.chosen for x in term.factors)
        columns = columns_of(self.predictors.inputs) if texts else {}
        return [text for text in texts if _is_a_quantity(parse_formula(text, columns))]

    def _read_by(self, text: str) -> list[int]:
        inputs = self.predictors.inputs
        if text in self._quantities:
            return [len(inputs) + self._quantities.index(text)]
        return [position_of(x, inputs) for x in parse_formula(text, columns_of(inputs)).columns]


def _is_a_quantity(parsed: Parsed) -> bool:
    """A plain product is an interaction, which its columns share."""
    formula = parsed.expression
    is_product = isinstance(formula, Operation) and formula.name == "multiply"
    return len({*parsed.columns}) > 1 and not is_product


@dataclass(frozen=True, eq=False)
class _Reading:
    """A chosen term that takes its quantities from their columns."""

    term: ChosenTerm
    places: dict[str, int]

    def products(self, features: Sequence[Input]) -> list[tuple[Expression, ...]]:
        own = (factor for factor in self.term.factors if factor.text in self.places)
        new: dict[Expression, Expression] = {
            factor.unfilled(features): Number(self.places[factor.text]) for factor in own
        }

        def replaced(old: Expression) -> Expression:
            if old not in new and isinstance(old, Operation):
                new[old] = Operation(old.name, tuple(map(replaced, old.operands)))
            return new.get(old, old)

        products = self.term.products(features)
        return [tuple(map(replaced, factors)) for factors in products] if new else products
