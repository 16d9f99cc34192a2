"""Classes that are separated, rare, absent or too many."""

import json

import numpy as np
import pytest
from pytest import approx

import gdviz
from gdviz.core.evaluation.validation import assign_folds
from gdviz.modelling.data.columns import choose_target, suggested_tasks
from gdviz.modelling.runs.errors import refit
from gdviz.modelling.runs.searches import make_folds
from gdviz.modelling.settings import Settings
from gdviz.tables.frames import from_data
from tests.modelling.softmax.classes import several_classes
from tests.modelling.synthetic import run_on

DATA = several_classes()


def relabelled(rows, label="rare"):
    labels = DATA["y"].copy()
    labels[rows] = label
    return DATA | {"y": labels}


def test_a_class_that_stands_apart_gets_a_penalty():
    data = DATA | {"x1": DATA["x1"] + 20 * (DATA["y"] == "c01")}
    model = gdviz.fit(data, "y")
    assert model.outcome == "converged" and model.lam >= 1
    assert "because x1 can separate the classes" in model.notes[-1]
    assert gdviz.fit(data, "y", lam=0).outcome == "stalled"


def test_a_level_that_lacks_a_class_is_named_and_penalised_alone():
    town = np.resize(["east", "north", "west"], 240)
    town[(town == "west") & (DATA["y"] == "c02")] = "east"
    model = gdviz.fit(DATA | {"town": town}, "y")
    assert model.outcome == "converged" and list(model.added_penalty) == ["town=west"]
    assert f"town=west ({sum(town == 'west')} rows, no “c02”)" in model.notes[-1]
    errors = model.standard_errors["c00"]
    assert errors["town=west"] is None and errors["x1"] > 0


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (relabelled([7]), {}, "only one row of the class “rare”"),
        (DATA | {"y": [f"c{at % 51}" for at in range(240)]}, {}, "51 classes .* limit is 50"),
        (DATA | {"y": DATA["x1"]}, {"task": "softmax"}, "holds fractions"),
        (DATA, {"task": "logistic"}, "Use softmax"),
        (DATA, {"degree": 20}, "3 classes with 1,770 terms each make 5,310 .* at most 1,666"),
        (
            relabelled([0, 1]) | {"x1": np.append([np.nan] * 2, DATA["x1"][2:])},
            {},
            "No training row has the class “rare”",
        ),
    ],
)
def test_bad_classes_get_a_clear_message(data, options, message):
    with pytest.raises(gdviz.GdvizError, match=message):
        gdviz.fit(data, "y", **options)


def test_a_fold_that_lacks_a_class_counts_it_as_half_a_row():
    settings = Settings()
    rows = np.flatnonzero(assign_folds(240, settings.folds, settings.seed) == 0)[:2]
    problem = run_on(relabelled(rows), lam=1.0).problem
    assert "has every row of the class “rare” (2 rows)" in problem.notes[-1]
    kept, _ = make_folds(problem.dataset.design, settings, print)[0]
    shares = problem.dataset.family.probabilities(kept.design.scores(refit(problem, kept, print)))
    assert shares[-1].sum() == approx(0.5, rel=0.01)
    for lam in (None, "auto"):
        model = gdviz.fit(relabelled(rows), "y", lam=lam, validate=True)
        assert model.cv_metrics["log_loss"] < model.baseline_metrics["log_loss"]


def test_whole_numbers_are_classes_only_when_asked():
    data = DATA | {"y": np.array([2, 10, 30])[np.unique(DATA["y"], return_inverse=True)[1]]}
    model = gdviz.fit(data, "y", task="softmax")
    assert gdviz.fit(data, "y").task == "linear" and model.classes == ("2", "10", "30")
    assert model.predict_proba(data) == approx(gdviz.fit(DATA, "y").predict_proba(DATA))


@pytest.mark.parametrize(
    ("values", "suggested"),
    [([1, 2, 3], True), ([0, 1], False), ([0.5, 1, 2], False), (range(40), False)],
)
def test_softmax_is_suggested_for_a_few_codes(values, suggested):
    table = from_data(DATA | {"y": np.resize(list(values), 240)})
    tasks = suggested_tasks(choose_target(table, Settings(target="y")))
    assert ("softmax" in tasks) == suggested


def test_a_row_that_cannot_be_scored_has_no_class():
    model, rows = gdviz.fit(DATA, "y"), {"x1": [None, 1e6], "x2": [0, 0], "x3": [0, 0]}
    with pytest.warns(UserWarning, match="could not be scored"):
        labels, shares = model.predict(rows), model.predict_proba(rows)
    assert labels[0] is None and np.isnan(shares[0]).all() and sorted(shares[1]) == [0, 0, 1]
    with pytest.raises(gdviz.GdvizError, match="no classes"):
        gdviz.fit(DATA, "x1").predict_proba(DATA)


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda model: model["class_scores"].pop(), "scores do not match"),
        (lambda model: model["class_scores"][1]["terms"].pop(), "other terms"),
        (lambda model: model["class_scores"][2].update(bias=9.0), "bias and intercept disagree"),
        (lambda model: model.update(classes=["a", "a", "b"]), "classes do not suit"),
        (lambda model: model.update(target_mean=0.5), "mean does not suit"),
    ],
)
def test_a_damaged_model_file_is_refused(tmp_path, damage, reason):
    damage(document := json.loads(gdviz.fit(DATA, "y").to_json()))
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(gdviz.GdvizError, match=reason):
        gdviz.load_model(tmp_path / "model.json")


def test_a_column_called_label_is_the_guess_only_if_it_can_be_fitted():
    for labels, guess in ((DATA["y"], "label"), (relabelled([7])["y"], "x2")):
        assert gdviz.fit({"label": labels, "x1": DATA["x1"], "x2": DATA["x2"]}).target == guess


def test_rows_are_ample_only_for_the_terms_of_all_the_classes():
    few, ample = (gdviz.fit(several_classes(n, 1), "y", validate=True) for n in (2999, 3000))
    assert few.cv_metrics and not few.has_ample_rows
    assert ample.cv_metrics is None and ample.has_ample_rows
