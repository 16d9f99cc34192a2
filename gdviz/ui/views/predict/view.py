"""Predictions from the current run or a saved model: for typed values, or for a whole file."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QMenu, QToolButton

from gdviz.modelling.data.kept_rows import row_numbers
from gdviz.modelling.display.explaining.chart import Chart
from gdviz.modelling.display.explaining.contribution_chart import contribution_chart
from gdviz.modelling.display.explaining.effect_charts import training_design
from gdviz.modelling.display.explaining.typed_row import (
    TypedRow,
    levels_of,
    usual_values,
    values_of_row,
    written,
)
from gdviz.modelling.display.fit_preview import table_rows_of
from gdviz.modelling.display.labels import run_summary
from gdviz.modelling.features import Input
from gdviz.modelling.features.category import CategoryInput
from gdviz.modelling.features.number import NumberInput
from gdviz.modelling.models.explaining.typical import typical_row
from gdviz.modelling.models.fitted import model_of
from gdviz.modelling.models.model import Model
from gdviz.modelling.models.scoring import Extras
from gdviz.modelling.runs.run import FitRun, as_fit
from gdviz.support.progress import Progress
from gdviz.support.words import figure
from gdviz.ui.actions.scoring import ask_to_score
from gdviz.ui.plots.chart import ChartPlot
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.theme import theme
from gdviz.ui.view import View
from gdviz.ui.views.predict.answer import Answer
from gdviz.ui.widgets.basics import boxed, button, column, label, row, split, tool
from gdviz.ui.widgets.class_tables import probability_fields
from gdviz.ui.widgets.lazy_table import Field, LazyTable, letters_for
from gdviz.ui.widgets.number_box import typed_number

_MOST_MEASURED = 200


class _Start(NamedTuple):
    model: Model
    values: Mapping[str, str]
    origin: str
    """Of the values."""
    row: TypedRow | None = None
    """Of the same values, already scored, since that takes a while with thousands of inputs."""


def _start_of(run: FitRun, progress: Progress) -> _Start:
    model = model_of(run, progress)
    design = training_design(model, run)
    position = typical_row(model.inputs, design)
    (number,) = row_numbers(table_rows_of(design)[[position]], run.settings)
    origin = f"The values start as those of row {number:,}, a typical one."
    values = values_of_row(model, design, position)
    typed = TypedRow(model, tuple(values[spec.name] for spec in model.inputs), typed_number)
    _ = typed.outputs
    return _Start(model, values, origin, typed)


class PredictView(View):
    def __init__(self, workspace: Workspace, ask_for_model: Callable[[], None]) -> None:
        super().__init__(workspace)
        self._trained = self.derived(_Start, "Preparing the model")
        self._reasons = self.derived(Chart, "Explaining the prediction")
        self._start: _Start | None = None
        self._row: TypedRow | None = None
        self._typed: dict[str, str] = {}
        self.source, self.origin = label(wrap=True), label(faint=True, wrap=True)
        self.open = button("Open a model…", ask_for_model, "Predict with a saved model.")
        self.back = button(
            "Use the current run", workspace.display.close_model, "Close the opened model."
        )
        self.score, extras = (
            tool("Score a file…", "Predict every row of a table.", self._score),
            QMenu(self),
        )
        self.with_interval = extras.addAction("Add the Interval to Each Row")
        self.with_reasons = extras.addAction("Add Each Column's Contribution")
        for action in extras.actions():
            action.setCheckable(True)
        self.score.setMenu(extras)
        self.score.setPopupMode(QToolButton.ToolButtonPopupMode.MenuButtonPopup)
        self.score.setAutoRaise(False)
        self.reset = tool("Start again", "Take back the typed values", self._start_again)
        self.inputs = LazyTable("Values to predict from")
        self.shares = LazyTable("The probability of each class")
        self.answer, self.why = Answer(), ChartPlot("Why")
        left = column((self.inputs, 2), row((self.origin, 1), self.reset), (self.shares, 1))
        both = split("predict", Qt.Orientation.Horizontal, (boxed(left), 1), (self.why, 1))
        header = row((self.source, 1), self.back, self.open, self.score)
        self.setLayout(column(header, self.answer, (both, 1)))
        workspace.trainer.judged.connect(self._refresh_if_shown)

    def refresh(self) -> None:
        workspace, run, start = self.workspace, as_fit(self.workspace.trainer.result), None
        awaited = False
        if workspace.display.model_file:
            path, model = workspace.display.model_file
            start = _Start(model, usual_values(model), "The values start near the training means.")
            self.source.setText(f"{path.name}, trained on {model.source}. {model.verdict}")
        elif run and run.outcome != "diverged":
            start = self._trained.want(run, partial(_start_of, run))
            awaited = self._trained.busy
            summary = f"The current run: {run_summary(run)}."
            self.source.setText(summary if start else self._trained.placeholder)
        elif awaited := workspace.trainer.busy:
            self.source.setText("Training…")
        else:
            wanted = "a model that does not diverge" if run else "a model"
            self.source.setText(f"Train {wanted}, or open a saved one.")
        if awaited and self._start:
            self.source.setText(f"{self.source.text()} The last model is still on show.")
        self.back.setVisible(bool(workspace.display.model_file and workspace.document.study))
        self.score.setEnabled(start is not None)
        self.with_interval.setEnabled(bool(start and start.model.error_quantiles))
        self.with_reasons.setEnabled(bool(start and start.model.background))
        self._start = self._start if awaited else start
        self._predict()

    def clear(self) -> None:
        self._typed, self._start, self._row = {}, None, None

    def _predict(self) -> None:
        last, typed, origin = self._row, None, ""
        if self._start:
            model, values = self._start.model, tuple(map(self._value, self._start.model.inputs))
            if self._typed:
                # The whole row is now the user's, and another model has another typical one.
                names = (spec.name for spec in model.inputs)
                self._typed = dict(zip(names, values, strict=True)) | self._typed
            origin = (
                "These values stay if the model changes." if self._typed else self._start.origin
            )
            known = (x for x in (last, self._start.row) if x and x.model is model)
            typed = next((x for x in known if x.values == values), None)
            typed = typed or TypedRow(model, values, typed_number)
        self._row = typed
        self.origin.setText(origin)
        self.reset.setVisible(bool(typed and self._typed))
        self.inputs.fill(self._fields(typed) if typed else [], len(typed.values) if typed else 0)
        self.answer.show_row(typed)
        classes = typed.model.classes if typed and typed.model.class_scores else None
        shares = typed.outputs[1:] if typed and classes else []
        self.shares.setVisible(bool(classes))
        self.shares.fill(probability_fields(classes or (), shares) if shares else [], len(shares))
        if typed and typed.outputs:
            chart = self._reasons.want(typed, partial(contribution_chart, typed), keep=True)
            self.why.show_chart(chart, self._reasons.placeholder)
        else:
            self.why.show_chart(None)

    def _value(self, spec: Input) -> str:
        assert self._start
        typed, levels = self._typed.get(spec.name), levels_of(spec)
        is_usable = typed is not None and (not levels or typed in levels)
        return typed or "" if is_usable else self._start.values[spec.name]

    def _fields(self, typed: TypedRow) -> list[Field]:
        specs, warning = typed.model.inputs, QColor(theme().colours.warning)

        def edit(at: int, text: str) -> None:
            self._typed[specs[at].name] = typed.understood(at, text)
            self._predict()

        names = list(map(_with_unit, specs))
        return [
            Field("Input", names.__getitem__, letters_for(names, 22)),
            Field(
                "Value ✎",
                typed.values.__getitem__,
                max(letters_for(typed.values, 20), 11),
                edit=edit,
                options=lambda at: levels_of(specs[at]),
            ),
            Field(
                "In training",
                lambda at: typed.remark(at) or _seen(specs[at]),
                letters_for(map(_seen, specs[:_MOST_MEASURED]), 16),
                colour=lambda at: warning if typed.doubts[at] else None,
            ),
        ]

    def _start_again(self) -> None:
        self._typed = {}
        self._predict()

    def _score(self) -> None:
        assert self._start
        interval, reasons = (
            x.isEnabled() and x.isChecked() for x in (self.with_interval, self.with_reasons)
        )
        extras = Extras(self.answer.level if interval else None, reasons)
        ask_to_score(self, self.workspace, self._start.model, extras)


def _with_unit(spec: Input) -> str:
    unit = spec.unit if isinstance(spec, NumberInput) else None
    return f"{spec.name} ({unit})" if unit else spec.name


def _seen(spec: Input) -> str:
    if isinstance(spec, CategoryInput):
        return f"{len(spec.levels):,} levels"
    return " to ".join(written(spec, end, lambda x: figure(x, 6)) for end in (spec.low, spec.high))
