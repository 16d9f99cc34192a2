"""One plot fills its view, by hiding all that stands beside it."""

from collections.abc import Iterator

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QGridLayout, QSplitterHandle, QWidget

from gdviz.ui.plots.panel import FILL_KEY, Panel
from gdviz.ui.state.display import Display

# Qt sets this at each show or hide, so it tells whether a view has since hidden a widget itself.
_SET_BY_VIEW = Qt.WidgetAttribute.WA_WState_ExplicitShowHide


class Filling(QObject):
    def __init__(self, view: QWidget, display: Display) -> None:
        super().__init__(view)
        self._view, self._display = view, display
        self._panel: Panel | None = None
        self._hidden: set[QWidget] = set()
        self._stretches: list[tuple[QGridLayout, list[int], list[int]]] = []
        self._key = QShortcut(QKeySequence(FILL_KEY), view, self._toggle_nearest)
        self._escape = QShortcut(QKeySequence("Esc"), view, lambda: display.show(filled=""))
        self._key.setEnabled(False)
        self._escape.setEnabled(False)

    def toggle(self, panel: Panel) -> None:
        self._display.show(filled="" if panel is self._panel else panel.name)

    def arrange(self) -> None:
        """Call it after the view has shown and hidden whatever it wants."""
        panels, name = self._offered(), self._display.views.filled
        panel = next((each for each in panels if each.name == name), None)
        if panel is not self._panel:
            self._restore()
            self._panel = panel
            if panel:
                panel.show_filling(True)
                self._free_grids(panel)
        self._key.setEnabled(bool(panels))
        self._escape.setEnabled(panel is not None)
        for widget in self._beside(panel) if panel else ():
            if not widget.isHidden():
                widget.hide()
                widget.setAttribute(_SET_BY_VIEW, False)
                self._hidden.add(widget)

    def _offered(self) -> list[Panel]:
        """The plots that the view would show if none filled it."""
        return [
            panel
            for panel in self._view.findChildren(Panel)
            if all(not each.isHidden() or self._hid(each) for each in self._lineage(panel))
        ]

    def _hid(self, widget: QWidget) -> bool:
        return widget in self._hidden and not widget.testAttribute(_SET_BY_VIEW)

    def _lineage(self, widget: QWidget | None) -> Iterator[QWidget]:
        while widget is not None and widget is not self._view:
            yield widget
            widget = widget.parentWidget()

    def _beside(self, panel: Panel) -> Iterator[QWidget]:
        for widget in self._lineage(panel):
            parent = widget.parent()
            for other in parent.children() if parent else ():
                if other is not widget and isinstance(other, QWidget) and _is_part(other):
                    yield other

    def _free_grids(self, panel: Panel) -> None:
        """A grid keeps room for a stretched row, even an empty one."""
        for grid in self._view.findChildren(QGridLayout):
            if any(grid.indexOf(widget) >= 0 for widget in self._lineage(panel)):
                rows = [grid.rowStretch(row) for row in range(grid.rowCount())]
                columns = [grid.columnStretch(column) for column in range(grid.columnCount())]
                self._stretches.append((grid, rows, columns))
                _stretch(grid, [0 for _ in rows], [0 for _ in columns])

    def _restore(self) -> None:
        for widget in filter(self._hid, self._hidden):
            widget.show()
        for stretches in self._stretches:
            _stretch(*stretches)
        self._hidden, self._stretches = set(), []
        if self._panel:
            self._panel.show_filling(False)

    def _toggle_nearest(self) -> None:
        """The plot under the pointer, or else the one with the keyboard, or else the largest."""

        def nearness(panel: Panel) -> tuple[bool, bool, int]:
            return panel.underMouse(), panel.canvas.hasFocus(), panel.width() * panel.height()

        self.toggle(self._panel or max(self._offered(), key=nearness))


def _is_part(widget: QWidget) -> bool:
    return not (widget.isWindow() or isinstance(widget, QSplitterHandle))


def _stretch(grid: QGridLayout, rows: list[int], columns: list[int]) -> None:
    for row, share in enumerate(rows):
        grid.setRowStretch(row, share)
    for column, share in enumerate(columns):
        grid.setColumnStretch(column, share)
