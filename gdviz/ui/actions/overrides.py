"""Reading the open table again: with other overrides, for Undo, or from a file that changed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gdviz.modelling.data.source import Source
from gdviz.modelling.projects.carry_over import fitted_to, read_changed, unshelved
from gdviz.modelling.study import Study
from gdviz.support.progress import Progress
from gdviz.support.words import counted
from gdviz.tables.options import ReadOptions
from gdviz.ui.state.history import OVERRIDE, State
from gdviz.ui.state.notice import Notice
from gdviz.ui.state.trainer import ready_to_draw
from gdviz.ui.state.worker import Job
from gdviz.ui.state.workspace import Workspace

Read = Callable[[Progress], tuple[Source, Study]]


class _Reading(NamedTuple):
    source: Source
    study: Study
    state: State


class Overrides:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        workspace.document.history.rereading_wanted.connect(self._go_to)
        # An edit calls off an Undo that is still reading.
        workspace.document.history.changed.connect(lambda: workspace.worker.cancel("undo"))

    def read_again(self, options: ReadOptions) -> None:
        """Kept runs are trained again on what the table then holds."""
        self._change(self._reader(options), lambda: None)

    def read_from(self, path: Path, then: Callable[[], object]) -> None:
        """The table has moved to `path`, or has changed there."""
        options = self._workspace.document.state.reading

        def read(progress: Progress) -> tuple[Source, Study]:
            source = Source.of_file(path)
            return source, Study(read_changed(source, options, progress))

        self._change(read, then)

    def _change(self, read: Read, then: Callable[[], object]) -> None:
        workspace, before = self._workspace, self._workspace.document.state
        wanted = before.detached()._replace(settings=workspace.document.history.chosen_settings)

        def done(reading: _Reading) -> None:
            if workspace.document.state != before:
                # What the user did meanwhile is carried over too.
                self._change(lambda _: (reading.source, reading.study), then)
                return
            workspace.project.adopt_reading(*reading)
            workspace.document.history.push(OVERRIDE, reading.state)
            if lost := _what_does_not_fit(wanted, reading.state):
                text = f"Set aside until the table is read as before: {lost}."
                workspace.messages.notice.emit(
                    Notice(text, "warning", [("Undo", workspace.document.history.undo)])
                )
            then()

        self._submit("reread", read, wanted, done)

    def _go_to(self, position: int, state: State) -> None:
        workspace, before = self._workspace, self._workspace.document.state
        source, study = workspace.document.source, workspace.document.study
        assert source and study

        def done(reading: _Reading) -> None:
            workspace.project.adopt_reading(*reading)
            workspace.document.history.arrive(position, reading.state)

        same = state.reading == before.reading
        read = (lambda _: (source, study)) if same else self._reader(state.reading)
        self._submit("undo", read, state, done)

    def _reader(self, options: ReadOptions) -> Read:
        assert self._workspace.document.source
        return partial(_read, self._workspace.document.source, options)

    def _submit(
        self, channel: str, read: Read, wanted: State, done: Callable[[_Reading], None]
    ) -> None:
        present, runs = (
            self._workspace.document.study,
            [kept.run for kept in self._workspace.document.kept],
        )

        def work(job: Job) -> _Reading:
            source, study = read(job.progress)
            known = runs if study is present else ()
            kept, shelved = unshelved(study, wanted.shelved, job.progress, known)
            for each in kept:
                ready_to_draw(each.run)
            settings = fitted_to(study.table, wanted.settings)
            state = wanted._replace(settings=settings, kept=kept, shelved=shelved)
            return _Reading(source, study, state._replace(reading=study.table.options))

        self._workspace.worker.submit(channel, "Reading", work, done)


def _read(source: Source, options: ReadOptions, progress: Progress) -> tuple[Source, Study]:
    source = source.refreshed()
    return source, Study(source.read(options, progress))


def _what_does_not_fit(wanted: State, got: State) -> str:
    parts = []
    if got.settings != wanted.settings:
        parts.append("some of the settings")
    if got.shelved:
        parts.append(counted(len(got.shelved), "kept run"))
    return ", and ".join(parts)
