"""Dissimilarities between feature rows, computed when asked for."""

from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from .base import Costs, Survey, find_twins, salt
from .dense import DenseCosts
from .metrics import Metric


class ComputedCosts(Costs):
    """`points` and `targets` are feature rows that `metric` has prepared."""

    task_size = 8_000_000

    def __init__(self, metric: Metric, points: Any, targets: Any = None) -> None:
        self.metric, self.points = metric, points
        self.targets = points if targets is None else targets
        self.shape = (points.shape[0], self.targets.shape[0])
        if metric.function is not None:  # A Python call per pair: keep tasks interruptible.
            self.task_size, self.tile_shape = 20_000, (16, 1024)

    def block(self, rows: Ints, targets: Ints | slice = slice(None)) -> Floats:
        return self.metric.between(self.points[rows], self.targets[targets])

    @property
    def row_work(self) -> float:
        return self.shape[1] * (1 + self.points.shape[-1] / 40)

    def for_targets(self, targets: Ints) -> "ComputedCosts":
        return ComputedCosts(self.metric, self.points, self.targets[targets])

    def nearest_for(self, rows: Ints, targets: Ints) -> tuple[Floats, Ints]:
        return self.for_targets(targets).nearest(rows)

    def stored(self) -> DenseCosts:
        """The whole matrix, computed once."""
        matrix = np.empty(self.shape)
        for _ in self._map(_store, np.arange(self.shape[0]), matrix):
            pass
        dense = DenseCosts(matrix)
        if self.metric.by_products:
            dense.survey = self.survey
        return dense

    @cached_property
    def survey(self) -> Survey:
        if not self.metric.by_products:
            return super().survey
        # These metrics need no pass: a point is nearest to itself, and equal points are twins.
        points = self.points + 0.0
        bits = points.view(np.uint64)
        hashes = (bits ^ (bits >> np.uint64(32))) @ salt(points.shape[1])
        twin = find_twins(hashes, lambda a, b: (points[a] == points[b]).all(axis=1))
        radii = np.sqrt(points[:, -2])
        highest = (radii + radii.max()) ** (1 if self.metric.name == "euclidean" else 2)
        # Under the cosine, a row of zeros is at 1 from everything, itself included.
        lowest = np.zeros(len(points))
        if self.metric.name == "cosine":
            lowest[~points[:, :-2].any(axis=1)] = 1.0
        return Survey(lowest, twin, highest, twin, False, not np.isfinite(highest).all())

    @cached_property
    def is_whole(self) -> bool:
        return False  # Not worth a pass to find out.


def _store(costs: Costs, rows: Ints, first: int, matrix: Floats) -> None:
    for block, _, part, targets in costs.tiles(rows):
        matrix[first : first + len(rows)][part, targets] = block
