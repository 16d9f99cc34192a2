import random
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gdviz.core.expressions.calculus import Tape
from gdviz.core.expressions.latex import latex
from gdviz.core.expressions.parsing import FUNCTIONS, parse_function
from gdviz.core.expressions.tokens import FormulaError

XY = ("x", "y")
X, Y = np.array([0.3, 1.7]), np.array([-0.8, 2.1])


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("x^2 + 10*y**2", X**2 + 10 * Y**2),
        ("f(x, y) = 2x y − x² × 3", 2 * X * Y - X**2 * 3),
        ("z = xy + 2(x+1)(y-1)", X * Y + 2 * (X + 1) * (Y - 1)),
        ("-x^2", -(X**2)),
        ("2^-x^2", 2 ** -(X**2)),
        ("x⁻¹ + 1/2x - 1e-2", 1 / X + X / 2 - 0.01),
        ("x - y - 1 + x/y/2", X - Y - 1 + X / Y / 2),
        ("||x| - |y|| + 2|y||x|", abs(abs(X) - abs(Y)) + 2 * abs(Y * X)),
        ("sin 2x cos y + sin²x", np.sin(2 * X) * np.cos(Y) + np.sin(X) ** 2),
        ("Sin(πX)^2 + pi e^x + 2e", np.sin(np.pi * X) ** 2 + np.pi * np.exp(X) + 2 * np.e),
        ("ln x + log(x) + log10(x) + √x", 2 * np.log(X) + np.log10(X) + np.sqrt(X)),
        ("max(x, y, 1) - min(x, [y + 1])", np.maximum(np.maximum(X, Y), 1) - np.minimum(X, Y + 1)),
    ],
)
def test_a_formula_is_read_as_people_write_it(text, right):
    assert_allclose(parse_function(text, XY)(X, Y), right)


@pytest.mark.parametrize(
    ("text", "marked", "words"),
    [
        ("x^2 + z", "z", "Use x and y"),
        ("sqr(x)", "sqr", "Did you mean sqrt"),
        ("x + (y", "(", "never closed"),
        ("|x", "|", "never closed"),
        ("x + y)", ")", "closes nothing"),
        ("x +", "+", "must follow"),
        ("x * / y", "/", "must come before"),
        ("x2", "2", "A sign must come before"),
        ("1,5x", ",", "with a point"),
        ("max(x)", "max", "two arguments"),
        ("sin(x, y)", "sin", "one argument"),
        ("sin^-1(x)", "sin", "after the argument"),
        ("x $ y", "$", "no meaning"),
        ("1e999x", "1e999", "too large"),
        ("f(x) = ", "", "Type a formula"),
        ("__import__('os')", "__import__", "not known"),
        ("(" * 33 + "x" + ")" * 33, "(", "32 levels"),
        ("x+" * 150 + "y", "y", "limit of 300"),
        (" " * 1000 + "x", "x", "1,000 characters"),
    ],
    ids=lambda value: value[:16],
)
def test_a_mistake_has_its_place_and_a_remedy(text, marked, words):
    with pytest.raises(FormulaError, match=re.escape(words)) as raised:
        parse_function(text, XY)
    assert text[raised.value.start : raised.value.end] == marked


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("x - (y - 1)", r"x - \left(y - 1\right)"),
        ("(x+1)^2/2", r"\frac{{\left(x + 1\right)}^{2}}{2}"),
        ("(-x)^2 * -y", r"{\left(-x\right)}^{2}\,\left(-y\right)"),
        ("2*3|pi x|", r"2 \cdot 3\,\left|\pi \,x\right|"),
    ],
)
def test_latex_keeps_the_brackets_that_matter(text, written):
    assert latex(parse_function(text, XY), XY) == written


def random_formula(rng, depth):
    if not depth:
        return rng.choice(["x", "y", "x", "y", "2", "0.5", "pi"])
    a, b = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    name = rng.choice(list(FUNCTIONS))
    call = f"{name}({a}, {b})" if name in ("min", "max") else f"{name}({a})"
    return rng.choice(
        [call, call, f"({a}){rng.choice('+-*/^')}({b})", f"-({a})^{rng.randrange(6)}"]
    )


def derivatives(text):
    """The tape, and a program for f, its two first derivatives and its four second ones."""
    tape = Tape(2)
    value = tape.record(parse_function(text, XY))
    first = [tape.derivative(value, i) for i in range(2)]
    second = [tape.derivative(line, i) for line in first for i in range(2)]
    return tape, tape.program([value, *first, *second])


def test_derivatives_match_finite_differences_on_random_formulas():
    rng, points, compared = random.Random(0), np.random.default_rng(0).uniform(-2, 2, (2, 20)), 0
    for _ in range(500):
        text = random_formula(rng, rng.randint(1, 4))
        program = derivatives(text)[1]

        def at(where, program=program):
            return np.array(np.broadcast_arrays(*program(where), where[0])[:-1])

        with np.errstate(all="ignore"):
            exact = at(points)
            plain = np.broadcast_to(parse_function(text, XY)(*points), 20)
            assert_allclose(exact[0][np.isfinite(plain)], plain[np.isfinite(plain)], 1e-6, 1e-9)
            for i, step in enumerate(np.eye(2)[:, :, None]):
                coarse, fine = (
                    (at(points + h * step) - at(points - h * step))[:3] / (2 * h)
                    for h in (1e-4, 1e-5)
                )
                # Differences are only an answer where they agree with each other.
                sound = np.isclose(coarse, fine, 1e-5, 1e-7) & (abs(exact) < 1e4).all(axis=0)
                found = exact[[1 + i, 3 + i, 5 + i]]
                assert_allclose(found[sound], fine[sound], 1e-4, 1e-5, err_msg=text)
                compared += sound.sum()
    assert compared > 30_000


@pytest.mark.parametrize(
    "text", ["x" * 300, "xy" * 150, "^".join("xy" * 16), "tan " * 32 + "xy", "/".join("xy" * 75)]
)
def test_derivatives_grow_in_proportion_to_the_formula(text):
    assert len(derivatives(text)[0]) < 5000
    assert latex(parse_function(text, XY), XY)


def test_any_text_is_a_formula_or_a_mistake_with_a_place():
    rng, read = random.Random(1), 0
    pieces = [*"xy xy2e.1()()||+-*/^,=²⁻π√ſİ٣½\0\n`", "**", "1e308", "sin", "max", "log", "f(x)="]
    for _ in range(6000):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 7)))
        try:
            latex(parse_function(text, XY), XY)
        except FormulaError as error:
            assert 0 <= error.start <= error.end <= len(text)
        else:
            with np.errstate(all="ignore"):
                assert len(derivatives(text)[1]([X, Y])) == 7
            read += 1
    assert read > 200
