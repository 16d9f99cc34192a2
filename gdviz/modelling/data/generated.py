"""Synthetic tables: a known function of x, with noise."""

from functools import lru_cache

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.expressions.parsing import parse_function
from gdviz.modelling.table_settings import Generator
from gdviz.support.errors import GdvizError
from gdviz.support.words import figure
from gdviz.tables.table import Column, Table

_LARGEST = 1e100


def true_values(generator: Generator, xs: Vector) -> Vector:
    """NaN where the function has none."""
    return np.broadcast_to(parse_function(generator.function)(xs), xs.shape)


# Cached, so that runs on one generator share a table, and with it their contours.
@lru_cache(16)
def generated_table(generator: Generator) -> Table:
    return sample_table(generator, 0)


def sample_table(generator: Generator, sample: int) -> Table:
    """Samples are independent. Each has a random x in each of `rows` equal stretches."""
    # Unlike default_rng's, RandomState's numbers are the same in every version of NumPy.
    random, rows = np.random.RandomState([generator.seed, sample]), generator.rows
    shares = (np.arange(rows) + random.uniform(size=rows)) / rows
    xs = generator.low + (generator.high - generator.low) * shares
    truth = true_values(generator, xs)
    if len(holes := xs[~(np.abs(truth) < _LARGEST)]):
        raise GdvizError(
            f"{generator.function} has no usable value at x = {figure(holes[0], 3)}. Change the "
            "function, or the range of x."
        )
    ys = truth + generator.noise * random.standard_normal(rows)
    note = (
        f"Synthetic data: y is {generator.function}, plus normal noise with a standard deviation "
        f"of {figure(generator.noise)}."
    )
    columns = Column("x", "number", 0, numbers=xs), Column("y", "number", 0, numbers=ys)
    return Table("synthetic", rows, columns, (note,))
