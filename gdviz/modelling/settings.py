"""Everything that a user chooses about a fit. A table and Settings determine a run."""

import math
from collections.abc import Collection
from typing import Any, Literal

import msgspec

from gdviz.core.rows.scaling import SCALINGS
from gdviz.core.solvers import SOLVERS
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_DEGREE, MAX_ITERATIONS

Task = Literal["linear", "logistic"]

TASKS = ("auto", "linear", "logistic")
MISSING_POLICIES = ("drop", "mean", "fill")
MOST_FOLDS = 100
_LARGEST = 1e100


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    target: str | None = None
    """None means a guess."""
    features: tuple[str, ...] | None = None
    """None means every usable column."""
    task: str = "auto"
    degree: int = 1
    intercept: bool = True
    missing: str = "drop"
    holdout: float = 0.0
    select: str | None = None
    after_selection: bool = False
    """Whether `features` came from an earlier selection, which makes p-values optimistic."""

    scaling: str = "standard"
    lam: float | Literal["auto"] | None = None
    """None means 0, unless the cost then has no optimum."""
    penalties: tuple[tuple[str, float], ...] = ()
    """Pairs of a term and what λ is multiplied by for it."""
    folds: int = 5

    solver: str | None = None
    """None means the exact one."""
    alpha: float | Literal["auto"] = "auto"
    alpha_changes: tuple[tuple[int, float], ...] = ()
    """Pairs of an iteration and the α of the steps from it on."""
    start: tuple[float, ...] | None = None
    """θ in scaled units. None means zeros."""
    max_iter: int = 10_000
    momentum: float = 0.9
    batch_size: int = 32
    decay: float = 0.002
    seed: int = 0

    def changed(self, **changes: Any) -> "Settings":
        return msgspec.structs.replace(self, **changes)

    @property
    def dataset_key(self) -> tuple[object, ...]:
        """Equal for settings that give the same rows and terms."""
        split = (self.holdout, self.seed) if self.holdout else None
        return (
            *(self.target, self.features, self.task),
            *(self.degree, self.intercept, self.missing, split),
        )

    @property
    def validation_key(self) -> tuple[object, ...]:
        """Equal for settings that cross-validate alike."""
        return (*self.dataset_key, self.scaling, self.penalties, self.folds, self.seed)

    def checked(self) -> "Settings":
        """These settings, unless one of them is out of range."""
        _one_of("The task", self.task, TASKS)
        _one_of("The scaling", self.scaling, SCALINGS)
        _one_of("The treatment of missing values", self.missing, MISSING_POLICIES)
        if self.solver is not None:
            _one_of("The solver", self.solver, SOLVERS)
        if self.select is not None:
            _one_of("The selection", self.select, ["forward"])
        for alpha in (self.alpha, *(alpha for _, alpha in self.alpha_changes)):
            if alpha != "auto" and not 0 < alpha < _LARGEST:
                raise GdvizError(f"α (alpha) must be a number above 0, or auto, not {alpha:g}.")
        if self.lam and self.lam != "auto" and not 0 <= self.lam < _LARGEST:
            raise GdvizError(f"λ (lambda) must be a number from 0 up, or auto, not {self.lam:g}.")
        for term, weight in self.penalties:
            _below(f"The penalty weight of {term}", weight, _LARGEST)
        _below("The hold-out share", self.holdout, 1)
        _below("The momentum β", self.momentum, 1)
        _below("The decay", self.decay, _LARGEST)
        _between("The degree", self.degree, 1, MAX_DEGREE)
        _between("The iteration limit", self.max_iter, 1, MAX_ITERATIONS)
        _between("The number of folds", self.folds, 2, MOST_FOLDS)
        _between("The batch size", self.batch_size, 1, 10**9)
        _between("The seed", self.seed, 0, 2**63 - 1)
        for iteration, _ in self.alpha_changes:
            _between("The iteration at which α changes", iteration, 0, MAX_ITERATIONS)
        if not all(map(math.isfinite, self.start or ())):
            raise GdvizError("The start must be finite numbers, one for each θ.")
        return self


def _one_of(what: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise GdvizError(f"{what} must be one of {', '.join(choices)}, not “{value}”.")


def _below(what: str, value: float, bound: float) -> None:
    if not 0 <= value < bound:
        raise GdvizError(f"{what} must be at least 0 and below {bound:g}, not {value:g}.")


def _between(what: str, value: int, low: int, high: int) -> None:
    if not low <= value <= high:
        raise GdvizError(f"{what} must be from {low} to the limit of {high:,}, not {value:,}.")
