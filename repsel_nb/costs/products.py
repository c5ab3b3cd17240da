"""Euclidean and cosine costs of long rows, screened by float32 matrix products.

A product gives ‖x‖² + ‖y‖² − 2x·y to within a known share of ‖x‖² + ‖y‖². With the norms lowered
by that share, it is never above the true square. Pairs that pass can then be measured in float64.
"""

from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..compiled import kernel
from ..metrics.euclidean import ByProduct
from ..workers import in_threads, one_blas_thread
from .computed import ComputedCosts
from .lists import Entries, where_below

FLOAT32_ROUNDOFF = 2.0**-24
# With norms of at most 1, this covers whatever underflows in a product.
UNDERFLOW = 1e-30
# A screened square that may be off by more than this share is measured at once.
ROUGHNESS = 2e-3
# The centre is the median of about this many rows.
CENTRE_SAMPLE = 100
# Targets and rows in a block of `nearest`.
NEAREST_BLOCK = 1024, 512


class ProductCosts(ComputedCosts):
    """`scaled_rows` and `scaled_targets` hold (x, ‖x‖² lowered, 1), centred and in float32."""

    metric: ByProduct
    is_screen_exact = False

    def __init__(self, costs: ComputedCosts) -> None:
        super().__init__(costs.metric, costs.points, costs.targets)
        self.survey = costs.survey
        # Each of the d + 2 terms of a product is rounded, and so is each coordinate before it.
        self.error = 2 * (self.points.shape[1] + 8) * FLOAT32_ROUNDOFF
        longest = float(self.survey.highest.max()) ** (0.5 if self.metric.is_squared else 1)
        self.unit = 2 * longest or 1.0
        self.row_scales = self.target_scales = self.metric.scales(self.points)
        if self.targets is not self.points:
            self.target_scales = self.metric.scales(self.targets)
        every = slice(None, None, 1 + self.shape[0] // CENTRE_SAMPLE)
        self.centre = np.median(self.points[every] * self.row_scales[every, None], axis=0)

    @cached_property
    def scaled_rows(self) -> Floats:
        return self._scaled(self.points, self.row_scales)

    @cached_property
    def scaled_targets(self) -> Floats:
        is_same = self.targets is self.points
        return self.scaled_rows if is_same else self._scaled(self.targets, self.target_scales)

    def screen(self, rows: Any) -> Any:
        factors = as_factors(self.scaled_rows[rows])
        return lambda targets: factors @ self.scaled_targets[targets].T

    def to_screened(self, costs: Floats) -> Floats:
        lengths = np.sqrt(np.maximum(costs, 0.0)) if self.metric.is_squared else costs
        return np.minimum(lengths / self.unit, 2.0).astype(np.float32) ** 2 + np.float32(UNDERFLOW)

    def from_screened(self, found: Entries) -> Floats:
        norms = self.scaled_rows[:, -2], self.scaled_targets[:, -2]
        return _lower_costs(*found, *norms, self.error / ROUGHNESS, self.unit, self._exact)

    def screened_entries(self, rows: Ints, limits: Floats) -> list[Entries]:
        """As `entries` with no floor, but the costs may be a little too low."""
        screen, limits, width = self.screen(rows), self.to_screened(limits), NEAREST_BLOCK[0]

        def below(left: int) -> Entries:
            block = screen(slice(left, left + width))
            i, j, squares = where_below(block, block < limits[left : left + width])
            found = Entries(rows[i].astype(np.int32), j + np.int32(left), squares)
            return Entries(i, found.target, self.from_screened(found))

        return list(in_threads(below, range(0, self.shape[1], width)))

    def measure(self, rows: Ints, start: Ints, target: Ints, cost: Floats) -> None:
        _measure(rows, start, target, cost, self._exact)

    def nearest(self, rows: Ints) -> tuple[Floats, Ints]:
        lowest, owner = np.full(self.shape[1], np.inf), np.full(self.shape[1], -1)
        width, height = NEAREST_BLOCK
        factors = as_factors(self.scaled_rows[rows])

        def update(left: int) -> None:
            for top in range(0, len(rows), height):
                block = self.scaled_targets[left : left + width] @ factors[top : top + height].T
                _update_nearest(block, rows, top, left, lowest, owner, self.unit, self._exact)

        if len(rows):
            self.scaled_targets  # noqa: B018, so that the threads do not each compute it
            with one_blas_thread():
                list(in_threads(update, range(0, self.shape[1], width)))
        return lowest, owner

    def nearest_for(self, rows: Ints, targets: Ints) -> tuple[Floats, Ints]:
        if 2 * len(targets) < self.shape[1]:
            return super().nearest_for(rows, targets)
        lowest, owner = self.nearest(rows)
        return lowest[targets], owner[targets]

    @property
    def _exact(self) -> Any:
        """What `_cost` needs."""
        sides = self.points, self.row_scales, self.targets, self.target_scales
        return *sides, self.metric.is_squared

    def _scaled(self, points: Floats, scales: Floats) -> Floats:
        scaled = np.empty((len(points), points.shape[1] + 2), np.float32)
        _scale(points, scales, self.centre, 1 / self.unit, self.error, scaled)
        return scaled


def as_factors(scaled: Floats) -> Floats:
    """(−2x, 1, ‖x‖²), whose product with (y, ‖y‖², 1) is the squared distance."""
    factors = -2 * scaled
    factors[:, -2], factors[:, -1] = 1, scaled[:, -2]
    return factors


@kernel
def _scale(
    points: Floats, scales: Floats, centre: Floats, factor: float, error: float, scaled: Floats
) -> None:
    for i in range(len(points)):
        norm = 0.0
        for f in range(points.shape[1]):
            coordinate = (points[i, f] * scales[i] - centre[f]) * factor
            scaled[i, f] = coordinate
            norm += coordinate * coordinate
        scaled[i, -2], scaled[i, -1] = norm * (1 - error) - UNDERFLOW, 1.0


@kernel
def _cost(i: int, j: int, exact: Any) -> float:
    """A pair's cost in float64. A scale of 0 marks a row of zeros, which has a cosine of 0."""
    rows, row_scales, targets, target_scales, is_squared = exact
    a, b, total = row_scales[i], target_scales[j], 0.0
    for f in range(rows.shape[1]):
        total += (a * rows[i, f] - b * targets[j, f]) ** 2
    total = total if a * b > 0.0 else 1.0
    return total if is_squared else np.sqrt(total)


@kernel
def _lower_costs(
    row: Ints, target: Ints, square: Floats, row_norms: Floats, target_norms: Floats,
    rough_share: float, unit: float, exact: Any,
) -> Floats:  # fmt: skip
    costs, is_squared = np.empty(len(row)), exact[4]
    for p in range(len(row)):
        i, j = row[p], target[p]
        if square[p] <= max(rough_share * (row_norms[i] + target_norms[j]), 0.0):
            costs[p] = _cost(i, j, exact)
        else:
            length = unit * np.sqrt(np.float64(square[p]))
            costs[p] = length * length if is_squared else length
    return costs


@kernel
def _measure(rows: Ints, start: Ints, target: Ints, cost: Floats, exact: Any) -> None:
    for i in rows:
        for p in range(start[i], start[i + 1]):
            cost[p] = _cost(i, target[p], exact)


@kernel
def _update_nearest(
    block: Floats, rows: Ints, top: int, left: int, lowest: Floats, owner: Ints, unit: float,
    exact: Any,
) -> None:  # fmt: skip
    """Measure each target's likeliest row, and then any other that could be as cheap."""
    for t in range(len(block)):
        j, squares, likeliest = left + t, block[t], 0
        for r in range(len(squares)):
            likeliest = r if squares[r] < squares[likeliest] else likeliest
        least = min(lowest[j], _cost(rows[top + likeliest], j, exact))
        limit = least / unit / unit if exact[4] else (least / unit) ** 2
        for r in range(len(squares)):
            if squares[r] <= limit:
                cost = _cost(rows[top + r], j, exact)
                if cost < lowest[j]:
                    lowest[j], owner[j] = cost, top + r
