"""How well a model of two classes tells them apart, at a threshold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.evaluation.metrics import confusion
from gdviz.core.rows.design import systematic_sample
from gdviz.modelling.data.drawn_rows import drawn_part
from gdviz.modelling.display.explaining.chart import Chart, Shape, boxes, path, segments
from gdviz.modelling.models.explaining.thresholds import RankedRows
from gdviz.modelling.runs.errors import out_of_fold
from gdviz.modelling.runs.run import FitRun
from gdviz.support.progress import Progress, portion
from gdviz.support.words import counted, figure

USUAL_THRESHOLD = 0.5

_MOST_POINTS = 2000
_ROWS_AT_ONCE = 2**19
_RARE = 8
_UNIT = (-0.03, 1.03)
_DIAGONAL = path([0, 1], [0, 1])


@dataclass(frozen=True, eq=False)
class Sorting:
    target: str
    classes: tuple[str, ...]
    kind: str
    """Of its rows: training, held-out or cross-validated, and sampled if memory is short."""
    ranked: RankedRows

    @property
    def rows(self) -> str:
        return counted(self.ranked.count, f"{self.kind} row")

    @property
    def probability(self) -> str:
        return f"P({self.target} = {self.classes[1]})"

    @cached_property
    def roc(self) -> Matrix:
        every = self.ranked.probabilities
        cuts = np.unique([0, *every[systematic_sample(len(every), _MOST_POINTS)], np.inf])
        return path(*self.ranked.rates(cuts[::-1]))

    @cached_property
    def histogram(self) -> Matrix:
        """The edges, and the counts of each class."""
        edges = np.linspace(0, 1, 21 if self.ranked.count < 2000 else 51)
        below = self.ranked.confusion(np.append(edges[:-1], np.inf))[:, 0]
        return np.vstack([edges, np.diff(below, append=below[:, -1:])])


def sorting_of(run: FitRun, cross_validated: bool, progress: Progress) -> Sorting:
    """Cross-validated if that is asked for and can be, else held-out, else of the training rows."""
    dataset = run.problem.dataset
    if cross_validated and (left_out := out_of_fold(run.problem, progress)):
        kind, scores, actual = "cross-validated", left_out.own_scores, left_out.actual
    else:
        whole = dataset.held_out or dataset.design
        rows = drawn_part(whole, dataset.table)
        kind = "sampled " * (rows is not whole) + ("held-out" if dataset.held_out else "training")
        scores, actual = rows.scores(_weights(run), progress), rows.targets()
    ranked = RankedRows.of(np.nan_to_num(dataset.family.link(scores), nan=0.5), actual)
    sorting = Sorting(dataset.target.name, dataset.target.classes or (), kind, ranked)
    # These are slow on many rows, and must not be left to the window's thread.
    _ = sorting.roc, sorting.histogram, ranked.area, ranked.calibration
    return sorting


def confusion_of(run: FitRun, progress: Progress) -> Matrix:
    """For any number of classes, of the held-out rows or else of the training rows."""
    rows, counts = run.problem.dataset.held_out or run.problem.dataset.design, []
    starts = range(0, rows.count, _ROWS_AT_ONCE)
    for index, start in enumerate(starts):
        part = rows.subset(np.arange(start, min(start + _ROWS_AT_ONCE, rows.count)))
        watch = portion(progress, "", index, len(starts))
        counts.append(confusion(part.scores(_weights(run), watch), part.targets()))
    return np.asarray(np.sum(counts, axis=0))


def _weights(run: FitRun) -> Vector:
    return run.reference.weights(run.steps.thetas[-1])


def probability_chart(sorting: Sorting, threshold: float) -> Chart:
    """Positive rows are counted upward, and negative ones downward."""
    edges, negatives, positives = sorting.histogram
    lefts, rights = edges[:-1], edges[1:]
    tallest = np.maximum([negatives.max(), positives.max()], 1)
    # A rare class would not show on the other's scale.
    rare, times = int(tallest.argmin()), int(tallest.max() // tallest.min())
    scales = np.where(np.arange(2) == rare, times if times >= _RARE else 1, 1) / tallest.max()
    down, up = negatives[:-1] * scales[0], positives[:-1] * scales[1]
    caption = f"Bars of {sorting.classes[rare]} are enlarged {times:,}×." if times >= _RARE else ""
    if sorting.kind.startswith("sampled"):
        caption = f"Of {sorting.rows}, for lack of memory. {caption}".strip()
    names = [
        f"{sorting.classes[code]}: {counted(int(x.sum()), 'row')}"
        for code, x in enumerate((negatives, positives))
    ]
    shapes = [
        Shape("area", boxes(lefts, rights, 0, up), 1, names[1], opacity=0.85),
        Shape("area", boxes(lefts, rights, -down, 0), 0, names[0], opacity=0.85),
        Shape("line", path(threshold, [-1.1, 1.1]), "text", weight=2.2),
        Shape("dots", path(threshold, [0.0]), "text", weight=13),
    ]
    tip = f"Right of the line, rows are called {sorting.classes[1]}."
    title = f"Threshold {figure(threshold, 6)}"
    return Chart(
        title, (sorting.probability, ""), shapes, _UNIT, (-1.1, 1.1), caption=caption, tip=tip
    )


def roc_chart(sorting: Sorting, threshold: float) -> Chart:
    area = sorting.ranked.area
    return Chart(
        "ROC curve",
        ("false positive rate", "true positive rate"),
        [
            Shape("dashed", _DIAGONAL, "text"),
            Shape("line", sorting.roc, weight=2.2),
            Shape("dots", path(*sorting.ranked.rates(threshold)), "text", weight=11),
        ],
        _UNIT,
        _UNIT,
        caption="One class has no area." if np.isnan(area) else f"Area under it: {area:.4f}.",
        tip="For every threshold. The dot is the chosen one. Guessing follows the dashed line.",
    )


def calibration_chart(sorting: Sorting) -> Chart:
    predicted, observed, low, high, counts = sorting.ranked.calibration
    top = min(1.15 * max(high.max(), predicted.max()), 1.0)
    span, positive = (-0.03 * top, 1.03 * top), sorting.classes[1]
    groups = f"{sorting.rows} in {counted(len(counts), 'group')}"
    return Chart(
        "Calibration",
        ("predicted probability", f"share with {sorting.target} = {positive}"),
        [
            Shape("dashed", top * _DIAGONAL, "text"),
            Shape("line", segments(predicted, low, predicted, high), "faint", "95% interval", 1.4),
            Shape("dots", path(predicted, observed), "main", groups, 9),
        ],
        span,
        span,
        caption="Where the probabilities are right, the groups lie on the dashed line.",
        tip="The rows are grouped by their probability.",
        readings=[
            (x, f"Of {count:,.0f} rows given {x:.1%} on average, {y:.1%} are {positive}.")
            for x, y, count in zip(predicted.tolist(), observed, counts, strict=True)
        ],
    )


def shares_text(sorting: Sorting, threshold: float) -> list[str]:
    """Precision, recall and accuracy, each with the counts that it comes from."""
    (right, false), (missed, true) = sorting.ranked.confusion(threshold).astype(int).tolist()
    positive, total = sorting.classes[1], sorting.ranked.count
    shares = {
        "Precision": (true, true + false, f"predicted {positive} really are"),
        "Recall": (true, true + missed, f"actual {positive} are found"),
        "Accuracy": (true + right, total, "rows are right"),
    }
    return [
        f"{name} {f'{part / whole:.1%}' if whole else '–'}: {part:,} of the {whole:,} {meaning}"
        for name, (part, whole, meaning) in shares.items()
    ]
