"""Splits a typed formula into numbers, names and signs, each with its place in the text."""

import difflib
import re
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from gdviz.support.errors import GdvizError

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_PLAIN_DIGITS = str.maketrans(_SUPERSCRIPTS, "0123456789-")
_SPELLINGS = {"**": "^", "÷": "/", "[": "(", "]": ")", "{": "(", "}": ")"}
_SPELLINGS |= dict.fromkeys("−–", "-") | dict.fromkeys("×·⋅∗", "*")
TOKEN = re.compile(
    rf"""(?P<number>([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?)
    |(?P<exponent>⁻?[{_SUPERSCRIPTS[:10]}]+)
    |(?P<word>[^\W\d{_SUPERSCRIPTS}][^\W{_SUPERSCRIPTS}]*|√)
    |(?P<sign>\*\*|[-+*/^(),|{re.escape("".join(_SPELLINGS))}])
    |(?P<other>\S)""",
    re.VERBOSE,
)


class FormulaError(GdvizError):
    """A mistake in the characters of a formula from `start` up to `end`."""

    def __init__(self, message: str, start: int, end: int) -> None:
        super().__init__(message)
        self.start, self.end = start, end


class Token(NamedTuple):
    kind: Literal["number", "exponent", "name", "sign", "end", "column", "is", "is not"]
    text: str
    """In its plain spelling. That of `is` and `is not` is a level of the column before."""
    start: int
    end: int

    def mistake(self, message: str) -> FormulaError:
        return FormulaError(message, self.start, self.end)


def tokens(text: str, start: int, names: Collection[str], hint: str) -> Iterator[Token]:
    """From `start` on. The hint says which names there are."""
    for match in TOKEN.finditer(text, start):
        token = token_of(match)
        yield from _names(token, names, hint) if token.kind == "name" else [token]
    yield Token("end", "", len(text), len(text))


def token_of(match: re.Match[str]) -> Token:
    found, span = match.group(), match.span()
    if match["number"]:
        return Token("number", found, *span)
    if match["exponent"]:
        return Token("exponent", found.translate(_PLAIN_DIGITS), *span)
    if match["word"]:
        return Token("name", found, *span)
    if match["sign"]:
        return Token("sign", _SPELLINGS.get(found, found), *span)
    shown = f"“{found}”" if found.isprintable() else "This character"
    raise FormulaError(f"{shown} has no meaning in a formula. Remove it.", *span)


def _names(word: Token, names: Collection[str], hint: str) -> Iterator[Token]:
    """A word may be several run together, as in xy, sinx and sin2x."""
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    parts = re.findall(f"{longest_first}|[0-9]+", word.text, re.IGNORECASE | re.ASCII)
    if "".join(parts) != word.text:
        close = difflib.get_close_matches(word.text.lower(), names, 1, 0.7)
        remedy = f"Did you mean {close[0]}?" if close else hint
        raise word.mistake(f"“{word.text}” is not known. {remedy}")
    start = word.start
    for part in parts:
        kind: Literal["number", "name"] = "number" if part.isdigit() else "name"
        yield Token(kind, part if part in names else part.lower(), start, start + len(part))
        start += len(part)
