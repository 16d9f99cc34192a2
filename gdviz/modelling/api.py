"""`gdviz.fit`."""

import os
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from gdviz.modelling.fitted import model_of
from gdviz.modelling.model import Model
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.errors import GdvizError
from gdviz.tables.frames import from_data
from gdviz.tables.options import ReadOptions


def fit(data: object, target: str | None = None, **options: Any) -> Model:
    """Fit a model to a file, a polars or pandas DataFrame, or a mapping of names to arrays.

    The keywords are the fields of `Settings` and of `ReadOptions`, which docs/python.md lists.
    Bad input raises `GdvizError`. A run that does not converge is returned: check its `outcome`.
    """
    if options.pop("no_intercept", False):
        options["intercept"] = False
    plain = {name: _plain(value) for name, value in options.items()}
    reading = {name: plain.pop(name) for name in ReadOptions.__struct_fields__ if name in plain}
    try:
        settings = msgspec.convert({"target": target, **plain}, Settings).checked()
        read_options = msgspec.convert(reading, ReadOptions)
    except msgspec.ValidationError as error:
        raise GdvizError(f"Bad option: {error}. See help(gdviz.fit).") from error
    if isinstance(data, str | os.PathLike):
        from gdviz.tables.reading import read_table

        table = read_table(data, read_options)
    else:
        table = from_data(data, read_options)
    return model_of(Study(table).run(settings))


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return [[_plain(key), _plain(item)] for key, item in value.items()]
    return value.tolist() if isinstance(value, np.generic) or hasattr(value, "tolist") else value
