import re

import pytest

import gdviz
from gdviz.core.expressions import OPERATIONS, Variable, apply
from gdviz.modelling.models.text.equations import coefficient_table, equation_latex, equation_text
from gdviz.modelling.models.text.notation import LATEX, PLAIN, written
from tests.export.cases import case

X, TOWN = [0, 1, 2, 3, 0, 1, 2, 3], ["a"] * 4 + ["b_%"] * 4


def exact(name="x", **options):
    y = [-1 + 2 * x - 3e-7 * x * x + 5 * (town != "a") for x, town in zip(X, TOWN, strict=True)]
    return gdviz.fit({name: X, "town": TOWN, "y": y}, **options)


def test_the_equation_as_text():
    assert re.fullmatch(
        r"y = -1 \+ 2\*x \+ 5\*\[town=b_%\] - (3|3\.0+\d+|2\.9+\d+)e-07\*x\^2",
        equation_text(exact(degree=2)),
    )


def test_latex_escapes_names():
    latex = equation_latex(exact("$\\x^{", degree=2))
    assert r"5 \cdot [\text{town}=\text{b\_\%}]" in latex
    assert latex.endswith(
        r"\times 10^{-7} \cdot \text{\$\textbackslash{}x\textasciicircum{}\{}^{2}"
    )


@pytest.mark.parametrize("name", ["years", "timestamps", "years without intercept"])
def test_the_equation_of_ill_conditioned_powers_can_be_used_as_written(name):
    example = case(name)
    formula = equation_text(example.model).removeprefix("y = ").replace("^", "**")
    assert eval(formula, dict(example.rows[0])) == pytest.approx(example.predictions[0], rel=1e-7)


def test_a_logistic_equation_names_its_class():
    assert equation_text(case("logistic").model).startswith("P(y=dear) = 1 / (1 + exp(-(")
    assert equation_latex(case("logistic").model).startswith(r"P(\text{y}=\text{dear}) = \frac")


def test_the_table_has_every_digit_and_no_formula():
    model = case("nasty text").model
    _, *rows = (line.split("\t") for line in coefficient_table(model).splitlines())
    assert [float(row[1]) for row in rows] == [model.intercept, *model.coefficients.values()]
    assert rows[1][0] == "'=1+1"
    assert all(row[0][0].isalpha() or row[0][0] in "'_" for row in rows)


def test_any_link_can_be_written():
    assert PLAIN.keys() == LATEX.keys() == OPERATIONS.keys()
    link = -(Variable() + 1) * apply("log", Variable() / 2)
    assert written(link, "a + b", PLAIN) == "-(a + b + 1)*log((a + b) / 2)"
    assert written(link, "z", LATEX) == r"-(z + 1) \cdot \log(\frac{z}{2})"
