"""The ways to draw a fit: where the rows go, and where a model's line does."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.modelling.data.dataset import Dataset
from gdviz.modelling.display.fit_preview import (
    FitPreview,
    drawn_predictions,
    score_at,
    shortest_season,
)

Places = tuple[Vector, Vector]
Box = list[list[float]]
"""The ranges across and up."""

_CURVE_POINTS, _MOST_CURVE_POINTS = 240, 20_000
_GRID_SIDE = 64
_SCORES_SHOWN = 8.0
_MOST_DOTS_OF_A_KEPT_RUN = 200
# How many heights of the view away a wild prediction is still drawn where it is.
_REACH = 1e3
_OWN_UNITS = "In the table's own units, whatever the scaling."
_LOGARITHM = "The natural logarithm, which is what is fitted. The Model tab has the table's units."


class Axes(ABC):
    title: str
    names: tuple[str, str]
    tips: tuple[str, str] = (_OWN_UNITS, _OWN_UNITS)
    draws_lines = True
    """Whether each model is a line of its own. If not, it is its own set of dots."""
    moves_rows = False
    """Whether the rows' places depend on θ."""
    has_residuals = False

    def __init__(self, preview: FitPreview, box: Box) -> None:
        self.preview, self.box = preview, box
        self._terms: dict[Dataset, Matrix] = {}

    @abstractmethod
    def extent(self) -> tuple[Any, Any]:
        """The values that must be in view."""

    @abstractmethod
    def places(self, scores: Vector) -> Places:
        """Of the rows."""

    @abstractmethod
    def model(self, dataset: Dataset, weights: Vector) -> Places:
        """A line with NaN in its breaks, or dots."""

    def model_at(self, dataset: Dataset, weights: Vector, threshold: float | None) -> Places:
        """Only a boundary depends on the threshold."""
        return self.model(dataset, weights)

    def threshold_line(self, threshold: float) -> Places | None:
        """Where the height is a probability, the level from which the second class is predicted."""
        return np.array(self.box[0]), np.full(2, threshold)

    def guide(self) -> Places | None:
        """A line that is the same for every model."""
        return None

    def feet(self, scores: Vector) -> Vector | None:
        """The heights at which the rows' residuals end, if they can be drawn."""
        return None

    def class_curves(self, dataset: Dataset, weights: Vector) -> list[Places]:
        """If it has them, they are drawn in place of the current model's line."""
        return []

    def probabilities(self, weights: Vector) -> Matrix | None:
        """To shade the box by, with a row for each value across. Several scores give one each."""
        return None

    def _scores(self, dataset: Dataset, weights: Vector) -> Vector:
        if dataset not in self._terms:
            self._terms[dataset] = self._terms_of(dataset)
        with np.errstate(all="ignore"):
            return np.clip(dataset.family.loss.scores(weights, self._terms[dataset]), -1e300, 1e300)

    @abstractmethod
    def _terms_of(self, dataset: Dataset) -> Matrix: ...

    def _predict(self, scores: Vector, dataset: Dataset | None = None) -> Vector:
        """By the model of the rows on show, unless another dataset is given."""
        dataset = dataset or self.preview.dataset
        assert dataset
        low, high = self.box[1]
        reach = _REACH * (high - low)
        return np.clip(drawn_predictions(dataset, scores), low - reach, high + reach)

    def _ticks(self, axis: int, count: int) -> Vector:
        low, high = self.box[axis]
        return np.linspace(low, high, count)


class Curve(Axes):
    title, has_residuals = "Fit", True

    def __init__(self, preview: FitPreview, box: Box) -> None:
        super().__init__(preview, box)
        self.names = preview.plotted[0], _predicted(preview)
        if preview.is_log:
            self.tips = _OWN_UNITS, _LOGARITHM

    def extent(self) -> tuple[Any, Any]:
        return self.preview.inputs[0], self.preview.targets

    def places(self, scores: Vector) -> Places:
        return self.preview.inputs[0], self.preview.targets

    def model(self, dataset: Dataset, weights: Vector) -> Places:
        return self._across(dataset), self._predict(self._scores(dataset, weights), dataset)

    def feet(self, scores: Vector) -> Vector:
        return self._predict(scores)

    def probabilities(self, weights: Vector) -> Matrix:
        assert self.preview.dataset
        return self.model(self.preview.dataset, weights)[1][:, None]

    def _terms_of(self, dataset: Dataset) -> Matrix:
        return self.preview.terms_at(dataset, self._across(dataset)[None])

    def _across(self, dataset: Dataset) -> Vector:
        """Points that skip weekdays or hours would draw slow waves that the model does not have."""
        low, high = self.box[0]
        steps = (high - low) / shortest_season(dataset)
        return self._ticks(0, int(np.clip(2 * steps, _CURVE_POINTS, _MOST_CURVE_POINTS)))


class Boundary(Axes):
    title = "Decision boundary"

    def __init__(self, preview: FitPreview, box: Box) -> None:
        super().__init__(preview, box)
        self.names = preview.plotted[0], preview.plotted[1]

    def extent(self) -> tuple[Any, Any]:
        return self.preview.inputs[0], self.preview.inputs[1]

    def places(self, scores: Vector) -> Places:
        return self.preview.inputs[0], self.preview.inputs[1]

    def model(self, dataset: Dataset, weights: Vector) -> Places:
        return self._zero_line(self._scores(dataset, weights))

    def model_at(self, dataset: Dataset, weights: Vector, threshold: float | None) -> Places:
        if threshold is None:
            return self.model(dataset, weights)
        return self._zero_line(self._scores(dataset, weights) - score_at(threshold))

    def threshold_line(self, threshold: float) -> None:
        return None

    def _zero_line(self, values: Vector) -> Places:
        import contourpy

        scores = values.reshape(_GRID_SIDE, _GRID_SIDE)
        xs, ys = self._grid()
        tracer = contourpy.contour_generator(xs, ys, scores, line_type="ChunkCombinedNan")
        (line,) = tracer.lines(0.0)[0]
        return (np.empty(0), np.empty(0)) if line is None else (line[:, 0], line[:, 1])

    def probabilities(self, weights: Vector) -> Matrix:
        dataset = self.preview.dataset
        assert dataset
        return self._on_grid(dataset.family.loss.link(self._scores(dataset, weights)))

    def _on_grid(self, values: Matrix) -> Matrix:
        return values.reshape(*values.shape[:-1], _GRID_SIDE, _GRID_SIDE).swapaxes(-1, -2)

    def _grid(self) -> Matrix:
        return np.array(np.meshgrid(self._ticks(0, _GRID_SIDE), self._ticks(1, _GRID_SIDE)))

    def _terms_of(self, dataset: Dataset) -> Matrix:
        return self.preview.terms_at(dataset, self._grid().reshape(2, -1))


class OfRows(Axes):
    """For more inputs than a plot has room for. The rows themselves move with θ."""

    draws_lines, moves_rows = False, True

    def model(self, dataset: Dataset, weights: Vector) -> Places:
        return self._places(self._scores(dataset, weights), self._few)

    def places(self, scores: Vector) -> Places:
        return self._places(scores, slice(None))

    @abstractmethod
    def _places(self, scores: Vector, rows: slice) -> Places: ...

    @property
    def _few(self) -> slice:
        return slice(None, None, -(-len(self.preview.targets) // _MOST_DOTS_OF_A_KEPT_RUN))

    def _terms_of(self, dataset: Dataset) -> Matrix:
        return self.preview.terms_of_rows(dataset, self._few)


class Predictions(OfRows):
    title, has_residuals = "Predicted against actual", True
    tips = (_OWN_UNITS, "By θ at the playhead. A perfect model's points lie on the dashed line.")

    def __init__(self, preview: FitPreview, box: Box) -> None:
        super().__init__(preview, box)
        self.names = f"actual {preview.target_label}", "predicted"
        if preview.is_log:
            self.names, self.tips = (self.names[0], "predicted log"), (_LOGARITHM, self.tips[1])

    def model(self, dataset: Dataset, weights: Vector) -> Places:
        scores = self._scores(dataset, weights)
        return self.preview.targets[self._few], self._predict(scores, dataset)

    def extent(self) -> tuple[Any, Any]:
        ends = self.guide()[0]
        # Descent starts by predicting zero.
        return ends, with_zero(ends)

    def final_extent(self, weights: Vector) -> tuple[Any, Any]:
        """For a run's last step. A wild prediction must not flatten the rest."""
        ends = self.guide()[0]
        assert self.preview.dataset
        with np.errstate(all="ignore"):
            heights = drawn_predictions(self.preview.dataset, self.preview.scores(weights))
        return ends, np.append(ends, heights.clip(ends[0] - np.ptp(ends), ends[1] + np.ptp(ends)))

    def guide(self) -> Places:
        return self.preview.target_range, self.preview.target_range

    def feet(self, scores: Vector) -> Vector:
        return self.preview.targets

    def _places(self, scores: Vector, rows: slice) -> Places:
        return self.preview.targets[rows], self._predict(scores)


class Scores(OfRows):
    title = "Score against class"
    tips = (
        "By θ at the playhead. Scores beyond ±8 are drawn at the edge.",
        "The line is the probability. Each row is drawn near its class, at 0 or 1.",
    )

    def __init__(self, preview: FitPreview, box: Box) -> None:
        super().__init__(preview, box)
        self.names = "score θᵀx", _predicted(preview)

    def extent(self) -> tuple[Any, Any]:
        return [-_SCORES_SHOWN, _SCORES_SHOWN], [0.0, 1.0]

    def guide(self) -> Places:
        scores = self._ticks(0, _CURVE_POINTS)
        return scores, self._predict(scores)

    def probabilities(self, weights: Vector) -> Matrix:
        return self.guide()[1][:, None]

    def _places(self, scores: Vector, rows: slice) -> Places:
        jitter = 0.12 * (np.arange(len(self.preview.targets)) * 0.618 % 1 - 0.5)
        return np.clip(scores, -_SCORES_SHOWN, _SCORES_SHOWN), (self.preview.targets + jitter)[rows]


def with_zero(values: Vector) -> Vector:
    """Unless it is far off."""
    return np.append(values, 0.0) if np.abs(values).min() < np.ptp(values) else values


def _predicted(preview: FitPreview) -> str:
    classes = preview.classes
    return f"P({preview.target} = {classes[1]})" if classes else preview.target_label
