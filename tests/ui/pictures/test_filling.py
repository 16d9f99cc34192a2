import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gdviz.ui.plots.panel import Panel
from tests.ui.driver import LEFT


def on_show(view):
    return {plot: plot.size() for plot in view.findChildren(Panel) if plot.isVisible()}


@pytest.mark.parametrize("tab", ["Descent", "Scalings", "Overfitting", "Model"])
def test_every_plot_fills_its_view_and_comes_back(trained, tab):
    view = trained.tab(tab)
    before = on_show(view)
    assert len(before) > 1
    for plot in before:
        trained.click(plot.fill_button)
        assert list(on_show(view)) == [plot]
        assert plot.width() > view.width() - 16 and plot.height() > view.height() - 16
        trained.key(Qt.Key.Key_Escape)
        assert on_show(view).keys() == before.keys()
        assert abs(plot.width() - before[plot].width()) < 20


def test_by_the_title_and_by_the_key(trained):
    view = trained.tab("Descent")
    QTest.mouseDClick(view.error, LEFT, pos=view.error.title.geometry().center())
    trained.settle().workspace.editor.change(lam=1.0)
    assert list(on_show(trained.settle() and view)) == [view.error]
    for count in (3, 1):
        QTest.keyClick(trained.window, Qt.Key.Key_F, Qt.KeyboardModifier.ControlModifier)
        assert len(on_show(trained.settle() and view)) == count


def test_a_plot_that_was_turned_off_meanwhile_stays_off(trained):
    view, show = trained.tab("Descent"), trained.workspace.display.show
    trained.click(view.error.fill_button)
    show(fit=False)
    trained.settle().click(view.error.fill_button)
    assert set(on_show(view)) == {view.contour, view.error}
    show(filled=view.fit.name)
    assert set(on_show(trained.settle() and view)) == {view.contour, view.error}


def test_a_project_holds_it(trained, launch, tmp_path):
    trained.click(trained.tab("Descent").error.fill_button)
    trained.answer_with(saved=tmp_path / "a.gdviz").menu("Save the Project")
    view = launch().open(tmp_path / "a.gdviz").window.tabs.view("Descent")
    assert list(on_show(view)) == [view.error]


def test_on_stage_escape_first_leaves_the_plot(trained):
    trained.key(Qt.Key.Key_F5).click(trained.tab("Descent").error.fill_button)
    trained.key(Qt.Key.Key_Escape)
    assert trained.window.stage.on and not trained.workspace.display.views.filled
    assert not trained.key(Qt.Key.Key_Escape).window.stage.on


def test_a_plot_fills_only_its_own_tab(app):
    app.menu("Generate Data")
    assert len(on_show(app.tab("Overfitting"))) == 3
    view = app.tab("Descent")
    assert list(on_show(view)) == [view.fit]
