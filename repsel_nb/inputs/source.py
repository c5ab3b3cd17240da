"""Reading `data` and `metric`: a matrix, a condensed vector, or feature rows."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints
from ..costs.base import Costs
from ..costs.computed import ComputedCosts
from ..costs.dense import DenseCosts
from ..costs.lists import Lists
from ..costs.metrics import Metric
from ..costs.sparse import SparseCosts
from ..reporting import warn
from .numbers import as_numbers, is_pandas, listing, place

MetricLike = str | Callable[..., float] | None

_WAYS_TO_READ = (
    'Pass metric="precomputed" for candidates × targets dissimilarities, or a metric such as '
    'metric="euclidean" for feature rows.'
)


@dataclass(frozen=True, eq=False)
class Source:
    """Checked dissimilarities, and what their rows and targets are called.

    Attributes
    ----------
    costs : the dissimilarities; for feature rows, computed on demand
    same_items : whether row i and target i are one item
    row_index, target_index : pandas indexes, or None where items go by position
    features : a copy of the feature rows, or None
    feature_index : the features' pandas index, or None
    """

    costs: Costs
    same_items: bool
    row_index: Any = None
    target_index: Any = None
    features: Any = None
    feature_index: Any = None

    def row_names(self, positions: Ints) -> list[Any]:
        return _names(self.row_index, positions)

    def target_names(self, positions: Ints) -> list[Any]:
        return _names(self.target_index, positions)

    def costs_for_new(self, new: Any) -> Costs:
        """Every row's cost for new targets: feature rows, or a candidates × targets matrix."""
        n_rows = self.costs.shape[0]
        if isinstance(self.costs, ComputedCosts):
            if is_pandas(new, "DataFrame") and self.feature_index is not None:
                new = new.iloc[:, positions_of(self.feature_index, new.columns, "new's columns")]
            features = _read_features(new, self.costs.metric.function or self.costs.metric.name)
            if features.shape[1:] != self.features.shape[1:]:
                expected = ", ".join(["n_new", *map(str, self.features.shape[1:])])
                raise ValueError(
                    f"new has shape {np.shape(new)}, but feature rows of shape ({expected}) "
                    "are expected."
                )
            metric = self.costs.metric
            return ComputedCosts(metric, self.costs.points, metric.prepare(features))
        shape = new.shape if sparse.issparse(new) else as_numbers(new, "new").shape
        if len(shape) != 2 or shape[0] != n_rows:
            raise ValueError(
                f"new has shape {shape}, but a matrix of shape ({n_rows}, n_new) is expected: "
                "every candidate's dissimilarity to each new target."
            )
        if is_pandas(new, "DataFrame") and self.row_index is not None:
            new = new.iloc[positions_of(self.row_index, new.index, "new's rows")]
        return read_source(new, "precomputed").costs


def read_source(data: Any, metric: MetricLike) -> Source:
    if not (metric is None or isinstance(metric, str) or callable(metric)):
        raise ValueError(f"metric must be a name or a callable, not {metric!r}.")
    if metric is not None and metric != "precomputed":
        return _from_features(data, metric)
    same_items = metric is None
    matrix = data if sparse.issparse(data) else as_numbers(data, "data")
    if matrix.ndim == 1 and matrix.size and not sparse.issparse(data):
        if same_items:
            raise ValueError(
                f"data is 1-D, with {matrix.size} values, which can be read in two ways. Pass "
                'metric="precomputed" for a condensed pdist vector, or a metric such as '
                'metric="euclidean" for points with one feature.'
            )
        matrix, data, same_items = _uncondensed(matrix), None, True
    _check_table(matrix.shape)
    if same_items and matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"data has shape {matrix.shape}, but without a metric it must be a square matrix of "
            f"dissimilarities. {_WAYS_TO_READ}"
        )
    row_index = target_index = None
    if is_pandas(data, "DataFrame"):
        if same_items:
            data = _with_aligned_columns(data)
            matrix = as_numbers(data, "data")
        row_index, target_index = data.index, data.index if same_items else data.columns
    costs = _from_sparse(matrix, same_items) if sparse.issparse(matrix) else DenseCosts(matrix)
    refuse_invalid(costs, data)
    if same_items and _looks_like_similarities(costs):
        warn(
            "data looks like similarities: each item's largest entry is with itself, and alike "
            "items have large entries. Small values must mean alike, so pass data.max() - data.",
            UserWarning,
        )
    return Source(costs, same_items, row_index, target_index)


def refuse_invalid(costs: Costs, labelled: Any = None) -> None:
    """Raise if a dissimilarity is NaN or −inf, with the count and the first position."""
    if not costs.survey.has_invalid:
        return
    for kind, test in [("NaN", np.isnan), ("-inf", np.isneginf)]:
        count, first = 0, None
        for rows, block in costs.row_blocks():
            found = np.argwhere(test(block))
            count += len(found)
            if first is None and len(found):
                first = (rows[found[0, 0]], found[0, 1])
        if first is not None:
            raise ValueError(_invalid_entries(kind, count, place(first, labelled)))
    raise ValueError("The features are too large: their squared distances overflow. Rescale them.")


def positions_of(wanted: Any, index: Any, name: str) -> Ints:
    """Where each label of `wanted` stands in `index`, which `name` describes."""
    if index.equals(wanted):
        return np.arange(len(index))
    for labels in (index, wanted):
        if not labels.is_unique:
            repeated = listing(labels[labels.duplicated()].unique())
            raise ValueError(f"Cannot match {name} by label: duplicate labels {repeated}.")
    positions = index.get_indexer(wanted)
    if (positions < 0).any():
        raise ValueError(f"Labels missing from {name}: {listing(wanted[positions < 0])}.")
    return positions


def _names(index: Any, positions: Ints) -> list[Any]:
    return np.asarray(positions).tolist() if index is None else index[positions].tolist()


def _invalid_entries(kind: str, count: int, where: str) -> str:
    return (
        f"The dissimilarities have {count:,} {kind} {'entry' if count == 1 else 'entries'}, the "
        f"first at {where}. Use +inf for a pair that is forbidden."
    )


def _check_table(shape: tuple[int, ...]) -> None:
    if 0 in shape:
        raise ValueError(f"data is empty: its shape is {shape}.")
    if len(shape) != 2:
        hint = " Flatten each item with data.reshape(len(data), -1)." if len(shape) > 2 else ""
        raise ValueError(f"data must be 2-D, but has shape {shape}.{hint}")


def _uncondensed(values: Floats) -> Floats:
    from scipy.spatial.distance import squareform

    n = (1 + math.isqrt(1 + 8 * len(values))) // 2
    if n * (n - 1) // 2 != len(values):
        raise ValueError(
            f"A condensed vector has n(n − 1)/2 values, but data has {len(values)}: "
            f"{n} items need {n * (n - 1) // 2}, and {n + 1} need {n * (n + 1) // 2}."
        )
    return squareform(values)


def _with_aligned_columns(frame: Any) -> Any:
    """The frame with its columns in the order of its rows, if both are named."""
    rows, columns = frame.index, frame.columns
    if columns.equals(rows):
        return frame
    if rows.dtype != columns.dtype:  # A CSV header holds text where its index holds numbers.
        rows, columns = rows.astype(str), columns.astype(str)
    numbered = list(range(len(frame)))
    if set(rows) != set(columns) and numbered in (frame.index.tolist(), frame.columns.tolist()):
        return frame if frame.columns.tolist() == numbered else frame.set_axis(frame.columns)
    try:
        order = positions_of(rows, columns, "data's columns")
    except ValueError as error:
        raise ValueError(
            f"{error} Rows and columns must be the same items. {_WAYS_TO_READ}"
        ) from None
    return frame if order.tolist() == numbered else frame.iloc[:, order]


def _from_sparse(matrix: Any, same_items: bool) -> SparseCosts:
    if matrix.dtype.kind == "c":
        raise ValueError("data holds complex numbers; it must be real.")
    stored = sparse.coo_array(matrix, dtype=np.float64)
    row, target, cost = stored.row, stored.col, stored.data
    for kind, found in [("NaN", np.isnan(cost)), ("-inf", np.isneginf(cost))]:
        if found.any():
            first = (row[found][0], target[found][0])
            raise ValueError(_invalid_entries(kind, int(found.sum()), place(first)))
    if same_items:  # Repeated entries are summed, so this only fills in an absent diagonal.
        items = np.arange(matrix.shape[0])
        row, target = np.append(row, items), np.append(target, items)
        cost = np.append(cost, np.zeros(len(items)))
    finite = cost < np.inf
    if not finite.all():
        flat = row.astype(np.int64) * matrix.shape[1] + target
        finite = ~np.isin(flat, flat[~finite])
    rows = sparse.csr_array((cost[finite], (row[finite], target[finite])), shape=matrix.shape)
    rows.sum_duplicates()
    lists = Lists(rows.indptr.astype(np.int64), rows.indices.astype(np.int32), rows.data)
    return SparseCosts(lists, matrix.shape[1])


def _from_features(data: Any, metric_like: str | Callable[..., float]) -> Source:
    features = _read_features(data, metric_like)
    metric = Metric(metric_like, features)
    costs = ComputedCosts(metric, metric.prepare(features))
    if metric.function is None and not metric.by_products:
        try:
            with warnings.catch_warnings(action="ignore"):
                costs.block(np.arange(1), slice(1))
        except (ValueError, TypeError) as error:
            raise ValueError(f"metric={metric_like!r} cannot be used here: {error}") from None
    index = data.index if is_pandas(data, "DataFrame") or is_pandas(data, "Series") else None
    columns = data.columns if is_pandas(data, "DataFrame") else None
    return Source(costs, True, index, index, features, columns)


def _read_features(data: Any, metric: str | Callable[..., float]) -> Any:
    """A float64 copy of the rows; for a callable metric, any other items as they are."""
    if sparse.issparse(data):
        _check_table(data.shape)
        features = sparse.csr_array(data, dtype=np.float64, copy=True)
        stored = features.tocoo()
        bad = np.column_stack([stored.row, stored.col])[~np.isfinite(stored.data)]
    else:
        try:
            features = np.array(as_numbers(data, "data"), dtype=np.float64, order="C")
        except ValueError:
            if not callable(metric):
                raise
            rows = data.to_numpy() if is_pandas(data, "DataFrame") else data
            return np.fromiter(rows, dtype=object, count=len(rows))
        features = features[:, None] if features.ndim == 1 else features
        _check_table(features.shape)
        gaps_allowed = metric == "nan_euclidean" or callable(metric)
        bad = np.argwhere(np.isinf(features) if gaps_allowed else ~np.isfinite(features))
    if len(bad):
        raise ValueError(
            f"The feature rows have {len(bad):,} NaN or infinite "
            f"{'value' if len(bad) == 1 else 'values'}, the first at {place(bad[0], data)}."
        )
    return features


def _looks_like_similarities(costs: Costs) -> bool:
    highest = costs.survey.highest
    items = np.arange(0, costs.shape[0], max(1, costs.shape[0] // 40))
    sample = costs.block(items, items)
    own = sample.diagonal()
    if np.mean((own >= highest[items]) & (own > costs.survey.lowest[items])) < 0.9:
        return False
    # A large diagonal alone may be a price for choosing an item. What tells similarities apart
    # is that the pairs with large entries have alike rows.
    sample = np.where(np.isfinite(sample) & ~np.eye(len(items), dtype=bool), sample, np.nan)
    unlike = np.nansum(np.abs(sample[:, None] - sample[None]), axis=2)
    known = ~np.isnan(sample)
    if not known.any():
        return False
    entries, unlike = sample[known], unlike[known]
    return bool((entries - entries.mean()) @ (unlike - unlike.mean()) < 0)
