"""How the file was read, each column at a glance, and the rows."""

import math
from functools import partial
from typing import get_args

import msgspec
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from gdviz.modelling.data.columns import choose_target
from gdviz.modelling.data.edited import changed_rows
from gdviz.modelling.data.profile import Profile, has_mean, profile_columns
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.tables.options import Kind
from gdviz.tables.table import Column, Table
from gdviz.ui.actions.overrides import Overrides
from gdviz.ui.panels.settings.edits import EditsRow
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.view import View
from gdviz.ui.widgets.basics import Notes, column, split
from gdviz.ui.widgets.icons import sparkline
from gdviz.ui.widgets.lazy_table import Field, LazyTable
from gdviz.ui.widgets.reading_form import ReadingForm


def _profiles(table: Table, settings: Settings, progress: Progress) -> list[Profile]:
    try:
        target = choose_target(table, settings)
    except GdvizError:
        target = None
    return profile_columns(table, target, progress)


class DataView(View):
    def __init__(self, workspace: Workspace, overrides: Overrides) -> None:
        super().__init__(workspace)
        self._overrides = overrides
        self._profiles = self.derived(list, "Profiling the columns")
        self._edited = self.derived(Table, "Editing the table")
        self._table: Table | None = None
        self.edits = EditsRow(workspace)
        self.reading = ReadingForm()
        self.reading.changed.connect(overrides.read_again)
        self.reading.header.refused.connect(workspace.messages.complain)
        self.notes = Notes("Notes on the table")
        self.columns, self.rows = LazyTable("Columns"), LazyTable("Rows", numbered=True)
        parts = (self.notes, 1), (self.columns, 4), (self.rows, 4)
        self.setLayout(
            column(self.reading, self.edits, (split("data", Qt.Orientation.Vertical, *parts), 1))
        )

    def refresh(self) -> None:
        study, settings, run = (
            self.workspace.document.study,
            self.workspace.document.settings,
            self.workspace.runs.fit,
        )
        if study is None:
            return
        table, edits = study.unedited_table(settings), settings.edits
        self.reading.setVisible(table is study.table)
        if edits and edits.count:
            edited = self._edited.want((table, edits), lambda _: study.fitted_table(settings))
            if edited is None:
                self.clear()
                return
            table = edited
        if table is not self._table:
            self._table = table
            self.reading.show_options(table.options, table.decided, table.sheets)
            changed = changed_rows(table, edits) if edits else set()
            self.rows.fill([_cells(column, changed) for column in table.columns], table.rows)
        notes = run.problem.notes if run else table.notes
        self.notes.show_notes(notes)
        self.notes.setVisible(bool(notes))
        key = (table, settings.target, settings.task)
        profiles = self._profiles.want(key, partial(_profiles, table, settings))
        self._show_columns(table, profiles or [Profile()] * len(table.columns))

    def clear(self) -> None:
        self._table = None
        self.rows.fill([], 0)
        self.columns.fill([], 0)

    def _show_columns(self, table: Table, profiles: list[Profile]) -> None:
        columns, study = table.columns, self.workspace.document.study
        settings = self.workspace.document.settings
        of_file = study is not None and study.unedited_table(settings) is study.table
        run = self.workspace.runs.fit
        averaged = run is None or has_mean(run.problem.dataset.target)

        def values(i: int) -> str:
            reason = columns[i].left_out and f"left out: {columns[i].left_out}"
            old = columns[i].old_name and f"{columns[i].old_name} in the file"
            return "; ".join(filter(None, [profiles[i].values, reason, old]))

        def rename(i: int, name: str) -> None:
            self._overrides.rename(columns[i].name, name)

        def set_kind(i: int, kind: str) -> None:
            self._set_kind(table, columns[i].name, kind)

        fields = [
            Field(
                "Column ✎" if of_file else "Column",
                lambda i: columns[i].name,
                18,
                edit=rename if of_file else None,
            ),
            Field(
                "Kind ✎" if of_file else "Kind",
                lambda i: columns[i].kind,
                9,
                edit=set_kind if of_file else None,
                options=lambda _: get_args(Kind),
            ),
            Field("Missing", lambda i: f"{columns[i].missing:,}", 7, True),
            Field(
                "Histogram", lambda _: "", 13, icon=lambda i: sparkline(profiles[i].counts, True)
            ),
            Field(
                "Mean of the target" if averaged else "Link to the classes",
                lambda i: profiles[i].relation,
                22,
                icon=lambda i: sparkline(profiles[i].target_means, False),
            ),
            Field("Values", values, 24),
        ]
        self.columns.fill(fields, len(columns))

    def _set_kind(self, table: Table, name: str, kind: str) -> None:
        kinds = tuple((dict(table.options.kinds) | {name: kind}).items())
        self._overrides.read_again(msgspec.structs.replace(table.options, kinds=kinds))


def _cells(column: Column, changed: set[int]) -> Field:
    def text(row: int) -> str:
        if column.texts is not None:
            return column.texts[row] or ""
        if column.kind == "category":
            return column.levels[column.codes[row]] if column.codes[row] >= 0 else ""
        return "" if math.isnan(column.numbers[row]) else f"{column.numbers[row]:.15g}"

    def colour(row: int) -> QColor | None:
        return QColor(theme().colours.warning) if row in changed else None

    letters = 10 if column.texts is None else 18
    return Field(column.name, text, letters, column.kind == "number", colour=colour)
