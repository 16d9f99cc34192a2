"""From a row's scores to what a model writes for it, as expressions that any export can print."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.expressions import Expression

PREDICTION, PREDICTED_CLASS = "prediction", "predicted_class"


class Output(NamedTuple):
    name: str
    expression: Expression
    labels: tuple[str, ...] = ()
    """If there are any, the expression gives the position of one."""


class Link(NamedTuple):
    """Its variables are the scores, and then the steps of the working."""

    outputs: tuple[Output, ...]
    """The prediction comes first."""
    working: tuple[Output, ...] = ()
    """What several outputs share. Each step may use those before it."""

    def __call__(self, scores: Matrix) -> NDArray[Any]:
        """The predictions alone."""
        return self._replace(outputs=self.outputs[:1]).evaluate(scores)[PREDICTION]

    def evaluate(self, scores: Matrix) -> dict[str, NDArray[Any]]:
        """A row without a value has NaN, or None for a label."""
        variables = list(np.atleast_2d(scores))
        for step in self.working:
            variables.append(step.expression(*variables))
        return {name: _labelled(x(*variables), labels) for name, x, labels in self.outputs}


def _labelled(values: Vector, labels: tuple[str, ...]) -> NDArray[Any]:
    if not labels:
        return values
    positions = np.nan_to_num(values, nan=len(labels)).astype(np.intp)
    return np.array([*labels, None], object)[positions]
