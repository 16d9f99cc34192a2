"""Every operation in every export, through a feature and a link that gdviz does not have."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from msgspec.structs import asdict, replace
from numpy.testing import assert_allclose

import gdviz
from gdviz.core.expressions import OPERATIONS, Expression, IsBlank, Lookup, Number, Variable, apply
from gdviz.export import export
from gdviz.modelling.families.link import Link, Output
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.number import NumberInput
from tests.export import runtimes
from tests.export.test_predictions import RUNTIMES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Sums, products and quotients of these are clear of the ends of the range, or far beyond them.
NUMBERS = [None, -1e200, -800.0, -2.5, -1e-200, 0.0, 1e-200, 0.5, 3.0, 800.0, 1e200]
ROWS = [{"a": a, "b": b} for a, b in product(NUMBERS, repeat=2)]
A, B = np.array([list(row.values()) for row in ROWS], float).T


class FurtherNumber(NumberInput, frozen=True, tag="further number"):
    own: tuple[Expression, ...] = ()

    def expressions(self, column):
        return {**super().expressions(column), **dict(enumerate(self.own))}


class FurtherCategory(CategoryInput, frozen=True, tag="further category"):
    own: tuple[Expression, ...] = ()

    def expressions(self, column):
        return dict(enumerate(self.own))


class FurtherModel(gdviz.Model, frozen=True, kw_only=True):
    further_link: Expression

    @property
    def link(self):
        return Link((Output("prediction", self.further_link),))


def model_of(inputs, terms, link):
    """Each term is its inputs, its level and its weight. There is no bias."""
    line = gdviz.fit({"x": [0, 1, 3], "y": [1, 3, 8]})
    terms = tuple(replace(line.terms[0], inputs=i, level=level, weight=w) for i, level, w in terms)
    fields = asdict(line) | {"inputs": tuple(inputs), "terms": terms, "bias": 0.0}
    return FurtherModel(**fields | {"background": None}, further_link=link)


def in_a_feature(name):
    count = OPERATIONS[name].nin
    term = apply(name, *[Number(0), Number(1)][:count])
    inputs = [FurtherNumber("a", own=(term,)), NumberInput("b", fill=0.0)]
    model = model_of(inputs, [((0,), 0, 2.0), ((1,), None, 0.0)], Variable())
    return model, ROWS, 2 * OPERATIONS[name](*[A, B][:count])


def in_a_link(name, *operands):
    """None among the operands stands for the score."""
    link = apply(name, *(Variable() if x is None else x for x in operands))
    scores = np.array(NUMBERS, float)
    right = OPERATIONS[name](*(scores if x is None else x for x in operands))
    model = model_of([NumberInput("a")], [((0,), None, 1.0)], link)
    return model, [{"a": a} for a in NUMBERS], right


def nested():
    """Every leaf under an operation, beside a centred number, its square and plain lookups."""
    x = Number(0, 4.0)
    size = Lookup(1, ((0, 2.0), (2, -9.0)), 5.0)
    own = (apply("log", x), apply("maximum", x - 2, 0) * (IsBlank(0) + 1))
    town = (apply("sqrt", size + x), Lookup(1, ((1, 1.0),), 0.25), Lookup(1, ((1, 3.0),), 0.5))
    inputs = [
        FurtherNumber("x", centre=10.0, fill=4.0, own=own),
        FurtherCategory("town", ("North", "South", "East"), (0.5, 0.25, 0.25), own=town),
    ]
    terms = [((0,), 0, 2.0), ((0,), None, 0.5), ((0,), 1, -1.0)]
    terms += [((1,), 0, 3.0), ((1,), 1, 2.0), ((1,), 2, -1.0), ((0, 0), None, 0.01)]
    link = apply("log", apply("exp", Variable()) + 1) - Variable() / 4
    cells = list(product([None, -1.0, 0.0, 1.5, 12.0], ["North", "South", "East", "Mars"]))
    amounts = {"North": (2, 0), "South": (0, -1), "East": (-9, 0), "Mars": (5, 0)}
    given = np.array([x for x, _ in cells], float)
    x, (size, added) = np.nan_to_num(given, nan=4), np.array([amounts[t] for _, t in cells]).T
    score = 2 * np.log(x) + (x - 10) / 2 - np.maximum(x - 2, 0) * (np.isnan(given) + 1)
    score += 3 * np.sqrt(size + x) + added + (x - 10) ** 2 / 100
    rows = [{"x": x, "town": town} for x, town in cells]
    return model_of(inputs, terms, link), rows, np.log(np.exp(score) + 1) - score / 4


CASES = {f"{name} in a feature": (in_a_feature, name) for name in OPERATIONS}
for name, operation in OPERATIONS.items():
    if name == "coalesce":
        # A row without a score never reaches the link.
        continue
    for operands in [(None,)] if operation.nin == 1 else [(None, -2.5), (None, 0), (0, None)]:
        CASES[f"{name}{operands} in a link".replace("None", "score")] = (in_a_link, name, *operands)
CASES["nested"] = (nested,)


@cache
def case(name):
    build, *arguments = CASES[name]
    with np.errstate(all="ignore"):
        model, rows, right = build(*arguments)
    return model, rows, np.where(np.isfinite(right), right, np.nan)


def assert_matches(predictions, right):
    assert_allclose(predictions, right, rtol=1e-9, atol=1e-300)


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    return runtimes.recalculated_workbooks(tmp_path_factory, {name: case(name) for name in CASES})


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_an_export_matches_numpy(tmp_path, runtime, name):
    (model, rows, right), (ending, run) = case(name), RUNTIMES[runtime]
    export(model, path := tmp_path / f"model{ending}")
    assert_matches(run(path, list(rows[0]), rows), right)


@pytest.mark.parametrize("name", CASES)
def test_the_workbook_matches_numpy(recalculated, name):
    _, rows, right = case(name)
    if name.startswith("sin"):
        # A spreadsheet refuses the sine of a huge number.
        right = np.where([abs(row["a"] or 0) > 1e9 for row in rows], np.nan, right)
    assert_matches(runtimes.read_workbook(recalculated / f"{name}.xlsx", len(rows)), right)


@pytest.mark.parametrize("name", CASES)
def test_the_model_itself_predicts_the_same_numbers(name):
    model, rows, right = case(name)
    found = model.predict({column: [row[column] for row in rows] for column in rows[0]})
    assert_matches(np.where(np.isfinite(found), found, np.nan), right)
