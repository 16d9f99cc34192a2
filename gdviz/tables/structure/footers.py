"""Rows that are no data although they stand among it: totals and footnotes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gdviz.support.words import counted
from gdviz.tables.disk_series import flags, pieces_of
from gdviz.tables.formats.blocks import FAULT, Fault
from gdviz.tables.kinds.numbers import numerals
from gdviz.tables.kinds.spellings import Shape, quoted, shape
from gdviz.tables.options import Mark
from gdviz.tables.structure.collecting import TAIL_ROWS, RawColumn, RowCollector

_TOTAL = (
    r"(?:sub-? ?|grand )?tota+l(?:s|e|es)?|sum|summe|gesamt\w*|insgesamt|zwischensumme|somme|suma"
)
_TOTAL_LABEL = rf"(?i)^\s*(?:(?:{_TOTAL})\b.{{0,30}}|.{{1,30}}\b(?:{_TOTAL})|合计|合計|итого)\W*$"
_SUMMARY_LABEL = re.compile(
    rf"(?i)(?:{_TOTAL}|all|overall|mean|average|avg|median|min|max|count|std|sd|mittelwert|moyenne)\W*"
)
_NOTE_WORD = (
    r"(?:(?:data )?sources?|notes?|quelle|exported|generated|created|printed|downloaded|page"
    r"|copyright|end of|last updated|data from)\b"
)
_NOTE = re.compile(rf"(?i)[*†‡#©(\[]|{_NOTE_WORD}|\d+ (?:rows?|records?)\b|[^:]+:(?: |$)|\S+ = ")
_LEGEND_HEADING = re.compile(
    r"(?i)(?:legende?|key|(?:foot)?notes?|codes|flags|symbols|abbreviations)\s*(?::|$)"
)


class Footers:
    def __init__(
        self,
        collector: RowCollector,
        cells: Sequence[RawColumn],
        shapes: Sequence[Shape],
        mark: Mark,
        earlier: Mapping[int, tuple[float, int]],
    ) -> None:
        """`earlier` has the `sums` of any batches of rows that came before these."""
        self.keep = np.ones(collector.rows, bool)
        self._cells, self._shapes = cells, shapes
        self._numeric = [at for at, found in enumerate(shapes) if found == "number"]
        self._numeric.sort(key=lambda at: cells[at].numbers is None)
        self._earlier = earlier
        kept = 1 if collector.file else None
        self._values = lru_cache(kept)(lambda at: _parsed(cells[at], mark))
        self._written, self._gaps = collector.written, collector.gaps

    def drop(self, scoring: bool, notes: list[str]) -> None:
        """Clear `keep` for totals and footnotes, and say so."""
        if len(self._cells) == 1:
            return
        if not scoring:
            self._drop_second_table(notes)
        self._drop_legend(scoring, notes)
        dropped: dict[str, list[str]] = {"footnote": [], "totals row": []}
        row = len(self.keep)
        for cells, uneven in islice(_last_rows(self._written), row - 1):
            row -= 1
            if not (any(cells) and self.keep[row]):
                continue
            if self._is_total(cells, row, scoring):
                dropped["totals row"].append(" ".join(filter(None, cells)))
            elif self._is_footnote(cells, uneven):
                dropped["footnote"].append(" ".join(filter(None, cells)))
            else:
                break
            self.keep[row] = False
        if not scoring:
            dropped["totals row"] += self._drop_subtotals(notes)
        for kind, texts in dropped.items():
            if texts:
                example = ", such as" if len(texts) > 1 else ":"
                notes.append(f"Skipped {counted(len(texts), kind)}{example} {quoted(texts[-1])}.")

    def sums(self) -> dict[int, tuple[float, int]]:
        """The sum and the count of each column that a total further down may be checked by."""
        return {at: self._sum_above(at, len(self.keep)) for at in self._numeric}

    def _drop_second_table(self, notes: list[str]) -> None:
        """A gap, then new names where numbers belong: the rest is another table."""
        for gap in self._gaps[:100]:
            for row in range(max(gap, 2), min(gap + 2, len(self.keep) - 1)):
                cells = [column.text(row) for column in self._cells[:20]]
                shapes = [shape(cell) for cell in cells]
                if "number" in shapes or "date" in shapes:
                    break
                words = [at for at, found in enumerate(shapes) if found == "word"]
                if len(words) > 1 and set(words) & set(self._numeric):
                    self.keep[gap:] = False
                    notes.append(
                        f"Skipped the last {counted(len(self.keep) - gap, 'row')}, a second table "
                        f"that starts with {quoted(' '.join(filter(None, cells)))}."
                    )
                    return

    def _drop_legend(self, scoring: bool, notes: list[str]) -> None:
        """Below the last number, a heading or a gap and then notes: the rest explains the table."""
        # The codes that a legend explains may be numbers too.
        columns, rows = [at for at in self._numeric if at], len(self.keep)
        if not columns or any(shape(self._cells[at].text(rows - 1)) == "number" for at in columns):
            return
        present = (np.flatnonzero(np.isfinite(self._values(at))) for at in columns)
        end, most = np.max([(found.max(initial=0), len(found)) for found in present], axis=0)
        # Rows to be scored may well lack every number, as may those of a sparse table.
        unlike_data = not scoring and most > 0.9 * end
        below = range(end + 1, min(end + 1 + TAIL_ROWS, rows))
        lines = [[column.text(row) for column in self._cells[:20]] for row in below]
        texts = [" ".join(filter(None, cells)) for cells in lines]
        for at, row in enumerate(below):
            noted = row in self._gaps and any(
                self._explains(cells, unlike_data) for cells in lines[at : at + 3]
            )
            if self.keep[row] and (noted or _LEGEND_HEADING.match(texts[at])):
                self.keep[row:] = False
                start = next(filter(None, texts[at:]), "")
                notes.append(
                    f"Skipped {counted(rows - row, 'footnote')} below the table: {quoted(start)}."
                )
                return

    def _explains(self, cells: list[str], anywhere: bool) -> bool:
        """Whether there are words, in any column or else in one of numbers."""
        words = {at for at, cell in enumerate(cells) if shape(cell) == "word"}
        return bool(words if anywhere else words & set(self._numeric))

    def _is_footnote(self, cells: list[str], uneven: bool) -> bool:
        filled = [(at, cell) for at, cell in enumerate(cells) if shape(cell) != "blank"]
        if not filled or shape(filled[0][1]) != "word":
            return False
        at, first = filled[0]
        out_of_place = self._shapes[at] in ("number", "date")
        announced = bool(_NOTE.match(first))
        if re.match(rf"(?i){_NOTE_WORD}" + ("" if uneven or out_of_place else r"[\w ]*:"), first):
            return True
        if first.endswith(":") and len(filled) <= 2 and (uneven or out_of_place):
            return True
        if self._has_values(cells):
            return False
        if len(filled) == 1:
            sentence = len(first.split()) > 3 and not self._is_like_its_column(at, first)
            return uneven or out_of_place or announced or sentence
        phrase = out_of_place and (uneven or " " in first)
        return (announced or phrase) and (uneven or bool(self._numeric))

    def _has_values(self, cells: list[str]) -> bool:
        return any(
            shape(cell) == usual != "word"
            for cell, usual in zip(cells, self._shapes, strict=True)
            if cell and usual != "blank"
        )

    def _is_like_its_column(self, at: int, cell: str) -> bool:
        return bool(
            (self._cells[at].texts.head(1_000).str.len_chars() >= len(cell) / 1.5).sum() > 1
        )

    def _is_total(self, cells: list[str], row: int, scoring: bool) -> bool:
        numeric = [at for at in self._numeric if shape(cells[at]) == "number"]
        words = [(at, cell) for at, cell in enumerate(cells[:20]) if shape(cell) == "word"]
        gaps = any(
            not cell and usual != "blank" for cell, usual in zip(cells, self._shapes, strict=True)
        )
        if not numeric:
            return False
        if not words:
            sure = not scoring and row >= 3 and (gaps or (len(numeric) > 1 and row >= 6))
            return sure and all(self._is_exact_sum(at, row) for at in numeric)
        at, label = words[0]
        total = re.match(_TOTAL_LABEL, label)
        if not (total or _SUMMARY_LABEL.fullmatch(label)):
            return False
        if self._shapes[at] != "word":
            return True
        if flags(self._cells[at].texts, lambda texts: texts == label).sum() > 1:
            return False
        if total and gaps and _SUMMARY_LABEL.fullmatch(label):
            return True
        beside = [
            self._cells[at].text(near) for near in (row - 1, row + 1) if near < len(self.keep)
        ]
        if _SUMMARY_LABEL.fullmatch(label) and any(map(_SUMMARY_LABEL.fullmatch, beside)):
            return True
        # A company may be called Total, and a grade Average, so the numbers must agree.
        pairs = [(float(self._values(at)[row]), *self._sum_above(at, row)) for at in numeric[:20]]
        if total:
            # Subtotals above a grand total double the sum.
            return row > 1 and any(
                _near(value, whole / parts) for value, whole, _ in pairs for parts in (1, 2)
            )
        return row > 2 and all(
            _near(value, whole / max(count, 1)) or _near(value, whole)
            for value, whole, count in pairs
        )

    def _sum_above(self, at: int, row: int) -> tuple[float, int]:
        above = self._values(at)[:row]
        present, (whole, count) = np.isfinite(above), self._earlier.get(at, (0.0, 0))
        with np.errstate(all="ignore"):
            return whole + float(above.sum(where=present)), count + int(present.sum())

    def _is_exact_sum(self, at: int, row: int) -> bool:
        whole, count = self._sum_above(at, row)
        before, value = self._values(at)[row - 1 : row + 1].tolist()
        return count > 2 and value != before and _near(value, whole, 1e-9)

    def _drop_subtotals(self, notes: list[str]) -> list[str]:
        """Labelled rows that add up their group, or all other rows."""
        labels = dict(pair for cells in self._cells[:3] for pair in _labelled(cells))
        rows = [row for row in sorted(labels) if self.keep[row]]
        if not rows:
            return []
        adds_up = np.zeros(len(rows), bool)
        for at in self._numeric[-10:]:
            values = np.where(self.keep & np.isfinite(self._values(at)), self._values(at), 0)
            claimed = values[rows]
            values[rows] = 0
            with np.errstate(all="ignore"):
                edges = np.concatenate([[0], np.cumsum(values)[[*rows, -1]]])
                for sums in (np.diff(edges)[:-1], np.diff(edges)[1:], edges[-1]):
                    agree = (claimed != 0) & np.isclose(claimed, sums, rtol=1e-4, atol=0)
                    adds_up |= agree & (agree.mean() >= 0.5)
        self.keep[np.array(rows)[adds_up]] = False
        kept = [
            row for row in rows if self.keep[row] and re.fullmatch(f"(?i){_TOTAL}", labels[row])
        ]
        if kept:
            notes.append(
                f"Row {kept[0] + 1:,} is labelled {quoted(labels[kept[0]])} but does not add up "
                "the others, so it was kept as data. Delete it if it is a total."
            )
        return [labels[row] for row in rows if not self.keep[row]]


def _near(value: float, target: float, tolerance: float = 0.005) -> bool:
    return value != 0 and abs(value - target) <= tolerance * abs(value)


def _labelled(cells: RawColumn) -> Iterator[tuple[int, str]]:
    if len(cells.texts):
        found = flags(cells.texts, lambda texts: texts.str.contains(_TOTAL_LABEL)).arg_true()
        rows = found.to_numpy() if cells.numbers is None else cells.rows[found.to_numpy()]
        yield from zip(
            rows.tolist(), cells.texts.gather(found.to_numpy()).str.strip_chars(), strict=True
        )


def _last_rows(written: Sequence[pl.DataFrame]) -> Iterator[tuple[list[str], bool]]:
    """From the end upwards: each row's cells, and whether it had the wrong number of them."""
    for frame in reversed(written[-2:]):
        for row in reversed(frame.tail(TAIL_ROWS).rows()):
            *values, fault = row if FAULT in frame.columns else (*row, Fault.NONE)
            yield (
                [
                    "" if value is None else str(value).strip().removesuffix(".0")
                    for value in values
                ],
                fault >= Fault.SHORT,
            )
        if frame.height >= TAIL_ROWS:
            return


def _parsed(cells: RawColumn, mark: Mark) -> NDArray[np.float64]:
    if cells.numbers is not None:
        return cells.numbers
    found = (numerals(texts.str.strip_chars()) for texts in pieces_of(cells.texts))
    return np.concatenate([each.values(each.mark() or mark).to_numpy() for each in found])
