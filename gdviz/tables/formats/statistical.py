"""SPSS and Stata files, with their value labels."""

import re

import polars as pl

from gdviz.support.progress import Progress
from gdviz.support.words import listed
from gdviz.tables.formats.readstat import Labels, read_stat
from gdviz.tables.formats.sources import ByteSource
from gdviz.tables.kinds.columns import spell
from gdviz.tables.names import ColumnSpec, Expected, column_specs
from gdviz.tables.options import ReadOptions

_SPSS = rb"\$FL[23]@"
# Before release 117, a Stata file starts with its release, its byte order and a 1.
_STATA = rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"


def is_statistical(start: bytes) -> bool:
    return bool(re.match(_SPSS + b"|" + _STATA, start))


def statistical_frame(
    source: ByteSource,
    options: ReadOptions,
    expected: Expected | None,
    notes: list[str],
    progress: Progress,
) -> pl.DataFrame:
    data = source.start(-1)
    reader = "read_sav" if re.match(_SPSS, data) else "read_dta"
    frame, labels = read_stat(data, source.name, reader, options.encoding, progress)
    specs = column_specs(frame.columns, options, expected)
    labelled = [
        _labelled(cells, labels[cells.name])
        for cells, spec in zip(frame, specs, strict=True)
        if _wants_labels(cells, labels.get(cells.name, {}), spec)
    ]
    if labelled and expected is None:
        notes.append(
            f"The codes in {listed([cells.name for cells in labelled], most=5)} were read as their "
            "labels. To use a column's codes, set its kind to number."
        )
    return frame.with_columns(labelled)


def _wants_labels(cells: pl.Series, labels: Labels, spec: ColumnSpec) -> bool:
    """A scale with labels at its ends alone, or an age with one for 99, stays a number."""
    if not labels or spec.kind not in (None, "category"):
        return False
    if spec.levels is not None:
        # The model may have been trained on the codes.
        return not set(spec.levels).isdisjoint(label.strip() for label in labels.values())
    return spec.kind == "category" or all(code in labels for code in cells.drop_nulls().unique())


def _labelled(cells: pl.Series, labels: Labels) -> pl.Series:
    codes = cells.drop_nulls().unique()
    levels = [labels.get(x) or (spell(x) if isinstance(x, float) else str(x)) for x in codes]
    return cells.replace_strict(codes, levels, default=None, return_dtype=pl.String).cast(
        pl.Categorical
    )
