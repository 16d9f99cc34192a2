import numpy as np
import pytest

from gdviz.modelling.edits import edited
from gdviz.modelling.projects.controls import CONTROLS
from gdviz.modelling.projects.lesson import Scene, Task
from gdviz.modelling.projects.project import Views
from gdviz.modelling.projects.tasks import assess, describe
from gdviz.modelling.settings import Settings
from gdviz.storage.built_in_lessons import LESSONS
from gdviz.support.progress import silent
from tests.lessons.course import SOLUTIONS, Trial, project_of


@pytest.mark.parametrize("title", LESSONS)
def test_a_lesson_is_short_and_calls_its_data_synthetic(title):
    scenes = project_of(title).lesson.scenes
    assert 4 <= len(scenes) <= 6
    assert scenes[0].settings.formula or "synthetic" in scenes[0].text.lower()
    assert any("**Predict:**" in scene.text for scene in scenes)
    assert all(set(scene.views.controls) <= set(CONTROLS) for scene in scenes)
    assert all(scene.answer for scene in scenes if scene.task)
    assert sum(scene.task is not None for scene in scenes) == (title in SOLUTIONS)


@pytest.mark.parametrize("title", LESSONS)
def test_each_run_is_the_one_worked_by_hand(title):
    for scene in project_of(title).lesson.scenes:
        for settings in (scene.settings, *(run.settings for run in scene.compared)):
            trial = Trial(title, settings)
            run, hand = trial.run, trial.hand
            assert run.final_cost == pytest.approx(hand.cost(trial.end), rel=1e-6, abs=1e-9)
            if run.outcome == "converged":
                assert np.abs(hand.gradient(trial.end)).max() < 1e-4
            if settings.solver in ("gd", "momentum") and settings.alpha != "auto":
                path = hand.path(run.steps.last_iteration)[run.steps.iterations.astype(int)]
                np.testing.assert_allclose(trial.thetas, path, rtol=1e-7, atol=1e-8)
                if run.outcome == "converged":
                    assert hand.steps_to_settle() == pytest.approx(trial.steps, rel=0.15, abs=2)


@pytest.mark.parametrize("title", SOLUTIONS)
def test_a_task_is_failed_on_arrival_and_passed_with_its_controls(title):
    (scene,) = (scene for scene in project_of(title).lesson.scenes if scene.task)
    assert not assess(scene, Trial(title, scene.settings).run, silent).passed
    for changes in SOLUTIONS[title]:
        assert changes.keys() <= set(scene.views.controls)
        attempt = assess(scene, Trial(title, edited(scene.settings, changes, None)).run, silent)
        assert attempt.passed, (changes, attempt)


LINE = Trial("Choosing α", Settings(solver="gd", scaling="none", target="y", alpha=0.5))


def attempt(task, trial=LINE, controls=None):
    scene = Scene(settings=LINE.settings, views=Views(controls=controls), task=task)
    return assess(scene, trial.run, silent)


def test_under_a_number_of_steps_means_fewer():
    assert attempt(Task(goal="converge", limit=LINE.steps + 1)).passed
    assert attempt(Task(goal="converge", limit=LINE.steps)) == (
        False,
        f"Not yet: this run converged in {LINE.steps} steps, 1 too many.",
    )
    assert not attempt(Task(goal="converge", limit=99), LINE.but(max_iter=5)).passed


def test_only_a_diverging_run_diverges_and_it_passes_nothing_else():
    wild = LINE.but(alpha=1.2)
    assert attempt(Task(goal="diverge"), wild).passed and not attempt(Task(goal="diverge")).passed
    for goal in ("converge", "cost", "error", "reach"):
        assert not attempt(Task(goal=goal, limit=1e99, point=(1, 3)), wild).passed


def test_a_cost_or_an_error_is_the_true_one_and_its_excess_is_told():
    short = LINE.but(max_iter=3)
    for goal, trial, value in (
        ("cost", short, short.costs[-1]),
        ("error", LINE, LINE.hand.validation_error),
    ):
        assert attempt(Task(goal=goal, limit=value * 1.001), trial).passed
        passed, text = attempt(Task(goal=goal, limit=value - 0.25), trial)
        assert not passed and f"{value:.4g}, 0.25 too high" in text
    assert not attempt(Task(goal="error", limit=1e9), short).passed


def test_with_a_hold_out_the_error_is_that_of_where_the_run_ends():
    held = LINE.but(holdout=0.3, max_iter=2)
    error = np.sqrt(2 * held.run.steps.holdout[-1])
    assert f"RMSE is {error:.4g}" in attempt(Task(goal="error", limit=9), held).text


def test_a_point_is_reached_within_its_distance():
    task = Task(goal="reach", limit=0.6, point=(1.3, 2.6))
    assert describe(task) == "Reach the minimum near (1.3, 2.6)." and attempt(task).passed
    assert attempt(task.changed(limit=0.4)) == (
        False,
        "Not yet: this run ended at (1, 3), 0.5 away.",
    )
    assert not attempt(task.changed(point=(1.0,))).passed


def test_a_task_in_a_lecturers_words_keeps_its_point_a_secret():
    task = Task(goal="reach", limit=0.4, point=(1.3, 2.6), wording="Find the {lowest} minimum.")
    assert describe(task) == task.wording
    assert attempt(task) == (False, "Not yet: this run ended at (1, 3).")


@pytest.mark.parametrize(
    ("control", "changes"),
    [
        ("alpha", {"alpha_changes": ((3, 0.6),)}),
        ("solver", {"solver": "momentum"}),
        ("scaling", {"scaling": "standard"}),
        ("start", {"start": (1.0, 2.0)}),
        ("options", {"max_iter": 500}),
        ("holdout", {"intercept": False}),
        ("momentum", {"momentum": 0.5}),
        ("data", {"missing": "mean"}),
    ],
)
def test_a_change_counts_only_where_its_control_is_offered(control, changes):
    task = Task(goal="converge", limit=9999)
    trial = Trial(LINE.title, edited(LINE.settings, changes, None))
    assert attempt(task, trial, (control,)).passed
    passed, text = attempt(task, trial, tuple(CONTROLS.keys() - {control}))
    assert not passed and "must stay as given" in text
