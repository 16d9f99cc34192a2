import numpy as np
import pytest

import gdviz
from tests.modelling.synthetic import houses, regression

NAN = float("nan")


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (houses(), {"alpha": 0}, "α"),
        (houses(), {"alpha": -1}, "α"),
        (houses(), {"alpha": NAN}, "α"),
        (houses(), {"lam": -1}, "λ"),
        (houses(), {"lam": NAN}, "λ"),
        (houses(), {"lam": float("inf")}, "λ"),
        (houses(), {"holdout": 1}, "hold-out"),
        (houses(), {"degree": 31}, "limit of 30"),
        (houses(), {"solver": "magic"}, "solver"),
        (houses(), {"start": [0, NAN, 0]}, "finite"),
        (houses(), {"start": [0]}, "Give 3"),
        (houses(), {"start": [1e200] * 3}, "too far"),
        (houses(), {"penalties": {"rooms": 2}}, "no term “rooms”"),
        (houses(), {"features": ["y"]}, "is the target"),
        (houses(), {"degree": 30}, "too extreme"),
        (regression(width=30), {"degree": 5}, "324,631 terms"),
        (houses() | {"y": np.full(60, 14.62)}, {}, "constant"),
        (houses() | {"y": np.resize(list("abc"), 60)}, {"task": "logistic"}, "3 classes"),
        (houses() | {"y": np.arange(60) % 2}, {"solver": "normal"}, "newton"),
        (houses() | {"y": np.arange(60) % 2}, {"start": [1e300] * 3}, "too far"),
        ({"x": [1, 1, 1], "y": [1, 2, 4]}, {}, "no usable feature"),
        ({"x": [1, NAN, 2], "y": [1, 2, NAN]}, {}, "at least 2 rows"),
        ({"x": [1, 2, 4], "y": [1, 2, 3]}, {"lam": "auto"}, "at least 4 rows"),
        ({"x": [1e308, -1e308, 4], "y": [1, 2, 3]}, {}, "too extreme"),
    ],
)
def test_the_message_names_the_cause(data, options, cause):
    with pytest.raises(gdviz.GdvizError, match=cause):
        gdviz.fit(data, "y", **options)
