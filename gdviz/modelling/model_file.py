"""Opening a model file. docs/model-format.md describes the format."""

from pathlib import Path

from gdviz.core.solvers import SOLVERS
from gdviz.core.terms import count_terms, expand
from gdviz.modelling.dataset import level_counts
from gdviz.modelling.documents import damaged, decode
from gdviz.modelling.inputs import CategoryInput, NumberInput
from gdviz.modelling.model import FORMAT_VERSION, Model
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
    model = decode(data, Model, "model", FORMAT_VERSION, name)
    try:
        model.settings.checked()
    except GdvizError as error:
        raise damaged(name, "model", str(error).removesuffix(".")) from error
    if fault := _record_fault(model) or _structure_fault(model) or _number_fault(model):
        raise damaged(name, "model", fault)
    return model


def _record_fault(model: Model) -> str | None:
    if (model.task == "logistic") != (len(set(model.classes or ())) == 2):
        return "its classes do not suit its task"
    if model.solver not in SOLVERS:
        return "its solver is unknown"
    return "its run diverged" if model.outcome == "diverged" else None


def _structure_fault(model: Model) -> str | None:
    if not 0 < len(model.inputs) <= len(model.terms) <= MAX_TERMS:
        return f"it needs an input, a term for each, and at most {MAX_TERMS:,} terms"
    for named in (model.inputs, model.terms):
        if len({item.name for item in named} - {""}) < len(named):
            return "a name is blank or is used twice"
    for spec in model.inputs:
        if isinstance(spec, CategoryInput):
            if len(set(spec.levels) - {""}) < max(len(spec.levels), 2):
                return f"{spec.name} needs two or more different levels"
        elif spec.low > spec.high:
            return f"the range of {spec.name} runs backwards"
    counts, degree = level_counts(model.inputs), model.settings.degree
    terms = tuple((term.inputs, term.level) for term in model.terms)
    if count_terms(counts, degree) != len(terms) or expand(counts, degree) != terms:
        return "its terms do not match its inputs and degree"
    return None


def _number_fault(model: Model) -> str | None:
    """Predictions use the weights and people read the coefficients, so the two must agree."""
    numbers = [spec if isinstance(spec, NumberInput) else None for spec in model.inputs]
    centred = any(spec and spec.centre for spec in numbers)
    for term in model.terms:
        # Centring moves the coefficients of the lower powers only.
        comparable = not centred or len(term.inputs) == model.settings.degree
        if comparable and _differ(term.weight, term.coefficient, abs(term.weight)):
            return f"the weight and the coefficient of {term.name} disagree"
    at_zero, size = model.bias, abs(model.bias)
    for term in model.terms:
        value, reach = term.weight, abs(term.weight)
        for spec in (numbers[index] for index in term.inputs):
            value *= -spec.centre if spec else 0.0
            reach *= abs(spec.centre) + abs(spec.low) + abs(spec.high) if spec else 1.0
        at_zero, size = at_zero + value, size + reach
    return "its bias and intercept disagree" if _differ(at_zero, model.intercept, size) else None


def _differ(first: float, second: float, size: float) -> bool:
    return abs(first - second) > _MORE_THAN_ROUNDING * size
