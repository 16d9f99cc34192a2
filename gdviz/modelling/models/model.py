"""A fitted model: all that prediction needs, and a record of how it came about.

The same structure is the newest model file, and the one description that every exporter reads:

    prediction = link(bias + Σ term.weight · term's value)

A model with a score for each class has such a sum for each, in `class_scores`.
"""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from gdviz.core.arrays import Mask, Matrix, Vector
from gdviz.core.evaluation.inference import two_sided_p
from gdviz.core.rows.design import Basis, Design
from gdviz.core.rows.terms import Term
from gdviz.core.training.loop import Outcome
from gdviz.modelling.families import Family, family_of
from gdviz.modelling.families.classifier import Classifier
from gdviz.modelling.families.family import Baseline
from gdviz.modelling.families.link import Link
from gdviz.modelling.features import Input
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.features.terms import build_design
from gdviz.modelling.keywords import from_keywords
from gdviz.modelling.models.equation import Equation, ModelTerm, Parameter
from gdviz.modelling.models.training_table import require_not_training_table
from gdviz.modelling.models.unscored import why_unscored
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.files import PathLike, atomic_write, require_ending
from gdviz.support.limits import AMPLE_ROWS_PER_TERM, MAX_DOCUMENT_BYTES
from gdviz.support.progress import Progress, silent
from gdviz.support.words import counted, listed
from gdviz.tables.frames import bare_numbers, from_data
from gdviz.tables.names import Expected, folded
from gdviz.tables.options import ReadOptions
from gdviz.tables.renaming import NameClash
from gdviz.tables.table import Table

FORMAT_VERSION = 2

_TERMS_AT_A_GLANCE = 20

Cells = TypeVar("Cells")
Value = TypeVar("Value")
Count = Annotated[int, msgspec.Meta(ge=0, le=10**15)]


class Model(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, dict=True):
    format: Literal["gdviz-model"] = "gdviz-model"
    version: int = FORMAT_VERSION
    task: str
    target: str
    target_unit: str | None
    """Empty for bare numbers, and None if it is not known."""
    target_mean: Baseline | None
    """Of the training rows: what the baseline always predicts. None if it is not known."""
    classes: tuple[str, ...] | None
    """A logistic model predicts the probability of the second."""
    inputs: tuple[Input, ...]
    missing_values: tuple[str, ...]
    """What the user declared to mean a blank, such as -200."""
    renamed: dict[str, str]
    """The training table's own name of each column that was renamed → its new name."""
    bias: float
    intercept: float
    intercept_error: float | None
    theta0: float
    terms: tuple[ModelTerm, ...]
    class_scores: tuple[Equation, ...]
    """If there is one for each class, they hold the numbers, and those above are 0."""

    source: str
    """The name of the table that it was trained on."""
    settings: Settings
    solver: str
    alpha: float | None
    lam: float = msgspec.field(name="lambda")
    added_penalty: dict[str, float]
    """Where gdviz had to add λ, the terms that it is on, and what multiplies it for each."""
    delta: Annotated[float, msgspec.Meta(gt=0)] | None
    """Of the Huber loss."""
    outcome: Outcome
    verdict: str
    iterations: Count
    cost: float
    distance: float | None
    """From the exact optimum, in standardized units, relative to its largest coefficient."""
    rows_used: Count
    rows_held_out: Count
    degrees_of_freedom: Annotated[int, msgspec.Meta(ge=1, le=10**15)] | None
    """Of Student's t, for intervals and p-values. None means the normal distribution."""
    metrics: dict[str, float]
    """Of the training rows, as are `baseline_metrics`."""
    holdout_metrics: dict[str, float]
    cv_metrics: dict[str, float] | None
    """Of each training row, as the optimum of the other folds predicts it."""
    baseline_metrics: dict[str, float]
    """Of always predicting `target_mean`."""
    holdout_baseline_metrics: dict[str, float]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        size = f"{counted(len(self.terms), 'term')}, {counted(self.rows_used, 'row')}"
        return f"<gdviz.Model: {self.task}, predicts {self.target!r}, {size}, {self.outcome}>"

    def summary(self) -> str:
        """The report that `gdviz fit` prints. A notebook shows it as tables."""
        from gdviz.modelling.models.text.notebook import Summary

        return Summary.of(self)

    def _repr_html_(self) -> str:
        from gdviz.modelling.models.text.notebook import fit_html

        return fit_html(self, _TERMS_AT_A_GLANCE)

    @cached_property
    def family(self) -> Family:
        return family_of(self.task, self.classes, self.delta)

    @property
    def equations(self) -> tuple[Equation, ...]:
        """One for each score."""
        own = Equation("", self.bias, self.intercept, self.intercept_error, self.theta0, self.terms)
        return self.class_scores or (own,)

    @property
    def meaning(self) -> str:
        """What a prediction is."""
        return self.family.meaning(self.target)

    @property
    def caution(self) -> str:
        """What must be said wherever the model is used, if anything."""
        converged = self.outcome == "converged"
        return "" if converged else f"This model is not the optimum. {self.verdict}"

    @property
    def l1_ratio(self) -> float:
        """Of the penalty that it has. One that was added is ridge."""
        return self.settings.l1_ratio if self.lam and not self.added_penalty else 0.0

    @property
    def has_ample_rows(self) -> bool:
        return self.rows_used >= AMPLE_ROWS_PER_TERM * len(self.terms) * len(self.equations)

    @property
    def coefficients(self) -> dict[str, Any]:
        """Term → value, in the file's own units. See `by_class` for softmax."""
        # Each class has an intercept of its own.
        first = 0 if self.class_scores else 1
        return self.by_class(lambda e: {p.name: p.coefficient for p in e.parameters[first:]})

    @property
    def standard_errors(self) -> dict[str, Any]:
        """Term → value, or None where the classical formulas do not hold."""
        return self.by_class(lambda e: {p.name: p.standard_error for p in e.parameters})

    @property
    def p_values(self) -> dict[str, Any]:
        """Term → the two-sided p-value of its being 0, or None where it has no standard error."""

        def of(rows: list[Parameter]) -> dict[str, float | None]:
            return dict(zip((row.name for row in rows), self.p_values_of(rows), strict=True))

        return self.by_class(lambda equation: of(equation.parameters))

    def p_values_of(self, rows: list[Parameter]) -> list[float | None]:
        coefficients, errors = np.array([row[1:3] for row in rows], float).T
        chances = two_sided_p(coefficients, errors, self.degrees_of_freedom).tolist()
        return [None if math.isnan(p) else p for p in chances]

    @property
    def rate_ratios(self) -> dict[str, float] | None:
        """For Poisson: term → what one more unit of it multiplies the prediction by."""
        if not self.family.has_rate_ratios:
            return None
        with np.errstate(over="ignore"):
            return {term.name: float(np.exp(term.coefficient)) for term in self.terms}

    def by_class(self, read: Callable[[Equation], Value]) -> Value | dict[str, Value]:
        """Something of the only score, or class → that of its score."""
        return {e.name: read(e) for e in self.class_scores} or read(self.equations[0])

    @property
    def parameters(self) -> list[Parameter]:
        """The rows of a table of coefficients: each score's intercept, if any, and its terms."""
        tables = [each.parameters[1 - self.settings.intercept :] for each in self.equations]
        names = self.family.for_each_score([row.name for row in tables[0]])
        return [row._replace(name=n) for row, n in zip(chain(*tables), names, strict=True)]

    @cached_property
    def expected(self) -> Expected:
        """What the table reader needs to know of each input."""
        return {spec.name: spec.expected for spec in self.inputs}

    def reading_options(self, given: ReadOptions | None = None) -> ReadOptions:
        """The options for a table to score: those given, and the model's missing values."""
        given = given or ReadOptions()
        missing = tuple(dict.fromkeys(self.missing_values + given.missing_values))
        return msgspec.structs.replace(given, missing_values=missing)

    def predict(self, data: object, **reading: Any) -> NDArray[Any]:
        """A prediction per row of a file, DataFrame or mapping. NaN where there can be none.

        The keywords override how the data is read, as in `gdviz.fit`. Notes come as warnings.
        Softmax gives the labels of classes, with None for NaN.
        """
        return self.link(self._scores_of(data, reading))

    def predict_proba(self, data: object, **reading: Any) -> Matrix:
        """Rows × classes, in the order of `classes`. Otherwise it is like `predict`."""
        if not isinstance(self.family, Classifier):
            raise GdvizError(
                f"A {self.family.name} model has no classes to give probabilities of. Use predict."
            )
        return self.family.probabilities(self._scores_of(data, reading)).T

    def _scores_of(self, data: object, reading: dict[str, Any]) -> Vector:
        self._require_not_diverged()
        if self.caution:
            warnings.warn(self.caution, stacklevel=3)
        scores, notes = self.score_data(data, from_keywords(ReadOptions, reading))
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return scores

    def score_data(self, data: object, given: ReadOptions) -> tuple[Vector, list[str]]:
        """Like `score`, for a file or data in memory. The reader's notes come first."""
        options = self.reading_options(given)
        as_given = not (options.missing_values or options.rename or self.renamed)
        if isinstance(data, str | os.PathLike):
            from gdviz.tables.reading import read_for_scoring

            table, _ = self.read(partial(read_for_scoring, data), options)
        elif as_given and (scores := self._score_bare(data)) is not None:
            return scores, []
        else:
            table, _ = self.read(lambda *how: (from_data(data, *how), None), options)
        scores, notes = self.score(table)
        return scores, [*table.notes, *notes]

    def read(
        self, reader: Callable[[ReadOptions, Expected], tuple[Table, Cells]], options: ReadOptions
    ) -> tuple[Table, Cells]:
        """A table to score, whose columns have the training table's own names or the new ones."""
        if self.renamed and not options.rename:
            as_trained = msgspec.structs.replace(options, rename=tuple(self.renamed.items()))
            with suppress(NameClash):
                table, cells = reader(as_trained, self.expected)
                if all(_has(table, name, self._old_name(name)) for name in self.expected):
                    return table, cells
        return reader(options, self.expected)

    def score(self, table: Table, progress: Progress = silent) -> tuple[Vector, list[str]]:
        """θᵀx for each row of a table read as `expected` says, and notes on the doubtful rows."""
        absent = [spec.name for spec in self.inputs if table.find(spec.name) is None]
        if absent:
            present = listed([column.name for column in table.columns], most=20)
            olds = {new: f"{new} (once {old})" for old, new in self.renamed.items()}
            absent = [olds.get(name, name) for name in absent]
            raise GdvizError(
                f"The model needs {listed(absent, most=20)}, which {table.name} lacks. "
                f"Its columns are {present}."
            )
        columns = [table.column(spec.name) for spec in self.inputs]
        design = build_design(self.inputs, columns, self._terms)
        scores = design.scores(self.weights, progress)
        # Their cells are unknown, not blank, so filling them would be a guess.
        scores[..., table.unread_rows] = np.nan
        failed = self._failed(scores)
        scores[..., failed] = np.nan
        notes = [
            f"In {counted(count, 'row')}, a level of {spec.name} that the training rows lack was "
            "scored at their average."
            for spec, cells in zip(self.inputs, design.columns, strict=True)
            if isinstance(spec, CategoryInput) and spec.fill is not None
            if (count := int(spec.unknown(cells).sum()))
        ]
        if failed.any():
            notes.insert(0, why_unscored(self.inputs, design.columns, failed, table.unread_rows))
        return scores, notes

    def _score_bare(self, data: object) -> Vector | None:
        """Bare numbers are spared the table reader, which is most of the time on a wide table."""
        if not self._takes_bare_numbers or not (columns := bare_numbers(data, self.expected)):
            return None
        design = Design(columns, self.basis, np.broadcast_to(0.0, len(columns[0])))
        scores = design.scores(self.weights)
        return None if self._failed(scores).any() else scores

    def _failed(self, scores: Matrix) -> Mask:
        usable = np.isfinite(scores) & (scores <= self.family.largest_score)
        return np.asarray(~np.atleast_2d(usable).all(axis=0))

    @cached_property
    def _takes_bare_numbers(self) -> bool:
        """Whether every term holds its inputs' numbers, so that a bad one shows in the score."""
        plain = all(isinstance(spec, NumberInput) and spec.unit != "%" for spec in self.inputs)
        return plain and all(term.level is None for term in self.terms)

    @cached_property
    def basis(self) -> Basis:
        """The expression of each term."""
        return Basis(self.inputs, self._terms)

    @cached_property
    def _terms(self) -> tuple[Term, ...]:
        return tuple(Term(term.inputs, term.level) for term in self.terms)

    @cached_property
    def weights(self) -> Vector:
        """Of (1, centred terms), for one score after another."""
        return np.array(
            [[e.bias, *(term.weight for term in e.terms)] for e in self.equations]
        ).ravel()

    @property
    def link(self) -> Link:
        return self.family.link

    def require_usable(self) -> None:
        """Raise unless the model may be saved or exported."""
        self._require_not_diverged()
        numbers = [self.cost]
        for each in self.equations:
            numbers += [each.bias, each.intercept, each.theta0]
            numbers += [x for t in each.terms for x in (t.weight, t.coefficient, t.theta, t.scale)]
        if not all(map(math.isfinite, numbers)):
            raise GdvizError("This model's numbers overflow. Lower the degree, or change units.")

    def _require_not_diverged(self) -> None:
        if self.outcome == "diverged":
            raise GdvizError("This run diverged, so its model is useless. Train with a smaller α.")

    def require_not_source(self, path: PathLike) -> None:
        names = map(self._old_name, [self.target, *self.expected])
        require_not_training_table(path, self.source, names)

    def _old_name(self, name: str) -> str:
        return next((old for old, new in self.renamed.items() if new == name), name)

    def to_json(self) -> bytes:
        data = msgspec.json.format(msgspec.json.encode(self), indent=2) + b"\n"
        if len(data) > MAX_DOCUMENT_BYTES:
            raise GdvizError(
                f"This model would take {len(data) >> 20:,} MB, and the limit for a model file is "
                f"{MAX_DOCUMENT_BYTES >> 20} MB. Shorten its longest names and levels, or leave "
                "their columns out."
            )
        return data

    def save(self, path: PathLike) -> None:
        """Write the model file, but never over the training table."""
        self.require_usable()
        self.require_not_source(path)
        require_ending(path, [".json"])
        with atomic_write(path) as stream:
            stream.write(self.to_json())


def _has(table: Table, name: str, name_in_file: str) -> bool:
    column = table.find(name)
    found = (column.name, column.name_in_file) if column else ()
    return [*map(folded, found)] == [folded(name), folded(name_in_file)]
