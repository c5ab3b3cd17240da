"""What the browser is sent of a `LambdaState`: its pictures as arrays, and its words."""

from typing import Any

import numpy as np

from ..arrays import Ints
from ..plots.palette import PALETTE
from ..plots.points_scene import largest_first
from ..selection.extremes import is_large
from ..wording import counted, figure
from .items import MAX_LISTED, Cards, checked_position, headline, shortened
from .lambda_state import LambdaState
from .wire import packed

_ROOM_FOR_BANNED = 20  # In the list, beyond the representatives.


def stage_of(state: LambdaState) -> dict[str, Any]:
    layout, groups = state.scene.layout, state.groups
    axes = [f"{name} {way}" for name, way in zip(layout.axis_names, ("across", "up"), strict=False)]
    return {
        "xy": packed(layout.xy, "float64"),
        "first_row": layout.first_row,
        "caption": layout.caption or shortened(", ".join(axes)),
        "radii": packed(state.scene.target_radii, "float32"),
        "is_movable": state.is_movable,
        "palette": PALETTE,
        "groups": groups and packed(groups.codes, "int32"),
    }


def frame_of(state: LambdaState, cards: Cards) -> dict[str, Any]:
    scene, problem = state.shown_scene, state.session.problem
    axis = state.axis.including(state.lam)
    has_marks = state.theory and state.theorems_apply
    pictured = scene.rows.tolist() if cards.images and scene.has_thumbnails else []
    leaders = scene.rows[largest_first(state.selection, MAX_LISTED)].tolist()
    names, served = [cards.name(row) for row in leaders], int(scene.sizes.sum())
    return {
        # The heading.
        **headline(len(scene.rows), served, cards.row_noun, cards.target_noun, names),
        "detail": _detail(state),
        "key": _key(state, cards),
        # The slider.
        "lam": state.lam,
        "k": state.k,
        "range": axis[:2],
        "marks": [mark._asdict() for mark in axis.marks] if has_marks else [],
        "note": _slider_note(state),
        "n_rows": problem.n_rows,
        "strip": state.strip.serial,
        # The picture.
        "rows": packed(scene.rows, "int32"),
        "hues": packed(scene.hues, "int8"),
        "labels": packed(scene.labels, "int32"),
        "keep": packed(np.flatnonzero(problem.kept), "int32"),
        "ban": packed(_banned(state), "int32"),
        "color_by": state.color_by,
        "radii": [scene.point_radius, scene.representative_radius],
        "names": [shortened(name) for name in scene.names],
        "has_spokes": scene.has_spokes,
        "outlines": None if scene.outlines is None else packed(scene.outlines, "float64"),
        "thumbnails": [cards.card(row)["image"] for row in pictured],
        "aspect": cards.images and cards.images.aspect,
        "roster": _roster(state, cards),
    }


def tip_of(state: LambdaState, cards: Cards, hovering: Any) -> dict[str, Any]:
    scene, problem = state.scene, state.session.problem
    point = checked_position(hovering, len(scene.layout.xy))
    row, lines = point - scene.layout.first_row, []
    card = cards.card(row) if row >= 0 else {"name": cards.target_name(point)}
    own = np.flatnonzero(scene.rows == row)
    if len(own):
        lines.append(f"stands for {cards.target_noun.counted(int(scene.sizes[own[0]]))}")
    tip: dict[str, Any] = card | {"node": point, "lines": lines}
    if point < len(scene.labels):
        label, cost = scene.labels[point], state.selection.dissimilarities[point]
        if label < 0:
            lines.append(f"an outlier, at a cost of {_in_unit(state, cost)}")
        elif scene.rows[label] != row:
            leader = cards.card(int(scene.rows[label]))
            lines.append(f"represented by {leader['name']} at {_in_unit(state, cost)}")
            tip["beside"] = leader.get("image")
        if state.groups:
            lines.append(f"group {shortened(state.groups.names[state.groups.codes[point]])}")
    if row >= 0 and problem.incomplete[row]:
        tip["hint"] = "Passed over for its blanks: click to keep"
    elif row >= 0 and (problem.kept[row] or problem.banned[row]):
        tip["hint"] = f"{'Kept' if problem.kept[row] else 'Banned'}: click to undo"
    elif row >= 0:
        tip["hint"] = "Click to ban" if len(own) else "Click to keep"
    return tip


def _detail(state: LambdaState) -> str:
    selection = state.selection
    verdict = f"a draft, {selection.verdict}" if state.job else selection.verdict
    asked = f"For exactly {state.k:,}" if state.k else f"At λ = {state.lam:.4g}"
    facts = [f"{asked}, this choice is {verdict}"]
    served = (selection.labels >= 0) & (selection.weights > 0)
    if served.any():
        mean = np.average(selection.dissimilarities[served], weights=selection.weights[served])
        facts.append(f"on average {_in_unit(state, mean)} from a representative")
    if outliers := np.count_nonzero(selection.labels < 0):
        facts.append(counted(int(outliers), "outlier"))
    if state.theory:
        facts.append(f"objective {selection.objective:.6g}")
    if selection.is_fractional:
        facts.append("Z is fractional" if state.theory else "some have several representatives")
    return " · ".join(facts)


def _in_unit(state: LambdaState, dissimilarity: float) -> str:
    return f"{figure(dissimilarity)} {state.selection.source.unit}".strip()


def _banned(state: LambdaState) -> Ints:
    """The rows that the user banned."""
    problem = state.session.problem
    return np.flatnonzero(problem.banned & ~problem.incomplete)


def _key(state: LambdaState, cards: Cards) -> list[tuple[str, str]]:
    whose = "group" if state.color_by == "groups" else "representative"
    key = [("◉", "representative"), ("•", f"{cards.target_noun.one}, in the colour of its {whose}")]
    key += [("◎", "kept: always chosen"), ("✕", "banned: never chosen")]
    if not state.selection.source.same_items:
        key.append(("▫", "candidate not chosen"))
    if state.scene.weights is not None:
        key.append(("", "larger: more weight"))
    if np.isfinite(state.session.problem.outlier_costs).any():
        key.append(("×", "outlier"))
    if state.scene.outlines is not None:
        key.append(("◯", f"within {_in_unit(state, state.selection.radius or 0.0)}"))
    if state.groups and state.color_by == "groups":
        key += [(color, shortened(name)) for name, color in state.groups.legend.items()]
    return key


def _slider_note(state: LambdaState) -> str:
    if state.theory and is_large(state.session.problem):
        return "At this size the thresholds are left out, and the counts fill in as you move."
    if state.theory and not state.theorems_apply:
        return "No thresholds: the theorems do not cover kept or banned items, or other options."
    return (
        "Drag right to raise the price λ and get fewer. The curve is how many are chosen; "
        "in a shaded band the choice stays the same."
    )


def _roster(state: LambdaState, cards: Cards) -> dict[str, Any]:
    """The representatives and the banned rows, or else the rows that the reader looks for."""
    scene = state.shown_scene
    if state.find.strip():
        rows = cards.matching(state.find)
        title, count = f"{len(rows):,} found for “{shortened(state.find.strip())}”", len(rows)
    else:
        shown = largest_first(state.selection, MAX_LISTED)
        # Sentences and frames are read in their own order.
        shown = np.sort(shown) if cards.images or cards.texts else shown
        banned = _banned(state)
        rows, count = [*scene.rows[shown].tolist(), *banned.tolist()], len(scene.rows) + len(banned)
        title = "Each, and how many it stands for"
    rows = rows[: MAX_LISTED + _ROOM_FOR_BANNED]
    rest = f"and {count - len(rows):,} more: find them by name" if count > len(rows) else ""
    return {"title": title, "items": [_entry(state, cards, row) for row in rows], "rest": rest}


def _entry(state: LambdaState, cards: Cards, row: int) -> dict[str, Any]:
    scene, problem = state.shown_scene, state.session.problem
    is_kept, is_banned = (
        bool(problem.kept[row]),
        bool(problem.banned[row] > problem.incomplete[row]),
    )
    notes = ["kept"] * is_kept + ["banned"] * is_banned
    cluster, size, color = int(scene.rows.searchsorted(row)), "", "transparent"
    if cluster < len(scene.rows) and scene.rows[cluster] == row:
        size, color = f"{scene.sizes[cluster]:,}", PALETTE[scene.hues[cluster]]
        if np.ptp(problem.weights):
            share = problem.weights[scene.labels == cluster].sum() / problem.weights.sum()
            notes.append(
                f"{share:.0%} of the weight" if share >= 0.01 else "under 1% of the weight"
            )
    elif problem.source.same_items and scene.labels[row] >= 0 and not cards.images:
        notes.append(f"represented by {cards.name(int(scene.rows[scene.labels[row]]))}")
    return cards.card(row) | {
        "node": scene.layout.first_row + row,
        "color": color,
        "size": size,
        "note": ", ".join(notes),
        "buttons": [("keep", is_kept), ("ban", is_banned)],
    }
