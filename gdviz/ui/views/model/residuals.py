"""The diagnostic plots of a model of numbers."""

from functools import partial

from PySide6.QtWidgets import QWidget

from gdviz.modelling.display.residuals import Residuals, is_by_deviance, residuals_of
from gdviz.modelling.models.model import Model
from gdviz.support.words import counted
from gdviz.ui.plots.scatter import Figure, ScatterPlot, Series
from gdviz.ui.view import View
from gdviz.ui.views.model.judged import Judged
from gdviz.ui.widgets.basics import row


class ResidualPlots(QWidget):
    def __init__(self, view: View) -> None:
        super().__init__()
        self._found = view.derived(tuple, "Finding the residuals")
        self._shown: object = None
        self.plots = [ScatterPlot(name) for name in ("Predicted", "Residuals", "Q-Q")]
        self.setLayout(row(*((plot, 1) for plot in self.plots)))

    def show_model(self, judged: Judged | None) -> None:
        found = None
        if judged:
            work = partial(residuals_of, judged.model, judged.run)
            found = judged.derive(self._found, work)
        if found is not self._shown:
            self._shown = found
            figures = _figures(found[0].model, found[1]) if found else [None] * len(self.plots)
            for plot, figure in zip(self.plots, figures, strict=True):
                plot.show_figure(figure)


def _figures(model: Model, parts: tuple[Residuals, ...]) -> list[Figure]:
    fits, errors, quantiles = [], [], []
    for part, kind in zip(parts, ("training", "held-out"), strict=False):
        rows = counted(part.count, f"{kind} row")
        drawn = f"{len(part.actual):,} of {rows}" if len(part.actual) < part.count else rows
        fits.append(Series(drawn, part.actual, part.predicted))
        errors.append(Series(drawn, part.predicted, part.residuals))
        quantiles.append(Series(rows, *part.quantiles))
    sampled = any(len(part.actual) < part.count for part in parts)
    worst = "The worst are among them." if sampled else ""
    residual, meaning = "residual", "actual − predicted"
    spread, spread_name = model.metrics.get("rmse", 0.0), "RMSE"
    if is_by_deviance(model):
        residual, meaning = "deviance residual", "the signed root of a row's deviance"
        spread, spread_name = model.metrics.get("deviance", 0.0) ** 0.5, "mean deviance"
    return [
        Figure(
            "Predicted vs actual",
            ("actual", "predicted"),
            "A perfect model's points lie on the dashed line.",
            fits,
            (0, 1),
            caption=worst,
        ),
        Figure(
            "Residuals",
            ("predicted", residual),
            f"A {residual} is {meaning}. A curve or a funnel is something the model misses.",
            errors,
            (0, 0),
            caption=worst,
            band=(model.delta, f"{parts[0].beyond:,} down-weighted")
            # With a log target δ is a difference of logarithms, and these residuals are not.
            if model.delta and not model.log_factor
            else None,
        ),
        Figure(
            "Q-Q",
            ("normal quantile", residual),
            f"Normal residuals with the training {spread_name} would follow the dashed line.",
            quantiles,
            (0, spread),
        ),
    ]
