"""Program (3), or exactly k rows: relax, round, swap, rule rows out, then branch."""

import math

import numpy as np

from ..arrays import Ints
from ..costs.lists import MAX_ENTRIES
from . import highs
from .branching import Tree
from .incumbent import Incumbent
from .program import Answer, Budget, Program
from .relaxation import P, Iterate, Relaxation

MAX_ROOT_ROUNDS = 200
P.update(rootgap=0.2, kick=0.3, treework=3e8, calm=1e-3, base=1e7, perpair=3, okgap=3e-3)


def solve_binary(
    program: Program,
    tol: float,
    budget: Budget,
    start: Iterate | None,
    known: Ints | None = None,
    decide: int | None = None,
) -> Answer:
    """`known` rows are a feasible solution, which the answer will be no worse than."""
    best = Incumbent(program, tol, decide)
    dual = Relaxation(program, budget, start)
    if known is not None:
        best.offer(known)
    if start is None:
        best.offer(dual.rows)
    _relax(dual, best, budget, cold=start is None)
    if best.value == np.inf:
        best.offer(program.completed(dual.rows[dual.y > 0.5]))
    bound = dual.pricing.bound
    if bound < best.enough and not budget.is_late:
        while best.polish(dual, budget, 0) and bound < best.enough and not budget.is_spent:
            pass
    if bound < best.enough and not budget.is_spent:
        best.polish(dual, budget, P["kick"] * min(budget.work, 1e8))
        bound = _prove(dual, best, budget)
    best.answer.bound, best.answer.start = best.tightened(bound), dual.iterate()
    return best.answer


def _relax(dual: Relaxation, best: Incumbent, budget: Budget, cold: bool) -> None:
    """Raise the bound until it meets the solution, or can rise little more."""
    if cold and not budget.is_late:
        dual.price()
        dual.renew()
    pricing, rounded_at = dual.pricing, np.inf
    for _ in range(MAX_ROOT_ROUNDS):
        if budget.is_late:
            break
        dual.sweep(P["sweeps"])
        dual.price()
        value = dual.primal_value(dual.y)
        dual.rebalance(value)
        unsettled = abs(value - pricing.hope)
        if unsettled < min(rounded_at / 3, 0.02 * value):
            rounded_at = unsettled
            best.round(dual)
        is_stuck = value < best.enough and not dual.pinched.any()

        def is_done(bound: float) -> bool:
            unsettled = abs(value - bound)
            if is_stuck and unsettled < min(P["rootgap"] * (best.value - value), 1e-3 * value):
                return True
            is_close = unsettled < P["calm"] * value or bound > (1 - P["okgap"]) * best.value
            return bound >= best.enough or (budget.is_spent and is_close)

        if pricing.confirms(is_done):
            break
        budget.report(pricing.bound, best.value)
        dual.renew()
    if pricing.bound < best.enough:
        best.round(dual)


def _prove(dual: Relaxation, best: Incumbent, budget: Budget) -> float:
    """Search among the rows and pairs that a better solution could use; return the bound."""
    program = dual.program
    if dual.pricing.bound >= best.enough or budget.is_spent:
        return dual.pricing.bound
    is_hopeful = dual.pricing.bounds_if_open() < best.unbeaten
    is_hopeful[best.answer.rows] = True
    rows = np.flatnonzero(is_hopeful)
    # A target that pays more than its price adds the difference to the bound.
    weights = np.where(program.weights > 0, program.weights, 1.0)
    cut = np.minimum(
        dual.pricing.bound_prices + (best.value - dual.pricing.bound) / weights, program.ceiling
    )
    sample = rows[:: -(-len(rows) // 32)]
    entries = len(program.problem.below(sample, cut).row) * len(rows) / len(sample)
    if entries > min(budget.work / 30, MAX_ENTRIES / 2):
        return dual.pricing.bound
    lists = program.problem.below(rows, cut)
    budget.spend(10 * len(lists.row))
    tree = Tree(dual, best, rows, lists, cut)
    tree.explore(budget)
    return max(dual.pricing.bound, tree.bound)
