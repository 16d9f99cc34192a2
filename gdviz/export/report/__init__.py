"""A report on a run, as one page that needs nothing else."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from gdviz.export.report.page import html_page
from gdviz.export.reproduce import fit_command
from gdviz.modelling.display.explaining.report import Block, report_of
from gdviz.modelling.models.model import Model
from gdviz.modelling.runs.run import FitRun
from gdviz.modelling.runs.step import reproducing
from gdviz.support.files import CannotWrite, PathLike, atomic_write
from gdviz.support.progress import Progress

REPORT_FORMATS = {".html": "Web page", ".pdf": "PDF document"}

PdfWriter = Callable[[list[Block]], bytes]


def require_report_ending(path: PathLike) -> None:
    if Path(path).suffix.lower() not in REPORT_FORMATS:
        raise CannotWrite(
            f"Cannot write a report to {path}. Use one of {', '.join(REPORT_FORMATS)}."
        )


def save_report(
    run: FitRun,
    path: PathLike,
    inputs: Iterable[PathLike | None],
    as_pdf: PdfWriter,
    progress: Progress,
) -> Model:
    """It never replaces `inputs`. A PDF takes Qt, so the caller brings that."""
    require_report_ending(path)
    table, command = run.problem.dataset.table, ""
    if table.path and not (run.settings.edits or run.settings.generator):
        settings = reproducing(run).changed(target=run.problem.dataset.target.name)
        # The reader has no use for the folder, which may name a person.
        command = fit_command(settings, replace(table, path=None))
    model, blocks = report_of(run, command, progress)
    page = as_pdf(blocks) if Path(path).suffix.lower() == ".pdf" else html_page(blocks).encode()
    with atomic_write(path, inputs) as stream:
        stream.write(page)
    return model
