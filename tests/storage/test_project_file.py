import itertools
import json
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest

from gdviz.core.solvers import solvers_for
from gdviz.modelling.data import source
from gdviz.modelling.data.examples import EXAMPLES
from gdviz.modelling.data.source import Source
from gdviz.modelling.projects.project import KeptRun, Project, Views
from gdviz.modelling.runs.step import cut_short
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.storage import project_file
from gdviz.storage.project_file import open_project, save_project
from gdviz.support.errors import GdvizError
from gdviz.support.progress import silent
from gdviz.tables.options import ReadOptions

VERSION_1 = Path(__file__).with_name("project-version-1.gdviz")

VERSION_2 = VERSION_1.with_name("project-version-2.gdviz")


def make_project(origin=None):
    origin = origin or EXAMPLES["houses"].source("houses")
    study = Study(origin.read(ReadOptions(missing_values=("-200",)), silent))
    settings = Settings(target="price", solver="gd", alpha=0.3, lam=2.0, max_iter=20)
    kept = KeptRun(study.run(settings.changed(solver="bfgs")), 3, visible=False, label="good")
    views = Views(plane="pair", equal_axes=False, log_x=True)
    return Project(origin, study, settings, study.run(settings), (kept,), views, 7)


def rewritten(path, change, original=VERSION_1):
    with zipfile.ZipFile(original) as archive:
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


def test_version_2_opens_whole():
    opened, made = open_project(VERSION_2, silent), make_project()
    assert (opened.settings, opened.views, opened.playhead) == (made.settings, made.views, 7)
    assert [(kept.colour, kept.label) for kept in opened.kept] == [(3, "good")]
    (curved,) = opened.shelved
    dataset = opened.study.run(curved.settings).problem.dataset
    assert dataset.target.is_log and dataset.term_names[-1] == "area/bedrooms"
    (scene,) = opened.lesson.scenes
    assert (scene.text, scene.settings, scene.playhead) == (r"Raise $\alpha$.", made.settings, 2)
    assert (scene.views.controls, scene.views.hidden) == (("alpha",), ("auto",))
    assert (scene.compared[0].settings.solver, scene.task.limit) == ("bfgs", 40)
    np.testing.assert_allclose(opened.current.steps.thetas, made.current.steps.thetas)


def test_version_1_runs_that_older_rules_got_wrong_are_put_right():
    """Its synthetic runs: falsely converged, short of a level, and skipping held-out rows."""
    opened = open_project(VERSION_1.with_name("project-version-1-old-rules.gdviz"), silent)
    offset, no_intercept, held_out = (kept.run for kept in opened.kept)
    assert offset.outcome == "converged" and offset.final_cost < 0.5
    assert opened.settings.start == (1, 0, 1, 1, 1, 1, 1, 1) and opened.current is no_intercept
    assert no_intercept.outcome == "converged"
    again = opened.study.run(held_out.settings)
    np.testing.assert_allclose(held_out.steps.holdout, again.steps.holdout)


def version_1_with(tmp_path, edit):
    """`edit` changes the lines of its table."""

    def change(members):
        members["table"] = "\n".join(edit(members["table"].decode().splitlines())).encode()

    return open_project(rewritten(tmp_path / "p.gdviz", change), silent)


def test_version_1_leaves_out_the_columns_that_it_left_out(tmp_path):
    def widened(lines):
        more = [
            f"{n}.5k,1:{n // 2:02}:{n % 59:02}" if n % 2 else f"{n},2:{n // 2:02}:07"
            for n in range(len(lines))
        ]
        return map(",".join, zip(lines, ["income,lap", *more[1:]], strict=True))

    opened = version_1_with(tmp_path, widened)
    assert opened.study.table.options.kinds == (("income", "text"), ("lap", "date"))
    assert np.array_equal(
        opened.current.steps.seconds, open_project(VERSION_1, silent).current.steps.seconds
    )


def test_version_1_keeps_its_codes_postcodes_and_stray_cells(tmp_path):
    def widened(lines):
        cells = [
            f"{9999 if n == 5 else n},{3000 + n % 3},{n}.5{'*' * (n == 2)}"
            for n in range(len(lines))
        ]
        return map(",".join, zip(lines, ["age,zip,sun", *cells[1:]], strict=True))

    opened = version_1_with(tmp_path, widened)
    age, postcode, sun = opened.study.table.columns[-3:]
    assert (age.numbers.max(), postcode.kind, sun.missing) == (9999, "number", 1)
    # The stored runs lack these columns, as after any other change in how a table is read.
    assert "zip" in opened.kept[0].run.problem.dataset.term_names and opened.current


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
        ("project.json", lambda data: data.replace(b'"version": 2', b'"version": 3'), "newer"),
        ("project.json", lambda data: b"[" * 100_000, "nest"),
        ("project.json", lambda data: data[:200], "damaged"),
        ("current.f64", lambda data: data[:-8], "damaged"),
        ("table", lambda data: data.replace(b"price", b"cost"), "no column"),
    ],
)
def test_a_bad_project_gets_a_clear_message(tmp_path, member, edit, message):
    path = rewritten(tmp_path / "p.gdviz", lambda m: m.update({member: edit(m[member])}), VERSION_2)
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


@pytest.mark.parametrize("limit", ["MAX_PROJECT_BYTES", "MAX_DOCUMENT_BYTES"])
def test_saving_and_opening_have_the_same_limits(tmp_path, monkeypatch, limit):
    path, project = tmp_path / "p.gdviz", make_project()
    save_project(project, path, silent)
    with zipfile.ZipFile(path) as archive:
        sizes = [entry.file_size for entry in archive.infolist()]
    size = sum(sizes) if limit == "MAX_PROJECT_BYTES" else sizes[0]
    monkeypatch.setattr(project_file, limit, size)
    save_project(project, path, silent)
    assert open_project(path, silent).settings == project.settings
    monkeypatch.setattr(project_file, limit, size - 1)
    with pytest.raises(GdvizError, match="Remove some kept runs"):
        save_project(project, tmp_path / "large.gdviz", silent)
    assert not (tmp_path / "large.gdviz").exists()


@pytest.mark.parametrize("example", ["houses", "exams"])
def test_any_run_that_is_saved_opens_as_it_was(tmp_path, example):
    origin = EXAMPLES[example].source(example)
    study = Study(origin.read(ReadOptions(), silent))
    plain = study.plan(Settings())
    runs = []
    for solver, alpha, start, scaling in itertools.product(
        solvers_for(type(plain.cost)),
        ["auto", 1e-300, 50.0, 1e90],
        [0.0, 1e20, -1e99],
        ["none", "standard"],
    ):
        theta = (start,) * plain.cost.size
        settings = Settings(solver=solver, alpha=alpha, start=theta, scaling=scaling, max_iter=30)
        run = study.run(settings.changed(holdout=0.2))
        runs += [run, cut_short(run, 0)]
    for first in range(0, len(runs), 200):
        kept = tuple(KeptRun(run, 0) for run in runs[first : first + 200])
        save_project(Project(origin, study, Settings(), kept=kept), tmp_path / "p.gdviz", silent)
        for one, other in zip(kept, open_project(tmp_path / "p.gdviz", silent).kept, strict=True):
            assert (one.run.settings, one.run.outcome) == (other.run.settings, other.run.outcome)
            np.testing.assert_array_equal(one.run.steps.table, other.run.steps.table)


def test_a_small_table_that_changes_while_it_is_read_is_refused(tmp_path, monkeypatch):
    path, read = tmp_path / "t.csv", Path.read_bytes
    path.write_text("x,y\n1,2\n")

    def overtaken(self):
        head = read(self)
        path.write_text("x,y\n5,6\n7,8\n")
        return head + read(self)[len(head) :]

    monkeypatch.setattr(Path, "read_bytes", overtaken)
    with pytest.raises(GdvizError, match="changed while it was being read"):
        Source.of_file(path)
