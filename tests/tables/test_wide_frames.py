"""A short, wide frame is typed all at once, and must get the columns that narrow ones get."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from gdviz.tables.frames import from_data
from gdviz.tables.options import ReadOptions

NAMES = ["id", "row", "zip", "Unnamed: 0", "order no", "userId", "__index_level_0__", "day"]
ODD_CELLS = [np.nan, np.inf, -9999, 999.9, -9.99, np.float32(-99.99), 9998, -200, 0]


def awkward_column(random, rows):
    values = [
        random.normal(size=rows) * 10.0 ** random.integers(-3, 9),
        random.integers(3, size=rows),
        np.arange(rows) + random.choice([1, 1000, 20240101]),
        np.full(rows, random.choice([0.0, 2.5])),
        -random.random(rows).round(2),
    ][random.integers(5)].astype(float)
    values[random.random(rows) < random.choice([0, 0, 0.2, 0.7])] = random.choice(ODD_CELLS)
    return values


def facts(column):
    cells = np.nan_to_num(column.numbers, nan=-1e300).tolist(), column.codes.tolist()
    codes = column.missing_codes, column.doubtful_codes
    return column.name, column.kind, column.missing, column.left_out, column.levels, codes, cells


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, dict])
@pytest.mark.parametrize("seed", range(12))
def test_a_wide_frame_has_the_columns_of_its_narrow_parts(library, seed):
    random = np.random.default_rng(seed)
    names = random.permutation([*NAMES, *(f"x{index}" for index in range(88))]).tolist()
    data = {name: awkward_column(random, 25) for name in names}
    if seed % 2:
        data = {name: np.nan_to_num(x, posinf=7).astype(int) for name, x in data.items()}
    data |= {"x1": ["a", "b", "c", "a", "b"] * 5, "x2": np.arange(25) > 9, "x3": np.arange(25) / 3}

    wide = from_data(library(data))
    parts = (
        from_data(library({x: data[x] for x in part})) for part in np.split(np.array(names), 8)
    )
    assert [*map(facts, wide.columns)] == [facts(c) for part in parts for c in part.columns]


def test_options_reach_the_columns_of_a_wide_frame():
    data = {f"x{index}": [1.5, 2.5, 7.25, 1.5] for index in range(60)}
    assert from_data(data, ReadOptions(missing_values=("7.25",))).column("x9").missing == 1
    table = from_data(data, ReadOptions(kinds=(("x9", "category"),)))
    assert table.column("x9").levels == ("1.5", "2.5", "7.25")


def test_long_integers_beside_a_blank_keep_their_digits_as_text():
    data = {f"x{index}": [2**60 + 1, 2, None] for index in range(60)}
    table = from_data(pl.DataFrame(data), ReadOptions(kinds=(("x0", "text"),)))
    assert table.column("x0").texts[0] == str(2**60 + 1)
