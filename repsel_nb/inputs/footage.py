"""A video file to frames, through PyAV."""

import os
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..reporting import progress, warn

try:
    import av
    from av.video.reformatter import Interpolation, VideoReformatter
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("Reading video needs PyAV: pip install av", name="av") from error

HEIGHT, WIDTH = 80, 100
# Averaging, with FFmpeg's flags for the same grey levels on every processor.
_SHRINK = Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.BITEXACT


def video_path(path: str | os.PathLike[str]) -> Path:
    """The absolute path of a file that exists."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(
            f"A video is read from its path, not from {type(path).__name__} objects. Pass the "
            "name of one file, such as an open file's .name."
        )
    path = Path(path).expanduser().absolute()
    path.stat()  # A missing file gets Python's usual error.
    return path


def decode(
    path: Path, check_length: Callable[[float, float], None] | None = None
) -> Generator[tuple[av.VideoFrame, float], None, None]:
    """Every frame of the file, with its time from the first.

    `check_length` is first given the seconds and the frames per second that the file states.
    """
    time = None
    try:
        with _open(path) as container:
            stream = _picture_stream(container, path)
            per_second = float(stream.average_rate or stream.guessed_rate or 25)
            seconds = float((stream.duration or 0) * (stream.time_base or 0))
            length = seconds or (container.duration or 0) / av.time_base
            if check_length:
                check_length(length, per_second)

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
        place = "" if time is None else f" after {clock(time)}"
        raise ValueError(f"{path.name} cannot be read as video{place}: {error.strerror}.") from None
    if time is not None and end < 0.98 * length - 1:
        warn(
            f"{path.name} says that it lasts {clock(length)}, but its pictures end at "
            f"{clock(end)}. The file may be cut off.",
            UserWarning,
        )


def seek(path: Path, times: Iterable[float]) -> list[av.VideoFrame]:
    """The frames at these times from the first, each decoded from the key frame before it.

    Files without sound timestamps give fewer frames, or the wrong ones: check what comes back.
    """
    found = []
    with suppress(av.FFmpegError), _open(path) as container:
        stream = _picture_stream(container, path)
        first = next(container.decode(stream), None)
        if first is None or first.pts is None:
            return []
        for time in times:
            stamp = first.pts + round(time / stream.time_base)
            container.seek(stamp, stream=stream)
            later = (f for f in container.decode(stream) if f.pts is None or f.pts >= stamp)
            found += [frame for frame in islice(later, 1) if frame.pts == stamp]
    return found


def _open(path: Path) -> Any:
    # A playlist must not make FFmpeg fetch anything.
    return av.open(str(path.resolve()), container_options={"protocol_whitelist": "file"})


def _picture_stream(container: Any, path: Path) -> Any:
    # FFmpeg offers an album's cover, and even a text file, as video.
    cover = av.stream.Disposition.attached_pic
    streams = [stream for stream in container.streams.video if not stream.disposition & cover]
    if not streams or container.format.name == "tty":
        raise ValueError(f"{path.name} holds no video.")
    streams[0].codec_context.thread_type = "AUTO"
    return streams[0]


def small_grey(frame: av.VideoFrame, scaler: VideoReformatter) -> np.ndarray:
    """The frame as upright grey levels. One `scaler` for all frames saves setting it up again."""
    # Phones store their frames as the sensor lay, with the turn that makes them upright.
    turns = round(frame.rotation / 90)
    height, width = (WIDTH, HEIGHT) if turns % 2 else (HEIGHT, WIDTH)
    small = scaler.reformat(frame, width=width, height=height, format="gray", interpolation=_SHRINK)
    return np.rot90(small.to_ndarray(), turns).copy()


def full_colour(frame: av.VideoFrame) -> Image.Image:
    """The frame in RGB, upright, with the pixels that it was stored with."""
    pixels = frame.to_ndarray(format="rgb24")
    return Image.fromarray(np.rot90(pixels, round(frame.rotation / 90)))


def clock(seconds: float) -> str:
    """Such as 0:07.24, or 1:02:07.24."""
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{hundredths / 100:05.2f}"
