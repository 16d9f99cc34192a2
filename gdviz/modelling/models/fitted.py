"""From a run that has ended to its Model."""

from itertools import starmap

import msgspec
import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.evaluation.inference import Covariance, robust, where_valid
from gdviz.modelling.advice.appraisal import appraise
from gdviz.modelling.advice.verdict import explain
from gdviz.modelling.data.dataset import Dataset
from gdviz.modelling.features import Input
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.models.equation import Equation, ModelTerm
from gdviz.modelling.models.explaining.background import Background
from gdviz.modelling.models.explaining.covariates import Covariates
from gdviz.modelling.models.model import Model
from gdviz.modelling.runs.errors import error_quantiles, measure_errors, readout_of
from gdviz.modelling.runs.problem import Problem
from gdviz.modelling.runs.run import FitRun
from gdviz.support.caching import once_per_object
from gdviz.support.progress import Progress, silent
from gdviz.support.words import figure

_ROBUST = "The standard errors are robust (HC3): they allow the spread to vary from row to row."
_NOTHING_TO_MAKE_ROBUST = (
    "There are no standard errors, robust or not: they need λ = 0, and a task other than huber."
)


def final_theta(run: FitRun) -> Vector:
    theta: Vector = run.steps.thetas[-1]
    if np.array_equal(theta, run.reference.optimum.theta) or run.outcome != "converged":
        return theta
    return run.reference.reported(theta)


def covariance_of(run: FitRun, progress: Progress) -> Covariance | None:
    """None unless the run has reached an optimum that no given λ has moved."""
    problem = run.problem
    penalised = set((np.flatnonzero(run.cost.lambdas) + 1).tolist())
    unbounded = problem.added.unbounded if problem.added else frozenset()
    if run.outcome != "converged" or not run.cost.is_smooth or penalised - unbounded:
        return None
    if run.settings.robust_errors:
        return _robust_covariance(problem, progress)
    return problem.dataset.family.covariance(run.reference)


@once_per_object
def _robust_covariance(problem: Problem, progress: Progress) -> Covariance | None:
    with problem.blas():
        classical = problem.dataset.family.covariance(problem.reference)
        return classical and robust(classical, problem.reference, progress)


def model_of(run: FitRun, progress: Progress = silent, validate: bool = True) -> Model:
    assert run.outcome is not None
    problem, reference, dataset = run.problem, run.reference, run.problem.dataset
    coordinates, optimum, theta = reference.coordinates, reference.optimum, final_theta(run)
    # The optimum is known to more digits than its θ can carry.
    exact = np.array_equal(theta, optimum.theta)
    weights = reference.weights(theta)
    coefficients = optimum.coefficients if exact else coordinates.coefficients(theta)
    validate &= run.outcome != "diverged"
    measured = measure_errors(problem, weights, validate, progress, run.settings.threshold)
    converged = run.outcome == "converged"
    quantiles = error_quantiles(problem, weights, converged, progress) if validate else None

    verdict, notes = explain(run), list(problem.notes)
    errors: list[float | None] = [None] * len(weights)
    if converged:
        verdict = f"{verdict} {appraise(problem, measured).warning}".strip()
        unbounded = problem.added.unbounded if problem.added else ()
        if len(unbounded) <= dataset.training.width and (
            covariance := covariance_of(run, progress)
        ):
            errors = where_valid(covariance.standard_errors, reference, unbounded)
        is_robust = run.settings.robust_errors
        notes += dataset.family.remarks(reference, weights, any(errors) and not is_robust)
        if is_robust:
            notes.append(_ROBUST if any(errors) else _NOTHING_TO_MAKE_ROBUST)
    else:
        notes.append(verdict)
    if log_factor := readout_of(dataset, dataset.design, weights).log_factor:
        notes.append(_note_on_logarithm(dataset.target.name, log_factor))
    if problem.selected and not problem.settings.nested_metrics:
        notes.append(
            "Standard errors, p-values and cross-validated errors are optimistic after feature "
            "selection."
        )

    inferred, inputs = any(error is not None for error in errors), _with_ranges(dataset)
    term_means = dataset.training.summary.mean[:-1]
    if not run.cost.is_smooth and _centres_hide_zeros(run, weights, coefficients):
        weights, inputs = coefficients, tuple(map(_uncentred, inputs))
        term_means = dataset.training.raw_mean
    covariates = Covariates(dataset.predictors, dataset.design.terms)
    equations = _equations(run, theta, weights, coefficients, errors)
    own, class_scores = (_zeroed(equations[0]), equations) if equations[1:] else (equations[0], ())
    return Model(
        task=dataset.target.task,
        target=dataset.target.name,
        target_unit=dataset.table.column(dataset.target.name).unit,
        target_codes=dataset.table.column(dataset.target.name).missing_codes,
        target_mean=dataset.baseline,
        log_factor=log_factor,
        classes=dataset.target.classes,
        inputs=inputs,
        chosen=dataset.predictors.chosen,
        only_in_formulas=dataset.predictors.only_in_formulas,
        missing_values=dataset.table.options.missing_values,
        renamed=dict(dataset.table.options.rename),
        bias=own.bias,
        intercept=own.intercept,
        intercept_error=own.intercept_error,
        theta0=own.theta0,
        terms=own.terms,
        class_scores=class_scores,
        source=dataset.table.name,
        # The notes say that there were edits. The rows themselves stay out of a model's file.
        settings=run.settings.changed(edits=None),
        solver=run.solver_name,
        alpha=run.alpha,
        lam=problem.lam,
        added_penalty=problem.added_factors,
        delta=dataset.target.delta,
        outcome=run.outcome,
        verdict=verdict,
        iterations=run.steps.last_iteration,
        cost=run.final_cost + dataset.family.cost_of_a_perfect_fit(dataset.training),
        distance=reference.distance(theta),
        rows_used=dataset.training.count,
        rows_held_out=dataset.holdout.count if dataset.holdout else 0,
        degrees_of_freedom=dataset.family.degrees_of_freedom(reference) if inferred else None,
        metrics=measured.training,
        holdout_metrics=measured.holdout,
        cv_metrics=measured.cross_validated,
        baseline_metrics=measured.baseline,
        holdout_baseline_metrics=measured.holdout_baseline,
        error_quantiles=quantiles,
        background=Background.of(covariates, dataset.design, term_means),
        notes=tuple(notes),
    )


def _note_on_logarithm(target: str, factor: float) -> str:
    times = figure(factor)
    corrected = "" if times == "1" else f", times {times} so that their mean is right"
    return (
        f"The coefficients and the cost are those of log({target}). Predictions are e to the fit"
        f"{corrected}, and errors are in the units of {target}."
    )


def _equations(
    run: FitRun, theta: Vector, weights: Vector, coefficients: Vector, errors: list[float | None]
) -> tuple[Equation, ...]:
    dataset, coordinates = run.problem.dataset, run.reference.coordinates
    intercept, width = dataset.design.intercept, dataset.training.width

    def equation(score: int, name: str) -> Equation:
        first = score * (width + 1)
        rest, scaled = slice(first + 1, first + 1 + width), coordinates.by_score(theta)[score]
        numbers = zip(
            weights[rest].tolist(),
            coefficients[rest].tolist(),
            errors[rest],
            scaled[-width:].tolist(),
            coordinates.shift.tolist(),
            coordinates.scale.tolist(),
            strict=True,
        )
        named = zip(dataset.term_names, dataset.design.terms, numbers, strict=True)
        return Equation(
            name,
            bias=float(weights[first]),
            intercept=float(coefficients[first]),
            intercept_error=errors[first] if intercept else None,
            theta0=float(scaled[0]) if intercept else 0.0,
            terms=tuple(ModelTerm(name, *term, *values) for name, term, values in named),
        )

    return tuple(starmap(equation, enumerate(dataset.family.score_names)))


def _zeroed(equation: Equation) -> Equation:
    zeros = {"weight": 0.0, "coefficient": 0.0, "standard_error": None, "theta": 0.0}
    terms = tuple(msgspec.structs.replace(term, **zeros) for term in equation.terms)
    return Equation("", 0.0, 0.0, None, 0.0, terms)


def _centres_hide_zeros(run: FitRun, weights: Vector, coefficients: Vector) -> bool:
    """Whether to predict from the raw terms: (x − c)² brings back an x that the lasso left out.

    Where raw powers would cancel to the loss of six digits, the predictions matter more.
    """
    training, by_score = run.cost.training, run.cost.coordinates.by_score
    slopes = by_score(coefficients)[:, 1:]
    accurate = (np.abs(slopes) @ training.size).max() <= 1e6 * training.target_deviation
    return bool(accurate and by_score(weights)[:, 1:][slopes == 0].any())


def _uncentred(spec: Input) -> Input:
    return msgspec.structs.replace(spec, centre=0.0) if spec.centre else spec


def _with_ranges(dataset: Dataset) -> tuple[Input, ...]:
    training, inputs = dataset.training, list(dataset.inputs)
    statistics = zip(
        training.low.tolist(), training.high.tolist(), training.raw_mean.tolist(), strict=True
    )
    of_terms = zip(dataset.design.terms, statistics, strict=True)
    own = {of[0]: found for (of, level), found in of_terms if level is None and len(of) == 1}
    for index, spec in enumerate(inputs):
        if isinstance(spec, NumberInput):
            low, high, mean = own.get(index) or _range(dataset.design.values(index))
            inputs[index] = msgspec.structs.replace(spec, low=low, high=high, mean=mean)
    return tuple(inputs)


def _range(values: Vector) -> tuple[float, float, float]:
    return float(values.min()), float(values.max()), float(values.mean())
