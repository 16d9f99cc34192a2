"""The one playhead that every view follows."""

import math
from collections.abc import Callable

from PySide6.QtCore import QElapsedTimer, QObject, Qt, QTimer, Signal

from gdviz.ui.state.jobs.worker import gui_first

END = math.inf
SPEEDS = (0, 1, 3, 10, 30, 100, 1000, 10_000)

_PACED_SECONDS = 4.0
_SLOW_STEPS = 6
_FRAME_MILLISECONDS, _SPARING_MILLISECONDS = 16, 200


class Playback(QObject):
    moved = Signal()
    toggled = Signal()

    def __init__(
        self,
        parent: QObject,
        length: Callable[[], int],
        growing: Callable[[], bool],
        speed: Callable[[], int],
    ) -> None:
        super().__init__(parent)
        self.length, self._growing, self._speed = length, growing, speed
        self.position: float = END
        self.playing = False
        self._clock = QElapsedTimer()
        self._frames = QTimer(
            self, interval=_FRAME_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer
        )
        self._frames.timeout.connect(self._frame)
        self._shown = -1

    @property
    def iteration(self) -> int:
        return int(min(self.position, self.length()))

    @property
    def paused(self) -> bool:
        return not self.playing and self.position != END

    @property
    def running(self) -> bool:
        """Playing, or following a run as it is recorded."""
        return self.playing or (self.position == END and self._growing())

    def play(self, start: float | None = None) -> None:
        """From `start`, or on from here, or again from the beginning if it is at the end."""
        if start is None:
            start = 0 if self.position == END else self.position
        self._set(start, True)

    def pause(self) -> None:
        self.seek(self.iteration)

    def toggle(self) -> None:
        (self.pause if self.running else self.play)()

    def step(self, steps: int) -> None:
        self.seek(self.iteration + steps)

    def seek(self, iteration: float) -> None:
        past = iteration >= self.length() and not self._growing()
        self._set(END if past else max(iteration, 0), False)

    def watch(self) -> None:
        """Draw now, and keep drawing for as long as a run is still being recorded."""
        if not self._frames.isActive():
            self._clock.start()
            self._frames.start()
        self._announce()

    def spare(self, sparing: bool) -> None:
        """Draw few frames, at the same speed. Jobs wait for every frame that is drawn."""
        interval = _SPARING_MILLISECONDS if sparing else _FRAME_MILLISECONDS
        if interval != self._frames.interval():
            self._frames.setInterval(interval)

    def close(self) -> None:
        self._frames.stop()

    def advance(self, seconds: float) -> None:
        length = self.length()
        # The automatic pace lingers on the first steps, where most happens, then speeds up.
        growth = math.log1p(length / _SLOW_STEPS) / _PACED_SECONDS
        rate = self._speed() or max((self.position + _SLOW_STEPS) * growth, 1.5)
        self.position = min(self.position + rate * seconds, length)
        if self.position >= length and not self._growing():
            self._set(END, False)

    def _set(self, position: float, playing: bool) -> None:
        if (position, playing) != (self.position, self.playing):
            self.position, self.playing = position, playing
            self.toggled.emit()
            self.watch()

    def _frame(self) -> None:
        seconds = min(self._clock.restart() / 1000, 0.25)
        if self.playing:
            self.advance(seconds)
        elif self.paused or not self._growing():
            self._frames.stop()
        if self.iteration != self._shown:
            self._announce()

    def _announce(self) -> None:
        self._shown = self.iteration
        with gui_first():
            self.moved.emit()
