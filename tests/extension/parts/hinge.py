"""A further feature: the column `bent` also gets a hinge at its training median."""

import numpy as np
from msgspec.structs import replace

from gdviz.core.expressions import Number, apply
from gdviz.modelling.features.number import NumberInput


class HingeInput(NumberInput, frozen=True, tag="hinge"):
    knot: float = 0.0

    @classmethod
    def accepts(cls, column):
        return column.name == "bent"

    @classmethod
    def learn(cls, columns, rows, settings):
        (feature,), every = super().learn(columns, rows, settings), slice(None)
        return [feature.refitted(columns[0].numbers, every if rows is None else rows)]

    def term_levels(self, keep_baseline):
        return None, 1

    def term_name(self, level, escape=str):
        return escape(self.name if level is None else f"hinge({self.name})")

    def expressions(self, column):
        return {None: Number(column), 1: apply("maximum", Number(column) - self.knot, 0)}

    def refitted(self, column, rows):
        return replace(self, knot=float(np.median(column[rows])))

    def applies_what_it_learnt(self, column, rows):
        return True
