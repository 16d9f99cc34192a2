"""Carrying settings and kept runs over to a table that has changed, or is read another way."""

from collections.abc import Iterable
from contextlib import suppress

import msgspec

from gdviz.core.expressions.table_tokens import MISSING_LEVEL
from gdviz.modelling.data.dataset import model_frame
from gdviz.modelling.data.edited import misfit
from gdviz.modelling.data.source import Source
from gdviz.modelling.data.specs import columns_read
from gdviz.modelling.projects.project import KeptRun, ShelvedRun
from gdviz.modelling.runs.run import Run
from gdviz.modelling.runs.step import reproducing
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_KEPT_RUNS
from gdviz.support.progress import Progress
from gdviz.tables.options import ReadOptions
from gdviz.tables.renaming import renamed
from gdviz.tables.table import Table


def read_changed(source: Source, options: ReadOptions, progress: Progress) -> Table:
    """The table, read without the kinds and names that were set for columns it has since lost."""
    table = source.read(msgspec.structs.replace(options, kinds=(), rename=()), progress)
    table = renamed(table, options.rename, strict=False)
    names = {column.name for column in table.columns}
    kinds = tuple(pair for pair in options.kinds if pair[0] in names)
    if not kinds:
        return table
    return source.read(msgspec.structs.replace(table.options, kinds=kinds), progress)


def fitted_to(table: Table, settings: Settings, same_rows: bool = True) -> Settings:
    """The settings, without what names columns that are gone. With no target, one is guessed.

    Without `same_rows`, a row's number may now be another row's, so none stays excluded.
    """
    if settings.formula or settings.generator or (settings.edits and settings.edits.drawing):
        return settings
    if settings.edits and misfit(table, settings.edits):
        settings = settings.changed(edits=None)
    names = {column.name for column in table.columns}
    if settings.target is not None and settings.target not in names:
        of_target = ("target", "features", "positive", "threshold", "limits", "improvement")
        settings = settings.changed(**dict.fromkeys(of_target), log_target=False)
    features = tuple(name for name in settings.features or () if name in names)
    terms = tuple(text for text in settings.terms if columns_read(table, text))
    settings = settings.changed(
        features=None if settings.features is None or not (features or terms) else features,
        terms=terms,
        where=tuple(text for text in settings.where if columns_read(table, text)),
        exclude_rows=settings.exclude_rows if same_rows else (),
        # Its errors were those of the rows as they were.
        improvement=settings.improvement
        and msgspec.structs.replace(settings.improvement, checksum=0),
        reference=tuple(pair for pair in settings.reference if _has_level(table, *pair)),
    )
    if settings.start or settings.penalties:
        with suppress(GdvizError):
            frame = model_frame(table, settings)
            fits = len(settings.start or ()) == len(frame.parameter_names)
            known = {*frame.term_groups, *frame.predictors.only_in_formulas}
            penalties = tuple(pair for pair in settings.penalties if pair[0] in known)
            return settings.changed(start=settings.start if fits else None, penalties=penalties)
    return settings


def _has_level(table: Table, name: str, level: str) -> bool:
    return any(c.name == name and level in (*c.levels, MISSING_LEVEL) for c in table.columns)


def retrained(study: Study, settings: Settings, progress: Progress) -> Run | None:
    """None if the settings do not fit the table."""
    try:
        return study.run(settings, progress)
    except GdvizError:
        return None


def unshelved(
    study: Study, shelved: Iterable[ShelvedRun], progress: Progress, known: Iterable[Run] = ()
) -> tuple[tuple[KeptRun, ...], tuple[ShelvedRun, ...]]:
    """The runs that fit the table, and those that stay shelved. `known` need no training."""
    trained = {reproducing(run): run for run in known}
    kept: list[KeptRun] = []
    left = []
    for each in shelved:
        run = trained.pop(each.settings, None) or retrained(study, each.settings, progress)
        if run and len(kept) < MAX_KEPT_RUNS:
            kept.append(KeptRun(run, each.colour, each.visible, each.label, each.compared))
        else:
            left.append(each)
    return tuple(kept), tuple(left)
