import numpy as np
import pytest


@pytest.fixture
def homes(tmp_path):
    """Its price bends with age, and multiplies. Two towns are rare, and a name holds markup."""
    random, rows = np.random.default_rng(3), 300
    area, age = random.uniform(30, 200, rows).round(), random.integers(0, 80, rows)
    town = random.choice(["Ash", "Bay", "C&o"], rows, p=[0.2, 0.5, 0.3])
    town[:4] = "Dee", "Dee", "Elm", "Elm"
    bend = ((age - 40) / 35) ** 2 + 0.4 * (town == "Bay") + random.normal(0, 0.05, rows)
    cells = zip(area, age, town, (area * np.exp(bend)).round(2), strict=True)
    lines = "".join(",".join(map(str, row)) + "\n" for row in cells)
    (path := tmp_path / "homes.csv").write_text(f"floor area,<b>age,town,price\n{lines}")
    return path


@pytest.fixture
def growth(tmp_path):
    """A file of one input, with its x and y."""
    x = np.arange(1.0, 41)
    y = (100 * np.exp(x / 10 + np.random.default_rng(0).normal(0, 0.1, 40))).round(1)
    path = tmp_path / "growth.csv"
    np.savetxt(path, np.column_stack([x, y]), "%.10g", ",", header="x,y", comments="")
    return path, x, y


@pytest.fixture
def trips(tmp_path):
    random = np.random.default_rng(0)
    starts = np.datetime64("2022-01-01T00:00") + np.sort(random.integers(0, 10**6, 200))
    minutes = random.integers(5, 90, 200)
    cells = zip(starts, starts + minutes, 3 + minutes / 2, strict=True)
    lines = "".join(f"{start}:00,{end}:00,{fare}\n" for start, end, fare in cells)
    (path := tmp_path / "trips.csv").write_text(f"start,end,fare\n{lines}")
    return path
