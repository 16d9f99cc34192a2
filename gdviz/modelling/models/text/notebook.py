"""The report as a notebook shows it."""

from html import escape
from typing import Self

from gdviz.modelling.models.model import Model
from gdviz.modelling.models.text.report import (
    Grid,
    coefficient_grid,
    error_grid,
    fit_text,
    headlines,
    improvement_steps,
    other_notes,
)
from gdviz.support.printing import printable
from gdviz.support.words import counted


class Summary(str):
    """The report's text, which a prompt prints as it is and a notebook shows as tables."""

    _html: str

    @classmethod
    def of(cls, model: Model) -> Self:
        summary = cls(fit_text(model))
        summary._html = fit_html(model)
        return summary

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self._html


def fit_html(model: Model, most_terms: int | None = None) -> str:
    facts = (_cell("th", key) + _cell("td", text) for key, text in headlines(model).items())
    parts = [f"<table>{''.join(f'<tr>{fact}</tr>' for fact in facts)}</table>"]
    if model.outcome != "diverged":
        parts += [
            _table(error_grid(model)),
            _table(_shortened(coefficient_grid(model), most_terms)),
        ]
    if notes := [*(f"Improved by {x}" for x in improvement_steps(model)), *other_notes(model)]:
        parts.append(f"<ul>{''.join(_cell('li', note) for note in notes)}</ul>")
    # Without these classes, Jupyter typesets whatever lies between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _shortened(grid: Grid, most: int | None) -> Grid:
    if most is None or (hidden := len(grid.rows) - 1 - most) <= 0:
        return grid
    remark = f"summary() shows {counted(hidden, 'more row')}."
    return Grid(grid.rows[: most + 1], [remark, *grid.remarks])


def _table(grid: Grid) -> str:
    def row(tag: str, name: str, *cells: str) -> str:
        return f"<tr>{_cell('th', name)}{''.join(_cell(tag, cell, 'right') for cell in cells)}</tr>"

    head, body = row("th", *grid.rows[0]), "".join(row("td", *cells) for cells in grid.rows[1:])
    remarks = "".join(_cell("p", remark) for remark in grid.remarks)
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>{remarks}"


def _cell(tag: str, text: str, side: str = "left") -> str:
    return f'<{tag} style="text-align: {side}">{escape(printable(text))}</{tag}>'
