"""What the search may build terms from, and those terms on the rows that it looks at."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, reduce
from itertools import combinations
from typing import NamedTuple, cast

import numpy as np
from cachetools import LRUCache

from gdviz.core.arrays import Matrix, or_one
from gdviz.core.evaluation.screening import crossed
from gdviz.core.expressions.table_formulas import quoted_name
from gdviz.core.expressions.table_tokens import CALENDAR
from gdviz.core.rows.design import Basis, Design
from gdviz.core.rows.terms import Term
from gdviz.modelling.features import Input
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.chosen import ChosenTerm, Spec
from gdviz.modelling.features.date import DateInput
from gdviz.modelling.features.formulas import columns_of
from gdviz.modelling.features.terms import Predictors

_CACHED_BYTES = 2**28
_MOST_COMBINED = 10
_CORRELATED = 0.7
_FEWEST_VALUES_TO_COMBINE = 20


class Factor(NamedTuple):
    formula: str
    columns: tuple[int, ...]
    """The positions of the inputs that it reads."""


class Variable(NamedTuple):
    formula: str
    words: str
    columns: tuple[int, ...]
    most_pieces: int
    """Of a curve in it. A category has none."""
    name: str | None = None
    """Of the column that it is, unless it is worked out from columns."""

    def factor(self, pieces: int) -> Factor:
        curve = f"spline({self.formula}, {min(pieces, self.most_pieces)})"
        return Factor(curve if self.most_pieces else self.formula, self.columns)


class Variables:
    """Terms are learnt from the design's rows, and scaled by their range there."""

    def __init__(self, predictors: Predictors, design: Design, given: Sequence[str]) -> None:
        """`given` has the user's own formulas."""
        self.predictors, self.design = predictors, design
        self.given = [Factor(formula, tuple(range(len(design.columns)))) for formula in given]
        self.inputs = cast(Sequence[Input], design.basis.features)
        self._learnt: dict[Factor, ChosenTerm | None] = {}
        self._terms = LRUCache[Factor, Matrix](_CACHED_BYTES, lambda terms: terms.nbytes)

    @cached_property
    def own(self) -> Matrix:
        """The terms of the features."""
        return self.design.block(slice(None), centred=False)[1:-1]

    @cached_property
    def trends(self) -> set[str]:
        """The features that are dates."""
        dates = {spec.name for spec in self.inputs if isinstance(spec, DateInput)}
        return dates.intersection(self.predictors.features)

    def own_on(self, rows: Design) -> Matrix:
        return self.own if rows is self.design else rows.block(slice(None), centred=False)[1:-1]

    @cached_property
    def features(self) -> list[Variable]:
        """The columns and the parts of dates that vary in these rows."""
        found = []
        for index, spec in enumerate(self.inputs):
            name, values = quoted_name(spec.name), len(np.unique(self.design.values(index)))
            pieces = 0 if isinstance(spec, CategoryInput) else values - 1
            if values > 1:
                found.append(Variable(name, spec.name, (index,), pieces, spec.name))
            for part in CALENDAR if isinstance(spec, DateInput) else ():
                season = Variable(f"{part}({name})", f"the {part} of {spec.name}", (index,), 0)
                found += [season] if self.terms(season.factor(0)).size else []
        return found

    def combinations(self, variables: Sequence[Variable]) -> list[Variable]:
        """Of columns that nearly repeat each other, a ratio or a difference tells them apart."""
        fine = [x for x in variables if x.name and x.most_pieces >= _FEWEST_VALUES_TO_COMBINE]
        if len(fine) < 2:
            return []
        correlations = np.corrcoef([self.design.values(x.columns[0]) for x in fine])
        pairs = sorted(combinations(range(len(fine)), 2), key=lambda at: -abs(correlations[at]))
        close = (at for at in pairs[:_MOST_COMBINED] if abs(correlations[at]) > _CORRELATED)
        found = (self._combined(fine[i], fine[j], correlations[i, j] > 0) for i, j in close)
        return list(filter(None, found))

    def _combined(self, first: Variable, second: Variable, agree: bool) -> Variable | None:
        values = {x: self.design.values(x.columns[0]) for x in (first, second)}
        dates = sum(isinstance(self.inputs[x.columns[0]], DateInput) for x in values)
        # The larger comes first, as in rooms per household, unless only it can be divided by.
        first, second = sorted(values, key=lambda x: (values[x].min() > 0, -values[x].mean()))
        if agree and not dates and values[first].min() >= 0 and values[second].min() > 0:
            sign = "/"
        elif dates != 1 and 0.5 < values[first].std() / values[second].std() < 2:
            sign = "-" if agree else "+"
        else:
            return None
        return Variable(
            f"{first.formula} {sign} {second.formula}",
            f"{first.words} {sign.replace('-', '−')} {second.words}",
            first.columns + second.columns,
            max(first.most_pieces, second.most_pieces),
        )

    def terms(self, factor: Factor) -> Matrix:
        """None at all, if it is constant."""
        if (terms := self._terms.get(factor)) is None:
            terms = self._evaluate(factor, self.design)
            terms /= _ranges(terms)
            if terms.nbytes < _CACHED_BYTES:
                self._terms[factor] = terms
        return terms

    def product(self, factors: Sequence[Factor]) -> Matrix:
        return reduce(crossed, map(self.terms, factors))

    def product_on(self, factors: Sequence[Factor], rows: Design) -> Matrix:
        """The same terms, of any rows of the table."""
        if rows is self.design:
            return self.product(factors)
        parts = [self._evaluate(x, rows) / _ranges(self._evaluate(x, self.design)) for x in factors]
        return reduce(crossed, parts)

    def _evaluate(self, factor: Factor, rows: Design) -> Matrix:
        """On its own columns alone, so that a wide table costs no more."""
        inputs = tuple(self.inputs[at] for at in factor.columns)
        columns = tuple(rows.columns[at] for at in factor.columns)
        if factor not in self._learnt:
            spec = Spec.parse(factor.formula, columns_of(inputs))
            cells = replace(self.design, columns=columns).cells()
            self._learnt[factor] = ChosenTerm.learn(spec, inputs, cells, "fill")
        if (term := self._learnt[factor]) is None:
            return np.empty((0, rows.count))
        terms = tuple(Term((len(inputs),), level) for level in range(term.count))
        basis = Basis(inputs, terms, (term,))
        return replace(rows, columns=columns, basis=basis).block(slice(None))[1:-1]


def _ranges(terms: Matrix) -> Matrix:
    return or_one(np.ptp(terms, axis=1))[:, None]
