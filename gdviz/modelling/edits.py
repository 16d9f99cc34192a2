"""Changing some settings, and resetting those that only made sense before."""

from typing import Any

from gdviz.core.solvers import SOLVERS
from gdviz.modelling.data.dataset import ModelFrame
from gdviz.modelling.setting import Stage
from gdviz.modelling.settings import Settings

_NEWTON_STEPS = 200


def edited(old: Settings, changes: dict[str, Any], frame: ModelFrame | None) -> Settings:
    """`frame` is that of the old settings, if they had one."""
    new, resets = old.changed(**changes), dict[str, Any]()
    other_terms = not same_terms(old, new)
    if other_terms or new.scaling != old.scaling:
        resets |= {"start": None, "alpha_changes": ()}
    if old.penalties and other_terms:
        surviving = _surviving_terms(frame, new) if frame else set()
        resets["penalties"] = tuple(pair for pair in old.penalties if pair[0] in surviving)
    if new.generator != old.generator:
        resets["edits"] = None
    if new.target != old.target:
        resets |= {"after_selection": False, "task": "auto"}
        # A slider left at its end is no wish to see the next target's cost fall for ever.
        resets["lam"] = old.lam or None
    if (new.target, new.task) != (old.target, old.task):
        resets["delta"] = None
    resets["solver"] = able_solver(new.changed(**resets | changes))
    if changes.get("solver", resets["solver"]) != old.solver:
        resets["alpha"] = "auto"
    if "alpha" in resets | changes:
        resets["alpha_changes"] = ()
    return old.changed(**resets | changes)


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
    inputs = [spec.name for spec in frame.inputs]
    allowed = set(inputs if settings.features is None else settings.features) - {settings.target}
    return {
        name
        for name, term in zip(frame.term_names, frame.design.terms, strict=True)
        if len(term.inputs) <= settings.degree and all(inputs[i] in allowed for i in term.inputs)
    }
