"""Where items go in the plane, from work that grows linearly with their number."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints
from ..costs.base import Costs
from ..costs.sparse import SparseCosts
from ..inputs.numbers import as_numbers, is_pandas
from ..inputs.source import Source, positions_of

# Classical scaling is exact up to this many items, and places any others relative to those.
MAX_LANDMARKS = 500
MAX_LANDMARK_PAIRS = 3_000_000


class Layout(NamedTuple):
    """Targets come first in `xy`. Row i is at `xy[first_row + i]`."""

    xy: Floats
    first_row: int  # 0 where rows and targets are the same items
    caption: str  # What the axes mean; empty for the user's own coordinates.


def place_items(source: Source, coords: Any = None) -> Layout:
    n_rows, n_targets = source.costs.shape
    if not source.same_items and isinstance(coords, tuple) and np.ndim(coords[0]) == 2:
        rows = _read_coords(coords[0], n_rows, source.row_index)
        targets = _read_coords(coords[-1], n_targets, source.target_index)
        return Layout(np.vstack([targets, rows]), n_targets, "")
    if coords is None:
        xy, caption = _embed(source)
    else:
        xy, caption = _read_coords(coords, n_targets, source.target_index), ""
    if source.same_items:
        return Layout(xy, 0, caption)
    # A candidate without a place of its own stands on the target that it serves best.
    return Layout(np.vstack([xy, xy[source.costs.home_targets()]]), n_targets, caption)


def _read_coords(coords: Any, count: int, index: Any) -> Floats:
    xy = np.array(as_numbers(coords, "coords"), dtype=np.float64)
    if xy.shape != (count, 2):
        raise ValueError(f"coords must have shape ({count}, 2), but has shape {xy.shape}.")
    if not np.isfinite(xy).all():
        raise ValueError(f"coords is not finite in row {np.argwhere(~np.isfinite(xy))[0, 0]}.")
    if is_pandas(coords, "DataFrame") and index is not None:
        xy = xy[positions_of(index, coords.index, "coords")]
    return xy


def _embed(source: Source) -> tuple[Floats, str]:
    features, costs = source.features, source.costs
    if sparse.issparse(features) and min(features.shape) <= 2:
        features = features.toarray()
    if sparse.issparse(features) or (
        features is not None and features.dtype != object and not np.isnan(features).any()
    ):
        if features.shape[1] <= 2:
            return _two_columns(features), ""
        return _principal_components(features), "first two principal components"
    count = min(costs.shape[0], MAX_LANDMARKS, max(MAX_LANDMARK_PAIRS // costs.shape[1], 10))
    landmarks = np.sort(np.random.default_rng(0).choice(costs.shape[0], count, replace=False))
    if source.same_items:
        return _classical_scaling(_distances(costs, landmarks), landmarks), "classical scaling"
    profiles = _finite(costs.block(landmarks)).T
    return _principal_components(profiles), "principal components of the targets' costs"


def _principal_components(features: Any) -> Floats:
    from sklearn.decomposition import PCA

    if not abs(features.max(axis=0) - features.min(axis=0)).sum():
        return np.zeros((features.shape[0], 2))
    return _two_columns(PCA(min(2, *features.shape), random_state=0).fit_transform(features))


def _distances(costs: Costs, landmarks: Ints) -> Floats:
    """Landmarks × items: symmetric, finite, not negative, and zero from an item to itself."""
    items = np.arange(costs.shape[0])
    if isinstance(costs, SparseCosts):  # Most pairs are absent, so go by way of those present.
        parts = costs.entries(items, np.zeros(len(items)), np.full(len(items), np.inf))
        row, target, cost = (np.concatenate(column) for column in zip(*parts, strict=True))
        graph = sparse.csr_matrix((cost - cost.min(initial=0), (row, target)), shape=costs.shape)
        return _finite(sparse.csgraph.dijkstra(graph, directed=False, indices=landmarks))
    distances = _finite(costs.block(landmarks) / 2 + costs.block(items, landmarks).T / 2)
    distances -= distances.min()
    distances[np.arange(len(landmarks)), landmarks] = 0.0
    return distances


def _classical_scaling(distances: Floats, landmarks: Ints) -> Floats:
    """Torgerson's scaling of the landmarks, and de Silva and Tenenbaum's placing of the rest."""
    unit = distances.max() or 1.0
    squares = (distances / unit) ** 2
    squares -= squares[:, landmarks].mean(axis=1, keepdims=True)
    squares -= squares.mean(axis=0)
    values, vectors = np.linalg.eigh(-squares[:, landmarks] / 2)
    top = np.flatnonzero(values > 1e-9)[::-1][:2]
    xy = _two_columns(-squares.T @ vectors[:, top] / np.sqrt(values[top]) * unit / 2)
    # An eigenvector's sign is arbitrary; this one is the same on every machine.
    return xy * np.where(xy[0] > 0, -1, 1)


def _finite(costs: Floats) -> Floats:
    """Forbidden pairs made somewhat dearer than any other."""
    permitted = costs[np.isfinite(costs)]
    low, high = (permitted.min(), permitted.max()) if len(permitted) else (0.0, 0.0)
    return np.minimum(costs, high + ((high - low) / 4 or 1.0))


def _two_columns(values: Floats) -> Floats:
    return np.pad(values, [(0, 0), (0, 2 - values.shape[1])])
