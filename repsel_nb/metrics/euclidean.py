"""Metrics that are Euclidean after a change of coordinates, and so one matrix product."""

from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Floats
from ..compiled import kernel
from .base import Metric, Spatial

# ‖x‖² + ‖y‖² − 2x·y loses digits when it is below this share of ‖x‖² + ‖y‖².
_CANCELLATION = 1e-4
# A direction with less than this share of the widest spread is a sum of other columns.
_FLAT = 1e-7
# Sparse differences are taken for this many stored values at a time.
_VALUES_AT_ONCE = 2_000_000


class Euclidean(Spatial):
    """Points are (x − centre, its squared norm, 1), so that a product gives squared distances."""

    def __init__(self, features: Floats, *, squared: bool = False) -> None:
        self.is_squared = squared
        self.pair_work = 1 + features.shape[1] / 40
        # A value from the data, unlike a mean, keeps whole numbers and their ties exact.
        sample = features[:: max(1, len(features) // 100)]
        self.centre = np.sort(sample, axis=0)[len(sample) // 2]

    def prepare(self, features: Floats) -> Floats:
        points = np.ones((len(features), features.shape[1] + 2))
        np.subtract(features, self.centre, out=points[:, :-2])
        return _with_norms(points)

    def coordinates(self, points: Floats) -> Floats:
        return points[:, :-2]

    def points_at(self, coordinates: Floats) -> Floats:
        return _with_norms(np.pad(coordinates, [(0, 0), (0, 2)], constant_values=1))

    def between(self, rows: Floats, targets: Floats) -> Floats:
        return _by_product(rows, targets, take_root=not self.is_squared)

    def farthest(self, rows: Floats, targets: Floats) -> Floats:
        by_centre = np.sqrt(targets[:, -2]) + np.sqrt(rows[:, -2].max())
        return by_centre**2 if self.is_squared else by_centre


class Standardised(Euclidean):
    """SciPy's "seuclidean": each column in units of its standard deviation."""

    def __init__(self, features: Floats) -> None:
        super().__init__(features)
        spreads = (features - self.centre).std(axis=0, ddof=min(1, len(features) - 1))
        self.spreads = np.where(spreads > 0, spreads, 1.0)

    def prepare(self, features: Floats) -> Floats:
        return self.points_at((features - self.centre) / self.spreads)


class Mahalanobis(Standardised):
    """Euclidean where the covariance is the identity. Standardising first makes units moot."""

    def __init__(self, features: Floats) -> None:
        super().__init__(features)
        scores = (features - self.centre) / self.spreads
        _, lengths, axes = np.linalg.svd(scores - scores.mean(axis=0), full_matrices=False)
        lengths = np.where(lengths > _FLAT * lengths[0], lengths, np.inf)
        self.whitening = axes.T / lengths * np.sqrt(len(features) - 1)

    def prepare(self, features: Floats) -> Floats:
        # Unlike BLAS, einsum rounds equal rows alike.
        scores = (features - self.centre) / self.spreads
        return self.points_at(np.einsum("ij,jk->ik", scores, self.whitening))


class Cosine(Metric):
    """1 − cos is the squared distance on a sphere of radius √½. `centred` gives 1 − correlation.

    As in scikit-learn, a row of zeros is at 1 from everything, itself included.
    """

    is_distance = True

    def __init__(self, features: Floats, *, centred: bool = False) -> None:
        self.is_centred = centred
        self.pair_work = 1 + features.shape[1] / 40

    def prepare(self, features: Floats) -> Floats:
        if self.is_centred:
            features = features - features.mean(axis=1, keepdims=True)
        points = np.ones((len(features), features.shape[1] + 2))
        norms = np.linalg.norm(features, axis=1, keepdims=True) * np.sqrt(2)
        np.divide(features, np.where(norms > 0, norms, 1), out=points[:, :-2])
        points[:, -2] = 0.5
        return points

    def between(self, rows: Floats, targets: Floats) -> Floats:
        return _by_product(rows, targets, take_root=False)

    def to_itself(self, points: Floats) -> Floats:
        return np.where(points[:, :-2].any(axis=1), 0.0, 1.0)

    def farthest(self, rows: Floats, targets: Floats) -> Floats:
        return np.full(len(targets), 2 + 1e-12)


class SparseEuclidean(Metric):
    """ "euclidean", "sqeuclidean", "seuclidean" or "cosine" on rows that stay sparse."""

    def __init__(self, name: str, features: Any) -> None:
        self.name, self.scales = name, np.ones(features.shape[1])
        self.pair_work = 5 + features.nnz / features.shape[0] / 2
        if name == "seuclidean":
            from sklearn.utils.sparsefuncs import mean_variance_axis

            count = features.shape[0]
            variances = mean_variance_axis(features, axis=0)[1] * count / max(count - 1, 1)
            self.scales = np.where(variances > 0, variances, 1.0) ** -0.5

    def prepare(self, features: Any) -> Any:
        if self.name != "cosine":
            return sparse.csr_array(features * self.scales)
        norms = np.sqrt(2 * _squared_norms(features))
        return sparse.csr_array(features * (1 / np.where(norms > 0, norms, 1))[:, None])

    def between(self, rows: Any, targets: Any) -> Floats:
        norms = _squared_norms(rows)[:, None] + _squared_norms(targets)
        squares = (1.0 if self.name == "cosine" else norms) - 2 * (rows @ targets.T).toarray()
        spoiled = np.nonzero(squares < _CANCELLATION * norms)
        step = 1 + _VALUES_AT_ONCE * rows.shape[0] // (rows.nnz + 1)
        for first in range(0, len(spoiled[0]), step):
            i, j = (side[first : first + step] for side in spoiled)
            squares[i, j] = _squared_norms(rows[i] - targets[j])
        return np.sqrt(squares) if self.name in ("euclidean", "seuclidean") else squares


def _squared_norms(rows: Any) -> Floats:
    return rows.power(2).sum(axis=1)


def _with_norms(points: Floats) -> Floats:
    points[:, -2] = np.einsum("ij,ij->i", points[:, :-2], points[:, :-2])
    return points


def _by_product(rows: Floats, targets: Floats, take_root: bool) -> Floats:
    block = np.column_stack([-2 * rows[:, :-2], rows[:, -1], rows[:, -2]]) @ targets.T
    _finish(block, rows, targets, take_root)
    return block


@kernel
def _finish(squares: Floats, rows: Floats, targets: Floats, take_root: bool) -> None:
    """Recompute from differences the squares that cancellation spoiled; then take roots."""
    n_features = rows.shape[1] - 2
    for i in range(len(rows)):
        values = squares[i]
        # A target this near has about the row's own norm.
        limit = 2 * _CANCELLATION * rows[i, n_features]
        for left in range(0, len(values), 64):
            some = values[left : left + 64]
            spoiled = 0
            for j in range(len(some)):
                spoiled += some[j] <= limit
            for j in range(len(some) if spoiled else 0):
                if some[j] <= limit:
                    total = 0.0
                    for f in range(n_features):
                        total += (rows[i, f] - targets[left + j, f]) ** 2
                    some[j] = total
        if take_root:
            for j in range(len(values)):
                values[j] = np.sqrt(values[j])
