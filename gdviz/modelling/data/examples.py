"""Tables to try without a file. All but the penguins are synthetic and seeded."""

from collections.abc import Callable, Mapping
from importlib import resources
from typing import Any, NamedTuple

import numpy as np

from gdviz.modelling.data.source import Source
from gdviz.modelling.settings import Settings

_SYNTHETIC = "Synthetic data."


class Example(NamedTuple):
    title: str
    credit: str
    make: Callable[[], bytes]
    settings: Settings = Settings()

    def source(self, name: str) -> Source:
        return Source(f"{name}.csv", data=self.make())


def _csv(columns: Mapping[str, Any]) -> bytes:
    rows = zip(*(np.asarray(values).tolist() for values in columns.values()), strict=True)
    return "".join(",".join(map(str, row)) + "\n" for row in [columns, *rows]).encode()


def _houses() -> bytes:
    random = np.random.RandomState(4)
    area = np.round(random.lognormal(np.log(130), 0.35, 80))
    bedrooms = np.clip(np.round(1.5 + area / 90 + random.normal(0, 0.9, 80)), 1, 6)
    price = 40 + 1.6 * area + 22 * bedrooms + random.normal(0, 32, 80)
    return _csv({"area": area, "bedrooms": bedrooms, "price": price.round(1)})


def _curve() -> bytes:
    random = np.random.RandomState(11)
    x = np.sort(np.linspace(-1, 1, 24) + random.normal(0, 0.03, 24)).round(3)
    return _csv({"x": x, "y": (np.sin(3 * x) + 0.5 * x + random.normal(0, 0.3, 24)).round(3)})


def _correlated() -> bytes:
    random = np.random.RandomState(2)
    height = random.normal(172, 9, 200)
    arm_span = height + random.normal(1, 3, 200)
    reach = 1.1 * height + 0.2 * arm_span + random.normal(0, 3, 200)
    return _csv({"height": height.round(1), "arm span": arm_span.round(1), "reach": reach.round(1)})


def _two_classes() -> bytes:
    random = np.random.RandomState(5)
    study, sleep = random.uniform(0, 20, 160).round(1), random.normal(7, 1.2, 160).round(1)
    passed = 0.55 * (study - 9) + 1.4 * (sleep - 7) + random.logistic(size=160) > 0
    return _csv({"study": study, "sleep": sleep, "passed": np.where(passed, "yes", "no")})


EXAMPLES = {
    "houses": Example("House prices", _SYNTHETIC, _houses, Settings(target="price")),
    "curve": Example("A noisy curve", _SYNTHETIC, _curve, Settings(target="y", degree=3)),
    "correlated": Example("Correlated features", _SYNTHETIC, _correlated, Settings(target="reach")),
    "exams": Example("Two classes", _SYNTHETIC, _two_classes, Settings(target="passed")),
    "penguins": Example(
        "Palmer penguins",
        "Data by Kristen Gorman and Palmer Station LTER, from Horst, Hill and Gorman (CC0).",
        (resources.files("gdviz") / "data" / "penguins.csv").read_bytes,
        Settings(target="body_mass_g"),
    ),
}
