"""One solver's attempt at one problem."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.cost import CompositeCost, Cost
from gdviz.core.costs.regression import RegressionCost
from gdviz.core.exact.regression import RegressionReference
from gdviz.core.reference import Reference
from gdviz.core.solvers import SOLVERS, exact_solver, solvers_for
from gdviz.core.solvers.descent import GRADIENT_DESCENT
from gdviz.core.solvers.schedules import SCHEDULES
from gdviz.core.solvers.solver import Setup, Solver, SolverOptions
from gdviz.core.training.loop import Outcome, train
from gdviz.core.training.trace import Steps, Trace
from gdviz.modelling.data.columns import require_two_classes
from gdviz.modelling.runs.objective import Objective
from gdviz.modelling.runs.problem import Problem
from gdviz.modelling.settings import USUAL_STEPS, Settings
from gdviz.support.errors import Cancelled, GdvizError
from gdviz.support.progress import Progress, silent

# A few seconds of descent.
_MOST_AUTOMATIC_STEPS, _MOST_CELLS = 500_000, 1e10


@dataclass(eq=False)
class Run:
    """While one thread trains it, others may read it."""

    settings: Settings
    problem: Objective
    solver_name: str
    options: SolverOptions
    start: Vector
    trace: Trace = field(repr=False)
    outcome: Outcome | None = None
    """None until it has ended."""

    @classmethod
    def plan(cls, problem: Objective, settings: Settings) -> Self:
        """A run that is ready to train, with every automatic choice made."""
        cost = problem.cost
        name = settings.solver or exact_solver(type(cost))
        solver = SOLVERS[name]
        if not solver.can_solve(type(cost)):
            other_task = ", or the task linear" if isinstance(problem, Problem) else ""
            why = ""
            if not cost.is_smooth:
                why, other_task = ", as its L1 penalty gives it kinks", ", or an L1 ratio of 0"
            raise GdvizError(
                f"The solver {name} ({solver.label}) cannot solve this cost{why}. Use one of "
                f"{', '.join(solvers_for(type(cost)))}{other_task}."
            )
        start = problem.usual_start if settings.start is None else np.array(settings.start, float)
        if len(start) != cost.size:
            raise GdvizError(
                f"The start has {len(start)} numbers. Give {cost.size}, one for each θ."
            )
        given = {option: getattr(settings, option) for option in SolverOptions._fields}
        options = SolverOptions(**given)._replace(alpha=0.0, schedule=solver.schedule)
        with problem.blas():
            if settings.max_iter == "auto":
                options = options._replace(max_iter=_ample_limit(problem, solver, settings))
            if solver.auto_alpha:
                alpha = settings.alpha
                if alpha == "auto":
                    alpha = rounded(
                        solver.auto_alpha(Setup(cost, problem.reference, start, options))
                    )
                schedule = settings.schedule or solver.schedule
                options = options._replace(alpha=float(alpha), schedule=schedule)
        return cls(settings, problem, name, options, start, Trace(cost.size))

    @property
    def cost(self) -> Cost:
        return self.problem.cost

    @property
    def reference(self) -> Reference:
        return self.problem.reference

    @property
    def setup(self) -> Setup:
        return Setup(self.cost, self.reference, self.start, self.options)

    @property
    def solver(self) -> Solver:
        return SOLVERS[self.solver_name]

    @property
    def is_plain(self) -> bool:
        """Whether each step is −α·∇J, so that the curvature predicts the whole path."""
        return self.solver.is_plain and self.options.schedule == "constant"

    @property
    def formula(self) -> str:
        return self.solver.formula.replace("α", SCHEDULES[self.options.schedule].formula)

    @property
    def steps(self) -> Steps:
        return self.trace.steps

    @property
    def alpha(self) -> float | None:
        """The α of the first step, for a solver that has one."""
        return self.options.alpha if self.solver.auto_alpha else None

    @property
    def largest_alpha(self) -> float | None:
        limit = self.solver.largest_alpha
        largest = limit(self.setup) if limit else math.inf
        return largest if largest < math.inf else None

    @property
    def final_cost(self) -> float:
        return self.reference.optimum.value + float(self.steps.gaps[-1])

    def train(self, progress: Progress = silent) -> Self:
        """If it is cancelled, it keeps its steps and has the outcome `stopped`."""
        try:
            self.outcome = self._train(self.setup, progress)
        except Cancelled:
            self.outcome = "stopped"
            raise
        return self

    def at_start(self, progress: Progress = silent) -> Self:
        """With only its start recorded."""
        self._train(self.setup._replace(options=self.options._replace(max_iter=0)), progress)
        self.outcome = "stopped"
        return self

    def with_steps(self, steps: Steps, outcome: Outcome) -> Self:
        """The same run with another record: a stored one, or its own cut short."""
        trace = Trace(self.cost.size)
        trace.steps = steps
        return replace(self, trace=trace, outcome=outcome)

    @property
    def has_holdout(self) -> bool:
        return False

    def holdout_errors(self, thetas: Matrix) -> Vector:
        """The mean loss of each θ on the held-out rows, or NaN if there are none."""
        return np.full(len(thetas), np.nan)

    def _train(self, setup: Setup, progress: Progress) -> Outcome:
        with self.problem.blas():
            return train(self.solver, setup, self.trace, progress, self.holdout_errors)


@dataclass(eq=False)
class FitRun(Run):
    """A run that fits a model to a table."""

    problem: Problem

    @classmethod
    def plan(cls, problem: Objective, settings: Settings) -> Self:
        assert isinstance(problem, Problem)
        if settings.threshold is not None:
            require_two_classes(problem.dataset.target, "A threshold")
        return super().plan(problem, settings)

    @property
    def cost(self) -> RegressionCost:
        return self.problem.cost

    @property
    def reference(self) -> RegressionReference:
        return self.problem.reference

    @property
    def has_holdout(self) -> bool:
        return self.problem.dataset.holdout is not None

    def holdout_errors(self, thetas: Matrix) -> Vector:
        if (held := self.problem.dataset.holdout) is None:
            return super().holdout_errors(thetas)
        return self.cost.mean_losses(held, self.reference.weights(thetas), silent)


def as_fit(run: Run | None) -> FitRun | None:
    return run if isinstance(run, FitRun) else None


def _ample_limit(problem: Objective, solver: Solver, settings: Settings) -> int:
    """The usual limit, raised to what descent needs at its defaults if that is quickly done."""
    cost, auto_alpha = problem.cost, GRADIENT_DESCENT.auto_alpha
    # Kinks only take directions out of play, so the smooth part is the slowest case.
    cost = cost.smooth if isinstance(cost, CompositeCost) else cost
    most = min(_MOST_AUTOMATIC_STEPS, _MOST_CELLS / cost.size**2)
    usual = settings.scaling == Settings().scaling and solver.auto_alpha and not solver.is_noisy
    if not (usual and auto_alpha and cost.is_quadratic and most > USUAL_STEPS):
        return USUAL_STEPS
    setup = Setup(cost, problem.reference, problem.usual_start, SolverOptions())
    needed = 1.05 * problem.reference.steps_needed(rounded(auto_alpha(setup)), setup.start)
    return math.ceil(needed / USUAL_STEPS) * USUAL_STEPS if needed <= most else USUAL_STEPS


def rounded(value: float) -> float:
    """To three significant digits, so that the α that is shown is the α that is used."""
    return float(f"{value:.3g}")
