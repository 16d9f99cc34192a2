"""A DataFrame or a mapping, as labels and the cells of each column."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gdviz.support.errors import GdvizError
from gdviz.support.words import counted
from gdviz.tables.disk_series import DiskSeries, as_series
from gdviz.tables.frames.cells import as_numbers, spelled
from gdviz.tables.names import distinct_names, folded

if TYPE_CHECKING:
    import polars as pl

    from gdviz.tables.frames.cells import Cells

_FLOAT = np.dtype(np.float64)
_NUMPY_INTEGERS = {f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)}


def split_columns(
    data: Any, wanted: Collection[str] | None = None
) -> tuple[list[object], list[Cells]]:
    """The labels and the cells. Columns that are not `wanted` may be placeholders."""
    if _is(data, "pandas", "Series"):
        data = data.to_dict()
    if isinstance(data, Mapping):
        return list(data), [_cells(name, values) for name, values in data.items()]
    if _is(data, "polars", "DataFrame"):
        labels, found = (
            data.columns,
            _alike_in_polars(data) if is_short_and_wide(*data.shape) else {},
        )
        return labels, [
            found[at] if at in found else _polars_cells(data.to_series(at))
            for at in range(len(labels))
        ]
    if _is(data, "pandas", "DataFrame"):
        return _split_pandas(data, wanted)
    raise GdvizError(
        f"Cannot read data of type {type(data).__name__}. Give a path, a polars or pandas "
        "DataFrame, or a mapping of column names to arrays."
    )


def is_short_and_wide(rows: int, width: int) -> bool:
    """If so, a copy of all the columns costs far less than a call for each."""
    return width > 50 and 0 < rows < 5_000


def _split_pandas(data: Any, wanted: Collection[str] | None) -> tuple[list[object], list[Cells]]:
    labels = [" ".join(map(str, x)) if isinstance(x, tuple) else x for x in data.columns.tolist()]
    found = _alike_in_pandas(data) if is_short_and_wide(*data.shape) else {}
    if wanted is not None and len(found) < len(labels):
        # Converting Python's strings is slow, so unused columns get a placeholder.
        names, known = [str(label).strip() for label in labels], set(map(folded, wanted))
        unused = (at for at, x in enumerate(distinct_names(names, [])) if folded(x) not in known)
        found |= dict.fromkeys(unused, np.zeros(len(data), bool))
    if not found:
        return labels, [_pandas_cells(series) for _, series in data.items()]
    return labels, [
        found[at] if at in found else _pandas_cells(data.iloc[:, at]) for at in range(len(labels))
    ]


def _alike_in_pandas(data: Any) -> dict[int, Cells]:
    """By position, the columns of the commonest type, if that is of numbers."""
    dtype, positions = _commonest(data.dtypes.tolist())
    if not (isinstance(dtype, np.dtype) and dtype.kind in "fiu"):
        return {}
    alike = data if len(positions) == data.shape[1] else data.iloc[:, positions]
    return dict(zip(positions, alike.to_numpy().T, strict=True))


def _alike_in_polars(data: Any) -> dict[int, Cells]:
    """The same. Integers with blanks would lose digits as floats."""
    dtype, positions = _commonest([*map(type, data.dtypes)])
    if not (dtype.is_float() or dtype.__name__ in _NUMPY_INTEGERS):
        return {}
    block = (data if len(positions) == data.width else data[:, positions]).to_numpy().T
    exact = dtype.is_float() or block.dtype.kind != "f"
    return dict(zip(positions, block, strict=True)) if exact else {}


def _commonest(types: list[Any]) -> tuple[Any, list[int]]:
    [(commonest, _)] = Counter(types).most_common(1)
    return commonest, [at for at, each in enumerate(types) if each is commonest]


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


def equally_long(names: list[str], cells: list[Cells]) -> list[Cells]:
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


def is_pandas(data: object) -> bool:
    return any(_is(data, "pandas", name) for name in ("DataFrame", "Series", "Categorical"))


def _is(data: object, library: str, class_name: str) -> bool:
    """An `isinstance` that does not import the library."""
    return isinstance(data, getattr(sys.modules.get(library), class_name, ()))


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
        levels = pl.Series([*map(spelled, series.cat.categories.tolist()), None], dtype=pl.String)
        return levels.cast(pl.Categorical).gather(series.cat.codes.to_numpy())
    try:
        codes, distinct = series.factorize()
    except TypeError:
        codes, distinct = series.map(str, na_action="ignore").factorize()
    values = np.fromiter([*distinct, None], object) if series.dtype == object else None
    if values is not None and (numbers := as_numbers(values)) is not None:
        return np.asarray(numbers[codes])
    spellings = pl.Series([*map(spelled, distinct.tolist()), None], dtype=pl.String)
    return spellings.gather(codes)
