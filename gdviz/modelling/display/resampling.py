"""Bias and variance: the same model, fitted to fresh samples of a generator."""

from dataclasses import dataclass

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.modelling.data.generated import sample_table, true_values
from gdviz.modelling.runs.errors import readout_of
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress, portion
from gdviz.tables.table import Column

SAMPLES = 50

_POINTS = 160


@dataclass(frozen=True, eq=False)
class Resampled:
    xs: Vector
    """The middles of equal stretches of the generator's range, which the numbers are means over."""
    truth: Vector
    fits: Matrix
    """A row for each sample, in the target's own units."""

    @property
    def squared_bias(self) -> float:
        return float(np.mean((self.fits.mean(axis=0) - self.truth) ** 2))

    @property
    def variance(self) -> float:
        return float(self.fits.var(axis=0).mean())


def resample(settings: Settings, lam: float, progress: Progress) -> Resampled:
    """The exact optimum on each sample, which has none of the edits."""
    generator = settings.generator
    assert generator
    xs = np.linspace(generator.low, generator.high, 2 * _POINTS + 1)[1::2]
    xs = xs[~np.isnan(true_values(generator, xs))]
    column, fits = Column("x", "number", 0, numbers=xs), []
    settings = settings.changed(generator=None, edits=None, lam=lam)
    for sample in range(SAMPLES):
        progress("Resampling", sample / SAMPLES)
        study = Study(sample_table(generator, sample + 1))
        problem = study.problem(settings, portion(progress, "Resampling", sample, SAMPLES))
        dataset, weights = problem.dataset, problem.reference.optimum.weights
        design = dataset.predictors.design([column], dataset.design.terms)
        with np.errstate(all="ignore"):
            fits.append(
                readout_of(dataset, dataset.design, weights).formula(design.scores(weights))
            )
    # Outside a term's domain there is no fit.
    if not (known := np.isfinite(fits).all(axis=0)).any():
        raise GdvizError("There is no x at which every sample's fit has a value.")
    return Resampled(xs[known], true_values(generator, xs[known]), np.array(fits)[:, known])
