"""Improve: a search in the worker, whose result becomes one edit of the settings."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal

from gdviz.modelling.data.columns import target_column
from gdviz.modelling.edits import solved_exactly, with_target_named
from gdviz.modelling.setting import Stage
from gdviz.modelling.settings import SETTINGS, Settings
from gdviz.modelling.study import Study
from gdviz.support.errors import GdvizError
from gdviz.ui.state.display import Display
from gdviz.ui.state.document import Document
from gdviz.ui.state.editing.editor import SettingsEditor
from gdviz.ui.state.jobs.worker import Job, Worker
from gdviz.ui.state.messages.notice import Choice, Notice
from gdviz.ui.state.messages.signals import Messages
from gdviz.ui.state.trainer import Trainer

_CHANNEL = "improve"
# They are of the old terms' θ.
_LOST_WITH_THE_TERMS = ("start", "alpha_changes")


@dataclass(eq=False)
class _Search:
    began_with: Settings
    best: Settings | None = None
    """Set from the worker's thread, so that a stop loses nothing that is still on its way."""


class Improver(QObject):
    changed = Signal()

    def __init__(
        self,
        parent: QObject,
        document: Document,
        editor: SettingsEditor,
        trainer: Trainer,
        display: Display,
        worker: Worker,
        messages: Messages,
    ) -> None:
        super().__init__(parent)
        self._document, self._editor, self._trainer = document, editor, trainer
        self._display, self._worker, self._messages = display, worker, messages
        self._search: _Search | None = None
        self._searching = False
        worker.busy_changed.connect(self._follow_job)
        document.table_changed.connect(self._end)
        document.settings_changed.connect(self._follow_settings)

    @property
    def job(self) -> Job | None:
        """While it searches."""
        return self._worker.jobs.get(_CHANNEL)

    @property
    def so_far(self) -> Settings | None:
        return self._search.best if self._search else None

    @property
    def applies(self) -> bool:
        document = self._document
        tabular = document.study is not None and document.settings.formula is None
        return tabular and self._display.shows("improve")

    def toggle(self) -> None:
        (self.stop if self.job else self.start)()

    def start(self) -> None:
        study = self._document.study
        if not (study and self.applies):
            return
        search = self._search = _Search(self._document.settings)
        self._messages.notice.emit(None)
        work = partial(self._work, study, search)
        # A large factorisation cannot be interrupted, and the next search must not wait for it.
        self._worker.submit(_CHANNEL, "Improving", work, self._finish, self._fail, threads=2)
        self._display.show(improvements=True)

    def stop(self) -> None:
        """Keep the best so far."""
        if best := self.so_far:
            self._finish(best)
        elif self._search:
            self._end()
            self._messages.status.emit("Improve was stopped before it had found anything.")

    def _work(self, study: Study, search: _Search, job: Job) -> Settings:
        from gdviz.modelling.improving.search import improve

        def found(settings: Settings) -> None:
            search.best = settings
            job.post(self.changed.emit)

        table = study.fitted_table(search.began_with)
        return improve(table, search.began_with, job.progress, found, validate=True)

    def _finish(self, found: Settings) -> None:
        assert self._search
        before, now = self._search.began_with, self._document.settings
        self._end()
        if now.target and not before.target:
            found = with_target_named(found, now.target)
        names = (name for name in SETTINGS if name not in _LOST_WITH_THE_TERMS)
        own = {x: getattr(now, x) for x in names if getattr(now, x) != getattr(before, x)}
        self._apply(solved_exactly(found).changed(**{"alpha": "auto"} | own))

    def _apply(self, settings: Settings) -> None:
        self._editor.apply(settings, "Improve")
        self._trainer.begin()

    def _fail(self, error: GdvizError) -> None:
        self._end()
        self._messages.complain(error)

    def _end(self) -> None:
        self._search = None
        self._worker.cancel(_CHANNEL)

    def _follow_job(self) -> None:
        """However it ends. Other jobs come and go at every frame of a drag."""
        if self._searching != (self.job is not None):
            self._searching ^= True
            self.changed.emit()

    def _follow_settings(self) -> None:
        """The search goes on through changes to how the model is trained, and through no other."""
        if self._search is None or self._is_same_problem(self._search.began_with):
            return
        best = self.so_far
        self._end()
        choices: list[Choice] = [("Improve again", self.start)] if self.applies else []
        if best:
            use = partial(self._apply, solved_exactly(best))
            choices.append(("Use what it found instead", use))
        text = "Improve has stopped, since the settings changed."
        self._messages.notice.emit(Notice(text, "warning", choices))

    def _is_same_problem(self, before: Settings) -> bool:
        study, now = self._document.study, self._document.settings
        if study and now.target and not before.target:
            try:
                guess = target_column(study.unedited_table(before), before).name
            except GdvizError:
                return False
            before = with_target_named(before, guess)
        return before.key(Stage.PROBLEM) == now.key(Stage.PROBLEM)
