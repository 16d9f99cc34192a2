"""The formulas among the settings: the columns that they need, and what they learn from them."""

from collections.abc import Sequence

from msgspec.structs import replace

from gdviz.core.arrays import Indices
from gdviz.core.expressions.table_tokens import Columns
from gdviz.modelling.features import Input
from gdviz.modelling.features.chosen import ChosenTerm, Spec
from gdviz.modelling.features.terms import Predictors
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.words import listed
from gdviz.tables.table import Column, Table

_CONSTANT = "it is constant in the rows used"
_NO_VALUE = "it has no value in any of the rows used"


def formula_columns(table: Table) -> Columns:
    return {column.name: _has_levels(column) for column in table.columns}


def _has_levels(column: Column) -> bool:
    return column.kind in ("category", "text")


def read_specs(table: Table, texts: Sequence[str]) -> list[Spec]:
    """Each once, however it is spelt."""
    columns, specs = formula_columns(table) if texts else {}, dict[object, Spec]()
    for text in texts:
        spec = Spec.parse(text, columns)
        specs.setdefault(spec.meaning, spec)
    return list(specs.values())


def columns_read(table: Table, text: str) -> list[str]:
    """By a formula. There are none if the text is no formula of this table."""
    try:
        return Spec.parse(text, formula_columns(table)).columns
    except GdvizError:
        return []


def with_exact_references(table: Table, target: str, settings: Settings) -> Settings:
    """Each reference level goes by its column's exact name."""
    references = []
    for name, level in settings.reference:
        column = table.column(name)
        if column.name == target:
            raise GdvizError(f"{target} is the target, so it has no reference level. Remove it.")
        if not _has_levels(column):
            raise GdvizError(
                f"{column.name} has no levels to choose a reference from. Set its kind to category."
            )
        references.append((column.name, level))
    return settings.changed(reference=tuple(references))


def learn_predictors(
    features: Sequence[Input | None],
    columns: Sequence[Column],
    specs: list[Spec],
    only_in_formulas: set[str],
    rows: Indices | None,
    settings: Settings,
) -> tuple[Predictors, dict[str, str]]:
    """With the reason for each column or formula that is of no use in these rows.

    There is a feature for each column, or None if it is constant.
    """
    left_out = {c.name: _CONSTANT for c, x in zip(columns, features, strict=True) if not x}
    inputs, columns = [*filter(None, features)], [c for c in columns if c.name not in left_out]
    formulas = []
    for spec in (spec for spec in specs if not spec.plain_column):
        if constant := [name for name in spec.columns if name in left_out]:
            left_out[spec.text] = f"it needs {listed(constant)}"
        else:
            formulas.append(spec)
    bare = tuple(spec.name for spec in inputs if spec.name in only_in_formulas)
    if not formulas:
        return Predictors(tuple(inputs), (), bare), left_out
    inputs = [replace(x, centre=0.0) if x.centre and x.name in bare else x for x in inputs]
    cells, chosen = Predictors(tuple(inputs)).design(columns, (), rows=rows).cells(), []
    for spec in formulas:
        if term := ChosenTerm.learn(spec, inputs, cells, settings.missing):
            chosen.append(term)
        else:
            left_out[spec.text] = _CONSTANT if spec.has_a_value(inputs, cells) else _NO_VALUE
    return Predictors(tuple(inputs), tuple(chosen), bare), left_out
