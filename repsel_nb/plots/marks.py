"""The thresholds to mark on an axis of λ."""

import math
from typing import NamedTuple

from ..selection import Thresholds


class Mark(NamedTuple):
    name: str  # the subscript of λ
    lam: float
    source: str
    meaning: str


def threshold_marks(thresholds: Thresholds) -> list[Mark]:
    """Those that are finite, ascending. One that is not positive guarantees nothing."""
    apart = "below it, no group is represented from outside"
    marks = [
        Mark("min", thresholds.lambda_min, "Corollary 1", "below it, every item represents itself"),
        Mark(
            "max",
            thresholds.lambda_max,
            "Theorem 1",
            "equation (6), the paper's λ for one representative",
        ),
        Mark(
            "single", thresholds.lambda_single, "Theorem 1, exact", "from here, one representative"
        ),
    ]
    if thresholds.lambda_c is not None and thresholds.lambda_block is not None:
        marks.append(Mark("c", thresholds.lambda_c, "Theorem 2", apart))
        marks.append(Mark("block", thresholds.lambda_block, "Theorem 2, wider", apart))
    return sorted((mark for mark in marks if math.isfinite(mark.lam)), key=lambda mark: mark.lam)
