"""The live graph of SEC clusters."""

from dataclasses import replace
from typing import Any

import networkx
import numpy as np
import pandas as pd
from ipywidgets import (
    HTML,
    Checkbox,
    DOMWidget,
    IntSlider,
    ToggleButtons,
)
from matplotlib.figure import Figure

from ..plots.sec_graph import draw_scene
from ..sec import SECFit, SECSession, open_session
from ..wording import counted
from .canvas import Canvas
from .controls import Controls, bar
from .export import File, write_csv
from .live import Control, Live, Outcome
from .sec_frame import frame_of, stage_of, tip_of
from .sec_state import SECState
from .still import Picture
from .wire import module

MAX_SLIDER_K = 40
_LAM_STOPS, _GAMMA_STEP = 250, 0.1
_THEORY = (
    "A higher λ leaves fewer circles, and a higher γ fewer weights. Lines hides the weak ones."
)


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
    theory : bool
        Whether to show the sliders for λ, γ and the edges, and the objective.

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
        The eigen-item whose `members` are listed. Any other item stands for its eigen-item,
        or if it has none, for the other items that have none.
    theory : bool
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

    _script = module("cluster_picture.js", "sec_picture.js", "sec_answers.js", "sec_graph.js")

    _first_seconds = 0.1  # A fit begins with no edges, which would flicker.

    k, lam, gamma = Control(), Control(), Control()
    side, cutoff, focus, theory = Control(), Control(), Control(), Control()
    fit = Outcome()

    _state: SECState

    def __init__(
        self, fit: SECFit, *, side: str | None = None, groups: Any = None, theory: bool = False
    ) -> None:
        if not isinstance(fit, SECFit):
            raise TypeError(
                f"SECGraph shows what fit_sec returns, not {type(fit).__name__}. To start from "
                "the answers, use explore_sec."
            )
        self._stages: dict[str, dict[str, Any]] = {}
        self._tested: tuple[SECFit, str] | None = None  # What the held-out sentence is about.
        super().__init__(SECState.opening(SECSession.of(fit), fit, side, groups, theory))

    @property
    def graph(self) -> networkx.DiGraph:
        """`fit.graph(side)`, with every edge. Nodes also have `x`, `y`, `color` and any `group`."""
        state = self._state
        graph, scene = state.fit.graph(state.side), state.scene
        for at, node in enumerate(graph.nodes.values()):
            x, y = scene.positions[at].tolist()
            node.update(x=x, y=y, color=scene.colors[at])
            if scene.groups:
                node["group"] = scene.groups[at]
        return graph

    @property
    def members(self) -> pd.DataFrame:
        """The other items of the `focus`'s cluster, from the largest `weight` down.

        `agreement` is the share of equal answers, among those that both items have.
        """
        state = self._state
        members = state.member_positions
        weight = state.fit.assignment(state.axis)[1][members]
        return pd.DataFrame({"weight": weight, "agreement": state.agreement}, state.names[members])

    def to_graphml(self, path: File) -> None:
        """Write `graph` for Gephi, Cytoscape or `networkx.read_graphml`."""
        networkx.write_graphml(self.graph, path)

    def to_csv(self, path: File) -> None:
        """Write each item's cluster, as Save table does."""
        state = self._state
        table = state.fit.to_frame(state.side)
        table.insert(0, state.noun.one, list(table.index))
        write_csv(table.assign(group=state.scene.groups) if state.scene.groups else table, path)

    def figure(self) -> Figure:
        figure = Picture(9, 6.5)
        draw_scene(self._state.scene, figure.subplots())
        return figure

    def __repr__(self) -> str:
        scene = self._state.scene
        eigen_items = counted(int(scene.is_eigen.sum()), f"eigen-{scene.side.removesuffix('s')}")
        return f"SECGraph: {eigen_items} of {len(scene.names):,}"

    def _arrange(self, controls: Controls, canvas: Canvas) -> list[DOMWidget]:
        side = ToggleButtons(
            options=[("Questions", "columns"), ("Learners", "rows")],
            tooltips=["Cluster the columns", "Cluster the rows"],
        )
        controls.only_if(lambda state: state.fit.sides == "both", side)
        controls.bind(side, lambda state: state.side, lambda value: {"side": value})
        counts = [self._count_slider(controls, axis) for axis in self._state.session.model.axes]
        theory, folded = controls.theory(*self._penalties(controls))
        return [
            bar(side, *counts, theory, self._stop_button(controls)),
            folded,
            canvas,
            bar(
                self._save_button("Save picture", "clusters.png", self._write_png),
                self._save_button("Save table", "clusters.csv", self.to_csv),
                self._save_button("Save GraphML", "clusters.graphml", self.to_graphml),
            ),
        ]

    def _count_slider(self, controls: Controls, axis: int) -> DOMWidget:
        least, most = self._state.session.k_range(axis)
        most = min(most, max(MAX_SLIDER_K, least))
        slider = IntSlider(least, min=least, max=most, description="How many")
        controls.bind(
            slider,
            lambda state: min(max(state.with_count()[axis], least), most),
            lambda count: {"k": self._state.with_count(count, axis)},
        )
        # Beyond its end, the slider's number would not be the number of circles.
        controls.follow(slider, "readout", lambda state: state.with_count()[axis] <= most)
        return controls.only_if(lambda state: state.axis == axis, slider)

    def _penalties(self, controls: Controls) -> list[DOMWidget]:
        session = self._state.session
        lams = _stops(np.geomspace(*session.lam_range(), _LAM_STOPS))
        gammas = _stops(np.arange(0, session.gamma_range()[1] + _GAMMA_STEP, _GAMMA_STEP))
        cutoffs = {"main": None} | {f"≥ {share}%": share / 100 for share in range(0, 101, 2)}
        by_lam = Checkbox(description="Let λ decide how many", indent=False)
        lam = controls.slider("lam", lams, description="λ", tooltip="lambda: fewer circles")
        gamma = controls.slider("gamma", gammas, description="γ", tooltip="gamma: fewer lines")
        cutoff = controls.slider(
            "cutoff", cutoffs, description="Lines", tooltip="The weakest shown"
        )
        # Given k, the fit's λ has another task. A step from it would bring many more circles.
        controls.follow(lam, "disabled", lambda state: state.k is not None)
        controls.bind(
            by_lam,
            lambda state: state.k is None,
            lambda on: {"lam_for": self._state.count} if on else {"k": self._state.with_count()},
        )
        return [by_lam, lam, gamma, cutoff, HTML(_THEORY)]

    def _draw(self, state: SECState) -> dict[str, Any]:
        if state.side not in self._stages:
            self._stages[state.side] = stage_of(state.scene)
        stage = self._stages[state.side]
        drawn = {"stage": stage, "frame": frame_of(state, stage["tags"])}
        if (state.fit, state.side) != self._tested:
            self._tested = None
            drawn["remark"] = {"words": "Testing on held-out answers…" if state.k else ""}
        return drawn

    def _has_idle_work(self) -> bool:
        return self._state.k is not None and self._tested is None

    def _do_idle_work(self, seconds: float) -> None:
        """Whether the chosen items predict anything takes longer to tell than to choose them."""
        state = self._state
        self._tested = state.fit, state.side
        sentence = str(state.fit.held_out(state.side))
        words = sentence.replace(f"the eigen-{state.side}", f"these {state.noun.many}")
        self._canvas.remark = {"words": words}

    def _describe(self, hovering: Any) -> dict[str, Any]:
        return tip_of(self._state, hovering)


def _stops(values: np.ndarray) -> dict[str, Any]:
    return {label: float(label) for label in map("{:.3g}".format, values)}


def explore_sec(
    Y: Any,
    *,
    side: str | None = None,
    groups: Any = None,
    theory: bool = False,
    **fit_sec_arguments: Any,
) -> SECGraph:
    """Cluster questions or learners behind sliders. Opens on what `fit_sec` returns.

    Cross-validation keeps most items as eigen-items, so pass `k` for a readable first picture.
    See `SECGraph` for `side`, `groups`, `theory` and the traits.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> rs.explore_sec(rs.datasets.make_gradebook()[0], k=5)
    SECGraph: 5 eigen-columns of 143
    """
    session, request = open_session(Y, **fit_sec_arguments)
    view = SECGraph(session.fit(**request), side=side, groups=groups, theory=theory)
    # Later fits share this session's time limit and warm starts, and a γ that was asked for.
    view._state = view._settled = replace(
        view._state, session=session, fixed_gamma=request["gamma"]
    )
    return view
