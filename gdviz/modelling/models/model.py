"""A fitted model: all that prediction needs, and a record of how it came about.

The same structure is the newest model file, and the one description that every exporter reads:

    prediction = link(bias + Σ term.weight · term's value)

A model with a score for each class has such a sum for each, in `class_scores`.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from functools import cached_property
from itertools import chain
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.evaluation.inference import two_sided_p
from gdviz.core.evaluation.intervals import LARGEST_LEVEL, ErrorQuantiles
from gdviz.core.rows.terms import Term
from gdviz.core.training.loop import Outcome
from gdviz.modelling.families import Family, family_of
from gdviz.modelling.families.classifier import Classifier
from gdviz.modelling.families.family import Baseline
from gdviz.modelling.families.link import Link
from gdviz.modelling.families.readout import Readout
from gdviz.modelling.features import Input
from gdviz.modelling.features.chosen import ChosenTerm
from gdviz.modelling.features.terms import Predictors
from gdviz.modelling.keywords import from_keywords
from gdviz.modelling.models.equation import Equation, ModelTerm, Parameter
from gdviz.modelling.models.explaining.background import Background
from gdviz.modelling.models.explaining.contributions import importance, named_contributions
from gdviz.modelling.models.explaining.covariates import Covariates
from gdviz.modelling.models.scorer import Scorer
from gdviz.modelling.models.training_table import require_not_training_table
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.files import PathLike, atomic_write, require_ending
from gdviz.support.limits import AMPLE_ROWS_PER_TERM, MAX_DOCUMENT_BYTES
from gdviz.support.words import counted
from gdviz.tables.options import ReadOptions
from gdviz.tables.table import Table

FORMAT_VERSION = 2

_TERMS_AT_A_GLANCE = 20

Value = TypeVar("Value")
Count = Annotated[int, msgspec.Meta(ge=0, le=10**15)]


class Model(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, dict=True):
    format: Literal["gdviz-model"] = "gdviz-model"
    version: int = FORMAT_VERSION
    task: str
    target: str
    target_unit: str | None
    """Empty for bare numbers, and None if it is not known."""
    target_codes: tuple[float, ...]
    """Numbers such as 9999 that stood for a blank in the target."""
    target_mean: Baseline | None
    """Of the training rows: what the baseline always predicts. None if it is not known."""
    log_factor: Annotated[float, msgspec.Meta(gt=0)] | None = None
    """For a fit of the target's logarithm, what multiplies e to the score."""
    classes: tuple[str, ...] | None
    """A logistic model predicts the probability of the second."""
    inputs: tuple[Input, ...]
    chosen: tuple[ChosenTerm, ...] = ()
    only_in_formulas: tuple[str, ...] = ()
    """The inputs that are no features, and that only the chosen terms read."""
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
    error_quantiles: ErrorQuantiles | None
    """For intervals. None for classes, and if the model was not validated."""
    background: Background | None
    """For contributions. None if it is not known."""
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
    def readout(self) -> Readout:
        return Readout(self.family, self.log_factor, self.settings.limits, self.settings.threshold)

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
    def resolution(self) -> float:
        """Digits of a prediction that are finer than this are far below the model's error."""
        return 0.001 if self.classes else self.metrics.get("rmse", 0.0) / 100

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
    def has_standard_errors(self) -> bool:
        return any(row.standard_error is not None for e in self.equations for row in e.parameters)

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
        return self._ratios if self.family.has_rate_ratios else None

    @property
    def odds_ratios(self) -> dict[str, float] | None:
        """For logistic: term → what one more unit of it multiplies the odds by."""
        return self._ratios if self.classes and self.ratio_name else None

    @property
    def ratio_name(self) -> str:
        """Of e to the power of a coefficient, if that means anything."""
        return "Factor" if self.log_factor else self.family.ratio_name

    @property
    def _ratios(self) -> dict[str, float]:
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
    def predictors(self) -> Predictors:
        return Predictors(self.inputs, self.chosen, self.only_in_formulas)

    @cached_property
    def covariates(self) -> Covariates:
        return Covariates(self.predictors, self.scorer.terms)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(
            self.predictors,
            tuple(Term(term.inputs, term.level) for term in self.terms),
            self.weights,
            self.readout.largest_score,
            self.missing_values,
            self.renamed,
        )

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

    def predict_class(self, data: object, **reading: Any) -> NDArray[Any]:
        """By the threshold, or else the likeliest, with None for NaN. It is like `predict`."""
        shares, threshold = self.predict_proba(data, **reading), self.settings.threshold
        codes = shares.argmax(axis=1) if threshold is None else shares[:, 1] >= threshold
        labels = np.array(self.classes, object)[codes.astype(np.intp)]
        return np.where(np.isnan(shares[:, 0]), np.array(None), labels)

    def predict_interval(self, data: object, level: float = 0.9, **reading: Any) -> Matrix:
        """Rows × (lower, upper), which hold that share of new rows. Otherwise it is like `predict`.

        It comes from errors on rows that the fit had not seen, so fit with `validate=True`.
        """
        self.require_interval(level)
        return np.column_stack(self.interval_of(self.link(self._scores_of(data, reading)), level))

    def contributions(self, data: object, **reading: Any) -> dict[str, Vector]:
        """Column → what it adds to each row's prediction. With "(average)", they add up to it.

        "(limits)" is among them if the model has any, and so is a formula of several columns, such
        as a ratio. For softmax, they add up to the probability of the predicted class.
        """
        table = self._table_of(data, reading)
        return named_contributions(self, table, self.scorer.score(table)[0])

    def importance(self, data: object, **reading: Any) -> dict[str, float]:
        """Column → the mean size of its contribution over these rows, largest first."""
        return importance(self, self.scorer.design(self._table_of(data, reading)))[0]

    def interval_of(self, predictions: Vector, level: float) -> tuple[Vector, Vector]:
        low, high = self.require_interval(level).bounds(predictions, level)
        limits = self.settings.limits or (-np.inf, np.inf)
        return np.maximum(low, limits[0]), np.minimum(high, limits[1])

    def require_interval(self, level: float) -> ErrorQuantiles:
        if self.classes:
            raise GdvizError("An interval is for a number. A model of classes gives probabilities.")
        if not 0 < level <= LARGEST_LEVEL:
            raise GdvizError(
                f"An interval's share of the rows must be above 0 and at most {LARGEST_LEVEL}, not "
                f"{level:g}. For 90%, write 0.9."
            )
        if self.error_quantiles is None:
            raise GdvizError(
                "This model has no errors on new rows to give an interval from. Train it again on "
                "4 rows or more, and in Python with validate=True."
            )
        return self.error_quantiles

    def _table_of(self, data: object, reading: dict[str, Any]) -> Table:
        self._require_not_diverged()
        return self.scorer.table_of(data, from_keywords(ReadOptions, reading))

    def _scores_of(self, data: object, reading: dict[str, Any]) -> Vector:
        self._require_not_diverged()
        if self.caution:
            warnings.warn(self.caution, stacklevel=3)
        scores, notes = self.scorer.score_data(data, from_keywords(ReadOptions, reading))
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return scores

    @cached_property
    def weights(self) -> Vector:
        """Of (1, centred terms), for one score after another."""
        return np.array(
            [[e.bias, *(term.weight for term in e.terms)] for e in self.equations]
        ).ravel()

    @property
    def link(self) -> Link:
        return self.readout.link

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
        names = map(self.scorer.old_name, [self.target, *self.scorer.expected])
        require_not_training_table(path, self.source, names)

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
