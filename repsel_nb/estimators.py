"""`select` as scikit-learn estimators: a clusterer, and a classifier by prototypes."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .arrays import Floats, Ints
from .costs.base import Costs
from .costs.metrics import Metric
from .inputs.numbers import as_numbers, listing
from .inputs.options import per_item
from .inputs.source import MetricLike, fitted_metric, nearest_checked, read_source
from .selection.request import Request
from .selection.result import Selection
from .selection.session import Session, warned


class _Selector(BaseEstimator):
    """What both estimators share: reading samples, and comparing new ones with those chosen."""

    k: int | None
    lam: float | None
    alpha: float | None
    q: float
    hard: bool
    metric: MetricLike
    tol: float | None
    time_limit: float | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_precomputed
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.metric == "nan_euclidean"
        return tags

    @property
    def _is_precomputed(self) -> bool:
        return self.metric in ("precomputed", None)

    def _request(self) -> Request:
        return Request(self.lam, self.alpha, self.k, self.q, self.hard, self.tol, self.time_limit)

    def _validate(self, *arrays: Any, reset: bool) -> Any:
        return validate_data(
            self,
            *arrays,
            reset=reset,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            ensure_all_finite="allow-nan" if self.metric == "nan_euclidean" else True,
        )

    def _prepare(self, X: Any, sample_weight: Any) -> Floats:
        """Learn what the metric needs from all training samples, and return their weights."""
        if self._is_precomputed and X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed X must be square to fit, but has shape {X.shape}.")
        given = as_numbers(1 if sample_weight is None else sample_weight, "sample_weight")
        weights = per_item(given, "sample_weight", X.shape[0], None)
        if not weights.any():
            raise ValueError("Every sample_weight is zero, so there is nothing to represent.")
        present = X if weights.all() or self._is_precomputed else X[weights > 0]
        self._metric = None if self._is_precomputed else fitted_metric(present, self.metric)
        return weights

    def _part(self, X: Any, rows: Ints) -> Any:
        """The data of some training samples, in `select`'s orientation."""
        if not np.array_equal(rows, np.arange(X.shape[0])):
            X = X[np.ix_(rows, rows)] if self._is_precomputed else X[rows]
        return X.T if self._is_precomputed else X

    def _distinct(self, X: Any, rows: Ints, weights: Floats) -> tuple[Ints, Floats]:
        """One of each set of equal `rows`, with the set's weight.

        scikit-learn asks that weighting a sample and repeating it give the same model, in any
        order. Both become one problem here, so that even ties are broken alike.
        """
        if self._is_precomputed:
            return rows, weights[rows]
        _, first, copy_of = np.unique(
            _row_bytes(self._part(X, rows)), return_index=True, return_inverse=True
        )
        if len(first) == len(rows) and (weights[rows] == 1).all():
            return rows, weights[rows]
        return rows[first], np.bincount(copy_of, weights[rows])

    def _costs(self, X: Any, indices: Ints, chosen: Any) -> Costs:
        """Chosen training samples × the samples of X."""
        if self._is_precomputed:
            return read_source(X[:, indices].T, "precomputed", name="X").costs
        return read_source(chosen, self._metric).costs_for_new(X)


class RepresentativeSelection(
    ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, _Selector
):
    """Cluster around representative samples, with a proof of how good they are.

    Parameters
    ----------
    k, lam, alpha, q, hard, tol, time_limit
        As in `select`. With none of the first three, λ is chosen to give a readable number.
    metric : str or callable
        As in `select`, or "precomputed" for a matrix of samples × training samples, which is the
        transpose of `select`'s. In a sparse matrix, an absent pair is forbidden.
    outlier_cost : float, optional
        A sample further than this from every representative gets the label −1.

    Attributes
    ----------
    cluster_centers_indices_ : ndarray of shape (count,)
        The representatives' positions among the training samples. They ascend, unless samples
        are weighted or repeated: then the clusters' order does not depend on the samples'.
    cluster_centers_ : array of shape (count, features)
        Their feature rows; None for a precomputed matrix.
    labels_ : ndarray of shape (samples,)
    objective_, lower_bound_, gap_, lam_ : float
        As in `Selection`.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> model = rs.RepresentativeSelection(k=2).fit([[0], [1], [2], [10], [11], [12]])
    >>> model.cluster_centers_.tolist(), model.predict([[3], [9]]).tolist(), model.gap_
    ([[1.0], [11.0]], [0, 1], 0.0)
    """

    def __init__(
        self,
        k: int | None = None,
        *,
        lam: float | None = None,
        alpha: float | None = None,
        q: float = math.inf,
        hard: bool = False,
        metric: MetricLike = "euclidean",
        outlier_cost: float | None = None,
        tol: float | None = None,
        time_limit: float | None = None,
    ) -> None:
        self.k, self.lam, self.alpha, self.q, self.hard = k, lam, alpha, q, hard
        self.metric, self.outlier_cost = metric, outlier_cost
        self.tol, self.time_limit = tol, time_limit

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Choose the representatives. A sample of weight 0 is labelled, but takes no other part."""
        request = self._request()
        if np.iterable(self.outlier_cost):
            raise ValueError("outlier_cost must be one number here; `select` takes one per target.")
        X = self._validate(X, reset=True)
        all_weights = self._prepare(X, sample_weight)
        present = np.flatnonzero(all_weights)
        if (self.k or 0) > len(present):
            raise ValueError(
                f"k={self.k} is more than the n_samples={len(present)} to choose from."
            )
        rows, weights = self._distinct(X, present, all_weights)
        if (self.k or 0) > len(rows):  # Only with copies can there be k.
            rows, weights = present, all_weights[present]
        found = _solve(self._part(X, rows), self._metric, request, weights, self.outlier_cost)
        warned(found, request)
        self.cluster_centers_indices_ = rows[found.representatives]
        self.cluster_centers_ = None if self._is_precomputed else X[self.cluster_centers_indices_]
        self.objective_, self.lower_bound_ = found.objective, found.lower_bound
        self.gap_, self.lam_ = found.gap, found.lam
        self._n_features_out, self._outlier_cost = len(found.representatives), found.outlier_cost
        self.labels_ = self._label(X) if len(rows) < X.shape[0] else np.empty_like(found.labels)
        self.labels_[rows] = found.labels
        return self

    def predict(self, X: Any) -> Ints:
        """The number of each sample's cheapest representative, or −1 if none may serve it."""
        check_is_fitted(self)
        return self._label(self._validate(X, reset=False))

    def transform(self, X: Any) -> Any:
        """Samples × representatives dissimilarities; sparse if X is precomputed and sparse."""
        check_is_fitted(self)
        X, indices = self._validate(X, reset=False), self.cluster_centers_indices_
        if self._is_precomputed:
            return X[:, indices]
        if not len(indices):
            return np.empty((X.shape[0], 0))
        return self._costs(X, indices, self.cluster_centers_).block(np.arange(len(indices))).T

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus what the samples pay for their cheapest representatives, as for `KMeans`."""
        check_is_fitted(self)
        paid = np.minimum(self._nearest(self._validate(X, reset=False))[0], self._outlier_cost)
        given = as_numbers(1 if sample_weight is None else sample_weight, "sample_weight")
        weights = per_item(given, "sample_weight", len(paid), None)
        return -float(weights[weights > 0] @ paid[weights > 0])

    def _label(self, X: Any) -> Ints:
        cheapest, labels = self._nearest(X)
        return np.where(cheapest > self._outlier_cost, -1, labels)

    def _nearest(self, X: Any) -> tuple[Floats, Ints]:
        indices = self.cluster_centers_indices_
        if not len(indices):  # Every training sample was an outlier.
            return np.full(X.shape[0], np.inf), np.full(X.shape[0], -1)
        costs = self._costs(X, indices, self.cluster_centers_)
        return nearest_checked(costs, np.arange(len(indices)))


class PrototypeClassifier(ClassifierMixin, _Selector):
    """Keep a few representatives of each class, and give a sample the class of the nearest.

    This is section 4.2.1 of Elhamifar, Sapiro and Vidal.

    Parameters
    ----------
    k : int, optional
        Prototypes per class. A class with fewer distinct samples keeps them all.
    lam, alpha, q, hard, tol, time_limit
        As in `select`, for each class by itself.
    metric : str or callable
        As in `RepresentativeSelection`.
    n_jobs : int, optional
        Classes to solve at once. None follows `joblib.parallel_config`, which can name a cluster.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    prototype_indices_ : ndarray of shape (count,)
        The prototypes' positions among the training samples, class by class.
    prototypes_ : array of shape (count, features)
        Their feature rows; None for a precomputed matrix.
    prototype_classes_ : ndarray of shape (count,)
    gaps_ : ndarray of shape (classes,)
        The gap of each class's selection; 0 for a class of no weight, which has no prototype.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> X, y = [[0], [1], [2], [10], [11], [12]], ["a", "a", "a", "b", "b", "b"]
    >>> model = rs.PrototypeClassifier(k=1).fit(X, y)
    >>> model.prototype_indices_.tolist(), model.predict([[3], [9]]).tolist()
    ([1, 4], ['a', 'b'])
    """

    def __init__(
        self,
        k: int | None = None,
        *,
        lam: float | None = None,
        alpha: float | None = None,
        q: float = math.inf,
        hard: bool = False,
        metric: MetricLike = "euclidean",
        tol: float | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.k, self.lam, self.alpha, self.q, self.hard = k, lam, alpha, q, hard
        self.metric, self.tol, self.time_limit, self.n_jobs = metric, tol, time_limit, n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose each class's prototypes. A sample of weight 0 takes no part."""
        request = self._request()
        X, y = self._validate(X, y, reset=True)
        check_classification_targets(y)
        all_weights = self._prepare(X, sample_weight)
        self.classes_, codes = np.unique(y, return_inverse=True)
        present = np.unique(codes[all_weights > 0])
        members = [
            self._distinct(X, np.flatnonzero((codes == code) & (all_weights > 0)), all_weights)
            for code in present
        ]
        # Each task carries its own class only, so the data travels once.
        selections = Parallel(self.n_jobs)(
            delayed(_solve)(
                self._part(X, rows),
                self._metric,
                replace(request, k=self.k and min(self.k, len(rows))),
                weights,
            )
            for rows, weights in members
        )
        warned(max(selections, key=lambda found: found.gap), request)
        pairs = zip(members, selections, strict=True)
        indices = np.concatenate([rows[found.representatives] for (rows, _), found in pairs])
        self.prototype_indices_, self.prototype_classes_ = indices, y[indices]
        self.prototypes_ = None if self._is_precomputed else X[indices]
        self.gaps_ = np.zeros(len(self.classes_))
        self.gaps_[present] = [found.gap for found in selections]
        return self

    def predict(self, X: Any) -> Any:
        """The class of each sample's cheapest prototype."""
        check_is_fitted(self)
        X, indices = self._validate(X, reset=False), self.prototype_indices_
        _, nearest = self._costs(X, indices, self.prototypes_).nearest(np.arange(len(indices)))
        if (nearest < 0).any():
            raise ValueError(
                "These samples have no finite dissimilarity to any prototype: "
                f"{listing(np.flatnonzero(nearest < 0))}."
            )
        return self.prototype_classes_[nearest]


def _solve(
    data: Any, metric: Metric | None, request: Request, weights: Floats, outlier_cost: Any = None
) -> Selection:
    """A selection without its data, so that a worker has little to send back."""
    session = Session.of(data, metric, weights=weights, outlier_cost=outlier_cost)
    no_source: Any = None
    return replace(session.answer(request), source=no_source)


def _row_bytes(X: Any) -> Any:
    """Per row, a value that sorts, and is equal for equal rows."""
    if not sparse.issparse(X):
        rows = np.add(X, 0.0, order="C")  # −0.0 becomes 0.0.
        return rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel()
    X = X.copy()
    X.sum_duplicates()
    X.eliminate_zeros()
    spans = map(slice, X.indptr[:-1], X.indptr[1:])
    return np.array([X.indices[at].tobytes() + X.data[at].tobytes() for at in spans], dtype=object)
