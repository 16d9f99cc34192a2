"""Changing the settings. A change that is not valid is refused with a message."""

from dataclasses import dataclass
from typing import Any

from gdviz.modelling.edits import edited, generic
from gdviz.modelling.runs.run import as_fit
from gdviz.modelling.settings import SETTINGS, Settings
from gdviz.support.errors import GdvizError
from gdviz.ui.state.display import Display
from gdviz.ui.state.document import Document
from gdviz.ui.state.messages.signals import Messages
from gdviz.ui.state.playback import Playback
from gdviz.ui.state.trainer import Trainer

_DRAGGED = {"alpha", "alpha_changes", "delta", "lam", "momentum", "start", "threshold"}


@dataclass(eq=False)
class SettingsEditor:
    _document: Document
    _trainer: Trainer
    _playback: Playback
    _display: Display
    _messages: Messages

    def change(self, **changes: Any) -> None:
        settings, run = self._document.settings, as_fit(self._trainer.run)
        new = edited(settings, changes, run.problem.dataset if run else None)
        if new.holdout and not settings.holdout:
            # The held-out error can be drawn beside J, but not beside J − J*.
            self._display.show(above_optimum=False)
        label = SETTINGS[next(iter(changes))].label
        text = f"change of {label[0].lower()}{label[1:]}"
        self.apply(new, text, drag=changes.keys() <= _DRAGGED)

    def change_alpha(self, alpha: float) -> None:
        """While paused in mid-run, the new α takes over from the playhead."""
        at, run = self._playback.iteration, self._trainer.run
        if self._playback.paused and run and 0 < at <= run.steps.last_iteration:
            earlier = (change for change in self._document.settings.alpha_changes if change[0] < at)
            self.change(alpha_changes=(*earlier, (at, alpha)))
        else:
            self.change(alpha=alpha)

    def apply(self, settings: Settings, text: str, drag: bool = False) -> None:
        document = self._document
        try:
            document.edit(text, document.state._replace(settings=generic(settings.checked())), drag)
        except GdvizError as error:
            self._messages.complain(error)
            document.settings_changed.emit()
