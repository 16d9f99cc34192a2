"""Whether a model that has converged is any good, in plain words."""

from typing import NamedTuple

import numpy as np

from gdviz.modelling.data.dataset import Dataset
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.runs.errors import Errors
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


def appraise(problem: Problem, errors: Errors) -> Appraisal:
    family = problem.dataset.family
    metric, name = next(iter(family.metrics.items()))
    rows, shown, baseline = "on the training rows", errors.training, errors.baseline
    if errors.holdout:
        rows, shown, baseline = "on held-out rows", errors.holdout, errors.holdout_baseline
    elif errors.cross_validated:
        rows, shown = "cross-validated", errors.cross_validated
    training, error, guessing = (
        each.get(metric, np.inf) for each in (errors.training, shown, baseline)
    )
    against = f"guessing: {figure(guessing)}"
    if shown is not errors.training:
        against = f"training rows: {figure(training)}; {against}"
    summary = f"{name[0].upper()}{name[1:]} {figure(error)} {rows} ({against})."

    overfits = error > max(
        family.overfitted_ratio * training, training + _GAP_THAT_MATTERS * guessing
    )
    faults = ["overfits badly"] if overfits else []
    if error >= _HARDLY_BETTER * guessing:
        faults.append(f"is {'no' if error >= guessing else 'hardly'} better than guessing")
    warnings = (
        [f"The model {' and '.join(faults)}. {summary} {_cure(problem, overfits)}"]
        if faults
        else []
    )
    copy = (
        _copy_of_target(problem.dataset, family.copied_share) if training < guessing / 2 else None
    )
    if copy:
        warnings = warnings or [summary]
        warnings.append(
            f"{copy} all but copies {problem.dataset.target.name}. Leave it out if it is not known "
            "until the target is."
        )
    return Appraisal(summary, " ".join(warnings), overfits, copy)


def _cure(problem: Problem, overfits: bool) -> str:
    given = problem.settings.lam
    if overfits:
        penalty = "" if given == "auto" else "λ auto, "
        return f"Try {penalty}fewer terms or more rows."
    penalty = "a smaller λ, " if given and given != "auto" else ""
    return f"Try {penalty}other features or a higher degree."


def _copy_of_target(dataset: Dataset, least: float) -> str | None:
    """The feature that explains most of the target's variance alone, if that is nearly all."""
    summary, design = dataset.training.summary, dataset.design
    if len(dataset.inputs) < 2 or summary.count < _FEWEST_ROWS_TO_TELL:
        return None
    target = summary.factor[:, -1]
    products, squares = (
        target @ summary.factor,
        np.einsum("ij,ij->j", summary.factor, summary.factor),
    )
    explained, levels = np.zeros(len(dataset.inputs)), np.ones(len(dataset.inputs))
    for position, (inputs, level) in enumerate(design.terms):
        if len(inputs) == 1 and level is None and squares[position]:
            explained[inputs[0]] = products[position] ** 2 / squares[position]
    for index, spec in enumerate(dataset.inputs):
        if isinstance(spec, CategoryInput):
            codes, deviations = design.values(index), design.targets() - summary.mean[-1]
            explained[index] = np.sum(np.bincount(codes, deviations) ** 2 / np.bincount(codes))
            levels[index] = len(spec.levels) - 1
    # Adjusted R², as a category with a level for every few rows explains much by chance.
    spare = np.maximum(summary.count - 1 - levels, 0)
    left = (1 - explained / squares[-1]) * (summary.count - 1)
    copies = np.flatnonzero((left < (1 - least) * spare) & (spare > summary.count / 2))
    return dataset.inputs[copies[left[copies].argmin()]].name if len(copies) else None
