"""Giving columns other names than the file's. No cell is read or copied for it."""

from collections.abc import Iterable
from dataclasses import replace

from msgspec import structs

from gdviz.support.errors import GdvizError
from gdviz.support.words import listed
from gdviz.tables.names import Expected, folded
from gdviz.tables.options import ReadOptions
from gdviz.tables.table import Column, Table

Pairs = tuple[tuple[str, str], ...]

_LONGEST_NAME = 200


class NameClash(GdvizError):
    """Two columns would have one name."""


def in_file_names(
    options: ReadOptions, expected: Expected | None
) -> tuple[ReadOptions, Expected | None]:
    """What to read the file with, before `renamed` is applied to it."""
    if not options.rename:
        return options, expected
    olds = {folded(new): old for old, new in options.rename}
    kinds = tuple((olds.get(folded(name), name), kind) for name, kind in options.kinds)
    if expected is not None:
        expected = {olds.get(folded(name), name): known for name, known in expected.items()}
    return structs.replace(options, rename=(), kinds=kinds), expected


def renamed(table: Table, rename: Pairs, strict: bool = True) -> Table:
    """The pairs, of a name in the file and a new one, replace any that the table had.

    Unless `strict`, those that name no column are passed over.
    """
    if not (rename or table.options.rename):
        return table
    as_read = replace(table, columns=tuple(_named(c, c.name_in_file) for c in table.columns))
    given: dict[Column, str] = {}
    for old, new in rename:
        if column := as_read.column(old) if strict else as_read.find(old):
            if column in given:
                raise GdvizError(f"{column.name} is renamed twice. Give it one new name.")
            given[column] = _checked(new.strip(), column.name)
    columns = tuple(_named(column, given.get(column, column.name)) for column in as_read.columns)
    _require_distinct(columns)
    names = {before.name: after.name for before, after in zip(table.columns, columns, strict=True)}
    kinds = tuple(
        (names[column.name] if (column := table.find(name)) else name, kind)
        for name, kind in table.options.kinds
    )
    pairs = tuple((column.old_name, column.name) for column in columns if column.old_name)
    options, decided = (
        structs.replace(each, rename=pairs, kinds=kinds) for each in (table.options, table.decided)
    )
    return replace(table, columns=columns, options=options, decided=decided)


def _named(column: Column, name: str) -> Column:
    if name == column.name:
        return column
    return column.changed(
        name=name, old_name="" if name == column.old_name else column.name_in_file
    )


def _checked(name: str, old: str) -> str:
    if not name:
        raise GdvizError(f"The new name of {old} is blank. Give it a name.")
    # On the command line, = parts the two names.
    if "=" in name or not name.isprintable() or len(name) > _LONGEST_NAME:
        raise GdvizError(
            f"The new name of {old} must be one line of at most {_LONGEST_NAME} characters, "
            "without =. Choose another."
        )
    return name


def _require_distinct(columns: Iterable[Column]) -> None:
    """Whatever their case, since that is how names are looked up."""
    alike: dict[str, list[Column]] = {}
    for column in columns:
        alike.setdefault(folded(column.name), []).append(column)
    for group in alike.values():
        if len(group) > 1 and (name := next((c.name for c in group if c.old_name), "")):
            raise NameClash(
                f"{listed([column.name_in_file for column in group])} would share the name "
                f"“{name}”. Choose another, or rename the other column too."
            )
