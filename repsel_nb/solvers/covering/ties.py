"""Among covers that are equally good, one of lower total dissimilarity. No bound goes with this."""

import math
from collections.abc import Callable

import numpy as np

from ...arrays import Floats, Ints
from ...costs.lists import Entries, sorted_lists
from ...costs.radius import count_within, entries_within
from ...inputs.problem import Problem
from ..binary.swaps import SwapSearch
from ..limits import question_tuning, tuning
from ..limits.budget import Budget

# To the swaps, a target left out costs this many times all dissimilarities together.
PENALTY = 10.0


def tightened(
    problem: Problem, rows: Ints, reach: float, k: int | None, value_of: Callable[[Ints], float],
    budget: Budget, *, by_weight: bool = False,
) -> Ints:  # fmt: skip
    """Rows that `value_of` likes no less. They are at most k, or else pay their row costs.

    No `rows` and no `k` count the kept ones. With `by_weight`, targets may be left out.
    """
    value, kept, before = value_of(rows), np.flatnonzero(problem.kept), math.inf
    for _ in range(question_tuning.TIE_ROUNDS):
        paid, cluster = problem.costs.nearest(np.append(rows, kept))
        total = float(problem.weights @ np.where(paid <= reach, paid - problem.floor, 0.0))
        near = _near(problem, rows, reach, paid, cluster)
        if not (len(near) and 0 < total < (1 - question_tuning.TIE_GAIN) * before):
            break
        search = _swap_search(problem, near, reach, k, PENALTY * total, by_weight)
        is_open, work = np.isin(near, rows), question_tuning.TIE_WORK
        n_forced = int(work / tuning.PERTURBATION_WORK)
        search.improve(is_open, np.random.default_rng(0).integers(len(near), size=n_forced), work)
        if (new_value := value_of(near[is_open])) > value:
            break
        rows, value, before = near[is_open], new_value, total
        if len(near) == np.count_nonzero(~problem.kept & ~problem.banned) or budget.is_late:
            break
    return rows


def _swap_search(
    problem: Problem, rows: Ints, reach: float, k: int | None, penalty: float, by_weight: bool
) -> SwapSearch:
    """On the pairs within `reach`, where any loss in the cover itself costs `penalty` or more."""
    weights, floor, opening_costs = problem.weights, problem.floor, np.zeros(len(rows))
    if k is None:
        opening_costs = penalty * _in_steps(problem.row_costs[rows])
        penalty = PENALTY * (penalty + opening_costs.max())
    cut = np.where(weights > 0, penalty * (_in_steps(weights) if by_weight else 1) / weights, 0.0)
    to_kept = problem.costs.nearest(np.flatnonzero(problem.kept))[0]
    cut = np.where(to_kept <= reach, to_kept - floor, cut)
    parts = []
    for row, target, cost in entries_within(problem.costs, rows, np.arange(len(cut)), reach):
        is_below = cost - floor[target] < cut[target]
        parts.append(Entries(row[is_below], target[is_below], (cost - floor[target])[is_below]))
    lists = sorted_lists(parts, len(cut))
    return SwapSearch(lists, weights, cut, opening_costs, -1 if k is None else k)


def _near(problem: Problem, rows: Ints, reach: float, paid: Floats, cluster: Ints) -> Ints:
    """`rows`, and as many others as are quick to list: from each cluster, the nearest first."""
    others, targets = np.flatnonzero(~problem.kept & ~problem.banned), np.arange(len(paid))
    room = question_tuning.TIE_PAIRS + question_tuning.TIE_PAIRS_PER_TARGET * len(paid)
    if len(others) * len(paid) <= room:
        return others
    home = problem.home[others]
    order = np.lexsort((paid[home], cluster[home]))
    ranked = cluster[home][order]
    rank = np.arange(len(order)) - np.searchsorted(ranked, ranked)
    per_row = (count_within(problem.costs, rows, targets, reach) + 1) / max(len(rows), 1)
    count = math.ceil(room / per_row)
    return np.union1d(rows, others[order[np.argsort(rank, kind="stable")[:count]]])


def _in_steps(values: Floats) -> Floats:
    """In units of the least difference among them, as far as floats can still tell the rest."""
    distinct = np.unique(np.append(values, 0.0))
    return values / max(np.diff(distinct).min(initial=np.inf), 1e-5 * distinct[-1])
