"""A workbook whose formulas predict from typed inputs. Formulas never hold the user's text.

Predict has the prediction, an id, the inputs, any probabilities of classes, and a column of working
for each product and score. Model has the weights, fills and centres that the formulas refer to,
and Levels has the categories.
"""

import io
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import xlsxwriter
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
from gdviz.export.dates.layouts import DateColumn, date_columns
from gdviz.export.lookups import shared_codes
from gdviz.export.recipe import Recipe, recipe_of
from gdviz.export.workbook_numbers import constant, difference, equals
from gdviz.modelling.display.explaining.typed_row import usual_values
from gdviz.modelling.families.link import Link, Output
from gdviz.modelling.features import Input
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.date import DateInput
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.models.errors_table import error_table
from gdviz.modelling.models.model import Model
from gdviz.modelling.models.text.report import notes_for_others
from gdviz.support.cells import LONGEST_TEXT, write_text
from gdviz.support.words import decimals_for
from gdviz.tables.names import unused_name

_MOST_ROWS = 500
_MOST_FORMULAS = 20_000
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


def encode(model: Model) -> bytes:
    recipe, stream = recipe_of(model), io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        predict, weights, levels, about = map(
            book.add_worksheet, ("Predict", "Model", "Levels", "About")
        )
        bold = book.add_format({"bold": True, "bottom": 1})
        _write_table(weights, _weights(model, recipe), bold)
        _write_table(about, _about(model), bold)
        about.set_column(0, 0, 26)
        formulas = _Formulas(recipe, date_columns(model), _leading(model) + 1)
        _write_predict(book, predict, model, formulas, bold)
        _write_table(levels, formulas.level_rows, bold)
    return stream.getvalue()


def _leading(model: Model) -> int:
    """How many outputs stand before the id. The probabilities of many classes would not fit."""
    return 1 if model.class_scores else len(model.link.outputs)


def _weights(model: Model, recipe: Recipe) -> list[Sequence[object]]:
    rows: list[Sequence[object]] = [
        (
            "term",
            *model.family.for_each_score(["weight"]),
            "fills a gap",
            "is subtracted",
            "training low",
            "training high",
            "in",
        ),
        ("(bias)", *recipe.biases),
    ]
    for (name, weights, _), value, spec in zip_longest(
        recipe.products, recipe.values, model.inputs
    ):
        numbers = (_fill(value.uncentred), value.centre) if value else ()
        rows.append((name, *weights, *numbers, *_training(spec)))
    return rows


def _training(spec: Input | None) -> tuple[object, ...]:
    if isinstance(spec, DateInput):
        return spec.written(spec.low), spec.written(spec.high), "days since 1970-01-01"
    return (spec.low, spec.high, spec.unit) if isinstance(spec, NumberInput) else ()


def _example(model: Model) -> list[object]:
    usual = zip(model.inputs, usual_values(model).values(), strict=True)
    return [
        text if isinstance(spec, CategoryInput | DateInput) else float(text) for spec, text in usual
    ]


def _fill(expression: Expression) -> float | None:
    match expression:
        case Number(fill=fill) | DatePart(fill=fill) | Lookup(unknown=fill):
            return fill
    return None


def _about(model: Model) -> list[Sequence[object]]:
    errors = error_table(model)
    return [
        (f"A {model.family.name} regression, exported by gdviz", ""),
        ("predicts", model.meaning),
        ("how to use it", "Type or paste values on Predict, and any id. Copy a row down for more."),
        ("no prediction", "The row has an unseen level or a blank that the model does not fill."),
        ("trained on", model.source),
        ("outcome", model.verdict),
        ("rows used", model.rows_used),
        (),
        ("errors of", *errors.metrics),
        *((title, *values) for title, values in errors.rows.items()),
        (),
        *(("note", note[:LONGEST_TEXT]) for note in (*errors.remarks, *notes_for_others(model))),
    ]


class _Formulas:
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
        return "NA()" if (fill := _fill(leaf)) is None else self._formula(Constant(fill))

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


def _write_predict(book: Any, sheet: Any, model: Model, formulas: _Formulas, bold: Any) -> None:
    recipe, row_formulas = formulas.recipe, formulas.row(model.link)
    first, count = formulas.first_input, len(recipe.names)
    rows = max(min(_MOST_ROWS, _MOST_FORMULAS // (len(row_formulas) - 1)), 10)
    example = _example(model)
    _write_table(sheet, [_header(model, formulas), [*[None] * first, *example]], bold)
    sheet.freeze_panes(1, first)
    grey, text = book.add_format({"font_color": "#909090"}), book.add_format({"num_format": "@"})
    result = book.add_format({"bold": True, "bg_color": "#FFF2CC", "num_format": _digits(model)})
    # As text, so that a typed 01 or =1+1 stays what it is.
    sheet.set_column(first - 1, first - 1, 14, text)
    for index, top in {lookup.column: at for lookup, (at, _) in formulas.spans.items()}.items():
        sheet.set_column(first + index, first + index, 18, text)
        _write(sheet, 1, first + index, example[index], text)
        source = f"=Levels!$B${top}:$B${top + len(recipe.spellings[index]) - 1}"
        choices = {"validate": "list", "source": source, "show_error": False}
        sheet.data_validation(1, first + index, rows, first + index, choices)
    places = [*range(first - 1), *range(first + count, len(row_formulas) + count + 1)]
    typed = f"${letter(first - 1)}2:${letter(first + count - 1)}2"
    unused = {"type": "formula", "criteria": f"=COUNTA({typed})=0"}
    hidden = book.add_format({"num_format": ";;;"})
    sheet.conditional_format(1, 0, rows, places[-1], unused | {"format": hidden})
    for row in range(1, rows + 1):
        for at, (column, formula) in enumerate(zip(places, row_formulas, strict=True)):
            style = result if at < len(model.link.outputs) else grey
            # With no stored result, every spreadsheet program has to work it out.
            sheet.write_formula(row, column, formula.replace("@", str(row + 1)), style, "")


def _header(model: Model, formulas: _Formulas) -> list[str]:
    recipe, outputs = formulas.recipe, [output.name for output in model.link.outputs]
    taken, leading = {*outputs, *recipe.names}, formulas.first_input - 1
    names = [unused_name(name, taken) if name in outputs else name for name in recipe.names]
    working = [product.name for product in recipe.products]
    working += [*model.family.for_each_score(["score"]), *(x.name for x in model.link.working)]
    working += [name for name, _ in formulas.shared.values()]
    shown = [*outputs[:leading], unused_name("id", taken), *names, *outputs[leading:]]
    return [*shown, *(f"working: {name}" for name in working)]


def _digits(model: Model) -> str:
    """A number format with as many as the window shows."""
    decimals = decimals_for(model.resolution)
    return "General" if decimals is None else f"#,##0.{'0' * decimals}".removesuffix(".")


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


def _write_table(sheet: Any, rows: Sequence[Sequence[object]], bold: Any) -> None:
    sheet.set_column(0, len(rows[0]) - 1, 18)
    sheet.freeze_panes(1, 0)
    for row, cells in enumerate(rows):
        for column, value in enumerate(cells):
            _write(sheet, row, column, value, None if row else bold)


def _write(sheet: Any, row: int, column: int, value: object, style: Any) -> None:
    if isinstance(value, str):
        write_text(sheet, row, column, value, style)
    else:
        sheet.write(row, column, value, style)
