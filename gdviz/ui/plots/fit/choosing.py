"""Which way a fit is drawn."""

from gdviz.modelling.display.fit_preview import FitPreview
from gdviz.ui.plots.fit.axes import Axes, Boundary, Box, Curve, Predictions, Scores
from gdviz.ui.plots.fit.class_axes import Regions, Rivals, Shares


def axes_for(preview: FitPreview, box: Box) -> Axes:
    by_inputs: list[type[Axes]] = [Scores if preview.classes else Predictions, Curve, Boundary]
    if preview.score_count > 1:
        by_inputs = [Rivals, Shares, Regions]
    return by_inputs[len(preview.plotted)](preview, box)
