import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from gdviz.modelling.data.edited import with_moved
from gdviz.modelling.data.source import Source
from gdviz.modelling.display.settings_line import settings_line
from gdviz.modelling.table_settings import Edits
from tests.ui.driver import says


def rename(app, row, name):
    return app.edit(app.tab("Data").columns, row, "Column ✎", name)


def names(app):
    return [column.name for column in app.workspace.document.study.table.columns]


def test_the_work_follows_the_name_and_the_file_is_not_read(trained, monkeypatch):
    workspace = trained.workspace
    chosen = {"target": "price", "features": ("rooms", "area"), "degree": 2, "lam": 2.0}
    workspace.editor.change(**chosen, penalties=(("area^2", 9.0),), max_iter=50)
    workspace.display.show(plane="pair", pair=("area^2", "rooms"))
    trained.settle().menu("Keep the Run")
    before, thetas = workspace.document.settings, trained.run.steps.thetas
    monkeypatch.setattr(Source, "read", lambda *_: pytest.fail("the file was read again"))

    rename(rename(trained, 0, "size"), 2, "cost")
    (kept,) = workspace.document.kept
    for run in (trained.run, kept.run):
        assert (run.settings.target, run.settings.features) == ("cost", ("rooms", "size"))
        assert run.settings.penalties == (("size^2", 9.0),)
        np.testing.assert_array_equal(run.steps.thetas, thetas)
    assert workspace.display.views.pair == ("size^2", "rooms")
    trained.menu("Copy the Command")
    assert "--rename area=size price=cost" in QApplication.clipboard().text()

    trained.menu("Undo renaming a column").menu("Undo renaming a column")
    assert names(trained) == ["area", "rooms", "price"] and workspace.document.settings == before
    assert workspace.display.views.pair == ("area^2", "rooms") and workspace.document.kept
    assert names(trained.menu("Redo renaming a column"))[0] == "size"


def test_a_project_keeps_the_names_and_the_kinds(trained, launch, tmp_path):
    rename(trained, 1, "chambers").edit(trained.tab("Data").columns, 1, "Kind ✎", "category")
    rename(trained, 1, "halls").answer_with(saved=tmp_path / "a.gdviz").menu("Save the Project")
    table = launch().open(tmp_path / "a.gdviz").workspace.document.study.table
    assert (table.columns[1].name, table.columns[1].kind) == ("halls", "category")


def test_a_clash_offers_a_swap(trained):
    assert "is blank" in says(rename(trained, 0, " ").window.notice)
    assert "would share the name" in says(rename(trained, 0, "rooms").window.notice)
    assert names(trained.press(trained.window.notice, "Swap")) == ["rooms", "area", "price"]


def test_a_guessed_target_stays_and_quick_renames_add_up(trained):
    trained.window.overrides.rename("area", "target")
    trained.window.overrides.rename("rooms", "halls")
    assert names(trained.settle()) == ["target", "halls", "price"]
    assert trained.run.problem.dataset.target.name == "price"


def test_edits_by_hand_follow_the_name(trained):
    table = trained.workspace.document.study.table
    trained.workspace.editor.change(edits=with_moved(table, Edits(), 0, (("area", 500.0),)))
    best = trained.settle().run.reference.optimum.theta
    np.testing.assert_array_equal(rename(trained, 0, "size").run.reference.optimum.theta, best)
    assert trained.run.settings.edits.moved == ((0, (("size", 500.0),)),)
    assert "edited by hand" in settings_line([trained.run])
