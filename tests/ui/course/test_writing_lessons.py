"""Writing a lesson in the window, as a lecturer does."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from gdviz.modelling.data import source
from gdviz.modelling.projects.lesson import Task
from gdviz.support.limits import MAX_SCENE_CHARACTERS
from gdviz.ui.panels.lesson.editor import LessonEditor
from gdviz.ui.state.lesson import author
from tests.ui.driver import says


def add(app, title):
    editor = app.menu("Add This as a Scene").window.findChild(LessonEditor)
    app.type(editor.form.title, title)
    return editor


def titles(app):
    lesson = app.workspace.document.lesson
    return "".join(scene.title for scene in lesson.scenes) if lesson else ""


def test_a_lesson_is_written_saved_and_opened_by_a_student(trained, launch, flats, tmp_path):
    app, alpha = trained, trained.sidebar.training.alpha.box
    app.type(alpha, "0.5").menu("Keep the Run").type(alpha, "0.02").playback.seek(5)
    editor = add(app, "Slow")
    form = editor.form
    QTest.keyClicks(form.text, r"Raise $\alpha$.")
    assert form.preview.text == app.window.lesson.text.text == r"Raise $\alpha$."
    app.click(form.every_control).click(form.controls.boxes["alpha"])
    app.click(form.hidden.boxes["optimum"])
    app.choose(form.goal, "Converge in under N steps").type(form.limit, "90")
    assert "Converge in under 90 steps" in app.window.lesson.task.text()
    app.menu("Go to the End").type(alpha, "1.5")
    app.choose(add(app, "Fast").form.start, "Stands at the end")
    assert app.workspace.project.unsaved and "•" in app.window.windowTitle()
    app.answer_with(saved=tmp_path / "week1").menu("Save the Project")
    assert not app.workspace.project.unsaved
    written = app.workspace.document.lesson
    app.close()
    flats[0].unlink()

    student = launch().open(tmp_path / "week1.gdviz")
    workspace = student.workspace
    assert workspace.document.lesson == written and student.window.lesson.place.text() == "1 of 2"
    assert (student.run.alpha, student.playback.position) == (0.02, 5)
    assert [kept.run.alpha for kept in workspace.runs.shown()] == [0.5, 0.02]
    views = workspace.display.views
    assert (views.controls, views.hidden) == (("alpha",), ("optimum",))
    assert workspace.lesson.scene.task == Task(goal="converge", limit=90)
    assert student.key(Qt.Key.Key_PageDown).run.alpha == 1.5 and not workspace.project.unsaved


def test_each_edit_of_the_list_is_undone_and_redone(trained):
    for title in "ABC":
        editor = add(trained, title)
    history, seen = trained.workspace.document.history, ["ABC"]
    for text, after in (
        *(("Move up", "ACB"), ("Move up", "CAB"), ("Duplicate", "CCAB"), ("Move down", "CACB")),
        *(("Delete", "CAB"), ("Delete", "CA"), ("Delete", "C"), ("Delete", "")),
    ):
        assert titles(trained.click(editor.buttons[text])) == after
        seen.append(after)
    assert not trained.window.lesson.isVisible() and not editor.form.isEnabled()
    for act, order in ((history.undo, seen[-2::-1]), (history.redo, seen[1:])):
        for expected in order:
            act()
            listed = (editor.scenes.item(row).text() for row in range(editor.scenes.count()))
            assert titles(trained.settle()) == "".join(text[-1] for text in listed) == expected


def test_an_update_takes_the_window_and_keeps_the_words_and_what_is_hidden(trained):
    editor = add(trained, "A")
    trained.click(editor.form.hidden.boxes["verdict"]).click(trained.window.lesson.reveal)
    trained.type(trained.sidebar.training.alpha.box, "0.25").workspace.display.show(log_x=True)
    scene = trained.click(editor.buttons["Update from the window"]).workspace.lesson.scene
    assert (scene.title, scene.settings.alpha) == ("A", 0.25)
    assert (scene.views.log_x, scene.views.hidden) == (True, ("verdict",))


def test_editing_a_scene_leaves_the_window_as_it_is_being_set_up(trained):
    editor = add(trained, "A")
    trained.workspace.display.show(log_x=True)
    trained.click(editor.form.hidden.boxes["optimum"])
    views = trained.workspace.display.views
    assert (views.log_x, views.hidden) == (True, ("optimum",))


def test_work_that_is_in_no_scene_is_not_lost(trained, tmp_path):
    add(trained, "A")
    trained.type(trained.sidebar.training.alpha.box, "0.25").menu("Keep the Run")
    trained.answer_with(saved=tmp_path / "a").menu("Save the Project")
    assert trained.type(trained.sidebar.training.alpha.box, "0.3").workspace.project.unsaved
    trained.menu("Save the Project").open(tmp_path / "a.gdviz")
    assert trained.workspace.document.settings.alpha == "auto"
    assert trained.menu("Undo move to a scene").run.alpha == 0.3
    assert [(k.run.alpha, k.visible) for k in trained.workspace.document.kept] == [(0.25, True)]


def test_a_built_in_lesson_is_edited_and_saved_as_ones_own(app, tmp_path):
    editor = app.menu("Why scale").menu("Edit the Lesson…").window.findChild(LessonEditor)
    editor.scenes.setCurrentRow(2)
    assert not app.settle().workspace.project.unsaved
    assert app.type(editor.form.title, "Mine").workspace.project.unsaved
    app.answer_with(saved=tmp_path / "mine").menu("Save the Project")
    assert "Mine" not in titles(app.menu("Why scale"))
    assert "Mine" in titles(app.open(tmp_path / "mine.gdviz"))


def test_a_lesson_with_a_linked_table_says_so(app, flats, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "LARGEST_EMBEDDED", 10)
    add(app.open(flats[0]), "A")
    app.answer_with(saved=tmp_path / "a").menu("Save the Project")
    assert "flats.csv" in says(app.window.notice) and "both files" in says(app.window.notice)


def test_the_lesson_outlives_another_reading_of_its_table(trained):
    add(trained, "A")
    reading = trained.workspace.document.state.reading
    trained.window.overrides.read_again(type(reading)(missing_values=("100",)))
    assert titles(trained.settle()) == "A" and trained.window.lesson.isVisible()


@pytest.mark.parametrize("limit", ["MAX_SCENES", "MAX_COMPARED_RUNS"])
def test_a_scene_past_a_limit_is_refused(trained, monkeypatch, limit):
    add(trained, "A")
    monkeypatch.setattr(author, limit, int(limit == "MAX_SCENES"))
    trained.menu("Keep the Run").menu("Add This as a Scene")
    assert titles(trained) == "A" and "The limit is" in says(trained.window.notice)


def test_text_past_the_limit_is_refused_and_not_thrown_away(trained):
    form, text = add(trained, "A").form, "x" * (MAX_SCENE_CHARACTERS + 1)
    form.text.setPlainText(text)
    assert "over the limit" in form.refusal.text() and not trained.workspace.lesson.scene.text
    assert trained.type(form.title, "B") and form.text.toPlainText() == text
    QTest.keyClick(form.text, Qt.Key.Key_Delete)
    assert trained.workspace.lesson.scene.text == text[1:] and not form.refusal.text()


def test_the_writer_has_every_control_until_the_editor_is_closed(trained):
    editor, alpha = add(trained, "A"), trained.sidebar.training.alpha
    trained.click(editor.form.every_control).type(alpha.box, "0.25")
    scene = trained.click(editor.buttons["Update from the window"]).workspace.lesson.scene
    assert (scene.settings.alpha, scene.views.controls) == (0.25, ())
    editor.accept()
    assert not trained.settle().sidebar.isVisible()


def test_one_lesson_has_a_table_a_surface_and_generated_data(trained, tmp_path):
    editor = add(trained, "A")
    for subject in ("A surface", "Generated data", "The table"):
        add(trained.choose(editor.subject, subject), subject)
    trained.answer_with(saved=tmp_path / "a").menu("Save the Project")
    editor.accept()
    trained.open(tmp_path / "a.gdviz")
    for names in (("area", "rooms"), ("x", "y"), ("x^2", "x^3"), ("area", "rooms")):
        assert trained.trainer.result.problem.parameter_names[-2:] == names
        trained.workspace.lesson.step(1)
        trained.settle()


def test_each_new_beginning_sets_up_the_next_scene(app, flats, tmp_path):
    add(app.menu("New Surface"), "A").accept()
    add(app.menu("Generate Data"), "B")
    fit = app.menu("Draw a Line").window.tabs.view("Descent").fit
    for x, y in ((2, 2), (5, 6), (8, 7)):
        app.click_plot(fit, x, y)
    add(app, "C")
    add(app.open(flats[0]), "D")
    add(app.menu("New Surface"), "E").accept()
    app.answer_with(saved=tmp_path / "a").menu("Save the Project").open(tmp_path / "a.gdviz")
    assert titles(app) == "ABCDE"
    for name in ("y", "x^3", "x", "rooms", "y"):
        assert app.trainer.result.problem.parameter_names[-1] == name
        app.menu("Next Scene")
    assert not titles(app.menu("Generate Data")), "a lesson that is only being taken is left"


@pytest.mark.parametrize("box", ["text", "title", "every_control"])
def test_undo_redo_and_save_work_in_the_editor(trained, tmp_path, box):
    add(trained, "A")
    editor = add(trained, "B")
    trained.click(editor.buttons["Move up"]).answer_with(saved=tmp_path / "a")
    editor.activateWindow()
    QTest.qWaitForWindowActive(editor)
    getattr(editor.form, box).setFocus()
    keys = QKeySequence.StandardKey
    for key, order in ((keys.Undo, "AB"), (keys.Redo, "BA"), (keys.Save, "BA")):
        QTest.keySequence(editor, QKeySequence(key))
        assert titles(trained.settle()) == order
    assert (tmp_path / "a.gdviz").exists()


def test_a_task_is_worded_and_its_point_typed_in_any_usual_way(app):
    form = add(app.menu("New Surface"), "A").form
    app.choose(form.goal, "Reach the minimum near a point").type(form.wording, "Find the lowest.")
    assert app.window.lesson.task.text().startswith(
        ("Task: Find the lowest.", "✓ Find the lowest.")
    )
    for text, point in (("-1.03,0", (-1.03, 0)), ("(1, 2)", (1, 2)), ("1,5 2", (1.5, 2))):
        assert app.type(form.point, text).workspace.lesson.scene.task.point == point
