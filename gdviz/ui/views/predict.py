"""Predictions from the current run or a saved model: for typed values, or for a whole file."""

import math
from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import Any

from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QApplication

from gdviz.core.expressions.table_tokens import MISSING_LEVEL
from gdviz.modelling.display.labels import run_summary
from gdviz.modelling.features import Input
from gdviz.modelling.features.category import POOLED, CategoryInput
from gdviz.modelling.features.date import DateInput
from gdviz.modelling.features.factors import Spline
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.models.fitted import model_of
from gdviz.modelling.models.model import Model
from gdviz.modelling.runs.run import as_fit
from gdviz.support.words import figure, listed
from gdviz.tables.frames import from_data
from gdviz.tables.kinds.dates import days_of
from gdviz.ui.actions.scoring import ask_to_score
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.view import View
from gdviz.ui.widgets.basics import Card, boxed, button, clipped, column, label, on_theme, row
from gdviz.ui.widgets.class_tables import probability_fields
from gdviz.ui.widgets.lazy_table import Field, LazyTable
from gdviz.ui.widgets.number_box import typed_number


class _Doubt(Enum):
    BLANK = "needs a value, or a model that fills blanks"
    FILLED = "filled with"
    NO_NUMBER = "not a number"
    NO_DATE = "not a date, such as 2024-01-31"
    OUTSIDE = "outside the training range"


class PredictView(View):
    def __init__(self, workspace: Workspace, ask_for_model: Callable[[], None]) -> None:
        super().__init__(workspace)
        self._trained = self.derived(Model, "Preparing the model")
        self._model: Model | None = None
        self._typed: dict[str, str] = {}
        self._usual: dict[str, str] = {}
        self.source, self.meaning = label(wrap=True), label(faint=True, wrap=True)
        self.prediction, self.caution = label(wrap=True), label(wrap=True)
        self.open = button("Open a model…", ask_for_model, "Predict with a saved model.")
        self.back = button(
            "Use the current run", workspace.display.close_model, "Close the opened model."
        )
        self.score = button("Score a file…", self._score, "Predict every row of a table.")
        self.inputs = LazyTable("Values to predict from")
        self.shares = LazyTable("The probability of each class")
        answer = Card()
        answer.setLayout(column(self.meaning, self.prediction, self.caution, margin=12, spacing=2))
        header = row((self.source, 1), self.back, self.open, self.score)
        self.setLayout(column(header, answer, (boxed(row((self.inputs, 7), (self.shares, 3))), 1)))
        on_theme(self, self._enlarge)
        workspace.trainer.judged.connect(self._refresh_if_shown)

    def refresh(self) -> None:
        workspace, run, model = self.workspace, as_fit(self.workspace.trainer.result), None
        if workspace.display.model_file:
            path, model = workspace.display.model_file
            self.source.setText(f"{path.name}, trained on {model.source}. {model.verdict}")
        elif run and run.outcome != "diverged":
            model = self._trained.want(run, partial(model_of, run))
            self.source.setText(f"The current run: {run_summary(run)}.")
        else:
            self.source.setText("Train a model that does not diverge, or open a saved one.")
        self.back.setVisible(bool(workspace.display.model_file and workspace.document.study))
        self.score.setEnabled(model is not None)
        self._model, self._usual = model, _usual_values(model) if model else {}
        self._predict()

    def clear(self) -> None:
        self._typed = {}

    def _value(self, spec: Input) -> str:
        if isinstance(spec, CategoryInput):
            typed = self._typed.get(spec.name, "")
            return typed if typed in _levels(spec) else self._usual[spec.name]
        return self._typed.get(spec.name, self._usual[spec.name])

    def _doubt(self, spec: Input) -> _Doubt | None:
        if isinstance(spec, CategoryInput):
            return None
        text, number = self._value(spec).strip(), _number(spec, self._value(spec))
        if not text or (self._model and text in self._model.missing_values):
            return _Doubt.BLANK if spec.fill is None else _Doubt.FILLED
        if not math.isfinite(number):
            return _Doubt.NO_DATE if isinstance(spec, DateInput) else _Doubt.NO_NUMBER
        return None if spec.low <= number <= spec.high else _Doubt.OUTSIDE

    def _predict(self) -> None:
        model = self._model
        specs = model.inputs if model else ()
        doubts, warning = [self._doubt(spec) for spec in specs], QColor(theme().colours.warning)

        def remark(index: int) -> str:
            doubt, fill = doubts[index], specs[index].fill
            if doubt is _Doubt.FILLED and isinstance(fill, float):
                return f"! {doubt.value} {_shown(specs[index], fill, figure)}"
            return f"! {doubt.value}" if doubt else ""

        def edit(index: int, text: str) -> None:
            # Shown as it was understood, since 1.000 and 01/02/2024 can mean two things.
            spec = specs[index]
            number = _number(spec, text) if isinstance(spec, NumberInput) else math.nan
            self._typed[spec.name] = _shown(spec, number) if math.isfinite(number) else text
            self._predict()

        fields = [
            Field("Input", lambda i: _with_unit(specs[i]), 22),
            Field(
                "Value ✎",
                lambda i: self._value(specs[i]),
                18,
                edit=edit,
                options=lambda i: _levels(specs[i]),
            ),
            Field("In training", lambda i: _seen(specs[i]), 22),
            Field("", remark, colour=lambda _: warning),
        ]
        self.inputs.fill(fields, len(specs))
        outside = _Doubt.OUTSIDE in doubts
        self.meaning.setText(clipped(model.meaning, 200) if model else "")
        usable = model and not {_Doubt.NO_NUMBER, _Doubt.NO_DATE} & set(doubts)
        outputs, lacking = self._outputs(model) if model and usable else (list[Any]([None]), [])
        value, *shares = outputs
        cautions = ["A value lies outside the training range."] if outside else []
        if (
            outside
            and model
            and any(isinstance(x, Spline) for t in model.chosen for x in t.factors)
        ):
            cautions.append("Curves are flat there.")
        if lacking:
            filled = "" if _written(value) == "–" else " The training mean stands in."
            cautions.append(
                f"{listed([clipped(x) for x in lacking], 3)} has no value here.{filled}"
            )
        if model and value in (model.settings.limits or ()):
            cautions.append("The prediction is held at a limit.")
        self.caution.setText(f"! {' '.join(cautions)}" if cautions else "")
        self.prediction.setText(_written(value))
        self.shares.setVisible(bool(model and model.class_scores))
        classes = model.classes if model and value is not None and shares else None
        self.shares.fill(probability_fields(classes, shares) if classes else [], len(classes or ()))

    def _outputs(self, model: Model) -> tuple[list[Any], list[str]]:
        """With the terms whose domain the values are outside."""
        values: dict[str, list[object]] = {}
        for spec in model.inputs:
            text = self._value(spec)
            if isinstance(spec, CategoryInput):
                values[spec.name] = [spec.levels[_levels(spec).index(text)]]
            else:
                values[spec.name] = [text if isinstance(spec, DateInput) else typed_number(text)]
        scorer = model.scorer
        table = from_data(values, scorer.reading_options(), scorer.expected)
        outputs = [output[0] for output in model.link.evaluate(scorer.score(table)[0]).values()]
        if not model.chosen or _Doubt.BLANK in map(self._doubt, model.inputs):
            return outputs, []
        cells = model.predictors.design([table.column(x.name) for x in model.inputs], ()).cells()
        return outputs, [x.name for x in model.chosen if x.outside(model.inputs, cells).any()]

    def _score(self) -> None:
        assert self._model is not None
        ask_to_score(self, self.workspace, self._model)

    def _enlarge(self) -> None:
        font = QFont()
        font.setPointSizeF(2.6 * QApplication.font().pointSizeF())
        self.prediction.setFont(font)


def _number(spec: NumberInput, text: str) -> float:
    return days_of([text], spec.order).item() if isinstance(spec, DateInput) else typed_number(text)


def _shown(spec: Input, number: float, written: Callable[[float], str] = "{:.15g}".format) -> str:
    return spec.written(number) if isinstance(spec, DateInput) else written(number)


def _written(prediction: float | str | None) -> str:
    if isinstance(prediction, str):
        return clipped(prediction, 60)
    return figure(prediction, 7) if prediction is not None and math.isfinite(prediction) else "–"


def _levels(spec: Input) -> list[str]:
    return (
        [level or MISSING_LEVEL for level in spec.levels] if isinstance(spec, CategoryInput) else []
    )


def _usual_values(model: Model) -> dict[str, str]:
    """The mean of each number, and the commonest level as far as the scaling recorded it."""
    shares: dict[int, dict[int, float]] = {}
    for term in model.terms:
        if term.level:
            shares.setdefault(term.inputs[0], {})[term.level] = term.shift
    usual = {}
    for index, spec in enumerate(model.inputs):
        if isinstance(spec, CategoryInput):
            others = shares.get(index, {})
            known = (
                dict(enumerate(spec.fill)) if spec.fill else {0: 1 - sum(others.values()), **others}
            )
            usual[spec.name] = max(
                (x, spec.level_name(k)) for k, x in known.items() if k != POOLED
            )[1]
        elif isinstance(spec, DateInput):
            usual[spec.name] = spec.written(spec.usual)
        else:
            rounded = float(f"{spec.mean:.{max(4, _digits_to_resolve(spec))}g}")
            usual[spec.name] = f"{rounded:.15g}"
    return usual


def _digits_to_resolve(spec: NumberInput) -> int:
    """A timestamp needs many digits to stay within its range."""
    return 2 + math.ceil(math.log10(1 + abs(spec.mean) / ((spec.high - spec.low) or 1.0)))


def _with_unit(spec: Input) -> str:
    unit = spec.unit if isinstance(spec, NumberInput) else None
    return f"{spec.name} ({unit})" if unit else spec.name


def _seen(spec: Input) -> str:
    if isinstance(spec, CategoryInput):
        return f"{len(spec.levels):,} levels"
    return " to ".join(_shown(spec, end, lambda x: figure(x, 6)) for end in (spec.low, spec.high))
