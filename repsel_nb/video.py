"""Representative frames of a video, compared as small grey images."""

import base64
import io
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from .reporting import progress, warn
from .selection import Selection, select

try:
    import av
    from av.video.reformatter import Interpolation, VideoReformatter
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("Reading video needs PyAV: pip install av", name="av") from error

__all__ = ["Frames", "VideoSummary", "frame_distances", "read_frames", "summarize"]

HEIGHT, WIDTH = 80, 100
DEFAULT_FRAMES = 1_000
MAX_FRAMES = 10_000
# Sums of this many products of centred grey levels are exact in float32: 1024 * 128² = 2²⁴.
_BLOCK_PIXELS = 1024
# Averaging, with FFmpeg's flags for the same grey levels on every processor.
_SHRINK = Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.BITEXACT


class Frames(NamedTuple):
    """`images`, of shape (N, 80, 100) and type uint8, and their `times` in seconds."""

    images: np.ndarray
    times: np.ndarray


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
    """

    frames: np.ndarray
    times: np.ndarray
    dissimilarities: np.ndarray
    selection: Selection

    @property
    def positions(self) -> np.ndarray:
        """Where the representatives stand in `frames` and `times`, ascending."""
        return self.selection.representatives

    @property
    def chosen(self) -> np.ndarray:
        """The representative frames, in the video's order."""
        return self.frames[self.positions]

    def to_frame(self) -> pd.DataFrame:
        """Each representative's time in seconds, and how many sampled frames it stands for."""
        labels = self.selection.labels
        counts = np.bincount(labels[labels >= 0], minlength=len(self.positions))
        index = pd.Index(self.positions, name="position")
        return pd.DataFrame({"time": self.times[self.positions], "stands for": counts}, index=index)

    def _headline(self) -> str:
        return f"{len(self.positions)} of {len(self.frames):,} frames"

    def _captions(self) -> list[str]:
        rows = self.to_frame().itertuples(index=False)
        return [f"{_clock(time)} stands for {count:,}" for time, count in rows]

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
    **select_arguments: Any,
) -> VideoSummary:
    """Pick the frames that stand for a whole video.

    This is `select(frame_distances(read_frames(path).images), k=k)`. Decoding takes most of the
    time, so to try other counts call `select` or `explore` on the result's `dissimilarities`.

    Parameters
    ----------
    path : str or Path
    k : int, optional
        How many frames. Without `k`, `lam` or `alpha`, the video decides: the answer is the 0/1
        one at `select`'s default penalty.
    rate : float, optional
        As for `read_frames`.
    **select_arguments
        Passed to `select`.

    Examples
    --------
    >>> from repsel_nb.datasets import load_clip
    >>> summarize(load_clip(), k=3).chosen.shape
    (3, 80, 100)
    """
    images, times = read_frames(path, rate=rate)
    if k is not None and k > len(images):
        raise ValueError(f"k={k}, but only {len(images)} frames of {Path(path).name} were sampled.")
    if k is None and not select_arguments.keys() & {"lam", "alpha", "q"}:
        select_arguments.setdefault("hard", True)
    distances = frame_distances(images)
    return VideoSummary(images, times, distances, select(distances, k=k, **select_arguments))


def read_frames(path: str | os.PathLike[str], *, rate: float | None = None) -> Frames:
    """A video's frames as upright grey images of 80 × 100 pixels, and their times.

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
    path = Path(path).expanduser()
    scaler = VideoReformatter()
    images: list[np.ndarray] = []
    times: list[float] = []
    stride, last_interval = 1, -1
    for number, (frame, time) in enumerate(_decode(path, rate)):
        # The margin keeps a frame that rounding has put just before its interval.
        interval = number // stride if rate is None else math.floor(time * rate + 1e-6)
        if interval <= last_interval:
            continue
        images.append(_small_grey(frame, scaler))
        times.append(time)
        last_interval = interval
        if rate is None and len(images) > DEFAULT_FRAMES:
            # Thinning on the way needs no duration, which some files lack or misstate.
            images, times = images[::2], times[::2]
            stride, last_interval = 2 * stride, last_interval // 2
        _check_count(len(images), path, time)
    if not images:
        raise ValueError(f"{path.name} holds no frame.")
    return Frames(np.stack(images), np.array(times))


def frame_distances(images: np.ndarray) -> np.ndarray:
    """Euclidean distances between uint8 images, with black as 0 and white as 1.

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
    pixels = images.reshape(len(images), -1)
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


def _decode(path: Path, rate: float | None) -> Iterator[tuple[av.VideoFrame, float]]:
    """Every frame of the file, with its time from the first."""
    path.stat()  # A missing file gets Python's usual error.
    time = None
    try:
        # A playlist must not make FFmpeg fetch anything.
        options = {"protocol_whitelist": "file"}
        with av.open(str(path.resolve()), container_options=options) as container:
            stream = _picture_stream(container, path)
            stream.codec_context.thread_type = "AUTO"
            per_second = float(stream.average_rate or stream.guessed_rate or 25)
            seconds = float((stream.duration or 0) * (stream.time_base or 0))
            length = seconds or (container.duration or 0) / av.time_base
            if rate is not None:
                _check_count(int(length * min(rate, per_second)), path, length)

            start, end = None, 0.0
            frames = progress(
                container.decode(stream), desc="Decoding", total=stream.frames or None
            )
            for number, frame in enumerate(frames):
                # A bare stream, with no container, has no timestamps.
                stamp = number / per_second if frame.pts is None else frame.time
                start = stamp if start is None else start
                time = stamp - start
                end = stamp + float((frame.duration or 0) * (frame.time_base or 0))
                yield frame, time
    except av.FFmpegError as error:
        place = "" if time is None else f" after {_clock(time)}"
        raise ValueError(f"{path.name} cannot be read as video{place}: {error.strerror}.") from None
    if time is not None and end < 0.98 * length - 1:
        warn(
            f"{path.name} says that it lasts {_clock(length)}, but its pictures end at "
            f"{_clock(end)}. The file may be cut off.",
            UserWarning,
        )


def _picture_stream(container: Any, path: Path) -> Any:
    # FFmpeg offers an album's cover, and even a text file, as video.
    cover = av.stream.Disposition.attached_pic
    streams = [stream for stream in container.streams.video if not stream.disposition & cover]
    if not streams or container.format.name == "tty":
        raise ValueError(f"{path.name} holds no video.")
    return streams[0]


def _small_grey(frame: av.VideoFrame, scaler: Any) -> np.ndarray:
    # Phones store their frames as the sensor lay, with the turn that makes them upright.
    turns = round(frame.rotation / 90)
    height, width = (WIDTH, HEIGHT) if turns % 2 else (HEIGHT, WIDTH)
    small = scaler.reformat(frame, width=width, height=height, format="gray", interpolation=_SHRINK)
    return np.rot90(small.to_ndarray(), turns).copy()


def _check_count(count: int, path: Path, seconds: float) -> None:
    if count > MAX_FRAMES:
        raise ValueError(
            f"At this rate, {_clock(seconds)} of {path.name} gives {count:,} frames, and the limit "
            f"is {MAX_FRAMES:,}. Lower rate, or leave it out."
        )


def _clock(seconds: float) -> str:
    """Such as 0:07.24, or 1:02:07.24."""
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{hundredths / 100:05.2f}"


def _data_url(image: np.ndarray) -> str:
    file = io.BytesIO()
    Image.fromarray(image).save(file, "PNG")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
