import threading

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QMainWindow

from gdviz.ui.theme import theme
from tests.ui.driver import Driver, isolate, until


@pytest.fixture
def launch(qtbot, tmp_path, monkeypatch):
    """Opens windows, and fails a test that leaves a thread or a window behind."""
    isolate(tmp_path / "preferences", monkeypatch.setattr)
    theme().choose("light", presenting=False)
    drivers = []
    yield lambda window=None: drivers.append(Driver(window, monkeypatch.setattr)) or drivers[-1]
    for driver in drivers:
        driver.close()
    assert not [t.name for t in threading.enumerate() if t.name.startswith("gdviz-window")]
    assert not [w for w in QApplication.topLevelWidgets() if isinstance(w, QMainWindow)]


@pytest.fixture
def app(launch):
    return launch()


@pytest.fixture
def flats(tmp_path):
    """A synthetic file, its features and its target."""
    random = np.random.default_rng(1)
    area = random.uniform(40, 200, 60).round()
    rooms = (area / 50 + random.normal(0, 1, 60)).round(1)
    price = (30 + 2 * area + 15 * rooms + random.normal(0, 20, 60)).round(2)
    path = tmp_path / "flats.csv"
    rows = np.column_stack([area, rooms, price])
    np.savetxt(path, rows, "%.10g", ",", header="area,rooms,price", comments="")
    return path, rows[:, :2], price


@pytest.fixture
def trained(app, flats):
    """With the map of its two slopes on show."""
    app.open(flats[0]).workspace.display.show(plane="pair")
    return app.train()


@pytest.fixture
def endless(app, flats):
    """In the middle of a run that would take many minutes."""
    app.open(flats[0]).workspace.editor.change(alpha=1e-9, max_iter=10**8)
    app.sidebar.train.click()
    until(lambda: app.run.outcome is None and app.playback.playing and app.playback.iteration > 5)
    return app
