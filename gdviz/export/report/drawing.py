"""A chart as SVG, in the part of that format which Qt draws too."""

from collections.abc import Iterator
from html import escape
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Matrix
from gdviz.modelling.display.date_ticks import date_ticks
from gdviz.modelling.display.explaining.chart import STRIP, Chart, Ink, Shape, Text
from gdviz.modelling.display.ticks import round_ticks, tick_labels
from gdviz.support.printing import printable

_WIDTH, _HEIGHT, _ROW, _LINE = 460, 220, 21, 17
_SIZE = 12
# No font is at hand to measure, so this is the width of a letter in a wide one.
_LETTER = 7.2
_LONGEST_ROW_NAME = 28
_INKS = {
    "main": "#3d6d99",
    "up": "#0072b2",
    "down": "#d55e00",
    "faint": "#566273",
    "text": "#1b2430",
}
_CLASS_INKS = (
    "#3d6d99",
    "#9a6200",
    "#00785a",
    "#cc4f9a",
    "#5b3fa8",
    "#2fa8e0",
    "#3a3a3a",
    "#8c510a",
)


class Drawing(NamedTuple):
    text: str
    width: int
    height: int


class _Area(NamedTuple):
    """Where the shapes are drawn, and what it spans."""

    left: float
    top: float
    width: float
    height: float
    x_span: tuple[float, float]
    y_span: tuple[float, float]

    def pixels(self, points: Matrix) -> Matrix:
        (left, right), (bottom, top) = self.x_span, self.y_span
        shares = np.clip((points - [left, top]) / [right - left, bottom - top], 0, 1)
        return np.asarray([self.left, self.top] + shares * [self.width, self.height])


def svg_of(chart: Chart) -> Drawing:
    height, y_ticks = _ROW * len(chart.rows) or _HEIGHT, _y_ticks(chart)
    left = _LETTER * max(map(len, y_ticks.values()), default=0) + 10 + _LINE * bool(chart.axes[1])
    legend, top = _legend(chart)
    width = _WIDTH - left - 24
    x_span = chart.x_frame(width, lambda text: _LETTER * len(text) + 8)
    area, whole = _Area(left, top, width, height, x_span, chart.y_frame), top + height + 42
    parts = [
        _text(0, 14, _cut(chart.title, _WIDTH / 1.2), 'font-weight="bold" font-size="14"'),
        *legend,
        *(part for shape in chart.shapes for part in _shape(shape, area)),
        *(_label(text, area) for text in chart.texts),
        *_axes(chart, area, y_ticks),
    ]
    size = f'width="{_WIDTH}" height="{whole}" viewBox="0 0 {_WIDTH} {whole}"'
    font = f'font-family="sans-serif" font-size="{_SIZE}" fill="{_INKS["text"]}"'
    label = f'role="img" aria-label="{escape(printable(chart.title))}"'
    return Drawing(f"<svg {size} {font} {label}>{''.join(parts)}</svg>", _WIDTH, whole)


def _y_ticks(chart: Chart) -> dict[float, str]:
    if chart.rows:
        return {-at: _cut(name, _LONGEST_ROW_NAME * _LETTER) for at, name in enumerate(chart.rows)}
    low, high = chart.y_span
    values = round_ticks(low, high, (high - low) / 7).tolist() if chart.axes[1] else []
    return dict(zip(values, tick_labels(values), strict=True))


def _x_ticks(chart: Chart, area: _Area) -> dict[float, str]:
    low, high = area.x_span
    if chart.dates:
        return date_ticks(low, high, (high - low) * 80 / area.width, chart.dates.order == "time")
    for pixels in (45, 70, 100):
        least = max((high - low) * pixels / area.width, chart.whole)
        values = round_ticks(low, high, least).tolist()
        labels = tick_labels(values)
        if len(labels) * (_LETTER * max(map(len, labels), default=0) + 12) < area.width:
            break
    return dict(zip(values, labels, strict=True))


def _axes(chart: Chart, area: _Area, y_ticks: dict[float, str]) -> Iterator[str]:
    bottom, middle, faint = (
        area.top + area.height,
        'text-anchor="middle"',
        f'fill="{_INKS["faint"]}"',
    )
    lines = f"M{area.left:.1f} {area.top}V{bottom}h{area.width:.1f}"
    for value, label in _x_ticks(chart, area).items():
        x = area.pixels(np.array([value, 0.0]))[0]
        lines += f"M{x:.1f} {bottom}v4"
        yield _text(x, bottom + 17, label, f"{middle} {faint}")
    for value, label in y_ticks.items():
        y = area.pixels(np.array([0.0, value]))[1]
        lines += f"M{area.left:.1f} {y:.1f}h-4"
        yield _text(area.left - 7, y + 4, label, f'text-anchor="end" {"" if chart.rows else faint}')
    yield f'<path d="{lines}" fill="none" stroke="{_INKS["faint"]}" stroke-width="0.7"/>'
    name = _cut(chart.axes[0], _WIDTH)
    x = min(area.left + area.width / 2, _WIDTH - _LETTER * len(name) / 2)
    yield _text(x, bottom + 35, name, middle)
    turned = f'{middle} transform="translate(11 {area.top + area.height / 2}) rotate(-90)"'
    yield _text(0, 0, _cut(chart.axes[1], area.height + 40), turned)


def _legend(chart: Chart) -> tuple[list[str], int]:
    """With the height at which the plot can begin."""
    parts, x, y = list[str](), 0.0, 32
    for shape in (shape for shape in chart.shapes if shape.name):
        name = _cut(shape.name, _WIDTH - 30)
        if x and x + 20 + _LETTER * len(name) > _WIDTH:
            x, y = 0.0, y + _LINE
        marks = {"dots": [(7, -4)], "line": [(0, -4), (14, -4)], "dashed": [(0, -4), (14, -4)]}
        corners = marks.get(shape.kind, [(3, -8), (11, -8), (11, 0), (3, 0)])
        parts += [*_drawn(shape, np.add([corners], [x, y])), _text(x + 18, y, name)]
        x += 30 + _LETTER * len(name)
    return parts, y + 10 if parts else 26


def _shape(shape: Shape, area: _Area) -> Iterator[str]:
    parts = area.pixels(shape.parts)
    if shape.kind == "density":
        parts[..., 1] = area.top + area.height * (1 - STRIP * shape.parts[..., 1])
    return _drawn(shape, parts)


def _drawn(shape: Shape, parts: Matrix) -> Iterator[str]:
    ink, known = _colour(shape.ink), [x[np.isfinite(x).all(axis=1)].tolist() for x in parts]
    if shape.kind == "dots":
        dots = (
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{shape.weight / 2}"/>'
            for p in known
            for x, y in p
        )
        yield f'<g fill="{ink}" fill-opacity="{shape.opacity}">{"".join(dots)}</g>'
        return
    outline = "".join("M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in part) for part in known if part)
    look = f'fill="none" stroke="{ink}" stroke-width="{shape.weight}"'
    if shape.kind == "dashed":
        look += ' stroke-dasharray="4 3"'
    elif shape.kind != "line":
        look = f'fill="{ink}" fill-opacity="{shape.opacity}"'
    if outline:
        yield f'<path d="{outline}" {look}/>'


def _label(text: Text, area: _Area) -> str:
    x, y = area.pixels(np.array([text.x, text.y]))
    return _text(x + 7, y + 4, text.text)


def _colour(ink: Ink) -> str:
    return _CLASS_INKS[ink % len(_CLASS_INKS)] if isinstance(ink, int) else _INKS[ink]


def _text(x: float, y: float, text: str, look: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {look}>{escape(printable(text))}</text>'


def _cut(text: str, pixels: float) -> str:
    """Without its middle, if it is too long."""
    half = int(pixels / _LETTER) // 2
    return text if len(text) <= 2 * half else f"{text[:half]}…{text[1 - half :]}"
