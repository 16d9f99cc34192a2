"""From a run that has ended to its Model."""

import math

import msgspec
import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.inference import standard_errors
from gdviz.core.metrics import measure
from gdviz.core.sample import Sample
from gdviz.modelling.dataset import Dataset
from gdviz.modelling.inputs import Input, NumberInput
from gdviz.modelling.model import Model, ModelTerm
from gdviz.modelling.run import Run
from gdviz.modelling.verdict import explain
from gdviz.support.progress import Progress, silent


def final_theta(run: Run) -> Vector:
    theta: Vector = run.steps.thetas[-1]
    if np.array_equal(theta, run.objective.optimum.theta) or run.outcome != "converged":
        return theta
    return run.objective.shortest(theta)


def model_of(run: Run, progress: Progress = silent) -> Model:
    assert run.outcome is not None
    problem, objective, dataset = run.problem, run.objective, run.problem.dataset
    coordinates, optimum, theta = objective.coordinates, objective.optimum, final_theta(run)
    # The optimum is known to more digits than its θ can carry.
    exact = np.array_equal(theta, optimum.theta)
    weights = objective.weights(theta)
    coefficients = optimum.coefficients if exact else coordinates.coefficients(theta)
    found = standard_errors(objective) if run.outcome == "converged" else None
    errors = [None] * len(weights) if found is None else found.tolist()

    verdict, notes = explain(run), list(problem.notes)
    if run.outcome != "converged":
        notes.append(verdict)
    if found is not None and problem.selected:
        notes.append("Standard errors and p-values are optimistic after feature selection.")

    def metrics(rows: Sample | None) -> dict[str, float]:
        if rows is None:
            return {}
        scores = rows.design.scores(weights, progress)
        return measure(scores, rows.design.targets(), dataset.logistic, rows.intercept)

    numbers = zip(
        weights[1:].tolist(),
        coefficients[1:].tolist(),
        errors[1:],
        coordinates.slopes(theta).tolist(),
        coordinates.shift.tolist(),
        coordinates.scale.tolist(),
        strict=True,
    )
    named = zip(dataset.term_names, dataset.design.terms, numbers, strict=True)
    distance = float(objective.distances(theta))
    return Model(
        task=dataset.target.task,
        target=dataset.target.name,
        target_unit=dataset.table.column(dataset.target.name).unit,
        target_mean=float(dataset.sample.summary.mean[-1]),
        classes=dataset.target.classes,
        inputs=_with_ranges(dataset),
        missing_values=dataset.table.options.missing_values,
        bias=float(weights[0]),
        intercept=float(coefficients[0]),
        intercept_error=errors[0] if dataset.design.intercept else None,
        theta0=float(theta[0]) if dataset.design.intercept else 0.0,
        terms=tuple(ModelTerm(name, *term, *values) for name, term, values in named),
        source=dataset.table.name,
        settings=run.settings,
        solver=run.solver_name,
        alpha=run.alpha,
        lam=problem.lam,
        added_penalty={},
        outcome=run.outcome,
        verdict=verdict,
        iterations=run.steps.last_iteration,
        cost=run.cost,
        distance=distance if math.isfinite(distance) else None,
        rows_used=dataset.sample.count,
        rows_held_out=dataset.holdout.count if dataset.holdout else 0,
        metrics=metrics(dataset.sample),
        holdout_metrics=metrics(dataset.holdout),
        cv_metrics=None,
        baseline_metrics={},
        holdout_baseline_metrics={},
        notes=tuple(notes),
    )


def _with_ranges(dataset: Dataset) -> tuple[Input, ...]:
    sample, inputs = dataset.sample, list(dataset.inputs)
    statistics = zip(
        sample.low.tolist(), sample.high.tolist(), sample.raw_mean.tolist(), strict=True
    )
    for term, (low, high, mean) in zip(dataset.design.terms, statistics, strict=True):
        spec = inputs[term.inputs[0]]
        if len(term.inputs) == 1 and term.level is None and isinstance(spec, NumberInput):
            inputs[term.inputs[0]] = msgspec.structs.replace(spec, low=low, high=high, mean=mean)
    return tuple(inputs)
