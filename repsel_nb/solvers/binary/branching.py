"""Branch and bound over the rows that reduced costs could not rule out."""

import heapq
import itertools
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, Ints, Mask
from ...compiled import kernel
from ...costs.lists import entry_limit
from ..certificate import CLOSED, FREE, OPEN, Branch
from ..dual import ascent
from ..dual.relaxation import Relaxation
from ..limits import memory, tuning
from ..limits.budget import Steps
from .swaps import SwapSearch


@dataclass
class Node:
    """A branch, and where the ascent on it has got to."""

    branch: Branch
    prices: Floats
    y: Floats
    multiplier: float
    fees: Floats
    depth: int = 0

    def child(self, row: int, status: int) -> "Node":
        branch = replace(self.branch, status=self.branch.status.copy())
        branch.status[row] = status
        prices, y, fees = self.prices.copy(), self.y.copy(), self.fees.copy()
        return Node(branch, prices, y, self.multiplier, fees, self.depth + 1)


def branch_and_bound(dual: Relaxation, work: float) -> "BranchAndBound | None":
    """A search over the rows and pairs that a better solution could use, if they are few."""
    certificate, program, root = dual.certificate, dual.program, dual.certificate.root()
    # A target that pays more than its price adds the difference to the bound.
    excess = (certificate.value - certificate.priced_bound) / program.divisors
    cut = np.minimum(certificate.prices + excess, certificate.cap)
    limit = min(work / tuning.TREE_WORK_PER_PAIR, memory.BRANCHING_LISTS * entry_limit(len(cut)))
    fits = memory.count_below(program.problem, root.rows, cut) <= limit
    return BranchAndBound(dual, root, cut) if fits else None


class BranchAndBound:
    """Best-first search, on the pairs below `cut`."""

    def __init__(self, dual: Relaxation, root: Branch, cut: Floats) -> None:
        self.dual, self.certificate, self.budget = dual, dual.certificate, dual.budget
        program, self.rows, self.cut = dual.program, root.rows, cut
        self.weights, self.opening_costs = program.weights, program.opening_costs[root.rows]
        self.lists = program.problem.below(root.rows, cut)
        self.budget.spend(tuning.LISTING_WORK * len(self.lists.row))
        self.swaps = SwapSearch.of(program, root.rows, self.lists, cut)
        self.rho, self.damping = dual.rho_and_damping(root.rows)
        # Per row, what splitting on it last gained; inf if it is untried.
        self.pseudocosts = np.full(len(root.rows), np.inf)
        self.queue: list[tuple[float, int, Node]] = []
        self.stack: list[Node] = []
        self.fathomed: list[Branch] = []  # Only the lowest is kept.
        self.serial, self.visits = itertools.count(), 0
        y = np.bincount(dual.rows, dual.y, program.problem.n_rows)[root.rows].astype(float)
        prices = np.minimum(self.certificate.prices, cut)
        node = Node(root, prices, y, dual.multiplier, dual.fees.copy())
        self._solve(node)
        self._store([node])

    @property
    def is_exhausted(self) -> bool:
        return not (self.queue or self.stack)

    def explore(self, work: float, work_limit: float) -> Steps:
        """Split nodes for `work`. Past the search's `work_limit`, splits are not compared."""
        last = self.budget.spent + work
        while not (self.is_exhausted or self.certificate.is_met) and self.budget.spent < last:
            node = self.stack.pop() if self.stack else heapq.heappop(self.queue)[2]
            self._round(node)
            self._store(
                [node]
                if self.certificate.is_fathomed(node.branch)
                else self._split(node, work_limit)
            )
            yield

    def _store(self, nodes: list[Node]) -> None:
        for node in nodes:
            if self.certificate.is_fathomed(node.branch):
                self.fathomed = [min([node.branch, *self.fathomed], key=lambda at: at.bound)]
            elif len(self.queue) * len(self.cut) > memory.STORED_PRICES:
                self.stack.append(node)
            else:
                heapq.heappush(self.queue, (node.branch.bound, next(self.serial), node))
        waiting = self.stack + [node for _, _, node in self.queue[:1]]
        self.certificate.offer_branches([node.branch for node in waiting] + self.fathomed)

    def _solve(self, node: Node) -> None:
        """Solve the node's relaxation roughly, for the certificate to tighten its branch."""
        branch, certificate, margin = node.branch, self.certificate, self.dual.contributions
        for _ in range(tuning.NODE_ROUNDS):
            is_open, is_free = branch.status == OPEN, branch.status == FREE
            k = self.dual.program.k - int(is_open.sum()) if self.dual.program.k >= 0 else -1
            quotas = certificate.quotas_in(branch)
            if k == 0 or not is_free.any() or (quotas and not quotas.is_possible):
                break
            start, row, cost, cut, cap = _narrowed(
                *self.lists, self.cut, is_open, is_free, node.prices + margin
            )
            lists = start, row, cost
            node.prices, node.y = np.fmin(node.prices, cut), node.y * is_free
            node.multiplier, visited = ascent.ascend(
                *lists, self.weights, cut, self.opening_costs, self.rho, self.damping, node.prices,
                node.y, node.multiplier, k, tuning.NODE_SWEEPS, self.dual.order, 1,
                quotas and quotas.for_ascent(np.flatnonzero(is_free), node.fees),
            )  # fmt: skip
            self.budget.spend(tuning.VISIT_WORK * visited + tuning.NODE_WORK)
            loads = ascent.listed_loads(*lists, self.weights, node.prices, len(self.rows))
            certificate.tighten(branch, node.prices, loads)
            if certificate.is_fathomed(branch):
                return
            is_at_cut = (node.prices >= cut) & (cut < cap)
            margin = np.where(is_at_cut, tuning.MARGIN_GROWTH * margin, margin)
            value = ascent.fill(*lists, self.weights, cut, node.y)[1]
            value += self.opening_costs @ (node.y + is_open)
            if value - branch.bound < tuning.NODE_GAP_SHARE * (certificate.goal - value):
                break  # This node's relaxation is too low to reach the goal.
        certificate.close_if_decided(branch)

    def _round(self, node: Node) -> None:
        self.visits += 1
        y = np.where(node.branch.status == OPEN, 1.0, node.y)
        is_whole = (np.abs(y - np.rint(y)) < tuning.NEARLY_WHOLE).all()
        if is_whole or self.visits % tuning.NODES_PER_ROUNDING == 1:
            is_open, before = self.swaps.rounded(y), self.swaps.work
            if self.swaps.improve(is_open) < self.certificate.value:
                self.certificate.offer_rows(self.rows[is_open])
            self.budget.spend(self.swaps.work - before)

    def _split(self, node: Node, work_limit: float) -> list[Node]:
        """Two solved children, on the row that raises both bounds most of the few tried.

        Many rows are fractional only by a tie, and splitting on those would gain nothing.
        """
        free = np.flatnonzero(node.branch.status == FREE)
        y = np.nan_to_num(node.y[free]).clip(0, 1)
        fractionality = y * (1 - y) + tuning.LEAST_SCORE * y
        count = np.count_nonzero(fractionality >= tuning.FRACTIONAL_SHARE * fractionality.max())
        rows = free[np.argsort(-fractionality, kind="stable")[:count]]
        rows = rows[np.argsort(-self.pseudocosts[rows], kind="stable")]
        distance, best_score, best = self.certificate.goal - node.branch.bound, -1.0, list[Node]()
        for row in rows[: max(tuning.ROOT_TRIES // (1 + node.depth), tuning.LEAST_TRIES)]:
            is_good = best_score >= tuning.PSEUDOCOST_SHARE * self.pseudocosts[row]
            if best and (is_good or self.budget.spent > work_limit):
                break
            children = [node.child(row, CLOSED), node.child(row, OPEN)]
            for child in children:
                self._solve(child)
            gains = np.array([child.branch.bound - node.branch.bound for child in children])
            score = np.sqrt(np.clip(gains, tuning.LEAST_SCORE * distance, distance)).prod()
            self.pseudocosts[row] = score
            if gains.max() >= distance:
                return children
            if not best or score > best_score:
                best_score, best = score, children
        return best


@kernel
def _narrowed(
    start: Ints, row: Ints, cost: Floats, cut: Floats, is_open: Mask, is_free: Mask, reach: Floats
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
            i = np.uint32(row[p])
            if is_open[i]:
                new_cut[j] = cap[j] = cost[p]
                break
            if cost[p] > reach[j] and is_free[i]:
                new_cut[j] = cost[p]
                break
            new_row[end], new_cost[end] = row[p], cost[p]
            end += np.uint64(is_free[i])
        new_start[j + 1] = end
    return new_start, new_row[:end], new_cost[:end], new_cut, cap
