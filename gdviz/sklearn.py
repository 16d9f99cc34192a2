"""gdviz as scikit-learn estimators. docs/scikit-learn.md describes them."""

import inspect
import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.evaluation.metrics import likeliest
from gdviz.modelling.api import from_options
from gdviz.modelling.families import FAMILIES
from gdviz.modelling.families.classifier import Classifier as ClassFamily
from gdviz.modelling.models.every_row import score_every_row, with_fills
from gdviz.modelling.models.fitted import model_of
from gdviz.modelling.models.model import Model
from gdviz.modelling.settings import SETTINGS, Settings
from gdviz.modelling.study import Study
from gdviz.support.errors import GdvizError
from gdviz.support.limits import require_memory
from gdviz.support.words import listed
from gdviz.tables.frames import from_data, split_columns
from gdviz.tables.kinds.columns import CONSTANT, number_column, spell
from gdviz.tables.names import distinct_names, unused_name
from gdviz.tables.options import ReadOptions
from gdviz.tables.table import Column, Table

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "gdviz.sklearn needs scikit-learn 1.6 or later. Install it: pip install -U scikit-learn"
    ) from error

__all__ = ["Classifier", "Regressor"]

_READING = ("decimal", "missing_values", "keep_values", "kinds", "rename")
_DEFAULTS: dict[str, Any] = {
    **{name: getattr(Settings(), name) for name in SETTINGS if SETTINGS[name].is_option},
    # The other reading options are about files.
    **{n: getattr(ReadOptions(), n) for n in _READING},
    "missing": "fill",
    "validate": False,
}
del _DEFAULTS["target"]

_SIGNATURE = inspect.Signature(
    [
        inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD),
        *(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            for name, default in _DEFAULTS.items()
        ),
    ]
)


class _Estimator(BaseEstimator):  # type: ignore[misc]
    def __init__(self, **parameters: Any) -> None:
        _SIGNATURE.bind(self, **parameters)
        for name, value in (_DEFAULTS | parameters).items():
            setattr(self, name, value)

    # scikit-learn finds the parameters here, as help() does.
    __init__.__signature__ = _SIGNATURE  # type: ignore[attr-defined]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _fit(self, X: Any, y: Any, target: Column, usual_task: str) -> None:
        """`y` is as it was given, for its name."""
        options = {name: getattr(self, name) for name in _DEFAULTS}
        validate = options.pop("validate")
        settings, reading = from_options(options, f"gdviz.sklearn.{type(self).__name__}")
        task = usual_task if settings.task == "auto" else settings.task
        _require_like(task, usual_task)

        columns = self._columns(X, reset=True)
        check_consistent_length(columns[0], target.codes if target.levels else target.numbers)
        given = getattr(self, "feature_names_in_", [f"x{j}" for j in range(len(columns))])
        names = distinct_names([name.strip() for name in given], [])
        table = _with_every_number(from_data(dict(zip(names, columns, strict=True)), reading))
        in_x = [column.name for column in table.columns]
        unused = [c for c in table.columns if c.left_out and c.missing < table.rows]

        name = y.name.strip() if isinstance(getattr(y, "name", None), str) else ""
        target = target.changed(name=unused_name(name or "y", {*names, *in_x}))
        table = replace(table, columns=(*table.columns, target))
        run = Study(table).fit_or_improve(settings.changed(target=target.name, task=task), validate)
        model = with_fills(model_of(run, validate=validate), run.problem.dataset)
        for column in unused if settings.features is None else ():
            if column.left_out != CONSTANT and column.name not in model.scorer.expected:
                warnings.warn(f"Left out {column.name}: {column.left_out}.", stacklevel=3)
        if model.caution:
            warnings.warn(model.caution, ConvergenceWarning, stacklevel=3)
        if settings.alpha != "auto" and model.alpha is None:
            warnings.warn(
                f"alpha is a learning rate, and the solver {model.solver} has none. "
                "The size of the penalty is lam.",
                stacklevel=3,
            )
        if settings.l1_ratio and settings.lam is None:
            warnings.warn('l1_ratio has no effect without lam. Try lam="auto".', stacklevel=3)
        self.model_, self.n_iter_ = model, model.iterations
        self.term_names_, self.coef_ = _coefficients(model, in_x)
        self.intercept_: Any = np.array([equation.intercept for equation in model.equations])
        self._names, self._reading = names, ReadOptions(decimal=reading.decimal)

    def _columns(self, X: Any, reset: bool) -> list[Any]:
        """By position. Any names are checked against those of the training rows."""
        if hasattr(X, "columns"):
            columns = split_columns(X)[1]
            if not (columns and len(X)):
                raise GdvizError(f"X has the shape {X.shape}. Give at least one row and column.")
        else:
            X = _as_array(X)
            columns = list(X.T)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return columns

    def _scores(self, X: Any) -> Vector:
        check_is_fitted(self, "model_")
        data = dict(zip(self._names, self._columns(X, reset=False), strict=True))
        scores, notes = score_every_row(self.model_, data, self._reading)
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return scores


class Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Regression on numbers, text and blanks. The parameters are the keywords of `gdviz.fit`.

    `lam` is the size of the penalty, and `alpha` a learning rate. `missing` is "fill" by default.
    After `fit`, `model_` is the `gdviz.Model`, and `term_names_` names the entries of `coef_`.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.task == "poisson"
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        numbers = _target_values(y, np.float64)
        self._fit(X, y, number_column("y", numbers, []), "linear")
        self.coef_, self.intercept_ = self.coef_[0], float(self.intercept_[0])
        return self

    def predict(self, X: Any) -> Vector:
        scores = self._scores(X)
        return np.asarray(self.model_.link(scores))


class Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Logistic regression for two classes, and softmax for more. Otherwise it is like Regressor."""

    def fit(self, X: Any, y: Any) -> Self:
        classes, codes = np.unique(_labels(y), return_inverse=True)
        if len(classes) == 1:
            raise GdvizError(f"y has only one class, {classes[0]}. Give rows of at least two.")
        spelled = map(spell if classes.dtype.kind == "f" else str, classes.tolist())
        levels = tuple(label or "“”" for label in spelled)
        # A fold of cross-validation may have one row of a rare class, and must still be fitted.
        if single := [levels[code] for code in np.flatnonzero(np.bincount(codes) == 1)]:
            warnings.warn(f"y has only one row of {listed(single, most=4)}.", stacklevel=2)
        target = Column(
            "y", "category", 0, codes=codes.astype(np.int32), levels=levels, exact_levels=True
        )
        self._fit(X, y, target, "logistic" if len(classes) == 2 else "softmax")
        self.classes_, self._is_reversed = classes, self.model_.classes != levels
        if self._is_reversed:
            self.coef_, self.intercept_ = -self.coef_, -self.intercept_
        if len(self.coef_) == 2:
            # For two classes, scikit-learn expects only the log-odds of the second.
            self.coef_, self.intercept_ = np.diff(self.coef_, axis=0), np.diff(self.intercept_)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        scores, threshold = self._scores(X), self.model_.settings.threshold
        codes = likeliest(scores)
        if threshold is not None:
            codes = (self.model_.link(scores) >= threshold).astype(int)
        codes = 1 - codes if self._is_reversed else codes
        return np.asarray(self.classes_[codes])

    def decision_function(self, X: Any) -> Matrix:
        """The log-odds of the second of two classes, or else rows × classes of scores."""
        scores = self._scores(X)
        scores = -scores if self._is_reversed else scores
        return ClassFamily.log_odds(scores) if len(self.classes_) == 2 else scores.T

    def predict_proba(self, X: Any) -> Matrix:
        """Rows × classes, in the order of `classes_`."""
        scores = self._scores(X)
        family = self.model_.family
        assert isinstance(family, ClassFamily)
        return family.probabilities(-scores if self._is_reversed else scores).T

    def predict_log_proba(self, X: Any) -> Matrix:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))


def _require_like(task: str, usual: str) -> None:
    suited = [name for name, f in FAMILIES.items() if f.has_classes == FAMILIES[usual].has_classes]
    if task not in suited:
        other = "Classifier" if FAMILIES[task].has_classes else "Regressor"
        raise GdvizError(f"This estimator's tasks are {listed(suited)}. For {task}, use {other}.")


def _as_array(X: Any) -> NDArray[Any]:
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US":
        # NumPy would turn the numbers and blanks beside any text into text.
        X = np.array(X, object)
    array = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, input_name="X")
    if isinstance(array, np.ndarray):
        return array
    require_memory(8.0 * np.prod(array.shape), "X as a dense array", "Give its categories as text.")
    return np.asarray(array.toarray(order="F"))


def _target_values(y: Any, dtype: type | None) -> NDArray[Any]:
    if y is None:
        raise GdvizError("This estimator requires y to be passed, but the target y is None.")
    values = check_array(y, ensure_2d=False, dtype=dtype, ensure_min_samples=2, input_name="y")
    return np.asarray(column_or_1d(values, warn=True))


def _labels(y: Any) -> NDArray[Any]:
    # check_array alone would turn pandas' nullable integers and booleans into floats.
    labels = np.asarray(y)
    if labels.ndim and labels.dtype == object and not all(isinstance(x, str) for x in labels.flat):
        raise GdvizError(
            "Unknown label type: y has blanks, or objects that are not text. Leave out the rows "
            "without a label, and give labels of one type."
        )
    labels = _target_values(labels if labels.ndim else y, None)
    check_classification_targets(labels)
    return labels


def _with_every_number(table: Table) -> Table:
    """The caller chose the columns of X, so numbers that look like identifiers or dates stay."""
    columns = (
        c.changed(left_out=None) if c.kind == "number" and c.missing < table.rows else c
        for c in table.columns
    )
    return replace(table, columns=tuple(columns))


def _coefficients(model: Model, columns: list[str]) -> tuple[NDArray[Any], Matrix]:
    """Names, and scores × terms: each column's own terms in turn, then formulas and products.

    A column without terms keeps its place with a 0, so that plain numbers line up with X.
    """
    own: dict[str, list[int]] = {name: [] for name in columns}
    products: list[int] = []
    for at, term in enumerate(model.terms):
        is_own = len(term.inputs) == 1 and term.inputs[0] < len(model.inputs)
        (own[model.inputs[term.inputs[0]].name] if is_own else products).append(at)
    places = [(name, at) for name, terms in own.items() for at in terms or [-1]]
    places += [("", at) for at in products]
    values = np.array([[*(term.coefficient for term in e.terms), 0.0] for e in model.equations])
    names = [name if at < 0 else model.terms[at].name for name, at in places]
    return np.array(names, object), values[:, [at for _, at in places]]
