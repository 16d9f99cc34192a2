"""Scoring a file from the window."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from PySide6.QtWidgets import QWidget

from gdviz.modelling.edits import solved_exactly
from gdviz.modelling.models.fitted import model_of
from gdviz.modelling.models.model import Model
from gdviz.modelling.models.scored_file import SCORED_FORMATS, write_scored
from gdviz.modelling.models.scoring import Extras, score_file
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.support.words import counted
from gdviz.tables.options import ReadOptions
from gdviz.ui.actions.rereading import ways_to_read
from gdviz.ui.state.jobs.worker import Job
from gdviz.ui.state.messages.notice import Notice
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.file_dialogs import TABLES, ask_open, ask_save


def ask_to_score(window: QWidget, workspace: Workspace, model: Model, extras: Extras) -> None:
    table = ask_open(window, "Choose a table to score", f"Tables ({TABLES})")
    kinds = {ending: form.label for ending, form in SCORED_FORMATS.items()}
    out = table and ask_save(window, "Save the predictions", f"{table.stem} scored", kinds)
    if table and out:
        can_fill = not workspace.display.opened_model and model.settings.missing != "fill"
        _Scoring(window, workspace, table, out, lambda _: model, extras, can_fill).start()


@dataclass(frozen=True)
class _Scoring:
    window: QWidget
    workspace: Workspace
    table: Path
    out: Path
    model: Callable[[Progress], Model]
    extras: Extras
    can_fill: bool
    options: ReadOptions = field(default_factory=ReadOptions)
    preface: str = ""

    def start(self) -> None:
        workspace, inputs = self.workspace, [self.table, *self.workspace.project.inputs]
        workspace.worker.submit(
            "score",
            "Scoring",
            lambda job: self._work(inputs, job),
            workspace.messages.notice.emit,
            self._failed,
            output=self.out,
        )

    def _work(self, inputs: list[Path | None], job: Job) -> Notice:
        model = self.model(job.progress)
        scored = score_file(model, self.table, self.options, job.progress, self.extras)
        write_scored(scored, self.out, inputs, job.progress)
        scored.unscored.cites_flag = False
        total = scored.unscored.rows
        count = total - scored.unscored.failed
        rows = counted(count, "row") if count == total else f"{count:,} of {total:,} rows"
        said = [self.preface, f"Scored {rows} into {self.out.name}.", *scored.notes, scored.errors]
        text = " ".join(filter(None, said))
        if count == total:
            return Notice(text, "good")
        offer = ("Fill blanks and score again", self._fill_blanks)
        return Notice(text, "warning", [offer] if self.can_fill else [])

    def _failed(self, error: GdvizError) -> None:
        choices = ways_to_read(
            self.window, self.options, error, lambda new: replace(self, options=new).start()
        )
        self.workspace.messages.notice.emit(Notice(str(error), "bad", choices))

    def _fill_blanks(self) -> None:
        """The model must be trained on filled rows too. Its optimum scores the file at once."""
        self.workspace.editor.change(missing="fill")
        study, settings = self.workspace.document.study, self.workspace.document.settings
        assert study is not None

        def refitted(progress: Progress) -> Model:
            return model_of(study.fit(solved_exactly(settings), progress), progress)

        preface = "The model was trained again with blanks filled, so earlier exports differ."
        replace(self, model=refitted, can_fill=False, preface=preface).start()
