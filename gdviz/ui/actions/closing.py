"""Closing the window while files are still being written."""

from PySide6.QtWidgets import QMessageBox, QWidget

from gdviz.support.words import listed
from gdviz.ui.state.jobs.worker import Worker
from gdviz.ui.widgets.basics import question


def close_once_written(window: QWidget, worker: Worker) -> None:
    """The window stays open if a file fails, so that the reason can be read."""
    kinds, names = QMessageBox.StandardButton, [path.name for path in worker.writing.values()]
    text = f"Still writing {listed(names)}. The window will close when that is done."
    box = question(window, "Closing", text, kinds.Abort | kinds.Cancel)
    box.button(kinds.Abort).setText("Stop and close")
    box.button(kinds.Cancel).setText("Stay open")
    box.setDefaultButton(kinds.Cancel)

    def close_if_written() -> None:
        if not worker.writing:
            box.accept()
            window.close()

    def answered() -> None:
        worker.busy_changed.disconnect(close_if_written)
        worker.write_failed.disconnect(box.reject)
        if box.clickedButton() is box.button(kinds.Abort):
            worker.cancel(*worker.writing)
            window.close()

    worker.busy_changed.connect(close_if_written)
    worker.write_failed.connect(box.reject)
    box.finished.connect(answered)
