"""A typed number is read as it was meant, or refused as it was typed, in any locale."""

import math

import pytest
from PySide6.QtCore import QLocale, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractSpinBox, QDialog, QLabel

from gdviz.ui.widgets.number_box import typed_number
from gdviz.ui.widgets.reading_form import ReadingForm
from tests.ui.driver import says
from tests.ui.pages import coefficients


@pytest.fixture(params=["de_DE", "en_US"])
def locale(request):
    before = QLocale()
    QLocale.setDefault(QLocale(request.param))
    yield request.param
    QLocale.setDefault(before)


@pytest.fixture
def unfolded(locale, trained):
    return trained.unfold()


def box_of(app, name):
    (box,) = [b for b in app.window.findChildren(QAbstractSpinBox) if b.accessibleName() == name]
    return box


def test_every_box_takes_both_marks(unfolded):
    for solver, name, field in [
        ("sgd", "Decay", "decay"),
        ("momentum", "Memory β", "momentum"),
        ("gd", "Hold out", "holdout"),
        ("gd", "α", "alpha"),
        ("gd", "λ", "lam"),
    ]:
        unfolded.workspace.editor.change(solver=solver, max_iter=5)
        for text, meant in [("0.5", 0.5), ("0,25", 0.25), ("0.123456", 0.123456), (",2", 0.2)]:
            box = box_of(unfolded.settle(), name)
            assert getattr(unfolded.type(box, text).workspace.document.settings, field) == meant
            assert box.text() == str(meant)


def test_whole_numbers_take_any_grouping(unfolded):
    limit = unfolded.sidebar.training.limit
    for text, meant in [("2.000", 2000), ("3,000", 3000), ("4 000", 4000), ("5e3", 5000)]:
        assert unfolded.type(limit, text).workspace.document.settings.max_iter == meant
    assert unfolded.type(limit, "1.234.567").workspace.document.settings.max_iter == 1234567


def test_what_a_box_cannot_take_is_refused_as_typed(unfolded):
    before = unfolded.workspace.document.settings
    for name, text in [
        ("α", "fast"),
        ("α", "nan"),
        ("λ", "1..5"),
        ("Degree", "2.5"),
        ("Degree", "1,5"),
        ("Degree", "125"),
        ("Step limit", "-10"),
        ("Hold out", "20"),
    ]:
        box = box_of(unfolded, name)
        shown = box.text()
        message = says(unfolded.type(box, text).window.notice)
        assert f"“{text}”" in message and name in message
        assert unfolded.workspace.document.settings == before and box.text() == shown


def test_a_penalty_weight_is_refused_as_typed(trained):
    trained.edit(coefficients(trained), 1, "Penalty × ✎", "lots")
    assert "“lots”" in says(trained.window.notice) and not trained.workspace.project.unsaved


def test_the_arrows_step_within_the_range(unfolded):
    holdout = unfolded.sidebar.model.more["holdout"]
    for key, meant in [("Down", 0), ("Up", 0.1), ("Up", 0.2), ("Up", 0.3), ("PageUp", 0.9)]:
        QTest.keyClick(holdout, getattr(Qt.Key, f"Key_{key}"))
        assert unfolded.settle().workspace.document.settings.holdout == meant


def test_the_header_row_is_a_whole_number_or_auto(locale, trained):
    header = trained.tab("Data").reading.header
    assert "“1.0.1”" in says(trained.type(header, "1.0.1").window.notice)
    assert trained.type(header, "2").workspace.document.study.table.options.header_row == 2
    assert trained.type(header, "auto").workspace.document.study.table.options.header_row is None
    assert header.text() == "Auto: 1"


def test_the_reading_dialog_stays_open_on_a_refusal(app, tmp_path):
    (tmp_path / "a.csv").write_bytes(b"\0\1\2" * 50)
    app.open(tmp_path / "a.csv").press(app.window.notice, "Reading options")
    dialog = app.window.findChild(QDialog)
    app.type(dialog.findChild(ReadingForm).header, "2,5")
    assert dialog.isVisible() and any("“2,5”" in w.text() for w in dialog.findChildren(QLabel))


def test_only_a_lone_comma_before_three_digits_depends_on_the_locale(locale):
    assert typed_number("1,500") == {"de_DE": 1.5, "en_US": 1500}[locale]
    texts = [
        "1.500",
        "0,500",
        "1,500.25",
        "1.500,25",
        "1,000,000",
        "1.000.000",
        "−1 500,5",
        "1,5e3",
    ]
    assert list(map(typed_number, texts)) == [1.5, 0.5, 1500.25, 1500.25, 1e6, 1e6, -1500.5, 1500]
    assert all(math.isnan(typed_number(text)) for text in ["1,2,3", "1 5", "1_0", "inf", "1e999"])
