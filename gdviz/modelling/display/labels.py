"""Runs and their parameters, as they are named in legends, tables and files."""

import csv
import io
import itertools
from collections.abc import Sequence

from gdviz.modelling.projects.project import KeptRun
from gdviz.modelling.runs.run import FitRun, Run
from gdviz.modelling.settings import Settings
from gdviz.modelling.surfaces.surface import as_surface
from gdviz.support.words import counted, figure, listed

OUTCOMES = {
    None: "training",
    "converged": "converged",
    "iteration_limit": "hit the limit",
    "diverged": "diverged",
    "stalled": "stalled",
    "stopped": "stopped",
}
_LONGEST_TERMS = 40


def run_name(run: Run) -> str:
    if run.alpha is None:
        return run.solver.label
    changes = "".join(
        f", {figure(alpha)} from step {at:,}" for at, alpha in run.options.alpha_changes
    )
    shrinking = "" if run.options.schedule == "constant" else " and shrinking"
    return f"{run.solver.label}, α {figure(run.alpha)}{shrinking}{changes}"


def in_symbols_of(run: Run | None, text: str) -> str:
    """Our own text or LaTeX about J and θ, which on a surface are f and its variables."""
    if (surface := as_surface(run)) is None:
        return text
    names = ", ".join(surface.parameter_names)
    point = f"({names})" if surface.cost.size > 1 else names
    for theta in ("θ", r"\theta"):
        text = text.replace(f"({theta})", f"({names})").replace(theta, point)
    return text.replace("J", "f")


def theta_title(run: Run) -> str:
    return "θ (scaled)" if isinstance(run, FitRun) and run.problem.scaling != "none" else "θ"


def run_summary(run: Run) -> str:
    cost = ", ".join(run.problem.traits[:2])
    ending = f"{OUTCOMES[run.outcome]} after {counted(run.steps.last_iteration, 'step')}"
    return f"{run_name(run)} ({cost}; {ending})"


def row_traits(settings: Settings) -> tuple[str, ...]:
    """How the rows differ from the file's. A part that does not apply is empty."""
    edits, made = settings.edits, settings.generator
    edited = f"{counted(edits.count, 'row')} {edits.verb}" if edits and edits.count else ""
    if made is None:
        return edited, "", "", "", ""
    noise, rows = f"noise {figure(made.noise)}", counted(made.rows, "row")
    return edited, f"y = {made.function}", noise, rows, f"seed {made.seed}"


def term_traits(settings: Settings) -> tuple[str, ...]:
    """What the model has besides its features. A part that does not apply is empty."""
    terms, limits = settings.terms, [figure(limit) for limit in settings.limits or ()]
    named = f"with {listed(terms)}" if terms else ""
    return (
        named if len(named) <= _LONGEST_TERMS else f"with {counted(len(terms), 'formula')}",
        f"levels under {counted(settings.pool, 'row')} pooled" if settings.pool else "",
        f"limits {' to '.join(limits)}" if limits else "",
    )


def telling_apart(runs: Sequence[KeptRun]) -> list[str]:
    """A short name for each run, of only what differs between them."""
    all_solvers_differ = len({kept.run.solver_name for kept in runs}) == len(runs)
    traits = [
        [
            kept.run.solver.label,
            f"α {figure(kept.run.alpha)}" if kept.run.alpha and not all_solvers_differ else "",
            kept.label,
            *row_traits(kept.run.settings),
            *term_traits(kept.run.settings),
            "log target" if kept.run.settings.log_target else "",
            *kept.run.problem.traits,
        ]
        for kept in runs
    ]
    differing = [len(set(values)) > 1 for values in itertools.zip_longest(*traits)]
    names = [", ".join(filter(None, itertools.compress(each, differing))) for each in traits]
    return [name or kept.run.solver.label for name, kept in zip(names, runs, strict=True)]


def trace_csv(run: Run) -> bytes:
    """A row per recorded iterate, with θ in scaled units."""
    steps, best = run.steps, run.reference.optimum.value
    thetas = [f"theta {name}" for name in run.problem.parameter_names]
    held = run.has_holdout
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    header = ["iteration", "cost", "above_optimum", "seconds", "evaluations"]
    writer.writerow([*header, *(["holdout_error"] if held else []), *thetas])
    for row in steps.table:
        iteration, gap, seconds, evaluations, holdout, *theta = row.tolist()
        counts = [int(iteration), best + gap, gap, seconds, evaluations]
        writer.writerow([*counts, *[holdout] * held, *theta])
    return text.getvalue().encode()
