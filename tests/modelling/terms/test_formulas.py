"""Chosen terms, against statsmodels' formulas and bases built by hand."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from patsy import dmatrix
from pytest import approx
from scipy.optimize import least_squares as robust_least_squares

import gdviz
from tests.modelling.synthetic import solvers_for
from tests.modelling.terms.trips import fit, hats, knots_of, least_squares, trips

TRAINING, NEW = trips(), trips(60, seed=1)
DAYS = "(dropoff - pickup).dt.total_seconds() / 86400"
FORMULAS = {
    "log(area)": "np.log(area)",
    "sqrt(area)": "np.sqrt(area)",
    "x^2": "I(x**2)",
    "price/area": "I(price / area)",
    "bmi>30": "I(1.0 * (bmi > 30))",
    "bmi*smoker": "I(bmi * (smoker == 'yes'))",
    "bmi:town": " + ".join(f"I(bmi * (town == '{x}'))" for x in ["New York", "North", "South"]),
    "(bmi>30)*smoker": "I(1.0 * (bmi > 30) * (smoker == 'yes'))",
    "town=New York": "I(1.0 * (town == 'New York'))",
    "year(pickup)": "pickup.dt.year",
    "month(pickup)": "C(pickup.dt.month, levels=range(1, 13))",
    "weekday(pickup)": "C(pickup.dt.day_of_week, levels=range(7))",
    "hour(pickup)": "C(pickup.dt.hour, levels=range(24))",
    "dropoff - pickup": f"I({DAYS})",
}
FEW_LEVELS = [spec for spec in FORMULAS if not spec.startswith(("month", "weekday", "hour"))]
ORACLES = {
    "linear": ("y", smf.ols),
    "logistic": ("sold", smf.logit),
    "poisson": ("visits", smf.poisson),
}


def numbers(model):
    return np.array([row[1:3] for row in model.parameters], float).T


def assert_agrees(model, formula, oracle=smf.ols, training=TRAINING):
    options = {} if oracle == smf.ols else {"disp": False, "tol": 1e-12}
    right = oracle(formula, training).fit(**options)
    # patsy puts categories first, so the order of the terms may differ.
    coefficients, errors = numbers(model)
    mine, theirs = np.argsort(coefficients), np.argsort(right.params.to_numpy())
    assert coefficients[mine] == approx(right.params.to_numpy()[theirs], rel=1e-6)
    assert errors[mine] == approx(right.bse.to_numpy()[theirs], rel=1e-6)
    assert model.predict(NEW) == approx(right.predict(NEW).to_numpy(), rel=1e-7)


@pytest.mark.parametrize("task", ORACLES)
@pytest.mark.parametrize("spec", FORMULAS)
def test_a_term_agrees_with_statsmodels(spec, task):
    target, oracle = ORACLES[task]
    model = fit(TRAINING, spec, target=target, features=["x"], task=task)
    assert_agrees(model, f"{target} ~ x + {FORMULAS[spec]}", oracle)


def test_softmax_agrees_with_statsmodels():
    model = fit(TRAINING, *FEW_LEVELS, target="grade")
    coded = TRAINING.assign(code=TRAINING.grade.map({"a": 0, "b": 1, "c": 2}))
    right = smf.mnlogit("code ~ " + " + ".join(map(FORMULAS.get, FEW_LEVELS)), coded).fit(
        disp=False
    )
    first, *others = (np.array([*each.values()]) for each in model.coefficients.values())
    assert np.transpose(others - first) == approx(right.params.to_numpy(), rel=1e-5)
    assert model.predict_proba(NEW) == approx(right.predict(NEW).to_numpy(), rel=1e-6)


def test_huber_agrees_with_scipy():
    model = fit(TRAINING, *FEW_LEVELS, task="huber", delta=2)
    x = np.asarray(dmatrix(" + ".join(map(FORMULAS.get, FEW_LEVELS)), TRAINING))
    x, y = np.linalg.qr(x)[0], TRAINING.y.to_numpy()
    tight = dict.fromkeys(["xtol", "ftol", "gtol"], 1e-15)
    right = robust_least_squares(
        lambda b: x @ b - y, x.T @ y, lambda _: x.copy(), loss="huber", f_scale=2, **tight
    )
    assert model.predict(TRAINING) == approx(x @ right.x, rel=1e-6)


@pytest.mark.parametrize(
    ("terms", "options", "formula"),
    [
        (["bmi*town"], {"features": ["bmi", "town"]}, "bmi * town"),
        (["smoker*town"], {"features": ["smoker", "town"]}, "smoker * town"),
        (
            ["-x*smoker", "(bmi*x)*(x*smoker)"],
            {},
            "I(-x*(smoker=='yes')) + I(bmi*x*x*(smoker=='yes'))",
        ),
        (
            ["bmi*town"],
            {"features": ["bmi", "town"], "reference": {"TOWN": "north"}},
            "bmi * C(town, Treatment('North'))",
        ),
        (
            ["log(area)"],
            {"features": ["x", "bmi"], "degree": 2},
            "x * bmi + I(x**2) + I(bmi**2) + np.log(area)",
        ),
        (["log(area)"], {"intercept": False}, "0 + np.log(area)"),
        (["log(area)"], {"features": ["town"], "intercept": False}, "0 + town + np.log(area)"),
        (["x", "x*bmi", "bmi : x"], {}, "x + x:bmi"),
    ],
)
def test_terms_with_other_settings(terms, options, formula):
    assert_agrees(fit(TRAINING, *terms, **options), f"y ~ {formula}")


def test_a_centred_feature_is_raw_in_a_formula():
    far = TRAINING.assign(bmi=TRAINING.bmi + 1e4)
    model = fit(far, "bmi*smoker", features=["bmi"], degree=2)
    assert model.inputs[0].centre
    right = smf.ols("y ~ I(bmi - 1e4) + I((bmi - 1e4)**2) + I(bmi * (smoker == 'yes'))", far).fit()
    assert model.coefficients["bmi*smoker=yes"] == approx(right.params.iloc[-1])
    assert model.predict(far) == approx(right.fittedvalues.to_numpy())


@pytest.mark.parametrize("pieces", [1, 2, 7])
def test_a_spline_is_straight_between_quantiles_and_flat_beyond(pieces):
    model = fit(TRAINING, f"spline(x, {pieces})", features=["x"])
    knots, x = knots_of(TRAINING.x, pieces), np.linspace(-9, 9, 200)
    heights = least_squares(hats(TRAINING.x, knots), TRAINING.y)
    assert [*model.coefficients.values()] == approx(np.diff(heights) / np.diff(knots))
    assert model.predict({"x": x}) == approx(np.interp(x, knots, heights))


@pytest.mark.parametrize("task", ORACLES)
def test_splines_agree_with_those_of_statsmodels(task):
    (target, oracle), inner = ORACLES[task], knots_of(np.log(TRAINING.area), 4)[1:-1].tolist()
    terms = ["spline(log(area), 4)", "spline(log(area), 4)*smoker"]
    model = fit(TRAINING, *terms, target=target, features=["smoker"], task=task)
    formula = f"{target} ~ bs(np.log(area), knots={inner}, degree=1) * smoker"
    right = oracle(formula, TRAINING).fit(disp=False).predict(TRAINING)
    assert model.predict(TRAINING) == approx(right.to_numpy(), rel=1e-6)


def test_a_spline_has_no_more_knots_than_values_and_short_names():
    data = {"x": [0, 1 / 3, 1234567.25] * 2, "z": [1, 1 + 1e-9, 2] * 2, "y": range(6)}
    names = [*fit(data, "spline(x, 9)").coefficients]
    assert names == ["x[0 to 0.3333333]", "x[0.3333333 to 1234567]"]
    assert [*fit(data, "spline(z)").coefficients] == ["z[1 to 1.000000001]", "z[1.000000001 to 2]"]


def test_the_report_says_that_a_trend_is_per_day():
    data = {"d": ["2024-01-01", "2024-01-03", "2024-01-09", None] * 2, "y": [1, 5, 2, 7] * 2}
    assert "d[2024-01-01 to 2024-01-03] (per day)" in fit(data, "spline(d)").summary()
    report = fit(data, features=["d"], missing="fill").summary()
    assert "\nd (per day) " in report and report.count("per day)") == 1


@pytest.mark.parametrize("missing", ["drop", "mean", "fill"])
def test_a_value_outside_a_domain_is_a_blank(missing):
    model = fit(TRAINING, "log(x)", features=["bmi"], missing=missing, validate=True)
    logs = [frame.assign(x=np.log(frame.x.where(frame.x > 0))) for frame in (TRAINING, NEW)]
    right = fit(logs[0], features=["bmi", "x"], missing=missing, validate=True)
    assert numbers(model) == approx(numbers(right))
    assert model.cv_metrics == approx(right.cv_metrics)
    assert f"log(x) has no value in {(TRAINING.x <= 0).sum()} rows" in " ".join(model.notes)
    with pytest.warns(UserWarning) as warned:
        assert model.predict(NEW) == approx(right.predict(logs[1]), nan_ok=True)
    assert "log(x)" in str(warned[0].message)


def test_blanks_are_filled_before_a_formula_reads_them():
    gappy = TRAINING.assign(area=TRAINING.area.mask(TRAINING.index % 7 == 0))
    filled = gappy.assign(area=gappy.area.fillna(gappy.area.mean()), blank=gappy.area.isna() * 1)
    right = smf.ols("y ~ blank + np.log(area)", filled).fit()
    assert numbers(fit(gappy, "log(area)", missing="fill"))[0] == approx(right.params.to_numpy())


def test_rows_come_back_when_what_dropped_them_is_left_out():
    data = {"x": [1, 1, 1, -1, 0], "z": [1, 2, 4, 8, 9], "c": [3, 3, None, 3, 3], "y": range(5)}
    model = fit(data, "log(x)", "log(-z)", "c*z", features=["z"])
    assert (model.rows_used, [*model.coefficients]) == (5, ["z"])
    assert sorted(model.notes) == [
        "Left out c*z: it needs c.",
        "Left out c: it is constant in the rows used.",
        "Left out log(-z): it has no value in any of the rows used.",
        "Left out log(x): it is constant in the rows used.",
    ]


def test_the_guess_at_a_target_passes_over_the_columns_of_terms():
    assert fit(TRAINING[["price", "area"]], "log(area)", target=None).target == "price"


def test_rare_levels_share_a_term():
    rare = pd.Series(["Ayr"] * 3 + ["Hull"] * 4 + ["York"] * 2)
    data = TRAINING.assign(town=rare.combine_first(TRAINING.town))
    model = fit(data, "x*town", features=["x", "town"], pool=5)
    pooled = data.assign(town=data.town.mask(data.index < len(rare), "other"))
    assert_agrees(model, "y ~ x * town", training=pooled)
    assert "x*town=(other)" in model.coefficients and "Ayr, Hull and York" in model.notes[0]
    kept = fit(data, features=["town"], pool=5, reference={"town": "Hull"})
    assert kept.intercept == approx(data.y[data.town == "Hull"].mean())


def test_a_log_target_has_the_right_mean_and_errors_in_its_own_units():
    model = fit(TRAINING, "log(area)", log_target=True)
    right = smf.ols("np.log(y) ~ np.log(area)", TRAINING).fit()
    assert numbers(model) == approx(np.array([right.params, right.bse]))
    factor = TRAINING.y.sum() / np.exp(right.fittedvalues).sum()
    assert model.predict(NEW) == approx(factor * np.exp(right.predict(NEW).to_numpy()))
    errors = factor * np.exp(right.fittedvalues) - TRAINING.y
    assert model.metrics["rmse"] == approx(np.sqrt(np.mean(errors**2)))
    assert model.baseline_metrics["rmse"] == approx(TRAINING.y.std(ddof=0))


@pytest.mark.parametrize("options", [{}, {"log_target": True}, {"task": "poisson"}])
def test_limits_clip_predictions_and_leave_the_fit_alone(options):
    free, held = (fit(TRAINING, "x", limits=x, **options) for x in (None, [9, 13]))
    clipped = free.predict(TRAINING).clip(9, 13)
    assert held.coefficients == free.coefficients and held.predict(TRAINING) == approx(clipped)
    assert held.metrics["mae"] == approx(np.abs(clipped - TRAINING.y).mean())
    assert held.predict({"x": [-1e9, 1e9]}) == approx([9, 13])


@pytest.mark.parametrize(
    ("task", "solver"),
    [(task, solver) for task in ("linear", "logistic") for solver in solvers_for(task)],
)
def test_every_solver_nears_the_optimum(task, solver):
    terms = ["spline(x, 3)", "(bmi>30)*smoker", "log(area)"]
    options = {"target": ORACLES[task][0], "task": task, "lam": 1}
    exact = fit(TRAINING, *terms, **options)
    model = fit(TRAINING, *terms, solver=solver, max_iter=600, **options)
    assert model.solver == solver and model.cost == approx(exact.cost, rel=0.02)


@pytest.mark.parametrize(
    ("terms", "options", "message"),
    [
        (["log(y)"], {}, "y is the target"),
        (["log(x)", "log(-x)"], {}, r"0 can be used.*leave out log\(x\) and log\(-x\)"),
        (["spline(x, 200)*" * 30 + "x"], {}, "over 5,000 terms"),
        (["x"], {"reference": {"x": "1"}}, "Set its kind to category"),
        (["town"], {"reference": {"town": "Mars"}}, "Its levels are East"),
        (["x"], {"target": "grade", "reference": {"grade": "b"}}, "grade is the target"),
        (["x"], {"target": "visits", "log_target": True}, r"is 0 in row \d+.*Poisson"),
        (["x"], {"target": "sold", "log_target": True}, "a link of its own"),
        (["x"], {"target": "sold", "limits": [0, 1]}, "holds classes"),
        (["x"], {"limits": [2, 1]}, "the lower one first"),
        ([], {}, "no usable feature"),
        ([], {"features": ["log(x)"]}, "Give a formula as a term"),
        (["x"], {"target": "log(y)"}, "choose a log target"),
        (["spline(x)"], {"penalties": {"spline": 0}}, r"The terms are spline\(x\)"),
    ],
)
def test_a_choice_that_cannot_work_says_why(terms, options, message):
    with pytest.raises(gdviz.GdvizError, match=message):
        fit(TRAINING, *terms, **options)
