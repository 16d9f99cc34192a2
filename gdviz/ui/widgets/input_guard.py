"""Keeps a panel's controls from taking what was not meant for them."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QSlider, QWidget

_HISTORY = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)


class InputGuard(QObject):
    """The wheel scrolls the panel unless a control has the focus, and Undo is the window's."""

    def __init__(self, panel: QWidget) -> None:
        super().__init__(panel)
        for kind in (QComboBox, QAbstractSpinBox, QSlider):
            for control in panel.findChildren(kind):
                if control.focusPolicy() == Qt.FocusPolicy.WheelFocus:
                    control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
                control.installEventFilter(self)

    def eventFilter(self, control: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel:
            unwanted = isinstance(control, QWidget) and not control.hasFocus()
        elif event.type() == QEvent.Type.ShortcutOverride:
            unwanted = isinstance(event, QKeyEvent) and any(map(event.matches, _HISTORY))
        else:
            return False
        if unwanted:
            event.ignore()
        return unwanted
