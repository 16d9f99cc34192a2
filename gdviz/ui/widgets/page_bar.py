"""The pages within a tab."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QTabBar


class PageBar(QTabBar):
    def __init__(self, pages: Mapping[str, tuple[str, str]], turned: Callable[[str], None]) -> None:
        """`pages` has the title and the tooltip of each, by its name."""
        super().__init__(documentMode=True, expanding=False, drawBase=False)
        self.setAccessibleName("Pages")
        self.setUsesScrollButtons(False)
        self._names = list(pages)
        for title, tip in pages.values():
            self.setTabToolTip(self.addTab(title), tip)
        self.currentChanged.connect(lambda at: turned(self._names[at]))

    @property
    def page(self) -> str:
        return self._names[self.currentIndex()]

    def show_page(self, name: str, absent: str = "") -> None:
        """The first stands in for one that is absent."""
        with QSignalBlocker(self):
            for at, each in enumerate(self._names):
                self.setTabVisible(at, each != absent)
            self.setCurrentIndex(0 if name == absent else self._names.index(name))
