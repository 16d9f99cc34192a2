"""How much better one model's leave-one-out losses are than another's."""

import math

from gdviz.core.arrays import Vector
from gdviz.core.losses.loss import Loss


def paired_gain(before: Vector, after: Vector) -> tuple[float, float]:
    """The fall in the rows' mean loss: as a share of it, and in standard errors."""
    size = float(before.mean()) or 1.0
    falls = (before - after) / size
    share, spread = float(falls.mean()), float(falls.std()) / math.sqrt(len(falls))
    return share, share / (spread or 1.0)


def error_gain(share: float, loss: Loss) -> float:
    """The error that people read is the root of a squared loss."""
    return 1 - math.sqrt(max(1 - share, 0.0)) if loss.is_quadratic else share
