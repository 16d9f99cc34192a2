"""Edits by hand, against the same changes made to plain lists."""

import numpy as np
import pytest
from pytest import approx

import gdviz
from gdviz.modelling.data.edited import with_added, with_deleted, with_moved
from gdviz.modelling.edits import edited
from gdviz.modelling.models.fitted import model_of
from gdviz.modelling.projects.carry_over import fitted_to
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.modelling.table_settings import Edits
from gdviz.support.limits import MAX_EDITED_ROWS
from gdviz.tables.options import ReadOptions
from gdviz.tables.reading import read_bytes

CSV = b"x,z,town,day,y\n" + b"".join(
    b"%d,%d,%s,2024-01-%02d,%d\n" % (i, i * i % 7, b"NS"[i % 2 : i % 2 + 1], i + 1, 3 * i + i % 4)
    for i in range(20)
)
LINE = Settings(target="y", features=("x",))


def table_of(data=CSV, **options):
    return read_bytes(data, "t.csv", ReadOptions(**options))


def some_edits(table):
    edits = with_moved(table, Edits(), 3, (("x", 2.5), ("y", 123.456)))
    return with_deleted(table, with_added(table, edits, (("x", 30.0), ("y", 1.0))), 0, "xy")


@pytest.mark.parametrize("seed", range(5))
def test_any_series_of_edits_gives_the_fit_of_the_edited_rows(seed):
    random, table, edits = np.random.default_rng(seed), table_of(), Edits()
    rows = [(float(i), 3.0 * i + i % 4) for i in range(20)]
    before = list(rows)
    for _ in range(25):
        at, point = int(random.integers(len(rows))), tuple(random.normal(size=2).tolist())
        cells, action = tuple(zip("xy", point, strict=True)), random.integers(3)
        if action == 0:
            edits, rows[at] = with_moved(table, edits, at, cells), point
        elif action == 1:
            edits, rows = with_added(table, edits, cells), [*rows, point]
        else:
            edits, rows = with_deleted(table, edits, at, "xy"), rows[:at] + rows[at + 1 :]
    run = Study(table).fit(LINE.changed(edits=edits))
    fitted = run.problem.dataset.table
    assert list(zip(*(fitted.column(name).numbers for name in "xy"), strict=True)) == rows
    assert len(fitted.column("day").texts) == len(fitted.column("town").codes) == len(rows)
    model = model_of(run)
    assert (model.coefficients["x"], model.intercept) == approx(np.polyfit(*np.array(rows).T, 1))
    assert list(zip(*(table.column(name).numbers for name in "xy"), strict=True)) == before


def test_a_model_notes_the_edits_and_does_not_carry_them(tmp_path):
    table = table_of()
    model_of(Study(table).fit(LINE.changed(edits=some_edits(table)))).save(tmp_path / "m.json")
    text = (tmp_path / "m.json").read_text()
    assert "edited by hand: 1 moved, 1 added, 1 deleted" in text and "123.456" not in text


def test_an_added_row_is_blank_in_another_feature_and_the_notes_say_so():
    table = table_of()
    problem = Study(table).problem(LINE.changed(features=("z",), edits=some_edits(table)))
    assert problem.dataset.training.count == 19
    assert "Added rows are blank" in " ".join(problem.notes)


@pytest.mark.parametrize(
    "other",
    [
        lambda: table_of(CSV.replace(b"y\n", b"y\n7,1,N,2024-02-01,9\n")),
        lambda: table_of(CSV.replace(b"x,z", b"z,x")),
        lambda: table_of(kinds=(("x", "category"),)),
        lambda: table_of(missing_values=("5",)),
    ],
)
def test_edits_are_never_applied_to_other_rows(other):
    settings = LINE.changed(edits=some_edits(table_of()))
    with pytest.raises(gdviz.GdvizError, match="edits do not fit"):
        Study(other()).fit(settings)
    assert fitted_to(other(), settings).edits is None
    assert fitted_to(table_of(kinds=(("z", "category"),)), settings) == settings


def test_a_drawing_ignores_the_file():
    points = [(0, 0, "A"), (1, 1, "B"), (2, 0, "A"), (1, 0, "B"), (1, 2, "A")]
    added = tuple(tuple(zip(("x1", "x2", "class"), point, strict=True)) for point in points)
    model = model_of(Study(table_of()).fit(Settings(edits=Edits(drawing="classes", added=added))))
    assert (model.classes, model.rows_used, model.outcome) == (("A", "B"), 5, "converged")


def test_runs_on_the_same_edits_share_their_contours():
    study = Study(table_of())
    first = study.problem(settings := LINE.changed(edits=some_edits(study.table)))
    others = [study.problem(LINE.changed(edits=Edits(deleted=(row,)))) for row in range(8)]
    assert study.problem(settings).same_cost(first) and not others[0].same_cost(first)


def test_an_edit_keeps_the_start():
    assert edited(LINE.changed(start=(1.0, 2.0)), {"edits": Edits(deleted=(1,))}, None).start


@pytest.mark.parametrize(
    "edits",
    [
        Edits(deleted=(20,)),
        Edits(deleted=(-1,)),
        Edits(added=((("x", np.nan),),)),
        Edits(added=((("x", "one"),),)),
        Edits(moved=((0, (("town", "E"),)),)),
        Edits(added=((),) * (MAX_EDITED_ROWS + 1)),
    ],
)
def test_bad_edits_are_refused(edits):
    with pytest.raises(gdviz.GdvizError, match="edit"):
        Study(table_of()).fit(LINE.changed(edits=edits))


def test_edits_are_no_keyword_of_fit():
    with pytest.raises(gdviz.GdvizError, match="none called `edits`"):
        gdviz.fit({"x": [1, 2, 3], "y": [1, 2, 4]}, edits={"deleted": [0]})
