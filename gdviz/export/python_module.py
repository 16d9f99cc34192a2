"""A Python module that needs only the standard library. The user's text enters through `repr`."""

from collections.abc import Iterable
from pprint import pformat

from gdviz.core.expressions import (
    Constant,
    DatePart,
    Expression,
    IsBlank,
    Lookup,
    Number,
    Operation,
    Variable,
)
from gdviz.export.dates import in_python
from gdviz.export.dates.layouts import date_columns
from gdviz.export.lookups import shared_codes
from gdviz.export.recipe import recipe_of
from gdviz.modelling.families.link import Output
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
    "sin": "math.sin({})",
    "step": "_step({}, lambda: {})",
    "coalesce": "_coalesce(lambda: {}, lambda: {})",
}
_MODULE = '''\
"""A {task} regression, exported by gdviz. Call predict(row) with raw values by column name."""

import math
{imports}from collections.abc import Mapping

PREDICTS = {meaning!r}
COLUMNS = {columns}
# Numbers that stand for a blank.
BLANKS = {blanks!r}
# Tables of (a level's amount, its spellings).
LEVELS = {levels}
# One for each score.
BIASES = {biases}
# (its weight in each score, the positions of the values that it multiplies).
TERMS = {terms}
# What each output is for a row that cannot be scored.
NO_OUTPUTS = {{{no_outputs}}}

_AMOUNTS = [{{text: amount for amount, texts in table for text in texts}} for table in LEVELS]
_LOOKALIKES = [set(map(str.lower, amounts)) for amounts in _AMOUNTS]


def predict(row: Mapping):
    """A row cannot be scored if it has an unseen level, or a blank that is not filled."""
    return outputs(row)["prediction"]


def outputs(row: Mapping) -> dict:
    """The prediction and any probabilities, under the names that gdviz predict gives them."""
    row = {{name: _cell(row, name) for name in COLUMNS}}
    try:{cells}
        values = [{values}]
        xs = [(weights, math.prod(values[i] for i in at)) for weights, at in TERMS]
        # The scores, and then any working.
        h = [_finite(bias + sum(w[k] * x for w, x in xs)) for k, bias in enumerate(BIASES)]{working}
        return {{{outputs}}}
    except (ArithmeticError, ValueError):
        return dict(NO_OUTPUTS)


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


def _step(x, at_zero):
    return float(x > 0) if x else at_zero()


def _coalesce(first, second):
    try:
        return first()
    except (ArithmeticError, ValueError):
        return second()


def _amount(cell, table, unseen):
    text = "" if cell is None else str(cell).strip()
    # A cell such as nOrTh is no unseen level, and must not count as one.
    other = None if text.lower() in _LOOKALIKES[table] else unseen
    return _finite(_AMOUNTS[table].get(text, other))


def _by_code(code, amounts, unseen):
    return _finite(unseen) if code < 0 else amounts.get(code, 0.0)


def _number(cell, fill=None):
    try:
        number = float(cell)
    except (TypeError, ValueError):
        text = str(cell).strip().lower()
        if any(letter.isdigit() for letter in text):
            raise ValueError("1,234 or $5 is no blank, and a guess could be wrong") from None
        number = {{"true": 1.0, "false": 0.0}}.get(text, math.nan)
    return number if math.isfinite(number) and number not in BLANKS else fill
{dates}'''


def encode(model: Model) -> bytes:
    recipe = recipe_of(model)
    tables: dict[Lookup, int] = {}
    dates, codes = date_columns(model), shared_codes(recipe)

    def looked_up(lookup: Lookup) -> str:
        table = tables.setdefault(lookup, len(tables))
        return f"_amount(row[{recipe.names[lookup.column]!r}], {table}, {lookup.unknown!r})"

    def code(expression: Expression) -> str:
        match expression:
            case Constant(value):
                return repr(value)
            case Number(column, fill) if column in dates:
                return f"_finite(_days(date{column}) if date{column} else {fill!r})"
            case DatePart(column, name, fill):
                part = f"float(date{column}.{in_python.PARTS[name]})"
                return f"_finite({part} if date{column} else {fill!r})"
            case IsBlank(column) if column in dates:
                return f"float(date{column} is None)"
            case Number(column, fill):
                return f"_finite(_number(row[{recipe.names[column]!r}], {fill!r}))"
            case IsBlank(column):
                return f"float(_number(row[{recipe.names[column]!r}]) is None)"
            case Lookup(column, amounts, unknown) if column in codes:
                return f"_by_code(code{column}, {dict(amounts)!r}, {unknown!r})"
            case Lookup():
                return looked_up(expression)
            case Operation(name, operands):
                return f"_finite({_SPELLINGS[name].format(*map(code, operands))})"
        assert isinstance(expression, Variable)
        return f"h[{expression.position}]"

    def entry(output: Output) -> str:
        value = code(output.expression)
        return f"{output.name!r}: " + (
            f"{output.labels!r}[int({value})]" if output.labels else value
        )

    cells = [f"date{column} = _date(row, {recipe.names[column]!r})" for column in dates]
    cells += [f"code{column} = {looked_up(lookup)}" for column, lookup in codes.items()]
    values, link = _lines(code(value.expression) for value in recipe.values), model.link
    return _MODULE.format(
        task=model.family.name,
        meaning=model.meaning,
        columns=pformat(recipe.names, compact=True),
        blanks=recipe.blank_numbers,
        levels=pformat(list(map(recipe.levels, tables)), compact=True),
        biases=pformat(recipe.biases, compact=True),
        terms=pformat([(p.weights, p.factors) for p in recipe.products]),
        no_outputs=", ".join(
            f"{x.name!r}: {None if x.labels else 'math.nan'}" for x in link.outputs
        ),
        imports=in_python.IMPORTS if dates else "",
        dates=in_python.source({recipe.names[at]: x for at, x in dates.items()}) if dates else "",
        cells="".join(f"\n        {line}" for line in cells),
        values=values,
        working="".join(f"\n        h.append({code(step.expression)})" for step in link.working),
        outputs=_lines(map(entry, link.outputs)),
    ).encode()


def _lines(items: Iterable[str]) -> str:
    return "".join(f"\n            {item}," for item in items) + "\n        "
