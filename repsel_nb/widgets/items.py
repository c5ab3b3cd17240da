"""What a gallery or a tooltip shows of an item."""

from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np

from ..inputs.options import aligned
from ..inputs.source import Source
from ..plots.images import Images
from .wire import data_url

MAX_LETTERS = 400
_THUMBNAIL_PIXELS = 128


class Cards:
    """The name, image and text of each row, made when first asked for."""

    def __init__(self, source: Source, images: Any, texts: Any) -> None:
        self.images = None if images is None else Images(images, source)
        self.texts = None
        if texts is not None:
            texts = np.array(texts, dtype=object) if isinstance(texts, list | tuple) else texts
            self.texts = list(aligned(texts, "texts", source.costs.shape[0], source.row_index))
        self._index = source.row_index
        self.card = lru_cache(maxsize=512)(self._card)

    def _card(self, row: int) -> dict[str, str]:
        card = {"name": name_of(self._index, row)}
        if self.images is not None:
            card["image"] = data_url(self.images.thumbnail(row, _THUMBNAIL_PIXELS))
        if self.texts is not None:
            card["text"] = shortened(self.texts[row])
        return card


def name_of(index: Any, position: int) -> str:
    return f"#{position}" if index is None else shortened(index[position])


def shortened(text: Any) -> str:
    """Text that is safe to send: of bounded length, and with no half of a surrogate pair."""
    text = str(text).encode(errors="replace").decode()
    return text if len(text) <= MAX_LETTERS else text[: MAX_LETTERS - 1] + "…"


def checked_position(value: Any, count: int) -> int:
    if not (isinstance(value, Integral) and 0 <= int(value) < count):
        raise ValueError(f"hovering needs a position from 0 to {count - 1}, not {value!r}.")
    return int(value)
