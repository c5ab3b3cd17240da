"""0/1 solutions from fractional ones: rounding, then adding, dropping and swapping rows."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Mask
from ..compiled import kernel
from ..costs.lists import Lists, transposed
from .budget import WORK_AT_ONCE


class Assignment(NamedTuple):
    """Who serves each target under the open rows. Row number `len(is_open)` is the cut."""

    is_open: Mask
    owner: Ints  # per target
    nearest: Floats  # per target, its cost
    second: Floats  # per target, its cost if its owner closed
    loss: Floats  # per row, what its targets would lose if it closed
    changed: Ints  # per row, the last move that touched one of its targets


class SwapSearch:
    """Local search over the rows of `lists`; a target with no open row there pays its cut.

    `k` limits the number of open rows unless it is negative.
    """

    def __init__(self, lists: Lists, weights: Floats, cut: Floats, fees: Floats, k: int) -> None:
        self.lists, self.weights, self.cut, self.fees, self.k = lists, weights, cut, fees, k
        self.by_row = transposed(lists, len(fees))
        self.work = 0

    def rounded(self, y: Floats, prices: Floats) -> Mask:
        """Open the most open rows first, passing over those whose targets are mostly taken."""
        return _round(*self.by_row, self.weights, prices, np.argsort(-y, kind="stable"), y, self.k)

    def improve(self, is_open: Mask, kicks: Any = (), leeway: Any = (), work: float = 0.0) -> float:
        """Descend to a local optimum, in place, and return its value.

        Each of `kicks` then forces that row open, descends again, and is undone if it lost more
        than its `leeway`, until `work` is spent.
        """
        n_rows, n_targets = len(self.fees), len(self.cut)
        state = Assignment(
            is_open,
            np.full(n_targets, n_rows),
            self.cut.copy(),
            self.cut.copy(),
            np.zeros(n_rows + 1),
            np.zeros(n_rows + 1, np.int64),
        )
        self.work += _search(
            self.lists, self.by_row, self.weights, self.cut, self.fees, self.k, state,
            np.asarray(kicks, np.int64), np.asarray(leeway, float), float(work),
        )  # fmt: skip
        return float(self.weights @ state.nearest + self.fees @ is_open)


@kernel
def _round(
    start: Ints,
    target: Ints,
    cost: Floats,
    weights: Floats,
    prices: Floats,
    order: Ints,
    y: Floats,
    k: int,
) -> Mask:
    is_open, taken = np.zeros(len(y), np.bool_), np.zeros(len(prices), np.bool_)
    count = 0
    for i in order:
        if y[i] <= 0.0 or count == k:
            break
        load, untaken = 0.0, 0.0
        for p in range(start[i], start[i + 1]):
            saving = weights[target[p]] * max(prices[target[p]] - cost[p], 0.0)
            load += saving
            untaken += saving * (not taken[target[p]])
        if y[i] > 0.6 or untaken > 0.7 * load:
            is_open[i] = True
            count += 1
            for p in range(start[i], start[i + 1]):
                taken[target[p]] |= cost[p] < prices[target[p]]
    return is_open


@kernel
def _reassign(
    targets: Ints, lists: Lists, weights: Floats, cut: Floats, state: Assignment, move: Any
) -> float:
    """Find the two cheapest open rows of these targets again; return the change in cost."""
    start, row, cost = lists
    is_open, owner, nearest, second, loss, changed = state
    change = 0.0
    for j in targets:
        best, first_cost, second_cost = len(is_open), cut[j], cut[j]
        for p in range(np.uint64(start[j]), np.uint64(start[j + 1])):
            if is_open[np.uint32(row[p])]:
                if best < len(is_open):
                    second_cost = cost[p]
                    break
                best, first_cost = row[p], cost[p]
        if best != owner[j] or second_cost != second[j]:
            loss[owner[j]] -= weights[j] * (second[j] - nearest[j])
            loss[best] += weights[j] * (second_cost - first_cost)
            changed[owner[j]] = changed[best] = move
            change += weights[j] * (first_cost - nearest[j])
            owner[j], nearest[j], second[j] = best, first_cost, second_cost
    return change


@kernel
def _search(
    lists: Lists,
    by_row: Lists,
    weights: Floats,
    cut: Floats,
    fees: Floats,
    k: int,
    state: Assignment,
    kicks: Ints,
    leeway: Floats,
    work_limit: float,
) -> int:
    """`SwapSearch.improve`; returns the work done. Each turn of the loop carries out the pending
    `flips` of rows, and then chooses the next by the first of these that applies:

    1. close a row whose fee exceeds its loss;
    2. look at the next closed row, and add it or swap it in if that gains;
    3. no row gains: release the rows that the last kick held open (`forced`) or closed (`barred`);
    4. the kick lost too much: go back to `best_open`;
    5. keep this solution, and kick again or stop.
    """
    start, target, cost = by_row
    is_open, owner, nearest, second, loss, changed = state
    n_rows, n_targets = len(fees), len(cut)
    everyone = np.empty(n_targets, np.int32)
    for at in range(n_targets):
        everyone[at] = at
    _reassign(everyone, lists, weights, cut, state, np.int64(1))
    value, count, work, move = 0.0, 0, len(cost), 1
    for at in range(n_targets):
        value += weights[at] * nearest[at]
    # A closed row is looked at again only when the cluster of its cheapest target has changed.
    home, checked = np.zeros(n_rows, np.int64), np.zeros(n_rows, np.int64)
    for i in range(n_rows):
        value += fees[i] * is_open[i]
        count += is_open[i]
        lowest = np.inf
        for p in range(start[i], start[i + 1]):
            if cost[p] < lowest:
                lowest, home[i] = cost[p], target[p]
    gains, rescued = np.zeros(n_rows), np.zeros(n_rows + 1)
    touched, touched_by = np.empty(n_rows + 2, np.int64), np.zeros(n_rows + 1, np.int64)
    best_open, best_gains, best_value = np.zeros(n_rows, np.bool_), np.zeros(n_rows), np.inf
    flips, n_flips = np.empty(n_rows + 2, np.int64), 0
    forced, barred, next_kick, undoing = -1, -1, 0, False
    i, quiet, looks, cheapest, cheapest_loss = 0, 0, 0, -1, np.inf
    stale, allowed = True, 0.0
    while True:
        if n_flips or stale:
            move += 1
            for r in flips[:n_flips]:
                is_open[r] = not is_open[r]
                count += 1 if is_open[r] else -1
                value += fees[r] if is_open[r] else -fees[r]
            for r in flips[:n_flips]:
                served = target[start[r] : start[r + 1]]
                value += _reassign(served, lists, weights, cut, state, move)
                work += len(served) * (12 + len(cost) // n_targets)
            cheapest, cheapest_loss = -1, np.inf
            for r in range(n_rows):
                if is_open[r] and r != forced and loss[r] - fees[r] < cheapest_loss:
                    cheapest, cheapest_loss = r, loss[r] - fees[r]
            work += 4 * n_rows
            n_flips, quiet, stale = 0, 0, False
            if undoing:  # Back at a known local optimum.
                for r in range(n_rows):
                    checked[r], gains[r] = move + 1, best_gains[r]
                quiet, undoing, value = n_rows, False, best_value
        if work > work_limit + WORK_AT_ONCE + 50 * len(cost):  # A long descent can be resumed.
            return work
        least = 1e-12 * value + 1e-300
        if cheapest_loss < -least and cheapest >= 0:
            flips[0], n_flips = cheapest, 1
        elif quiet < n_rows:
            i, quiet = (i + 1) % n_rows, quiet + 1
            may_add = k < 0 or count < k
            hopeful = gains[i] > (0.0 if may_add else cheapest_loss) + least
            if is_open[i] or i == barred:
                continue
            if not hopeful and changed[owner[home[i]]] < checked[i] and checked[i] > 0:
                continue
            # What opening row i gains, and how much of each open row's loss it makes good.
            gain, n_touched, looks = -fees[i], 0, looks + 1
            for p in range(np.uint64(start[i]), np.uint64(start[i + 1])):
                j = np.uint32(target[p])
                r = np.uint64(owner[j])
                if touched_by[r] != looks:
                    touched_by[r], touched[n_touched], rescued[r] = looks, r, 0.0
                    n_touched += 1
                gain += weights[j] * max(nearest[j] - cost[p], 0.0)
                rescued[r] += weights[j] * max(second[j] - max(nearest[j], cost[p]), 0.0)
            work += 3 * (start[i + 1] - start[i])
            checked[i], gains[i] = move + 1, gain
            leaving, price = (-1, 0.0) if may_add else (cheapest, cheapest_loss)
            for r in touched[:n_touched]:
                if r < n_rows and r != forced and loss[r] - fees[r] - rescued[r] < price:
                    leaving, price = r, loss[r] - fees[r] - rescued[r]
            if gain - price > least:
                flips[0], flips[1], n_flips = i, leaving, 1 + (leaving >= 0)
        elif forced >= 0 or barred >= 0:  # The kick has settled: now let it be undone too.
            checked[max(barred, 0)] = 0
            changed[max(forced, 0)] = move + 1
            forced, barred, stale = -1, -1, True
        elif value > best_value + least + allowed:
            for r in range(n_rows):
                if is_open[r] != best_open[r]:
                    flips[n_flips] = r
                    n_flips += 1
            undoing = stale = True
        else:
            for r in range(n_rows):
                best_open[r], best_gains[r] = is_open[r], gains[r]
            best_value = value
            while next_kick < len(kicks) and is_open[kicks[next_kick]]:
                next_kick += 1
            if next_kick == len(kicks) or work >= work_limit:
                return work
            forced, neighbour = kicks[next_kick], owner[home[kicks[next_kick]]]
            # Alternately shift a row nearby, and bring one in from wherever it is least needed.
            barred = neighbour if next_kick % 2 and neighbour < n_rows else -1
            if barred < 0 and count == k:
                barred = cheapest
            flips[0], flips[1], n_flips = forced, barred, 1 + (barred >= 0)
            allowed = leeway[next_kick]
            next_kick += 1
