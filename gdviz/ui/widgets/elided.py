"""Text in a fixed number of lines, so that whatever it says moves nothing else."""

from bisect import bisect_left

from PySide6.QtCore import QEvent, QRect, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget


class ElidedLabel(QWidget):
    """What does not fit is drawn as an ellipsis. A QLabel would lay out again at each new text."""

    resized = Signal()

    def __init__(self, lines: int, centred: bool = False) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.lines = lines
        self._alignment = Qt.AlignmentFlag.AlignCenter if centred else Qt.AlignmentFlag.AlignVCenter

    def text(self) -> str:
        return self.accessibleName()

    def setText(self, text: str) -> None:
        if text != self.text():
            self.setAccessibleName(text)
            self.update()

    def fits(self, text: str, width: int) -> bool:
        metrics = self.fontMetrics()
        needed = metrics.boundingRect(QRect(0, 0, width, 0), Qt.TextFlag.TextWordWrap, _bound(text))
        return needed.height() <= self.sizeHint().height() and needed.width() <= width

    def sizeHint(self) -> QSize:
        return QSize(0, self.lines * self.fontMetrics().lineSpacing() + 2)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self.resized.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        text, width = self.text(), self.width()
        if not self.fits(text, width):
            over = bisect_left(
                range(len(text)), True, key=lambda end: not self.fits(f"{text[:end]}…", width)
            )
            text = f"{text[: max(over - 1, 0)]}…"
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self._alignment | Qt.TextFlag.TextWordWrap, _bound(text))


def _bound(text: str) -> str:
    """No line may break within α = 2."""
    return text.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
