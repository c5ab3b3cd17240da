"""The live picture of Z."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from ipywidgets import Checkbox, DOMWidget, Dropdown
from matplotlib.figure import Figure

from ..arrays import Ints
from ..plots.draw_selection import draw_z
from ..plots.groups import MAX_LEGEND, Groups, read_groups
from ..plots.palette import PALETTE
from ..plots.z_scene import ZScene, as_percent, z_scene
from ..selection import Selection
from .canvas import Canvas
from .controls import Controls, bar
from .items import checked_position, name_of, shortened
from .live import Control, Live, Outcome
from .still import Picture
from .wire import module, packed


@dataclass(frozen=True, eq=False)
class ZState:
    selection: Selection
    groups: Groups | None
    nonzero_only: bool
    hues: Ints | None
    scene: ZScene

    job = None
    order = property(lambda self: self.scene.order)
    outside = property(lambda self: self.scene.outside)

    def changed(self, changes: dict[str, Any]) -> "ZState":
        selection, groups = _checked(changes.get("selection", self.selection)), self.groups
        if groups and len(groups.codes) != len(selection.labels):
            raise ValueError(
                f"This viewer's groups are for {len(groups.codes):,} targets, but the "
                f"selection has {len(selection.labels):,}. Make a new ZViewer."
            )
        hues = changes.get("hues", self.hues if selection is self.selection else None)
        order = changes.get("order", self.order)
        nonzero_only = bool(changes.get("nonzero_only", self.nonzero_only))
        scene = z_scene(selection, groups, order=order, nonzero_only=nonzero_only, hues=hues)
        return ZState(selection, groups, nonzero_only, hues, scene)


class ZViewer(Live):
    """Z as a heat map, in which clusters that keep to themselves are blocks on the diagonal.

    Each nonzero row has its cluster's colour, fainter where z_ij is smaller, and stays visible
    however many rows there are. Hover for z_ij and d_ij.

    Parameters
    ----------
    selection : Selection
    groups : one label per target, optional
        Known classes. With them the blocks are the groups, unless `order` is "cluster".

    Attributes
    ----------
    selection : Selection
    order : {"original", "cluster", "groups"}
    nonzero_only : bool
        Whether to leave out the rows of zeros.
    outside : float
        The share of Z's mass that lies outside the blocks.
    hovering : (row, target) or None
        The positions of the highlighted entry.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> selection = rs.select([0, 1, 2, 10, 11, 12], metric="euclidean", k=1)
    >>> rs.ZViewer(selection, groups=list("aaabbb")).outside
    0.5
    """

    _script = module("z_viewer.js")

    selection, order, nonzero_only = Control(), Control(), Control()
    outside = Outcome()

    _state: ZState

    def __init__(self, selection: Selection, *, groups: Any = None) -> None:
        classes = read_groups(groups, _checked(selection).source)
        super().__init__(ZState(selection, classes, False, None, z_scene(selection, classes)))
        self.add_class("repsel-z")

    def figure(self) -> Figure:
        figure = Picture(4.8, 4.8)
        draw_z(self._state.scene, figure.subplots())
        return figure

    def __repr__(self) -> str:
        return "ZViewer: {:,} rows × {:,} targets".format(*self.selection.Z.shape)

    def _arrange(self, controls: Controls, canvas: Canvas) -> list[DOMWidget]:
        orders = {"as given": "original", "by cluster": "cluster"}
        orders |= {"by group": "groups"} if self._state.groups else {}
        order = Dropdown(options=list(orders.items()), description="Z", tooltip="The order of Z")
        nonzero = Checkbox(description="nonzero rows", indent=False, tooltip="Hide rows of zeros")
        controls.bind(order, lambda state: state.order, lambda value: {"order": value})
        controls.bind(nonzero, lambda state: state.nonzero_only, lambda on: {"nonzero_only": on})
        return [bar(order, nonzero), canvas]

    def _draw(self, state: ZState) -> dict[str, Any]:
        scene = state.scene
        names = scene.block_names if len(scene.block_names) <= MAX_LEGEND else []
        share, of_what = scene.caption.split(" ", 1)
        clusters = as_percent(scene.crossing["clusters"])
        frame = {
            "shape": [len(scene.rows), len(scene.columns)],
            "palette": PALETTE,
            "runs": packed(scene.runs, "int32"),
            "run_hues": packed(scene.run_hues, "int8"),
            "run_opacities": packed(scene.run_opacities, "float32"),
            "blocks": packed(scene.blocks, "int32"),
            "block_hues": packed(scene.block_hues, "int8"),
            "block_names": [shortened(name) for name in names],
            "headline": share,
            "named": f" {of_what}",
            "detail": f"{clusters} is outside the clusters" if state.groups else "",
            "key": [("━", "a row stands for these columns")],
        }
        return {"frame": frame}

    def _pointed_at(self, place: Any) -> tuple[int, int] | None:
        """The nearest nonzero entry within reach of a place in the picture, or else that place."""
        (top, left, reach_down, reach_across), state = place, self._state
        rows, columns = state.scene.rows, state.scene.columns
        if not (0 <= top < len(rows) and 0 <= left < len(columns)):
            return None
        first_top, first_left = max(top - reach_down, 0), max(left - reach_across, 0)
        near = state.selection.Z[rows[first_top : top + reach_down + 1]]
        near = near[:, columns[first_left : left + reach_across + 1]].tocoo()
        if near.nnz:
            tops, lefts = near.row + first_top, near.col + first_left
            best = np.lexsort((abs(lefts - left), abs(tops - top)))[0]
            top, left = tops[best], lefts[best]
        return int(rows[top]), int(columns[left])

    def _describe(self, hovering: Any) -> dict[str, Any]:
        selection, scene = self._state.selection, self._state.scene
        if np.shape(hovering) != (2,):
            raise ValueError(f"hovering must be a pair (row, target), not {hovering!r}.")
        row, target = map(checked_position, hovering, selection.Z.shape)
        source = selection.source
        cost = source.costs.pairs(np.array([row]), np.array([target]))[0]
        return {
            "top": next(iter(np.flatnonzero(scene.rows == row).tolist()), None),
            "left": int(np.argmax(scene.columns == target)),
            "name": f"{name_of(source.rows, row)} for {name_of(source.targets, target)}",
            "lines": [
                f"z = {selection.Z[row, target]:.3g}",
                f"d = {cost:.4g}" if cost < np.inf else "d = ∞ (forbidden)",
            ],
        }


def _checked(selection: Any) -> Selection:
    if not isinstance(selection, Selection):
        raise TypeError(f"ZViewer shows what select returns, not {type(selection).__name__}.")
    return selection
