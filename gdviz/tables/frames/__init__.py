"""Tables from data that is already in memory. Long columns are neither copied nor need polars."""

from gdviz.tables.frames.cells import as_text
from gdviz.tables.frames.splitting import bare_numbers, split_columns
from gdviz.tables.frames.typed import as_category
from gdviz.tables.frames.whole import NO_OPTIONS, as_polars, from_data

__all__ = [
    "NO_OPTIONS",
    "as_category",
    "as_polars",
    "as_text",
    "bare_numbers",
    "from_data",
    "split_columns",
]
