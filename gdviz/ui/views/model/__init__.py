"""The Model tab, and its pages."""

from gdviz.ui.views.model.view import ModelView

__all__ = ["ModelView"]
