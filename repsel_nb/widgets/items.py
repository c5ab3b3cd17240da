"""What a heading, a list or a tooltip says of the items."""

import re
from functools import cached_property, lru_cache
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .. import wording
from ..inputs.items import Items, caption
from ..inputs.options import aligned
from ..inputs.source import Source
from ..plots.images import Images
from ..plots.names import distinct
from .wire import data_url

MAX_LETTERS = 400
MAX_LISTED = 60
_THUMBNAIL_PIXELS = 128
_NAMED_IN_HEADLINE, _HEADLINE_LETTERS = 12, 30
# What an index may be called without saying what its items are.
_NOT_NOUNS = {"id", "index", "key", "label", "level", "name", "no", "number", "title", "unnamed"}


class Noun(NamedTuple):
    one: str
    many: str

    @classmethod
    def of(cls, heading: Any, otherwise: str) -> "Noun":
        """From an index's name, such as "Country" or "store_id".

        >>> Noun.of("Country name", "row").many, Noun.of("ID", "row").many
        ('countries', 'rows')
        """
        words = re.findall("[^\\W\\d_]+", heading.lower()) if isinstance(heading, str) else []
        words = [word for word in words if word not in _NOT_NOUNS]
        word = words[0] if len(words) == 1 and re.fullmatch("[a-z]{3,}", words[0]) else otherwise
        if re.search("(ss|us|x|ch|sh)$", word):
            return cls(word, f"{word}es")
        if word.endswith("s"):  # Already a plural, whose singular cannot be guessed.
            return cls(otherwise, word)
        return cls(word, re.sub("(?<![aeou])y$", "ie", word) + "s")

    def counted(self, count: int) -> str:
        return f"{count:,} {self.one if count == 1 else self.many}"


def headline(count: int, total: int, who: Noun, whom: Noun, names: list[str]) -> dict[str, str]:
    """The answer in a line, such as "5 questions stand for 25", and the first few by name."""
    others = f"{total:,}" if who == whom else whom.counted(total)
    named = ", ".join(distinct(names[:_NAMED_IN_HEADLINE], _HEADLINE_LETTERS)) + ", …" * (
        count > _NAMED_IN_HEADLINE
    )
    return {
        "headline": f"{who.counted(count)} {'stands' if count == 1 else 'stand'} for {others}",
        "named": named and f": {named}",
    }


class Cards:
    """The name, image and text of each row, made when first asked for."""

    def __init__(self, source: Source, images: Any, texts: Any) -> None:
        self.images = None if images is None else Images(images, source)
        self.texts = None
        if texts is not None:
            texts, rows = source.column(texts, "texts", per_row=True), source.rows
            texts = np.array(texts, dtype=object) if isinstance(texts, list | tuple) else texts
            self.texts = list(
                aligned(texts, "texts", source.costs.shape[0], rows.index, rows.names)
            )
        self._source = source
        self.card = lru_cache(maxsize=512)(self._card)
        kind = "text" if texts is not None else "image" if images is not None else _kind(source)
        chooser, chosen_for = (kind, kind) if source.same_items else ("candidate", _kind(source))
        self.row_noun = Noun.of(getattr(source.rows.labels, "name", None), chooser)
        self.target_noun = Noun.of(getattr(source.targets.labels, "name", None), chosen_for)

    def name(self, row: int) -> str:
        return name_of(self._source.rows, row)

    def target_name(self, target: int) -> str:
        return name_of(self._source.targets, target)

    def matching(self, words: str) -> list[int]:
        """The rows whose name or text has these words in any case, exact names first."""
        words = words.strip().casefold()
        rows = [row for row, text in enumerate(self._searchable) if words in text]
        return sorted(rows, key=lambda row: self._searchable[row].partition("\n")[0] != words)

    @cached_property
    def _searchable(self) -> list[str]:
        texts = self.texts or [""] * self._source.costs.shape[0]
        return [f"{self.name(row)}\n{text}".casefold() for row, text in enumerate(texts)]

    def _card(self, row: int) -> dict[str, str]:
        card = {"name": self.name(row)}
        if self.images is not None:
            card["image"] = data_url(self.images.thumbnail(row, _THUMBNAIL_PIXELS))
        if self.texts is not None:
            card["text"] = shortened(self.texts[row])
        return card


def _kind(source: Source) -> str:
    if source.reader is None:
        return "item" if source.same_items else "target"
    if source.reader.name in ("geo", "haversine"):
        return "place"
    return "row" if source.targets.is_table else "item" if source.targets.has_captions else "point"


def name_of(items: Items, position: int) -> str:
    [shown] = items.shown_at(np.array([position]))
    return shortened(caption(shown)) if items.has_captions else f"#{shown}"


def shortened(text: Any) -> str:
    """Text that is safe to send: of bounded length, and with no half of a surrogate pair."""
    return wording.shortened(str(text).encode(errors="replace").decode(), MAX_LETTERS)


def checked_position(value: Any, count: int) -> int:
    if not (isinstance(value, Integral) and 0 <= int(value) < count):
        raise ValueError(f"hovering needs a position from 0 to {count - 1}, not {value!r}.")
    return int(value)
