"""Hold-out rows, cross-validation and forward selection."""

import numpy as np
import pytest
from pytest import approx
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import PredefinedSplit, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler

import gdviz
from gdviz.modelling.settings import Settings
from tests.modelling.synthetic import (
    features_of,
    regression,
    run_on,
    study_of,
    table_of,
    two_classes,
)

SCALERS = {"standard": StandardScaler, "minmax": MinMaxScaler}


def folds_of(rows, folds=5, seed=0):
    """As the manual tells users to rebuild them."""
    return PredefinedSplit(np.random.default_rng(seed).permutation(np.arange(rows) % folds))


def peer_errors(steps, data, folds, scoring="neg_mean_squared_error"):
    found = cross_validate(
        make_pipeline(*steps),
        features_of(data),
        data["y"],
        cv=folds,
        scoring=scoring,
        return_train_score=True,
    )
    return -np.array([found["train_score"], found["test_score"]])


def errors_at(curve, index):
    return np.array([curve.training[:, index], curve.validation[:, index]])


def with_blanks(data):
    return data | {"x1": np.where(np.arange(len(data["y"])) % 7 == 3, np.nan, data["x1"])}


@pytest.mark.parametrize("degree", [1, 3])
@pytest.mark.parametrize("scaling", SCALERS)
@pytest.mark.parametrize("data", [regression(), with_blanks(regression())])
def test_linear_cross_validation_equals_a_pipeline(data, scaling, degree):
    settings = Settings(scaling=scaling, degree=degree, missing="mean", folds=4, seed=3)
    curve = study_of(data).lambda_search(settings)
    for index in (0, curve.best, len(curve.candidates) - 1):
        steps = [SimpleImputer(), PolynomialFeatures(degree, include_bias=False)]
        steps += [SCALERS[scaling](), Ridge(curve.candidates[index], solver="svd")]
        assert errors_at(curve, index) == approx(peer_errors(steps, data, folds_of(80, 4, 3)))


def test_logistic_cross_validation_equals_a_pipeline():
    data = with_blanks(two_classes())
    curve = study_of(data).lambda_search(Settings(missing="mean"))
    for index in (0, curve.best, len(curve.candidates) - 1):
        peer = LogisticRegression(
            C=1 / curve.candidates[index], solver="newton-cholesky", tol=1e-12
        )
        steps = [SimpleImputer(), StandardScaler(), peer]
        right = peer_errors(steps, data, folds_of(150), "neg_log_loss")
        assert errors_at(curve, index) == approx(right)


def test_errors_by_degree_equal_a_pipeline_and_find_the_true_degree():
    x, noise = np.random.default_rng(0).normal(size=(2, 60))
    data = {"x": x, "y": x**3 - 2 * x + noise / 3}
    curve = study_of(data).degree_search(Settings())
    steps = [PolynomialFeatures(4, include_bias=False), LinearRegression()]
    assert errors_at(curve, 3) == approx(peer_errors(steps, data, folds_of(60)))
    assert curve.candidates[curve.simplest_good] == 3


def test_the_one_standard_error_choice():
    curve = study_of(regression(width=20, noise=4)).lambda_search(Settings())
    means, best = curve.validation.mean(axis=0), curve.validation[:, curve.best]
    good = curve.candidates[means <= means.min() + best.std(ddof=1) / np.sqrt(5)]
    assert curve.best == means.argmin() and curve.candidates[curve.simplest_good] == good.max()


def test_the_path_holds_the_optimum_of_each_lambda():
    for data in (regression(), two_classes()):
        lambdas, thetas = study_of(data).lambda_path(Settings())
        assert thetas[5] == approx(run_on(data, lam=lambdas[5]).steps.thetas[-1])


@pytest.mark.parametrize(
    "options", [{}, {"scaling": "none"}, {"intercept": False}, {"penalties": (("x2", 0.0),)}]
)
@pytest.mark.parametrize(("make", "rows"), [(regression, 30), (regression, 300), (two_classes, 30)])
def test_the_path_of_a_wide_table_holds_the_optima_too(make, options, rows):
    data = make(rows=rows, width=140)
    data["x1"] = data["x1"] * 1e5
    lambdas, thetas = study_of(data).lambda_path(Settings(**options))
    for index in (len(lambdas) // 2, -3):
        right = run_on(data, lam=lambdas[index], **options).steps.thetas[-1]
        assert thetas[index] == approx(right, abs=1e-5 * np.abs(right).max())


def wide(seed):
    return regression(rows=2150, width=200, noise=10, seed=seed), 150, {}


def wide_unscaled(seed):
    data, rows, _ = wide(seed)
    return table_of(features_of(data) * 1e4, data["y"]), rows, {"scaling": "none"}


def curve_in_years(seed):
    random = np.random.default_rng(seed)
    x = random.uniform(1950, 2020, 2400)
    return {"x": x, "y": np.sin(x / 9) + random.normal(0, 0.3, len(x))}, 400, {"degree": 7}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("make", [wide, wide_unscaled, curve_in_years])
def test_the_chosen_lambda_predicts_fresh_rows_nearly_as_well_as_the_best(make, seed):
    data, rows, options = make(seed)
    training = {name: column[:rows] for name, column in data.items()}
    fresh = {name: column[rows:] for name, column in data.items()}

    def error(model):
        return np.mean((model.predict(fresh) - fresh["y"]) ** 2)

    chosen = gdviz.fit(training, lam="auto", **options)
    rivals = [0.0, *chosen.lam * np.logspace(-2, 2, 9)]
    best = min(error(gdviz.fit(training, lam=lam, **options)) for lam in rivals)
    assert error(chosen) < 1.05 * best


@pytest.mark.parametrize("options", [{}, {"lam": "auto"}, {"select": "forward"}, {"degree": 2}])
def test_held_out_rows_do_not_touch_the_fit(options):
    data = with_blanks(regression())
    held = np.isin(np.arange(80), np.random.default_rng(5).permutation(80)[:20])
    spoilt = {name: np.where(held, column * 100 + 7, column) for name, column in data.items()}
    options |= {"missing": "mean", "seed": 5}
    model = gdviz.fit(spoilt, holdout=0.25, **options)
    alone = gdviz.fit({name: column[~held] for name, column in data.items()}, **options)
    assert (model.rows_used, model.rows_held_out) == (60, 20)
    assert model.coefficients == approx(alone.coefficients)
    errors = (alone.predict(spoilt) - spoilt["y"])[held]
    assert model.holdout_metrics["rmse"] == approx(np.sqrt(np.mean(errors**2)))


@pytest.mark.parametrize("data", [regression(), two_classes()])
def test_the_trace_holds_the_hold_out_error(data):
    options = {"holdout": 0.3, "solver": "gd", "max_iter": 5, "lam": 2.0}
    metrics = gdviz.fit(data, **options).holdout_metrics
    right = metrics.get("log_loss") or metrics["rmse"] ** 2 / 2
    assert run_on(data, **options).steps.holdout[-1] == approx(right)


def greedy_order(groups, error):
    order = []
    while rest := [name for name in groups if name not in order]:
        order.append(min(rest, key=lambda name: error([groups[n] for n in [*order, name]])))
    return order


@pytest.mark.parametrize("degree", [1, 2])
def test_forward_selection_equals_brute_force_in_every_fold(degree):
    data = regression(rows=120, width=5, correlation=0.6, noise=2)
    x, y = features_of(data), data["y"]

    def errors(chosen, kept, held):
        peer = make_pipeline(PolynomialFeatures(degree), LinearRegression())
        peer.fit(x[kept][:, chosen], y[kept])
        return mean_squared_error(y[held], peer.predict(x[held][:, chosen]))

    def order_on(rows):
        return greedy_order({i: i for i in range(5)}, lambda chosen: errors(chosen, rows, rows))

    found = study_of(data).feature_search(Settings(degree=degree, folds=3))
    assert found.order == tuple(f"x{index + 1}" for index in order_on(slice(None)))
    for fold, (kept, held) in enumerate(folds_of(120, 3).split()):
        order = order_on(kept)
        right = [errors(order[:size], kept, held) for size in range(1, 6)]
        assert found.curve.validation[fold] == approx(right)


@pytest.mark.parametrize("logistic", [False, True])
def test_a_category_enters_whole(logistic):
    data = two_classes(rows=300, width=4) if logistic else regression(rows=300, width=4)
    codes = (np.arange(300) % 3 + (data["y"] > np.median(data["y"]) - 0.01) * (data["x1"] > 1)) % 3
    groups = {name: column[:, None] for name, column in data.items() if name != "y"}
    groups["town"] = np.eye(3)[codes][:, 1:]

    def error(parts):
        x, y = np.hstack(parts), data["y"]
        if logistic:
            peer = LogisticRegression(C=np.inf, solver="newton-cholesky").fit(x, y)
            return log_loss(y, peer.predict_proba(x))
        return mean_squared_error(y, LinearRegression().fit(x, y).predict(x))

    study = study_of({"town": np.array(list("abc"))[codes], **data})
    assert [*study.feature_search(Settings()).order] == greedy_order(groups, error)


def test_logistic_selection_among_many_equals_brute_force():
    data = two_classes(rows=400, width=14)
    columns = {name: column for name, column in data.items() if name != "y"}

    def error(parts):
        x = np.column_stack(parts)
        peer = LogisticRegression(C=np.inf, solver="newton-cholesky").fit(x, data["y"])
        return log_loss(data["y"], peer.predict_proba(x))

    assert [*study_of(data).feature_search(Settings(folds=2)).order] == greedy_order(columns, error)


def test_selection_finds_the_features_that_matter_and_warns_of_optimism():
    x = np.random.default_rng(0).normal(size=(200, 13))
    model = gdviz.fit(table_of(x[:, :12], 3 * x[:, 4] - 2 * x[:, 7] + x[:, 12]), select="forward")
    assert [*model.coefficients][:2] == ["x5", "x8"] and len(model.terms) < 6
    assert any("optimistic" in note for note in model.notes)
