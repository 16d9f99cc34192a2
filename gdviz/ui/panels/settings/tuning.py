"""The solver, α, β, δ and λ. Each is absent where it does not apply, or a scene leaves it out."""

from PySide6.QtWidgets import QAbstractSpinBox, QCheckBox, QWidget

from gdviz.core.costs.from_summary import SummaryCost
from gdviz.core.costs.lasso import LassoCost
from gdviz.core.solvers import SOLVERS, exact_solver, solvers_for
from gdviz.modelling.advice.comparisons import rung, rung_above
from gdviz.modelling.advice.ranges import AlphaRange, alpha_range, best_momentum, lambda_range
from gdviz.modelling.advice.trials import known_fastest
from gdviz.modelling.display.labels import in_symbols_of
from gdviz.modelling.edits import has_kinks
from gdviz.modelling.runs.run import as_fit
from gdviz.modelling.settings import SETTINGS
from gdviz.ui.panels.settings.mix import Mix
from gdviz.ui.state.workspace import Workspace
from gdviz.ui.widgets.basics import column, digits_wide, label, named, on_theme, rich, row
from gdviz.ui.widgets.bound import DropDown
from gdviz.ui.widgets.form import caption
from gdviz.ui.widgets.number_box import NumberBox, RangeBox
from gdviz.ui.widgets.sliders import LogSlider, MarkedSlider, MomentumSlider


def cost_kind(workspace: Workspace) -> type:
    run, settings = workspace.runs.current, workspace.document.settings
    # The run may be a moment behind the settings.
    if has_kinks(settings) and settings.formula is None:
        return LassoCost
    if fit := as_fit(run):
        return type(fit.cost.smooth)
    return type(run.cost) if run else SummaryCost


def solver_name(workspace: Workspace) -> str:
    return workspace.document.settings.solver or exact_solver(cost_kind(workspace))


class SolverChoice(DropDown):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Solver", lambda name: workspace.editor.change(solver=name), 12)
        self._workspace = workspace
        workspace.throttled.settings_changed.connect(self.refresh)
        workspace.throttled.runs_changed.connect(self.refresh)

    def refresh(self) -> None:
        name, names = solver_name(self._workspace), solvers_for(cost_kind(self._workspace))
        # Proximal descent stays chosen while λ passes through 0.
        offered = (each for each in SOLVERS if each in names or each == name)
        self.offer({each: SOLVERS[each].label for each in offered}, name)
        formula = in_symbols_of(self._workspace.runs.current, SOLVERS[name].formula)
        self.setToolTip(rich(f"How the minimum is sought: {formula}"))


class _SliderControl(QWidget):
    """A box for the exact number, and a slider. It is one line if `slim`."""

    setting: str
    box: NumberBox
    slider: MarkedSlider

    def _assemble(self, workspace: Workspace, slim: bool, tip: str, auto_tip: str = "") -> None:
        self._workspace, self._number = workspace, 0.0
        self._has_auto, symbol = bool(auto_tip), SETTINGS[self.setting].label[-1]
        self.auto = named(QCheckBox("Auto"), f"Automatic {symbol}", auto_tip)
        for part in (self, self.box, self.slider):
            part.setToolTip(rich(tip))
        autos = [self.auto] if auto_tip else []
        if slim:
            self.box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
            on_theme(self, lambda: self.box.setFixedWidth(digits_wide(8)))
            self._title: QWidget = label(symbol, bold=True)
            self._top = self._rows = row(self._title, self.box, (self.slider, 1), *autos, spacing=4)
        else:
            self._title = caption(SETTINGS[self.setting].label)
            self._top = row(self._title, (self.box, 1), *autos)
            self._rows = column(self._top, self.slider, spacing=1)
        self.setLayout(self._rows)
        self.slider.picked.connect(self._pick)
        self.box.entered.connect(self._pick)
        self.auto.clicked.connect(self._toggle_auto)
        workspace.throttled.settings_changed.connect(self.refresh)
        workspace.throttled.runs_changed.connect(self.refresh)
        workspace.display.changed.connect(self.refresh)

    def refresh(self) -> None:
        raise NotImplementedError

    def _show(self, applies: bool, number: float, auto: bool, mark: float | None = None) -> None:
        views = self._workspace.display.views
        self.setVisible(applies and self._workspace.display.shows(self.setting))
        if not applies:
            return
        self._number = number
        self.box.show_text(f"{number:.12g}")
        self.auto.setChecked(auto)
        self.auto.setVisible(self._has_auto and "auto" not in views.hidden)
        self.slider.mark = None if "auto" in views.hidden else mark
        self.slider.show_number(number)

    def _pick(self, number: float) -> None:
        self._workspace.editor.change(**{self.setting: number})

    def _toggle_auto(self, on: bool) -> None:
        self._workspace.editor.change(**{self.setting: "auto" if on else self._number})


class _LogControl(_SliderControl):
    slider: LogSlider

    def __init__(self, symbol: str, slider: LogSlider) -> None:
        super().__init__()
        self.box, self.slider = NumberBox(symbol), slider
        self.box.nudged.connect(self._nudge)
        self.slider.nudged.connect(self._nudge)

    def _nudge(self, steps: int) -> None:
        """So many rungs up or down the ladder … 0.01, 0.03, 0.1, 0.3, 1 …"""
        slider, start = self.slider, self._number or self.slider.low
        above = rung_above(start) - 1 if steps > 0 else rung_above(start * (1 - 1e-6))
        number = rung(above + steps)
        self._pick(0.0 if slider.from_zero and steps < 0 and number < slider.low else number)


class AlphaControl(_LogControl):
    setting = "alpha"

    def __init__(self, workspace: Workspace, slim: bool = False) -> None:
        super().__init__("α", LogSlider("α slider", "fastest", captioned=True))
        self._ranged: object = None
        self._span = AlphaRange(1e-3, 10.0)
        tip = "The learning rate: how far each step goes. Drag it, and the run follows."
        self._assemble(workspace, slim, tip, "A stable α, worked out from the cost's curvature.")
        # The verdict may have measured the fastest α.
        workspace.throttled.judged.connect(self.refresh)

    def refresh(self) -> None:
        settings, run = self._workspace.document.settings, self._workspace.runs.current
        if run and run.alpha:
            # The range follows the cost and the solver, but must hold still while α is dragged.
            solver = run.solver_name, run.options.momentum, run.options.schedule
            key = run.reference, solver, known_fastest(run)
            if key != self._ranged:
                self._ranged, self._span = key, alpha_range(run)
        else:
            self._ranged = None
        span, slider, later = self._span, self.slider, settings.alpha_changes
        slider.low, slider.high = span.low, span.high
        slider.bands = () if "auto" in self._workspace.display.views.hidden else span.bands
        auto = settings.alpha == "auto"
        alpha = (run and run.alpha) or 1.0 if auto else float(settings.alpha)
        applies = SOLVERS[solver_name(self._workspace)].auto_alpha is not None
        self._show(applies, later[-1][1] if later else alpha, auto and not later, span.fastest)

    def _pick(self, number: float) -> None:
        self._workspace.editor.change_alpha(number)


class MomentumControl(_SliderControl):
    setting = "momentum"
    box: RangeBox

    def __init__(self, workspace: Workspace, slim: bool = False) -> None:
        super().__init__()
        setting = SETTINGS[self.setting]
        self.box = RangeBox(setting.label, setting.low, 0.9999, setting.step)
        self.slider = MomentumSlider("β slider", "best", captioned=slim)
        self.slider.nudged.connect(self.box.nudged)
        tip = "The share of the last steps that is kept. The mark is the best β for this α."
        self._assemble(workspace, slim, tip)

    def refresh(self) -> None:
        beta, run = self._workspace.document.settings.momentum, self._workspace.runs.current
        applies = self.setting in SOLVERS[solver_name(self._workspace)].options
        self.box.show_number(beta)
        self._show(applies, beta, False, best_momentum(run) if run and applies else None)


class DeltaControl(_LogControl):
    setting = "delta"

    def __init__(self, workspace: Workspace, slim: bool = False) -> None:
        super().__init__("δ", LogSlider("δ slider"))
        tip = (
            "In the target's units. A row further than δ from the fit is down-weighted: it pulls "
            "no harder than one that is δ away. A large δ gives least squares."
        )
        self._assemble(workspace, slim, tip, "" if slim else "From the spread of the residuals.")

    def refresh(self) -> None:
        settings, run = self._workspace.document.settings, self._workspace.runs.fit
        if run:
            spread = run.problem.dataset.training.target_deviation
            self.slider.low, self.slider.high = spread / 300, 10 * spread
        number = settings.delta or (run and run.problem.dataset.target.delta) or 1.0
        self._show(settings.task == "huber" and run is not None, number, settings.delta is None)

    def _toggle_auto(self, on: bool) -> None:
        self._workspace.editor.change(delta=None if on else self._number)


class LambdaControl(_LogControl):
    setting = "lam"

    def __init__(self, workspace: Workspace, slim: bool = False) -> None:
        super().__init__("λ", LogSlider("λ slider"))
        self.slider.from_zero = True
        tip = "How much large coefficients are punished. More λ gives a smoother model."
        self._assemble(workspace, slim, tip, "" if slim else "Choose λ by cross-validation.")
        self._slim, self.mix = slim, Mix(workspace)
        self._top.insertWidget(0, self.mix.kind, 0 if slim else 1)
        self._rows.addWidget(self.mix.ratio_row)

    def refresh(self) -> None:
        lam, runs = self._workspace.document.settings.lam, self._workspace.runs
        if run := runs.fit:
            self.slider.low, self.slider.high = lambda_range(run.problem)
        chosen = run.problem.lam if run else 0.0
        number = chosen if lam is None or lam == "auto" else lam
        self._show(runs.current is run, number, lam == "auto")
        # On the stage there is room for the mix only in a scene that names it.
        named = self._workspace.display.views.controls is not None
        mixed = self.mix.refresh(wanted=named or not self._slim)
        self._title.setVisible(not mixed)

    def _pick(self, number: float) -> None:
        run = self._workspace.runs.fit
        weights = self._workspace.runs.added_weights() if number else {}
        if not (run and run.problem.added and number == run.problem.lam):
            self._workspace.editor.change(lam=number, **weights)
