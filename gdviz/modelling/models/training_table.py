"""Recognising the table that a model was trained on, so that no output replaces it."""

import os
from collections.abc import Iterable
from pathlib import Path

from gdviz.modelling.families.link import PREDICTION
from gdviz.support.files import ENDINGS_OF_NO_TABLE, CannotWrite, PathLike, same_file
from gdviz.tables.names import folded


def require_not_training_table(path: PathLike, name: str, columns: Iterable[str]) -> None:
    """Raise if `path` has that table's name, or its columns."""
    # os.path, unlike Path, raises nothing for a name that is too long or a loop of links.
    if not os.path.isfile(path):  # noqa: PTH113
        return
    folders = (Path(path).parent, Path(os.path.realpath(path)).parent)
    if any(same_file(path, folder / name) for folder in folders) or _has_columns(path, columns):
        raise CannotWrite(
            f"{path} may be the table that the model was trained on. Choose another name for "
            "the output, or delete that file first."
        )


def _has_columns(path: PathLike, columns: Iterable[str]) -> bool:
    """And no predictions, which would make it an earlier output."""
    if Path(path).suffix.lower() in ENDINGS_OF_NO_TABLE:
        return False
    from gdviz.tables.reading import first_rows

    wanted = set(map(folded, columns))
    headers = (set(map(folded, cells)) for cells in first_rows(path))
    added = {PREDICTION, f"input_{PREDICTION}"} if PREDICTION in wanted else {PREDICTION}
    return any(wanted <= names and not added <= names for names in headers)
