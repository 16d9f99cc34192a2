"""Errors on new rows of real tables: Improve beside ridge, gradient boosting and the EBM."""

import argparse
import os
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import gdviz
from gdviz.support.words import figure

TABLES = {
    "ames_train.csv": ("SalePrice", ["Id"], {"keep_default_na": False, "na_values": ["NA"]}),
    "housing.csv": ("median_house_value", [], {}),
    "SeoulBikeData.csv": ("Rented Bike Count", ["Date"], {"encoding": "cp1252"}),
    "Advertising.csv": ("Sales", [], {"index_col": 0}),
    "winequality-red.csv": ("quality", [], {"sep": None, "engine": "python"}),
    "titanic_train.csv": ("Survived", ["PassengerId", "Name", "Ticket", "Cabin"], {}),
}
"""The target, the columns that are left out, and how pandas reads the file."""


def held_out_masks(count):
    """Small tables pool all four folds as test rows."""
    fold = np.random.default_rng(1).permutation(count) % 4
    return [fold == k for k in range(4 if count < 5000 else 1)]


def ridge(classes):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=levels
    )
    penalties = np.geomspace(1e-3, 1e4, 15)
    model = LogisticRegressionCV(Cs=1 / penalties, scoring="neg_log_loss", max_iter=2000)
    return make_pipeline(columns, model if classes else RidgeCV(penalties))


def boosting(classes):
    kind = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    return kind(random_state=0)


def ebm(classes, **options):
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    return (ExplainableBoostingClassifier if classes else ExplainableBoostingRegressor)(**options)


PEERS = {"ridge": ridge, "boosting": boosting, "EBM": lambda classes: ebm(classes, outer_bags=2)}


def by_peer(peer, classes):
    def predict(training, test, target):
        model = peer(classes).fit(training.drop(columns=target), training[target])
        return (model.predict_proba if classes else model.predict)(test.drop(columns=target))

    return predict


def by_gdviz(classes, **options):
    def predict(training, test, target):
        model = gdviz.fit(training, target, **options)
        return (model.predict_proba if classes else model.predict)(test)

    return predict


def error_on_new_rows(frame, target, classes, predict):
    """Log-loss for classes, and otherwise RMSE."""
    masks = held_out_masks(len(frame))
    predicted = np.concatenate([predict(frame[~held], frame[held], target) for held in masks])
    actual = pd.concat([frame[target][held] for held in masks])
    return (log_loss if classes else root_mean_squared_error)(actual, predicted)


def with_categories(frame):
    return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))


def read(folder, name):
    """The table, its target, and whether that holds classes."""
    target, unused, reading = TABLES[name]
    frame = pd.read_csv(Path(folder, "real", name), **reading).drop(columns=unused)
    return with_categories(frame), target, frame[target].nunique() == 2


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def measure(frame, target, classes, timed):
    fits = {
        "λ auto": by_gdviz(classes, lam="auto", missing="fill"),
        "Improve": by_gdviz(classes, improve=True),
    } | {name: by_peer(peer, classes) for name, peer in PEERS.items()}
    row = {name: error_on_new_rows(frame, target, classes, fit) for name, fit in fits.items()}
    row["ratio"] = row["Improve"] / min(row[name] for name in PEERS)
    held = held_out_masks(len(frame))[0]
    split = frame[~held], frame[held], target
    row["Improve, s"] = seconds(fits["Improve"], *split)
    row["validated, s"] = seconds(by_gdviz(classes, improve=True, validate=True), *split)
    return row | ({"EBM, s": seconds(by_peer(ebm, classes), *split)} if timed else {})


def million_rows():
    """Synthetic: twenty columns with curves and pairs, and a target for each family."""
    random = np.random.default_rng(0)
    x = random.normal(size=(20, 1_000_000))
    score = np.sin(2 * x[0]) + x[1] ** 2 / 2 + x[2] * x[3] + np.abs(x[4]) * (x[5] > 0)
    score += np.tanh(2 * x[6:]).sum(axis=0) / 2
    noisy = score + random.logistic(size=len(score))
    targets = {
        "linear": noisy,
        "huber": noisy,
        "logistic": 1 * (noisy > 1),
        "softmax": np.digitize(noisy, [-1, 1, 3]),
        "poisson": random.poisson(np.exp(score / 4)),
    }
    for task, y in targets.items():
        data = {f"x{at}": column for at, column in enumerate(x)} | {"y": y}
        fit = partial(gdviz.fit, data, "y", task=task, improve=True, validate=True)
        print(f"A million rows by 20, {task}: {seconds(fit):.1f} s", flush=True)


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.new_rows", description=__doc__)
    parser.add_argument(
        "--timed", action="store_true", help="time the default EBM, and a million rows"
    )
    timed, ratios = parser.parse_args().timed, []
    warnings.simplefilter("ignore")
    for name in TABLES:
        row = measure(*read(os.environ["GDVIZ_REFERENCE_DATA"], name), timed)
        if not ratios:
            print(f"| table | {' | '.join(row)} |\n|---|{'--:|' * len(row)}")
        print(f"| {name} | {' | '.join(map(figure, row.values()))} |", flush=True)
        ratios.append(row["ratio"])
    print(f"\nThe geometric mean of the ratios is {np.exp(np.log(ratios).mean()):.3f}.")
    if timed:
        million_rows()


if __name__ == "__main__":
    main()
