"""Cross-validated error against λ, the degree or the number of features. A click picks one."""

from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt

from gdviz.core.arrays import Matrix
from gdviz.core.evaluation.validation import Curve
from gdviz.modelling.runs.run import rounded
from gdviz.modelling.setting import Stage
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.support.progress import Progress
from gdviz.support.words import counted, figure
from gdviz.ui.bindings import bound_views
from gdviz.ui.plots.fit import FitPlot
from gdviz.ui.plots.validation import PathsPlot, ValidationPlot
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.view import View
from gdviz.ui.widgets.basics import button, column, label, row, split
from gdviz.ui.widgets.lazy_table import Field, LazyTable

_SEARCHES = {"lambda": "Against λ", "degree": "Against the degree", "features": "Forward selection"}
_AXES = {"lambda": "λ", "degree": "degree", "features": "number of features"}
_HINT = "Click the plot to choose. 1 SE is the simplest model within a standard error of the best."


class Found(NamedTuple):
    search: str
    curve: Curve
    error: str
    """What the curve is of."""
    slopes: Matrix | None = None
    names: tuple[str, ...] = ()
    """Of the slopes, or of the features in the order in which they entered."""


def _search(search: str, study: Study, settings: Settings, progress: Progress) -> Found:
    dataset = study.dataset(settings, progress)
    error = dataset.family.loss.error_name
    if search == "degree":
        return Found(search, study.degree_search(settings, progress), error)
    if search == "features":
        found = study.feature_search(settings, progress)
        return Found(search, found.curve, error, names=found.order)
    curve, thetas = (
        study.lambda_search(settings, progress),
        study.lambda_path(settings, progress)[1],
    )
    slopes = thetas[:, int(settings.intercept) :]
    return Found(search, curve, error, slopes, dataset.term_names)


class OverfittingView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._found = self.derived(Found, "Cross-validating")
        self._pool: tuple[str, ...] | None = None
        """The features that selection chooses from. Applying its choice must not shrink them."""
        self.search = bound_views(workspace, self).choice(
            "search", "What to vary", _SEARCHES, letters=16
        )
        self.hint = label(faint=True, wrap=True)
        self.best = button("Use the best", partial(self._use, "best"))
        self.simplest = button("Use the simplest good one", partial(self._use, "simplest_good"))
        self.errors, self.paths, self.fit = ValidationPlot(), PathsPlot(), FitPlot(workspace)
        self.order = LazyTable("Features in the order of selection", numbered=True)
        self.order.activated.connect(lambda index: self._pick(index.row() + 1))
        for plot in (self.errors, self.paths):
            plot.picked.connect(self._pick)
        beside = split(
            "searches", Qt.Orientation.Vertical, (self.paths, 1), (self.order, 1), (self.fit, 1)
        )
        plots = split("overfitting", Qt.Orientation.Horizontal, (self.errors, 4), (beside, 3))
        header = row(self.search, (self.hint, 1), self.best, self.simplest)
        self.setLayout(column(header, (plots, 1)))

    def refresh(self) -> None:
        workspace = self.workspace
        study, settings, search = (
            workspace.document.study,
            workspace.document.settings,
            workspace.display.views.search,
        )
        if study is None:
            return
        if not settings.after_selection:
            self._pool = settings.features
        if search == "features":
            settings = settings.changed(features=self._pool, penalties=(), lam=None)
        key = (
            search,
            settings.key(Stage.SEARCH),
            search == "degree" and settings.key(Stage.PROBLEM),
        )
        similar = search == "degree" and getattr(self._found.value, "search", "") == search
        found = self._found.want(key, partial(_search, search, study, settings), keep=similar)
        self.hint.setText(_HINT if found else self._found.placeholder)
        self.paths.setVisible(search == "lambda")
        self.order.setVisible(search == "features")
        self._show(found, search)
        self.fit.refresh()

    def follow(self) -> None:
        self.fit.follow()

    def clear(self) -> None:
        self._pool = None
        self.fit.forget()

    def _show(self, found: Found | None, search: str) -> None:
        error = found.error if found else ""
        self.errors.show_curve(found and found.curve, _AXES[search], error, search == "lambda")
        for widget in (self.best, self.simplest):
            widget.setVisible(found is not None)
        if found is None:
            self.paths.show_paths(np.empty(0), np.empty((0, 0)), ())
            self.order.fill([], 0)
            return
        curve, run = found.curve, self.workspace.runs.fit
        self.best.setText(f"Best: {self._named(curve.candidates[curve.best])}")
        self.simplest.setText(f"1 SE: {self._named(curve.candidates[curve.simplest_good])}")
        self.errors.say(f"{len(curve.validation)} folds. Bands: one standard error.")
        if found.slopes is not None:
            self.paths.show_paths(
                curve.candidates, found.slopes, found.names, curve.candidates[curve.best]
            )
        if search == "features":
            means = curve.validation.mean(axis=0)
            fields = [
                Field("Feature added", found.names.__getitem__, 22),
                Field("Validation error", lambda i: figure(means[i], 5), numeric=True),
            ]
            self.order.fill(fields, len(found.names))
        if run:
            # An added λ has factors of its own, and so is no point of this curve.
            lam = 0.0 if run.problem.added else run.problem.lam
            now = {"lambda": lam, "degree": run.settings.degree}
            for plot in (self.errors, self.paths):
                plot.mark(now.get(search, len(run.problem.dataset.inputs)))

    def _named(self, value: float) -> str:
        search = self.workspace.display.views.search
        if search == "features":
            return counted(int(value), "feature")
        return f"λ = {figure(rounded(value))}" if search == "lambda" else f"degree {value:.0f}"

    def _use(self, choice: str) -> None:
        if found := self._found.value:
            self._pick(found.curve.candidates[getattr(found.curve, choice)])

    def _pick(self, value: float) -> None:
        found, change = self._found.value, self.workspace.editor.change
        if found is None:
            return
        if found.search == "lambda":
            change(lam=rounded(value))
        elif found.search == "degree":
            change(degree=int(value))
        else:
            change(features=found.names[: int(value)], after_selection=True)
