"""A few rows and a grid, ready to be scored at every frame of a run."""

from dataclasses import dataclass

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.rows.design import Design
from gdviz.modelling.data.dataset import Dataset
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.features.terms import build_design
from gdviz.tables.table import Column

_MOST_ROWS = 800
_MOST_CELLS = 400_000
_CURVE_POINTS = 300
_GRID_SIDE = 72


@dataclass(frozen=True, eq=False)
class Rows:
    inputs: Matrix
    """A row per plotted input."""
    terms: Matrix
    """Weights times this gives the scores."""
    targets: Vector


@dataclass(frozen=True, eq=False)
class FitPreview:
    dataset: Dataset
    plotted: tuple[str, ...]
    """The inputs that the fit can be drawn against: one, two for a boundary, or none."""
    training: Rows
    held_out: Rows | None
    grid: Rows | None


def fit_preview(dataset: Dataset) -> FitPreview:
    numeric = all(isinstance(spec, NumberInput) for spec in dataset.inputs)
    drawable = numeric and len(dataset.inputs) <= (2 if dataset.family.has_classes else 1)
    plotted = tuple(spec.name for spec in dataset.inputs) if drawable else ()
    most = max(min(_MOST_ROWS, _MOST_CELLS // dataset.training.width), 100)

    def rows(design: Design, most: int) -> Rows:
        span = design.sample_positions(most)
        with np.errstate(all="ignore"):
            block = design.block(span)
        return Rows(
            np.array([design.values(i, span) for i in range(len(plotted))]), block[:-1], block[-1]
        )

    training = rows(dataset.design, most)
    held_out = rows(dataset.held_out, most // 3) if dataset.held_out else None
    grid = None
    if plotted:
        seen = np.hstack([part.inputs for part in (training, held_out) if part])
        low, high = seen.min(axis=1), seen.max(axis=1)
        margin, side = 0.05 * (high - low), _CURVE_POINTS if len(plotted) == 1 else _GRID_SIDE
        ticks = np.linspace(low - margin, high + margin, side).T
        columns = [
            Column(name, "number", 0, numbers=axis.ravel())
            for name, axis in zip(plotted, np.meshgrid(*ticks), strict=True)
        ]
        design = build_design(dataset.inputs, columns, dataset.design.terms)
        grid = rows(design, design.count)
    return FitPreview(dataset, plotted, training, held_out, grid)
