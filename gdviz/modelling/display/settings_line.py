"""The line under a saved figure, which says what run it shows."""

from collections.abc import Sequence

from gdviz.core.rows.scaling import SCALINGS
from gdviz.modelling.display.labels import run_name, term_traits
from gdviz.modelling.runs.run import Run, as_fit
from gdviz.modelling.settings import Settings
from gdviz.modelling.surfaces.surface import as_surface
from gdviz.support.words import counted, figure


def settings_line(runs: Sequence[Run]) -> str:
    """Of several runs, only what they all share."""
    facts = [_facts(run) for run in runs] or [[]]
    return "  ·  ".join(fact for fact in facts[0] if all(fact in each for each in facts))


def table_line(name: str, settings: Settings) -> str:
    """For a figure of the rows alone."""
    return "  ·  ".join([name, *_rows_left_out(settings)])


def _rows_left_out(settings: Settings) -> list[str]:
    excluded = [f"{counted(len(settings.exclude_rows), 'row')} excluded"]
    return [*(f"where {x}" for x in settings.where), *(excluded if settings.exclude_rows else ())]


def step_counter(iteration: int, last: int, several: bool) -> str:
    """`several` says that the runs on show differ in length."""
    return f"step {iteration:,} of {last:,}{', in the longest run' if several else ''}"


def _facts(run: Run) -> list[str]:
    solver, _, alpha = run_name(run).partition(", α ")
    training = [solver, f"α {alpha}"] if alpha else [solver]
    if "momentum" in run.solver.options:
        training.append(f"β {figure(run.options.momentum)}")
    if "batch_size" in run.solver.options:
        training.append(f"batches of {run.options.batch_size:,}")
    if alpha and run.options.schedule != "constant":
        training.append(f"{run.options.schedule} schedule")
    if surface := as_surface(run):
        return [f"f = {surface.text}", *training]
    fit = as_fit(run)
    assert fit
    problem, dataset = fit.problem, fit.problem.dataset
    rows = counted(dataset.training.count, "row")
    held_out = f", {dataset.holdout.count:,} more held out" if dataset.holdout else ""
    edited = ", edited by hand" if fit.settings.edits and fit.settings.edits.count else ""
    return [
        f"{dataset.table.name} ({rows}{held_out}{edited})",
        *_rows_left_out(fit.settings),
        f"target {dataset.target.label}",
        dataset.family.title,
        *training,
        problem.penalty_text,
        SCALINGS[problem.scaling].label.lower(),
        f"degree {fit.settings.degree}",
        *filter(None, term_traits(fit.settings)),
    ]
