"""What a solver is, and what it is given."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from gdviz.core.arrays import Matrix, Vector
from gdviz.core.cost import Cost
from gdviz.core.reference import Reference
from gdviz.core.solvers.directions import Recovery
from gdviz.core.solvers.rules import UPDATE, Move, Rule, State
from gdviz.core.solvers.schedules import SCHEDULES


class Report(Protocol):
    def __call__(self, theta: Vector | Matrix, evaluations: float, spent: float = 0.0) -> None:
        """Takes each new θ, which must not be changed afterwards, and the evaluations of ∇J so far.

        Rows of θs stand for steps of one evaluation each. `spent` is the seconds that went into
        this step before the run began. It raises when the run is over.
        """


class SolverOptions(NamedTuple):
    """Each is filled from the setting of the same name."""

    alpha: float = 0.0
    alpha_changes: tuple[tuple[int, float], ...] = ()
    """Pairs of an iteration and the α of the steps from it on."""
    schedule: str = "constant"
    max_iter: int = 10_000
    momentum: float = 0.9
    batch_size: int = 32
    decay: float = 0.0
    cosine_steps: int | None = None
    seed: int = 0

    @property
    def horizon(self) -> int:
        """The step that a schedule aims to end on."""
        return self.cosine_steps or self.max_iter

    def alpha_at(self, iteration: int) -> float:
        earlier = [change for change in self.alpha_changes if change[0] <= iteration]
        return max(earlier)[1] if earlier else self.alpha

    def share_at(self, iteration: float) -> float:
        """Of α, that the schedule leaves to the step from an iteration."""
        return SCHEDULES[self.schedule].share(iteration, self.decay, self.horizon)

    def step_size(self, iteration: int) -> float:
        """The α of the step from an iteration, under the schedule."""
        return self.alpha_at(iteration) * self.share_at(iteration)

    def step_sizes(self) -> Iterator[tuple[int, float]]:
        """Each step's number, from 1, and its α under the schedule."""
        alpha, changes, share = self.alpha, dict(self.alpha_changes), SCHEDULES[self.schedule].share
        for done in itertools.count():
            alpha = changes.get(done, alpha)
            yield done + 1, alpha * share(done, self.decay, self.horizon)


class Setup(NamedTuple):
    cost: Cost
    reference: Reference
    """For an automatic α, the exact solvers, and the small differences that a line search takes."""
    start: Vector
    options: SolverOptions

    def steepest(self, coasting: bool = False) -> float:
        return self.reference.steepest_from(self.start, coasting)


def follow(rule: Rule, setup: Setup) -> Iterator[tuple[int, Vector]]:
    """Each step's number and the θ that it reaches, without end."""
    cost, _, theta, options = setup
    move: Move = {}
    for number, alpha in options.step_sizes():
        move = rule(State(cost, theta, move, number, alpha, options.momentum))
        theta = theta + move[UPDATE]
        yield number, theta


def stepping(rule: Rule) -> Callable[[Setup, Report], None]:
    def minimise(setup: Setup, report: Report) -> None:
        for number, theta in follow(rule, setup):
            report(theta, number)

    return minimise


@dataclass(frozen=True)
class Solver:
    label: str
    formula: str
    minimise: Callable[[Setup, Report], None]
    """Steps on until `report` raises. It returns only if it can go no further."""
    latex: str = ""
    """The formula, to typeset."""
    rule: Rule | None = None
    """Its step, if that is a formula of the cost's derivatives and the step before."""
    definitions: str = ""
    """In LaTeX, of the quantities in the formula, where they would make it too long."""
    recover: Recovery | None = None
    """Otherwise, how to find the quantities that its formula names."""
    needs: type = Cost
    """The kind of cost."""
    crosses_kinks: bool = False
    """Whether it can do without a smooth cost."""
    same_as: str | None = None
    """The solver that it repeats on a smooth cost, where it is then not offered."""
    auto_alpha: Callable[[Setup], float] | None = None
    """None for a solver that has no α."""
    largest_alpha: Callable[[Setup], float] | None = None
    """Where the curvature gives a sharp limit."""
    options: tuple[str, ...] = ()
    """The fields of SolverOptions, besides α and its schedule, that it reads."""
    schedule: str = "constant"
    """Unless another is chosen."""
    is_exact: bool = False
    is_plain: bool = False
    """Whether its step is −α·∇J, so that the curvature predicts its whole path."""
    has_velocity: bool = False
    """Whether it adds β times its last step, so that the curvature predicts its path."""
    is_memoryless: bool = False
    """Whether its rule does not read the step before."""
    is_noisy: bool = False
    """Whether it ends on a noise floor and not at the optimum."""
    hovers: bool = False
    """Whether its steps stay about α long however small ∇J gets, so that α must shrink."""
    library: str | None = None
    """A module to import before the clock starts."""

    def can_solve(self, kind: type[Cost]) -> bool:
        return issubclass(kind, self.needs) and (kind.is_smooth or self.crosses_kinks)
