"""Terms: the powers, products and category indicators that a model is linear in."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from gdviz.core.arrays import Matrix, Vector

Number = TypeVar("Number", float, Fraction, Decimal)


Levels = Sequence[int | None]
"""For one input, the level of each of its own terms. Its number, if it has one, comes first."""


class Term(NamedTuple):
    inputs: tuple[int, ...]
    """The inputs multiplied together, in order: (0, 0, 2) is x₀²·x₂.
    The formulas of chosen terms are counted on from the last column."""
    level: int | None = None
    """Which of its one input's own terms it is, such as the level that an indicator marks.
    None stands for an input's number, which alone enters powers and products."""


def count_terms(inputs: Sequence[Levels], degree: int) -> int:
    """How many terms `expand` makes, without making them."""
    numeric = sum(None in levels[:1] for levels in inputs) if degree > 1 else 0
    return math.comb(numeric + degree, degree) - 1 + sum(map(len, inputs)) - numeric


def expand(inputs: Sequence[Levels], degree: int) -> tuple[Term, ...]:
    """All terms, lowest degree first."""
    terms = [Term((index,), level) for index, levels in enumerate(inputs) for level in levels]
    numeric = [index for index, levels in enumerate(inputs) if None in levels[:1]]
    for power in range(2, degree + 1):
        terms.extend(map(Term, itertools.combinations_with_replacement(numeric, power)))
    return tuple(terms)


class Recentring:
    """Converts a polynomial between powers of x (raw) and powers of x − centre (centred).

    Raw powers of a year or a timestamp are so nearly dependent that float64 can neither fit nor
    evaluate them. Centred powers span the same functions and are not. Coefficient vectors here
    start with the constant, and may be stacked as rows.
    """

    def __init__(self, terms: Sequence[Term], centres: Vector) -> None:
        self._terms = terms
        self._centres: list[float] = centres.tolist()
        self.needed = bool(centres.any())

    @property
    def origin(self) -> Vector:
        """The centred terms where every input is zero."""
        if not self.needed:
            return np.zeros(len(self._terms))
        return self._to_raw[1:, 0] if self._shifts is None else -self._shifts

    @property
    def unchanged(self) -> list[bool]:
        """Which coefficients are the same in both forms: those of the highest degree."""
        degree = len(self._terms[-1].inputs)
        return [False, *(len(t.inputs) == degree or t.level is not None for t in self._terms)]

    def to_centred(self, raw: Matrix) -> Matrix:
        if not self.needed:
            return raw
        return raw @ self._to_centred if self._shifts is None else _shifted(raw, self._shifts)

    def to_raw(self, centred: Matrix) -> Matrix:
        if not self.needed:
            return centred
        return centred @ self._to_raw if self._shifts is None else _shifted(centred, -self._shifts)

    def raw_values(self, centred_values: Matrix) -> Matrix:
        """From rows of (1, centred terms), or linear combinations of them, to raw terms."""
        if not self.needed:
            return centred_values
        if self._shifts is None:
            return centred_values @ self._to_centred.T
        return np.asarray(centred_values + centred_values[..., :1] * np.append(0.0, self._shifts))

    def to_raw_exactly(self, high: Vector, low: Vector) -> Vector:
        """`to_raw` of high + low in rational arithmetic, as its sums can cancel to any depth."""
        if not self.needed:
            return high + low
        centred = [Fraction(h) + Fraction(x) for h, x in zip(high, low, strict=True)]
        raw = [Fraction(0)] * len(centred)
        for source, part, weight in self.binomials([-Fraction(c) for c in self._centres]):
            raw[part] += centred[source] * weight
        return np.array([float(value) for value in raw])

    @cached_property
    def _shifts(self) -> Vector | None:
        """The centre of each term, if none is a product. That spares a matrix of all the pairs."""
        if any(len(inputs) > 1 for inputs, _ in self._terms):
            return None
        return np.array([self._centres[i] if level is None else 0.0 for (i,), level in self._terms])

    @cached_property
    def _to_centred(self) -> Matrix:
        return self._matrix(self._centres)

    @cached_property
    def _to_raw(self) -> Matrix:
        return self._matrix([-centre for centre in self._centres])

    def _matrix(self, shifts: list[float]) -> Matrix:
        matrix = np.zeros((len(self._terms) + 1,) * 2)
        for source, part, weight in self.binomials(shifts):
            matrix[source, part] = weight
        return matrix

    def binomials(self, shifts: list[Number]) -> Iterator[tuple[int, int, Number | int]]:
        """Multiply out each term Π(v + shift): its position, a part's position, and its weight."""
        position = {term: index for index, term in enumerate([Term(()), *self._terms])}
        for term, source in position.items():
            if term.level is not None:
                yield source, source, 1
                continue
            powers = Counter(term.inputs)
            choices = [range(0 if shifts[i] else p, p + 1) for i, p in powers.items()]
            for kept in itertools.product(*choices):
                weight: Number | int = 1
                inputs: tuple[int, ...] = ()
                for (i, power), k in zip(powers.items(), kept, strict=True):
                    if k < power:
                        weight = weight * math.comb(power, k) * shifts[i] ** (power - k)
                    inputs += (i,) * k
                yield source, position[Term(inputs)], weight


def _shifted(coefficients: Matrix, shifts: Vector) -> Matrix:
    moved = coefficients.copy()
    moved[..., 0] += coefficients[..., 1:] @ shifts
    return moved
