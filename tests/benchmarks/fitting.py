"""Jobs through the Python interface. Both sides start from the same DataFrame."""

import math
import warnings

import numpy as np
import pandas as pd
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import (
    ElasticNet,
    HuberRegressor,
    LassoCV,
    LinearRegression,
    LogisticRegression,
    LogisticRegressionCV,
    PoissonRegressor,
    Ridge,
    RidgeCV,
    SGDRegressor,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gdviz
from gdviz.sklearn import Regressor
from tests.benchmarks.job import Contest

_EPOCHS = 5


def numbers(shape, frame):
    """X and y for a peer. From a messy table: complete rows, and text as indicators."""
    if shape.uneven:
        return frame.drop("y"), frame["y"]
    if shape.messy:
        frame = pd.get_dummies(frame.dropna(), drop_first=True, dtype=float)
    return frame.drop(columns="y"), frame["y"]


def peer(shape, frame, estimator):
    """Standardize, then fit."""
    return lambda: make_pipeline(StandardScaler(), estimator).fit(*numbers(shape, frame))


def same_slopes(tolerance):
    def agree(model, pipeline):
        theirs = dict(zip(pipeline.feature_names_in_, pipeline[-1].coef_.ravel(), strict=True))
        errors = [term.theta - theirs[term.name.replace("=", "_")] for term in model.terms]
        return np.abs(errors).max() <= tolerance * np.abs(pipeline[-1].coef_).max()

    return agree


def descent(shape):
    # So small an α that neither side is done before its last step.
    frame, steps, alpha = shape.given(shape.frame), 1000, 0.001

    def loop():
        x, y = (part.to_numpy() for part in numbers(shape, frame))
        x = np.column_stack([np.ones(len(x)), (x - x.mean(axis=0)) / x.std(axis=0)])
        theta = np.zeros(x.shape[1])
        for _ in range(steps):
            theta -= alpha / len(y) * ((x @ theta - y) @ x)
        return theta

    return Contest(
        lambda: gdviz.fit(frame, solver="gd", alpha=alpha, max_iter=steps),
        {"NumPy loop over the rows": loop},
        lambda model, theta: np.allclose([term.theta for term in model.terms], theta[1:]),
    )


def ridge(shape):
    frame = shape.given(shape.frame)
    return Contest(
        lambda: gdviz.fit(frame, lam=1.0),
        {"scikit-learn Ridge": peer(shape, frame, Ridge(1.0))},
        same_slopes(1e-8),
    )


def estimator(shape):
    """Fit and predict, as a search over parameters does."""
    x, y = numbers(shape, shape.given(shape.frame))
    return Contest(
        lambda: Regressor(lam=1.0).fit(x, y).predict(x),
        {
            "scikit-learn Ridge": lambda: (
                make_pipeline(StandardScaler(), Ridge(1.0)).fit(x, y).predict(x)
            )
        },
        np.allclose,
    )


def choose_lambda(shape):
    frame = shape.given(shape.frame)

    def agree(model, pipeline):
        """The fit is the same, or the peer's own test finds our λ nearly as good as its own."""
        if abs(model.metrics["r2"] - pipeline.score(*numbers(shape, frame))) < 1e-5:
            return True
        at_ours = peer(shape, frame, RidgeCV([model.lam]))()
        return -at_ours[-1].best_score_ <= -1.05 * pipeline[-1].best_score_

    return Contest(
        lambda: gdviz.fit(frame, lam="auto"),
        {"scikit-learn RidgeCV, 50 values": peer(shape, frame, RidgeCV(np.logspace(-3, 6, 50)))},
        agree,
    )


def lasso(shape):
    """Both choose λ by five-fold cross-validation."""
    frame = shape.given(shape.frame)

    def agree(model, pipeline):
        """The peer's own folds find our λ nearly as good as its own."""
        found, lam = pipeline[-1], model.lam / model.rows_used
        errors = found.mse_path_.mean(axis=1)
        return np.interp(lam, found.alphas_[::-1], errors[::-1]) <= 1.05 * errors.min()

    return Contest(
        lambda: gdviz.fit(frame, lam="auto", l1_ratio=1),
        {"scikit-learn LassoCV": peer(shape, frame, LassoCV())},
        agree,
    )


def elastic_net(shape):
    frame, rows = shape.given(shape.frame), len(shape.frame.dropna())
    return Contest(
        lambda: gdviz.fit(frame, lam=0.05 * rows, l1_ratio=0.5),
        {"scikit-learn ElasticNet": peer(shape, frame, ElasticNet(0.05, l1_ratio=0.5))},
        same_slopes(0.1),
    )


def logistic_lambda(shape):
    """Both choose λ by five-fold cross-validation. The peer tries ten values."""
    frame = shape.given(shape.two_classes)
    search = LogisticRegressionCV(
        scoring="neg_log_loss", l1_ratios=(0,), use_legacy_attributes=False
    )
    return Contest(
        lambda: gdviz.fit(frame, lam="auto"),
        {"scikit-learn LogisticRegressionCV": peer(shape, frame, search)},
        lambda model, pipeline: finds_lambda_good(pipeline[-1], model.lam),
    )


def finds_lambda_good(search, lam):
    """Whether the peer's own folds find our λ nearly as good as its own."""
    errors = -search.scores_.mean(axis=0).ravel()
    return np.interp(-np.log(lam), np.log(search.Cs_), errors) <= 1.05 * errors.min()


def logistic(shape):
    from glum import GeneralizedLinearRegressor

    frame, rows = shape.given(shape.two_classes), len(shape.frame.dropna())
    estimators = {
        "scikit-learn L-BFGS": LogisticRegression(),
        "scikit-learn Newton": LogisticRegression(solver="newton-cholesky"),
        "glum": GeneralizedLinearRegressor(family="binomial", alpha=1 / rows, l1_ratio=0),
    }
    return Contest(
        lambda: gdviz.fit(frame, lam=1.0),
        {name: peer(shape, frame, estimator) for name, estimator in estimators.items()},
        # At their default tolerances the peers stop well short of the optimum.
        same_slopes(0.1),
    )


def softmax(shape):
    """Four classes. At their default tolerances the peers stop short of the optimum."""
    frame = shape.given(shape.four_classes)
    estimators = {
        "scikit-learn L-BFGS": LogisticRegression(),
        "scikit-learn Newton": LogisticRegression(solver="newton-cholesky"),
    }

    def agree(model, pipeline):
        ours = [[term.theta for term in score.terms] for score in model.class_scores]
        return np.abs(ours - pipeline[-1].coef_).max() <= 0.1 * np.abs(ours).max()

    return Contest(
        lambda: gdviz.fit(frame, task="softmax", lam=1.0),
        {name: peer(shape, frame, estimator) for name, estimator in estimators.items()},
        agree,
    )


def poisson(shape):
    from glum import GeneralizedLinearRegressor

    frame = shape.given(shape.counts)
    alpha = 1 / len(frame)
    estimators = {
        "scikit-learn L-BFGS": PoissonRegressor(alpha=alpha),
        "scikit-learn Newton": PoissonRegressor(alpha=alpha, solver="newton-cholesky"),
        "glum": GeneralizedLinearRegressor(family="poisson", alpha=alpha, l1_ratio=0),
    }
    return Contest(
        lambda: gdviz.fit(frame, task="poisson", lam=1.0),
        {name: peer(shape, frame, estimator) for name, estimator in estimators.items()},
        same_slopes(0.01),
    )


def huber(shape):
    """Each side estimates the spread in its own way."""
    frame = shape.given(shape.outliers)
    return Contest(
        lambda: gdviz.fit(frame, task="huber"),
        {"scikit-learn HuberRegressor": peer(shape, frame, HuberRegressor(alpha=0))},
        same_slopes(0.05),
    )


def sgd(shape):
    """Five passes over the rows each. Ours are in batches of 32 rows, or 4,000 to a pass."""
    frame = shape.given(shape.frame)
    x, y = numbers(shape, frame)
    batch = max(32, len(y) // 4000)
    steps = _EPOCHS * math.ceil(len(y) / batch)
    return Contest(
        lambda: gdviz.fit(frame, solver="sgd", batch_size=batch, max_iter=steps),
        {"scikit-learn SGDRegressor": peer(shape, frame, SGDRegressor(max_iter=_EPOCHS, tol=None))},
        lambda model, pipeline: model.metrics["r2"] >= pipeline.score(x, y) - 0.001,
    )


def selection(shape):
    """The peer stops at half of the features. We rank them all, and choose how many to keep."""
    frame = shape.given(shape.frame)
    x, y = numbers(shape, frame)

    def agree(model, selector):
        kept = selector.transform(x)
        return model.metrics["r2"] >= LinearRegression().fit(kept, y).score(kept, y) - 0.001

    selector = SequentialFeatureSelector(LinearRegression())
    return Contest(
        lambda: gdviz.fit(frame, select="forward"),
        {"scikit-learn SequentialFeatureSelector": lambda: selector.fit(x, y)},
        agree,
    )


def prediction(shape):
    frame = shape.given(shape.frame)
    model, pipeline = gdviz.fit(frame, lam=1.0), peer(shape, frame, Ridge(1.0))()

    def ours():
        with warnings.catch_warnings(action="ignore"):
            return model.predict(frame)

    return Contest(
        ours,
        {"scikit-learn pipeline": lambda: pipeline.predict(numbers(shape, frame)[0])},
        lambda found, theirs: np.allclose(found[~np.isnan(found)], theirs),
    )
