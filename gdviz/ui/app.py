"""Starts the application."""

import gc
import os
import sys
import traceback
import weakref
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QMessageLogContext, QSettings, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from gdviz.support.errors import GdvizError
from gdviz.ui.state.messages.notice import Notice
from gdviz.ui.theme import theme
from gdviz.ui.window import MainWindow

_NO_DISPLAY = (
    "There is no display to open the window on. Run gdviz on a desktop, or use gdviz fit, which "
    "needs none."
)
NO_PLATFORM = (
    "Qt cannot open a window. Check that the display is reachable and, on Linux, that the "
    "libraries which the README lists are installed. gdviz fit needs neither."
)
_BAD_INPUT = 2


def require_display() -> None:
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        raise GdvizError(_NO_DISPLAY)


def run(path: Path | None) -> int:
    require_display()
    qInstallMessageHandler(_instead_of_aborting)
    app = QApplication(["gdviz"])
    qInstallMessageHandler(None)
    window = open_window(app)
    if path:
        window.opener.open(path)
    # What is alive now lives to the end, and need not slow every collection down.
    gc.freeze()
    status = app.exec()
    if window.workspace.worker.threads_left:
        # Python would wait for that thread, perhaps for minutes.
        QSettings().sync()
        os._exit(status)
    return status


def open_window(app: QApplication) -> MainWindow:
    app.setOrganizationName("gdviz")
    app.setApplicationName("gdviz")
    app.setDesktopFileName("gdviz")
    app.setWindowIcon(QIcon(str(Path(__file__).parents[1] / "data" / "icon.svg")))
    # Each call into Qt gives up the GIL, and by default waits 5 ms to get it back from a worker.
    sys.setswitchinterval(0.0002)
    theme()
    opened = MainWindow()
    # Every thread that starts from now on keeps the hook, and must not keep the table with it.
    window = weakref.proxy(opened)

    def report(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        if isinstance(error, KeyboardInterrupt):
            window.close()
        elif isinstance(error, GdvizError):
            window.workspace.messages.complain(error)
        else:
            details = "".join(traceback.format_exception(error))
            text = f"Something unexpected went wrong ({kind.__name__}: {error}). Your work is kept."
            copy = ("Copy the details", lambda: app.clipboard().setText(details))
            window.workspace.messages.notice.emit(Notice(text, "bad", [copy]))
            window.recovery.keep_copy()

    sys.excepthook = report
    opened.show()
    return opened


def _instead_of_aborting(kind: QtMsgType, _: QMessageLogContext, message: str) -> None:
    fatal = kind == QtMsgType.QtFatalMsg
    print(f"gdviz: {NO_PLATFORM}" if fatal else message, file=sys.stderr, flush=True)
    if fatal:
        os._exit(_BAD_INPUT)
