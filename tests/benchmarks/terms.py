"""Jobs through the Python interface with many levels, formulas, Improve and typed surfaces."""

import numpy as np
from scipy import optimize
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler

import gdviz
from tests.benchmarks.job import Contest

_PIECES = 30


def _beside_glum(variant, task, family):
    """Neither side has a penalty. glum takes the category as it is."""

    def job(shape):
        from glum import GeneralizedLinearRegressor

        frame = getattr(shape, variant)
        x, y = frame.drop(columns="y"), frame["y"]
        peer = GeneralizedLinearRegressor(family=family, alpha=0, drop_first=True)
        return Contest(
            lambda: gdviz.fit(frame, task=task, **shape.options),
            {"glum": lambda: peer.fit(x, y)},
            lambda model, found: np.allclose(model.predict(frame), found.predict(x), 0.01, 0.01),
        )

    return job


levels_linear = _beside_glum("frame", "linear", "normal")
levels_logistic = _beside_glum("two_classes", "logistic", "binomial")
levels_poisson = _beside_glum("counts", "poisson", "poisson")


def levels_lambda(shape):
    """Logistic, by five folds. The peer has sparse indicators, and tries ten values."""
    frame = shape.two_classes
    x, y = frame.drop(columns="y"), frame["y"]
    columns = make_column_transformer((OneHotEncoder(), ["shop"]), remainder=StandardScaler())
    search = LogisticRegressionCV(
        scoring="neg_log_loss", l1_ratios=(0,), use_legacy_attributes=False
    )

    def agree(_, pipeline):
        ours = gdviz.fit(frame, lam="auto", validate=True, **shape.options).cv_metrics["log_loss"]
        return ours <= -1.01 * pipeline[-1].scores_.mean(axis=0).max()

    return Contest(
        lambda: gdviz.fit(frame, lam="auto", **shape.options),
        {"scikit-learn LogisticRegressionCV": lambda: make_pipeline(columns, search).fit(x, y)},
        agree,
    )


def splines(shape):
    """A curve of 30 straight pieces in each of two features, beside the other features."""
    frame, pieces = shape.curved, min(_PIECES, shape.rows // 20)
    x, y = frame.drop(columns="y"), frame["y"]
    curves = SplineTransformer(pieces + 1, 1, knots="quantile", include_bias=False)
    columns = make_column_transformer((curves, ["x1", "x2"]), remainder=StandardScaler())
    terms = [f"spline({name}, {pieces})" for name in ("x1", "x2")]
    return Contest(
        lambda: gdviz.fit(frame, terms=terms),
        {
            "scikit-learn SplineTransformer": lambda: make_pipeline(
                columns, LinearRegression()
            ).fit(x, y)
        },
        lambda model, pipeline: model.metrics["r2"] >= pipeline.score(x, y) - 0.01,
    )


def formulas(shape):
    """A product, a square and a step. Both sides give standard errors."""
    from statsmodels.formula.api import ols

    frame = shape.curved
    formula = f"y ~ {' + '.join(frame.columns[:-1])} + x1:x2 + I(x1**2) + I(x2 > 10)"
    return Contest(
        lambda: gdviz.fit(frame, terms=["x1*x2", "x1^2", "x2>10"]),
        {"statsmodels": lambda: ols(formula, frame).fit()},
        lambda model, found: np.isclose(model.metrics["r2"], found.rsquared),
    )


def improve(shape):
    """Both learn from four rows in five, and are judged on the rest."""
    kept, held = shape.curved[: shape.rows * 4 // 5], shape.curved[shape.rows * 4 // 5 :]
    x, new = kept.drop(columns="y"), held.drop(columns="y")
    boosting = HistGradientBoostingRegressor(random_state=0)

    def agree(*models):
        ours, theirs = (np.std(model.predict(new) - held["y"]) for model in models)
        return ours <= 1.05 * theirs

    return Contest(
        lambda: gdviz.fit(kept, improve=True),
        {"scikit-learn gradient boosting": lambda: boosting.fit(x, kept["y"])},
        agree,
    )


def descend(shape):
    """BFGS on Rosenbrock's valley. gdviz also parses it, and finds its stationary points."""
    start = [-1.2, 1.0]
    return Contest(
        lambda: gdviz.descend("(1-x)^2 + 100*(y-x^2)^2", start=start, solver="bfgs"),
        {"SciPy": lambda: optimize.minimize(optimize.rosen, start, jac=optimize.rosen_der)},
        lambda ours, theirs: np.allclose(ours.point, theirs.x, atol=1e-4),
    )
