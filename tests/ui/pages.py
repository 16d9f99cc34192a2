"""The pages of the Model tab."""

from PySide6.QtTest import QTest

from tests.ui.driver import LEFT


def page(app, title):
    """Click through to it."""
    view = app.tab("Model")
    (at,) = [at for at in range(view.bar.count()) if view.bar.tabText(at) == title]
    assert view.bar.isTabVisible(at)
    QTest.mouseClick(view.bar, LEFT, pos=view.bar.tabRect(at).center())
    app.settle()
    return view.page


def coefficients(app):
    return page(app, "Coefficients").table
