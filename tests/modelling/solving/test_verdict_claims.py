"""Each claim that a verdict, a band or a comparison makes holds of the recorded steps."""

import re
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

from gdviz.core.solvers import SOLVERS
from gdviz.modelling.advice.comparisons import alpha_ladder, solver_race
from gdviz.modelling.advice.judging import judgements
from gdviz.modelling.advice.ranges import alpha_range, best_momentum
from gdviz.modelling.advice.remedies import remedies
from gdviz.modelling.advice.trials import find_fastest
from gdviz.modelling.advice.verdict import explain
from gdviz.modelling.runs.step import cut_short, reproducing
from gdviz.modelling.settings import Settings
from gdviz.support.progress import silent
from tests.modelling.synthetic import (
    features_of,
    houses,
    regression,
    scaled,
    study_of,
    table_of,
    two_classes,
)

CASES = 400
N = r"(-?[\d,]*\.?\d+(?:e-?\d+)?)"


def nearly_separable():
    """Far flatter at its optimum than at zero, so that the curvature predicts little."""
    random = np.random.default_rng(3)
    x = random.normal(size=(100, 2))
    return table_of(x, (1.5 + x @ [4, 3.5] + random.logistic(size=100) > 0) * 1.0)


TABLES = [houses(), regression(correlation=0.9), two_classes(rows=60), nearly_separable()]


class Case:
    """A run, and its cost written out on plain arrays."""

    def __init__(self, data, study, settings):
        self.study, self.run = study, study.run(settings)
        self.x = np.insert(scaled(features_of(data), settings.scaling)[0], 0, 1.0, axis=1)
        self.y, self.linear = data["y"], len(set(data["y"])) > 2
        self.best = self.again(solver=None, start=None, max_iter=100).steps.thetas[-1]
        self.thetas = self.run.steps.thetas
        self.costs, self.lowest = self.cost(self.thetas), self.cost(self.best)
        p = expit(self.x @ self.best)
        hessian = self.x.T * (1 if self.linear else p * (1 - p)) @ self.x / len(self.y)
        self.curvatures, self.axes = np.linalg.eigh(hessian)

    def cost(self, thetas):
        h = thetas @ self.x.T
        losses = (h - self.y) ** 2 / 2 if self.linear else np.logaddexp(0, h) - self.y * h
        return losses.mean(axis=-1)

    def again(self, **changes):
        return self.study.run(self.run.settings.changed(**changes))

    def count(self, alpha):
        run = self.again(alpha=alpha, max_iter=1_000_000 if self.linear else 1500)
        return run.steps.last_iteration if run.outcome == "converged" else np.inf

    @property
    def left(self):
        first, last = np.linalg.norm(self.thetas[[0, -1]] - self.best, axis=1)
        return last / first

    @property
    def turns_back(self):
        moves = np.diff(self.thetas[-12:], axis=0)
        return np.mean(np.sum(moves[1:] * moves[:-1], axis=1) < 0) > 0.5

    def is_limit(self, alpha):
        """A nudge from the optimum dies away below it, and grows above it."""
        nudge = 1e-3 * np.abs(self.best).max() * self.axes[:, -1]
        start = {"start": tuple(self.best + nudge), "max_iter": 400, "schedule": None}
        below, above = (self.again(alpha=alpha * k, **start).steps.gaps for k in (0.97, 1.03))
        return below[-1] < below[0] < above[-20:].max()

    def takes(self, alpha, steps):
        return steps > 500_000 or self.count(alpha) == approx(steps, rel=0.1, abs=2)


def overshoots_more(case):
    across = (case.thetas - case.best) @ case.axes[:, -1]
    return (across[1:] / across[:-1] < -1).all()


def lower_with(case, **changes):
    other = case.again(**changes)
    return other.outcome == "converged" or other.steps.gaps[-1] < case.run.steps.gaps[-1]


def narrow(case, condition):
    return case.curvatures[-1] / case.curvatures[0] == approx(condition, rel=0.06)


def shrunk(case, first, last):
    alphas = [alpha for _, alpha in islice(case.run.options.step_sizes(), len(case.thetas) - 1)]
    return (first, last) == approx((alphas[0], alphas[-1]), rel=0.06) and last < first / 2


def wanders(case):
    late = case.costs[len(case.costs) // 2 :]
    return (np.diff(late) > 0).any() and lower_with(case, batch_size=10**6)


CLAIMS = {
    rf"(?:after|Converged in) {N} steps?": lambda c, n: n == len(c.thetas) - 1,
    r"^Converged": lambda c: np.allclose(c.thetas[-1], c.best, 0, 1e-4 * np.abs(c.best).max()),
    r"^Diverged": lambda c: c.costs[-1] > c.costs.min(),
    rf"{N}% of the way": lambda c, share: c.left == approx(share / 100, rel=0.06),
    r"too little to see": lambda c: c.left < 0.005,
    r"further from the optimum than it began": lambda c: c.left > 1,
    rf"J is {N} above its lowest": lambda c, gap: (
        c.costs[-1] - c.lowest == approx(gap, rel=0.06, abs=1e-13 * c.lowest)
    ),
    rf"J rose from {N} to {N}\.": lambda c, *js: (c.costs.min(), c.costs[-1]) == approx(js, 0.01),
    rf"largest stable α is {N}": lambda c, limit: c.linear and c.is_limit(limit),
    rf"above {N}, it cannot settle": lambda c, limit: c.is_limit(limit),
    r"overshoots by more than the last": overshoots_more,
    r"bounces to and fro": lambda c: c.turns_back,
    r"so large that it zigzags": lambda c: c.turns_back,
    r"hovers around the optimum": lambda c: np.abs(c.thetas[-1] - c.best).max() < 3 * c.run.alpha,
    r"still falling": lambda c: c.costs.argmin() > 0.75 * (len(c.costs) - 1),
    r"no new low": lambda c: c.costs[: len(c.costs) * 3 // 4 + 1].min() <= c.costs.min() * 1.00001,
    rf"α = {N} would take about {N}": lambda c, alpha, steps: c.takes(alpha, steps),
    rf"α = {N} takes {N} step": lambda c, alpha, steps: c.count(alpha) == steps,
    rf"(?:this α takes|and needs) about {N}": lambda c, steps: c.takes(c.run.alpha, steps),
    rf"best α would take about {N}": lambda c, steps: c.takes(
        min(2 / c.curvatures[[0, -1]].sum(), 1.98 / c.curvatures[-1]), steps
    ),
    r"is too small": lambda c: lower_with(c, alpha=1.5 * c.run.alpha),
    r"is too large": lambda c: c.run.alpha > c.again(alpha="auto", max_iter=1).alpha,
    rf"shrunk α from {N} to {N},": shrunk,
    rf"condition number {N}": narrow,
    r"wanders on a noise floor": wanders,
    r"not reached its noise floor": lambda c: (
        c.again(batch_size=10**6, alpha=c.run.alpha).steps.gaps[-1] > c.run.steps.gaps[-1] / 20
    ),
}


def random_case(random, studies):
    index = random.integers(len(TABLES))
    settings = Settings(
        solver=random.choice(["gd"] * 8 + [name for name in SOLVERS if name != "normal"]).item(),
        scaling=random.choice(["standard"] * 5 + ["none", "minmax"]).item(),
        schedule=random.choice([None] * 8 + ["constant", "inverse", "step", "cosine"]),
        max_iter=random.choice([10, 40, 150]).item(),
        decay=random.choice([0.002, 0.2]).item(),
    )
    plan = studies[index].plan(settings)
    alpha = (plan.alpha or 1) * 10 ** random.uniform(-1.7, 1.7)
    if plan.largest_alpha and random.random() < 0.2:
        alpha = plan.largest_alpha * random.uniform(0.96, 1.04)
    settings = settings.changed(alpha=float(f"{alpha:.3g}"))
    return Case(TABLES[index], studies[index], settings)


def verdict(case):
    if case.run.is_plain and not case.linear:
        return list(judgements(case.study, case.run, silent))[1].text
    return explain(case.run)


def test_every_claim_holds_of_its_trace():
    random, studies = np.random.default_rng(0), [study_of(data) for data in TABLES]
    made, false = Counter(), []
    for _ in range(CASES):
        case = random_case(random, studies)
        text = verdict(case)
        for pattern, holds in CLAIMS.items():
            for found in re.finditer(pattern, text):
                made[pattern] += 1
                if not holds(case, *(float(n.replace(",", "")) for n in found.groups())):
                    false.append((found[0], text, case.run.solver_name, case.run.options))
    assert not false, "\n".join(map(str, false))
    assert set(made) == set(CLAIMS)


def test_the_bands_and_the_mark_on_a_cost_that_is_not_quadratic():
    case = Case(TABLES[3], study_of(TABLES[3]), Settings(solver="gd"))
    assert alpha_range(case.run).fastest is None
    find_fastest(case.run, silent)
    span = alpha_range(case.run)
    falls, jumps, _ = span.bands
    assert (np.diff(case.cost(case.again(alpha=falls.upto).steps.thetas)) < 1e-15).all()
    assert case.is_limit(jumps.upto)
    counts = [case.count(alpha) for alpha in np.linspace(falls.upto, jumps.upto, 25)]
    assert case.count(span.fastest) <= 1.1 * min(counts) < counts[0] / 2


def test_no_trial_is_made_on_many_rows():
    run = study_of(two_classes(rows=300_000)).plan(Settings(solver="gd"))
    assert find_fastest(run, lambda *_: pytest.fail("it trained")) is None


@pytest.mark.parametrize("solver", ["momentum", "nesterov"])
@pytest.mark.parametrize("share", [0.3, 1])
@pytest.mark.parametrize("data", [TABLES[1], TABLES[3]], ids=["linear", "logistic"])
def test_the_best_momentum_is_near_the_measured_best(data, share, solver):
    study, settings = study_of(data), Settings(solver=solver, max_iter=400)
    settings = settings.changed(alpha=share * study.plan(settings).alpha)
    best = best_momentum(study.plan(settings))
    marked, *others = (
        study.run(settings.changed(momentum=beta)).steps.last_iteration
        for beta in (best, *np.arange(0.4, 0.98, 0.04))
    )
    assert marked <= 1.25 * min(others)


@pytest.mark.parametrize(
    ("options", "label"),
    [
        ({"solver": "gd", "schedule": "inverse", "decay": 5.0}, "Keep α constant"),
        ({"solver": "momentum", "schedule": "step", "decay": 0.5}, "Keep α constant"),
        ({"solver": "gd", "schedule": "cosine", "max_iter": 50}, "Keep α constant"),
        ({"solver": "rmsprop", "schedule": "constant"}, "Halve α every 500 steps"),
        ({"solver": "rmsprop", "decay": 0.5}, "Halve α every 500 steps"),
        ({"solver": "sgd", "decay": 50.0, "max_iter": 500}, "Use decay"),
    ],
)
def test_a_schedule_has_a_remedy_of_its_own(options, label):
    study = study_of(houses())
    run = study.run(Settings(**options))
    (cure,) = [each for each in remedies(study, run, silent) if each.label.startswith(label)]
    cured = study.run(cure.settings)
    assert cured.steps.gaps[-1] < run.steps.gaps[-1] / 3
    assert cured.outcome == "converged" or run.solver.is_noisy


def test_a_stopped_cosine_can_be_trained_again():
    study = study_of(houses())
    stopped = cut_short(study.run(Settings(solver="gd", schedule="cosine", max_iter=30)), 12)
    assert np.array_equal(study.run(reproducing(stopped)).steps.thetas, stopped.steps.thetas)


@pytest.mark.parametrize("data", [TABLES[0], TABLES[3]], ids=["linear", "logistic"])
def test_comparisons_say_what_their_runs_did(data):
    study, settings = study_of(data), Settings(max_iter=600)
    ladder, race = alpha_ladder(study, settings, silent), solver_race(study, settings, silent)
    for run, label in zip(ladder.runs, ladder.labels, strict=True):
        steps, rises = run.steps.last_iteration, (np.diff(run.steps.gaps) > 0).any()
        assert label.startswith("soonest") == (run is ladder.best)
        if run.outcome == "converged":
            assert label.endswith(f"{steps} steps") and steps >= ladder.best.steps.last_iteration
        else:
            limit = "bounces" if rises else "too slow"
            assert label == ("diverged" if run.outcome == "diverged" else limit)
    for found in (ladder, race):
        steps = re.search(r"\d+ steps?", explain(found.best))[0]
        assert f"{found.winner} converges soonest, in {steps}" in found.summary
