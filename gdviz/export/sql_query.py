"""One SQL statement. The user's text appears only in quoted names and string literals."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

import numpy as np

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
from gdviz.export.dates import in_sql
from gdviz.export.dates.layouts import DateColumn, date_columns
from gdviz.export.lookups import shared_codes
from gdviz.export.recipe import Recipe, recipe_of
from gdviz.modelling.families.link import Output
from gdviz.modelling.models.model import Model
from gdviz.support.errors import GdvizError

_TITLE = "-- A {task} regression, exported by gdviz. NULL where a row cannot be scored."
_ALWAYS = """\
-- Always true. PostgreSQL expects few rows of it, and so spends no seconds on compiling.
WHERE CASE WHEN {column} IS NULL THEN 1 ELSE 1 END = 1"""
_ONE_OUTPUT = """\
SELECT (
  {title}
  {subquery}
) AS prediction FROM data
{always};
"""
# A subquery gives one value, so several outputs share their working as columns beside the table's.
_SEVERAL_OUTPUTS = """\
SELECT
  {title}
  {outputs}
FROM (
  WITH {steps}
  SELECT * FROM link{last}
) AS data
{always};
"""
_EVERY_ROW = 10**15
# PostgreSQL aborts the query outside a domain, and on overflow or underflow.
# A double lies between e^-744 and e^709.
_SPELLINGS = {
    "add": "CASE WHEN ABS({0}) < 8.9e307 AND ABS({1}) < 8.9e307 THEN {0} + {1} END",
    "subtract": "CASE WHEN ABS({0}) < 8.9e307 AND ABS({1}) < 8.9e307 THEN {0} - {1} END",
    "multiply": "CASE WHEN {0} = 0 OR {1} = 0 THEN {0} * {1}"
    " WHEN LN(ABS({0})) + LN(ABS({1})) < -744 THEN 0e0"
    " WHEN LN(ABS({0})) + LN(ABS({1})) < 709 THEN {0} * {1} END",
    "divide": "CASE WHEN {1} = 0 THEN NULL WHEN {0} = 0 THEN {0} / {1}"
    " WHEN LN(ABS({0})) - LN(ABS({1})) < -744 THEN 0e0"
    " WHEN LN(ABS({0})) - LN(ABS({1})) < 709 THEN {0} / {1} END",
    "negative": "-{0}",
    "minimum": "CASE WHEN {0} < {1} THEN {0} WHEN {0} >= {1} THEN {1} END",
    "maximum": "CASE WHEN {0} > {1} THEN {0} WHEN {0} <= {1} THEN {1} END",
    "exp": "CASE WHEN {0} < -744 THEN 0e0 WHEN {0} < 709 THEN EXP({0}) END",
    "log": "CASE WHEN {0} > 0 THEN LN({0}) END",
    "sqrt": "CASE WHEN {0} >= 0 THEN SQRT({0}) END",
    "sin": "SIN({0})",
    "coalesce": "COALESCE({0}, {1})",
    "step": "CASE WHEN {0} < 0 THEN 0e0 WHEN {0} > 0 THEN 1e0 WHEN {0} = 0 THEN {1} END",
}
_SMALLEST, _LARGEST = 1e-307, 1e308
# The casts make SQLite compare text as numbers. A word, NaN or an infinity falls outside.
_FINITE = "BETWEEN CAST(-1e308 AS DOUBLE PRECISION) AND CAST(1e308 AS DOUBLE PRECISION)"
# Text such as 1,234, $5 or true is no blank, and a guess at it could be wrong.
_NO_BLANK = (*"123456789", "true", "false")
# SQLite refuses an expression more than 1,000 deep, and a plain sum is as deep as it is long.
_TERMS_PER_BRACKET = 100
# PostgreSQL takes 1,664 columns in one step, and SQLite 2,000.
_MOST_COLUMNS = 1600


def encode(model: Model) -> bytes:
    (prediction, *others), first = model.link.outputs, _cell(model.inputs[0].name)
    common = {
        "title": _TITLE.format(task=model.family.name),
        "always": _ALWAYS.format(column=first),
    }
    if others:
        query = _SEVERAL_OUTPUTS.format(**common, **_shared_working(model, common["always"]))
    else:
        subquery = _subquery(recipe_of(model), prediction.expression, date_columns(model))
        query = _ONE_OUTPUT.format(**common, subquery=subquery)
    if "\0" in query:
        raise GdvizError("SQL cannot hold the NUL character in a name or level. Export to Python.")
    return query.encode()


def _shared_working(model: Model, always: str) -> dict[str, object]:
    """Each operation is a column of the first step that has its operands."""
    link, subqueries = (
        model.link,
        [
            _subquery(recipe_of(model, [e]), Variable(), date_columns(model))
            for e in model.equations
        ],
    )
    placed: dict[Expression, tuple[str, int]] = {
        Variable(k): (f"gdviz_h{k}", 0) for k in range(len(subqueries))
    }
    steps = {0: [f"({query}) AS gdviz_h{k}" for k, query in enumerate(subqueries)]}

    def place(x: Expression) -> tuple[str, int]:
        if isinstance(x, Constant):
            return _double(_literal(x.value)), 0
        if x not in placed:
            assert isinstance(x, Operation)
            operands, depths = zip(*map(place, x.operands), strict=True)
            name, depth = placed[x] = f"gdviz_x{len(placed)}", max(depths) + 1
            steps.setdefault(depth, []).append(f"{_SPELLINGS[x.name].format(*operands)} AS {name}")
        return placed[x]

    def column(output: Output) -> str:
        value, _ = place(output.expression)
        if output.labels:
            value = _case(
                [f"WHEN {value} = {at} THEN {_strings([x])}" for at, x in enumerate(output.labels)]
            )
        return f"{value} AS " + _quoted(output.name, '"')

    for position, step in enumerate(link.working, len(subqueries)):
        placed[Variable(position)] = place(step.expression)
    outputs = ",\n  ".join(map(column, link.outputs))
    selects = [
        _select(
            f"link{at}",
            ["*", *step],
            f"FROM link{at - 1} " if at else f"FROM data\n{always} ",
            _EVERY_ROW,
        )
        for at, step in sorted(steps.items())
    ]
    return {"outputs": outputs, "steps": ", ".join(selects), "last": len(steps) - 1}


def _cell(name: str) -> str:
    """Without the table's name, SQLite would take a column that is absent for a string."""
    return "data." + _quoted(name, '"')


def _subquery(recipe: Recipe, link: Expression, dates: dict[int, DateColumn]) -> str:
    """The link of a recipe's only score, for the current row."""
    names: dict[Expression, str] = defaultdict(lambda: f"x{len(names)}")
    steps, total = _weighted_sum(recipe, dates, names)
    if len(recipe.products) > 1 and any(len(step) > _MOST_COLUMNS for step in steps):
        # Each half is a subquery of its own, which works out only the values that it needs.
        middle = len(recipe.products) // 2
        halves = (
            recipe._replace(products=recipe.products[:middle]),
            recipe._replace(products=recipe.products[middle:], biases=[0.0]),
        )
        sums = [_subquery(half, Variable(), dates) for half in halves]
        steps = [[f"({query}) AS half{at}" for at, query in enumerate(sums)]]
        total = _SPELLINGS["add"].format("half0", "half1")
    (score,), linking = _operations([link], names)
    steps = [*steps, [f"{total} AS {names[score]}"], *linking]
    selects = [
        _select(f"step{at + 1}", step, f"FROM step{at} " if at else "", 1)
        for at, step in enumerate(steps)
    ]
    return f"WITH {', '.join(selects)}\n  SELECT {names[link]} FROM step{len(steps)}"


def _weighted_sum(
    recipe: Recipe, dates: dict[int, DateColumn], names: dict[Expression, str]
) -> tuple[list[list[str]], str]:
    """The steps from the cells to the factors, and the sum of their products."""
    cells, codes = list(map(_cell, recipe.names)), shared_codes(recipe)
    used = sorted({position for product in recipe.products for position in product.factors})
    values = {position: recipe.values[position].expression for position in used}
    leaves, operations = _operations(list(values.values()), names)

    def leaf(x: Expression) -> str:
        if isinstance(x, Number | IsBlank | DatePart) and x.column in dates:
            return in_sql.leaf(x)
        return (
            _by_code(x) if isinstance(x, Lookup) and x.column in codes else _leaf(x, cells, recipe)
        )

    dated = zip(*(in_sql.steps(at, cells[at], date) for at, date in dates.items()), strict=True)
    texts = [f"COALESCE(TRIM(CAST({cells[at]} AS TEXT)), '') AS t{at}" for at in recipe.spellings]
    coded = [f"{_leaf(lookup, cells, recipe)} AS c{at}" for at, lookup in codes.items()]
    reading = filter(None, [*(list(chain(*step)) for step in dated), texts, coded])
    steps = [
        *(["*", *step] if at else step for at, step in enumerate(reading)),
        [f"{leaf(x)} AS {names[x]}" for x in leaves],
        *operations,
        list(_factors(recipe, {position: names[x] for position, x in values.items()})),
    ]
    terms = list(map(_literal, recipe.biases))
    for _, (weight,), positions in recipe.products:
        factors = [f"f{position}_{len(positions)}" for position in positions]
        terms.append(" * ".join(factors if weight == 1 else [_literal(weight), *factors]))
    return list(filter(None, steps)), _sum(terms)


def _select(name: str, step: list[str], source: str, limit: int) -> str:
    """Without the LIMIT, PostgreSQL copies a step's expressions into every use of them."""
    columns = ",\n      ".join(step)
    return f"{name} AS (\n    SELECT\n      {columns}\n    {source}LIMIT {limit}\n  )"


def _operations(
    wanted: list[Expression], names: dict[Expression, str]
) -> tuple[list[Expression], list[list[str]]]:
    """The leaves, and the steps from them. An operand is a column, since a guard repeats it."""
    needed: list[Expression] = []

    def read(x: Expression) -> str:
        if isinstance(x, Constant):
            return _double(_literal(x.value))
        needed.append(x)
        return names[x]

    step = [
        f"{_SPELLINGS[x.name].format(*map(read, x.operands))} AS {names[x]}"
        if isinstance(x, Operation)
        else read(x)
        for x in dict.fromkeys(wanted)
    ]
    if not any(isinstance(x, Operation) for x in wanted):
        return needed, []
    leaves, earlier = _operations(needed, names)
    return leaves, [*earlier, step]


def _factors(recipe: Recipe, names: dict[int, str]) -> Iterable[str]:
    """Each value, for the products of one degree: 0 near underflow, and NULL near overflow."""
    sizes: dict[tuple[int, int], list[float]] = {}
    for _, (weight,), positions in recipe.products:
        for position in positions:
            sizes.setdefault((position, len(positions)), [1.0]).append(abs(weight) or 1.0)
    for (position, degree), weights in sizes.items():
        low = (_SMALLEST / min(weights)) ** (1 / degree)
        high = (_LARGEST / (len(recipe.products) + 1) / max(weights)) ** (1 / degree)
        x = names[position]
        yield (
            f"CASE WHEN ABS({x}) < {low:.2e} THEN 0 WHEN ABS({x}) < {high:.2e} THEN {x} END"
            f" AS f{position}_{degree}"
        )


def _leaf(leaf: Expression, cells: list[str], recipe: Recipe) -> str:
    match leaf:
        case Number(column, fill):
            return _number(cells[column], recipe.blank_numbers, _double(cells[column]), fill)
        case IsBlank(column):
            return _double(_number(cells[column], recipe.blank_numbers, "0", 1.0))
    assert isinstance(leaf, Lookup)
    text, levels = f"t{leaf.column}", [(_literal(x), s) for x, s in recipe.levels(leaf)]
    # The usual spellings come first, which spares most cells a search of the others.
    branches = [f"WHEN {text} = {_strings(s[:1])} THEN {amount}" for amount, s in levels]
    branches += [f"WHEN {text} IN ({_strings(s[1:])}) THEN {x}" for x, s in levels if s[1:]]
    if leaf.unknown is not None:
        # A cell such as nOrTh is no unseen level, and must not count as one.
        alike = _strings(dict.fromkeys(s.lower() for _, spellings in levels for s in spellings))
        branches.append(f"WHEN LOWER({text}) NOT IN ({alike}) THEN {_literal(leaf.unknown)}")
    # PostgreSQL takes every literal for a decimal, whose arithmetic is slow.
    return _double(_case(branches))


def _by_code(lookup: Lookup) -> str:
    code = f"c{lookup.column}"
    branches = [f"WHEN {code} = {level} THEN {_literal(x)}" for level, x in lookup.amounts]
    branches.append(f"WHEN {code} >= 0 THEN 0e0")
    if lookup.unknown is not None:
        branches.append(f"WHEN {code} < 0 THEN {_literal(lookup.unknown)}")
    return _double(_case(branches))


def _number(cell: str, blanks: list[float], known: str, fill: float | None) -> str:
    blank = "NULL" if fill is None else _literal(fill)
    if blanks:
        # A REAL column holds -999.9 as -999.9000244140625.
        singles = [float(np.float32(x)) for x in blanks if abs(x) > 1e-37 and not x.is_integer()]
        listed = ", ".join(map(_literal, dict.fromkeys([*blanks, *singles])))
        known = f"CASE WHEN {_double(cell)} IN ({listed}) THEN {blank} ELSE {known} END"
    branches = [f"WHEN {cell} {_FINITE}", f"  THEN {known}"]
    if fill is not None:
        text = f"LOWER(CAST({cell} AS TEXT))"
        for part in _NO_BLANK:
            text = f"REPLACE({text}, '{part}', '0')"
        branches += [f"WHEN {cell} IS NULL OR {text} NOT LIKE '%0%'", f"  THEN {blank}"]
    return _case(branches)


def _double(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"


def _case(branches: list[str]) -> str:
    return "\n        ".join(["CASE", *branches]) + "\n      END"


def _sum(terms: list[str]) -> str:
    plus, step = "\n      + ", _TERMS_PER_BRACKET
    parts = [plus.join(terms[at : at + step]) for at in range(0, len(terms), step)]
    return parts[0] if len(parts) == 1 else plus.join(f"({part})" for part in parts)


def _strings(texts: Iterable[str]) -> str:
    return ", ".join(_quoted(text, "'") for text in texts)


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark


def _literal(number: float) -> str:
    """With an exponent, which makes it a float and not a fixed-point decimal."""
    return repr(number) if "e" in repr(number) else f"{number!r}e0"
