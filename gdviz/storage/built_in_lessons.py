"""The lessons that come with gdviz. Each is a project, unpacked in a folder."""

from pathlib import Path

import msgspec


class _Titled(msgspec.Struct):
    title: str


class _Heading(msgspec.Struct):
    lesson: _Titled


LESSONS: dict[str, Path] = {
    msgspec.json.decode(path.read_bytes(), type=_Heading).lesson.title: path.parent
    for path in sorted((Path(__file__).parents[1] / "data" / "lessons").glob("*/project.json"))
}
"""Their folders by title, in the order of a course."""
