"""The numbers in Explore's charts, against pandas, NumPy and statsmodels."""

import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

from gdviz.modelling.data.profile import profile_columns
from gdviz.modelling.display.exploring.bars import histogram, spikes_of
from gdviz.modelling.display.exploring.cloud import Points
from gdviz.modelling.display.exploring.composing import chart_of
from gdviz.modelling.display.exploring.correlations import correlations
from gdviz.modelling.display.exploring.gallery import rank_columns
from gdviz.modelling.display.exploring.rows import describe_row, row_order
from gdviz.modelling.display.exploring.summaries import TREND_SHARE
from gdviz.modelling.display.exploring.variables import PREDICTION, RESIDUAL, Variables
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.errors import GdvizError
from gdviz.support.progress import silent
from gdviz.tables.frames import from_data
from tests.modelling.exploring.homes import CAP, homes

HOMES = homes()
TABLE = from_data(HOMES)


def chart(across, up="", colour="", logs=(False, False), table=TABLE, **settings):
    return chart_of(Variables(table, Settings(**settings)), across, up, colour, logs, silent)


def test_every_row_is_a_dot_or_a_count_and_the_outliers_are_dots():
    xs, ys = np.random.default_rng(0).standard_t(4, (2, 200_000))
    points = Points(xs, ys, np.arange(200_000), (xs > 0).astype(np.int8))
    cloud = points.whole
    assert cloud.total == 200_000 and 100 < len(cloud.dots) <= 2000
    assert {xs.argmin(), xs.argmax(), ys.argmin(), ys.argmax()} <= set(cloud.drawn)
    rest = np.setdiff1d(np.flatnonzero(xs > 0), cloud.drawn)
    counts, *_ = np.histogram2d(ys[rest], xs[rest], cloud.counts.shape[:2], cloud.box[::-1])
    assert np.array_equal(cloud.counts[..., 1], counts)

    box, inside = ((0, 1), (-1, 2)), (xs >= 0) & (xs <= 1) & (ys >= -1) & (ys <= 2)
    assert np.array_equal(points.within(box), np.flatnonzero(inside))
    assert points.reduced(box, among=ys > 0).total == (inside & (ys > 0)).sum()
    assert points.nearest(1, 1, (0.5, 0.1)) == np.hypot((xs - 1) / 5, ys - 1).argmin()
    assert points.nearest(1e6, 0, (1, 1)) is None


def test_a_histogram_keeps_a_spike_apart_from_its_neighbours():
    found, capped = chart("price"), HOMES.price == CAP
    assert found.spikes == ((CAP, capped.sum()),)
    bars = found.rows
    edges = np.append(bars.lows[:-1], bars.highs[-2])
    assert np.array_equal(bars.counts[:-1, 0], np.histogram(HOMES.price[~capped], edges)[0])
    assert np.array_equal(found.clicked(499_000, 5, (4000, 1)).rows, np.flatnonzero(capped))
    assert not chart("area").spikes and not chart("age").spikes


def test_values_on_an_edge_fall_in_the_bin_that_begins_there():
    values = np.random.default_rng(0).integers(0, 100, 3000) / 10
    lows, highs, bars = histogram(values)
    assert ((lows[bars] <= values) & (values < highs[bars])).all()
    assert not len(spikes_of(values))


def test_boxes_are_pandas_quartiles_with_tukeys_whiskers():
    found = chart("town", "price")
    assert found.across.levels[-1] == "North"
    for position, count, low, *quartiles, high in found.boxes:
        prices = HOMES.price[HOMES.town == found.across.levels[int(position)]]
        lower, _, upper = expected = prices.quantile([0.25, 0.5, 0.75])
        within = prices[
            prices.between(lower - 1.5 * (upper - lower), upper + 1.5 * (upper - lower))
        ]
        assert [count, low, *quartiles, high] == approx(
            [len(prices), within.min(), *expected, within.max()]
        )
    assert np.array_equal(chart("price", "town").boxes, found.boxes)


def test_two_categories_are_stacked_shares():
    found, expected = chart("rooms", "town"), pd.crosstab(HOMES.rooms, HOMES.town)
    assert (found.across.levels, found.colouring.labels) == (tuple("12345"), tuple(expected))
    assert np.array_equal(found.rows.counts, expected)
    shares = expected.div(expected.sum(axis=1), axis=0).cumsum(axis=1)
    assert found.rows.whole.corners[:, 3] == approx(shares.to_numpy().ravel())


@pytest.mark.parametrize("count", [40, 6000])
def test_the_trend_is_lowess(count):
    random = np.random.default_rng(1)
    x = random.uniform(0, 6, count)
    y = np.sin(x) + random.normal(0, 0.3, count)
    ((points, *_),) = chart("x", "y", table=from_data(pd.DataFrame({"x": x, "y": y}))).lines
    peer = sm.nonparametric.lowess(y, x, TREND_SHARE, it=0, xvals=points[:, 0].copy())
    assert points[:, 1] == approx(peer, abs=0.01)


def test_dates_give_the_mean_of_each_day_and_a_line_for_each_colour():
    found = chart("sold", "price", "town")
    north = HOMES[HOMES.town == "North"].groupby("sold").price.mean()
    line = found.lines[found.colouring.labels.index("North")]
    assert (found.across.kind, line.name, len(found.lines)) == ("date", "mean by day", 4)
    assert line.points[:, 1] == approx(north.to_numpy())
    assert found.across.written(line.points[0, 0]) == str(north.index[0].date())


def test_the_caption_accounts_for_every_row_that_is_not_drawn():
    found = chart("age", "area", logs=(True, True), where=(f"price < {CAP}",))
    kept = HOMES[HOMES.price < CAP]
    drawn = kept[kept.age > 0]
    assert found.caption == (
        f"{len(drawn):,} of 6,000 rows. Not drawn: {6000 - len(kept)} left out; "
        f"{kept.age.isna().sum()} with no age; {(kept.age == 0).sum()} with age ≤ 0, which a log "
        "axis lacks."
    )
    assert found.rows.xs == approx(np.log10(drawn.age))


def test_bands_of_colour_hold_the_rows_that_their_labels_say():
    found = chart("area", "price", "age")
    first, *_, last, blank = found.colouring.labels
    counts = np.bincount(found.rows.groups)
    assert counts[0] == (HOMES.age < float(first.removeprefix("under "))).sum()
    assert counts[-2] == (HOMES.age >= float(last.removesuffix(" and up"))).sum()
    assert (blank, counts[-1]) == ("(missing)", HOMES.age.isna().sum())


def test_rare_levels_are_pooled_and_counted():
    found = chart("id")
    assert found.across.levels[-1] == "(5,971 others)" and found.rows.counts[-1, 0] == 5971


@pytest.mark.parametrize("count", [1, 3, 300])
def test_any_three_columns_give_a_chart_of_all_their_rows(count):
    frame = HOMES[:count].assign(huge=np.linspace(-1, 1, count) * 1e308, tiny=1e-320)
    frame = frame.assign(stamp=1.7e18 + 256 * np.arange(count), zero=0.0)
    table, names = from_data(frame), [name for name in frame if frame[name].notna().any()]
    triples = zip(itertools.product(names, ["", *names]), itertools.cycle(["", *names, ""]))
    for (across, up), colour in triples:
        found = chart(across, up, colour, table=table)
        assert len(found.rows.rows) == len(frame[[across, up or across]].dropna())
        (left, right), (bottom, top) = found.box
        xs, ys = (
            (found.rows.xs, found.rows.ys) if hasattr(found.rows, "xs") else (found.rows.lows, 0)
        )
        assert np.all((left <= xs) & (xs <= right) & (bottom <= ys) & (ys <= top))
        assert np.isfinite(found.box).all()
    with pytest.raises(GdvizError, match="blank in every row"):
        chart("empty", table=table)


def test_strength_sees_curves_and_is_the_same_measure_for_levels():
    random = np.random.default_rng(0)
    bent, straight, noise = random.normal(size=(3, 4000))
    frame = pd.DataFrame({"noise": noise, "straight": straight, "bent": bent, "k": 1})
    frame["kind"] = random.choice(list("abc"), 4000)
    frame["y"] = bent**2 + straight + (frame.kind == "a")
    ranking = rank_columns(Variables(from_data(frame), Settings()), silent)
    assert list(ranking.strengths) == ["bent", "straight", "kind", "noise"]
    for name, term in (("kind", "C(kind)"), ("straight", "straight")):
        peer = sm.OLS.from_formula(f"y ~ {term}", frame).fit().rsquared_adj
        assert ranking.strengths[name] == approx(peer)
    assert ranking.caption.endswith(": k.")


def test_the_strength_of_a_date_sees_its_weekday():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=2000)})
    frame["y"] = (frame.day.dt.day_of_week > 4) + random.normal(size=2000)
    peer = sm.OLS.from_formula("y ~ C(day.dt.day_of_week)", frame).fit().rsquared_adj
    assert rank_columns(Variables(from_data(frame), Settings()), silent).strengths["day"] == approx(
        peer
    )


def test_the_strength_for_classes_is_goodman_and_kruskals_tau():
    frame = HOMES.assign(size=pd.qcut(HOMES.area, 3, labels=["s", "m", "l"]).astype(str))
    frame["band"] = pd.qcut(HOMES.price, 4, labels=list("abcd")).astype(str)
    ranking = rank_columns(Variables(from_data(frame), Settings(target="size")), silent)
    shares = pd.crosstab(frame.band, frame["size"], normalize=True)
    chance = (shares.sum() ** 2).sum()
    tau = ((shares**2).div(shares.sum(axis=1), axis=0).sum().sum() - chance) / (1 - chance)
    assert ranking.strengths["band"] == approx(1 - (1 - tau) * 5999 / 5996)


def test_correlations_are_pandas_pairwise_ones_among_the_rows_that_are_kept():
    frame = HOMES.assign(stamp=1.7e12 + HOMES.area)
    variables = Variables(from_data(frame), Settings(target="price", where=("town != North",)))
    found = correlations(variables, rank_columns(variables, silent), silent)
    assert found.names[0] == "price" and {*found.names[1:]} == {"area", "stamp", "age", "rooms"}
    kept = frame[frame.town != "North"].assign(stamp=lambda x: x.stamp - 1.7e12)[found.names]
    assert found.r == approx(kept.corr().to_numpy(), abs=1e-9)
    assert np.diag(found.counts) == approx(kept.count().to_numpy())


def test_predictions_and_residuals_are_at_their_own_rows():
    settings = Settings(target="price", features=("area", "age"), holdout=0.2)
    run = Study(TABLE).fit(settings)
    training = HOMES.iloc[run.problem.dataset.design.rows]
    predicted = sm.OLS.from_formula("price ~ area + age", training).fit().predict(HOMES)
    for name, expected in ((PREDICTION, predicted), (RESIDUAL, HOMES.price - predicted)):
        found = Variables(TABLE, settings, run).get(name, silent)
        assert found.values == approx(expected.to_numpy(), nan_ok=True, abs=1e-4)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("name", ["age", "town", "sold", "id"])
def test_rows_sort_as_in_pandas(name, descending):
    expected = HOMES.sort_values(name, ascending=not descending, kind="stable").index
    assert np.array_equal(row_order(TABLE, name, descending, None), expected)


def test_a_row_is_named_by_its_number_and_its_identifier():
    named = describe_row(TABLE, Settings(), 1200, chart("area", "price").variables)
    area, price = (f"{HOMES[name][1200]:g}" for name in ("area", "price"))
    assert named[:4] == [("Row", "1,201"), ("id", "H1200"), ("area", area), ("price", price)]


def test_profiles_give_quartiles_and_the_range_of_dates():
    kept = HOMES[HOMES.price < CAP]
    profiles = profile_columns(TABLE, None, (HOMES.price < CAP).to_numpy(), silent)
    age, sold = (profiles[list(HOMES).index(name)] for name in ("age", "sold"))
    assert list(map(float, age.quartiles)) == approx(kept.age.quantile([0.25, 0.5, 0.75]), 1e-3)
    assert age.missing == kept.age.isna().sum()
    assert sold.values == f"{kept.sold.min().date()} to {kept.sold.max().date()}"
    assert sold.quartiles[1] == str(kept.sold.quantile(0.5, "lower").date())
