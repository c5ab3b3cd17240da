"""Metrics that are Euclidean after a change of coordinates, and so one matrix product."""

from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints, Mask
from ..compiled import kernel
from .base import Metric, Spatial

# ‖x‖² + ‖y‖² − 2x·y loses digits when it is below this share of ‖x‖² + ‖y‖².
_CANCELLATION = 1e-4
# A direction with less than this share of the widest spread is a sum of other columns.
_FLAT = 1e-7
# Sparse differences are taken for this many stored values at a time.
_VALUES_AT_ONCE = 2_000_000


class ByProduct(Metric):
    """The distance between `coordinates`, or its square. Points may be float32."""

    is_distance = is_symmetric = True
    is_squared: bool

    def coordinates(self, points: Floats) -> Floats:
        """In float64, and near the origin, where a product loses the fewest digits."""
        raise NotImplementedError

    def scales(self, points: Floats) -> Floats:
        """Per point, the factor that gives its `coordinates`, but for a common shift."""
        return np.ones(len(points))

    def between(self, rows: Floats, targets: Floats) -> Floats:
        rows, targets = self.coordinates(rows), self.coordinates(targets)
        block = rows @ targets.T
        _finish(block, rows, targets, self._norms(rows), self._norms(targets), not self.is_squared)
        return block

    def _norms(self, coordinates: Floats) -> Floats:
        return np.einsum("ij,ij->i", coordinates, coordinates)


class Euclidean(ByProduct, Spatial):
    def __init__(self, features: Floats, *, squared: bool = False) -> None:
        self.is_squared = squared
        self.pair_work = 1 + features.shape[1] / 40
        # A value from the data, unlike a mean, keeps whole numbers and their ties exact.
        sample = features[:: max(1, len(features) // 100)]
        self.centre = np.sort(sample, axis=0)[len(sample) // 2].astype(np.float64)

    def coordinates(self, points: Floats) -> Floats:
        return points - self.centre

    def points_at(self, coordinates: Floats) -> Floats:
        return coordinates + self.centre

    def farthest(self, rows: Floats, targets: Floats) -> Floats:
        radii = _lengths(targets, self.centre)
        by_centre = radii + (radii if rows is targets else _lengths(rows, self.centre)).max()
        return by_centre**2 if self.is_squared else by_centre


class Standardised(Euclidean):
    """SciPy's "seuclidean": each column in units of its standard deviation."""

    def __init__(self, features: Floats) -> None:
        super().__init__(features)
        self.shift, self.centre = self.centre, np.zeros(features.shape[1])
        spreads = (features - self.shift).std(axis=0, ddof=min(1, len(features) - 1))
        self.spreads = np.where(spreads > 0, spreads, 1.0)

    def prepare(self, features: Floats) -> Floats:
        return (features - self.shift) / self.spreads


class Mahalanobis(Standardised):
    """Euclidean where the covariance is the identity. Standardising first makes units moot."""

    def __init__(self, features: Floats) -> None:
        super().__init__(features)
        scores = super().prepare(features)
        _, lengths, axes = np.linalg.svd(scores - scores.mean(axis=0), full_matrices=False)
        lengths = np.where(lengths > _FLAT * lengths[0], lengths, np.inf)
        self.whitening = axes.T / lengths * np.sqrt(len(features) - 1)
        self.centre = np.zeros(len(lengths))

    def prepare(self, features: Floats) -> Floats:
        # Unlike BLAS, einsum rounds equal rows alike.
        return np.einsum("ij,jk->ik", super().prepare(features), self.whitening)


class Cosine(ByProduct):
    """1 − cos is the squared distance on a sphere of radius √½. `centred` gives 1 − correlation.

    As in scikit-learn, a row of zeros is at 1 from everything, itself included.
    """

    is_squared = True

    def __init__(self, features: Floats, *, centred: bool = False) -> None:
        self.is_centred = centred
        self.pair_work = 1 + features.shape[1] / 40

    def prepare(self, features: Floats) -> Floats:
        return features - features.mean(axis=1, keepdims=True) if self.is_centred else features

    def scales(self, points: Floats) -> Floats:
        norms = _lengths(points, np.zeros(points.shape[1])) * np.sqrt(2)
        return np.divide(1, norms, out=np.zeros(len(norms)), where=norms > 0)

    def coordinates(self, points: Floats) -> Floats:
        return points * self.scales(points)[:, None]

    def to_itself(self, points: Floats) -> Floats:
        return np.where(self.scales(points) > 0, 0.0, 1.0)

    def farthest(self, rows: Floats, targets: Floats) -> Floats:
        return np.full(len(targets), 2 + 1e-12)

    def _norms(self, coordinates: Floats) -> Floats:
        return np.full(len(coordinates), 0.5)


class SparseEuclidean(Metric):
    """ "euclidean", "sqeuclidean", "seuclidean" or "cosine" on rows that stay sparse."""

    is_distance = is_symmetric = True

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
        norms = [_squared_norms(rows), _squared_norms(targets)]
        if self.name == "cosine":
            norms = [np.full(len(side), 0.5) for side in norms]
        columns = targets.tocsc()
        squares, is_spoiled = _sparse_squares(_parts(rows), _parts(columns), *norms)
        spoiled = np.divmod(np.flatnonzero(is_spoiled), targets.shape[0])
        step = 1 + _VALUES_AT_ONCE * rows.shape[0] // (rows.nnz + 1)
        for first in range(0, len(spoiled[0]), step):
            i, j = (side[first : first + step] for side in spoiled)
            squares[i, j] = _squared_norms(rows[i] - targets[j])
        return np.sqrt(squares) if self.name in ("euclidean", "seuclidean") else squares

    def to_itself(self, points: Any) -> Floats:
        return (_squared_norms(points) == 0) * float(self.name == "cosine")

    def farthest(self, rows: Any, targets: Any) -> Floats:
        if self.name == "cosine":
            return np.full(targets.shape[0], 2 + 1e-12)
        by_origin = np.sqrt(_squared_norms(targets)) + np.sqrt(_squared_norms(rows).max())
        return by_origin**2 if self.name == "sqeuclidean" else by_origin


def _squared_norms(rows: Any) -> Floats:
    row = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    return np.bincount(row, rows.data**2, rows.shape[0]).astype(np.float64)


def _parts(matrix: Any) -> tuple[Ints, Ints, Floats]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data


@kernel
def _lengths(points: Floats, centre: Floats) -> Floats:
    lengths = np.empty(len(points))
    for i in range(len(points)):
        total = 0.0
        for f in range(len(centre)):
            total += (points[i, f] - centre[f]) ** 2
        lengths[i] = np.sqrt(total)
    return lengths


@kernel
def _sparse_squares(
    rows: Any, columns: Any, row_norms: Floats, target_norms: Floats
) -> tuple[Floats, Mask]:
    """‖x‖² + ‖y‖² − 2x·y from rows in CSR and targets in CSC; and where cancellation spoils it."""
    (start, feature, value), (column_start, target, target_value) = rows, columns
    squares = np.empty((len(row_norms), len(target_norms)))
    is_spoiled = np.empty(squares.shape, np.bool_)
    for i in range(len(row_norms)):
        line = squares[i]
        for j in range(len(line)):
            line[j] = row_norms[i] + target_norms[j]
        for p in range(start[i], start[i + 1]):
            twice, f = 2 * value[p], feature[p]
            for q in range(np.uint64(column_start[f]), np.uint64(column_start[f + 1])):
                line[np.uint64(target[q])] -= twice * target_value[q]
        for j in range(len(line)):
            is_spoiled[i, j] = line[j] < _CANCELLATION * (row_norms[i] + target_norms[j])
    return squares, is_spoiled


@kernel
def _finish(
    block: Floats, rows: Floats, targets: Floats, row_norms: Floats, target_norms: Floats,
    take_root: bool,
) -> None:  # fmt: skip
    """From products to squares, by differences where cancellation would spoil them; then roots."""
    for i in range(len(rows)):
        values, n_spoiled = block[i], 0
        # A target this near has about the row's own norm.
        limit = 2 * _CANCELLATION * row_norms[i]
        for j in range(len(values)):
            values[j] = row_norms[i] + target_norms[j] - 2 * values[j]
            n_spoiled += values[j] <= limit
        for j in range(len(values) if n_spoiled else 0):
            if values[j] <= limit:
                total = 0.0
                for f in range(rows.shape[1]):
                    total += (rows[i, f] - targets[j, f]) ** 2
                values[j] = total
        for j in range(len(values) if take_root else 0):
            values[j] = np.sqrt(values[j])
