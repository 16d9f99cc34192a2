"""The model at the playhead: its equation, above one page at a time."""

from functools import partial

from PySide6.QtWidgets import QStackedWidget

from gdviz.modelling.runs.step import cut_short
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.view import View
from gdviz.ui.views.model.coefficients import CoefficientsPage
from gdviz.ui.views.model.effects import EffectsPage
from gdviz.ui.views.model.errors import ErrorsPage
from gdviz.ui.views.model.heading import Heading
from gdviz.ui.views.model.judged import Judged, Page
from gdviz.ui.views.model.threshold import ThresholdPage
from gdviz.ui.widgets.basics import column
from gdviz.ui.widgets.page_bar import PageBar

_TITLES = {
    "effects": ("Effects", "Which columns matter, and how"),
    "coefficients": ("Coefficients", "Every term, to sort and search"),
    "errors": ("Errors", "How far off the model is, and where"),
    "classes": ("Threshold", "From probabilities to classes"),
}
_PAGES = dict(zip(_TITLES, (EffectsPage, CoefficientsPage, ErrorsPage, ThresholdPage), strict=True))


class ModelView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._judged = self.derived(Judged, "Judging the model")
        self._pages: dict[str, Page] = {}
        self._stack, self.heading = QStackedWidget(), Heading()
        self.bar = PageBar(_TITLES, lambda name: workspace.display.show(page=name))
        self.setLayout(column(self.heading, self.bar, (self._stack, 1), spacing=4))

    @property
    def page(self) -> Page:
        """The one on show. Each is built when it is first wanted."""
        name = self.bar.page
        if name not in self._pages:
            self._pages[name] = _PAGES[name](self)
            self._stack.addWidget(self._pages[name])
        return self._pages[name]

    def follow(self) -> None:
        self.page.follow()
        if not any(derived.busy for derived in self._derived):
            self.refresh()

    def refresh(self) -> None:
        run, last, judged = self.workspace.runs.fit, self._judged.value, None
        if run:
            at = min(self.workspace.playback.iteration, run.steps.last_iteration)
            same = bool(last and last.run.problem.dataset is run.problem.dataset)
            work = partial(Judged.of, cut_short(run, at))
            judged = self._judged.want((run, run.outcome, at), work, same)
        has_two_classes = run and run.problem.dataset.family.has_threshold
        self.bar.show_page(self.workspace.display.views.page, "" if has_two_classes else "classes")
        self._stack.setCurrentWidget(self.page)
        if judged:
            self.heading.show_equation(judged.equation, judged.model)
        else:
            self.heading.show_equation(self._judged.placeholder)
        self.page.show_model(judged)

    def clear(self) -> None:
        for page in self._pages.values():
            page.show_model(None)
