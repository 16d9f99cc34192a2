"""Models in forms that run elsewhere. A line in FORMATS puts one in the menu, --help and tests."""

from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from gdviz.modelling.models.model import Model
from gdviz.support.errors import GdvizError
from gdviz.support.files import PathLike, atomic_write


class Format(NamedTuple):
    label: str
    encode: Callable[[Model], bytes]


def _from_module(name: str) -> Callable[[Model], bytes]:
    """Imported on use, since some of their libraries are slow to load."""
    return lambda model: import_module(f"{__name__}.{name}").encode(model)


FORMATS = {
    ".json": Format("gdviz model", Model.to_json),
    ".onnx": Format("ONNX model", _from_module("onnx_graph")),
    ".py": Format("Python module", _from_module("python_module")),
    ".sql": Format("SQL query", _from_module("sql_query")),
    ".xlsx": Format("Excel workbook", _from_module("workbook")),
}


def export(model: Model, path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Write the model in the format that the ending of `path` names.

    It never replaces `inputs` or the training table.
    """
    chosen = FORMATS.get(Path(path).suffix.lower())
    if chosen is None:
        raise GdvizError(f"The ending of {path} names no format. Use one of {', '.join(FORMATS)}.")
    model.require_usable()
    model.require_not_source(path)
    with atomic_write(path, inputs) as stream:
        stream.write(chosen.encode(model))
