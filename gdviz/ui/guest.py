"""The window inside another program, such as a notebook, which must go on as it was."""

import gc
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import shiboken6
from PySide6.QtCore import QEventLoop, Qt
from PySide6.QtWidgets import QApplication

from gdviz.support.errors import GdvizError
from gdviz.ui.app import NO_PLATFORM, open_window, require_display
from gdviz.ui.theme import theme
from gdviz.ui.window import MainWindow

_TRY_QT = """
import os
from PySide6.QtGui import QGuiApplication
from PySide6.QtCore import QtMsgType, qInstallMessageHandler
qInstallMessageHandler(lambda kind, *_: kind == QtMsgType.QtFatalMsg and os._exit(1))
QGuiApplication([])
"""


def application() -> QApplication:
    """The program's own, or else a new one."""
    if threading.current_thread() is not threading.main_thread():
        raise GdvizError("Qt opens windows only on the main thread. Call gdviz.show from there.")
    if (app := QApplication.instance()) is None:
        require_display()
        # Qt ends the process if it cannot reach the display, so another process tries first.
        if subprocess.run([sys.executable, "-c", _TRY_QT], capture_output=True).returncode:
            raise GdvizError(NO_PLATFORM)
        app = QApplication(["gdviz"])
    if not isinstance(app, QApplication):
        raise GdvizError(f"This program's {type(app).__name__} has no widgets. Use a QApplication.")
    return app


def application_for_fonts() -> None:
    """Writing a PDF takes one, but no display."""
    if isinstance(QApplication.instance(), QApplication):
        return
    if QApplication.instance() or threading.current_thread() is not threading.main_thread():
        raise GdvizError("A PDF needs a QApplication from the main thread. Save it as .html.")
    try:
        application()
    except GdvizError:
        QApplication(["gdviz", "-platform", "offscreen"])


def run_until_closed(app: QApplication, fill: Callable[[MainWindow], None]) -> None:
    with ExitStack() as afterwards:
        for restore, value in _shared_state(app):
            afterwards.callback(restore, value)
        # Qt objects must die on this thread.
        afterwards.callback(gc.collect)
        _run(app, fill)


def _run(app: QApplication, fill: Callable[[MainWindow], None]) -> None:
    theme().install()
    window = open_window(app)
    window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    loop = QEventLoop() if app.thread().loopLevel() else app
    window.destroyed.connect(lambda: loop.exit())
    try:
        fill(window)
        loop.exec()
    finally:
        # The program may end the loop with the window open. The copy of any unsaved work stays.
        if shiboken6.isValid(window):
            window.workspace.close()
            shiboken6.delete(window)


def _shared_state(app: QApplication) -> list[tuple[Callable[[Any], object], object]]:
    """What the window changes for the whole process, each with the way to set it back."""
    return [
        (lambda enabled: gc.enable() if enabled else gc.disable(), gc.isenabled()),
        (lambda hook: setattr(sys, "excepthook", hook), sys.excepthook),
        # Python cuts the interval down to whole microseconds.
        (sys.setswitchinterval, sys.getswitchinterval() + 1e-7),
        (app.setOrganizationName, app.organizationName()),
        (app.setApplicationName, app.applicationName()),
        (app.setDesktopFileName, app.desktopFileName()),
        (app.setWindowIcon, app.windowIcon()),
        (app.setFont, app.font()),
        (app.setPalette, app.palette()),
        (app.setStyle, app.style().name()),
    ]
