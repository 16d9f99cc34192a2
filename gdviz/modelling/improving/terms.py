"""Adding curves and products to a fit, one at a time, for as long as they earn their place."""

import heapq
import math
from collections.abc import Callable, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Matrix
from gdviz.core.evaluation.grouped_ridge import GroupedRidge, Offer
from gdviz.core.evaluation.screening import crossed, main_directions, product_scores
from gdviz.core.expressions.table_formulas import quoted_name
from gdviz.core.rows.design import systematic_sample
from gdviz.modelling.improvement import Step
from gdviz.modelling.improving.gains import error_gain, paired_gain
from gdviz.modelling.improving.variables import Factor, Variable, Variables
from gdviz.support.words import listed

_PIECES = {1: (1, 2, 4, 8, 16, 32, 64), 2: (1, 2, 4, 8, 16, 24), 3: (1, 2, 4, 6)}
"""The splines that are tried in a term of so many variables, coarsest first."""
_STANDARD_ERRORS = {1: 1.0, 2: 1.0, 3: 3.0}
"""By how many the leave-one-out loss must fall."""
_ERRORS_WITHOUT_SIGNAL = 3.0
"""Where nothing has yet beaten guessing."""
_LEAST_GAIN = 0.002
_PRICE_OF_A_TERM = 2e-5
"""Like the least gain, it is a share of the loss."""
_FIRST_EVIDENCE = 3.5
_ROWS_PER_PIECE = 20
_NEW_LOOK = 0.9
_ROUNDS = 6
_SHORTLIST = 12
_MOST_VARIABLES = 80
_MOST_ROWS_SCREENED = 10_000

Candidate = tuple[Variable, ...]


class Found(NamedTuple):
    variables: Candidate
    factors: tuple[Factor, ...]
    gain: float


class Best(NamedTuple):
    worth: float
    """Its evidence, less the price of its terms."""
    factors: tuple[Factor, ...]
    offer: Offer


def _formula(factors: Sequence[Factor]) -> str:
    return "*".join(factor.formula for factor in factors)


class TermSearch:
    def __init__(
        self,
        variables: Variables,
        fit: GroupedRidge,
        most_terms: int,
        has_signal: bool,
        absorb: Callable[[set[str]], None],
        report: Callable[[], None],
    ) -> None:
        """`absorb` takes the straight lines of curved columns out of the fit.

        `report` is called whenever a term has been added.
        """
        self.found: dict[str, Found] = {}
        self._variables, self._fit, self._most_terms = variables, fit, most_terms
        self._absorb, self._report, self._offers = absorb, report, 0
        self._rows = len(fit.targets)
        self._screened = systematic_sample(self._rows, _MOST_ROWS_SCREENED)
        self._has_signal = has_signal
        self._failed: dict[Candidate, float] = {}
        self._directions: dict[Variable, Matrix] = {}

    def run(self, features: Sequence[Variable]) -> None:
        """The features come with the most important first."""
        features = features[:_MOST_VARIABLES]
        # A season comes before a curve in the date, which could follow it but not forecast it.
        # A ratio comes last, or it would take the credit for a curve in one of its columns.
        singles = (
            [x for x in features if not x.most_pieces and not self._is_feature(x)],
            [x for x in features if x.most_pieces > self._is_feature(x)],
            self._variables.combinations(features),
        )
        for number in range(_ROUNDS):
            tried = sum(map(len, singles))
            if sum(self._add([(x,) for x in each], tried) for each in singles) and not number:
                self._refit()
            used = [each.variables[0] for each in self.found.values()]
            pool = list(dict.fromkeys([*features, *used]))
            added = self._add(*self._pairs(pool))
            added += self._add(*self._triples(pool)) if number else 0
            if not added:
                break
            if not number or self._fit.is_quick:
                self._refit()
        self._prune()

    @property
    def share_done(self) -> float:
        """An estimate, since how long it goes on depends on what it finds."""
        usual = 4 * min(len(self._variables.features), _MOST_VARIABLES) + 20 * _SHORTLIST
        return 1 - math.exp(-self._offers / usual)

    @property
    def steps(self) -> list[Step]:
        sets = [set(each.variables) for each in self.found.values()]
        steps = [
            Step("term", self._words(formula, sets[at] in sets[:at]), each.gain, formula)
            for at, (formula, each) in enumerate(self.found.items())
        ]
        # A curve is flat beyond its last knot, so a date keeps its line beside it.
        return steps + [
            Step("term", f"the trend in {name}, which goes on", None, quoted_name(name))
            for name in sorted(self._curved & self._variables.trends)
        ]

    @property
    def _curved(self) -> set[str]:
        singles = (each.variables for each in self.found.values() if len(each.variables) == 1)
        return {x.name for (x,) in singles if x.name and x.most_pieces}

    def _is_feature(self, variable: Variable) -> bool:
        return variable.name in self._variables.predictors.features

    def _refit(self, tunings: int = 3) -> None:
        self._absorb(self._curved - self._variables.trends)
        self._fit.refit(tunings)

    def _prune(self) -> None:
        """Later terms can make an earlier one needless."""
        while self.found:
            self._refit()
            evidence = {name: self._fit.evidence_for(name) for name in self.found}
            weak = sorted(
                (name for name in evidence if evidence[name] < 1), key=evidence.__getitem__
            )
            if not weak:
                return
            # Two terms may each be needless only beside the other.
            touched: set[Variable] = set()
            for name in weak:
                if touched.isdisjoint(self.found[name].variables):
                    touched.update(self.found.pop(name).variables)
                    self._fit.remove(name)
        self._refit(0)

    def _add(self, candidates: Sequence[Candidate], tried: int) -> int:
        """Best first. A candidate's worth mostly falls as others enter, so few need a new look."""
        queue = [(-math.inf, at, self._ladder(each)) for at, each in enumerate(candidates)]
        queue, added = [entry for entry in queue if self._is_open(candidates[entry[1]])], 0
        while queue:
            _, at, ladder = heapq.heappop(queue)
            best = self._best(ladder)
            if best is None or best.worth < self._least_evidence(tried):
                self._failed[candidates[at]] = float(self._fit.losses.mean())
                continue
            if queue and best.worth < -0.8 * queue[0][0]:
                rung = ladder.index(best.factors)
                heapq.heappush(queue, (-best.worth, at, ladder[max(rung - 1, 0) : rung + 1]))
            else:
                added += self._try(candidates[at], best)
        return added

    def _is_open(self, candidate: Candidate) -> bool:
        """One that showed nothing gets another look once the noise is clearly lower."""
        return bool(self._fit.losses.mean() < _NEW_LOOK * self._failed.get(candidate, math.inf))

    def _least_evidence(self, tried: int) -> float:
        """The best of many gains much by chance. Once some are real, more of the rest are too."""
        if not self.found:
            return math.log(tried) + _FIRST_EVIDENCE
        return 1 + 0.6 * math.log(max(tried / (1 + len(self.found)), 1))

    def _ladder(self, candidate: Candidate) -> list[tuple[Factor, ...]]:
        pieces = _PIECES[len(candidate)]
        if len(candidate) == 1:
            most = max(self._rows // _ROWS_PER_PIECE, 8)
            pieces = tuple(k for k in pieces if self._is_feature(candidate[0]) < k <= most)
        return list(dict.fromkeys(tuple(x.factor(k) for x in candidate) for k in pieces))

    def _best(self, ladder: Sequence[tuple[Factor, ...]]) -> Best | None:
        best, price = None, 0.02 + _PRICE_OF_A_TERM * self._rows / 2
        room = min(self._most_terms - self._fit.width, self._rows // 4)
        for factors in ladder:
            size = math.prod(len(self._variables.terms(factor)) for factor in factors)
            if size > room:
                break
            if not size or _formula(factors) in self._fit.groups:
                continue
            self._offers += 1
            offer = self._fit.offer(self._variables.product(factors))
            if best is None or offer.evidence - size * price > best.worth + 1:
                best = Best(offer.evidence - size * price, factors, offer)
            elif best.worth > 0 or size > 8:
                break
        return best

    def _try(self, candidate: Candidate, best: Best) -> bool:
        trial = self._fit.trial(best.offer)
        gain, errors = paired_gain(self._fit.losses, trial.losses)
        needed = _STANDARD_ERRORS[len(candidate)] if self._has_signal else _ERRORS_WITHOUT_SIGNAL
        if gain < _LEAST_GAIN or errors < needed:
            return False
        formula = _formula(best.factors)
        self._fit.accept(formula, trial)
        self.found[formula] = Found(candidate, best.factors, error_gain(gain, self._fit.loss))
        self._has_signal = True
        self._report()
        return True

    def _words(self, formula: str, again: bool) -> str:
        candidate = self.found[formula].variables
        names = listed([variable.words for variable in candidate])
        if len(candidate) > 1:
            return f"more of {names} together" if again else f"{names} together"
        if not candidate[0].most_pieces:
            return names
        shape = "line" if len(self._fit.groups[formula]) == 1 else "curve"
        return f"{'a further' if again else 'a'} {shape} in {names}"

    def _pairs(self, pool: Sequence[Variable]) -> tuple[list[Candidate], int]:
        """The likeliest, and how many there are."""
        parts = list(map(self._directions_of, pool))
        scores = product_scores(parts, parts, self._slopes()) if pool else np.empty((0, 0))
        pairs = sorted(combinations(range(len(pool)), 2), key=lambda at: -scores[at])
        ranked = ((pool[i], pool[j]) for i, j in pairs)
        return list(islice(filter(self._is_open, ranked), _SHORTLIST)), len(pairs)

    def _triples(self, pool: Sequence[Variable]) -> tuple[list[Candidate], int]:
        """Each extends one of the first pairs."""
        pairs = [x.variables for x in self.found.values() if len(x.variables) == 2][:_SHORTLIST]
        if not pairs:
            return [], 0
        products = [crossed(*(self._directions_of(x)[:3] for x in pair)) for pair in pairs]
        scores = product_scores(products, list(map(self._directions_of, pool)), self._slopes())
        ranked = zip(*np.unravel_index(np.argsort(-scores, axis=None), scores.shape), strict=True)
        triples = [tuple(sorted({*pairs[i], pool[j]}, key=str)) for i, j in ranked]
        triples = [each for each in dict.fromkeys(triples) if len(each) == 3]
        return list(filter(self._is_open, triples))[: _SHORTLIST // 2], len(triples)

    def _directions_of(self, variable: Variable) -> Matrix:
        if variable not in self._directions:
            pieces = 4 if self._rows < 3000 else 8
            terms = self._variables.terms(variable.factor(pieces))[:, self._screened]
            most = pieces if variable.most_pieces else 24
            self._directions[variable] = main_directions(terms, most)
        return self._directions[variable]

    def _slopes(self) -> Matrix:
        return self._fit.state.slopes[:, self._screened]
