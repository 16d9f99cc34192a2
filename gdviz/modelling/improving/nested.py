"""Nested cross-validation: each fold is scored by a whole search that has not seen it."""

import math
from dataclasses import replace

import numpy as np
from msgspec import structs

from gdviz.core.arrays import Matrix
from gdviz.core.evaluation.validation import assign_folds
from gdviz.modelling.families.readout import Readout
from gdviz.modelling.improvement import Improvement
from gdviz.modelling.improving.attempt import Attempt
from gdviz.modelling.improving.start import Start
from gdviz.modelling.improving.transforms import MOST_ROWS_SEARCHED, best_attempt
from gdviz.support.limits import AMPLE_ROWS_PER_TERM
from gdviz.support.progress import Progress, portion

_ENOUGH_ROWS = 2000

Metrics = tuple[tuple[str, float], ...]


def is_worth_validating(start: Start, best: Attempt) -> bool:
    """Not if the search saw only a small part of the rows, and they are ample for its terms."""
    parameters = best.fit.width * start.dataset.family.loss.score_count
    return start.design.count < max(AMPLE_ROWS_PER_TERM * parameters, 10 * MOST_ROWS_SEARCHED)


def with_nested_errors(
    record: Improvement, start: Start, readout: Readout, progress: Progress
) -> Improvement:
    """Of the search and of plain ridge regression, on enough folds. `readout` is the one found."""
    design, settings, dataset = start.design, start.settings, start.dataset
    folds = min(settings.folds, design.count)
    fold_of = assign_folds(design.count, folds, settings.seed)
    needed = min(folds, math.ceil(_ENOUGH_ROWS * folds / design.count))
    improved, plain, actual = [], [], []
    for fold in range(needed):
        watch = portion(progress, "Testing the search on new rows", fold, needed)
        kept = design.subset(np.flatnonzero(fold_of != fold)).refitted()
        rows = design.subset(np.flatnonzero(fold_of == fold))
        held = replace(rows.subset(rows.sample_positions(MOST_ROWS_SEARCHED)), basis=kept.basis)
        best = best_attempt(start, kept, watch)
        improved.append(best.predict(held))
        ridge = Attempt(best.variables, kept, dataset.readout, 0, watch)
        plain.append(ridge.predict_plainly(held))
        actual.append(held.targets())

    def metrics(scores: list[Matrix]) -> Metrics:
        measured = dataset.family.measure(np.concatenate(scores, -1), np.hstack(actual), True)
        return tuple(measured.items())

    return structs.replace(
        record,
        cv_metrics=metrics(improved),
        plain_metrics=metrics(plain),
        cv_rows=sum(map(len, actual)),
        error_quantiles=readout.error_quantiles(np.concatenate(improved, -1), np.hstack(actual)),
    )
