"""Program (4) for q=inf, which is a linear program."""

import numpy as np

from ...arrays import Floats
from ...costs.base import salt
from ..dual.relaxation import Relaxation
from ..limits import tuning
from ..limits.budget import Steps
from ..program import Answer
from .rounding import filled
from .simplex import simplex_finish


def solve_linear(dual: Relaxation) -> Steps:
    certificate, pricing, budget = dual.certificate, dual.pricing, dual.budget
    simplex_stalls, simplex_work = tuning.SIMPLEX_STALLS, tuning.SIMPLEX_WORK
    for _ in range(tuning.MAX_ROUNDS):
        earlier_stalls = dual.step_sizes.stalls
        yield from dual.ascend()
        if pricing.estimated_bound < certificate.goal:
            _offer_tidiest(dual)
        stalls = dual.step_sizes.stalls
        if stalls > earlier_stalls and pricing.estimated_bound < certificate.goal:
            certificate.offer(linear_answer(dual))
        # By default, a stalled ascent that is this close is left to reach the notable gap alone.
        is_close = pricing.estimated_bound > (1 - tuning.NOTABLE_CONVEX_GAP) * dual.value
        is_close = is_close and budget.is_default
        if stalls >= simplex_stalls and pricing.estimated_bound < certificate.goal:
            work = tuning.SIMPLEX_WORK if is_close else max(simplex_work, budget.spent)
            yield from simplex_finish(dual, work)
            simplex_stalls, simplex_work = 2 * stalls + 1, tuning.SIMPLEX_GROWTH * simplex_work
        yield from pricing.confirm(certificate.goal)
        is_overdue = stalls > tuning.MAX_STALLS
        if is_close:
            is_long = stalls >= tuning.SIMPLEX_STALLS and budget.spent > tuning.CONVEX_WORK
            is_overdue = (is_overdue or is_long) and certificate.gap < tuning.NOTABLE_CONVEX_GAP
        if certificate.is_met or is_overdue or not dual.renew():
            return
        yield


def linear_answer(dual: Relaxation) -> Answer:
    """The best solution that the ascent's `y` gives as it stands."""
    answers = [filled(dual.program, dual.rows, dual.lists, dual.cut, y) for y in _cleaned(dual.y)]
    return min(answers, key=lambda answer: answer.value)


def _offer_tidiest(dual: Relaxation) -> None:
    """Of the solutions near the ascent's `y`, the tidiest that promises to meet the tolerance."""
    certificate = dual.certificate

    def is_promising(value: float) -> bool:
        return dual.pricing.estimated_bound >= certificate.goal_for(value)

    candidates = [np.rint(dual.y)] if is_promising(dual.value_at(np.rint(dual.y))) else []
    if is_promising(dual.value):
        candidates += [_cleaned(_ties_merged(dual))[0], *_cleaned(dual.y)]
    for y in candidates:
        answer = filled(dual.program, dual.rows, dual.lists, dual.cut, y)
        if is_promising(answer.value):
            certificate.offer(answer)
            return


def _cleaned(y: Floats) -> list[Floats]:
    """`y` without the rows that are barely open; then with fewer and fewer of them left out."""
    return [np.where(y > least, y, 0.0) for least in tuning.NEGLIGIBLE_Y]


def _ties_merged(dual: Relaxation) -> Floats:
    """`y` with open rows that reach the same targets, and so tie, merged into the first."""
    _, row, cost = dual.lists
    target = dual.lists.targets()
    reaches = (dual.y[row] > 0) & (cost <= (dual.prices + tuning.TIE * dual.contributions)[target])
    names = np.zeros(len(dual.y), np.uint64)
    np.add.at(names, row[reaches], salt(len(dual.prices))[target[reaches]])
    by_position = np.argsort(dual.rows)
    _, first, same = np.unique(names[by_position], return_index=True, return_inverse=True)
    return np.bincount(by_position[first][same], dual.y[by_position], len(dual.y))
