"""The table and runs of a version 1 project, whose rules have since changed."""

from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from gdviz.core.training.trace import Steps
from gdviz.modelling.data.dataset import model_frame
from gdviz.modelling.data.source import Source
from gdviz.modelling.runs.run import FitRun
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.tables.kinds.missing_codes import written
from gdviz.tables.options import Kind, ReadOptions
from gdviz.tables.table import Column, Table

# The old test of convergence was looser. Only a run this many times too far was wrongly passed.
_LENIENCE = 1000


def read_as_before(source: Source, options: ReadOptions, progress: Progress) -> Table:
    """With the overrides that undo the newer rules on cells, so that the runs keep their rows."""
    table = source.read(options, progress)
    # Each newer rule leaves a note that names its column, or counts it among more.
    given, notes = {table.find(name) for name, _ in options.kinds}, " ".join(table.notes)
    noted = [c for c in table.columns if (c.name in notes or " more" in notes) and c not in given]
    kinds, blanks = dict(options.kinds), list(options.missing_values)
    if noted:
        as_text: dict[str, Kind] = {column.name: "text" for column in noted}
        texts = source.read(replace(options, kinds=tuple((kinds | as_text).items())), progress)
        for column in noted:
            kind, strays = _as_before(column, texts.column(column.name))
            kinds |= {column.name: kind} if kind else {}
            blanks += strays
    before = replace(options, kinds=tuple(kinds.items()), missing_values=(*dict.fromkeys(blanks),))
    if before != options:
        table = source.read(before, progress)
    kept = {written(code): None for column in table.columns for code in column.missing_codes}
    return source.read(replace(before, keep_values=tuple(kept)), progress) if kept else table


def _as_before(column: Column, as_text: Column) -> tuple[Kind | None, list[str]]:
    """Its kind, if that was another, and the cells that were blanks and are now numbers."""
    from gdviz.tables.kinds.columns import hardly_repeats
    from gdviz.tables.kinds.number_parser import is_numeric
    from gdviz.tables.kinds.numbers import numerals
    from gdviz.tables.kinds.spellings import DATE, NO_NUMBER

    assert as_text.texts is not None
    cells = as_text.texts
    found = numerals(cells)
    numbers = found.values(".").fill_null(found.values(","))
    stray = (numbers.is_null() & ~cells.str.contains(NO_NUMBER)).fill_null(False)
    was_number = is_numeric(numbers.drop_nulls(), cells.filter(stray))
    if column.kind != "number":
        codes = cells.str.contains(r"^0\d{3,}$").any() or not numbers.count()
        return "number" if was_number and not codes and column.kind != "date" else None, []
    if was_number:
        return None, cells.filter(
            stray.to_numpy() & ~np.isnan(column.numbers)
        ).unique().sort().to_list()
    if cells.str.contains(DATE).sum() >= 0.8 * cells.count():
        return "date", []
    return "text" if hardly_repeats(
        cells.drop_nulls().n_unique(), cells.count()
    ) else "category", []


def has_a_new_term(run: FitRun) -> bool:
    """Without an intercept, a category's baseline had none."""
    return any(term.level == 0 for term in run.problem.dataset.design.terms)


def with_whole_start(table: Table, settings: Settings) -> Settings:
    """With 0 as the start of that new term."""
    if settings.start and not settings.intercept:
        with suppress(GdvizError, ValueError):
            at = [term.level for term in model_frame(table, settings).design.terms].index(0)
            return settings.changed(start=(*settings.start[:at], 0.0, *settings.start[at:]))
    return settings


def judged_again(run: FitRun, progress: Progress) -> FitRun:
    """The run as it was recorded or, if that record is no longer true, trained again."""
    reference, steps = run.reference, run.steps
    last = steps.thetas[-1:]
    near = reference.is_negligible((last - reference.optimum.theta) / _LENIENCE)[0]
    # The table may be read another way, or cross-validation choose another λ.
    noise = 1e-9 * reference.optimum.value
    same_cost = np.isclose(reference.gaps(last)[0], steps.gaps[-1], 1e-3, noise)
    if not same_cost or (run.outcome == "converged" and not near):
        return FitRun.plan(run.problem, run.settings).train(progress)
    renewed = Steps(steps.table.copy())
    renewed.holdout[:] = run.holdout_errors(steps.thetas)
    assert run.outcome is not None
    return run.with_steps(renewed, run.outcome)
