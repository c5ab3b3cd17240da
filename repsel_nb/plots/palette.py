"""Colours for clusters, shared by the static and the live pictures."""

import colorsys

import numpy as np

from ..arrays import Ints

# Okabe and Ito's colour-blind-safe hues without black and yellow, which vanish on a dark and a
# light page, then four from Paul Tol's schemes.
_BASE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#aa4499", "#ccbb44", "#44aa99", "#cc6677"),
)
_GOLDEN_RATIO = (5**0.5 - 1) / 2

UNASSIGNED = "#b4b4b4"
"""The fill of an item that belongs to no cluster."""

LINE = "#808080"
"""Edges and outlines: as visible on white as on black."""


def cluster_color(number: int) -> str:
    """The `#rrggbb` colour of cluster 0, 1, 2, ..., or grey for -1.

    The first ten are made for colour-blind readers. Later ones are shades of those, so beyond
    ten a picture should also tell clusters apart by their place.

    >>> cluster_color(0), cluster_color(-1)
    ('#0072b2', '#b4b4b4')
    """
    if number < 0:
        return UNASSIGNED
    lap, place = divmod(int(number), len(_BASE))
    if lap == 0:
        return _BASE[place]
    hue, _, saturation = colorsys.rgb_to_hls(*_channels(_BASE[place]))
    lightness = 0.68 - 0.36 * ((lap - 1) * _GOLDEN_RATIO % 1)
    shade = colorsys.hls_to_rgb((hue + 0.004 * lap) % 1, lightness, 0.55 * saturation)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in shade)


def cluster_colors(count: int) -> list[str]:
    """The colours of clusters 0 to `count - 1`."""
    return [cluster_color(number) for number in range(count)]


def cluster_hues(labels: Ints, count: int, previous: Ints | None = None) -> Ints:
    """A palette number for each of `count` clusters, given each item's cluster or -1.

    Larger clusters choose first. With each item's `previous` palette number, a cluster takes
    the one that most of its items had, so that colours stay put while a slider moves.
    """
    served = labels >= 0
    order = np.argsort(-np.bincount(labels[served], minlength=count), kind="stable")
    hues = np.full(count, -1)
    # A shade from a crowded picture is given up once the plainer colours suffice.
    in_use = min(max(count, len(_BASE)), HUE_COUNT)
    if previous is not None:
        voters = served & (previous >= 0) & (previous < in_use)
        votes = np.bincount(labels[voters] * in_use + previous[voters], minlength=count * in_use)
        votes = votes.reshape(count, in_use)[order]
        has_wish, wishes = votes.any(axis=1), votes.argmax(axis=1)
        granted, first = np.unique(wishes[has_wish], return_index=True)
        hues[order[has_wish][first]] = granted
    newcomers = order[hues[order] < 0]
    free = np.concatenate([np.setdiff1d(np.arange(in_use), hues), np.arange(count) % in_use])
    hues[newcomers] = free[: len(newcomers)]
    return hues


class HueMemory:
    """The colours that recent views had, so that a view that returns looks as it did."""

    LENGTH = 1000

    def __init__(self) -> None:
        self._hues: dict[int, Ints] = {}  # The least recently used first.

    def recall(self, leaders: Ints, hues: Ints) -> Ints:
        """The hues that the clusters of these leaders had before, or else `hues` from now on."""
        key = hash(leaders.tobytes())
        self._hues[key] = self._hues.pop(key, hues.astype(np.int8))
        if len(self._hues) > self.LENGTH:
            del self._hues[next(iter(self._hues))]
        return self._hues[key].astype(np.int64)


def text_color(fill: str) -> str:
    """Black or white, whichever reads better on `fill`."""
    red, green, blue = (channel**2.2 for channel in _channels(fill))
    return "#000000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "#ffffff"


def _channels(color: str) -> list[float]:
    return [byte / 255 for byte in bytes.fromhex(color[1:])]


HUE_COUNT = 60
PALETTE = (*cluster_colors(HUE_COUNT), UNASSIGNED)
"""The colours of a selection's clusters, which repeat beyond `HUE_COUNT`. Index -1 is grey."""
