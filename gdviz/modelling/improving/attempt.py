"""One search on some rows, for one transform of the target: its fit and its predictions."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from gdviz.core.arrays import Mask, Matrix, Vector, or_one
from gdviz.core.evaluation.grouped_ridge import GroupedRidge
from gdviz.core.rows.design import Design
from gdviz.modelling.families.readout import Readout
from gdviz.modelling.features.number import BLANK
from gdviz.modelling.improving.gains import error_gain, paired_gain
from gdviz.modelling.improving.limits import choose_limits, own_losses
from gdviz.modelling.improving.terms import TermSearch
from gdviz.modelling.improving.variables import Variable, Variables
from gdviz.support.progress import Progress

# The other groups are named by their formulas, which these cannot be.
NUMBERS, INDICATORS, EVERY_TERM = "`numbers", "`indicators", "`every term"

_TUNINGS = 8
_ERRORS_OF_A_SIGNAL = 1.5


class Attempt:
    """It starts as plain ridge regression, and stays so unless it finds something better."""

    def __init__(
        self,
        variables: Variables,
        whole: Design,
        transform: Readout,
        most_terms: int,
        progress: Progress,
    ) -> None:
        """The variables are of some or all of the `whole` rows."""
        self.variables, self.transform = variables, transform
        self.search: TermSearch | None = None
        self.has_signal = False
        """Whether the features alone beat guessing."""
        self.gain_of_log: float | None = None
        self._most_terms, self._progress = most_terms, progress
        self._actual, every = variables.design.targets(), whole.targets()
        self._reach = np.array([every.min(), every.max()])
        terms, own = variables.design.terms, variables.own
        self._sources = [variables.predictors.names[term.inputs[0]] for term in terms]
        self._is_number = np.array([term.level is None for term in terms], bool)
        self._is_curved = np.zeros(len(terms), bool)
        self._means, self._deviations = own.mean(axis=1), or_one(own.std(axis=1))
        self.fit = self._plain = self._fitted(self._plain_groups(variables.design))
        self._plain.rescale_lambdas()

    def improve(self, report: Callable[["Attempt"], None]) -> None:
        fit = self.fit = self._fitted(self._groups(self.variables.design))
        self.has_signal = paired_gain(self._fitted({}).losses, fit.losses)[1] > _ERRORS_OF_A_SIGNAL
        self.search = TermSearch(
            self.variables,
            fit,
            max(self._most_terms, fit.width + self._most_terms // 4),
            self.has_signal,
            self._absorb,
            lambda: report(self),
        )
        self.search.run(self._by_importance())
        fit.rescale_lambdas()
        gain, errors = paired_gain(self._plain.losses, fit.losses)
        if gain <= 0 or (errors < 1 and not self.search.found):
            self.fit, self.search = self._plain, None
        report(self)

    @cached_property
    def gain_of_marking(self) -> float | None:
        """Of the terms that mark filled blanks, in the plain model."""
        unmarked = [term.level != BLANK for term in self.variables.design.terms]
        if all(unmarked):
            return None
        terms = self._standardised(self.variables.own)[unmarked]
        groups = self._with_given({EVERY_TERM: terms}, self.variables.design)
        share, _ = paired_gain(self._fitted(groups).losses, self._plain.losses)
        return error_gain(share, self.fit.loss)

    def readout(self) -> tuple[Readout, float | None]:
        """With its limits, and their gain."""
        fit, has_trend = self.fit, bool(self.variables.trends)
        readout = self.transform.calibrated(fit.as_the_loss_takes(fit.state.scores), fit.targets)
        return choose_limits(readout, fit.left_out_scores, self._actual, self._reach, has_trend)

    def own_losses(self) -> Vector:
        """Of each row when it is left out, in the target's own units."""
        return own_losses(self.readout()[0], self.fit.left_out_scores, self._actual)

    @property
    def surprise(self) -> float:
        """Minus the log-likelihood of the rows when left out, as Box and Cox compare transforms."""
        stretch = float(self.fit.targets.sum()) if self.transform.log_factor else 0.0
        return len(self._actual) * math.log(self.fit.losses.mean() + 1e-300) / 2 + stretch

    def predict(self, rows: Design) -> Matrix:
        """Scores for the family's own link."""
        groups = self._groups(rows) if self.search else self._plain_groups(rows)
        for formula, found in self.search.found.items() if self.search else ():
            groups[formula] = self.variables.product_on(found.factors, rows)
        return self.readout()[0].own_scores(self.fit.scores_of(groups, rows.count))

    def predict_plainly(self, rows: Design) -> Matrix:
        scores = self._plain.scores_of(self._plain_groups(rows), rows.count)
        return self.transform.own_scores(scores)

    def _fitted(self, groups: dict[str, Matrix]) -> GroupedRidge:
        family = self.transform.family
        targets = np.log(self._actual) if self.transform.log_factor else self._actual
        fit = GroupedRidge(family.loss, targets, not family.has_classes, self._check)
        for name, terms in groups.items():
            fit.put(name, terms)
        fit.refit(_TUNINGS)
        return fit

    def _check(self) -> None:
        self._progress("", self.search.share_done if self.search else 0.0)

    def _plain_groups(self, rows: Design) -> dict[str, Matrix]:
        return self._with_given({EVERY_TERM: self._standardised(self.variables.own_on(rows))}, rows)

    def _groups(self, rows: Design) -> dict[str, Matrix]:
        """Numbers are penalised as z-scores. Indicators are not, or a rare level would escape."""
        own = self.variables.own_on(rows)
        numbers = self._standardised(own)[self._is_number & ~self._is_curved]
        return self._with_given({NUMBERS: numbers, INDICATORS: own[~self._is_number]}, rows)

    def _with_given(self, groups: dict[str, Matrix], rows: Design) -> dict[str, Matrix]:
        groups |= {x.formula: self.variables.product_on([x], rows) for x in self.variables.given}
        return {name: terms for name, terms in groups.items() if len(terms)}

    def _standardised(self, own: Matrix) -> Matrix:
        return np.asarray((own - self._means[:, None]) / self._deviations[:, None])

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
        slopes = self._plain.coefficients(EVERY_TERM) if self._sources else np.empty((1, 0))
        for source, square in zip(self._sources, (slopes**2).sum(axis=0).tolist(), strict=True):
            sizes[source] = sizes.get(source, 0.0) + square
        return sorted(self.variables.features, key=lambda x: -sizes.get(x.name, math.inf))
