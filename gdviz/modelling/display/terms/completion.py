"""The columns and functions that a half-typed formula may go on with."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gdviz.core.expressions.table_formulas import quoted_name
from gdviz.core.expressions.table_tokens import TABLE_FUNCTIONS

_SINCE_A_SIGN = re.compile(r"[^-+*/^(),:<>=!|`]*\Z")
_MOST = 100


class Completions(NamedTuple):
    typed: str
    """The end of the text, which a choice replaces."""
    choices: list[str]


def completions(text: str, columns: Sequence[str], asked: bool = False) -> Completions:
    """`text` goes up to the cursor. Unless they are `asked` for, only a begun name has any."""
    begun = _SINCE_A_SIGN.search(text)
    assert begun
    typed = text[text.rfind("`") :] if text.count("`") % 2 else begun[0].lstrip()
    wanted = typed.removeprefix("`").casefold()
    is_level = re.search(r"(?<![<>])=\s*\Z", text.removesuffix(typed))
    is_whole = any(name.casefold() == typed.strip().casefold() for name in columns)
    is_number = re.fullmatch(r"[\d.]+(e\d*)?\s*", typed)
    if not asked and (not typed or is_level or is_whole or is_number):
        return Completions(typed, [])
    options = [(name.casefold(), quoted_name(name)) for name in columns]
    options += [(name, f"{name}(") for name in TABLE_FUNCTIONS if name.isascii()]
    found = [option for option in options if wanted in option[0]]
    found.sort(key=lambda option: not option[0].startswith(wanted))
    return Completions(typed, [choice for _, choice in found[:_MOST]])
