import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from pytest import approx
from sklearn.metrics import confusion_matrix

import gdviz
from gdviz.modelling.display.explaining.class_charts import Sorting, calibration_chart
from gdviz.modelling.models.explaining.thresholds import RankedRows
from tests.modelling.explaining.homes import homes
from tests.ui.driver import LEFT, says, until
from tests.ui.pages import page

DATA = homes()


def cells(table, title):
    return [table.text(row, title).strip() for row in range(table.cells.rows)]


def sort(app, table, title):
    header, at = table.horizontalHeader(), [x.title for x in table.cells.fields].index(title)
    place = header.rect().center()
    place.setX(header.sectionViewportPosition(at) + header.sectionSize(at) // 2)
    QTest.mouseClick(header.viewport(), LEFT, pos=place)
    app.settle()


def test_a_click_or_a_key_chooses_the_effect_on_show(fit):
    app = fit()
    effects = page(app, "Effects")
    assert effects.importance.chart.rows == ["area", "town", "year"]
    assert effects.effect.title.text() == "Effect of area"
    app.click_plot(effects.importance, 1, -1)
    assert effects.effect.chart.rows[0].startswith("Hill")
    effects.importance.canvas.setFocus()
    assert app.key(Qt.Key.Key_Down).settle().workspace.display.views.effect == "year"
    assert effects.effect.title.text() == "Effect of year"


def test_effects_follow_the_playhead(fit):
    app = fit()
    app.workspace.editor.change(solver="gd")
    effects = page(app.settle(), "Effects")
    app.playback.seek(0)
    app.settle()
    assert [text.x for text in effects.importance.chart.texts] == [0, 0, 0]


def test_the_table_groups_sorts_and_searches(fit):
    app = fit()
    view = page(app, "Coefficients")
    grouped = ["(intercept)", "area", "year", "▾ town", "town=Bay", "town=Hill", "town=a<b"]
    assert cells(view.table, "Term") == grouped and view.table.text(4, "Coefficient") == "reference"
    peer = smf.ols("price ~ area + year + town", DATA).fit()
    sort(app, view.table, "Coefficient")
    numbers = [float(x.replace("reference", "0")) for x in cells(view.table, "Coefficient")]
    assert numbers == approx(sorted([0, *peer.params], reverse=True), rel=1e-5)
    app.edit(view.table, 0, "Penalty × ✎", "4")
    assert app.run.settings.penalties == (("town=Hill", 4),)
    sort(app, view.table, "Coefficient")
    assert view.table.text(0, "Term") == "(intercept)"
    sort(app, view.table, "Coefficient")
    QTest.mouseClick(
        view.table.viewport(),
        LEFT,
        pos=view.table.visualRect(view.table.cells.index(3, 0)).center(),
    )
    assert cells(view.table, "Term") == [*grouped[:3], "▸ town"]
    QTest.keyClicks(view.search, "HILL")
    assert cells(view.table, "Term") == ["town=Hill"]


def test_robust_errors_come_without_training_again(fit):
    app = fit(features=("area",))
    view, trace = page(app, "Coefficients"), app.run.trace
    app.click(view.robust).settle()
    peer = smf.ols("price ~ area", DATA).fit(cov_type="HC3")
    assert [*map(float, cells(view.table, "Robust error"))] == approx(peer.bse, rel=1e-3)
    assert app.run.trace is trace and app.trainer.result is app.run


def counts(view):
    return [[int(x) for x in cells(view.confusion, f"Predicted {c}")] for c in ("no", "yes")]


def test_dragging_the_threshold_moves_everything_and_reaches_the_scored_file(fit, tmp_path):
    app = fit("dear", ("area", "year"))
    view, p = page(app, "Threshold"), gdviz.fit(DATA, "dear", features=["area", "year"])
    trace, dear = app.run.trace, DATA.dear == "yes"
    app.drag_plot(view.spread, (0.5, 0), (0.3, 0)).settle()
    chosen = app.workspace.document.settings.threshold
    assert chosen == approx(0.3, abs=0.011) and app.run.trace is trace
    right = confusion_matrix(dear, p.predict(DATA) >= chosen)
    assert np.transpose(counts(view)).tolist() == right.tolist()
    assert view.roc.chart.shapes[-1].parts[0, 0] == approx(right[:, 1] / right.sum(axis=1))
    assert f"Recall {right[1, 1] / dear.sum():.1%}" in view.shares.text()
    area, year = view.fit.line.getData()
    assert p.predict({"area": area, "year": year}) == approx(chosen, abs=2e-3)

    app.answer_with(opened=tmp_path / "homes.csv", saved=tmp_path / "out.csv")
    app.click(app.tab("Predict").score)
    scored = pd.read_csv(tmp_path / "out.csv")
    assert confusion_matrix(scored.dear, scored.predicted_class).tolist() == right.tolist()
    assert app.menu("Undo change of threshold").run.settings.threshold is None


def test_the_suggested_threshold_costs_what_it_says(fit):
    app = fit("dear")
    view = page(app, "Threshold")
    app.type(view.costs[1], "5").click(view.suggest).settle()
    (_, missed), (false, _) = counts(view)
    cost, threshold = false + 5 * missed, app.run.settings.threshold
    assert view.advice.text().startswith(f"The mistakes cost {cost} here. The best threshold")
    assert view.advice.text().endswith(f"costs {cost}.")
    assert threshold < 0.4 and not view.suggest.isEnabled()


def test_the_other_class_as_positive_keeps_the_boundary(fit):
    app = fit("dear", threshold=0.3)
    view = page(app, "Threshold")
    before, cost = counts(view), app.type(view.costs[1], "5") and view.advice.text().split(".")[0]
    app.choose(view.positive, "no").settle()
    assert view.advice.text().startswith(cost) and view.costs[0].text() == "5"
    assert app.run.settings.threshold == 0.7 and counts(view) == [x[::-1] for x in before]
    app.choose(view.rows, "Cross-validated").settle()
    accuracy = float(page(app, "Errors").metrics.text(1, "accuracy"))
    assert f"Accuracy {accuracy:.1%}" in view.shares.text()
    app.workspace.editor.change(target="price")
    assert not app.settle().trainer.error and not app.tab("Model").bar.isTabVisible(3)


def test_predict_starts_from_a_real_row_and_says_why(fit, tmp_path):
    app = fit(log_target=True)
    view = app.tab("Predict")
    app.settle()
    row = DATA.iloc[int(view.origin.text().split("row ")[1].split(",")[0]) - 1]
    area, year, town = cells(view.inputs, "Value ✎")
    assert (float(area), float(year), town) == (
        approx(row.area, 1e-4),
        approx(row.year, 1e-4),
        "Bay",
    )
    app.edit(view.inputs, 0, "Value ✎", "150").choose(view.answer.levels, "80% interval")
    new = {"area": [150], "year": [float(year)], "town": [town]}
    model = gdviz.fit(DATA, "price", features=[*new], log_target=True, validate=True)
    assert view.answer.prediction.text() == f"{model.predict(new)[0]:.1f}"
    assert view.answer.detail.text() == "{:.1f} to {:.1f}".format(
        *model.predict_interval(new, 0.8)[0]
    )
    chart = view.why.chart
    *steps, start, end = (float(text.text.replace("−", "-")) for text in chart.texts)
    assert chart.rows[1] == "area = 150" and start + sum(steps) == approx(end, abs=0.25)
    assert end == float(view.answer.prediction.text())

    view.with_interval.trigger()
    app.answer_with(opened=tmp_path / "homes.csv", saved=tmp_path / "out.csv").click(view.score)
    ends = pd.read_csv(tmp_path / "out.csv")[["lower", "upper"]].to_numpy()
    assert ends == approx(model.predict_interval(DATA, 0.8))
    assert cells(app.click(view.reset) and view.inputs, "Value ✎")[0] == area


def test_an_edited_row_stays_whole_through_retraining(fit):
    app = fit()
    view = app.tab("Predict")
    year = view.inputs.text(1, "Value ✎")
    app.edit(view.inputs, 2, "Value ✎", "Hill").workspace.editor.change(features=("year", "town"))
    app.settle()
    assert cells(view.inputs, "Value ✎") == [year, "Hill"]
    app.click(view.reset)
    assert view.inputs.text(0, "Value ✎") != year


def test_the_last_prediction_stays_on_show_while_training(fit):
    app = fit()
    view = app.tab("Predict")
    before = view.answer.prediction.text()
    app.workspace.editor.change(solver="gd", alpha=1e-9, max_iter=10**8)
    until(lambda: not view.score.isEnabled())
    assert view.source.text() == "Training… The last model is still on show."
    assert view.answer.prediction.text() == before != "–"
    app.workspace.editor.change(alpha=100.0)
    assert "diverge" in (app.settle() and view.source.text())
    assert view.answer.prediction.text() == "–"


def test_the_calibration_legend_counts_rows_and_groups():
    chances = np.linspace(0.01, 0.99, 4000)
    ranked = RankedRows.of(chances, np.arange(4000.0) % 2)
    dots = calibration_chart(Sorting("y", ("no", "yes"), "training", ranked)).shapes[-1]
    assert dots[3] == "4,000 training rows in 10 groups"


def test_a_report_is_saved_from_the_menu_in_either_form(fit, tmp_path, qtlog):
    app = fit()
    app.tab("Model")
    for name, start in (("a.html", b"<!DOCTYPE html>"), ("a.pdf", b"%PDF")):
        app.answer_with(saved=tmp_path / name).menu("Save a Report…")
        assert (tmp_path / name).read_bytes().startswith(start)
        assert says(app.window.notice).endswith(f"Saved {name}.")
    assert not [record for record in qtlog.records if "Timer" in record.message]
