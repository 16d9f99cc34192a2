"""Play, pause, step and scrub, and the switches for the drawer."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QSlider, QWidget

from gdviz.ui.bindings import bound_views
from gdviz.ui.state.playback import END, SPEEDS
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import label, named, on_theme, row, tool
from gdviz.ui.widgets.icons import icon


class Transport(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, playback = workspace, workspace.playback
        self.buttons = {
            "first": tool("", "Go to the start (Home)", lambda: playback.seek(0)),
            "back": tool("", "Step back (←)", lambda: playback.step(-1)),
            "play": tool("", "Play or pause (Space)", workspace.controls.play_or_pause),
            "forward": tool("", "Step forward (→)", lambda: playback.step(1)),
            "last": tool("", "Go to the end (End)", lambda: playback.seek(END)),
        }
        self.slider = named(
            QSlider(Qt.Orientation.Horizontal), "Playhead", "Drag through the steps."
        )
        self.slider.valueChanged.connect(playback.seek)
        self.position = label()
        self._widest, self._brief = "", False
        speeds = {speed: f"{speed:,} / s" if speed else "Auto speed" for speed in SPEEDS}
        self.speed = bound_views(workspace, self).choice("speed", "Speed", speeds, letters=9)
        self.speed.setToolTip("Steps per second. Auto plays any run in a few seconds. ([ and ])")
        self.drawers = {
            "runs": tool(
                "", "Show the table of runs", lambda: workspace.display.toggle_drawer("runs")
            ),
            "numbers": tool(
                "", "Show this step in numbers", lambda: workspace.display.toggle_drawer("numbers")
            ),
        }
        for name, widget in self.drawers.items():
            widget.setText(name.capitalize())
            widget.setCheckable(True)
            widget.setAutoRaise(False)
        buttons = row(*self.buttons.values(), spacing=0)
        self.setLayout(
            row(buttons, (self.slider, 1), self.position, self.speed, *self.drawers.values())
        )
        playback.moved.connect(self._follow)
        playback.toggled.connect(self._show_state)
        workspace.trainer.judged.connect(self._show_state)
        workspace.runs.changed.connect(self._follow)
        workspace.display.changed.connect(self._follow)
        workspace.display.changed.connect(self._show_drawer)
        on_theme(self, self._draw_icons)

    def set_brief(self, brief: bool) -> None:
        """For where there is little room."""
        self._brief = brief
        self._follow()

    def _follow(self) -> None:
        playback = self._workspace.playback
        length, at = playback.length(), playback.iteration
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(length)
            self.slider.setPageStep(max(length // 10, 1))
            self.slider.setValue(at)
        lengths = {run.steps.last_iteration for run in self._workspace.runs.played()}
        several = len(lengths) > 1

        def counter(step: int, last: int) -> str:
            if self._workspace.lesson.hides_ending or (several and self._brief):
                return f"step {step:,}"
            return f"step {step:,} of {last:,}{', in the longest run' if several else ''}"

        # A label that changed its width at every frame would lay the window out again.
        nines = 10 ** len(str(length)) - 1
        if (widest := f"{counter(nines, nines)} ") != self._widest:
            self._widest = widest
            self.position.setFixedSize(theme().metrics.size(0, widest))
        self.position.setText(counter(at, length))

    def _draw_icons(self) -> None:
        side, self._icons = (
            round(18 * theme().scale),
            {n: icon(n) for n in (*self.buttons, "pause")},
        )
        for name, widget in self.buttons.items():
            widget.setIcon(self._icons[name])
            widget.setIconSize(QSize(side, side))
        self._widest = ""
        self._show_state()
        self._follow()

    def _show_state(self) -> None:
        running = self._workspace.playback.running
        self.buttons["play"].setIcon(self._icons["pause" if running else "play"])

    def _show_drawer(self) -> None:
        for name, widget in self.drawers.items():
            widget.setChecked(name == self._workspace.display.views.drawer)
