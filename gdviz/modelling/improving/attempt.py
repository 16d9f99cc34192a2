"""One search on some rows, for one transform of the target: its fit, its steps, its predictions."""

import math
from collections.abc import Callable

import numpy as np

from gdviz.core.arrays import Mask, Matrix, Vector, or_one
from gdviz.core.evaluation.grouped_ridge import GroupedRidge
from gdviz.core.rows.design import Design
from gdviz.modelling.families.readout import Readout
from gdviz.modelling.features.number import BLANK
from gdviz.modelling.improving.limits import choose_limits, own_losses
from gdviz.modelling.improving.terms import TermSearch, paired_gain
from gdviz.modelling.improving.variables import Variable, Variables
from gdviz.support.progress import Progress

# They cannot be formulas, which name the other groups.
NUMBERS, INDICATORS, EVERY_TERM = "`numbers", "`indicators", "`every term"

_TUNINGS = 8


class Attempt:
    """Numbers are penalised as z-scores. Indicators are not, or a rare level would escape."""

    def __init__(self, variables: Variables, readout: Readout, progress: Progress) -> None:
        self.variables, self._readout, self._progress = variables, readout, progress
        self.actual = variables.design.targets()
        terms, own = variables.design.terms, variables.own
        self._sources = [variables.predictors.names[term.inputs[0]] for term in terms]
        self._is_number = np.array([term.level is None for term in terms], bool)
        self._is_marker = np.array([term.level == BLANK for term in terms], bool)
        self._is_curved = np.zeros(len(terms), bool)
        self._means, self._deviations = own.mean(axis=1), or_one(own.std(axis=1))
        self.fit = self.plain = self._fitted({EVERY_TERM: self._standardised(own)})
        self.search: TermSearch | None = None

    @property
    def is_plain(self) -> bool:
        return self.fit is self.plain

    def improve(self, most_terms: int, report: Callable[["Attempt", float], None]) -> None:
        fit = self.fit = self._fitted(self._groups(self.variables.design))
        most_terms = max(most_terms, fit.width + most_terms // 4)
        self.search = TermSearch(
            self.variables, fit, most_terms, self._absorb, lambda share: report(self, share)
        )
        self.search.run(self._by_importance())
        gain, errors = paired_gain(self.plain.losses, fit.losses)
        if not self.variables.given and (gain <= 0 or (errors < 1 and not self.search.found)):
            self.fit = self.plain

    @property
    def gain_of_marking(self) -> float | None:
        """Of the terms that mark filled blanks, in the plain model."""
        if not self._is_marker.any():
            return None
        unmarked = self._standardised(self.variables.own)[~self._is_marker]
        ratio = self.plain.losses.mean() / (self._fitted({EVERY_TERM: unmarked}).losses.mean() or 1)
        return float(1 - (math.sqrt(ratio) if self.plain.loss.is_quadratic else ratio))

    def readout(self, fit: GroupedRidge) -> tuple[Readout, float | None]:
        """With its limits, and their gain."""
        scores = fit.as_the_loss_takes(fit.state.scores)
        readout = self._readout.calibrated(scores, fit.targets)
        return choose_limits(readout, fit.left_out_scores, self.actual)

    def own_losses(self) -> Vector:
        """Of each row when it is left out, in the target's own units."""
        readout, _ = self.readout(self.fit)
        return own_losses(readout, self.fit.left_out_scores, self.actual)

    def predict(self, rows: Design, plain: bool = False) -> Matrix:
        """Scores for the family's own link."""
        if plain or self.is_plain:
            fit = self.plain
            groups = {EVERY_TERM: self._standardised(rows.block(slice(None), centred=False)[1:-1])}
        else:
            assert self.search
            fit, groups = self.fit, self._groups(rows)
            for formula, found in self.search.found.items():
                groups[formula] = self.variables.product_on(found.factors, rows)
        readout = self._readout if plain else self.readout(fit)[0]
        return readout.own_scores(fit.scores_of(groups))

    def _fitted(self, groups: dict[str, Matrix]) -> GroupedRidge:
        family, is_log = self._readout.family, self._readout.log_factor
        targets = np.log(self.actual) if is_log else self.actual
        fit = GroupedRidge(family.loss, targets, not family.has_classes, self._progress)
        for name, terms in groups.items():
            fit.put(name, terms)
        fit.refit(_TUNINGS)
        return fit

    def _standardised(self, own: Matrix) -> Matrix:
        return np.asarray((own - self._means[:, None]) / self._deviations[:, None])

    def _groups(self, rows: Design) -> dict[str, Matrix]:
        is_own = rows is self.variables.design
        own = self.variables.own if is_own else rows.block(slice(None), centred=False)[1:-1]
        numbers = self._standardised(own)[self._is_number & ~self._is_curved]
        groups = {NUMBERS: numbers, INDICATORS: own[~self._is_number]}
        groups = {name: terms for name, terms in groups.items() if len(terms)}
        given = self.variables.given
        return groups | {formula: self.variables.product_on([formula], rows) for formula in given}

    def _absorb(self, columns: set[str]) -> None:
        curved: Mask = self._is_number & np.isin(self._sources, list(columns))
        if (curved != self._is_curved).any():
            self._is_curved = curved
            if (numbers := self._groups(self.variables.design).get(NUMBERS)) is None:
                self.fit.remove(NUMBERS)
            else:
                self.fit.put(NUMBERS, numbers)

    def _by_importance(self) -> list[Variable]:
        """By the size of their coefficients in the plain model. What it lacks comes first."""
        sizes: dict[str | None, float] = {}
        squares = (self.plain.coefficients[EVERY_TERM] ** 2).sum(axis=0)
        for source, square in zip(self._sources, squares.tolist(), strict=True):
            sizes[source] = sizes.get(source, 0.0) + square
        return sorted(self.variables.features, key=lambda x: -sizes.get(x.column, math.inf))
