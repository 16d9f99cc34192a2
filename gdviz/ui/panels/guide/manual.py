"""The project's docs, in a window of their own. Nothing is fetched."""

import re
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QResizeEvent,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QLineEdit, QListWidget, QTextBrowser, QWidget

import gdviz
from gdviz.ui.widgets.basics import column, digits_wide, named, on_theme, row, tool

# A wheel holds them inside the package, and a checkout beside it.
_PACKAGE = Path(gdviz.__file__).resolve().parent
ROOT = _PACKAGE / "manual" if (_PACKAGE / "manual").is_dir() else _PACKAGE.parent
_FIRST = ROOT / "docs" / "manual.md"


def anchor(heading: str) -> str:
    """As GitHub makes it."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


class Page(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Page")
        self.path = _FIRST

    def open(self, path: Path, heading: str = "") -> None:
        self.path = path
        self.setMarkdown(path.read_text(encoding="utf-8"))
        self.document().setDocumentMargin(18)
        self._space_out()
        self._fit_pictures()
        for block in self.blocks():
            if block.blockFormat().headingLevel() and anchor(block.text()) == heading:
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(int(top))

    def blocks(self) -> Iterator[QTextBlock]:
        block = self.document().begin()
        while block.isValid():
            yield block
            block = block.next()

    def target(self, link: QUrl) -> Path:
        return (self.path.parent / link.path()).resolve() if link.path() else self.path

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        link = QUrl(name)
        return QImage(self.target(link)) if link.isRelative() else QImage()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_pictures()

    def _space_out(self) -> None:
        for block in self.blocks():
            if (form := block.blockFormat()).headingLevel():
                form.setTopMargin(18)
                form.setBottomMargin(6)
                QTextCursor(block).setBlockFormat(form)
        for frame in self.document().rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                table = frame.format()
                table.setBorder(1)
                table.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
                table.setBorderCollapse(False)
                table.setCellSpacing(-1)
                table.setBorderBrush(self.palette().mid())
                table.setCellPadding(5)
                frame.setFormat(table)

    def _fit_pictures(self) -> None:
        document, cursor = self.document(), QTextCursor()
        while not (cursor := document.find("\ufffc", cursor)).isNull():
            picture = cursor.charFormat().toImageFormat()
            image = document.resource(QTextDocument.ResourceType.ImageResource, picture.name())
            picture.setWidth(min(image.width(), self.width() - 70))
            cursor.setCharFormat(picture)


class Manual(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window, windowTitle="gdviz manual")
        self._paths = [_FIRST, *sorted(set(_FIRST.parent.glob("*.md")) - {_FIRST})]
        self._visited: list[tuple[Path, int]] = []
        self.page, self.contents = Page(), named(QListWidget(), "Pages", "The manual's pages")
        for path in self._paths:
            self.contents.addItem(path.read_text(encoding="utf-8").partition("\n")[0].strip("# "))
        self.back = tool("◀ Back", "Go back to the last page", self._go_back)
        self.search = named(QLineEdit(placeholderText="Find"), "Find", "Enter finds the next.")
        self.setLayout(
            row(column(row(self.back, self.search), self.contents), (self.page, 1), margin=8)
        )
        self.contents.currentRowChanged.connect(lambda index: self._visit(self._paths[index]))
        self.page.anchorClicked.connect(self._follow)
        self.search.returnPressed.connect(self._find)
        self.resize(self.screen().availableSize().boundedTo(QSize(1100, 820)) * 0.92)
        on_theme(self, self._restyle)

    def _restyle(self) -> None:
        self.contents.setFixedWidth(digits_wide(28))
        self._open(self.page.path)

    def _follow(self, link: QUrl) -> None:
        if link.scheme() == "https":
            QDesktopServices.openUrl(link)
        elif (path := self.page.target(link)).is_file():
            self._visit(path, link.fragment())

    def _visit(self, path: Path, heading: str = "") -> None:
        self._visited.append((self.page.path, self.page.verticalScrollBar().value()))
        self._open(path, heading)

    def _go_back(self) -> None:
        path, scrolled = self._visited.pop()
        self._open(path)
        self.page.verticalScrollBar().setValue(scrolled)

    def _open(self, path: Path, heading: str = "") -> None:
        self.page.open(path, heading)
        self.back.setEnabled(bool(self._visited))
        with QSignalBlocker(self.contents):
            self.contents.setCurrentRow(self._paths.index(path) if path in self._paths else -1)

    def _find(self) -> None:
        """Further down this page, or else in the next page that has it."""
        text, after = self.search.text(), self.contents.currentRow() + 1
        if not text or self.page.find(text):
            return
        for path in self._paths[after:] + self._paths[:after]:
            if text.casefold() in path.read_text(encoding="utf-8").casefold():
                self._visit(path)
                self.page.find(text)
                return


def show_manual(window: QWidget) -> None:
    manual = window.findChild(Manual) or Manual(window)
    manual.show()
    manual.activateWindow()
