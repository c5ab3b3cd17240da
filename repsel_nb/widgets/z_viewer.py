"""The live picture of Z."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..arrays import Ints
from ..plots.draw_selection import draw_z
from ..plots.groups import MAX_LEGEND, read_groups
from ..plots.palette import PALETTE
from ..plots.z_scene import ZScene, z_scene
from ..selection import Selection
from .items import checked_position, name_of, shortened
from .live import Control, Live, Outcome, WatchedBudget
from .wire import module, packed


@dataclass(frozen=True, eq=False)
class ZState:
    selection: Selection
    nonzero_only: bool
    hues: Ints | None
    scene: ZScene

    order = property(lambda self: self.scene.order)
    outside = property(lambda self: self.scene.outside)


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

    _esm = module("z_viewer.js")

    selection, order, nonzero_only = Control(), Control(), Control()
    outside = Outcome()

    _state: ZState

    def __init__(self, selection: Selection, *, groups: Any = None) -> None:
        self._groups = read_groups(groups, _checked(selection).source)
        super().__init__(ZState(selection, False, None, z_scene(selection, self._groups)))

    def follow(self, selection: Selection, hues: Ints) -> None:
        """Show a selection in the colours that its clusters have in another picture."""
        with self._solving:
            self._answer(lambda: {"selection": selection, "hues": hues}, WatchedBudget(), [])

    def figure(self) -> Figure:
        figure = Figure(figsize=(4.8, 4.8), layout="constrained")
        draw_z(self._state.scene, figure.subplots())
        return figure

    def __repr__(self) -> str:
        return "ZViewer: {:,} rows × {:,} targets".format(*self.selection.Z.shape)

    def _changed(self, changes: dict[str, Any], budget: WatchedBudget) -> ZState:
        old = self._state
        selection = _checked(changes.get("selection", old.selection))
        if self._groups and len(self._groups.codes) != len(selection.labels):
            raise ValueError(
                f"This viewer's groups are for {len(self._groups.codes):,} targets, but the "
                f"selection has {len(selection.labels):,}. Make a new ZViewer."
            )
        hues = changes.get("hues", old.hues if selection is old.selection else None)
        order = changes.get("order", old.order)
        nonzero_only = bool(changes.get("nonzero_only", old.nonzero_only))
        scene = z_scene(selection, self._groups, order=order, nonzero_only=nonzero_only, hues=hues)
        return ZState(selection, nonzero_only, hues, scene)

    def _draw(self, state: ZState) -> dict[str, Any]:
        scene = state.scene
        names = scene.block_names if len(scene.block_names) <= MAX_LEGEND else []
        share, of_what = scene.caption.split(" ", 1)
        return {
            "order": scene.order,
            "nonzero_only": state.nonzero_only,
            "has_groups": self._groups is not None,
            "shape": [len(scene.rows), len(scene.columns)],
            "palette": PALETTE,
            "runs": packed(scene.runs, "int32"),
            "run_hues": packed(scene.run_hues, "int8"),
            "run_opacities": packed(scene.run_opacities, "float32"),
            "blocks": packed(scene.blocks, "int32"),
            "block_hues": packed(scene.block_hues, "int8"),
            "block_names": [shortened(name) for name in names],
            "headline": share,
            "detail": f" {of_what}",
        }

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
            "name": f"{name_of(source.row_index, row)} for {name_of(source.target_index, target)}",
            "lines": [
                f"z = {selection.Z[row, target]:.3g}",
                f"d = {cost:.4g}" if cost < np.inf else "d = ∞ (forbidden)",
            ],
        }


def _checked(selection: Any) -> Selection:
    if not isinstance(selection, Selection):
        raise TypeError(f"ZViewer shows what select returns, not {type(selection).__name__}.")
    return selection
