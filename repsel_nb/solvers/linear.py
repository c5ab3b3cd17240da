"""Program (4) for q=inf, which is a linear program."""

from functools import partial

import numpy as np

from ..arrays import Floats, Ints
from ..costs.base import salt
from ..costs.lists import Lists
from . import ascent, highs, memory
from .finish import finished
from .program import ROUNDING, Answer, Program
from .relaxation import Relaxation

MAX_ROUNDS, MAX_STALLS = 400, 12
# The simplex method is given no more pairs than this.
MAX_EXACT_ENTRIES = 400_000


def solve_linear(dual: Relaxation, tol: float, known: Answer | None = None) -> Answer:
    pricing, budget, tol = dual.pricing, dual.budget, max(tol, ROUNDING)
    best = known or Answer(dual.rows[:0], np.inf, 0.0)
    stalls_to_wait = 2
    for _ in range(MAX_ROUNDS):
        if budget.is_spent or best.is_within(tol, pricing.bound):
            break
        value = dual.step()
        budget.report(pricing.bound, min(value, best.value))
        if _is_near(value, pricing.hope, tol + 0.01) and not best.is_within(tol, pricing.hope):
            best = _better(best, _read_off(dual, value, tol))
        if dual.pace.stalls >= stalls_to_wait and not best.is_within(tol, pricing.hope):
            stalls_to_wait = 2 * dual.pace.stalls + 1
            best = _better(best, _solve_exactly(dual, tol))
        if (
            pricing.confirms(partial(best.is_within, tol))
            or dual.pace.stalls > MAX_STALLS
            or not dual.renew()
        ):
            break
    if not best.is_within(tol, pricing.bound):
        pricing.finish()
        last = _filled(dual.program, dual.rows, dual.lists, dual.cut, _without_dust(dual.y))
        best = _better(best, last)
    return finished(best, dual, tol)


def _read_off(dual: Relaxation, value: float, tol: float) -> Answer:
    """The tidiest solution near the ascent's `y`, whose objective is `value`, that meets `tol`."""
    program, hope = dual.program, dual.pricing.hope
    candidates = [np.rint(dual.y)]
    if not _is_near(dual.primal_value(candidates[0]), hope, tol):
        is_ready = _is_near(value, hope, tol)
        candidates = [_without_dust(_merged(dual)), _without_dust(dual.y)] if is_ready else []
    for y in candidates:
        answer = _filled(program, dual.rows, dual.lists, dual.cut, y)
        if answer.is_within(tol, hope):
            return answer
    dual.pace.stalls += _is_near(value, hope, tol / 100)  # Only dust is in the way.
    return Answer(dual.rows, np.inf, 0.0)


def _merged(dual: Relaxation) -> Floats:
    """`y` with open rows that reach the same targets, and so tie, merged into the first."""
    _, row, cost = dual.lists
    target = dual.lists.targets()
    reaches = (dual.y[row] > 0) & (cost <= dual.prices[target] + 1e-6 * dual.share[target])
    names = np.zeros(len(dual.y), np.uint64)
    np.add.at(names, row[reaches], salt(len(dual.prices))[target[reaches]])
    by_position = np.argsort(dual.rows)
    _, first, same = np.unique(names[by_position], return_index=True, return_inverse=True)
    return np.bincount(by_position[first][same], dual.y[by_position], len(dual.y))


def _solve_exactly(dual: Relaxation, tol: float) -> Answer:
    """Finish what the ascent is slow to: the simplex method on the nearly tight rows, with the
    prices held near where they are. Rows are added, and the hold eased, for as long as needed."""
    program, problem, pricing = dual.program, dual.program.problem, dual.pricing
    pricing.certify()
    strain = pricing.loads / program.fees
    most_strained = np.argsort(-strain)[: 3 * len(dual.rows)]
    rows = np.union1d(dual.rows, most_strained[strain[most_strained] > 0.97])
    feasible, width = dual.prices / max(1.0, strain.max()), 0.1 * dual.share
    best = Answer(rows, np.inf, 0.0)
    for _ in range(12):
        low = np.maximum(feasible - width, 0.0)
        high = np.minimum(dual.prices + width, program.ceiling)
        if memory.count_below(problem, rows, high) > MAX_EXACT_ENTRIES:
            break
        lists = problem.below(rows, high)
        solution = highs.vertex(lists, program.weights, program.fees[rows], low, high, dual.budget)
        if solution is None:
            break
        y, prices = solution
        best = _better(best, _filled(program, rows, lists, high, y))
        pricing.read_all(prices)
        if best.is_within(tol, pricing.bound):
            break
        if not best.is_within(tol / 2, float(program.weights @ prices)):
            width = 3 * width
        rows = np.union1d(rows, np.flatnonzero(pricing.loads > program.fees))
    pricing.read_all(dual.prices)
    return best


def _filled(program: Program, rows: Ints, lists: Lists, cut: Floats, y: Floats) -> Answer:
    """The solution whose rows have the maxima `y`."""
    if (np.abs(y - np.rint(y)) < 1e-9).all():
        whole = program.evaluate(rows[y > 0.5])
        if whole.value < np.inf:
            return whole
    mass, _ = ascent.fill(*lists, program.weights, cut, y)
    return program.blend(rows, lists, cut, mass)


def _without_dust(y: Floats) -> Floats:
    return np.where(y > 1e-3, y, 0.0)


def _is_near(value: float, bound: float, tol: float) -> bool:
    return value - bound <= tol * value


def _better(first: Answer, second: Answer) -> Answer:
    return second if second.value < first.value else first
