"""Asking for a file, and remembering the last folder and the recent files."""

import json
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from gdviz.ui.widgets.basics import rich

TABLES = "*.csv *.tsv *.txt *.data *.dat *.gz *.xlsx *.parquet *.arff *.sav *.zsav *.dta"

_MOST_RECENT = 10


def ask_open(parent: QWidget, title: str, kinds: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, _folder(), f"{kinds};;All files (*)")
    return _remembered(Path(name)) if name else None


def ask_save(parent: QWidget, title: str, stem: str, kinds: Mapping[str, str]) -> Path | None:
    """`kinds` maps endings to labels. A name without one of them gets that of the chosen kind."""
    filters = {f"{text} (*{ending})": ending for ending, text in kinds.items()}
    safe = "".join(letter if letter.isalnum() or letter in " _-" else "_" for letter in stem[:60])
    name, chosen = QFileDialog.getSaveFileName(
        parent, title, str(Path(_folder(), safe)), ";;".join(filters)
    )
    if not name:
        return None
    path = Path(name)
    if path.suffix.lower() not in kinds:
        path = path.with_name(path.name + filters.get(chosen, next(iter(kinds))))
        # The dialog asked about another name than this one.
        if path.exists() and not _may_replace(parent, path):
            return None
    return _remembered(path)


def _may_replace(parent: QWidget, path: Path) -> bool:
    answer = QMessageBox.question(parent, "Replace the file?", rich(f"Replace {path.name}?"))
    return answer == QMessageBox.StandardButton.Yes


def _folder() -> str:
    return str(QSettings().value("folder", ""))


def _remembered(path: Path) -> Path:
    QSettings().setValue("folder", str(path.parent))
    return path


def recent_files() -> list[Path]:
    return [Path(name) for name in json.loads(str(QSettings().value("recent", "[]")))]


def remember_file(path: Path) -> None:
    names = dict.fromkeys(map(str, [path.absolute(), *recent_files()]))
    QSettings().setValue("recent", json.dumps(list(names)[:_MOST_RECENT]))
