"""Opening a model file. docs/model-format.md describes the format."""

from pathlib import Path

import numpy as np

from gdviz.core.solvers import SOLVERS
from gdviz.modelling.families import FAMILIES
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.models.equation import Equation
from gdviz.modelling.models.explaining.background import Background
from gdviz.modelling.models.model import Model
from gdviz.storage import version1
from gdviz.storage.documents import damaged, decode
from gdviz.support.errors import GdvizError
from gdviz.support.files import PathLike
from gdviz.support.limits import MAX_DOCUMENT_BYTES, MAX_TERMS

_MORE_THAN_ROUNDING = 1e-6


def load_model(path: PathLike) -> Model:
    """Open a model that `Model.save`, `gdviz fit --out` or the window wrote."""
    try:
        with Path(path).open("rb") as stream:
            data = stream.read(MAX_DOCUMENT_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise GdvizError(f"Cannot read {path}: {reason}. Check the path.") from error
    name = Path(path).name
    model, version = decode(data, Model, "model", [version1.upgrade_model], name)
    try:
        model.settings.checked()
    except GdvizError as error:
        raise damaged(name, "model", str(error).removesuffix(".")) from error
    fault = _record_fault(model) or _structure_fault(model)
    # Version 1 let the two sets of numbers drift apart in a run that had no optimum.
    if not fault and (version > 1 or model.distance is not None):
        fault = next(filter(None, (_number_fault(model, e) for e in model.equations)), None)
    if fault:
        raise damaged(name, "model", fault)
    return model


def _record_fault(model: Model) -> str | None:
    if model.task not in FAMILIES:
        return "its task is unknown"
    if (model.task == "huber") != (model.delta is not None):
        return "its δ does not suit its task"
    classes = model.classes or ()
    if len(classes) not in FAMILIES[model.task].class_counts or len({*classes} - {""}) < len(
        classes
    ):
        return "its classes do not suit its task"
    names, shares = model.family.score_names, model.target_mean
    if tuple(equation.name for equation in model.equations) != names:
        return "its scores do not match its classes"
    if shares is not None and np.shape(shares) != ((len(names),) if names[1:] else ()):
        return "its target's mean does not suit its task"
    if model.settings.log_target != bool(model.log_factor) or (
        model.family.has_classes and (model.log_factor or model.settings.limits)
    ):
        return "its logarithm or its limits do not suit its settings"
    if model.settings.threshold is not None and not model.family.has_threshold:
        return "its threshold does not suit its task"
    if model.error_quantiles and (model.classes or not model.error_quantiles.is_sound()):
        return "the quantiles of its errors do not fit together"
    if model.solver not in SOLVERS:
        return "its solver is unknown"
    tables = [model.cv_metrics or {}, model.baseline_metrics, model.holdout_baseline_metrics]
    if set().union(model.metrics, model.holdout_metrics, *tables) - model.family.metrics.keys():
        return "one of its metrics is unknown"
    return "its run diverged" if model.outcome == "diverged" else None


def _structure_fault(model: Model) -> str | None:
    if not (model.inputs and 0 < len(model.terms) <= MAX_TERMS):
        return f"it needs an input, and from 1 to {MAX_TERMS:,} terms"
    for named in (model.inputs, model.terms):
        if len({item.name for item in named} - {""}) < len(named):
            return "a name is blank or is used twice"
    if fault := next(filter(None, (spec.fault() for spec in model.inputs)), None):
        return fault
    if sum(max(term.count, 1) for term in model.chosen) > len(model.terms):
        return "its terms do not match its formulas"
    if fault := next(filter(None, (term.fault(model.inputs) for term in model.chosen)), None):
        return fault
    bare = model.only_in_formulas
    if len({spec.name for spec in model.inputs} & {*bare}) < len(bare):
        return "it names an input that it does not have"
    terms, degree = tuple((term.inputs, term.level) for term in model.terms), model.settings.degree
    # A model from version 1 has no term for any baseline, even without an intercept.
    of_inputs = (level for inputs, level in terms if inputs[:1] < (len(model.inputs),))
    intercept = model.settings.intercept or 0 not in of_inputs
    predictors = model.predictors
    if (
        predictors.count(intercept, degree) != len(terms)
        or predictors.terms(intercept, degree) != terms
    ):
        return "its terms do not match its inputs and degree"
    own = [(term.name, term.inputs, term.level) for term in model.terms]
    if any([(t.name, t.inputs, t.level) for t in e.terms] != own for e in model.class_scores):
        return "a class has other terms than the model"
    if model.background and not _fits(model.background, model):
        return "its background does not match its terms"
    return None


def _fits(background: Background, model: Model) -> bool:
    try:
        return background.fits(model.covariates)
    except GdvizError:
        return False


def _number_fault(model: Model, equation: Equation) -> str | None:
    """Predictions use the weights and people read the coefficients, so the two must agree."""
    numbers = [spec if isinstance(spec, NumberInput) else None for spec in model.inputs]
    numbers += [None] * len(model.chosen)
    centred = any(spec and spec.centre for spec in numbers)
    for term in equation.terms:
        # Centring moves the coefficients of the lower powers only.
        comparable = (
            not centred or term.level is not None or len(term.inputs) == model.settings.degree
        )
        if comparable and _differ(term.weight, term.coefficient, abs(term.weight)):
            return f"the weight and the coefficient of {term.name} disagree"
    at_zero, size = equation.bias, abs(equation.bias)
    for term in equation.terms:
        value, reach = term.weight, abs(term.weight)
        for spec in (numbers[index] for index in term.inputs):
            value *= -spec.centre if spec and term.level is None else 0.0
            reach *= abs(spec.centre) + abs(spec.low) + abs(spec.high) if spec else 1.0
        if term.inputs[0] >= len(model.inputs):
            reach *= abs(term.shift) + term.scale
        at_zero, size = at_zero + value, size + reach
    return "its bias and intercept disagree" if _differ(at_zero, equation.intercept, size) else None


def _differ(first: float, second: float, size: float) -> bool:
    return abs(first - second) > _MORE_THAN_ROUNDING * size
