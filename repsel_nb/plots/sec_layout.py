"""Where nodes go: one disc per cluster, filled as a sunflower. Neighbours are about 1 apart."""

import numpy as np

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_ASPECT = 1.35  # Pages and screens are wider than they are high.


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

    A row of NaN asks for any place. The discs fill the smallest frame that is found to hold
    them, so a slider that moves to and fro cannot slowly scatter the picture.
    """
    has_wish = ~np.isnan(wanted[:, 0])
    order = np.lexsort((-radii, ~has_wish))
    # Discs that keep their places cannot be packed as tightly.
    area = np.pi * np.sum(radii**2) / (0.5 if has_wish.any() else 0.75)
    half_height = max(np.sqrt(area / _ASPECT) / 2, radii.max() + 0.2)
    while True:
        corner = half_height * np.array([_ASPECT, 1])
        centres = _place(radii, wanted, order, corner)
        if centres is not None:
            return centres
        half_height *= 1.05


def _place(
    radii: np.ndarray, wanted: np.ndarray, order: np.ndarray, corner: np.ndarray
) -> np.ndarray | None:
    """Put each disc on a free point of a grid between ±`corner`, or give up if there is none."""
    spacing = max(0.22, corner[1] / 150)
    xs, ys = (np.arange(-edge, edge, spacing) for edge in corner)
    # How far each grid point is from the frame and from the edge of every disc so far.
    clearance = np.minimum(corner[0] - np.abs(xs[:, None]), corner[1] - np.abs(ys))
    centres = np.full_like(wanted, np.inf)
    for disc in order:
        radius = radii[disc]
        centre = np.clip(wanted[disc], radius - corner, corner - radius)
        if np.isnan(centre[0]) or (np.hypot(*(centres - centre).T) < radii + radius - 1e-9).any():
            fits = clearance >= radius
            if not fits.any():
                return None
            if np.isnan(centre[0]):  # From the top left, as one reads.
                up, across = divmod(fits.T[::-1].argmax(), len(xs))
                centre = np.array([xs[across], ys[-1 - up]])
            else:
                distance = (xs[:, None] - centre[0]) ** 2 + (ys - centre[1]) ** 2
                across, up = divmod(np.where(fits, distance, np.inf).argmin(), len(ys))
                centre = np.array([xs[across], ys[up]])
        centres[disc] = centre
        reach = (radius + radii.max()) * np.array([-1, 1])
        near = (
            slice(*xs.searchsorted(centre[0] + reach)),
            slice(*ys.searchsorted(centre[1] + reach)),
        )
        gaps = np.hypot(xs[near[0], None] - centre[0], ys[near[1]] - centre[1]) - radius
        np.minimum(clearance[near], gaps, out=clearance[near])
    return centres
