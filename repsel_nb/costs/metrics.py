"""Dissimilarities between feature rows, a block at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Floats
from ..compiled import kernel

_ALIASES = {"l2": "euclidean", "l1": "cityblock", "manhattan": "cityblock"}
_ONLY_IN_SKLEARN = {"haversine", "nan_euclidean"}
# Beside the Euclidean one, these obey the triangle inequality and are never NaN.
_DISTANCES = {"cityblock", "chebyshev", "minkowski", "hamming", "haversine"}
_BY_PRODUCTS = {"euclidean", "sqeuclidean", "cosine"}
# ‖x‖² + ‖y‖² − 2x·y loses digits when it is below this share of ‖x‖² + ‖y‖².
_CANCELLATION = 1e-4


class Metric:
    """A name or a callable, with whatever it must learn from the rows that it first meets.

    `prepare` turns feature rows into what `between` takes. Every later block, and every
    prediction, then uses the same centre, variances or covariance.
    """

    def __init__(self, metric: str | Callable[..., float], features: Any) -> None:
        self.function = metric if callable(metric) else None
        self.name = "" if callable(metric) else _ALIASES.get(metric.lower(), metric.lower())
        self.is_sparse = sparse.issparse(features)
        self.by_products = self.name in _BY_PRODUCTS and not self.is_sparse
        self.is_distance = self.name in _DISTANCES and not self.is_sparse
        self.options: dict[str, Any] = {}
        # Roughly the nanoseconds that one pair takes.
        width = features.nnz / features.shape[0] if self.is_sparse else features.shape[-1]
        self.pair_work = 1 + width / 40 if self.by_products else 5 + width / 2
        if self.function is not None:
            self.pair_work = 2000.0
        if self.by_products and self.name != "cosine":
            # A value from the data, unlike a mean, keeps whole numbers and their ties exact.
            sample = features[:: max(1, len(features) // 100)]
            self.centre = np.sort(sample, axis=0)[len(sample) // 2]
        elif self.name == "seuclidean" and not self.is_sparse:
            self.options["V"] = features.var(axis=0, ddof=1)
        elif self.name == "mahalanobis" and not self.is_sparse:
            self.options["VI"] = np.linalg.pinv(np.atleast_2d(np.cov(features.T)), hermitian=True)

    def prepare(self, features: Any) -> Any:
        if self.is_sparse:
            return sparse.csr_array(features)
        if sparse.issparse(features):
            features = features.toarray()
        if not self.by_products:
            return features
        # Rows become (x, ‖x‖², 1), so that one matrix product gives squared distances.
        points = np.ones((len(features), features.shape[1] + 2))
        if self.name == "cosine":  # 1 − cos is the squared distance on a sphere of radius √½.
            norms = np.linalg.norm(features, axis=1, keepdims=True) * np.sqrt(2)
            np.divide(features, np.where(norms > 0, norms, 1), out=points[:, :-2])
            points[:, -2] = 0.5
        else:
            np.subtract(features, self.centre, out=points[:, :-2])
            points[:, -2] = np.einsum("ij,ij->i", points[:, :-2], points[:, :-2])
        return points

    def between(self, rows: Any, targets: Any) -> Floats:
        """The cost of each of `rows` representing each of `targets`."""
        if self.function is not None:
            values = [self.function(row, target) for row in rows for target in targets]
            return np.array(values, dtype=np.float64).reshape(rows.shape[0], targets.shape[0])
        if self.by_products:
            block = np.column_stack([-2 * rows[:, :-2], rows[:, -1], rows[:, -2]]) @ targets.T
            _finish(block, rows, targets, self.name == "euclidean")
            return block
        if self.is_sparse or self.name in _ONLY_IN_SKLEARN:
            from sklearn.metrics import pairwise_distances

            squared = self.name == "sqeuclidean"
            block = pairwise_distances(rows, targets, "euclidean" if squared else self.name)
            return np.square(block) if squared else block
        from scipy.spatial.distance import cdist

        return cdist(rows, targets, self.name, **self.options)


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
