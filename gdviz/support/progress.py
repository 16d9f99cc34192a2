"""How long work reports on itself, and how it is cancelled."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called often with what is being done and the share of it done. May raise `Cancelled`."""


def silent(stage: str, share: float) -> None:
    """The progress callback of a caller that does not watch."""


def portion(progress: Progress, stage: str, index: int, count: int) -> Progress:
    """Report a subtask's progress as part `index` of `count` equal parts of `stage`."""
    return lambda _, share: progress(stage, (index + share) / count)
