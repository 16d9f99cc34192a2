"""One SQL statement. The user's text appears only in quoted names and string literals."""

from collections.abc import Iterable

import numpy as np

from gdviz.export.recipe import Category, Recipe, recipe_of
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.models.model import Model
from gdviz.support.errors import GdvizError

# Without each LIMIT, PostgreSQL copies a derived table's expressions into every use of them.
_QUERY = """\
SELECT (
  -- A {task} regression, exported by gdviz. NULL where a row cannot be scored.
  SELECT {link}
  FROM (
    SELECT
      {score} AS score
    FROM (
      -- Each input, for the terms of one degree, kept from overflow and underflow.
      SELECT
        {factors}
      FROM (
        SELECT
          {values}{texts}
        LIMIT 1
      ) AS inputs
      LIMIT 1
    ) AS factors
    LIMIT 1
  ) AS scored
) AS prediction FROM data;
"""
_TEXTS = """
        FROM (
          SELECT
            {}
          LIMIT 1
        ) AS texts"""
# PostgreSQL aborts the query where EXP, a product or a sum overflows or underflows.
_LOGISTIC = """CASE
    WHEN ABS(score) <= 700 THEN 1 / (1 + EXP(-score))
    ELSE (1 + score / ABS(score)) / 2
  END"""
_SMALLEST, _LARGEST = 1e-307, 1e308
# The casts make SQLite compare text as numbers. A word, NaN or an infinity falls outside.
_FINITE = "BETWEEN CAST(-1e308 AS DOUBLE PRECISION) AND CAST(1e308 AS DOUBLE PRECISION)"
# Text such as 1,234, $5 or true is no blank, and a guess at it could be wrong.
_NO_BLANK = (*"123456789", "true", "false")
# SQLite refuses an expression more than 1,000 deep, and a plain sum is as deep as it is long.
_TERMS_PER_BRACKET = 100
_INDENT = "\n" + " " * 12


def encode(model: Model) -> bytes:
    recipe = recipe_of(model)
    values, texts = [], []
    for number, spec in enumerate(recipe.inputs, 1):
        if isinstance(spec, Category):
            texts.append(f"COALESCE(TRIM(CAST({_column(spec.name)} AS TEXT)), '') AS t{number}")
            values.append(_category(spec, f"t{number}"))
        else:
            values.append(_number(spec, recipe.blank_numbers))
    values += [_marker(recipe.inputs[i].name, recipe.blank_numbers) for i in recipe.markers]
    terms = [_literal(recipe.bias)]
    for _, weight, inputs in recipe.products:
        factors = [f"x{index + 1}_{len(inputs)}" for index in inputs]
        terms.append(" * ".join(factors if weight == 1 else [_literal(weight), *factors]))
    query = _QUERY.format(
        task=model.task,
        link=_LOGISTIC if recipe.logistic else "score",
        score=_sum(terms),
        factors=",\n        ".join(_factors(recipe)),
        values=",\n          ".join(f"{value} AS x{i}" for i, value in enumerate(values, 1)),
        texts=_TEXTS.format(",\n            ".join(texts)) if texts else "",
    )
    if "\0" in query:
        raise GdvizError("SQL cannot hold the NUL character in a name or level. Export to Python.")
    return query.encode()


def _factors(recipe: Recipe) -> Iterable[str]:
    """A value is 0 where a term could underflow, and NULL where the sum could overflow."""
    sizes: dict[tuple[int, int], list[float]] = {}
    for _, weight, inputs in recipe.products:
        for index in inputs:
            sizes.setdefault((index + 1, len(inputs)), [1.0]).append(abs(weight) or 1.0)
    for (number, degree), weights in sizes.items():
        low = (_SMALLEST / min(weights)) ** (1 / degree)
        high = (_LARGEST / (len(recipe.products) + 1) / max(weights)) ** (1 / degree)
        x = f"x{number}"
        yield (
            f"CASE WHEN ABS({x}) < {low:.2e} THEN 0 WHEN ABS({x}) < {high:.2e} THEN {x} END"
            f" AS {x}_{degree}"
        )


def _number(spec: NumberInput, blanks: tuple[float, ...]) -> str:
    cell = _column(spec.name)
    fill = "NULL" if spec.fill is None else _literal(spec.fill)
    branches = _if_finite(cell, blanks, _double(cell), fill)
    if spec.fill is not None:
        # Subqueries and long lists of LIKE make PostgreSQL spend seconds on compiling.
        text = f"LOWER(COALESCE(CAST({cell} AS TEXT), ''))"
        for part in _NO_BLANK:
            text = f"REPLACE({text}, '{part}', '0')"
        branches += [f"WHEN {text} NOT LIKE '%0%'", f"  THEN {fill}"]
    return f"{_case(branches)} - {_literal(spec.centre)}" if spec.centre else _case(branches)


def _marker(name: str, blanks: tuple[float, ...]) -> str:
    return _double(_case([*_if_finite(_column(name), blanks, "0", "1"), "ELSE 1"]))


def _if_finite(cell: str, blanks: tuple[float, ...], known: str, declared_blank: str) -> list[str]:
    if blanks:
        # A REAL column holds -999.9 as -999.9000244140625.
        singles = [float(np.float32(x)) for x in blanks if abs(x) > 1e-37 and not x.is_integer()]
        listed = ", ".join(map(_literal, dict.fromkeys([*blanks, *singles])))
        known = f"CASE WHEN {_double(cell)} IN ({listed}) THEN {declared_blank} ELSE {known} END"
    return [f"WHEN {cell} {_FINITE}", f"  THEN {known}"]


def _category(spec: Category, text: str) -> str:
    branches = []
    for _, amount, spellings in spec.levels:
        branches += [f"WHEN {text} IN ({_strings(spellings)})", f"  THEN {_literal(amount)}"]
    if spec.unseen is not None:
        unseen = f"LOWER({text}) NOT IN ({_strings(spec.lookalikes)})"
        branches += [f"WHEN {unseen}", f"  THEN {_literal(spec.unseen)}"]
    # PostgreSQL takes every literal for a decimal, whose arithmetic is slow.
    return _double(_case(branches))


def _double(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"


def _case(branches: Iterable[str]) -> str:
    return _INDENT.join(["CASE", *branches]) + "\n          END"


def _sum(terms: list[str]) -> str:
    plus, step = "\n      + ", _TERMS_PER_BRACKET
    parts = [plus.join(terms[at : at + step]) for at in range(0, len(terms), step)]
    return parts[0] if len(parts) == 1 else plus.join(f"({part})" for part in parts)


def _column(name: str) -> str:
    # Without the table's name, SQLite would take a column that is absent for a string.
    return "data." + _quoted(name, '"')


def _strings(texts: Iterable[str]) -> str:
    return ", ".join(_quoted(text, "'") for text in texts)


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark


def _literal(number: float) -> str:
    """With an exponent, which makes it a float and not a fixed-point decimal."""
    return repr(number) if "e" in repr(number) else f"{number!r}e0"
