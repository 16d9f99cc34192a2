"""Keeps a copy of unsaved work, and offers it back after a crash."""

import uuid
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QStandardPaths, QTimer

from gdviz.storage import crash_copy, project_file
from gdviz.support.errors import GdvizError
from gdviz.ui.actions.projects import Projects
from gdviz.ui.state.jobs.worker import Job
from gdviz.ui.state.messages.notice import Notice
from gdviz.ui.state.workspace import Workspace

_MILLISECONDS_BETWEEN_COPIES = 3000
_ENDINGS = crash_copy.ENDING, project_file.ENDING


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
        self._copy = crash_copy.CrashCopy(self._folder / f"{uuid.uuid4().hex}{crash_copy.ENDING}")
        self._locks = {self._copy.path: _claim(self._copy.path)}
        self._restored: list[Path] = []
        """Each stays until this window's own copy has taken its place."""
        self._soon = QTimer(self, singleShot=True, interval=_MILLISECONDS_BETWEEN_COPIES)
        self._soon.timeout.connect(self.keep_copy)
        document, project = workspace.document, workspace.project
        for signal in (workspace.runs.changed, document.lesson_changed, project.saved_changed):
            signal.connect(self._copy_soon)

    def offer(self) -> Notice | None:
        """The newest work that an earlier window left behind."""
        self._remove_unfinished()
        copies = [path for ending in _ENDINGS for path in self._folder.glob(f"*{ending}")]
        for copy in sorted(copies, key=lambda path: -path.stat().st_mtime):
            if copy not in self._locks and (lock := _claim(copy)):
                self._locks[copy] = lock
                choices = [
                    ("Restore it", partial(self._restore, copy)),
                    ("Discard it", partial(crash_copy.remove, copy)),
                ]
                where = f" on {name}" if (name := crash_copy.table_name(copy)) else ""
                return Notice(
                    f"gdviz ended last time with unsaved work{where}.", "warning", choices
                )
        return None

    def keep_copy(self) -> None:
        workspace, restored = self._workspace, tuple(self._restored)
        project = workspace.project.snapshot() if workspace.project.unsaved else None

        def failed(error: GdvizError) -> None:
            workspace.messages.status.emit(f"No copy is being kept in case of a crash. {error}")

        def work(job: Job) -> None:
            if project:
                self._copy.write(project, job.progress)
            for copy in restored if project else (*restored, self._copy.path):
                crash_copy.remove(copy)

        workspace.worker.submit("copy", "", work, lambda _: None, failed)

    def close(self) -> None:
        """After the worker has ended."""
        self._soon.stop()
        for copy in (*self._restored, self._copy.path):
            crash_copy.remove(copy)
        for lock in filter(None, self._locks.values()):
            lock.unlock()

    def _copy_soon(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def _remove_unfinished(self) -> None:
        """The pieces of any window that died before its first copy was whole."""
        for folder in self._folder.glob("*/"):
            copy = folder.with_suffix(crash_copy.ENDING)
            if lock := _claim(copy):
                if not copy.exists():
                    crash_copy.remove(copy)
                lock.unlock()

    def _restore(self, copy: Path) -> None:
        def take_over() -> None:
            self._restored.append(copy)
            self.keep_copy()

        self._projects.open(copy, recovered=take_over)
