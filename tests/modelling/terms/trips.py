"""A seeded synthetic table for formulas, and a spline's basis built by hand."""

import numpy as np
import pandas as pd

import gdviz

TOWNS = ["East", "New York", "North", "South"]


def trips(count=400, seed=0):
    """With a target for each family: y, sold, grade and visits."""
    random = np.random.default_rng(seed)
    minutes = pd.to_timedelta(random.integers(0, 1_500_000, count), "min")
    frame = pd.DataFrame(
        {
            "area": random.uniform(20, 200, count),
            "price": random.lognormal(5, 0.4, count),
            "bmi": random.normal(30, 5, count).round(1),
            "x": random.normal(1, 1, count),
            "smoker": random.choice(["no", "yes"], count),
            "town": random.choice(TOWNS, count),
            "pickup": pd.Timestamp("2020-01-01") + minutes,
        }
    )
    frame["dropoff"] = frame.pickup + pd.to_timedelta(random.integers(5, 3000, count), "min")
    h = np.sin(frame.x) + (frame.bmi > 30) * (frame.smoker == "yes") + np.log(frame.area / 90) / 2
    frame["y"] = np.exp(2 + h / 2 + random.normal(0, 0.3, count))
    frame["sold"] = (h + random.logistic(size=count) > 0.7) * 1
    frame["grade"] = np.array(list("abc"))[np.digitize(h / 2 + random.normal(size=count), [0, 0.8])]
    frame["visits"] = random.poisson(np.exp(1 + h / 2))
    return frame


def fit(data, *terms, target="y", features=(), **options):
    return gdviz.fit(data, target, features=features, terms=terms, **options)


def knots_of(values, pieces):
    """For values that do not repeat."""
    return np.quantile(values, np.linspace(0, 1, pieces + 1), method="inverted_cdf")


def hats(values, knots):
    """A column for each knot. They sum to 1, and are flat beyond the ends."""
    return np.column_stack([np.interp(values, knots, row) for row in np.eye(len(knots))])


def least_squares(x, y):
    return np.linalg.lstsq(x, y)[0]
