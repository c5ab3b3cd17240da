"""An SEC scene drawn with matplotlib, after Figures 1 and 2 of Lan, Studer and Baraniuk."""

from itertools import takewhile
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.patches import Patch

from ..sec import SECFit
from .groups import AS_TYPED, MAX_LEGEND
from .palette import LINE, text_color
from .sec_scene import BOX_SIDE, CIRCLE_DIAMETER, SECScene, sec_scene

_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * BOX_SIDE / 2
_SMALLEST_FONT = 3.5
_LETTER_WIDTH = 0.64  # Of the font size, for a digit in the default font.
_MAX_TAGS = 40


def draw_sec(
    fit: SECFit,
    ax: Axes,
    *,
    side: str | None = None,
    groups: Any = None,
    cutoff: float | None = None,
) -> Axes:
    """Draw eigen-items as circles, the others as boxes, and larger weights as thicker edges.

    The arguments are those of `sec_scene`. Labels are sized for the Axes as it is now; 143 nodes
    read well at 9 × 7 inches.
    """
    return draw_scene(sec_scene(fit, side=side, groups=groups, cutoff=cutoff), ax)


def draw_scene(scene: SECScene, ax: Axes) -> Axes:
    """Draw a scene on `ax`, without touching pyplot."""
    left, right, bottom, top = scene.bounds
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    ax.set_axis_off()
    ax.set_title(f"Eigen-{scene.side}: {scene.is_eigen.sum():,} of {len(scene.names):,}")
    ax.apply_aspect()
    unit = ax.bbox.width * 72 / ax.figure.dpi / (right - left)  # Points per unit of the scene.

    lines = LineCollection(
        list(scene.positions[scene.edges]),
        linewidths=np.maximum(min(unit, 40) * scene.widths, 0.1),
        colors=[(LINE, 0.9 if main else 0.25) for main in scene.is_main],
        zorder=1,
    )
    colors, eigen = np.array(scene.colors), scene.is_eigen
    boxes = PolyCollection(
        list(scene.positions[~eigen, None] + _CORNERS),
        facecolors=list(colors[~eigen]),
        linewidths=0,
        zorder=2,
    )
    # However many boxes there are, the circles stay large enough to find.
    diameter = max(CIRCLE_DIAMETER, 7 / unit if eigen.sum() <= _MAX_TAGS else 0)
    circles = EllipseCollection(
        diameter,
        diameter,
        0,
        units="xy",
        offsets=scene.positions[eigen],
        offset_transform=ax.transData,
        facecolors=list(colors[eigen]),
        edgecolors=ax.title.get_color(),
        linewidths=min(1.2, 0.06 * diameter * unit + 0.2),
        zorder=3,
    )
    for collection in (lines, boxes, circles):
        ax.add_collection(collection, autolim=False)
    _label_nodes(scene, ax, unit, diameter)
    if 0 < len(scene.legend) <= MAX_LEGEND:
        handles = [Patch(color=color) for color in scene.legend.values()]
        legend = ax.legend(
            handles, ["-"] * len(handles), loc="upper left", bbox_to_anchor=(1, 1), frameon=False
        )
        # Named afterwards, since `legend` treats a leading underscore as a wish to be hidden.
        for text, name in zip(legend.get_texts(), scene.legend, strict=True):
            text.set(text=name, **AS_TYPED)
    return ax


def _label_nodes(scene: SECScene, ax: Axes, unit: float, diameter: float) -> None:
    """Write each name inside its node. One too long goes on a tag, or is abridged."""
    has_tags = scene.is_eigen.sum() <= _MAX_TAGS
    style: dict[str, Any] = {"ha": "center", "va": "center_baseline", "zorder": 4, **AS_TYPED}
    nodes = scene.names, _abridged(scene.names), scene.positions, scene.colors, scene.is_eigen
    for name, abridged, (x, y), color, is_eigen in zip(*nodes, strict=True):
        # The room inside the node, in letters of one point.
        room = unit * (0.85 * CIRCLE_DIAMETER if is_eigen else 0.95 * BOX_SIDE) / _LETTER_WIDTH
        letters = int(room / _SMALLEST_FONT)
        if is_eigen and has_tags and max(len(name), 3) > letters:
            tag = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": color}
            text = ax.text(x, y - diameter / 2, _shortened(name, 40), **style)
            text.set(bbox=tag, zorder=5, color="black", size=7, va="top")
        elif letters >= 3:
            lines = _wrapped(name if len(name) <= 2 * letters else abridged, letters)
            size = min(room / max(len(lines[0]), 3), 12)
            text = ax.text(x, y, "\n".join(lines), size=size, color=text_color(color), **style)
            if len(lines) > 1:
                text.set(va="center", linespacing=1)


def _abridged(names: list[str]) -> list[str]:
    """The names with a long beginning or end that they all share replaced by an ellipsis."""
    if len(set(names)) == 1:
        return names
    for _ in range(2):  # Each pass reverses the names, so the second one trims their ends.
        letters = zip(min(names), max(names), strict=False)
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], letters)))
        names = [(f"…{name[shared:]}" if shared > 2 else name)[::-1] for name in names]
    return names


def _shortened(name: str, letters: int) -> str:
    """At most `letters` long. Names often differ only at one end, so the middle goes."""
    if len(name) <= letters:
        return name
    return f"{name[: letters // 2]}…{name[len(name) - (letters - 1) // 2 :]}"


def _wrapped(name: str, letters: int) -> list[str]:
    """One or two lines of at most `letters`."""
    name = _shortened(name, 2 * letters)
    half = (len(name) + 1) // 2
    return [name] if len(name) <= letters else [name[:half], name[half:]]
