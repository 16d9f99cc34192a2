"""Reading a table into the workspace. If that fails, the workspace keeps what it had."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from gdviz.modelling.columns import default_target
from gdviz.modelling.dataset import lay_out
from gdviz.modelling.project import KeptRun, Project, Views
from gdviz.modelling.ranges import ample_limit
from gdviz.modelling.run import Run
from gdviz.modelling.settings import Settings
from gdviz.modelling.source import Source
from gdviz.modelling.step import reproducing
from gdviz.modelling.study import Study
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.tables.options import ReadOptions
from gdviz.tables.table import Table
from gdviz.ui.actions.rereading import ways_to_read
from gdviz.ui.state.history import State
from gdviz.ui.state.notice import Notice
from gdviz.ui.state.trainer import at_start, planned
from gdviz.ui.state.worker import Job
from gdviz.ui.state.workspace import FRESH_SETTINGS, Workspace

_SET_ASIDE = (
    "Some settings or kept runs do not fit the table as it is now read. They come back if you "
    "read it as before."
)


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
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window, self._workspace = window, workspace
        self._wanted: tuple[State, State] | None = None
        """What the last override left, and what there was before it."""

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
            self._workspace.noticed.emit(Notice(str(error), "bad", choices))

        self._workspace.worker.submit(
            "load", "Reading", work, partial(self._offer, request), failed
        )

    def read_again(self, options: ReadOptions) -> None:
        """The same table with other overrides. Kept runs are trained again on what it now holds."""
        workspace, source = self._workspace, self._workspace.source
        assert source is not None
        now, trained = workspace.state, workspace.trainer.trained
        # What a wrong override cost comes back with the right one.
        wanted = self._wanted[1] if self._wanted and self._wanted[0] == now else now
        request = Request(source.refreshed, options, wanted.settings)

        def work(job: Job) -> _Loaded:
            loaded = _read(request.source(), request, job.progress)
            again = _retrained(loaded.project.study, wanted.kept, job.progress)
            return loaded._replace(project=replace(loaded.project, kept=again))

        def done(loaded: _Loaded) -> None:
            project = replace(loaded.project, views=workspace.views)
            workspace.adopt(project, loaded.preview, workspace.path, unsaved=True)
            if trained:
                workspace.trainer.begin()
            self._wanted = None
            if project.settings != wanted.settings or len(project.kept) < len(wanted.kept):
                self._wanted = workspace.state, wanted
                workspace.noticed.emit(Notice(_SET_ASIDE, "warning"))

        workspace.worker.submit("load", "Reading", work, done)

    def _offer(self, request: Request, loaded: _Loaded) -> None:
        def adopt() -> None:
            self._wanted = None
            self._workspace.adopt(loaded.project, loaded.preview)
            request.then()

        if loaded.obstacle and self._workspace.study:
            text = f"{loaded.project.source.name} was not opened. {loaded.obstacle}"
            self._workspace.noticed.emit(Notice(text, "bad", [("Open it anyway", adopt)]))
        else:
            adopt()


def _read(source: Source, request: Request, progress: Progress) -> _Loaded:
    study = Study(source.read(request.options, progress))
    settings = _fitted_to(study.table, request.settings)
    try:
        plan = planned(study, settings, progress)
        if request.settings is FRESH_SETTINGS:
            plan.settings = settings = settings.changed(max_iter=ample_limit(plan))
        preview = at_start(plan)
    except GdvizError as error:
        project = Project(source, study, settings, views=Views(tab="Data"))
        return _Loaded(project, None, str(error))
    return _Loaded(Project(source, study, settings, views=request.views), preview, "")


def _fitted_to(table: Table, settings: Settings) -> Settings:
    """The settings, with the target named and without what names columns that are gone."""
    names = {column.name for column in table.columns}
    if settings.target not in names:
        settings = settings.changed(target=None, features=None)
        with suppress(GdvizError):
            settings = settings.changed(target=default_target(table).name)
    features = tuple(name for name in settings.features or () if name in names)
    settings = settings.changed(features=features or None)
    if settings.start or settings.penalties:
        with suppress(GdvizError):
            layout = lay_out(table, settings)
            fits = len(settings.start or ()) == len(layout.parameter_names)
            penalties = tuple(pair for pair in settings.penalties if pair[0] in layout.term_names)
            return settings.changed(start=settings.start if fits else None, penalties=penalties)
    return settings


def _retrained(study: Study, kept: tuple[KeptRun, ...], progress: Progress) -> tuple[KeptRun, ...]:
    again = []
    for each in kept:
        with suppress(GdvizError):
            again.append(replace(each, run=study.run(reproducing(each.run), progress)))
    return tuple(again)
