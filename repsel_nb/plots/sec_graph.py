"""An SEC scene drawn with matplotlib, after Figures 1 and 2 of Lan, Studer and Baraniuk."""

import math
import textwrap
import unicodedata
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.patches import Patch

from ..sec import SECFit
from .groups import AS_TYPED, MAX_LEGEND
from .names import MAX_TAG_LETTERS, distinct, drawable, tags
from .palette import LINE, text_color
from .sec_scene import BOX_SIDE, CIRCLE_DIAMETER, SECScene, sec_scene

_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * BOX_SIDE / 2
_BOX_ROOM = 0.95 * BOX_SIDE
_SMALLEST_FONT, _LARGEST_FONT, _KEY_FONT = 3.5, 12, 6
_LETTER_WIDTH = 0.64  # Of the font size, for a digit in the default font.
_KEY_LETTER_WIDTH = 0.56  # The same for running text.
_LINE_HEIGHT = 1.35
_KEY_SHARE = 0.5  # The most of the width that the key may take.
_FEWEST_KEY_LETTERS = 10
_MAX_ENLARGED = 40
_MAX_TITLES, _TITLE_LETTERS = 12, 28


class _Key(NamedTuple):
    columns: int
    letters: int  # of each name
    share: float  # of the width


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
    # Letters that cannot be drawn are replaced first, so that what is drawn still differs.
    names, families = drawable(scene.names)
    if key := _reserve_key(scene, names, ax):
        # The key needs the full height of the Axes, which must therefore keep their shape.
        across, up = _size_in_points(ax)
        right = left + max((right - left) / (1 - key.share), (top - bottom) * across / up)
        bottom = top - (right - left) * up / across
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
    diameter = max(CIRCLE_DIAMETER, 7 / unit if eigen.sum() <= _MAX_ENLARGED else 0)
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
    _label_nodes(scene, names, families, ax, unit, key)
    if 0 < len(scene.legend) <= MAX_LEGEND:
        handles = [Patch(color=color) for color in scene.legend.values()]
        legend = ax.legend(
            handles, ["-"] * len(handles), loc="upper left", bbox_to_anchor=(1, 1), frameon=False
        )
        # Named afterwards, since `legend` treats a leading underscore as a wish to be hidden.
        names, families = drawable(list(scene.legend))
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=name, family=families, **AS_TYPED)
    return ax


def _size_in_points(ax: Axes) -> np.ndarray:
    return (
        np.multiply(ax.get_position(original=True).size, ax.figure.bbox.size) * 72 / ax.figure.dpi
    )


def _reserve_key(scene: SECScene, names: list[str], ax: Axes) -> _Key | None:
    """Room on the right for a list of tags and names, unless the nodes can hold their names."""
    width, height = _size_in_points(ax)
    left, right, bottom, top = scene.bounds
    unit = min(width / (right - left), height / (top - bottom))
    if _fit_in_nodes(names, unit):
        return None
    length = int(height / (_KEY_FONT * _LINE_HEIGHT))
    columns = math.ceil(len(names) / max(length, 1))
    letter = _KEY_FONT * (1 if any(map(_is_wide, names)) else _KEY_LETTER_WIDTH)
    letters = int(_KEY_SHARE * width / columns / letter) - MAX_TAG_LETTERS - 2
    if letters < _FEWEST_KEY_LETTERS or not length:
        return None
    letters = min(letters, max(map(len, names)))
    return _Key(columns, letters, columns * (letters + MAX_TAG_LETTERS + 2) * letter / width)


def _label_nodes(
    scene: SECScene, names: list[str], families: list[str], ax: Axes, unit: float, key: _Key | None
) -> None:
    """Write each name inside its node, or else its tag, which the key explains."""
    style: dict[str, Any] = {"family": families, "zorder": 4, **AS_TYPED}
    is_written = key is None and _fit_in_nodes(names, unit)
    labels = names if is_written else tags(names)
    for label, (x, y), color in zip(labels, scene.positions, scene.colors, strict=True):
        if fitted := _fitted(label, unit * _BOX_ROOM):
            text = ax.text(x, y, fitted[0], size=fitted[1], color=text_color(color), **style)
            text.set(ha="center", va="center", linespacing=1)
    if not is_written and scene.is_eigen.sum() <= _MAX_TITLES:
        titles = distinct(names, _TITLE_LETTERS)
        for node in np.flatnonzero(scene.is_eigen):
            top = scene.positions[scene.leaders == node, 1].max() + CIRCLE_DIAMETER / 2
            text = ax.text(scene.positions[node, 0], top, titles[node], size=7, **style)
            text.set(ha="center", va="bottom", weight="bold", in_layout=False)
    if key:
        lines = [
            f"{tag}  {name}" for tag, name in zip(labels, distinct(names, key.letters), strict=True)
        ]
        length = math.ceil(len(lines) / key.columns)
        for column in range(key.columns):
            x = 1 - key.share * (1 - column / key.columns)
            words = "\n".join(lines[column * length : (column + 1) * length])
            text = ax.text(x, 1, words, transform=ax.transAxes, size=_KEY_FONT, **style)
            text.set(va="top", linespacing=1.1, in_layout=False)


def _fit_in_nodes(names: list[str], unit: float) -> bool:
    return len(set(names)) == len(names) and all(_fitted(n, unit * _BOX_ROOM) for n in names)


def _is_wide(name: str) -> bool:
    """Chinese and Japanese characters are square."""
    return any(unicodedata.east_asian_width(letter) == "W" for letter in name)


def _fitted(name: str, room: float) -> tuple[str, float] | None:
    """A name's lines and their font size in a square of `room` points, with no word split."""
    for size in np.arange(_LARGEST_FONT, _SMALLEST_FONT - 0.25, -0.5).tolist():
        letters = int(room / size / (1 if _is_wide(name) else _LETTER_WIDTH))
        if letters >= 3 and len(name) <= letters * room / size:
            lines = textwrap.wrap(name, letters, break_long_words=False) or [""]
            if max(map(len, lines)) <= letters and len(lines) * size <= room:
                return "\n".join(lines), size
    return None
