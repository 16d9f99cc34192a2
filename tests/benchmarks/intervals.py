"""The share of new rows that 90% intervals hold: python -m tests.benchmarks.intervals"""

import os
import warnings
from pathlib import Path

import numpy as np

import gdviz
from tests.benchmarks.new_rows import TABLES, held_out_masks, read

MODELS = {"plain": {}, "λ auto": {"lam": "auto"}, "improved": {"improve": True}}


def coverage(frame, target, **options):
    inside = []
    for held in held_out_masks(len(frame)):
        model = gdviz.fit(frame[~held], target, missing="fill", validate=True, **options)
        inside += frame[held][target].between(*model.predict_interval(frame[held]).T).tolist()
    return np.mean(inside)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| table | rows |", " | ".join(MODELS), "|")
    for name in TABLES:
        frame, target, classes = read(Path(os.environ["GDVIZ_REFERENCE_DATA"]), name)
        if not classes:
            shares = (f"{coverage(frame, target, **x):.1%}" for x in MODELS.values())
            print(f"| {name} | {len(frame):,} |", " | ".join(shares), "|", flush=True)
