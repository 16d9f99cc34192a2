"""The model's equation: typeset if it is short, and otherwise the start of it as text."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from gdviz.modelling.display.explaining.coefficients import DIGITS
from gdviz.modelling.models.model import Model
from gdviz.modelling.models.text.equations import equation_latex, start_of_equation
from gdviz.ui.widgets.basics import clipped, column, label
from gdviz.ui.widgets.maths.formula import Formula
from gdviz.ui.widgets.maths.typesetting import latex_text

_LONGEST_EQUATION = 120
_LONGEST_TYPESET = 130


class Heading(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.text, self.formula = label(bold=True, wrap=True), Formula(lines=2.4)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setLayout(column(self.formula, self.text))

    def show_equation(self, text: str, model: Model | None = None) -> None:
        # By its terms, and not by its numbers, so that it keeps its form as the run plays.
        length = sum(len(term.name) + DIGITS + 5 for term in model.terms) if model else 0
        if model and model.chosen and length <= _LONGEST_TYPESET:
            length += sum(
                len("".join(x.written(str, "*"))) - len("".join(x.term_names()))
                for x in model.chosen
            )
        typeset = model is not None and length + len(model.target) <= _LONGEST_TYPESET
        latex = equation_latex(model, DIGITS, latex_text) if model and typeset else ""
        if model and model.class_scores:
            # The table has each class's coefficients.
            typeset, target = True, latex_text(clipped(model.target))
            latex = rf"P({target}=k) = \exp(z_k) / \Sigma_l \exp(z_l), \quad z_k = \theta_k^\top x"
        self.formula.show_formula(latex, text)
        self.formula.setVisible(typeset)
        self.text.setText(_shortened(text))
        self.text.setVisible(not typeset)


def _shortened(equation: str) -> str:
    start = start_of_equation(equation, _LONGEST_EQUATION)
    return start if start == equation else f"{start}   (Edit → Copy has it whole)"
