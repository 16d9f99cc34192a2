import json
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest

from gdviz.modelling import source
from gdviz.modelling.examples import EXAMPLES
from gdviz.modelling.project import KeptRun, Project, Views
from gdviz.modelling.settings import Settings
from gdviz.modelling.source import Source
from gdviz.modelling.study import Study
from gdviz.storage import project_file
from gdviz.storage.project_file import open_project, save_project
from gdviz.support.errors import GdvizError
from gdviz.support.progress import silent
from gdviz.tables.options import ReadOptions

VERSION_1 = Path(__file__).with_name("project-version-1.gdviz")


def make_project(origin=None):
    origin = origin or EXAMPLES["houses"].source("houses")
    study = Study(origin.read(ReadOptions(missing_values=("-200",)), silent))
    settings = Settings(target="price", solver="gd", alpha=0.3, lam=2.0, max_iter=20)
    kept = KeptRun(study.run(settings.changed(solver="bfgs")), 3, visible=False, label="good")
    return Project(origin, study, settings, study.run(settings), (kept,), Views(log_x=True), 7)


def rewritten(path, change):
    with zipfile.ZipFile(VERSION_1) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def test_version_1_opens_whole():
    opened, made = open_project(VERSION_1, silent), make_project()
    assert (opened.settings, opened.views, opened.playhead) == (made.settings, made.views, 7)
    assert opened.study.table.options == made.study.table.options
    (kept,) = opened.kept
    assert (kept.colour, kept.visible, kept.label, kept.run.outcome) == (
        3,
        False,
        "good",
        "converged",
    )
    np.testing.assert_allclose(opened.current.steps.thetas, made.current.steps.thetas)


def test_a_project_and_its_linked_table_move_together(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "LARGEST_EMBEDDED", 10)
    (tmp_path / "here").mkdir()
    (tmp_path / "here" / "t.csv").write_bytes(EXAMPLES["houses"].make())
    project = make_project(Source.of_file(tmp_path / "here" / "t.csv"))
    save_project(project, tmp_path / "here" / "p.gdviz", silent)
    (tmp_path / "here").rename(tmp_path / "there")
    opened = open_project(tmp_path / "there" / "p.gdviz", silent)
    assert opened.source.path.parent.name == "there"
    assert np.array_equal(opened.current.steps.thetas, project.current.steps.thetas)


@pytest.mark.parametrize(
    ("member", "edit", "message"),
    [
        ("project.json", lambda data: data.replace(b'"version": 1', b'"version": 3'), "newer"),
        ("project.json", lambda data: b"[" * 100_000, "nest"),
        ("project.json", lambda data: data[:200], "damaged"),
        ("current.f64", lambda data: data[:-8], "damaged"),
        ("table", lambda data: data.replace(b"price", b"cost"), "no column"),
    ],
)
def test_a_bad_project_gets_a_clear_message(tmp_path, member, edit, message):
    path = rewritten(tmp_path / "p.gdviz", lambda m: m.update({member: edit(m[member])}))
    with pytest.raises(GdvizError, match=message):
        open_project(path, silent)


def test_the_unpacked_size_is_limited(monkeypatch):
    monkeypatch.setattr(project_file, "MAX_PROJECT_BYTES", 1000)
    with pytest.raises(GdvizError, match="limit"):
        open_project(VERSION_1, silent)


def test_damaged_projects_open_or_are_refused(tmp_path):
    chance, path, refused = random.Random(0), tmp_path / "p.gdviz", 0
    odd = [None, -1, 0, 1e308, 10**30, "", "x", [], {}, [[1]], True, ["area", "area"], 0.5]

    def change_a_value(members):
        holder = document = json.loads(members["project.json"])
        while True:
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (holder[key] and isinstance(holder[key], dict | list)) or chance.random() < 0.1:
                break
            holder = holder[key]
        holder[key] = chance.choice(odd)
        members["project.json"] = json.dumps(document)

    for attempt in range(300):
        if attempt % 2:
            rewritten(path, change_a_value)
        else:
            data = bytearray(VERSION_1.read_bytes())
            data[chance.choice([chance.randrange(len(data)), -chance.randrange(1, 260)])] ^= (
                1 << chance.randrange(8)
            )
            path.write_bytes(data)
        try:
            assert open_project(path, silent).study.table.rows
        except GdvizError:
            refused += 1
    assert 150 < refused < 300
