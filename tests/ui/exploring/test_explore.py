import numpy as np
import pandas as pd
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.modelling.exploring.homes import CAP
from tests.ui.driver import LEFT, pixel, says
from tests.ui.pages import turn

SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


def plotted(app, across, up="", **more):
    app.workspace.display.show(explore="plot", across=across, up=up, **more)
    return app.tab("Explore").plot


def open_cell(app, panel, index):
    QTest.mouseClick(panel.canvas.viewport(), LEFT, pos=panel.canvas.cell(index).center().toPoint())
    return app.settle()


def click_cell(app, grid, row, column=0, keys=Qt.KeyboardModifier.NoModifier):
    QTest.mouseClick(
        grid.viewport(), LEFT, keys, grid.visualRect(grid.cells.index(row, column)).center()
    )
    return app.settle()


def click_heading(app, grid, column):
    header = grid.horizontalHeader()
    QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionPosition(column) + 20, 5))
    return app.settle()


def test_a_cap_is_found_and_excluded_with_the_mouse_alone(app, frame):
    view, bar, capped = app.tab("Explore"), app.window.rows, (frame.price == CAP).sum()
    assert view.gallery.names[:2] == ["price", "area"]
    open_cell(app, view.gallery, 0).click_plot(view.plot, CAP, 20)
    assert (bar.count.text(), bar.remark.text()) == (f"{capped} rows selected", "price = 500001")
    app.click(bar.exclude)
    assert app.workspace.document.settings.where == ("price < 500001",)
    assert not (app.trainer.trained or view.plot.chart.spikes or app.workspace.selection.count)
    assert app.sidebar.data.left_out.count.text() == f"{capped} rows left out"
    assert view.plot.caption.text().endswith(f"Not drawn: {capped} left out.")
    app.menu("Copy the Command")
    assert "price < 500001" in QApplication.clipboard().text()
    app.menu("Undo change of conditions on the rows")
    assert view.plot.chart.spikes and not app.sidebar.data.left_out.isVisible()


def test_a_selection_shows_everywhere_until_escape(app, frame):
    plot, selection = plotted(app, "area", "price"), app.workspace.selection
    app.drag_plot(plot, (200, 0), (plot.view.viewRange()[0][1], 380_000))
    first = frame.iloc[selection.positions]
    assert len(first) and first.area.min() > 199 and first.price.max() < 382_000
    assert len(first) >= ((frame.area > 201) & (frame.price < 378_000)).sum()

    boxes = plotted(app, "town", "price")
    north = boxes.chart.boxes[boxes.chart.across.levels.index("North")]
    QTest.mouseClick(boxes.canvas.viewport(), LEFT, SHIFT, pixel(boxes, north[0], north[4]))
    expected = frame.index.isin(first.index) | (frame.town == "North")
    assert np.array_equal(app.settle().workspace.selection.mask, expected)
    assert boxes.layer.selected.total == expected.sum()
    corners = plotted(app, "price").layer.selected.corners
    assert (corners[:, 3] - corners[:, 2]).sum() == expected.sum()
    view = turn(app, "Explore", "Gallery")
    assert view.gallery.thumbnails["area"].selected.total == expected.sum()
    grid = app.tab("Data").rows
    assert [grid.position(row) for row in range(expected.sum())] == list(np.flatnonzero(expected))
    assert grid.cells.background(0) and not grid.cells.background(expected.sum())
    app.key(Qt.Key.Key_Escape)
    assert selection.mask is None and grid.position(5) == 5


def test_pointing_names_a_row_as_plain_text(app, frame):
    plot, row = plotted(app, "area", "price"), frame[frame.town == "a<b"].area.idxmax()
    QTest.mouseMove(plot.canvas.viewport(), pixel(plot, frame.area[row], frame.price[row]))
    assert f"<b>Row {row + 1:,}</b><br>id: H{row}<br>area: {frame.area[row]:g}" in plot.pointer.text
    assert "town: a&lt;b" in plot.pointer.text


def test_zooming_in_turns_density_into_dots(app, frame):
    plot = plotted(app, "area", "price")
    assert plot.layer.drawn.counts is not None and plot.layer.drawn.total == 6000
    plot.view.setRange(xRange=(100.05, 120.05), padding=0)
    plot.view.sigRangeChangedManually.emit([True, False])
    assert len(app.settle() and plot.layer.drawn.dots) == frame.area.between(100.05, 120.05).sum()


def test_the_table_sorts_keeps_numbers_and_shares_its_selection(app, frame):
    grid, order = app.tab("Data").rows, frame.area.sort_values(ascending=False, kind="stable").index
    click_heading(click_heading(app, grid, 1), grid, 1)
    assert (grid.cells.label(0), grid.text(0, "id")) == (f"{order[0] + 1:,}", f"H{order[0]}")
    click_cell(click_cell(app, grid, 0), grid, 3, keys=SHIFT)
    click_cell(app, grid, 1, keys=CONTROL)
    chosen = sorted(order[[0, 2, 3]])
    assert sorted(plotted(app, "area", "price").layer.selected.dots[:, 0]) == sorted(
        frame.area[chosen]
    )
    app.tab("Data")
    app.click(app.window.rows.exclude)
    assert app.workspace.document.settings.exclude_rows == tuple(row + 1 for row in chosen)
    assert [bool(grid.cells.fields[0].colour(row)) for row in range(3)] == [True, False, True]
    assert click_heading(app, grid, 1) and grid.cells.label(0) == "1"


def test_conditions_are_typed_counted_and_removed_one_by_one(app, frame):
    app.tab("Explore")
    typing, left_out = app.window.rows.box, app.sidebar.data.left_out
    app.click(app.window.rows.filter).type(typing.box, "agee > 5")
    assert "Did you mean age?" in typing.remark.text()
    (mistake,) = typing.box.extraSelections()
    assert mistake.cursor.selectedText() == "agee"
    app.type(typing.box, "age > 500")
    assert "No row meets" in typing.remark.text() and not app.workspace.document.settings.where
    app.type(typing.box, "age > 5").click(app.window.rows.filter).type(typing.box, "rooms != 2")
    young = ~(frame.age > 5)
    counts = [left_out.list.cells.fields[1].text(row) for row in range(2)]
    assert counts == [f"−{young.sum():,}", f"−{(~young & (frame.rooms == 2)).sum():,}"]
    click_cell(app, left_out.list, 0, 2)
    assert app.workspace.document.settings.where == ("rooms != 2",)


def test_too_many_scattered_rows_are_refused(app, frame):
    click_cell(app, app.tab("Data").rows, 0).click(app.window.rows.keep)
    assert "at most 5,000" in says(app.window.notice)
    assert not app.workspace.document.settings.exclude_rows


def test_the_matrix_opens_a_pair_which_is_saved_and_renamed(app, frame, launch, tmp_path):
    view = app.tab("Explore")
    turn(app, "Explore", "Correlations")
    open_cell(app, view.matrix, 1).choose(view.colour, "town").click(view.log_across)
    assert (view.plot.title.text(), view.plot.chart.across.kind) == ("price against area", "log")
    app.edit(app.tab("Data").columns, 1, "Column ✎", "size").tab("Explore")
    app.answer_with(saved=tmp_path / "work").menu("Save the Project")
    chart = launch().open(tmp_path / "work.gdviz").window.tabs.view("Explore").plot.chart
    assert (chart.across.name, chart.across.kind, chart.colouring.name) == ("size", "log", "town")


def test_residuals_are_offered_once_there_is_a_run(app, frame):
    plot, view = plotted(app, "area", "price"), app.tab("Explore")
    assert view.up.findText("(residual)") < 0
    app.tab("Descent")
    app.train().tab("Explore")
    app.choose(view.up, "(residual)")
    assert abs(plot.chart.rows.ys.mean()) < 1
    assert f"{frame.age.isna().sum()} not used by the run" in plot.caption.text()


def test_only_the_thumbnails_in_sight_are_made(app, opened):
    opened(pd.DataFrame(np.random.default_rng(0).normal(size=(40, 600))).add_prefix("c"))
    gallery = app.tab("Explore").gallery
    assert len(gallery.names) == 600 and 4 <= len(gallery.thumbnails) <= 24
    bar = gallery.canvas.verticalScrollBar()
    bar.setValue(bar.maximum())
    assert (
        app.settle() and gallery.names[-1] in gallery.thumbnails and len(gallery.thumbnails) <= 48
    )


def test_every_page_and_kind_of_plot_can_be_copied_in_either_theme(app, frame):
    view, show = app.tab("Explore"), app.workspace.display.show
    pairs = [("id", "price"), ("flat", ""), ("flat", "flat"), ("sold", "town"), ("rooms", "town")]
    shown = [({"explore": "gallery"}, view.gallery), ({"explore": "correlations"}, view.matrix)]
    shown += [({"explore": "plot", "across": x, "up": y}, view.plot) for x, y in pairs]
    for index, (views, panel) in enumerate(shown):
        show(**views)
        app.menu("Dark" if index % 2 else "Light")
        panel.copy_asked.emit()
        image = QApplication.clipboard().image()
        pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)
        below_the_key = pixels[image.height() // 5 :, :, :3]
        assert (np.ptp(below_the_key, axis=2) > 45).sum() > 10, views
    assert "blank in every row" in plotted(app, "empty").caption.text()
