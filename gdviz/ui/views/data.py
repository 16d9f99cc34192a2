"""How the file was read, each column at a glance, and the rows."""

from contextlib import suppress
from functools import partial
from typing import get_args

import msgspec
import numpy as np
from PySide6.QtCore import Qt

from gdviz.core.arrays import Indices
from gdviz.modelling.data.columns import choose_target
from gdviz.modelling.data.kept_rows import KeptRows, kept_rows
from gdviz.modelling.data.profile import Profile, columns_in_use, has_mean, profile_columns
from gdviz.modelling.display.exploring.rows import row_order
from gdviz.modelling.settings import Settings
from gdviz.support.errors import GdvizError
from gdviz.support.progress import Progress
from gdviz.tables.options import Kind
from gdviz.tables.table import Table
from gdviz.ui.actions.overrides import Overrides
from gdviz.ui.panels.rows.table import RowsTable
from gdviz.ui.panels.settings.edits import EditsRow
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.view import View
from gdviz.ui.widgets.basics import Notes, column, split
from gdviz.ui.widgets.icons import sparkline
from gdviz.ui.widgets.lazy_table import Field, LazyTable, letters_for
from gdviz.ui.widgets.reading_form import ReadingForm


def _profiles(table: Table, settings: Settings, progress: Progress) -> list[Profile]:
    kept = target = None
    with suppress(GdvizError):
        kept = kept_rows(table, settings).mask
        target = choose_target(table, settings)
    return profile_columns(table, target, kept, progress)


def _letters(profiles: list[Profile]) -> int:
    return letters_for(["000", *(text for each in profiles for text in each.quartiles)], 18)


class DataView(View):
    def __init__(self, workspace: Workspace, overrides: Overrides) -> None:
        super().__init__(workspace)
        self._overrides = overrides
        self._profiles = self.derived(list, "Profiling the columns")
        self._edited = self.derived(Table, "Editing the table")
        self._kept = self.derived(KeptRows, "Counting the rows")
        self._order = self.derived(np.ndarray, "Sorting the rows")
        self._table: Table | None = None
        self._leading = workspace.selection.serial, workspace.selection.mask
        """Rows that were selected in a plot come first. Selecting in the table moves none."""
        self.edits = EditsRow(workspace)
        self.reading = ReadingForm()
        self.reading.changed.connect(overrides.read_again)
        self.reading.header.refused.connect(workspace.messages.complain)
        self.notes = Notes("Notes on the table")
        self.columns, self.rows = LazyTable("Columns"), RowsTable(workspace)
        self.rows.selected_elsewhere.connect(self._lead_with_selection)
        workspace.document.settings_changed.connect(self._refresh_if_shown)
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
            self._order.clear()
            self.reading.show_options(table.options, table.decided, table.sheets)
        in_use = table, settings.where, settings.exclude_rows
        kept = self._kept.want(in_use, lambda _: kept_rows(table, settings))
        self.rows.show_table(table, self._sorted(table), kept.mask if kept else None)
        notes = run.problem.notes if run else table.notes
        self.notes.show_notes(notes)
        self.notes.setVisible(bool(notes))
        key = (in_use, settings.target, settings.task)
        profiles = self._profiles.want(key, partial(_profiles, table, settings))
        self._show_columns(table, profiles or [Profile()] * len(table.columns))

    def clear(self) -> None:
        self._table = None
        self.rows.show_table(None, None, None)
        self.columns.fill([], 0)

    def _sorted(self, table: Table) -> Indices | None:
        name, descending = self.workspace.display.views.sort or ("", False)
        name = name if any(column.name == name for column in table.columns) else ""
        serial, first = self._leading
        if not name and first is None:
            self._order.clear()
            return None
        key = name, descending, serial, first is None
        return self._order.want(key, lambda _: row_order(table, name, descending, first), keep=True)

    def _lead_with_selection(self) -> None:
        self._leading = self.workspace.selection.serial, self.workspace.selection.mask
        if self.workspace.selection.count:
            self.rows.scrollToTop()
        self._refresh_if_shown()

    def _show_columns(self, table: Table, profiles: list[Profile]) -> None:
        columns, study = table.columns, self.workspace.document.study
        settings = self.workspace.document.settings
        of_file = study is not None and study.unedited_table(settings) is study.table
        run = self.workspace.runs.fit
        averaged = run is None or has_mean(run.problem.dataset.target)
        used = columns_in_use(run.problem.dataset) if run else set()

        def values(i: int) -> str:
            why = None if columns[i].name in used else columns[i].left_out
            reason = why and f"left out: {why}"
            old = columns[i].old_name and f"{columns[i].old_name} in the file"
            return "; ".join(filter(None, [profiles[i].values, reason, old]))

        def missing(i: int) -> str:
            return "" if profiles[i].missing is None else f"{profiles[i].missing:,}"

        def quartile(which: int, i: int) -> str:
            return profiles[i].quartiles[which]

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
            Field("Missing", missing, 7, True),
            Field(
                "Histogram", lambda _: "", 13, icon=lambda i: sparkline(profiles[i].counts, True)
            ),
            Field(
                "Mean of the target" if averaged else "Link to the classes",
                lambda i: profiles[i].relation,
                22,
                icon=lambda i: sparkline(profiles[i].target_means, False),
            ),
            *(
                Field(title, partial(quartile, which), _letters(profiles), True)
                for which, title in enumerate(("25%", "Median", "75%"))
            ),
            Field("Values", values, 16),
        ]
        self.columns.fill(fields, len(columns))

    def _set_kind(self, table: Table, name: str, kind: str) -> None:
        kinds = tuple((dict(table.options.kinds) | {name: kind}).items())
        self._overrides.read_again(msgspec.structs.replace(table.options, kinds=kinds))
