"""What Improve finds on synthetic tables whose truth is known, and what it leaves alone."""

import numpy as np
import pandas as pd
import pytest

import gdviz

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TARGETS = {
    "linear": lambda random, f: f + random.normal(size=len(f)) / 2,
    "huber": lambda random, f: f + random.standard_t(3, len(f)) / 2,
    "poisson": lambda random, f: random.poisson(np.exp(f)),
    "logistic": lambda random, f: 1 * (2 * f + random.logistic(size=len(f)) > 0),
    "softmax": lambda random, f: np.digitize(2 * f + random.logistic(size=len(f)), [-1, 1]),
}


def features(seed, count):
    random = np.random.default_rng(seed)
    numbers = {name: random.uniform(-2, 2, count) for name in ("age", "dose", "spare")}
    return random, pd.DataFrame(numbers | {"group": random.choice(list("abc"), count)})


def curved(seed, count, task="linear"):
    random, data = features(seed, count)
    truth = np.sin(2 * data.age) + data.dose * (data.group == "b")
    return data.assign(y=TARGETS[task](random, truth.to_numpy()))


def improved(data, **options):
    return gdviz.fit(data, "y", improve=True, **options)


def found(model):
    return [step.words for step in model.settings.improvement.steps if step.kind == "term"]


def rmse(model, data):
    return np.sqrt(np.mean((model.predict(data) - data.y) ** 2))


@pytest.mark.parametrize("task", TARGETS)
def test_every_family_finds_the_curve_and_the_pair(task):
    model = improved(curved(0, 1500, task), task=task, validate=True)
    words, record = found(model), model.settings.improvement
    assert "a curve in age" in words
    assert {"dose and group together", "group and dose together"} & set(words)
    assert not any("spare" in each for each in words)
    assert model.outcome == "converged"
    assert record.cv_metrics[0][1] < 0.9 * record.plain_metrics[0][1]


def test_its_error_on_fresh_rows_is_near_the_noise():
    assert rmse(improved(curved(0, 1500)), curved(1, 5000)) < 0.5 * 1.04


@pytest.mark.parametrize("task", TARGETS)
def test_it_adds_nothing_on_pure_noise(task):
    for seed in range(8):
        random, data = features(seed, 300)
        model = improved(data.assign(y=TARGETS[task](random, np.zeros(300))), task=task)
        assert (model.settings.terms, model.settings.log_target) == ((), False)


def test_it_adds_nothing_on_skewed_noise_or_a_straight_line():
    for seed in range(8):
        random, data = features(seed, 200)
        for y in (random.lognormal(size=200), 9 + data.age + random.normal(size=200)):
            settings = improved(data.assign(y=y)).settings
            assert (settings.terms, settings.log_target) == ((), False)


def test_its_reported_error_is_not_below_that_on_fresh_rows():
    def weak(seed, count):
        random = np.random.default_rng(seed)
        data = pd.DataFrame(random.normal(size=(count, 10)), columns=list("abcdefghij"))
        truth = data.a + data.b**2 / 2 + data.c * data.d / 3 + data.e.abs() / 3
        return data.assign(y=truth + random.normal(size=count))

    nested, flattered = [], []
    for seed in range(24):
        data = weak(seed, 150)
        model = improved(data, validate=True)
        fresh = rmse(model, weak(1000 + seed, 4000))
        terms = {name: getattr(model.settings, name) for name in ("terms", "lam", "penalties")}
        again = gdviz.fit(data, "y", scaling=model.settings.scaling, validate=True, **terms)
        nested.append(model.cv_metrics["rmse"] / fresh)
        flattered.append(again.cv_metrics["rmse"] / fresh)
    assert np.mean(nested) > 1 - 2 * np.std(nested) / np.sqrt(len(nested))
    # Cross-validating only the terms that were found would be too hopeful.
    assert np.mean(flattered) < np.mean(nested) - 0.02


def test_held_out_rows_play_no_part_in_the_search():
    data = curved(0, 400)
    held = np.random.default_rng(0).permutation(400)[:100]
    spoilt = data.assign(y=np.where(data.index.isin(held), 50 * data.spare**2, data.y))
    assert improved(spoilt, holdout=0.25).settings == improved(data, holdout=0.25).settings


def test_it_takes_the_logarithm_of_a_target_whose_effects_multiply():
    random, data = features(0, 800)
    model = improved(data.assign(y=np.exp(data.age + data.dose + random.normal(size=800) / 20)))
    assert model.settings.log_target
    assert model.coefficients["age"] == pytest.approx(1, abs=0.01)


def test_it_takes_the_logarithm_where_errors_grow_with_the_target():
    logs = 0
    for seed in range(10):
        random = np.random.default_rng(seed)
        x = random.uniform(0, 10, 120)
        y = np.exp(0.4 * x + np.sin(x) / 2 + 0.15 * random.normal(size=120))
        logs += improved({"x": x, "y": y}).settings.log_target
    assert logs >= 9


def test_a_term_that_is_added_later_is_not_crushed_by_the_penalty_of_a_useless_category():
    random, data = features(0, 3000)
    data["y"] = np.sin(2 * data.age) + 0.2 * (data.spare > 1) + random.normal(size=3000) / 2
    found = improved(data, features=["age", "dose", "group"]).settings
    assert dict(found.penalties)["group"] > 1
    kept = {name: getattr(found, name) for name in ("features", "scaling", "lam", "penalties")}
    model = gdviz.fit(data, "y", terms=[*found.terms, "spare>1"], **kept)
    assert model.coefficients["spare>1"] == pytest.approx(0.2, abs=0.05)


def test_it_finds_a_ratio_and_a_duration():
    random, data = features(0, 1500)
    homes = random.lognormal(5, 1, 1500)
    start = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.uniform(0, 90, 1500), "D")
    per_home, hours = random.uniform(3, 7, 1500), random.uniform(0, 5, 1500)
    data = data.assign(homes=homes, rooms=homes * per_home, start=start)
    data = data.assign(end=start + pd.to_timedelta(hours, "h"))
    words = " ".join(found(improved(data.assign(y=per_home + hours + random.normal(size=1500)))))
    assert "rooms / homes" in words
    assert "end − start" in words


def test_a_trend_goes_on_beyond_the_last_date():
    days = pd.date_range("2020-01-01", periods=1000)
    steps, weekend = np.arange(1000), days.day_of_week > 4
    level = steps / 20 + 3 * np.sin(steps / 90) + 4 * weekend
    data = pd.DataFrame({"day": days, "y": level + np.random.default_rng(0).normal(size=1000)})
    model = improved(data[:700])
    assert {"the weekday of day", "a curve in day"} <= set(found(model))
    first, last = model.predict(data.iloc[[700, 994]])
    assert last - first == pytest.approx(294 / 20, rel=0.2)
    assert model.predictors.specs[-1] == "day"


@pytest.mark.parametrize("leak", ["twice", "logarithm", "label"])
def test_it_leaves_out_a_column_that_gives_the_target_away(leak):
    data = curved(0, 400, "logistic" if leak == "label" else "linear")
    copies = {"twice": 2 * data.y + data.spare / 100, "logarithm": np.exp(3 * data.y)}
    model = improved(data.assign(copy=copies.get(leak, data.y.map({0: "no", 1: "yes"}))))
    assert "copy" not in [spec.name for spec in model.inputs]
    assert model.settings.improvement.steps[0].words == "left out copy, which gives y away"


@pytest.mark.parametrize("others", [[], ["age"]])
def test_it_does_not_take_the_end_of_a_trip_to_predict_its_length(others):
    random, data = features(0, 600)
    start = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.uniform(0, 9, 600), "D")
    minutes = 60 + 10 * data.age + random.normal(0, 5, 600)
    trips = data[others].assign(start=start, end=start + pd.to_timedelta(minutes, "m"), y=minutes)
    assert "end" not in [spec.name for spec in improved(trips).inputs]


def test_it_keeps_the_one_true_cause_and_takes_no_identifier():
    random, data = features(0, 400)
    data = data.assign(y=data.age + random.normal(size=400) / 100).sort_values("y")
    model = improved(data.assign(id=range(400)))
    assert model.coefficients["age"] == pytest.approx(1, abs=0.01)
    assert "id" not in [spec.name for spec in model.inputs]


@pytest.mark.parametrize("task", ["linear", "poisson", "huber"])
def test_it_scores_every_row_and_stays_within_reach_of_the_target(task):
    data = curved(0, 600, task)
    data = data.assign(y=data.y + 2 * (data.spare + 2))
    wild = {
        "age": [1e12, np.nan, -1e12, 0],
        "dose": [1e12, np.nan, 0, 1],
        "spare": [1e12, np.nan, -1e200, 0],
        "group": ["b", None, "a", "unseen"],
    }
    predictions, width = improved(data, task=task).predict(wild), np.ptp(data.y)
    assert ((predictions >= data.y.min() - width) & (predictions <= data.y.max() + width)).all()


def test_limits_leave_room_where_the_fit_is_close_and_none_at_a_cap():
    random, data = features(0, 400)
    line = 3 * data.age + 3 * data.dose + random.normal(size=400) / 1000
    assert improved(data.assign(y=line)).predict(data[:1].assign(age=3, dose=3)) > 17.9
    assert improved(data.assign(y=line.clip(upper=4))).settings.limits[1] == 4


@pytest.mark.parametrize("unit", [1e-12, 1e30])
def test_the_units_do_not_change_what_it_finds(unit):
    data = curved(0, 500)
    other = data.assign(y=data.y * unit, age=data.age / unit)
    assert improved(other).settings.terms == improved(data).settings.terms


def test_it_builds_on_the_terms_that_it_is_given():
    model = improved(curved(0, 800), terms=["dose*group"])
    assert model.settings.terms[0] == "dose*group"
    assert found(model) == ["a curve in age"]


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [(7, {}, "at least 8 rows"), (50, {"intercept": False}, "needs an intercept")],
)
def test_what_it_cannot_do_is_refused(count, options, message):
    with pytest.raises(gdviz.GdvizError, match=message):
        improved(curved(0, count), **options)
