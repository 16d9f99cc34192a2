"""A chart of rows as plain shapes, for the report."""

from collections.abc import Iterator

import numpy as np

from gdviz.modelling.display.explaining.chart import MARGIN, Chart, Shape, boxes
from gdviz.modelling.display.exploring.chart import RowChart
from gdviz.modelling.display.exploring.cloud import Cloud, Points
from gdviz.modelling.display.ticks import span

_SHADES = 5


def plain_chart(chart: RowChart) -> Chart:
    assert isinstance(chart.rows, Points)
    cloud = chart.rows.whole
    size, opacity = (6, 0.8) if cloud.total <= 200 else (3.5, 0.55)
    shapes = [*_density(cloud)]
    shapes += [
        Shape("dots", cloud.dots[None, cloud.groups == group], group, name, size, opacity)
        for group, name in enumerate(chart.colouring.labels)
    ]
    shapes += [Shape("dashed", line.points[None], "text") for line in chart.lines]
    heights = [*chart.box[1], *(y for line in chart.lines for y in line.points[:, 1])]
    axes, spans = (
        (chart.across.name, chart.up.name),
        (span(chart.box[0], MARGIN), span(heights, MARGIN)),
    )
    return Chart(chart.title, axes, shapes, *spans, caption=chart.tip)


def _density(cloud: Cloud) -> Iterator[Shape]:
    """A cell is deeper by the logarithm of its number of rows."""
    if cloud.counts is None:
        return
    totals = cloud.counts.sum(axis=2)
    xs, ys = (
        np.linspace(*ends, n + 1) for ends, n in zip(cloud.box, totals.shape[::-1], strict=True)
    )
    depths = np.ceil(_SHADES * np.log1p(totals) / np.log1p(max(totals.max(), 1)))
    for depth in range(1, _SHADES + 1):
        up, across = np.nonzero(depths == depth)
        cells = boxes(xs[across], xs[across + 1], ys[up], ys[up + 1])
        yield Shape("area", cells, opacity=0.15 + 0.85 * depth / _SHADES)
