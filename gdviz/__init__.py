"""Watch gradient descent on your own data, and take the model anywhere."""

from importlib import import_module
from typing import TYPE_CHECKING

from gdviz.support.address_space import reserve_sparingly
from gdviz.support.errors import GdvizError

reserve_sparingly()

# Imported on first use, so that the command can refuse a cap under which NumPy would not load.
_HOMES = {
    "Descent": "modelling.surface_api",
    "Model": "modelling.models.model",
    "descend": "modelling.surface_api",
    "fit": "modelling.api",
    "load_model": "storage.model_file",
    "report": "reporting",
    "show": "showing",
}

if TYPE_CHECKING:
    from gdviz.modelling.api import fit
    from gdviz.modelling.models.model import Model
    from gdviz.modelling.surface_api import Descent, descend
    from gdviz.reporting import report
    from gdviz.showing import show
    from gdviz.storage.model_file import load_model
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'gdviz' has no attribute '{name}'")
        return getattr(import_module(f"gdviz.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__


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
