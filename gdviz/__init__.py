"""Watch gradient descent on your own data, and take the model anywhere."""

from gdviz.modelling.api import fit
from gdviz.modelling.models.model import Model
from gdviz.modelling.surface_api import Descent, descend
from gdviz.reporting import report
from gdviz.showing import show
from gdviz.storage.model_file import load_model
from gdviz.support.errors import GdvizError

__version__ = "0.1.0"
__all__ = [
    "Descent",
    "GdvizError",
    "Model",
    "__version__",
    "descend",
    "fit",
    "load_model",
    "report",
    "show",
]
