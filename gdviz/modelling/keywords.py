"""Settings and reading options from keywords, as loosely as people write them in Python."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from gdviz.support.errors import GdvizError

Choices = TypeVar("Choices", bound=msgspec.Struct)

_LISTS_OF_TEXT = ("features", "terms", "where", "missing_values", "keep_values")


def from_keywords(
    kind: type[Choices], keywords: Mapping[str, Any], function: str = "gdviz.fit"
) -> Choices:
    values = {name: _plain(value) for name, value in keywords.items()}
    # The option --term is a keyword too, and a level may be given as the number that spells it.
    if "term" in values and "terms" not in values:
        values["terms"] = values.pop("term")
    with suppress(KeyError, TypeError, ValueError):
        values["reference"] = [(str(name), str(level)) for name, level in values["reference"]]
    if isinstance(row := values.get("exclude_rows"), int):
        values["exclude_rows"] = [row]
    if (label := values.get("positive")) is not None:
        values["positive"] = str(label)
    for name in _LISTS_OF_TEXT:
        if (given := values.get(name)) is not None:
            values[name] = [str(item) for item in (given if isinstance(given, list) else [given])]
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        detail = str(error).replace("Object contains unknown field", "there is none called")
        raise GdvizError(
            f"Bad option: {detail.replace('$.', '')}. See help({function})."
        ) from error


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, str) or not isinstance(value, Iterable):
        return value
    return [_plain(item) for item in (value.items() if isinstance(value, Mapping) else value)]
