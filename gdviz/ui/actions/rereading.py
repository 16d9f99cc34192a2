"""What to offer when a file cannot be read, or may have been read wrongly."""

from collections.abc import Callable
from functools import partial

import msgspec
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from gdviz.support.errors import GdvizError
from gdviz.support.files import CannotWrite
from gdviz.tables.kinds.missing_codes import certainties, doubts
from gdviz.tables.options import AmbiguousNumbers, ReadOptions
from gdviz.tables.table import Table
from gdviz.ui.state.messages.notice import Choice, Notice
from gdviz.ui.widgets.basics import column, label
from gdviz.ui.widgets.reading_form import ReadingForm

Retry = Callable[[ReadOptions], None]


def ways_to_read(
    window: QWidget, options: ReadOptions, error: GdvizError, retry: Retry
) -> list[Choice]:
    if isinstance(error, CannotWrite):
        return []
    if isinstance(error, AmbiguousNumbers):
        return [
            (text, partial(retry, msgspec.structs.replace(options, decimal=mark)))
            for text, mark in (("Decimal point", "."), ("Decimal comma", ","))
        ]
    return [("Reading options…", partial(_ask, window, options, retry))]


def questions_on_codes(table: Table, add: Callable[[str, str], None]) -> list[Notice]:
    """`add` is called with a reading option and the value to add to it."""
    notices = [
        Notice(text, "plain", [(f"Keep {code} as a number", partial(add, "keep_values", code))])
        for code, text in certainties(table.columns).items()
    ]
    for code, text in doubts(table.columns).items():
        ways = ("Read as missing", "missing_values"), ("Keep", "keep_values")
        choices = [(way, partial(add, option, code)) for way, option in ways]
        notices.append(Notice(f"{text} Does it stand for a blank?", "warning", choices))
    return notices


def _ask(window: QWidget, options: ReadOptions, retry: Retry) -> None:
    dialog, form = QDialog(window), ReadingForm()
    dialog.setWindowTitle("Reading options")
    kinds = QDialogButtonBox.StandardButton
    buttons = QDialogButtonBox(kinds.Open | kinds.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    refusal = label(wrap=True)
    form.header.refused.connect(lambda error: refusal.setText(str(error)))
    form.changed.connect(refusal.clear)
    dialog.setLayout(column(form, refusal, buttons, margin=12, spacing=12))
    form.show_options(options, ReadOptions(), ())
    dialog.accepted.connect(lambda: retry(form.options))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
