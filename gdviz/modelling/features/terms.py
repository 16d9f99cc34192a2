"""From columns and their features to terms: one path for training, prediction and the fit plot."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from gdviz.core.arrays import Indices, Vector
from gdviz.core.rows.design import Basis, Design
from gdviz.core.rows.terms import Levels, Term
from gdviz.modelling.features import FEATURES, Input
from gdviz.modelling.settings import Settings
from gdviz.tables.table import Column


def learn_features(
    columns: Sequence[Column], rows: Indices | None, settings: Settings
) -> list[Input | None]:
    """Each column's feature, or None if it is constant in these rows."""
    learnt: dict[Column, Input | None] = {}
    for kind in FEATURES:
        if accepted := [c for c in columns if c not in learnt and kind.accepts(c)]:
            learnt.update(zip(accepted, kind.learn(accepted, rows, settings), strict=True))
    return [learnt[column] for column in columns]


def term_levels(inputs: Sequence[Input], intercept: bool) -> list[Levels]:
    """The intercept stands for the baselines. Without one, the first category keeps its own."""
    levels, has_constant = [], intercept
    for spec in inputs:
        levels.append(spec.term_levels(keep_baseline=not has_constant))
        has_constant = has_constant or levels[-1] != spec.term_levels(keep_baseline=False)
    return levels


def build_design(
    inputs: Sequence[Input],
    columns: Sequence[Column],
    terms: tuple[Term, ...],
    target: Vector | None = None,
    intercept: bool = True,
    rows: Indices | None = None,
) -> Design:
    cells, features = zip(*(s.bind(c) for s, c in zip(inputs, columns, strict=True)), strict=True)
    if target is None:
        target = np.broadcast_to(0.0, len(cells[0]))
    return Design(cells, Basis(features, terms), target, intercept, rows)


def name_terms(inputs: Sequence[Input], terms: Sequence[Term]) -> tuple[str, ...]:
    """`area`, `area^2`, `area*bedrooms`, `town=North`. A column's own name always wins a clash."""
    taken = {inputs[i[0]].name for i, level in terms if level is None}
    names = []
    for sources, level in terms:
        if len(sources) > 1:
            powers = Counter(sources).items()
            name = "*".join(inputs[i].name + (f"^{p}" if p > 1 else "") for i, p in powers)
        else:
            name = inputs[sources[0]].term_name(level)
        while name in taken and (len(sources) > 1 or level is not None):
            name = f"({name})"
        taken.add(name)
        names.append(name)
    return tuple(names)
