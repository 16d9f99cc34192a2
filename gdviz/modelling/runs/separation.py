"""Classes that terms separate: naming the cause, and adding the penalty that it calls for."""

from dataclasses import replace

import numpy as np

from gdviz.core.arrays import Indices, Vector
from gdviz.core.evaluation.validation import validate
from gdviz.core.exact.newton.reference import NewtonReference
from gdviz.core.exact.regression import RegressionOptimum
from gdviz.core.exact.separation import bounded, least_lambda
from gdviz.modelling.data.dataset import Dataset
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.runs.problem import AddedPenalty, Problem
from gdviz.modelling.runs.run import rounded
from gdviz.modelling.runs.searches import FEWEST_ROWS, make_folds
from gdviz.support.progress import Progress
from gdviz.support.words import counted, figure, listed

_MULTIPLES = (10_000, 3000, 1000, 300, 100, 30, 10, 3, 1)


def with_needed_penalty(problem: Problem, progress: Progress) -> Problem:
    """The problem, with a penalty that gives it an optimum if its search found none."""
    unpenalised = problem.reference
    if unpenalised.optimum.exists or not isinstance(unpenalised, NewtonReference):
        return problem
    with problem.dataset.design.blas():
        return _penalised(problem, unpenalised, progress)


def _penalised(problem: Problem, unpenalised: NewtonReference, progress: Progress) -> Problem:
    dataset, settings = problem.dataset, problem.settings
    least = least_lambda(unpenalised)
    reference, unbounded = bounded(unpenalised, least, progress)
    factors, lam = reference.cost.lambdas / least, least
    cause = f"terms nearly repeat each other or nearly {dataset.family.separation}"
    if unpenalised.optimum.separating:
        cause = f"{separators(dataset, unpenalised.optimum)} can {dataset.family.separation}"
    where = listed([dataset.term_names[term] for term in np.flatnonzero(factors)])
    if factors.all():
        where = "every term"
        if dataset.training.count >= FEWEST_ROWS:
            # The penalty then shapes the whole model, so its size matters.
            folds, criterion = make_folds(dataset.design, settings, progress), problem.criterion
            candidates = np.array([rounded(least * multiple) for multiple in _MULTIPLES])
            curve = validate(folds, problem.scaling, criterion, factors, candidates, progress)
            lam = float(curve.candidates[curve.best])
            where = f"every term, sized by cross-validation from {figure(least)} up"
        if lam != least:
            reference = NewtonReference(reference.cost.with_lambdas(lam * factors), progress)
    note = (
        f"Without a penalty there is no optimum, because {cause}. So λ = {figure(lam)} was added, "
        f"on {where}{_weighting(factors)}."
    )
    return replace(
        problem,
        lam=lam,
        factors=factors,
        reference=reference,
        choices=(*problem.choices, note),
        added=AddedPenalty(cause, unbounded),
    )


def _weighting(factors: Vector) -> str:
    """Without it, the same λ would be another penalty."""
    low, high = figure(factors[factors > 0].min()), figure(factors.max())
    if low != high:
        return f", with weights from {low} to {high}"
    return "" if low == "1" else f", with a weight of {low}"


def separators(dataset: Dataset, optimum: RegressionOptimum) -> str:
    """`band=18-29 (1 row, all “no”)`: a level is named even if it is a baseline, without a term."""
    terms = [position - 1 for position in optimum.separating if position]
    involved = dict.fromkeys(dataset.design.terms[term].inputs[0] for term in terms)
    columns = [index for index in involved if index < len(dataset.inputs)]
    for index in columns:
        if _separates_alone(dataset, index):
            return dataset.inputs[index].name
    pure = {index: _pure_levels(dataset, index) for index in columns}
    others = [t for t in terms if not pure.get(dataset.design.terms[t].inputs[0])]
    levels = [level for each in pure.values() for level in each]
    return listed([*levels, *(dataset.term_names[term] for term in others)], most=4)


def _separates_alone(dataset: Dataset, index: int) -> bool:
    if isinstance(dataset.inputs[index], CategoryInput) or not dataset.target.classes:
        return False
    values, codes = dataset.design.values(index), dataset.design.targets()
    low, high = codes == codes[values.argmin()], codes == codes[values.argmax()]
    return bool(values[low].max() < values[~low].min() or values[~high].max() < values[high].min())


def _pure_levels(dataset: Dataset, index: int) -> list[str]:
    """Those whose rows lack a class, or have only counts of zero."""
    spec, classes = dataset.inputs[index], dataset.target.classes
    if not isinstance(spec, CategoryInput):
        return []
    if not classes:
        codes = dataset.design.values(index)
        sizes, totals = np.bincount(codes), np.bincount(codes, dataset.design.targets())
        empty = np.flatnonzero(totals == 0).tolist()
        return [f"{spec.term_name(k)} ({counted(sizes[k], 'row')}, all 0)" for k in empty]
    counts = np.zeros((len(spec.levels), len(classes)), int)
    np.add.at(counts, (dataset.design.values(index), dataset.design.targets().astype(int)), 1)

    def described(rows: Indices) -> str:
        if rows.max() == rows.sum():
            return f"{counted(rows.sum(), 'row')}, all “{classes[rows.argmax()]}”"
        return f"{counted(rows.sum(), 'row')}, no “{classes[rows.argmin()]}”"

    return [
        f"{spec.term_name(level)} ({described(rows)})"
        for level, rows in enumerate(counts)
        if not rows.all()
    ]
