"""The list of terms, with one found, put in or taken out."""

from collections.abc import Collection
from contextlib import suppress

from gdviz.core.expressions.tokens import FormulaError
from gdviz.modelling.data.specs import formula_columns
from gdviz.modelling.features.chosen import Spec
from gdviz.support.errors import GdvizError
from gdviz.tables.table import Table


class TermList:
    def __init__(self, table: Table, terms: tuple[str, ...]) -> None:
        self._columns, self.terms = formula_columns(table), terms
        self._specs: dict[str, Spec] = {}
        for text in terms:
            # One that cannot be read must still be listed, so that it can be corrected.
            with suppress(GdvizError):
                self._specs[text] = Spec.parse(text, self._columns)

    def find(self, formula: str) -> str | None:
        """The same term, as the list spells it."""
        with suppress(GdvizError):
            meaning = Spec.parse(formula, self._columns).meaning
            return next((text for text, x in self._specs.items() if x.meaning == meaning), None)
        return None

    def toggled(self, formula: str) -> tuple[str, ...]:
        found = self.find(formula)
        return (*self.terms, formula) if found is None else self.without([found])

    def with_typed(self, formula: str, replaced: str | None, target: str) -> tuple[str, ...]:
        """Raises for a formula that cannot be read, or that would add nothing."""
        spec = Spec.parse(formula, self._columns)
        if target in spec.columns:
            message = f"{target} is the target, so no term can use it."
            start = formula.lower().find(target.lower())
            raise (
                GdvizError(message)
                if start < 0
                else FormulaError(message, start, start + len(target))
            )
        if (twin := self.find(formula)) not in (None, replaced):
            raise GdvizError(f"The model has this term already, as {twin}.")
        if replaced not in self.terms:
            return (*self.terms, spec.text)
        return tuple(spec.text if text == replaced else text for text in self.terms)

    def without(self, texts: Collection[str]) -> tuple[str, ...]:
        return tuple(text for text in self.terms if text not in texts)

    def reading(self, column: str) -> list[str]:
        return [text for text, spec in self._specs.items() if column in spec.columns]

    def standing_for(self, columns: Collection[str]) -> list[str]:
        """The terms that take the place of these features, as a curve does."""
        return [
            text
            for text, spec in self._specs.items()
            if (spec.curved_column or spec.plain_column) in columns
        ]
