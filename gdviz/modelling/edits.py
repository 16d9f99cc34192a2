"""Changing some settings, and resetting those that only made sense before."""

from typing import Any

from gdviz.core.solvers import SOLVERS
from gdviz.modelling.data.dataset import ModelFrame
from gdviz.modelling.data.specs import read_specs
from gdviz.modelling.setting import Stage
from gdviz.modelling.settings import Settings

_NEWTON_STEPS = 200


def edited(old: Settings, changes: dict[str, Any], frame: ModelFrame | None) -> Settings:
    """`frame` is that of the old settings, if they had one."""
    new, resets = old.changed(**changes), dict[str, Any]()
    other_terms = not same_terms(old, new)
    if other_terms or new.scaling != old.scaling:
        resets |= {"start": None, "alpha_changes": ()}
    if old.terms and frame and new.target not in (old.target, None):
        resets["terms"] = without_column(frame, old, new.target or "")["terms"]
    if old.penalties and other_terms:
        surviving = _surviving_terms(frame, new.changed(**resets | changes)) if frame else set()
        resets["penalties"] = tuple(pair for pair in old.penalties if pair[0] in surviving)
    if new.generator != old.generator:
        resets["edits"] = None
    if new.target != old.target:
        resets |= {"after_selection": False, "task": "auto"}
        # A slider left at its end is no wish to see the next target's cost fall for ever.
        resets["lam"] = old.lam or None
    if (new.target, new.task) != (old.target, old.task):
        resets |= {"delta": None, "log_target": False, "limits": None, "improvement": None}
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
    """Whether they make the same dataset, but for the values of its rows and δ."""
    like_second = first.changed(edits=second.edits, generator=second.generator, delta=second.delta)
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


def _surviving_terms(frame: ModelFrame, settings: Settings) -> set[str]:
    """The names, of terms and of groups of them, that other settings still have."""
    names, features = frame.predictors.names, settings.features
    allowed = {*(frame.predictors.features if features is None else features), *settings.terms}
    allowed -= {settings.target}
    firsts = {name: frame.design.terms[group[0]] for name, group in frame.term_groups.items()}
    curved = {*frame.predictors.only_in_formulas} & {*(features or ())}
    return curved | {
        name
        for name, term in firsts.items()
        if len(term.inputs) <= settings.degree and all(names[i] in allowed for i in term.inputs)
    }
