"""A Python module that needs only the standard library. The user's text enters through `repr`."""

from pprint import pformat

from gdviz.core.expressions import Constant, Expression, IsBlank, Lookup, Number, Operation
from gdviz.export.recipe import recipe_of
from gdviz.modelling.models.model import Model

_SPELLINGS = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "divide": "{} / {}",
    "negative": "-{}",
    "minimum": "min({}, {})",
    "maximum": "max({}, {})",
    "exp": "math.exp({})",
    "log": "math.log({})",
    "sqrt": "math.sqrt({})",
    "step": "float({0} > 0) if {0} else {1}",
}
_MODULE = '''\
"""A {task} regression, exported by gdviz. Call predict(row) with raw values by column name."""

import math
from collections.abc import Mapping

PREDICTS = {meaning!r}
COLUMNS = {columns}
# Numbers that stand for a blank.
BLANKS = {blanks!r}
# Tables of (a level's amount, its spellings).
LEVELS = {levels}
BIAS = {bias!r}
# (weight, the positions of the values that it multiplies).
TERMS = {terms}

_AMOUNTS = [{{text: amount for amount, texts in table for text in texts}} for table in LEVELS]
_LOOKALIKES = [set(map(str.lower, amounts)) for amounts in _AMOUNTS]


def predict(row: Mapping) -> float:
    """NaN if the row cannot be scored, as with an unseen level or a blank that is not filled."""
    row = {{name: _cell(row, name) for name in COLUMNS}}
    try:
        values = [{values}]
        score = _finite(BIAS + sum(w * math.prod(values[i] for i in at) for w, at in TERMS))
        return {link}
    except (ArithmeticError, ValueError):
        return math.nan


def _cell(row, name):
    if name in row:
        return row[name]
    alike = [key for key in row.keys() if str(key).strip().casefold() == name.casefold()]
    if len(alike) != 1:
        raise KeyError(f"The row needs one column called {{name!r}}.")
    return row[alike[0]]


def _finite(value):
    if value is None or not math.isfinite(value):
        raise ValueError("no value")
    return value


def _amount(cell, table, unseen):
    text = "" if cell is None else str(cell).strip()
    # A cell such as nOrTh is no unseen level, and must not count as one.
    other = None if text.lower() in _LOOKALIKES[table] else unseen
    return _finite(_AMOUNTS[table].get(text, other))


def _number(cell, fill=None):
    try:
        number = float(cell)
    except (TypeError, ValueError):
        text = str(cell).strip().lower()
        if any(letter.isdigit() for letter in text):
            raise ValueError("1,234 or $5 is no blank, and a guess could be wrong") from None
        number = {{"true": 1.0, "false": 0.0}}.get(text, math.nan)
    return number if math.isfinite(number) and number not in BLANKS else fill
'''


def encode(model: Model) -> bytes:
    recipe = recipe_of(model)
    tables: dict[Lookup, int] = {}

    def code(expression: Expression) -> str:
        match expression:
            case Constant(value):
                return repr(value)
            case Number(column, fill):
                return f"_finite(_number(row[{recipe.names[column]!r}], {fill!r}))"
            case IsBlank(column):
                return f"float(_number(row[{recipe.names[column]!r}]) is None)"
            case Lookup(column, _, unknown):
                table = tables.setdefault(expression, len(tables))
                return f"_amount(row[{recipe.names[column]!r}], {table}, {unknown!r})"
            case Operation(name, operands):
                return f"_finite({_SPELLINGS[name].format(*map(code, operands))})"
        return "score"

    values = "".join(f"\n            {code(value.expression)}," for value in recipe.values)
    return _MODULE.format(
        task=model.task,
        meaning=model.meaning,
        columns=pformat(recipe.names, compact=True),
        blanks=recipe.blank_numbers,
        levels=pformat(list(map(recipe.levels, tables)), compact=True),
        bias=model.bias,
        terms=pformat([(p.weight, p.factors) for p in recipe.products]),
        values=values + "\n        ",
        link=code(model.link),
    ).encode()
