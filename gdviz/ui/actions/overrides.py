"""Taking the open table up again: with overrides, for Undo, from a changed file, or renamed."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import structs
from PySide6.QtCore import QTimer

from gdviz.modelling.data.source import Source
from gdviz.modelling.projects.carry_over import fitted_to, read_changed, unshelved
from gdviz.modelling.projects.new_names import NewNames
from gdviz.modelling.projects.project import Views
from gdviz.modelling.runs.run import Run
from gdviz.modelling.study import Study
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.support.words import counted
from gdviz.tables.options import ReadOptions
from gdviz.tables.renaming import NameClash, Pairs, in_file_names, renamed
from gdviz.tables.table import Table
from gdviz.ui.actions.rereading import questions_on_codes
from gdviz.ui.state.editing.history import OVERRIDE, State
from gdviz.ui.state.jobs.worker import Job
from gdviz.ui.state.messages.notice import Choice, Notice
from gdviz.ui.state.trainer import ready_to_draw
from gdviz.ui.state.workspace import Workspace

Read = Callable[[Progress], tuple[Source, Study]]


class _Reading(NamedTuple):
    source: Source
    study: Study
    state: State


class Overrides:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._pending_names: Pairs = ()
        workspace.document.history.rereading_wanted.connect(self._go_to)
        # An edit calls off an Undo that is still reading.
        workspace.document.history.changed.connect(lambda: workspace.worker.cancel("undo"))
        # Afterwards, since a new table takes the choices off every notice.
        workspace.document.table_changed.connect(
            lambda: QTimer.singleShot(0, workspace, self._ask_about_codes)
        )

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

    def rename(self, name: str, new: str) -> None:
        """The file is not read again."""
        workspace, study = self._workspace, self._workspace.document.study
        assert study
        table, old = study.table, study.table.column(name).name_in_file
        pending = "rename" in workspace.worker.jobs
        names = dict(self._pending_names if pending else table.options.rename)
        try:
            self._rename(renamed(table, tuple((names | {old: new}).items())))
        except GdvizError as error:
            choices: list[Choice] = []
            if isinstance(error, NameClash) and (other := table.find(new)):
                swapped = tuple((names | {old: new, other.name_in_file: name}).items())
                choices = [("Swap the names", partial(self._swap, swapped))]
            workspace.messages.notice.emit(Notice(str(error), "bad", choices))

    def _ask_about_codes(self) -> None:
        if study := self._workspace.document.study:
            for notice in questions_on_codes(study.table, self._add_value):
                self._workspace.messages.notice.emit(notice)

    def _add_value(self, option: str, value: str) -> None:
        """To the options as they are now, since a notice may be older."""
        options = self._workspace.document.state.reading
        values = tuple(dict.fromkeys((*getattr(options, option), value)))
        self.read_again(structs.replace(options, **{option: values}))

    def _swap(self, names: Pairs) -> None:
        assert self._workspace.document.study
        self._rename(renamed(self._workspace.document.study.table, names))

    def _rename(self, table: Table) -> None:
        document, before = self._workspace.document, self._workspace.document.state
        if table.options == before.reading:
            self._workspace.worker.cancel("rename")
            return

        def translated(names: NewNames) -> State:
            state = before.detached()
            return state._replace(
                settings=names.settings(state.settings),
                shelved=tuple(map(names.run, state.shelved)),
                lesson=state.lesson and names.lesson(state.lesson),
            )

        def done(reading: _Reading) -> None:
            if document.state != before:
                self._rename(table)
            else:
                self._workspace.project.adopt_reading(*reading)
                document.history.push("renaming a column", reading.state)

        self._pending_names = table.options.rename
        self._submit_renamed("rename", table, translated, done)

    def _submit_renamed(
        self,
        channel: str,
        table: Table,
        wanted: Callable[[NewNames], State],
        done: Callable[[_Reading], None],
    ) -> None:
        document, display = self._workspace.document, self._workspace.display
        source, views, settings = document.source, display.views, document.settings
        assert source and document.study
        names = NewNames(document.study, Study(table))

        def work(job: Job) -> tuple[_Reading, Views]:
            reading = _carried_over(source, names.after, wanted(names), True, job.progress)
            return reading, names.views(views, settings)

        def arrived(found: tuple[_Reading, Views]) -> None:
            done(found[0])
            if document.study is names.after:
                display.show(pair=found[1].pair)

        self._workspace.worker.submit(channel, "Renaming", work, arrived)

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
        if not same and _but_for_names(state.reading) == _but_for_names(before.reading):
            self._submit_renamed(
                "undo", renamed(study.table, state.reading.rename), lambda _: state, done
            )
            return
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

        stamp = source.stamp if (source := self._workspace.document.source) else None

        def work(job: Job) -> _Reading:
            source, study = read(job.progress)
            same_rows = source.stamp == stamp and bool(present and _same_rows(present, study))
            known = runs if study is present else ()
            return _carried_over(source, study, wanted, same_rows, job.progress, known)

        self._workspace.worker.submit(channel, "Reading", work, done)


def _same_rows(before: Study, after: Study) -> bool:
    first, second = before.table, after.table
    return (first.rows, first.decided.sheet) == (second.rows, second.decided.sheet)


def _carried_over(
    source: Source,
    study: Study,
    wanted: State,
    same_rows: bool,
    progress: Progress,
    known: Iterable[Run] = (),
) -> _Reading:
    kept, shelved = unshelved(study, wanted.shelved, progress, known)
    for each in kept:
        ready_to_draw(each.run)
    settings = fitted_to(study.table, wanted.settings, same_rows)
    state = wanted._replace(settings=settings, kept=kept, shelved=shelved)
    return _Reading(source, study, state._replace(reading=study.table.options))


def _but_for_names(options: ReadOptions) -> ReadOptions:
    return in_file_names(options, None)[0]


def _read(source: Source, options: ReadOptions, progress: Progress) -> tuple[Source, Study]:
    source = source.refreshed()
    return source, Study(source.read(options, progress))


def _what_does_not_fit(wanted: State, got: State) -> str:
    parts = []
    if got.settings.edits != wanted.settings.edits:
        parts.append("the edits of rows")
    if got.settings.exclude_rows != wanted.settings.exclude_rows:
        parts.append("the excluded rows")
    of_rows = {"edits": got.settings.edits, "exclude_rows": got.settings.exclude_rows}
    if got.settings != wanted.settings.changed(**of_rows):
        parts.append("some of the settings")
    if got.shelved:
        parts.append(counted(len(got.shelved), "kept run"))
    return ", and ".join(parts)
