"""Taking the model away, as a file or as text. Only the right model leaves unasked."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QApplication, QWidget

from gdviz.export import FORMATS, export
from gdviz.modelling.display.labels import run_summary, trace_csv
from gdviz.modelling.edits import solved_exactly
from gdviz.modelling.models.fitted import model_of
from gdviz.modelling.models.model import Model
from gdviz.modelling.runs.run import FitRun, as_fit
from gdviz.modelling.runs.step import reproducing
from gdviz.modelling.settings import Settings
from gdviz.support.files import atomic_write
from gdviz.support.progress import Progress
from gdviz.tables.table import Table
from gdviz.ui.state.notice import Choice, Notice
from gdviz.ui.state.worker import Job
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.file_dialogs import ask_save


class _Subject(NamedTuple):
    name: str
    target: str
    model: Callable[[Progress], Model]


class Exporter:
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window, self._workspace = window, workspace

    def export(self) -> None:
        self._with_right_model("Export", self._export)

    def copy(self, what: str, write: Callable[[Model], str]) -> None:
        def copy_from(subject: _Subject) -> None:
            self._workspace.worker.submit(
                "clipboard",
                "Copying",
                lambda job: write(subject.model(job.progress)),
                partial(self._to_clipboard, f"the {what} of {subject.name}"),
            )

        self._with_right_model("Copy", copy_from)

    def copy_recipe(self, what: str, write: Callable[[Settings, Table], str]) -> None:
        workspace = self._workspace
        source, run = workspace.document.source, workspace.trainer.result
        assert source and workspace.document.study
        settings = reproducing(run) if run else workspace.document.settings
        self._to_clipboard(f"the {what}", write(settings, workspace.document.study.table))
        if (data := source.data) and source.path is None:
            text = f"The {what} reads {source.name}, which is not a file yet."
            save = partial(self._save, "Save the table", source.name, lambda: data)
            workspace.messages.notice.emit(Notice(text, "warning", [("Save the table…", save)]))

    def save_trace(self) -> None:
        if run := self._workspace.runs.current:
            self._save("Save the trace", "trace.csv", partial(trace_csv, run))

    def _save(self, title: str, name: str, contents: Callable[[], bytes]) -> None:
        workspace = self._workspace
        path, inputs = (
            ask_save(self._window, title, Path(name).stem, {".csv": "CSV"}),
            workspace.project.inputs,
        )
        if path is None:
            return

        def work(_: Job) -> None:
            with atomic_write(path, inputs) as stream:
                stream.write(contents())

        workspace.worker.submit(
            "export",
            "Saving",
            work,
            lambda _: workspace.messages.status.emit(f"Saved {path.name}."),
            output=path,
        )

    def _with_right_model(self, verb: str, then: Callable[[_Subject], None]) -> None:
        def of_run(run: FitRun) -> None:
            then(
                _Subject(run_summary(run), run.problem.dataset.target.name, partial(model_of, run))
            )

        if opened := self._workspace.display.opened_model:
            path, model = opened
            then(_Subject(path.name, model.target, lambda _: model))
        else:
            self._with_right_run(verb, of_run)

    def _with_right_run(self, verb: str, then: Callable[[FitRun], None]) -> None:
        workspace = self._workspace
        trainer, run = workspace.trainer, as_fit(workspace.trainer.result)
        if run and run.outcome == "converged":
            then(run)
            return
        if trainer.error or workspace.runs.fit is None:
            workspace.messages.notice.emit(Notice(f"There is no model yet. {trainer.error}", "bad"))
            return
        choices: list[Choice] = []
        if workspace.runs.fit.reference.optimum.exists:
            choices.append((f"{verb} the exact optimum", partial(self._solve_exactly, then)))
        if run is None:
            text = "Training has not ended." if trainer.trained else "Nothing is trained yet."
        elif run.outcome == "diverged":
            text = "This run diverged, so its model cannot be used."
        else:
            text = f"This run is not at the optimum: {run_summary(run)}."
            choices.append((f"{verb} this run", partial(then, run)))
        workspace.messages.notice.emit(Notice(text, "warning", choices))

    def _solve_exactly(self, then: Callable[[FitRun], None]) -> None:
        study, settings = self._workspace.document.study, self._workspace.document.settings
        assert study is not None
        exact = solved_exactly(settings)
        self._workspace.worker.submit(
            "exact", "Solving exactly", lambda job: study.fit(exact, job.progress), then
        )

    def _export(self, subject: _Subject) -> None:
        workspace, inputs = self._workspace, self._workspace.project.inputs
        kinds = {ending: form.label for ending, form in FORMATS.items()}
        path = ask_save(self._window, f"Export {subject.name}", f"{subject.target} model", kinds)
        if path is None:
            return
        workspace.worker.submit(
            "export",
            "Exporting",
            lambda job: export(subject.model(job.progress), path, inputs),
            lambda _: workspace.messages.notice.emit(
                Notice(f"Exported {path.name}: {subject.name}.", "good")
            ),
            output=path,
        )

    def _to_clipboard(self, what: str, text: str) -> None:
        QApplication.clipboard().setText(text)
        self._workspace.messages.status.emit(f"Copied {what}.")
