"""Saving and opening projects, and asking before unsaved work is lost."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMessageBox, QWidget

from gdviz.modelling.project import Project
from gdviz.storage.project_file import ENDING, TableMoved, open_project, save_project
from gdviz.support.errors import GdvizError
from gdviz.ui.state.notice import Choice, Notice
from gdviz.ui.state.trainer import warmed
from gdviz.ui.state.worker import Job
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.file_dialogs import TABLES, ask_open, ask_save, remember_file

Then = Callable[[], object]


class Projects:
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window, self._workspace = window, workspace

    def save(self, then: Then = lambda: None) -> None:
        if path := self._workspace.path:
            self._write(path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Then = lambda: None) -> None:
        assert self._workspace.source
        stem = Path(self._workspace.source.name).stem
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

        def work(job: Job) -> Project:
            project = open_project(path, job.progress, table, accept_changed)
            for run in (project.current, *(kept.run for kept in project.kept)):
                if run:
                    warmed(run)
            return project

        def done(project: Project) -> None:
            unsaved = bool(recovered or table)
            workspace.adopt(project, None, None if recovered else path, unsaved)
            (recovered or partial(remember_file, path))()

        def find() -> None:
            if found := ask_open(self._window, "Find the project's table", f"Tables ({TABLES})"):
                again(found)

        def failed(error: GdvizError) -> None:
            choices: list[Choice] = []
            if isinstance(error, TableMoved):
                choices.append(("Find the table…", find))
                if error.changed:
                    choices.append(("Train again on it", partial(again, error.changed, True)))
            workspace.noticed.emit(Notice(str(error), "bad", choices))

        workspace.worker.submit("load", "Opening the project", work, done, failed)

    def before_replacing(self, then: Then) -> None:
        if self._workspace.laborious:
            self.before_losing(then)
        else:
            then()

    def before_losing(self, then: Then) -> None:
        if not self._workspace.unsaved:
            then()
            return
        kinds = QMessageBox.StandardButton
        box = QMessageBox(
            QMessageBox.Icon.Question,
            "Unsaved work",
            "Save the settings and runs as a project first?",
            kinds.Save | kinds.Discard | kinds.Cancel,
            self._window,
        )
        box.button(kinds.Save).clicked.connect(lambda: self.save(then))
        box.button(kinds.Discard).clicked.connect(lambda: then())
        box.finished.connect(box.deleteLater)
        box.open()

    def _write(self, path: Path, then: Then) -> None:
        workspace = self._workspace
        project = workspace.project()

        def done(_: None) -> None:
            workspace.mark_saved(project, path)
            remember_file(path)
            linked = "" if project.source.data else f", with a link to {project.source.name}"
            workspace.said.emit(f"Saved {path.name}{linked}.")
            then()

        workspace.worker.submit(
            "save", "Saving", lambda job: save_project(project, path, job.progress), done
        )
