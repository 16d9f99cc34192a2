"""Seeded synthetic tables of several classes."""

import numpy as np

from tests.modelling.synthetic import table_of


def several_classes(rows=240, width=3, classes=3, seed=0, labels=None):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, width))
    scores = x @ random.normal(size=(width, classes)) * 1.5 / np.sqrt(width)
    codes = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    labels = np.array(labels or [f"c{code:02}" for code in range(classes)], object)
    return table_of(x * np.arange(1, width + 1) + 1, labels[codes])
