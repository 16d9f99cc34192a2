"""The ways to draw a fit that has a score for each class."""

from typing import Any

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.losses.cross_entropy import softmax
from gdviz.modelling.data.dataset import Dataset
from gdviz.modelling.display.fit_preview import FitPreview
from gdviz.ui.plots.fit.axes import Boundary, Box, Curve, OfRows, Places


class Regions(Boundary):
    title = "Decision regions"

    def model(self, dataset: Dataset, weights: Vector) -> Places:
        scores = self._scores(dataset, weights)
        second, first = np.sort(scores, axis=0)[-2:]
        # The last class's border is drawn by its neighbours.
        leads = (
            scores[code] - np.where(scores[code] == first, second, first)
            for code in np.unique(scores.argmax(axis=0))[:-1]
        )
        return _joined([self._zero_line(lead) for lead in leads])

    def probabilities(self, weights: Vector) -> Matrix:
        assert self.preview.dataset
        return self._on_grid(softmax(self._scores(self.preview.dataset, weights)))


class Shares(Curve):
    title, has_residuals, moves_rows = "Class probabilities", False, True
    tips = (Curve.tips[0], "A line for each class. Each row is drawn on the line of its own.")

    def __init__(self, preview: FitPreview, box: Box) -> None:
        super().__init__(preview, box)
        self.names = preview.plotted[0], "probability"

    def extent(self) -> tuple[Any, Any]:
        return self.preview.inputs[0], [0.0, 1.0]

    def places(self, scores: Matrix) -> Places:
        return self.preview.inputs[0], _own_and_rival(scores, self.preview.targets)[0]

    def model(self, dataset: Dataset, weights: Vector) -> Places:
        return _joined(self.class_curves(dataset, weights))

    def class_curves(self, dataset: Dataset, weights: Vector) -> list[Places]:
        shares = softmax(self._scores(dataset, weights))
        return [(self._ticks(0, len(each)), each) for each in shares]

    def probabilities(self, weights: Vector) -> Matrix:
        assert self.preview.dataset
        return softmax(self._scores(self.preview.dataset, weights))[:, :, None]


class Rivals(OfRows):
    title = "Own class against rival"
    names = "P(its own class)", "P(likeliest other)"
    tips = (
        "The probability that θ at the playhead gives to each row's actual class.",
        "The highest that it gives to another class. Rows above the dashed line are mistaken.",
    )

    def extent(self) -> tuple[Any, Any]:
        return [0.0, 1.0], [0.0, 1.0]

    def guide(self) -> Places:
        return np.array([0.0, 0.5]), np.array([0.0, 0.5])

    def _places(self, scores: Matrix, rows: slice) -> Places:
        return _own_and_rival(scores, self.preview.targets[rows])


def _own_and_rival(scores: Matrix, targets: Vector) -> Places:
    shares, own = softmax(scores), (targets.astype(np.intp), np.arange(len(targets)))
    mine, shares[own] = shares[own], 0.0
    return mine, shares.max(axis=0)


def _joined(lines: list[Places]) -> Places:
    xs, ys = np.hstack(
        [np.empty((2, 0)), *(np.column_stack([x, [np.nan] * 2]) for x in map(np.array, lines))]
    )
    return xs, ys
