import numpy as np

from gdviz.ui.plots.axis import Axis


def test_even_a_short_axis_has_two_ticks_to_give_its_scale(qapp):
    axis, random = Axis("bottom"), np.random.default_rng(0)
    for low, span in zip(random.normal(0, 9, 300), 10 ** random.uniform(-3, 3, 300), strict=True):
        ((_, ticks),) = axis.tickValues(low, low + span, 150)
        assert 2 <= len(ticks) <= 5
