"""`explore`: the λ-slider and the picture of Z, linked."""

from typing import Any

import traitlets
from ipywidgets import Box
from matplotlib.figure import Figure

from ..plots.draw_selection import draw_z
from .lambda_explorer import LambdaExplorer
from .live import Control, Outcome
from .still import Pictured
from .z_viewer import ZViewer


class LinkedViews(Pictured, Box):
    """What `explore` returns: `explorer` and `z_viewer` in one box, with the explorer's traits."""

    lam, k, q, hard = Control(), Control(), Control(), Control()
    keep, ban, data, color_by = Control(), Control(), Control(), Control()
    selection = Outcome()

    _state = property(lambda self: self.explorer._state)
    call = property(lambda self: self.explorer.call)
    busy = property(lambda self: self.explorer.busy)
    error = property(lambda self: self.explorer.error)

    def __init__(self, explorer: LambdaExplorer, z_viewer: ZViewer) -> None:
        self.explorer, self.z_viewer = explorer, z_viewer
        super().__init__([explorer, z_viewer], _dom_classes=["repsel-linked"])
        explorer.observe(self._follow_selection, "selection")
        explorer.observe(self._point_to_entry, "hovering")
        z_viewer.observe(self._entry_to_point, "hovering")
        shared = [name for name, trait in self.traits().items() if isinstance(trait, Outcome)]
        explorer.observe(lambda c: self.notify_change(traitlets.Bunch(c, owner=self)), shared)

    def update(self, **changes: Any) -> None:
        """Set several of the explorer's traits with one solve."""
        self.explorer.update(**changes)

    def figure(self) -> Figure:
        figure = Figure(figsize=(10, 4.4), layout="constrained")
        points, z = figure.subplots(1, 2, width_ratios=[4, 3])
        self.explorer._draw_still(points)
        draw_z(self.z_viewer._state.scene, z)
        return figure

    def close(self) -> None:
        for child in self.children:
            child.close()
        super().close()

    def __repr__(self) -> str:
        return f"{self.explorer!r}, beside Z"

    def _follow_selection(self, _: Any) -> None:
        self.z_viewer.follow(self._state.selection, self._state.scene.hues)
        if self.explorer.hovering is not None:
            self.z_viewer.hovering = self._entry_of(self.explorer.hovering)

    def _entry_of(self, point: int | None) -> tuple[int, int] | None:
        scene = self._state.scene
        if point is None or point >= len(scene.labels) or scene.labels[point] < 0:
            return None
        return int(scene.rows[scene.labels[point]]), point

    def _point_to_entry(self, change: Any) -> None:
        entry = self.z_viewer.hovering
        if entry is None or entry[1] != change.new:
            self.z_viewer.hovering = self._entry_of(change.new)

    def _entry_to_point(self, change: Any) -> None:
        if change.new is not None:
            self.explorer.hovering = change.new[1]
        elif self.explorer.hovering == change.old[1]:
            self.explorer.hovering = None


def explore(
    data: Any,
    *,
    coords: Any = None,
    images: Any = None,
    texts: Any = None,
    groups: Any = None,
    **select_arguments: Any,
) -> LinkedViews:
    """Choose representatives behind a slider for λ, with the points beside the matrix Z.

    Z follows the slider, and hovering in either picture highlights the other. The arguments,
    gestures and traits are those of `LambdaExplorer`; `z_viewer` has those of `ZViewer`.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> views = rs.explore([0, 1, 2, 10, 11, 12], metric="euclidean", groups=list("aaabbb"))
    >>> views.k = 1
    >>> views.z_viewer.outside
    0.5
    """
    explorer = LambdaExplorer(
        data, coords=coords, images=images, texts=texts, groups=groups, **select_arguments
    )
    return LinkedViews(explorer, ZViewer(explorer.selection, groups=groups))
