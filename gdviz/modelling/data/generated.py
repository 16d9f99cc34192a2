"""Synthetic tables: a known function of x, with noise."""

import threading
from functools import lru_cache
from weakref import WeakValueDictionary

import numpy as np
from cachetools import cached

from gdviz.core.arrays import Vector
from gdviz.core.expressions.parsing import parse_function
from gdviz.modelling.table_settings import Generator
from gdviz.support.words import figure
from gdviz.tables.table import Column, Table

_LARGEST = 1e100


def true_values(generator: Generator, xs: Vector) -> Vector:
    """NaN where the function has none."""
    values = np.broadcast_to(parse_function(generator.function)(xs), xs.shape)
    return np.where(np.abs(values) < _LARGEST, values, np.nan)


# Cached, so that runs on one generator share a table, and with it their contours. The
# weak cache still has the table of a kept run after many others were made. The lock makes
# two threads that miss at once share one.
@lru_cache(16)
@cached(WeakValueDictionary(), lock=threading.Lock())
def generated_table(generator: Generator) -> Table:
    return sample_table(generator, 0)


def sample_table(generator: Generator, sample: int) -> Table:
    """Samples are independent. Each has a random x in each of `rows` equal stretches."""
    # Unlike default_rng's, RandomState's numbers are the same in every version of NumPy.
    random, rows = np.random.RandomState([generator.seed, sample]), generator.rows
    shares = (np.arange(rows) + random.uniform(size=rows)) / rows
    xs = generator.low + (generator.high - generator.low) * shares
    ys = true_values(generator, xs) + generator.noise * random.standard_normal(rows)
    note = (
        f"Synthetic data: y is {generator.function}, plus normal noise with a standard deviation "
        f"of {figure(generator.noise)}."
    )
    holes = int(np.isnan(ys).sum())
    columns = Column("x", "number", 0, numbers=xs), Column("y", "number", holes, numbers=ys)
    return Table("synthetic", rows, columns, (note,))
