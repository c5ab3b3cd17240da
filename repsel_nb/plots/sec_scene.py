"""The picture of one side of an SEC fit as plain arrays, for any backend to draw."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ..inputs.options import group_codes
from ..sec import SECFit
from ..sec.model import SIDES
from .palette import HueMemory, cluster_color, cluster_colors, cluster_hues
from .sec_layout import disc_radii, pack_discs, sunflower

CIRCLE_DIAMETER = 1.05
BOX_SIDE = 0.72
NOUNS = {"rows": "learner", "columns": "question"}
MAX_NODES = 50_000
MAX_CROSS_EDGES = 2_000
_MAX_MATCHED = 400  # In a larger disc no eye follows single nodes.


@dataclass(frozen=True, eq=False)
class SECScene:
    """Nodes in the order of the data, and edges from the weakest to the strongest.

    Eigen-items are circles of `CIRCLE_DIAMETER` and the others boxes of `BOX_SIDE`, in the units
    of `positions`.
    """

    side: str
    names: list[str]
    positions: np.ndarray  # (n_nodes, 2)
    is_eigen: np.ndarray  # (n_nodes,)
    leaders: np.ndarray  # (n_nodes,): the node that stands for each, or -1
    hues: np.ndarray  # (n_nodes,): the palette number of each node's cluster, or -1
    colors: list[str]  # Each node's fill: by group if there are groups, else by cluster.
    legend: dict[str, str]  # Each group's name and colour; empty without groups.
    groups: list[str]  # Each node's group; empty without groups.
    edges: np.ndarray  # (n_edges, 2): the node that explains, and the node explained
    weights: np.ndarray  # (n_edges,)
    widths: np.ndarray  # (n_edges,), in the units of `positions`
    is_main: np.ndarray  # (n_edges,): whether it joins a node to its own eigen-item

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top of a frame around every node."""
        (left, bottom), (right, top) = self.positions.min(axis=0), self.positions.max(axis=0)
        return left - 1, right + 1, bottom - 1, top + 1


def sec_scene(
    fit: SECFit,
    *,
    side: str | None = None,
    groups: Any = None,
    cutoff: float | None = None,
    previous: SECScene | None = None,
    memory: HueMemory | None = None,
) -> SECScene:
    """Lay out one side of a fit as one disc per cluster, with its eigen-item in the middle.

    Parameters
    ----------
    side : {"rows", "columns"}, optional
        By default the columns, if they were fitted.
    groups : sequence or Series, optional
        A known class for each item, to colour by. A Series is aligned by label.
    cutoff : float, optional
        Show the edges of at least this share of the largest weight. By default each node has
        the edge from its own eigen-item, and the few strongest others are added.
    previous : SECScene, optional
        A scene of the same items, whose places and colours are kept as far as possible. Without
        one, the nodes with the largest weights are nearest to their eigen-item.
    memory : HueMemory, optional
        Gives eigen-items that were drawn together before the colours that they had then.
    """
    axis = fit.axis(side)
    if fit.sides not in ("both", SIDES[axis]):
        raise ValueError(f'This fit has only {fit.sides}. Fit with sides="{side}" or "both".')
    names = fit.responses.names(axis)
    if len(names) > MAX_NODES:
        raise ValueError(
            f"The picture would have {len(names):,} nodes, and the limit is {MAX_NODES:,}. "
            "Read the clusters from to_frame()."
        )
    if previous and (previous.side != SIDES[axis] or len(previous.names) != len(names)):
        previous = None
    items, weights = fit.eigen_weights(axis)
    labels, strongest = fit.assignment(axis)
    leaders = np.append(items, -1)[labels]
    is_eigen = leaders == np.arange(len(names))

    order = np.lexsort((-strongest, ~is_eigen, labels))
    discs = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    hues = cluster_hues(labels, len(items), previous.hues if previous else None)
    hues = np.append(memory.recall(np.append(items, axis), hues) if memory else hues, -1)[labels]
    shades, classes = (hues, []) if groups is None else _read_groups(groups, fit, axis)
    palette = [*cluster_colors(shades.max() + 1), cluster_color(-1)]
    edges, edge_weights, is_main = _edges(items, weights, leaders, cutoff)
    return SECScene(
        side=SIDES[axis],
        names=[str(name) for name in names],
        positions=_positions(discs, leaders, previous),
        is_eigen=is_eigen,
        leaders=leaders,
        hues=hues,
        colors=[palette[shade] for shade in shades],
        legend={name: cluster_color(code) for code, name in enumerate(classes)},
        groups=[classes[code] for code in shades] if classes else [],
        edges=edges,
        weights=edge_weights,
        widths=0.015 + 0.13 * edge_weights / (edge_weights.max(initial=0) or 1),
        is_main=is_main,
    )


def _positions(
    discs: list[np.ndarray], leaders: np.ndarray, previous: SECScene | None
) -> np.ndarray:
    if previous and np.array_equal(leaders, previous.leaders):
        return previous.positions
    wanted = np.full((len(discs), 2), np.nan)
    if previous:
        for number, disc in enumerate(discs):
            # The middle of the old disc that most of these nodes were in.
            origin = np.bincount(previous.leaders[disc] + 1).argmax() - 1
            wanted[number] = previous.positions[origin if origin >= 0 else disc[0]]
    centres = pack_discs(disc_radii(np.array([len(disc) for disc in discs])), wanted)

    positions = np.empty((len(leaders), 2))
    offsets = sunflower(max(map(len, discs)))
    for disc, centre in zip(discs, centres, strict=True):
        positions[disc] = centre + offsets[: len(disc)]
        if previous and 2 < len(disc) <= _MAX_MATCHED:
            outer = disc[1:]
            travel = cdist(previous.positions[outer], positions[outer], "sqeuclidean")
            positions[outer] = positions[outer[linear_sum_assignment(travel)[1]]]
    return positions


def _edges(
    items: np.ndarray, weights: np.ndarray, leaders: np.ndarray, cutoff: float | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if cutoff is not None and not 0 <= cutoff <= 1:
        raise ValueError(f"cutoff is a share of the largest weight, from 0 to 1; got {cutoff}.")
    is_shown = weights > 0 if not cutoff else weights >= cutoff * weights.max(initial=1e-300)
    if cutoff is None:  # A member may have no weight from its eigen-item, and is still its member.
        is_shown |= (items[:, None] == leaders) & (leaders != np.arange(len(leaders)))
    by, explained = np.nonzero(is_shown)
    strengths, is_main = weights[by, explained], items[by] == leaders[explained]
    others = np.flatnonzero(~is_main)
    room = min(len(leaders) // 5, 200) if cutoff is None else MAX_CROSS_EDGES
    if len(others) > room:
        others = others[np.argpartition(-strengths[others], room)[:room]]
    shown = np.concatenate([np.flatnonzero(is_main), others])
    shown = shown[np.argsort(strengths[shown], kind="stable")]
    return np.c_[items[by[shown]], explained[shown]], strengths[shown], is_main[shown]


def _read_groups(groups: Any, fit: SECFit, axis: int) -> tuple[np.ndarray, list[str]]:
    """Each item's group number, and the groups' names."""
    labels = fit.responses.labels
    codes, classes = group_codes(groups, fit.responses.shape[axis], labels and labels[axis])
    return codes, [str(name) for name in classes]
