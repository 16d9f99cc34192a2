"""The formulas among the settings: the columns that they need, and what they learn from them."""

from collections.abc import Sequence

from msgspec.structs import replace

from gdviz.core.arrays import Indices
from gdviz.core.expressions.table_formulas import Columns
from gdviz.modelling.data.columns import as_feature
from gdviz.modelling.features import Input
from gdviz.modelling.features.chosen import ChosenTerm, Spec, naming
from gdviz.modelling.features.terms import Predictors
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.tables.table import Column, Table


def formula_columns(table: Table) -> Columns:
    return {column.name: column.kind in ("category", "text") for column in table.columns}


def read_specs(table: Table, texts: Sequence[str]) -> list[Spec]:
    """Each once, however it is spelt."""
    columns, specs = formula_columns(table) if texts else {}, dict[object, Spec]()
    for text in texts:
        spec = Spec.parse(text, columns)
        specs.setdefault(spec.meaning, spec)
    return list(specs.values())


def with_their_columns(
    table: Table, target: str, features: list[Column], specs: list[Spec]
) -> tuple[list[Column], set[str]]:
    """All the columns in use, and the names of those that have no term of their own."""
    columns = {column.name: column for column in features}
    own = {*columns, *(spec.plain_column for spec in specs)}
    own -= {spec.curved_column for spec in specs}
    for spec in specs:
        with naming(spec.text):
            new = (table.column(name) for name in spec.columns if name not in columns)
            columns |= {column.name: as_feature(column, target) for column in new}
    return list(columns.values()), set(columns) - own


def check_references(table: Table, settings: Settings) -> None:
    for name, _ in settings.reference:
        if (column := table.column(name)).kind not in ("category", "text"):
            raise GdvizError(
                f"{column.name} has no levels to choose a reference from. Set its kind to category."
            )


def learn_predictors(
    inputs: Sequence[Input],
    columns: Sequence[Column],
    specs: list[Spec],
    only_in_formulas: set[str],
    rows: Indices | None,
    settings: Settings,
) -> tuple[Predictors, list[Spec]]:
    """With the formulas that are constant in these rows, and so were left out."""
    if not specs:
        return Predictors(tuple(inputs)), []
    names = [spec.name for spec in inputs]
    bare = tuple(name for name in names if name in only_in_formulas)
    inputs = [replace(x, centre=0.0) if x.centre and x.name in bare else x for x in inputs]
    cells = Predictors(tuple(inputs)).design(columns, (), rows=rows).cells()
    learnt = {
        spec: ChosenTerm.learn(spec, inputs, cells, settings.missing)
        if set(spec.columns) <= set(names)
        else None
        for spec in specs
        if not spec.plain_column
    }
    predictors = Predictors(tuple(inputs), tuple(filter(None, learnt.values())), bare)
    return predictors, [spec for spec, term in learnt.items() if not term]
