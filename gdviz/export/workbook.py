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

from gdviz.export.dates.layouts import date_columns
from gdviz.export.recipe import Recipe, recipe_of
from gdviz.export.workbook_formulas import Formulas, fill_of
from gdviz.modelling.display.explaining.typed_row import usual_values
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
        formulas = Formulas(recipe, date_columns(model), _leading(model) + 1)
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
        numbers = (fill_of(value.uncentred), value.centre) if value else ()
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


def _write_predict(book: Any, sheet: Any, model: Model, formulas: Formulas, bold: Any) -> None:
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


def _header(model: Model, formulas: Formulas) -> list[str]:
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
