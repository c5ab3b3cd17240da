"""Euclidean costs in a few dimensions, where a tree rules out most pairs unseen.

A pair matters only if d_ij < u_j, so a row skips every box that lies further away than the
highest price in it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..compiled import kernel
from ..workers import in_threads
from .computed import ComputedCosts
from .leaves import WIDTH, Leaves, split_into_leaves
from .lists import Entries

# With fewer points a stored matrix is as quick, and with more features boxes rule out little.
MIN_POINTS, MAX_FEATURES = 2500, 5

Reach = tuple[Floats, Floats]


def suits_a_tree(costs: ComputedCosts) -> bool:
    is_euclidean = costs.metric.by_products and costs.metric.name != "cosine"
    return is_euclidean and costs.points.shape[1] - 2 <= MAX_FEATURES


class TreeCosts(ComputedCosts):
    """Points that are both the rows and the targets."""

    def __init__(self, costs: ComputedCosts) -> None:
        super().__init__(costs.metric, costs.points)
        self.survey = costs.survey
        self.task_size = max(100_000_000, 2000 * self.shape[1])  # Counted before pruning.
        self.coordinates = np.ascontiguousarray(costs.points[:, :-2])
        self.is_squared = costs.metric.name == "sqeuclidean"
        self.leaves = split_into_leaves(self.coordinates)
        places = np.arange(self.leaves.members.size).reshape(-1, WIDTH)
        self.rank = self.leaves.restored(places)

    def loads(
        self, floor: Floats, prices: Floats, weights: Floats, squared: bool, rows: Any = None
    ) -> Floats:
        rows = np.arange(self.shape[0]) if rows is None else rows
        order = np.argsort(self.rank[rows])  # Neighbouring rows read the same leaves.
        arguments = *self._limits(floor + prices), self.leaves.arranged(weights), squared
        loads = np.empty(len(rows))
        loads[order] = np.concatenate(list(self._map(_loads_of, rows[order], *arguments)))
        return loads

    @property
    def row_work(self) -> float:
        return 500 + min(self.shape[1], 100_000) / 50

    def coverage(self, floor: Floats, prices: Floats, rows: Ints, y: Floats) -> Floats:
        """For every target, the sum of y_i over those of `rows` that are cheaper than its price."""
        arguments = self.leaves, self.is_squared, *self._limits(floor + prices)

        def part(at: slice) -> Floats:
            return _coverage(self.coordinates[rows[at]], y[at], *arguments)

        # Few parts, since each has a sum per target; and always two, so that results repeat.
        half = len(rows) // 2
        return self.leaves.restored(np.add(*in_threads(part, [slice(half), slice(half, None)])))

    def entries(self, rows: Ints, floor: Floats, cut: Floats) -> Iterator[Entries]:
        arguments = *self._limits(floor + cut), self.leaves.arranged(floor)
        step = max(20, 20_000_000 // self.shape[1])  # However few pairs are pruned, these fit.
        for first in range(0, len(rows), step):
            points = self.coordinates[rows[first : first + step]]
            yield Entries(*_entries(points, first, self.leaves, self.is_squared, *arguments))

    def nearest(self, rows: Ints) -> tuple[Floats, Ints]:
        parts = _nearest(self.coordinates[rows], self.leaves, self.is_squared)
        return self.leaves.restored(parts[0]), self.leaves.restored(parts[1])

    def _limits(self, limits: Floats) -> tuple[Floats, Reach]:
        arranged = self.leaves.arranged(limits)
        return arranged, self.leaves.reach(arranged, self.is_squared)


def _loads_of(costs: TreeCosts, rows: Ints, _: int, *arguments: Any) -> Floats:
    return _loads(costs.coordinates[rows], costs.leaves, costs.is_squared, *arguments)


@kernel
def _gap(rows: Floats, i: int, boxes: Floats, at: Any, place: int, axes: tuple[int, ...]) -> float:
    """The squared distance from a row to a box."""
    total = 0.0
    for f in range(len(axes)):
        below, above = boxes[at, 0, f, place] - rows[i, f], rows[i, f] - boxes[at, 1, f, place]
        gap = below if below > above else above
        total += gap * gap if gap > 0.0 else 0.0
    return total


@kernel
def _cost(
    rows: Floats, i: int, points: Floats, leaf: Any, j: int, axes: tuple[int, ...], is_squared: Any
) -> float:
    total = 0.0
    for f in range(len(axes)):
        total += (points[leaf, f, j] - rows[i, f]) ** 2
    return total if is_squared else np.sqrt(total)


@kernel
def _within_reach(rows: Floats, i: int, leaves: Leaves, reach: Reach, scratch: Ints) -> int:
    """Write the leaves that row i reaches into `scratch[0]`, and return their number."""
    (leaf_reach, branch_reach), (_, leaf_boxes, branch_boxes, _, axes) = reach, leaves
    top = np.int64(0)
    for branch in range(len(branch_reach)):
        scratch[1, branch] = _gap(rows, i, branch_boxes, top, branch, axes) < branch_reach[branch]
    count = np.uint64(0)
    for branch in range(len(branch_reach)):
        if scratch[1, branch]:
            for place in range(leaf_reach.shape[1]):
                gap = _gap(rows, i, leaf_boxes, branch, place, axes)
                scratch[2, place] = gap < leaf_reach[branch, place]
            for place in range(WIDTH):
                scratch[0, count] = branch * WIDTH + place
                count += scratch[2, place]
    return int(np.int64(count))


@kernel
def _loads(
    rows: Floats,
    leaves: Leaves,
    is_squared: bool,
    prices: Floats,
    reach: Reach,
    weights: Floats,
    square_savings: bool,
) -> Floats:
    points, axes = leaves.points, leaves.axes
    loads, scratch = np.empty(len(rows)), np.empty((3, len(points) + 1), np.uint64)
    for i in range(len(rows)):
        total = 0.0
        for found in range(_within_reach(rows, i, leaves, reach, scratch)):
            leaf = scratch[0, found]
            for j in range(points.shape[2]):
                saving = prices[leaf, j] - _cost(rows, i, points, leaf, j, axes, is_squared)
                saving = saving if saving > 0.0 else 0.0
                total += weights[leaf, j] * (saving * saving if square_savings else saving)
        loads[i] = total
    return loads


@kernel
def _coverage(
    rows: Floats,
    y: Floats,
    leaves: Leaves,
    is_squared: bool,
    prices: Floats,
    reach: Reach,
) -> Floats:
    points, axes = leaves.points, leaves.axes
    coverage, scratch = np.zeros(prices.shape), np.empty((3, len(points) + 1), np.uint64)
    limits = prices if is_squared else prices * prices  # Comparing squares spares the roots.
    for i in range(len(rows)):
        opening = y[i]
        for found in range(_within_reach(rows, i, leaves, reach, scratch)):
            leaf = scratch[0, found]
            for j in range(points.shape[2]):
                is_near = _cost(rows, i, points, leaf, j, axes, np.bool_(True)) < limits[leaf, j]
                coverage[leaf, j] += opening if is_near else 0.0
    return coverage


@kernel
def _entries(
    rows: Floats,
    first: int,
    leaves: Leaves,
    is_squared: bool,
    cut: Floats,
    reach: Reach,
    floor: Floats,
) -> tuple[Ints, Ints, Floats]:
    points, members, axes = leaves.points, leaves.members, leaves.axes
    scratch, costs = np.empty((3, len(points) + 1), np.uint64), np.empty(WIDTH)
    size = 1
    for i in range(len(rows)):
        size += WIDTH * _within_reach(rows, i, leaves, reach, scratch)
    row, target, cost = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size)
    end = np.uint64(0)
    for i in range(len(rows)):
        for found in range(_within_reach(rows, i, leaves, reach, scratch)):
            leaf = scratch[0, found]
            for j in range(points.shape[2]):
                costs[j] = _cost(rows, i, points, leaf, j, axes, is_squared)
            for j in range(WIDTH):
                row[end], target[end] = first + i, members[leaf, j]
                cost[end] = costs[j] - floor[leaf, j]
                end += np.uint64(costs[j] < cut[leaf, j])
    return row[:end].copy(), target[:end].copy(), cost[:end].copy()


@kernel
def _nearest(rows: Floats, leaves: Leaves, is_squared: bool) -> tuple[Floats, Ints]:
    """Per leaf, try the row nearest to its box, then those that could still be better."""
    points, boxes, axes = leaves.points, leaves.leaf_boxes, leaves.axes
    lowest, owner = np.full(leaves.members.shape, np.inf), np.full(leaves.members.shape, -1)
    gaps = np.empty(len(rows))
    for leaf in range(len(points) if len(rows) else 0):
        at, closest = np.uint64(leaf), 0
        for i in range(len(rows)):
            gaps[i] = _gap(rows, i, boxes, leaf // WIDTH, leaf % WIDTH, axes)
            closest = i if gaps[i] < gaps[closest] else closest
        worst = 0.0
        for j in range(WIDTH):
            worst = max(worst, _cost(rows, closest, points, at, j, axes, np.bool_(True)))
        for i in range(len(rows)):
            if gaps[i] <= worst * (1 + 1e-12):
                for j in range(points.shape[2]):
                    cost = _cost(rows, i, points, at, j, axes, is_squared)
                    owner[leaf, j] = i if cost < lowest[leaf, j] else owner[leaf, j]
                    lowest[leaf, j] = cost if cost < lowest[leaf, j] else lowest[leaf, j]
    return lowest, owner
