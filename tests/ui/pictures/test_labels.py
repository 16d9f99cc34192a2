"""Labels stand apart, and keys look like what they name."""

from itertools import combinations

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from gdviz.ui.plots.solid.camera import Camera
from gdviz.ui.plots.solid.scenery import draw_axes
from gdviz.ui.theme import theme


def test_no_two_tick_labels_touch_from_any_side_of_a_surface(app):
    boxes, area = [], QRectF(0, 0, 700, 600)

    class Recorder(QPainter):
        def drawText(self, place, *_):
            boxes.extend([place] if isinstance(place, QRectF) else [])

    image = QImage(700, 600, QImage.Format.Format_RGB32)
    with Recorder(image) as painter:
        for angle in range(0, 360, 10):
            boxes.clear()
            project = Camera().moved(angle, 0).projection(area)
            draw_axes(painter, np.array([[-5.0, 5.0]] * 3), "xyf", project, area)
            assert len(boxes) > 4
            assert not any(
                a.adjusted(-4, 3, 4, -3).intersects(b) for a, b in combinations(boxes, 2)
            )


def test_in_the_dark_the_star_of_the_legend_is_that_of_the_map(app):
    theme().choose("dark")
    contour = app.menu("New Surface").tab("Descent").contour
    (key,) = [key for key in contour.legend.keys if key.mark == "star"]
    assert [key.colour] == contour.optimum._fills and key.edge == "white"
