"""`gdviz.report`, and the report of `gdviz fit`. Its parts load on use, and Qt only for a PDF."""

import os
from collections.abc import Sequence
from typing import Any

from gdviz.modelling.api import run_of
from gdviz.modelling.models.model import Model
from gdviz.modelling.runs.run import FitRun
from gdviz.support.errors import needing_qt
from gdviz.support.files import PathLike, require_writable
from gdviz.support.progress import Progress, silent


def report(data: object, path: PathLike, target: str | None = None, **options: Any) -> Model:
    """Fit and validate a model as `gdviz.fit` does, and save a report on it as .html or .pdf."""
    inputs = [data] if isinstance(data, str | os.PathLike) else []
    require_place_for_report(path, inputs)
    return write_report(run_of(data, target, True, options, "gdviz.report"), path, inputs, silent)


def require_place_for_report(path: PathLike, inputs: Sequence[PathLike | None]) -> None:
    from gdviz.export.report import require_report_ending

    require_report_ending(path)
    require_writable(path, inputs)


def write_report(
    run: FitRun, path: PathLike, inputs: Sequence[PathLike], progress: Progress
) -> Model:
    from gdviz.export.report import save_report

    return save_report(run, path, inputs, _pdf, progress)


def _pdf(blocks: list[Any]) -> bytes:
    with needing_qt():
        from gdviz.ui.figures.report_pdf import report_pdf
        from gdviz.ui.guest import application_for_fonts
    application_for_fonts()
    return report_pdf(blocks)
