"""Runs and their parameters, as they are named in legends, tables and files."""

import csv
import io
import itertools
from collections.abc import Sequence

from gdviz.core.rows.scaling import SCALINGS
from gdviz.modelling.data.dataset import ModelFrame
from gdviz.modelling.projects.project import KeptRun
from gdviz.modelling.runs.run import Run
from gdviz.support.words import counted, figure

OUTCOMES = {
    None: "training",
    "converged": "converged",
    "iteration_limit": "hit the limit",
    "diverged": "diverged",
    "stalled": "stalled",
    "stopped": "stopped",
}

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def run_name(run: Run) -> str:
    if run.alpha is None:
        return run.solver.label
    changes = "".join(
        f", {figure(alpha)} from step {at:,}" for at, alpha in run.options.alpha_changes
    )
    return f"{run.solver.label}, α {figure(run.alpha)}{changes}"


def run_summary(run: Run) -> str:
    cost = f"{SCALINGS[run.problem.scaling].label.lower()}, λ {figure(run.problem.lam)}"
    ending = f"{OUTCOMES[run.outcome]} after {counted(run.steps.last_iteration, 'step')}"
    return f"{run_name(run)} ({cost}; {ending})"


def telling_apart(runs: Sequence[KeptRun]) -> list[str]:
    """A short name for each run, of only what differs between them."""
    all_solvers_differ = len({kept.run.solver_name for kept in runs}) == len(runs)
    traits = [
        [
            kept.run.solver.label,
            f"α {figure(kept.run.alpha)}" if kept.run.alpha and not all_solvers_differ else "",
            SCALINGS[kept.run.problem.scaling].label.lower(),
            f"λ {figure(kept.run.problem.lam)}",
            counted(len(kept.run.problem.factors), "term"),
            kept.label,
        ]
        for kept in runs
    ]
    differing = [len(set(values)) > 1 for values in zip(*traits, strict=True)]
    names = [", ".join(filter(None, itertools.compress(each, differing))) for each in traits]
    return [name or kept.run.solver.label for name, kept in zip(names, runs, strict=True)]


def symbols(frame: ModelFrame) -> list[str]:
    """θ₀, θ₁, …. Without an intercept they start at θ₁."""
    first = 1 - frame.design.intercept
    return [f"θ{j}".translate(_SUBSCRIPTS) for j in range(first, len(frame.term_names) + 1)]


def parameter_labels(frame: ModelFrame) -> list[str]:
    names = zip(symbols(frame), frame.parameter_names, strict=True)
    return [f"{symbol} {name}" for symbol, name in names]


def trace_csv(run: Run) -> bytes:
    """A row per recorded iterate, with θ in scaled units."""
    steps, best = run.steps, run.reference.optimum.value
    thetas = [f"theta {name}" for name in run.problem.dataset.parameter_names]
    held = bool(run.problem.dataset.holdout)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    header = ["iteration", "cost", "above_optimum", "seconds", "evaluations"]
    writer.writerow([*header, *(["holdout_error"] if held else []), *thetas])
    for row in steps.table:
        iteration, gap, seconds, evaluations, holdout, *theta = row.tolist()
        counts = [int(iteration), best + gap, gap, seconds, evaluations]
        writer.writerow([*counts, *[holdout] * held, *theta])
    return text.getvalue().encode()
