"""The live graph of SEC clusters."""

import io
from dataclasses import replace
from os import PathLike
from typing import IO, Any

import networkx
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..plots.groups import MAX_LEGEND
from ..plots.palette import text_color
from ..plots.sec_graph import draw_scene
from ..plots.sec_scene import BOX_SIDE, CIRCLE_DIAMETER, SECScene
from ..sec import SECFit, SECSession
from ..wording import counted
from .items import checked_position, shortened
from .live import Control, Live, Outcome, WatchedBudget
from .sec_state import SECState
from .wire import module, packed

MAX_SLIDER_K = 40
MAX_LABELLED = 3000  # No name would fit inside one of more nodes.
MAX_MEMBERS, MAX_ANSWERS = 200, 300


class SECGraph(Live):
    """The clusters of an SEC fit as a graph, with sliders that fit again.

    Eigen-items are circles, the others boxes, and a thicker edge is a larger weight. Click a node
    to list its cluster's members, with their answers beside the eigen-item's.

    Parameters
    ----------
    fit : SECFit
    side : {"rows", "columns"}, optional
        By default the columns (questions), if they were fitted.
    groups : one label per item of that side, optional
        Known classes, to colour by.

    Attributes
    ----------
    k, lam, gamma
        Traits with the meaning that they have in `fit_sec`. Setting one fits before it returns,
        and `update` sets several at once. Setting `lam` puts `k` back to None.
    fit : SECFit
        The fit on screen.
    side : {"rows", "columns"}
    cutoff : float or None
        The weakest edge shown, as a share of the largest weight. With None, each node has the
        edge from its own eigen-item, and the few strongest others are added.
    focus : label or None
        The eigen-item whose `members` are listed. Any other item stands for its eigen-item.
    hovering : int or None
        The position of the highlighted node.
    busy, error : bool, str
        Whether a fit is running, and why the last change was refused.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> view = rs.SECGraph(rs.fit_sec(rs.datasets.make_gradebook()[0], k=5))
    >>> view.k = 3
    >>> sum(is_eigen for _, is_eigen in view.graph.nodes(data="is_eigen"))
    3
    """

    _esm = module("sec_picture.js", "sec_members.js", "sec_graph.js")

    k, lam, gamma = Control(), Control(), Control()
    side, cutoff, focus = Control(), Control(), Control()
    fit = Outcome()

    _state: SECState

    def __init__(self, fit: SECFit, *, side: str | None = None, groups: Any = None) -> None:
        if not isinstance(fit, SECFit):
            raise TypeError(
                f"SECGraph shows what fit_sec returns, not {type(fit).__name__}. To start from "
                "the answers, use explore_sec."
            )
        intercepts = fit.solution.intercepts is not None
        session = SECSession(fit.responses, sides=fit.sides, intercepts=intercepts, tol=fit.tol)
        self._lam_range, self._answers = session.lam_range(), fit.responses.to_sparse()
        super().__init__(SECState.opening(session, fit, side, groups))

    @property
    def graph(self) -> networkx.DiGraph:
        """`fit.graph(side)`, with every edge. Nodes also have their `x`, `y` and `color`."""
        state = self._state
        graph = state.fit.graph(state.side)
        nodes = graph.nodes.values(), state.scene.positions.tolist(), state.scene.colors
        for node, (x, y), color in zip(*nodes, strict=True):
            node.update(x=x, y=y, color=color)
        return graph

    @property
    def members(self) -> pd.DataFrame:
        """The other items of the `focus`'s cluster, from the largest `weight` down.

        `agreement` is the share of equal answers, among those that both items have.
        """
        state = self._state
        members = state.member_positions
        weight, agreement = state.fit.assignment(state.axis)[1][members], self._agreement(state)
        return pd.DataFrame({"weight": weight, "agreement": agreement}, state.names[members])

    def to_graphml(self, path: str | PathLike[str] | IO[bytes]) -> None:
        """Write `graph` for Gephi, Cytoscape or `networkx.read_graphml`."""
        networkx.write_graphml(self.graph, path)

    def figure(self) -> Figure:
        figure = Figure(figsize=(9, 6.5), layout="constrained")
        draw_scene(self._state.scene, figure.subplots())
        return figure

    def __repr__(self) -> str:
        scene = self._state.scene
        return f"SECGraph: {_headline(scene)}"

    def _changed(self, changes: dict[str, Any], budget: WatchedBudget) -> SECState:
        return self._state.changed(changes)

    def _receive(self, _: Any, message: dict[str, Any], buffers: Any) -> None:
        if message["type"] != "export":
            super()._receive(_, message, buffers)
            return
        file = io.BytesIO()
        try:
            self.to_graphml(file)
        except ValueError as error:
            self._show_error(error, [])
        else:
            self.send({"type": "file", "token": message["token"]}, [file.getvalue()])

    def _draw(self, state: SECState) -> dict[str, Any]:
        scene, fit, (low, high) = state.scene, state.fit, self._lam_range
        fills, shades = np.unique(scene.colors, return_inverse=True)
        count, unassigned = int(scene.is_eigen.sum()), int((scene.leaders < 0).sum())
        gap = f"gap ≤ {fit.tol:g}" if fit.converged else f"not converged, gap {fit.gap:.2g}"
        facts = [f"objective {fit.objective:.6g}", gap + (" for these" if fit.k else "")]
        if state.k is None and 2 * count > len(shades):
            facts.append("move k for a short list")
        legend = scene.legend if len(scene.legend) <= MAX_LEGEND else {}
        return {
            # The controls.
            "side": scene.side,
            "has_both_sides": fit.sides == "both",
            "k": None if state.k is None else np.asarray(state.k).tolist(),
            "count": count,
            "largest_k": min(state.session.largest_k, MAX_SLIDER_K),
            "lam": fit.lam,
            "lam_range": [min(low, fit.lam or low), max(high, fit.lam)],
            "gamma": fit.gamma,
            "largest_gamma": max(state.session.gamma_range()[1], fit.gamma),
            "cutoff": state.cutoff,
            # The picture.
            "xy": packed(scene.positions, "float32"),
            "sizes": [CIRCLE_DIAMETER, BOX_SIDE],
            "leaders": packed(scene.leaders, "int32"),
            "shades": packed(shades, "int32"),
            "fills": [(fill, text_color(fill)) for fill in fills.tolist()],
            "names": [shortened(n) for n in scene.names] if len(shades) <= MAX_LABELLED else [],
            "edges": packed(scene.edges, "int32"),
            "widths": packed(scene.widths, "float32"),
            "is_main": packed(scene.is_main, "int8"),
            "legend": [(shortened(name), color) for name, color in legend.items()],
            "cluster": None if state.focused is None else self._cluster(state),
            # The status line.
            "headline": _headline(scene),
            "detail": " · ".join(["", *[f"{unassigned:,} unassigned"] * bool(unassigned), *facts]),
        }

    def _cluster(self, state: SECState) -> dict[str, Any]:
        """The answers of the eigen-item and its members, ordered by the eigen-item's own."""
        members = state.member_positions
        items = np.array([state.focused, *members[:MAX_MEMBERS]])
        answers = self._answers_of(state, items)
        own, total = answers[[0]].toarray()[0], answers.sum(axis=0)
        order = np.lexsort((-total, -own, own == 0))
        order = order[np.isin(order, answers.indices)]
        shown = order[np.linspace(0, len(order) - 1, min(len(order), MAX_ANSWERS)).astype(int)]
        agreement = self._agreement(state)[:MAX_MEMBERS]
        return {
            "items": items.tolist(),
            "size": len(members),
            "names": [shortened(state.scene.names[item]) for item in items],
            "agreement": ["", *("–" if np.isnan(share) else f"{share:.0%}" for share in agreement)],
            "answers": packed(answers[:, shown].toarray(), "int8"),
            "of": len(order),
        }

    def _answers_of(self, state: SECState, items: Any) -> Any:
        return self._answers[:, items].T.tocsr() if state.axis else self._answers[items]

    def _agreement(self, state: SECState) -> np.ndarray:
        if state.focused is None:
            return np.zeros(0)
        own = self._answers_of(state, [state.focused]).toarray()[0]
        theirs = self._answers_of(state, state.member_positions)
        shared = abs(theirs) @ abs(own)
        return (1 + theirs @ own / np.where(shared, shared, np.nan)) / 2

    def _describe(self, hovering: Any) -> dict[str, Any]:
        state = self._state
        scene, node = state.scene, checked_position(hovering, len(state.scene.names))
        leader, answers = scene.leaders[node], self._answers_of(state, [node]).data
        if leader == node:
            role = f"stands for {counted(int((scene.leaders == node).sum()) - 1, 'other')}"
        elif leader < 0:
            role = "explained by no eigen-item"
        else:
            weight = state.fit.assignment(state.axis)[1][node]
            role = f"explained by {shortened(scene.names[leader])}, weight {weight:.3g}"
        lines = [role, f"{(answers > 0).sum():,} right of {len(answers):,}"]
        hint = "Click to list the cluster" if leader >= 0 else None
        return {"node": node, "name": shortened(scene.names[node]), "lines": lines, "hint": hint}


def explore_sec(
    Y: Any, *, side: str | None = None, groups: Any = None, **fit_sec_arguments: Any
) -> SECGraph:
    """Cluster questions or learners behind sliders. Opens on what `fit_sec` returns.

    Cross-validation keeps most items as eigen-items, so pass `k` for a readable first picture.
    See `SECGraph` for `side`, `groups` and the traits.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> rs.explore_sec(rs.datasets.make_gradebook()[0], k=5)
    SECGraph: 5 eigen-columns of 143
    """
    request = {name: fit_sec_arguments.pop(name, None) for name in ("lam", "gamma", "k")}
    session = SECSession(Y, **fit_sec_arguments)
    view = SECGraph(session.fit(**request), side=side, groups=groups)
    # Later fits share this session's folds and warm starts, and a γ that was asked for.
    view._state = replace(view._state, session=session, fixed_gamma=request["gamma"])
    return view


def _headline(scene: SECScene) -> str:
    eigen_items = counted(int(scene.is_eigen.sum()), f"eigen-{scene.side.removesuffix('s')}")
    return f"{eigen_items} of {len(scene.names):,}"
