"""Many lookups of one category share its level's code, so that its spellings are listed once."""

from collections import Counter
from collections.abc import Iterator

from gdviz.core.expressions import UNKNOWN, Expression, Lookup, Operation
from gdviz.export.recipe import Recipe


def shared_codes(recipe: Recipe) -> dict[int, Lookup]:
    """By column, the lookup of its code, if it has more lookups than one for each score."""
    lookups = {each for value in recipe.values for each in _lookups(value.uncentred)}
    counts = Counter(lookup.column for lookup in lookups)
    return {
        column: Lookup(column, tuple((x, float(x)) for x in range(len(levels))), float(UNKNOWN))
        for column, levels in recipe.spellings.items()
        if counts[column] > len(recipe.biases)
    }


def _lookups(expression: Expression) -> Iterator[Lookup]:
    if isinstance(expression, Lookup):
        yield expression
    elif isinstance(expression, Operation):
        for operand in expression.operands:
            yield from _lookups(operand)
