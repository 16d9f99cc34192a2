"""A model as every exporter sees it: expressions of the cells, and a weighted sum of products.

    outputs = link(scores), where each score = bias + Σ weight · product of values

A value, a score or a prediction that is no finite number leaves the row without a prediction.
"""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import product
from operator import mul
from typing import NamedTuple

from gdviz.core.expressions import Constant, Expression, IsBlank, Lookup, Number, Operation, apply
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.models.equation import Equation
from gdviz.modelling.models.model import Model
from gdviz.tables.kinds.columns import spell, to_float
from gdviz.tables.kinds.spellings import MISSING, PANDAS_BLANKS, level_spellings

_Weights = tuple[float, ...]


class Value(NamedTuple):
    uncentred: Expression
    centre: float | None = None

    @property
    def expression(self) -> Expression:
        return self.uncentred - self.centre if self.centre else self.uncentred


class Product(NamedTuple):
    name: str
    weights: tuple[float, ...]
    """In each score."""
    factors: tuple[int, ...]
    """Positions among the values."""


class Recipe(NamedTuple):
    names: list[str]
    """Of the columns."""
    spellings: dict[int, list[list[str]]]
    """By column, those of each level of a category. The usual one comes first."""
    blank_numbers: list[float]
    """Numbers that stand for a blank, such as -200."""
    values: list[Value]
    """The first of each column, in their order, and then the others."""
    biases: list[float]
    products: list[Product]
    """One for each value, in their order, and then those of a higher degree."""

    def levels(self, lookup: Lookup) -> list[tuple[float, list[str]]]:
        """The amount and the spellings of each."""
        amounts = dict(lookup.amounts)
        return [(amounts.get(code, 0.0), s) for code, s in enumerate(self.spellings[lookup.column])]


def recipe_of(model: Model, equations: Sequence[Equation] = ()) -> Recipe:
    """Of all the model's scores, or only of those given."""
    equations = equations or model.equations
    in_each = zip(*(equation.terms for equation in equations), strict=True)
    term_weights = [tuple(term.weight for term in terms) for terms in in_each]
    by_column = _values_by_column(model, equations, term_weights)
    ordered = [own[0] for own in by_column] + [other for own in by_column for other in own[1:]]
    of_factors = _add_chosen(model, term_weights, ordered)
    names, weights, values = zip(*ordered, strict=True)
    products = [Product(names[at], weights[at], (at,)) for at in range(len(values))]
    products += [
        Product(t.name, w, t.inputs)
        for t, w in zip(model.terms, term_weights, strict=True)
        if len(t.inputs) > 1
    ]
    products += of_factors
    spellings = {
        column: _spellings(spec, model.missing_values)
        for column, spec in enumerate(model.inputs)
        if isinstance(spec, CategoryInput)
    }
    blanks = list(filter(math.isfinite, map(to_float, model.missing_values)))
    return Recipe(
        [spec.name for spec in model.inputs],
        spellings,
        blanks,
        [Value(_without_codes(value.uncentred, model), value.centre) for value in values],
        [e.bias for e in equations],
        products,
    )


def _without_codes(expression: Expression, model: Model) -> Expression:
    """With each column's own missing codes as blanks, which the table reader sees to in gdviz."""
    if isinstance(expression, Operation):
        return apply(expression.name, *(_without_codes(x, model) for x in expression.operands))
    if not isinstance(expression, Number | IsBlank):
        return expression
    spec = model.inputs[expression.column]
    if not (isinstance(spec, NumberInput) and spec.missing_codes):
        return expression
    cell = expression if isinstance(expression, Number) else Number(expression.column, 0.0)
    differs = [
        apply("step", cell - code, 0) + apply("step", Constant(code) - cell, 0)
        for code in spec.missing_codes
    ]
    known = reduce(mul, differs)
    if isinstance(expression, IsBlank):
        return expression + (Constant(1.0) - known)
    # Dividing by 0 leaves the row without a value.
    return cell / known if cell.fill is None else cell * known + (Constant(1.0) - known) * cell.fill


def _add_chosen(
    model: Model, term_weights: list[_Weights], values: list[tuple[str, _Weights, Value]]
) -> list[Product]:
    """Adds the factors of the chosen terms to the values, and returns the products of them."""
    places: dict[Expression, int] = {}
    products, nothing = [], (0.0,) * len(term_weights[0])
    for chosen, by_row in zip(model.chosen, model.scorer.basis.chosen_factors, strict=True):
        # The last term may mark the rows outside a domain, and is then a single factor.
        parts = [*product(*(factor.names() for factor in chosen.factors)), ("",)]
        for (row, factors), names in zip(by_row.items(), parts, strict=False):
            name, weights = model.terms[row - 1].name, term_weights[row - 1]
            named = _without_constants(factors, names)
            if len(named) == 1:
                places.setdefault(named[0][0], len(values))
                values.append((name, weights, Value(named[0][0])))
                continue
            for factor, its_name in named:
                if places.setdefault(factor, len(values)) == len(values):
                    values.append((its_name, nothing, Value(factor)))
            if any(weights):
                products.append(Product(name, weights, tuple(places[x] for x, _ in named)))
    return products


def _without_constants(
    factors: Sequence[Expression], names: Sequence[str]
) -> list[tuple[Expression, str]]:
    """Exporters need a value to depend on the row, so the 2 of `2*town` joins another factor."""
    constant = math.prod(x.value for x in factors if isinstance(x, Constant))
    named = [pair for pair in zip(factors, names, strict=True) if not isinstance(pair[0], Constant)]
    if constant != 1:
        named[0] = (named[0][0] * constant, f"{constant:g}*{named[0][1]}")
    return named


def _values_by_column(
    model: Model, equations: Sequence[Equation], term_weights: list[_Weights]
) -> list[list[tuple[str, _Weights, Value]]]:
    """With their names and weights. A column's number, which enters products, comes first."""
    values: list[list[tuple[str, _Weights, Value]]] = [[] for _ in model.inputs]
    lookups: dict[int, list[tuple[_Weights, Lookup]]] = {}
    for row, expression in model.scorer.basis.expressions.items():
        term, weights = model.terms[row - 1], term_weights[row - 1]
        (column,) = term.inputs
        if term.level is None:
            value = Value(expression, model.inputs[column].centre)
            values[column].insert(0, (model.inputs[column].name, weights, value))
        elif isinstance(expression, Lookup):
            lookups.setdefault(column, []).append((weights, expression))
        else:
            values[column].append((term.name, weights, Value(expression)))
    for column, weighted in lookups.items():
        # A category adds an amount of its own to each score.
        for score, equation in enumerate(equations):
            name = ": ".join(filter(None, [equation.name, model.inputs[column].name]))
            summed = _summed(column, [(weights[score], each) for weights, each in weighted])
            only_here = tuple(float(at == score) for at in range(len(equations)))
            values[column].append((name, only_here, Value(summed)))
    # A cell that cannot be read leaves its row without a prediction, whichever terms use it.
    for column, spec in enumerate(model.inputs):
        if spec.name in model.only_in_formulas:
            cell = next(iter(spec.expressions(column).values()))
            if spec.name in model.predictors.only_tested:
                cell = Lookup(column, ((0, 1.0),), 0.0)
            values[column].insert(0, (spec.name, (0.0,) * len(equations), Value(cell)))
    return values


def _summed(column: int, weighted: list[tuple[float, Lookup]]) -> Lookup:
    amounts: dict[int, float] = {}
    for weight, lookup in weighted:
        for code, amount in lookup.amounts:
            amounts[code] = amounts.get(code, 0.0) + weight * amount
    unknowns = [weight * each.unknown for weight, each in weighted if each.unknown is not None]
    unknown = math.fsum(unknowns) if len(unknowns) == len(weighted) else None
    return Lookup(column, tuple(amounts.items()), unknown)


def _spellings(spec: CategoryInput, declared: tuple[str, ...]) -> list[list[str]]:
    """Exports match text exactly, so the table reader is asked what likely spellings mean."""
    known = spec.expected
    spellings = {level: dict.fromkeys([level or ""]) for level in spec.levels}
    blanks = [*sorted(MISSING | PANDAS_BLANKS), *declared]
    # Apart, because the company that NA keeps decides whether it is a country code.
    for cells in (blanks, [s for name in filter(None, known) for s in _variants(name)]):
        for cell, level in zip(cells, level_spellings(cells, declared, known), strict=True):
            if level in spellings:
                spellings[level][cell] = None
    return list(map(list, spellings.values()))


def _variants(level: str) -> list[str]:
    number = {"true": 1.0, "false": 0.0}.get(level.lower(), to_float(level))
    if plain := spell(number):
        truth = {"1": "true", "0": "false"}.get(plain)
        padded = [plain.zfill(2), plain.zfill(3), f"{number:.2f}", f"{number:.3f}"]
        return [plain, repr(number), *padded, *(_cases(truth) if truth else ())]
    return [case + dot for dot in ("", ".") for case in _cases(level.removesuffix("."))]


def _cases(word: str) -> list[str]:
    return [word, word.lower(), word.upper(), word.title(), word.capitalize()]
