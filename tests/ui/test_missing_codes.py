"""The window's questions on numbers that may stand for a blank."""

import pytest

from tests.ui.driver import says


@pytest.fixture
def opened(app, tmp_path):
    def opened(code):
        rows = [f"{code if n % 7 == 3 else 10 + n},{2 * n + n % 3}\n" for n in range(21)]
        (path := tmp_path / "air.csv").write_text("ozone,y\n" + "".join(rows))
        return app.open(path)

    return opened


def blanks(app):
    return app.workspace.document.study.table.column("ozone").missing


def test_a_far_off_value_is_asked_about_until_it_is_settled(opened):
    app = opened(-200)
    notice = app.window.strip.notice
    assert "-200 is in 3 cells of ozone" in says(notice) and blanks(app) == 0
    app.press(notice, "Read as missing")
    assert (says(notice), blanks(app)) == ("", 3)
    app.workspace.document.history.undo()
    app.settle().press(notice, "Keep")
    assert (says(notice), blanks(app)) == ("", 0)


def test_a_code_can_be_kept_in_one_click_or_in_the_form(opened):
    app = opened(9999)
    assert blanks(app) == 3
    app.press(app.window.strip.notice, "Keep 9999")
    form = app.tab("Data").reading
    assert (form.kept.text(), blanks(app)) == ("9999", 0)
    app.type(form.kept, "999")
    assert blanks(app) == 3
