"""Keeps a copy of unsaved work, and offers it back after a crash."""

import uuid
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QStandardPaths, QTimer

from gdviz.storage.project_file import ENDING, save_project, table_name
from gdviz.support.errors import GdvizError
from gdviz.ui.actions.projects import Projects
from gdviz.ui.state.jobs.worker import Job
from gdviz.ui.state.messages.notice import Notice
from gdviz.ui.state.workspace import Workspace

_MILLISECONDS_BETWEEN_COPIES = 3000


def folder_of_copies() -> Path:
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)
    return Path(data, "unsaved")


def _claim(copy: Path) -> QLockFile | None:
    """A copy's lock is free only once the window that wrote it is gone."""
    lock = QLockFile(str(copy.with_suffix(".lock")))
    lock.setStaleLockTime(0)
    return lock if lock.tryLock(0) else None


class Recovery(QObject):
    def __init__(self, parent: QObject, workspace: Workspace, projects: Projects) -> None:
        super().__init__(parent)
        self._workspace, self._projects = workspace, projects
        self._folder = folder_of_copies()
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            # The copies hold the user's table.
            self._folder.chmod(0o700)
        self._copy = self._folder / f"{uuid.uuid4().hex}{ENDING}"
        self._locks = {self._copy: _claim(self._copy)}
        self._soon = QTimer(self, singleShot=True, interval=_MILLISECONDS_BETWEEN_COPIES)
        self._soon.timeout.connect(self.keep_copy)
        document, project = workspace.document, workspace.project
        for signal in (workspace.runs.changed, document.lesson_changed, project.saved_changed):
            signal.connect(self._copy_soon)

    def offer(self) -> Notice | None:
        """The newest work that an earlier window left behind."""
        for copy in sorted(self._folder.glob(f"*{ENDING}"), key=lambda path: -path.stat().st_mtime):
            if copy not in self._locks and (lock := _claim(copy)):
                self._locks[copy] = lock
                choices = [
                    ("Restore it", lambda copy=copy: self._restore(copy)),
                    ("Discard it", lambda copy=copy: copy.unlink(missing_ok=True)),
                ]
                where = f" on {name}" if (name := table_name(copy)) else ""
                return Notice(
                    f"gdviz ended last time with unsaved work{where}.", "warning", choices
                )
        return None

    def keep_copy(self) -> None:
        workspace = self._workspace
        if not workspace.project.unsaved:
            workspace.worker.cancel("copy")
            self._copy.unlink(missing_ok=True)
            return
        project = workspace.project.snapshot()

        def failed(error: GdvizError) -> None:
            workspace.messages.status.emit(f"No copy is being kept in case of a crash. {error}")

        def work(job: Job) -> None:
            save_project(project, self._copy, job.progress, check_link=False, private=True)

        workspace.worker.submit("copy", "", work, lambda _: None, failed)

    def close(self) -> None:
        """After the worker has ended."""
        self._soon.stop()
        self._copy.unlink(missing_ok=True)
        for lock in filter(None, self._locks.values()):
            lock.unlock()

    def _copy_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def _restore(self, copy: Path) -> None:
        def take_over() -> None:
            copy.replace(self._copy)

        self._projects.open(copy, recovered=take_over)
