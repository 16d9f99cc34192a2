import csv
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from sklearn.metrics import accuracy_score, log_loss, roc_auc_score

import gdviz
from gdviz.modelling.models import scoring
from gdviz.support.errors import Cancelled

LINE = gdviz.fit({"x": [0, 1, 3, 4], "y": [1, 3, 7, 9]}, missing="mean")


@pytest.fixture
def score(tmp_path):
    def score(text, model=LINE, **options):
        (path := tmp_path / "new.csv").write_bytes(text.encode())
        return scoring.score_file(model, path, **options)

    return score


def predictions(scored):
    return np.concatenate([batch.outputs["prediction"] for batch in scored.batches()])


def written(scored):
    scored.write(stream := io.BytesIO())
    return list(csv.reader(io.StringIO(stream.getvalue().decode(), newline="")))


def test_cells_come_out_as_they_went_in(score, monkeypatch):
    monkeypatch.setattr(scoring, "_CELLS_PER_WRITE", 8)
    rows = [["007", "1.50", 'a "b",\nc'], ["1+1", "NA", "é"], ["", "", ""], ["1e3", "2", " d "]]
    csv.writer(text := io.StringIO()).writerows([["id", "x", "note"], *rows])
    header, *found = written(score(text.getvalue()))
    assert (header, [row[:3] for row in found]) == (["id", "x", "note", "prediction"], rows)
    assert [float(row[3]) for row in found] == approx([4, 5, 5, 5])


def test_the_files_own_prediction_column_is_kept(score):
    scored = score("x,prediction\n1,old\n")
    assert written(scored)[0] == ["x", "input_prediction", "prediction"]
    assert "input_prediction" in scored.notes[0]


def test_a_row_that_cannot_be_placed_is_not_filled_in(score):
    scored = score("x,note\n1,a\n2,b,c\n3,d\n")
    assert predictions(scored) == approx([3, np.nan, 7], nan_ok=True)


def test_a_column_that_the_model_does_not_use_cannot_fail(score):
    assert predictions(score("x\tz\n1\t1,234\n2\t2,345\n")) == approx([3, 5])


def test_metrics_need_the_target(score):
    assert score("x\n1\n").metrics == score("x,y\n1,\n2,?\n").metrics == {}
    assert score("x,y\n0,1\n4,9\n").errors.endswith("training mean gives RMSE 4, MAE 4, R² 0.")
    scored = score("x,Y\n1,4\n2,2\n3,\n")
    assert scored.metrics == approx({"rmse": 5**0.5, "mae": 2, "r2": -4})
    assert scored.errors == (
        "Errors on the 2 rows of new.csv with a prediction and a known y: RMSE 2.236, MAE 2, R² -4."
        " Guessing the training mean gives RMSE 2.236, MAE 2, R² -4."
    )


@pytest.mark.parametrize(
    ("labels", "cells"), [((0, 1), ("0.0", "1")), (("no", "yes"), ("No", "YES"))]
)
def test_logistic_metrics_agree_with_scikit_learn(score, labels, cells):
    y = [0, 0, 1, 0, 1, 1]
    model = gdviz.fit({"x": range(6), "y": [labels[k] for k in y]}, "y")
    scored = score("x,y\n" + "".join(f"{x},{cells[k]}\n" for x, k in enumerate(y)), model)
    p = predictions(scored)
    assert scored.metrics == approx(
        {
            "log_loss": log_loss(y, p),
            "accuracy": accuracy_score(y, p > 0.5),
            "auc": roc_auc_score(y, p),
        }
    )


def test_notes_name_the_class_and_an_unconverged_model(score):
    data = {"x": range(8), "y": ["no", "no", "yes", "no", "no", "no", "yes", "no"]}
    scored = score("x,y\n1,yes\n2,no\n", gdviz.fit(data, "y", solver="gd", max_iter=1))
    assert scored.notes[0] == "Each prediction is the probability that y is yes."
    assert "not the optimum. Not converged" in scored.notes[1]
    assert f"class shares gives log-loss {log_loss([1, 0], [0.25, 0.25]):.4g}," in scored.errors
    assert score("x\n1\n").notes == ()


def test_csv_guards_formulas_and_leaves_numbers_alone(score):
    formulas = ["=1+1", "+A1", "-1+2", "@SUM(A1)", " =1", "\tx", "-2|x!A0", "-f(1)", "-1\n=2"]
    plain = ["-5", "+3.2", "-1e-9", "-.5", "-1.234,5", "-5%", "-$5", "-4 °C", "-", "-inf", "a=b"]
    rows = [[1, cell, ""] for cell in formulas + plain]
    csv.writer(text := io.StringIO()).writerows([["x", "=A1", "^a.*$"], *rows])
    header, *found = written(score(text.getvalue()))
    assert header == ["x", "'=A1", "^a.*$", "prediction"]
    assert [row[1] for row in found] == [f"'{cell}" for cell in formulas] + plain


def test_parquet_with_cells_that_csv_has_no_type_for(tmp_path):
    pl.DataFrame({"x": [1], "tags": [[1, 2]]}).write_parquet(path := tmp_path / "t.parquet")
    assert written(scoring.score_file(LINE, path))[1][:2] == ["1", "[1, 2]"]


def test_scoring_can_be_cancelled(score):
    def cancel(stage, share):
        raise Cancelled

    with pytest.raises(Cancelled):
        written(score("x\n1\n", progress=cancel))


@pytest.fixture
def by_weight(tmp_path):
    (path := tmp_path / "train.csv").write_text("w,y\n1 kg,3\n2 kg,5\n4 kg,9\n")
    return lambda **options: gdviz.fit(path, **options)


@pytest.mark.parametrize("missing", ["drop", "fill"])
@pytest.mark.parametrize("cells", ["2000 g\n3000 g", "2 kg\n3", "2,000.0 g\n3,000.0 g"])
def test_one_column_with_units_is_one_column(score, by_weight, missing, cells):
    assert predictions(score(f"w\n{cells}\n", by_weight(missing=missing))) == approx([5, 7])


def test_filling_is_offered_only_for_the_rows_that_it_scores(score, by_weight):
    text = "w,id\n1 kg,1\n,2\n5 km,3\n2 kg,4\n"
    assert score(text, by_weight()).notes[0] == (
        "2 of 4 rows could not be scored, because of a blank in w, or cells that cannot be used. "
        "A model that fills blanks (--missing fill) scores 1 of them."
    )
    filled = score(text, by_weight(missing="fill"))
    assert np.isnan(predictions(filled)).tolist() == [False, False, True, False]
    assert "fill" not in filled.notes[0]


def test_a_workbooks_percentages_mean_the_same_through_pandas(tmp_path):
    (path := tmp_path / "train.csv").write_text("rate,y\n2%,5\n10%,21\n20%,41\n")
    model = gdviz.fit(path)
    with pytest.warns(UserWarning, match="10% was read as 10"):
        assert model.predict(pd.DataFrame({"rate": [0.03, 0.1]})) == approx([7, 21])
    assert model.predict(pd.DataFrame({"rate": [3, 0.1, 10]})) == approx([7, 1.2, 21])
    assert model.predict({"rate": 0.1}) == approx([1.2])
