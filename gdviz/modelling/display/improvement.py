"""What is said above the steps of an improvement."""

from typing import NamedTuple

from gdviz.modelling.data.dataset import Dataset
from gdviz.modelling.families import FAMILIES
from gdviz.modelling.settings import Settings
from gdviz.support.words import counted, figure, listed
from gdviz.tables.kinds.columns import DATES

_METRICS = {key: name for family in FAMILIES.values() for key, name in family.metrics.items()}


class Heading(NamedTuple):
    errors: str
    """Empty unless they hold for the settings."""
    remark: str


def heading_of(settings: Settings, metric: str | None) -> Heading:
    """`metric` is the key of the error that the family is judged by, once that is known."""
    found, errors = settings.improvement, settings.nested_metrics
    assert found
    plain = dict(found.plain_metrics)
    if errors and metric in errors and metric in plain:
        name, new, old = _METRICS[metric], figure(errors[metric]), figure(plain[metric])
        change = errors[metric] / plain[metric] - 1 if plain[metric] else 0.0
        gain = f" ({change:+.0%})".replace("-", "−") if abs(change) >= 0.005 else ""
        return Heading(
            f"{name[0].upper()}{name[1:]} on new rows\nimproved: {new}{gain}\nplain ridge: {old}",
            f"Of {counted(found.cv_rows, 'row')}, each scored by a search that never saw it.",
        )
    if not found.finished:
        return Heading("", "Stopped early. This is the best that it had found.")
    if found.checksum != settings.checksum:
        return Heading("", "The model has changed since, so the search's errors no longer hold.")
    return Heading("", "" if errors else "The search was not tested on new rows.")


def remark_on_dates(settings: Settings, dataset: Dataset) -> str:
    """Choosing the features keeps the search from the dates that were not chosen."""
    assert settings.improvement
    used = dataset.predictors.names
    dates = [c.name for c in dataset.table.columns if c.left_out == DATES and c.name not in used]
    if not dates or settings.improvement.before.features is None:
        return ""
    return f"Tick {listed(dates, most=3)} and improve again, to try the dates too."
