"""What a run minimises: a model's cost on a table, or any other function of θ."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.cost import Cost
from gdviz.core.reference import Reference


class Objective(ABC):
    reference: Reference

    @property
    @abstractmethod
    def cost(self) -> Cost: ...

    @property
    @abstractmethod
    def parameter_names(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def parameter_labels(self) -> list[str]:
        """For axes and tables."""

    @property
    @abstractmethod
    def traits(self) -> tuple[str, ...]:
        """A few words on each thing that defines the cost, to tell runs apart by."""

    @abstractmethod
    def same_cost(self, other: "Objective") -> bool:
        """Whether J is the same function of θ, so that paths may share contours."""

    @property
    def usual_start(self) -> Vector:
        return np.zeros(self.cost.size)

    def blas(self) -> AbstractContextManager[object]:
        """Within it, matrix products use as many threads as suit their size."""
        return nullcontext()
