"""Notes that add up, when a table is read a part at a time."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Self

_MOST_EXAMPLES = 5


class Tally(str):
    """A note with a count of rows or cells. `say` takes the count, and then any examples."""

    total: int
    say: Callable[..., str]
    topic: Hashable
    examples: Sequence[str]

    def __new__(
        cls,
        total: int,
        say: Callable[..., str],
        topic: Hashable = None,
        examples: Sequence[str] = (),
    ) -> Self:
        """Notes add up if they have one `topic`. By default, that is all but their count."""
        self = super().__new__(cls, say(total, *examples))
        self.total, self.say, self.topic, self.examples = total, say, topic or say(0), examples
        return self


def added_up(notes: Iterable[str]) -> list[str]:
    """Each note once, in the order that they first came."""
    found: dict[Hashable, str] = {}
    for note in notes:
        if not isinstance(note, Tally):
            found[note] = note
        elif isinstance(first := found.get(note.topic), Tally):
            examples = [*first.examples, *note.examples][:_MOST_EXAMPLES]
            found[note.topic] = Tally(first.total + note.total, first.say, note.topic, examples)
        else:
            found[note.topic] = note
    return list(found.values())
