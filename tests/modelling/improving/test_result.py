"""The result of Improve is ordinary settings, which give the very model that the search judged."""

import json
import shlex

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gdviz
from gdviz.cli.main import main
from gdviz.export import export
from gdviz.export.reproduce import fit_command
from gdviz.modelling.advice.appraisal import appraise
from gdviz.modelling.improving.result import settings_of
from gdviz.modelling.improving.search import improve
from gdviz.modelling.improving.start import start_from
from gdviz.modelling.improving.ticks import is_ticked, ticking
from gdviz.modelling.improving.transforms import best_attempt
from gdviz.modelling.models.fitted import model_of
from gdviz.modelling.models.scoring import score_file
from gdviz.modelling.runs.errors import errors_of_optimum
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.sklearn import Regressor
from gdviz.support.errors import Cancelled
from gdviz.support.progress import silent
from gdviz.support.words import figure
from gdviz.tables.frames import from_data
from gdviz.tables.reading import read_table
from tests.export.test_predictions import RUNTIMES
from tests.modelling.improving.test_improve import curved, improved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ASKED = Settings(target="y")


def untidy(count=900):
    """With blanks, a positive target, and a pair of columns that leave two corners empty."""
    data = curved(0, count)
    data["spare"] = data.age + data.spare
    data["y"] = np.exp((data.y + np.cos(data.spare) * data.age) / 2)
    data.loc[::17, "dose"] = np.nan
    return data


@pytest.mark.parametrize("task", ["linear", "logistic", "poisson"])
def test_the_settings_give_the_model_that_the_search_fitted(task):
    data = untidy() if task == "linear" else curved(0, 900, task)
    table = from_data(data)
    start = start_from(table, ASKED.changed(task=task), silent)
    best = best_attempt(start, start.design, silent)
    model = model_of(Study(table).fit(settings_of(start, best)), validate=False)
    searched = model.family.link(best.predict(start.design))
    # Each λ is rounded to two digits.
    assert_allclose(model.predict(data), searched, atol=0.02 * searched.std())


def test_a_product_of_splines_is_scaled_by_its_whole_range_where_a_corner_is_nearly_empty():
    data = {"a": [0, 1, 2, 3, 4, 5, 6.0], "b": [0, 1, 3.5, 3, 2.5, 5, 6], "y": [*range(6), 9]}
    term = "spline(a, 2)*spline(b, 2)"
    model = gdviz.fit(data, "y", features=[], terms=[term], scaling="mean", lam=1)
    assert [term.scale for term in model.terms] == [9] * 4


def test_the_copied_command_repeats_the_model(tmp_path, capsys):
    untidy().to_csv(path := tmp_path / "untidy.csv", index=False)
    assert main(["fit", str(path), "--target", "y", "--improve", "--json"]) == 0
    first = json.loads(capsys.readouterr().out)
    table = read_table(path)
    command = fit_command(improve(table, ASKED, validate=False), table)
    assert main([*shlex.split(command)[1:], "--json"]) == 0
    second = json.loads(capsys.readouterr().out)
    assert "--improve" not in command
    assert first["terms"] == second["terms"] != []
    assert first["coefficients"] == second["coefficients"]
    assert [any("optimistic" in x for x in each["notes"]) for each in (first, second)] == [0, 1]


def test_scoring_a_file_says_how_many_predictions_stopped_at_a_limit(tmp_path):
    model = gdviz.fit({"x": [0, 1, 2], "y": [0, 1, 2]}, "y", task="linear", limits=(-5, 5))
    (path := tmp_path / "new.csv").write_text("x\n-9\n1\n7\n8\n")
    assert score_file(model, path).notes == (
        "1 prediction stopped at the model's lower limit, -5.",
        "2 predictions stopped at the model's upper limit, 5.",
    )


def test_the_report_lists_the_steps_and_a_saved_model_keeps_them(tmp_path):
    model = improved(untidy(), validate=True)
    model.save(tmp_path / "model.json")
    report = " ".join(gdviz.load_model(tmp_path / "model.json").summary().split())
    assert all(step.text in report for step in model.settings.improvement.steps)
    assert model.cv_metrics == dict(model.settings.improvement.cv_metrics)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_exports_match_predict(runtime, tmp_path):
    data = untidy()
    model = improved(data)
    new = data[:40].assign(age=data.age * 3, group=[*data.group[:39], "unseen"])
    names = [spec.name for spec in model.inputs]
    rows = new[names].astype(object).where(new.notna(), None).to_dict("records")
    ending, run = RUNTIMES[runtime]
    export(model, path := tmp_path / f"model{ending}")
    assert_allclose(run(path, names, rows), model.predict(new), rtol=1e-9)


@pytest.mark.parametrize("solver", ["gd", "momentum", "lbfgs", "coordinate"])
def test_other_solvers_reach_the_same_model(solver):
    data = curved(0, 400)
    model = improved(data, solver=solver, max_iter=200_000)
    assert model.outcome == "converged"
    assert_allclose(model.predict(data), improved(data).predict(data), atol=1e-4)


def test_each_step_can_be_taken_out_and_put_back():
    data = untidy()
    study = Study(from_data(data.assign(copy=data.y)))
    settings = improve(study.table, ASKED)
    whole = study.problem(settings).reference.optimum.value
    kinds = {step.kind for step in settings.improvement.steps}
    assert kinds == {"leak", "fill", "penalty", "log", "term", "limits"}
    for step in settings.improvement.steps:
        without = settings.changed(**ticking(step, False, settings))
        assert (is_ticked(step, settings), is_ticked(step, without)) == (True, False)
        assert without.nested_metrics is None
        assert study.fit(without).outcome == "converged"
        again = without.changed(**ticking(step, True, without))
        assert study.problem(again).reference.optimum.value == whole
        assert again.nested_metrics == settings.nested_metrics is not None


def test_stopping_keeps_the_best_so_far():
    table, seen = from_data(curved(0, 900)), []

    def stop_after_a_term(stage, share):
        if seen and seen[-1].terms:
            raise Cancelled

    with pytest.raises(Cancelled):
        improve(table, ASKED, stop_after_a_term, seen.append)
    first, last = (model_of(Study(table).fit(each)) for each in (seen[0], seen[-1]))
    assert not seen[-1].improvement.finished
    assert last.cv_metrics["rmse"] < 0.9 * first.cv_metrics["rmse"]


def test_improving_again_starts_from_the_same_place():
    table = from_data(untidy())
    once = improve(table, ASKED, validate=False)
    assert improve(table, once, validate=False) == once


def test_the_estimator_improves():
    data, fresh = curved(0, 900), curved(1, 900)
    scores = [
        Regressor(improve=on).fit(data.iloc[:, :-1], data.y).score(fresh.iloc[:, :-1], fresh.y)
        for on in (False, True)
    ]
    assert scores[0] < 0.4 < 0.75 < scores[1]


def test_the_verdict_says_which_rows_its_error_is_of_and_when_it_may_be_flattered():
    study = Study(from_data(curved(0, 5000)))
    settings = improve(study.table, ASKED)
    problems = [study.problem(each) for each in (settings, settings.changed(limits=None))]
    nested, edited = (appraise(x, errors_of_optimum(x, silent)).summary for x in problems)
    assert f"RMSE {figure(settings.nested_metrics['rmse'])} cross-validated on 2,000 rows" in nested
    assert "cross-validated, which the search may flatter" in edited


def test_the_limits_hold_every_training_row_though_the_search_saw_a_sample(monkeypatch):
    monkeypatch.setattr("gdviz.modelling.improving.transforms.MOST_ROWS_SEARCHED", 200)
    x, noise = np.random.default_rng(0).normal(size=(2, 5000))
    low, high = gdviz.fit({"x": x, "y": x + 3 * noise}, improve=True).settings.limits
    assert low <= (x + 3 * noise).min() and (x + 3 * noise).max() <= high
