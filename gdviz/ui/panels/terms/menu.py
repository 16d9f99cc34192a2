"""A feature's menu: the terms that suit it and, for a category, how its levels are treated."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from PySide6.QtWidgets import QMenu, QWidget

from gdviz.modelling.display.terms import offers
from gdviz.modelling.display.terms.changes import TermList
from gdviz.modelling.display.terms.offers import Offer, Pairing
from gdviz.support.words import counted
from gdviz.tables.table import Column, Table
from gdviz.ui.panels.terms.box import TermBox
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import clipped, literal

_MOST_LISTED = 24


class FeatureMenu(QMenu):
    """It is made for the settings of the moment, and must go when they change."""

    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        box: TermBox,
        table: Table,
        column: Column,
        target: str,
        features: Collection[str],
    ) -> None:
        super().__init__(parent)
        self._change, self._settings = workspace.editor.change, workspace.document.settings
        self._box, self._column = box, column
        self._terms = TermList(table, self._settings.terms)
        name, is_feature = column.name, column.name in features
        others = tuple(c.name for c in table.columns if c.name in features and c.name != name)
        if offers.role_of(column) == "date":
            both = tuple(c.name for c in table.columns if c.name in features or c.name == name)
            trend = partial(self._change, features=others if is_feature else both)
            _add(self, "The Trend", trend, is_feature, beside="per day")
        for offer in offers.single_terms(column):
            self._offer(self, offer, beside=offer.formula)
        if cut_off := offers.cut_off(column):
            _add(self, "A Cut-Off…", partial(box.begin, *cut_off))
        for pairing in offers.pairings(table, column, target, features):
            self._pair(pairing)
        self.addSeparator()
        if column.kind == "category":
            counts = offers.level_counts(column)
            self._references(counts)
            self._pools(counts.values())
        _add(self, "Another Term…", box.begin)
        if reading := self._terms.reading(name):
            leave = partial(self._change, features=others, terms=self._terms.without(reading))
            _add(self, f"Leave It Out, With {counted(len(reading), 'Term')}", leave)

    def _offer(self, menu: QMenu, offer: Offer, beside: str = "") -> None:
        def toggle() -> None:
            self._change(terms=self._terms.toggled(offer.formula))

        used = bool(self._terms.terms and self._terms.find(offer.formula))
        _add(menu, offer.label, toggle, used, beside)

    def _pair(self, pairing: Pairing) -> None:
        menu = self.addMenu(pairing.label)
        for offer in pairing.offers[:_MOST_LISTED]:
            self._offer(menu, offer)
        if len(pairing.offers) > _MOST_LISTED:
            _add(menu, "Another Column…", partial(self._box.begin, pairing.beginning))

    def _references(self, counts: dict[str, int]) -> None:
        name, chosen = self._column.name, dict(self._settings.reference)
        present, menu = chosen.pop(name, None), self.addMenu("Reference Level")
        first = partial(self._change, reference=tuple(chosen.items()))
        _add(menu, "The First", first, present is None)
        menu.addSeparator()
        # Of very many, the commonest, which make the best references.
        listed = {*list(counts)[:_MOST_LISTED], present}
        for level in (level for level in self._column.levels if level in listed):
            choose = partial(self._change, reference=(*chosen.items(), (name, level)))
            _add(menu, level, choose, level == present, counted(counts[level], "row"))

    def _pools(self, counts: Collection[int]) -> None:
        sizes, present = offers.poolings(counts), self._settings.pool
        if present:
            sizes[present] = sum(count < present for count in counts)
        if not sizes:
            return
        menu = self.addMenu("Pool Rare Levels, in Every Category")
        _add(menu, "None", partial(self._change, pool=0), not present)
        for size, rare in sorted(sizes.items()):
            pool, here = partial(self._change, pool=size), f"{counted(rare, 'level')} here"
            _add(menu, f"With Under {counted(size, 'Row')}", pool, size == present, here)


def _add(
    menu: QMenu, text: str, act: Callable[[], Any], ticked: bool | None = None, beside: str = ""
) -> None:
    parts = (literal(clipped(" ".join(part.split()))) for part in (text, beside) if part)
    action = menu.addAction("\t".join(parts))
    action.setCheckable(ticked is not None)
    action.setChecked(bool(ticked))
    action.triggered.connect(lambda: act())
