"""What the browser is sent of an `SECState`: its graph as arrays, and its words."""

from typing import Any

import numpy as np

from ..plots.groups import MAX_LEGEND
from ..plots.names import distinct, tags
from ..plots.palette import text_color
from ..plots.sec_scene import BOX_SIDE, CIRCLE_DIAMETER, SECScene
from .items import MAX_LISTED, checked_position, headline, shortened
from .sec_state import SECState
from .wire import packed

# The table of answers is cut to these many lines, and then to these many cells.
MAX_MEMBERS, MAX_CELLS = 200, 12_000
MAX_ANSWERS = 300
_TITLE_LETTERS, _TABLE_LETTERS, _COLUMN_LETTERS, _LIST_LETTERS = 26, 26, 18, 80


def stage_of(scene: SECScene) -> dict[str, Any]:
    """What stays the same for one side."""
    names = [shortened(name) for name in scene.names]
    return {
        "side": scene.side,
        "names": names,
        "tags": tags(names),
        "titles": distinct(names, _TITLE_LETTERS),
        "sizes": [CIRCLE_DIAMETER, BOX_SIDE],
    }


def frame_of(state: SECState, node_tags: list[str]) -> dict[str, Any]:
    scene, noun = state.scene, state.noun
    heads, labels = state.fit.eigen_weights(state.axis)[0], state.fit.assignment(state.axis)[0]
    fills, shades = np.unique(scene.colors, return_inverse=True)
    sizes = np.bincount(labels[labels >= 0], minlength=len(heads))
    largest = heads[np.argsort(-sizes, kind="stable")[:MAX_LISTED]].tolist()
    names = [shortened(scene.names[node]) for node in largest]
    return {
        **headline(len(heads), int(sizes.sum()), noun, noun, names),
        "detail": _detail(state),
        "key": _key(state),
        "xy": packed(scene.positions, "float32"),
        "heads": packed(heads, "int32"),
        "labels": packed(labels, "int32"),
        "shades": packed(shades, "int32"),
        "fills": [(fill, text_color(fill)) for fill in fills.tolist()],
        "edges": packed(scene.edges, "int32"),
        "widths": packed(scene.widths, "float32"),
        "is_main": packed(scene.is_main, "int8"),
        "roster": _roster(state, largest, len(heads)),
        "focused_cluster": None if state.focused is None else int(labels[state.focused]),
        "answers": None if state.focused is None else _answers(state, node_tags),
    }


def tip_of(state: SECState, hovering: Any) -> dict[str, Any]:
    scene, node = state.scene, checked_position(hovering, len(state.scene.names))
    leader, answers = scene.leaders[node], state.answers_of([node]).data
    if leader == node:
        size = state.noun.counted(int((scene.leaders == node).sum()))
        role = f"stands for {size}, itself included"
    elif leader < 0:
        role = "in no cluster"
    else:
        role = f"represented by {shortened(scene.names[leader])}"
        role += f", weight {state.fit.assignment(state.axis)[1][node]:.3g}" * state.theory
    lines = [role, f"{(answers > 0).sum():,} right of {len(answers):,}"]
    lines += [f"group {shortened(scene.groups[node])}"] if scene.groups else []
    name = shortened(scene.names[node])
    return {"node": node, "name": name, "lines": lines, "hint": "Click for the answers"}


def _detail(state: SECState) -> str:
    fit, scene, facts = state.fit, state.scene, []
    if unassigned := int((scene.leaders < 0).sum()):
        facts.append(f"{state.noun.counted(unassigned)} in no cluster")
    if state.k is None and 2 * scene.is_eigen.sum() > len(scene.names):
        facts.append("Move “How many” for a short list")
    if state.job:
        facts.append("A draft")
    if state.theory or not fit.converged:
        gap = f"gap ≤ {fit.tol:g}" if fit.converged else f"not converged, gap {fit.gap:.2g}"
        facts.append(f"λ = {fit.lam:.4g}, γ = {fit.gamma:.3g}")
        facts.append(f"objective {fit.objective:.6g}, {gap}{' for these' if fit.k else ''}")
    return " · ".join(facts)


def _key(state: SECState) -> list[tuple[str, str]]:
    legend, one = state.scene.legend, state.noun.one
    key = [
        ("●", f"{one} that stands for its cluster{' (eigen-item)' * state.theory}"),
        ("■", f"{one} answered like it" if state.axis else f"{one} who answers like it"),
        ("━", "thicker: it predicts that one more"),
    ]
    if len(legend) <= MAX_LEGEND:
        key += [(color, shortened(name)) for name, color in legend.items()]
    return key


def _roster(state: SECState, largest: list[int], count: int) -> dict[str, Any]:
    scene = state.scene
    names = distinct([shortened(scene.names[node]) for node in largest], _LIST_LETTERS)
    clusters = [(node, name, scene.colors[node]) for node, name in zip(largest, names, strict=True)]
    if (scene.leaders < 0).any():
        first = int(np.argmax(scene.leaders < 0))
        clusters.append(
            (first, "In no cluster", "transparent" if scene.groups else scene.colors[first])
        )
    shown = None if state.focused is None else scene.leaders[state.focused]
    items = [
        {
            "node": node,
            "name": name,
            "color": color,
            "size": f"{(scene.leaders == scene.leaders[node]).sum():,}",
            "buttons": [("answers", bool(scene.leaders[node] == shown))],
        }
        for node, name, color in clusters
    ]
    rest = f"and {count - len(largest):,} smaller" if count > len(largest) else ""
    return {"title": "Each, and how many it stands for", "items": items, "rest": rest}


def _answers(state: SECState, node_tags: list[str]) -> dict[str, Any]:
    """Those of the focused item and its members. If some must go, its own blanks go first."""
    scene, members, others = state.scene, state.member_positions, state.noun_of(1 - state.axis)
    nodes: list[Any] = [state.focused, *members[:MAX_MEMBERS].tolist()]
    answers = state.answers_of(nodes)
    is_own, answered = answers[[0]].toarray()[0] != 0, np.unique(answers.indices)
    room = min(MAX_ANSWERS, MAX_CELLS // len(nodes))
    shown = np.sort(answered[np.argsort(~is_own[answered], kind="stable")[:room]])
    names = distinct([shortened(scene.names[node]) for node in nodes], _TABLE_LETTERS)
    columns = [shortened(name) for name in state.fit.responses.names(1 - state.axis)[shown]]
    size = state.noun.counted(len(members) + 1)
    title = f"{names[0]} stands for {size}" if scene.is_eigen[nodes[0]] else f"{size} in no cluster"
    title += f" (the first {len(nodes)})" * (len(nodes) <= len(members))
    some = f" ({len(shown):,} of {len(answered):,})" * (len(shown) < len(answered))
    shares = state.agreement[:MAX_MEMBERS]
    return {
        "title": f"{title}. A column for each {others.one}{some}:",
        "nodes": nodes,
        # A tag that is not plain from the name is how the reader finds that box in the graph.
        "names": [
            name if node_tags[node] in name else f"{node_tags[node]} · {name}"
            for node, name in zip(nodes, names, strict=True)
        ],
        "columns": distinct(columns, _COLUMN_LETTERS),
        "agreement": ["", *("–" if np.isnan(share) else f"{share:.0%}" for share in shares)],
        "answers": packed(answers[:, shown].toarray(), "int8"),
    }
