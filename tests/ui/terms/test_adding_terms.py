import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gdviz.modelling.display.terms.completion import completions
from tests.ui.driver import LEFT
from tests.ui.pages import coefficients

AREA, AGE, TOWN = range(3)


def press(app, grid, row, column):
    cell = grid.visualRect(grid.cells.index(row, column))
    QTest.mouseClick(grid.viewport(), LEFT, pos=cell.center())
    return app.settle()


def items(menu):
    return {a.text().split("\t")[0]: a for a in menu.actions() if a.text()}


def menu_of(app, row):
    press(app, app.sidebar.data.features, row, 1)
    assert app.sidebar.data.menu.isVisible()
    app.sidebar.data.menu.close()
    return app.sidebar.data.menu


def pick(app, row, *path):
    menu = menu_of(app, row)
    for text in path[:-1]:
        menu = items(menu)[text].menu()
    items(menu)[path[-1]].trigger()
    assert not app.settle().trainer.error
    return app.workspace.document.settings


def enter(app, text):
    box = app.sidebar.data.terms.typing.box
    QTest.keyClicks(box, text)
    box.choices.hide()
    QTest.keyClick(box, Qt.Key.Key_Return)
    return app.settle().workspace.document.settings


def test_a_menu_offers_what_suits_its_column(app, homes):
    app.open(homes)
    assert list(items(menu_of(app, AREA))) == [
        *("Logarithm", "Square Root", "Square", "A Curve", "A Cut-Off…", "A Ratio With"),
        *("Together With", "Another Term…"),
    ]
    assert list(items(menu_of(app, TOWN))) == [
        *("Together With", "Reference Level", "Pool Rare Levels, in Every Category"),
        "Another Term…",
    ]
    pick(app, AGE, "Logarithm")
    pick(app, AREA, "A Ratio With", "<b>age")
    settings = pick(app, AREA, "Together With", "town")
    assert settings.terms == ("log(`<b>age` + 1)", "floor area / `<b>age`", "floor area * town")
    assert pick(app, TOWN, "Together With", "floor area").terms == settings.terms[:2]
    left = pick(app, AGE, "Leave It Out, With 2 Terms")
    assert (left.features, left.terms) == (("floor area", "town"), ())
    assert app.menu("Undo change of features").run.settings.terms == settings.terms[:2]


def test_a_right_click_opens_the_menu_too(app, homes):
    grid = app.open(homes).sidebar.data.features
    at = grid.visualRect(grid.cells.index(TOWN, 0)).center()
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, grid.mapToGlobal(at))
    QApplication.sendEvent(grid.viewport(), event)
    assert "Reference Level" in items(app.sidebar.data.menu)


def test_levels_are_pooled_and_referred_to(app, homes):
    app.open(homes)
    pick(app, TOWN, "Reference Level", "C&&o")
    pick(app, TOWN, "Pool Rare Levels, in Every Category", "With Under 5 Rows")
    assert app.run.problem.dataset.term_names[2:] == ("town=Ash", "town=Bay", "town=(other)")
    assert app.train().tab("Predict").inputs.text(TOWN, "Value ✎") == "Bay"
    assert pick(app, TOWN, "Reference Level", "The First").reference == ()


def test_dates_give_a_trend_their_parts_and_durations(app, trips):
    app.open(trips)
    assert list(items(menu_of(app, 1)))[:-1] == [
        *("The Trend", "A Curve", "Year", "Month", "Weekday", "Hour", "A Duration From")
    ]
    assert app.tick(app.sidebar.data.features, 1).run.settings.features == ("start", "end")
    pick(app, 0, "The Trend")
    app.tick(app.sidebar.data.features, 1)
    assert pick(app, 1, "A Duration From", "start").features == ()
    assert coefficients(app.train()).text(1, "Coefficient") == "720"


def test_a_cut_off_begins_at_a_middling_value(app, homes):
    pick(app.open(homes), AREA, "A Cut-Off…")
    assert 100 < float(app.sidebar.data.terms.typing.box.textCursor().selectedText()) < 130
    assert enter(app, "75").terms == ("floor area > 75",)


def test_a_term_is_typed_with_completion_then_edited_and_removed(app, homes):
    terms = app.open(homes).sidebar.data.terms
    box = terms.typing.box
    assert not terms.list.isVisible()
    app.click(terms.add)
    for begun, key in (("spl", Qt.Key.Key_Tab), ("ag", Qt.Key.Key_Return)):
        QTest.keyClicks(box, begun)
        assert box.choices.isVisible()
        QTest.keyClick(box.choices, key)
    assert enter(app, ")").terms == ("spline(`<b>age`)",)
    assert terms.list.text(0, "Term") == "spline(`<b>age`)" and not box.isVisible()
    app.workspace.editor.change(penalties=(("spline(`<b>age`)", 3.0),))
    press(app, terms.list, 0, 0)
    assert enter(app, "*town").penalties == (("spline(`<b>age`)*town", 3.0),)
    assert press(app, terms.list, 0, 1).run.settings.terms == ()
    assert app.menu("Undo change of terms").run.settings.terms == ("spline(`<b>age`)*town",)


@pytest.mark.parametrize(
    ("text", "marked", "said"),
    [
        ("2 * twon", "twon", "Did you mean town?"),
        ("log(price)", "price", "price is the target"),
        ("log(town)", None, "town is a category"),
        ("town=Zed", None, "No training row has the level"),
        ("floor area > 900", None, "It is constant"),
    ],
)
def test_a_mistake_is_shown_and_the_text_stays(app, homes, text, marked, said):
    terms = app.open(homes).sidebar.data.terms
    app.click(terms.add)
    box = terms.typing.box
    assert enter(app, text).terms == () and not app.trainer.error
    assert box.isVisible() and box.toPlainText() == text and said in terms.typing.remark.text()
    marks = box.extraSelections()
    assert [mark.cursor.selectedText() for mark in marks] == ([marked] if marked else [])
    QTest.keyClick(box, Qt.Key.Key_Escape)
    assert not box.isVisible() and terms.add.isVisible()


def test_unticking_a_feature_takes_its_curve_and_no_other_term(app, homes):
    pick(app.open(homes), AREA, "A Curve")
    pick(app, AREA, "Logarithm")
    assert app.sidebar.data.features.cells.fields[0].checked(AREA)
    assert app.tick(app.sidebar.data.features, AREA).run.settings.terms == ("log(floor area)",)


def test_the_log_target_and_the_limits_are_absent_unless_they_apply(app, homes):
    terms = app.open(homes).sidebar.data.terms
    assert app.click(terms.log_target).run.problem.dataset.target.is_log
    assert not terms.limits.isVisible()
    app.workspace.editor.change(limits=(50.0, 400.0))
    assert terms.limits.text() == "Limits: 50 to 400"
    assert app.click(terms.unlimit).run.settings.limits is None
    for target in ("town", "<b>age"):
        app.choose(app.sidebar.data.target, target)
        assert not terms.log_target.isVisible() and not app.trainer.error


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("log(floor a", ["floor area"]),
        ("x * `a-", ["`a-b`"]),
        ("x/sq", ["sqrt("]),
        ("2*x", []),
        ("town=fl", []),
        ("x>=fl", ["floor area"]),
        ("x > 1", []),
    ],
)
def test_completions(text, choices):
    assert completions(text, ["floor area", "a-b", "x", "x1", "town"]).choices == choices
