"""One SQL statement. The user's text appears only in quoted names and string literals."""

from collections.abc import Iterable

from gdviz.export.recipe import Category, recipe_of
from gdviz.modelling.inputs import NumberInput
from gdviz.modelling.model import Model
from gdviz.support.errors import GdvizError

_QUERY = """\
SELECT (
  -- A {task} regression, exported by gdviz. NULL where a row cannot be scored.
  SELECT {link}
  FROM (
    SELECT
      {score} AS score
    FROM (
      SELECT
        {values}
    ) AS inputs
  ) AS scored
) AS prediction FROM data;
"""
_LINEAR = "CASE WHEN ABS(score) <= 1e308 THEN score END"
# Some databases raise an error where EXP overflows or underflows.
_LOGISTIC = """CASE
    WHEN ABS(score) <= 700 THEN 1 / (1 + EXP(-score))
    WHEN ABS(score) <= 1e308 THEN (1 + score / ABS(score)) / 2
  END"""
# The casts make SQLite compare text as numbers. A word, NaN or an infinity falls outside.
_FINITE = "BETWEEN CAST(-1e308 AS DOUBLE PRECISION) AND CAST(1e308 AS DOUBLE PRECISION)"
# Text such as 1,234 or $5 is no blank, and a guess at it could be wrong.
_NO_BLANK = (
    "  WHERE t IN ('true', 'false')",
    "  OR t LIKE '%0%' OR t LIKE '%1%' OR t LIKE '%2%' OR t LIKE '%3%' OR t LIKE '%4%'",
    "  OR t LIKE '%5%' OR t LIKE '%6%' OR t LIKE '%7%' OR t LIKE '%8%' OR t LIKE '%9%')",
)
# SQLite refuses an expression more than 1,000 deep, and a plain sum is as deep as it is long.
_TERMS_PER_BRACKET = 100
_INDENT = "\n" + " " * 10


def encode(model: Model) -> bytes:
    recipe = recipe_of(model)
    values = [
        _category(spec) if isinstance(spec, Category) else _number(spec, recipe.blank_numbers)
        for spec in recipe.inputs
    ]
    terms = [_literal(recipe.bias)]
    for _, weight, inputs in recipe.products:
        terms.append(" * ".join([_literal(weight)] * (weight != 1) + [f"x{i + 1}" for i in inputs]))
    query = _QUERY.format(
        task=model.task,
        link=_LOGISTIC if recipe.logistic else _LINEAR,
        score=_sum(terms),
        values=",\n        ".join(f"{value} AS x{i}" for i, value in enumerate(values, 1)),
    )
    if "\0" in query:
        raise GdvizError("SQL cannot hold the NUL character in a name or level. Export to Python.")
    return query.encode()


def _number(spec: NumberInput, blanks: tuple[float, ...]) -> str:
    cell = _column(spec.name)
    number = f"CAST({cell} AS DOUBLE PRECISION)"
    known = f"CASE WHEN {number} NOT IN ({', '.join(map(_literal, blanks))}) THEN {number}"
    fill = "NULL" if spec.fill is None else _literal(spec.fill)
    branches = [
        f"WHEN {cell} {_FINITE}",
        f"  THEN {f'{known} ELSE {fill} END' if blanks else number}",
    ]
    if spec.fill is not None:
        text = f"(SELECT LOWER(CAST({cell} AS TEXT)) AS t) AS cell"
        branches += [f"WHEN NOT EXISTS (SELECT 1 FROM {text}", *_NO_BLANK, f"  THEN {fill}"]
    return _case(branches) + f" - {_literal(spec.centre)}" * bool(spec.centre)


def _category(spec: Category) -> str:
    cell = f"COALESCE(TRIM(CAST({_column(spec.name)} AS TEXT)), '')"
    branches = []
    for _, amount, spellings in spec.levels:
        texts = ", ".join(_quoted(spelling, "'") for spelling in spellings)
        branches += [f"WHEN {cell} IN ({texts})", f"  THEN {_literal(amount)}"]
    return _case(branches)


def _case(branches: Iterable[str]) -> str:
    return _INDENT.join(["CASE", *branches]) + "\n        END"


def _sum(terms: list[str]) -> str:
    plus, step = "\n      + ", _TERMS_PER_BRACKET
    parts = [plus.join(terms[at : at + step]) for at in range(0, len(terms), step)]
    return parts[0] if len(parts) == 1 else plus.join(f"({part})" for part in parts)


def _column(name: str) -> str:
    # Without the table's name, SQLite would take a column that is absent for a string.
    return "data." + _quoted(name, '"')


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark


def _literal(number: float) -> str:
    """With an exponent, which makes it a float and not a fixed-point decimal."""
    return repr(number) + "e0" * ("e" not in repr(number))
