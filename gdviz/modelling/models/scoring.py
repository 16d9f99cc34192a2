"""Scoring a file: a prediction for each of its rows, beside the cells as they were written."""

from __future__ import annotations

import io
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np
from msgspec.structs import replace as replace_fields
from numpy.typing import NDArray

from gdviz.core.arrays import Matrix, Vector
from gdviz.modelling.families.classifier import Classifier
from gdviz.modelling.families.link import PREDICTED_CLASS, PREDICTION
from gdviz.modelling.models.errors_table import metrics_text
from gdviz.modelling.models.explaining.contributions import named_contributions
from gdviz.modelling.models.model import Model
from gdviz.modelling.models.running_errors import Metrics, RunningErrors
from gdviz.modelling.models.unscored import Unscored
from gdviz.support.files import PathLike
from gdviz.support.progress import Progress, silent
from gdviz.support.tally import Tally, added_up
from gdviz.support.words import counted
from gdviz.tables.frames import NO_OPTIONS, as_text
from gdviz.tables.kinds.columns import known_blanks, without_values
from gdviz.tables.kinds.spellings import level_spellings
from gdviz.tables.kinds.units import convert, convertible
from gdviz.tables.names import unused_name
from gdviz.tables.options import Kind, ReadOptions
from gdviz.tables.table import Table

if TYPE_CHECKING:
    import polars as pl

_CELLS_PER_WRITE = 2**19
_FORMULA = r"^(?:[\t\r]|\s*[=+@-])"
_SIGNED_NUMBER = (
    r"^\s*[+-](?:-*|(?i:inf|infinity)"
    r"|\p{Sc}? ?[.,]?\d[\d.,'’\p{Zs}]*(?:[eEdD][+-]?\d+)? ?[%°²³/\p{Sc}\p{L}]*)\s*$"
)
"""Such as -5, +3.2e-4, -1,5 %, -$5 or -40 °C, or the dashes that stand for a blank."""


class Extras(NamedTuple):
    """What to write beside the predictions."""

    interval: float | None = None
    """The share of new rows that it is to hold."""
    contributions: bool = False


NO_EXTRAS = Extras()


@dataclass(frozen=True, eq=False)
class Batch:
    """Some rows of a file."""

    outputs: dict[str, NDArray[Any]]
    """By the name of its column. NaN, or None for a label, where a row cannot be scored."""
    cells: pl.DataFrame
    read_as: ReadOptions | None
    """How the cells, which are text, were read. None if the file gave them types."""

    @cached_property
    def columns(self) -> list[pl.Series]:
        import polars as pl

        return [
            pl.Series(name, values.tolist(), pl.String)
            if values.dtype == object
            else pl.Series(name, values, nan_to_null=True)
            for name, values in self.outputs.items()
        ]

    def write(self, stream: BinaryIO, with_names: bool) -> None:
        """UTF-8 CSV of the input's columns and the outputs."""
        import polars as pl

        def write_rows(rows: pl.DataFrame) -> None:
            # Through the stream's own write, so that a full disk is an ordinary OSError.
            rows.write_csv(block := io.BytesIO(), include_header=False)
            stream.write(block.getbuffer())

        columns, (height, width) = [], self.cells.shape
        # Short columns are checked end to end, since a call of polars costs as much as their cells.
        at_once, written = _CELLS_PER_WRITE // (height + 1) + 1, self.cells.get_columns()
        for start in range(0, width, at_once):
            some = written[start : start + at_once]
            checked = _guarded(pl.concat([as_text(cells) for cells in some], rechunk=True))
            columns += [checked.slice(i * height, height).alias(c.name) for i, c in enumerate(some)]
        columns += [_guarded(c) if c.dtype == pl.String else c for c in self.columns]
        frame = pl.DataFrame(columns)
        if with_names:
            write_rows(_guarded(pl.Series(frame.columns)).to_frame().transpose())
        step = _CELLS_PER_WRITE // frame.width
        for start in range(0, frame.height, step):
            write_rows(frame.slice(start, step))


def _guarded(texts: pl.Series) -> pl.Series:
    """An apostrophe before each cell that a spreadsheet would take for a formula."""
    # polars takes a name such as ^a$ for a pattern.
    cells = texts.alias("cells")
    suspect = cells.str.contains(_FORMULA)
    if not suspect.any():
        return texts
    formula = (suspect & ~cells.str.contains(_SIGNED_NUMBER)).fill_null(False)
    return ("'" + cells).zip_with(formula, cells).alias(texts.name) if formula.any() else texts


class Scored:
    """A file that is scored as it is read. What is said of it is known once all of it has been."""

    def __init__(
        self, model: Model, path: PathLike, options: ReadOptions, progress: Progress, extras: Extras
    ) -> None:
        self.model, self._path, self._options = model, path, options
        self._progress, self._extras = progress, extras
        self._totals: _Totals | None = None

    def batches(self) -> Iterator[Batch]:
        """At least one. Each call reads the file again."""
        from gdviz.tables.reading import read_in_batches

        def progress(_: str, share: float) -> None:
            self._progress("Scoring", share)

        totals, reader = (
            _Totals(self.model),
            partial(read_in_batches, self._path, progress=progress),
        )
        for table, cells in self.model.scorer.read(reader, self._options):
            yield self._batch(table, cells, totals)
            del table, cells
        self._totals = totals

    def write(self, stream: BinaryIO) -> None:
        for index, batch in enumerate(self.batches()):
            batch.write(stream, with_names=not index)

    @property
    def unscored(self) -> Unscored:
        return self._finished().unscored

    @property
    def notes(self) -> tuple[str, ...]:
        totals = self._finished()
        on_rows = [*totals.unscored.notes, *totals.on_scores, *totals.on_reading]
        return tuple(map(str, [*on_rows, *_about(self.model), *totals.on_names]))

    @property
    def metrics(self) -> Metrics:
        """Empty unless the file holds the target."""
        return self._finished().errors.metrics

    @property
    def errors(self) -> str:
        """A sentence or two with the metrics, the rows that they are of, and the baseline's."""
        totals, model = self._finished(), self.model
        if not totals.errors.rows:
            return totals.why_no_errors
        rows = f"the {counted(totals.errors.rows, 'row')} of {totals.name}"
        if totals.errors.rows < totals.unscored.rows:
            rows += f" with a prediction and a known {model.target}"
        errors = f"Errors on {rows}: {metrics_text(model, self.metrics)}."
        if totals.guessing.rows:
            baseline = metrics_text(model, totals.guessing.metrics)
            errors += f" Guessing the training {model.family.guess} gives {baseline}."
        return errors

    def _finished(self) -> _Totals:
        if self._totals is None:
            deque(self.batches(), maxlen=0)
        assert self._totals is not None
        return self._totals

    def _batch(self, table: Table, cells: pl.DataFrame, totals: _Totals) -> Batch:
        model, extras = self.model, self._extras
        scores = totals.score(table)
        outputs = model.link.evaluate(scores)
        if extras.interval is not None:
            bounds = model.interval_of(outputs[PREDICTION], extras.interval)
            outputs["lower"], outputs["upper"] = bounds
        if extras.contributions:
            parts = named_contributions(model, table, scores)
            outputs |= {f"contribution_{name}": values for name, values in parts.items()}
        for name in [name for name in outputs if name in cells.columns]:
            renamed = unused_name(name, {*cells.columns})
            cells = cells.rename({name: renamed})
            totals.on_names[f"The file's own column {name} is written as {renamed}."] = None
        read_as = table.decided if table.decided.separator or table.decided.sheet else None
        return Batch(outputs, cells, read_as)


def score_file(
    model: Model,
    path: PathLike,
    options: ReadOptions = NO_OPTIONS,
    progress: Progress = silent,
    extras: Extras = NO_EXTRAS,
) -> Scored:
    if extras.interval is not None:
        model.require_interval(extras.interval)
    target: tuple[str, Kind] = (model.target, "category" if model.classes else "number")
    options = replace_fields(model.scorer.reading_options(options), kinds=(*options.kinds, target))
    return Scored(model, path, options, progress, extras)


class _Totals:
    """The notes and the errors of the batches so far."""

    def __init__(self, model: Model) -> None:
        self._model, self.name, self.why_no_errors = model, "", ""
        self.unscored, self.on_names = Unscored(), dict[str, None]()
        self.on_scores, self.on_reading = list[str](), list[str]()
        self.errors, self.guessing = (RunningErrors(model.settings.intercept) for _ in range(2))

    def score(self, table: Table) -> Matrix:
        scores, filled = self._model.scorer.score(table, self.unscored)
        self.on_scores = added_up([*self.on_scores, *filled, *_held_at_limits(self._model, scores)])
        self.name, self.on_reading = table.name, added_up([*self.on_reading, *table.notes])
        if (actual := self._actual(table)) is not None:
            both = ~np.isnan(actual) & ~np.isnan(np.atleast_2d(scores)[0])
            if both.any():
                self._measure(scores[..., both], actual[both])
        return scores

    def _measure(self, scores: Matrix, actual: Vector) -> None:
        model, intercept = self._model, self._model.settings.intercept
        odds = Classifier.log_odds(scores) if len(model.classes or ()) == 2 else None
        self.errors.add(model.readout.measure(scores, actual, intercept), actual, odds)
        if (mean := model.target_mean) is not None:
            guessed = model.readout.measure_baseline(mean, actual, intercept)
            self.guessing.add(guessed, actual, None if odds is None else np.zeros_like(odds))

    def _actual(self, table: Table) -> Vector | None:
        model = self._model
        column = table.find(model.target)
        if column is None or any(column is table.find(spec.name) for spec in model.inputs):
            return None
        if model.classes:
            codes = {name: float(code) for code, name in enumerate(model.classes)}
            classes = [*level_spellings([*column.levels], (), model.classes), None]
            return np.array([codes.get(name or "", np.nan) for name in classes])[column.codes]
        actual = without_values(column.numbers, known_blanks(model.target_codes, table.options))
        if not ((unit := model.target_unit) and column.unit):
            return actual
        if convertible(column.unit, unit):
            return convert(actual, column.unit, unit)
        self.why_no_errors = (
            f"There are no errors to give: {model.target} is in {column.unit}, not {unit}."
        )
        return None


def _held_at_limits(model: Model, scores: Vector) -> list[str]:
    def say(side: str, limit: float, count: int) -> str:
        return f"{counted(count, 'prediction')} stopped at the model's {side} limit, {limit:,.12g}."

    if not (limits := model.settings.limits):
        return []
    predictions = model.link(scores)
    return [
        Tally(count, partial(say, side, limit))
        for side, limit in zip(("lower", "upper"), limits, strict=True)
        if (count := int((predictions == limit).sum()))
    ]


def _about(model: Model) -> list[str]:
    meaning = f"Each prediction is {model.meaning}." if model.meaning != model.target else ""
    rule = ""
    if model.classes and (threshold := model.settings.threshold) is not None:
        rule = f"{PREDICTED_CLASS} is {model.classes[1]} from {threshold:.12g} up."
    return [note for note in (meaning, rule, model.caution) if note]
