"""The plot of the model over the data: what it draws, and what the mouse does in it."""

from gdviz.ui.plots.fit.plot import FitPlot

__all__ = ["FitPlot"]
