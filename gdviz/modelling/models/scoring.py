"""Scoring a file: a prediction for each of its rows, beside the cells as they were written."""

from __future__ import annotations

import io
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np
from msgspec.structs import replace as replace_fields
from numpy.typing import NDArray

from gdviz.core.arrays import Vector
from gdviz.modelling.families.link import PREDICTED_CLASS, PREDICTION
from gdviz.modelling.models.errors_table import metrics_text
from gdviz.modelling.models.explaining.contributions import named_contributions
from gdviz.modelling.models.model import Model
from gdviz.support.files import PathLike
from gdviz.support.progress import Progress, silent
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
class Scored:
    model: Model
    outputs: dict[str, NDArray[Any]]
    """By the name of its column. NaN, or None for a label, where a row cannot be scored."""
    notes: tuple[str, ...]
    metrics: dict[str, float]
    """Empty unless the file holds the target."""
    errors: str
    """A sentence or two with the metrics, the rows that they are of, and the baseline's."""
    cells: pl.DataFrame
    read_as: ReadOptions | None
    """How the cells, which are text, were read. None if the file gave them types."""

    @property
    def predictions(self) -> NDArray[Any]:
        return self.outputs[PREDICTION]

    @cached_property
    def columns(self) -> list[pl.Series]:
        import polars as pl

        return [
            pl.Series(name, values.tolist(), pl.String)
            if values.dtype == object
            else pl.Series(name, values, nan_to_null=True)
            for name, values in self.outputs.items()
        ]

    def write(self, stream: BinaryIO, progress: Progress = silent) -> None:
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
            progress("Checking cells", start / width)
            some = written[start : start + at_once]
            checked = _guarded(pl.concat([as_text(cells) for cells in some], rechunk=True))
            columns += [checked.slice(i * height, height).alias(c.name) for i, c in enumerate(some)]
        columns += [_guarded(c) if c.dtype == pl.String else c for c in self.columns]
        frame = pl.DataFrame(columns)
        write_rows(_guarded(pl.Series(frame.columns)).to_frame().transpose())
        step = _CELLS_PER_WRITE // frame.width
        for start in range(0, frame.height, step):
            progress("Writing", start / frame.height)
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


def score_file(
    model: Model,
    path: PathLike,
    options: ReadOptions = NO_OPTIONS,
    progress: Progress = silent,
    extras: Extras = NO_EXTRAS,
) -> Scored:
    from gdviz.tables.reading import read_for_scoring

    if extras.interval is not None:
        model.require_interval(extras.interval)
    target: tuple[str, Kind] = (model.target, "category" if model.classes else "number")
    options = replace_fields(model.scorer.reading_options(options), kinds=(*options.kinds, target))
    table, cells = model.scorer.read(partial(read_for_scoring, path, progress=progress), options)
    scores, unscored = model.scorer.score(table, progress)
    notes = [*unscored, *_held_at_limits(model, scores), *table.notes, *_about(model)]
    outputs = model.link.evaluate(scores)
    if extras.interval is not None:
        outputs["lower"], outputs["upper"] = model.interval_of(outputs[PREDICTION], extras.interval)
    if extras.contributions:
        parts = named_contributions(model, table, scores, progress)
        outputs |= {f"contribution_{name}": values for name, values in parts.items()}
    for name in [name for name in outputs if name in cells.columns]:
        renamed = unused_name(name, {*cells.columns})
        cells = cells.rename({name: renamed})
        notes.append(f"The file's own column {name} is written as {renamed}.")
    metrics, errors = _errors(model, table, scores)
    read_as = table.decided if table.decided.separator or table.decided.sheet else None
    return Scored(model, outputs, tuple(notes), metrics, errors, cells, read_as)


def _held_at_limits(model: Model, scores: Vector) -> list[str]:
    if not (limits := model.settings.limits):
        return []
    predictions = model.link(scores)
    return [
        f"{counted(count, 'prediction')} stopped at the model's {side} limit, {limit:,.12g}."
        for side, limit in zip(("lower", "upper"), limits, strict=True)
        if (count := int((predictions == limit).sum()))
    ]


def _about(model: Model) -> list[str]:
    meaning = f"Each prediction is {model.meaning}." if model.meaning != model.target else ""
    rule = ""
    if model.classes and (threshold := model.settings.threshold) is not None:
        rule = f"{PREDICTED_CLASS} is {model.classes[1]} from {threshold:.12g} up."
    return [note for note in (meaning, rule, model.caution) if note]


def _errors(model: Model, table: Table, scores: Vector) -> tuple[dict[str, float], str]:
    column = table.find(model.target)
    if column is None or any(column is table.find(spec.name) for spec in model.inputs):
        return {}, ""
    blanks = known_blanks(model.target_codes, table.options)
    actual, unit = without_values(column.numbers, blanks), model.target_unit
    if unit and column.unit:
        if not convertible(column.unit, unit):
            return (
                {},
                f"There are no errors to give: {model.target} is in {column.unit}, not {unit}.",
            )
        actual = convert(actual, column.unit, unit)
    if model.classes:
        codes = {name: float(code) for code, name in enumerate(model.classes)}
        classes = [*level_spellings([*column.levels], (), model.classes), None]
        actual = np.array([codes.get(name or "", np.nan) for name in classes])[column.codes]
    both = ~np.isnan(actual) & ~np.isnan(np.atleast_2d(scores)[0])
    if not both.any():
        return {}, ""
    actual = actual[both]
    family, intercept = model.family, model.settings.intercept
    metrics = model.readout.measure(scores[..., both], actual, intercept)
    rows = f"the {counted(len(actual), 'row')} of {table.name}"
    if not both.all():
        rows += f" with a prediction and a known {model.target}"
    errors = f"Errors on {rows}: {metrics_text(model, metrics)}."
    if (mean := model.target_mean) is not None:
        baseline = metrics_text(model, model.readout.measure_baseline(mean, actual, intercept))
        errors += f" Guessing the training {family.guess} gives {baseline}."
    return metrics, errors
