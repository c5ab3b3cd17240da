"""Gower's dissimilarity, for tables of numbers, categories and blanks.

    d(i, j) = Σ_f w_f δ_f(i, j) / Σ_f w_f,     over the columns f that target j has,

where δ is a difference over the column's range, or 0 or 1 for categories. Where only the
candidate i is blank, δ is the target's mean difference from the column's values: what a row
drawn at random would cost. So no row gains from its blanks.
"""

import numpy as np

from ..arrays import Floats, Mask
from ..compiled import kernel
from .base import Metric

# Targets at a time, so that their columns stay in the processor's nearest cache.
_CHUNK = 128


class Gower(Metric):
    """Feature rows hold numbers, categories as whole numbers, and NaN for blanks.

    A point is its values in units of range ÷ weight, then its mean differences, then 1 / Σ w_f.
    """

    unit = "of the columns' ranges"
    is_distance = True

    def __init__(self, features: Floats, is_category: Mask, weights: Floats) -> None:
        self.is_category, self.weights = is_category, weights
        self.low = np.nanmin(features, axis=0)
        self.ranges = np.where(is_category, 1.0, np.nanmax(features, axis=0) - self.low)
        self.sorted_columns = [np.sort(c[~np.isnan(c)]) for c in self._scaled(features).T]
        self.pair_work = 1 + len(weights) / 8

    def prepare(self, features: Floats) -> Floats:
        values = self._scaled(features)
        means = [self._mean_differences(f, column) for f, column in enumerate(values.T)]
        totals = np.where(np.isnan(values), 0.0, self.weights).sum(axis=1)
        scales = np.divide(1, totals, out=np.zeros(len(totals)), where=totals > 0)
        return np.ascontiguousarray(np.column_stack([values, *means, scales]))

    def between(self, rows: Floats, targets: Floats) -> Floats:
        # Two categories are at least a weight apart, so capping there gives 0 or 1. Half of the
        # gap between their codes is to spare, against rounding.
        return _between(rows, targets, np.where(self.is_category, self.weights, np.inf))

    def farthest(self, rows: Floats, targets: Floats) -> Floats:
        return np.full(len(targets), 1 + 1e-12)

    def is_empty(self, points: Floats) -> Mask:
        return (points[:, -1] == 0) & (len(self.weights) > 0)

    def _scaled(self, features: Floats) -> Floats:
        return (features - self.low) / self.ranges * self.weights * (1 + self.is_category)

    def _mean_differences(self, f: int, values: Floats) -> Floats:
        column = self.sorted_columns[f]
        n_below = np.searchsorted(column, values)
        if self.is_category[f]:
            n_equal = np.searchsorted(column, values, side="right") - n_below
            totals = self.weights[f] * (len(column) - n_equal)
        else:
            sums = np.append(0.0, np.cumsum(column))
            totals = values * (2 * n_below - len(column)) + sums[-1] - 2 * sums[n_below]
        return np.where(np.isnan(values), 0.0, np.maximum(totals, 0.0) / len(column))


@kernel
def _between(rows: Floats, targets: Floats, caps: Floats) -> Floats:
    n_columns = len(caps)
    block = np.empty((len(rows), len(targets)))
    columns, sums = np.zeros((targets.shape[1], _CHUNK)), np.empty(_CHUNK)
    for first in range(0, len(targets), _CHUNK):
        count = min(_CHUNK, len(targets) - first)
        for j in range(count):
            for f in range(targets.shape[1]):
                columns[f, j] = targets[first + j, f]
        for i in range(len(rows)):
            sums[:] = 0.0
            for f in range(n_columns):
                value, cap = rows[i, f], caps[f]
                if np.isnan(value):
                    for j in range(count):
                        sums[j] += columns[n_columns + f, j]
                else:
                    for j in range(count):
                        difference = abs(columns[f, j] - value)
                        difference = difference if difference > 0.0 else 0.0  # NaN becomes 0.
                        sums[j] += difference if difference < cap else cap
            costs = block[i, first : first + count]
            for j in range(count):
                costs[j] = sums[j] * columns[2 * n_columns, j]
    return block
