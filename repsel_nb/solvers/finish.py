"""The last step of program (4), for either norm."""

import numpy as np

from ..costs.lists import TooManyEntriesError, entry_limit
from . import ascent
from .program import Answer
from .relaxation import Relaxation
from .swaps import SwapSearch


def finished(best: Answer, dual: Relaxation, tol: float) -> Answer:
    """The answer with its bound; a 0/1 one, if rounding and swaps find one that is as good."""
    if best.Z is not None:
        program = dual.program
        fees = program.fees[dual.rows]
        if program.squared:  # The fee for a row as large as the targets that it reaches.
            reach, _ = ascent.describe(*dual.lists, program.weights, dual.prices, dual.y)
            fees = fees * np.sqrt(reach[:-1])
        search = SwapSearch(dual.lists, program.weights, dual.cut, fees, -1)
        is_open = search.rounded(dual.y / (dual.y.max(initial=0) + 1e-300) / 2, dual.prices)
        if not program.squared:
            search.improve(is_open)
        whole = program.evaluate(dual.rows[is_open])
        if whole.is_within(tol, dual.pricing.bound) or whole.value <= best.value:
            best = whole
    if dual.is_full and not best.is_within(max(tol, 0.01), dual.pricing.bound):
        raise TooManyEntriesError(len(dual.lists.row), entry_limit(len(dual.prices)))
    best.bound, best.start = dual.pricing.bound, dual.iterate()
    return best
