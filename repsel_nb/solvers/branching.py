"""Branch and bound over the rows that the bound could not rule out."""

import heapq
import itertools
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..compiled import kernel
from ..costs.lists import Lists
from . import ascent
from .budget import Budget
from .incumbent import Incumbent
from .program import verdicts
from .relaxation import Relaxation
from .swaps import SwapSearch

CLOSED, FREE, OPEN = 0, 1, 2
# Beyond this many stored prices, the search goes depth first so that its queue stops growing.
MAX_STORED_PRICES = 30_000_000
ROUNDS_PER_NODE, SWEEPS_PER_ROUND = 6, 16
# How many rows a split may try: many at the root, where the choice matters most.
ROOT_TRIES, LEAST_TRIES = 40, 3


@dataclass
class Node:
    status: Ints  # per row: CLOSED, FREE or OPEN
    prices: Floats
    y: Floats
    fee: float
    bound: float
    depth: int = 0

    def child(self, row: int, state: int) -> "Node":
        status = self.status.copy()
        status[row] = state
        return Node(status, self.prices.copy(), self.y.copy(), self.fee, self.bound, self.depth + 1)


class Tree:
    """Best-first search. `lists` must hold every pair that a better solution could use."""

    def __init__(
        self, dual: Relaxation, best: Incumbent, rows: Ints, lists: Lists, cut: Floats
    ) -> None:
        self.dual, self.best, self.rows, self.lists, self.cut = dual, best, rows, lists, cut
        self.weights, self.fees, self.k = dual.program.weights, dual.program.fees[rows], dual.k
        self.search = SwapSearch(lists, self.weights, cut, self.fees, self.k)
        # A node starts near its optimum, which suits stiffer steps.
        self.rho, self.damping = (2 * part for part in dual.step_sizes(self.fees))
        y = np.zeros(dual.program.problem.n_rows)
        y[dual.rows] = dual.y
        prices = np.minimum(dual.pricing.bound_prices, cut)
        status = np.full(len(rows), FREE, np.int8)
        root = Node(status, prices, y[rows], dual.fee, dual.pricing.bound)
        self._raise_bound(root, dual.budget)
        self.queue, self.stack = [(root.bound, 0, root)], list[Node]()
        self.serial = itertools.count(1)
        # Per row, what splitting on it last gained; inf if it is untried.
        self.merit = np.full(len(rows), np.inf)
        self.visits = 0

    @property
    def bound(self) -> float:
        waiting = [node.bound for node in self.stack] + [entry[0] for entry in self.queue[:1]]
        return min([*waiting, self.best.value])

    def explore(self, budget: Budget, work: float) -> None:
        last = budget.spent + work
        while self.bound < self.best.enough and budget.spent < last and not budget.is_spent:
            node = self.stack.pop() if self.stack else heapq.heappop(self.queue)[2]
            is_crowded = len(self.queue) * len(self.cut) > MAX_STORED_PRICES
            self._round(node, budget)
            for child in self._split(node, budget):
                if is_crowded and child.bound < self.best.enough:
                    self.stack.append(child)
                elif child.bound < self.best.unbeaten:
                    heapq.heappush(self.queue, (child.bound, next(self.serial), child))
            budget.report(self.bound, self.best.value)

    def _raise_bound(self, node: Node, budget: Budget) -> None:
        """Solve the node's relaxation roughly, and fix the rows that its bound decides."""
        margin = self.dual.share
        for _ in range(ROUNDS_PER_NODE):
            is_open, is_free = node.status == OPEN, node.status == FREE
            k = self.k - int(is_open.sum()) if self.k >= 0 else -1
            if k == 0 or not is_free.any():
                self.best.offer(self.rows[is_open])
                node.bound = np.inf
                return
            start, row, cost, cut, cap = _narrowed(
                *self.lists, self.cut, node.status, node.prices + margin
            )
            lists = start, row, cost
            np.minimum(node.prices, cut, out=node.prices)
            fees = np.where(is_free, self.fees, 1e100)
            node.y *= is_free
            node.fee, visited = ascent.ascend(
                *lists, self.weights, cut, fees, self.rho, self.damping, node.prices, node.y,
                node.fee if k >= 0 else 0.0, k, SWEEPS_PER_ROUND, self.dual.order, 1,
            )  # fmt: skip
            budget.spend(2 * visited + 100_000)
            paid = float(self.fees @ is_open)
            loads = ascent.listed_loads(*lists, self.weights, node.prices, len(fees))
            taken, if_open, if_closed = verdicts((loads - self.fees)[is_free], k)
            bound = paid + float(self.weights @ node.prices) - taken
            node.bound = max(node.bound, bound)
            if node.bound >= self.best.enough:
                return
            room, free = self.best.unbeaten - bound, np.flatnonzero(is_free)
            node.status[free[if_open >= room]] = CLOSED
            node.status[free[if_closed >= room]] = OPEN
            pinched = (node.prices >= cut) & (cut < cap)
            margin = np.where(pinched, 4 * margin, margin)
            value = paid + ascent.fill(*lists, self.weights, cut, node.y)[1] + self.fees @ node.y
            if value - bound < 0.1 * (self.best.enough - value) or budget.is_late:
                return  # This node's relaxation is too low to be cut off.

    def _round(self, node: Node, budget: Budget) -> None:
        self.visits += 1
        y = np.where(node.status == OPEN, 1.0, node.y)
        is_whole = not ((y > 0.1) & (y < 0.9)).any()
        if is_whole or self.visits % 4 == 1:
            is_open, before = self.search.rounded(y, node.prices), self.search.work
            if self.search.improve(is_open) < self.best.value:
                self.best.offer(self.rows[is_open])
            budget.spend(self.search.work - before)

    def _split(self, node: Node, budget: Budget) -> list[Node]:
        """Two children with their bounds, on the row that raises both most of the few tried.

        Many rows are fractional only by a tie, and splitting on those would gain nothing.
        """
        free = np.flatnonzero(node.status == FREE)
        if not len(free) or np.count_nonzero(node.status == OPEN) == self.k:
            self._raise_bound(node, budget)
            return []
        doubt = node.y[free] * (1 - node.y[free]) + 1e-3 * node.y[free]
        rows = free[np.argsort(-doubt, kind="stable")[: max(np.sum(doubt > 0.6 * doubt.max()), 1)]]
        rows = rows[np.argsort(-self.merit[rows], kind="stable")]
        room, best_merit, chosen = self.best.enough - node.bound, -1.0, list[Node]()
        for row in rows[: max(ROOT_TRIES // (1 + node.depth), LEAST_TRIES)]:
            if best_merit >= 0.7 * self.merit[row] or (chosen and budget.is_spent):
                break
            children = [node.child(row, CLOSED), node.child(row, OPEN)]
            for child in children:
                self._raise_bound(child, budget)
            gains = np.array([child.bound - node.bound for child in children])
            self.merit[row] = merit = np.sqrt(np.clip(gains, 1e-3 * room, room).prod())
            if gains.max() >= room:
                return children
            if merit > best_merit:
                best_merit, chosen = merit, children
        return chosen


@kernel
def _narrowed(
    start: Ints, row: Ints, cost: Floats, cut: Floats, status: Ints, reach: Floats
) -> tuple[Ints, Ints, Floats, Floats, Floats]:
    """The lists of the free rows, ending at an open row or at the first row past `reach`.

    Also where each list ends; and its cap, which is the same unless `reach` ended it.
    """
    new_start = np.zeros(len(start), np.int64)
    new_row, new_cost = np.empty(len(row) + 1, np.int32), np.empty(len(row) + 1)
    new_cut, cap = np.empty(len(cut)), np.empty(len(cut))
    end = np.uint64(0)
    for j in range(len(cut)):
        new_cut[j] = cap[j] = cut[j]
        for p in range(np.uint64(start[j]), np.uint64(start[j + 1])):
            state = status[np.uint32(row[p])]
            if state == OPEN:
                new_cut[j] = cap[j] = cost[p]
                break
            if cost[p] > reach[j] and state == FREE:
                new_cut[j] = cost[p]
                break
            new_row[end], new_cost[end] = row[p], cost[p]
            end += np.uint64(state)
        new_start[j + 1] = end
    return new_start, new_row[:end], new_cost[:end], new_cut, cap
