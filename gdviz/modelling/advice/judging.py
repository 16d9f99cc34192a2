"""All that is said of a run that has ended, in the order in which it can be known."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gdviz.modelling.advice.appraisal import appraise
from gdviz.modelling.advice.remedies import Remedy, model_remedies, remedies, tried_faster
from gdviz.modelling.advice.surface_remedies import surface_remedies
from gdviz.modelling.advice.surface_verdict import surface_verdict
from gdviz.modelling.advice.verdict import explain
from gdviz.modelling.data.columns import suggested_tasks
from gdviz.modelling.edits import edited, generic
from gdviz.modelling.families import FAMILIES
from gdviz.modelling.runs.errors import errors_of_optimum
from gdviz.modelling.runs.run import FitRun, Run
from gdviz.modelling.study import Study
from gdviz.support.progress import Progress
from gdviz.support.words import counted, figure


class Judgement(NamedTuple):
    text: str = ""
    remedies: Sequence[Remedy] = ()
    poor_model: bool = False
    """Whether it finds fault with the model that the run converged to."""


def judgements(study: Study, run: Run, progress: Progress) -> Iterator[Judgement]:
    """Each is fuller than the last."""
    if not isinstance(run, FitRun):
        ending, text = surface_verdict(run)
        yield Judgement(text)
        yield Judgement(text, surface_remedies(run, ending, progress))
        return
    text = explain(run)
    yield Judgement(text)
    found = remedies(study, run, progress)
    if faster := tried_faster(run, progress):
        text += f" α = {figure(faster.alpha)} takes {counted(faster.steps, 'step')}."
    yield Judgement(text, found)
    if run.outcome == "converged":
        appraisal = appraise(run.problem, errors_of_optimum(run.problem, progress))
        text = f"{text} {appraisal.warning or appraisal.summary}"
        reasons, others = _other_families(run)
        cures = [*others, *model_remedies(run, appraisal), *found]
        yield Judgement(" ".join([text, *reasons]), cures, bool(appraisal.warning))
    elif run.outcome == "iteration_limit" and run.reference.optimum.exists:
        appraisal = appraise(run.problem, errors_of_optimum(run.problem, progress))
        if appraisal.faults:
            text = f"{text} At the optimum, the model {appraisal.faults}. {appraisal.summary}"
            yield Judgement(text, [*found, *model_remedies(run, appraisal)])


def _other_families(run: FitRun) -> tuple[list[str], list[Remedy]]:
    """Why each may suit the target better, and the way to it. A task that was chosen stands."""
    dataset, settings = run.problem.dataset, generic(run.settings)
    is_open = settings.task == "auto" and not (settings.improvement or settings.log_target)
    tasks = suggested_tasks(dataset.target) if is_open else {}
    return list(tasks.values()), [
        Remedy(
            f"Use {FAMILIES[task].label}",
            edited(settings, {"task": task, "alpha": "auto"}, dataset),
        )
        for task in tasks
    ]
