"""Reading a table into the workspace. If that fails, the workspace keeps what it had."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from gdviz.modelling.data.edited import TooFewPoints
from gdviz.modelling.data.source import Source
from gdviz.modelling.projects.carry_over import fitted_to
from gdviz.modelling.projects.project import Project, Views
from gdviz.modelling.runs.run import Run
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.tables.options import ReadOptions
from gdviz.ui.actions.projects import Projects
from gdviz.ui.actions.rereading import ways_to_read
from gdviz.ui.state.document import FRESH_SETTINGS
from gdviz.ui.state.jobs.worker import Job
from gdviz.ui.state.messages.notice import Notice
from gdviz.ui.state.trainer import ready_to_draw
from gdviz.ui.state.workspace import Workspace


class Request(NamedTuple):
    source: Callable[[], Source]
    """Called in the background, since it may read a file."""
    options: ReadOptions = ReadOptions()
    settings: Settings = FRESH_SETTINGS
    views: Views = Views()
    then: Callable[[], None] = lambda: None
    """Called once the table is in the workspace."""


class _Loaded(NamedTuple):
    project: Project
    preview: Run | None
    obstacle: str
    """Why nothing can be trained on it with these settings."""


class Loader:
    def __init__(self, window: QWidget, workspace: Workspace, projects: Projects) -> None:
        self._window, self._workspace, self._projects = window, workspace, projects

    def load(self, request: Request) -> None:
        sources: list[Source] = []

        def work(job: Job) -> _Loaded:
            sources.append(request.source())
            return _read(sources[0], request, job.progress)

        def retry(options: ReadOptions) -> None:
            self.load(request._replace(options=options))

        def failed(error: GdvizError) -> None:
            readable = sources and sources[0].has_contents
            choices = ways_to_read(self._window, request.options, error, retry) if readable else []
            self._workspace.messages.notice.emit(Notice(str(error), "bad", choices))

        self._workspace.worker.submit(
            "load", "Reading", work, partial(self._offer, request), failed
        )

    def _offer(self, request: Request, loaded: _Loaded) -> None:
        def adopt() -> None:
            self._workspace.project.adopt(loaded.project, loaded.preview)
            request.then()

        def ask_and_adopt() -> None:
            # Asked only now, since work goes on while a table is read.
            workspace, study = self._workspace, self._workspace.document.study
            if workspace.lesson.being_written and study and not study.table.columns:
                workspace.project.adopt_table(loaded.project)
                workspace.author.frame(loaded.project.views)
                request.then()
            else:
                self._projects.before_losing(adopt)

        if loaded.obstacle and self._workspace.document.study:
            text = f"{loaded.project.source.name} was not opened. {loaded.obstacle}"
            self._workspace.messages.notice.emit(
                Notice(text, "bad", [("Open it anyway", ask_and_adopt)])
            )
        else:
            ask_and_adopt()


def _read(source: Source, request: Request, progress: Progress) -> _Loaded:
    study = Study(source.read(request.options, progress))
    settings = fitted_to(study.table, request.settings)
    try:
        preview = ready_to_draw(study.plan(settings, progress)).at_start(progress)
    except TooFewPoints:
        preview = None
    except GdvizError as error:
        project = Project(source, study, settings, views=Views(tab="Data"))
        return _Loaded(project, None, str(error))
    return _Loaded(Project(source, study, settings, views=request.views), preview, "")
