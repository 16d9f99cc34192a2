"""Jobs through the command line, timed from the start of a process to its end."""

import json
import os
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import gdviz
from tests.benchmarks.job import Contest
from tests.benchmarks.shapes import Shape

GDVIZ = Path(sysconfig.get_path("scripts")) / "gdviz"

_READ = """
import sys, pandas as pd
messy = sys.argv[2] == "True"
frame = pd.read_csv(sys.argv[1], **({"sep": ";", "decimal": ","} if messy else {}))
x = pd.get_dummies(frame.dropna(), drop_first=True, dtype=float) if messy else frame
x, y = x.drop(columns="y"), x["y"]
"""
_FIT = f"""{_READ}
import joblib
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
model = make_pipeline(StandardScaler(), Ridge(1.0)).fit(x, y)
joblib.dump(model, sys.argv[3])
print(model[-1].intercept_)
"""
_SCORE = f"""{_READ}
from sklearn.compose import make_column_transformer
from sklearn.linear_model import *
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler
def splined(model):
    curves = SplineTransformer(6, 1, knots="quantile", include_bias=False)
    return make_pipeline(make_column_transformer((curves, [0, 1]), remainder="passthrough"), model)
def boosting():
    from sklearn.ensemble import HistGradientBoostingRegressor
    return HistGradientBoostingRegressor(random_state=0)
columns = StandardScaler()
if "shop" in x:
    columns = make_column_transformer((OneHotEncoder(), ["shop"]), remainder=columns)
print(make_pipeline(columns, ESTIMATOR).fit(x, y).score(x, y))
"""
_DESCEND = """
from scipy.optimize import minimize, rosen, rosen_der
print(minimize(rosen, [-1.2, 1], jac=rosen_der).x.tolist())
"""
_PREDICT = f"""{_READ}
import joblib
frame.loc[x.index, "prediction"] = joblib.load(sys.argv[3]).predict(x)
frame.to_csv(sys.argv[4], index=False)
"""


def process(shape, *command):
    """A contender that returns the command's output. It keeps bytecode, as if installed."""
    environment = os.environ | {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(shape.folder / "bytecode"),
    }
    arguments = [str(part) for part in command]
    return lambda: subprocess.check_output(
        arguments, env=environment, text=True, stderr=subprocess.DEVNULL
    )


@cache
def compile_both_sides(folder):
    """Run every command once on a few rows, so that no timed run has modules to compile."""
    contest = _predicting(Shape("messy", 100, 6, folder))
    for contender in (contest.ours, *contest.peers.values()):
        contender()


def fit_csv(shape):
    compile_both_sides(shape.folder)
    return _fitting(shape)


def predict_csv(shape):
    compile_both_sides(shape.folder)
    return _predicting(shape)


def _fit_beside(variant, estimator, *flags):
    """`gdviz fit` with these flags, beside a script with this estimator of scikit-learn's."""

    def job(shape):
        compile_both_sides(shape.folder)
        path, source = shape.csv_of(variant), _SCORE.replace("ESTIMATOR", estimator)
        named = ("--features", *shape.options["features"]) if shape.options else ()

        def agree(report, score):
            report = json.loads(report)
            ours = report["metrics"].get("accuracy") or report["metrics"]["r2"]
            return report["outcome"] == "converged" and ours >= float(score) - 0.03

        return Contest(
            process(shape, GDVIZ, "fit", path, *flags, *named, "--json"),
            {"pandas + scikit-learn": process(shape, sys.executable, "-c", source, path, False)},
            agree,
        )

    return job


lasso = _fit_beside("frame", "LassoCV()", "--lambda", "auto", "--l1-ratio", 1)
logistic = _fit_beside("two_classes", "LogisticRegression()", "--lambda", 1)
softmax = _fit_beside("four_classes", "LogisticRegression()", "--task", "softmax", "--lambda", 1)
poisson = _fit_beside("counts", "PoissonRegressor(alpha=0)", "--task", "poisson")
huber = _fit_beside("outliers", "HuberRegressor(alpha=0)", "--task", "huber")
splines = _fit_beside(
    "curved", "splined(LinearRegression())", "--term", "spline(x1, 5)", "spline(x2, 5)"
)
improve = _fit_beside("curved", "boosting()", "--improve")


def descend(shape):
    compile_both_sides(shape.folder)
    arguments = "(1-x)^2 + 100*(y-x^2)^2", "--start", -1.2, 1, "--solver", "bfgs", "--json"
    return Contest(
        process(shape, GDVIZ, "descend", *arguments),
        {"SciPy": process(shape, sys.executable, "-c", _DESCEND)},
        lambda ours, theirs: np.allclose(json.loads(ours)["point"], json.loads(theirs), atol=1e-4),
    )


def _fitting(shape):
    model, theirs = shape.folder / "model.json", shape.folder / "model.joblib"
    return Contest(
        process(shape, GDVIZ, "fit", shape.csv, "--lambda", 1, "--out", model, "--json"),
        {"pandas + scikit-learn": _script(shape, _FIT, theirs)},
        lambda report, intercept: (
            json.loads(report)["outcome"] == "converged"
            and np.isclose(gdviz.load_model(model).theta0, float(intercept))
        ),
    )


def _predicting(shape):
    fitting = _fitting(shape)
    for fit in (fitting.ours, *fitting.peers.values()):
        fit()
    folder = shape.folder
    ours, theirs = folder / "ours.csv", folder / "theirs.csv"

    def agree(*_):
        found, right = (pl.read_csv(path, columns=["prediction"]) for path in (ours, theirs))
        return np.allclose(found.to_numpy(), right.to_numpy(), equal_nan=True)

    return Contest(
        process(shape, GDVIZ, "predict", folder / "model.json", shape.csv, "--out", ours),
        {"pandas + scikit-learn": _script(shape, _PREDICT, folder / "model.joblib", theirs)},
        agree,
    )


def _script(shape, source, *paths):
    return process(shape, sys.executable, "-c", source, shape.csv, shape.messy, *paths)
