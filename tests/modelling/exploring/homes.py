"""A synthetic table with a capped price, blanks, dates and awkward levels."""

import numpy as np
import pandas as pd

CAP = 500_001


def homes(count=6000):
    random = np.random.default_rng(0)
    area = random.lognormal(4.5, 0.4, count).round(1)
    town = random.choice(["North", "South", "a<b", "Trinidad and Tobago"], count)
    age = np.where(random.random(count) < 0.1, np.nan, random.uniform(0, 80, count).round(1))
    price = (2000 * area + 40_000 * (town == "North")) * random.lognormal(0, 0.25, count)
    price = np.where(price > 450_000, CAP, price.round(-2))
    # The cap has near neighbours.
    price[:3] = CAP - 1
    return pd.DataFrame(
        {
            "id": [f"H{row}" for row in range(count)],
            "area": area,
            "age": age,
            "rooms": random.integers(1, 6, count),
            "town": town,
            "sold": pd.Timestamp("2021-01-01")
            + pd.to_timedelta(random.integers(0, 400, count), "D"),
            "flat": 7.5,
            "empty": np.nan,
            "price": price,
        }
    )
