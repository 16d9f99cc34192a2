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
