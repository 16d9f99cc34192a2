"""What was decided about reading a file, and the user's overrides of it."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import msgspec
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from gdviz.tables.options import ReadOptions
from gdviz.ui.widgets.basics import clipped, label, named
from gdviz.ui.widgets.bound import DropDown
from gdviz.ui.widgets.number_box import RangeBox

_ENCODINGS = (
    *("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp1257", "cp850", "mac-roman", "shift_jis", "gb18030", "big5", "euc-kr", "koi8-r"),
)
_CHOICES: dict[str, tuple[str, Mapping[Any, str]]] = {
    "sheet": ("Sheet", {}),
    "encoding": ("Encoding", {name: name for name in _ENCODINGS}),
    "separator": (
        "Separator",
        {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "spaces"},
    ),
    "decimal": ("Decimal mark", {".": "point", ",": "comma"}),
}


class _HeaderBox(RangeBox):
    def read(self, text: str) -> float | None:
        """None, for a blank or for Auto, leaves the row to be worked out."""
        automatic = not text.strip() or text.strip().casefold().startswith("auto")
        return None if automatic else super().read(text)


class ReadingForm(QWidget):
    changed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.options = ReadOptions()
        self.choices = {
            field: DropDown(name, partial(self._set, field), letters=12)
            for field, (name, _) in _CHOICES.items()
        }
        for box in self.choices.values():
            box.setToolTip(f"The {box.accessibleName().lower()} to read the file with.")
        self.header = _HeaderBox("Header row", 0, 10**6, 1)
        self.header.setToolTip(
            "The line that holds the names, or Auto. 0 means that there is none."
        )
        self.header.entered.connect(self._enter_header)
        self.missing = named(QLineEdit(), "Also missing")
        self.missing.setToolTip("More spellings of a missing value, with ; between: -200; unknown")
        self.missing.editingFinished.connect(partial(self._enter, "missing_values", self.missing))
        self.kept = named(QLineEdit(placeholderText="such as 9999"), "Not missing")
        self.kept.setToolTip("Numbers that look like codes for a blank but are real: 999; -99")
        self.kept.editingFinished.connect(partial(self._enter, "keep_values", self.kept))
        grid, self._captions = QGridLayout(self), {}
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(1)
        controls = (*self.choices.values(), self.header, self.missing, self.kept)
        for index, control in enumerate(controls):
            self._captions[control] = label(control.accessibleName(), faint=True)
            grid.addWidget(self._captions[control], 0, index)
            grid.addWidget(control, 1, index)

    def show_options(self, given: ReadOptions, decided: ReadOptions, sheets: Sequence[str]) -> None:
        self.options = given
        for field, box in self.choices.items():
            own, found = getattr(given, field), getattr(decided, field)
            labels = (
                {name: clipped(name) for name in sheets} if field == "sheet" else _CHOICES[field][1]
            )
            auto = f"Auto: {labels.get(found, found)}" if found and own is None else "Auto"
            box.offer({None: auto, **({own: own} if own else {}), **labels}, own)
            applies = field == "decimal" or (field == "sheet") == bool(sheets)
            box.setVisible(applies)
            self._captions[box].setVisible(applies)
        row = decided.header_row if given.header_row is None else given.header_row
        self.header.show_number(row or 0)
        if given.header_row is None:
            self.header.show_text("Auto" if row is None else f"Auto: {row or 'none'}")
        self.missing.setText("; ".join(given.missing_values))
        self.kept.setText("; ".join(given.keep_values))
        found = "; ".join(decided.missing_values)
        self.missing.setPlaceholderText(f"Found: {found}" if found else "such as -200")

    def _set(self, field: str, value: object) -> None:
        changes = {field: value}
        if field in ("sheet", "separator", "header_row", "encoding"):
            # The columns may no longer have the same names.
            changes["kinds"] = changes["rename"] = ()
        self.options = msgspec.structs.replace(self.options, **changes)
        self.changed.emit(self.options)

    def _enter_header(self, row: int | None) -> None:
        if row == self.options.header_row:
            return
        if row is None:
            self.header.show_text("Auto")
        else:
            self.header.show_number(row)
        self._set("header_row", row)

    def _enter(self, field: str, box: QLineEdit) -> None:
        spellings = tuple(filter(None, map(str.strip, box.text().split(";"))))
        if spellings != getattr(self.options, field):
            self._set(field, spellings)
