"""Points cut into small boxes, so that a row need only look at the targets near it."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints

# Points per leaf, and leaves per branch.
WIDTH = 32


class Leaves(NamedTuple):
    """A k-d tree of two levels. Copies of its last point fill it up to whole branches.

    Leaf l is place `l % WIDTH` of branch `l // WIDTH`.
    """

    points: Floats  # (leaves, features, WIDTH)
    leaf_boxes: Floats  # (branches, low and high, features, WIDTH)
    branch_boxes: Floats  # (1, low and high, features, branches)
    members: Ints  # (leaves, WIDTH) positions in the data, −1 for a copy
    axes: tuple[int, ...]  # A tuple's length is compiled in, so loops over features unroll.

    def arranged(self, values: Floats) -> Floats:
        """Per-target values by leaf, with 0 for the copies."""
        return np.append(values, 0.0)[self.members]

    def reach(self, squares: Floats) -> tuple[Floats, Floats]:
        """Each leaf's squared distance, with room for rounding; and each branch's largest."""
        by_branch = (squares * (1 + 1e-12)).reshape(-1, WIDTH)
        return by_branch, by_branch.max(axis=1)

    def restored(self, arranged: Floats) -> Floats:
        """Values by leaf, back in the order of the data."""
        is_real = self.members >= 0
        values = np.empty(np.count_nonzero(is_real), arranged.dtype)
        values[self.members[is_real]] = arranged[is_real]
        return values


def split_into_leaves(points: Floats) -> Leaves:
    order = kd_order(points, WIDTH)
    filler = -len(order) % WIDTH**2
    arranged = points[np.pad(order, (0, filler), "edge")].reshape(-1, WIDTH, points.shape[1])
    arranged = np.ascontiguousarray(arranged.transpose(0, 2, 1))
    corners = np.stack([arranged.min(axis=2), arranged.max(axis=2)], axis=1)
    leaf_boxes = corners.reshape(-1, WIDTH, *corners.shape[1:]).transpose(0, 2, 3, 1).copy()
    branch_boxes = np.stack([leaf_boxes[:, 0].min(axis=2).T, leaf_boxes[:, 1].max(axis=2).T])
    members = np.pad(order, (0, filler), constant_values=-1).reshape(-1, WIDTH)
    axes = tuple(range(points.shape[1]))
    return Leaves(arranged, leaf_boxes, branch_boxes[None].copy(), members, axes)


def kd_order(points: Floats, leaf_size: int) -> Ints:
    """An order in which each run of `leaf_size` points, and each WIDTH runs, fill one box.

    The libraries' trees split at medians, and so give leaves of uneven size that do not vectorise.
    """
    order, pending = np.arange(len(points)), [(0, len(points))]
    columns = np.array(points.T, order="C")
    while pending:
        first, last = pending.pop()
        if last - first > leaf_size:
            unit = leaf_size * (WIDTH if last - first > leaf_size * WIDTH else 1)
            half = -(-(last - first) // unit) // 2 * unit
            some = columns[:, first:last]
            moved = np.argpartition(some[np.argmax(some.max(axis=1) - some.min(axis=1))], half)
            order[first:last], columns[:, first:last] = order[first:last][moved], some[:, moved]
            pending += [(first, first + half), (first + half, last)]
    return order
