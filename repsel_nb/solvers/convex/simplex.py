"""Finishing what the ascent is slow to: the simplex method, on the nearly tight rows.

A target that has none of its l cheapest rows pays the step from the l-th cost to the next, so

    Σ_j w_j cost_j(y) = constant + Σ_S height_S · (1 − Σ_{i ∈ S} y_i)₊

over the sets S that begin some target's list. Neighbours share most of their sets.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from ...costs.base import salt
from ...costs.lists import Lists
from ..dual.relaxation import Relaxation
from ..limits import memory, tuning
from ..limits.budget import Budget, Steps
from ..program import NEGLIGIBLE_MASS
from .rounding import filled


def simplex_finish(dual: Relaxation, work: float) -> Steps:
    """Hold the prices in a trust region, and add rows or widen it for as long as is needed."""
    program, certificate, pricing = dual.program, dual.certificate, dual.pricing
    yield from pricing.complete()
    load_ratios = pricing.loads / program.opening_costs
    most_loaded = np.argsort(-load_ratios)[: tuning.SIMPLEX_ROWS * len(dual.rows)]
    rows = np.union1d(dual.rows, most_loaded[load_ratios[most_loaded] > tuning.SIMPLEX_LOAD])
    feasible = dual.prices / max(1.0, load_ratios.max())
    width, budget = tuning.TRUST_REGION * dual.contributions, Budget(work=work)
    n_fractional = int(np.count_nonzero(np.abs(dual.y - np.rint(dual.y)) > tuning.NEGLIGIBLE_Y[0]))
    for _ in range(tuning.SIMPLEX_ROUNDS):
        low = np.maximum(feasible - width, 0.0)
        high = np.fmin(dual.prices + width, certificate.cap)
        if memory.count_below(program.problem, rows, high) > memory.SIMPLEX_PAIRS:
            break
        lists = program.problem.below(rows, high)
        stairs = _staircase(lists, len(rows), program.weights, low, high)
        savings = np.maximum(stairs.base[lists.targets()] - lists.cost, 0.0)
        loads = np.bincount(lists.row, program.weights[lists.targets()] * savings, len(rows))
        slack = np.maximum(program.opening_costs[rows] - loads, 0.0)
        vertex = yield from _vertex(stairs, slack, n_fractional, budget)
        if vertex is None:
            break
        y, prices = vertex[0], np.clip(vertex[1], 0.0, high)
        answer = filled(program, rows, lists, high, y)
        certificate.offer(answer)
        yield from pricing.read_all(prices)
        if certificate.is_met:
            break
        if program.weights @ prices < (answer.value + certificate.goal_for(answer.value)) / 2:
            width = tuning.TRUST_GROWTH * width
        rows = np.union1d(rows, np.flatnonzero(pricing.loads > program.opening_costs))
    dual.budget.spend(budget.spent)
    if not certificate.is_met:
        yield from pricing.read_all(dual.prices)


class Staircase(NamedTuple):
    """Set s is `members[start[s]:start[s + 1]]`; step n of `target[n]` belongs to `set_of[n]`."""

    start: Ints
    members: Ints
    height: Floats
    base: Floats  # per target, where its first step begins
    target: Ints
    rise: Floats
    set_of: Ints


def _staircase(lists: Lists, n_rows: int, weights: Floats, low: Floats, high: Floats) -> Staircase:
    """The steps of each target's cost between `low` and `high`, where its list ends."""
    start, row, cost = lists
    target = lists.targets()
    is_last = np.arange(1, len(row) + 1) == start[target + 1]
    rise = np.where(is_last, high[target], np.roll(cost, -1)) - np.maximum(cost, low[target])
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(salt(n_rows)[row])])
    ends = np.flatnonzero(rise > 0)
    target, rise = target[ends], rise[ends]
    names = running[ends + 1] - running[start[target]]  # Equal for equal sets, in any order.
    _, first, set_of = np.unique(names, return_index=True, return_inverse=True)
    begin = start[target[first]]
    set_start = np.concatenate([[0], np.cumsum(ends[first] + 1 - begin)])
    members = row[np.repeat(begin - set_start[:-1], np.diff(set_start)) + np.arange(set_start[-1])]
    base = high - np.bincount(target, rise, len(high))
    height = np.bincount(set_of, weights[target] * rise, len(first))
    return Staircase(set_start, members, height, base, target, rise, set_of)


def _vertex(
    stairs: Staircase, slack: Floats, n_fractional: int, budget: Budget
) -> Generator[None, None, tuple[Floats, Floats] | None]:
    """Row maxima y and prices: climb the most steps that the rows' `slack` can pay for."""
    import highspy

    start, members, height, base, target, rise, set_of = stairs
    if not len(height):
        return np.zeros(len(slack)), base
    # Each fractional row takes a pivot or more, and their part of the basis may be dense.
    pivot_work = tuning.PIVOT_WORK + tuning.PIVOT_SHARE * (len(members) + n_fractional**2)
    unit = float(np.median(height))
    if n_fractional * pivot_work > budget.work or not np.isfinite(height / unit).all():
        return None
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("presolve", "off")
    highs.setOptionValue("primal_feasibility_tolerance", NEGLIGIBLE_MASS)
    # Each run goes on from the last one's basis. Between runs Python hears Ctrl-C.
    highs.setOptionValue("simplex_iteration_limit", int(tuning.STEP_WORK / pivot_work) + 1)
    nothing, n_sets, ones = np.empty(0, np.int32), len(height), np.ones(len(members))
    highs.addRows(len(slack), np.full(len(slack), -np.inf), slack / unit, 0, nothing, nothing, [])
    highs.addCols(
        n_sets, -np.ones(n_sets), np.zeros(n_sets), height / unit, len(ones), start, members, ones
    )
    while budget.spent < budget.work:
        highs.run()
        budget.spend(max(highs.getInfo().simplex_iteration_count, 1) * pivot_work)
        if highs.getModelStatus() != highspy.HighsModelStatus.kIterationLimit:
            break
        yield
    if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    solution = highs.getSolution()
    climbed = np.divide(
        np.array(solution.col_value) * unit, height, where=height > 0, out=0 * height
    )
    y = np.clip(-np.array(solution.row_dual), 0.0, 1.0)
    prices = base + np.bincount(target, rise * np.clip(climbed, 0.0, 1.0)[set_of], len(base))
    return np.where(y > 10 * NEGLIGIBLE_MASS, y, 0.0), prices
