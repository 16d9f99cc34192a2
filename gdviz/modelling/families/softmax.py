"""Softmax regression, for a target of several classes."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from gdviz.core.arrays import Indices, Matrix, Vector
from gdviz.core.expressions import Expression, Variable, apply
from gdviz.core.losses.cross_entropy import CrossEntropy, softmax
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.modelling.families.classifier import Classifier
from gdviz.modelling.families.family import Baseline, Encoded
from gdviz.modelling.families.link import PREDICTION, Link, Output
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_CLASSES
from gdviz.support.words import counted, listed
from gdviz.tables.frames import as_category
from gdviz.tables.kinds.columns import to_float
from gdviz.tables.table import Column

_MOST_CODES_SUGGESTED = 10
_FEWEST_ROWS_PER_CODE = 5
_FIRST_ROWS = 1000


class Softmax(Classifier):
    label, use = "Softmax", "the probability of each of several classes"
    loss = CrossEntropy(2)
    class_counts = range(2, MAX_CLASSES + 1)
    diagnostics = frozenset({"confusion"})
    # The codes have no order, so only a feature that gives them exactly is known to be a copy.
    copied_share = 0.999

    def __init__(self, classes: tuple[str, ...] = ()) -> None:
        super().__init__(classes)
        if classes:
            self.loss = CrossEntropy(len(classes))

    def allows(self, column: Column) -> bool:
        if column.kind == "number":
            first = column.numbers[:_FIRST_ROWS]
            return _few_codes(first, min(MAX_CLASSES, len(first) // 2))
        return len(column.levels) in self.class_counts

    def suits(self, column: Column) -> bool:
        return column.kind != "number" and len(as_category(column).levels) > 2

    def suggestion(self, column: Column) -> str | None:
        # The first rows spare most columns a pass.
        if column.kind != "number" or column.unit or not _few_codes(column.numbers[:_FIRST_ROWS]):
            return None
        codes, rows = np.unique(column.numbers[~np.isnan(column.numbers)], return_counts=True)
        enough = rows.min() > 1 and rows.mean() >= _FEWEST_ROWS_PER_CODE
        if len(codes) < 3 or not (enough and _few_codes(codes)):
            return None
        return (
            f"{column.name} takes only {len(codes)} whole values. If they are codes for classes, "
            "softmax suits it."
        )

    def encode(self, column: Column) -> Encoded:
        name = column.name
        if column.kind == "number" and (column.numbers % 1 > 0).any():
            raise GdvizError(
                f"The target {name} holds fractions, and softmax needs labels or whole-number "
                "codes. Use linear regression, or set its kind to category."
            )
        column = self.categories(column)
        if len(column.levels) > MAX_CLASSES:
            raise GdvizError(
                f"The target {name} has {len(column.levels):,} classes "
                f"({listed(column.levels, most=4)}), and the limit is {MAX_CLASSES}. Merge the "
                "rare ones, or choose another target."
            )
        rows = np.bincount(column.codes + 1, minlength=len(column.levels) + 1)[1:]
        single = [level for level, n in zip(column.levels, rows, strict=True) if n == 1]
        if single and not column.exact_levels:
            raise GdvizError(
                f"The target {name} has only one row of {_classes(single)}, and a class needs at "
                "least two. Correct the spelling, merge rare classes, or remove such rows."
            )
        # Codes go in the order of their numbers. A blank's code is −1, which picks the last.
        order = np.argsort(list(map(to_float, column.levels)), kind="stable")
        positions = np.append(np.argsort(order), np.nan)
        return Encoded(positions[column.codes], tuple(column.levels[at] for at in order))

    def check_rows(self, training: TrainingRows, folds: Callable[[], Indices]) -> list[str]:
        codes = training.design.targets().astype(np.intp)
        rows = np.bincount(codes, minlength=len(self.classes))
        if absent := [name for name, n in zip(self.classes, rows, strict=True) if not n]:
            raise GdvizError(
                f"No training row has {_classes(absent)}: all were held out, or dropped for a "
                "blank. Hold out fewer, change the seed, or fill the missing values."
            )
        # More rows than this do not all fall into one fold by chance.
        rare = np.flatnonzero(rows < 30)
        fold_of = folds() if len(rare) else codes
        return [
            f"One fold of cross-validation has every row of {_classes([self.classes[code]])} "
            f"({counted(rows[code], 'row')}). The fit without that fold counts it as half a row."
            for code in rare
            if not np.ptp(fold_of[codes == code])
        ]

    @property
    def score_names(self) -> tuple[str, ...]:
        return self.classes

    @cached_property
    def link(self) -> Link:
        """Less the largest score, no power overflows."""
        count = len(self.classes)
        scores, largest = [Variable(k) for k in range(count)], Variable(count)
        powers, total = [Variable(count + 1 + k) for k in range(count)], Variable(2 * count + 1)
        working = (
            Output("largest score", _folded("maximum", scores)),
            *(
                Output(f"odds of {name}", apply("exp", score - largest))
                for name, score in zip(self.classes, scores, strict=True)
            ),
            Output("sum of the odds", _folded("add", powers)),
        )
        # A class that falls short of the largest score goes to the back of the queue.
        places = [apply("step", largest - score, 0) * count + k for k, score in enumerate(scores)]
        shares = (Output(f"p_{c}", x / total) for c, x in zip(self.classes, powers, strict=True))
        return Link(
            (Output(PREDICTION, _folded("minimum", places), self.classes), *shares), working
        )

    def meaning(self, target: str) -> str:
        return f"the likeliest class of {target}"

    def probabilities(self, scores: Matrix) -> Matrix:
        return softmax(scores)

    def baseline(self, training: TrainingRows) -> Baseline:
        rows = np.bincount(training.design.targets().astype(np.intp), minlength=len(self.classes))
        return tuple((rows / rows.sum()).tolist())

    def score_of(self, prediction: Baseline) -> Matrix:
        with np.errstate(all="ignore"):
            return np.asarray(np.log(np.reshape(prediction, (-1, 1))), np.float64)


def _few_codes(numbers: Vector, most: int = _MOST_CODES_SUGGESTED) -> bool:
    codes = np.unique(numbers[~np.isnan(numbers)])
    return len(codes) <= most and not (codes % 1).any()


def _classes(names: Sequence[str]) -> str:
    quoted = listed([f"“{name}”" for name in names], most=4)
    return f"the class {quoted}" if len(names) == 1 else f"each of the classes {quoted}"


def _folded(operation: str, operands: Sequence[Expression]) -> Expression:
    """By halves, since exports limit how deep an expression may be."""
    if len(operands) == 1:
        return operands[0]
    half = len(operands) // 2
    return apply(
        operation, _folded(operation, operands[:half]), _folded(operation, operands[half:])
    )
