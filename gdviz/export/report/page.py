"""A report's blocks as HTML. It has no scripts and loads nothing, and all its text is escaped."""

from collections.abc import Callable, Iterator, Sequence
from html import escape
from itertools import groupby

from gdviz.export.report.drawing import svg_of
from gdviz.modelling.display.explaining.chart import Chart
from gdviz.modelling.display.explaining.report import Block, Cells, Words
from gdviz.support.printing import printable

STYLE = """
body { color: #1b2430; font-family: sans-serif; }
h2 { margin-top: 28px; }
.lead { font-size: large; }
.remark, figcaption { color: #566273; font-size: small; }
.code { font-family: monospace; font-size: small; }
table { border-collapse: collapse; margin-top: 8px; margin-bottom: 12px; }
.cells th, .cells td { border-bottom: 1px solid #d0d6de; padding: 3px 10px; text-align: right; }
.cells .name { text-align: left; }
"""
"""In the part of CSS that Qt knows too."""

_SCREEN_STYLE = """
body { max-width: 940px; margin: 24px auto; padding: 0 16px; line-height: 1.4; background: white;
  overflow-wrap: anywhere; }
.charts { display: flex; flex-wrap: wrap; gap: 20px; margin: 12px 0; }
figure { margin: 0; width: 460px; max-width: 100%; break-inside: avoid; }
svg { max-width: 100%; height: auto; }
"""
_TAGS = {"title": "h1", "heading": "h2", "item": "li"}


def html_page(blocks: Sequence[Block]) -> str:
    title = next(block.text for block in blocks if isinstance(block, Words))
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        f"<title>{as_text(title)}</title>\n<style>{STYLE}{_SCREEN_STYLE}</style>\n</head>\n"
        f"<body>\n{html_body(blocks, _figures)}\n</body>\n</html>\n"
    )


def html_body(blocks: Sequence[Block], figures: Callable[[list[Chart]], str]) -> str:
    """`figures` writes the charts that follow one another."""
    return "\n".join(_parts(blocks, figures))


def as_text(text: str) -> str:
    return escape(printable(text))


def _parts(blocks: Sequence[Block], figures: Callable[[list[Chart]], str]) -> Iterator[str]:
    for kind, run in groupby(blocks, lambda x: x.style if isinstance(x, Words) else type(x)):
        alike = list(run)
        if charts := [block for block in alike if isinstance(block, Chart)]:
            yield figures(charts)
        yield from (_table(block) for block in alike if isinstance(block, Cells))
        words = "\n".join(_words(block) for block in alike if isinstance(block, Words))
        yield f"<ul>\n{words}\n</ul>" if kind == "item" else words


def _words(words: Words) -> str:
    if words.style == "folded":
        inside = f'<p class="code">{as_text(words.text)}</p>'
        return f"<details><summary>Show all of it</summary>{inside}</details>"
    tag = _TAGS.get(words.style, "p")
    return f'<{tag} class="{words.style}">{as_text(words.text)}</{tag}>'


def _table(cells: Cells) -> str:
    def row(tag: str, name: str, *others: str) -> str:
        rest = "".join(f'<{tag} align="right">{as_text(x)}</{tag}>' for x in others)
        return f'<tr><{tag} class="name" align="left">{as_text(name)}</{tag}>{rest}</tr>\n'

    head, body = row("th", *cells.rows[0]), "".join(row("td", *each) for each in cells.rows[1:])
    return f'<table class="cells">\n<thead>{head}</thead>\n<tbody>\n{body}</tbody>\n</table>'


def _figures(charts: list[Chart]) -> str:
    figures = (
        f"<figure>{svg_of(chart).text}<figcaption>{as_text(chart.caption)}</figcaption></figure>\n"
        for chart in charts
    )
    return f'<div class="charts">\n{"".join(figures)}</div>'
