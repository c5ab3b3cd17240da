"""`explore`: the λ-slider and the picture of Z, linked."""

from contextlib import ExitStack
from typing import Any

import traitlets
from ipywidgets import DOMWidget
from matplotlib.figure import Figure

from ..plots.draw_selection import draw_z
from .export import File
from .lambda_explorer import LambdaExplorer
from .live import Control, Outcome
from .still import Picture, Pictured
from .z_viewer import ZViewer


class LinkedViews(Pictured):
    """What `explore` returns: `explorer` and `z_viewer` in one box, with the explorer's traits."""

    lam, k, q, hard = Control(), Control(), Control(), Control()
    keep, ban, data, color_by = Control(), Control(), Control(), Control()
    theory, find = Control(), Control()
    selection = Outcome()

    _state = property(lambda self: self.explorer._state)
    _is_on_screen = property(lambda self: self.explorer._is_on_screen)
    call = property(lambda self: self.explorer.call)
    arguments = property(lambda self: self.explorer.arguments)
    busy = property(lambda self: self.explorer.busy)
    error = property(lambda self: self.explorer.error)

    def __init__(self, explorer: LambdaExplorer, z_viewer: ZViewer) -> None:
        self.explorer, self.z_viewer = explorer, z_viewer
        super().__init__()
        z_viewer._lock = z_viewer._controls._lock = explorer._lock
        explorer._owners.append(self)
        explorer._followers.append(self._follow)
        explorer.observe(self._point_to_entry, "hovering")
        z_viewer.observe(self._entry_to_point, "hovering")
        shared = [name for name, trait in self.traits().items() if isinstance(trait, Outcome)]
        explorer.observe(lambda c: self.notify_change(traitlets.Bunch(c, owner=self)), shared)

    def update(self, **changes: Any) -> None:
        """Set several of the explorer's traits with one solve."""
        self.explorer.update(**changes)

    def stop(self) -> None:
        """Leave a solve that the browser began at its best answer so far, as Stop does."""
        self.explorer.stop()

    def to_csv(self, path: File) -> None:
        """Write each item's representative, as Save table does."""
        self.explorer.to_csv(path)

    def figure(self) -> Figure:
        figure = Picture(10, 4.4)
        points, z = figure.subplots(1, 2, width_ratios=[4, 3])
        self.explorer._draw_still(points)
        draw_z(self.z_viewer._state.scene, z)
        return figure

    def open(self) -> None:
        for part in (self.explorer, self.z_viewer):
            part.open()
        super().open()

    def close(self) -> None:
        if self._is_open:
            self.explorer.close()
        super().close()

    def __repr__(self) -> str:
        return f"{self.explorer!r}, beside Z"

    def _build(self) -> list[DOMWidget]:
        *above, last_bar = self.explorer.children
        return [*above, self.z_viewer, last_bar]

    def _follow(self, later: ExitStack) -> None:
        """Z changes with the explorer, before any observer of either hears of it."""
        state, z = self._state, self.z_viewer
        changes = {"selection": state.selection, "hues": state.shown_scene.hues}
        if z.selection is not state.selection or z._state.hues is not changes["hues"]:
            z._adopt(z._state.changed(changes), later, error="")
        if self.explorer.hovering is not None:
            later.callback(setattr, z, "hovering", self._entry_of(self.explorer.hovering))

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
    theory: bool = False,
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
        data,
        coords=coords,
        images=images,
        texts=texts,
        groups=groups,
        theory=theory,
        **select_arguments,
    )
    groups = groups if explorer._state.groups else None  # For quotas, they may label candidates.
    return LinkedViews(explorer, ZViewer(explorer.selection, groups=groups))
