"""Cross-validated error against λ, the degree, the features or the rows. A click picks one."""

from functools import partial

from PySide6.QtCore import Qt

from gdviz.modelling.display import error_curves
from gdviz.modelling.display.error_curves import ErrorCurves
from gdviz.modelling.edits import generic, same_terms
from gdviz.modelling.runs.run import rounded
from gdviz.modelling.setting import Stage
from gdviz.modelling.settings import Settings
from gdviz.support.words import counted, figure
from gdviz.ui.bindings import bound_views
from gdviz.ui.plots.fit import FitPlot
from gdviz.ui.plots.validation import PathsPlot, ValidationPlot
from gdviz.ui.state.trainer import State
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.view import View
from gdviz.ui.widgets.basics import button, column, label, row, split
from gdviz.ui.widgets.lazy_table import Field, LazyTable

_SEARCHES = {
    "lambda": ("Against λ", error_curves.against_lambda, Stage.SEARCH),
    "degree": ("Against the degree", error_curves.against_degree, Stage.PROBLEM),
    "features": ("Forward selection", error_curves.against_features, Stage.SEARCH),
    "rows": ("Learning curve", error_curves.against_rows, Stage.PROBLEM),
}
"""Each one's label, its work, and the last stage whose settings it depends on."""
_HINT = "Click the plot to choose. 1 SE is the simplest model within a standard error of the best."
_ROWS_HINT = "More rows close the gap between the errors. If both stay high, add better terms."
_IMPROVED_HINT = "Improve chose these terms on these rows, so their errors here may be too low."


class OverfittingView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._found = self.derived(ErrorCurves, "Cross-validating")
        self._search = ""
        self._pool = Settings()
        """Has the features and terms to select from. Applying a choice must not shrink them."""
        labels = {name: text for name, (text, _, _) in _SEARCHES.items()}
        self.search = bound_views(workspace, self).choice("search", "What to vary", labels, 16)
        self.search.setToolTip("What the error is plotted against")
        self.hint = label(faint=True, wrap=True)
        self.best = button(
            "Use the best",
            partial(self._use, "best"),
            "Use the setting with the least validation error",
        )
        self.simplest = button(
            "Use the simplest good one",
            partial(self._use, "simplest_good"),
            "Use the simplest model within a standard error of the best",
        )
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
        if workspace.trainer.state is State.FAILED and (run := workspace.runs.fit):
            settings = generic(run.settings)
        if not _is_selected_from(settings, self._pool):
            self._pool = settings
        if search == "features":
            features, terms = self._pool.features, self._pool.terms
            settings = settings.changed(features=features, terms=terms, penalties=(), lam=None)
        elif search == "lambda":
            settings = settings.changed(**self.workspace.runs.added_weights())
        _, work, stage = _SEARCHES[search]
        last = self._found.value if search == self._search else None
        # The last curves stand in while a point or a slider is dragged, so that nothing jumps.
        similar = last is not None and (search == "degree" or same_terms(last.settings, settings))
        key, self._search = (search, settings.key(stage)), search
        found = self._found.want(key, partial(work, study, settings), keep=similar)
        hint = _ROWS_HINT if search == "rows" else _HINT
        if settings.improvement:
            hint = _IMPROVED_HINT
        self.hint.setText(hint if found else self._found.placeholder)
        self.paths.setVisible(search == "lambda")
        self.order.setVisible(search == "features")
        self._show(found, search)
        self.fit.refresh()

    def follow(self) -> None:
        self.fit.follow()

    def clear(self) -> None:
        self._pool, self.errors.curves, self.paths.curves = Settings(), None, None
        self.fit.forget()

    def _show(self, found: ErrorCurves | None, search: str) -> None:
        now = self._present_value(search)
        self.errors.marks_best = (
            search != "rows" and "auto" not in self.workspace.display.views.hidden
        )
        self.errors.show_curves(found, search, now)
        self.paths.show_curves(found if search == "lambda" else None, search, now)
        for widget in (self.best, self.simplest):
            widget.setVisible(found is not None and self.errors.marks_best)
        if found is None:
            self.order.fill([], 0)
            return
        curve = found.curve
        self.best.setText(f"Best: {self._named(curve.candidates[curve.best])}")
        self.simplest.setText(f"1 SE: {self._named(curve.candidates[curve.simplest_good])}")
        if search == "features":
            errors = found.band(curve.validation, held=True)[0]
            fields = [
                Field(
                    "Term added" if self._pool.terms else "Feature added",
                    found.names.__getitem__,
                    22,
                ),
                Field(f"Validation {found.error_name}", lambda i: figure(errors[i]), numeric=True),
            ]
            self.order.fill(fields, len(found.names))

    def _present_value(self, search: str) -> float | None:
        if (run := self.workspace.runs.fit) is None:
            return None
        problem = run.problem
        # An added λ is ridge, and so no point of a lasso's curve.
        foreign = problem.added and problem.settings.l1_ratio
        values = {"degree": run.settings.degree, "features": problem.dataset.predictors.size}
        return (values | {"lambda": None if foreign else problem.lam}).get(search)

    def _named(self, value: float) -> str:
        search = self.workspace.display.views.search
        if search == "features":
            return counted(int(value), "term" if self._pool.terms else "feature")
        return f"λ = {figure(rounded(value))}" if search == "lambda" else f"degree {value:.0f}"

    def _use(self, choice: str) -> None:
        if found := self._found.value:
            self._pick(found.curve.candidates[getattr(found.curve, choice)])

    def _pick(self, value: float) -> None:
        found, change = self._found.value, self.workspace.editor.change
        if found is None:
            return
        if self._search == "lambda":
            change(lam=rounded(value), **(self.workspace.runs.added_weights() if value else {}))
        elif self._search == "degree":
            change(degree=int(value))
        elif self._search == "features":
            change(**found.dataset.predictors.only(found.names[: int(value)]), after_selection=True)


def _is_selected_from(settings: Settings, pool: Settings) -> bool:
    same_search = settings.improvement == pool.improvement
    same_target = pool.target in (None, settings.target)
    within = set(settings.terms) <= set(pool.terms)
    return settings.after_selection and same_search and same_target and within
