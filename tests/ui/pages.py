"""The pages within a tab."""

from PySide6.QtTest import QTest

from tests.ui.driver import LEFT


def turn(app, tab, title):
    """Click through to it."""
    view = app.tab(tab)
    (at,) = [at for at in range(view.bar.count()) if view.bar.tabText(at) == title]
    assert view.bar.isTabVisible(at)
    QTest.mouseClick(view.bar, LEFT, pos=view.bar.tabRect(at).center())
    app.settle()
    return view


def page(app, title):
    return turn(app, "Model", title).page


def coefficients(app):
    return page(app, "Coefficients").table
