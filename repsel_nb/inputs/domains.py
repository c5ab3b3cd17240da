"""The rows on which each named metric is defined, and what to do about any others."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Floats
from ..metrics.named import YES_NO
from ..reporting import warn
from .numbers import is_pandas, listing, place

# Beyond these, squares overflow or vanish.
MIN_VALUE, MAX_VALUE = 1e-140, 1e150
_NO_SQUARES = ("cityblock", "chebyshev", "canberra", "braycurtis", "hamming")


def check_rows(metric: str, features: Any, given: Any, name: str) -> None:
    """Refuse what `metric` cannot compare. `given` holds the same cells, with any labels."""
    is_place = metric in ("geo", "haversine")
    if is_place and features.shape[1] != 2:
        raise ValueError(
            f'metric="{metric}" needs two columns, latitude and longitude, but {name} has '
            f"{features.shape[1]}. Say which with features=[latitude, longitude]. One place alone "
            "is [(latitude, longitude)]."
        )
    is_bad = np.isinf if metric == "nan_euclidean" else lambda values: ~np.isfinite(values)
    if len(bad := _where(features, is_bad)):
        advice = 'Correct or drop those rows, or use metric="gower", which allows blanks.'
        raise ValueError(
            f"{name} has {len(bad):,} NaN or infinite {'value' if len(bad) == 1 else 'values'}, "
            f"the first at {place(bad[0], given)}. "
            + ("Drop the rows that have no position." if is_place else advice)
        )
    is_wide = features.dtype == np.float64
    if is_wide and len(
        _where(features, lambda values: (values > MAX_VALUE) | (values < -MAX_VALUE))
    ):
        raise ValueError("The features are too large: their squares overflow. Rescale them.")

    def refuse_cells(is_outside: Callable[[Floats], Any], rule: str, advice: str) -> None:
        if len(found := _where(features, is_outside)):
            raise ValueError(
                f'metric="{metric}" {rule}, but {name} has {features[tuple(found[0])]:g} at '
                f"{place(found[0], given)}. {advice}"
            )

    def refuse_rows(is_undefined: Any, why: str) -> None:
        if len(rows := np.flatnonzero(is_undefined)):
            labels = given.index[rows] if is_pandas(given, "DataFrame") else rows
            raise ValueError(
                f'metric="{metric}" is undefined for a row {why}, and {name} has such rows: '
                f'{listing(labels)}. Drop them, or use metric="euclidean".'
            )

    if metric == "geo":
        advice = "If longitude comes first, swap the columns. For projected coordinates, use "
        rule = "takes degrees: latitude within ±90, then longitude within ±360"
        refuse_cells(lambda values: abs(values) > [90, 360], rule, f'{advice}metric="euclidean".')
    if metric == "haversine":
        limits = np.array([0.5, 2]) * np.pi * (1 + 1e-6)  # With room for float32's π.
        advice = 'For degrees, use metric="geo", which gives kilometres.'
        refuse_cells(lambda values: abs(values) > limits, "takes radians, latitude first", advice)
    if metric in YES_NO:
        advice = f'Pass `{name} != 0` to compare presence, or metric="braycurtis" for amounts.'
        refuse_cells(lambda v: (v != 0) & (v != 1), "is for yes/no features, 0 or 1", advice)
    if metric in ("braycurtis", "jensenshannon"):
        advice = 'Use metric="cityblock" for values of either sign.'
        refuse_cells(lambda values: values < 0, "is for amounts, which are not negative", advice)
    if metric in ("braycurtis", "jensenshannon", "dice", "sokalsneath"):
        refuse_rows(features.sum(axis=1) == 0, "of zeros")
    if metric == "correlation":
        refuse_rows(_is_constant(features, axis=1), "whose values are all the same")


def check_spread(metric: str, features: Any, columns: Any) -> None:
    """Refuse rows that `metric` cannot tell apart, or from which it cannot learn its variances."""
    n_rows, n_columns = features.shape
    values = features.data if sparse.issparse(features) else features
    largest = max(np.nanmax(values, initial=0), -np.nanmin(values, initial=0))
    if 0 < largest < MIN_VALUE and metric not in _NO_SQUARES:
        raise ValueError("The features are too small: their squares vanish. Rescale them.")
    # No land lies this near to 0°, 0°. Whole numbers there are a made-up example.
    is_at_sea = metric == "geo" and n_rows > 2 and (abs(features) <= [np.pi / 2, np.pi]).all()
    if is_at_sea and (features % 1).all():
        warn(
            'metric="geo" takes degrees, but these places look like radians: as degrees, all are '
            "in the Gulf of Guinea. If they are radians, pass `np.degrees` of them.",
            UserWarning,
        )
    if metric == "seuclidean" and n_rows > 1 and (flat := _is_constant(features, axis=0)).any():
        raise ValueError(
            'metric="seuclidean" divides by each column\'s spread, and these columns are '
            f"constant: {listing(columns[flat])}. List the others in features."
        )
    if metric == "mahalanobis" and 2 < n_rows < np.count_nonzero(~_is_constant(features, axis=0)):
        raise ValueError(
            f'metric="mahalanobis" cannot learn a covariance from {n_rows:,} rows '
            f'and {n_columns:,} columns: every pair would be equally far apart. Use metric="gower" '
            "to put the columns on one scale."
        )


def _where(features: Any, test: Callable[[Floats], Any]) -> Any:
    """The positions of the cells that pass a test which 0 does not."""
    if not sparse.issparse(features):
        found = test(features)
        return np.argwhere(found if found.any() else [])
    stored = features.tocoo()
    return np.column_stack([stored.row, stored.col])[test(stored.data)]


def _is_constant(features: Any, axis: int) -> Any:
    spread = features.max(axis=axis) - features.min(axis=axis)
    return (spread.toarray().ravel() if sparse.issparse(spread) else spread) == 0
