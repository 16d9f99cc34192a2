"""Makes the pictures in assets/: `python -m tests.ui.screenshots`, on a 1280×720 display."""

import sys
import tempfile
from pathlib import Path

from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from gdviz.ui.app import open_window
from gdviz.ui.state.playback import END
from tests.ui.driver import Driver, isolate

ASSETS = Path(__file__).parents[2] / "assets"


def shoot(app, name, at=END):
    app.playback.seek(at)
    app.settle().window.status.clearMessage()
    app.window.status.refresh()
    app.window.transport.slider.setFocus()
    path = ASSETS / f"{name}.png"
    app.settle().window.repaint()
    app.window.screen().grabWindow(app.window.winId()).save(str(path))
    Image.open(path).convert("RGB").save(path, optimize=True)


def descent(app):
    """Two parameters, so that the map is the whole cost."""
    change = app.workspace.editor.change
    app.menu("Light").menu("House prices")
    change(features=("area",), scaling="minmax", alpha=0.9)
    app.train().click(app.sidebar.keep).menu("Table of Runs")
    change(solver="momentum", alpha=0.5, momentum=0.8)
    app.train().answer_with(saved=ASSETS / "descent.gif").menu("Save the Run as a GIF…")
    shoot(app, "descent")
    app.workspace.runs.remove(kept.run for kept in app.workspace.document.kept)
    app.menu("Step in Numbers")
    shoot(app, "numbers", at=2)
    app.menu("Step in Numbers").menu("α Ladder")
    shoot(app, "ladder")
    app.menu("House prices").discard().tab("Scalings")
    shoot(app, "scalings")


def analysis(app):
    app.menu("A noisy curve").discard().workspace.editor.change(degree=12, solver=None)
    app.tab("Overfitting")
    shoot(app, "overfitting")
    app.menu("Palmer penguins").discard().choose(app.sidebar.training.solver, "Normal equation")
    app.workspace.editor.change(target="body_mass_g", terms=("spline(flipper_length_mm, 4)",))
    app.workspace.display.show(effect="flipper_length_mm")
    for tab in ("Model", "Explore", "Data"):
        app.tab(tab)
        shoot(app, tab.lower())
    app.menu("Two classes").discard().train().workspace.editor.change(threshold=0.3)
    app.workspace.display.show(tab="Model", page="classes", costs=(1.0, 3.0))
    shoot(app, "threshold")


def course(app):
    app.menu("Himmelblau").discard()
    app.workspace.display.show(tab="Descent", basins=True)
    shoot(app, "basins")
    app.menu("Dark").menu("House prices").discard()
    app.workspace.editor.change(features=("area",), scaling="minmax", solver="momentum")
    app.train().click(app.tab("Descent").solid)
    shoot(app, "surface")
    app.menu("Light").window.opener.lesson("Momentum")
    app.settle().discard().window.stage.toggle()
    app.settle().key(Qt.Key.Key_PageDown)
    shoot(app, "stage")


def main():
    application = QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        isolate(folder)
        app, sys.excepthook = Driver(open_window(application)), sys.__excepthook__
        app.window.resize(1280, 720)
        for pictures in (descent, analysis, course):
            pictures(app)
        app.close()


if __name__ == "__main__":
    main()
