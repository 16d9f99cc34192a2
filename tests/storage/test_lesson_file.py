import json
import re
import zipfile
from pathlib import Path

import pytest

from gdviz.modelling.projects.lesson import Task
from gdviz.storage.built_in_lessons import LESSONS
from gdviz.storage.project_file import open_project, open_unpacked, save_project
from gdviz.support import limits
from gdviz.support.errors import GdvizError
from gdviz.support.progress import silent

(EXAMPLE,) = re.findall(
    r"```json(.*?)```", (Path(__file__).parents[2] / "docs/lessons.md").read_text("utf-8"), re.S
)


def zipped(path, document, folder=LESSONS["Choosing α"]):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("project.json", document)
        archive.write(folder / "table", "table")
    return path


@pytest.mark.parametrize("folder", LESSONS.values(), ids=lambda folder: folder.name)
def test_a_built_in_lesson_is_a_project_like_any_other(folder, tmp_path):
    project = open_unpacked(folder, silent)
    by_hand = zipped(tmp_path / "a.gdviz", (folder / "project.json").read_bytes(), folder)
    save_project(project, tmp_path / "b.gdviz", silent)
    for path in (by_hand, tmp_path / "b.gdviz"):
        assert open_project(path, silent).lesson == project.lesson


def test_the_example_in_the_docs_opens(tmp_path):
    (scene,) = open_project(zipped(tmp_path / "a.gdviz", EXAMPLE), silent).lesson.scenes
    assert (scene.text, scene.task) == (r"Raise $\alpha$.", Task(goal="converge", limit=50))


@pytest.mark.parametrize(
    ("change", "copies", "message"),
    [
        ({}, limits.MAX_SCENES + 1, f"<= {limits.MAX_SCENES}"),
        ({}, 0, ">= 1"),
        ({"text": "x" * (limits.MAX_SCENE_CHARACTERS + 1)}, 1, "<= 1000.*text"),
        ({"title": "x" * (limits.MAX_TITLE_CHARACTERS + 1)}, 1, "<= 80.*title"),
        ({"compared": [{"settings": {}}] * (limits.MAX_COMPARED_RUNS + 1)}, 1, "<= 20.*compared"),
        ({"task": {"goal": "print(1)"}}, 1, "goal"),
        ({"playhead": -1}, 1, "playhead"),
        ({"script": ""}, 1, "script"),
    ],
)
def test_a_lesson_past_a_limit_or_with_unknown_parts_is_refused(tmp_path, change, copies, message):
    document = json.loads(EXAMPLE)
    document["lesson"]["scenes"] = [document["lesson"]["scenes"][0] | change] * copies
    with pytest.raises(GdvizError, match=message):
        open_project(zipped(tmp_path / "a.gdviz", json.dumps(document)), silent)
