"""The fit plot's rows: a few that are scored at every frame of a run, or all of them."""

from dataclasses import dataclass, replace

import numpy as np

from gdviz.core.arrays import Indices, Mask, Matrix, Vector, column_norms, or_one
from gdviz.core.evaluation.metrics import likeliest
from gdviz.core.rows.design import Design, systematic_sample
from gdviz.core.rows.scaling import Coordinates
from gdviz.modelling.data.dataset import Dataset
from gdviz.modelling.features.date import DateInput
from gdviz.modelling.features.factors import DateLevels
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.table_settings import Edits
from gdviz.support.progress import Progress, silent
from gdviz.tables.table import Column, Table

_MOST_ROWS = 800
_MOST_CELLS = 400_000
_DAYS = {"month": 28.0, "weekday": 1.0, "hour": 1 / 24}


@dataclass(frozen=True, eq=False)
class FitPreview:
    """Its arrays have a column for each row that is drawn. The training rows come first."""

    dataset: Dataset | None
    """None for a drawing with too few points to fit."""
    plotted: tuple[str, ...]
    """The inputs that the fit can be drawn against: one, two for a boundary, or none."""
    target: str
    classes: tuple[str, ...] | None
    inputs: Matrix
    """A row per plotted input."""
    terms: Matrix | None
    """Weights times this gives the scores. None in a `whole`, where it would be too large."""
    targets: Vector
    """As they are fitted: logarithms, for a log target."""
    table_rows: Indices
    positions: Indices
    """Of the drawn training rows among all the training rows, as batches count them."""

    @property
    def held(self) -> np.ndarray:
        """Which of the rows are held out."""
        return np.arange(len(self.targets)) >= len(self.positions)

    @property
    def is_sample(self) -> bool:
        dataset, held = self.dataset, len(self.targets) - len(self.positions)
        if dataset is None:
            return False
        lacks_held = dataset.held_out is not None and 0 < held < dataset.held_out.count
        return len(self.positions) < dataset.training.count or lacks_held

    @property
    def target_range(self) -> Vector:
        """Of all the training rows, and of the held-out ones that are drawn."""
        assert self.dataset
        summary = self.dataset.training.summary
        ends = np.append(self.targets, [summary.low[-1], summary.high[-1]])
        return np.array([ends.min(), ends.max()])

    @property
    def is_log(self) -> bool:
        return bool(self.dataset and self.dataset.target.is_log)

    @property
    def target_label(self) -> str:
        return self.dataset.target.label if self.dataset else self.target

    @property
    def dates(self) -> dict[int, DateInput]:
        """The plotted inputs that are dates, by their axis."""
        inputs = self.dataset.inputs if self.dataset and self.plotted else ()
        return {axis: spec for axis, spec in enumerate(inputs) if isinstance(spec, DateInput)}

    @property
    def editable(self) -> bool:
        """A place on a date axis is a number of days, which is no cell of the table."""
        return bool(self.plotted) and not self.dates

    @property
    def score_count(self) -> int:
        return self.dataset.family.loss.score_count if self.dataset else 1

    @property
    def height_tells_class(self) -> bool:
        """As it does on one input and one score, where the rows lie at 0 and at 1."""
        return len(self.plotted) == self.score_count == 1

    def whole(self) -> "FitPreview":
        """With every row that this is a sample of."""
        assert self.dataset
        rows = np.concatenate([table_rows_of(design) for design in self._designs])
        return _preview(self.dataset, rows, np.arange(self.dataset.design.count), with_terms=False)

    def same_rows(self, other: "FitPreview") -> bool:
        """Whether the two are of the same rows, or are samples of them."""
        return self._designs == other._designs

    @property
    def _designs(self) -> list[Design]:
        assert self.dataset
        held = self.dataset.held_out if len(self.targets) > len(self.positions) else None
        return [design for design in (self.dataset.design, held) if design]

    def scores(self, weights: Vector, progress: Progress = silent) -> Matrix:
        """Of the drawn rows. They are finite, even where the run has diverged."""
        assert self.dataset
        with np.errstate(all="ignore"):
            if self.terms is None:
                scores = np.hstack([design.scores(weights, progress) for design in self._designs])
            else:
                scores = self.dataset.family.loss.scores(weights, self.terms)
            return np.nan_to_num(scores).clip(-1e300, 1e300)

    def mistaken(self, scores: Matrix, threshold: float | None) -> Mask:
        """Which rows are put in the wrong class."""
        chosen = likeliest(scores) if threshold is None else scores >= score_at(threshold)
        return np.asarray(chosen != self.targets)

    def can_show(self, other: Dataset) -> bool:
        """Whether a fit of that dataset can be drawn on the same axes."""
        if (other.target.label, other.target.classes) != (self.target_label, self.classes):
            return False
        if other.family.loss.score_count != self.score_count:
            return False
        if self.plotted:
            return sorted(plotted_inputs(other)) == sorted(self.plotted)
        return self.dataset is not None and other.table is self.dataset.table

    def terms_at(self, dataset: Dataset, points: Matrix) -> Matrix:
        """A dataset's terms at values of the plotted inputs. They are NaN outside any domain."""
        values = dict(zip(self.plotted, points, strict=True))
        columns = [Column(x.name, "number", 0, numbers=values[x.name]) for x in dataset.inputs]
        design = dataset.predictors.design(columns, dataset.design.terms)
        terms = _terms(design)
        # What fills in for a value there is no part of the curve.
        for term in dataset.predictors.chosen:
            terms[:, term.outside(dataset.inputs, design.cells())] = np.nan
        return terms

    def terms_of_rows(self, dataset: Dataset, rows: slice) -> Matrix:
        """Another dataset's terms for some of the drawn rows."""
        if dataset is self.dataset and self.terms is not None:
            return self.terms[:, rows]
        return _terms(replace(dataset.design, rows=self.table_rows[rows]))

    def pulled(self, coordinates: Coordinates, theta: Vector, at: Vector, score: float) -> Vector:
        """The θ with this score at a point that changes the scores of the rows least.

        So a line that is pulled in the middle shifts, and one that is pulled at an end tilts.
        """
        assert self.dataset and self.terms is not None
        terms = np.hstack([self.terms, self.terms_at(self.dataset, at[:, None])])
        if not np.isfinite(terms).all():
            return theta
        rows = (coordinates.weights(np.eye(len(theta))) @ terms).T
        norms, only_last = or_one(column_norms(rows)), np.arange(len(rows)) == len(rows) - 1
        # (XᵀX)⁻¹x, for the last row x of X.
        direction = np.linalg.lstsq(rows / norms, only_last, rcond=None)[0] / norms
        reach = rows[-1] @ direction
        return theta + direction * (score - rows[-1] @ theta) / reach if reach > 0 else theta


def score_at(threshold: float | None) -> float:
    """Where the boundary between two classes is: the log-odds of any threshold."""
    if threshold is None:
        return 0.0
    with np.errstate(divide="ignore"):
        return float(np.clip(np.log(threshold) - np.log1p(-threshold), -1e6, 1e6))


def drawn_predictions(dataset: Dataset, scores: Matrix) -> Matrix:
    """In the units of the targets as they are fitted, and within any limits."""
    predictions, limits = dataset.family.loss.link(scores), dataset.limits
    if limits is None:
        return predictions
    with np.errstate(divide="ignore"):
        low, high = np.log(np.maximum(limits, 0)) if dataset.target.is_log else limits
    return np.asarray(np.clip(predictions, low, high))


def shortest_season(dataset: Dataset) -> float:
    """In days, of the months, weekdays and hours that have terms. Infinite if there are none."""
    factors = (factor for term in dataset.predictors.chosen for factor in term.factors)
    return min((_DAYS[x.part] for x in factors if isinstance(x, DateLevels)), default=np.inf)


def plotted_inputs(dataset: Dataset) -> tuple[str, ...]:
    numeric = all(isinstance(spec, NumberInput) for spec in dataset.inputs)
    drawable = numeric and len(dataset.inputs) <= (2 if dataset.family.has_classes else 1)
    return tuple(spec.name for spec in dataset.inputs) if drawable else ()


def fit_preview(dataset: Dataset, edits: Edits | None, held_out: bool = True) -> FitPreview:
    edits = edits or Edits()
    most = max(min(_MOST_ROWS, _MOST_CELLS // dataset.training.width), 100)
    positions = _sample(dataset.design, edits, most)
    rows = table_rows_of(dataset.design)[positions]
    if held_out and (held := dataset.held_out):
        rows = np.append(rows, table_rows_of(held)[_sample(held, edits, most // 3)])
    return _preview(dataset, rows, positions)


def preview_of_rows(dataset: Dataset, positions: Indices) -> FitPreview:
    """Of some of the training rows."""
    rows = dataset.design.rows
    return _preview(dataset, positions if rows is None else rows[positions], positions)


def _preview(
    dataset: Dataset, rows: Indices, positions: Indices, with_terms: bool = True
) -> FitPreview:
    plotted = plotted_inputs(dataset)
    # The held-out rows' design can score a level that the training rows lack.
    design = replace(dataset.held_out or dataset.design, rows=rows)
    inputs = np.array([design.values(index) for index in range(len(plotted))])
    name, classes = dataset.target.name, dataset.target.classes
    terms = _terms(design) if with_terms else None
    return FitPreview(
        dataset, plotted, name, classes, inputs, terms, design.targets(), rows, positions
    )


def drawing_preview(table: Table) -> FitPreview:
    *features, target = table.columns
    plotted, rows = tuple(column.name for column in features), np.arange(table.rows)
    inputs, terms = np.array([column.numbers for column in features]), np.empty((0, table.rows))
    targets = target.codes.astype(float) if target.levels else target.numbers
    classes = target.levels or None
    return FitPreview(None, plotted, target.name, classes, inputs, terms, targets, rows, rows)


def _terms(design: Design) -> Matrix:
    with np.errstate(all="ignore"):
        return design.block(slice(None))[:-1]


def table_rows_of(design: Design) -> Indices:
    return np.arange(design.count) if design.rows is None else design.rows


def _sample(design: Design, edits: Edits, most: int) -> Indices:
    """About `most` positions. It is drawn from the unedited rows, so that an edit leaves it be."""
    if design.count <= most:
        return np.arange(design.count)
    deleted = np.unique(np.array(edits.deleted, np.intp))
    original = len(design.target) + len(deleted) - len(edits.added)
    sampled = systematic_sample(original, int(most * round(len(design.target) / design.count, 1)))
    edited = [*dict(edits.moved), *range(original, original + len(edits.added))]
    wanted = np.setdiff1d(np.append(sampled, np.array(edited, np.intp)), deleted)
    wanted -= np.searchsorted(deleted, wanted)
    rows = table_rows_of(design)
    positions = np.searchsorted(rows, wanted).clip(max=len(rows) - 1)
    return np.asarray(positions[rows[positions] == wanted])
