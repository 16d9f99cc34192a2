"""From a table to the rows and terms that are trained on, with a note for whatever is dropped."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gdviz.core.arrays import Indices, Mask
from gdviz.core.rows.design import Design
from gdviz.core.rows.summary import summarise
from gdviz.core.rows.training_rows import TrainingRows, is_constant
from gdviz.modelling.data.columns import Target, choose_features, choose_target
from gdviz.modelling.data.edited import require_enough_points
from gdviz.modelling.data.specs import (
    check_references,
    learn_predictors,
    read_specs,
    with_their_columns,
)
from gdviz.modelling.families import Family, family_of
from gdviz.modelling.families.family import Baseline
from gdviz.modelling.families.readout import Readout
from gdviz.modelling.features import Input
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.number import BLANK
from gdviz.modelling.features.terms import Predictors, learn_features
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_TERMS, require_memory
from gdviz.support.progress import Progress
from gdviz.support.words import counted, listed
from gdviz.tables.table import Column, Table

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@dataclass(frozen=True, eq=False)
class ModelFrame:
    """The rows and terms, before any pass over the rows."""

    table: Table
    target: Target
    predictors: Predictors
    design: Design
    held_out: Design | None
    incomplete: int
    """Rows with a target but without some numeric feature, whether dropped or filled."""
    notes: tuple[str, ...]
    left_out: tuple[str, ...]
    """Those of the notes that are on columns which are no features."""
    limits: tuple[float, ...] | None

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.predictors.inputs

    @property
    def family(self) -> Family:
        return family_of(self.target.task, self.target.classes, self.target.delta)

    @property
    def readout(self) -> Readout:
        """Of a log target, it is yet to be calibrated on a fit."""
        return Readout(self.family, 1.0 if self.target.is_log else None, self.limits)

    @cached_property
    def term_names(self) -> tuple[str, ...]:
        return self.predictors.term_names(self.design.terms)

    @cached_property
    def term_groups(self) -> dict[str, list[int]]:
        """The positions of the terms that a name stands for: one, a category's or a formula's."""
        groups: dict[str, list[int]] = {}
        for position, (inputs, level) in enumerate(self.design.terms):
            if level not in (None, BLANK):
                groups.setdefault(self.predictors.names[inputs[0]], []).append(position)
        return {name: [position] for position, name in enumerate(self.term_names)} | groups

    @cached_property
    def parameter_names(self) -> tuple[str, ...]:
        first = ("(intercept)",) if self.design.intercept else ()
        return self.family.for_each_score((*first, *self.term_names))

    @property
    def symbols(self) -> list[str]:
        """θ₀, θ₁, …. Without an intercept they start at θ₁. A second score's are θ₂,₀, …."""
        count, terms = (
            self.family.loss.score_count,
            range(1 - self.design.intercept, len(self.term_names) + 1),
        )
        scores = [f"{k + 1}," for k in range(count)] if count > 1 else [""]
        return [f"θ{k}{j}".translate(_SUBSCRIPTS) for k in scores for j in terms]

    @property
    def parameter_labels(self) -> list[str]:
        names = zip(self.symbols, self.parameter_names, strict=True)
        return [f"{symbol} {name}" for symbol, name in names]


@dataclass(frozen=True, eq=False)
class Dataset(ModelFrame):
    training: TrainingRows
    holdout: TrainingRows | None

    @property
    def baseline(self) -> Baseline:
        """What guessing predicts, in the target's own units."""
        if self.target.is_log:
            return float(np.exp(self.design.targets()).mean())
        return self.family.baseline(self.training)


def prepare(table: Table, settings: Settings, progress: Progress) -> Dataset:
    frame = model_frame(table, settings)
    held = frame.held_out
    with frame.design.blas():
        training = TrainingRows(frame.design, summarise(frame.design, progress))
        holdout = TrainingRows(held, summarise(held, progress)) if held else None
    if is_constant(training.summary.low[-1], training.summary.high[-1]):
        raise GdvizError(
            f"The target {frame.target.name} is constant in the rows used, so there is nothing "
            "to learn. Choose another target."
        )
    notes = list(frame.notes)
    with frame.design.blas():
        delta = frame.family.delta(settings.delta, training, progress)
    if settings.delta and not delta:
        notes.append("δ has no effect unless the task is huber.")
    frame = replace(frame, target=frame.target._replace(delta=delta), notes=tuple(notes))
    return Dataset(**vars(frame), training=training, holdout=holdout)


def model_frame(table: Table, settings: Settings) -> ModelFrame:
    if settings.edits and settings.edits.drawing:
        require_enough_points(table)
    if not table.rows:
        raise GdvizError(f"{table.name} has no rows of data.")
    target = choose_target(table, settings)
    notes = list(table.notes)
    if settings.target is None:
        notes.append(f"No target was given, so {target.name} is a guess. Choose one to be sure.")
    left_out: list[str] = []
    specs = read_specs(table, settings.terms)
    used = [name for spec in specs for name in spec.columns]
    features = choose_features(table, target.name, settings, left_out, used)
    check_references(table, settings)
    notes += left_out
    usable, held = _rows_with_target(target, settings, notes)
    drops, outside = settings.missing == "drop", dict[str, Mask]()

    while True:
        columns, only_in_formulas = with_their_columns(table, target.name, features, specs)
        with_blanks = [column for column in columns if column.kind != "category" and column.missing]
        incomplete = _incomplete(with_blanks, usable)
        complete = _both(usable, _not(incomplete) if drops else None)
        kept = _both(complete, ~np.any([*outside.values()], axis=0) if outside and drops else None)
        rows = _positions(_both(kept, _not(held)))
        _require_rows(table.rows if rows is None else len(rows), with_blanks, settings)
        described = learn_features(columns, rows, settings)
        constant = [c.name for c, spec in zip(columns, described, strict=True) if not spec]
        inputs, columns = [*filter(None, described)], [c for c in columns if c.name not in constant]
        predictors, flat = Predictors(()), specs
        if inputs:
            predictors, flat = learn_predictors(
                inputs, columns, specs, only_in_formulas, rows, settings
            )
        reasons = [
            f"Left out {name}: it is constant in the rows used."
            for name in dict.fromkeys([*constant, *(spec.text for spec in flat)])
        ]
        notes, left_out = notes + reasons, left_out + reasons
        features = [column for column in features if column.name not in constant]
        specs = [x for x in specs if x not in flat and x.plain_column not in constant]
        before, outside = outside, _outside_domains(predictors, columns, complete)
        # Rows that were dropped only for the sake of what is now left out come back.
        rows_change = any(c.name in constant for c in with_blanks) or (
            drops and before.keys() != outside.keys()
        )
        if not (flat or rows_change):
            break
    if not (predictors.features or predictors.chosen):
        advice = f"There is no usable feature to predict {target.name} from. Choose at least one."
        raise GdvizError(" ".join([advice, *left_out]))

    lacking = 0 if incomplete is None else int(incomplete.sum())
    if lacking:
        notes.append(_note_on_blanks(lacking, with_blanks, settings))
    notes += [_note_on_domain(name, int(mask.sum()), settings) for name, mask in outside.items()]
    notes += [_note_on_pooling(x) for x in inputs if isinstance(x, CategoryInput) and x.pooled]
    scores = family_of(target.task, target.classes).loss.score_count
    _require_room(predictors.count(settings.intercept, settings.degree), scores, table.rows)
    terms = predictors.terms(settings.intercept, settings.degree)
    design = predictors.design(columns, terms, target.values, settings.intercept, rows)
    held_out = None
    if held is not None:
        wanted = np.flatnonzero(held if kept is None else held & kept)
        notes.append(f"Held out {counted(len(wanted), 'row')} to test the model on.")
        held_out = _held_out(design, predictors, wanted, notes) if len(wanted) else None
    all_notes = tuple(notes), tuple(left_out)
    return ModelFrame(
        table, target, predictors, design, held_out, lacking, *all_notes, settings.limits
    )


def _outside_domains(
    predictors: Predictors, columns: Sequence[Column], usable: Mask | None
) -> dict[str, Mask]:
    """The rows for which a formula has no value, for each formula that has such rows."""
    if not predictors.chosen:
        return {}
    cells = predictors.design(columns, ()).cells()
    masks = {x.name: _both(x.outside(predictors.inputs, cells), usable) for x in predictors.chosen}
    return {name: mask for name, mask in masks.items() if mask is not None and mask.any()}


def _note_on_domain(name: str, count: int, settings: Settings) -> str:
    done = {
        "drop": "Such rows were dropped",
        "mean": "It was filled with its training mean",
        "fill": "It was filled with its training mean, and marked with a term",
    }
    return (
        f"{name} has no value in {counted(count, 'row')}, like a blank. {done[settings.missing]}."
    )


def _note_on_pooling(spec: CategoryInput) -> str:
    return (
        f"In {spec.name}, {len(spec.pooled):,} levels with fewer than {spec.least_rows:,} rows "
        f"share the term (other): {listed([*map(spec.level_name, spec.pooled)])}."
    )


def _note_on_blanks(count: int, with_blanks: Sequence[Column], settings: Settings) -> str:
    rows, names = counted(count, "row"), listed([column.name for column in with_blanks])
    if settings.missing == "drop":
        return f"Dropped {rows} with a missing value in {names}."
    marked = ", and marked them with a term for each" if settings.missing == "fill" else ""
    return f"Filled the blanks of {rows} with the training mean of {names}{marked}."


def _rows_with_target(
    target: Target, settings: Settings, notes: list[str]
) -> tuple[Mask | None, Mask | None]:
    """Those rows (None for all), and the ones among them to hold out (None for none)."""
    usable = ~np.isnan(target.values) if target.missing else None
    if target.missing:
        notes.append(f"Dropped {counted(target.missing, 'row')} with no {target.name}.")
    if not settings.holdout:
        return usable, None
    # The split ignores the features, so that models with different ones face the same test.
    candidates = np.arange(len(target.values)) if usable is None else np.flatnonzero(usable)
    count = max(round(settings.holdout * len(candidates)), 1)
    held = np.zeros(len(target.values), bool)
    held[np.random.default_rng(settings.seed).permutation(candidates)[:count]] = True
    return usable, held


def _incomplete(with_blanks: Sequence[Column], usable: Mask | None) -> Mask | None:
    if not with_blanks:
        return None
    blank = np.zeros(len(with_blanks[0].numbers), bool)
    for column in with_blanks:
        blank |= np.isnan(column.numbers)
    return _both(blank, usable)


def _require_rows(count: int, with_blanks: Sequence[Column], settings: Settings) -> None:
    if count >= 2:
        return
    remedy = "Hold out fewer." if settings.holdout else "Add more rows."
    if with_blanks and settings.missing == "drop":
        worst = sorted(with_blanks, key=lambda column: -column.missing)
        names = listed([column.name for column in worst], most=4)
        remedy = f"Fill the missing values, or leave out {names}."
    raise GdvizError(f"Training needs at least 2 rows, and {count} can be used. {remedy}")


def _require_room(terms: int, scores: int, rows: int) -> None:
    if terms > MAX_TERMS:
        count = f"{terms:,}" if terms < 10**15 else "over 10¹⁵"
        raise GdvizError(
            f"These features, terms and degree make {count} terms, and the limit is {MAX_TERMS:,}. "
            "Lower the degree, or use fewer features."
        )
    if terms * scores > MAX_TERMS:
        raise GdvizError(
            f"{scores} classes with {terms:,} terms each make {terms * scores:,} coefficients, and "
            f"the limit is {MAX_TERMS:,}. Use at most {MAX_TERMS // scores:,} terms."
        )
    needed = 80.0 * terms * scores * min(max(terms * scores, 4096), rows * scores)
    require_memory(needed, f"A model of {terms:,} terms", "Use fewer terms.")


def _held_out(design: Design, predictors: Predictors, rows: Indices, notes: list[str]) -> Design:
    """Every row counts, so a level that the training rows lack is scored at their average."""
    unseen = np.zeros(len(rows), bool)
    for spec, cells in zip(predictors.inputs, design.columns, strict=True):
        if isinstance(spec, CategoryInput):
            unseen |= spec.unknown(cells[rows])
    for term in predictors.chosen:
        unseen |= term.unseen(predictors.inputs, replace(design, rows=rows).cells())
    if unseen.any():
        notes.append(
            f"In {counted(int(unseen.sum()), 'held-out row')}, a level that no training row has "
            "is scored at the training average."
        )
    return replace(design.refitted() if unseen.any() else design, rows=rows)


def _both(first: Mask | None, second: Mask | None) -> Mask | None:
    """Masks of rows, where None stands for no restriction."""
    if first is None or second is None:
        return second if first is None else first
    return first & second


def _not(mask: Mask | None) -> Mask | None:
    return None if mask is None else ~mask


def _positions(mask: Mask | None) -> Indices | None:
    return None if mask is None or mask.all() else np.flatnonzero(mask)
