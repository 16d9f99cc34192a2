"""The whole search, and its errors on rows that it has not seen."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from msgspec import structs

from gdviz.core.evaluation.validation import assign_folds
from gdviz.core.numerics.parallel import blas_for, reporting_to
from gdviz.core.rows.design import Design
from gdviz.modelling.improving.attempt import Attempt
from gdviz.modelling.improving.result import settings_of
from gdviz.modelling.improving.start import Start, start_from
from gdviz.modelling.improving.terms import paired_gain
from gdviz.modelling.improving.variables import Variables
from gdviz.modelling.settings import Settings
from gdviz.support.limits import AMPLE_ROWS_PER_TERM, MAX_TERMS
from gdviz.support.progress import Progress, silent
from gdviz.tables.table import Table

_MOST_ROWS, _MOST_CELLS = 30_000, 20_000_000
_ROWS_TO_CHOOSE_A_TRANSFORM = 3000
_ROWS_VALIDATED = 2000
_LEAST_GAIN_OF_LOG = 0.01
# Rows times the square of the terms, for least squares. Other losses take several such passes.
_SEARCH_WORK, _FIT_WORK = 1.2e10, 1e11
_PASSES = 4

Report = Callable[[Attempt, float | None], None]
"""Is given the best attempt so far, and the gain of its logarithm."""


def improve(
    table: Table,
    settings: Settings,
    progress: Progress = silent,
    found: Callable[[Settings], None] = lambda settings: None,
    validate: bool = True,
) -> Settings:
    """`found` is given the best settings so far, for a caller that may cancel."""
    start = start_from(table, settings.checked(), progress)
    results: list[Settings] = []
    marking: list[float | None] = []

    def report(attempt: Attempt, gain_of_log: float | None) -> None:
        marking[:] = marking or [attempt.gain_of_marking]
        results[:] = [settings_of(start, attempt, marking[0], gain_of_log)]
        found(results[0])

    with blas_for(start.design.count, 100), reporting_to(progress), np.errstate(all="ignore"):
        best = _search(start, start.design, progress, report)
        (result,) = results
        assert result.improvement
        record = structs.replace(result.improvement, finished=True, checksum=result.checksum)
        found(result.changed(improvement=record))
        parameters = best.fit.width * start.dataset.family.loss.score_count
        if validate and start.design.count < AMPLE_ROWS_PER_TERM * max(parameters, 100):
            record = structs.replace(record, **_nested_errors(start, progress))
    return result.changed(improvement=record)


def _search(start: Start, design: Design, progress: Progress, report: Report) -> Attempt:
    """Each transform of the target gets a whole search on some rows, and the best one on all."""
    cells_per_row = (len(design.terms) + 100) * start.dataset.family.loss.score_count
    most_rows = min(_MOST_ROWS, max(_MOST_CELLS // cells_per_row, _ROWS_TO_CHOOSE_A_TRANSFORM))
    first_rows = _ROWS_TO_CHOOSE_A_TRANSFORM if start.readouts[1:] else most_rows
    stages = len(start.readouts) + (design.count > first_rows != most_rows)

    def attempt(
        variables: Variables, which: int, stage: int, tell: Callable[[Attempt], None]
    ) -> Attempt:
        done = [0.0]

        def changed(attempt: Attempt, share: float) -> None:
            done[0] = share
            tell(attempt)

        def watch(_: str, __: float) -> None:
            progress("Improving", (stage + done[0]) / stages)

        made = Attempt(variables, start.readouts[which], watch)
        if not stage:
            tell(made)
        made.improve(_most_terms(start, variables.design.count), changed)
        tell(made)
        return made

    few = _variables(start, design, first_rows)
    best, which, gain = attempt(few, 0, 0, lambda each: report(each, None)), 0, None
    if start.readouts[1:]:
        of_log = attempt(few, 1, 1, lambda each: None)
        share, _ = paired_gain(best.own_losses(), of_log.own_losses())
        if share > _LEAST_GAIN_OF_LOG:
            best, which = of_log, 1
            gain = 1 - math.sqrt(1 - share) if best.fit.loss.is_quadratic else share
            report(best, gain)
    if stages > len(start.readouts):
        best = attempt(_variables(start, design, most_rows), which, 2, lambda x: report(x, gain))
    return best


def _variables(start: Start, design: Design, most_rows: int) -> Variables:
    given = [term.name for term in start.dataset.predictors.chosen]
    return Variables(start.predictors, design.subset(design.sample_positions(most_rows)), given)


def _most_terms(start: Start, rows_searched: int) -> int:
    """So that neither the search nor the fit to all the rows takes long."""
    loss = start.dataset.family.loss
    passes, scores = 1 if loss.is_quadratic else _PASSES, loss.score_count
    searched = _SEARCH_WORK / (rows_searched * passes**2 * scores)
    fitted = _FIT_WORK / (start.design.count * passes * scores**2)
    return min(int(math.sqrt(min(searched, fitted))), MAX_TERMS // (4 * scores))


def _nested_errors(start: Start, progress: Progress) -> dict[str, object]:
    """Search again without each fold, until enough rows have been scored."""
    design, settings, family = start.design, start.settings, start.dataset.family
    folds = min(settings.folds, design.count)
    fold_of = assign_folds(design.count, folds, settings.seed)
    needed = min(folds, math.ceil(_ROWS_VALIDATED * folds / design.count))
    improved, plain, actual = [], [], []
    for fold in range(needed):

        def watch(_: str, share: float, fold: int = fold) -> None:
            progress("Testing the search on new rows", (fold + share) / needed)

        kept = design.subset(np.flatnonzero(fold_of != fold)).refitted()
        held = replace(design.subset(np.flatnonzero(fold_of == fold)), basis=kept.basis)
        best = _search(start, kept, watch, lambda *_: None)
        improved.append(best.predict(held))
        plain.append(
            Attempt(best.variables, start.dataset.readout, watch).predict(held, plain=True)
        )
        actual.append(held.targets())

    def metrics(scores: list[np.ndarray]) -> tuple[tuple[str, float], ...]:
        return tuple(family.measure(np.concatenate(scores, -1), np.hstack(actual), True).items())

    rows = sum(map(len, actual))
    return {"cv_metrics": metrics(improved), "plain_metrics": metrics(plain), "cv_rows": rows}
