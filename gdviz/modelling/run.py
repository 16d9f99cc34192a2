"""One solver's attempt at one problem."""

from dataclasses import dataclass, field, replace

import numpy as np

from gdviz.core.arrays import Vector
from gdviz.core.objectives.base import Objective
from gdviz.core.solvers import SOLVERS, exact_solver
from gdviz.core.solvers.solver import Solver, SolverOptions
from gdviz.core.training.loop import Outcome, train
from gdviz.core.training.trace import Steps, Trace
from gdviz.modelling.problem import Problem
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress, silent


@dataclass(eq=False)
class Run:
    """While one thread trains it, others may read it."""

    settings: Settings
    problem: Problem
    solver_name: str
    options: SolverOptions
    start: Vector
    trace: Trace = field(repr=False)
    outcome: Outcome | None = None
    """None until it has ended."""

    @classmethod
    def plan(cls, problem: Problem, settings: Settings) -> "Run":
        """A run that is ready to train, with every automatic choice made."""
        objective, task = problem.objective, problem.dataset.target.task
        name = settings.solver or exact_solver(task)
        if name == "normal" and task == "logistic":
            raise GdvizError(
                "The normal equation solves linear regression only, and this target has two "
                "classes. Use the solver newton, or the task linear."
            )
        start = np.zeros(objective.size) if settings.start is None else np.array(settings.start)
        if len(start) != objective.size:
            raise GdvizError(
                f"The start has {len(start)} numbers. Give {objective.size}, one for each θ."
            )
        options = SolverOptions(
            0.0,
            settings.alpha_changes,
            settings.momentum,
            settings.batch_size,
            settings.decay,
            settings.seed,
        )
        if auto_alpha := SOLVERS[name].auto_alpha:
            auto = settings.alpha == "auto"
            with problem.dataset.design.blas():
                alpha = rounded(auto_alpha(objective, options)) if auto else float(settings.alpha)
            options = options._replace(alpha=alpha)
        return cls(settings, problem, name, options, start, Trace(objective.size))

    @property
    def objective(self) -> Objective:
        return self.problem.objective

    @property
    def solver(self) -> Solver:
        return SOLVERS[self.solver_name]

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
        return limit(self.objective, self.options) if limit else None

    @property
    def cost(self) -> float:
        return self.objective.optimum.cost + float(self.steps.gaps[-1])

    def train(self, progress: Progress = silent) -> "Run":
        held = self.problem.dataset.holdout
        self.outcome = train(
            self.objective,
            self.solver,
            self.options,
            self.start,
            self.settings.max_iter,
            self.trace,
            progress,
            self.objective.errors_on(held, progress) if held else None,
        )
        return self

    def with_steps(self, steps: Steps, outcome: Outcome) -> "Run":
        """The same run with another record: a stored one, or its own cut short."""
        trace = Trace(self.objective.size)
        trace.steps = steps
        return replace(self, trace=trace, outcome=outcome)


def rounded(value: float) -> float:
    """To three significant digits, so that the α that is shown is the α that is used."""
    return float(f"{value:.3g}")
