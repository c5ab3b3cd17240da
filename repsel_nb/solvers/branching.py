"""Branch and bound over the rows that the bound could not rule out."""

import heapq
import itertools
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints
from ..compiled import kernel
from ..costs.lists import Lists
from . import ascent
from .incumbent import Incumbent
from .program import Budget, verdicts
from .relaxation import P, Relaxation, step_sizes
from .swaps import SwapSearch

CLOSED, FREE, OPEN = 0, 1, 2
# Beyond this many stored prices, the search goes depth first so that its queue stops growing.
MAX_STORED_PRICES = 30_000_000
P.update(bsweeps=15, brounds=6, bmargin=1.0, pick=0.95, brho=10, every=4)


@dataclass
class Node:
    status: Ints  # per row: CLOSED, FREE or OPEN
    prices: Floats
    y: Floats
    fee: float
    bound: float


class Tree:
    """Best-first search. `lists` must hold every pair that a better solution could use."""

    def __init__(
        self, dual: Relaxation, best: Incumbent, rows: Ints, lists: Lists, cut: Floats
    ) -> None:
        self.best, self.rows, self.lists, self.cut = best, rows, lists, cut
        self.weights, self.fees = dual.program.weights, dual.program.fees[rows]
        self.k, self.share, self.root_fee = dual.k, dual.share, dual.fee
        self.search = SwapSearch(lists, self.weights, cut, self.fees, self.k)
        y = np.zeros(dual.program.problem.n_rows)
        y[dual.rows] = dual.y
        status = np.full(len(rows), FREE, np.int8)
        root = Node(
            status,
            np.minimum(dual.pricing.bound_prices, cut),
            y[rows],
            dual.fee,
            dual.pricing.bound,
        )
        self.queue, self.stack = [(root.bound, 0, root)], list[Node]()
        self.serial = itertools.count(1)
        self.visits = 0

    @property
    def bound(self) -> float:
        waiting = [node.bound for node in self.stack] + [entry[0] for entry in self.queue[:1]]
        return min([*waiting, self.best.value])

    def explore(self, budget: Budget) -> None:
        while self.bound < self.best.enough and not budget.is_spent:
            node = self.stack.pop() if self.stack else heapq.heappop(self.queue)[2]
            is_crowded = len(self.queue) * len(self.cut) > MAX_STORED_PRICES
            for child in self._visit(node, budget):
                if is_crowded and child.bound < self.best.enough:
                    self.stack.append(child)
                else:
                    heapq.heappush(self.queue, (child.bound, next(self.serial), child))
            budget.report(self.bound, self.best.value)

    def _visit(self, node: Node, budget: Budget) -> list[Node]:
        """Raise the node's bound; then drop it, put it back, or split it on one row."""
        self.visits += 1
        margin = P["bmargin"] * self.share
        for _ in range(P["brounds"]):
            is_open, is_free = node.status == OPEN, node.status == FREE
            k = self.k - np.count_nonzero(is_open) if self.k >= 0 else -1
            if k == 0 or not is_free.any():
                self.best.offer(self.rows[is_open])
                return []
            *lists, cut, cap = _narrowed(*self.lists, self.cut, node.status, node.prices + margin)
            np.minimum(node.prices, cut, out=node.prices)
            fees = np.where(is_free, self.fees, 1e100)
            common = node.fee if k >= 0 else 0.0
            rho, damping = step_sizes(
                self.fees + (max(common, self.root_fee / 2) if k >= 0 else 0),
                self.root_fee,
                self.share,
                self.weights,
                P["brho"],
            )
            node.y *= is_free
            node.fee, visited = ascent.ascend(
                *lists, self.weights, cut, fees, rho, damping, node.prices, node.y, common, k,
                P["bsweeps"],
            )  # fmt: skip
            budget.spend(1.3 * visited + 40_000)
            paid = float(self.fees @ is_open)
            loads = ascent.listed_loads(*lists, self.weights, node.prices, len(fees))
            taken, if_open, if_closed = verdicts((loads - self.fees)[is_free], k)
            bound = paid + float(self.weights @ node.prices) - taken
            node.bound = max(node.bound, bound)
            if node.bound >= self.best.enough:
                return [] if node.bound >= self.best.unbeaten else [node]
            room, free = self.best.unbeaten - bound, np.flatnonzero(is_free)
            node.status[free[if_open >= room]] = CLOSED
            node.status[free[if_closed >= room]] = OPEN
            pinched = (node.prices >= cut) & (cut < cap)
            margin = np.where(pinched, 4 * margin, margin)
            value = paid + ascent.fill(*lists, self.weights, cut, node.y)[1] + self.fees @ node.y
            if value < self.best.enough and value - bound < 2 * (self.best.enough - value):
                break  # This node's relaxation is too low to be cut off.
        self._round(node, budget)
        return self._split(node)

    def _round(self, node: Node, budget: Budget) -> None:
        y = np.where(node.status == OPEN, 1.0, node.y)
        is_whole = not ((y > 0.1) & (y < 0.9)).any()
        if is_whole or self.visits % P["every"] == 1:
            is_open, before = self.search.rounded(y, node.prices), self.search.work
            if self.search.improve(is_open) < self.best.value:
                self.best.offer(self.rows[is_open])
            budget.spend(self.search.work - before)

    def _split(self, node: Node) -> list[Node]:
        is_free = node.status == FREE
        if not is_free.any() or np.count_nonzero(node.status == OPEN) == self.k:
            return [node]
        # The largest y that is still in doubt; any free row will do if none is.
        doubt = np.where(node.y < P["pick"], node.y, 0.1 * (1 - node.y) + 0.01)
        row = int(np.argmax(np.where(is_free, doubt, -np.inf)))
        opened = replace(
            node, status=node.status.copy(), prices=node.prices.copy(), y=node.y.copy()
        )
        opened.status[row], node.status[row] = OPEN, CLOSED
        return [node, opened]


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
