"""The formula of a surface, the gallery, and the bowl's sliders."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QWidget

from gdviz.core.expressions.tokens import FormulaError
from gdviz.modelling.surfaces.gallery import GALLERY, MOST_CONDITION
from gdviz.modelling.surfaces.surface import bowl_shape, read_formula, with_formula
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import boxed, column, digits_wide, label, named, on_theme, row
from gdviz.ui.widgets.bound import DropDown
from gdviz.ui.widgets.form import Form, heading
from gdviz.ui.widgets.maths.formula import Formula
from gdviz.ui.widgets.maths.formula_box import FormulaBox
from gdviz.ui.widgets.sliders import LogSlider

_TYPING_TIP = (
    "A function of x, or of x and y, such as x^2 + 2x y or sin(x)/x. It may use + − * / ^, |x|, π, "
    "e, sqrt, exp, log, sin, cos, tan, tanh, min and max. Enter plays the run."
)
_OWN, _CLICK = "Your own formula", "Click the plot to start anywhere."


class SurfaceSection(QWidget):
    def __init__(self, workspace: Workspace, train: Callable[[], None]) -> None:
        super().__init__()
        self._workspace, self._shown, self._tone = workspace, "", "faint"
        self.gallery = DropDown("Gallery of surfaces", self._choose)
        self.gallery.setPlaceholderText(_OWN)
        self.gallery.setToolTip("Well-known surfaces, each with a start and an α that suit it.")
        self.box = named(FormulaBox(), "Formula", _TYPING_TIP)
        self.typeset, self.remark = Formula(centred=True, lines=2.2), label(wrap=True)
        self.condition, self.rotation = LogSlider("κ slider"), QSlider(Qt.Orientation.Horizontal)
        self.condition.low, self.condition.high = 1.0, MOST_CONDITION
        self.condition.setToolTip("The condition number: the greatest curvature over the least.")
        self.rotation.setRange(-90, 90)
        named(self.rotation, "Rotation slider", "Turns the bowl, which mixes x with y.")
        self._numbers = label(), label()
        self._sliders = boxed(
            Form(
                ("κ", row((self.condition, 1), self._numbers[0])),
                ("Rotation", row((self.rotation, 1), self._numbers[1])),
            )
        )
        title = row(heading("Surface"), (self.gallery, 1))
        self.setLayout(column(title, self.box, self.typeset, self.remark, self._sliders, spacing=4))
        self.box.typed.connect(self._type)
        self.box.entered.connect(train)
        self.box.abandoned.connect(self._show_formula)
        self.condition.picked.connect(lambda number: self._reshape(condition=number))
        self.rotation.valueChanged.connect(lambda number: self._reshape(degrees=number))
        workspace.throttled.settings_changed.connect(self._follow)
        on_theme(self, self._restyle)

    @property
    def _formula(self) -> str:
        return self._workspace.document.settings.formula or ""

    def _follow(self) -> None:
        """Another setting's change leaves a half-typed formula as it is."""
        if self._formula and self._formula != self._shown:
            self._show_formula()
        self._shown = self._formula

    def _show_formula(self) -> None:
        text = self._formula
        self.box.show_text(text)
        if not self._reads(text):
            return
        formula, shape = read_formula(text), bowl_shape(text)
        self.typeset.show_formula(formula.latex, text)
        names = (name for name, each in GALLERY.items() if read_formula(each.formula) == formula)
        name = "bowl" if shape else next(names, None)
        self.gallery.offer({key: each.label for key, each in GALLERY.items()}, name)
        self._say(f"{GALLERY[name].about} {_CLICK}" if name else _CLICK)
        self._sliders.setVisible(shape is not None)
        if shape:
            self.condition.show_number(shape.condition)
            with QSignalBlocker(self.rotation):
                self.rotation.setValue(shape.degrees)
            self._numbers[0].setText(f"{shape.condition:g}")
            self._numbers[1].setText(f"{shape.degrees}°")

    def _reads(self, text: str) -> bool:
        try:
            read_formula(text)
        except FormulaError as mistake:
            self.box.mark(mistake)
            self._say(str(mistake), "bad")
            return False
        return True

    def _type(self, text: str) -> None:
        if self._reads(text):
            settings = self._workspace.document.settings
            if text != settings.formula:
                typed = with_formula(settings, text).changed(alpha="auto")
                self._workspace.editor.apply(typed, "typing", drag=True)
            self._show_formula()

    def _choose(self, name: str) -> None:
        self._workspace.editor.apply(GALLERY[name].settings, "change of surface")

    def _reshape(self, **change: Any) -> None:
        if shape := bowl_shape(self._formula):
            formula = shape._replace(**change).formula
            settings = with_formula(self._workspace.document.settings, formula)
            self._workspace.editor.apply(settings, "change of the bowl", drag=True)

    def _say(self, text: str, tone: str = "faint") -> None:
        self._tone = tone
        self.remark.setText(text)
        self.remark.setStyleSheet(f"color: {getattr(theme().colours, tone)}")

    def _restyle(self) -> None:
        self._say(self.remark.text(), self._tone)
        # Room for a message is kept, so that nothing below it moves while typing.
        self.remark.setMinimumHeight(3 * theme().metrics.lineSpacing())
        self.remark.setAlignment(Qt.AlignmentFlag.AlignTop)
        for number in self._numbers:
            number.setFixedWidth(digits_wide(4.5))
