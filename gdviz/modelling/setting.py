"""How a setting is declared. Its cache keys, its checks, its flag and its control follow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

from gdviz.support.errors import GdvizError

LARGEST = 1e100


class Stage(IntEnum):
    """The first result that a setting changes. It changes all the later ones too."""

    DATASET = 0
    SEARCH = 1
    """Cross-validation of λ, the degree or the features."""
    PROBLEM = 2
    RUN = 3
    MODEL = 4
    """How a run that has ended is reported and used."""


@dataclass(frozen=True)
class Setting:
    stage: Stage | Callable[[Any], Stage]
    """Or a function of the other settings."""
    label: str
    """Of its control."""
    help: str
    """In ASCII, for --help. It is the control's tooltip too."""
    choices: Mapping[str, str] = field(default_factory=dict)
    """The label of each value."""
    low: float = 0
    high: float = LARGEST
    """A whole number may equal it. Any other must stay below it, unless `includes_high`."""
    includes_high: bool = False
    step: float = 1
    """Of its control's arrows. It is an int only if the setting is a whole number."""
    subject: str = ""
    """Of a message about it, where the label would not do."""
    flag: str = ""
    """Where it is not the setting's name."""
    metavar: str = ""
    place: Literal["", "model", "solver"] = ""
    """Where the window makes a control for it. Without one, it has a control of its own or none."""
    is_option: bool = True
    """Whether `gdviz fit` and `gdviz.fit` take it."""

    def stage_in(self, settings: object) -> Stage:
        return self.stage(settings) if callable(self.stage) else self.stage

    def check(self, value: object) -> None:
        """Lists are checked by the settings that have them."""
        if isinstance(value, str) and self.choices and value not in self.choices:
            wanted = f"one of {', '.join(self.choices)}, not “{value}”"
        elif isinstance(value, float) and self.includes_high:
            if self.low <= value <= self.high:
                return
            wanted = f"a number from {self.low:g} to {self.high:g}, not {value:g}"
        elif isinstance(value, float) and not self.low <= value < self.high:
            below = f"and below {self.high:g}" if self.high < LARGEST else "up"
            wanted = f"a number from {self.low:g} {below}, not {value:g}"
        elif type(value) is int and not self.low <= value <= self.high:
            wanted = f"from {self.low:,} to the limit of {self.high:,}, not {value:,}"
        else:
            return
        raise GdvizError(f"{self.subject or f'The {self.label.lower()}'} must be {wanted}.")
