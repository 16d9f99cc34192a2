"""Logistic regression, for a target of two classes."""

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.losses.log_loss import LogLoss
from gdviz.modelling.families.classifier import Classifier
from gdviz.modelling.families.family import Encoded
from gdviz.support.errors import GdvizError
from gdviz.support.words import listed
from gdviz.tables.table import Column

_FIRST_ROWS = 64
_FEWEST_ROWS_OF_LABELS = 10


class Logistic(Classifier):
    label, use = "Logistic", "the probability of one of two classes"
    loss = LogLoss()
    class_counts = range(2, 3)
    diagnostics = frozenset({"roc", "confusion"})
    ratio_name = "Odds ratio"
    # One wrong label among a hundred already costs 4% of the variance.
    copied_share = 0.9

    def allows(self, column: Column) -> bool:
        return (
            bool(_two_values(column.numbers))
            if column.kind == "number"
            else len(column.levels) == 2
        )

    def suits(self, column: Column) -> bool:
        if column.kind != "number":
            return True
        pair, rows = _two_values(column.numbers), len(column.numbers) - column.missing
        # A handful of measurements may take two values by chance.
        return pair is not None and (pair == (0, 1) or rows >= _FEWEST_ROWS_OF_LABELS)

    def encode(self, column: Column) -> Encoded:
        if column.kind == "number" and (pair := _two_values(column.numbers)):
            low, high = pair
            return Encoded((column.numbers - low) / (high - low), (f"{low:.15g}", f"{high:.15g}"))
        column = self.categories(column)
        name, levels = column.name, column.levels
        if len(levels) > 2:
            raise GdvizError(
                f"The target {name} has {len(levels):,} classes ({listed(levels, most=4)}), and "
                "logistic regression needs exactly two. Use softmax for several classes, or "
                "linear regression for numbers."
            )
        return Encoded(np.where(column.codes < 0, np.nan, column.codes), (levels[0], levels[1]))

    def score_of(self, prediction: float) -> float:
        with np.errstate(all="ignore"):
            return float(np.log(prediction) - np.log1p(-prediction))

    def meaning(self, target: str) -> str:
        return f"the probability that {target} is {self.classes[1]}"

    def probabilities(self, scores: Vector) -> Matrix:
        return np.array([self.loss.link(-scores), self.loss.link(scores)])


def _two_values(numbers: Vector) -> tuple[float, float] | None:
    first = numbers[:_FIRST_ROWS]
    if len(set(first[~np.isnan(first)].tolist())) > 2:
        return None
    # A drawing starts with no rows.
    low, high = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)
    return (low, high) if low < high and not ((numbers > low) & (numbers < high)).any() else None
