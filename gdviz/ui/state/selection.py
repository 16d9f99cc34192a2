"""The rows that are selected, which every plot and the Data table show."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from gdviz.core.arrays import Indices, Mask
from gdviz.modelling.display.exploring.chart import Pick
from gdviz.modelling.display.exploring.exclusion import mask_of
from gdviz.ui.state.document import Document


class Selection(QObject):
    """It is no part of the work: Undo ignores it, and it ends when the rows in use change."""

    changed = Signal()

    def __init__(self, parent: QObject, document: Document) -> None:
        super().__init__(parent)
        self._document = document
        self.picks: tuple[Pick, ...] = ()
        self.mask: Mask | None = None
        """Of the fitted table's rows. None if there is no selection."""
        self.count = 0
        self.serial = 0
        """Different for each selection, to key background work by."""
        self._rows_in_use: object = None
        document.table_changed.connect(self.clear)
        document.settings_changed.connect(self._follow_rows)

    @property
    def positions(self) -> Indices:
        return np.empty(0, np.intp) if self.mask is None else np.flatnonzero(self.mask)

    def select(self, *picks: Pick) -> None:
        """In place of what was selected."""
        rows = self._table_rows() if picks else 0
        # A plot may be a moment behind the table.
        picks = tuple(pick for pick in picks if len(pick.rows) and pick.rows.max() < rows)
        if picks or self.picks:
            self.picks, self.mask = picks, mask_of(picks, rows) if picks else None
            self.count = 0 if self.mask is None else int(np.count_nonzero(self.mask))
            self.serial += 1
            self.changed.emit()

    def add(self, pick: Pick) -> None:
        self.select(*self.picks, pick)

    def clear(self) -> None:
        self.select()

    def _table_rows(self) -> int:
        study, settings = self._document.study, self._document.settings
        added = len(settings.edits.added) - len(settings.edits.deleted) if settings.edits else 0
        return study.unedited_table(settings).rows + added if study else 0

    def _follow_rows(self) -> None:
        settings = self._document.settings
        in_use = settings.where, settings.exclude_rows, settings.edits, settings.generator
        if in_use != self._rows_in_use:
            self._rows_in_use = in_use
            self.clear()
