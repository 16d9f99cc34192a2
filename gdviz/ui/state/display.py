"""What is on show: the tab, the options of the plots, and a model from a file."""

from pathlib import Path
from typing import Any

import msgspec
from PySide6.QtCore import QObject, Signal

from gdviz.modelling.models.model import Model
from gdviz.modelling.projects.project import Views
from gdviz.ui.state.jobs.worker import gui_first
from gdviz.ui.state.trainer import Trainer

_SHOWN_UNTRAINED = {"Descent", "Data", "Explore"}


class Display(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, trainer: Trainer) -> None:
        super().__init__(parent)
        self._trainer = trainer
        self.views = Views()
        self.model_file: tuple[Path, Model] | None = None
        self._filled: dict[str, str] = {}
        """The plot that filled each tab when it was left."""

    def reset(self, views: Views) -> None:
        """For another project. Emits nothing."""
        self.views, self.model_file, self._filled = views, None, {}

    @property
    def opened_model(self) -> tuple[Path, Model] | None:
        """The model from a file, while it is the one on show."""
        return self.model_file if self.views.tab == "Predict" else None

    def show(self, **changes: Any) -> None:
        views = self._changed(changes)
        if views != self.views:
            self.views = views
            if views.tab not in _SHOWN_UNTRAINED:
                self._trainer.begin()
            with gui_first():
                self.changed.emit()

    def shows(self, *controls: str) -> bool:
        """Whether the scene, if there is one, leaves any of these `CONTROLS` on show."""
        chosen = self.views.controls
        return chosen is None or any(name in chosen for name in controls)

    def toggle_drawer(self, name: str) -> None:
        self.show(drawer="" if self.views.drawer == name else name)

    def open_model(self, path: Path, model: Model) -> None:
        self.model_file = path, model
        self.views = self._changed({"tab": "Predict"})
        self.changed.emit()

    def close_model(self) -> None:
        self.model_file = None
        self._trainer.begin()
        self.changed.emit()

    def _changed(self, changes: dict[str, Any]) -> Views:
        """A plot fills only its own tab. Naming both, as a scene does, frees the other tabs."""
        if {"tab", "filled"} <= changes.keys():
            self._filled = {}
        elif "tab" in changes:
            self._filled[self.views.tab] = self.views.filled
            changes = changes | {"filled": self._filled.get(changes["tab"], "")}
        return msgspec.structs.replace(self.views, **changes)
