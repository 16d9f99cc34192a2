"""One prediction, with its interval or its class, and any cautions."""

import numpy as np
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication

from gdviz.modelling.display.explaining.typed_row import TypedRow
from gdviz.modelling.models.model import Model
from gdviz.support.errors import GdvizError
from gdviz.support.words import readable
from gdviz.ui.widgets.basics import Card, clipped, column, label, on_theme, row
from gdviz.ui.widgets.bound import DropDown

_LEVELS = {level: f"{level:.0%} interval" for level in (0.5, 0.8, 0.9, 0.95, 0.99)}


class Answer(Card):
    def __init__(self) -> None:
        super().__init__()
        self.level = 0.9
        self._row: TypedRow | None = None
        self.meaning, self.prediction = label(faint=True, wrap=True), label()
        self.detail, self.basis = label(bold=True, wrap=True), label(faint=True, wrap=True)
        self.caution = label(wrap=True)
        self.levels = DropDown("Interval", self._choose_level, 12)
        self.levels.setToolTip("The share of new rows whose actual value lies in their interval.")
        beside = column(self.detail, self.basis, spacing=0)
        middle = row(self.prediction, (beside, 1), self.levels, spacing=18)
        self.setLayout(column(self.meaning, middle, self.caution, margin=10, spacing=2))
        on_theme(self, self._enlarge)

    def show_row(self, typed: TypedRow | None) -> None:
        self._row = typed
        model, outputs = (typed.model, typed.outputs) if typed else (None, [])
        self.meaning.setText(clipped(model.meaning, 200) if model else "")
        self.levels.setVisible(bool(model and model.error_quantiles))
        self.levels.offer(_LEVELS, self.level)
        cautions = typed.cautions if typed else []
        self.caution.setText(f"! {' '.join(cautions)}" if cautions else "")
        self.caution.setVisible(bool(cautions))
        said, exact = ("–", "", ""), ""
        if model and outputs and model.class_scores:
            said = clipped(outputs[0], 30), "", ""
        elif model and outputs:
            value, exact = readable(outputs[0], model.resolution), f"{outputs[0]:.15g}"
            said = (
                value,
                *(
                    _class_of(model, *outputs[1:])
                    if model.classes
                    else self._interval(model, outputs[0])
                ),
            )
        for widget, text in zip((self.prediction, self.detail, self.basis), said, strict=True):
            widget.setText(text)
        self.prediction.setToolTip(exact)

    def _interval(self, model: Model, prediction: float) -> tuple[str, str]:
        try:
            ends = model.interval_of(np.array([prediction]), self.level)
        except GdvizError:
            return "", "This model has no errors on new rows to give an interval from."
        assert model.error_quantiles
        low, high = (readable(end.item(), model.resolution) for end in ends)
        if (rows := model.error_quantiles.rows) * (1 - self.level) < 2:
            return f"{low} to {high}", f"{rows:,} errors are too few to vouch for this interval."
        basis = f"Such intervals hold about {self.level:.0%} of new rows"
        return f"{low} to {high}", f"{basis}, going by {rows:,} errors."

    def _choose_level(self, level: float) -> None:
        self.level = level
        self.show_row(self._row)

    def _enlarge(self) -> None:
        font = QFont()
        font.setPointSizeF(2.6 * QApplication.font().pointSizeF())
        self.prediction.setFont(font)


def _class_of(model: Model, chosen: str = "") -> tuple[str, str]:
    if not (chosen and model.classes):
        return "", "For a class as well, set a threshold under Model."
    side = "at or above" if chosen == model.classes[1] else "below"
    rule = f"The probability is {side} the threshold of {model.settings.threshold:.12g}."
    return f"Predicted class: {clipped(chosen)}", rule
