"""Which frames of a video show one still picture, and differ only by compression noise."""

import numpy as np

from ..arrays import Floats, Ints

# In grey levels, the most that noise may change one pixel of a shrunk frame. H.264 at its default
# quality reaches about 10, and at a poor one 30. One changed digit on a slide makes about 45.
NOISE = 32
# Errors of either sign cancel in a square of pixels, where a change of shade does not. So the mean
# over a square of each side may change by only this share of the noise.
_SHARE_BY_SIDE = {1: 1.0, 4: 0.5, 20: 0.15}
# A picture is still if it fills this share of the video. Fewer like frames are slow motion, and
# their noise is too little to earn a representative.
_STILL_SHARE = 0.03
# In dim footage the content is faint too. So below this range of greys the noise allowed shrinks
# in proportion, down to this share of it.
_FULL_CONTRAST, _LEAST_SHARE = 128, 0.25


def typical_frames(images: np.ndarray, distances: Floats, noise: float) -> Ints:
    """For each frame, the medoid of the still picture that it shows, or else the frame itself.

    `images` has shape (N, 80, 100), and `distances` is their `frame_distances`.
    """
    count = len(images)
    typical = np.arange(count)
    noise *= np.clip(np.ptp(images) / _FULL_CONTRAST, _LEAST_SHARE, 1)
    # Few pixels reach the most, so frames that differ by half of it throughout need no closer look.
    reach = noise / 2 / 255 * np.sqrt(images[0].size)
    least = max(2, round(_STILL_SHARE * count))
    is_free = np.ones(count, bool)

    def showing(frame: int) -> Ints:
        near = np.flatnonzero(is_free & (distances[frame] <= reach))
        return near[_within_noise(images[near], images[frame], noise)]

    def medoid(frames: Ints) -> int:
        return frames[np.argmin([distances[frame, frames].sum() for frame in frames])]

    for seed in range(0, count, least // 2):
        if is_free[seed]:
            members = showing(seed)
            if (centre := medoid(members)) != seed:  # The seed may be a blurred first frame.
                members = showing(centre)
            if len(members) >= least:
                typical[members], is_free[members] = medoid(members), False
    return typical


def _within_noise(images: np.ndarray, reference: np.ndarray, noise: float) -> Ints:
    """The positions of the images that differ from `reference` by no more than noise."""
    height, width = reference.shape
    positions, change = np.arange(len(images)), images.astype(np.int16) - reference
    for side, share in _SHARE_BY_SIDE.items():
        squares = change.reshape(-1, height // side, side, width // side, side)
        sums = squares.sum(axis=2).sum(axis=3) if side > 1 else squares[:, :, 0, :, 0]
        is_within = np.abs(sums).max(axis=(1, 2)) <= share * noise * side**2
        positions, change = positions[is_within], change[is_within]
    return positions
