"""The user's images, checked once and read only when shown."""

import math
import os
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from ..inputs.numbers import is_pandas
from ..inputs.options import aligned
from ..inputs.source import Source

_SAMPLE = 200  # images that set the range of brightness
_LONGEST_SIDE = 512  # of a file's pixels, so that a sample of photographs fits in memory


class Images:
    """One grey or colour image per row. Anything but bytes is stretched to one common range."""

    def __init__(self, images: Any, source: Source) -> None:
        count, images = source.costs.shape[0], source.column(images, "images", per_row=True)
        if isinstance(images, dict) or is_pandas(images, "Series"):
            images = aligned(images, "images", count, source.row_index)
        self._images = images.to_numpy() if hasattr(images, "to_numpy") else images
        found = len(images) if hasattr(images, "__len__") else type(images).__name__
        if found != count:
            raise ValueError(f"images needs one image for each of the {count:,} rows; got {found}.")
        sample = [self._pixels(row) for row in range(0, count, -(-count // _SAMPLE))]
        values = np.concatenate([pixels.ravel()[:: 1 + pixels.size // 5000] for pixels in sample])
        values = values[np.isfinite(values)]
        self._low, self._high = float(values.min(initial=0)), float(values.max(initial=0))
        if values.dtype == np.uint8 and self._high > 31:  # Smaller bytes are counts or masks.
            self._high = 255.0
        self.aspect = sample[0].shape[0] / sample[0].shape[1]

    def thumbnail(self, row: int, longest_side: int) -> Image.Image:
        """The image of a row, shrunk if it is larger than that."""
        shares = (self._pixels(row) - self._low) / (self._high - self._low or 1.0)
        image = Image.fromarray(np.rint(255 * np.nan_to_num(shares).clip(0, 1)).astype(np.uint8))
        image.thumbnail((longest_side, longest_side))
        return image

    def _pixels(self, row: int) -> np.ndarray:
        image = self._images[row]
        if isinstance(image, str | os.PathLike):
            image = _opened(image, row)
        pixels = np.asarray(image.convert("RGBA") if isinstance(image, Image.Image) else image)
        if pixels.ndim == 1 and math.isqrt(pixels.size) ** 2 == pixels.size > 0:
            pixels = pixels.reshape(math.isqrt(pixels.size), -1)
        if pixels.shape[2:] == (1,):
            pixels = pixels[..., 0]
        is_image = pixels.ndim >= 2 and pixels.shape[2:] in [(), (3,), (4,)] and pixels.size
        if not is_image or pixels.dtype.kind not in "biuf":
            raise ValueError(
                f"Image {row} has shape {pixels.shape} and type {pixels.dtype}. An image must be "
                "numbers of shape (height, width), or (height, width, 3 or 4) for colour."
            )
        return pixels


def _opened(path: str | os.PathLike[str], row: int) -> Image.Image:
    try:
        with Image.open(path) as image:
            image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
            return ImageOps.exif_transpose(image)
    except OSError as error:
        raise ValueError(f"Image {row} must be numbers or an image file: {error}") from None
