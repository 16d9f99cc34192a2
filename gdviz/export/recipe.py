"""A model as every exporter sees it: a value for each input, and a weighted sum of products.

    value of a number   = (the number, or `fill` if it is blank) − centre
    value of a category = the amount of its level
    score = bias + Σ weight · product of values
    prediction = score, or 1 / (1 + e^−score)

An input without a value, or a score that overflows, leaves the row without a prediction.
"""

import math
from typing import NamedTuple

from gdviz.modelling.inputs import MISSING_LEVEL, CategoryInput, NumberInput
from gdviz.modelling.model import Model
from gdviz.tables.columns import spell, to_float
from gdviz.tables.spellings import MISSING, level_spellings


class Level(NamedTuple):
    name: str
    amount: float
    spellings: tuple[str, ...]
    """The usual one comes first. That of the missing level is empty."""


class Category(NamedTuple):
    name: str
    levels: tuple[Level, ...]


class Product(NamedTuple):
    name: str
    weight: float
    inputs: tuple[int, ...]


class Recipe(NamedTuple):
    inputs: tuple[NumberInput | Category, ...]
    blank_numbers: tuple[float, ...]
    """Numbers that stand for a blank, such as -200."""
    bias: float
    products: tuple[Product, ...]
    """One for each input, in their order, and then those of a higher degree."""
    logistic: bool
    meaning: str
    """What the prediction is. It holds the user's text."""


def recipe_of(model: Model) -> Recipe:
    weights = {(term.inputs, term.level): term.weight for term in model.terms}
    inputs: list[NumberInput | Category] = []
    products = []
    for index, spec in enumerate(model.inputs):
        if isinstance(spec, CategoryInput):
            amounts = [weights.get(((index,), level), 0.0) for level in range(len(spec.levels))]
            inputs.append(_category(spec, amounts, model.missing_values))
            products.append(Product(spec.name, 1.0, (index,)))
        else:
            inputs.append(spec)
            products.append(Product(spec.name, weights[(index,), None], (index,)))
    products += [Product(t.name, t.weight, t.inputs) for t in model.terms if len(t.inputs) > 1]
    blanks = tuple(filter(math.isfinite, map(to_float, model.missing_values)))
    logistic = model.task == "logistic"
    return Recipe(tuple(inputs), blanks, model.bias, tuple(products), logistic, model.meaning)


def _category(spec: CategoryInput, amounts: list[float], declared: tuple[str, ...]) -> Category:
    """Exports match text exactly, so the table reader is asked what likely spellings mean."""
    known = tuple(filter(None, spec.levels))
    spellings = {level: dict.fromkeys([level or ""]) for level in spec.levels}
    # Apart, because the company that NA keeps decides whether it is a country code.
    for cells in ([*sorted(MISSING), *declared], [s for name in known for s in _variants(name)]):
        for cell, level in zip(cells, level_spellings(cells, declared, known), strict=True):
            if level in spellings:
                spellings[level][cell] = None
    levels = zip(spellings.items(), amounts, strict=True)
    return Category(
        spec.name,
        tuple(Level(name or MISSING_LEVEL, amount, tuple(s)) for (name, s), amount in levels),
    )


def _variants(level: str) -> list[str]:
    number = {"true": 1.0, "false": 0.0}.get(level.lower(), to_float(level))
    if plain := spell(number):
        truth = {"1": "true", "0": "false"}.get(plain)
        return [plain, repr(number), plain.zfill(2), *(_cases(truth) if truth else ())]
    return [case + dot for dot in ("", ".") for case in _cases(level.removesuffix("."))]


def _cases(word: str) -> list[str]:
    return [word, word.lower(), word.upper(), word.title(), word.capitalize()]
