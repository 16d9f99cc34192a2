"""The ways from a column to its terms. A line in `Input` puts one in fits, files and exports."""

from typing import get_args

from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.date import DateInput
from gdviz.modelling.features.number import NumberInput

Input = NumberInput | DateInput | CategoryInput
"""A column goes to the first that accepts it. A further one extends one of these."""

FEATURES: tuple[type[Input], ...] = get_args(Input)
