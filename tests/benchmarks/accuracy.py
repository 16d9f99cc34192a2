"""Prints the correct digits on NIST's linear least-squares sets, beside two peers.

GDVIZ_REFERENCE_DATA=FOLDER python -m tests.benchmarks.accuracy
"""

import json
import os
import sys
import warnings
from importlib.metadata import version
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

import gdviz
from tests.core.exact import digits, exact_ridge, parameters


def answers(path, certified):
    """The coefficients of each contender."""
    table = np.genfromtxt(path, delimiter=",", names=True)
    degree, intercept, y = certified["degree"], certified["intercept"], table["y"]
    columns = [table[name] for name in certified["predictors"]]
    terms = np.column_stack([x**power for power in range(1, degree + 1) for x in columns])
    with_ones = sm.add_constant(terms) if intercept else terms
    with warnings.catch_warnings(action="ignore"):
        peer = LinearRegression(fit_intercept=intercept).fit(terms, y)
        scaler = StandardScaler(with_mean=intercept).fit(terms)
        scaled = LinearRegression(fit_intercept=intercept).fit(scaler.transform(terms), y)
        slopes = scaled.coef_ / scaler.scale_
        level = scaled.intercept_ - scaler.mean_ @ slopes
        return {
            "gdviz": parameters(gdviz.fit(path, "y", degree=degree, intercept=intercept)),
            "scikit-learn": [peer.intercept_] * intercept + [*peer.coef_],
            "scikit-learn, standardized": [level] * intercept + [*slopes],
            "statsmodels": sm.OLS(y, with_ones).fit().params,
            "statsmodels, QR": sm.OLS(y, with_ones).fit(method="qr").params,
            "float64 inputs allow": exact_ridge(columns, y, degree, intercept),
        }


def main():
    folder = Path(os.environ.get("GDVIZ_REFERENCE_DATA", "")) / "nist"
    if not (folder / "certified.json").is_file():
        sys.exit("Set GDVIZ_REFERENCE_DATA to a folder that holds nist/certified.json.")
    rows = {}
    for name, certified in json.loads((folder / "certified.json").read_text()).items():
        found = answers(folder / certified["csv"], certified)
        rows[name] = [digits(answer, certified["coefficients"]) for answer in found.values()]
    rows["**worst**"] = np.min([*rows.values()], axis=0)
    print("| set |", " | ".join(found), "|")
    print("|---|" + "---:|" * len(found))
    for name, row in rows.items():
        print(f"| {name} |", " | ".join(f"{value:.1f}" for value in row), "|")
    print("\n" + ", ".join(f"{p} {version(p)}" for p in ("numpy", "scikit-learn", "statsmodels")))


if __name__ == "__main__":
    main()
