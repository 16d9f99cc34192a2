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
    "wide": (200_000, 200),
    "very-wide": (200, 2_000),
    "messy": (1_000_000, 12),
}
"""Rows and features."""

_TOWNS = np.array(["Åby", "Brno", "Cádiz", "Derry", "Évora", "Faro", "Gent", "Hull"])
_SIZES = np.array(["small", "medium", "large"])


@dataclass
class Shape:
    """A messy table has two text columns and blanks, and its file has decimal commas."""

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

    @cached_property
    def frame(self):
        """Correlated features in various units, and a noisy linear target."""
        random = np.random.default_rng(0)
        shared, y = random.normal(size=(2, self.rows))
        columns = {}
        for index in range(self.features - 2 * self.messy):
            x = random.normal(size=self.rows) + shared / 2
            y += x * random.normal() * 2 / np.sqrt(self.features)
            columns[f"x{index + 1}"] = (x + index % 4) * 10.0 ** (index % 3)
        if self.messy:
            for name in ("x1", "x2", "x3"):
                columns[name][random.random(self.rows) < 0.02] = np.nan
            for name, levels in (("town", _TOWNS), ("size", _SIZES)):
                codes = random.integers(len(levels), size=self.rows)
                columns[name], y = levels[codes], y + codes / 5
        return pd.DataFrame({**columns, "y": y})

    @cached_property
    def two_classes(self):
        return self.frame.assign(y=(self.frame["y"] > self.frame["y"].median()).astype(float))

    @cached_property
    def csv(self):
        path = self.folder / f"{self.name}-{self.rows}.csv"
        dialect = {"separator": ";", "decimal_comma": True} if self.messy else {}
        pl.from_pandas(self.frame).write_csv(path, float_precision=6, **dialect)
        return path
