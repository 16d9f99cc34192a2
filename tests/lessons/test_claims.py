"""What the built-in lessons say, against their runs and against numbers worked out by hand.

Each test quotes its lesson. A number that no quotation covers fails the test, and so does any
change of the words: read them against the checks again, and then renew the checksum.
"""

import re
import zlib

import numpy as np
import pytest
from pytest import approx

from gdviz.modelling.display.anatomy import steps_map
from gdviz.modelling.projects.tasks import assess
from gdviz.modelling.table_settings import Edits
from gdviz.storage.built_in_lessons import LESSONS
from gdviz.support.progress import silent
from tests.lessons.course import Trial, project_of

NUMBER = re.compile(
    r"(?<![_^])\d|\b(two|three|four|five|six|seven|eight|nine|ten|tenth|half|twice|fifty|"
    r"hundreds?|thousands?)\b",
    re.IGNORECASE,
)
CLAIMS = {}


class Said(Trial):
    def __init__(self, title, scene):
        super().__init__(title, scene.settings)
        self.scene, self.beside = scene, [Trial(title, run.settings) for run in scene.compared]
        self.words = self.untested = f"{scene.title}\n{scene.text}\n{scene.answer}"

    def says(self, quotation, *facts):
        """The facts make it true, unless its numbers were all worked out by the caller."""
        assert quotation in self.words
        for position, fact in enumerate(facts):
            assert np.all(fact), f"fact {position} of “{quotation}”"
        self.untested = self.untested.replace(quotation, "…")

    def passes(self, **changes):
        return assess(self.scene, self.but(**changes).run, silent).passed


def claims_of(title, checksum):
    return lambda check: CLAIMS.update({title: (check, checksum)})


@pytest.mark.parametrize("title", LESSONS)
def test_every_claim_holds(title):
    scenes = [Said(title, scene) for scene in project_of(title).lesson.scenes]
    check, checksum = CLAIMS[title]
    check(*scenes)
    assert not [scene.untested for scene in scenes if NUMBER.search(scene.untested)]
    assert f"{zlib.crc32(''.join(scene.words for scene in scenes).encode()):08x}" == checksum


def falls(values):
    return np.diff(values) < 0


def angle(one, other):
    cosine = one @ other / np.linalg.norm(one) / np.linalg.norm(other)
    return np.degrees(np.arccos(min(cosine, 1)))


def along_and_across(trial):
    """Each iterate's signed distance from the optimum, along the valley and across it."""
    _, axes = np.linalg.eigh(trial.hand.design.T @ trial.hand.design)
    return ((trial.thetas - trial.hand.optimum) @ axes).T


def condition(trial):
    flattest, stiffest = trial.hand.curvatures()
    return stiffest / flattest


def all_end_together(trials):
    return [
        trial.steps and trial.end == approx(trials[0].hand.optimum, abs=1e-4) for trial in trials
    ]


def noise_floor(trial):
    return trial.gaps[-200:].mean()


@claims_of("One parameter", "60bcf180")
def _(knob, way, shrink, long, task):
    knob.says("a line through the origin", knob.hand.design == knob.hand.x)
    errors = knob.hand.x[:, 0] - knob.hand.y
    knob.says("half its mean squared", knob.hand.cost(np.ones(1)) == approx(np.mean(errors**2) / 2))
    knob.says("slides down the cost", falls(knob.costs[:50]), knob.steps)

    (start,), (slope,), alpha = way.hand.start, way.hand.gradient(way.hand.start), way.run.alpha
    way.says(rf"\theta = {start:g}$ the line is too steep", start > way.hand.optimum)
    way.says(f"slope is ${slope:+.3g}$")
    way.says(rf"with $\alpha = {alpha}$")
    way.says(f"At {way.thetas[1, 0]:.3g}.")
    way.says(rf"left, by ${alpha} \times {slope:.3g} = {start - way.thetas[1, 0]:.3g}$")
    way.says(rf"settles at $\theta = {way.end[0]:.3g}$", way.steps)

    thetas = shrink.thetas[:, 0]
    shrink.says(f"stays at {shrink.run.alpha} all the way", shrink.run.is_plain)
    shrink.says(f"goes {', '.join(f'{theta:.3g}' for theta in thetas[:4])}:")
    shrink.says("half the last", np.diff(thetas)[1:] == approx(np.diff(thetas)[:-1] / 2, 1e-3))

    errors = long.thetas[:, 0] - long.hand.optimum
    long.says(rf"$\alpha = {long.run.alpha}$")
    long.says(
        rf"over the minimum, to $\theta = {long.thetas[1, 0]:.3g}$", errors[0] < 0 < errors[1]
    )
    long.says(
        "The next jumps back. Each lands a little lower", errors[2] < 0, falls(long.costs[:50])
    )

    (curvature,) = task.hand.curvatures()
    best = task.but(alpha=1 / curvature)
    task.says(
        rf"$J'' = {curvature:.3g}$, so $\alpha = 1/J'' = {1 / curvature:.3g}$", best.steps == 1
    )


@claims_of("Two parameters and the contours", "718c38f1")
def _(points, contours, downhill, starts, task):
    points.says("two parameters", len(points.end) == 2, points.hand.design[:, 1:] == points.hand.x)
    contours.says("$h = {:.3g} + {:.3g}x$".format(*contours.hand.optimum))
    contours.says("Each step goes to a lower contour", falls(contours.costs[:100]))

    first, hand = downhill.thetas[1] - downhill.thetas[0], downhill.hand
    way = contours.end - contours.hand.start
    downhill.says(
        "Last time that led straight", angle(contours.thetas[1] - contours.hand.start, way) < 1
    )
    downhill.says(f"misses by {angle(first, hand.optimum - hand.start):.0f}°")
    downhill.says("the path bends", angle(first, downhill.thetas[20] - downhill.thetas[19]) > 45)

    starts.says("four starts", len({trial.settings.start for trial in starts.beside}) == 4)
    starts.says("One. The least-squares cost is convex", all_end_together(starts.beside))

    task.says("Five steps", task.run.steps.last_iteration == 5)
    task.says("only five steps", task.settings.max_iter == 5)
    task.says(f"a cost of {task.hand.cost(task.hand.optimum):.2f}")
    best, short, long = (task.but(alpha=alpha) for alpha in (0.8, 0.5, 0.9))
    task.says(rf"$\alpha = 0.8$ ends at a cost of {best.costs[-1]:.2f}.", task.passes(alpha=0.8))
    task.says("Smaller steps run out", not task.passes(alpha=0.5), falls(short.costs))
    across = along_and_across(long)[1]
    task.says("on zigzags", not task.passes(alpha=0.9), across[1:] * across[:-1] < 0)


@claims_of("Why scale", "86d77789")
def _(valley, speeds, longer, round_, four, task):
    along, across = np.abs(along_and_across(valley))
    valley.says("all positive, so the cost is a narrow", valley.hand.x > 0, condition(valley) > 100)
    valley.says("drops to its floor in a few steps", across[5:] < 0.01 * across[0])
    valley.says(
        "crawls along the floor for thousands", along[5] > 0.97 * along[0], valley.steps > 2000
    )

    along, across = 1 - along_and_across(speeds)[:, 1] / along_and_across(speeds)[:, 0]
    speeds.says("Two speeds", across > 100 * along)
    speeds.says("split the error in two", speeds.scene.views.third == "directions")
    speeds.says(f"{across:.0%} of the distance across, but only {along:.1%} of")

    longer.says(f"from {valley.run.alpha} to {longer.run.alpha}?")
    longer.says("It diverges", longer.run.outcome == "diverged", longer.costs[-1] > 1e6)
    longer.says(f"curve {condition(longer):.0f} times as sharply")

    round_.says(rf"$\kappa = {condition(round_):.3g}$", round_.settings.scaling == "standard")
    round_.says(
        "straight at the ★", [angle(t, round_.hand.optimum) < 0.01 for t in round_.thetas[1:]]
    )
    round_.says(f"{round_.steps} steps in place of {valley.steps:,}")
    same = round_.hand.predictions(round_.end) == approx(valley.hand.predictions(valley.end), 1e-5)
    round_.says("the same line", same)

    each = [four.but(scaling=name) for name in ("none", "minmax", "mean", "standard")]
    four.says("Four scalings", four.scene.views.tab == "Scalings")
    four.says(
        "The rounder the contours", falls([*map(condition, each)]), falls([t.steps for t in each])
    )

    fastest = task.but(alpha=2 / task.hand.curvatures().sum())
    task.says(r"how far $\alpha$ alone can take you", fastest.steps > 100 * task.scene.task.limit)
    task.says("takes over 1,000 steps", fastest.steps > 1000)
    solved = task.but(scaling="standard", alpha=1.0)
    task.says("its curvature is 1,", solved.hand.curvatures() == approx([1, 1]))
    task.says(r"$\alpha = 1$ lands on the ★ in a single step", solved.steps == 1)


@claims_of("Choosing α", "bc1cc10b")
def _(small, larger, zigzag, more, ladder, task):
    small.says(rf"$\alpha = {small.run.alpha}$. Every step goes downhill", falls(small.costs[:500]))
    small.says(f"takes {small.steps:,} steps")

    larger.says("Ten times larger", larger.run.alpha == approx(10 * small.run.alpha))
    larger.says(rf"$\alpha = {larger.run.alpha}$")
    larger.says(f"{larger.steps}, about a tenth", larger.steps == approx(small.steps / 10, 0.1))
    strays = [np.linalg.norm(small.thetas - theta, axis=1).min() for theta in larger.thetas]
    larger.says(
        "the path hardly changes", max(strays) < 0.1 * np.linalg.norm(small.hand.start - small.end)
    )

    across = along_and_across(zigzag)[1]
    zigzag.says(
        rf"$\alpha = {zigzag.run.alpha}$ each step overshoots", across[1:] * across[:-1] < 0
    )
    zigzag.says("still falls at every step", falls(zigzag.gaps[:100]), falls(zigzag.run.steps.gaps))
    zigzag.says(f"takes {zigzag.steps} steps. Larger is no longer", zigzag.steps > larger.steps)

    flattest, stiffest = more.hand.curvatures()
    more.says(rf"$\alpha = {more.run.alpha}$")
    more.says("It diverges", more.run.outcome == "diverged", more.costs[-1] > 1e6)
    more.says(rf"$L = {stiffest:.3g}$. Past $\alpha = 2/L = {2 / stiffest:.3g}$")
    more.says("each step lands farther up", falls(-np.abs(along_and_across(more)[1])))

    alphas = np.array([trial.run.alpha for trial in ladder.beside])
    ladder.says("about three times apart", alphas[1:] / alphas[:-1] == approx(3, abs=0.51))
    steady = [trial.run.alpha for trial in ladder.beside if falls(trial.costs[:50]).all()]
    ladder.says(f"falls steadily: here, {max(steady)}.")

    tried = {alpha: task.but(alpha=alpha).steps for alpha in np.arange(0.6, 0.95, 0.01).tolist()}
    best = 2 / (flattest + stiffest)
    task.says("between the ladder's top two rungs", alphas[-2] < best < alphas[-1])
    task.says(
        rf"near $2/(L + \mu) = {best:.2f}$", min(tried, key=tried.get) == approx(best, abs=0.02)
    )
    task.says(rf"$\mu = {flattest:.2g}$")
    along, across = along_and_across(task.but(alpha=best))
    task.says(
        "as fast across the valley as along", across[1] / across[0] == approx(-along[1] / along[0])
    )


@claims_of("Momentum", "d83c1da1")
def _(valley, speed, apart, more, task, both):
    valley.says(f"it needs {valley.steps} of them", condition(valley) > 40)

    beta, (plain,) = speed.settings.momentum, speed.beside
    speed.says(rf"$\beta = {beta}$ and the same $\alpha$", speed.run.alpha == valley.run.alpha)
    speed.says(f"{speed.steps}, about half", speed.steps == approx(plain.steps / 2, 0.1))
    along, across = along_and_across(speed)
    push = speed.run.alpha * speed.hand.curvatures()[0] * along[30]
    speed.says(
        rf"$1/(1 - \beta) = {1 / (1 - beta):g}$", along[30] - along[31] == approx(2 * push, 0.05)
    )

    speed.says(
        "overshoots, but those swings soon die out",
        across[2] / across[0] < 0,
        abs(across[20:] / across[0]) < 0.01,
    )

    def arrows(step):
        kept = apart.settings.momentum * (apart.thetas[step] - apart.thetas[step - 1])
        return kept, -apart.run.alpha * apart.hand.gradient(apart.thetas[step])

    kept, push = arrows(at := apart.scene.playhead)
    apart.says("sum of two arrows", kept + push == approx(apart.thetas[at + 1] - apart.thetas[at]))
    # They must make a triangle, or the parts would hide their sum.
    assert 60 < angle(kept, push) < 120 and 0.5 < np.linalg.norm(kept) / np.linalg.norm(push) < 2
    apart.says("agree on the floor at step 26", angle(*arrows(26)) < 5)
    apart.says("fight on the walls at step 2", angle(*arrows(2)) > 135)

    more.says(rf"Now $\beta = {more.settings.momentum}$")
    more.says(rf"the {speed.steps} steps of $\beta = {beta}$")
    more.says(f"Slower: {more.steps} steps", more.steps > speed.steps)
    along, _ = along_and_across(more)
    more.says("swings back, again and again", np.sum(along[1:] * along[:-1] < 0) > 10)
    more.says("The error rises and falls", np.mean(falls(more.costs[:200])) < 0.7)

    flattest = task.hand.curvatures()[0]
    best = (1 - np.sqrt(task.run.alpha * flattest)) ** 2
    tried = {beta: task.but(momentum=beta).steps for beta in np.arange(0.6, 0.9, 0.01).tolist()}
    quotation = rf"near $\beta = (1 - \sqrt{{\alpha\mu}})^2 = {best:.2f}$"
    task.says(quotation, min(tried, key=tried.get) == approx(best, abs=0.03))
    task.says(rf"$\mu = {flattest:.2g}$")

    both.says(r"makes a larger $\alpha$ safe", both.but(solver="gd").run.outcome == "diverged")
    both.says(
        f"best pair takes {both.steps} steps, where plain descent took {valley.steps}",
        np.nanmin(steps_map(both.run, silent).steps) == both.steps,
    )


@claims_of("CG and BFGS", "59738ec4")
def _(descent, search, cg, bfgs, work, task):
    best = 2 / descent.hand.curvatures().sum()
    descent.says(
        f"gradient descent takes {descent.steps} steps", descent.run.alpha == approx(best, 0.05)
    )

    hand, step = search.hand, search.end - search.hand.start
    search.says("takes the lowest", angle(step, hand.gradient(search.end)) == approx(90))
    search.says("is plain downhill", angle(step, -hand.gradient(hand.start)) < 0.01)

    first, second = np.diff(cg.thetas, axis=0)
    _, across = np.abs(along_and_across(cg))
    cg.says("Two: one to the floor, and one along it", cg.steps == 2, across[1] < 0.05 * across[0])
    cg.says("does not spoil", angle(cg.hand.design @ first, cg.hand.design @ second) == approx(90))

    downhill = -bfgs.hand.gradient(bfgs.hand.start)
    bfgs.says(
        "first step is plain downhill", angle(bfgs.thetas[1] - bfgs.thetas[0], downhill) < 0.01
    )
    bfgs.says(f"arrives in {bfgs.steps}.")

    uses = {
        trial.settings.solver: trial.run.steps.evaluations[-1] for trial in (work, *work.beside)
    }
    work.says("CG uses {cg:g} and BFGS {bfgs:g}, against {gd:g} for".format(**uses))

    task.says(f"After {task.run.steps.last_iteration:,} steps", np.abs(task.end - 1) > 0.01)
    task.says(
        "a few dozen steps", [12 < task.but(solver=name).steps < 50 for name in ("cg", "bfgs")]
    )


@claims_of("Stochastic gradient descent", "fd3650c7")
def _(row, cheap, arrive, batches, settle, task):
    hand, (descent,) = row.hand, row.beside
    row.says(f"these {len(hand.y)} synthetic rows")
    pulls = -row.run.alpha * hand.design * (hand.predictions(hand.start) - hand.y)[:, None]
    row.says("SGD reads one", np.isclose(pulls, row.thetas[1] - hand.start).all(axis=1).any())
    row.says(
        "on average it goes the same way",
        pulls.mean(axis=0) == approx(descent.thetas[1] - hand.start),
    )

    (descent,) = cheap.beside
    cheap.says(f"SGD takes {cheap.run.steps.last_iteration}.", cheap.run.steps.evaluations[-1] == 1)
    cheap.says("over 90% of the excess error", cheap.gaps[-1] < 0.1 * cheap.gaps[0])
    cheap.says("gradient descent under half", descent.gaps[1] > descent.gaps[0] / 2)

    arrive.says(
        f"Give it {arrive.run.steps.last_iteration:,} steps", arrive.settings.schedule == "constant"
    )
    arrive.says(
        "the error stops falling", noise_floor(arrive) > arrive.gaps[200:400].mean() / 2 > 0.01
    )

    single = batches.beside[0]
    batches.says(f"With {batches.settings.batch_size} rows to a step")
    batches.says("much smaller", noise_floor(batches) < noise_floor(single) / 5)
    work = batches.run.steps.evaluations[-1] / single.run.steps.evaluations[-1]
    batches.says("ten times as much", work == approx(10))

    decay = settle.settings.decay
    shrunk = settle.run.options.step_size(100) == approx(settle.run.alpha / (1 + decay * 100))
    settle.says(rf"$\alpha/(1 + {decay}\,t)$", shrunk)
    settle.says("let it settle", noise_floor(settle) < noise_floor(settle.beside[0]) / 50)

    task.says(f"{task.settings.max_iter} steps of one row", task.settings.batch_size == 1)
    ends = [task.but(alpha=alpha).costs[-1] for alpha in (task.run.alpha, 0.003)]
    task.says("Too large wanders, and too small never", min(ends) > task.scene.task.limit)
    task.says(f"least possible cost is {task.hand.cost(task.hand.optimum):.3f}")
    best, slow, wild = (task.but(alpha=alpha) for alpha in (0.03, 0.01, 0.1))
    task.says(rf"$\alpha = 0.03$ ends at a cost of {best.costs[-1]:.2f}.", task.passes(alpha=0.03))
    task.says("At 0.01 the run is still on", not task.passes(alpha=0.01), falls(slow.costs[::50]))
    task.says(
        "at 0.1 it wanders too widely",
        not task.passes(alpha=0.1),
        wild.gaps[-100:].mean() > 2 * best.gaps[-100:].mean(),
    )


@claims_of("Overfitting and λ", "425bef57")
def _(stiff, supple, judge, charge, task):
    hand = stiff.hand
    stiff.says(f"{len(hand.y)} synthetic points")
    stiff.says(
        f"is {hand.training_error:.2f} on these rows, and {hand.validation_error:.2f} on rows"
    )
    stiff.says("Both are high", hand.training_error > 1.5 * judge.hand.validation_error)

    hand = supple.hand
    supple.says(f"Now {len(hand.held_y)} rows are kept back, out of sight")
    supple.says(f"Degree {supple.settings.degree} bends toward each of the other {len(hand.y)},")
    supple.says(f"is only {hand.training_error:.2f}.")
    misses = hand.refitted(hand.x, hand.y, hand.held_x) - hand.held_y
    supple.says(f"the error on them is {np.sqrt(np.mean(misses**2)):.1f}.")
    supple.says("it swings wildly", np.abs(misses).max() > np.ptp(hand.y))
    supple = charge.but(lam=0.0)

    each = [judge.but(degree=degree).hand for degree in range(1, 13)]
    judge.says("the training error only falls", falls([hand.training_error for hand in each]))
    first, *between, last = (hand.validation_error for hand in each)
    judge.says("falls, then rises", min(between) < 0.6 * min(first, last))

    hand, theta = charge.hand, charge.end
    added = hand.lam / 2 / len(hand.y) * theta[1:] @ theta[1:]
    charge.says(f"Keep degree {charge.settings.degree}")
    charge.says(
        r"\frac{\lambda}{2m}", charge.run.final_cost == approx(supple.hand.cost(theta) + added)
    )
    charge.says(
        rf"$\lambda = {hand.lam}$ they shrink", abs(theta).max() < abs(supple.end).max() / 10
    )
    charge.says(f"from {supple.hand.validation_error:.0f} to {hand.validation_error:.2f}.")

    task.says("it underfits again", task.hand.training_error > stiff.hand.training_error)
    task.says("not too far", task.but(lam=1e-3).hand.validation_error > task.scene.task.limit)
    best, stiffer, looser = (task.but(lam=lam).hand for lam in (0.1, 1.0, 0.01))
    task.says(
        rf"$\lambda = 0.1$ gives an error of {best.validation_error:.2f}.", task.passes(lam=0.1)
    )
    task.says(
        r"At $\lambda = 1$ the curve is still too stiff",
        not task.passes(lam=1.0),
        stiffer.training_error > best.training_error,
    )
    task.says(
        "at 0.01 it begins to follow the noise",
        not task.passes(lam=0.01),
        looser.training_error < best.training_error,
    )


@claims_of("Bias and variance", "4d6f446b")
def _(known, line, supple, more, still, task):
    known.says(f"These {len(known.hand.y)} synthetic points")
    (bias, variance), (little_bias, scatter) = (s.hand.bias_and_variance() for s in (line, supple))
    line.says(
        "straight lines fitted to 50 fresh", line.settings.degree == 1, line.scene.views.resample
    )
    line.says("They agree with each other", variance < bias / 10)
    line.says(f"50 fits of degree {supple.settings.degree}")

    supple.says(f"Here is degree {supple.settings.degree}.")
    supple.says("the bias is almost gone", little_bias < bias / 50)
    supple.says("they disagree", scatter > 5 * variance)

    more.says(f"With {len(more.hand.y)} rows")
    together = more.hand.bias_and_variance()[1] < scatter / 10
    more.says(f"degree {more.settings.degree} draw together", together)

    errors = still.hand.training_error, still.hand.validation_error
    still.says("level off together, near 0.5", errors == approx([0.5, 0.5], abs=0.03))
    still.says("But not bias", still.hand.bias_and_variance()[0] == approx(bias, 0.05))
    still.says(f"would give {still.settings.generator.noise}.")
    task.says(f"Back to {len(task.hand.y)} rows")
    each = [task.but(degree=degree).hand.bias_and_variance() for degree in range(1, 11)]
    biases, variances = np.transpose(each)
    task.says(f"Degree {(biases + variances).argmin() + 1} has the least", task.passes(degree=3))
    task.says("Below it the bias is large", biases[:2] > 10 * variances[:2])
    task.says("little bias left to remove", biases[2:] < biases[0] / 40, falls(-variances))


@claims_of("The normal equation", "f916a624")
def _(exact, twice, shortest, almost, ridge):
    x, y = exact.hand.design, exact.hand.y
    exact.says(
        "Solving it jumps to the ★", exact.steps == 1, x.T @ x @ exact.end == approx(x.T @ y)
    )

    x, ends = twice.hand.design, np.array([trial.end for trial in twice.beside])
    twice.says("twice", x[:, 0] == x[:, 1])
    twice.says("these three starts", len(ends) == 3, np.diff(np.sort(ends[:, 0])) > 0.5)
    twice.says(
        "slides straight",
        [angle(t.end - t.hand.start, -t.hand.gradient(t.hand.start)) < 0.01 for t in twice.beside],
    )
    total = twice.hand.optimum.sum()
    twice.says(
        rf"All three have $\theta_1 + \theta_2 = {total:.2f}$",
        ends.sum(axis=1) == approx(total, 1e-5),
    )
    twice.says("has no inverse", np.linalg.matrix_rank(x.T @ x) == 1)

    shortest.says(
        f"equally, {total / 2:.2f} to each", shortest.end == approx(np.linalg.pinv(x) @ y)
    )

    x = almost.hand.design
    almost.says("The two lengths agree to 0.03", np.abs(x[:, 0] - x[:, 1]) <= 0.03)
    almost.says("one gets {:.2f} and the other {:.2f}".format(*almost.hand.optimum))
    almost.says("Trust the sum", almost.end.sum() == approx(total, 0.01))

    lam = ridge.settings.lam
    ridge.says("Ridge solves", (x.T @ x + lam * np.eye(2)) @ ridge.end == approx(x.T @ y))
    ridge.says(
        rf"$\lambda = {lam:g}$ the trough is a bowl", condition(ridge) < condition(almost) / 1000
    )
    ridge.says("both lengths get 1.96", ridge.end.round(2) == 1.96)


@claims_of("Logistic regression", "4a15e3c0")
def _(chance, bottom, task, apart, penalty):
    hand, (intercept, slope) = chance.hand, chance.end
    z = (hand.x[:, 0] - hand.x.mean()) / hand.x.std()
    formula = hand.predictions(chance.end) == approx(1 / (1 + np.exp(-intercept - slope * z)))
    chance.says(r"$p = 1/(1 + e^{-\theta_0 - \theta_1 z})$", formula, chance.steps)
    chance.says("$p = 0.5$ for everyone", hand.predictions(chance.thetas[0]) == 0.5)

    bottom.says(
        "all three starts reach the same", len(bottom.beside) == 3, all_end_together(bottom.beside)
    )
    near, far = (bottom.hand.cost(times * bottom.hand.start) for times in (2, 4))
    bottom.says("more like a ramp", far == approx(2 * near, 0.02))

    task.says(
        rf"far longer steps than $\alpha = {task.run.alpha:g}$", task.hand.curvatures()[1] < 0.2
    )

    stiffest = task.hand.curvatures()[1]
    task.says(rf"$\alpha = 10$ takes {task.but(alpha=10.0).steps} steps", task.passes(alpha=10.0))
    task.says(f"$L = {stiffest:.2f}$, so steps are stable there up to $2/L = {2 / stiffest:.0f}$")

    apart.says("all who study over 2 hours", apart.hand.y == (apart.hand.x[:, 0] > 2))
    steeper = apart.hand.costs([times * apart.end for times in (1, 2, 4, 8, 16)])
    apart.says("A steeper S always fits better", falls(steeper))
    apart.says("never converges", falls(-apart.thetas[:, 1]), apart.run.outcome != "converged")

    penalty.says(rf"$\lambda = {penalty.settings.lam:g}$")
    penalty.says(rf"at $\theta_1 = {penalty.hand.optimum[1]:.1f}$", penalty.steps)
    beside = np.abs(penalty.hand.x[:, 0] - 2) < 0.25
    penalty.says(
        "no longer certain",
        beside.any(),
        abs(penalty.hand.predictions(penalty.end)[beside] - 0.5) < 0.2,
    )


@claims_of("Non-convex surfaces", "1676297b")
def _(wells, starts, saddle, nudged, plateau, task):
    left, _, right = np.sort(np.roots([4 / 81, 0, -4 / 9, 1 / 6]))
    wells.says("Two valleys", wells.hand.curvatures([left]) > 0, wells.hand.curvatures([right]) > 0)
    wells.says(f"$f(x) = {wells.settings.formula}$")
    wells.says("two valleys, and the left one is lower", falls(wells.hand.costs([[right], [left]])))
    wells.says(f"at $x = {right:.2f}$", wells.steps, wells.end == approx(right, 1e-4))

    begun = np.array([trial.hand.start for trial in starts.beside])
    ends = {tuple(trial.end.round(2)) for trial in starts.beside if trial.costs[-1] < 1e-8}
    starts.says("These four starts lie close", len(ends) == 4, np.ptp(begun, axis=0) <= 1.5)
    starts.says("has four minima. The colours show", len(ends) == 4, starts.scene.views.basins)
    starts.says("near a hilltop", starts.hand.curvatures(begun.mean(axis=0)) < 0)

    across, up = saddle.hand.costs(0.1 * np.eye(2))
    saddle.says("stops at the centre", saddle.run.outcome == "stalled", np.abs(saddle.end) < 1e-4)
    saddle.says("rises along $x$ and falls along $y$", across > saddle.costs[-1] > up)

    nudged.says(f"only {nudged.hand.start[1] - saddle.hand.start[1]} higher")
    nudged.says("lingers by the saddle", np.sum(np.linalg.norm(nudged.thetas, axis=1) < 0.25) > 15)
    nudged.says("a true minimum", nudged.steps, nudged.hand.curvatures(nudged.end) > 0)

    (descent,), hand = plateau.beside, plateau.hand
    plateau.says("almost no slope", np.abs(hand.gradient(hand.start)) < 0.002)
    plateau.says(f"gradient descent takes {descent.steps:,} steps")
    plateau.says(
        "it strides out", np.abs(plateau.thetas[1] - hand.start) == approx(plateau.run.alpha)
    )
    plateau.says(f"It takes {plateau.steps}.")

    over, back = (task.but(momentum=beta).hand.path(2000)[:, 0] for beta in (0.85, 0.96))
    task.says(
        r"$\beta = 0.85$ does it",
        over[-1] == approx(left),
        task.scene.task.point[0] == approx(left, 0.01),
    )
    task.says(
        "At 0.96 the run has speed enough to come back",
        back.min() < left,
        back[-1] == approx(right),
    )


@claims_of("The lasso", "eb6a5507")
def _(circle, diamond, enter, kink, axis, task):
    best, ridge = circle.but(lam=0.0).hand, circle.hand.optimum
    circle.says(f"the fit to {len(best.y)} synthetic rows", circle.scene.views.penalty_shape)
    circle.says(r"best at $\theta = ({:.1f}, {:.1f})$".format(*best.optimum))
    turns = np.linspace(0, 2 * np.pi, 721)
    around = np.column_stack([np.cos(turns), np.sin(turns)])
    on_circle = best.costs(around * np.linalg.norm(ridge))
    circle.says(
        "the one that fits best", on_circle >= best.cost(ridge), circle.end == approx(ridge)
    )
    circle.says(
        r"No $\lambda$ is large enough",
        [circle.but(lam=lam).end.all() for lam in 10.0 ** np.arange(12)],
    )

    circle.says("only at the origin", np.abs(circle.but(lam=1e9).end) < 1e-6)

    lasso = diamond.hand.optimum
    charge = diamond.hand.lam / len(best.y) * np.abs(lasso).sum()
    diamond.says(
        r"\frac{\lambda}{m}\sum |", diamond.run.final_cost == approx(best.cost(lasso) + charge)
    )
    on_diamond = best.costs(around / np.abs(around).sum(axis=1)[:, None] * np.abs(lasso).sum())
    diamond.says("the contour meets a corner", on_diamond.argmin() in (0, 720))
    diamond.says(
        rf"$\theta = ({lasso[0]:.2f}, 0)$", diamond.end == approx(lasso), diamond.end[1] == 0
    )

    def used(lam):
        found = [enter.but(lam=lam).end != 0, enter.but(lam=lam).hand.optimum != 0]
        assert (found[0] == found[1]).all()
        return found[0].tolist()

    enter.says(
        r"Above $\lambda = 44$ both coefficients are exactly zero", used(44.0) == [False] * 2
    )
    enter.says("$x_1$ enters", used(43.5) == [True, False])
    enter.says(r"waits until $\lambda = 16$", used(16.0) == [True, False], used(15.5) == [True] * 2)
    enter.says("both are in from the start", enter.but(l1_ratio=0.0, lam=1e6).end)

    alpha, before = kink.settings.alpha, kink.thetas[:-1]
    plain = before - alpha * np.array([best.gradient(theta) for theta in before])
    shrunk = np.sign(plain) * np.maximum(np.abs(plain) - alpha * kink.hand.lam / len(best.y), 0)
    kink.says("steps down the smooth part, then shrinks", kink.thetas[1:] == approx(shrunk))
    kink.says(f"From step {np.flatnonzero(kink.thetas[:, 1]).max() + 1} on", kink.steps)

    moves = np.diff(axis.thetas, axis=0)
    lowest = [axis.hand.gradient(theta)[t % 2] for t, theta in enumerate(axis.thetas[1:])]
    axis.says(
        "the lowest point along one axis",
        np.count_nonzero(moves, axis=1) == 1,
        lowest == approx([0] * len(moves), abs=1e-12),
    )
    axis.says(f"the same optimum in {axis.steps} steps", axis.end == approx(lasso))

    task.says("both features stay", task.end)
    for lam in (*range(1, 60), 15.5, 15.55, 43.5):
        first, second = task.but(lam=float(lam)).hand.optimum != 0
        task.says(
            "until $x_2$ leaves, but keep $x_1$",
            task.passes(lam=float(lam)) == (first and not second),
        )
    task.says(
        "from 16 to 43 does it",
        [lam for lam in range(60) if task.passes(lam=float(lam))] == [*range(16, 44)],
    )
    task.says("From 44 on, the diamond has shrunk to a point", task.but(lam=44.0).end == 0)


@claims_of("Robust fits", "5c90238c")
def _(bad, limit, cone, task):
    (x,), y, outlier = bad.hand.x.T, bad.hand.y, bad.hand.y.argmin()
    good = np.polyfit(np.delete(x, outlier), np.delete(y, outlier), 1)
    lower = Edits(moved=((int(outlier), (("y", -40.0),)),))
    bad.says(
        f"Of these {len(y)} synthetic rows, {(np.abs(np.polyval(good, x) - y) < 1).sum()} lie "
        f"along a line of slope {good[0]:.1f}"
    )
    bad.says(
        "$r^2/2$", bad.run.final_cost == approx(np.mean((bad.hand.design @ bad.end - y) ** 2) / 2)
    )
    bad.says(f"down to {bad.hand.optimum[1]:.1f}", bad.end == approx(bad.hand.optimum))
    bad.says("the line follows", bad.but(edits=lower).end[1] < 0, bad.scene.views.editing)

    best = limit.hand.optimum
    nearer = Edits(moved=((int(outlier), (("y", float(best @ [1, x[outlier]] - 1)),)),))
    limit.says("the ringed row", np.flatnonzero(limit.hand.beyond(best)) == [outlier])
    limit.says(r"as if it were $\delta = 1$ away", bad.but(edits=nearer).end == approx(best))
    limit.says(f"the slope is {best[1]:.1f}", limit.end == approx(best))
    halfway = Edits(moved=((int(outlier), (("y", float(best @ [1, x[outlier]] + y.min()) / 2),)),))
    limit.says("follows it", bad.but(edits=halfway).end[1] > bad.end[1] + 0.4)
    limit.says("does not move at all", limit.but(edits=halfway).end == approx(limit.end, rel=1e-12))

    lengths = np.linalg.norm(np.diff(cone.thetas, axis=0), axis=1)
    beyond = np.array([cone.hand.beyond(theta).mean() for theta in cone.thetas[:-1]])
    cone.says("nearly every row is beyond", beyond[:6] >= 0.8)
    cone.says("about the same length", lengths[:6] == approx(lengths[0], rel=0.1))
    cone.says("shorten only as the rows come within", beyond[lengths < lengths[0] / 2] < 0.5)
    cone.says(f"in {cone.steps} steps", cone.end == approx(best, rel=1e-5))

    task.says(r"$\delta = 20$ every row is within", ~task.hand.beyond(task.end))
    task.says("least squares again", task.end == approx(bad.end))
    task.says("that of the good rows", task.scene.task.point == approx(good[::-1], abs=0.05))
    small = task.but(delta=0.1)
    task.says("down-weights good rows as well", small.hand.beyond(small.end).sum() > 10)
    solved = task.but(delta=1.0)
    task.says(
        rf"$\delta = 1$ does it, with a slope of {solved.end[1]:.1f}.", task.passes(delta=1.0)
    )
    task.says(
        "Every good row is within", np.flatnonzero(solved.hand.beyond(solved.end)) == [outlier]
    )
