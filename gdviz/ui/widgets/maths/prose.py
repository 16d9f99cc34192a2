"""Wrapped text with $formulas$, *italics* and **bold**.

It may come from a stranger, so it is painted word by word, and nothing ever reads it as HTML.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gdviz.ui.theme import theme
from gdviz.ui.widgets.maths.formula import em
from gdviz.ui.widgets.maths.typesetting import Typeset, typesetter

# As in Pandoc, "$5 and $10" holds no formula, and "J* and θ*" no emphasis.
_FORMULA = r"(?<!\\)\$(?P<latex>[^\s$](?:[^$\n]*[^\s$\\])?)\$(?!\d)"
_EMPHASIS = r"(?<![\w*])(?P<stars>\*\*?)(?P<stressed>[^\s*](?:[^*\n]*[^\s*])?)(?P=stars)"
_MARKUP = re.compile(f"{_FORMULA}|{_EMPHASIS}")
_WORDS = re.compile(r"\s*\n\s*|[ \t]+|[^ \t\n]{1,40}")

_LONGEST_FORMULA, _MOST_COMMANDS = 300, 40
_MOST_LINES = 12
_TALLEST_EMS = 2.5


class Piece(NamedTuple):
    text: str
    stars: str = ""
    """Those that were around it."""
    is_formula: bool = False


class _Box(NamedTuple):
    piece: Piece
    drawing: Typeset | None
    width: float
    ascent: float
    descent: float


def pieces(text: str, stars: str = "") -> Iterator[Piece]:
    """The words, the formulas, and the spaces and line breaks between them."""
    done = 0
    for found in _MARKUP.finditer(text):
        yield from _words(text[done : found.start()], stars)
        if (latex := found["latex"]) is None:
            yield from pieces(found["stressed"], found["stars"])
        elif len(latex) <= _LONGEST_FORMULA and latex.count("\\") <= _MOST_COMMANDS:
            yield Piece(latex, stars, is_formula=True)
        else:
            yield from _words(found[0], stars)
        done = found.end()
    yield from _words(text[done:], stars)


def _words(text: str, stars: str) -> Iterator[Piece]:
    for word in _WORDS.findall(text.replace(r"\$", "$")):
        yield Piece("\n" if "\n" in word else word if word.strip(" \t") else " ", stars)


class Prose(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._fewest_lines = 2
        self.text, self.pieces = "", list[Piece]()
        self._heights: dict[int, float] = {}
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        typesetter().ready.connect(self._lay_out_again)
        theme().changed.connect(self._lay_out_again)

    def show_text(self, text: str, fewest_lines: int = 2) -> None:
        """It keeps room for so many lines, so that what is below holds still as it changes."""
        if (text, fewest_lines) != (self.text, self._fewest_lines):
            self._fewest_lines = fewest_lines
            self.text, self.pieces = text, list(pieces(text.strip()))
            self.setAccessibleDescription(text)
            self._lay_out_again()

    def lines(self, width: float) -> list[list[_Box]]:
        """A line breaks at a space, or within a run of pieces that is wider than any line."""
        lines: list[list[_Box]] = [[]]
        for box in (self._measured(piece, width) for piece in self.pieces):
            line = lines[-1]
            if box.piece.text == "\n":
                lines.append([])
            elif box.piece.text == " " or sum(b.width for b in line) + box.width <= width:
                line.append(box)
            else:
                spaces = [i for i, each in enumerate(line) if each.piece.text == " "]
                cut = spaces[-1] + 1 if spaces else len(line)
                lines[-1:] = [line[:cut], [*line[cut:], box]]
        return lines

    def heightForWidth(self, width: int) -> int:
        if width not in self._heights:
            self._heights[width] = sum(sum(_extent(line)) for line in self.lines(width))
        spacing, height = theme().metrics.height(), self._heights[width]
        least = (self._fewest_lines + 0.2) * spacing
        return math.ceil(min(max(height, least), _MOST_LINES * spacing))

    def sizeHint(self) -> QSize:
        return QSize(0, self.heightForWidth(self.width()))

    def paintEvent(self, event: QPaintEvent) -> None:
        colour, top = self.palette().color(self.foregroundRole()), 0.0
        with QPainter(self) as painter:
            for line in self.lines(self.width())[:_MOST_LINES]:
                (ascent, descent), left = _extent(line), 0.0
                for box in line:
                    if box.drawing:
                        height = box.ascent + box.descent
                        place = QRectF(left, top + ascent - box.ascent, box.width, height)
                        box.drawing.draw(painter, place, colour)
                    elif not box.piece.is_formula:
                        painter.setFont(_font(box.piece))
                        painter.drawText(QPointF(left, top + ascent), box.piece.text)
                    left += box.width
                top += ascent + descent

    def _measured(self, piece: Piece, widest: float) -> _Box:
        if not piece.is_formula:
            metrics = QFontMetricsF(_font(piece))
            return _Box(piece, None, metrics.horizontalAdvance(piece.text), 0, 0)
        if (drawing := typesetter().get(piece.text, inline=True)) is None:
            return _Box(piece, None, em(), 0, 0)
        size = min(em(), widest / drawing.width, _TALLEST_EMS * em() / drawing.height)
        below = drawing.height - drawing.ascent
        return _Box(piece, drawing, size * drawing.width, size * drawing.ascent, size * below)

    def _lay_out_again(self) -> None:
        self._heights.clear()
        self.updateGeometry()
        self.update()


def _font(piece: Piece) -> QFont:
    font = QFont()
    font.setItalic(piece.stars == "*")
    font.setBold(piece.stars == "**")
    return font


def _extent(line: list[_Box]) -> tuple[float, float]:
    """Above and below the baseline."""
    metrics = theme().metrics
    return (
        max([metrics.ascent(), *(box.ascent for box in line)]),
        max([metrics.descent(), *(box.descent for box in line)]),
    )
