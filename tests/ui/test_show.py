"""`gdviz.show`, inside a program that has its own QApplication, and in one that has none."""

import datetime
import gc
import os
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QApplication, QMainWindow
from pytest import approx

import gdviz
from gdviz.modelling.models.fitted import model_of
from gdviz.tables.frames import from_data
from gdviz.tables.options import ReadOptions
from tests.modelling.improving.test_improve import curved
from tests.modelling.synthetic import houses
from tests.ui.driver import Driver


@pytest.fixture
def show(launch):
    """Calls `gdviz.show`, lets `use` work the window, closes it and gives what `use` returned."""

    def call(use, *arguments, **options):
        results = []

        def visit():
            (window,) = [w for w in QApplication.topLevelWidgets() if isinstance(w, QMainWindow)]
            try:
                results.append(use(launch(window).settle()))
            except BaseException as error:
                results.append(error)
            window.discard_and_close()

        timer = QTimer(singleShot=True, timeout=visit)
        timer.start()
        try:
            gdviz.show(*arguments, **options)
        finally:
            timer.stop()
        if isinstance(results[0], BaseException):
            raise results[0]
        return results[0]

    return call


def table_of(app):
    return app.workspace.document.study.table


def described(table):
    return [
        (c.name, c.kind, c.left_out, c.missing, c.levels, c.codes.tolist(), c.numbers.tobytes())
        for c in table.columns
    ]


def awkward_columns():
    rows = np.arange(24)
    return {
        "y": np.sin(rows),
        "id": rows,
        "flag": rows % 2 == 0,
        "small": np.cos(rows).astype(np.float32),
        "town": ["North", "None", None] * 8,
        "weight": [f"{row}.5 kg" for row in rows],
        "zip": ["01234", "04321"] * 12,
        "^day$": [datetime.datetime(2024, 1, 1 + row) for row in rows],
        "cash": [Decimal(int(row)) / 4 for row in rows],
        "maybe": [True, None, False] * 8,
    }


@pytest.mark.parametrize(
    "data",
    [
        awkward_columns() | {"scalar": 3},
        pl.DataFrame(awkward_columns()).with_columns(
            pl.Series("code", ["1", "2"] * 12, pl.Enum(["2", "1"])),
            pl.Series("list", [[1], [2]] * 12),
        ),
        pd.DataFrame(awkward_columns())
        .assign(code=pd.Categorical([1, 2, 10] * 8), mixed=[1, "a", 2.5] * 8)
        .assign(count=pd.array([1, None, 3] * 8, "Int64"), wait=pd.to_timedelta(range(24), "D"))
        .rename(columns={"mixed": 7, "wait": "town"}),
    ],
    ids=["mapping", "polars", "pandas"],
)
def test_a_frame_is_read_as_fit_reads_it(show, data):
    options = {"kinds": (("small", "category"),), "rename": (("zip", "post"),)}
    right = from_data(data, ReadOptions(**options))
    assert described(show(table_of, data, "y", **options)) == described(right)


def test_options_reach_the_window_and_its_project_opens_again(show, tmp_path):
    frame, path = pd.DataFrame(houses()), tmp_path / "work.gdviz"
    options = {"features": ["AREA", "y"], "lam": 3, "l1_ratio": 1}

    def train_and_save(app):
        app.train().answer_with(saved=path).menu("Save the Project")
        return model_of(app.run)

    model = show(train_and_save, frame, "Bedrooms", **options)
    assert (model.target, model.solver, model.outcome) == ("bedrooms", "proximal", "converged")
    assert model.predict(frame) == approx(gdviz.fit(frame, "bedrooms", **options).predict(frame))
    assert show(lambda app: model_of(app.run), path).coefficients == model.coefficients


def test_the_window_opens_on_the_model_that_improve_finds(show):
    data = curved(0, 400)
    model = show(lambda app: model_of(app.train().run), data, "y", improve=True)
    assert model.predict(data) == approx(gdviz.fit(data, "y", improve=True).predict(data))


@pytest.mark.parametrize("collecting", [True, False])
def test_the_program_goes_on_as_it_was(show, flats, qapp, collecting):
    def state():
        names = qapp.applicationName(), qapp.organizationName(), qapp.desktopFileName()
        looks = qapp.style().name(), qapp.font(), qapp.palette().window().color()
        return (
            gc.isenabled(),
            gc.get_freeze_count(),
            sys.excepthook,
            sys.getswitchinterval(),
            names,
            looks,
        )

    own = qapp.palette()
    qapp.setStyle("Windows")
    qapp.setPalette(QPalette("pink"))
    (gc.enable if collecting else gc.disable)()
    try:
        before = state()
        assert show(
            lambda app: (app.run.problem.dataset.target.name, qapp.palette()), flats[0]
        ) == ("price", own)
        assert state() == before
    finally:
        gc.enable()
        qapp.setStyle("Fusion")
        qapp.setPalette(own)


def test_the_table_is_freed_afterwards(launch):
    tables = []

    def visit():
        (window,) = [w for w in QApplication.topLevelWidgets() if isinstance(w, QMainWindow)]
        app = Driver(window).settle().train()
        for name in window.tabs.names:
            app.tab(name)
        tables.append(weakref.ref(table_of(app)))
        window.discard_and_close()

    QTimer.singleShot(0, visit)
    gdviz.show(houses())
    assert tables[0]() is None


def test_the_program_s_own_event_loop_goes_on(show, flats):
    loop, rows = QEventLoop(), []

    def visit():
        rows.append(show(table_of, flats[0]).rows)
        QTimer.singleShot(0, lambda: loop.exit(7))

    QTimer.singleShot(0, visit)
    assert (loop.exec(), rows) == (7, [60])


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (houses(), {"target": "cost"}, "no column “cost”"),
        (houses(), {"lamda": 1}, r"help\(gdviz.show\)"),
        (np.ones((3, 2)), {}, "Cannot read data of type ndarray"),
        ("absent.csv", {}, "Check the path"),
    ],
)
def test_bad_input_raises_before_a_window_opens(launch, data, options, cause):
    with pytest.raises(gdviz.GdvizError, match=cause):
        gdviz.show(data, **options)


def test_another_thread_is_refused(launch):
    with ThreadPoolExecutor() as pool, pytest.raises(gdviz.GdvizError, match="main thread"):
        pool.submit(gdviz.show, houses()).result()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")
@pytest.mark.parametrize(
    ("screen", "cause"), [({}, "no display"), ({"QT_QPA_PLATFORM": "absent"}, "Qt cannot open")]
)
def test_without_a_display_the_program_can_go_on(screen, cause):
    code = "import gdviz\ntry: gdviz.show({'x': [1, 2]})\nexcept gdviz.GdvizError as e: print(e)"
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    env = {name: value for name, value in os.environ.items() if name not in names} | screen
    assert cause in subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
