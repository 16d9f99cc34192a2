"""A penalised fit that grows by groups of terms, and knows each row's leave-one-out score.

Each group has a λ of its own, which maximises the evidence (the marginal likelihood). The hat
matrix is held as RᵀR. A new group adds rows to R, so trying one takes a product and no new fit.
For a loss that is not quadratic, all of this is that of its quadratic approximation.

Terms have a row each and a column per row of the table. Scores have a row for each of the loss's.
"""

from collections.abc import Callable
from copy import copy
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.losses.loss import Loss
from gdviz.core.numerics import triangular

_RELATIVE_LAMBDAS = np.logspace(-5, 4, 37)
_LEAST_WEIGHT = 1e-6
_MOST_NEWTON_STEPS = 25
_CLEAR_GAIN = 0.01


class State(NamedTuple):
    scores: Matrix
    slopes: Matrix
    """Of the loss, by the scores."""
    leverages: Matrix


class Offer(NamedTuple):
    """What a group would bring, at its best λ."""

    evidence: float
    """The logarithm of the factor by which it makes the targets likelier."""
    lam: float
    terms: Matrix
    overlap: Matrix
    """The weighted terms times Rᵀ."""
    directions: Matrix
    """Mixes of the terms, whose parts outside the fit become the new rows of R."""
    amounts: Matrix


class Trial(NamedTuple):
    offer: Offer
    root: Matrix
    state: State
    losses: Vector


class GroupedRidge:
    def __init__(
        self, loss: Loss, targets: Vector, has_noise_scale: bool, check: Callable[[], None]
    ) -> None:
        """`has_noise_scale` is False for classes, whose probabilities say how much they vary.

        `check` is called often, and may cancel the work.
        """
        self.loss, self.targets = loss.for_targets(lambda: targets), targets
        self.groups: dict[str, Matrix] = {}
        self.lambdas: dict[str, float] = {}
        self._thetas: dict[str, Matrix] = {}
        self._axes: dict[str, Matrix] = {}
        self.noise, self._refitted_loss = 1.0, 0.0
        self._has_noise_scale, self._check = has_noise_scale, check
        self._count, score_count = len(targets), loss.score_count
        # The scores of several classes have one direction that changes nothing.
        self._free_share = 1 - 1 / score_count if score_count > 1 else 1.0
        mean, deviation = float(targets.mean()), float(targets.std())
        self.unit = loss.usual_curvature(mean, deviation)
        """The size of a λ that counts as one row."""
        self._least_noise = 1e-12 * deviation**2 / max(self.unit, 1.0)
        start = loss.first_score(mean) or (mean if has_noise_scale and deviation else 0.0)
        self.intercepts = np.full((score_count, 1), start)

    @property
    def width(self) -> int:
        return sum(map(len, self.groups.values()))

    @property
    def is_quick(self) -> bool:
        """Whether a refit is."""
        return max(self._count, self.width) * self.width**2 < 1e9

    @property
    def left_out_scores(self) -> Matrix:
        """Of each row, by the fit to all the others."""
        return self.as_the_loss_takes(self._left_out(self.state))

    def as_the_loss_takes(self, scores: Matrix) -> Matrix:
        return scores if len(scores) > 1 else scores[0]

    def coefficients(self, name: str) -> Matrix:
        """Of a group, as of the last `refit`."""
        theta = self._thetas[name]
        return theta @ self._axes[name].T if name in self._axes else theta

    def scores_of(self, groups: dict[str, Matrix], count: int) -> Matrix:
        """Of other rows, as of the last `refit`."""
        parts = (self.coefficients(name) @ terms for name, terms in groups.items())
        return self.as_the_loss_takes(sum(parts, self.intercepts.repeat(count, axis=1)))

    def put(self, name: str, terms: Matrix) -> None:
        """Add or replace a group. A `refit` must follow."""
        self.lambdas.setdefault(name, max(len(terms), 10) * self.unit)
        self._axes.pop(name, None)
        if len(terms) > self._count:
            # The fit lies in the span of the rows, where the penalty is the same.
            self._axes[name], terms = np.linalg.qr(terms)
        self.groups[name] = terms
        self._thetas[name] = np.zeros((len(self.intercepts), len(terms)))

    def remove(self, name: str) -> None:
        """A `refit` must follow."""
        del self.groups[name], self.lambdas[name], self._thetas[name]

    def refit(self, tunings: int) -> None:
        """Fit all the groups together, and update their λs so many times by MacKay's rule."""
        sizes = [1, *map(len, self.groups.values())]
        group_of = np.repeat(np.arange(len(sizes)), sizes)
        terms = np.vstack([np.ones(self._count), *self.groups.values()])
        theta = np.hstack([self.intercepts, *self._thetas.values()])
        lambdas = np.array([1e-9 * self.unit, *self.lambdas.values()])
        products = None
        for step in range(tunings + _MOST_NEWTON_STEPS):
            self._check()
            penalty, scores = lambdas[group_of], theta @ terms
            if products is None or not self.loss.is_quadratic:
                self._weigh_rows(scores)
                weighted = self._weighted(terms)
                products = weighted @ weighted.mT
            roots = np.array([_inverse_root(each + np.diag(penalty)) for each in products])
            theta, settled = self._newton_step(theta, scores, terms, penalty, roots)
            variances = _column_squares(roots)
            freedom = np.bincount(group_of, (1 - penalty * variances).sum(axis=0))
            if step >= tunings and settled:
                break
            if step < tunings:
                self._measure_noise(self._slopes(theta @ terms), float(freedom.sum()))
                squares = np.bincount(group_of, (theta**2).sum(axis=0)) + 1e-300
                lambdas[1:] = self._allowed(self.noise * self._free_share * freedom / squares)[1:]

        self.intercepts, *parts = np.split(theta, np.cumsum(sizes)[:-1], axis=1)
        self._thetas = dict(zip(self.groups, parts, strict=True))
        self.lambdas = dict(zip(self.groups, lambdas[1:].tolist(), strict=True))
        blocks = np.split(roots, np.cumsum(sizes)[:-1], axis=2)[1:]
        self._covariance_roots = dict(zip(self.groups, blocks, strict=True))
        root, scores = roots @ weighted, theta @ terms
        # Offers are most of the work, and need only a few digits.
        self._roots = [root.astype(np.float32)]
        self._enter(State(scores, self._slopes(scores), _column_squares(root)))
        self._refitted_loss = float(self.losses.mean())

    def rescale_lambdas(self) -> None:
        """All by one factor, for as long as that clearly lowers the leave-one-out loss."""
        for factor in (1 / 3, 3.0) if self.is_quick else ():
            first = self.lambdas
            while True:
                other = copy(self)
                scaled = self._allowed(factor * np.array([*self.lambdas.values()])).tolist()
                other.lambdas = dict(zip(self.lambdas, scaled, strict=True))
                other.refit(0)
                if not other.losses.mean() < (1 - _CLEAR_GAIN) * self.losses.mean():
                    break
                vars(self).update(vars(other))
            if self.lambdas is not first:
                return

    def offer(self, terms: Matrix) -> Offer:
        self._check()
        weighted = self._weighted(terms)
        rounded = weighted.astype(np.float32)
        overlap = np.concatenate([rounded @ root.mT for root in self._roots], axis=2, dtype=float)
        values, axes = np.linalg.eigh(weighted @ weighted.mT - overlap @ overlap.mT)
        values = np.maximum(values, 0.0)
        pulls = np.einsum("kji,kj->ki", axes, -self.state.slopes @ terms.T)
        lambdas = self._allowed(_RELATIVE_LAMBDAS * values.mean())[:, None, None]
        fitted = (pulls**2 / (values + lambdas)).sum(axis=(1, 2)) / self.noise
        evidence = (fitted - self._free_share * np.log1p(values / lambdas).sum(axis=(1, 2))) / 2
        best = int(evidence.argmax())
        lengths = np.sqrt(values + lambdas[best])
        directions = axes.mT / lengths[:, :, None]
        return Offer(
            float(evidence[best]), lambdas[best].item(), terms, overlap, directions, pulls / lengths
        )

    def trial(self, offer: Offer) -> Trial:
        """The fit with a group added, and the other λs as they are."""
        root = offer.directions @ offer.terms * self._root_weights[:, None]
        ends = np.cumsum([each.shape[1] for each in self._roots])[:-1]
        shares = np.split(offer.directions @ offer.overlap, ends, axis=2)
        for share, earlier in zip(shares, self._roots, strict=True):
            root -= share.astype(np.float32) @ earlier
        moves, old = (offer.amounts[:, None] @ root)[:, 0], self.state
        state = State(
            old.scores + moves / self._root_weights,
            old.slopes + moves * self._root_weights,
            old.leverages + _column_squares(root),
        )
        return Trial(offer, root, state, self._losses(state))

    def accept(self, name: str, trial: Trial) -> None:
        """The coefficients wait for the next `refit`."""
        self.put(name, trial.offer.terms)
        self.lambdas[name] = trial.offer.lam
        # After a small change, the quadratic approximation still serves.
        if self.loss.is_quadratic or trial.losses.mean() > 0.98 * self._refitted_loss:
            self._roots.append(trial.root.astype(np.float32))
            self._enter(trial.state)
        else:
            self.refit(0)

    def evidence_for(self, name: str) -> float:
        """Of a group, given all the others, as of the last `refit`."""
        root, theta = self._covariance_roots[name], self._thetas[name][:, :, None]
        covariance = root.mT @ root
        fitted = float((theta * np.linalg.solve(covariance, theta)).sum()) / self.noise
        volume = float(np.linalg.slogdet(self.lambdas[name] * covariance)[1].sum())
        return (fitted + self._free_share * volume) / 2

    def _newton_step(
        self, theta: Matrix, scores: Matrix, terms: Matrix, penalty: Vector, roots: Matrix
    ) -> tuple[Matrix, bool]:
        """The next θ, and whether the step was too small to matter."""
        gradient = (self._slopes(scores) @ terms.T + penalty * theta)[:, :, None]
        step = -(roots.mT @ (roots @ gradient))[:, :, 0]
        if self.loss.is_quadratic:
            return theta + step, True
        moves = step @ terms

        def cost(share: float) -> float:
            losses = self.loss.values(self.as_the_loss_takes(scores + share * moves), self.targets)
            return float(losses.sum() + (penalty * (theta + share * step) ** 2).sum() / 2)

        before = cost(0.0)
        share = next((s for s in 0.5 ** np.arange(20) if cost(s) <= before), 0.0)
        return theta + share * step, before - cost(share) <= before / self._count

    def _weigh_rows(self, scores: Matrix) -> None:
        weights = self.loss.working_weights(self.as_the_loss_takes(scores), self.targets)
        self._root_weights = np.sqrt(np.atleast_2d(weights).clip(_LEAST_WEIGHT * self.unit))

    def _weighted(self, terms: Matrix) -> Matrix:
        return terms[None] if self.loss.is_quadratic else terms * self._root_weights[:, None]

    def _slopes(self, scores: Matrix) -> Matrix:
        return np.atleast_2d(self.loss.slopes(self.as_the_loss_takes(scores), self.targets))

    def _allowed(self, lambdas: Vector) -> Vector:
        """A far smaller λ would leave dependent terms hard to solve for, and gain nothing."""
        least = 1e-7 * self._count if self._has_noise_scale else 1e-3
        return np.clip(lambdas, least * self.unit, 3 * self._count * self.unit)

    def _measure_noise(self, slopes: Matrix, freedom: float) -> None:
        if self._has_noise_scale:
            per_row = float((slopes**2).sum() / (self._root_weights**2).sum())
            unbiased = per_row * self._count / max(self._count - freedom, 1.0)
            self.noise = max(unbiased, self._least_noise, 1e-300)

    def _enter(self, state: State) -> None:
        self.state, self.losses = state, self._losses(state)
        self._measure_noise(state.slopes, float(state.leverages.sum()))

    def _left_out(self, state: State) -> Matrix:
        odds = state.leverages / np.maximum(1 - state.leverages, 1e-9)
        return np.asarray(state.scores + state.slopes * odds / self._root_weights**2)

    def _losses(self, state: State) -> Vector:
        return self.loss.values(self.as_the_loss_takes(self._left_out(state)), self.targets)


def _inverse_root(matrix: Matrix) -> Matrix:
    """L for which LᵀL is its inverse."""
    return triangular.inverse(triangular.cholesky(matrix)).T


def _column_squares(root: Matrix) -> Matrix:
    squares: Matrix = np.einsum("kji,kji->ki", root, root)
    return squares
