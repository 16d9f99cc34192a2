"""The Predict tab."""

from gdviz.ui.views.predict.view import PredictView

__all__ = ["PredictView"]
