"""What a model keeps of its training rows, to say how one row differs from the average."""

import msgspec
import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.rows.design import Design
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.date import DateInput
from gdviz.modelling.models.explaining.covariates import Covariates

_MOST_ROWS, _MOST_VALUES = 20_000, 24


class Marginal(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The distribution of one covariate, as a few values with their shares."""

    covariate: int
    values: tuple[float, ...]
    """For a category, the positions of its commonest levels."""
    shares: tuple[float, ...]


class Background(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    term_means: tuple[float, ...]
    """Of the terms as the weights multiply them."""
    marginals: tuple[Marginal, ...]
    """Of each covariate that is varied to find its share of a term."""

    @classmethod
    def of(cls, covariates: Covariates, design: Design, term_means: Vector) -> "Background":
        if shared := covariates.shared:
            design = covariates.design(design).subset(design.sample_positions(_MOST_ROWS))
        marginals = (_marginal(covariates, at, design.cells().values(at)) for at in shared)
        return cls(tuple(term_means.tolist()), tuple(marginals))

    def fits(self, covariates: Covariates) -> bool:
        """As it was read from a file."""
        if [each.covariate for each in self.marginals] != covariates.shared:
            return False
        for each in self.marginals:
            spec = covariates.specs[each.covariate]
            codes = range(len(spec.levels)) if isinstance(spec, CategoryInput) else each.values
            sized = 0 < len(each.values) == len(each.shares) <= _MOST_VALUES
            if not (sized and {*each.values} <= {*codes} and min(each.shares) > 0):
                return False
        return len(self.term_means) == len(covariates.terms)


def _marginal(covariates: Covariates, at: int, cells: Vector) -> Marginal:
    spec = covariates.specs[at]
    known = np.sort(cells[~np.isnan(cells)]) if np.isfinite(cells).any() else np.zeros(1)
    values, counts = np.unique(known, return_counts=True)
    if isinstance(spec, CategoryInput):
        commonest = np.sort(np.argsort(-counts, kind="stable")[:_MOST_VALUES])
        values, counts = values[commonest], counts[commonest]
    elif len(values) > _MOST_VALUES:
        # Means of equal parts keep the column's mean. A date must keep a real hour and weekday.
        parts, is_date = np.array_split(known, _MOST_VALUES), isinstance(spec, DateInput)
        values = np.array([part[len(part) // 2] if is_date else part.mean() for part in parts])
        counts = np.array([len(part) for part in parts])
    return Marginal(at, tuple(map(float, values)), tuple((counts / counts.sum()).tolist()))
