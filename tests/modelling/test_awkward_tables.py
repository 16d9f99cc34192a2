"""Seeded synthetic tables with huge offsets, rare levels, separation, blanks and dependence."""

import os
import warnings

import numpy as np
import pytest
from scipy.special import expit

import gdviz
from tests.modelling.synthetic import solvers_for

SEEDS = range(int(os.environ.get("GDVIZ_FUZZ_ROUNDS", "40")))


def awkward_table(seed):
    random = np.random.default_rng(seed)
    rows = int(random.choice([12, 40, 200]))
    z = random.normal(size=(4, rows))
    town = random.choice(["north", "south", "west"], rows).astype(object)
    town[random.integers(rows)] = random.choice(["aaa", "rare", None])
    columns = {
        "plain": z[0],
        "year": np.round(2000 + 10 * z[1]),
        "stamp": 1.7e12 + np.round(1e6 * z[2]),
        "tiny": 1e-9 * z[1],
        "twice": 2 * z[0] + 1,
        "gappy": np.where(z[3] > 1, np.nan, z[2]),
        "once": (np.arange(rows) == 1) * 1.0,
        "town": town,
    }
    data = {str(name): columns[name] for name in random.permutation(list(columns))[:4]}
    signal = z[0] + z[1] / 2 + (town == "south")
    if random.random() < 0.5:
        y = random.choice([0, 1e5, 1.7e9, -1.7e12]) + signal + random.normal(size=rows)
    else:
        signal = signal + random.choice([0, 1]) * random.logistic(size=rows)
        y = (signal > np.median(signal)) * 1.0
    options = {"features": list(data), "missing": str(random.choice(["drop", "mean", "fill"]))}
    return data | {"y": y}, options


def predictions(model, data):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return model.predict(data)


def design_of(model, data):
    """The model's terms from the raw columns, in the rows that it was trained on."""
    columns = []
    for term in model.terms:
        spec = model.inputs[term.inputs[0]]
        values = data[spec.name]
        if values.dtype == object:
            columns.append(values == spec.levels[term.level])
        elif term.level is None:
            columns.append(np.where(np.isnan(values), spec.fill or np.nan, values))
        else:
            columns.append(np.isnan(values))
    x = np.column_stack(columns).astype(float)
    used = ~np.isnan(x).any(axis=1)
    x = x[used] - x[used][0]
    return np.column_stack([np.ones(len(x)), (x - x.mean(axis=0)) / x.std(axis=0)]), used


def best_predictions(model, data):
    """By NumPy's least squares, or by Newton's method on the penalty that the model states."""
    x, used = design_of(model, data)
    y = data["y"][used]
    if model.task == "linear":
        return y[0] + x @ np.linalg.lstsq(x, y - y[0], rcond=1e-10)[0], used
    penalty = np.array([0, *(model.lam * model.added_penalty.get(t.name, 0) for t in model.terms)])
    theta = np.zeros(x.shape[1])
    for _ in range(80):
        p = expit(x @ theta)
        root = np.sqrt(np.maximum(p * (1 - p), 1e-12))
        rows = np.vstack([x * root[:, None], np.diag(np.sqrt(penalty))])
        theta -= np.linalg.lstsq(rows, [*((p - y) / root), *(penalty**0.5 * theta)], 1e-10)[0] / 2
    return expit(x @ theta), used


def assert_is_the_optimum(model, data):
    best, used = best_predictions(model, data)
    y = data["y"][used]
    allowed = max(1.01e-6 * y.std(), 1e-14 * np.abs(y).max())
    assert np.abs(predictions(model, data)[used] - best).max() <= allowed


@pytest.mark.parametrize("seed", SEEDS)
def test_the_defaults_give_a_usable_model(seed):
    data, options = awkward_table(seed)
    model = gdviz.fit(data, "y", validate=True, **options)
    assert model.outcome == "converged"
    assert_is_the_optimum(model, data)
    error = "log_loss" if model.classes else "rmse"
    assert model.metrics[error] <= model.baseline_metrics[error] * (1 + 1e-6)
    assert np.isfinite(model.cv_metrics[error])
    if options["missing"] == "fill":
        new = {name: [None] for name in options["features"]} | {"town": ["unseen"]}
        assert np.isfinite(model.predict(new)).all()


@pytest.mark.parametrize("solver", sorted({*solvers_for("linear"), *solvers_for("logistic")}))
def test_converged_means_the_predictions_of_the_optimum(solver):
    outcomes = []
    for seed in SEEDS[::2]:
        data, options = awkward_table(seed)
        if solver in solvers_for("logistic" if len(set(data["y"])) == 2 else "linear"):
            model = gdviz.fit(data, "y", solver=solver, max_iter=3000, **options)
            outcomes.append(model.outcome)
            if model.outcome == "converged":
                assert_is_the_optimum(model, data)
    # SGD stays on its noise floor, and adaptive steps are too large for a target far from zero.
    least = {"sgd": 0, "adam": 0.3, "rmsprop": 0.3}.get(solver, 0.6)
    assert outcomes.count("converged") >= least * len(outcomes) and "diverged" not in outcomes


@pytest.mark.parametrize("seed", SEEDS)
def test_saving_and_loading_changes_nothing(seed, tmp_path):
    data, options = awkward_table(seed)
    random = np.random.default_rng(seed)
    names = [term.name for term in gdviz.fit(data, "y", **options).terms]
    choices = {
        "degree": [1, 2, 3],
        "intercept": [True, True, False],
        "scaling": ["standard", "none", "minmax", "mean"],
        "lam": [None, 0, 1, "auto"],
        "penalties": [{}, {names[0]: 0}],
        "solver": [None, None, "gd", "bfgs", "adam"],
    }
    options |= {name: values[random.integers(len(values))] for name, values in choices.items()}
    model = gdviz.fit(data, "y", max_iter=100, validate=True, **options)
    model.save(tmp_path / "model.json")
    loaded = gdviz.load_model(tmp_path / "model.json")
    assert loaded == model
    np.testing.assert_array_equal(predictions(loaded, data), predictions(model, data))
