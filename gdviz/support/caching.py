"""Results that are worked out once."""

from collections.abc import Callable
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from cachetools import cached

Function = TypeVar("Function", bound=Callable[..., Any])


def once_per_object(function: Function) -> Function:
    """Keep the result for as long as the first argument lives. The others only report progress.

    Unlike `cached_property` in Python 3.11, a thread that is paused inside it blocks no other.
    """
    return cast(Function, cached(WeakKeyDictionary(), key=lambda owner, *_: owner)(function))
