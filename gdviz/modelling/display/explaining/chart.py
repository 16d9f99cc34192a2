"""A chart as plain shapes, which both the window and the report can draw."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from gdviz.core.arrays import Matrix
from gdviz.modelling.features.date import DateInput

Ink = Literal["main", "up", "down", "faint", "text"] | int
"""A number is the code of a class."""
Span = tuple[float, float]

STRIP = 0.14
"""The share of a chart's height that the density beneath it takes."""
MARGIN = 0.05
_MOST_MEASURED = 60


class Shape(NamedTuple):
    kind: Literal["line", "dashed", "area", "dots", "density"]
    parts: Matrix
    """Parts × points × (x, y). The y of a density runs from 0 to 1 over the strip."""
    ink: Ink = "main"
    name: str = ""
    """For the legend."""
    weight: float = 1.0
    """The width of a line or a dot."""
    opacity: float = 1.0


class Text(NamedTuple):
    """It starts just right of its point."""

    x: float
    y: float
    text: str


class Chart(NamedTuple):
    title: str
    axes: tuple[str, str]
    shapes: Sequence[Shape]
    x_span: Span
    y_span: Span = (0.0, 1.0)
    rows: Sequence[str] = ()
    """If there are any, the y axis has these names, from the top down, at 0, −1, …."""
    texts: Sequence[Text] = ()
    caption: str = ""
    tip: str = ""
    """How to read it."""
    dates: DateInput | None = None
    """If x is their days."""
    whole: bool = False
    """Whether x takes only whole numbers."""
    readings: Sequence[tuple[float, str]] = ()
    """What to say when the pointer is near an x or, if there are rows, a y."""

    @property
    def has_density(self) -> bool:
        return any(shape.kind == "density" for shape in self.shapes)

    def x_frame(self, width: float, text_width: Callable[[str], float]) -> Span:
        """With room for the texts, in a plot of so many pixels."""
        low, high = self.x_span
        # Of thousands, only those that start furthest right can need the room.
        for x, _, text in sorted(self.texts)[-_MOST_MEASURED:]:
            high = max(high, low + (x - low) / max(1 - text_width(text) / max(width, 1), 0.3))
        return low, high

    @property
    def y_frame(self) -> Span:
        """With room for the rows, or for a density."""
        if self.rows:
            return 0.4 - len(self.rows), 0.6
        low, high = self.y_span
        return low - self.has_density * (high - low) * STRIP / (1 - STRIP), high


def path(xs: Any, ys: Any) -> Matrix:
    """A single part."""
    return np.stack(np.broadcast_arrays(xs, ys), axis=-1).astype(float).reshape(1, -1, 2)


def segments(x0: Any, y0: Any, x1: Any, y1: Any) -> Matrix:
    return np.stack([path(x0, y0 + 0.0 * x1)[0], path(x1, y1 + 0.0 * x0)[0]], axis=1)


def boxes(left: Any, right: Any, bottom: Any, top: Any) -> Matrix:
    left, right, bottom, top = np.broadcast_arrays(left, right, bottom, top)
    corners = (left, bottom), (right, bottom), (right, top), (left, top)
    return np.stack([path(*corner)[0] for corner in corners], axis=1)
