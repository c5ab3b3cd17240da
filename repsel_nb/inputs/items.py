"""The user's own items: what they are called, and how to find them by label."""

import datetime
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Ints
from .numbers import is_pandas, listing, plain

# A slip in spelling is looked for among this many labels.
MAX_SUGGESTIONS = 10_000


@dataclass(frozen=True, eq=False)
class Items:
    """The candidates or the targets.

    Attributes
    ----------
    index : their pandas index, or None where they go by position
    given : a copy of the table, array or list; None for a side of a matrix
    names : the column that names them, where the index only numbers them
    are_opaque : whether only the user's function knows what they are
    """

    index: Any = None
    given: Any = None
    names: Any = None
    are_opaque: bool = False

    @property
    def labels(self) -> Any:
        return self.index if self.names is None else self.names

    @property
    def is_table(self) -> bool:
        return is_pandas(self.given, "DataFrame")

    def names_at(self, positions: Ints) -> list[Any]:
        """What `keep` and `ban` would call them."""
        labels = self.labels
        return np.asarray(positions).tolist() if labels is None else labels[positions].tolist()

    def take(self, positions: Ints) -> Any:
        """The items themselves; for a matrix, their names."""
        if self.given is None:
            return self.names_at(positions)
        return rows_of(self.given, positions)

    @property
    def has_captions(self) -> bool:
        """Whether a reader has more to go by than row numbers."""
        return self._shown is not None

    def shown_at(self, positions: Ints) -> list[Any]:
        """What tells a reader best which items these are."""
        if self._shown is None:
            return self.names_at(positions)
        return [self._shown[position] for position in positions]

    def captions_index(self) -> Any:
        """What summaries call the items, as an Index to look up; None for row numbers."""
        if self._shown is None or self._shown is self.labels:
            return self._shown
        import pandas as pd

        return pd.Index(np.fromiter(self._shown, dtype=object), tupleize_cols=False)

    @cached_property
    def _shown(self) -> Any:
        if not only_numbers_rows(self.labels):
            return self.labels
        if self.is_table:  # Names need not all differ: there is more than one Springfield.
            texts = (column for _, column in self.given.items() if is_text(column))
            return next((c.array for c in texts if c.nunique() > len(c) / 2), None)
        items = self.given.array if is_pandas(self.given, "Series") else self.given
        if items is None or sparse.issparse(items) or getattr(items, "ndim", 1) > 1:
            return None
        return items if self.are_opaque or isinstance(items[0], str) else None


def rows_of(data: Any, positions: Ints) -> Any:
    if isinstance(data, list):
        return [data[position] for position in positions]
    return data.iloc[positions].copy() if hasattr(data, "iloc") else data[positions]


def only_numbers_rows(index: Any) -> bool:
    """Whether there is no index, or only the one that pandas made, perhaps sorted or filtered."""
    return index is None or (index.dtype.kind in "iu" and index.name is None)


def is_text(column: Any) -> bool:
    """Whether a Series holds strings. A categorical one does not."""
    from pandas.api.types import infer_dtype

    return infer_dtype(column) == "string"


def caption(item: Any) -> str:
    """An item as a person would write it: a date without its midnight, a number without a type."""
    if isinstance(item, np.datetime64):
        item = item.astype("datetime64[us]").item()
    if isinstance(item, datetime.datetime) and item == item and item.time() == datetime.time():
        return str(item.date())
    if isinstance(item, tuple):
        return f"({', '.join(map(caption, item))})"
    return str(item)


def positions_of(wanted: Any, index: Any, name: str) -> Ints:
    """Where each label of `wanted` stands in `index`, which `name` describes."""
    if index.equals(wanted):
        return np.arange(len(index))
    for labels in (index, wanted):
        if not labels.is_unique:
            repeated = listing(labels[labels.duplicated()].unique())
            raise ValueError(f"Cannot match {name} by label: duplicate labels {repeated}.")
    positions = index.get_indexer(wanted)
    if (positions < 0).any():
        raise ValueError(f"Labels missing from {name}: {listing(wanted[positions < 0])}.")
    return positions


def suggestion(label: Any, labels: Any) -> str:
    """The label that may have been meant, for a slip in spelling, case or type."""
    spellings = {str(known).casefold(): known for known in labels[:MAX_SUGGESTIONS]}
    close = get_close_matches(str(label).casefold(), spellings, n=1, cutoff=0.8)
    return f" Did you mean {plain(spellings[close[0]])!r}?" if close else ""


def no_such_column(label: Any, columns: Any, table: str) -> str:
    hint = suggestion(label, columns) or f" Its columns are {listing(columns, 10)}."
    return f"{plain(label)!r} is not a column of {table}.{hint}"
