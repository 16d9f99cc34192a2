"""Works the real window as a user would. Shared by the tests, benchmarks and screenshots."""

import time
from pathlib import Path

import shiboken6
from PySide6.QtCore import QEvent, QEventLoop, QPoint, QPointF, QSettings, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QToolButton

from gdviz.ui.actions import recovery
from gdviz.ui.theme import theme
from gdviz.ui.widgets.maths.typesetting import typesetter
from gdviz.ui.window import MainWindow

LEFT = Qt.MouseButton.LeftButton


def isolate(folder, patch=setattr):
    """Keep preferences and crash copies away from the real ones."""
    QApplication.setOrganizationName("gdviz")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
    patch(recovery, "folder_of_copies", lambda: Path(folder, "unsaved"))


def until(condition, seconds=120):
    deadline, heartbeat = time.monotonic() + seconds, QTimer(interval=5)
    heartbeat.start()
    while not condition():
        assert time.monotonic() < deadline, "the window never got there"
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    heartbeat.stop()


class Driver:
    def __init__(self, window=None, patch=setattr):
        theme()
        self.window, self._patch = window or MainWindow(), patch
        self.workspace, self.sidebar = self.window.workspace, self.window.sidebar
        self.playback, self.trainer = self.workspace.playback, self.workspace.trainer
        if not QSettings().contains("geometry"):
            # The offscreen platform's screen is smaller.
            self.window.resize(1280, 720)
        self.window.show()
        self.window.activateWindow()
        QTest.qWaitForWindowExposed(self.window)

    @property
    def run(self):
        return self.workspace.runs.current

    def settle(self):
        """Wait for the window, and read what it says."""
        formulas, idle = typesetter().pending, 0

        def is_busy():
            return self.workspace.worker.jobs or self.trainer.busy or formulas

        # One result may ask for the next. A run that plays asks for ever.
        for _ in range(8):
            QApplication.processEvents()
            idle = 0 if is_busy() else idle + 1
            until(lambda: not is_busy())
            if idle == 3:
                break
        self.window.strip.inbox.mark_read()
        return self

    def close(self):
        if shiboken6.isValid(self.window):
            self.workspace.worker.cancel(*self.workspace.worker.writing)
            self.window.discard_and_close()
            self.window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def menu(self, text):
        """Trigger the menu item of this text, whichever menu it is in."""
        (action,) = [
            action
            for action in self.window.findChildren(QAction)
            if action.text().replace("&", "").split("\t")[0] == text and not action.menu()
        ][:1]
        assert action.isEnabled()
        action.trigger()
        return self.settle()

    def answer_with(self, opened="", saved=""):
        """What the system's file dialogs will return."""
        self.titles = []

        def answer(path):
            return lambda parent, title, *_: (self.titles.append(title), (str(path), ""))[1]

        self._patch(QFileDialog, "getOpenFileName", answer(opened))
        self._patch(QFileDialog, "getSaveFileName", answer(saved))
        return self

    def open(self, path):
        return self.answer_with(opened=path).menu("Open…")

    def click(self, widget):
        assert widget.isVisible() and widget.isEnabled()
        QTest.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2))
        return self.settle()

    def train(self):
        self.click(self.sidebar.train)
        return self.click(self.window.transport.buttons["last"])

    def unfold(self):
        """Open the sidebar's folded sections."""
        for button in self.sidebar.findChildren(QToolButton):
            if button.accessibleName().startswith("More "):
                button.click()
        return self.settle()

    def choose(self, box, text):
        assert box.isVisible() and box.findText(text) >= 0
        box.setCurrentIndex(box.findText(text))
        return self.settle()

    def type(self, box, text):
        assert box.isVisible()
        box.selectAll()
        QTest.keyClicks(box, text)
        QTest.keyClick(box, Qt.Key.Key_Return)
        return self.settle()

    def key(self, key):
        QTest.keyClick(self.window.focusWidget() or self.window, key)
        return self.settle()

    def tab(self, name):
        bar = self.window.tabs.tabBar()
        QTest.mouseClick(bar, LEFT, pos=bar.tabRect(self.window.tabs.names.index(name)).center())
        self.settle()
        return self.window.tabs.view(name)

    def press(self, banner, start):
        """Click the banner's button whose text starts so."""
        (button,) = [b for b in banner.buttons if b.isVisible() and b.text().startswith(start)]
        return self.click(button)

    @property
    def question(self):
        (box,) = [box for box in self.window.findChildren(QMessageBox) if box.isVisible()]
        return box

    def reply(self, name):
        self.question.button(getattr(QMessageBox.StandardButton, name)).click()
        return self.settle()

    def discard(self):
        """Answer Discard, if there is unsaved work to be asked about."""
        return self.reply("Discard") if self.workspace.project.unsaved else self

    def edit(self, grid, row, title, text):
        column = [field.title for field in grid.cells.fields].index(title)
        assert grid.cells.setData(grid.cells.index(row, column), text, Qt.ItemDataRole.EditRole)
        return self.settle()

    def tick(self, grid, row):
        cell = grid.visualRect(grid.cells.index(row, 0))
        QTest.mouseClick(grid.viewport(), LEFT, pos=QPoint(cell.left() + 9, cell.center().y()))
        return self.settle()

    def click_plot(self, plot, x, y):
        QTest.mouseClick(plot.canvas.viewport(), LEFT, pos=pixel(plot, x, y))
        return self.settle()

    def drag_plot(self, plot, start, end, keys=Qt.KeyboardModifier.NoModifier):
        """Between two places in a plot's own units."""
        canvas, start, end = plot.canvas.viewport(), pixel(plot, *start), pixel(plot, *end)
        QTest.mousePress(canvas, LEFT, keys, start)
        QTest.mouseMove(canvas, end)
        QTest.mouseRelease(canvas, LEFT, keys, end)
        return self.settle()


def pixel(plot, x, y):
    return plot.canvas.mapFromScene(plot.view.mapViewToScene(QPointF(x, y)))


def says(banner):
    return banner.message.text() if banner.isVisible() else ""
