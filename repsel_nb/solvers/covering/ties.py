"""Among covers that are equally good, one of lower total dissimilarity. No bound goes with this."""

import math
from collections.abc import Callable

import numpy as np

from ...arrays import Floats, Ints
from ...costs.lists import Entries, sorted_lists
from ...costs.radius import count_within, pairs_within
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
    weights, kept = problem.weights / problem.weights.max(), np.flatnonzero(problem.kept)
    value, to_kept = value_of(rows), problem.costs.nearest(kept)[0]
    for _ in range(question_tuning.TIE_ROUNDS):
        paid, cluster = problem.costs.nearest(np.append(rows, kept))
        before = float(weights @ np.where(paid <= reach, paid - problem.floor, 0.0))
        near = _near(problem, rows, reach, paid, cluster)
        if not (before and len(near)):
            break
        pairs = pairs_within(problem.costs, near, np.flatnonzero(weights), reach, float).tocoo()
        row, target = pairs.row.astype(np.int32), np.flatnonzero(weights)[pairs.col]
        cost = pairs.data - problem.floor[target]
        penalty, opening_costs = PENALTY * before, np.zeros(len(near))
        if k is None:
            opening_costs = penalty * _in_steps(problem.row_costs[near])
            penalty = PENALTY * (penalty + opening_costs.max())
        stakes = _in_steps(weights) if by_weight else 1.0
        cut = np.where(weights > 0, penalty * stakes / weights, 0.0)
        cut = np.where(to_kept <= reach, to_kept - problem.floor, cut)
        is_listed = cost < cut[target]
        entries = Entries(row[is_listed], target[is_listed].astype(np.int32), cost[is_listed])
        search = SwapSearch(
            sorted_lists([entries], len(cut)), weights, cut, opening_costs, -1 if k is None else k
        )
        is_open, work = np.isin(near, rows), question_tuning.TIE_WORK
        forced = np.random.default_rng(0).integers(
            len(near), size=int(work / tuning.PERTURBATION_WORK)
        )
        search.improve(is_open, forced, work)
        if value_of(near[is_open]) > value:
            break
        rows, value = near[is_open], value_of(near[is_open])
        paid = problem.costs.nearest(np.append(rows, kept))[0]
        after = weights @ np.where(paid <= reach, paid - problem.floor, 0.0)
        is_all = len(near) == np.count_nonzero(~problem.kept & ~problem.banned)
        if is_all or after > (1 - question_tuning.TIE_GAIN) * before or budget.is_late:
            break
    return rows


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
