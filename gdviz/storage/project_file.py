"""Saving and opening projects. docs/projects.md describes the format."""

import os
import zipfile
import zlib
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np

from gdviz.core.trace import Steps
from gdviz.core.training import Outcome
from gdviz.modelling.project import KeptRun, Project, Views
from gdviz.modelling.run import Run
from gdviz.modelling.settings import Settings
from gdviz.modelling.source import Source
from gdviz.modelling.study import Study
from gdviz.storage import version1
from gdviz.storage.documents import damaged, decode
from gdviz.support.errors import Cancelled, GdvizError
from gdviz.support.files import atomic_write
from gdviz.support.limits import MAX_DOCUMENT_BYTES, MAX_KEPT_RUNS, MAX_PROJECT_BYTES
from gdviz.support.progress import Progress
from gdviz.tables.options import ReadOptions

ENDING = ".gdviz"
FORMAT_VERSION = 2

_COLUMNS_BEFORE_THETA = 5
# What zipfile raises, between them, for an archive that is cut short, altered or encrypted.
_BAD_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError)


class TableMoved(GdvizError):
    """A project's linked table is not where it was, or is not as it was."""

    def __init__(self, message: str, changed: Path | None) -> None:
        super().__init__(message)
        self.changed = changed
        """The file that is there, if its contents differ."""


class _Link(msgspec.Struct, forbid_unknown_fields=True):
    path: str
    relative_path: str
    crc32: int | None


class _Run(msgspec.Struct, forbid_unknown_fields=True):
    settings: Settings
    outcome: Outcome
    colour: Annotated[int, msgspec.Meta(ge=0, le=10**6)] = 0
    visible: bool = True
    label: str = ""
    compared: bool = False


class _Document(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    format: Literal["gdviz-project"] = "gdviz-project"
    version: int = FORMAT_VERSION
    table: str
    link: _Link | None
    reading: ReadOptions
    settings: Settings
    current: _Run | int | None
    """A run of its own, or a position in `kept`."""
    kept: Annotated[list[_Run], msgspec.Meta(max_length=MAX_KEPT_RUNS)]
    views: Views
    playhead: Annotated[int, msgspec.Meta(ge=0, le=10**15)] | None


def save_project(project: Project, path: Path, progress: Progress) -> None:
    source, runs = project.source, {f"kept-{i}": kept.run for i, kept in enumerate(project.kept)}
    current: _Run | int | None = None
    if project.current and project.current in runs.values():
        current = list(runs.values()).index(project.current)
    elif project.current:
        current, runs["current"] = _described(KeptRun(project.current, 0)), project.current
    document = _Document(
        table=source.name,
        link=None if source.data is not None else _link(source, path, progress),
        reading=project.study.table.options,
        settings=project.settings,
        current=current,
        kept=[_described(kept) for kept in project.kept],
        views=project.views,
        playhead=project.playhead,
    )
    with atomic_write(path, [source.path]) as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("project.json", msgspec.json.format(msgspec.json.encode(document)))
        if source.data is not None:
            archive.writestr("table", source.data, zipfile.ZIP_DEFLATED, compresslevel=1)
        for index, (name, run) in enumerate(runs.items()):
            progress("Saving the project", index / len(runs))
            archive.writestr(f"{name}.f64", run.steps.table.astype("<f8").tobytes())


def open_project(
    path: Path, progress: Progress, table: Path | None = None, accept_changed: bool = False
) -> Project:
    """`table` is where a linked table now is. On a changed table, the runs are trained again."""
    members = _unpack(path)
    data = members.get("project.json", b"")
    document, _ = decode(data, _Document, "project", [version1.upgrade_project], path.name)
    changed = False
    if document.link:
        source, changed = _find(document.table, document.link, path, table, progress)
        if changed and not accept_changed:
            raise TableMoved(f"{source.path} has changed since the project was saved.", source.path)
    elif "table" in members:
        source = Source(document.table, data=members["table"])
    else:
        raise damaged(path.name, "project", "its table is missing")
    study = Study(source.read(document.reading, progress))

    def restored(name: str, stored: _Run) -> Run:
        plan = study.plan(stored.settings, progress)
        if not changed:
            return plan.with_steps(
                _steps(members.get(f"{name}.f64", b""), plan, path), stored.outcome
            )
        if plan.train(progress).outcome == "stopped":
            raise Cancelled
        return plan

    kept = tuple(
        KeptRun(restored(f"kept-{index}", run), run.colour, run.visible, run.label, run.compared)
        for index, run in enumerate(document.kept)
    )
    if not isinstance(document.current, int):
        current = restored("current", document.current) if document.current else None
    elif 0 <= document.current < len(kept):
        current = kept[document.current].run
    else:
        raise damaged(path.name, "project", "its current run is missing")
    settings = document.settings.checked()
    return Project(source, study, settings, current, kept, document.views, document.playhead)


def _described(kept: KeptRun) -> _Run:
    assert kept.run.outcome is not None
    run = kept.run
    return _Run(
        run.settings, kept.run.outcome, kept.colour, kept.visible, kept.label, kept.compared
    )


def _link(source: Source, project: Path, progress: Progress) -> _Link:
    assert source.path is not None
    same_drive = source.path.anchor == project.absolute().anchor
    relative = (
        os.path.relpath(source.path, project.absolute().parent) if same_drive else source.name
    )
    return _Link(source.path.as_posix(), Path(relative).as_posix(), source.checksum(progress))


def _find(
    name: str, link: _Link, project: Path, given: Path | None, progress: Progress
) -> tuple[Source, bool]:
    """The linked table, and whether it has changed."""
    places = [project.parent / link.relative_path, project.parent / name]
    # Merely looking at a network share would contact its host.
    places += [] if link.path.startswith(("//", "\\\\")) else [Path(link.path)]
    existing = [place for place in ([given] if given else places) if os.path.isfile(place)]  # noqa: PTH113
    found = [Source.of_file(place) for place in dict.fromkeys(p.resolve() for p in existing)]
    if not found:
        raise TableMoved(f"The project's table, {name}, is no longer at {link.path}.", None)
    matches = (source for source in found if source.checksum(progress) == link.crc32)
    same = None if link.crc32 is None else next(matches, None)
    return same or found[0], same is None


def _unpack(path: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            too_large = sum(entry.file_size for entry in entries) > MAX_PROJECT_BYTES
            if too_large or archive.getinfo("project.json").file_size > MAX_DOCUMENT_BYTES:
                raise GdvizError(
                    f"{path.name} unpacks to more than the limit of {MAX_PROJECT_BYTES >> 30} GB, "
                    f"or {MAX_DOCUMENT_BYTES >> 20} MB of settings."
                )
            if {e.compress_type for e in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise zipfile.BadZipFile("unknown compression")
            # Reading a stated length keeps a lying header from unpacking without end.
            return {e.filename: archive.open(e).read(e.file_size + 1) for e in entries}
    except GdvizError:
        raise
    except _BAD_ARCHIVE as error:
        raise damaged(path.name, "project", str(error)) from error
    except OSError as error:
        raise GdvizError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def _steps(data: bytes, plan: Run, path: Path) -> Steps:
    width = _COLUMNS_BEFORE_THETA + plan.objective.size
    if data and not len(data) % (8 * width):
        steps = Steps(np.frombuffer(data, "<f8").reshape(-1, width))
        counts = np.column_stack([steps.iterations, steps.gaps, steps.seconds, steps.evaluations])
        sane = np.isfinite(steps.thetas).all() and ((counts >= 0) & (counts < 1e300)).all()
        ordered = sane and steps.iterations[0] == 0 and (np.diff(steps.iterations) > 0).all()
        if ordered and steps.last_iteration <= plan.settings.max_iter:
            return steps
    raise damaged(path.name, "project", "a run's record does not fit its settings")
