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
from gdviz.core.rows.design import Basis, Design
from gdviz.core.rows.terms import Term
from gdviz.modelling.features import Input
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.chosen import ChosenTerm, Spec
from gdviz.modelling.features.date import DateInput
from gdviz.modelling.features.factors import CALENDAR
from gdviz.modelling.features.formulas import columns_of
from gdviz.modelling.features.terms import Predictors

_CACHED_BYTES = 2**28
_MOST_COMBINED = 10
_CORRELATED = 0.7
_FEWEST_VALUES_TO_COMBINE = 20


class Variable(NamedTuple):
    formula: str
    words: str
    most_pieces: int
    """Of a curve in it. A category has none."""
    column: str | None = None
    """The one that it is, unless it is worked out from columns."""

    def factor(self, pieces: int) -> str:
        if not self.most_pieces:
            return self.formula
        return f"spline({self.formula}, {min(pieces, self.most_pieces)})"


class Variables:
    """Terms are learnt from the design's rows, and scaled by their range there."""

    def __init__(self, predictors: Predictors, design: Design, given: Sequence[str]) -> None:
        """`given` has the user's own formulas."""
        self.predictors, self.design, self.given = predictors, design, given
        self.inputs = cast(Sequence[Input], design.basis.features)
        self._columns = columns_of(self.inputs)
        self._learnt: dict[str, ChosenTerm | None] = {}
        self._factors = LRUCache[str, Matrix](_CACHED_BYTES, lambda terms: terms.nbytes)

    @cached_property
    def own(self) -> Matrix:
        """The terms of the features."""
        return self.design.block(slice(None), centred=False)[1:-1]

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
                found.append(Variable(name, spec.name, pieces, spec.name))
            for part in CALENDAR if isinstance(spec, DateInput) else ():
                if self.factor(formula := f"{part}({name})").size:
                    found.append(Variable(formula, f"the {part} of {spec.name}", 0))
        return found

    def combinations(self, variables: Sequence[Variable]) -> list[Variable]:
        """Of columns that nearly repeat each other, a ratio or a difference tells them apart."""
        fine = [x for x in variables if x.column and x.most_pieces >= _FEWEST_VALUES_TO_COMBINE]
        places = [self.predictors.names.index(x.column or "") for x in fine]
        values = np.array([self.design.values(at) for at in places])
        correlations = np.corrcoef(values) if fine[1:] else np.empty((0, 0))
        pairs = sorted(combinations(range(len(fine)), 2), key=lambda at: -abs(correlations[at]))
        found = []
        for i, j in (at for at in pairs[:_MOST_COMBINED] if abs(correlations[at]) > _CORRELATED):
            # The larger one comes first, as in rooms per household.
            i, j = (i, j) if values[i].mean() >= values[j].mean() else (j, i)
            dates = sum(isinstance(self.inputs[places[at]], DateInput) for at in (i, j))
            sign = "-" if correlations[i, j] > 0 else "+"
            if not dates and sign == "-" and max(values[i].min(), values[j].min()) > 0:
                i, j = (i, j) if values[j].min() > 0 else (j, i)
                sign = "/" if values[i].min() >= 0 else sign
            if sign == "/" or (dates != 1 and 0.5 < values[i].std() / values[j].std() < 2):
                formula = f"{fine[i].formula} {sign} {fine[j].formula}"
                words = f"{fine[i].words} {sign.replace('-', '−')} {fine[j].words}"
                found.append(Variable(formula, words, max(x.most_pieces for x in fine)))
        return found

    def factor(self, formula: str) -> Matrix:
        """Its terms, which are none if it is constant."""
        if (terms := self._factors.get(formula)) is None:
            terms = self._evaluate(formula, self.design)
            terms /= _ranges(terms)
            if terms.nbytes < _CACHED_BYTES:
                self._factors[formula] = terms
        return terms

    def product(self, factors: Sequence[str]) -> Matrix:
        return reduce(crossed, map(self.factor, factors))

    def product_on(self, factors: Sequence[str], rows: Design) -> Matrix:
        """The same terms, of other rows of the table."""
        parts = [
            self._evaluate(formula, rows) / _ranges(self._evaluate(formula, self.design))
            for formula in factors
        ]
        return reduce(crossed, parts)

    def _evaluate(self, formula: str, rows: Design) -> Matrix:
        if formula not in self._learnt:
            spec, cells = Spec.parse(formula, self._columns), self.design.cells()
            self._learnt[formula] = ChosenTerm.learn(spec, self.inputs, cells, "fill")
        if (term := self._learnt[formula]) is None:
            return np.empty((0, rows.count))
        terms = tuple(Term((len(self.inputs),), level) for level in range(term.count))
        basis = Basis(self.design.basis.features, terms, (term,))
        with np.errstate(all="ignore"):
            return replace(rows, basis=basis).block(slice(None))[1:-1]


def _ranges(terms: Matrix) -> Matrix:
    return or_one(np.ptp(terms, axis=1))[:, None]
