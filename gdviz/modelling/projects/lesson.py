"""A lesson: ordered scenes, each of which sets the whole window up and says something about it."""

from typing import Annotated, Literal, Self

import msgspec
from msgspec import Meta

from gdviz.modelling.projects.project import Views
from gdviz.modelling.settings import Settings
from gdviz.support.limits import (
    MAX_COMPARED_RUNS,
    MAX_ITERATIONS,
    MAX_SCENE_CHARACTERS,
    MAX_SCENES,
    MAX_TITLE_CHARACTERS,
)

Title = Annotated[str, Meta(max_length=MAX_TITLE_CHARACTERS)]
Text = Annotated[str, Meta(max_length=MAX_SCENE_CHARACTERS)]
Goal = Literal["converge", "diverge", "cost", "error", "reach"]


class _Part(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    def changed(self, **changes: object) -> Self:
        return msgspec.structs.replace(self, **changes)


class Task(_Part, frozen=True, kw_only=True):
    goal: Goal
    limit: Annotated[float, Meta(gt=-1e100, lt=1e100)] = 0.0
    """The steps, the cost, the error, or the distance from `point`, to stay below."""
    point: tuple[float, ...] = ()
    wording: Title = ""
    """The lecturer's own, in place of the goal's."""


class ComparedRun(_Part, frozen=True, kw_only=True):
    """A run to show beside the scene's own. It is trained on arrival."""

    settings: Settings
    colour: Annotated[int, Meta(ge=0, le=10**6)] = 0
    label: Title = ""


class Scene(_Part, frozen=True, kw_only=True):
    title: Title = ""
    text: Text = ""
    answer: Text = ""
    """Takes the place of the text once the scene is revealed."""
    settings: Settings
    views: Views = Views()
    compared: Annotated[tuple[ComparedRun, ...], Meta(max_length=MAX_COMPARED_RUNS)] = ()
    playhead: Literal["play", "end"] | Annotated[int, Meta(ge=0, le=MAX_ITERATIONS)] = "play"
    """Whether the run plays from its start, or where it stands."""
    task: Task | None = None


class Lesson(_Part, frozen=True, kw_only=True):
    title: Title = ""
    scenes: Annotated[tuple[Scene, ...], Meta(min_length=1, max_length=MAX_SCENES)]
