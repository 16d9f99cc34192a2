"""Changing some settings, and resetting those that only made sense before."""

from contextlib import suppress
from typing import Any

from msgspec import structs

from gdviz.core.solvers import SOLVERS
from gdviz.modelling.data.columns import default_features
from gdviz.modelling.data.dataset import ModelFrame
from gdviz.modelling.data.specs import read_specs
from gdviz.modelling.families import FAMILIES
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.number import BLANK
from gdviz.modelling.improvement import Choices
from gdviz.modelling.setting import Stage
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError

_NEWTON_STEPS = 200
_OF_THE_VALUES = ("edits", "generator", "positive", "delta")


def edited(old: Settings, changes: dict[str, Any], frame: ModelFrame | None) -> Settings:
    """`frame` is that of the old settings, if they had one."""
    new, resets = old.changed(**changes), dict[str, Any]()
    other_terms = not same_terms(old, new)
    if other_terms or new.scaling != old.scaling:
        resets |= {"start": None, "alpha_changes": ()}
    if new.target != old.target and old.improvement:
        resets |= old.improvement.undoing(Choices.of(old))
    if old.terms and frame and new.target not in (old.target, None):
        resets["terms"] = without_column(frame, old.changed(**resets), new.target or "")["terms"]
    if new.generator != old.generator:
        resets |= {"edits": None, "exclude_rows": ()}
    if new.target != old.target:
        resets |= {"after_selection": False, "task": "auto"}
        # A slider left at its end is no wish to see the next target's cost fall for ever.
        resets["lam"] = resets.get("lam", old.lam) or None
    if (new.target, new.task, new.log_target) != (old.target, old.task, old.log_target):
        resets |= {"delta": None, "positive": None, "threshold": None}
    if new.positive != old.positive and old.threshold is not None:
        # The same boundary, seen from the other class.
        resets["threshold"] = round(1 - old.threshold, 12)
    alike = new.task == old.task or (new.task in FAMILIES and FAMILIES[new.task].allows_log_target)
    if new.target != old.target or not alike:
        resets |= {"log_target": False, "limits": None, "improvement": None}
    if other_terms and old.penalties and (frame or "penalties" not in changes):
        new = old.changed(**resets | changes)
        # A weight that comes with the change is meant for the new terms.
        gone = dict(old.penalties).keys() - _surviving_terms(old, new, frame)
        changes = changes | {"penalties": tuple(x for x in new.penalties if x[0] not in gone)}
    resets["solver"] = able_solver(new.changed(**resets | changes))
    if changes.get("solver", resets["solver"]) != old.solver:
        resets["alpha"] = "auto"
    if "alpha" in resets | changes:
        resets["alpha_changes"] = ()
    return old.changed(**resets | changes)


def without_column(frame: ModelFrame, settings: Settings, name: str) -> dict[str, Any]:
    """The change that takes a column out of the features, with every formula that reads it."""
    specs = read_specs(frame.table, settings.terms)
    curved = [spec.curved_column for spec in specs]
    features = (x.name for x in frame.inputs if x.name in (*frame.predictors.features, *curved))
    return {
        "features": tuple(feature for feature in features if feature != name),
        "terms": tuple(spec.text for spec in specs if name not in spec.columns),
    }


def has_kinks(settings: Settings) -> bool:
    return bool(settings.l1_ratio and settings.lam)


def able_solver(settings: Settings) -> str | None:
    """The solver, or the one most like it that suits the penalty."""
    if settings.solver not in SOLVERS:
        return settings.solver
    solver, kinks = SOLVERS[settings.solver], has_kinks(settings)
    if solver.is_exact:
        return settings.solver if solver.crosses_kinks == kinks else None
    if kinks and not solver.crosses_kinks:
        return "proximal"
    return settings.solver if settings.l1_ratio else solver.same_as or settings.solver


def same_terms(first: Settings, second: Settings) -> bool:
    """Whether they make the same dataset, but for its values, its positive class and δ."""
    like_second = first.changed(**{name: getattr(second, name) for name in _OF_THE_VALUES})
    return like_second.key(Stage.DATASET) == second.key(Stage.DATASET)


def generic(settings: Settings) -> Settings:
    """With an exact solver left unnamed: which one is exact depends on the target."""
    exact = settings.solver is not None and SOLVERS[settings.solver].is_exact
    return settings.changed(solver=None) if exact else settings


def solved_exactly(settings: Settings) -> Settings:
    steps = (
        settings.max_iter if settings.max_iter == "auto" else max(settings.max_iter, _NEWTON_STEPS)
    )
    return settings.changed(solver=None, start=None, alpha_changes=(), max_iter=steps)


def with_target_named(settings: Settings, target: str) -> Settings:
    """With the guess confirmed. It is the same model, so a search's errors still hold."""
    named, found = settings.changed(target=target), settings.improvement
    if found and found.checksum == settings.checksum:
        return named.changed(improvement=structs.replace(found, checksum=named.checksum))
    return named


def _surviving_terms(old: Settings, new: Settings, frame: ModelFrame | None) -> set[str]:
    """The names, of terms and of groups of them, that the new settings still have."""
    # Whole features and formulas go by name, since the frame may be a moment behind.
    whole = {name for name in (*(new.features or ()), *new.terms) if name != new.target}
    if frame is None:
        return whole
    if new.features is None:
        whole |= {c.name for c in default_features(frame.table, new.target or frame.target.name)}
    names, inputs = frame.predictors.names, frame.inputs
    with_own_terms: set[str | None] = set(whole)
    with suppress(GdvizError):
        with_own_terms -= {spec.curved_column for spec in read_specs(frame.table, new.terms)}
    if (new.reference, new.pool) != (old.reference, old.pool):
        with_own_terms -= {*new.terms, *(x.name for x in inputs if isinstance(x, CategoryInput))}
    if (new.where, new.exclude_rows) != (old.where, old.exclude_rows):
        # A level or a column may be left with no rows.
        return whole
    if (new.missing, new.holdout, new.seed) != (old.missing, old.holdout, old.seed):
        # The pieces of a curve are named by knots, which move with the rows.
        with_own_terms -= {*new.terms}
    return whole | {
        name
        for name, term in zip(frame.term_names, frame.design.terms, strict=True)
        if len(term.inputs) <= new.degree and all(names[i] in with_own_terms for i in term.inputs)
        if term.level != BLANK or new.missing == "fill"
    }
