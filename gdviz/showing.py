"""`gdviz.show`. Qt is imported only once it is called."""

import io
import os
from pathlib import Path
from typing import Any

from gdviz.modelling.api import from_options
from gdviz.modelling.data.source import Source
from gdviz.modelling.edits import able_solver, generic, solved_exactly
from gdviz.modelling.improving.search import improve
from gdviz.modelling.projects.project import Project
from gdviz.modelling.study import Study
from gdviz.support.errors import GdvizError, needing_qt
from gdviz.support.progress import silent
from gdviz.tables.frames import as_polars, from_data
from gdviz.tables.options import ReadOptions


def show(data: object, target: str | None = None, **options: Any) -> None:
    """Open the window on a file, a polars or pandas DataFrame, or a mapping of names to arrays.

    The options are those of `gdviz.fit`. It returns when the window is closed.
    """
    with needing_qt():
        from gdviz.storage.project_file import ENDING
        from gdviz.ui.guest import application, run_until_closed

    app, path = application(), Path(data) if isinstance(data, str | os.PathLike) else None
    if path and path.suffix.lower() in (ENDING, ".json") and os.path.isfile(path):  # noqa: PTH113
        if target is not None or options:
            raise GdvizError(f"{path.name} has its own settings. Give no target or options.")
        run_until_closed(app, lambda window: window.opener.open(path))
    else:
        project = _project(path or data, target, options)
        run_until_closed(app, lambda window: window.workspace.project.adopt(project, None))


def _project(data: object, target: str | None, options: dict[str, Any]) -> Project:
    from gdviz.ui.state.document import FRESH_SETTINGS

    usual = {"solver": FRESH_SETTINGS.solver, "max_iter": FRESH_SETTINGS.max_iter}
    settings, reading = from_options(usual | options, "gdviz.show", target)
    if "solver" not in options:
        settings = settings.changed(solver=able_solver(settings))
    source = Source.of_file(data) if isinstance(data, Path) else _as_parquet(data, reading)
    table = source.read(reading, silent)
    # A wrong name raises here, and the window's controls know only the exact spelling.
    settings = settings.changed(
        target=settings.target and table.column(settings.target).name,
        features=settings.features and tuple(table.column(n).name for n in settings.features),
    )
    if settings.improve:
        settings = improve(table, settings)
        settings = settings if "solver" in options else solved_exactly(settings)
    return Project(source, Study(table), generic(settings))


def _as_parquet(data: object, reading: ReadOptions) -> Source:
    """A file in memory, so that the table can be read again with other kinds, and saved."""
    as_polars(data, from_data(data, reading)).write_parquet(file := io.BytesIO(), compression="lz4")
    return Source("frame.parquet", data=file.getvalue())
