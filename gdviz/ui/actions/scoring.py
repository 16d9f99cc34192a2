"""Scoring a file from the window."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from gdviz.modelling.models.model import Model
from gdviz.modelling.models.scored_file import SCORED_FORMATS, write_scored
from gdviz.modelling.models.scoring import score_file
from gdviz.support.errors import GdvizError
from gdviz.support.words import counted
from gdviz.tables.options import ReadOptions
from gdviz.ui.actions.rereading import ways_to_read
from gdviz.ui.state.notice import Notice
from gdviz.ui.state.worker import Job
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.file_dialogs import TABLES, ask_open, ask_save


def ask_to_score(window: QWidget, workspace: Workspace, model: Model) -> None:
    table = ask_open(window, "Choose a table to score", f"Tables ({TABLES})")
    kinds = {ending: form.label for ending, form in SCORED_FORMATS.items()}
    out = table and ask_save(window, "Save the predictions", f"{table.stem} scored", kinds)
    if not (table and out):
        return
    inputs, can_train = [table, *workspace.project.inputs], not workspace.display.opened_model

    def work(options: ReadOptions, job: Job) -> Notice:
        scored = score_file(model, table, options, job.progress)
        write_scored(scored, out, inputs, job.progress)
        count, total = int(np.isfinite(scored.predictions).sum()), len(scored.predictions)
        rows = counted(count, "row") if count == total else f"{count:,} of {total:,} rows"
        text = " ".join(
            filter(None, [f"Scored {rows} into {out.name}.", scored.errors, *scored.notes])
        )
        fillable = count < total and can_train and model.settings.missing != "fill"
        offer = [("Fill blanks", partial(workspace.editor.change, missing="fill"))]
        return Notice(text, "good" if count == total else "warning", offer if fillable else [])

    def score(options: ReadOptions) -> None:
        def failed(error: GdvizError) -> None:
            choices = ways_to_read(window, options, error, score)
            workspace.messages.notice.emit(Notice(str(error), "bad", choices))

        done = workspace.messages.notice.emit
        workspace.worker.submit(
            "score", "Scoring", partial(work, options), done, failed, output=out
        )

    score(ReadOptions())
