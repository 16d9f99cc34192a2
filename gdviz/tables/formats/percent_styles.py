"""Which columns of an .xlsx sheet are shown as percentages. fastexcel gives no formats."""

import re
from collections import Counter
from xml.etree import ElementTree
from zipfile import ZipFile

_BUILT_IN_PERCENT_FORMATS = ("9", "10")
# A quoted or escaped % is only a letter, and does not multiply by 100.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_CELL_START = rb'<c r="([A-Z]{1,3})\d+"'
_VALUE = rb"[^>/]*>(?:<f[^>]*/>|<f[^<]*</f>)?(?:<v>[^<]|<is>)"


def percent_cells(archive: ZipFile, sheet: str) -> Counter[int] | None:
    """How many numbers each column shows as percentages. None if that is unknown.

    Columns are counted from the first that has a value, as fastexcel counts them.
    """
    try:
        styles = _percent_styles(ElementTree.fromstring(archive.read("xl/styles.xml")))
        if not styles:
            return Counter()
        xml = archive.read(_sheet_part(archive, sheet))
    except (KeyError, ElementTree.ParseError):
        return None
    # Some writers leave out the cells' addresses, or order the attributes in another way.
    if b'<c r="' not in xml:
        return None
    styled = b"|".join(b"%d" % style for style in styles)
    percentage = _CELL_START + rb'(?![^>]* t="[^n])[^>]* s="(?:%s)"' % styled + _VALUE
    filled = set(re.findall(_CELL_START + _VALUE, xml))
    first = min(map(column_number, filled), default=1)
    counts = Counter(re.findall(percentage, xml))
    return Counter({column_number(letters) - first: count for letters, count in counts.items()})


def column_number(letters: bytes) -> int:
    """1 for A, 27 for AA."""
    return int(sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))))


def _percent_styles(styles: ElementTree.Element) -> list[int]:
    formats = set(_BUILT_IN_PERCENT_FORMATS) | {
        custom.attrib["numFmtId"]
        for custom in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in _LITERAL.sub("", custom.attrib["formatCode"])
    }
    cells = styles.iterfind("{*}cellXfs/{*}xf")
    return [at for at, style in enumerate(cells) if style.get("numFmtId") in formats]


def _sheet_part(archive: ZipFile, name: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    ids = {
        sheet.get("name"): value
        for sheet in book.iterfind("{*}sheets/{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }
    target = {link.get("Id"): link.attrib["Target"] for link in links}[ids[name]]
    return target[1:] if target.startswith("/") else f"xl/{target}"
