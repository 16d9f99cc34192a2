"""Contributions and importance, against pandas and Shapley's definition."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import gdviz
from tests.modelling.explaining.homes import MODELS, homes


@pytest.mark.parametrize("name", MODELS)
def test_contributions_add_up_to_the_prediction_in_a_saved_model_too(name, tmp_path):
    model, new = gdviz.fit(homes(), **MODELS[name]), homes(60, seed=1).dropna()
    model.save(tmp_path / "model.json")
    parts = pd.DataFrame(gdviz.load_model(tmp_path / "model.json").contributions(new))
    whole = model.predict_proba(new).max(axis=1) if model.class_scores else model.predict(new)
    assert parts.sum(axis=1).to_numpy() == approx(whole, rel=1e-9)
    assert parts.drop(columns="(average)").abs().to_numpy().max() > 0


def test_a_line_contributes_its_slope_times_the_distance_from_the_mean():
    data = homes()
    model = gdviz.fit(data, "price", features=["area", "town"])
    parts, slopes = model.contributions(data), model.coefficients
    by_town = data.town.map(lambda town: slopes.get(f"town={town}", 0.0))
    assert parts["(average)"] == approx(np.full(len(data), data.price.mean()))
    assert parts["area"] == approx(slopes["area"] * (data.area - data.area.mean()))
    assert parts["town"] == approx(by_town - by_town.mean())
    sizes = pd.DataFrame(parts)[["area", "town"]].abs().mean().sort_values(ascending=False)
    assert list(model.importance(data).items()) == [(k, approx(x)) for k, x in sizes.items()]


@pytest.mark.parametrize(
    ("other", "options"),
    [("year", {"degree": 2}), ("town", {"terms": "area*town"}), ("rooms", {"terms": "area*rooms"})],
)
def test_two_columns_that_share_a_term_get_their_shapley_values(other, options):
    data = homes()
    model, row = gdviz.fit(data, "price", features=["area", other], **options), data.iloc[[5]]

    def worth(*known):
        return model.predict(data.assign(**{name: row[name].item() for name in known})).mean()

    shapley = (worth("area") - worth() + worth("area", other) - worth(other)) / 2
    assert model.contributions(row)["area"] == approx([shapley], rel=1e-7)


def test_a_ratio_counts_by_itself():
    data = homes()
    model = gdviz.fit(data, "price", features=["year"], terms="area/rooms")
    parts, ratio = model.contributions(data), data.area / data.rooms
    assert list(parts) == ["(average)", "year", "area/rooms"]
    assert parts["area/rooms"] == approx(model.coefficients["area/rooms"] * (ratio - ratio.mean()))


def test_a_limit_has_a_part_of_its_own():
    data = homes()
    free, held = (gdviz.fit(data, "price", features="area", limits=x) for x in (None, (0, 250)))
    cut = held.contributions(data)["(limits)"]
    assert cut == approx(np.minimum(250 - free.predict(data), 0)) and cut.min() < 0


def test_a_row_without_a_prediction_has_no_contributions():
    model = gdviz.fit(homes(), "price", features=["area", "town"])
    parts = model.contributions({"area": [50, None, 50], "town": ["Bay", "Bay", "Mars"]})
    assert all(np.isnan(values).tolist() == [False, True, True] for values in parts.values())


def test_a_file_of_version_1_says_what_it_lacks():
    model = gdviz.load_model("tests/storage/model-version-1.json")
    with pytest.raises(gdviz.GdvizError, match="Train the model again"):
        model.contributions({"year": [2020], "town": ["North"]})


def test_a_product_with_a_curve_is_never_tried_on_a_row_that_could_not_exist():
    """Sunshine falls only by day, so the fit says nothing of sunshine at midnight."""
    rng = np.random.default_rng(0)
    hour = rng.integers(0, 24, 2000)
    sun = np.maximum(1 - abs(hour - 12) / 6, 0) * rng.random(2000)
    data = {"hour": hour, "sun": sun, "y": 5 * sun + rng.normal(size=2000)}
    model = gdviz.fit(data, "y", features=[], terms="spline(hour, 6)*spline(sun, 3)", lam=0.001)
    parts = model.contributions(data)
    assert parts["sun"] == approx((model.predict(data) - parts["(average)"]) / 2)


def test_a_level_that_nearly_every_row_has_takes_little_of_a_curve():
    data = homes().assign(listed=np.where(np.arange(400) < 8, "no", "yes"))
    model = gdviz.fit(data, "price", features=[], terms="spline(area, 4)*listed")
    sizes = model.importance(data)
    assert sizes["listed"] < 0.06 * sizes["area"]
