"""Train, Stop and Play. A kept run of the same settings is played, and not trained again."""

from dataclasses import dataclass

from gdviz.ui.state.document import Document
from gdviz.ui.state.editing.editor import SettingsEditor
from gdviz.ui.state.playback import END, Playback
from gdviz.ui.state.trainer import Trainer


@dataclass(eq=False)
class TrainingControls:
    _document: Document
    _editor: SettingsEditor
    _trainer: Trainer
    _playback: Playback

    def train(self) -> None:
        """From the start, with the α that is on show."""
        if changes := self._document.settings.alpha_changes:
            self._editor.change(alpha=changes[-1][1])
        if self._document.run_of_settings:
            self._playback.play(0)
        else:
            self._trainer.train()

    def stop(self) -> None:
        if self._document.run_of_settings:
            self._playback.seek(END)
        else:
            self._trainer.stop()

    def play_or_pause(self) -> None:
        if self._trainer.trained or self._playback.length():
            self._playback.toggle()
        else:
            self._trainer.train()

    def follow_settings(self) -> None:
        if known := self._document.run_of_settings:
            self._trainer.take(self._document.settings, known)
        else:
            self._trainer.follow(self._document.settings)
