from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

from gdviz.modelling.projects.project import KeptRun
from gdviz.storage import crash_copy
from gdviz.storage.crash_copy import CrashCopy, open_copy
from gdviz.support.errors import GdvizError
from gdviz.support.files import atomic_write
from gdviz.support.progress import silent
from tests.storage.test_project_file import make_project


@pytest.fixture
def copy(tmp_path):
    return CrashCopy(tmp_path / "a.copy")


@pytest.fixture
def written(monkeypatch):
    """The size of each file that is written. With a `limit`, the one after so many fails."""

    class Sizes(list):
        limit = None

    sizes = Sizes()

    @contextmanager
    def counting(path, **options):
        with atomic_write(path, **options) as stream:
            yield stream
            if len(sizes) == sizes.limit:
                raise OSError("the disk is full")
            sizes.append(stream.tell())

    monkeypatch.setattr(crash_copy, "atomic_write", counting)
    return sizes


def with_another_run(project):
    count = len(project.kept)
    run = project.study.run(project.settings.changed(alpha=1e-4 * (count + 1), max_iter=500))
    return replace(project, kept=(*project.kept, KeptRun(run, count)))


def assert_same(opened, project):
    assert (opened.settings, opened.views) == (project.settings, project.views)
    assert opened.source.data == project.source.data
    for one, other in zip(opened.kept, project.kept, strict=True):
        assert one.shelved() == other.shelved()
        assert np.array_equal(one.run.steps.table, other.run.steps.table, equal_nan=True)


def test_a_change_writes_about_its_own_size(copy, written):
    project = make_project()
    for _ in range(30):
        project = with_another_run(project)
        copy.write(project, silent)
    records = sum(kept.run.steps.table.nbytes for kept in project.kept)
    assert records < sum(written) < 1.1 * records

    written.clear()
    project = replace(project, kept=project.kept[1:], settings=project.settings.changed(lam=5.0))
    copy.write(project, silent)
    assert sum(written) < 4000
    assert_same(open_copy(copy.path, silent), project)


def test_removed_runs_give_their_room_back(copy, tmp_path):
    project, sizes = make_project(), []
    for each in (project, with_another_run(project), project):
        copy.write(each, silent)
        sizes.append(sum(file.stat().st_size for file in tmp_path.glob("a/*")))
    assert sizes[0] == sizes[2] < sizes[1]


@pytest.mark.parametrize("files", range(4))
def test_a_copy_that_is_cut_short_leaves_the_last_one_whole(copy, written, files):
    before = make_project()
    after = with_another_run(replace(before, kept=(), playhead=3))
    copy.write(before, silent)
    written.limit = len(written) + files
    with pytest.raises(GdvizError, match="disk is full"):
        copy.write(after, silent)
    assert_same(open_copy(copy.path, silent), before)
    written.limit = None
    copy.write(after, silent)
    assert_same(open_copy(copy.path, silent), after)


@pytest.mark.parametrize("harm", [lambda file: file.unlink(), lambda file: file.write_text("{}")])
def test_a_damaged_copy_is_refused(tmp_path, harm):
    project = make_project()
    for position in range(6):
        copy = CrashCopy(tmp_path / f"{position}.copy")
        copy.write(project, silent)
        harm([copy.path, *sorted(tmp_path.glob(f"{position}/*"))][position])
        with pytest.raises(GdvizError, match="damaged"):
            open_copy(copy.path, silent)
