"""Makes the pictures in assets/: `python -m tests.ui.screenshots`, on a display."""

import sys
import tempfile
from pathlib import Path

from PIL import Image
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


def main():
    application = QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        isolate(folder)
        app, sys.excepthook = Driver(open_window(application)), sys.__excepthook__
        alpha = app.sidebar.training.alpha.box
        app.menu("Light").menu("House prices").type(alpha, "0.1").click(app.sidebar.keep)
        app.choose(app.sidebar.training.solver, "Nesterov").click(app.sidebar.keep)
        app.choose(app.sidebar.training.solver, "Gradient descent").type(alpha, "1")
        app.menu("Table of Runs")
        shoot(app, "descent")
        app.click(app.window.transport.drawers["numbers"])
        shoot(app, "numbers", at=2)
        app.menu("Step in Numbers").tab("Scalings")
        shoot(app, "scalings")
        app.workspace.runs.remove(kept.run for kept in app.workspace.document.kept)
        app.menu("α Ladder")
        shoot(app, "ladder")
        app.menu("A noisy curve").discard().workspace.editor.change(degree=12, solver=None)
        app.tab("Overfitting")
        shoot(app, "overfitting")
        app.menu("Palmer penguins").discard().choose(app.sidebar.training.solver, "Normal equation")
        app.tab("Model")
        shoot(app, "model")
        app.tab("Data")
        shoot(app, "data")
        app.menu("Dark").menu("Two classes").discard().choose(
            app.sidebar.training.solver, "Momentum"
        )
        app.click(app.tab("Descent").solid)
        shoot(app, "surface")
        app.close()


if __name__ == "__main__":
    main()
