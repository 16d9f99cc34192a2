import math

import pytest

from gdviz.tables.formats import sources
from gdviz.tables.options import ReadOptions
from gdviz.tables.reading import read_bytes


@pytest.fixture(scope="session")
def read():
    def read(text, **options):
        data = text.encode() if isinstance(text, str) else text
        return read_bytes(data, "t.csv", ReadOptions(**options))

    return read


@pytest.fixture(scope="session")
def contents():
    """A table as a dict of lists, with None for missing."""

    def cells(column):
        if column.kind == "number":
            return [None if math.isnan(value) else value for value in column.numbers.tolist()]
        if column.kind == "category":
            return [(*column.levels, None)[code] for code in column.codes]
        return None if column.texts is None else column.texts.to_list()

    return lambda table: {column.name: cells(column) for column in table.columns}


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a small file take the path of a large one."""
    monkeypatch.setattr(sources, "BLOCK_BYTES", 700)
