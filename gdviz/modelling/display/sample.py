"""Some of a long table's rows, for views that fit many models which each read every row."""

from dataclasses import replace

from gdviz.core.rows.summary import summarise
from gdviz.core.rows.training_rows import TrainingRows
from gdviz.modelling.data.dataset import Dataset
from gdviz.modelling.runs.problem import Problem
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.progress import Progress, silent

MOST_ROWS, _ROWS_PER_TERM = 100_000, 100


class Sample(Study):
    """A λ pulls as hard on it as on all the rows."""

    def __init__(self, whole: Dataset, rows: int, progress: Progress) -> None:
        super().__init__(whole.table)
        design = whole.design.subset(whole.design.sample_positions(rows))
        training = TrainingRows(design, summarise(design, progress))
        self._dataset = replace(
            whole, design=design, training=training, held_out=None, holdout=None
        )
        self._share = design.count / whole.design.count

    def dataset(self, settings: Settings, progress: Progress = silent) -> Dataset:
        return self._dataset

    def problem(self, settings: Settings, progress: Progress = silent) -> Problem:
        lam = settings.lam if settings.lam in (None, "auto") else settings.lam * self._share
        return super().problem(settings.changed(lam=lam, select=None), progress)


def sample_of(whole: Dataset, progress: Progress, slack: int = 1) -> Sample | None:
    """None for least squares, and unless there are over `slack` times as many rows as it has."""
    rows = max(MOST_ROWS, _ROWS_PER_TERM * len(whole.term_names))
    if whole.family.loss.is_quadratic or whole.training.count <= slack * rows:
        return None
    return Sample(whole, rows, progress)
