"""Which k items should be the eigen-items, and which others each stands for.

Lowering λ until k columns enter picks badly: two items of one cluster enter before any of
another, and an easy question enters as a mere intercept. So the choice is a k-medoids problem
for `select`, on one side at a time. Problem (P) is then solved on the chosen columns.
"""

import math
import time
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..costs.lists import Lists
from ..inputs.constraints import Constraints
from ..inputs.responses import Responses
from ..selection.request import BINARY_TOL, Request
from ..selection.session import Session
from ..solvers import Budget
from ..solvers.binary.swaps import SwapSearch
from .likeness import Learners, Questions
from .products import batches

MAX_COMPARED = 1_000  # Items that are all compared. A longer side starts from a sample of them.
_WORK = 2e8  # After which a search that finds no proof stops: a few tenths of a second.
_QUICK_PASSES = 30  # Over the costs, for a fold or a resample. It is one of many: no proof.
_TIE = 1e-6
_SHORTLIST_CELLS = 2**21  # Candidates × items in the last search on a long side.
_MOST_SCREENED = 50_000  # Items that may reach the shortlist.


class Clusters(NamedTuple):
    items: np.ndarray  # The eigen-items' positions, sorted.
    labels: np.ndarray  # For each item, a place in `items`, or -1.


class Chooser:
    """Chooses k items of one axis, for any k."""

    def __init__(
        self, responses: Responses, axis: int, constraints: Constraints, is_quick: bool = False
    ) -> None:
        self._is_quick = is_quick
        self._likeness = Questions(responses) if axis else Learners(responses)
        self._everyone = np.arange(responses.shape[axis])
        self._keep = np.array(constraints.keep, np.intp)
        self._allowed = np.setdiff1d(self._everyone, constraints.ban)

    def choose(self, k: int, deadline: float = math.inf) -> Clusters:
        if len(self._everyone) <= MAX_COMPARED:
            candidates, costs = self._allowed, self._all_costs
        else:
            candidates = self._shortlist(k, deadline)
            costs = self._likeness.costs(candidates, self._everyone)
        items = candidates[self._select(costs, candidates, k, deadline)]
        labels = self._likeness.labels(items)
        labels[items] = np.arange(k)
        return Clusters(items, labels)

    @cached_property
    def _all_costs(self) -> np.ndarray:
        return self._likeness.costs(self._allowed, self._everyone)

    def _select(
        self, costs: np.ndarray, candidates: np.ndarray, k: int, deadline: float
    ) -> np.ndarray:
        """The sorted rows of `costs` that `select` chooses."""
        keep = np.isin(candidates, self._keep)
        if self._is_quick:
            return _by_swaps(costs, k, keep)
        seconds = None if deadline == math.inf else max(deadline - time.perf_counter(), 0)
        session = Session.of(costs, "precomputed", keep=keep if keep.any() else None)
        selection = session.answer(Request(k=k, tol=BINARY_TOL), Budget(seconds, _WORK))
        return _earliest_twins(costs, np.array(selection.representatives), keep)

    def _shortlist(self, k: int, deadline: float) -> np.ndarray:
        """The eigen-items of a sample, and the items that would serve their clusters best."""
        # A fixed shuffle that favours items with many answers, whose costs mean the most.
        luck = np.random.default_rng(0).random(len(self._everyone))
        order = np.argsort(-luck * self._likeness.counts, kind="stable")
        sample, pool = order[:MAX_COMPARED], order[np.isin(order, self._allowed)]
        candidates = np.union1d(pool[: max(MAX_COMPARED, k)], self._keep)
        costs = self._likeness.costs(candidates, sample)
        chosen = self._select(costs, candidates, k, deadline)
        members = costs[chosen].argmin(axis=0)[:, None] == np.arange(k)

        pool, totals = pool[: min(_MOST_SCREENED, _SHORTLIST_CELLS // k)], []
        for part in batches(len(pool), MAX_COMPARED):
            totals.append(self._likeness.costs(pool[part], sample) @ members)
            if time.perf_counter() > deadline:
                break
        per_cluster = min(_SHORTLIST_CELLS // len(self._everyone), MAX_COMPARED // 4) // k
        best = np.argsort(np.concatenate(totals).round(5), axis=0, kind="stable")[:per_cluster]
        return np.union1d(candidates[chosen], pool[best])


def _earliest_twins(costs: np.ndarray, chosen: np.ndarray, keep: np.ndarray) -> np.ndarray:
    """The sorted choice, with the first of any items that were answered alike."""
    sums = costs.sum(axis=1)
    for place in np.flatnonzero(~keep[chosen]):
        earlier = np.flatnonzero(np.abs(sums[: chosen[place]] - sums[chosen[place]]) < _TIE)
        for twin in np.setdiff1d(earlier, chosen):
            swapped = np.where(chosen == chosen[place], twin, chosen)
            if (costs[swapped].min(axis=0) - costs[chosen].min(axis=0)).sum() < _TIE:
                chosen = swapped
                break
    return np.sort(chosen)


def _by_swaps(costs: np.ndarray, k: int, keep: np.ndarray) -> np.ndarray:
    """The rows that the local search of `select` finds, without its bound."""
    n_rows, n_targets = costs.shape
    costs = costs - costs.min(axis=0)
    order = np.argsort(costs.T, axis=1)
    starts, cheapest_first = (
        n_rows * np.arange(n_targets + 1),
        np.take_along_axis(costs.T, order, 1),
    )
    lists = Lists(starts, order.ravel().astype(np.int32), cheapest_first.ravel())
    cut = costs.max(axis=0) + 1
    opening_costs = np.where(keep, -cut.sum(), 0.0)  # No swap can make up for closing a kept row.
    is_open = np.zeros(n_rows, bool)
    is_open[np.argsort(costs.sum(axis=1) + 2 * opening_costs, kind="stable")[:k]] = True
    search = SwapSearch(lists, np.ones(n_targets), cut, opening_costs, k)
    search.improve(
        is_open, np.random.default_rng(0).permutation(n_rows), _QUICK_PASSES * costs.size
    )
    return np.flatnonzero(is_open)
