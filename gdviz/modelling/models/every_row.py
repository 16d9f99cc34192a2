"""Predictions for callers that cannot take a NaN, such as scikit-learn."""

import numpy as np
from msgspec.structs import replace

from gdviz.core.arrays import Vector
from gdviz.modelling.data.dataset import Dataset
from gdviz.modelling.features import Input
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.models.model import Model
from gdviz.tables.options import ReadOptions


def with_fills(model: Model, dataset: Dataset) -> Model:
    """The same fit, which scores whatever is unknown at the average of its training rows."""
    design = dataset.design
    rows = slice(None) if design.rows is None else design.rows

    def filled(spec: Input, cells: Vector) -> Input:
        if spec.fill is not None:
            return spec
        if isinstance(spec, NumberInput):
            return replace(spec, fill=spec.mean)
        return spec.refitted(cells, rows)

    inputs = tuple(map(filled, model.inputs, design.columns))
    chosen = tuple(term.with_fills(inputs, design.cells()) for term in model.chosen)
    return replace(model, inputs=inputs, chosen=chosen)


def score_every_row(model: Model, data: object, options: ReadOptions) -> tuple[Vector, list[str]]:
    """A row that no fill can save, such as one that overflows, gets the baseline's score."""
    model.require_usable()
    scores, notes = model.scorer.score_data(data, options)
    if (failed := np.isnan(scores)).any():
        notes.append(f"Rows that could not be scored got the training {model.family.guess}.")
        scores = np.where(failed, model.readout.score_of(model.target_mean or 0.0), scores)
    return scores, notes
