"""The table's name and size, the target, the features and the terms."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSizePolicy, QToolButton, QWidget

from gdviz.modelling.data.columns import default_features, target_column
from gdviz.modelling.data.profile import columns_in_use
from gdviz.modelling.display.terms.changes import TermList
from gdviz.modelling.display.terms.offers import role_of
from gdviz.modelling.edits import with_target_named
from gdviz.support.errors import GdvizError
from gdviz.support.words import counted
from gdviz.tables.table import Column, Table
from gdviz.ui.panels.rows.left_out import LeftOut
from gdviz.ui.panels.settings.edits import EditsRow
from gdviz.ui.panels.terms.menu import FeatureMenu
from gdviz.ui.panels.terms.section import TermsSection
from gdviz.ui.state.trainer import State
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.widgets.basics import boxed, clipped, column, label, named, rich, row, tool
from gdviz.ui.widgets.bound import DropDown
from gdviz.ui.widgets.form import Form, heading
from gdviz.ui.widgets.lazy_table import Field
from gdviz.ui.widgets.short_list import ShortList

_FILL = (
    "Score every row: blank numbers are filled with the training mean and marked, and levels that "
    "training lacks count as average."
)
_FEWEST, _FEW = 3, 8


class DataSection(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._listed: list[Column] = []
        self._chosen: set[str] = set()
        self._used: set[str] = set()
        self._most_rows = _FEW
        self.name, self.rows = label(bold=True), label(faint=True, wrap=True)
        self.name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.notes = tool(
            "", "Show the notes on the table", lambda: workspace.display.show(tab="Data")
        )
        self.edits, self.left_out = EditsRow(workspace), LeftOut(workspace)
        self.fill = named(QCheckBox(), "Fill blanks", _FILL)
        self.fill.clicked.connect(
            lambda on: workspace.editor.change(missing="fill" if on else "drop")
        )
        self.target = DropDown("Target", self._choose_target)
        self.target.setToolTip("The column to predict.")
        self.target.activated.connect(self._confirm_target)
        self.confirm = tool("Keep it", "Keep the guessed target", self._confirm_target)
        self.confirm.setAutoRaise(False)
        self.guess = boxed(
            row((label("A guess. What to predict?", bold=True, wrap=True), 1), self.confirm)
        )
        self.search = named(QLineEdit(placeholderText="Find features"), "Find features")
        self.search.setToolTip("List only the features whose names hold this text.")
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self._show_columns)
        self.features = ShortList("Features")
        self.features.setToolTip("The columns to predict from.")
        self.features.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.features.customContextMenuRequested.connect(self._right_click)
        self.menu: FeatureMenu | None = None
        self.terms = TermsSection(workspace)
        self.all, self.none = self._ticker("All", True), self._ticker("None", False)
        self._finder = boxed(row(self.search, self.all, self.none, spacing=2))
        self.setLayout(
            column(
                row(heading("Data"), (self.name, 1)),
                row((self.rows, 1), self.notes),
                self.edits,
                self.left_out,
                self.fill,
                Form(("Target", self.target)),
                self.guess,
                self._finder,
                self.features,
                self.terms,
                spacing=4,
            )
        )
        workspace.document.table_changed.connect(self.search.clear)
        workspace.throttled.settings_changed.connect(self._show_columns)
        workspace.throttled.judged.connect(self._show_rows)
        workspace.document.settings_changed.connect(self._drop_menu)

    def allow_rows(self, most: int) -> None:
        self._most_rows = most
        self.terms.allow_rows(max(most // 3, 2))
        self._fit_list()

    @property
    def _table(self) -> Table:
        """Before any edits, which change no column's name or kind."""
        document = self._workspace.document
        assert document.study
        return document.study.unedited_table(document.settings)

    def _fit_list(self) -> None:
        """By the table, and not by what a search leaves of it, so that nothing below moves."""
        study = self._workspace.document.study
        count = len(self._table.columns) - 1 if study else 0
        self._finder.setVisible(count > _FEW)
        most = max(self._most_rows - self.terms.rows_taken, _FEWEST)
        # The search takes a row's room, and half a row shows that the list goes on.
        rows = count if count <= min(most + 2, _FEW) else most + 0.5
        self.features.show_rows(max(min(rows, count), 1))

    def _ticker(self, text: str, on: bool) -> QToolButton:
        return tool(
            text,
            f"Use {text.lower()} of the listed features",
            lambda: self._tick([c for c in self._listed if not (on and c.left_out)], on),
        )

    def _show_rows(self) -> None:
        workspace = self._workspace
        if workspace.document.study is None:
            return
        table, run = self._table, workspace.runs.fit
        dataset = run.problem.dataset if run and not workspace.trainer.error else None
        self._used = columns_in_use(dataset) if dataset else set()
        self.features.viewport().update()
        self.name.setText(clipped(table.name, 60))
        self.name.setToolTip(rich(str(table.path or table.name)))
        edits = workspace.document.settings.edits
        rows = table.rows + (len(edits.added) - len(edits.deleted) if edits else 0)
        text = counted(dataset.table.rows if dataset else rows, "row")
        if dataset:
            held = f"\n{dataset.holdout.count:,} held out" if dataset.holdout else ""
            text = f"{dataset.training.count:,} of {text} used{held}"
        blanks = dataset.incomplete if dataset else 0
        self.fill.setText(f"Fill blanks in {counted(blanks, 'row')}" if blanks else "Fill blanks")
        self.rows.setText(text)
        notes = run.problem.notes if run and dataset else table.notes
        self.notes.setText(f"{counted(len(notes), 'note')}")
        self.notes.setToolTip("<br>".join(rich(clipped(note, 300)) for note in notes[:10]))
        self.notes.setVisible(bool(notes))
        filling = workspace.document.settings.missing != "drop"
        failed = workspace.trainer.state is State.FAILED
        self.fill.setVisible(bool(blanks) or failed or filling)

    def _show_columns(self) -> None:
        study, settings = self._workspace.document.study, self._workspace.document.settings
        if study is None:
            return
        table, target, wanted = self._table, self._target_name(), self.search.text().casefold()
        self.guess.setVisible(bool(target) and settings.target is None)
        usable = (column.name for column in default_features(table, target))
        self._chosen = set(usable if settings.features is None else settings.features)
        self.fill.setChecked(settings.missing != "drop")
        self.target.offer({c.name: clipped(c.name, 60) for c in table.columns}, target)
        listed = [c for c in table.columns if c.name != target and wanted in c.name.casefold()]
        self._listed = listed
        field = Field(
            "Feature",
            lambda i: _with_remark(listed[i], self._used),
            colour=lambda i: _ink(listed[i], self._used),
            checked=lambda i: listed[i].name in self._chosen,
            check=lambda i, on: self._tick([listed[i]], on),
        )
        more = Field(
            "",
            lambda _: "⋯",
            letters=1,
            press=lambda i: self._offer_terms(i, self.features.below_button(i)),
            tip="Terms of this column, such as a curve or a product",
        )
        self.features.fill([field, more], len(listed))
        self._fit_list()

    def _right_click(self, at: QPoint) -> None:
        if (row := self.features.rowAt(at.y())) >= 0:
            self._offer_terms(row, self.features.viewport().mapToGlobal(at))

    def _offer_terms(self, row: int, at: QPoint) -> None:
        self._drop_menu()
        subject = self._table, self._listed[row], self._target_name(), self._chosen
        self.menu = FeatureMenu(self, self._workspace, self.terms.typing, *subject)
        self.menu.popup(at)

    def _drop_menu(self) -> None:
        if self.menu:
            self.menu.setEnabled(False)
            self.menu.close()
            self.menu.deleteLater()
        self.menu = None

    def _tick(self, columns: list[Column], on: bool) -> None:
        names = {column.name for column in columns}
        chosen = self._chosen | names if on else self._chosen - names
        in_order = (column.name for column in self._table.columns)
        terms = TermList(self._table, self._workspace.document.settings.terms)
        self._workspace.editor.change(
            features=tuple(name for name in in_order if name in chosen),
            terms=terms.without(terms.standing_for(() if on else names)),
        )

    def _target_name(self) -> str:
        try:
            return target_column(self._table, self._workspace.document.settings).name
        except GdvizError:
            return ""

    def _confirm_target(self) -> None:
        settings = self._workspace.document.settings
        if settings.target is None:
            chosen = with_target_named(settings, self._target_name())
            self._workspace.editor.apply(chosen, "choice of target")

    def _choose_target(self, target: str) -> None:
        features = self._workspace.document.settings.features
        others = tuple(name for name in features or () if name != target)
        self._workspace.editor.change(target=target, features=others or None, task="auto")


def _why_left_out(column: Column, used: set[str]) -> str | None:
    return None if column.name in used or role_of(column) == "date" else column.left_out


def _ink(column: Column, used: set[str]) -> QColor | None:
    return QColor(theme().colours.faint) if _why_left_out(column, used) else None


def _with_remark(column: Column, used: set[str]) -> str:
    remark = "dates" if role_of(column) == "date" else _why_left_out(column, used)
    return f"{column.name} ({remark})" if remark else column.name
