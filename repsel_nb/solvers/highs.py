"""The small linear program that is left once nearly everything is decided.

A target that has none of its l cheapest rows pays the step from the l-th cost to the next, so

    Σ_j w_j cost_j(y) = constant + Σ_S height_S · (1 − Σ_{i ∈ S} y_i)₊

over the sets S that begin some target's list. Neighbours share most of their sets.
"""

import threading
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..costs.base import salt
from ..costs.lists import Lists
from .budget import Budget


class Steps(NamedTuple):
    """Set s is `members[start[s]:start[s + 1]]`; step n of `target[n]` belongs to `set_of[n]`."""

    start: Ints
    members: Ints
    height: Floats
    base: Floats  # per target, where its first step begins
    target: Ints
    rise: Floats
    set_of: Ints


def steps(lists: Lists, n_rows: int, weights: Floats, low: Floats, high: Floats) -> Steps:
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
    return Steps(set_start, members, height, base, target, rise, set_of)


def vertex(
    lists: Lists, weights: Floats, fees: Floats, low: Floats, high: Floats, budget: Budget
) -> tuple[Floats, Floats] | None:
    """Exact row maxima y and prices for q=inf, with the prices held between `low` and `high`."""
    start, members, height, base, target, rise, set_of = steps(lists, len(fees), weights, low, high)
    listed = lists.targets()
    savings = weights[listed] * np.maximum(base[listed] - lists.cost, 0.0)
    room = np.maximum(fees - np.bincount(lists.row, savings, len(fees)), 0.0)
    if not len(height):
        return np.zeros(len(fees)), base
    unit = float(np.median(height))
    highs = _new_solver(presolve="off", primal_feasibility_tolerance=1e-9)
    nothing = np.empty(0, np.int32)
    highs.addRows(len(fees), np.full(len(fees), -np.inf), room / unit, 0, nothing, nothing, [])
    n_sets, ones = len(height), np.ones(len(members))
    highs.addCols(
        n_sets, -np.ones(n_sets), np.zeros(n_sets), height / unit, len(ones), start, members, ones
    )
    if not _run(highs, budget, len(members)):
        return None
    solution = highs.getSolution()
    taken = np.clip(np.array(solution.col_value) * unit / height, 0.0, 1.0)
    y = np.clip(-np.array(solution.row_dual), 0.0, 1.0)
    prices = base + np.bincount(target, rise * taken[set_of], len(base))
    return np.where(y > 1e-8, y, 0.0), np.clip(prices, 0.0, high)


def _new_solver(**options: Any) -> Any:
    import highspy

    highs = highspy.Highs()
    for name, value in {"output_flag": False, **options}.items():
        highs.setOptionValue(name, value)
    return highs


def _run(highs: Any, budget: Budget, size: float) -> bool:
    """Solve within the time left; whether the optimum was reached."""
    highs.setOptionValue("time_limit", max(budget.seconds_left, 0.0))
    if size < 100_000:
        highs.run()
    else:  # Python sees Ctrl-C only while it waits, so a long solve runs beside it.
        highs.HandleUserInterrupt = True
        solving = threading.Thread(target=highs.run)
        solving.start()
        try:
            while solving.is_alive():
                solving.join(0.1)
        finally:
            highs.cancelSolve()
    return bool(highs.modelStatusToString(highs.getModelStatus()) == "Optimal")
