"""Models on seeded synthetic tables, each with rows to score that include awkward ones."""

import warnings
from functools import cache
from typing import NamedTuple

import numpy as np

import gdviz

NASTY = ["b\"mi'); --", "=1+1", "<b>", "class", "two\nlines", "prediction", "<r>&</r>", '"""\\']
NASTY += ["{0} @ %s", "*/ é 日本", "a*", "Concat_0", "_x0041_", "score"]


class Case(NamedTuple):
    model: gdviz.Model
    rows: list[dict]
    unscorable: int

    @property
    def names(self):
        return [spec.name for spec in self.model.inputs]

    @property
    def predictions(self):
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return self.model.predict({n: [row[n] for row in self.rows] for n in self.names})


def flats(count=300):
    random = np.random.default_rng(0)
    area, age = random.uniform(20, 200, count), random.uniform(0, 90, count)
    town = random.choice(np.array(["North", "South", "New  Town", "mW", "MW", None]), count)
    floor = random.choice(["1", "2", "10"], count)
    y = 3 * area - age + 0.01 * area * age + 40 * (town == "North") + random.normal(0, 99, count)
    age[::9] = -200
    area[::13] = np.nan
    return {"area": area, "age": age, "town": town, "floor": floor, "y": y}


def _flats(unscorable, logistic=False, **options):
    data = flats()
    if logistic:
        data["y"] = np.where(data["y"] > 350, "dear", "cheap")
    if options.get("task") == "poisson":
        data["y"] = (data["y"] / 50).round().clip(0)
    model = gdviz.fit(data, "y", missing_values=[-200], kinds={"floor": "category"}, **options)
    changes = [{}, {"area": None}, {"age": -200}, {"area": 0}, {"area": 900, "age": -3}]
    towns = ["South", "New  Town", "mW", "MW", None, "n/a", "NORTH", "south.", " North"]
    changes += [{"town": town} for town in [*towns, "Mars", "mw", "N*"]]
    changes += [{"floor": floor} for floor in ["1.0", "01", "10", "3", None]]
    changes += [dict.fromkeys(["area", "age", "town"])]
    if options.get("missing") == "fill":
        # An export gives no prediction for what differs from a level only in letter case.
        changes.remove({"town": "mw"})
    usual = {"area": 71.5, "age": 12, "town": "North", "floor": "2"}
    return Case(model, [usual | change for change in changes], unscorable)


def _powers(low, high, degree, **options):
    random = np.random.default_rng(1)
    x = random.uniform(low, high, 200).round()
    y = np.sin(6 * (x - low) / (high - low)) + 5 + random.normal(0, 0.01, 200)
    model = gdviz.fit({"x": x, "y": y}, degree=degree, **options)
    return Case(model, [{"x": value} for value in [*x[:8].tolist(), None, 1e200]], 2)


def _overflowing_counts():
    model = gdviz.fit({"x": [0, 1, 2, 3], "y": np.exp([0, 1, 2, 3])}, task="poisson")
    return Case(model, [{"x": x} for x in [2, 600, 710, 1e6, -1e6]], 2)


def _nasty():
    random = np.random.default_rng(2)
    data = {name: random.normal(size=200) for name in NASTY[1::2]}
    data |= {name: random.choice(NASTY, 200) for name in NASTY[::2]}
    model = gdviz.fit(data | {'"""\ny': random.normal(size=200)}, lam=1, missing="fill")
    return Case(model, _first_rows(data, 40), 0)


def _many_terms():
    random = np.random.default_rng(3)
    data = {f"x{index}": random.normal(size=40) for index in range(22)}
    model = gdviz.fit(data | {"y": random.normal(size=40)}, degree=3, lam=1)
    assert len(model.terms) == 2299
    return Case(model, _first_rows(data, 3), 0)


def _many_levels():
    data = {"code": np.repeat([f"k{index}" for index in range(1200)], 2)}
    y = np.random.default_rng(4).normal(size=2400)
    model = gdviz.fit(data | {"y": y}, features=["code"], lam=1)
    return Case(model, [{"code": code} for code in ["k0", "k999", "K7", "k1200"]], 1)


def _long_blanks():
    blanks = [-999.9, -3.4028234663852886e38, 0.1 + 0.2]
    data = {"x": [0, 1, 3, 4, *blanks], "y": [1, 3, 7, 9, 5, 4, 7]}
    model = gdviz.fit(data, missing="fill", missing_values=blanks)
    return Case(model, [{"x": x} for x in [*blanks, -999.8, 0.31, -3.4e38]], 0)


def _first_rows(data, count):
    return [{name: cells[at].item() for name, cells in data.items()} for at in range(count)]


CASES = {
    "dropped blanks": lambda: _flats(8),
    "filled cubic": lambda: _flats(5, missing="mean", degree=3),
    "logistic": lambda: _flats(5, logistic=True, missing="mean", degree=3, lam=0.1),
    "marked blanks": lambda: _flats(0, missing="fill", degree=2),
    "marked logistic": lambda: _flats(0, logistic=True, missing="fill", lam=0.1),
    "marked without intercept": lambda: _flats(0, missing="fill", intercept=False),
    "poisson": lambda: _flats(5, task="poisson", missing="mean", degree=3),
    "overflowing counts": _overflowing_counts,
    "huber": lambda: _flats(0, task="huber", missing="fill"),
    "no intercept": lambda: _flats(8, intercept=False, degree=2, scaling="minmax"),
    "unconverged": lambda: _flats(8, solver="gd", max_iter=3),
    "years": lambda: _powers(1990, 2025, 8),
    "years without intercept": lambda: _powers(1990, 2025, 5, intercept=False),
    "timestamps": lambda: _powers(1.7e12, 1.7e12 + 1e7, 3),
    "long blanks": _long_blanks,
    "nasty text": _nasty,
    "many terms": _many_terms,
    "many levels": _many_levels,
}


@cache
def case(name):
    return CASES[name]()
