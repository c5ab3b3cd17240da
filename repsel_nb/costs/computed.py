"""Dissimilarities between feature rows, computed when asked for."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..metrics.base import Function, Metric
from ..workers import configured_jobs, spread
from .base import Costs, Survey, find_twins, hashed, salt
from .dense import DenseCosts

# Less work than this, about a quarter of a second, is done before a worker would hear of it.
MIN_SPREAD_WORK = 2.5e8


class ComputedCosts(Costs):
    """`points` and `targets` are feature rows that `metric` has prepared."""

    def __init__(self, metric: Metric, points: Any, targets: Any = None) -> None:
        self.metric, self.points = metric, points
        self.targets = points if targets is None else targets
        self.shape = (points.shape[0], self.targets.shape[0])
        if isinstance(metric, Function):
            self.tile_shape = (16, 1024)
        # Each task takes some tens of milliseconds.
        self.task_size = int(3e7 / metric.pair_work)

    def block(self, rows: Ints, targets: Ints | slice = slice(None)) -> Floats:
        return self.metric.between(self.points[rows], self.targets[targets])

    @property
    def row_work(self) -> float:
        return self.shape[1] * self.metric.pair_work

    def within(self, rows: Ints) -> "ComputedCosts":
        """The costs of some rows for each other."""
        return ComputedCosts(self.metric, self.points[rows])

    def for_targets(self, targets: Ints) -> "ComputedCosts":
        return ComputedCosts(self.metric, self.points, self.targets[targets])

    def nearest_for(self, rows: Ints, targets: Ints) -> tuple[Floats, Ints]:
        return self.for_targets(targets).nearest(rows)

    @property
    def rows_at_once(self) -> int:
        return super().rows_at_once * configured_jobs()

    def stored(self) -> DenseCosts:
        """The whole matrix, computed once."""
        matrix = np.empty(self.shape)
        for _ in self._map(_store, np.arange(self.shape[0]), matrix):
            pass
        dense = DenseCosts(matrix)
        if self._needs_no_pass:
            dense.survey = self.survey
        return dense

    @cached_property
    def survey(self) -> Survey:
        if not self._needs_no_pass:
            return super().survey
        twin = self._twins()
        return self._survey_from(self.metric.to_itself(self.points), twin, twin)

    @property
    def _needs_no_pass(self) -> bool:
        """Under a distance, a target that is also a row is nearest to itself."""
        return self.metric.is_distance and self.targets is self.points

    def _twins(self) -> Ints:
        bits = hashed(self.points)  # Unlike values, bits are equal where both rows are blank.
        return find_twins(bits @ salt(bits.shape[1]), lambda a, b: (bits[a] == bits[b]).all(axis=1))

    def _survey_from(self, lowest: Floats, best_row: Ints, twin: Ints) -> Survey:
        highest = self.metric.farthest(self.points, self.targets)
        return Survey(lowest, best_row, highest, twin, False, not np.isfinite(highest).all())

    def _run(
        self, function: Callable[..., Any], tasks: list[tuple[Ints, int]], arguments: Any
    ) -> Iterator[Any]:
        work = self.row_work * sum(len(rows) for rows, _ in tasks)
        if function is _store or work < MIN_SPREAD_WORK or configured_jobs() == 1:
            return super()._run(function, tasks, arguments)
        return spread(function, self, _merged(tasks, 4 * configured_jobs()), arguments)

    @cached_property
    def is_whole(self) -> bool:
        return False  # Not worth a pass to find out.


def _merged(tasks: list[tuple[Ints, int]], count: int) -> list[tuple[Ints, int]]:
    """The same rows in at most `count` tasks."""
    step = -(-len(tasks) // count)
    runs = [tasks[first : first + step] for first in range(0, len(tasks), step)]
    return [(np.concatenate([rows for rows, _ in run]), run[0][1]) for run in runs]


def _store(costs: Costs, rows: Ints, first: int, matrix: Floats) -> None:
    for block, _, part, targets in costs.tiles(rows):
        matrix[first : first + len(rows)][part, targets] = block
