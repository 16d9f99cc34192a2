"""A model as every exporter sees it: a value for each input, and a weighted sum of products.

    value of a number   = (the number, or `fill` if it is blank) − centre
    value of a category = the amount of its level, or `unseen` if it has none
    value of a marker   = 1 if its number is blank, else 0
    score = bias + Σ weight · product of values
    prediction = score, or 1 / (1 + e^−score)

An input without a value, or a score that overflows, leaves the row without a prediction.
"""

import math
import operator
from typing import NamedTuple

from gdviz.modelling.features.base import MISSING_LEVEL
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.number import BLANK, NumberInput
from gdviz.modelling.models.model import Model
from gdviz.tables.kinds.columns import spell, to_float
from gdviz.tables.kinds.spellings import MISSING, level_spellings


class Level(NamedTuple):
    name: str
    amount: float
    spellings: tuple[str, ...]
    """The usual one comes first. That of the missing level is empty."""


class Category(NamedTuple):
    name: str
    levels: tuple[Level, ...]
    unseen: float | None
    """The amount of any other level. None means that a row with one cannot be scored."""

    @property
    def lookalikes(self) -> list[str]:
        """In lower case. A cell such as `nOrTh` is no unseen level, and must not count as one."""
        return list(dict.fromkeys(s.lower() for level in self.levels for s in level.spellings))


class Product(NamedTuple):
    name: str
    weight: float
    inputs: tuple[int, ...]
    """Positions among the values: those of the inputs, and then those of the markers."""


class Recipe(NamedTuple):
    inputs: tuple[NumberInput | Category, ...]
    markers: tuple[int, ...]
    """The position of each input whose blanks are marked."""
    blank_numbers: tuple[float, ...]
    """Numbers that stand for a blank, such as -200."""
    bias: float
    products: tuple[Product, ...]
    """One for each value, in their order, and then those of a higher degree."""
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
    markers = [term for term in model.terms if term.level == BLANK]
    products += [Product(t.name, t.weight, (at,)) for at, t in enumerate(markers, len(inputs))]
    products += [Product(t.name, t.weight, t.inputs) for t in model.terms if len(t.inputs) > 1]
    blanks = tuple(filter(math.isfinite, map(to_float, model.missing_values)))
    return Recipe(
        inputs=tuple(inputs),
        markers=tuple(term.inputs[0] for term in markers),
        blank_numbers=blanks,
        bias=model.bias,
        products=tuple(products),
        logistic=model.task == "logistic",
        meaning=model.meaning,
    )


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
        None if spec.fill is None else math.fsum(map(operator.mul, spec.fill, amounts)),
    )


def _variants(level: str) -> list[str]:
    number = {"true": 1.0, "false": 0.0}.get(level.lower(), to_float(level))
    if plain := spell(number):
        truth = {"1": "true", "0": "false"}.get(plain)
        padded = [plain.zfill(2), plain.zfill(3), f"{number:.2f}", f"{number:.3f}"]
        return [plain, repr(number), *padded, *(_cases(truth) if truth else ())]
    return [case + dot for dot in ("", ".") for case in _cases(level.removesuffix("."))]


def _cases(word: str) -> list[str]:
    return [word, word.lower(), word.upper(), word.title(), word.capitalize()]
