"""Which columns say most about the target, each taken alone, and a thumbnail of each."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gdviz.core.arrays import Indices, Mask, Vector
from gdviz.core.expressions.dates import DATE_PARTS
from gdviz.core.expressions.table_tokens import CALENDAR
from gdviz.core.rows.design import systematic_sample
from gdviz.modelling.data.columns import choose_target
from gdviz.modelling.data.dates import holds_dates
from gdviz.modelling.data.drawn_rows import drawn_rows
from gdviz.modelling.display.exploring.bars import Blocks
from gdviz.modelling.display.exploring.chart import RowChart
from gdviz.modelling.display.exploring.cloud import Cloud
from gdviz.modelling.display.exploring.composing import compose
from gdviz.modelling.display.exploring.variables import Variable, Variables, variable_of
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.support.words import listed
from gdviz.tables.kinds.columns import CONSTANT, IDENTIFIER
from gdviz.tables.table import Column

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 50_000, 2_000, 10_000_000
_MOST_BINS = 20
_THUMBNAIL_CELLS = 80


@dataclass(frozen=True, eq=False)
class Ranking:
    target: str
    strengths: dict[str, float]
    """By column, strongest first."""
    caption: str


class Thumbnail(NamedTuple):
    chart: RowChart
    drawn: Cloud | Blocks
    selected: Cloud | Blocks | None


def rank_columns(variables: Variables, progress: Progress) -> Ranking:
    table, target = variables.table, choose_target(variables.table, variables.settings)
    usable = np.flatnonzero(~np.isnan(target.values))
    most = int(np.clip(_MOST_CELLS // len(table.columns), _FEWEST_ROWS, _MOST_ROWS))
    rows = usable[systematic_sample(len(usable), most)]
    # The charts show the column itself, even where its logarithm is fitted.
    targets = np.exp(target.values[rows]) if target.is_log else target.values[rows]
    strengths, skipped = {}, []
    for index, column in enumerate(table.columns):
        progress("Ranking the columns", index / len(table.columns))
        if column.name == target.name:
            continue
        if variable := _if_telling(column):
            sampled = replace(variable, values=variable.values[rows])
            strengths[column.name] = strength(sampled, targets, len(target.classes or ()) > 2)
        else:
            skipped.append(column.name)
    sample = f", in {len(rows):,} rows" if len(rows) < len(usable) else ""
    caption = (
        f"Each percentage is the share of the variance of {target.name} that the column explains "
        f"alone, curves included (adjusted R²{sample})."
    )
    if (drawn := drawn_rows(table)) is not None:
        caption += f" The plots are of a sample of {drawn.sum():,} rows, for lack of memory."
    if skipped:
        caption += f" Not shown (text, identifiers, constant or blank): {listed(skipped, 4)}."
    return Ranking(target.name, dict(sorted(strengths.items(), key=lambda x: -x[1])), caption)


def strength(variable: Variable, targets: Vector, are_classes: bool) -> float:
    """Adjusted R² of the target's mean in each level or bin, or of a line if that is higher.

    A date may be grouped by its month, weekday or hour. Blanks are a group of their own.
    The variance of classes is that of their indicators.
    """
    values, blank = variable.values, np.isnan(variable.values)
    if variable.levels or blank.all():
        groups = np.where(blank, len(variable.levels), values).astype(np.intp)
    else:
        bins = int(np.clip(np.sqrt(len(values) / 2), 2, _MOST_BINS))
        ordered = np.sort(values[~blank])
        cuts = ordered[np.arange(1, bins) * len(ordered) // bins]
        # A value that fills a bin gets one to itself.
        cuts = np.unique([*cuts, *np.nextafter(cuts[1:][cuts[1:] == cuts[:-1]], np.inf)])
        groups = np.where(blank, len(cuts) + 1, np.searchsorted(cuts, values, "right"))
    with np.errstate(all="ignore"):
        found = [_between_groups(groups, targets, are_classes)]
        if variable.kind == "date":
            cycles = (np.nan_to_num(DATE_PARTS[part](values) + 1) for part in CALENDAR)
            found += [_between_groups(x.astype(np.intp), targets, are_classes) for x in cycles]
        if variable.kind != "label" and not are_classes and np.count_nonzero(~blank) > 2:
            filled = np.where(blank, values[~blank].mean(), values)
            found.append(_adjusted(np.corrcoef(filled, targets)[0, 1] ** 2, len(values), 2))
    return float(np.nan_to_num(found, posinf=0, neginf=0).max().clip(0, 1))


def thumbnail(variables: Variables, name: str, target: str, selected: Mask | None) -> Thumbnail:
    """Of the target against a column, or of the target alone."""
    across, up = (variable_of(variables.table.column(each)) for each in (name, target))
    chart = compose(
        across,
        None if name == target else up,
        kept=variables.kept,
        finest=_THUMBNAIL_CELLS,
        sample=drawn_rows(variables.table),
    )
    assert chart.rows
    chosen = None if selected is None else chart.rows.reduced(among=selected)
    return Thumbnail(replace(chart, rows=None, variables=()), chart.rows.whole, chosen)


def _if_telling(column: Column) -> Variable | None:
    if column.left_out in (IDENTIFIER, CONSTANT) or (
        column.kind == "text" and not holds_dates(column)
    ):
        return None
    try:
        return variable_of(column)
    except GdvizError:
        return None


def _between_groups(groups: Indices, targets: Vector, are_classes: bool) -> float:
    counts = np.bincount(groups)
    if are_classes:
        codes, classes = targets.astype(np.intp), int(targets.max()) + 1
        sums = np.bincount(groups * classes + codes, minlength=len(counts) * classes)
        sums, squares = sums.reshape(-1, classes), float(len(targets))
    else:
        centred = targets - targets.mean()
        sums, squares = np.bincount(groups, centred)[:, None], centred @ centred
    overall = np.square(sums.sum(axis=0)).sum() / len(targets)
    between = (np.square(sums).sum(axis=1) / counts.clip(1)).sum() - overall
    return _adjusted(between / (squares - overall), len(targets), np.count_nonzero(counts))


def _adjusted(r_squared: float, rows: int, parameters: int | np.integer) -> float:
    return float(1 - (1 - r_squared) * (rows - 1) / (rows - parameters)) if rows > parameters else 0
