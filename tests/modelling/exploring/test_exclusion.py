"""From selected rows to conditions, which must leave out those rows and no others."""

import numpy as np
import pytest

from gdviz.modelling.data.kept_rows import kept_rows
from gdviz.modelling.display.exploring.chart import Pick
from gdviz.modelling.display.exploring.composing import chart_of
from gdviz.modelling.display.exploring.exclusion import without_rows
from gdviz.modelling.display.exploring.variables import Variables
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.progress import silent
from gdviz.tables.frames import from_data
from tests.modelling.exploring.homes import CAP, homes

HOMES = homes()
TABLE = from_data(HOMES)


def pick(mask, *columns):
    return Pick(np.flatnonzero(mask), columns)


@pytest.mark.parametrize(
    ("picks", "condition"),
    [
        ([pick(HOMES.price == CAP, "price")], "price < 500001"),
        ([pick(HOMES.age > 70, "area", "age")], "age <= 70 or age = (missing)"),
        ([pick(HOMES.age.between(10, 20), "age")], "not (10 <= age <= 20)"),
        ([pick(HOMES.rooms == 3, "rooms", "price")], "rooms != 3"),
        ([pick(HOMES.town == "a<b", "town", "price")], 'town != "a<b"'),
        ([pick(HOMES.town != "North", "town")], "town = North"),
        ([pick(HOMES.sold >= "2022-01-01", "sold")], "sold < 2022-01-01"),
        (
            [pick((HOMES.town == "North") & HOMES.age.notna(), "town", "age")],
            "not (town = North and age != (missing))",
        ),
        (
            [pick(HOMES.rooms == 1, "rooms"), pick(HOMES.town == "South", "town")],
            "rooms > 1 and town != South",
        ),
    ],
)
def test_a_region_becomes_a_short_condition(picks, condition):
    assert without_rows(TABLE, Settings(), picks, alone=False) == {"where": (condition,)}


def test_any_box_in_any_chart_is_excluded_or_kept_exactly():
    random, names = np.random.default_rng(0), ["area", "age", "rooms", "town", "sold", "price"]
    settings, before, tried = Settings(where=("area < 200",)), (HOMES.area < 200).to_numpy(), 0
    for _ in range(150):
        across, up = random.choice(names), random.choice(["", *names])
        logs = tuple(random.random(2) < 0.3)
        chart = chart_of(Variables(TABLE, settings), str(across), str(up), "", logs, silent)
        boxes = (tuple(np.sort(random.uniform(*x, 2)) for x in chart.box) for _ in range(2))
        picks = [each for each in map(chart.within, boxes) if len(each.rows)]
        picked = np.isin(np.arange(6000), [row for each in picks for row in each.rows])
        if 5 <= picked.sum() < before.sum():
            tried += 1
            for alone in (False, True):
                changes = without_rows(TABLE, settings, picks, alone)
                after = kept_rows(TABLE, settings.changed(**changes)).mask
                assert list(changes) == ["where"]
                assert np.array_equal(after, before & (picked == alone))
    assert tried > 100


def test_other_rows_go_by_their_numbers_up_to_a_limit():
    scattered = Pick(np.array([4, 9, 2000]), ("area",))
    changes = without_rows(TABLE, Settings(exclude_rows=(7,)), [scattered], alone=False)
    assert changes == {"exclude_rows": (5, 7, 10, 2001)}
    with pytest.raises(GdvizError, match="at most 5,000 can be excluded by number, not 5,997"):
        without_rows(TABLE, Settings(), [scattered], alone=True)
    with pytest.raises(GdvizError, match="leave no rows"):
        without_rows(TABLE, Settings(), [Pick(np.arange(6000))], alone=False)


def test_one_row_among_others_goes_by_its_number_and_not_by_a_value_that_it_happens_to_have():
    table, settings = from_data({"x": np.arange(50.0), "y": np.arange(50.0) ** 2}), Settings()
    inner, last = (
        without_rows(table, settings, [Pick(np.array([row]), ("x",))], False) for row in (7, 49)
    )
    assert (inner, last) == ({"exclude_rows": (8,)}, {"where": ("x < 49",)})
