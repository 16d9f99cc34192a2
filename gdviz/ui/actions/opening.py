"""Every way in: a dialog, a drop, a paste, a recent file, an example or a lesson."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QApplication, QWidget

from gdviz.modelling.data.examples import EXAMPLES
from gdviz.modelling.data.source import Source
from gdviz.modelling.models.model import Model
from gdviz.modelling.settings import Settings
from gdviz.modelling.surfaces.gallery import GALLERY
from gdviz.modelling.table_settings import Drawing
from gdviz.storage.built_in_lessons import LESSONS
from gdviz.storage.model_file import load_model
from gdviz.storage.project_file import ENDING
from gdviz.support.errors import GdvizError
from gdviz.ui.actions.loading import Loader, Request
from gdviz.ui.actions.projects import Projects
from gdviz.ui.state.document import FRESH_SETTINGS, GENERATED_SETTINGS
from gdviz.ui.state.lesson.subjects import drawing_settings, first_views
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.file_dialogs import TABLES, ask_open, remember_file


class Opener:
    def __init__(
        self, window: QWidget, workspace: Workspace, loader: Loader, projects: Projects
    ) -> None:
        self._window, self._workspace = window, workspace
        self._loader, self._projects = loader, projects
        self.new_tables: list[tuple[str, Callable[[], None], str]] = [
            (
                "Draw a Line",
                partial(self.draw, "line"),
                "Click to add points, and see the fit follow.",
            ),
            (
                "Draw Two Classes",
                partial(self.draw, "classes"),
                "Click to add points of each class.",
            ),
            ("Generate Data", self.generate, "Synthetic rows, from a function and noise."),
        ]
        """The ways to begin without a file, with their tooltips."""

    def ask(self) -> None:
        kinds = f"Tables, projects and models ({TABLES} *{ENDING} *.json)"
        if path := ask_open(self._window, "Open", kinds):
            self.open(path)

    def ask_for_model(self) -> None:
        if path := ask_open(self._window, "Open a model", "gdviz models (*.json)"):
            self._open_model(path)

    def open(self, path: Path) -> None:
        if path.suffix.lower() == ".json":
            self._open_model(path)
        elif path.suffix.lower() == ENDING:
            self._projects.open(path)
        else:
            self._loader.load(
                Request(partial(Source.of_file, path), then=partial(remember_file, path))
            )

    def paste(self) -> None:
        self.take(QApplication.clipboard().mimeData())

    def take(self, contents: QMimeData | None) -> None:
        """What was dropped or pasted: a file, or cells."""
        files = (
            [url.toLocalFile() for url in contents.urls() if url.isLocalFile()] if contents else []
        )
        if files:
            self.open(Path(files[0]))
        elif contents and contents.text().strip():
            source = Source("pasted.csv", data=contents.text().encode(errors="replace"))
            self._loader.load(Request(lambda: source, then=self._workspace.project.mark_unsaved))
        else:
            self._workspace.messages.complain(
                GdvizError("There are no cells to paste. Copy some first.")
            )

    def example(self, name: str) -> None:
        example = EXAMPLES[name]
        settings = example.settings.changed(solver=FRESH_SETTINGS.solver)
        credit = partial(self._workspace.messages.status.emit, example.credit)
        self._loader.load(Request(partial(example.source, name), settings=settings, then=credit))

    def draw(self, drawing: Drawing) -> None:
        self._without_a_file("drawing", drawing_settings(drawing))

    def generate(self) -> None:
        self._without_a_file("synthetic", GENERATED_SETTINGS)

    def surface(self, name: str = "bowl") -> None:
        """One of the gallery's. A project on a surface goes on, unless it is a lesson to take."""
        settings, workspace = GALLERY[name].settings, self._workspace
        goes_on = workspace.document.lesson is None or workspace.lesson.being_written
        if goes_on and workspace.document.settings.formula is not None:
            workspace.editor.apply(settings, "change of surface")
        else:
            self._without_a_file("surface", settings)

    def _without_a_file(self, name: str, settings: Settings) -> None:
        """A new project, unless this sets up the next scene of a lesson."""
        workspace = self._workspace
        if workspace.lesson.being_written:
            workspace.author.turn_to(settings)
            return
        source = partial(Source.of_nothing, name)
        request = Request(source, settings=settings, views=first_views(settings))
        self._loader.load(
            request if settings.edits else request._replace(then=workspace.trainer.begin)
        )

    def lesson(self, title: str) -> None:
        self._projects.open_built_in(LESSONS[title])

    def _open_model(self, path: Path) -> None:
        def done(model: Model) -> None:
            remember_file(path)
            self._workspace.display.open_model(path, model)

        self._workspace.worker.submit("model", "Opening", lambda _: load_model(path), done)
