import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import gdviz
from gdviz.core.rows.scaling import SCALINGS
from tests.core.exact import parameters
from tests.modelling.synthetic import regression, solvers_for, two_classes

tables = st.builds(
    lambda make, seed: make(rows=100, seed=seed),
    st.sampled_from([regression, two_classes]),
    st.integers(0, 1000),
)
scalings = st.sampled_from(list(SCALINGS))


@given(tables, st.integers(-12, 12), st.floats(-1e3, 1e3), st.sampled_from([0.0, 2.0]))
def test_the_units_of_a_feature_do_not_change_predictions(data, exponent, shift, lam):
    moved = data | {"x1": (data["x1"] + shift) * 10.0**exponent}
    before = gdviz.fit(data, lam=lam).predict(data)
    assert gdviz.fit(moved, lam=lam).predict(moved) == approx(before, abs=1e-8)


@given(tables, scalings)
def test_repeating_and_reversing_the_rows_only_halves_lambda(data, scaling):
    twice = {name: np.tile(column, 2)[::-1] for name, column in data.items()}
    once = parameters(gdviz.fit(data, scaling=scaling, lam=1.5))
    assert parameters(gdviz.fit(twice, scaling=scaling, lam=3)) == approx(once)


@given(tables, scalings, st.floats(1e-3, 1e3))
def test_more_lambda_shrinks_the_slopes_and_raises_the_cost(data, scaling, lam):
    less, more = (gdviz.fit(data, scaling=scaling, lam=value) for value in (lam, 2 * lam))
    assert sum(t.theta**2 for t in more.terms) < sum(t.theta**2 for t in less.terms)
    assert more.cost > less.cost


def awkward_case(seed):
    random = np.random.default_rng(seed)
    rows, task = random.choice([2, 4, 12, 100]), str(random.choice(["linear", "logistic"]))
    z = random.normal(size=(4, rows))
    kinds = [
        *(z[0], z[0] / 10 + 2, z[0] + 1e-7 * z[1], z[1] * 1e-13, np.exp(3 * z[2])),
        *(np.round(2000 + 10 * z[2]), 1.7e12 + np.round(z[1] * 1e6), np.full(rows, 14.62)),
        *(z[2] > 0, np.resize(list("abc"), rows), np.where(z[2] > 1, np.nan, z[1])),
        *((z[1] > 0) * 1.0, (np.arange(rows) == 1) * 1.0),
    ]
    data = {f"x{index}": kinds[index] for index in random.permutation(len(kinds))[:3]}
    choices = {
        "degree": [1, 1, 2, 3],
        "intercept": [True, True, False],
        "scaling": list(SCALINGS),
        "lam": [0, 0, 0, 1e-8, 1, 1e9, "auto"],
        "missing": ["drop", "mean"],
        "solver": [None] * 9 + solvers_for(task),
        "holdout": [0, 0, 0.3],
        "select": [None] * 7 + ["forward"],
    }
    options = {name: values[random.integers(len(values))] for name, values in choices.items()}
    y = z.sum(axis=0)
    options |= {"features": list(data), "task": task, "max_iter": 100}
    return data | {"y": y if task == "linear" else (y > 0) * 1.0}, options


def test_awkward_tables_are_refused_or_get_the_cost_that_is_claimed():
    converged = 0
    for seed in range(80):
        data, options = awkward_case(seed)
        try:
            model = gdviz.fit(data, "y", **options)
        except gdviz.GdvizError as error:
            assert any(cause in str(error) for cause in ("constant", "rows", "usable")), seed
            continue
        assert model.outcome != "diverged" and np.isfinite(parameters(model)).all(), seed
        if model.outcome == "converged":
            converged += 1
            error = model.metrics["log_loss"] if model.classes else model.metrics["rmse"] ** 2 / 2
            penalty = model.lam * sum(term.theta**2 for term in model.terms) / 2 / model.rows_used
            assert error + penalty == approx(model.cost, rel=1e-4, abs=1e-9), seed
    assert converged >= 35
