"""The user's text on one line, or wrapped for a terminal."""

import textwrap

LINE_WIDTH = 80


def printable(text: str) -> str:
    """A cell must not break a line, or send control codes to the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def wrapped(start: str, text: str) -> list[str]:
    indent = " " * len(start)
    lines = textwrap.wrap(
        printable(text), LINE_WIDTH, initial_indent=start, subsequent_indent=indent
    )
    return lines or [start.rstrip()]
