"""`gdviz.fit`."""

import os
from typing import Any

from gdviz.modelling.keywords import from_keywords
from gdviz.modelling.models.fitted import model_of
from gdviz.modelling.models.model import Model
from gdviz.modelling.runs.run import FitRun
from gdviz.modelling.settings import SETTINGS, Settings
from gdviz.modelling.study import Study
from gdviz.support.errors import GdvizError
from gdviz.tables.frames import from_data
from gdviz.tables.options import ReadOptions


def fit(
    data: object, target: str | None = None, *, validate: bool = False, **options: Any
) -> Model:
    """Fit a model to a file, a polars or pandas DataFrame, or a mapping of names to arrays.

    Rows: where, exclude_rows, missing, holdout.
    Terms: features, terms, reference, pool, degree, intercept.
    Target: task, positive, log_target, limits.
    Searches: improve, select, after_selection.
    Cost: delta (δ), scaling, lam (λ), l1_ratio, penalties, folds.
    Training: solver, alpha, alpha_changes, schedule, start, max_iter, momentum, batch_size, decay,
    cosine_steps, seed.
    The model: threshold, robust_errors.
    Reading: encoding, separator, header_row, decimal, missing_values, keep_values, kinds, sheet,
    rename.

    They mean what `gdviz fit --help` says. `validate` fills the model's `cv_metrics` and lets it
    give intervals, which takes a fit for each fold. Bad input raises `GdvizError`. A run that does
    not converge is returned: check its `outcome`.
    """
    return model_of(run_of(data, target, validate, options, "gdviz.fit"), validate=validate)


def run_of(
    data: object, target: str | None, validate: bool, options: dict[str, Any], function: str
) -> FitRun:
    settings, read_options = from_options(options, function, target)
    if isinstance(data, str | os.PathLike):
        from gdviz.tables.reading import read_table

        table = read_table(data, read_options)
    else:
        table = from_data(data, read_options)
    return Study(table).fit_or_improve(settings, validate)


def from_options(
    options: dict[str, Any], function: str, target: str | None = None
) -> tuple[Settings, ReadOptions]:
    """The keywords of `fit`, checked. Errors name the `function` that was given them."""
    options = options | {"target": None if target is None else str(target)}
    if options.pop("no_intercept", False):
        options["intercept"] = False
    for name, setting in SETTINGS.items():
        if name in options and not setting.is_option:
            raise GdvizError(f"Bad option: there is none called `{name}`. See help({function}).")
    reading = {name: options.pop(name) for name in ReadOptions.__struct_fields__ if name in options}
    settings = from_keywords(Settings, options, function).checked()
    return settings, from_keywords(ReadOptions, reading, function)
