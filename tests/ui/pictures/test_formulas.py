import threading

import numpy as np
import pytest

from gdviz.ui.widgets.maths import typesetting
from gdviz.ui.widgets.maths.formula import Formula
from gdviz.ui.widgets.maths.typesetting import latex_text, typeset, typesetter
from tests.ui.driver import until


def test_the_baseline_is_where_letters_stand():
    x, y = typeset("x"), typeset("y")
    assert x.height - x.ascent < 0.06 < 0.15 < y.height - y.ascent


def test_an_image_has_the_screens_pixels_and_the_colour_asked_for():
    drawing = typeset(r"\frac{a}{b}")
    image = drawing.image(20, "#ff0000", 2.0)
    assert image.deviceIndependentSize().height() == pytest.approx(20 * drawing.height, abs=0.5)
    pixels = np.frombuffer(image.constBits(), np.uint32)
    assert set(pixels[pixels >> 24 == 255]) == {0xFFFF0000}


@pytest.mark.parametrize("text", ["a<b&c", r"\frac{1}{2}", "}x^2{", "$_%#", "&lt;"])
def test_a_users_text_is_set_letter_for_letter(text):
    assert typeset(latex_text(text)).svg.count("<path") == len(text)


@pytest.mark.parametrize(
    "latex", [r"\frac{", r"\text{a<b}", "{" * 40 + "x" + "}" * 40, r"\def\a{\a\a}\a", "x" * 3000]
)
def test_bad_latex_is_shown_as_typed(latex):
    assert typeset(latex).svg.count("<path") == len(latex[:80])


def test_a_formula_is_typeset_once_and_off_the_gui_thread(qtbot, monkeypatch):
    threads = []

    def spy(*given):
        threads.append(threading.current_thread())
        return typeset(*given)

    monkeypatch.setattr(typesetting, "typeset", spy)
    for _ in range(2):
        widget = Formula("q^{17}", "q to the 17")
        qtbot.addWidget(widget)
        widget.show()
        qtbot.waitUntil(lambda widget=widget: widget.drawing is not None, timeout=60_000)
    assert len(threads) == 1 and threads[0] is not threading.main_thread()
    assert widget.accessibleName() == "q to the 17"


def test_a_formula_that_keeps_changing_queues_one_at_a_time_and_ends_on_the_last(qtbot):
    qtbot.addWidget(formula := Formula())
    formula.show()
    for step in range(50):
        formula.show_formula(f"z = {step}.25", "")
    assert len(typesetter().pending) == 1
    until(lambda: not typesetter().pending)
    assert formula.drawing is typesetter().get("z = 49.25")
