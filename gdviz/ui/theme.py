"""Colours and sizes: light or dark, normal or large for a projector."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from PySide6.QtCore import QObject, QSettings, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPalette, QPen
from PySide6.QtWidgets import QApplication

from gdviz.modelling.projects.project import ORDERED

SCHEMES = {"system": "Follow the System", "light": "Light", "dark": "Dark"}

LARGE = 1.4


class Colours(NamedTuple):
    window: str
    card: str
    text: str
    faint: str
    line: str
    accent: str
    good: str
    warning: str
    bad: str
    outline: str
    """Around a path, to lift it off the contours."""
    points: str
    heights: tuple[str, ...]
    """From the valley to the ridge. They darken steadily, so they need no colour vision."""
    ordered: tuple[str, ...]
    """For a series of runs, such as the α ladder."""
    runs: tuple[str, ...]
    """Okabe and Ito's colour-blind safe set, then a few more."""


LIGHT = Colours(
    *("#f1f3f6", "#ffffff", "#1b2430", "#566273", "#d0d6de", "#0b67b2"),
    *("#00785a", "#9a6200", "#bf3a1e", "#ffffff", "#3d6d99"),
    ("#fffde7", "#d9f0c4", "#9fd8c0", "#5fb4c9", "#3f82b8", "#30518f"),
    ("#e8a200", "#e2601a", "#c42a5e", "#80209a", "#2e1265"),
    (
        *("#d55e00", "#0072b2", "#009e73", "#cc4f9a", "#b88a00"),
        *("#5b3fa8", "#2fa8e0", "#3a3a3a", "#8c510a", "#6b8e23", "#a3123a", "#8892a0"),
    ),
)
DARK = Colours(
    *("#1b1f26", "#12161c", "#e6eaf0", "#9ba7b7", "#39424f", "#3d8fdc"),
    *("#46c9a0", "#e9b84a", "#ff8468", "#0a0d12", "#7fb2de"),
    ("#cfeed8", "#74c7b0", "#3a97a6", "#2f6396", "#293a6e", "#191c38"),
    ("#fff3a0", "#ffc247", "#ff8450", "#f0559b", "#9a55f0"),
    (
        *("#ff9440", "#56b4e9", "#2fd3a0", "#f08fc4", "#f0e442"),
        *("#b39dff", "#9be7ff", "#e0e0e0", "#d9a066", "#b5d65a", "#ff5c6c", "#8892a0"),
    ),
)


class Theme(QObject):
    changed = Signal()

    def __init__(self, app: QApplication) -> None:
        super().__init__(app)
        self._app, self._font = app, QFont(app.font())
        stored = str(QSettings().value("theme"))
        self.scheme = stored if stored in SCHEMES else "system"
        self.presenting, self._large, self.colours = False, LARGE, LIGHT
        self._holds, self._wanted = 0, (self.scheme, self.presenting, LARGE)
        app.styleHints().colorSchemeChanged.connect(lambda _: self.choose())
        self.install()

    def install(self) -> None:
        """On the whole application, which may have had another look in between."""
        self._app.setStyle("Fusion")
        self._apply()

    @property
    def scale(self) -> float:
        return self._large if self.presenting else 1.0

    @property
    def metrics(self) -> QFontMetrics:
        """A widget's own lag behind while the theme is changing."""
        return QFontMetrics(self._app.font())

    def choose(
        self, scheme: str | None = None, presenting: bool | None = None, large: float | None = None
    ) -> None:
        """`large` is the scale while presenting."""
        last_scheme, was_presenting, last_large = self._wanted
        presenting = was_presenting if presenting is None else presenting
        self._wanted = scheme or last_scheme, presenting, large or last_large
        if self._holds:
            return
        chosen = self.scheme, self.presenting, self._large
        if self._wanted != chosen or self.colours != self._due_colours():
            self.scheme, self.presenting, self._large = self._wanted
            QSettings().setValue("theme", self.scheme)
            self._apply()

    def hold(self) -> None:
        """Put off every change until `release`."""
        self._holds += 1

    def release(self) -> None:
        self._holds -= 1
        self.choose()

    @property
    def pixel_ratio(self) -> float:
        """A cosmetic pen counts the screen's own pixels, of which there are more at 200%."""
        windows = [window for window in self._app.topLevelWindows() if window.isVisible()]
        return (windows[0] if windows else self._app).devicePixelRatio()

    def run_colour(self, index: int) -> QColor:
        if index >= ORDERED:
            return along(self.colours.ordered, (index - ORDERED) / ORDERED)
        return QColor(self.colours.runs[index % len(self.colours.runs)])

    def class_colour(self, code: int) -> QColor:
        colours = self.colours
        inks = colours.points, colours.warning, colours.good, colours.runs[3], *colours.runs[5:]
        return QColor(inks[code % len(inks)])

    def pen(
        self, colour: QColor | str, width: float = 1.0, style: Qt.PenStyle = Qt.PenStyle.SolidLine
    ) -> QPen:
        width *= self.scale * self.pixel_ratio
        pen = QPen(QColor(colour), width, style, Qt.PenCapStyle.FlatCap)
        pen.setCosmetic(True)
        return pen

    def _due_colours(self) -> Colours:
        system_dark = self._app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = self.scheme == "dark" or (self.scheme == "system" and system_dark)
        return DARK if dark else LIGHT

    def _apply(self) -> None:
        self.colours = self._due_colours()
        font = QFont(self._font)
        font.setPointSizeF(self._font.pointSizeF() * self.scale)
        self._app.setFont(font)
        self._app.setPalette(_palette(self.colours))
        self.changed.emit()


@cache
def theme() -> Theme:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    return Theme(app)


def blend(first: QColor | str, second: QColor | str, share: float) -> QColor:
    a, b = QColor(first), QColor(second)
    pairs = ((a.redF(), b.redF()), (a.greenF(), b.greenF()), (a.blueF(), b.blueF()))
    red, green, blue = (x + (y - x) * share for x, y in pairs)
    return QColor.fromRgbF(red, green, blue)


def along(colours: Sequence[str], share: float) -> QColor:
    """The colour that lies a share of the way through a series of them."""
    position = min(max(share, 0.0), 1.0) * (len(colours) - 1)
    index = min(int(position), len(colours) - 2)
    return blend(colours[index], colours[index + 1], position - index)


def faded(colour: QColor | str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    # Fusion outlines controls in a darker shade of the window, which shows only on a lighter fill.
    base = blend(colours.window, colours.text, 0.13) if colours is DARK else QColor(colours.card)
    palette = QPalette(base if colours is DARK else QColor(colours.window), QColor(colours.window))
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for roles, colour in (
        (texts, colours.text),
        ((role.Base, role.ToolTipBase), base.name()),
        ((role.AlternateBase,), blend(base, colours.window, 0.6).name()),
        ((role.PlaceholderText,), colours.faint),
        ((role.Mid,), colours.line),
        ((role.Highlight, role.Accent, role.Link), colours.accent),
        ((role.HighlightedText,), "#ffffff"),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in texts:
        palette.setColor(
            QPalette.ColorGroup.Disabled, each, blend(colours.faint, colours.window, 0.4)
        )
    return palette
