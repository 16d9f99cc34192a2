"""The columns of the tables that have a row for each class."""

from collections.abc import Sequence

from PySide6.QtGui import QColor

from gdviz.core.arrays import Matrix
from gdviz.support.words import figure
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import clipped
from gdviz.ui.widgets.lazy_table import Field, letters_for

_LONGEST_NAME = 18
_BAR_LENGTH = 8
_EIGHTHS = " ▏▎▍▌▋▊▉"


def class_field(title: str, names: Sequence[str]) -> Field:
    return Field(title, names.__getitem__, letters_for(names, _LONGEST_NAME))


def confusion_fields(classes: Sequence[str], counts: Matrix) -> list[Field]:
    """A row for each actual class, and a column for each predicted one."""
    colours, totals = theme().colours, counts.sum(axis=1)

    def predicted(column: int, name: str) -> Field:
        def ink(row: int) -> QColor:
            tone = colours.good if row == column else colours.bad
            return QColor(tone if counts[row, column] else colours.faint)

        title = (
            f"Predicted {clipped(name, _LONGEST_NAME)}"
            if len(classes) == 2
            else clipped(name, _LONGEST_NAME)
        )
        letters = len(f"{counts.max():,.0f}") + 1
        return Field(title, lambda row: f"{counts[row, column]:,.0f}", letters, True, colour=ink)

    def recall(row: int) -> str:
        return f"{counts[row, row] / totals[row]:.1%}" if totals[row] else ""

    columns = [predicted(column, name) for column, name in enumerate(classes)]
    if len(classes) == 2:
        return [class_field("Actual", classes), *columns]
    return [
        class_field("Actual ↓  Predicted →", classes),
        *columns,
        Field("Right", recall, 6, True),
    ]


def probability_fields(classes: Sequence[str], shares: Sequence[float]) -> list[Field]:
    """The likeliest class comes first."""
    order = sorted(range(len(classes)), key=lambda code: -shares[code])

    def bar(row: int) -> str:
        whole, eighths = divmod(round(8 * _BAR_LENGTH * shares[order[row]]), 8)
        return "█" * whole + _EIGHTHS[eighths]

    return [
        class_field("Class", [classes[code] for code in order]),
        Field("Probability", lambda row: figure(shares[order[row]]), 7, True),
        Field("", bar, _BAR_LENGTH + 3, colour=lambda _: QColor(theme().colours.accent)),
    ]
