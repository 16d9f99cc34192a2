"""A column of dates: a number of days since 1970-01-01, so that its term is a trend per day."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec.structs import replace

from gdviz.core.arrays import Indices
from gdviz.core.expressions import DatePart, Expression
from gdviz.core.expressions.dates import DATE_PARTS, FIRST_DAY, LAST_DAY, written_date
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.settings import Settings
from gdviz.tables.names import Dates
from gdviz.tables.options import DateOrder
from gdviz.tables.table import Column


class DateInput(NumberInput, frozen=True, tag="date"):
    order: DateOrder = "iso"
    """That of the training cells, in which new ones are read too."""

    @classmethod
    def accepts(cls, column: Column) -> bool:
        return column.kind == "date"

    @classmethod
    def learn(
        cls, columns: Sequence[Column], rows: Indices | None, settings: Settings
    ) -> list[Self | None]:
        learnt = zip(super().learn(columns, rows, settings), columns, strict=True)
        return [spec and replace(spec, order=column.date_order or "iso") for spec, column in learnt]

    @property
    def expected(self) -> Dates:
        return Dates(self.order)

    def part(self, column: int, name: str) -> Expression:
        """`name` is a key of DATE_PARTS. A blank that is filled has the part of its fill."""
        fill = None if self.fill is None else DATE_PARTS[name](np.array([self.fill])).item()
        return DatePart(column, name, fill)

    def written(self, days: float) -> str:
        return written_date(days, self.order == "time")

    @property
    def usual(self) -> float:
        """The mean, as a whole day unless the training dates span only a few."""
        return float(round(self.mean)) if self.high - self.low >= 2 else self.mean

    def fault(self) -> str | None:
        days = (self.low, self.high, self.mean, self.fill or 0.0)
        if not all(FIRST_DAY <= day < LAST_DAY + 1 - 1e-8 for day in days):
            return f"{self.name} has a date outside the years 1 to 9999"
        return super().fault()
