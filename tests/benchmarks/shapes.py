"""The seeded synthetic tables that jobs run on. The target is always the last column, `y`."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

SHAPES = {
    "small": (100, 2),
    "medium": (20_000, 20),
    "tall": (1_000_000, 20),
    "tall-uneven": (900_000, 24),
    "wide": (200_000, 200),
    "broad": (3_000, 1_000),
    "square": (1_200, 1_200),
    "very-wide": (200, 2_000),
    "very-wide-uneven": (240, 1_600),
    "messy": (1_000_000, 12),
    "levels": (500_000, 6),
    "few-rows-a-level": (50_000, 6),
}
"""Rows and features."""

_LEVELS = {"levels": 1000, "few-rows-a-level": 500}
_TOWNS = np.array(["Åby", "Brno", "Cádiz", "Derry", "Évora", "Faro", "Gent", "Hull"])
_SIZES = np.array(["small", "medium", "large"])


@dataclass
class Shape:
    """A messy table has two text columns and blanks, and its file has decimal commas.

    An uneven one has more closely correlated columns, whose scales span eight powers of ten, and
    is handed over by polars.
    """

    name: str
    rows: int
    features: int
    folder: Path
    """For files. It is removed after the run."""

    def __str__(self):
        return f"{self.name}, {self.rows:,}×{self.features:,}"

    @property
    def messy(self):
        return self.name == "messy"

    @property
    def uneven(self):
        return self.name.endswith("uneven")

    @property
    def levels(self):
        """Of its one category, if that is a large one."""
        return _LEVELS.get(self.name, 0)

    @property
    def options(self):
        """A category of so many levels is a feature only if it is named."""
        return {"features": list(self.frame.columns[:-1])} if self.levels else {}

    @cached_property
    def frame(self):
        """Correlated features in various units, and a noisy linear target."""
        random = np.random.default_rng(0)
        shared, y = random.normal(size=(2, self.rows))
        columns = {}
        for index in range(self.features - 2 * self.messy - bool(self.levels)):
            x = random.normal(size=self.rows) + shared * (1.5 if self.uneven else 0.5)
            y += x * random.normal() * 2 / np.sqrt(self.features)
            power = random.uniform(-3, 5) if self.uneven else index % 3
            columns[f"x{index + 1}"] = (x + index % 4) * 10.0**power
        if self.messy:
            for name in ("x1", "x2", "x3"):
                columns[name][random.random(self.rows) < 0.02] = np.nan
            for name, levels in (("town", _TOWNS), ("size", _SIZES)):
                codes = random.integers(len(levels), size=self.rows)
                columns[name], y = levels[codes], y + codes / 5
        if self.levels:
            codes = random.integers(self.levels, size=self.rows)
            names = [f"shop {code:03}" for code in range(self.levels)]
            columns["shop"] = pd.Categorical.from_codes(codes, names)
            y += random.normal(size=self.levels)[codes] / 2
        return pd.DataFrame({**columns, "y": y})

    @cached_property
    def two_classes(self):
        return self.frame.assign(y=(self.frame["y"] > self.frame["y"].median()).astype(float))

    @cached_property
    def four_classes(self):
        return self.frame.assign(y=pd.qcut(self.frame["y"], 4, labels=False))

    @cached_property
    def counts(self):
        rates = 20 * np.exp((self.frame["y"] - self.frame["y"].mean()) / 4)
        return self.frame.assign(y=np.random.default_rng(0).poisson(rates).astype(float))

    @cached_property
    def outliers(self):
        """Every twentieth row is one."""
        return self.frame.assign(y=self.frame["y"] + 30 * (np.arange(self.rows) % 20 == 0))

    @cached_property
    def curved(self):
        """With a bend in the first feature, and a product of the first two."""
        first, second = ((x - x.mean()) / x.std() for x in (self.frame["x1"], self.frame["x2"]))
        return self.frame.assign(y=self.frame["y"] + np.sin(2 * first) + first * second / 2)

    def given(self, frame):
        """As both sides are handed it."""
        return pl.from_pandas(frame) if self.uneven else frame

    @cached_property
    def csv(self):
        return self.csv_of("frame")

    def csv_of(self, variant):
        path = self.folder / f"{self.name}-{self.rows}-{variant}.csv"
        if not path.exists():
            dialect = {"separator": ";", "decimal_comma": True} if self.messy else {}
            pl.from_pandas(getattr(self, variant)).write_csv(path, float_precision=6, **dialect)
        return path
