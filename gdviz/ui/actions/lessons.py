"""Lessons: an example, the real controls set up for it, and a few things to try."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gdviz.modelling.projects.project import Views
from gdviz.modelling.settings import Settings
from gdviz.ui.actions.comparing import climb_ladder, race_solvers
from gdviz.ui.state.workspace import Workspace

Try = Callable[[Workspace], None]


class Lesson(NamedTuple):
    example: str
    settings: Settings
    views: Views
    text: str
    tries: Mapping[str, Try]


def _train_with(**changes: Any) -> Try:
    def act(workspace: Workspace) -> None:
        workspace.editor.change(**changes)
        workspace.controls.train()

    return act


_SLOPES = Views(equal_axes=True, fit=False)

LESSONS = {
    "Why scale": Lesson(
        "houses",
        Settings(solver="gd", scaling="none"),
        Views(fit=False),
        "Area runs to hundreds and bedrooms to six, so the cost is a narrow valley. A step small "
        "enough for its walls barely moves along its floor.",
        {
            "Standardize": _train_with(scaling="standard"),
            "See all four": lambda workspace: workspace.display.show(tab="Scalings"),
        },
    ),
    "Choosing α": Lesson(
        "houses",
        Settings(solver="gd", alpha=0.003),
        _SLOPES,
        "This α is safe but slow. Drag the α slider to the right and watch the steps grow, or "
        "try a ladder of values, each about three times the last.",
        {"Try α = 0.3": _train_with(alpha=0.3), "Climb the ladder": climb_ladder},
    ),
    "Oscillation and divergence": Lesson(
        "correlated",
        Settings(solver="gd", alpha=0.95),
        _SLOPES,
        "Each step overshoots the valley's floor, so the path zigzags. Past α = 2/L, where L is "
        "the largest curvature, each one lands higher than the last.",
        {"α = 0.4": _train_with(alpha=0.4), "α = 1.05": _train_with(alpha=1.05)},
    ),
    "Beyond gradient descent": Lesson(
        "correlated",
        Settings(solver="gd"),
        _SLOPES,
        "Correlated features make a valley that no scaling cures. Momentum gathers speed along "
        "it, and CG and BFGS learn its shape in a few steps.",
        {
            "Momentum": _train_with(solver="momentum"),
            "BFGS": _train_with(solver="bfgs"),
            "Race them all": race_solvers,
        },
    ),
    "Overfitting and λ": Lesson(
        "curve",
        Settings(degree=12),
        Views(tab="Overfitting"),
        "Degree 12 chases the noise in 24 points: training error is low, and validation error is "
        "high. Cure it with a penalty, or with fewer terms.",
        {
            "Penalise": _train_with(degree=12, lam="auto"),
            "Degree 3": _train_with(degree=3, lam=0.0),
            "Overfit": _train_with(degree=12, lam=0.0),
        },
    ),
}
