"""A run as an animated GIF of the plots."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from gdviz.support.files import atomic_write
from gdviz.ui.plots.plot import Panel
from gdviz.ui.plots.saving import image_of
from gdviz.ui.state.playback import END
from gdviz.ui.state.worker import Job
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.file_dialogs import ask_save

_MOST_FRAMES = 60
_FRAME_MILLISECONDS, _LAST_FRAME_MILLISECONDS = 100, 1500


def ask_to_animate(window: QWidget, workspace: Workspace, panels: Sequence[Panel]) -> None:
    if path := ask_save(window, "Save the run as an animation", "descent", {".gif": "GIF"}):
        animate(workspace, panels, path)


def animate(workspace: Workspace, panels: Sequence[Panel], path: Path) -> None:
    """The GUI thread paints one frame at a time, and the worker does the rest."""
    length, inputs = workspace.playback.length(), workspace.inputs
    iterations = np.unique((np.geomspace(6, length + 6, _MOST_FRAMES) - 6).round())

    def paint(iteration: float) -> list[QImage]:
        workspace.playback.seek(iteration)
        return [image_of(panel, sharpness=1) for panel in panels]

    def work(job: Job) -> None:
        from PIL import Image

        frames = []
        for index, iteration in enumerate(iterations.tolist()):
            job.progress("Drawing the animation", index / len(iterations))
            frame = Image.fromarray(_side_by_side(job.ask(partial(paint, iteration))))
            frames.append(frame.quantize(method=Image.Quantize.FASTOCTREE))
        durations = [_FRAME_MILLISECONDS] * (len(frames) - 1) + [_LAST_FRAME_MILLISECONDS]
        with atomic_write(path, inputs) as stream:
            frames[0].save(
                stream, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
            )

    def done(_: None) -> None:
        workspace.playback.seek(END)
        workspace.said.emit(f"Saved {path.name}.")

    workspace.worker.submit("animation", "Drawing the animation", work, done)


def _side_by_side(images: list[QImage]) -> np.ndarray:
    height, parts = max(image.height() for image in images), []
    for image in images:
        image = image.convertToFormat(QImage.Format.Format_RGBX8888)
        pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)
        parts.append(np.pad(pixels[..., :3], ((0, height - len(pixels)), (0, 0), (0, 0)), "edge"))
    return np.hstack(parts)
