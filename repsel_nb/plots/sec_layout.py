"""Where nodes go: one disc per cluster, filled as a sunflower. Neighbours are about 1 apart."""

import numpy as np

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_STRETCH = np.array([1.15, 1 / 1.15])  # Pages and screens are wider than they are high.


def sunflower(count: int) -> np.ndarray:
    """`count` offsets from a disc's centre, innermost first, the first being the centre."""
    turns = np.arange(count)
    # The shift leaves room for the larger node in the middle.
    radii = np.where(turns > 0, 0.62 * np.sqrt(turns + 2.2), 0)
    return radii[:, None] * np.c_[np.cos(turns * _GOLDEN_ANGLE), np.sin(turns * _GOLDEN_ANGLE)]


def disc_radii(counts: np.ndarray) -> np.ndarray:
    """The room that sunflowers of these many nodes need, with a margin."""
    return np.where(counts > 1, 0.62 * np.sqrt(counts + 1.2) + 0.7, 0.65)


def pack_discs(radii: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Centres of discs that do not overlap, each as near as it can be to its row of `wanted`.

    A row of NaN asks for any free place near the middle.
    """
    compact = np.sqrt(np.sum(radii**2) / 0.55)  # The radius of a fair packing.
    has_wish = ~np.isnan(wanted[:, 0])
    wanted = np.nan_to_num(wanted)
    # Wishes that stray outside it are drawn in, or a slider would slowly scatter the picture.
    reach = np.linalg.norm(wanted / _STRETCH, axis=1)
    wanted *= np.minimum(1, (compact - 0.8 * radii) / np.maximum(reach, 1e-9))[:, None]
    order = np.lexsort((-radii, ~has_wish))
    if not has_wish.any() and len(radii) > 1:
        wanted[order[0], 0] = -radii[order[1]]  # The two largest share the middle.

    half_width = 1.4 * compact
    while (centres := _place(radii, wanted, order, half_width)) is None:
        half_width *= 1.5
    return centres


def _place(
    radii: np.ndarray, wanted: np.ndarray, order: np.ndarray, half_width: float
) -> np.ndarray | None:
    """Put each disc on the nearest free point of a grid, or give up if there is none."""
    ticks = np.linspace(-half_width, half_width, int(np.clip(6 * half_width, 40, 400)))
    clearance = np.full((len(ticks), len(ticks)), np.inf)  # To the edge of the nearest disc.
    centres = np.full_like(wanted, np.inf)

    def near(middle: np.ndarray, distance: float) -> tuple[slice, slice]:
        starts, stops = np.searchsorted(ticks, [middle - distance, middle + distance])
        return slice(starts[0], stops[0]), slice(starts[1], stops[1])

    for disc in order:
        centre, radius = wanted[disc], radii[disc]
        if (np.hypot(*(centres - centre).T) < radii + radius - 1e-9).any():
            across, up = ((ticks[:, None] - centre) / _STRETCH).T ** 2
            cost = np.where(clearance >= radius, across[:, None] + up, np.inf)
            if np.isinf(cost.min()):
                return None
            centre = ticks[list(np.unravel_index(cost.argmin(), cost.shape))]
        centres[disc] = centre
        xs, ys = near(centre, radius + radii.max())
        gaps = np.hypot(ticks[xs, None] - centre[0], ticks[ys] - centre[1]) - radius
        np.minimum(clearance[xs, ys], gaps, out=clearance[xs, ys])
    return centres
