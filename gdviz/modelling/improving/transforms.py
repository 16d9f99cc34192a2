"""A search for each transform of the target, and the choice between them."""

import math
from collections.abc import Callable

from gdviz.core.rows.design import Design
from gdviz.modelling.families.readout import Readout
from gdviz.modelling.improving.attempt import Attempt
from gdviz.modelling.improving.gains import error_gain, paired_gain
from gdviz.modelling.improving.start import Start
from gdviz.modelling.improving.variables import Variables
from gdviz.support.limits import MAX_TERMS
from gdviz.support.progress import Progress, portion

MOST_ROWS_SEARCHED = 30_000

_MOST_CELLS = 20_000_000
_ROWS_TO_CHOOSE_ON = 3000
# The logarithm must save this share of the loss, and the loss of so many usual rows.
_LEAST_GAIN, _ROWS_SAVED = 0.01, 10
_CLEARLY_LIKELIER = 20.0
# Rows times the square of the terms, for least squares. Other losses take several such passes,
# and one with kinks takes the most.
_SEARCH_WORK, _FIT_WORK, _PASSES, _PASSES_FOR_HUBER = 1.2e10, 8e10, 4, 10

Report = Callable[[Attempt], None]


def unreported(attempt: Attempt) -> None:
    """For an attempt that is not known to be the best so far."""


def best_attempt(
    start: Start, design: Design, progress: Progress, report: Report = unreported
) -> Attempt:
    """On many rows, a few of them choose the transform, and that alone is searched on more."""
    plain, *others = start.readouts
    cells_per_row = (len(design.terms) + 100) * plain.family.loss.score_count
    most_rows = min(MOST_ROWS_SEARCHED, max(_MOST_CELLS // cells_per_row, _ROWS_TO_CHOOSE_ON))
    has_last_stage = bool(others) and min(design.count, most_rows) > _ROWS_TO_CHOOSE_ON
    # The last stage takes about as long as four of the others.
    stages = len(start.readouts) + 4 * has_last_stage

    def attempt(variables: Variables, readout: Readout, watch: Progress) -> Attempt:
        most_terms = _most_terms(start, variables.design.count)
        return Attempt(variables, design, readout, most_terms, watch)

    few = _variables(start, design, _ROWS_TO_CHOOSE_ON if others else most_rows)
    best = attempt(few, plain, portion(progress, "Improving", 0, stages))
    report(best)
    best.improve(report)
    for stage, readout in enumerate(others, 1):
        other = attempt(few, readout, portion(progress, "Trying the logarithm", stage, stages))
        other.improve(unreported)
        share, errors = paired_gain(best.own_losses(), other.own_losses())
        # Errors that grow with the target make that comparison noisy, so a tie goes by likelihood.
        is_likelier = other.surprise < best.surprise - _CLEARLY_LIKELIER
        suits = is_likelier and best.has_signal and other.has_signal
        is_better = share > max(_LEAST_GAIN, _ROWS_SAVED / few.design.count)
        if is_better or (suits and errors > -1):
            other.gain_of_log, best = error_gain(share, plain.family.loss), other
            report(best)
    if not has_last_stage:
        return best

    def watch(_: str, share: float) -> None:
        progress("Improving on more rows", 1 - 4 * (1 - share) / stages)

    def report_if_better(last: Attempt) -> None:
        if last.fit.losses.mean() < best.fit.losses.mean():
            report(last)

    last = attempt(_variables(start, design, most_rows), best.transform, watch)
    last.gain_of_log = best.gain_of_log
    last.improve(report_if_better)
    return last


def _variables(start: Start, design: Design, most_rows: int) -> Variables:
    given = [term.name for term in start.dataset.predictors.chosen]
    return Variables(start.predictors, design.subset(design.sample_positions(most_rows)), given)


def _most_terms(start: Start, rows_searched: int) -> int:
    """So that neither the search nor the fit to all the rows takes long."""
    loss = start.dataset.family.loss
    passes, scores = 1 if loss.is_quadratic else _PASSES, loss.score_count
    searched = _SEARCH_WORK / (rows_searched * passes * scores)
    passes = _PASSES_FOR_HUBER if start.dataset.target.delta else passes
    fitted = _FIT_WORK / (start.design.count * passes * scores**1.5)
    return min(int(math.sqrt(min(searched, fitted))), MAX_TERMS // (4 * scores))
