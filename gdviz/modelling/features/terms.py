"""From columns and their features to terms: one path for training, prediction and the fit plot."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gdviz.core.arrays import Indices, Vector
from gdviz.core.expressions.table_formulas import quoted_name
from gdviz.core.rows.design import Basis, Design
from gdviz.core.rows.terms import Levels, Term, count_terms, expand
from gdviz.modelling.features import FEATURES, Input, factors
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.chosen import ChosenTerm, Spec
from gdviz.modelling.features.formulas import columns_of
from gdviz.modelling.features.number import BLANK, NumberInput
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


@dataclass(frozen=True)
class Predictors:
    """What a model's terms are made from. `Term.inputs` counts the inputs, then the formulas."""

    inputs: tuple[Input, ...]
    chosen: tuple[ChosenTerm, ...] = ()
    only_in_formulas: tuple[str, ...] = ()
    """The inputs with no term of their own, unless it marks their blanks."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(each.name for each in (*self.inputs, *self.chosen))

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(spec.name for spec in self.inputs if spec.name not in self.only_in_formulas)

    @cached_property
    def only_tested(self) -> set[str]:
        """The categories that only tests such as `town=North` read. An unseen level fails those."""
        whole = (x for term in self.chosen for x in term.factors if isinstance(x, factors.Levels))
        categories = {spec.name for spec in self.inputs if isinstance(spec, CategoryInput)}
        return categories - {*self.features, *(x.category(self.inputs) for x in whole)}

    @property
    def specs(self) -> list[str]:
        """The formulas, with any feature that keeps its line beside a curve in it."""
        columns = columns_of(self.inputs) if self.chosen else {}
        curved = {Spec.parse(term.name, columns).curved_column for term in self.chosen}
        lines = [quoted_name(name) for name in self.features if name in curved]
        return [*(term.name for term in self.chosen), *lines]

    @property
    def size(self) -> int:
        """The number of features and formulas."""
        return len(self.names) - len(self.only_in_formulas)

    def only(self, names: Sequence[str]) -> dict[str, Any]:
        """The change to the settings that keeps some of its features and formulas."""
        features = self.features
        return {
            "features": tuple(name for name in names if name in features),
            "terms": tuple(name for name in names if name not in features),
        }

    def levels(self, intercept: bool) -> list[Levels]:
        """The intercept stands for the baselines. Without one, the first category keeps its own."""
        levels: list[Levels] = []
        for spec in self.inputs:
            if spec.name in self.only_in_formulas:
                levels.append([BLANK] if isinstance(spec, NumberInput) and spec.marked else [])
                continue
            levels.append(spec.term_levels(keep_baseline=not intercept))
            intercept = intercept or levels[-1] != spec.term_levels(keep_baseline=False)
        return [*levels, *(range(term.count) for term in self.chosen)]

    def count(self, intercept: bool, degree: int) -> int:
        return count_terms(self.levels(intercept), degree)

    def terms(self, intercept: bool, degree: int) -> tuple[Term, ...]:
        return expand(self.levels(intercept), degree)

    def design(
        self,
        columns: Sequence[Column],
        terms: tuple[Term, ...],
        target: Vector | None = None,
        intercept: bool = True,
        rows: Indices | None = None,
    ) -> Design:
        """`columns` has one for each input."""
        pairs = zip(self.inputs, columns, strict=True)
        cells, features = zip(*(spec.bind(column) for spec, column in pairs), strict=True)
        if target is None:
            target = np.broadcast_to(0.0, len(cells[0]))
        return Design(cells, Basis(features, terms, self.chosen), target, intercept, rows)

    def term_names(self, terms: Sequence[Term]) -> tuple[str, ...]:
        """`area`, `area^2`, `area*bedrooms`, `town=North`. A column's own name wins a clash."""
        inputs, of_formulas = self.inputs, [term.term_names() for term in self.chosen]
        taken = {inputs[i[0]].name for i, level in terms if level is None}
        names = []
        for sources, level in terms:
            if len(sources) > 1:
                powers = Counter(sources).items()
                name = "*".join(inputs[i].name + (f"^{p}" if p > 1 else "") for i, p in powers)
            elif sources[0] < len(inputs):
                name = inputs[sources[0]].term_name(level)
            else:
                name = of_formulas[sources[0] - len(inputs)][level or 0]
            while name in taken and (len(sources) > 1 or level is not None):
                name = f"({name})"
            taken.add(name)
            names.append(name)
        return tuple(names)
