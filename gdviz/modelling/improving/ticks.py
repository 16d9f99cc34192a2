"""Taking one step of an improvement out of the settings, and putting it back."""

from typing import Any

from gdviz.core.expressions.table_tokens import MISSING_LEVEL
from gdviz.modelling.improvement import Step
from gdviz.modelling.settings import Settings

_DECIDED = {
    "fill": ("missing",),
    "penalty": ("lam", "scaling"),
    "log": ("log_target",),
    "limits": ("limits",),
}


def is_ticked(step: Step, settings: Settings) -> bool:
    assert settings.improvement
    if step.kind == "term":
        return step.subject in settings.terms
    if step.kind == "leak":
        return settings.features is not None and step.subject not in settings.features
    found = settings.improvement.found.changes(*_DECIDED[step.kind])
    return all(getattr(settings, name) == value for name, value in found.items())


def ticking(step: Step, on: bool, settings: Settings) -> dict[str, Any]:
    """The changes to the settings."""
    assert settings.improvement
    before, found = settings.improvement.before, settings.improvement.found
    if step.kind == "term":
        terms = _with(settings.terms, step.subject, on, found.terms)
        changes: dict[str, Any] = {"terms": terms}
    elif step.kind == "leak":
        changes = {"features": _with(settings.features or (), step.subject, not on, found.features)}
    else:
        changes = (found if on else before).changes(*_DECIDED[step.kind])
    new = settings.changed(**changes)
    if step.kind == "penalty" and not on:
        return changes | {"penalties": ()}
    # Another λ resizes the search's weights, but without them the user has a penalty of their own.
    if new.scaling != found.scaling or not (settings.penalties or new.lam == found.lam):
        return changes
    weights = dict(found.penalties) | dict(settings.penalties)
    gone = {*found.terms, *settings.terms} - {*new.terms}
    if new.missing != "fill":
        gone |= {name for name in weights if name.endswith(f"={MISSING_LEVEL}")}
    if new.features is not None:
        gone |= {*(found.features or ()), *(settings.features or ())} - {*new.features}
    return changes | {"penalties": tuple(pair for pair in weights.items() if pair[0] not in gone)}


def _with(
    names: tuple[str, ...], name: str, present: bool, order: tuple[str, ...] | None
) -> tuple[str, ...]:
    """Those that the search had come in its order, so that ticking again restores them exactly."""
    kept = [*(each for each in names if each != name), *([name] if present else [])]
    return tuple(dict.fromkeys([*(each for each in order or () if each in kept), *kept]))
