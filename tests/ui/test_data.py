import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QLabel

from gdviz.ui.widgets.lazy_table import Field
from gdviz.ui.widgets.reading_form import ReadingForm
from tests.ui.driver import says, until

MESSY = """Survey of flats
id;town;area;floor;price
A-1;North;50,5;1;100
A-2;South;61;-200;131
A-3;North;;2;150
A-4;South;83;3;170
A-5;North;95;5;205
A-6;South;104;2;n/a
A-7;North;120;4;250
A-8;South;131;1;266
A-9;North;77;2;160
"""


@pytest.fixture
def messy(app, tmp_path):
    (tmp_path / "messy.csv").write_text(MESSY)
    return app.open(tmp_path / "messy.csv")


def test_the_data_view_shows_the_decisions_the_columns_and_the_rows(messy):
    view = messy.tab("Data")
    shown = [view.reading.choices[field].currentText() for field in ("separator", "decimal")]
    assert shown == ["Auto: semicolon", "Auto: comma"] and view.reading.header.text() == "Auto: 2"
    assert [view.columns.text(2, title) for title in ("Kind ✎", "Missing", "Values")] == [
        "number",
        "1",
        "50.5 to 131",
    ]
    assert "identifier" in view.columns.text(0, "Values")
    r = np.corrcoef([50.5, 61, 83, 95, 120, 131, 77], [100, 131, 170, 205, 250, 266, 160])[0, 1]
    assert view.columns.text(2, "Mean of the target") == f"r = {r:.2f}"
    assert [view.rows.text(1, name) for name in ("id", "town", "floor")] == ["A-2", "South", "-200"]
    assert "Dropped 1 row with no price" in view.notes.toPlainText()


def test_blanks_are_filled_at_one_click(messy):
    data = messy.sidebar.data
    assert data.rows.text() == "7 of 9 rows used"
    messy.click(data.fill)
    assert data.rows.text() == "8 of 9 rows used"


def test_overrides_are_read_at_once_and_kept_runs_survive(messy):
    view = messy.train().click(messy.sidebar.keep).tab("Data")
    messy.type(view.reading.missing, "-200")
    assert view.rows.text(1, "floor") == "" and messy.sidebar.data.rows.text() == "6 of 9 rows used"
    assert messy.workspace.document.kept[0].run.problem.dataset.training.count == 6
    messy.edit(view.columns, 3, "Kind ✎", "category")
    assert "floor=3" in messy.run.problem.dataset.term_names and view.isVisible()
    assert messy.workspace.document.study.table.options.missing_values == ("-200",)


def test_ambiguous_numbers_are_the_users_choice(app, tmp_path):
    (tmp_path / "a.csv").write_text("x\ty\n1,234\t3\n2,500\t5\n3,750\t8\n")
    app.open(tmp_path / "a.csv").press(app.window.notice, "Decimal comma")
    assert app.workspace.document.study.table.column("x").numbers.tolist() == [1.234, 2.5, 3.75]


def test_reading_options_are_offered_for_a_file_that_fails(app, tmp_path):
    (tmp_path / "a.csv").write_bytes(b"\0\1\2" * 50)
    app.open(tmp_path / "a.csv").press(app.window.notice, "Reading options")
    (tmp_path / "a.csv").write_text("ж,y\n1,2\n2,5\n3,5.5\n", "cp1251")
    dialog = app.window.findChild(QDialog)
    app.choose(dialog.findChild(ReadingForm).choices["encoding"], "cp1251")
    dialog.accept()
    assert app.settle().run.problem.dataset.term_names == ("ж",)


def test_choosing_a_sheet(app, tmp_path):
    book = openpyxl.Workbook()
    for sheet, name in ((book.active, "a"), (book.create_sheet("Second"), "b")):
        for row in ([name, "y"], [1, 2], [2, 5], [3, 5.5]):
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    app.choose(app.open(tmp_path / "book.xlsx").tab("Data").reading.choices["sheet"], "Second")
    assert app.run.problem.dataset.term_names == ("b",)


def test_finding_and_ticking_features_among_500(app, tmp_path):
    names = ",".join(f"f{index}" for index in range(501))
    rows = np.random.default_rng(0).normal(size=(30, 501))
    np.savetxt(tmp_path / "wide.csv", rows, "%.4f", ",", header=names, comments="")
    data = app.open(tmp_path / "wide.csv").sidebar.data
    app.click(data.none)
    assert "no usable feature" in says(app.window.verdict)
    QTest.keyClicks(data.search, "f49")
    assert data.features.cells.rows == 11
    app.click(data.all).tick(data.features, 0)
    assert app.run.problem.dataset.term_names == tuple(f"f{index}" for index in range(490, 500))


def test_a_cancelled_load_keeps_the_data(trained, tmp_path):
    run = trained.run
    np.savetxt(tmp_path / "other.csv", np.arange(9000.0).reshape(-1, 3) ** 0.5, delimiter=",")
    trained.window.opener.open(tmp_path / "other.csv")
    trained.workspace.worker.hold("load", True)
    until(trained.window.status.cancel.isVisible)
    trained.click(trained.window.status.cancel)
    assert trained.run is run and trained.sidebar.data.name.text() == "flats.csv"


def test_a_table_with_no_default_feature_can_still_be_opened(trained, tmp_path):
    (tmp_path / "a.csv").write_text("id,y\n1,2\n2,4\n3,7\n")
    trained.open(tmp_path / "a.csv").press(trained.window.notice, "Open it anyway")
    trained.tick(trained.sidebar.data.features, 0).tab("Descent")
    assert trained.train().run.outcome == "converged"


def test_names_stay_text(app, tmp_path):
    rows = "".join(
        f"{i},{i * i % 7},{'<i>' if i % 2 else '&x'},{2 * i + i % 3}\n" for i in range(20)
    )
    (tmp_path / "<u>.csv").write_text("<b>a,=1+1,class,<h1>y\n" + rows)
    app.open(tmp_path / "<u>.csv").train()
    view = app.tab("Descent")
    app.choose(view.slices.across, "A pair of parameters").choose(view.slices.across, "θ₁ <b>a")
    assert view.contour.across.title == "θ₁ <b>a, scaled"
    assert view.fit.across.title == "actual <h1>y"
    for name in app.window.tabs.names:
        app.tab(name)
    marked = [label for label in app.window.findChildren(QLabel) if "<" in label.text()]
    assert len(marked) >= 3 and all(
        label.textFormat() == Qt.TextFormat.PlainText for label in marked
    )
    cells = app.sidebar.data.features.cells
    assert "&lt;b&gt;a" in cells.data(cells.index(0, 0), Qt.ItemDataRole.ToolTipRole)


def test_no_key_makes_the_view_read_every_row(app, tmp_path):
    np.savetxt(
        tmp_path / "tall.csv", np.random.default_rng(0).normal(size=(20_000, 2)), "%.3f", ","
    )
    grid, asked = app.open(tmp_path / "tall.csv").tab("Data").rows, set()
    grid.fill([Field("a", lambda row: asked.add(row) or "1")], 20_000)
    grid.setCurrentIndex(grid.cells.index(0, 0))
    QTest.keyClick(grid, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClick(grid, Qt.Key.Key_Z)
    app.settle()
    assert 0 < len(asked) < 100 and len(grid.selectedIndexes()) <= 1


def test_the_target_is_a_guess_until_one_is_chosen(messy):
    data = messy.sidebar.data
    assert data.guess.isVisible() and data.target.currentText() == "price"
    chosen = messy.tick(data.features, 1).workspace.document.settings.features
    messy.type(messy.tab("Data").reading.missing, "-200")
    assert data.guess.isVisible() and messy.workspace.document.settings.features == chosen
    assert not messy.choose(data.target, "area").sidebar.data.guess.isVisible()


@pytest.mark.parametrize("use", [{"features": ("shop", "x")}, {"terms": ("shop*x",)}])
def test_a_column_is_said_to_be_left_out_only_while_it_is(app, tmp_path, use):
    rows = (f"S{i % 210},{i % 13},{i % 17 + 0.5}" for i in range(1050))
    (tmp_path / "a.csv").write_text("\n".join(["shop,x,y", *rows]))
    view, features = app.open(tmp_path / "a.csv").tab("Data"), app.sidebar.data.features

    def said():
        ink = features.model().index(0, 0).data(Qt.ItemDataRole.ForegroundRole)
        texts = view.columns.text(0, "Values"), features.text(0, "Feature")
        return [*("210 different values" in text for text in texts), ink is not None]

    assert all(said())
    app.workspace.editor.change(**use)
    until(lambda: not any(said()))
    app.workspace.editor.change(features=("x",), terms=())
    until(lambda: all(said()))
