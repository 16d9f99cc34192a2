"""From a table to the rows and terms that are trained on, with a note for whatever is dropped."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gdviz.core.arrays import Indices
from gdviz.core.rows.design import Design
from gdviz.core.rows.summary import summarise
from gdviz.core.rows.terms import count_terms, expand
from gdviz.core.rows.training_rows import TrainingRows, is_constant
from gdviz.modelling.data.columns import Target, choose_features, choose_target
from gdviz.modelling.data.edited import require_enough_points
from gdviz.modelling.data.kept_rows import KeptRows, kept_rows
from gdviz.modelling.data.learning import Learnt, Rows, learn_terms, with_blanks
from gdviz.modelling.data.specs import read_specs, with_exact_references
from gdviz.modelling.families import Family, family_of
from gdviz.modelling.families.family import Baseline
from gdviz.modelling.families.readout import Readout
from gdviz.modelling.features import Input
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.number import BLANK
from gdviz.modelling.features.terms import Predictors
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.limits import MAX_TERMS, require_memory
from gdviz.support.progress import Progress
from gdviz.support.scratch import kept_like
from gdviz.support.words import counted, listed
from gdviz.tables.table import Column, Table

NO_TARGET = "No target was given"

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
    useless: frozenset[str]
    """The features and formulas that were asked for, and that these rows leave constant."""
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
        notes.append(f"{NO_TARGET}, so {target.name} is a guess. Choose one to be sure.")
    left_out: list[str] = []
    specs = read_specs(table, settings.terms)
    used = [name for spec in specs for name in spec.columns]
    features = choose_features(table, target.name, settings, left_out, used)
    settings = with_exact_references(table, target.name, settings)
    notes += left_out
    with_target = _rows_with_target(target, kept_rows(table, settings), settings, notes)
    learnt = learn_terms(table, target.name, features, specs, with_target, settings)
    predictors, rows = learnt.predictors, learnt.rows
    reasons = [f"Left out {name}: {reason}." for name, reason in learnt.left_out.items()]
    left_out += reasons
    if not predictors.size:
        advice = f"There is no usable feature to predict {target.name} from. Choose at least one."
        raise GdvizError(" ".join([advice, *left_out]))
    notes += [*reasons, *_notes_on(learnt, settings)]

    scores = family_of(target.task, target.classes).loss.score_count
    levels = predictors.levels(settings.intercept)
    _require_room(count_terms(levels, settings.degree), scores, table.rows)
    terms = expand(levels, settings.degree)
    if (training := rows.training) is not None:
        training = kept_like(target.values, training)
    design = predictors.design(learnt.columns, terms, target.values, settings.intercept, training)
    held_out = None
    if rows.held is not None:
        wanted = kept_like(target.values, np.flatnonzero(rows.among(rows.held)))
        notes.append(f"Held out {counted(len(wanted), 'row')} to test the model on.")
        held_out = _held_out(design, predictors, wanted, notes) if len(wanted) else None
    all_notes = tuple(map(str, notes)), tuple(left_out), frozenset(learnt.left_out)
    return ModelFrame(
        table, target, predictors, design, held_out, learnt.incomplete, *all_notes, settings.limits
    )


def _notes_on(learnt: Learnt, settings: Settings) -> Iterator[str]:
    if learnt.incomplete:
        yield _note_on_blanks(learnt.incomplete, with_blanks(learnt.columns), settings)
    for name, count in learnt.outside.items():
        yield _note_on_domain(name, count, settings)
    for spec in learnt.predictors.inputs:
        if isinstance(spec, CategoryInput) and spec.pooled:
            yield _note_on_pooling(spec)


def _note_on_domain(name: str, count: int, settings: Settings) -> str:
    done = {
        "drop": "Such rows were dropped; fill the missing values to keep them",
        "mean": "It was filled with its training mean",
        "fill": "It was filled with its training mean, and marked with a term",
    }
    return f"{name} has no value in {counted(count, 'row')}. {done[settings.missing]}."


def _note_on_pooling(spec: CategoryInput) -> str:
    return (
        f"In {spec.name}, {len(spec.pooled):,} levels with fewer than {spec.least_rows:,} rows "
        f"share the term (other): {listed([*map(spec.level_name, spec.pooled)])}."
    )


def _note_on_blanks(count: int, columns: Sequence[Column], settings: Settings) -> str:
    rows, names = counted(count, "row"), listed([column.name for column in columns])
    if settings.missing == "drop":
        return f"Dropped {rows} with a missing value in {names}."
    marked = ", and marked them with a term for each" if settings.missing == "fill" else ""
    return f"Filled the blanks of {rows} with the training mean of {names}{marked}."


def _rows_with_target(target: Target, kept: KeptRows, settings: Settings, notes: list[str]) -> Rows:
    usable = ~np.isnan(target.values) if target.column.missing else None
    notes += kept.notes
    if blank := target.column.missing - kept.left_out:
        notes.append(f"Dropped {counted(blank, 'row')} with no {target.name}.")
    if not settings.holdout:
        return Rows(len(target.values), usable, None)
    # The split ignores the features, so that models with different ones face the same test.
    candidates = np.arange(len(target.values)) if usable is None else np.flatnonzero(usable)
    count = max(round(settings.holdout * len(candidates)), 1)
    held = np.zeros(len(target.values), bool)
    held[np.random.default_rng(settings.seed).permutation(candidates)[:count]] = True
    return Rows(len(target.values), usable, held)


def _require_room(terms: int, scores: int, rows: int) -> None:
    if terms > MAX_TERMS:
        count = f"{terms:,}" if terms < 10**15 else "over 10¹⁵"
        raise GdvizError(
            f"These features, terms and degree make {count} terms, and the limit is {MAX_TERMS:,}. "
            "Lower the degree, or use fewer features or terms."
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
        if isinstance(spec, CategoryInput) and spec.name not in predictors.only_tested:
            unseen |= spec.unknown(cells[rows])
    for term in predictors.chosen:
        unseen |= term.unseen(predictors.inputs, replace(design, rows=rows).cells())
    if unseen.any():
        notes.append(
            f"In {counted(int(unseen.sum()), 'held-out row')}, a level that no training row has "
            "is scored at the training average."
        )
    return replace(design.refitted() if unseen.any() else design, rows=rows)
