"""Where items go in the plane, from work that grows linearly with their number."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints
from ..costs.base import Costs
from ..costs.computed import ComputedCosts
from ..costs.sparse import SparseCosts
from ..inputs.items import positions_of
from ..inputs.numbers import as_numbers, is_pandas
from ..inputs.source import Source
from ..metrics.gower import Gower
from ..metrics.sphere import GreatCircle

# Classical scaling is exact up to this many items, and places any others relative to those.
MAX_LANDMARKS = 500
MAX_LANDMARK_PAIRS = 3_000_000


class Layout(NamedTuple):
    """Targets come first in `xy`. Row i is at `xy[first_row + i]`."""

    xy: Floats
    first_row: int  # 0 where rows and targets are the same items
    caption: str  # What the axes mean; empty for the user's own coordinates, and for a map.
    is_data: bool = False  # whether `xy` is all of the data, so that moving a point edits it
    east_scale: float | None = None  # On a map, x is this times the longitude, and y the latitude.
    axis_names: tuple[str, ...] = ()  # the columns that x and y are, if they have names
    is_to_scale: bool = False  # whether `xy` is what the metric compares, so that a radius shows


def place_items(source: Source, coords: Any = None) -> Layout:
    n_rows, n_targets = source.costs.shape
    first_row = 0 if source.same_items else n_targets
    if coords is None:
        return _from_features(source, first_row) or _from_costs(source)
    if first_row and isinstance(coords, tuple) and np.ndim(coords[0]) == 2:
        rows = _read_coords(coords[0], n_rows, source.row_index)
        targets = _read_coords(coords[-1], n_targets, source.target_index)
        return Layout(np.vstack([targets, rows]), n_targets, "")
    return _with_rows(source, _read_coords(coords, n_targets, source.target_index), "")


def _with_rows(source: Source, xy: Floats, caption: str) -> Layout:
    if source.same_items:
        return Layout(xy, 0, caption)
    # A candidate without a place of its own stands on the target that it serves best.
    return Layout(np.vstack([xy, xy[source.costs.home_targets()]]), len(xy), caption)


def _read_coords(coords: Any, count: int, index: Any) -> Floats:
    xy = np.array(as_numbers(coords, "coords"), dtype=np.float64)
    if xy.shape != (count, 2):
        raise ValueError(f"coords must have shape ({count}, 2), but has shape {xy.shape}.")
    if not np.isfinite(xy).all():
        raise ValueError(f"coords is not finite in row {np.argwhere(~np.isfinite(xy))[0, 0]}.")
    if is_pandas(coords, "DataFrame") and index is not None:
        xy = xy[positions_of(index, coords.index, "coords")]
    return xy


def _from_features(source: Source, first_row: int) -> Layout | None:
    """Candidates and targets together, if they are complete rows of numbers."""
    reader = source.reader
    if reader is None or reader.name == "gower":
        return None
    features = _numbers(source.features)
    if first_row and features is not None:
        rows = _numbers(source.row_features)
        stack = sparse.vstack if sparse.issparse(features) else np.vstack
        is_alike = rows is not None and rows.shape[1] == features.shape[1]
        features = stack([features, rows]) if is_alike else None
    if features is None:
        return None
    if isinstance(reader.metric, GreatCircle):
        latitudes, longitudes = reader.metric.degrees(features).T
        return _map(latitudes, longitudes, first_row)
    if features.shape[1] > 2:
        return Layout(_principal_components(features), first_row, "first two principal components")
    is_data = features.shape[1] == 2 and reader.takes_all and not first_row
    names = tuple(name for name in reader.columns if isinstance(name, str))
    names = names if len(names) == features.shape[1] else ()
    return Layout(
        _two_columns(features), first_row, "", is_data, axis_names=names, is_to_scale=True
    )


def _numbers(features: Any) -> Any:
    """Rows of finite floats, or None. A function's items may be anything."""
    if sparse.issparse(features):
        return features.toarray() if features.shape[0] <= 2 else features
    try:
        numbers = np.asarray(features.tolist() if features.dtype == object else features)
        numbers = np.array(as_numbers(numbers, "data"), dtype=np.float64)
    except (ValueError, OverflowError):
        return None
    # Past 2⁵³, whole numbers that differ would be drawn in one place.
    return numbers.reshape(len(numbers), -1) if (np.abs(numbers) < 2**53).all() else None


def _map(latitudes: Floats, longitudes: Floats, first_row: int) -> Layout:
    """Equirectangular and true to scale at the middle latitude, cut at the emptiest meridian."""
    longitudes = (longitudes + 180) % 360 - 180
    meridians = np.unique(longitudes)
    gaps = np.diff(meridians, prepend=meridians[-1] - 360)
    gaps[0] *= 2  # A map of the whole world keeps its familiar edges.
    longitudes = np.where(longitudes < meridians[gaps.argmax()], longitudes + 360, longitudes)
    east_scale = max(float(np.cos(np.radians(latitudes.min() + latitudes.max()) / 2)), 1e-3)
    xy = np.column_stack([east_scale * longitudes, latitudes])
    return Layout(xy, first_row, "", east_scale=east_scale, is_to_scale=True)


def _from_costs(source: Source) -> Layout:
    costs, first_row = source.costs, 0
    if (
        isinstance(costs, ComputedCosts)
        and not source.same_items
        and isinstance(costs.metric, Gower)
    ):
        # Gower's metric compares any two rows, so candidates get places of their own.
        first_row = costs.shape[1]
        costs = ComputedCosts(costs.metric, np.vstack([costs.targets, costs.points]))
    count = min(costs.shape[0], MAX_LANDMARKS, max(MAX_LANDMARK_PAIRS // costs.shape[1], 10))
    landmarks = np.sort(np.random.default_rng(0).choice(costs.shape[0], count, replace=False))
    if source.same_items or first_row:
        xy = _classical_scaling(_distances(costs, landmarks), landmarks)
        return Layout(xy, first_row, "classical scaling")
    xy = _principal_components(_finite(costs.block(landmarks)).T)
    return _with_rows(source, xy, "principal components of the targets' costs")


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
