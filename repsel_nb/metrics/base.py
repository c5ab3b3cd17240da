"""What every metric gives, and the metric that is the user's own function."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

import numpy as np

from ..arrays import Floats, Mask


class Metric:
    """A dissimilarity, with whatever it has learnt from the rows that it was made for.

    `prepare` turns feature rows into the points that `between` takes. Every block, and every
    prediction, then uses the same centre, variances, ranges or categories.

    Attributes
    ----------
    unit : what follows a dissimilarity in a summary
    pair_work : roughly the nanoseconds that one pair takes
    is_distance : whether no point is cheaper for a target than the target itself, and none is
        NaN or infinite. That spares a pass over the pairs.
    is_symmetric : whether a pair costs the same both ways, which halves a pass
    """

    unit = ""
    pair_work: float
    is_distance = is_symmetric = False

    def prepare(self, features: Any) -> Any:
        return features

    def between(self, rows: Any, targets: Any) -> Floats:
        """The cost of each of `rows` representing each of `targets`."""
        raise NotImplementedError

    def to_itself(self, points: Any) -> Floats:
        """For a distance, each point's cost for itself."""
        return np.zeros(points.shape[0])

    def farthest(self, rows: Any, targets: Any) -> Floats:
        """For a distance, a limit on each target's costs: the way round by the first row."""
        return self.between(rows[:1], targets)[0] + self.between(rows[:1], rows).max()

    def is_empty(self, points: Any) -> Mask:
        """Which points hold nothing to compare. As targets, they cost nothing."""
        return np.zeros(points.shape[0], bool)

    def is_incomplete(self, points: Any) -> Mask:
        """Which points would gain from their blanks as representatives."""
        return np.zeros(points.shape[0], bool)


class Spatial(Metric):
    """A metric that grows with the straight line between two places, so a tree can index it.

    The cost is that line, its square if `is_squared`, or its arc on a sphere of `radius`.
    """

    is_distance = True
    is_squared = False
    radius: float | None = None

    def coordinates(self, points: Floats) -> Floats:
        raise NotImplementedError

    def points_at(self, coordinates: Floats) -> Floats:
        raise NotImplementedError


class Function(Metric):
    """`function(representative, target)`, on the user's own items."""

    pair_work = 2000.0

    def __init__(self, function: Callable[..., float]) -> None:
        self.function = function

    def between(self, rows: Any, targets: Any) -> Floats:
        block = np.empty((len(rows), len(targets)))
        targets = list(targets)
        for costs, row in zip(block, rows, strict=True):
            for j, target in enumerate(targets):
                try:
                    costs[j] = _one_number(self.function(row, target))
                except Exception as error:
                    error.add_note(
                        f"metric was given two items as they are in your data: {row!r:.200} "
                        f"and {target!r:.200}"
                    )
                    raise
        return block


def _one_number(value: Any) -> Any:
    if type(value) in (float, int):
        return value
    array = np.asarray(value)
    if array.size != 1 or array.dtype.kind in "UScmM" or isinstance(value, timedelta | None):
        is_duration = array.dtype.kind == "m" or isinstance(value, timedelta)
        advice = ' Divide a duration by np.timedelta64(1, "s").' if is_duration else ""
        raise ValueError(f"metric must return one real number, not {value!r:.60}.{advice}")
    return array.item()
