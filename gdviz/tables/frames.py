"""Tables from data that is already in memory. Numbers are neither copied nor need polars."""

from __future__ import annotations

import sys
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from functools import cache, partial
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress, silent
from gdviz.support.scratch import ScratchFile
from gdviz.support.tally import Tally
from gdviz.support.words import counted, listed
from gdviz.tables.disk_series import DiskSeries, as_series, pieces_of
from gdviz.tables.kinds import columns
from gdviz.tables.kinds.conversion import in_percent
from gdviz.tables.kinds.missing_codes import notes_on_codes
from gdviz.tables.kinds.spellings import PANDAS_BLANKS, level_spellings, quoted
from gdviz.tables.kinds.units import DURATION_UNITS, convert, convertible, unit_of_seconds
from gdviz.tables.names import ColumnSpec, Expected, column_specs, distinct_names, folded
from gdviz.tables.options import ReadOptions
from gdviz.tables.renaming import in_file_names, renamed
from gdviz.tables.table import Column, Table

if TYPE_CHECKING:
    import polars as pl

    Cells = NDArray[Any] | pl.Series

NO_OPTIONS = ReadOptions()
_FLOAT = np.dtype(np.float64)
_MANY_ROWS, _THREADS = 100_000, 2


def from_data(
    data: object,
    options: ReadOptions = NO_OPTIONS,
    expected: Expected | None = None,
    progress: Progress = silent,
    via_pandas: bool = False,
    first_row: int = 0,
    file: ScratchFile | None = None,
) -> Table:
    """A table of a polars or pandas DataFrame, or of a mapping of names to arrays or scalars.

    `via_pandas` says that pandas once held the data, and so may have blanked some levels
    or dropped a percent format. Notes count rows from `first_row`. Any `file` takes the cells.
    """
    rename, (options, expected) = options.rename, in_file_names(options, expected)
    labels, cells = split_columns(data, expected)
    if not cells:
        raise GdvizError("The data has no columns. Give at least one.")
    notes: list[str] = []
    names = distinct_names([str(label).strip() for label in labels], notes)
    cells = _equally_long(names, cells)
    typed: list[Column] = []
    unread: set[int] = set()
    holders = data.values() if isinstance(data, Mapping) else [data] * len(cells)
    specs = column_specs(names, options, expected)
    all_text = cache(partial(_was_read_as_text, specs, cells))
    rows = len(cells[0])

    def typed_column(spec: ColumnSpec, values: Cells, holder: object) -> tuple[Column, list[str]]:
        notes: list[str] = []
        if expected is not None and spec.kind is None:
            return columns.unread_column(spec.name), notes
        if spec.kind is None and _are_digits_as_text(values) and not all_text():
            notes.append(columns.note_on_digits(spec.name))
            spec = spec._replace(kind="category")
        column = _column(spec, values, options, notes, unread, first_row)
        through_pandas = expected is not None and (via_pandas or _is_pandas(holder))
        quantity = spec.quantity
        if through_pandas and spec.levels and column.missing:
            column = _with_blanked_level(column, values, spec.levels, notes, unread)
        if through_pandas and quantity and quantity.unit == "%" and _numbers(values) is not None:
            column = replace(column, numbers=in_percent(spec.name, quantity, column.numbers, notes))
        return column.stored(file), notes

    with ThreadPoolExecutor(_THREADS) as pool:
        each = pool.map if rows > _MANY_ROWS and file is None else map
        for column, own_notes in each(typed_column, specs, cells, holders):
            progress("Typing columns", len(typed) / len(names))
            typed.append(column)
            notes += own_notes
    table = Table(
        "the data",
        rows,
        columns.settle_identifiers(typed),
        (*notes, *notes_on_codes(typed)),
        options=options,
        decided=options,
        unread_rows=np.array(sorted(unread), np.intp),
    )
    return renamed(table, rename, strict=expected is None)


def bare_numbers(data: object, names: Collection[str]) -> tuple[NDArray[Any], ...] | None:
    """The named columns, unchecked, if all are there under these very names as flat numbers."""
    labels, cells = split_columns(data, names)
    by_name = dict(zip(labels, cells, strict=True))
    if len(by_name) < len(labels) or len({values.shape for values in cells}) != 1:
        return None
    found = []
    for name in names:
        values = by_name.get(name)
        if not isinstance(values, np.ndarray) or values.dtype.kind not in "fiu":
            return None
        found.append(np.array(values, _FLOAT, copy=None, ndmin=1))
    return tuple(found)


def as_polars(data: object, table: Table) -> pl.DataFrame:
    """The data's cells in types that Parquet holds, and that give the same `table` again."""
    import polars as pl

    def series(cells: Cells, column: Column) -> pl.Series:
        if not isinstance(cells, np.ndarray):
            return as_text(cells) if cells.dtype.is_object() or cells.dtype.is_nested() else cells
        if cells.dtype.kind == "b" and column.kind == "category":
            return _series(cells).cast(pl.Categorical)
        numbers = None if column.kind in ("date", "text") else _numbers(cells)
        return _series(cells) if numbers is None else pl.Series(numbers)

    names = [column.name_in_file for column in table.columns]
    cells = _equally_long(names, split_columns(data)[1])
    return pl.DataFrame(dict(zip(names, map(series, cells, table.columns), strict=True)))


def as_category(column: Column) -> Column:
    """Any column as a category. Numbers are spelled `1`, `2.5`."""
    if column.kind == "category":
        return column
    if column.texts is None:
        return columns.numbers_as_category(column.name, column.numbers)
    from gdviz.tables.kinds.inference import codes_of, distinct_cells

    distinct = distinct_cells(column.texts)
    return columns.category_column(
        column.name, codes_of(column.texts, distinct), distinct.to_list()
    )


def _is(data: object, library: str, class_name: str) -> bool:
    """An `isinstance` that does not import the library."""
    return isinstance(data, getattr(sys.modules.get(library), class_name, ()))


def _is_pandas(data: object) -> bool:
    return any(_is(data, "pandas", name) for name in ("DataFrame", "Series", "Categorical"))


def _are_digits_as_text(cells: Cells) -> bool:
    """They could have been stored as numbers, so they are codes, unless they vary like amounts."""
    if _holds_numbers(cells):
        return False
    import polars as pl

    if isinstance(cells, DiskSeries) and cells.dtype == pl.String:
        if not all(piece.str.contains("^[0-9]+$").all() for piece in cells.pieces()):
            return False
        cells = cells.sample()
    if isinstance(cells, np.ndarray):
        first = next(filter(None, map(_spelled, cells)), "")
        cells = _series(cells if first.isdigit() else cells[:0])
    if cells.dtype != pl.String or (texts := cells.drop_nulls()).is_empty():
        return False
    if not all(part.str.contains("^[0-9]+$").all() for part in (texts.head(20), texts)):
        return False
    one_width = texts.str.len_bytes().n_unique() == 1
    # 20240131 is a date.
    if one_width and texts.str.contains(r"^(?:19|20)\d\d[01]\d[0-3]\d$").all():
        return False
    return one_width or not columns.hardly_repeats(texts.n_unique(), len(texts))


def _was_read_as_text(specs: list[ColumnSpec], cells: list[Cells]) -> bool:
    """As by the csv module, in which case the types say nothing."""
    from gdviz.tables.kinds.inference import may_be_numbers

    if any(map(_holds_numbers, cells)):
        return False
    texts = (as_text(_series(each)) for each in cells)
    return sum(map(may_be_numbers, specs, (next(iter(pieces_of(each))) for each in texts))) > 1


def _with_blanked_level(
    column: Column, cells: Cells, known: tuple[str, ...], notes: list[str], unread: set[int]
) -> Column:
    """Give back a model's level, such as `None`, that pandas reads as missing."""
    lost = [level for level in known if level in PANDAS_BLANKS]
    # If such a level is still in the column, pandas was told to keep them.
    if not lost or set(lost) & set(column.levels):
        return column
    nulls = as_text(_series(cells)).is_null().to_numpy()
    if not nulls.any():
        return column
    is_plain = len(lost) == 1 and "" not in known
    outcome = (
        "The model has no missing level, so that level was used."
        if is_plain
        else "The model tells them apart, so those rows get no prediction. Read the file with "
        "keep_default_na=False, or give its path."
    )
    cause = f"and pandas reads {listed([*map(quoted, lost)])} as one. {outcome}"
    name = column.name
    notes.append(Tally(int(nulls.sum()), lambda n: f"{name} has {counted(n, 'blank')}, {cause}"))
    if is_plain:
        codes = np.where(nulls, len(column.levels), column.codes)
        return columns.category_column(column.name, codes, [*column.levels, *lost])
    unread.update(np.flatnonzero(nulls).tolist())
    return column


def split_columns(
    data: Any, wanted: Collection[str] | None = None
) -> tuple[list[object], list[Cells]]:
    """The labels and the cells. Columns that are not `wanted` may be placeholders."""
    if _is(data, "pandas", "Series"):
        data = data.to_dict()
    if isinstance(data, Mapping):
        return list(data), [_cells(name, values) for name, values in data.items()]
    if _is(data, "polars", "DataFrame"):
        return data.columns, [_polars_cells(series) for series in data.get_columns()]
    if _is(data, "pandas", "DataFrame"):
        labels = [
            " ".join(map(str, x)) if isinstance(x, tuple) else x for x in data.columns.tolist()
        ]
        # One view of a wide frame costs far less than a Series for each column.
        if data.shape[1] > 50 and len(data) < 5_000 and (data.dtypes == _FLOAT).all():
            return labels, list(data.to_numpy().T)
        # Converting Python's strings is slow, so unused columns get a placeholder.
        known = None if wanted is None else set(map(folded, wanted))
        names = map(folded, distinct_names([str(label).strip() for label in labels], []))
        return labels, [
            _pandas_cells(series) if known is None or name in known else np.zeros(len(series), bool)
            for name, (_, series) in zip(names, data.items(), strict=True)
        ]
    raise GdvizError(
        f"Cannot read data of type {type(data).__name__}. Give a path, a polars or pandas "
        "DataFrame, or a mapping of column names to arrays."
    )


def _cells(name: object, values: Any) -> Cells:
    if isinstance(values, DiskSeries):
        return as_series(values)
    if type(values) is not np.ndarray:
        if _is(values, "polars", "Series"):
            return _polars_cells(values)
        if _is(values, "pandas", "Series") or _is(values, "pandas", "Categorical"):
            return _pandas_cells(sys.modules["pandas"].Series(values))
        if isinstance(values, np.ma.MaskedArray):
            values = values.tolist()
        try:
            array = np.asarray(values)
        except ValueError:
            array = np.empty((2, 2))
        # A NumPy string array would turn NaN into "nan", and pad each word to the longest.
        values = np.array(values, object) if array.dtype.kind in "US" else array
    if values.ndim == 2 and values.shape[1] == 1:
        return _cells(name, values[:, 0])
    if values.ndim > 1 or values.dtype.kind in "cV":
        raise GdvizError(f"Column {name} is not a flat list of values. Give one value per row.")
    return np.asarray(values)


def _polars_cells(series: pl.Series) -> Cells:
    # polars takes a name such as ^a$ for a pattern.
    return series.to_numpy() if series.dtype.is_float() else series.alias("")


def _pandas_cells(series: Any) -> Cells:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiubMm":
        return np.asarray(series.to_numpy())
    if series.dtype.kind in "fiu":
        return np.asarray(series.to_numpy(_FLOAT, na_value=np.nan))
    import polars as pl

    if series.dtype.kind == "M" and not series.dtype.name.startswith(("date32", "date64")):
        return np.asarray(series.dt.tz_localize(None).to_numpy("datetime64[us]"))
    if getattr(series.dtype, "storage", None) == "pyarrow":
        return _polars_cells(pl.Series(series))
    if series.dtype.name == "category":
        levels = pl.Series([*map(_spelled, series.cat.categories.tolist()), None], dtype=pl.String)
        return levels.cast(pl.Categorical).gather(series.cat.codes.to_numpy())
    try:
        codes, distinct = series.factorize()
    except TypeError:
        codes, distinct = series.map(str, na_action="ignore").factorize()
    values = np.fromiter([*distinct, None], object) if series.dtype == object else None
    if values is not None and (numbers := _numbers(values)) is not None:
        return np.asarray(numbers[codes])
    spellings = pl.Series([*map(_spelled, distinct.tolist()), None], dtype=pl.String)
    return spellings.gather(codes)


def _equally_long(names: list[str], cells: list[Cells]) -> list[Cells]:
    """A scalar stands for the same value in every row."""
    shapes = [values.shape for values in cells]
    if shapes[0] and len(set(shapes)) == 1:
        return cells
    lengths = {shape[0]: name for name, shape in zip(names, shapes, strict=True) if shape}
    if len(lengths) > 1:
        sizes = [f"{name} has {counted(length, 'value')}" for length, name in lengths.items()]
        raise GdvizError(f"{sizes[0]} but {sizes[1]}. Give every column the same length.")
    rows = next(iter(lengths), 1)
    return [values if values.shape else np.full(rows, values) for values in cells]


def _spelled(value: object) -> str | None:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, float | np.floating):
        return columns.spell(float(value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return None if value is None or str(value) in ("<NA>", "NaT") else str(value)


def _column(
    spec: ColumnSpec,
    cells: Cells,
    options: ReadOptions,
    notes: list[str],
    unread: set[int],
    first_row: int,
) -> Column:
    name = spec.name
    numbers = None if spec.kind in ("date", "text") else _numbers(cells)
    if numbers is None:
        return _durations(spec, cells, notes) or _text_column(
            spec, _series(cells), options, notes, unread, first_row
        )
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "b" and spec.kind != "number":
        spellings = [str(bool(value)) if (cells == value).any() else None for value in (0, 1)]
        column = columns.category_column(name, cells.astype(np.int8), spellings)
    else:
        numbers = columns.without_values(numbers, columns.known_blanks(spec.codes, options))
        column = columns.column_of_numbers(spec, numbers, options, notes)
    if spec.kind != "category":
        return column
    column = as_category(column)
    return columns.category_column(
        name, column.codes, level_spellings([*column.levels], (), spec.levels)
    )


def _holds_numbers(cells: Cells) -> bool:
    if isinstance(cells, np.ndarray):
        return cells.dtype.kind in "fiub" or _numbers(cells) is not None
    return cells.dtype.is_numeric()


def _durations(spec: ColumnSpec, cells: Cells, notes: list[str]) -> Column | None:
    """None unless the cells are held as durations, and may be read as numbers of time."""
    if not isinstance(cells, np.ndarray) and cells.dtype.to_python() is timedelta:
        cells = cells.to_numpy()
    if not (isinstance(cells, np.ndarray) and cells.dtype.kind == "m"):
        return None
    seconds = cells / np.timedelta64(1, "s")
    unit = (spec.quantity.unit or "") if spec.quantity else unit_of_seconds(seconds)
    if spec.kind not in (None, "number") or not convertible(unit, "s"):
        return None
    if not spec.quantity:
        notes.append(f"{spec.name} holds durations, read in {DURATION_UNITS[unit]}.")
    column = columns.number_column(spec.name, convert(seconds, "s", unit), notes)
    return replace(column, unit=unit)


def _numbers(cells: Cells) -> NDArray[np.float64] | None:
    """The cells as floats, if they are held as numbers."""
    if isinstance(cells, DiskSeries) and cells.dtype.is_numeric():
        return cells.array((each.cast(float).to_numpy() for each in cells.pieces()), np.float64)
    if not isinstance(cells, np.ndarray):
        return cells.cast(float).to_numpy() if cells.dtype.is_numeric() else None
    if cells.dtype.kind == "O":
        kinds = set(map(type, cells)) - {type(None)}
        if (blank := type(getattr(sys.modules.get("pandas"), "NA", None))) in kinds:
            return _numbers(np.array([None if type(x) is blank else x for x in cells], object))
        if kinds & {bool, complex} or not all(issubclass(kind, Number) for kind in kinds):
            return None
    elif cells.dtype.kind not in "fiub":
        return None
    try:
        return cells.astype(_FLOAT, copy=False)
    except OverflowError:
        return None


def _text_column(
    spec: ColumnSpec,
    cells: pl.Series,
    options: ReadOptions,
    notes: list[str],
    unread: set[int],
    first_row: int,
) -> Column:
    import polars as pl

    from gdviz.tables.kinds.inference import ColumnTyper
    from gdviz.tables.kinds.number_parser import NumberParser

    if spec.kind is None and cells.dtype.is_temporal():
        spec = spec._replace(kind="date")
    elif spec.kind is None and cells.dtype in (pl.Categorical, pl.Enum):
        spec = spec._replace(kind="category")
    numbers = NumberParser(options, notes, first_row=first_row, unread_rows=unread)
    typer = ColumnTyper(options, notes, numbers)
    if (
        spec.kind == "category"
        and type(cells) is pl.Series
        and cells.dtype in (pl.Categorical, pl.Enum)
    ):
        return typer.categorical(spec, cells)
    return typer.column(spec, as_text(cells))


def _series(cells: Cells) -> pl.Series:
    import polars as pl

    if not isinstance(cells, np.ndarray):
        return cells
    if cells.dtype.kind == "m":
        return pl.Series(cells.astype("m8[us]"))
    if cells.dtype.kind == "M":
        return pl.Series(cells.astype("M8[D]" if cells.dtype == "M8[D]" else "M8[us]"))
    return pl.Series([_spelled(value) for value in cells.tolist()], dtype=pl.String)


def as_text(cells: pl.Series) -> pl.Series:
    import polars as pl

    if isinstance(cells, DiskSeries):
        return as_series(cells.mapped(as_text))
    try:
        return cells.cast(pl.String)
    except pl.exceptions.PolarsError:
        return pl.Series(cells.name, [_spelled(value) for value in cells.to_list()], pl.String)
