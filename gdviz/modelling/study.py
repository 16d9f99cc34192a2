"""One table and the work done on it so far, so that changing a setting redoes only what it must."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache, cached

from gdviz.core.arrays import Matrix
from gdviz.core.evaluation.validation import Curve
from gdviz.core.numerics.parallel import reporting_to
from gdviz.modelling.data.dataset import Dataset, model_frame, prepare
from gdviz.modelling.data.edited import blank_table, edited_table
from gdviz.modelling.data.generated import generated_table
from gdviz.modelling.runs import searches
from gdviz.modelling.runs.problem import Problem, build_problem, penalty_factors
from gdviz.modelling.runs.run import FitRun, Run
from gdviz.modelling.runs.separation import with_needed_penalty
from gdviz.modelling.setting import Stage
from gdviz.modelling.settings import Settings
from gdviz.modelling.surfaces.surface import surface_of
from gdviz.support.progress import Progress, silent
from gdviz.support.words import counted, figure, listed
from gdviz.tables.table import Table

Value = TypeVar("Value")
More = TypeVarTuple("More")

_RESULTS_KEPT = {Stage.DATASET: 3, Stage.SEARCH: 12, Stage.PROBLEM: 6}


class Study:
    def __init__(self, table: Table) -> None:
        self.table = table
        """As it was read."""
        # Weak, so that runs on the same edits share one table for as long as any of them lives.
        self._edited = WeakValueDictionary[Hashable, Table]()
        self._results = {stage: LRUCache[Hashable, Any](n) for stage, n in _RESULTS_KEPT.items()}
        self._lock = threading.Lock()

    def unedited_table(self, settings: Settings) -> Table:
        """The table that the settings' edits start from."""
        if settings.edits and settings.edits.drawing:
            return blank_table(settings.edits.drawing)
        return generated_table(settings.generator) if settings.generator else self.table

    def fitted_table(self, settings: Settings) -> Table:
        if (edits := settings.edits) is None:
            return self.unedited_table(settings)
        find = cached(self._edited, lambda: (edits, settings.generator), self._lock)
        return find(lambda: edited_table(self.unedited_table(settings), edits))()

    def run(self, settings: Settings, progress: Progress = silent) -> Run:
        return self.plan(settings, progress).train(progress)

    def plan(self, settings: Settings, progress: Progress = silent) -> Run:
        if settings.formula is not None:
            return Run.plan(surface_of(settings), settings)
        return self.plan_fit(settings, progress)

    def fit(self, settings: Settings, progress: Progress = silent) -> FitRun:
        return self.plan_fit(settings, progress).train(progress)

    def fit_or_improve(
        self, settings: Settings, validate: bool, progress: Progress = silent
    ) -> FitRun:
        """`validate` asks a search for its errors on new rows, which takes further searches."""
        if settings.improve:
            from gdviz.modelling.improving.search import improve

            settings = improve(self.fitted_table(settings), settings, progress, validate=validate)
        return self.fit(settings, progress)

    def plan_fit(self, settings: Settings, progress: Progress = silent) -> FitRun:
        with reporting_to(progress):
            return FitRun.plan(self.problem(settings, progress), settings)

    def problem(self, settings: Settings, progress: Progress = silent) -> Problem:
        with reporting_to(progress):
            return self._once(
                Stage.PROBLEM, settings, lambda: self._build_problem(settings, progress)
            )

    def dataset(self, settings: Settings, progress: Progress = silent) -> Dataset:
        """Before any feature selection."""
        return self._once(
            Stage.DATASET,
            settings,
            lambda: prepare(self.fitted_table(settings), settings, progress),
        )

    def lambda_search(self, settings: Settings, progress: Progress = silent) -> Curve:
        return self._search(searches.search_lambda, settings, progress)

    def lambda_path(
        self, settings: Settings, progress: Progress = silent, most: int | None = None
    ) -> tuple[Matrix, Matrix]:
        return self._search(searches.lambda_path, settings, progress, most)

    def feature_search(
        self, settings: Settings, progress: Progress = silent
    ) -> searches.FeatureSearch:
        return self._search(searches.search_features, settings, progress)

    def degree_search(self, settings: Settings, progress: Progress = silent) -> Curve:
        lam = self.problem(settings, progress).lam
        return self._once(
            Stage.SEARCH,
            settings,
            lambda: searches.search_degree(
                self.dataset(settings, progress), settings, lam, progress
            ),
            lam,
        )

    def _once(
        self, stage: Stage, settings: Settings, make: Callable[[], Value], *more: Hashable
    ) -> Value:
        """Two threads that miss at once both compute, and then share one result."""
        key = (settings.checked().key(stage), *more)
        return cached(self._results[stage], lambda: key, self._lock)(make)()

    def _search(
        self,
        search: Callable[[Dataset, Settings, Progress, *More], Value],
        settings: Settings,
        progress: Progress,
        *more: *More,
    ) -> Value:
        def make() -> Value:
            dataset = self.dataset(settings, progress)
            with dataset.design.blas():
                return search(dataset, settings, progress, *more)

        return self._once(Stage.SEARCH, settings, make, search, more)

    def _build_problem(self, settings: Settings, progress: Progress) -> Problem:
        notes: list[str] = []
        if settings.select:
            everything = self.dataset(settings, progress)
            found = self.feature_search(settings, progress)
            notes += everything.left_out
            notes.append(
                f"Forward selection on {counted(found.rows, 'row')} chose {len(found.chosen)} of "
                f"{counted(everything.predictors.size, 'feature')}, in this order: "
                f"{listed(found.chosen, most=200)}."
            )
            names = everything.term_names
            factors = dict(zip(names, penalty_factors(everything, settings).tolist(), strict=True))
            settings = settings.changed(**everything.predictors.only(found.chosen))
            kept = model_frame(everything.table, settings).term_names if settings.penalties else ()
            settings = settings.changed(
                penalties=tuple((t, factors[t]) for t in kept if factors.get(t, 1) != 1)
            )
        lam = settings.lam or 0.0
        if lam == "auto":
            curve = self.lambda_search(settings, progress)
            lam = float(curve.candidates[curve.best])
            notes.append(f"{len(curve.validation)}-fold cross-validation chose λ = {figure(lam)}.")
        problem = build_problem(self.dataset(settings, progress), settings, lam, notes, progress)
        return problem if settings.lam is not None else with_needed_penalty(problem, progress)
