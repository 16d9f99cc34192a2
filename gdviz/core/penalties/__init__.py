"""The forms of penalty. A line here puts one in the menus, in --help and in the tests."""

from gdviz.core.penalties.penalty import Penalty
from gdviz.core.penalties.ridge import Ridge

__all__ = ["PENALTIES", "Penalty", "Ridge"]

PENALTIES: dict[str, type[Penalty]] = {"ridge": Ridge}
