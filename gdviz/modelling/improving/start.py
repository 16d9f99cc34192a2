"""Where the search starts: the user's features and terms, with every blank filled."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from gdviz.core.rows.design import Design
from gdviz.modelling.data.columns import as_feature, why_no_logarithm
from gdviz.modelling.data.dataset import Dataset, prepare
from gdviz.modelling.data.specs import read_specs
from gdviz.modelling.families.readout import Readout
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.terms import Predictors, learn_features
from gdviz.modelling.improvement import Choices
from gdviz.modelling.improving.leaks import leaking_dates, leaking_features
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.tables.kinds.columns import DATES
from gdviz.tables.table import Column, Table

_FEWEST_ROWS = 8
# A logarithm is all but a straight line over values that differ by less than this share.
_NARROW = 0.1


@dataclass(frozen=True, eq=False)
class Start:
    before: Choices
    settings: Settings
    dataset: Dataset
    predictors: Predictors
    """With the dates that no feature or term uses yet."""
    design: Design
    """The features' own terms, of the training rows, with the target in its own units."""
    readouts: list[Readout]
    """One for each transform of the target that is to be tried, the simplest first."""
    leaks: list[str]


def start_from(table: Table, given: Settings, progress: Progress) -> Start:
    if given.improvement:
        given = given.changed(**given.improvement.undoing(Choices.of(given)), improvement=None)
    if not given.intercept:
        raise GdvizError("Improve needs an intercept. Allow one, or add terms by hand.")
    settings = given.changed(
        **{"improve": False, "select": None, "after_selection": True, "start": None},
        **{"missing": "fill", "degree": 1, "log_target": False, "l1_ratio": 0.0, "penalties": ()},
    )
    dataset = prepare(table, settings, progress)
    if dataset.training.count < _FEWEST_ROWS:
        raise GdvizError(f"Improve needs at least {_FEWEST_ROWS} rows to train on. Add more.")
    leaks = leaking_features(dataset.predictors, dataset.design, dataset.family)
    features = _features_without(leaks, dataset, settings) if leaks else settings.features
    settings = settings.changed(features=features, reference=_references(dataset, settings))
    if leaks or settings.reference != given.reference:
        dataset = prepare(table, settings, progress)

    columns = [as_feature(table.column(x.name), dataset.target.name) for x in dataset.inputs]
    dates = _unused_dates(dataset) if given.features is None else []
    late = leaking_dates([c for c in (*columns, *dates) if c.kind == "date"], dataset.design)
    dates = [column for column in dates if column not in late]
    learnt = zip(dates, learn_features(dates, dataset.design.rows, settings), strict=True)
    usable = {column: spec for column, spec in learnt if spec}
    predictors = Predictors(
        (*dataset.inputs, *usable.values()),
        only_in_formulas=(*dataset.predictors.only_in_formulas, *(c.name for c in usable)),
    )
    terms = tuple(term for term in dataset.design.terms if term.inputs[0] < len(dataset.inputs))
    values, rows = dataset.target.values, dataset.design.rows
    design = predictors.design([*columns, *usable], terms, values, rows=rows)
    readouts = _readouts(dataset, settings, given.log_target, progress)
    return Start(Choices.of(given), settings, dataset, predictors, design, readouts, leaks)


def _features_without(leaks: list[str], dataset: Dataset, settings: Settings) -> tuple[str, ...]:
    """With those whose place a curve has taken."""
    curved = (spec.curved_column for spec in read_specs(dataset.table, settings.terms))
    kept = {*dataset.predictors.features, *curved} - {*leaks}
    return tuple(spec.name for spec in dataset.inputs if spec.name in kept)


def _references(dataset: Dataset, settings: Settings) -> tuple[tuple[str, str], ...]:
    """A penalty draws the other levels toward the reference, so that should be a common one."""
    given = {dataset.table.column(name).name for name, _ in settings.reference}
    commonest = [
        (spec.name, spec.level_name(int(np.argmax(spec.fill))))
        for spec in dataset.inputs
        if isinstance(spec, CategoryInput) and spec.name not in given and len(spec.levels) > 2
        if spec.fill and spec.fill[0] < max(spec.fill) / 2
    ]
    return (*settings.reference, *commonest)


def _unused_dates(dataset: Dataset) -> list[Column]:
    dates = []
    for column in dataset.table.columns:
        if column.left_out == DATES and column.name not in dataset.predictors.names:
            # Dates that cannot be read were not asked for, so they are no fault.
            with suppress(GdvizError):
                dates.append(as_feature(column, dataset.target.name))
    return dates


def _readouts(
    dataset: Dataset, settings: Settings, asked: bool, progress: Progress
) -> list[Readout]:
    training = dataset.training
    is_narrow = training.target_deviation < _NARROW * training.summary.mean[-1]
    if not asked and (is_narrow or settings.delta or why_no_logarithm(dataset.target)):
        return [dataset.readout]
    of_log = replace(dataset.readout, log_factor=1.0)
    if asked or dataset.target.delta:
        of_log = prepare(dataset.table, settings.changed(log_target=True), progress).readout
    return [of_log] if asked else [dataset.readout, of_log]
