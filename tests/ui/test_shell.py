"""The window around the plots: the sidebar, the message strip, the stage and the help."""

import re
from itertools import pairwise

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QRect, Qt, QUrl
from PySide6.QtGui import QFontMetricsF, QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QMenuBar,
    QSlider,
    QTabBar,
    QTableView,
)

from gdviz.modelling.advice.ranges import alpha_range, best_momentum
from gdviz.modelling.data.examples import EXAMPLES
from gdviz.modelling.display.cost_parts import CostParts
from gdviz.storage.built_in_lessons import LESSONS
from gdviz.ui.panels.guide.manual import ROOT, Manual, anchor
from gdviz.ui.panels.guide.thumbnail import sketch
from gdviz.ui.plots.panel import Panel
from gdviz.ui.state.messages.notice import Notice
from gdviz.ui.theme import theme
from gdviz.ui.window import MainWindow
from tests.ui.by_hand import standardized
from tests.ui.driver import LEFT, says, until


def in_view(widget):
    return widget.visibleRegion().boundingRect() == widget.rect()


def place(widget):
    return QRect(widget.mapTo(widget.window(), QPoint()), widget.size())


@pytest.fixture
def wide(app, tmp_path):
    rows = np.random.default_rng(0).normal(size=(200, 80))
    np.savetxt(tmp_path / "wide.csv", rows, "%.3f", ",")
    return app.open(tmp_path / "wide.csv")


def stage(app, size=(1280, 720)):
    app.menu("Stage Mode").window.resize(*size)
    return app.settle()


def test_the_cost_is_split_into_fit_and_penalty_at_the_playhead(trained, flats):
    trained.workspace.editor.change(lam=30.0)
    trained.settle().playback.seek(3)
    theta = trained.settle().run.steps.thetas[3]
    fit = np.mean((standardized(flats[1]) @ theta - flats[2]) ** 2) / 2
    penalty = 30 * np.sum(theta[1:] ** 2) / (2 * 60)
    shown = re.findall(r"[\d.,]+", trained.sidebar.model.cost.values.text())
    total, *parts = (float(number.replace(",", "")) for number in shown)
    assert parts == pytest.approx([fit, penalty], abs=1e-3 * total)
    assert sum(parts) == pytest.approx(total)


def test_the_printed_parts_add_up():
    assert CostParts(712.04, 575.77, 136.27).text == "712 = fit 575.7 + penalty 136.3"
    assert CostParts(np.inf, np.nan, np.inf).text == "too large to count"


def test_the_formula_follows_the_family(app):
    formula = app.menu("House prices").sidebar.model.cost.formula
    assert "(h_i - y_i)^2" in formula.latex and formula.drawing
    assert r"\ln" in app.menu("Two classes").sidebar.model.cost.formula.latex


def test_a_short_feature_list_has_no_search_and_no_spare_rows(trained):
    data = trained.sidebar.data
    assert not data.search.isVisible()
    assert data.features.viewport().height() == 2 * data.features.rowHeight(0)


@pytest.mark.parametrize("large", [False, True])
def test_alpha_is_in_view_with_80_columns(wide, large):
    theme().choose(presenting=large)
    assert wide.settle().sidebar.data.search.isVisible() and wide.window.height() == 720
    assert in_view(wide.sidebar.training.alpha)


def test_no_section_is_wider_than_the_sidebar(app):
    sidebar = app.menu("Generate Data").sidebar
    assert in_view(sidebar.generator) and in_view(sidebar.model)


def test_alpha_keeps_its_place_from_solver_to_solver(trained):
    training = trained.sidebar.training
    before = place(training.alpha).top()
    for solver, has_beta in (("momentum", True), ("sgd", False), ("adam", True)):
        trained.workspace.editor.change(solver=solver, max_iter=5)
        assert trained.settle().sidebar.training.beta.isVisible() == has_beta
        assert place(training.alpha).top() == before


@pytest.mark.parametrize("large", [False, True])
def test_each_caption_stands_at_its_band(trained, large):
    theme().choose(presenting=large)
    slider, span = trained.settle().sidebar.training.alpha.slider, alpha_range(trained.run)
    edges = [span.low, *(band.upto for band in span.bands)]
    for width in (120, 250, 700):
        slider.setFixedWidth(width)
        captions = slider.captions()
        assert [c.band.name for c in captions] == ["smooth", "overshoots", "diverges"]
        for (band, box), low, high in zip(captions, edges, edges[1:], strict=False):
            assert (box.left(), box.right()) == pytest.approx((slider.x_of(low), slider.x_of(high)))
            assert QFontMetricsF(slider.caption_font()).horizontalAdvance(band.name) < box.width()
            QTest.mouseClick(slider, LEFT, pos=box.center().toPoint())
            assert low < trained.workspace.document.settings.alpha < high
            trained.settle()


def test_beta_has_a_marked_slider_and_a_drag_undoes_as_one(trained):
    trained.workspace.editor.change(solver="momentum", alpha=0.1)
    slider, slow = trained.settle().sidebar.training.beta.slider, trained.run.steps.last_iteration
    assert slider.mark == best_momentum(trained.run)
    for beta in (0.2, 0.4):
        QTest.mouseClick(slider, LEFT, pos=QPoint(round(slider.x_of(beta)), slider.height() - 5))
    assert trained.settle().run.options.momentum == pytest.approx(0.4, abs=0.011)
    trained.workspace.document.history.undo()
    assert trained.settle().run.options.momentum == 0.9
    QTest.mouseClick(slider, LEFT, pos=QPoint(round(slider.x_of(slider.mark)), 2))
    assert trained.settle().run.options.momentum == slider.mark
    assert trained.run.steps.last_iteration < slow / 2


def test_a_scene_chooses_the_controls_and_keeps_answers_back(trained):
    trained.workspace.display.show(controls=("alpha", "degree"), hidden=("auto", "verdict"))
    sidebar = trained.settle().sidebar
    gone = (sidebar.data, sidebar.model.lam, sidebar.training.solver, sidebar.keep)
    assert sidebar.model.degree.isVisible() and not any(part.isVisible() for part in gone)
    assert "Converged" not in says(trained.window.verdict)
    bar = stage(trained).window.stage_bar
    assert bar.alpha.isVisible() and bar.on_request["degree"].isVisible()
    assert not (bar.lam.isVisible() or bar.solver.isVisible() or bar.alpha.auto.isVisible())
    assert bar.alpha.slider.mark is sidebar.training.alpha.slider.mark is None
    trained.workspace.display.show(controls=None, hidden=())
    assert "Converged" in says(trained.window.verdict) and bar.alpha.slider.mark


def test_messages_take_turns_and_the_plots_hold_still(trained):
    window, post = trained.window, trained.workspace.messages.notice.emit
    before = place(window.tabs)
    post(Notice("First failed. " * 90, "bad"))
    post(Notice("Second is done."))
    assert "First failed" in says(trained.settle().window.notice) and not says(window.verdict)
    assert place(window.tabs) == before and window.notice.whole.isVisible()
    assert says(trained.click(window.strip.others).window.notice) == "Second is done."
    trained.train()
    assert "Converged" in says(window.verdict) and not says(window.notice)
    assert place(window.tabs) == before and window.strip.others.text() == "✕ +2"


def test_an_error_outlives_a_change_of_settings_until_it_is_read(trained):
    trained.workspace.messages.notice.emit(Notice("The disk is full.", "bad"))
    trained.workspace.editor.change(alpha=0.1)
    assert "disk" in says(trained.settle().window.notice)
    trained.workspace.editor.change(alpha=0.2)
    assert not says(trained.settle().window.notice) and not trained.window.strip.others.isVisible()


def test_the_offer_of_unsaved_work_waits_behind_the_verdict(app, flats):
    restored = []
    offer = Notice("Unsaved work.", "warning", [("Restore it", lambda: restored.append(True))])
    app.window.strip.inbox.post(offer, lasting=True)
    assert "Press Train" in says(app.settle().open(flats[0]).window.verdict)
    app.click(app.window.strip.others).press(app.window.notice, "Restore")
    assert restored and says(app.window.verdict)


def test_choices_that_do_not_fit_become_a_menu(trained):
    chosen, notice = [], trained.window.notice
    choices = [(f"{n} " + "long " * 9, lambda n=n: chosen.append(n)) for n in range(3)]
    trained.workspace.messages.notice.emit(Notice("Choose.", "plain", choices))
    assert trained.settle().window.width() == 1280 and notice.overflow.isVisible()
    notice.overflow.menu().aboutToShow.emit()
    notice.overflow.menu().actions()[2].trigger()
    assert chosen == [2]


def plots_share(app):
    panels = [place(p) for p in app.window.tabs.findChildren(Panel) if p.isVisible()]
    assert app.window.size().toTuple() == (1280, 720)
    return sum(box.width() * box.height() for box in panels) / (1280 * 720)


def test_the_stage_is_mostly_plots(trained):
    trained.workspace.editor.change(solver="momentum")
    window = stage(trained).window
    bar = window.stage_bar
    assert plots_share(trained) > 0.8 and theme().scale == 1.4
    assert not any(p.isVisible() for p in (window.menuBar(), window.status, window.sidebar))
    for part in (bar.solver, bar.alpha, bar.beta, bar.lam, window.transport, window.verdict):
        assert in_view(part) and not place(part).intersects(place(window.tabs))
    assert trained.type(bar.alpha.box, "0.2").run.alpha == 0.2
    assert "cannot be" in says(trained.type(bar.beta.box, "7").window.notice)


def test_the_stage_is_mostly_plots_under_three_lines_of_a_lesson(app):
    app.window.opener.lesson(next(iter(LESSONS)))
    text = stage(app.settle()).window.lesson.text
    app.workspace.display.show(controls=None)
    text.show_text("One $J(\\theta)$\nTwo $\\frac{1}{m}$\nThree")
    assert len(text.lines(text.width())) == 3 and plots_share(app.settle()) >= 0.7


@pytest.mark.parametrize("key", [Qt.Key.Key_F5, Qt.Key.Key_Escape])
def test_keys_work_on_the_stage_and_leaving_restores_the_window(trained, key):
    window, size = trained.window, QApplication.font().pointSizeF()
    before = window.geometry(), place(window.tabs)
    assert trained.key(Qt.Key.Key_F5).window.isFullScreen() and trained.key(Qt.Key.Key_Home)
    assert trained.key(Qt.Key.Key_Right).playback.iteration == 1
    QTest.keyClick(window, Qt.Key.Key_6, Qt.KeyboardModifier.ControlModifier)
    assert trained.settle().window.stage_bar.tab.currentText() == "Model"
    trained.choose(window.stage_bar.tab, "Descent").key(key)
    assert (window.geometry(), place(window.tabs)) == before and not window.isFullScreen()
    assert window.menuBar().isVisible() and QApplication.font().pointSizeF() == size


def test_progress_is_seen_on_the_stage_and_escape_cancels_first(endless):
    window = endless.window
    window.stage.toggle()
    until(window.status.progress.isVisible)
    assert endless.key(Qt.Key.Key_Escape).run.outcome == "stopped" and window.stage.on


def test_the_window_opens_within_the_screen(launch):
    window = MainWindow()
    size, room = window.size(), window.screen().availableSize()
    launch(window)
    assert room.width() < 1280 and size.boundedTo(room) == size


@pytest.mark.parametrize("size", [(1024, 560), (952, 500)])
def test_every_tab_fits_a_small_screen(wide, size):
    wide.train().click(wide.sidebar.keep).window.resize(*size)
    for name in wide.window.tabs.names:
        wide.tab(name)
        assert wide.window.size().toTuple() == size
        assert in_view(wide.sidebar.train) and in_view(wide.sidebar.training.alpha)


def test_every_control_has_a_tooltip(trained):
    for name in trained.window.tabs.names:
        trained.tab(name)
    kinds = (QAbstractButton, QSlider, QAbstractSpinBox, QComboBox, QLineEdit)
    owners = (*kinds, QTabBar, QMenuBar, QTableView)
    window = stage(trained).window
    controls = [
        w for k in kinds for w in window.findChildren(k) if not isinstance(w.parent(), owners)
    ]
    assert len(controls) > 80
    assert [each.accessibleName() for each in controls if not each.toolTip()] == []


def test_the_welcome_screen_pictures_each_example_and_opens_it(app):
    points, classes = sketch("curve")
    x = np.loadtxt(EXAMPLES["curve"].make().splitlines(), delimiter=",", skiprows=1)[:, 0]
    assert np.corrcoef(points[:, 0], x)[0, 1] == pytest.approx(1) and not classes.any()
    assert np.bincount(sketch("penguins")[1]).tolist() == [151, 68, 123]
    assert all(map(in_view, [*app.window.welcome.examples.values()]))
    assert (
        app.click(app.window.welcome.examples["exams"]).workspace.document.source.name
        == "exams.csv"
    )


def test_every_link_and_picture_of_the_manual_works(app):
    manual = app.menu("Manual").window.findChild(Manual)
    page, followed = manual.page, 0
    for path in (ROOT / "docs").glob("*.md"):
        text = re.sub(r"(?s)```.*?```|`[^`]*`", "", path.read_text())
        for picture, link in re.findall(r"(!?)\[[^\]]*\]\((?!https:)([^)]+)\)", text):
            page.open(path)
            if picture:
                image = page.document().resource(QTextDocument.ResourceType.ImageResource, link)
                assert image.width() > 100, link
                continue
            page.anchorClicked.emit(QUrl(link))
            file, _, heading = link.partition("#")
            assert page.path == (path.parent / (file or path.name)).resolve(), link
            assert heading in {"", *(anchor(block.text()) for block in page.blocks())}, link
            followed += 1
    assert followed > 10


def test_the_manual_finds_words_on_other_pages_and_goes_back(app):
    manual = app.menu("Manual").window.findChild(Manual)
    app.type(manual.search, "import-linter")
    assert manual.page.path.name == "architecture.md"
    assert manual.page.textCursor().selectedText() == "import-linter"
    assert app.click(manual.back).window.isVisible() and manual.page.path.name == "manual.md"


def test_the_verdict_grows_with_the_type_of_the_stage(trained):
    trained.window.stage.toggle()
    message = trained.settle().window.verdict.message
    assert message.height() >= 2 * message.fontMetrics().lineSpacing()


def test_the_name_of_a_mark_is_whole_and_clear_of_it(trained):
    trained.workspace.editor.change(solver="momentum")
    trained.window.stage.toggle()
    slider = trained.settle().window.stage_bar.beta.slider
    xs = [slider.x_of(beta) for beta in np.linspace(0, 1, 50)]
    boxes = {x: box for x in xs if (box := slider.mark_label(x))}
    assert boxes
    for x, box in boxes.items():
        assert 0 <= box.left() < box.right() <= slider.width()
        assert min(abs(box.left() - x), abs(box.right() - x)) > 0.3 * slider.fontMetrics().height()


def test_neighbours_in_a_ladder_differ_in_more_than_colour(trained):
    curves = trained.menu("α Ladder").tab("Descent").error.curves.used
    styles = [curve.opts["pen"].style() for curve in curves]
    assert len(styles) > 6 and all(a != b for a, b in pairwise(styles))
