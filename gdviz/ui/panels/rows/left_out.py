"""The conditions and the excluded rows, each with its count and the way to take it back."""

from PySide6.QtWidgets import QWidget

from gdviz.modelling.data.kept_rows import KeptRows, kept_rows
from gdviz.support.words import counted, listed
from gdviz.ui.state.jobs.derived import Derived
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import column, label, on_theme
from gdviz.ui.widgets.lazy_table import Field, letters_for
from gdviz.ui.widgets.short_list import ShortList

_MOST_ROWS = 3.5


class LeftOut(QWidget):
    """Absent while every row is kept."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._kept = Derived[KeptRows](workspace.worker, "Counting the rows", self._show)
        self.count, self.list = label(bold=True, wrap=True), ShortList("Conditions on the rows")
        self.setLayout(column(self.count, self.list, spacing=2))
        workspace.document.table_changed.connect(self._kept.clear)
        workspace.document.settings_changed.connect(self._show)
        on_theme(self, self._show)

    def _show(self) -> None:
        study, settings = self._workspace.document.study, self._workspace.document.settings
        where, numbers = settings.where, settings.exclude_rows
        self.setVisible(bool(study and (where or numbers)))
        if study is None or self.isHidden():
            return
        key = where, numbers, settings.edits, settings.generator
        kept = self._kept.want(key, lambda _: kept_rows(study.fitted_table(settings), settings))
        rows = f"not row{'s' * (len(numbers) > 1)} {listed([*map(str, numbers)], 12)}"
        texts = [*where, rows] if numbers else list(where)
        counts = [f"−{n:,}" for n in (*kept.failing, kept.excluded)] if kept else [""] * len(texts)
        self.count.setText(f"{counted(kept.left_out, 'row')} left out" if kept else "Rows left out")
        width = letters_for(counts, 10)
        fields = [
            Field("Keeps", texts.__getitem__),
            Field("", counts.__getitem__, width, True, tip="How many more rows this leaves out"),
            Field("", lambda _: "✕", 1, press=self._remove, tip="Bring these rows back"),
        ]
        self.list.fill(fields, len(texts))
        self.list.show_rows(min(len(texts), _MOST_ROWS))

    def _remove(self, index: int) -> None:
        where, change = self._workspace.document.settings.where, self._workspace.editor.change
        if index < len(where):
            change(where=where[:index] + where[index + 1 :])
        else:
            change(exclude_rows=())
