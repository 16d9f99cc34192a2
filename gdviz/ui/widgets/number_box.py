"""Boxes for numbers. Qt's own drop the keys that they dislike, and so read 0.5 as 5."""

import math
import re

from PySide6.QtCore import QLocale, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractSpinBox

from gdviz.support.errors import GdvizError
from gdviz.ui.widgets.basics import clipped, digits_wide

_PLAIN = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(
    r"(?P<whole>[-+]?[1-9]\d{0,2}(?P<mark>[.,'\s])\d{3}((?P=mark)\d{3})*)"
    r"(?P<fraction>(?!(?P=mark))[.,]\d*)?"
)


def typed_number(text: str, whole: bool = False) -> float:
    """NaN if it is none. A point or a comma is the decimal mark, unless it sets off thousands.

    1.500 and 1,500 could be either. Both are 1500 where a `whole` number is expected. Otherwise the
    point is decimal, as the window writes it, and the comma is whatever the locale makes it.
    """
    text = text.strip().replace("−", "-")
    if grouped := _GROUPED.fullmatch(text):
        decimal = grouped["mark"] in (".", QLocale().decimalPoint()) and _PLAIN.fullmatch(text)
        if whole or not decimal:
            text = grouped["whole"].replace(grouped["mark"], "") + (grouped["fraction"] or "")
    number = float(text.replace(",", ".")) if _PLAIN.fullmatch(text) else math.nan
    return number if math.isfinite(number) else math.nan


class NumberBox(QAbstractSpinBox):
    """Shows what its owner tells it to, and reports what is typed."""

    entered = Signal(object)
    nudged = Signal(int)
    refused = Signal(GdvizError)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._typing, self._shown = False, ""
        self.lineEdit().textEdited.connect(lambda: setattr(self, "_typing", True))
        self.editingFinished.connect(self._enter)

    def show_text(self, text: str) -> None:
        self._shown = text
        if not self._typing:
            self.lineEdit().setText(text)
            if not self.hasFocus():
                # A narrow box must lose the last digits, and not the first.
                self.lineEdit().setCursorPosition(0)

    def read(self, text: str) -> float | None:
        if math.isnan(number := typed_number(text)):
            raise self.refusal(text, "a number, such as 0.01 or 1e-3")
        return number

    def refusal(self, text: str, wanted: str) -> GdvizError:
        return GdvizError(f"{self.accessibleName()} cannot be “{clipped(text)}”. Type {wanted}.")

    def sizeHint(self) -> QSize:
        return QSize(digits_wide(12), super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return QSize(digits_wide(7), self.sizeHint().height())

    def stepBy(self, steps: int) -> None:
        self._enter()
        self.nudged.emit(steps)

    def stepEnabled(self) -> QAbstractSpinBox.StepEnabledFlag:
        flag = QAbstractSpinBox.StepEnabledFlag
        return flag.StepUpEnabled | flag.StepDownEnabled

    def keyPressEvent(self, event: QKeyEvent) -> None:
        entering = self._typing and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        super().keyPressEvent(event)
        if entering:
            # A dialog would take the key too, and close over a refusal.
            event.accept()

    def _enter(self) -> None:
        if not self._typing:
            return
        text, self._typing = self.text(), False
        self.show_text(self._shown)
        try:
            self.entered.emit(self.read(text))
        except GdvizError as error:
            self.refused.emit(error)


class RangeBox(NumberBox):
    """A number from `low` to `high`. It is whole if `step` is an int."""

    def __init__(self, name: str, low: float, high: float, step: float) -> None:
        super().__init__(name)
        self._low, self._high, self._step, self._whole = low, high, step, isinstance(step, int)
        self._number = low
        self.nudged.connect(self._nudge)

    def show_number(self, number: float) -> None:
        self._number = number
        self.show_text(self._written(number))

    def read(self, text: str) -> float | None:
        number = typed_number(text, self._whole)
        if not self._low <= number <= self._high or (self._whole and not number.is_integer()):
            kind = "whole number" if self._whole else "number"
            span = f"from {self._written(self._low)} to {self._written(self._high)}"
            raise self.refusal(text, f"a {kind} {span}")
        return int(number) if self._whole else number

    def _written(self, number: float) -> str:
        # A narrow space groups digits without looking like either decimal mark.
        return f"{number:,}".replace(",", "\u202f") if self._whole else f"{number:.12g}"

    def _nudge(self, steps: int) -> None:
        steps = min(steps, math.floor((self._high - self._number) / self._step + 1e-9))
        self.entered.emit(max(round(self._number + steps * self._step, 12), self._low))
