"""The built-in lessons, as the tests read them."""

from functools import cache, cached_property

from gdviz.storage.built_in_lessons import LESSONS
from gdviz.storage.project_file import open_unpacked
from gdviz.support.progress import silent
from tests.lessons.by_hand import by_hand

SOLUTIONS = {
    "One parameter": [{"alpha": alpha} for alpha in (0.42, 0.5, 0.58)],
    "Two parameters and the contours": [{"alpha": alpha} for alpha in (0.6, 0.7, 0.85)],
    "Why scale": [{"scaling": "standard", "alpha": alpha} for alpha in (0.85, 1.0, 1.15)],
    "Choosing α": [{"alpha": alpha} for alpha in (0.72, 0.83, 0.86)],
    "Momentum": [{"momentum": beta} for beta in (0.73, 0.77, 0.8)],
    "CG and BFGS": [{"solver": solver} for solver in ("cg", "bfgs")],
    "Stochastic gradient descent": [{"alpha": alpha} for alpha in (0.02, 0.03, 0.05)],
    "Overfitting and λ": [{"lam": lam} for lam in (0.03, 0.1, 0.3)],
    "Bias and variance": [{"degree": degree} for degree in (3, 4, 5, 6)],
    "Logistic regression": [{"alpha": alpha} for alpha in (7.0, 8.0)],
    "Non-convex surfaces": [{"momentum": beta} for beta in (0.83, 0.9, 0.94)],
    "Robust fits": [{"delta": delta} for delta in (0.1, 0.5, 1.5)],
    "The lasso": [{"lam": lam} for lam in (15.6, 22.0, 35.0, 43.0)],
}
"""What passes each lesson's task. They lie far enough apart to be found with a slider."""


@cache
def project_of(title):
    return open_unpacked(LESSONS[title], silent)


class Trial:
    """Settings on a lesson's table: gdviz's run, and the same problem by hand."""

    def __init__(self, title, settings):
        self.title, self.settings = title, settings
        self.hand = by_hand(project_of(title).source.data, settings)

    @cached_property
    def run(self):
        return project_of(self.title).study.run(self.settings)

    @property
    def thetas(self):
        return self.run.steps.thetas

    @property
    def end(self):
        return self.thetas[-1]

    @property
    def costs(self):
        return self.hand.costs(self.thetas)

    @property
    def gaps(self):
        return self.costs - self.hand.cost(self.hand.optimum)

    @property
    def steps(self):
        assert self.run.outcome == "converged"
        return self.run.steps.last_iteration

    def but(self, **changes):
        return Trial(self.title, self.settings.changed(**changes))
