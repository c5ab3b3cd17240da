"""Representative frames of a video, compared as small grey images."""

import base64
import io
import math
import os
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from .inputs.footage import (
    HEIGHT,
    WIDTH,
    VideoReformatter,
    clock,
    decode,
    full_colour,
    seek,
    small_grey,
    video_path,
)
from .inputs.numbers import checked_number
from .inputs.stills import NOISE, typical_frames
from .selection import Selection, select

__all__ = ["Frames", "VideoSummary", "frame_distances", "read_frames", "read_pictures", "summarize"]

DEFAULT_FRAMES = 1_000
MAX_FRAMES = 10_000
# Sums of this many products of centred grey levels are exact in float32: 1024 * 128² = 2²⁴.
_BLOCK_PIXELS = 1024
# Among stills, a frame must by default save this share of what the best single one costs.
_LEAST_SAVING = 0.01


class _ImagesAndTimes(NamedTuple):
    images: np.ndarray
    times: np.ndarray


class Frames(_ImagesAndTimes):
    """`images`, of shape (N, 80, 100) and type uint8, and their `times` in seconds.

    It unpacks as those two. `numbers` says which of the file's frames they are, counting from 0.
    """

    numbers: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class VideoSummary:
    """A video's representative frames.

    Attributes
    ----------
    frames : array of shape (N, 80, 100)
        All the sampled frames, as grey levels from 0 to 255.
    times : array of shape (N,)
        Their times, in seconds from the first.
    dissimilarities : array of shape (N, N)
        From `frame_distances`.
    selection : Selection
    numbers : array of shape (N,)
        Which of the file's frames were sampled, counting from 0.
    path : Path
    """

    frames: np.ndarray
    times: np.ndarray
    dissimilarities: np.ndarray
    selection: Selection
    numbers: np.ndarray
    path: Path

    @property
    def positions(self) -> np.ndarray:
        """Where the representatives stand in `frames`, `times` and `numbers`, ascending."""
        return self.selection.representatives

    @property
    def chosen(self) -> np.ndarray:
        """The representative frames, in the video's order."""
        return self.frames[self.positions]

    def pictures(self) -> list[Image.Image]:
        """The representative frames in colour and at full size, read again from the file."""
        path = video_path(self.path)
        frames = seek(path, self.times[self.positions])
        if not self._are_chosen(frames):
            frames = _numbered_frames(path, self.numbers[self.positions].tolist())
        if not self._are_chosen(frames):
            raise ValueError(f"{path.name} has changed since it was read. Summarize it again.")
        return [full_colour(frame) for frame in frames]

    def _are_chosen(self, frames: list[Any]) -> bool:
        scaler = VideoReformatter()
        return len(frames) == len(self.positions) and all(
            np.array_equal(small_grey(frame, scaler), image)
            for frame, image in zip(frames, self.chosen, strict=True)
        )

    def to_frame(self) -> pd.DataFrame:
        """Each representative's time, how many sampled frames it stands for, and its number."""
        columns = {
            "time": self.times[self.positions],
            "stands for": self.selection.sizes,
            "frame": self.numbers[self.positions],
        }
        return pd.DataFrame(columns, index=pd.Index(self.positions, name="position"))

    def _headline(self) -> str:
        return f"{len(self.positions)} of {len(self.frames):,} frames"

    def _captions(self) -> list[str]:
        rows = self.to_frame().itertuples(index=False)
        return [f"{clock(time)} stands for {count:,}" for time, count, _ in rows]

    def __repr__(self) -> str:
        lines = zip(self.positions, self._captions(), strict=True)
        return "\n".join([self._headline(), *(f"[{at}] {caption}" for at, caption in lines)])

    def _repr_html_(self) -> str:
        figures = "".join(
            f'<figure style="margin:0"><img src="{_data_url(image)}" alt="{caption}" width="150">'
            f'<figcaption style="font-size:smaller">{caption}</figcaption></figure>'
            for image, caption in zip(self.chosen, self._captions(), strict=True)
        )
        return (
            f"<p><b>{self._headline()}</b></p>"
            f'<div style="display:flex;flex-wrap:wrap;gap:8px">{figures}</div>'
        )


def summarize(
    path: str | os.PathLike[str],
    k: int | None = None,
    *,
    rate: float | None = None,
    noise: float = NOISE,
    **select_arguments: Any,
) -> VideoSummary:
    """Pick the frames that stand for a whole video.

    This is `select(frame_distances(read_frames(path).images, noise=noise), k=k)`. Decoding takes
    most of the time, so to try other counts call `select` or `explore` on the result's
    `dissimilarities`. Its `pictures()` are the chosen frames in colour, at full size.

    Parameters
    ----------
    path : str or Path
    k : int, optional
        How many frames. Without `k`, `lam` or `alpha`, the video decides: the answer is the 0/1
        one at `select`'s default penalty, or a higher one if noise has set that.
    rate : float, optional
        As for `read_frames`.
    noise : float
        As for `frame_distances`. Raise it if a still picture gets several frames, and lower it if
        two that differ faintly get one.
    **select_arguments
        Passed to `select`.

    Examples
    --------
    >>> from repsel_nb.datasets import load_clip
    >>> summary = summarize(load_clip(), k=3)
    >>> summary.chosen.shape, summary.pictures()[0].size
    ((3, 80, 100), (640, 272))
    """
    checked_number(noise, "noise", zero_allowed=True)
    path = video_path(path)
    images, times = frames = read_frames(path, rate=rate)
    if k is not None and k > len(images):
        raise ValueError(f"k={k}, but only {len(images)} frames of {path.name} were sampled.")
    is_default = k is None and not select_arguments.keys() & {"lam", "alpha", "q"}
    if is_default:
        select_arguments.setdefault("hard", True)
    distances = frame_distances(images, noise=noise)
    selection = select(distances, k=k, **select_arguments)
    # The default penalty follows the smallest distances. Where those are a still's noise, it is so
    # low that half a fade, or one blurred frame, would be chosen too.
    has_noise = distances.diagonal().any()
    if is_default and has_noise and select_arguments.get("row_costs") is None:
        least = _LEAST_SAVING * (distances @ selection.weights).min()
        if selection.lam is not None and selection.lam < least:
            selection = select(distances, lam=least, **select_arguments)
    return VideoSummary(images, times, distances, selection, frames.numbers, path)


def read_frames(path: str | os.PathLike[str], *, rate: float | None = None) -> Frames:
    """A video's frames as upright grey images of 80 × 100 pixels, their times and numbers.

    The file is streamed: only the sampled frames stay in memory, at 8 kB each.

    Parameters
    ----------
    path : str or Path
        A file in any format that FFmpeg decodes.
    rate : float, optional
        Frames to keep per second, for at most 10,000 in all. By default every frame of a short
        video is kept, and between 500 and 1,000 evenly spaced frames of a longer one.

    Examples
    --------
    >>> from repsel_nb.datasets import load_clip
    >>> images, times = read_frames(load_clip(), rate=0.5)
    >>> images.shape, times.tolist()
    ((5, 80, 100), [0.0, 2.0, 4.0, 6.0, 8.0])
    """
    if rate is not None and not 0 < rate < math.inf:
        raise ValueError(f"rate is a positive number of frames per second, not {rate!r}.")
    path = video_path(path)

    def check_length(seconds: float, per_second: float) -> None:
        if rate is not None:
            _check_count(int(seconds * min(rate, per_second)), path, seconds)

    scaler = VideoReformatter()
    kept: list[tuple[np.ndarray, float, int]] = []
    stride, last_interval = 1, -1
    for number, (frame, time) in enumerate(decode(path, check_length)):
        # The margin keeps a frame that rounding has put just before its interval.
        interval = number // stride if rate is None else math.floor(time * rate + 1e-6)
        if interval <= last_interval:
            continue
        kept.append((small_grey(frame, scaler), time, number))
        last_interval = interval
        if rate is None and len(kept) > DEFAULT_FRAMES:
            # Thinning on the way needs no duration, which some files lack or misstate.
            kept = kept[::2]
            stride, last_interval = 2 * stride, last_interval // 2
        _check_count(len(kept), path, time)
    if not kept:
        raise ValueError(f"{path.name} holds no frame.")
    images, times, numbers = map(np.array, zip(*kept, strict=True))
    frames = Frames(images, times)
    frames.numbers = numbers
    return frames


def read_pictures(path: str | os.PathLike[str], numbers: Iterable[int]) -> list[Image.Image]:
    """The frames with these numbers, from 0, as upright colour images at full size.

    The file is decoded as far as the last of them.

    Examples
    --------
    >>> from repsel_nb.datasets import load_clip
    >>> frames = read_frames(load_clip(), rate=0.5)
    >>> frames.numbers.tolist()
    [0, 50, 100, 150, 200]
    >>> [picture.size for picture in read_pictures(load_clip(), frames.numbers[:2])]
    [(640, 272), (640, 272)]
    """
    numbers = list(numbers) if isinstance(numbers, Iterable) else [numbers]
    for number in numbers:
        if isinstance(number, bool) or not isinstance(number, int | np.integer) or number < 0:
            raise ValueError(f"Frames have whole numbers from 0, as in .numbers, not {number}.")
    return [full_colour(frame) for frame in _numbered_frames(video_path(path), numbers)]


def _numbered_frames(path: Path, numbers: list[int]) -> list[Any]:
    wanted, found, count = set(numbers), {}, 0
    with closing(decode(path)) as frames:
        for frame, _ in islice(frames, max(wanted, default=-1) + 1):
            if count in wanted:
                found[count] = frame
            count += 1
    if len(found) < len(wanted):
        raise ValueError(f"{path.name} has no frame {max(wanted)}: its last is {count - 1}.")
    return [found[number] for number in numbers]


def frame_distances(images: np.ndarray, *, noise: float = 0) -> np.ndarray:
    """Euclidean distances between uint8 images, with black as 0 and white as 1.

    Parameters
    ----------
    images : array of shape (N, ...)
    noise : float
        For the images of `read_frames`: how many grey levels a pixel may owe to compression.
        Frames that differ by no more, and fill 3% of the video, show one still picture. They all
        get the column of their medoid, so that one frame represents them at no cost, and a second
        saves nothing. `summarize` passes 32.

    Examples
    --------
    >>> frame_distances(np.array([[[0, 0], [0, 0]], [[255, 255], [255, 255]]], dtype=np.uint8))
    array([[0., 2.],
           [2., 0.]])
    """
    images = np.asarray(images)
    if images.dtype != np.uint8 or images.ndim < 2 or not images.size:
        raise ValueError(
            f"Expected a stack of uint8 images, not {images.dtype} of shape {images.shape}. For "
            'other features, call select(X, metric="euclidean").'
        )
    if checked_number(noise, "noise", zero_allowed=True) and images.shape[1:] != (HEIGHT, WIDTH):
        raise ValueError(
            f"noise is for images of {HEIGHT} × {WIDTH} pixels, as read_frames gives, but these "
            f"have shape {images.shape[1:]}. Resize them, or leave noise out."
        )
    distances = _euclidean(images.reshape(len(images), -1))
    if noise:
        typical = typical_frames(images, distances, noise)
        for row in distances:  # In place, since the matrix may take 800 MB.
            row[:] = row[typical]
    return distances


def _euclidean(pixels: np.ndarray) -> np.ndarray:
    # Exact arithmetic puts equal frames at distance 0, and gives every machine the same matrix.
    products = np.zeros((len(pixels), len(pixels)))
    for start in range(0, pixels.shape[1], _BLOCK_PIXELS):
        block = pixels[:, start : start + _BLOCK_PIXELS].astype(np.float32) - 128
        products += block @ block.T
    norms = products.diagonal().copy()
    products *= -2
    products += norms
    products += norms[:, None]
    return np.divide(np.sqrt(products, out=products), 255, out=products)


def _check_count(count: int, path: Path, seconds: float) -> None:
    if count > MAX_FRAMES:
        raise ValueError(
            f"At this rate, {clock(seconds)} of {path.name} gives {count:,} frames, and the limit "
            f"is {MAX_FRAMES:,}. Lower rate, or leave it out."
        )


def _data_url(image: np.ndarray) -> str:
    file = io.BytesIO()
    Image.fromarray(image).save(file, "PNG")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
