"""Seeded synthetic tables, and short ways to train on them."""

import numpy as np

from gdviz.core import solvers
from gdviz.core.costs.from_rows import RowsCost
from gdviz.core.costs.from_summary import SummaryCost
from gdviz.modelling.families import FAMILIES
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.tables.frames import from_data


def houses(rows=60, seed=0):
    random = np.random.default_rng(seed)
    area = random.uniform(800, 4000, rows).round()
    bedrooms = (area / 900 + random.normal(1, 0.8, rows)).round()
    price = 90_000 + 140 * area - 8_000 * bedrooms + random.normal(0, 50_000, rows)
    return {"area": area, "bedrooms": bedrooms, "y": price}


def regression(rows=80, width=3, seed=0, noise=1.0, correlation=0.0):
    random = np.random.default_rng(seed)
    shared = np.sqrt(correlation) * random.normal(size=(rows, 1))
    x = shared + np.sqrt(1 - correlation) * random.normal(size=(rows, width))
    y = 2 + x @ random.normal(size=width) + noise * random.normal(size=rows)
    return table_of(x * random.uniform(1, 3, width) + 1, y)


def two_classes(rows=150, width=2, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, width))
    y = 0.3 + x @ np.linspace(1.2, -0.6, width) + random.logistic(size=rows) > 0
    return table_of(x * np.arange(1, width + 1) + 1, y.astype(float))


def counts(rows=150, width=2, rate=3.0, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, width))
    y = random.poisson(rate * np.exp(x @ np.linspace(0.8, -0.4, width) / np.sqrt(width)))
    return table_of(x + 1, y.astype(float))


def with_outliers(rows=120, width=3, seed=0):
    data = regression(rows, width, seed)
    data["y"][5::10] += np.random.default_rng(seed).normal(20, 10, len(data["y"][5::10]))
    return data


def table_of(x, y):
    return {**{f"x{index + 1}": column for index, column in enumerate(x.T)}, "y": y}


def features_of(data):
    return np.column_stack([column for name, column in data.items() if name != "y"])


def scaled(x, scaling):
    """The scaled terms, their shifts and their scales, straight from the definitions."""
    shift, scale = {
        "none": (np.zeros(x.shape[1]), np.ones(x.shape[1])),
        "minmax": (x.min(axis=0), np.ptp(x, axis=0)),
        "mean": (x.mean(axis=0), np.ptp(x, axis=0)),
        "standard": (x.mean(axis=0), x.std(axis=0)),
    }[scaling]
    return (x - shift) / scale, shift, scale


def solvers_for(task):
    return solvers.solvers_for(SummaryCost if FAMILIES[task].loss.is_quadratic else RowsCost)


def study_of(data):
    return Study(from_data(data))


def run_on(data, **options):
    return study_of(data).run(Settings(target="y", **options))
