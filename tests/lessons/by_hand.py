"""A scene's problem, worked out from its table and settings with none of gdviz's mathematics."""

import csv
import io
import itertools

import numpy as np
from scipy import optimize, special

FUNCTIONS = {
    "(1 - x)^2 + 100(y - x^2)^2": lambda x, y: (1 - x) ** 2 + 100 * (y - x**2) ** 2,
    "(x^2/9 - 1)^2 + x/6": lambda x: (x**2 / 9 - 1) ** 2 + x / 6,
    "(x^2 + y - 11)^2 + (x + y^2 - 7)^2": lambda x, y: (x**2 + y - 11) ** 2 + (x + y**2 - 7) ** 2,
    "x^2 - y^2 + y^4/4": lambda x, y: x**2 - y**2 + y**4 / 4,
    "1 - exp(-(x^2 + y^2)/2)": lambda x, y: 1 - np.exp(-(x**2 + y**2) / 2),
}


def synthetic(generator, sample=0):
    """A random x in each of equal stretches, then noise."""
    assert (generator.function, generator.low, generator.high) == ("sin(3*x) + x/2", -1, 1)
    random, rows = np.random.RandomState([generator.seed, sample]), generator.rows
    x = 2 * (np.arange(rows) + random.uniform(size=rows)) / rows - 1
    return x, truth(x) + generator.noise * random.standard_normal(rows)


def truth(x):
    return np.sin(3 * x) + x / 2


class Cost:
    def curvatures(self, theta=None):
        """From the flattest to the stiffest, by finite differences."""
        theta = self.optimum if theta is None else np.array(theta, float)
        steps = 1e-4 * np.eye(len(theta))
        rows = [(self.gradient(theta + h) - self.gradient(theta - h)) / 2e-4 for h in steps]
        return np.linalg.eigvalsh(rows)

    def path(self, steps):
        """Of gradient descent, with or without momentum."""
        settings, thetas, velocity = self.settings, [self.start], 0.0
        beta = settings.momentum if settings.solver == "momentum" else 0.0
        for _ in range(steps):
            velocity = beta * velocity - settings.alpha * self.gradient(thetas[-1])
            thetas.append(thetas[-1] + velocity)
        return np.array(thetas)

    def steps_to_settle(self):
        """Until the path is within a millionth of where it is going."""
        path = self.path(5000)
        distances = np.abs(path - path[-1]).max(axis=1)
        return np.argmax(distances < 1e-6 * min(distances[0], max(np.abs(path[-1]).max(), 1)))

    def costs(self, thetas):
        return np.array([self.cost(theta) for theta in thetas])


class Fit(Cost):
    def __init__(self, table, settings):
        self.settings, self.lam = settings, settings.lam or 0.0
        if settings.generator:
            x, self.y = synthetic(settings.generator)
            self.x, self.logistic = x[:, None], False
        else:
            header, *rows = csv.reader(io.StringIO(table.decode()))
            columns = dict(zip(header, np.array(rows).T, strict=True))
            target = columns.pop(settings.target)
            self.logistic = "yes" in target
            self.y = (target == "yes" if self.logistic else target).astype(float)
            self.x = np.array([columns[name] for name in settings.features or columns], float).T
        order = np.random.default_rng(settings.seed).permutation(len(self.y))
        held = np.isin(np.arange(len(self.y)), order[: round(settings.holdout * len(order))])
        self.held_x, self.held_y = self.x[held], self.y[held]
        self.x, self.y = self.x[~held], self.y[~held]
        self.design = self.terms(self.x, self.x)
        self.penalised = np.arange(self.design.shape[1]) >= settings.intercept
        self.start = np.array(settings.start or np.zeros(self.design.shape[1]), float)

    def terms(self, x, training):
        own, seen = (
            np.hstack([rows**power for power in range(1, self.settings.degree + 1)])
            for rows in (x, training)
        )
        shift, scale = {
            "none": (0, 1),
            "minmax": (seen.min(axis=0), np.ptp(seen, axis=0)),
            "mean": (seen.mean(axis=0), np.ptp(seen, axis=0)),
            "standard": (seen.mean(axis=0), seen.std(axis=0)),
        }[self.settings.scaling]
        scaled = (own - shift) / scale
        return np.column_stack([np.ones(len(x)), scaled]) if self.settings.intercept else scaled

    def cost(self, theta):
        scores, y = self.design @ theta, self.y
        losses = np.logaddexp(0, scores) - y * scores if self.logistic else (scores - y) ** 2 / 2
        return losses.mean() + self.lam * (theta**2 @ self.penalised) / 2 / len(y)

    def gradient(self, theta):
        errors = self.predictions(theta) - self.y
        return (self.design.T @ errors + self.lam * theta * self.penalised) / len(self.y)

    def predictions(self, theta):
        return special.expit(self.design @ theta) if self.logistic else self.design @ theta

    @property
    def optimum(self):
        """The shortest, if there are many."""
        if self.logistic:
            return optimize.root(self.gradient, np.zeros_like(self.start), tol=1e-14).x
        return self._solved(self.design, self.y)

    def refitted(self, x, y, at):
        """The predictions of the same model, fitted to other rows."""
        return self.terms(at, x) @ self._solved(self.terms(x, x), y)

    @property
    def training_error(self):
        return np.sqrt(np.mean((self.predictions(self.optimum) - self.y) ** 2))

    @property
    def validation_misses(self):
        """Of each row, by the rule for folds in docs/mathematics.md."""
        folds = np.random.default_rng(0).permutation(np.arange(len(self.y)) % 5)
        misses = -self.y
        for held in (folds == fold for fold in range(5)):
            misses[held] += self.refitted(self.x[~held], self.y[~held], self.x[held])
        return misses

    @property
    def validation_error(self):
        return np.sqrt(np.mean(self.validation_misses**2))

    def bias_and_variance(self):
        """The squared bias and the variance, over fifty fresh samples."""
        at = np.linspace(-0.995, 0.995, 200)
        samples = (synthetic(self.settings.generator, sample) for sample in range(1, 51))
        fits = np.array([self.refitted(x[:, None], y, at[:, None]) for x, y in samples])
        return np.mean((fits.mean(axis=0) - truth(at)) ** 2), fits.var(axis=0).mean()

    def _solved(self, design, y):
        ridge = np.diag(np.sqrt(self.lam) * self.penalised)
        return np.linalg.lstsq(np.vstack([design, ridge]), np.append(y, 0 * ridge[0]), 1e-12)[0]


class Lasso(Fit):
    """Least squares without an intercept, and few enough terms to try every set of signs."""

    def cost(self, theta):
        squares = np.mean((self.design @ theta - self.y) ** 2) / 2
        return squares + self.lam * np.abs(theta).sum() / len(self.y)

    def gradient(self, theta):
        """The shortest subgradient."""
        slope = self.design.T @ (self.design @ theta - self.y)
        pull = np.where(theta, self.lam * np.sign(theta), np.clip(-slope, -self.lam, self.lam))
        return (slope + pull) / len(self.y)

    @property
    def optimum(self):
        candidates = []
        for signs in map(np.array, itertools.product([-1, 0, 1], repeat=len(self.start))):
            used = self.design * (signs != 0)
            theta = np.linalg.pinv(used.T @ used) @ (used.T @ self.y - self.lam * signs)
            candidates.append(np.where(signs, theta, 0.0))
        return min(candidates, key=self.cost)


class Huber(Fit):
    """Without a penalty."""

    def residuals(self, theta):
        return self.design @ theta - self.y

    def cost(self, theta):
        return special.huber(self.settings.delta, self.residuals(theta)).mean()

    def gradient(self, theta):
        delta = self.settings.delta
        return self.residuals(theta).clip(-delta, delta) @ self.design / len(self.y)

    def beyond(self, theta):
        return np.abs(self.residuals(theta)) > self.settings.delta

    @property
    def optimum(self):
        options = {"loss": "huber", "f_scale": self.settings.delta, "ftol": 1e-15, "xtol": 1e-15}
        return optimize.least_squares(self.residuals, 0 * self.start, **options).x


class Surface(Cost):
    def __init__(self, settings):
        self.settings, self.start = settings, np.array(settings.start, float)
        self._function = FUNCTIONS[settings.formula]

    def cost(self, theta):
        return self._function(*theta)

    def gradient(self, theta):
        """By complex steps, which lose nothing to rounding."""
        return np.array([self.cost(theta + h).imag for h in 1e-20j * np.eye(len(theta))]) * 1e20


def by_hand(table, settings):
    if settings.formula:
        return Surface(settings)
    if settings.task == "huber":
        return Huber(table, settings)
    return (Lasso if settings.l1_ratio else Fit)(table, settings)
