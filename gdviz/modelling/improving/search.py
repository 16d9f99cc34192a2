"""Improve, from the settings that it is given to those that it finds."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from gdviz.core.numerics.parallel import blas_for, reporting_to
from gdviz.modelling.improving.attempt import Attempt
from gdviz.modelling.improving.nested import is_worth_validating, with_nested_errors
from gdviz.modelling.improving.result import settings_of
from gdviz.modelling.improving.start import start_from
from gdviz.modelling.improving.transforms import best_attempt
from gdviz.modelling.settings import Settings
from gdviz.support.progress import Progress, silent
from gdviz.tables.table import Table

_USUAL_TERMS = 100


def improve(
    table: Table,
    settings: Settings,
    progress: Progress = silent,
    found: Callable[[Settings], None] = lambda settings: None,
    validate: bool = True,
) -> Settings:
    """`found` is given the best settings so far, for a caller that may cancel."""
    with np.errstate(all="ignore"):
        start = start_from(table, settings.checked(), progress)

    def report(attempt: Attempt) -> None:
        found(settings_of(start, attempt))

    one_thread = blas_for(start.design.count, _USUAL_TERMS)
    with one_thread, reporting_to(progress), np.errstate(all="ignore"):
        best = best_attempt(start, start.design, progress, report)
        result = settings_of(start, best)
        assert result.improvement
        record = replace(result.improvement, finished=True, checksum=result.checksum)
        found(result.changed(improvement=record))
        if validate and is_worth_validating(start, best):
            record = with_nested_errors(record, start, best.transform, progress)
    return result.changed(improvement=record)
