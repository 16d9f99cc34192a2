"""Scoring a file from the window."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from gdviz.modelling.errors_table import METRIC_NAMES
from gdviz.modelling.model import Model
from gdviz.modelling.scoring import score_file
from gdviz.support.errors import GdvizError
from gdviz.support.files import atomic_write
from gdviz.support.words import counted, figure
from gdviz.tables.options import ReadOptions
from gdviz.ui.actions.rereading import ways_to_read
from gdviz.ui.state.notice import Notice
from gdviz.ui.state.worker import Job
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.file_dialogs import TABLES, ask_open, ask_save


def ask_to_score(window: QWidget, workspace: Workspace, model: Model) -> None:
    table = ask_open(window, "Choose a table to score", f"Tables ({TABLES})")
    out = table and ask_save(
        window, "Save the predictions", f"{table.stem} scored", {".csv": "CSV"}
    )
    if not (table and out):
        return
    inputs = [table, *workspace.project.inputs]

    def work(options: ReadOptions, job: Job) -> str:
        with atomic_write(out, inputs) as stream:
            scored = score_file(model, table, options, job.progress)
            scored.write(stream, job.progress)
        rows = counted(int(np.isfinite(scored.predictions).sum()), "row")
        errors = ", ".join(f"{METRIC_NAMES[k]} {figure(v, 5)}" for k, v in scored.metrics.items())
        return " ".join([f"Scored {rows} into {out.name}{errors and ': '}{errors}.", *scored.notes])

    def score(options: ReadOptions) -> None:
        def failed(error: GdvizError) -> None:
            choices = ways_to_read(window, options, error, score)
            workspace.messages.notice.emit(Notice(str(error), "bad", choices))

        def done(report: str) -> None:
            workspace.messages.notice.emit(Notice(report, "good"))

        workspace.worker.submit(
            "score", "Scoring", partial(work, options), done, failed, output=out
        )

    score(ReadOptions())
