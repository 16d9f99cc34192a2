"""A workbook whose formulas predict from typed inputs. Formulas never hold the user's text.

Predict has the inputs, the prediction, and a column of working for each product. Model has the
weights, fills and centres that the formulas refer to, and Levels has the categories.
"""

import io
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name as letter

from gdviz.export.recipe import Category, Recipe, recipe_of
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.models.errors_table import error_table
from gdviz.modelling.models.model import Model
from gdviz.support.cells import LONGEST_TEXT, write_text
from gdviz.tables.names import unused_name

_MOST_ROWS = 500
_MOST_FORMULAS = 20_000
_EXCEL_DIGITS, _EXCEL_LARGEST = 15, 9.99999999999999e307
_FIRST_PRODUCT_ROW = 3
"""On the Model sheet, under the header and the bias."""


def encode(model: Model) -> bytes:
    recipe, stream = recipe_of(model), io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        predict, weights, levels, about = map(
            book.add_worksheet, ("Predict", "Model", "Levels", "About")
        )
        bold = book.add_format({"bold": True, "bottom": 1})
        _write_table(weights, _weights(recipe), bold)
        _write_table(about, _about(model), bold)
        about.set_column(0, 0, 26)
        level_rows, spans = _levels(recipe)
        _write_table(levels, level_rows, bold)
        _write_predict(book, predict, recipe, spans, bold)
    return stream.getvalue()


def _weights(recipe: Recipe) -> list[Sequence[object]]:
    rows: list[Sequence[object]] = [
        ("term", "weight", "fills a gap", "is subtracted", "training low", "training high", "in"),
        ("(bias)", recipe.bias),
    ]
    for (name, weight, _), spec in zip_longest(recipe.products, recipe.inputs):
        if isinstance(spec, NumberInput):
            rows.append((name, weight, spec.fill, spec.centre, spec.low, spec.high, spec.unit))
        elif isinstance(spec, Category):
            rows.append((name, weight, spec.unseen))
        else:
            rows.append((name, weight))
    return rows


def _levels(recipe: Recipe) -> tuple[list[Sequence[object]], dict[int, tuple[int, int]]]:
    """The sheet's rows, and each category's first and last. Its usual spellings come first."""
    rows: list[Sequence[object]] = [("column", "spelling", "adds")]
    spans = {}
    for index, spec in enumerate(recipe.inputs):
        if isinstance(spec, Category):
            first = len(rows) + 1
            rows += [(spec.name, level.spellings[0], level.amount) for level in spec.levels]
            rows += [(spec.name, s, lv.amount) for lv in spec.levels for s in lv.spellings[1:]]
            spans[index] = (first, len(rows))
    return rows, spans


def _about(model: Model) -> list[Sequence[object]]:
    errors = error_table(model)
    return [
        (f"A {model.task} regression, exported by gdviz", ""),
        ("predicts", model.meaning),
        ("how to use it", "Type or paste values on Predict. Copy a whole row down for more."),
        ("no prediction", "The row has an unseen level or a blank that the model does not fill."),
        ("trained on", model.source),
        ("outcome", model.verdict),
        ("rows used", model.rows_used),
        (),
        ("errors of", *errors.metrics),
        *((title, *values) for title, values in errors.rows.items()),
        (),
        *(("note", note[:LONGEST_TEXT]) for note in (*errors.remarks, *model.notes)),
    ]


def _write_predict(
    book: Any, sheet: Any, recipe: Recipe, spans: dict[int, tuple[int, int]], bold: Any
) -> None:
    count, width = len(recipe.inputs), len(recipe.products)
    rows = max(min(_MOST_ROWS, _MOST_FORMULAS // width), 10)
    taken = {"prediction", *(spec.name for spec in recipe.inputs)}
    names = [
        unused_name(s.name, taken) if s.name == "prediction" else s.name for s in recipe.inputs
    ]
    header = [*names, "prediction", *(f"working: {p.name}" for p in recipe.products)]
    example = [s.levels[0].name if isinstance(s, Category) else s.mean for s in recipe.inputs]
    _write_table(sheet, [header, example], bold)
    grey, text = book.add_format({"font_color": "#909090"}), book.add_format({"num_format": "@"})
    result = book.add_format({"bold": True, "bg_color": "#FFF2CC"})
    for index, (first, _) in spans.items():
        spec = recipe.inputs[index]
        assert isinstance(spec, Category)
        # As text, so that a typed 01 or =1+1 stays what it is.
        sheet.set_column(index, index, 18, text)
        _write(sheet, 1, index, example[index], text)
        source = f"=Levels!$B${first}:$B${first + len(spec.levels) - 1}"
        choices = {"validate": "list", "source": source, "show_error": False}
        sheet.data_validation(1, index, rows, index, choices)
    unused = {"type": "formula", "criteria": f"=COUNTA($A2:${letter(count - 1)}2)=0"}
    sheet.conditional_format(1, count, rows, count + width, unused | {"format": grey})
    formulas = _formulas(recipe, spans)
    for row in range(1, rows + 1):
        for column, formula in enumerate(formulas, count):
            style = result if column == count else grey
            # With no stored result, every spreadsheet program has to work it out.
            sheet.write_formula(row, column, formula.replace("@", str(row + 1)), style, "")


def _formulas(recipe: Recipe, spans: dict[int, tuple[int, int]]) -> list[str]:
    """The prediction and its working, with @ for the row. A dash marks a missing value."""
    start = len(recipe.inputs) + 1
    working = []
    for index, product in enumerate(recipe.products):
        if len(product.inputs) > 1:
            working.append("*".join(f"{letter(start + i)}@" for i in product.inputs))
        elif index >= len(recipe.inputs):
            cell = f"{letter(recipe.markers[index - len(recipe.inputs)])}@"
            working.append(_if_known(cell, recipe.blank_numbers, "0", "1", "1"))
        elif index in spans:
            working.append(_amount(index, *spans[index]))
        else:
            working.append(_number(index, recipe.blank_numbers))
    terms = f"{letter(start)}@:{letter(start + len(working) - 1)}@"
    weights = f"Model!$B${_FIRST_PRODUCT_ROW}:$B${_FIRST_PRODUCT_ROW + len(working) - 1}"
    score = f"Model!$B$2+SUMPRODUCT(MMULT({terms},{weights}))"
    prediction = f"1/(1+EXP(MIN(-({score}),700)))" if recipe.logistic else score
    complete = f'IF(COUNT({terms})={len(working)},{prediction},"")'
    return [f'=IFERROR({complete},"")', *(f'=IFERROR({formula},"-")' for formula in working)]


def _number(index: int, blanks: tuple[float, ...]) -> str:
    cell, filled = f"{letter(index)}@", _filled(index)
    # Text such as 1,234 or $5 is no blank, and a guess at it could be wrong.
    has_digit = f'SUMPRODUCT(--ISNUMBER(FIND({{0,1,2,3,4,5,6,7,8,9}},{cell}&"")))>0'
    number = _if_known(cell, blanks, cell, filled, f"IF({has_digit},NA(),{filled})")
    return f"{number}-Model!$D${_FIRST_PRODUCT_ROW + index}"


def _filled(index: int) -> str:
    fill = f"Model!$C${_FIRST_PRODUCT_ROW + index}"
    return f"IF(ISNUMBER({fill}),{fill},NA())"


def _if_known(
    cell: str, blanks: tuple[float, ...], known: str, declared_blank: str, no_number: str
) -> str:
    if blanks:
        known = f"IF(OR({','.join(_equals(cell, x) for x in blanks)}),{declared_blank},{known})"
    return f"IF(OR(ISNUMBER({cell}),ISLOGICAL({cell})),{known},{no_number})"


def _equals(cell: str, number: float) -> str:
    """Excel cuts a number short after 15 digits, both in a formula and as it is typed."""
    if abs(number) > _EXCEL_LARGEST:
        return f"ABS({cell})>={_EXCEL_LARGEST:.{_EXCEL_DIGITS}G}"
    written = f"{number:.{_EXCEL_DIGITS}G}"
    return f"{cell}={written}" if float(written) == number else f"ABS({cell}/{written}-1)<2E-14"


def _amount(index: int, first: int, last: int) -> str:
    """EXACT, unlike the lookup functions, minds letter case and knows no wildcards."""
    cell = f"{letter(index)}@"
    spellings, amounts = (f"Levels!${column}${first}:${column}${last}" for column in "BC")

    def looked_up(text: str) -> str:
        matches = f"EXACT({spellings},{text})"
        return f"SUMPRODUCT({matches}*{amounts})/SUMPRODUCT(--{matches})"

    written = f'IF(ISERROR({cell}),"",{cell}&"")'
    trimmed = f"TRIM({written})"
    lookalike = f"SUMPRODUCT(--EXACT(LOWER({spellings}),LOWER({trimmed})))>0"
    unseen = f"IF({lookalike},NA(),{_filled(index)})"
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
