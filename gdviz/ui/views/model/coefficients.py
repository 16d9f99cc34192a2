"""The coefficients, to sort, search and fold by column."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QLineEdit

from gdviz.modelling.display.explaining.coefficients import Coefficients, Row, Statistic, remarks_on
from gdviz.modelling.display.labels import theta_title
from gdviz.modelling.runs.run import FitRun
from gdviz.ui.bindings import bound_settings, control
from gdviz.ui.panels.penalties import penalty_field
from gdviz.ui.theme import faded, theme
from gdviz.ui.view import View
from gdviz.ui.views.model.judged import Judged, Page
from gdviz.ui.widgets.basics import STRETCH, column, digits_wide, label, named, row
from gdviz.ui.widgets.class_tables import class_field
from gdviz.ui.widgets.lazy_table import Field, LazyTable, letters_for

_LONGEST_TERM = 44
_DIGITS_BESIDE_THE_NUMBERS = 27
_MOST_ROWS_LEFT_OPEN = 40


class CoefficientsPage(Page):
    def __init__(self, view: View) -> None:
        super().__init__()
        self._workspace = view.workspace
        self._found = view.derived(tuple, "Listing the coefficients")
        self._shown: tuple[Judged, Coefficients] | None = None
        self._toggled: set[str] = set()
        """The groups that the user has opened or closed."""
        self._sorted_by, self._descending = "", False
        self.search = named(QLineEdit(clearButtonEnabled=True), "Find a term")
        self.search.setPlaceholderText("Find a term")
        self.search.textChanged.connect(lambda: self._fill())
        self.robust = control("robust_errors", bound_settings(view.workspace, self))
        self.robust.setToolTip("Standard errors that allow the spread to vary by row (HC3).")
        self.table, self.remarks = LazyTable("Coefficients"), label(faint=True, wrap=True)
        header = self.table.horizontalHeader()
        header.setSectionsClickable(True)
        header.setToolTip("Click a title to sort, again to reverse, and once more to group again.")
        header.sectionClicked.connect(self._sort)
        controls = row((self.search, 1), self.robust, STRETCH, spacing=12)
        self.setLayout(column(controls, (self.table, 1), self.remarks))

    def show_model(self, judged: Judged | None) -> None:
        found = judged and judged.derive(self._found, lambda _: Coefficients.of(judged.model))
        if found is not self._shown:
            self._shown = found or None
            self._fill()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fill()

    def _fill(self) -> None:
        if self._shown is None:
            self.table.fill([], 0)
            self.remarks.clear()
            return
        (judged, found), model = self._shown, self._shown[1].model
        statistics = self._fitting(found, theta_title(judged.run))
        orders: dict[str, Callable[[Row], float | str]] = {x.title: x.value for x in statistics}
        orders |= {"Class": lambda x: x.score, "Term": lambda x: x.name.casefold()}
        closed, order = self._closed(found), orders.get(self._sorted_by)
        rows = found.arranged(self.search.text(), order, self._descending, closed)
        fields = (
            [class_field("Class", [x.score for x in rows] or [""])] if model.class_scores else []
        )
        fields.append(self._names(rows, closed))
        fields += [
            Field(x.title, lambda at, x=x: x.text(rows[at]), x.letters, True)  # type: ignore[misc]
            for x in statistics
        ]
        fields = [replace(field, colour=lambda at: _colour(rows[at])) for field in fields]
        self.table.fill([*fields, self._penalties(judged.run, rows)], len(rows))
        titles, header = [field.title for field in fields], self.table.horizontalHeader()
        header.setSortIndicatorShown(order is not None)
        if self._sorted_by in titles:
            way = Qt.SortOrder.DescendingOrder if self._descending else Qt.SortOrder.AscendingOrder
            header.setSortIndicator(titles.index(self._sorted_by), way)
        self.robust.setVisible(model.settings.robust_errors or model.has_standard_errors)
        remarks = remarks_on(model)
        if any(abs(factor - 1) > 1e-6 for factor in model.added_penalty.values()):
            remarks.append("Penalty × puts the added λ on a term's whole effect, however rare.")
        self.remarks.setText(" ".join(remarks) if rows else "No term has that name.")

    def _fitting(self, found: Coefficients, theta: str) -> list[Statistic]:
        """As many as need no scrolling sideways."""
        names = letters_for((f"{x.score}{x.name}" for x in found.rows), _LONGEST_TERM)
        room = self.width() / digits_wide(1) - names - _DIGITS_BESIDE_THE_NUMBERS
        choices = [found.statistics(theta), found.statistics(theta, with_intervals=False)]
        for statistics in choices:
            if sum(max(x.letters, len(x.title) - 2) + 2 for x in statistics) <= room:
                return statistics
        return found.statistics("" if found.model.ratio_name else theta, with_intervals=False)

    def _closed(self, found: Coefficients) -> set[str]:
        if self.search.text().strip():
            return set()
        at_first = (
            {x.group for x in found.rows} if len(found.rows) > _MOST_ROWS_LEFT_OPEN else set()
        )
        return at_first ^ self._toggled

    def _names(self, rows: list[Row], closed: set[str]) -> Field:
        headed = {x.group for x in rows if x.members}

        def name(x: Row) -> str:
            if x.members:
                return f"{'▸' if x.group in closed else '▾'} {x.name}"
            return f"      {x.name}" if x.group in headed else x.name

        def fold(at: int) -> None:
            if rows[at].members:
                self._toggled ^= {rows[at].group}
                top = self.table.verticalScrollBar().value()
                self._fill()
                self.table.setCurrentIndex(self.table.cells.index(at, int(bool(rows[at].score))))
                self.table.verticalScrollBar().setValue(top)

        names = list(map(name, rows))
        return Field(
            "Term", names.__getitem__, letters_for([*names, ""], _LONGEST_TERM), press=fold
        )

    def _penalties(self, run: FitRun, rows: list[Row]) -> Field:
        field = penalty_field(self._workspace, run)

        def edit(at: int, text: str) -> None:
            if field.edit and (parameter := rows[at].parameter) is not None:
                field.edit(parameter, text)

        def text(at: int) -> str:
            return "" if (parameter := rows[at].parameter) is None else field.text(parameter)

        return replace(field, text=text, edit=edit)

    def _sort(self, section: int) -> None:
        """Large numbers come first, but small p-values."""
        field = self.table.cells.fields[section]
        large_first = field.numeric and field.title.rstrip("*") != "p"
        if field.title != self._sorted_by:
            self._sorted_by, self._descending = field.title, large_first
        elif self._descending == large_first:
            self._descending = not large_first
        else:
            self._sorted_by = ""
        self._fill()


def _colour(row: Row) -> QColor | None:
    """Grey for a reference level, and for a term that the lasso has left out."""
    return faded(theme().colours.faint, 0.7) if row.coefficient == 0 else None
