"""Whether a model that has converged is any good, in plain words."""

from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import column_norms, or_one
from gdviz.modelling.data.dataset import Dataset
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.runs.errors import Errors, Metrics
from gdviz.modelling.runs.problem import Problem
from gdviz.support.words import figure

# Shares of the error of guessing.
_HARDLY_BETTER = 0.99
_GAP_THAT_MATTERS = 0.05
_FEWEST_ROWS_TO_TELL = 10


class Appraisal(NamedTuple):
    summary: str
    """The error that tells most, with the rows that it is of and the baseline."""
    warning: str = ""
    overfits: bool = False
    copy: str | None = None
    """A feature that all but copies the target."""
    faults: str = ""
    """What is wrong with the model, as in `overfits badly`."""


def appraise(problem: Problem, errors: Errors) -> Appraisal:
    dataset, family = problem.dataset, problem.dataset.family
    metric, name = next(iter(family.metrics.items()))
    training = errors.training.get(metric, np.inf)
    validated = errors.cross_validated.get(metric, np.inf) if errors.cross_validated else None
    rows, error, baseline = "on the training rows", training, errors.baseline
    beside: dict[str, float | None] = {}
    if errors.holdout:
        rows, baseline = "on held-out rows", errors.holdout_baseline
        error = errors.holdout.get(metric, np.inf)
        beside = {"cross-validated": validated, "training rows": training}
    elif validated is not None:
        rows, error, beside = "cross-validated", validated, {"training rows": training}
        found = problem.settings.improvement
        if found and not problem.settings.nested_metrics:
            rows += ", which the search may flatter"
        elif found and found.cv_rows < dataset.training.count:
            rows += f" on {found.cv_rows:,} rows"
    guess = "guessing"
    if family.is_judged_by_median:
        guess, baseline = "guessing the median", _errors_of_the_median(dataset)
    guessing = beside[guess] = baseline.get(metric, np.inf)
    against = "; ".join(f"{of}: {figure(x)}" for of, x in beside.items() if x is not None)
    summary = f"{name[0].upper()}{name[1:]} {figure(error)} {rows} ({against})."

    on_new_rows, count = error, dataset.training.count
    if validated is not None and dataset.holdout:
        # A small hold-out can be lucky or unlucky.
        on_new_rows = float(np.average([validated, error], weights=[count, dataset.holdout.count]))
    # A λ from cross-validation leaves the gap that predicts best, so only a wider one is a fault.
    ratio = family.overfitted_ratio ** (
        2 if _is_tuned(problem) and count >= _FEWEST_ROWS_TO_TELL else 1
    )
    overfits = on_new_rows > max(ratio * training, training + _GAP_THAT_MATTERS * guessing)
    faults = ["overfits badly"] if overfits else []
    if error >= _HARDLY_BETTER * guessing:
        faults.append(f"is {'no' if error >= guessing else 'hardly'} better than guessing")
    warnings = []
    if faults and count < _FEWEST_ROWS_TO_TELL:
        overfits, faults = False, []
        warnings = [f"{count} rows are too few to tell how well it predicts new ones. {summary}"]
    elif faults:
        warnings = [f"The model {' and '.join(faults)}. {summary} {_cure(problem, overfits)}"]
    copy = _copy_of_target(dataset, family.copied_share) if training < guessing / 2 else None
    if copy:
        warnings = warnings or [summary]
        warnings.append(
            f"{copy} all but copies {dataset.target.name}. Leave it out if it is not known until "
            "the target is."
        )
    return Appraisal(summary, " ".join(warnings), overfits, copy, " and ".join(faults))


def has_chosen_lambda(problem: Problem) -> bool:
    """By cross-validation, as a penalty that had to be added to every term is too."""
    return problem.settings.lam == "auto" or bool(problem.added and problem.factors.all())


def suits_the_lasso(problem: Problem) -> bool:
    """With more terms than rows, most are likely to be noise."""
    training = problem.dataset.training
    return training.width > training.count and not problem.criterion.l1_ratio


def _is_tuned(problem: Problem) -> bool:
    return has_chosen_lambda(problem) or problem.settings.improvement is not None


def _errors_of_the_median(dataset: Dataset) -> Metrics:
    rows, actual = dataset.held_out or dataset.design, dataset.readout.actual
    median = float(np.median(actual(dataset.design.targets())))
    return dataset.readout.measure_baseline(median, actual(rows.targets()), rows.intercept)


def _cure(problem: Problem, overfits: bool) -> str:
    given = problem.settings.lam
    if overfits:
        penalty = "" if _is_tuned(problem) else "λ auto, "
        return f"Try {penalty}{'the lasso, ' * suits_the_lasso(problem)}fewer terms or more rows."
    penalty = "a smaller λ, " if given and given != "auto" else ""
    return f"Try {penalty}other features or a higher degree."


def _copy_of_target(dataset: Dataset, least: float) -> str | None:
    """The feature that explains most of the target's variance alone, if that is nearly all."""
    summary, design = dataset.training.summary, dataset.design
    if len(dataset.inputs) < 2 or summary.count < _FEWEST_ROWS_TO_TELL:
        return None
    factor, count = summary.factor, summary.count
    products, squares = factor[:, -1] @ factor, column_norms(factor) ** 2
    alone = (products**2 / or_one(squares)).tolist()
    explained, levels = np.zeros(len(dataset.inputs)), np.ones(len(dataset.inputs))
    indicators: dict[int, list[int]] = {}
    specs = dataset.inputs
    for position, (inputs, level) in enumerate(design.terms):
        if level is None:
            if len(inputs) == 1:
                explained[inputs[0]] = alone[position]
        elif inputs[0] < len(specs) and isinstance(specs[inputs[0]], CategoryInput):
            indicators.setdefault(inputs[0], []).extend([position] if level else [])
    for index, terms in indicators.items():
        # The sum of squares between levels. The baseline has what the others leave.
        sums, rows = products[terms], count * summary.mean[terms]
        explained[index] = np.sum(sums**2 / rows) + sums.sum() ** 2 / (count - rows.sum())
        levels[index] = len(terms)
    # Adjusted R², as a category with a level for every few rows explains much by chance.
    spare = np.maximum(count - 1 - levels, 0)
    left = (1 - explained / squares[-1]) * (count - 1)
    copies = np.flatnonzero((left < (1 - least) * spare) & (spare > count / 2))
    return dataset.inputs[copies[left[copies].argmin()]].name if len(copies) else None
