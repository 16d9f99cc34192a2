"""LaTeX as vector drawings. They are made on a thread, as the first takes a third of a second."""

import math
import re
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from itertools import accumulate, count
from typing import NamedTuple
from xml.etree.ElementTree import tostring

from cachetools import LRUCache
from PySide6.QtCore import QByteArray, QCoreApplication, QObject, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from gdviz.ui.state.jobs.worker import yield_to_gui

_EM = 100
_MOST_LETTERS, _DEEPEST, _LARGEST_EMS = 2000, 12, 300
_MOST_SECONDS = 1.0
_MACRO = re.compile(r"\\(def|(re)?new[a-z]+|Declare)")


class Typeset(NamedTuple):
    """Sizes are in ems. The baseline is `ascent` below the top."""

    svg: str
    width: float
    height: float
    ascent: float

    def draw(self, painter: QPainter, box: QRectF, colour: QColor | str) -> None:
        svg = self.svg.replace('"black"', f'"{QColor(colour).name()}"')
        QSvgRenderer(QByteArray(svg.encode())).render(painter, box)

    def image(self, em: float, colour: QColor | str, pixel_ratio: float = 1.0) -> QImage:
        """With an em of so many logical pixels."""
        width, height = self.width * em * pixel_ratio, self.height * em * pixel_ratio
        image = QImage(math.ceil(width), math.ceil(height), QImage.Format.Format_ARGB32)
        image.fill(Qt.GlobalColor.transparent)
        with QPainter(image) as painter:
            self.draw(painter, QRectF(0, 0, width, height), colour)
        image.setDevicePixelRatio(pixel_ratio)
        return image


def latex_text(text: str) -> str:
    """Any text as an upright part of a formula. None of it is read as LaTeX or XML."""
    letters = (c if c.isalnum() else f"&#x{ord(c):X};" for c in text if c.isprintable())
    return rf"\text{{{''.join(letters)}}}"


def typeset(latex: str, inline: bool = False) -> Typeset:
    """What is not valid LaTeX, or is past the limits, is set as it was typed."""
    depth = max(accumulate((c == "{") - (c == "}") for c in latex), default=0)
    depth += latex.count(r"\left") // 4
    if len(latex) <= _MOST_LETTERS and depth <= _DEEPEST and not _MACRO.search(latex):
        # The parsers' errors have no common base.
        with suppress(Exception, _TooSlow):
            drawing = _drawn(latex, inline)
            if 0 < drawing.width < _LARGEST_EMS and 0 < drawing.height < _LARGEST_EMS / 10:
                return drawing
    return _drawn(latex_text(latex[:80]) + r"\,", inline)


class _TooSlow(BaseException):
    """No handler within the libraries catches it."""


@contextmanager
def _in_the_background(seconds: float = math.inf) -> Iterator[None]:
    """Yield to the GUI thread as a job does, and give up after so long."""
    deadline, calls, before = time.thread_time() + seconds, count(), sys.getprofile()

    def check(*_: object) -> None:
        if not next(calls) % 256:
            yield_to_gui()
            if time.thread_time() > deadline:
                raise _TooSlow

    sys.setprofile(check)
    try:
        yield
    finally:
        sys.setprofile(before)


def _drawn(latex: str, inline: bool) -> Typeset:
    with _in_the_background():
        from ziamath.config import config
        from ziamath.zmath import Latex

    # QtSvg does not know SVG 2's symbols.
    config.svg2 = False
    # Layout is exponential in the nesting, and a stranger's lesson may hold any formula.
    with _in_the_background(_MOST_SECONDS):
        formula = Latex(latex, size=_EM, inline=inline, margin=3)
    with _in_the_background():
        svg = formula.svgxml()
        _, top, width, height = (float(x) / _EM for x in svg.attrib["viewBox"].split())
        return Typeset(tostring(svg, encoding="unicode"), width, height, -top)


class Typesetter(QObject):
    ready = Signal()
    """Everything that was asked for has been typeset."""
    _finished = Signal(str, bool, object)

    def __init__(self) -> None:
        super().__init__(QCoreApplication.instance())
        self._known: LRUCache[tuple[str, bool], Typeset] = LRUCache(1000)
        self.pending: set[tuple[str, bool]] = set()
        self._thread = ThreadPoolExecutor(1, "gdviz-typesetting")
        if app := QCoreApplication.instance():
            app.aboutToQuit.connect(self._abandon)
        self._finished.connect(self._keep, Qt.ConnectionType.QueuedConnection)

    def get(self, latex: str, inline: bool = False) -> Typeset | None:
        """None means: ask again at `ready`."""
        key = latex, inline
        if key not in self._known and key not in self.pending:
            self.pending.add(key)
            self._thread.submit(lambda: self._finished.emit(*key, typeset(*key)))
        return self._known.get(key)

    def _abandon(self) -> None:
        """The next window, which `gdviz.show` may open, gets another typesetter."""
        self._thread.shutdown(False, cancel_futures=True)
        typesetter.cache_clear()

    def _keep(self, latex: str, inline: bool, drawing: Typeset) -> None:
        self._known[latex, inline] = drawing
        self.pending.remove((latex, inline))
        if not self.pending:
            self.ready.emit()


@cache
def typesetter() -> Typesetter:
    return Typesetter()
