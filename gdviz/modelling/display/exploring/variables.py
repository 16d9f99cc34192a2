"""What can be plotted: any column as numbers, dates or levels, and a run's predictions."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from gdviz.core.arrays import Indices, Mask, Matrix, Vector
from gdviz.core.evaluation.metrics import likeliest
from gdviz.core.expressions.dates import written_date
from gdviz.core.expressions.table_tokens import MISSING_LEVEL
from gdviz.modelling.data.columns import target_column
from gdviz.modelling.data.dates import holds_dates, with_days
from gdviz.modelling.data.drawn_rows import drawn_part
from gdviz.modelling.data.kept_rows import kept_rows
from gdviz.modelling.display.fit_preview import table_rows_of
from gdviz.modelling.display.ticks import written_number
from gdviz.modelling.models.fitted import final_theta
from gdviz.modelling.runs.errors import readout_of
from gdviz.modelling.runs.run import FitRun
from gdviz.modelling.settings import Settings
from gdviz.support.caching import once_per_object
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.support.scratch import kept_like
from gdviz.tables.frames import as_category
from gdviz.tables.table import Column, Table

PREDICTION, RESIDUAL = "(prediction)", "(residual)"
LARGEST = 1e100
"""Beyond it a value is drawn at the edge, since its square must be finite."""

_MOST_WHOLE_LEVELS, _LEAST_ROWS_PER_LEVEL = 12, 8


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    kind: Literal["number", "date", "time", "whole", "label"]
    """`whole` is for a few whole numbers, such as a grade. Its levels are all of their range."""
    values: Vector
    """For every row of the table: a number, a day or a position in `levels`. NaN is a blank."""
    levels: tuple[str, ...] = ()
    of_the_run: bool = False

    @property
    def is_dated(self) -> bool:
        return self.kind in ("date", "time")

    def written(self, value: float) -> str:
        if np.isnan(value):
            return ""
        if self.levels:
            return self.levels[int(value)]
        return written_date(value, self.kind == "time") if self.is_dated else written_number(value)


class Predictions(NamedTuple):
    """At a run's end, for its training rows and then its held-out ones."""

    rows: Indices
    scores: Matrix
    predicted: Vector
    actual: Vector


@dataclass(frozen=True)
class Variables:
    """Those of a table, and of a run on it. Two are equal if they would give the same charts."""

    table: Table
    settings: Settings = field(compare=False)
    run: FitRun | None = None
    _filters: object = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_filters", (self.settings.where, self.settings.exclude_rows))

    @property
    def kept(self) -> Mask | None:
        """None if no row is left out."""
        return kept_rows(self.table, self.settings).mask

    @property
    def target(self) -> str:
        """Empty if none can be found."""
        try:
            return target_column(self.table, self.settings).name
        except GdvizError:
            return ""

    @property
    def names(self) -> list[str]:
        own = [column.name for column in self.table.columns]
        if self.run is None:
            return own
        one_score = self.run.problem.dataset.family.loss.score_count == 1
        added = [PREDICTION, RESIDUAL] if one_score else [PREDICTION]
        return [*own, *(name for name in added if name not in own)]

    def get(self, name: str, progress: Progress) -> Variable:
        if self.run and name in (PREDICTION, RESIDUAL) and self.table.find(name) is None:
            return run_variables(self.run, progress)[name]
        return variable_of(self.table.column(name))


def variable_of(column: Column) -> Variable:
    if column.missing == _length(column):
        raise GdvizError(f"{column.name} is blank in every row. Choose another column.")
    if holds_dates(column):
        days = with_days(column)
        return Variable(column.name, "time" if days.date_order == "time" else "date", days.numbers)
    if column.kind != "number":
        labels = column if column.kind == "category" else _as_labels(column)
        positions, blank = labels.codes.astype(float), (MISSING_LEVEL,) * bool(labels.missing)
        positions[labels.codes < 0] = len(labels.levels)
        return Variable(
            column.name, "label", kept_like(labels.codes, positions), (*labels.levels, *blank)
        )
    low, high, is_whole = _survey(column)
    if is_whole:
        levels = tuple(map(str, range(int(low), int(high) + 1)))
        return Variable(
            column.name, "whole", kept_like(column.numbers, column.numbers - low), levels
        )
    numbers = column.numbers.clip(-LARGEST, LARGEST) if max(-low, high) > LARGEST else None
    return Variable(column.name, "number", column.numbers if numbers is None else numbers)


@once_per_object
def run_variables(run: FitRun, progress: Progress) -> dict[str, Variable]:
    """At the run's end, in the target's own units. A row that it did not use is blank."""
    dataset, found = run.problem.dataset, predictions(run, progress)
    if dataset.family.loss.score_count > 1:
        classes = dataset.target.classes or ()
        chosen = _by_row(run, found.rows, found.predicted)
        return {PREDICTION: Variable(PREDICTION, "label", chosen, classes, of_the_run=True)}
    named = {PREDICTION: found.predicted, RESIDUAL: found.actual - found.predicted}
    return {name: run_variable(run, name, found.rows, values) for name, values in named.items()}


def run_variable(run: FitRun, name: str, rows: Indices, values: Vector) -> Variable:
    by_row = _by_row(run, rows, values.clip(-LARGEST, LARGEST))
    return Variable(name, "number", by_row, of_the_run=True)


def predictions(run: FitRun, progress: Progress) -> Predictions:
    dataset = run.problem.dataset
    designs = [drawn_part(x, dataset.table) for x in (dataset.design, dataset.held_out) if x]
    rows = np.concatenate([table_rows_of(design) for design in designs])
    with np.errstate(all="ignore"):
        weights = run.reference.weights(final_theta(run))
        readout = readout_of(dataset, dataset.design, weights)
        scores = np.concatenate([each.scores(weights, progress) for each in designs], axis=-1)
        predicted = likeliest(scores).astype(float) if scores.ndim > 1 else readout.formula(scores)
        return Predictions(rows, scores, predicted, readout.actual(dataset.design.target[rows]))


def _by_row(run: FitRun, rows: Indices, values: Vector) -> Vector:
    by_row = np.full(run.problem.dataset.table.rows, np.nan)
    by_row[rows] = values
    return kept_like(run.problem.dataset.design.target, by_row)


def _length(column: Column) -> int:
    if column.texts is not None:
        return len(column.texts)
    return len(column.numbers) + len(column.codes)


@once_per_object
def _as_labels(column: Column) -> Column:
    return as_category(column)


@once_per_object
def _survey(column: Column) -> tuple[float, float, bool]:
    """The least, the greatest, and whether the numbers are better drawn as levels."""
    numbers = column.numbers
    low, high = float(np.nanmin(numbers)), float(np.nanmax(numbers))
    most = min(_MOST_WHOLE_LEVELS, max((len(numbers) - column.missing) // _LEAST_ROWS_PER_LEVEL, 2))
    few = high - low < most and abs(high) < 1e15
    return low, high, few and not (np.floor(numbers) < numbers).any()
