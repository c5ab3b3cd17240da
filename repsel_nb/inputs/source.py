"""Reading `data` and `metric`: a matrix, a condensed vector, or feature rows."""

import math
import os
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
from .similarities import looks_like_similarities

MetricLike = str | Callable[..., float] | Metric | None

_INVALID: dict[str, Callable[[Floats], Any]] = {"NaN": np.isnan, "-inf": np.isneginf}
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
            metric = self.costs.metric
            is_object = self.features.dtype == object
            features = _as_objects(new) if is_object else _read_features(new, metric, "new")
            if features.shape[1:] != self.features.shape[1:]:
                expected = ", ".join(["n_new", *map(str, self.features.shape[1:])])
                raise ValueError(
                    f"new has shape {np.shape(new)}, but feature rows of shape ({expected}) "
                    "are expected."
                )
            return ComputedCosts(metric, self.costs.points, metric.prepare(features))
        shape = new.shape if sparse.issparse(new) else as_numbers(new, "new").shape
        if len(shape) != 2 or shape[0] != n_rows:
            raise ValueError(
                f"new has shape {shape}, but a matrix of shape ({n_rows}, n_new) is expected: "
                "every candidate's dissimilarity to each new target."
            )
        if is_pandas(new, "DataFrame") and self.row_index is not None:
            new = new.iloc[positions_of(self.row_index, new.index, "new's rows")]
        return read_source(new, "precomputed", name="new").costs


def read_source(data: Any, metric: MetricLike, *, name: str = "data") -> Source:
    """Check `data`. Under any other `name` it holds new targets, which are not second-guessed."""
    if isinstance(data, str | os.PathLike):
        raise ValueError(
            f"{name} must be a matrix or a list of items, not a path or a text. Read a file with "
            "read_table, text.summarize or video.summarize."
        )
    if metric is not None and metric != "precomputed":
        return _from_features(data, metric)
    same_items = metric is None
    matrix = data if sparse.issparse(data) else as_numbers(data, name)
    if matrix.ndim == 1 and matrix.size and not sparse.issparse(data):
        if same_items:
            raise ValueError(
                f"data is 1-D, with {matrix.size} values, which can be read in two ways. Pass "
                'metric="precomputed" for a condensed pdist vector, or a metric such as '
                'metric="euclidean" for points with one feature.'
            )
        matrix, data, same_items = _uncondensed(matrix), None, True
    _check_table(matrix.shape, name)
    if same_items and matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"data has shape {matrix.shape}, but without a metric it must be a square matrix of "
            f"dissimilarities. {_WAYS_TO_READ}"
        )
    row_index = target_index = None
    if is_pandas(data, "DataFrame"):
        if same_items:
            aligned = _with_aligned_columns(data)
            matrix, data = matrix if aligned is data else as_numbers(aligned, name), aligned
        row_index, target_index = data.index, data.index if same_items else data.columns
    costs = _from_sparse(matrix, same_items) if sparse.issparse(matrix) else DenseCosts(matrix)
    refuse_invalid(costs, data)
    if name == "data" and looks_like_similarities(costs):
        warn(
            "data looks like similarities: each item's largest entry is with itself, and alike "
            "items have large entries. Small values must mean alike, so pass data.max() - data.",
            UserWarning,
        )
    return Source(costs, same_items, row_index, target_index)


def fitted_metric(data: Any, metric: MetricLike) -> Metric:
    """A metric that has learnt its variances from all of `data`, to use on parts of it."""
    return _checked_metric(metric, _read_features(data, metric))


def refuse_invalid(costs: Costs, labelled: Any = None) -> None:
    """Raise if a dissimilarity is NaN or −inf, with the count and the first position."""
    if not costs.survey.has_invalid:
        return
    for kind, test in _INVALID.items():
        count, first = 0, None
        for rows, block in costs.row_blocks():
            found = np.argwhere(test(block))
            count += len(found)
            if first is None and len(found):
                first = (rows[found[0, 0]], found[0, 1])
        if first is not None:
            raise ValueError(_invalid_entries(kind, count, place(first, labelled)))


def nearest_checked(costs: Costs, rows: Ints) -> tuple[Floats, Ints]:
    """`costs.nearest`, but a target that the metric cannot measure is not taken for an outlier."""
    cheapest, labels = costs.nearest(rows)
    unserved = np.flatnonzero(labels < 0)
    if len(rows) and len(unserved):
        undefined = unserved[np.isnan(costs.block(rows[:1], unserved)[0])]
        if len(undefined):
            raise ValueError(f"The metric gives NaN for these new rows: {listing(undefined)}.")
    return cheapest, labels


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


def _check_table(shape: tuple[int, ...], name: str) -> None:
    if 0 in shape:
        raise ValueError(f"{name} is empty: its shape is {shape}.")
    if len(shape) != 2:
        hint = f" Flatten each item with {name}.reshape(len({name}), -1)." if len(shape) > 2 else ""
        raise ValueError(f"{name} must be 2-D, but has shape {shape}.{hint}")


def _uncondensed(values: Floats) -> Floats:
    from scipy.spatial.distance import squareform

    n = (1 + math.isqrt(1 + 8 * len(values))) // 2
    if n * (n - 1) // 2 != len(values):
        raise ValueError(
            f"A condensed vector has n(n − 1)/2 values, but data has {len(values)}: "
            f"{n} items need {n * (n - 1) // 2}, and {n + 1} need {n * (n + 1) // 2}."
        )
    for kind, test in _INVALID.items():
        if (found := test(values)).any():
            raise ValueError(_invalid_entries(kind, int(found.sum()), f"position {found.argmax()}"))
    return squareform(values)


def _with_aligned_columns(frame: Any) -> Any:
    """The frame with its columns in the order of its rows, if both are named."""
    rows, columns = frame.index, frame.columns
    if columns.equals(rows):
        return frame
    if set(rows) != set(columns) and rows.dtype != columns.dtype:
        rows, columns = rows.map(str), columns.map(str)  # A CSV header holds numbers as text.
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
    row, target, cost = _stored_entries(matrix)
    for kind, test in _INVALID.items():
        if (found := test(cost)).any():
            first = min(zip(row[found], target[found], strict=True))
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


def _stored_entries(matrix: Any) -> tuple[Ints, Ints, Floats]:
    stored = matrix.tocoo()
    # Blocks are padded with zeros that nobody stored. SciPy itself drops those of diagonals.
    is_padded = matrix.format == "bsr" and matrix.blocksize != (1, 1)
    real = stored.data != 0 if is_padded else slice(None)
    return stored.row[real], stored.col[real], stored.data[real].astype(np.float64, copy=False)


def _from_features(data: Any, metric_like: MetricLike) -> Source:
    features = _read_features(data, metric_like)
    metric = _checked_metric(metric_like, features)
    index = data.index if is_pandas(data, "DataFrame") or is_pandas(data, "Series") else None
    columns = data.columns if is_pandas(data, "DataFrame") else None
    costs = ComputedCosts(metric, metric.prepare(features))
    return Source(costs, True, index, index, features, columns)


def _checked_metric(given: MetricLike, features: Any) -> Metric:
    if isinstance(given, Metric):
        return given
    if not (isinstance(given, str) or callable(given)):
        raise ValueError(f"metric must be a name or a callable, not {given!r}.")
    metric = Metric(given, features)
    if metric.function is None and not metric.by_products:
        try:
            first = metric.prepare(features[:1])
            metric.between(first, first)
        except (ValueError, TypeError) as error:
            raise ValueError(f"metric={given!r} cannot be used here: {error}") from None
    return metric


def _read_features(data: Any, metric: MetricLike, name: str = "data") -> Any:
    """A float64 copy of the rows; for a callable metric, any other items as they are."""
    metric = (metric.function or metric.name) if isinstance(metric, Metric) else metric
    if sparse.issparse(data):
        _check_table(data.shape, name)
        if data.dtype.kind == "c":
            raise ValueError(f"{name} holds complex numbers; it must be real.")
        features = sparse.csr_array(data, dtype=np.float64, copy=True)
        features.sum_duplicates()
        stored = features.tocoo()
        bad = np.column_stack([stored.row, stored.col])[~np.isfinite(stored.data)]
    else:
        try:
            features = np.array(as_numbers(data, name), dtype=np.float64, order="C")
        except ValueError:
            if not callable(metric):
                raise
            return _as_objects(data)
        features = features[:, None] if features.ndim == 1 else features
        _check_table(features.shape, name)
        gaps_allowed = metric == "nan_euclidean" or callable(metric)
        is_bad = np.isinf(features) if gaps_allowed else ~np.isfinite(features)
        bad = np.argwhere(is_bad if is_bad.any() else [])
    if len(bad):
        raise ValueError(
            f"The feature rows have {len(bad):,} NaN or infinite "
            f"{'value' if len(bad) == 1 else 'values'}, the first at {place(bad[0], data)}."
        )
    values = features.data if sparse.issparse(features) else features
    if max(values.max(initial=0), -values.min(initial=0)) > 1e150:
        raise ValueError("The features are too large: their squares overflow. Rescale them.")
    return features


def _as_objects(data: Any) -> Any:
    """Texts, sets or sequences of any length, one per item."""
    rows = data.to_numpy() if is_pandas(data, "DataFrame") else data
    if isinstance(rows, str | bytes) or not np.iterable(rows):
        raise ValueError(f"A list of items is expected, not {data!r:.60}.")
    items = np.fromiter(rows, dtype=object)
    if not len(items):
        raise ValueError("The list of items is empty.")
    return items
