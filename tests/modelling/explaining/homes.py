"""Synthetic homes, and a model of each kind on them."""

import numpy as np
import pandas as pd

from gdviz.modelling.api import from_options
from gdviz.modelling.models.fitted import model_of
from gdviz.modelling.study import Study
from gdviz.tables.frames import from_data


def homes(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    area, rooms = rng.lognormal(4.4, 0.35, rows), rng.integers(1, 7, rows)
    town = rng.choice(["Bay", "Hill", "a<b"], rows, p=[0.5, 0.3, 0.2])
    year, days = rng.uniform(1950, 2020, rows), rng.uniform(0, 700, rows)
    sold = pd.Timestamp("2022-01-01") + pd.to_timedelta(np.round(days * 24), "h")
    level = area * (2 + (town == "Hill")) + 0.5 * (year - 1950) + 20 * (sold.day_of_week == 5)
    price = level * rng.lognormal(0, 0.15, rows)
    return pd.DataFrame(
        {
            "area": area,
            "rooms": rooms,
            "year": year,
            "town": town,
            "garden": np.where(rng.random(rows) < 0.1, np.nan, rng.exponential(50, rows)),
            "sold": sold,
            "price": price,
            "visits": rng.poisson(area / 30),
            "dear": np.where(price * rng.lognormal(0, 0.3, rows) > 250, "yes", "no"),
            "band": pd.qcut(price * rng.lognormal(0, 0.2, rows), 3, ["low", "mid", "top"]),
        }
    )


_PLAIN = ["area", "rooms", "year", "town"]
_CURVED = ["spline(area, 4)*town", "spline(area/rooms, 3)", "log(garden-5)", "weekday(sold)"]
MODELS = {
    "linear": {"target": "price", "features": _PLAIN},
    "cubic": {"target": "price", "features": _PLAIN, "degree": 3, "lam": 1},
    "lasso": {"target": "price", "features": _PLAIN, "degree": 2, "lam": 900, "l1_ratio": 1},
    "no intercept": {"target": "price", "features": _PLAIN, "intercept": False},
    "terms": {"target": "price", "features": _PLAIN, "terms": _CURVED, "missing": "fill"},
    "log": {"target": "price", "features": _PLAIN, "log_target": True, "limits": (150, 400)},
    "huber": {"target": "price", "features": _PLAIN, "task": "huber"},
    "poisson": {"target": "visits", "features": _PLAIN, "task": "poisson"},
    "logistic": {"target": "dear", "features": _PLAIN, "terms": "area*town"},
    "softmax": {"target": "band", "features": _PLAIN, "degree": 2, "lam": 1},
}


def fitted(data, target, **options):
    """The model, and its run."""
    run = Study(from_data(data)).fit(from_options(options, "", target)[0])
    return model_of(run), run
