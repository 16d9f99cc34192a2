"""A plot or a whole view as a figure, in a file or on the clipboard."""

from collections.abc import Sequence

from PySide6.QtWidgets import QApplication, QWidget

from gdviz.modelling.display.settings_line import settings_line, step_counter, table_line
from gdviz.support.errors import GdvizError
from gdviz.support.files import atomic_write
from gdviz.ui.figures.figure import KINDS, Figure, plots_in
from gdviz.ui.plots.panel import Panel
from gdviz.ui.state.jobs.worker import Job
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.file_dialogs import ask_save


def figure_of(workspace: Workspace, panels: Sequence[Panel]) -> Figure:
    runs, playback, document = workspace.runs, workspace.playback, workspace.document
    if document.study and workspace.display.views.tab == "Explore":
        name = document.study.unedited_table(document.settings).name
        return Figure(panels, table_line(name, document.settings))
    current = [runs.current] if runs.current else []
    settings = settings_line(
        runs.played() if workspace.display.views.tab == "Scalings" else current
    )
    lengths = {run.steps.last_iteration for run in runs.played()}
    counter = step_counter(playback.iteration, playback.length(), several=len(lengths) > 1)
    return Figure(panels, settings, counter)


def copy_plot(workspace: Workspace, panel: Panel) -> None:
    QApplication.clipboard().setImage(figure_of(workspace, [panel]).image())
    workspace.messages.status.emit("Copied the plot.")


def save_plot(workspace: Workspace, panel: Panel) -> None:
    _save(workspace, [panel], "Save the plot", panel.title.text())


def save_view(workspace: Workspace, view: QWidget) -> None:
    tab = workspace.display.views.tab
    if panels := plots_in(view):
        _save(workspace, panels, "Save the view as a figure", tab)
    else:
        error = GdvizError(f"The {tab} view shows no plots. Turn to another, such as Descent.")
        workspace.messages.complain(error)


def _save(workspace: Workspace, panels: Sequence[Panel], title: str, stem: str) -> None:
    if workspace.playback.playing:
        # Otherwise the run would play on behind the dialog, and another step would be saved.
        workspace.playback.pause()
    if (path := ask_save(panels[0], title, stem, KINDS)) is None:
        return
    contents = figure_of(workspace, panels).encoded(path.suffix.lower())
    inputs = workspace.project.inputs

    def work(_: Job) -> None:
        with atomic_write(path, inputs) as stream:
            stream.write(contents)

    def done(_: None) -> None:
        workspace.messages.status.emit(f"Saved {path.name}.")

    workspace.worker.submit("export", "Saving", work, done, output=path)
