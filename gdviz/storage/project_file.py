"""Saving and opening projects. docs/projects.md describes the format."""

import os
import zipfile
import zlib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from gdviz.core.training.loop import Outcome
from gdviz.core.training.trace import Steps
from gdviz.modelling.data.source import Source, Stamp, stamp_of
from gdviz.modelling.projects.carry_over import fitted_to, read_changed, retrained, unshelved
from gdviz.modelling.projects.lesson import Lesson
from gdviz.modelling.projects.project import KeptRun, Project, ShelvedRun, Views
from gdviz.modelling.runs.run import Run, as_fit
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.storage import older_runs, version1
from gdviz.storage.documents import damaged, decode
from gdviz.support.errors import GdvizError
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


class SavedElsewhere(GdvizError):
    """The project's file has changed since it was opened or last saved from here."""


class _Link(msgspec.Struct, forbid_unknown_fields=True):
    path: str
    relative_path: str
    crc32: int | None


class _Shelved(msgspec.Struct, forbid_unknown_fields=True):
    settings: Settings
    colour: Annotated[int, msgspec.Meta(ge=0, le=10**6)] = 0
    visible: bool = True
    label: str = ""
    compared: bool = False

    def shelved(self) -> ShelvedRun:
        return ShelvedRun(self.settings, self.colour, self.visible, self.label, self.compared)


class _Run(_Shelved, kw_only=True):
    outcome: Outcome


class _Document(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    format: Literal["gdviz-project"] = "gdviz-project"
    version: int = FORMAT_VERSION
    table: str
    link: _Link | None = None
    reading: ReadOptions = ReadOptions()
    settings: Settings = Settings()
    current: _Run | int | None = None
    """A run of its own, or a position in `kept`."""
    kept: Annotated[tuple[_Run, ...], msgspec.Meta(max_length=MAX_KEPT_RUNS)] = ()
    shelved: tuple[_Shelved, ...] = ()
    views: Views = Views()
    playhead: Annotated[int, msgspec.Meta(ge=0, le=10**15)] | None = None
    lesson: Lesson | None = None

    def required(self) -> dict[str, Any]:
        """Views change no result, and a lesson may be written by hand, so those have defaults."""
        fields = {} if self.lesson else msgspec.to_builtins(self)
        return {key: value for key, value in fields.items() if key not in ("views", "lesson")}


def save_project(
    project: Project,
    path: Path,
    progress: Progress,
    *,
    replacing: Stamp | None = None,
    check_link: bool = True,
) -> None:
    """With `replacing`, a file at `path` must still have that stamp.

    Without `check_link`, a project is saved even if its linked table is gone or has changed.
    """
    text, members = packed(project, path, progress, check_link)
    with atomic_write(path, [project.source.path]) as stream:
        with zipfile.ZipFile(stream, "w") as archive:
            archive.writestr("project.json", text)
            for index, (name, (_, data)) in enumerate(members.items()):
                progress("Saving the project", index / len(members))
                method = zipfile.ZIP_DEFLATED if name == "table" else zipfile.ZIP_STORED
                archive.writestr(name, data, method, compresslevel=1)
        # As late as can be, since the other save may have come during this one.
        if replacing and stamp_of(path) not in (None, replacing):
            raise SavedElsewhere(
                f"{path.name} was not saved, since another window or program has changed it. "
                "Replacing it would erase those changes."
            )


def packed(
    project: Project, path: Path, progress: Progress, check_link: bool
) -> tuple[bytes, dict[str, tuple[Source | Steps, bytes | memoryview]]]:
    """`project.json`, and the other members by name, each with what it is the bytes of."""
    source, runs = project.source, {f"kept-{i}": kept.run for i, kept in enumerate(project.kept)}
    current: _Run | int | None = None
    if project.current and project.current in runs.values():
        current = list(runs.values()).index(project.current)
    elif project.current:
        current, runs["current"] = _described(KeptRun(project.current, 0)), project.current
    document = _Document(
        table=source.name,
        link=None if source.data is not None else _link(source, path, check_link, progress),
        reading=project.study.table.options,
        settings=project.settings,
        current=current,
        kept=tuple(_described(kept) for kept in project.kept),
        shelved=tuple(
            _Shelved(run.settings, run.colour, run.visible, run.label, run.compared)
            for run in project.shelved
        ),
        views=project.views,
        playhead=project.playhead,
        lesson=project.lesson,
    )
    text = msgspec.json.format(msgspec.json.encode(document))
    members: dict[str, tuple[Source | Steps, bytes | memoryview]] = {}
    if source.data is not None:
        members["table"] = source, source.data
    for name, run in runs.items():
        record = np.ascontiguousarray(run.steps.table, "<f8")
        members[f"{name}.f64"] = run.steps, record.data.cast("B")
    size = len(text) + sum(len(data) for _, data in members.values())
    if size > MAX_PROJECT_BYTES or len(text) > MAX_DOCUMENT_BYTES:
        raise GdvizError(f"{path.name} would be over {_limits()}. Remove some kept runs.")
    return text, members


def open_project(
    path: Path, progress: Progress, table: Path | None = None, accept_changed: bool = False
) -> Project:
    """`table` is where a linked table now is. On a changed table, the runs are trained again.

    Those that no longer fit it are shelved.
    """
    return opened(_unpack(path), path, progress, table, accept_changed)


def open_unpacked(folder: Path, progress: Progress) -> Project:
    """A project whose members are the files of a folder, as those of the built-in lessons are."""
    return opened({file.name: file.read_bytes() for file in folder.iterdir()}, folder, progress)


def opened(
    members: dict[str, bytes],
    path: Path,
    progress: Progress,
    table: Path | None = None,
    accept_changed: bool = False,
) -> Project:
    data, upgrades = members.get("project.json", b""), [version1.upgrade_project]
    document, version = decode(data, _Document, "project", upgrades, path.name, _Document.required)
    if document.link:
        source, changed = _find(document.table, document.link, path, table, progress)
        if changed and accept_changed:
            return _carried_over(document, source, progress)
        if changed:
            raise TableMoved(f"{source.path} has changed since the project was saved.", source.path)
    elif "table" in members:
        source = Source(document.table, data=members["table"])
    else:
        raise damaged(path.name, "project", "its table is missing")
    if version > 1:
        study = Study(source.read(document.reading, progress))
        return _restored(document, members, path, source, study, progress)
    try:
        study = Study(older_runs.read_as_before(source, document.reading, progress))
        document.reading = study.table.options
        return _restored(document, members, path, source, study, progress, is_older=True)
    except GdvizError:
        # Its table is no longer read as it was, and so is like one that has changed.
        return _carried_over(document, source, progress)


def _restored(
    document: _Document,
    members: dict[str, bytes],
    path: Path,
    source: Source,
    study: Study,
    progress: Progress,
    is_older: bool = False,
) -> Project:
    def current_form(settings: Settings) -> Settings:
        return older_runs.with_whole_start(study.table, settings) if is_older else settings

    def restored(name: str, stored: _Run) -> Run:
        plan = study.plan(current_form(stored.settings), progress)
        older = as_fit(plan) if is_older else None
        if older and older_runs.has_a_new_term(older):
            return older.train(progress)
        record = _steps(members.get(f"{name}.f64", b""), plan, path), stored.outcome
        if older:
            return older_runs.judged_again(older.with_steps(*record), progress)
        return plan.with_steps(*record)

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
    settings, views, playhead = (
        current_form(document.settings.checked()),
        document.views,
        document.playhead,
    )
    shelved = tuple(run.shelved() for run in document.shelved)
    return Project(
        source, study, settings, current, kept, views, playhead, shelved, document.lesson
    )


def _carried_over(document: _Document, source: Source, progress: Progress) -> Project:
    study = Study(read_changed(source, document.reading, progress))
    settings = fitted_to(study.table, document.settings.checked(), same_rows=False)
    stored = (run.shelved() for run in (*document.kept, *document.shelved))
    kept, shelved = unshelved(study, stored, progress)
    current = next((each.run for each in kept if each.run.settings == settings), None)
    if current is None and document.current is not None:
        current = retrained(study, settings, progress)
    views, playhead = document.views, document.playhead
    dropped = document.settings.edits != settings.edits or bool(document.settings.exclude_rows)
    return Project(
        source, study, settings, current, kept, views, playhead, shelved, document.lesson, dropped
    )


def _described(kept: KeptRun) -> _Run:
    run = kept.run
    assert run.outcome is not None
    return _Run(
        run.settings, kept.colour, kept.visible, kept.label, kept.compared, outcome=run.outcome
    )


def _link(source: Source, project: Path, check: bool, progress: Progress) -> _Link:
    assert source.path is not None
    checksum = None if check else source.known_checksum
    if checksum is None:
        checksum = source.checksum(progress)
    if check and checksum is None:
        there = stamp_of(source.path) is not None
        raise TableMoved(
            f"{project.name} was not saved, since the table that it links to, {source.path}, "
            f"{'has changed since it was read' if there else 'is gone'}.",
            source.path if there else None,
        )
    same_drive = source.path.anchor == project.absolute().anchor
    relative = (
        os.path.relpath(source.path, project.absolute().parent) if same_drive else source.name
    )
    return _Link(source.path.as_posix(), Path(relative).as_posix(), checksum)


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
                raise GdvizError(f"{path.name} unpacks to more than {_limits()}.")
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


def _limits() -> str:
    return (
        f"the limit of {MAX_PROJECT_BYTES >> 30} GB, or {MAX_DOCUMENT_BYTES >> 20} MB of settings"
    )


def _steps(data: bytes, plan: Run, path: Path) -> Steps:
    width = _COLUMNS_BEFORE_THETA + plan.cost.size
    if data and not len(data) % (8 * width):
        steps = Steps(np.frombuffer(data, "<f8").reshape(-1, width))
        # A run on a surface may get below the lowest minimum that was known.
        gaps = steps.gaps if as_fit(plan) else np.abs(steps.gaps)
        counts = np.column_stack([steps.iterations, gaps, steps.seconds, steps.evaluations])
        sane = np.isfinite(steps.thetas).all() and ((counts >= 0) & (counts < 1e300)).all()
        ordered = sane and steps.iterations[0] == 0 and (np.diff(steps.iterations) > 0).all()
        if ordered and steps.last_iteration <= plan.options.max_iter:
            return steps
    raise damaged(path.name, "project", "a run's record does not fit its settings")
