"""A run as an animated GIF of the plots."""

from collections.abc import Sequence
from functools import partial, reduce
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, QRect
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QWidget

from gdviz.support.errors import GdvizError
from gdviz.support.files import atomic_write
from gdviz.ui.plots.panel import Panel
from gdviz.ui.plots.saving import image_of
from gdviz.ui.state.playback import END
from gdviz.ui.state.worker import Job
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.widgets.file_dialogs import ask_save

_MOST_FRAMES = 60
_FRAME_MILLISECONDS, _LAST_FRAME_MILLISECONDS = 100, 1500


def ask_to_animate(window: QWidget, workspace: Workspace, panels: Sequence[Panel]) -> None:
    if path := ask_save(window, "Save the run as an animation", "descent", {".gif": "GIF"}):
        animate(workspace, panels, path)


def animate(workspace: Workspace, panels: Sequence[Panel], path: Path) -> None:
    """The GUI thread paints one frame at a time, and the worker does the rest."""
    length, inputs = workspace.playback.length(), workspace.project.inputs
    iterations = np.unique((np.geomspace(6, length + 6, _MOST_FRAMES) - 6).round())

    run = workspace.runs.current

    def paint(iteration: float) -> QImage | None:
        if workspace.runs.current is not run:
            return None
        workspace.playback.seek(iteration)
        return _together(panels)

    def work(job: Job) -> None:
        from PIL import Image

        frames = []
        for index, iteration in enumerate(iterations.tolist()):
            job.progress("Drawing the animation", index / len(iterations))
            image = job.ask(partial(paint, iteration))
            if image is None:
                raise GdvizError(
                    f"{path.name} was not saved, since its run was replaced while it was being "
                    "drawn. Save it again."
                )
            frame = Image.frombytes(
                "RGBX", (image.width(), image.height()), bytes(image.constBits())
            )
            frames.append(frame.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE))
        durations = [_FRAME_MILLISECONDS] * (len(frames) - 1) + [_LAST_FRAME_MILLISECONDS]
        with atomic_write(path, inputs) as stream:
            frames[0].save(
                stream, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
            )

    def done(_: None) -> None:
        workspace.playback.seek(END)
        workspace.messages.status.emit(f"Saved {path.name}.")

    workspace.worker.submit("animation", "Drawing the animation", work, done, output=path)


def _together(panels: Sequence[Panel]) -> QImage:
    """The panels, placed as they are on the screen."""
    places = [QRect(panel.mapToGlobal(QPoint()), panel.size()) for panel in panels]
    whole = reduce(QRect.united, places)
    image = QImage(whole.size(), QImage.Format.Format_RGBX8888)
    image.fill(QColor(theme().colours.card))
    with QPainter(image) as painter:
        for panel, place in zip(panels, places, strict=True):
            painter.drawImage(place.topLeft() - whole.topLeft(), image_of(panel, sharpness=1))
    return image
