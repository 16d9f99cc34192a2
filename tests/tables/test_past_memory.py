"""From disk, and in batches, everything must come out as it does from memory."""

import gzip
import io

import msgspec
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

import gdviz
from gdviz.modelling.data import drawn_rows
from gdviz.modelling.display.explaining import class_charts
from gdviz.modelling.display.exploring.composing import chart_of
from gdviz.modelling.display.exploring.gallery import rank_columns
from gdviz.modelling.display.exploring.variables import Variables
from gdviz.modelling.models.scored_file import write_scored
from gdviz.modelling.models.scoring import Extras, score_file
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support import limits, scratch
from gdviz.support.progress import silent
from gdviz.tables import disk_series
from gdviz.tables.formats import sources
from gdviz.tables.frames import from_data
from gdviz.tables.reading import read_table
from gdviz.tables.report import inspect_report

ROWS = 900


def messy_frame():
    random, rows = np.random.default_rng(0), np.arange(ROWS)
    x, z = random.normal(size=(2, ROWS)).round(3)
    return pl.DataFrame(
        {
            "town": random.choice(["North", "South", " East", "NA"], ROWS),
            "x": x,
            "gappy": np.where(rows % 17, z.astype(str), "NA"),
            "strays": np.where(
                rows % 300 == 299, "oops", random.integers(99, size=ROWS).astype(str)
            ),
            "coded": np.where(rows % 50, random.integers(1, 60, ROWS), -9999),
            "mass": [f"{n} kg" if n % 9 else f"{n}00 g" for n in random.integers(1, 99, ROWS)],
            "rooms": random.choice(["1", "2", "3+"], ROWS),
            "day": [f"{n % 28 + 1}/{n // 28 % 12 + 1}/2024" if n % 400 else "soon" for n in rows],
            "id": [f"customer-number-{n}" for n in rows],
            "count": random.poisson(np.exp(x / 2 + 1)),
            "sold": np.where(x + random.logistic(size=ROWS) > 0, "yes", "no"),
            "y": np.exp(1 + x / 3 + z / 5 + random.normal(size=ROWS) / 9).round(3),
        }
    )


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, frame = tmp_path_factory.mktemp("messy"), messy_frame()
    header, *lines = frame.write_csv().splitlines()
    lines[400:400] = ["", header, "# a comment"]
    lines[100:100] = lines[700:700] = ["North,1,2"]
    total = f"Total sales,{frame['x'].sum() + 2}" + "," * 10
    text = "\n".join(["Sales", "", header, *lines, total, "Source: a survey", ""])
    (folder / "t.csv").write_text(text)
    (folder / "t.gz").write_bytes(gzip.compress(text.encode()))
    frame.with_columns(
        pl.col("sold") == "yes",
        pl.col("town").cast(pl.Categorical),
        pl.col("day").str.to_date("%d/%m/%Y", strict=False),
    ).write_parquet(folder / "t.parquet", row_group_size=200)
    return folder


@pytest.fixture
def shrink(monkeypatch):
    """From its call on, a small file takes the paths of one that is larger than memory."""

    def shrink():
        monkeypatch.setattr(limits, "fits_in_memory", lambda _: False)
        monkeypatch.setattr(limits, "BATCH_BYTES", 9_000)
        monkeypatch.setattr(sources, "BLOCK_BYTES", 8_000)
        monkeypatch.setattr(scratch, "_LEAST_MAPPED_BYTES", 1_000)
        monkeypatch.setattr(disk_series, "_SAMPLE", 500)

    return shrink


@pytest.mark.parametrize("name", ["t.csv", "t.gz", "t.parquet"])
def test_the_same_table(files, shrink, contents, name):
    held = read_table(files / name)
    shrink()
    stored = read_table(files / name)
    for column in stored.columns:
        on_disk = scratch.on_disk(column.numbers) or scratch.on_disk(column.codes)
        assert on_disk or isinstance(column.texts, disk_series.DiskSeries)
    assert contents(stored) == contents(held)
    assert inspect_report(stored) == inspect_report(held)


@pytest.mark.parametrize(
    "options",
    [
        {"target": "y"},
        {"target": "y", "missing": "fill", "holdout": 0.2, "lam": "auto"},
        {"target": "y", "where": ["x > -1", "town != 'North'"], "log_target": True},
        {"target": "y", "terms": ["month(day)", "log(mass)"], "features": ["x", "day"]},
        {"target": "y", "solver": "sgd", "max_iter": 200},
        {"target": "y", "task": "huber"},
        {"target": "count", "task": "poisson"},
        {"target": "sold"},
        {"target": "rooms"},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_same_model(files, shrink, options):
    held = gdviz.fit(files / "t.csv", **options)
    shrink()
    assert msgspec.to_builtins(gdviz.fit(files / "t.csv", **options)) == msgspec.to_builtins(held)


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
@pytest.mark.parametrize("target", ["y", "sold", "rooms"])
def test_the_same_predictions(files, shrink, tmp_path, name, target):
    model = gdviz.fit(files / name, target=target)

    def results():
        scored = score_file(model, files / name, extras=Extras(contributions=target == "y"))
        scored.write(text := io.BytesIO())
        write_scored(scored, tmp_path / "out.parquet")
        return (
            scored,
            pl.read_csv(text.getvalue(), infer_schema=False),
            pl.read_parquet(tmp_path / "out.parquet"),
        )

    whole, text, frame = results()
    shrink()
    batched, batched_text, batched_frame = results()
    assert len([*batched.batches()]) > 3
    # The last bit of a sum depends on where its row falls in a block.
    assert_frame_equal(batched_frame, frame, rel_tol=1e-13, abs_tol=1e-13)
    floats = {x.name: pl.Float64 for x in frame[:, 12:] if x.dtype == pl.Float64}
    assert_frame_equal(batched_text.cast(floats), text.cast(floats), rel_tol=1e-13, abs_tol=1e-13)
    assert sorted(batched.notes) == sorted(whole.notes)
    assert batched.metrics == approx(whole.metrics, rel=1e-4)
    assert batched.errors.partition(":")[0] == whole.errors.partition(":")[0]


def test_late_cells_settle_the_columns_of_every_batch(shrink, tmp_path):
    lines = ["x,whole,word,blank,", *["1,2,3,,"] * 4_000, "1,2.5,three,4,unnamed"]
    (path := tmp_path / "new.csv").write_text("\n".join(lines))
    shrink()
    line = gdviz.fit({"x": [0, 1, 2], "y": [1, 3, 5]})
    write_scored(score_file(line, path), tmp_path / "out.parquet")
    found = pl.read_parquet(tmp_path / "out.parquet")
    assert found.dtypes == [pl.Int64, pl.Float64, pl.String, pl.Int64, pl.String, pl.Float64]
    assert found.height == 4_001 and found.row(-1) == (1, 2.5, "three", 4, "unnamed", approx(3))


def test_charts_draw_a_sample_and_say_so(files, shrink, monkeypatch):
    shrink()
    monkeypatch.setattr(drawn_rows, "_SAMPLE", 100)
    table = read_table(files / "t.parquet")
    chart = chart_of(Variables(table, Settings()), "x", "y", "town", (False, False), silent)
    assert chart.caption.startswith("100 of 900 rows") and "lack of memory" in chart.caption
    assert chart.rows.xs.tolist() == messy_frame()["x"].gather(chart.rows.rows).to_list()
    ranking = rank_columns(Variables(table, Settings(target="y")), silent)
    assert "The plots are of a sample of 100 rows" in ranking.caption


def test_classes_are_sorted_on_a_sample_and_counted_in_parts(shrink, monkeypatch):
    x = np.random.default_rng(0).normal(size=(2, 900))
    study = Study(from_data({"x": x[0], "y": np.where(x.sum(axis=0) > 0, "b", "a")}))
    two, three = study.fit(Settings(task="logistic")), study.fit(Settings(task="softmax"))
    whole = class_charts.confusion_of(three, silent)
    shrink()
    monkeypatch.setattr(drawn_rows, "_SAMPLE", 100)
    monkeypatch.setattr(class_charts, "_ROWS_AT_ONCE", 400)
    assert class_charts.confusion_of(three, silent).tolist() == whole.tolist()
    chart = class_charts.probability_chart(class_charts.sorting_of(two, False, silent), 0.5)
    assert "100 sampled training rows, for lack of memory" in chart.caption
