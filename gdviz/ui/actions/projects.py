"""Saving and opening projects, and asking before unsaved work is lost."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMessageBox, QWidget

from gdviz.modelling.data.source import LARGEST_EMBEDDED, Stamp, stamp_of
from gdviz.modelling.projects.project import Project
from gdviz.storage.crash_copy import open_copy
from gdviz.storage.project_file import (
    ENDING,
    SavedElsewhere,
    TableMoved,
    open_project,
    open_unpacked,
    save_project,
)
from gdviz.support.errors import GdvizError
from gdviz.support.words import counted
from gdviz.ui.actions.overrides import Overrides
from gdviz.ui.state.jobs.worker import Job
from gdviz.ui.state.messages.notice import Choice, Notice
from gdviz.ui.state.trainer import ready_to_draw
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import question
from gdviz.ui.widgets.file_dialogs import TABLES, ask_open, ask_save, remember_file

Then = Callable[[], object]


class Projects:
    def __init__(self, window: QWidget, workspace: Workspace, overrides: Overrides) -> None:
        self._window, self._workspace, self._overrides = window, workspace, overrides
        self._stamps: dict[Path, Stamp | None] = {}
        """Of each project's file, as this window last opened or saved it."""

    def save(self, then: Then = lambda: None) -> None:
        if path := self._workspace.project.path:
            self._write(path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Then = lambda: None) -> None:
        assert self._workspace.document.source
        stem = Path(self._workspace.document.source.name).stem
        if path := ask_save(self._window, "Save the project", stem, {ENDING: "gdviz project"}):
            self._write(path, then)

    def open(
        self,
        path: Path,
        table: Path | None = None,
        accept_changed: bool = False,
        recovered: Then | None = None,
    ) -> None:
        """With `recovered`, the file is a copy from a crash, and that is called once it is open."""
        workspace, again = self._workspace, partial(self.open, path, recovered=recovered)

        def work(job: Job) -> tuple[Project, Stamp | None]:
            stamp = stamp_of(path)
            read = open_copy if recovered else open_project
            project = read(path, job.progress, table, accept_changed)
            for run in (project.current, *(kept.run for kept in project.kept)):
                if run:
                    ready_to_draw(run)
            return project, stamp

        def adopt(project: Project, stamp: Stamp | None) -> None:
            self._stamps[_real(path)] = stamp
            unsaved = bool(recovered or table)
            workspace.project.adopt(project, None, None if recovered else path, unsaved)
            workspace.lesson.begin()
            (recovered or partial(remember_file, path))()
            if text := _what_did_not_fit(project):
                workspace.messages.notice.emit(Notice(text, "warning"))

        def done(opened: tuple[Project, Stamp | None]) -> None:
            self.before_losing(partial(adopt, *opened))

        def failed(error: GdvizError) -> None:
            choices: list[Choice] = []
            if isinstance(error, TableMoved):
                choices.append(self._find_table(again))
                if error.changed:
                    choices.append(("Train again on it", partial(again, error.changed, True)))
            workspace.messages.notice.emit(Notice(str(error), "bad", choices))

        workspace.worker.submit("load", "Opening the project", work, done, failed)

    def open_built_in(self, folder: Path) -> None:
        """It has no file of the user's, so Save asks for one."""
        workspace = self._workspace

        def adopt(project: Project) -> None:
            workspace.project.adopt(project, None)
            workspace.lesson.begin()

        workspace.worker.submit(
            "load",
            "Opening the lesson",
            lambda job: open_unpacked(folder, job.progress),
            lambda project: self.before_losing(partial(adopt, project)),
        )

    def before_losing(self, then: Then) -> None:
        workspace, kinds = self._workspace, QMessageBox.StandardButton
        if not workspace.project.unsaved:
            then()
            return

        def save() -> None:
            saved = workspace.document.state
            self.save(
                lambda: then() if workspace.document.state == saved else self.before_losing(then)
            )

        work = "lesson" if workspace.document.lesson else "settings and runs"
        text = f"Save the {work} as a project first?"
        box = question(
            self._window, "Unsaved work", text, kinds.Save | kinds.Discard | kinds.Cancel
        )
        box.button(kinds.Save).clicked.connect(save)
        box.button(kinds.Discard).clicked.connect(lambda: then())

    def _find_table(self, then: Callable[[Path], object]) -> Choice:
        def find() -> None:
            if found := ask_open(self._window, "Find the project's table", f"Tables ({TABLES})"):
                then(found)

        return "Find the table…", find

    def _write(self, path: Path, then: Then, check_link: bool = True) -> None:
        workspace, project, real = self._workspace, self._workspace.project.snapshot(), _real(path)
        again = partial(self._write, path, then, check_link)

        def work(job: Job) -> None:
            # Saves run in turn, so each finds the stamp that the last one left.
            stamp = self._stamps.get(real)
            save_project(project, path, job.progress, replacing=stamp, check_link=check_link)
            self._stamps[real] = stamp_of(path)

        def done(_: None) -> None:
            workspace.project.mark_saved(project, path)
            remember_file(path)
            linked = "" if project.source.data else f", with a link to {project.source.name}"
            workspace.messages.status.emit(f"Saved {path.name}{linked}.")
            if linked and project.lesson:
                text = (
                    f"{project.source.name} is over {LARGEST_EMBEDDED >> 20} MB, so it is not "
                    f"inside {path.name}. Hand students both files, to keep in one folder."
                )
                workspace.messages.notice.emit(Notice(text, "warning"))
            then()

        def replace() -> None:
            self._stamps[real] = stamp_of(path)
            again()

        def remedies(error: GdvizError) -> list[Choice]:
            if isinstance(error, SavedElsewhere):
                return [("Save as…", partial(self.save_as, then)), ("Replace it", replace)]
            if not isinstance(error, TableMoved):
                return []
            read = partial(self._overrides.read_from, then=again)
            choices = [self._find_table(read)]
            if error.changed:
                choices.append(("Train again on it", partial(read, error.changed)))
            return [*choices, ("Save without the table", partial(self._write, path, then, False))]

        def failed(error: GdvizError) -> None:
            # The remedies save what is open, which may by now be another table.
            choices = remedies(error) if workspace.document.source is project.source else []
            workspace.messages.notice.emit(Notice(str(error), "bad", choices))

        workspace.worker.submit("save", "Saving", work, done, failed, output=path)


def _what_did_not_fit(project: Project) -> str:
    parts = []
    if project.dropped_edits:
        parts.append(
            "The edits and exclusions of rows do not fit the changed table, and are left out. They "
            "stay in the project's file until you save over it."
        )
    if project.shelved:
        runs = counted(len(project.shelved), "kept run")
        parts.append(f"Set aside in the project until the table fits again: {runs}.")
    return " ".join(parts)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
