"""A message for the user, with buttons for what to do about it."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

Tone = Literal["plain", "good", "warning", "bad"]
Choice = tuple[str, Callable[[], Any]]


class Notice(NamedTuple):
    text: str
    tone: Tone = "plain"
    choices: Sequence[Choice] = ()
