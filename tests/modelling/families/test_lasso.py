"""The lasso and the elastic net, against scikit-learn and the optimality conditions."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import ElasticNet, LogisticRegression

import gdviz
from gdviz.cli.main import main
from gdviz.export import export
from gdviz.modelling.advice.ranges import lambda_range
from gdviz.modelling.advice.remedies import remedies
from gdviz.modelling.edits import edited
from gdviz.modelling.models.text.equations import equation_text
from gdviz.modelling.runs.step import step_at
from gdviz.modelling.settings import Settings
from gdviz.support.progress import silent
from tests.export.runtimes import run_onnx, run_python, run_sqlite
from tests.modelling.synthetic import run_on, study_of

WATCHED = ["proximal", "coordinate"]


def table(shape, task="linear", seed=0):
    random = np.random.default_rng(seed)
    rows, width = (30, 90) if shape == "wide" else (120, 8)
    x = random.normal(size=(rows, width)) + 0.7 * random.normal(size=(rows, 1))
    y = x[:, :3] @ [2, -1, 0.5] + random.normal(size=rows)
    if shape == "dependent":
        x[:, 5], x[:, 6] = x[:, 0], x[:, 1] + x[:, 2]
    if shape == "badly scaled":
        x = x * 10.0 ** np.arange(-4, 4) + [0, 0, 0, 1e6, 0, 0, 1.7e9, 0]
    y = (y > 0) * 1.0 if task == "logistic" else y
    return {f"x{j}": column for j, column in enumerate(x.T)} | {"y": y}


def standardised(data):
    x = np.column_stack([column for name, column in data.items() if name != "y"])
    return (x - x.mean(axis=0)) / x.std(axis=0)


def thetas(model):
    return np.array([term.theta for term in model.terms])


def elastic_net(x, y, lam, l1_ratio, **options):
    options |= {"l1_ratio": l1_ratio, "tol": 1e-14, "max_iter": 10**6}
    return ElasticNet(lam / len(y), **options).fit(x, y)


@pytest.mark.parametrize("l1_ratio", [1, 0.4])
@pytest.mark.parametrize("solver", [None, *WATCHED])
@pytest.mark.parametrize("shape", ["plain", "wide", "dependent", "badly scaled"])
def test_least_squares_agrees_with_scikit_learn(shape, solver, l1_ratio):
    data = table(shape)
    model = gdviz.fit(data, "y", lam=12, l1_ratio=l1_ratio, solver=solver)
    oracle = elastic_net(standardised(data), data["y"], 12, l1_ratio)
    assert model.outcome == "converged"
    assert model.predict(data) == approx(oracle.predict(standardised(data)), abs=3e-6)
    if shape != "dependent" or l1_ratio < 1:
        assert thetas(model) == approx(oracle.coef_, abs=2e-6 if solver else 1e-9)
        assert [not value for value in model.coefficients.values()] == list(oracle.coef_ == 0)
    assert set(model.standard_errors.values()) == {None}
    zeros = np.sum(thetas(model) == 0)
    assert (f"sets {zeros} of {len(model.terms)}" in model.verdict) == bool(zeros)


@pytest.mark.parametrize("l1_ratio", [1, 0.4])
@pytest.mark.parametrize("solver", [None, *WATCHED])
@pytest.mark.parametrize("shape", ["plain", "wide", "dependent", "badly scaled"])
def test_logistic_agrees_with_scikit_learn(shape, solver, l1_ratio):
    data = table(shape, "logistic")
    model = gdviz.fit(data, "y", lam=4, l1_ratio=l1_ratio, solver=solver)
    oracle = LogisticRegression(
        C=1 / 4, l1_ratio=l1_ratio, solver="saga", tol=1e-11, random_state=0
    )
    oracle.set_params(max_iter=10**5).fit(standardised(data), data["y"])
    assert model.outcome == "converged"
    assert model.predict(data) == approx(oracle.predict_proba(standardised(data))[:, 1], abs=1e-6)
    if shape != "dependent" or l1_ratio < 1:
        assert list(thetas(model) == 0) == list(oracle.coef_[0] == 0)
    assert set(model.standard_errors.values()) == {None}


@pytest.mark.parametrize("seed", range(40))
def test_the_optimality_conditions_hold_whatever_the_settings(seed):
    random = np.random.default_rng(seed)
    task, shape = random.choice(["linear", "logistic"]), random.choice(["wide", "dependent"])
    data, ratio = table(shape, task, seed), float(random.choice([1, 0.5, 0.02]))
    options = {
        "lam": 10 ** random.uniform(-2, 2),
        "scaling": str(random.choice(["none", "minmax", "standard"])),
        "intercept": bool(random.integers(2)),
        "penalties": (("x1", 3.0), ("x7", 0.0)),
    }
    run = run_on(data, l1_ratio=ratio, **options)
    x, theta = run.cost.coordinates.scaled_rows(slice(None)), run.steps.thetas[-1]
    weights = [{"(intercept)": 0, "x1": 3, "x7": 0}.get(n, 1) for n in run.problem.parameter_names]
    strengths = options["lam"] * np.array(weights)
    predicted = expit(x @ theta) if task == "logistic" else x @ theta
    slope = (predicted - data["y"]) @ x + (1 - ratio) * strengths * theta
    assert run.outcome == "converged"
    assert np.where(theta, slope + ratio * strengths * np.sign(theta), 0) == approx(0, abs=1e-8)
    assert (np.abs(slope) <= ratio * strengths + 1e-8).all()


def test_of_two_copies_the_first_is_used_and_the_choice_is_said_to_be_open():
    model = gdviz.fit(table("dependent"), "y", lam=12, l1_ratio=1)
    assert model.coefficients["x0"] and not model.coefficients["x5"]
    assert any("x0 and x5. Many coefficients fit equally well" in note for note in model.notes)
    assert not gdviz.fit(table("wide"), "y", lam=12, l1_ratio=1).notes
    for seed in range(60):
        model = gdviz.fit(table("dependent", seed=seed), "y", lam=1 + seed % 12, l1_ratio=1)
        assert model.outcome == "converged" and not model.coefficients["x5"]


@pytest.mark.parametrize("task", ["linear", "logistic"])
def test_the_path_starts_where_the_first_term_enters(task):
    data, settings = table("plain", task), Settings(target="y", l1_ratio=0.5)
    study = study_of(data)
    lambdas, path = study.lambda_path(settings)
    entry = np.abs((data["y"] - data["y"].mean()) @ standardised(data)).max() / 0.5
    assert list(path[:, 1:].any(axis=1)) == list(lambdas < entry)
    assert entry < lambdas[0] < 2 * entry and path[-1].all()
    low, high = lambda_range(study.problem(settings))
    assert low < entry / 1000 and entry < high < 10 * entry


def test_cross_validation_agrees_with_scikit_learn():
    data, fold = table("plain"), np.random.default_rng(0).permutation(np.arange(120) % 5)
    settings = Settings(target="y", l1_ratio=1.0, scaling="none", lam="auto")
    curve = study_of(data).lambda_search(settings)
    x, y = np.column_stack(list(data.values())[:-1]), data["y"]
    for at in (3, curve.best, 30):
        for k in range(5):
            oracle = elastic_net(x[fold != k], y[fold != k], curve.candidates[at], 1)
            error = np.mean((oracle.predict(x[fold == k]) - y[fold == k]) ** 2)
            assert curve.validation[k, at] == approx(error, rel=1e-8)
    assert run_on(data, l1_ratio=1.0, scaling="none", lam="auto").problem.lam == approx(
        curve.candidates[curve.best]
    )


def test_zeros_of_recentred_powers_reach_the_exports(tmp_path):
    x = np.linspace(40, 60, 50)
    data = {"x": x, "y": x**3 / 1000 + np.cos(7 * x)}
    assert gdviz.fit(data, degree=3).inputs[0].centre
    model = gdviz.fit(data, degree=3, lam=20, l1_ratio=1)
    assert [(t.theta, t.coefficient, t.weight) for t in model.terms[:2]] == [(0, 0, 0)] * 2
    assert equation_text(model).count("x") == 1
    powers = standardised({power: x**power for power in (1, 2, 3)})
    assert model.predict(data) == approx(elastic_net(powers, data["y"], 20, 1).predict(powers))
    for ending, run in {".py": run_python, ".onnx": run_onnx, ".sql": run_sqlite}.items():
        export(model, path := tmp_path / f"m{ending}")
        found = run(path, ["x"], [{"x": value} for value in x.tolist()])
        assert found == approx(model.predict(data), rel=1e-9)


def test_a_huge_lambda_leaves_only_the_mean():
    data = table("plain")
    for solver in (None, *WATCHED):
        model = gdviz.fit(data, "y", lam=1e30, l1_ratio=1, solver=solver)
        assert model.outcome == "converged" and not thetas(model).any()
        assert model.intercept == approx(data["y"].mean())
    assert equation_text(gdviz.fit(data, "y", lam=1e9, l1_ratio=1, intercept=False)) == "y = 0"


def test_the_watched_solvers_take_the_textbook_steps():
    data = {name: table("plain")[name] for name in ("x0", "x7", "y")}
    x, y = np.column_stack([np.ones(120), standardised(data)]), data["y"]
    limits = np.array([0, 30, 30]) / 120

    def shrunk(z, by):
        return np.sign(z) * np.maximum(np.abs(z) - by, 0)

    run = run_on(data, lam=30.0, l1_ratio=1.0, solver="proximal", alpha=0.3, max_iter=9)
    for before, after in zip(run.steps.thetas, run.steps.thetas[1:], strict=False):
        assert after == approx(shrunk(before - 0.3 * (x @ before - y) @ x / 120, 0.3 * limits))
    assert step_at(run, 4).vectors["S(z, τ)"] == approx(run.steps.thetas[5])
    run = run_on(data, lam=30.0, l1_ratio=1.0, solver="coordinate", start=(1.0, -1.0, 2.0))
    for t, (before, after) in enumerate(zip(run.steps.thetas, run.steps.thetas[1:], strict=False)):
        j, expected = t % 3, before.copy()
        expected[j] = shrunk((y - x @ before + x[:, j] * before[j]) @ x[:, j] / 120, limits[j])
        assert after == approx(expected)
        assert step_at(run, t).update == approx(after - before)


def test_without_an_l1_part_proximal_descent_is_gradient_descent():
    plain, proximal = (run_on(table("plain"), lam=3.0, solver=s) for s in ("gd", "proximal"))
    assert proximal.steps.thetas == approx(plain.steps.thetas)
    assert run_on(table("plain"), lam=3.0, solver="coordinate").outcome == "converged"


@pytest.mark.parametrize("task", ["linear", "logistic"])
def test_the_largest_alpha_is_sharp_and_the_remedies_converge(task):
    data, options = table("plain", task), {"lam": 8.0, "l1_ratio": 1.0, "solver": "proximal"}
    planned = run_on(data, **options)
    near, limit = tuple(1.001 * planned.reference.optimum.theta), planned.largest_alpha
    assert run_on(data, alpha=0.97 * limit, start=near, **options).outcome == "converged"
    study, settings = study_of(data), Settings(target="y", max_iter=2000, **options)
    run = study.fit(settings.changed(alpha=1.03 * limit, start=near))
    assert run.outcome != "converged"
    cures = remedies(study, run, silent)
    assert cures and {study.fit(cure.settings).outcome for cure in cures} == {"converged"}


def test_an_unpenalised_term_that_separates_the_classes_is_named():
    data = table("plain", "logistic")
    data["x7"] = data["y"] + data["x7"] / 100
    study = study_of(data)
    run = study.fit(Settings(target="y", lam=2.0, l1_ratio=1.0, penalties=(("x7", 0.0),)))
    assert run.outcome == "stalled" and run.reference.optimum.separating[-1] == 8
    assert study.fit(remedies(study, run, silent)[0].settings).outcome == "converged"


def test_without_a_lambda_the_ratio_changes_nothing_and_says_so():
    plain, model = (gdviz.fit(table("plain"), "y", l1_ratio=ratio) for ratio in (0, 1))
    assert model.terms == plain.terms and "no effect until" in model.notes[-1]


@pytest.mark.parametrize("ratio", [-0.1, 1.01, float("nan")])
def test_a_ratio_out_of_range_is_refused(ratio):
    with pytest.raises(gdviz.GdvizError, match="L1 ratio must be a number from 0 to 1"):
        gdviz.fit(table("plain"), "y", lam=1, l1_ratio=ratio)


def test_the_command_line_reports_it_and_refuses_a_smooth_solver(tmp_path, capsys):
    data, path = table("plain"), tmp_path / "a.csv"
    np.savetxt(
        path, np.transpose([*data.values()]), delimiter=",", header=",".join(data), comments=""
    )
    command = ["fit", str(path), "--lambda", "12", "--l1-ratio", "1"]
    assert main(command) == 0 and "for the lasso" in capsys.readouterr().out
    assert main([*command, "--solver", "adam"]) != 0
    assert "kinks" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("solver", "with_kinks", "afterwards"),
    [("gd", "proximal", "gd"), ("bfgs", "proximal", "gd"), ("normal", None, None)],
)
def test_the_solver_follows_the_penalty(solver, with_kinks, afterwards):
    lasso = edited(Settings(solver=solver, lam=1.0), {"l1_ratio": 0.5}, None)
    assert lasso.solver == with_kinks
    assert edited(lasso, {"lam": 0.0}, None).solver == with_kinks
    assert edited(lasso, {"l1_ratio": 0.0}, None).solver == afterwards


@pytest.mark.parametrize("l1_ratio", [1, 0.5])
@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_the_automatic_lambda_fits_well_whatever_the_units_of_the_target(unit, l1_ratio):
    data = table("plain")
    data["y"] = data["y"] * unit
    model = gdviz.fit(data, "y", lam="auto", l1_ratio=l1_ratio)
    assert model.metrics["rmse"] < 1.05 * gdviz.fit(data, "y").metrics["rmse"]


@pytest.mark.parametrize("task", ["linear", "logistic"])
@pytest.mark.parametrize("lam", [0.01, 3.0])
def test_an_elastic_net_may_use_far_more_terms_than_rows(task, lam):
    data = table("wide", task)
    run = run_on(data, lam=lam, l1_ratio=0.01)
    x, theta = standardised(data), run.steps.thetas[-1][1:]
    scores = run.steps.thetas[-1][0] + x @ theta
    slope = ((expit(scores) if task == "logistic" else scores) - data["y"]) @ x
    assert run.outcome == "converged" and 60 < np.count_nonzero(theta) < 90
    assert np.clip(theta * 1e9 - slope, -0.01 * lam, 0.01 * lam) == approx(
        -slope - 0.99 * lam * theta, abs=1e-10
    )
