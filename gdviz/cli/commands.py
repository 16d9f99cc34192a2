"""What each command does. Each returns its exit status."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from gdviz.cli.capped import require_enough
from gdviz.cli.surface_report import descent_facts, descent_text
from gdviz.cli.terminal import as_json, progress_bar, show, tell, writing_output
from gdviz.core.expressions.tokens import FormulaError
from gdviz.export import FORMATS, export
from gdviz.modelling.keywords import Choices, from_keywords
from gdviz.modelling.models.fitted import model_of
from gdviz.modelling.models.scored_file import SCORED_FORMATS, write_scored
from gdviz.modelling.models.scoring import Extras, score_file
from gdviz.modelling.models.text.report import fit_facts, fit_text
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.modelling.surface_api import descent_of
from gdviz.reporting import require_place_for_report, write_report
from gdviz.storage.model_file import load_model
from gdviz.support.errors import GdvizError, needing_qt
from gdviz.support.files import require_ending, require_writable
from gdviz.tables.options import ReadOptions
from gdviz.tables.report import inspect_report, inspect_text
from gdviz.tables.table import Table

_NOT_CONVERGED = 3


def window(given: Namespace) -> int:
    if given.file and not os.path.exists(given.file):  # noqa: PTH110
        raise GdvizError(f"{given.file} is neither a file nor a command. See gdviz --help.")
    require_enough(window=True)
    with needing_qt():
        from gdviz.ui.app import run
    return run(given.file)


def fit(given: Namespace) -> int:
    from gdviz.tables.reading import read_table

    settings = _choices(Settings, given).checked()
    if given.out is not None:
        require_writable(given.out, [given.file])
        require_ending(given.out, FORMATS)
    if given.report is not None:
        require_place_for_report(given.report, [given.file])
    with progress_bar() as progress:
        table = read_table(given.file, _choices(ReadOptions, given), progress)
        references = tuple(_column_and_level(table, *pair) for pair in settings.reference)
        settings = settings.changed(reference=references)
        run = Study(table).fit_or_improve(settings, True, progress)
        model = model_of(run, progress)
    # Saved before anything is printed, since a reader of the report may hang up early.
    if given.out is not None and model.outcome != "diverged":
        if Path(given.out).suffix.lower() in FORMATS:
            export(model, given.out)
        else:
            model.save(given.out)
    if given.report is not None and model.outcome != "diverged":
        with progress_bar() as progress:
            write_report(run, given.report, [given.file], progress)
    for path in filter(None, (given.out, given.report)) if model.outcome == "diverged" else ():
        tell(f"The run diverged, so {path} was not written.")
    show(as_json(fit_facts(model)) if given.json else fit_text(model))
    return 0 if model.outcome == "converged" else _NOT_CONVERGED


def _column_and_level(table: Table, name: str, level: str) -> tuple[str, str]:
    """COL=LEVEL was split at its last sign, but a level such as <=50K has one of its own."""
    while "=" in name and table.find(name) is None:
        name, _, start = name.rpartition("=")
        level = f"{start}={level}"
    return name, level


def descend(given: Namespace) -> int:
    try:
        with progress_bar() as progress:
            descent = descent_of(_choices(Settings, given), progress)
    except FormulaError as mistake:
        raise GdvizError(f"At character {mistake.start + 1} of the formula: {mistake}") from mistake
    show(as_json(descent_facts(descent)) if given.json else descent_text(descent))
    return 0 if descent.outcome == "converged" else _NOT_CONVERGED


def inspect(given: Namespace) -> int:
    from gdviz.tables.reading import read_table

    with progress_bar() as progress:
        table = read_table(given.file, _choices(ReadOptions, given), progress)
    show(as_json(inspect_report(table)) if given.json else inspect_text(table))
    return 0


def predict(given: Namespace) -> int:
    model = load_model(given.model)
    if given.out is not None:
        require_writable(given.out, [given.model, given.file])
        require_ending(given.out, SCORED_FORMATS)
    options, extras = _choices(ReadOptions, given), Extras(given.interval, given.contributions)
    with writing_output():
        # A bar would be drawn among rows that go to the same terminal.
        with progress_bar(shown=given.out is not None or not sys.stdout.isatty()) as progress:
            scored = score_file(model, given.file, options, progress, extras)
            if given.out is None:
                scored.write(sys.stdout.buffer)
                sys.stdout.flush()
            else:
                write_scored(scored, given.out, progress=progress)
        for note in filter(None, (*scored.notes, scored.errors)):
            tell(note)
    return 0


def export_model(given: Namespace) -> int:
    model = load_model(given.model)
    export(model, given.out, [given.model])
    if model.caution:
        tell(model.caution)
    return 0


def _choices(kind: type[Choices], given: Namespace) -> Choices:
    values = {name: value for name, value in vars(given).items() if name in kind.__struct_fields__}
    return from_keywords(kind, values)
