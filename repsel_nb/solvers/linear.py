"""Program (4) for q=inf, which is a linear program."""

from functools import partial

import numpy as np

from ..arrays import Floats
from . import ascent, highs
from .program import ROUNDING, Answer, Budget, Program
from .relaxation import P, Iterate, Relaxation
from .swaps import SwapSearch

MAX_ROUNDS = 400
P.update(patience=60, width=0.3)


def solve_linear(program: Program, tol: float, budget: Budget, start: Iterate | None) -> Answer:
    dual = Relaxation(program, budget, start)
    pricing, tol = dual.pricing, max(tol, ROUNDING)
    best = Answer(dual.rows[:0], np.inf, 0.0)
    width, exact_steps = P["width"], 0
    for _ in range(MAX_ROUNDS):
        if budget.is_spent:
            break
        value = dual.step()
        budget.report(pricing.bound, value)
        for y in ((dual.y > 0.5) * 1.0, _without_dust(dual.y)):
            if not best.is_within(tol, pricing.hope) and _is_near(
                dual.primal_value(y), pricing.hope, tol
            ):
                best = _better(best, _filled(dual, y))
        if dual.stalls > exact_steps + 1 and not best.is_within(tol, pricing.hope):
            exact_steps += 1
            exact, width = _exact_step(dual, width, tol, budget)
            best = _better(best, exact)
        if pricing.confirms(partial(best.is_within, tol)):
            break
        if not dual.renew():
            break
    if not best.is_within(tol, pricing.bound):
        pricing.finish()
        best = _better(best, _filled(dual, _without_dust(dual.y)))
    return finished(best, dual, tol)


def _without_dust(y: Floats) -> Floats:
    return np.where(y > 1e-3, y, 0.0)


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
    best.bound, best.start = dual.pricing.bound, dual.iterate()
    return best


def _exact_step(dual: Relaxation, width: float, tol: float, budget: Budget) -> tuple[Answer, float]:
    """Solve exactly on the working rows, with the prices held near where they are."""
    program = dual.program
    strain = dual.pricing.loads[dual.rows] / program.fees[dual.rows]
    rows = dual.rows
    shrunk = dual.prices / max(1.0, strain.max(initial=0))
    low = np.maximum(shrunk - width * dual.share, 0.0)
    high = np.minimum(dual.prices + width * dual.share, program.ceiling)
    lists = program.problem.below(rows, high)
    solution = highs.vertex(lists, program.weights, program.fees[rows], low, high, budget)
    if solution is None:
        return Answer(rows, np.inf, 0.0), width
    y, prices = solution
    answer = _filled(dual, y)
    if answer.is_within(tol, dual.pricing.bound):
        return answer, width
    if not answer.is_within(tol / 2, float(program.weights @ prices)):
        width *= 3  # The prices were held too close for this y to be optimal.
    else:
        dual.y = y
    dual.prices = np.minimum(prices, dual.cut)
    dual.price()
    return answer, width


def _filled(dual: Relaxation, y: Floats) -> Answer:
    if ((y < 1e-9) | (y > 1 - 1e-9)).all():
        whole = dual.program.evaluate(dual.rows[y > 0.5])
        if whole.value < np.inf:
            return whole
    mass, _ = ascent.fill(*dual.lists, dual.program.weights, dual.cut, y)
    return dual.program.blend(dual.rows, dual.lists, dual.cut, mass)


def _is_near(value: float, bound: float, tol: float) -> bool:
    return value - bound <= tol * value


def _better(first: Answer, second: Answer) -> Answer:
    return second if second.value < first.value else first
