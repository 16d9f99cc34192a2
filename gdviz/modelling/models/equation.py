"""The numbers of one score: bias + Σ term.weight · term's value."""

from typing import NamedTuple

import msgspec

INTERCEPT = "(intercept)"


class Parameter(NamedTuple):
    name: str
    coefficient: float
    standard_error: float | None
    theta: float


class ModelTerm(msgspec.Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    name: str
    inputs: tuple[int, ...]
    """Positions in the model's inputs, repeated for a power. Its chosen terms follow those."""
    level: int | None
    """Which of its input's own terms it is: for an indicator, the position of its level."""
    weight: float
    """Multiplies the centred term. It equals `coefficient` where no input has a centre."""
    coefficient: float
    """In the file's own units."""
    standard_error: float | None
    theta: float
    """In scaled units: it multiplies (raw term − shift) / scale."""
    shift: float
    scale: float


class Equation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    """Of its class, or empty if it is a model's only score."""
    bias: float
    intercept: float
    intercept_error: float | None
    theta0: float
    terms: tuple[ModelTerm, ...]

    @property
    def parameters(self) -> list[Parameter]:
        """The intercept, and the terms."""
        first = Parameter(INTERCEPT, self.intercept, self.intercept_error, self.theta0)
        return [
            first,
            *(Parameter(t.name, t.coefficient, t.standard_error, t.theta) for t in self.terms),
        ]
