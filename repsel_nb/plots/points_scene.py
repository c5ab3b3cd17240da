"""The picture of points and their representatives as plain arrays, for any backend to draw."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Ints
from ..selection import Selection
from ..wording import counted
from .layout import Layout
from .palette import cluster_hues

# Beyond these counts, lines to the representatives and their images would hide the points.
MAX_SPOKES = 600
MAX_THUMBNAILS = 40


@dataclass(frozen=True, eq=False)
class PointsScene:
    """Clusters are numbered as in `Selection.representatives`. Radii are in CSS pixels."""

    layout: Layout
    rows: Ints  # per cluster, its representative's row
    hues: Ints  # per cluster, its palette number
    sizes: Ints  # per cluster, its number of targets
    labels: Ints  # per target, its cluster, or -1

    @property
    def target_hues(self) -> Ints:
        return np.append(self.hues, -1)[self.labels]

    @property
    def has_spokes(self) -> bool:
        return len(self.labels) <= MAX_SPOKES

    @property
    def has_thumbnails(self) -> bool:
        return len(self.rows) <= MAX_THUMBNAILS

    @property
    def point_radius(self) -> float:
        return float(np.clip(19 * len(self.labels) ** -0.27, 0.8, 4.5))

    @property
    def representative_radius(self) -> float:
        return max(float(np.clip(55 / (len(self.rows) + 1) ** 0.5, 2, 8)), self.point_radius)

    @property
    def title(self) -> str:
        count, targets = len(self.rows), len(self.labels)
        return f"{counted(count, 'representative')} for {counted(targets, 'point')}"


def points_scene(
    selection: Selection, layout: Layout, previous: PointsScene | None = None
) -> PointsScene:
    """With a `previous` scene of the same items, clusters keep their colours where they can."""
    rows, labels = selection.representatives, selection.labels
    hues = cluster_hues(labels, len(rows), previous.target_hues if previous else None)
    return PointsScene(layout, rows, hues, selection.sizes, labels)


def largest_first(selection: Selection, limit: int) -> Ints:
    """The clusters that a gallery has room for."""
    return np.argsort(-selection.sizes, kind="stable")[:limit]
