"""A run as an animated GIF, drawn from a copy of the view that is never on the screen."""

import gc
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QSplitter, QWidget

from gdviz.support.errors import GdvizError
from gdviz.support.files import atomic_write
from gdviz.ui.figures.figure import plots_in
from gdviz.ui.figures.saving import figure_of
from gdviz.ui.plots.panel import Panel
from gdviz.ui.state.jobs.worker import Job
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.widgets.file_dialogs import ask_save

_MOST_FRAMES = 60
_FRAME_MILLISECONDS, _LAST_FRAME_MILLISECONDS = 100, 1500

MakeView = Callable[[Workspace], QWidget]


def ask_to_animate(workspace: Workspace, view: QWidget, make: MakeView, tab: str) -> None:
    if not workspace.playback.length():
        workspace.messages.complain(GdvizError("There are no steps to animate. Train first."))
    elif view.isVisible() and not plots_in(view):
        workspace.messages.complain(GdvizError("This view has no plots to animate."))
    elif path := ask_save(view.window(), "Save the run as an animation", tab, {".gif": "GIF"}):
        _animate(workspace, _Copy(workspace, view, make, tab), path)


class _Copy(QObject):
    """The work as it is now, in a workspace and a view that nothing else can change."""

    def __init__(self, source: Workspace, original: QWidget, make: MakeView, tab: str) -> None:
        super().__init__(source)
        # Colours and fonts belong to the whole application, so a change of them has to wait.
        theme().hold()
        self._workspace = workspace = Workspace(self)
        self._view = view = make(workspace)
        project = source.project.snapshot()
        workspace.project.adopt(replace(project, playhead=None), source.runs.current)
        # Each frame is a pause, but too short a one to read arrows in.
        workspace.display.show(tab=tab, step_arrows=False)
        seen = original.isVisible()
        view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        view.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        view.resize(original.size() if seen else original.window().size() * 0.75)
        splitters = original.findChildren(QSplitter) if seen else []
        for copy, splitter in zip(view.findChildren(QSplitter), splitters, strict=False):
            copy.restoreState(splitter.saveState())
        self._outlooks = {(type(p), p.name): p.outlook() for p in plots_in(original)}
        view.show()
        self._open = True
        source.worker.busy_changed.connect(self._close_if_unwanted)
        self._source = source
        self.job: Job | None = None

    def is_ready(self) -> bool:
        return not (self._workspace.worker.jobs or self._workspace.trainer.busy)

    def look_as_the_original(self) -> int:
        """Returns the last step."""
        for panel in self._view.findChildren(Panel):
            if (outlook := self._outlooks.get((type(panel), panel.name))) is not None:
                panel.set_outlook(outlook)
        return self._workspace.playback.length()

    def seek(self, iteration: float) -> None:
        self._workspace.playback.seek(iteration)

    def frame(self) -> QImage:
        return figure_of(self._workspace, plots_in(self._view)).image(sharpness=1)

    def close(self) -> None:
        if self._open:
            self._open, collecting = False, gc.isenabled()
            self._view.hide()
            self._workspace.close()
            if not collecting:
                gc.disable()
            self._view.deleteLater()
            self.deleteLater()
            theme().release()

    def _close_if_unwanted(self) -> None:
        if self.job and self.job not in self._source.worker.jobs.values():
            self.close()


def _animate(workspace: Workspace, copy: _Copy, path: Path) -> None:
    """The GUI thread paints one frame at a time, and the worker does the rest."""
    inputs, worker = workspace.project.inputs, workspace.worker

    def settle(job: Job) -> None:
        # A result that arrives starts the next piece of work only at the next turn of the loop.
        while not all(job.ask(copy.is_ready) for _ in range(3)):
            time.sleep(0.005)

    def work(job: Job) -> None:
        from PIL import Image

        settle(job)
        last = job.ask(copy.look_as_the_original)
        iterations = np.unique((np.geomspace(6, last + 6, _MOST_FRAMES) - 6).round())
        frames: list[Image.Image] = []
        # The last frame has every colour. In one palette, only what moves is stored again.
        for index, iteration in enumerate(iterations[::-1].tolist()):
            job.progress("Drawing the animation", index / len(iterations))
            job.ask(partial(copy.seek, iteration))
            settle(job)
            image = job.ask(copy.frame)
            frame = Image.frombytes(
                "RGBX", (image.width(), image.height()), bytes(image.constBits())
            )
            frame = frame.convert("RGB")
            palette = frames[-1] if frames else frame.quantize(255, Image.Quantize.FASTOCTREE)
            frames.insert(0, frame.quantize(palette=palette, dither=Image.Dither.NONE))
        job.ask(copy.close)
        durations = [_FRAME_MILLISECONDS] * (len(frames) - 1) + [_LAST_FRAME_MILLISECONDS]
        with atomic_write(path, inputs) as stream:
            frames[0].save(
                stream, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
            )

    def done(_: None) -> None:
        workspace.messages.status.emit(f"Saved {path.name}.")

    worker.submit("animation", "Drawing the animation", work, done, output=path)
    copy.job = next(reversed(worker.jobs.values()))
