"""Controls that mirror one field of a frozen record, such as the settings."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QObject, QSignalBlocker, SignalInstance
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QCheckBox, QComboBox, QMenu, QSizePolicy

from gdviz.ui.widgets.basics import named
from gdviz.ui.widgets.number_box import RangeBox


class DropDown(QComboBox):
    """A drop-down of labelled values, which a long label does not widen."""

    def __init__(self, name: str, chosen: Callable[[Any], Any], letters: int = 8) -> None:
        super().__init__(minimumContentsLength=letters, maxVisibleItems=20)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._options: dict[Any, str] = {}
        self.currentIndexChanged.connect(lambda index: chosen(list(self._options)[index]))

    def offer(self, options: Mapping[Any, str], value: Any) -> None:
        with QSignalBlocker(self):
            if list(options.items()) != list(self._options.items()):
                self._options = dict(options)
                self.clear()
                self.addItems(list(options.values()))
            self.setCurrentIndex(list(options).index(value) if value in options else -1)


class Bound(QObject):
    def __init__(
        self,
        read: Callable[[], Any],
        write: Callable[..., None],
        changed: SignalInstance,
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._read, self._write = read, write
        self._mirrors: list[tuple[str, Callable[[Any], None]]] = []
        changed.connect(self._reflect)

    def choice(
        self, field: str, name: str, options: Mapping[Any, str], letters: int = 8
    ) -> DropDown:
        box = DropDown(name, self._writer(field), letters)
        self._mirror(field, lambda value: box.offer(options, value))
        return box

    def check(self, field: str, text: str) -> QCheckBox:
        box = named(QCheckBox(text), text)
        box.clicked.connect(self._writer(field))
        self._mirror(field, box.setChecked)
        return box

    def number(self, field: str, name: str, low: float, high: float, step: float) -> RangeBox:
        box = RangeBox(name, low, high, step)
        box.entered.connect(self._writer(field))
        self._mirror(field, box.show_number)
        return box

    def toggle(self, menu: QMenu, field: str, text: str) -> QAction:
        action = menu.addAction(text)
        action.setCheckable(True)
        action.triggered.connect(self._writer(field))
        self._mirror(field, action.setChecked)
        return action

    def radios(self, menu: QMenu, field: str, options: Mapping[Any, str]) -> None:
        group = QActionGroup(menu)
        actions = {value: group.addAction(text) for value, text in options.items()}
        for value, action in actions.items():
            action.setCheckable(True)
            action.triggered.connect(lambda _=False, value=value: self._write(**{field: value}))
        menu.addActions(group.actions())
        menu.addSeparator()
        self._mirror(field, lambda value: actions[value].setChecked(True))

    def _writer(self, field: str) -> Callable[[Any], None]:
        return lambda value: self._write(**{field: value})

    def _mirror(self, field: str, show: Callable[[Any], None]) -> None:
        self._mirrors.append((field, show))
        show(getattr(self._read(), field))

    def _reflect(self) -> None:
        for field, show in self._mirrors:
            show(getattr(self._read(), field))
