"""What the window says of a drawing that is only begun, and of edits that no longer fit."""

import pytest

from gdviz.modelling.data import source
from gdviz.modelling.table_settings import Edits
from tests.ui.driver import says


@pytest.mark.parametrize("comparison", ["α Ladder", "Solver Race"])
def test_comparing_on_a_blank_drawing_is_no_mistake(app, comparison):
    notices = []
    app.menu("Draw a Line").workspace.messages.notice.connect(notices.append)
    app.menu(comparison)
    assert "draw two points" in notices[-1].text and notices[-1].tone == "plain"


def test_edits_that_a_changed_table_does_not_fit_are_named(app, flats, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "LARGEST_EMBEDDED", 10)
    edits = Edits(moved=((20, (("price", 1.0),)),))
    app.open(flats[0]).workspace.editor.change(edits=edits)
    app.settle().answer_with(saved=tmp_path / "a").menu("Save the Project")
    flats[0].write_text("".join(flats[0].read_text().splitlines(keepends=True)[:15]))
    app.open(tmp_path / "a.gdviz").press(app.window.notice, "Train again on it")
    assert app.workspace.document.settings.edits is None
    assert "exclusions of rows do not fit" in says(app.window.notice)
