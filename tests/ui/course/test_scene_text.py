import random
from xml.etree import ElementTree

import pytest
from PySide6.QtGui import QColor, QImage

from gdviz.support.limits import MAX_SCENE_CHARACTERS
from gdviz.ui.theme import theme
from gdviz.ui.widgets.maths import typesetting
from gdviz.ui.widgets.maths.prose import Piece, Prose, pieces
from gdviz.ui.widgets.maths.typesetting import typeset, typesetter
from tests.ui.driver import until


@pytest.fixture
def prose(qtbot):
    theme().choose("light", presenting=False)
    widget = Prose("Text")
    qtbot.addWidget(widget)
    widget.resize(600, 200)
    return widget


def painted(prose, text):
    prose.show_text(text)
    prose.grab()
    until(lambda: not typesetter().pending)
    return prose.grab().toImage()


def test_formulas_and_emphasis_are_found():
    found = [piece for piece in pieces(r"A *b* **c $x^2$**, $\alpha$.") if piece.text != " "]
    assert found == [
        *(Piece("A"), Piece("b", "*"), Piece("c", "**"), Piece("x^2", "**", True)),
        *(Piece(","), Piece(r"\alpha", "", True), Piece(".")),
    ]


@pytest.mark.parametrize(
    "text",
    ["$5 and $10", "J* and θ*", "2*x*y", "a $ b $ c", "<b>x</b> &amp;", "[a](b.html) ![c](d.png)"],
)
def test_all_else_stays_as_typed(text):
    assert "".join(piece.text for piece in pieces(text)) == text
    assert not any(piece.stars or piece.is_formula for piece in pieces(text))


def test_lines_break_at_spaces_and_fit(prose):
    text = r"With $\alpha = 0.25$, every step is half the last. " * 6
    painted(prose, text)
    for width in range(150, 600, 17):
        lines = prose.lines(width)
        assert all(line[-1].piece.text == " " for line in lines[:-1])
        assert max(sum(box.width for box in line[:-1]) for line in lines) <= width
        assert [box.piece for line in lines for box in line] == list(pieces(text.strip()))


def test_no_picture_is_read_from_the_disk(prose, tmp_path):
    path, red = tmp_path / "red.png", QImage(60, 60, QImage.Format.Format_RGB32)
    red.fill(QColor("red"))
    assert red.save(str(path))
    for text in (
        f'<img src="{path}">',
        f"![]({path})",
        rf"$\includegraphics{{{path}}}$",
        rf'$\text{{</mtext><mglyph src="{path}"/><mtext>}}$',
        rf'$\color{{x"/><image href="{path}"/><g x="}} x$',
    ):
        assert 0xFFFF0000 not in memoryview(painted(prose, text).bits().tobytes()).cast("I")


@pytest.mark.parametrize(
    "latex",
    [
        r"\left(" * 19 + "x" + r"\right)" * 19,
        "x^{" * 12 + "x" + "}" * 12,
        r"\overbrace{\hspace{99999999em}}",
        r"\sqrt{\rule{1em}{99999999em}}",
        r"\newcommand{\a}{\a\a}\a",
    ],
)
def test_a_formula_that_would_never_end_is_set_as_typed(latex, monkeypatch):
    monkeypatch.setattr(typesetting, "_MOST_SECONDS", 0.3)
    assert typeset(latex).svg.count("<path") == len(latex[:80])


def test_any_text_is_painted_within_bounds(prose):
    chance = random.Random(0)
    parts = [
        *"$${}{}^_&*\n <>\0\u202e😀x1",
        r"\frac",
        r"\left(",
        r"\href",
        r"\Huge",
        "\\",
        "W" * 99,
    ]
    texts = ["".join(chance.choices(parts, k=60)) for _ in range(40)]
    for text in [*texts, "\nx" * 500, "$" * 1000, "*a " * 333, "W" * 1000]:
        painted(prose, text[:MAX_SCENE_CHARACTERS])
        assert prose.heightForWidth(600) <= 12 * theme().metrics.height()
        for box in (box for line in prose.lines(600) for box in line if box.drawing):
            tags = {each.tag.split("}")[-1] for each in ElementTree.XML(box.drawing.svg).iter()}
            assert box.width <= 600.01 and tags <= {"svg", "g", "path", "rect"}
