"""The λ-slider over the picture of points and representatives."""

from dataclasses import replace
from typing import Any

import numpy as np
import traitlets
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..plots.draw_selection import draw_points
from ..plots.palette import PALETTE
from ..plots.points_scene import largest_first
from ..selection.extremes import is_large
from ..wording import counted
from .items import Cards, checked_position, name_of, shortened
from .lambda_state import LambdaState
from .live import Control, Live, Outcome, WatchedBudget
from .wire import module, packed

MAX_GALLERY = 60
_STRIP_SOLVE_SECONDS = 0.5
_LARGE_NOTE = "At this size the thresholds are left out, and the counts fill in as you move."


class LambdaExplorer(Live):
    """A slider for λ, above the points in the colour of their representatives.

    Hover over a point to see who represents it. Click it to keep it, click a representative to
    ban it, and click again to undo. With feature rows of two columns, drag a point to move it,
    or Shift-drag to move its whole group; your own array is not changed.

    Parameters
    ----------
    data, **select_arguments
        As in `select`. The explorer opens on what `select` returns for them.
    coords, images, groups
        As in `plot`. With `groups`, the slider also has Theorem 2's thresholds.
    texts : one string per row, optional
        Shown in the gallery and on hovering.

    Attributes
    ----------
    lam, k, q, hard, keep, ban
        Traits with the meaning that they have in `select`. Setting one solves before it returns,
        and `update` sets several at once. Setting `lam` puts `k` back to None.
    selection : Selection
        The answer on screen.
    data
        For movable points, the explorer's own copy, which may be replaced. Otherwise as given.
    color_by : {"representative", "groups"}
    hovering : int or None
        The position of the highlighted point.
    busy, error : bool, str
        Whether a solve is running, and why the last change was refused.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> explorer = rs.LambdaExplorer([0, 1, 2, 10, 11, 12], metric="euclidean")
    >>> explorer.lam = 5
    >>> explorer.selection.names, explorer.call
    ([1, 4], "rs.select(data, metric='euclidean', lam=5)")
    """

    _esm = module("lambda_slider.js", "points.js", "lambda_explorer.js")

    lam, k, q, hard = Control(), Control(), Control(), Control()
    keep, ban, data, color_by = Control(), Control(), Control(), Control()
    selection = Outcome()

    # For the browser: what changes only when points move, and what fills in during pauses.
    _stage = traitlets.Dict().tag(sync=True)
    _strip = traitlets.Dict().tag(sync=True)

    _state: LambdaState

    def __init__(
        self,
        data: Any,
        *,
        coords: Any = None,
        images: Any = None,
        texts: Any = None,
        groups: Any = None,
        **select_arguments: Any,
    ) -> None:
        state = LambdaState.opening(data, coords, groups, **select_arguments)
        self._cards = Cards(state.selection.source, images, texts)
        super().__init__(state, _stage=_stage(state), _strip=state.strip.scene())

    @property
    def call(self) -> str:
        """The call to `select` that reproduces the view."""
        return self._state.call

    def figure(self) -> Figure:
        figure = Figure(figsize=(6.5, 4.8), layout="constrained")
        self._draw_still(figure.subplots())
        return figure

    def __repr__(self) -> str:
        return f"LambdaExplorer: {self._state.scene.title}"

    def _draw_still(self, ax: Axes) -> None:
        state = self._state
        groups = state.groups if state.color_by == "groups" else None
        draw_points(state.scene, ax, groups=groups, images=self._cards.images)
        setting = f"λ = {state.lam:.4g}" if state.k is None else f"k = {state.k}"
        ax.set_title(f"{setting}: {state.scene.title}", fontsize="medium")

    def _changed(self, changes: dict[str, Any], budget: WatchedBudget) -> LambdaState:
        state = self._state.changed(changes, budget)
        if state.scene.layout is not self._state.scene.layout:
            self._stage = _stage(state)
        return state

    def _from_browser(self, changes: dict[str, Any]) -> dict[str, Any]:
        """The browser knows rows by position, and JSON has no infinity or arrays."""
        rows = np.arange(self._state.session.problem.n_rows)
        readers: dict[str, Any] = {
            "keep": lambda positions: np.isin(rows, positions),
            "ban": lambda positions: np.isin(rows, positions),
            "q": float,
            "data": lambda values: np.reshape(values, (-1, 2)),
        }
        return {n: readers[n](value) if n in readers else value for n, value in changes.items()}

    def _work_in_pause(self, budget: WatchedBudget) -> bool:
        state = self._state
        lam = None if is_large(state.session.problem) else state.strip.next_lam()
        if lam is not None:
            budget.limit(_STRIP_SOLVE_SECONDS)
            request = replace(state.request, lam=lam, alpha=None, k=None, solver="auto")
            selection = state.session.answer(request, budget)
            if not budget.is_abandoned:
                state.strip.record(selection)
        self._strip = state.strip.scene()
        return lam is not None

    def _draw(self, state: LambdaState) -> dict[str, Any]:
        scene, selection, problem = state.scene, state.selection, state.session.problem
        axis = state.axis.including(state.lam)
        has_gallery = self._cards.images is not None or self._cards.texts is not None
        shown = np.sort(largest_first(selection, MAX_GALLERY if has_gallery else 0)).tolist()
        verdict = "the best so far" if state.is_cut_short else selection.verdict
        facts = [f"objective {selection.objective:.6g}", verdict]
        if selection.is_fractional:
            facts.append("Z is fractional")
        if outliers := np.count_nonzero(selection.labels < 0):
            facts.append(counted(int(outliers), "outlier"))
        return {
            # The controls.
            "lam": state.lam,
            "k": state.k and int(state.k),
            "mode": "hard" if selection.hard else "2" if state.is_curved else "inf",
            "color_by": state.color_by,
            "keep": np.flatnonzero(problem.kept).tolist(),
            "ban": np.flatnonzero(problem.banned).tolist(),
            "range": axis[:2],
            "note": _LARGE_NOTE if is_large(problem) else "",
            "n_rows": problem.n_rows,
            "marks": [mark._asdict() for mark in axis.marks],
            "strip": state.strip.serial,
            # The picture.
            "rows": packed(scene.rows, "int32"),
            "hues": packed(scene.hues, "int8"),
            "labels": packed(scene.labels, "int32"),
            "radii": [scene.point_radius, scene.representative_radius],
            "has_spokes": scene.has_spokes,
            "has_thumbnails": scene.has_thumbnails,
            "aspect": self._cards.images and self._cards.images.aspect,
            "gallery": [
                self._cards.card(int(scene.rows[at]))
                | {"cluster": at, "size": int(scene.sizes[at])}
                for at in shown
            ],
            # The status line.
            "headline": counted(len(scene.rows), "representative"),
            "detail": " · ".join(["", *facts]),
            "call": state.call,
            "is_draft": state.is_cut_short,
        }

    def _describe(self, hovering: Any) -> dict[str, Any]:
        state = self._state
        scene, problem, source = state.scene, state.session.problem, state.selection.source
        point = checked_position(hovering, len(scene.layout.xy))
        row, lines = point - scene.layout.first_row, []
        card = self._cards.card(row) if row >= 0 else {"name": name_of(source.target_index, point)}
        own = np.flatnonzero(scene.rows == row)
        if len(own):
            lines.append(f"represents {counted(int(scene.sizes[own[0]]), 'point')}")
        tip: dict[str, Any] = card | {"point": point, "lines": lines}
        if point < len(scene.labels):
            label, cost = scene.labels[point], state.selection.dissimilarities[point]
            if label < 0:
                lines.append(f"an outlier, at a cost of {cost:.4g}")
            elif scene.rows[label] != row:
                leader = self._cards.card(int(scene.rows[label]))
                lines.append(f"represented by {leader['name']} at {cost:.4g}")
                tip["beside"] = leader.get("image")
            if state.groups:
                lines.append(f"group {shortened(state.groups.names[state.groups.codes[point]])}")
        if row >= 0 and (problem.kept[row] or problem.banned[row]):
            tip["hint"] = f"{'Kept' if problem.kept[row] else 'Banned'}: click to undo"
        elif row >= 0:
            tip["hint"] = "Click to ban" if len(own) else "Click to keep"
        return tip


def _stage(state: LambdaState) -> dict[str, Any]:
    layout, groups = state.scene.layout, state.groups
    return {
        "xy": packed(layout.xy, "float64"),
        "first_row": layout.first_row,
        "caption": layout.caption,
        "is_movable": state.is_movable,
        "palette": PALETTE,
        "groups": groups and packed(groups.codes, "int32"),
        "legend": groups and [(shortened(name), color) for name, color in groups.legend.items()],
    }
