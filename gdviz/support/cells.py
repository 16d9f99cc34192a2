"""Text in a workbook's cell, where it must never become a formula or markup."""

from typing import Any

from gdviz.support.errors import GdvizError

LONGEST_TEXT = 32_767


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    if len(text) > LONGEST_TEXT:
        raise GdvizError(
            f"The text that begins “{text[:20]}” is longer than the {LONGEST_TEXT:,} characters "
            "that a workbook's cell can hold. Shorten it, or choose another format."
        )
    if text.startswith("<r>"):
        # XlsxWriter would take it for markup of its own, and not escape it.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *filter(None, [style]))
    else:
        sheet.write_string(row, column, text, style)
