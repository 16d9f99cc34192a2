"""The command and the Python call that fit the same model again."""

import os
import re
import shlex
from typing import Any

import msgspec

from gdviz.modelling.settings import SETTINGS, Settings
from gdviz.tables.table import Table

_FLAGS = {"kinds": "kind", **{name: each.flag for name, each in SETTINGS.items()}}


def flag(field: str) -> str:
    """The command line's name for a field of Settings or ReadOptions."""
    return "--" + (_FLAGS.get(field) or field.replace("_", "-"))


def fit_command(settings: Settings, table: Table) -> str:
    """For a POSIX shell, or PowerShell on Windows. A table that is no file must be saved first."""
    words = ["gdviz", "fit", str(table.path or table.name)]
    for field, value in _chosen(settings, table).items():
        items = value if isinstance(value, tuple) else (value,)
        texts = [f"{x[0]}={x[1]}" if isinstance(x, tuple) else str(x) for x in items]
        if isinstance(value, bool):
            words.append(flag(field))
        elif any(text.startswith("-") for text in texts):
            words += [f"{flag(field)}={text}" for text in texts]
        else:
            words += [flag(field), *texts]
    return " ".join(map(for_powershell if os.name == "nt" else shlex.quote, words))


def python_call(settings: Settings, table: Table) -> str:
    arguments = [repr(str(table.path or table.name))]
    for field, value in _chosen(settings, table).items():
        arguments.append(f"{field}={list(value) if isinstance(value, tuple) else value!r}")
    arguments.append("validate=True")
    return (
        "import gdviz\n\nmodel = gdviz.fit(\n" + "".join(f"    {a},\n" for a in arguments) + ")\n"
    )


def _chosen(settings: Settings, table: Table) -> dict[str, Any]:
    """The fields that differ from their defaults, as plain Python values."""
    return {
        field.name: msgspec.to_builtins(value, enc_hook=lambda number: number.item())
        for choices in (settings, table.options)
        for field in msgspec.structs.fields(choices)
        if (value := getattr(choices, field.name)) != field.default and field.name != "improvement"
    }


def for_powershell(word: str) -> str:
    """Double quotes where they keep the word as it is, since cmd knows those too."""
    if re.fullmatch(r"[\w:./\\-]+", word):
        return word
    # PowerShell takes typographic quotes for plain ones.
    if not re.search('[$`"“”„]', word):
        return f'"{word}"'
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
