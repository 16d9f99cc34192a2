"""A model's expressions as the formulas of one row on the workbook's sheet Predict."""

from collections.abc import Sequence

from xlsxwriter.utility import xl_col_to_name as letter

from gdviz.core.expressions import (
    Constant,
    DatePart,
    Expression,
    IsBlank,
    Lookup,
    Number,
    Operation,
    Variable,
)
from gdviz.export.dates import in_workbook
from gdviz.export.dates.layouts import DateColumn
from gdviz.export.lookups import shared_codes
from gdviz.export.recipe import Recipe
from gdviz.export.workbook_numbers import constant, difference, equals
from gdviz.modelling.families.link import Link, Output

# Excel takes 8,192 characters and 64 nested functions, so a long operand gets a column.
_LONGEST_OPERAND = 250
_MOST_AMOUNTS_IN_A_FORMULA = 8
_FIRST_PRODUCT_ROW = 3
"""On the Model sheet, under the header and the bias."""
_SPELLINGS = {
    "add": "({0}+{1})",
    "subtract": "({0}-{1})",
    "multiply": "({0}*{1})",
    "divide": "({0}/{1})",
    "negative": "(-{0})",
    "minimum": "MIN({0},{1})",
    "maximum": "MAX({0},{1})",
    "exp": "EXP({0})",
    "log": "LN({0})",
    "sqrt": "SQRT({0})",
    "sin": "SIN({0})",
    "coalesce": "IFERROR({0},{1})",
    "step": "CHOOSE(SIGN({0})+2,0,{1},1)",
}


class Formulas:
    """With @ for the row. Writing them collects the rows of the sheet Levels."""

    def __init__(self, recipe: Recipe, dates: dict[int, DateColumn], first_input: int) -> None:
        self.recipe, self.first_input = recipe, first_input
        self.shared: dict[str, tuple[str, str]] = {}
        """By its formula, the name and the cell of each column of working that others share."""
        self._dates, self._codes = dates, shared_codes(recipe)
        self._days: dict[int, str] = {}
        self.level_rows: list[Sequence[object]] = [("column", "spelling", "adds")]
        self.spans: dict[Lookup, tuple[int, int]] = {}
        self._fills, self._centres = (letter(len(recipe.biases) + at) for at in (1, 2))
        self._first_variable = self._first_shared = 0
        self._rows = {v.uncentred: row for row, v in enumerate(recipe.values, _FIRST_PRODUCT_ROW)}

    def row(self, link: Link) -> list[str]:
        """The outputs and their working. A dash marks a missing value."""
        start, working = 1 + len(self.recipe.names) + len(link.outputs), []
        self._first_variable = start + (count := len(self.recipe.products))
        self._first_shared = self._first_variable + len(self.recipe.biases) + len(link.working)
        for row, (expression, centre) in enumerate(self.recipe.values, _FIRST_PRODUCT_ROW):
            formula = self._formula(expression)
            working.append(formula if centre is None else f"{formula}-Model!${self._centres}${row}")
        for product in self.recipe.products[len(working) :]:
            working.append("*".join(f"{letter(start + i)}@" for i in product.factors))
        terms = f"{letter(start)}@:{letter(start + count - 1)}@"
        for at in map(letter, range(1, len(self.recipe.biases) + 1)):
            weights = f"Model!${at}${_FIRST_PRODUCT_ROW}:${at}${_FIRST_PRODUCT_ROW + count - 1}"
            score = f"Model!${at}$2+SUMPRODUCT(MMULT({terms},{weights}))"
            working.append(f"IF(COUNT({terms})={count},{score},NA())")
        working += [self._formula(step.expression) for step in link.working]
        # A model that fills blanks would predict for every empty row too.
        typed = f"COUNTA({self._cell(-1)}:{self._cell(len(self.recipe.names) - 1)})"
        outputs = [f'=IF({typed}=0,"",IFERROR({self._output(x)},""))' for x in link.outputs]
        return [*outputs, *(f'=IFERROR({formula},"-")' for formula in [*working, *self.shared])]

    def _formula(self, expression: Expression) -> str:
        match expression:
            case Constant(value):
                return constant(value)
            case Number(column) if column in self._dates:
                return self._date(column, "{0}", self._filled(expression))
            case DatePart(column, name):
                return self._date(column, in_workbook.PARTS[name], self._filled(expression))
            case IsBlank(column) if column in self._dates:
                return self._date(column, "0*{0}", "1")
            case Number(column):
                # MIN and MAX would skip a cell that holds TRUE.
                return self._number(column, f"{self._cell(column)}+0", self._filled(expression))
            case IsBlank(column):
                return self._number(column, "0", "1")
            case Lookup(column, amounts) if (
                column in self._codes and len(amounts) <= _MOST_AMOUNTS_IN_A_FORMULA
            ):
                name = f"the level of {self.recipe.names[column]}"
                code = f"({self._share(name, self._looked_up(self._codes[column]))}+0)"
                known = "+".join(f"({code}={level})*{constant(x)}" for level, x in amounts)
                return f"IF({code}<0,{self._filled(expression)},{known})"
            case Lookup():
                return self._looked_up(expression)
            case Operation("step", (Operation("subtract", (x, Constant(cut))), at_cut)):
                above = difference(self._operand(x), cut)
                return _SPELLINGS["step"].format(above, self._operand(at_cut))
            case Operation("step", (Operation("subtract", (Constant(cut), x)), at_cut)):
                above = difference(self._operand(x), cut)
                return _SPELLINGS["step"].format(f"-{above}", self._operand(at_cut))
            case Operation(name, operands):
                return _SPELLINGS[name].format(*map(self._operand, operands))
        assert isinstance(expression, Variable)
        # MIN and MAX would skip a dash.
        return f"({letter(self._first_variable + expression.position)}@+0)"

    def _cell(self, column: int) -> str:
        return f"{letter(self.first_input + column)}@"

    def _operand(self, expression: Expression) -> str:
        formula = self._formula(expression)
        if isinstance(expression, Number | IsBlank | DatePart | Lookup):
            part = f"{expression.name} of " if isinstance(expression, DatePart) else ""
            return f"({self._share(part + self.recipe.names[expression.column], formula)}+0)"
        return (
            f"({self._share('a part', formula)}+0)" if len(formula) > _LONGEST_OPERAND else formula
        )

    def _share(self, name: str, formula: str) -> str:
        cell = f"{letter(self._first_shared + len(self.shared))}@"
        return self.shared.setdefault(formula, (name, cell))[1]

    def _looked_up(self, lookup: Lookup) -> str:
        return _amount(self._cell(lookup.column), *self._span(lookup), self._filled(lookup))

    def _date(self, column: int, known: str, blank: str) -> str:
        """`known` has {0} for the days."""
        cell, date = self._cell(column), self._dates[column]

        def working(name: str, formula: str) -> str:
            return self._share(f"{self.recipe.names[column]}, {name}", formula)

        if column not in self._days:
            self._days[column] = in_workbook.days(cell, date, working)
        days = self._days[column]
        declared = [equals(cell, number) for number in self.recipe.blank_numbers]
        declared += [f"{days}={constant(day)}" for day in date.blanks]
        tests = ",".join([f"NOT({_has_digit(cell)})", *(f"IFERROR({x},FALSE)" for x in declared)])
        return f"IF({working('is blank', f'OR({tests})')},{blank},{known.format(f'({days}+0)')})"

    def _output(self, output: Output) -> str:
        formula = self._formula(output.expression)
        if not output.labels:
            return formula
        first = len(self.level_rows) + 1
        self.level_rows += [(output.name, label) for label in output.labels]
        return f"INDEX(Levels!$B${first}:$B${len(self.level_rows)},{formula}+1)"

    def _filled(self, leaf: Expression) -> str:
        if row := self._rows.get(leaf):
            return f"IF(ISNUMBER(Model!${self._fills}${row}),Model!${self._fills}${row},NA())"
        return "NA()" if (fill := fill_of(leaf)) is None else self._formula(Constant(fill))

    def _number(self, column: int, known: str, blank: str) -> str:
        cell = self._cell(column)
        if blanks := self.recipe.blank_numbers:
            known = f"IF(OR({','.join(equals(cell, x) for x in blanks)}),{blank},{known})"
        text = f"IF({_has_digit(cell)},NA(),{blank})"
        return f"IF(OR(ISNUMBER({cell}),ISLOGICAL({cell})),{known},{text})"

    def _span(self, lookup: Lookup) -> tuple[int, int]:
        """Its first and last row on Levels. The usual spellings come first."""
        if lookup not in self.spans:
            name, levels = self.recipe.names[lookup.column], self.recipe.levels(lookup)
            first = len(self.level_rows) + 1
            self.level_rows += [(name, spellings[0], amount) for amount, spellings in levels]
            self.level_rows += [(name, s, amount) for amount, each in levels for s in each[1:]]
            self.spans[lookup] = (first, len(self.level_rows))
        return self.spans[lookup]


def fill_of(expression: Expression) -> float | None:
    match expression:
        case Number(fill=fill) | DatePart(fill=fill) | Lookup(unknown=fill):
            return fill
    return None


def _has_digit(cell: str) -> str:
    """Text such as 1,234 or $5 is no blank, and a guess at it could be wrong."""
    return f'SUMPRODUCT(--ISNUMBER(FIND({{0,1,2,3,4,5,6,7,8,9}},{cell}&"")))>0'


def _amount(cell: str, first: int, last: int, filled: str) -> str:
    """EXACT, unlike the lookup functions, minds letter case and knows no wildcards."""
    spellings, amounts = (f"Levels!${column}${first}:${column}${last}" for column in "BC")

    def looked_up(text: str) -> str:
        matches = f"EXACT({spellings},{text})"
        return f"SUMPRODUCT({matches}*{amounts})/SUMPRODUCT(--{matches})"

    written = f'IF(ISERROR({cell}),"",{cell}&"")'
    trimmed = f"TRIM({written})"
    lookalike = f"SUMPRODUCT(--EXACT(LOWER({spellings}),LOWER({trimmed})))>0"
    unseen = f"IF({lookalike},NA(),{filled})"
    return f"IFERROR({looked_up(written)},IFERROR({looked_up(trimmed)},{unseen}))"
