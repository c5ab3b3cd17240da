"""The picture of points and their representatives as plain arrays, for any backend to draw."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Floats, Ints
from ..selection import Selection
from ..wording import counted, figure, shortened
from .layout import Layout
from .outlines import outlines_of
from .palette import cluster_hues

# Beyond these counts, lines to the representatives and their images would hide the points.
MAX_SPOKES = 600
MAX_THUMBNAILS = 40
MAX_NAMES, MAX_NAME_LETTERS = 20, 24
# On a map, the most for the heaviest target's radius, in CSS pixels.
MAX_RADIUS = 18.0


@dataclass(frozen=True, eq=False)
class PointsScene:
    """Clusters are numbered as in `Selection.representatives`. Radii are in CSS pixels."""

    layout: Layout
    rows: Ints  # per cluster, its representative's row
    hues: Ints  # per cluster, its palette number
    sizes: Ints  # per cluster, its number of targets
    labels: Ints  # per target, its cluster, or -1
    weights: Floats | None = None  # per target, where they are shown as sizes
    names: list[str] = field(default_factory=list)  # per cluster, if they are few and have names
    kept: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # the clusters of kept rows
    outlines: Floats | None = None  # per cluster, the line at its radius
    reach: str = ""  # that radius in words, if there is one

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
    def target_radii(self) -> Floats:
        """Areas go by weight, and cover about twice what equal points would. All stay visible."""
        if self.weights is None:
            return np.full(len(self.labels), self.point_radius)
        radii = self.point_radius * np.sqrt(2 * self.weights / self.weights.mean())
        return np.maximum(radii * min(MAX_RADIUS / radii.max(), 1), max(self.point_radius / 2, 0.8))

    @property
    def unchosen(self) -> Ints:
        """The candidates that are not chosen, where they are not the targets themselves."""
        first_row = self.layout.first_row
        return np.setdiff1d(
            np.arange(len(self.layout.xy) - first_row if first_row else 0), self.rows
        )

    @property
    def representative_radius(self) -> float:
        return max(float(np.clip(55 / (len(self.rows) + 1) ** 0.5, 2, 8)), self.point_radius)

    @property
    def title(self) -> str:
        count, targets = len(self.rows), len(self.labels)
        return f"{counted(count, 'representative')} for {counted(targets, 'point')}{self.reach}"


def points_scene(
    selection: Selection, layout: Layout, previous: PointsScene | None = None
) -> PointsScene:
    """With a `previous` scene of the same items, clusters keep their colours where they can."""
    rows, labels = selection.representatives, selection.labels
    hues = cluster_hues(labels, len(rows), previous.target_hues if previous else None)
    has_sizes = layout.east_scale is not None and np.ptp(selection.weights) > 0
    has_names = len(rows) <= MAX_NAMES and selection.source.rows.has_captions
    captions = selection.source.row_captions(rows) if has_names else []
    names = [shortened(" ".join(text.split()), MAX_NAME_LETTERS) for text in captions]
    weights = selection.weights if has_sizes else None
    reach = ""
    if selection.radius is not None:
        reach = f", radius {figure(selection.radius)} {selection.source.unit}".rstrip()
    return PointsScene(
        layout, rows, hues, selection.sizes, labels, weights, names,
        np.flatnonzero(selection.is_kept), outlines_of(selection, layout), reach,
    )  # fmt: skip


def largest_first(selection: Selection, limit: int) -> Ints:
    """The clusters that a gallery has room for."""
    return np.argsort(-selection.sizes, kind="stable")[:limit]
