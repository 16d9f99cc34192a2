"""Notes that add up, when a table is read a part at a time."""

from collections.abc import Callable, Hashable, Iterable
from typing import Self


class Tally(str):
    """A note with a count of rows or cells. Any example in it is from the first part."""

    total: int
    say: Callable[[int], str]
    topic: Hashable

    def __new__(cls, total: int, say: Callable[[int], str], topic: Hashable = None) -> Self:
        """Notes add up if they have one `topic`. By default, that is all but their count."""
        self = super().__new__(cls, say(total))
        self.total, self.say, self.topic = total, say, topic or say(0)
        return self


def added_up(notes: Iterable[str]) -> list[str]:
    """Each note once, in the order that they first came."""
    found: dict[Hashable, str] = {}
    for note in notes:
        if not isinstance(note, Tally):
            found[note] = note
        elif isinstance(first := found.get(note.topic), Tally):
            found[note.topic] = Tally(first.total + note.total, first.say, note.topic)
        else:
            found[note.topic] = note
    return list(found.values())
