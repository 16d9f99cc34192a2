"""Opening a model file."""

from pathlib import Path

from gdviz.modelling.documents import decode
from gdviz.modelling.model import FORMAT_VERSION, Model
from gdviz.support.errors import GdvizError
from gdviz.support.files import PathLike
from gdviz.support.limits import MAX_DOCUMENT_BYTES


def load_model(path: PathLike) -> Model:
    """Open a model that `Model.save`, `gdviz fit --out` or the window wrote."""
    try:
        with Path(path).open("rb") as stream:
            data = stream.read(MAX_DOCUMENT_BYTES + 1)
    except OSError as error:
        raise GdvizError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    return decode(data, Model, "model", FORMAT_VERSION, Path(path).name)
