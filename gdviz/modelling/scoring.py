"""Scoring a file: a prediction for each of its rows, beside the cells as they were written."""

from __future__ import annotations

import io
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
from msgspec.structs import replace as replace_fields

from gdviz.core.arrays import Vector
from gdviz.core.metrics import measure
from gdviz.modelling.model import Model
from gdviz.support.files import PathLike
from gdviz.support.progress import Progress, silent
from gdviz.support.words import counted
from gdviz.tables.frames import NO_OPTIONS, as_text
from gdviz.tables.names import unused_name
from gdviz.tables.options import Kind, ReadOptions
from gdviz.tables.spellings import level_spellings
from gdviz.tables.table import Table

if TYPE_CHECKING:
    import polars as pl

_OUTPUT = "prediction"
_CELLS_PER_WRITE = 2**19


@dataclass(frozen=True, eq=False)
class Scored:
    predictions: Vector
    """NaN where a row cannot be scored."""
    notes: tuple[str, ...]
    metrics: dict[str, float]
    """Empty unless the file holds the target."""
    cells: pl.DataFrame

    def write(self, stream: BinaryIO, progress: Progress = silent) -> None:
        """UTF-8 CSV of the input's columns and the prediction."""
        import polars as pl

        frame = self.cells.with_columns(pl.Series(_OUTPUT, self.predictions, nan_to_null=True))
        step = _CELLS_PER_WRITE // frame.width
        for start in range(0, max(frame.height, 1), step):
            progress("Writing", start / max(frame.height, 1))
            # Through the stream's own write, so that a full disk is an ordinary OSError.
            block = io.BytesIO()
            frame.slice(start, step).write_csv(block, include_header=not start)
            stream.write(block.getbuffer())


def score_file(
    model: Model, path: PathLike, options: ReadOptions = NO_OPTIONS, progress: Progress = silent
) -> Scored:
    import polars as pl

    from gdviz.tables.reading import read_for_scoring

    target: tuple[str, Kind] = (model.target, "category" if model.classes else "number")
    options = replace_fields(model.reading_options(options), kinds=(*options.kinds, target))
    table, cells = read_for_scoring(path, options, model.expected, progress)
    scores, unscored = model.score(table, progress)
    notes = [*table.notes, *unscored]
    if _OUTPUT in cells.columns:
        renamed = unused_name(_OUTPUT, set(cells.columns))
        cells = cells.rename({_OUTPUT: renamed})
        notes.append(f"The file's own column {_OUTPUT} is written as {renamed}.")
    metrics = _metrics(model, table, scores, notes)
    return Scored(model.link(scores), tuple(notes), metrics, pl.DataFrame([*map(as_text, cells)]))


def _metrics(model: Model, table: Table, scores: Vector, notes: list[str]) -> dict[str, float]:
    column = table.find(model.target)
    if column is None or any(column is table.find(spec.name) for spec in model.inputs):
        return {}
    actual = column.numbers
    if model.classes:
        codes = {name: float(code) for code, name in enumerate(model.classes)}
        classes = [*level_spellings([*column.levels], (), model.classes), None]
        actual = np.array([codes.get(name or "", np.nan) for name in classes])[column.codes]
    both = ~np.isnan(actual) & ~np.isnan(scores)
    if not both.any():
        return {}
    if not both.all():
        rows = counted(int(both.sum()), "row")
        notes.append(f"The errors are those of the {rows} with a prediction and a known target.")
    return measure(scores[both], actual[both], bool(model.classes), model.settings.intercept)
