"""What a project or a scene can be on, and how the window begins on each."""

from typing import Literal

from gdviz.modelling.projects.project import Views
from gdviz.modelling.settings import Settings
from gdviz.modelling.table_settings import Drawing, Edits
from gdviz.ui.state.document import FRESH_SETTINGS

Subject = Literal["table", "generator", "drawing", "surface"]


def subject_of(settings: Settings) -> Subject:
    if settings.formula is not None:
        return "surface"
    if settings.edits and settings.edits.drawing:
        return "drawing"
    return "generator" if settings.generator else "table"


def drawing_settings(drawing: Drawing) -> Settings:
    target, task = ("y", "linear") if drawing == "line" else ("class", "logistic")
    return FRESH_SETTINGS.changed(target=target, task=task, edits=Edits(drawing=drawing))


def first_views(settings: Settings) -> Views:
    subject = subject_of(settings)
    return Views(filled="Fit" if subject == "generator" else "", editing=subject == "drawing")
