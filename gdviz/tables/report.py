"""How a table was read, for people and for programs."""

from typing import Any

import msgspec
import numpy as np

from gdviz.support.printing import printable, wrapped
from gdviz.support.words import counted, figure, listed
from gdviz.tables.table import Column, Table

_SIGNS = {",": "comma", ";": "semicolon", "\t": "tab", " ": "spaces", "|": "pipe", ".": "point"}


def inspect_report(table: Table) -> dict[str, Any]:
    """The object that `gdviz inspect --json` prints."""
    decisions = msgspec.structs.asdict(table.decided)
    decisions["missing_values"] = list(table.decided.missing_values)
    decisions["kinds"] = dict(table.decided.kinds)
    return {
        "name": table.name,
        "rows": table.rows,
        "decisions": decisions,
        "sheets": list(table.sheets),
        "columns": [_described(column) for column in table.columns],
        "notes": [*map(str, table.notes)],
    }


def inspect_text(table: Table) -> str:
    size = f"{counted(table.rows, 'row')}, {counted(len(table.columns), 'column')}"
    lines = [f"{table.name}: {size}"]
    for label, value in _decisions(table):
        lines += wrapped(f"  {label:<16}", value)
    width = min(max(len("column"), *(len(column.name) for column in table.columns)), 26)
    lines += ["", f"{'column':<{width}}  kind       missing  values"]
    for column in table.columns:
        name = printable(column.name)
        if len(name) > width:
            lines += wrapped("", name)
            name = ""
        start = f"{name:<{width}}  {column.kind:<8} {column.missing:>9,}  "
        lines += wrapped(start, _summary(column))
    if table.notes:
        lines += ["", "Notes", *(line for note in table.notes for line in wrapped("- ", note))]
    return "\n".join(lines)


def _described(column: Column) -> dict[str, Any]:
    facts: dict[str, Any] = {"name": column.name, "kind": column.kind, "missing": column.missing}
    facts["left_out"] = column.left_out
    if column.kind == "category":
        facts["levels"] = len(column.levels)
    elif column.kind == "number":
        present = column.numbers[~np.isnan(column.numbers)] if column.missing else column.numbers
        facts |= dict.fromkeys(("mean", "min", "max"))
        if len(present):
            low, high = float(present.min()), float(present.max())
            # Dividing by a power of two is exact, and keeps a sum of huge numbers finite.
            scale = 2.0**64 if max(-low, high) > 1e280 else 1.0
            mean = min(max(float((present / scale).mean()) * scale, low), high)
            facts |= {"mean": mean, "min": low, "max": high}
    return facts


def _summary(column: Column) -> str:
    facts = _described(column)
    parts = []
    if facts.get("mean") is not None:
        low, high, mean = (figure(facts[key]) for key in ("min", "max", "mean"))
        parts.append(f"{low} to {high}, mean {mean}")
    if column.levels:
        parts.append(listed([level[:30] for level in column.levels], most=4))
    if column.left_out:
        parts.append(f"left out: {column.left_out}")
    return "; ".join(parts)


def _decisions(table: Table) -> list[tuple[str, str]]:
    decided = table.decided
    others = [sheet for sheet in table.sheets if sheet != decided.sheet]
    facts = {
        "sheet": decided.sheet and decided.sheet + (f" (also {listed(others)})" if others else ""),
        "encoding": decided.encoding,
        "separator": _SIGNS.get(decided.separator or "", decided.separator),
        "header row": "none" if decided.header_row == 0 else decided.header_row,
        "decimal mark": _SIGNS.get(decided.decimal or ""),
        "missing values": "  ".join(decided.missing_values),
    }
    return [(label, str(value)) for label, value in facts.items() if value]
