"""Taking the model away, as a file or as text. Only the right model leaves unasked."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QApplication, QWidget

from gdviz.export import FORMATS, export
from gdviz.export.table_file import reading_back, table_csv
from gdviz.modelling.data.columns import default_features, target_column
from gdviz.modelling.data.kept_rows import excluded_positions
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
from gdviz.ui.state.jobs.worker import Job
from gdviz.ui.state.messages.notice import Choice, Notice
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

    def save_report(self) -> None:
        self._with_right_run("Report on", self._report)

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
        if settings.edits or settings.generator:
            origin = "is synthetic" if settings.generator else "has rows that were changed by hand"
            text = f"Nothing was copied. The {what} reads a file, and this table {origin}."
            copy = partial(self._copy_for_saved, what, write, settings)
            choice = f"Save the table as CSV, and copy its {what}…", partial(self.save_table, copy)
            workspace.messages.notice.emit(Notice(text, "warning", [choice]))
            return
        self._to_clipboard(f"the {what}", write(settings, workspace.document.study.table))
        if (data := source.data) and source.path is None:
            text = f"The {what} reads {source.name}, which is not a file yet."
            save = partial(self._save, "Save the table", source.name, lambda: data)
            workspace.messages.notice.emit(Notice(text, "warning", [("Save the table…", save)]))

    def save_trace(self) -> None:
        if run := self._workspace.runs.current:
            self._save("Save the trace", "trace.csv", partial(trace_csv, run))

    def save_table(self, then: Callable[[Path], None] = lambda _: None) -> None:
        """As it is fitted: edited, drawn or generated."""
        study, settings = self._workspace.document.study, self._workspace.document.settings
        assert study
        stem = Path(study.unedited_table(settings).name).stem
        name = f"{stem} edited.csv" if study.unedited_table(settings) is study.table else stem
        self._save("Save the table", name, lambda: table_csv(study.fitted_table(settings)), then)

    def _copy_for_saved(
        self, what: str, write: Callable[[Settings, Table], str], settings: Settings, path: Path
    ) -> None:
        if (study := self._workspace.document.study) is None:
            return
        # What would be guessed from the saved rows need not be what was guessed from these.
        table = study.unedited_table(settings)
        target = target_column(table, settings).name
        features = settings.features or tuple(c.name for c in default_features(table, target))
        plain = settings.changed(target=target, features=features, edits=None, generator=None)
        excluded = excluded_positions(study.fitted_table(settings), settings)
        plain = plain.changed(exclude_rows=tuple((excluded + 1).tolist()))
        saved = Table(path.name, 0, (), path=path, options=reading_back(table))
        self._to_clipboard(f"the {what}, which reads {path.name}", write(plain, saved))

    def _save(
        self,
        title: str,
        name: str,
        contents: Callable[[], bytes],
        then: Callable[[Path], None] = lambda _: None,
    ) -> None:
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

        def done(_: None) -> None:
            workspace.messages.status.emit(f"Saved {path.name}.")
            then(path)

        workspace.worker.submit("export", "Saving", work, done, output=path)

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

    def _report(self, run: FitRun) -> None:
        from gdviz.export.report import REPORT_FORMATS, save_report
        from gdviz.ui.figures.report_pdf import report_pdf

        workspace, stem = self._workspace, f"{run.problem.dataset.target.name} report"
        if (path := ask_save(self._window, "Save a report", stem, REPORT_FORMATS)) is None:
            return
        inputs, saved = workspace.project.inputs, Notice(f"Saved {path.name}.", "good")
        workspace.worker.submit(
            "export",
            "Writing the report",
            lambda job: save_report(run, path, inputs, report_pdf, job.progress),
            lambda _: workspace.messages.notice.emit(saved),
            output=path,
        )

    def _to_clipboard(self, what: str, text: str) -> None:
        QApplication.clipboard().setText(text)
        self._workspace.messages.status.emit(f"Copied {what}.")
