"""A report's blocks on A4 pages. Any thread may do it, once there is a Qt application."""

from collections.abc import Iterator
from itertools import zip_longest

from PySide6.QtCore import QBuffer, QEventLoop, QMarginsF, QRectF, QSizeF, QUrl
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QFont,
    QImage,
    QPageLayout,
    QPageSize,
    QPainter,
    QPalette,
    QPdfWriter,
    QTextBlockFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextTable,
)
from PySide6.QtSvg import QSvgRenderer

from gdviz.export.report.drawing import Drawing, svg_of
from gdviz.export.report.page import STYLE, as_text, html_body
from gdviz.modelling.display.explaining.chart import Chart
from gdviz.modelling.display.explaining.report import Block, Words

_DPI, _MARGIN_MM, _POINTS = 96, 16, 9
_GAP = 24
_MOST_ROWS_KEPT_TOGETHER = 12


def report_pdf(blocks: list[Block]) -> bytes:
    blocks = [x for x in blocks if not (isinstance(x, Words) and x.style == "folded")]
    # A document's layout starts timers, and Qt warns of that on a thread that never had a loop.
    QEventLoop()
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setResolution(_DPI)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF() + _MARGIN_MM, QPageLayout.Unit.Millimeter)
    page, drawings = QSizeF(writer.width(), writer.height()), list[Drawing]()
    width = (page.width() - _GAP) / 2 - 8

    def cell(chart: Chart | None) -> str:
        # Qt would make pixels of a drawing, so it only keeps the room for one.
        if chart is None:
            return "<td></td>"
        drawings.append(drawing := svg_of(chart))
        size = f'width="{width:.0f}" height="{width * drawing.height / drawing.width:.0f}"'
        caption = f'<p class="remark">{as_text(chart.caption)}</p>'
        return f'<td width="50%"><p><img src="room" {size}></p>{caption}</td>'

    def figures(charts: list[Chart]) -> str:
        pairs = zip_longest(charts[::2], charts[1::2])
        rows = (f"<tr>{cell(left)}{cell(right)}</tr>" for left, right in pairs)
        return "".join(f'<table width="100%" cellpadding="4">{row}</table>' for row in rows)

    document, room = QTextDocument(), QImage(1, 1, QImage.Format.Format_ARGB32)
    room.fill(0)
    document.documentLayout().setPaintDevice(writer)
    document.setDefaultFont(QFont(document.defaultFont().family(), _POINTS))
    document.setDefaultStyleSheet(STYLE)
    document.setHtml(f"<body>{html_body(blocks, figures)}</body>")
    document.addResource(QTextDocument.ResourceType.ImageResource, QUrl("room"), room)
    document.setPageSize(page)
    _keep_together(document)
    with QPainter(writer) as painter:
        for index in range(document.pageCount()):
            if index:
                writer.newPage()
            shown = QRectF(0, index * page.height(), page.width(), page.height())
            _draw_page(painter, document, shown, drawings, width)
    return bytes(buffer.data().data())


def _keep_together(document: QTextDocument) -> None:
    """Starts a new page for any short table that would be split, and takes its heading along."""
    height, layout = document.pageSize().height(), document.documentLayout()
    for table in document.rootFrame().childFrames():
        area, before = (
            layout.frameBoundingRect(table),
            document.findBlock(table.firstPosition() - 1),
        )
        has_heading = before.blockFormat().headingLevel() > 0
        top = (layout.blockBoundingRect(before) if has_heading else area).top()
        is_short = isinstance(table, QTextTable) and table.rows() <= _MOST_ROWS_KEPT_TOGETHER
        if not is_short or top // height == area.bottom() // height:
            continue
        look = before.blockFormat() if has_heading else table.frameFormat()
        look.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
        if isinstance(look, QTextBlockFormat):
            QTextCursor(before).setBlockFormat(look)
        else:
            table.setFrameFormat(look)


def _draw_page(
    painter: QPainter, document: QTextDocument, shown: QRectF, drawings: list[Drawing], width: float
) -> None:
    context = QAbstractTextDocumentLayout.PaintContext()
    # The window's own text may be white.
    context.clip, context.palette = shown, QPalette("white")
    painter.save()
    painter.translate(0, -shown.top())
    painter.setClipRect(shown)
    document.documentLayout().draw(painter, context)
    for drawing, (x, y) in zip(drawings, _rooms(document), strict=True):
        if shown.top() <= y < shown.bottom():
            place = QRectF(x, y, width, width * drawing.height / drawing.width)
            QSvgRenderer(drawing.text.encode()).render(painter, place)
    painter.restore()


def _rooms(document: QTextDocument) -> Iterator[tuple[float, float]]:
    block = document.begin()
    while block.isValid():
        if any(part.format.isImageFormat() for part in block.textFormats()):
            corner = document.documentLayout().blockBoundingRect(block).topLeft()
            yield corner.x(), corner.y() + block.layout().lineAt(0).y()
        block = block.next()
