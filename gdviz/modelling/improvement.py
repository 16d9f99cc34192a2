"""The record of a search for a better model. It changes no fit: its result is ordinary settings."""

from typing import Any, Literal

import msgspec

from gdviz.core.evaluation.intervals import ErrorQuantiles

_LEAST_SHOWN = 0.0005


class Choices(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The settings that the search decides."""

    features: tuple[str, ...] | None
    terms: tuple[str, ...]
    reference: tuple[tuple[str, str], ...]
    degree: int
    missing: str
    log_target: bool
    limits: tuple[float, ...] | None
    select: str | None
    after_selection: bool
    scaling: str
    lam: float | Literal["auto"] | None
    l1_ratio: float
    penalties: tuple[tuple[str, float], ...]

    @classmethod
    def of(cls, settings: object) -> "Choices":
        return cls(**{name: getattr(settings, name) for name in cls.__struct_fields__})

    def changes(self, *names: str) -> dict[str, Any]:
        """Some of them, or all."""
        return {name: getattr(self, name) for name in names or self.__struct_fields__}


class Step(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: Literal["leak", "fill", "penalty", "log", "term", "limits"]
    words: str
    gain: float | None = None
    """The share of the search's error that it took off, when it was found."""
    subject: str = ""
    """The formula that it adds, or the column that it leaves out."""

    @property
    def text(self) -> str:
        """`a curve in age: −6%`."""
        if self.gain is None or self.gain < _LEAST_SHOWN:
            return self.words
        return f"{self.words}: −{self.gain:.{0 if 0.0095 <= self.gain < 0.995 else 1}%}"


class Improvement(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    steps: tuple[Step, ...]
    before: Choices
    found: Choices
    finished: bool = False
    cv_metrics: tuple[tuple[str, float], ...] = ()
    """Of `cv_rows` rows, each scored by a whole search that never saw it."""
    plain_metrics: tuple[tuple[str, float], ...] = ()
    """Of the same rows, by ridge regression on the features alone."""
    cv_rows: int = 0
    error_quantiles: ErrorQuantiles | None = None
    """Of those rows' errors, for intervals."""
    checksum: int = 0
    """Of the settings that the metrics hold for."""

    def undoing(self, now: Choices) -> dict[str, Any]:
        """The changes that take back what it decided. What the user has changed since stays."""
        found, before = self.found.changes(), self.before.changes()
        undone = {name: before[name] for name in found if getattr(now, name) == found[name]}
        added = {step.subject for step in self.steps if step.kind == "term"}
        return undone | {"terms": tuple(term for term in now.terms if term not in added)}
