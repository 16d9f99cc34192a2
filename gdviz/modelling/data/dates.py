"""The days of a column of dates, which are worked out only when something needs them."""

from gdviz.support.caching import once_per_object
from gdviz.support.errors import GdvizError
from gdviz.tables.kinds.columns import DATES
from gdviz.tables.table import Column


def holds_dates(column: Column) -> bool:
    return column.kind == "date" or column.left_out == DATES


def with_days(column: Column) -> Column:
    """Its `numbers` are the days since 1970-01-01."""
    return column if column.kind == "date" and len(column.numbers) else _read(column)


@once_per_object
def _read(column: Column) -> Column:
    from gdviz.tables.kinds.dates import read_dates

    dates = read_dates(column)
    if dates.missing == len(dates.numbers):
        raise GdvizError(
            f"No cell of {column.name} is a whole date. Write them as 2024-01-31, or leave it out."
        )
    return dates
