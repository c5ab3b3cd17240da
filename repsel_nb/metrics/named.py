"""SciPy's and scikit-learn's metrics, by their names, on dense or sparse rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Floats, Mask
from ..compiled import kernel
from .base import Metric
from .euclidean import Cosine, Euclidean, Mahalanobis, SparseEuclidean, Standardised
from .sphere import GreatCircle

ALIASES = {
    "l2": "euclidean",
    "minkowski": "euclidean",  # SciPy's default power is 2.
    "l1": "cityblock",
    "manhattan": "cityblock",
    "chebychev": "chebyshev",
    "matching": "hamming",
    "sokalmichener": "rogerstanimoto",
}
# As fractions, from the counts of features in both rows, only the first, only the second, neither.
YES_NO: dict[str, Callable[..., tuple[Floats, Any]]] = {
    "dice": lambda a, b, c, d: (b + c, 2 * a + b + c),
    "jaccard": lambda a, b, c, d: (b + c, a + b + c),
    "rogerstanimoto": lambda a, b, c, d: (2 * (b + c), a + d + 2 * (b + c)),
    "russellrao": lambda a, b, c, d: (b + c + d, a + b + c + d),
    "sokalsneath": lambda a, b, c, d: (2 * (b + c), a + 2 * (b + c)),
    "yule": lambda a, b, c, d: (2 * b * c, a * d + b * c),
}
# Sparse rows are written out for a metric in pieces of this many cells (16 MB).
_CELLS_AT_ONCE = 2_000_000


class FromScipy(Metric):
    def __init__(self, name: str, features: Floats) -> None:
        self.name, self.is_distance = name, name in ("cityblock", "chebyshev", "hamming")
        self.pair_work = 5 + features.shape[1] / 2

    def between(self, rows: Floats, targets: Floats) -> Floats:
        from scipy.spatial.distance import cdist

        block = cdist(rows, targets, self.name)
        # Between proportional rows, this one takes the root of a rounding error below zero.
        return np.nan_to_num(block, copy=False) if self.name == "jensenshannon" else block


class YesNo(Metric):
    """SciPy's metrics of yes/no features, from one product of dense or sparse rows."""

    def __init__(self, name: str, features: Any) -> None:
        self.name = name
        stored = features.nnz / features.shape[0] if sparse.issparse(features) else None
        self.pair_work = 15 + (features.shape[1] / 40 if stored is None else stored / 2)

    def between(self, rows: Any, targets: Any) -> Floats:
        both = rows @ targets.T
        both = both.toarray() if sparse.issparse(both) else both
        first, second = rows.sum(axis=1)[:, None] - both, targets.sum(axis=1) - both
        above, below = YES_NO[self.name](both, first, second, rows.shape[1] - both - first - second)
        return above / np.maximum(below, 1)  # As in SciPy, 0 / 0 is 0.


class NanEuclidean(Metric):
    """scikit-learn's: the Euclidean distance over shared columns, scaled up to all columns.

    A pair with no column in common is forbidden, unless the target has none at all.
    """

    def __init__(self, features: Floats) -> None:
        self.pair_work = 5 + features.shape[1] / 4

    def between(self, rows: Floats, targets: Floats) -> Floats:
        block = _over_shared_columns(rows, targets)
        block[:, self.is_empty(targets)] = 0.0
        return block

    def is_empty(self, points: Floats) -> Mask:
        return np.isnan(points).sum(axis=1) == points.shape[1]

    def is_incomplete(self, points: Floats) -> Mask:
        return np.isnan(points).sum(axis=1) > 0


class SparseCityblock(Metric):
    def __init__(self, features: Any) -> None:
        self.pair_work = 5 + 2 * features.nnz / features.shape[0]

    def between(self, rows: Any, targets: Any) -> Floats:
        from sklearn.metrics.pairwise import manhattan_distances

        # These constructors narrow the indices to the 32 bits that scikit-learn needs.
        rows, targets = (
            sparse.csr_matrix((part.data, part.indices, part.indptr), part.shape)
            for part in (rows, targets)
        )
        return manhattan_distances(rows, targets)


class WrittenOut(Metric):
    """A metric of dense rows on sparse ones, a few at a time."""

    def __init__(self, dense: Metric) -> None:
        self.dense, self.pair_work = dense, dense.pair_work

    def between(self, rows: Any, targets: Any) -> Floats:
        block = np.empty((rows.shape[0], targets.shape[0]))
        for some_rows in self._pieces(rows):
            points = self.dense.prepare(rows[some_rows].toarray())
            for some in self._pieces(targets):
                others = self.dense.prepare(targets[some].toarray())
                block[some_rows, some] = self.dense.between(points, others)
        return block

    def is_empty(self, points: Any) -> Mask:
        return self._of_each(self.dense.is_empty, points)

    def is_incomplete(self, points: Any) -> Mask:
        return self._of_each(self.dense.is_incomplete, points)

    def _of_each(self, test: Callable[[Floats], Mask], points: Any) -> Mask:
        return np.concatenate([test(points[some].toarray()) for some in self._pieces(points)])

    def _pieces(self, points: Any) -> list[slice]:
        step = max(1, _CELLS_AT_ONCE // points.shape[1])
        return [slice(first, first + step) for first in range(0, points.shape[0], step)]


_IN_SCIPY = ("braycurtis", "canberra", "chebyshev", "cityblock", "hamming", "jensenshannon")
ON_DENSE_ROWS: dict[str, Callable[[Any], Metric]] = {
    "euclidean": Euclidean,
    "sqeuclidean": partial(Euclidean, squared=True),
    "seuclidean": Standardised,
    "mahalanobis": Mahalanobis,
    "cosine": Cosine,
    "correlation": partial(Cosine, centred=True),
    "nan_euclidean": NanEuclidean,
    "geo": lambda _: GreatCircle(in_degrees=True),
    "haversine": lambda _: GreatCircle(in_degrees=False),
    **{name: partial(FromScipy, name) for name in _IN_SCIPY},
    **{name: partial(YesNo, name) for name in YES_NO},
}


def named_metric(name: str, features: Any) -> Metric:
    """The metric of that name, for rows stored as these are."""
    if not sparse.issparse(features) or name in YES_NO:
        return ON_DENSE_ROWS[name](features)
    if name in ("euclidean", "sqeuclidean", "seuclidean", "cosine"):
        return SparseEuclidean(name, features)
    if name == "cityblock":
        return SparseCityblock(features)
    return WrittenOut(ON_DENSE_ROWS[name](features))


@kernel
def _over_shared_columns(rows: Floats, targets: Floats) -> Floats:
    block, n_columns = np.empty((len(rows), len(targets))), rows.shape[1]
    for i in range(len(rows)):
        for j in range(len(targets)):
            total, n_shared = 0.0, 0.0
            for f in range(n_columns):
                square = (rows[i, f] - targets[j, f]) ** 2
                total += square if square >= 0.0 else 0.0  # False for NaN.
                n_shared += 1.0 if square >= 0.0 else 0.0
            block[i, j] = np.sqrt(total * n_columns / n_shared) if n_shared else np.inf
    return block
