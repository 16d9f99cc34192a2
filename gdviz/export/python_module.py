"""A Python module that needs only the standard library. The user's text enters through `repr`."""

from gdviz.export.recipe import Category, recipe_of
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.models.model import Model

_MODULE = '''\
"""A {task} regression, exported by gdviz. Call predict(row) with raw values by column name."""

import math
from collections.abc import Mapping

PREDICTS = {meaning!r}

# Column: (what fills a blank, what is subtracted from the number).
NUMBERS = {{{numbers}}}
# Numbers that stand for a blank.
BLANKS = {blanks!r}
# Column: what a blank in it adds.
MARKERS = {{{markers}}}

# Column: [(what a level adds, its spellings)].
CATEGORIES = {{{categories}}}
# Column: what any other level adds.
UNSEEN = {{{unseen}}}

BIAS = {bias!r}
# (weight, the columns whose values it multiplies).
TERMS = [{terms}]

_AMOUNTS = {{
    name: {{spelling: amount for amount, spellings in levels for spelling in spellings}}
    for name, levels in CATEGORIES.items()
}}
_LOOKALIKES = {{name: set(map(str.lower, amounts)) for name, amounts in _AMOUNTS.items()}}


def predict(row: Mapping) -> float:
    """NaN if the row cannot be scored: it has an unseen level or a blank that is not filled."""
    score = BIAS
    values = {{name: _amount(name, _cell(row, name)) for name in CATEGORIES}}
    for name, (fill, centre) in NUMBERS.items():
        number = _number(_cell(row, name))
        if number is None:
            number = math.nan if fill is None else fill
            score += MARKERS.get(name, 0.0)
        values[name] = number - centre
    for weight, names in TERMS:
        score += weight * math.prod(values[name] for name in names)
    return {link} if math.isfinite(score) else math.nan


def _cell(row, name):
    if name in row:
        return row[name]
    alike = [key for key in row.keys() if str(key).strip().casefold() == name.casefold()]
    if len(alike) != 1:
        raise KeyError(f"The row needs one column called {{name!r}}.")
    return row[alike[0]]


def _amount(name, cell):
    text = "" if cell is None else str(cell).strip()
    # A cell such as nOrTh is no unseen level, and must not count as one.
    other = math.nan if text.lower() in _LOOKALIKES[name] else UNSEEN.get(name, math.nan)
    return _AMOUNTS[name].get(text, other)


def _number(cell):
    """None for a blank."""
    try:
        number = float(cell)
    except (TypeError, ValueError):
        text = str(cell).strip().lower()
        # 1,234 or $5 is no blank, and a guess at it could be wrong.
        if any(letter.isdigit() for letter in text):
            return math.nan
        number = {{"true": 1.0, "false": 0.0}}.get(text, math.nan)
    return number if math.isfinite(number) and number not in BLANKS else None
'''


def encode(model: Model) -> bytes:
    recipe = recipe_of(model)
    numbers = [spec for spec in recipe.inputs if isinstance(spec, NumberInput)]
    categories = [spec for spec in recipe.inputs if isinstance(spec, Category)]
    names = [spec.name for spec in recipe.inputs]
    products = [p for p in recipe.products if p.inputs[0] < len(names)]
    terms = [(p.weight, [names[i] for i in p.inputs]) for p in products]
    markers = zip(recipe.markers, recipe.products[len(names) :], strict=False)
    return _MODULE.format(
        task=model.task,
        meaning=recipe.meaning,
        numbers=_items([f"{spec.name!r}: {(spec.fill, spec.centre)!r}" for spec in numbers]),
        blanks=list(recipe.blank_numbers),
        categories=_items([f"{spec.name!r}: [{_levels(spec)}]" for spec in categories]),
        markers=_items([f"{names[index]!r}: {p.weight!r}" for index, p in markers]),
        unseen=_items([f"{c.name!r}: {c.unseen!r}" for c in categories if c.unseen is not None]),
        bias=recipe.bias,
        terms=_items([repr(term) for term in terms]),
        link="1 / (1 + math.exp(min(-score, 700)))" if recipe.logistic else "score",
    ).encode()


def _levels(spec: Category) -> str:
    return _items([repr((level.amount, list(level.spellings))) for level in spec.levels], "    ")


def _items(items: list[str], indent: str = "") -> str:
    if not items:
        return ""
    return "".join(f"\n{indent}    {item}," for item in items) + f"\n{indent}"
