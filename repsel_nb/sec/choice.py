"""Which k items should be the eigen-items.

Lowering λ until k columns enter picks badly: two items of one cluster enter before any of
another, and an easy question enters as a mere intercept. So items are centred, each is credited
to the one chosen item that explains most of its variance, and the total is maximised by greedy
choice and swaps. Problem (P) is then solved on the chosen columns.
"""

from itertools import cycle, islice

import numpy as np

from ..reporting import progress
from .products import Table, batches

_HELD_CELLS = 2**22  # Gains of the likeliest candidates, kept for the greedy start.
_SEARCHED_CELLS = 2**30  # Gains looked at by all the swaps together.
_SEARCHED_ANSWERS = 2**37  # Answers read to compute them.


class Chooser:
    """Chooses k items of one axis, for any k."""

    def __init__(self, table: Table, axis: int) -> None:
        self.table, self.axis = table, axis
        n = table.shape[axis]
        means = table.totals(axis, table.signs) / np.maximum(table.totals(axis, table.observed), 1)
        offsets = [np.zeros(size) for size in table.shape]
        offsets[axis] = means
        self._centred = (table.signs - table.outer_sum(*offsets)) * table.observed
        self._squares = self._centred**2
        # An item that varies little, or was seldom answered, can explain little.
        variation = table.totals(axis, self._squares)
        self._candidates = np.argsort(-variation.round(9), kind="stable")
        self._held = self._gains(self._candidates[: max(_HELD_CELLS // n, 1)])

    def _gains(self, items: np.ndarray) -> np.ndarray:
        """`gains[g, i]`: the squared error of item i that a weight ≥ 0 on `items[g]` removes."""
        overlap, size = np.empty((2, len(items), self.table.shape[self.axis]))
        self.table.correlate(self.axis, items, self._centred, self._centred, overlap)
        self.table.correlate(self.axis, items, self._squares, self.table.observed, size)
        np.maximum(overlap, 0, out=overlap)
        overlap *= overlap
        size += 1  # A ridge, so that one or two answers in common prove little.
        overlap /= size
        # An item is worth to itself what it is worth to its closest fellow, and a little more to
        # break ties. Its whole variance would favour items that are like no other.
        own = np.arange(len(items)), items
        variance, overlap[own] = overlap[own], 0
        overlap[own] = overlap.max(axis=1) + 1e-3 * variance
        return overlap.astype(np.float32)

    def choose(self, k: int) -> np.ndarray:
        """The positions of k items, sorted."""
        n = self.table.shape[self.axis]
        chosen = self._candidates[_greedy(self._held, k)]
        chosen = np.concatenate([chosen, self._candidates[len(chosen) : k]])
        gains = self._gains(chosen)
        # A batch reads all of Y, so a small one would spend its time waiting for memory.
        size = max(2**17 // n, min(_HELD_CELLS // n, 64), 1)
        parts = list(batches(n, size))
        ranking, unchanged = _rank(gains), 0
        n_offers = min(_SEARCHED_CELLS // n, _SEARCHED_ANSWERS // len(self.table.signs))
        visits = islice(cycle(parts), n_offers // size)
        with progress(visits, desc="Choosing eigen-items", unit=" batches") as bar:
            for part in bar:
                items = self._candidates[part]
                is_held = part.start + len(items) <= len(self._held)
                offers = self._held[part] if is_held else self._gains(items)
                unchanged += 1
                while swap := _best_swap(offers, *ranking, k, np.isin(items, chosen)):
                    entering, leaving = swap
                    chosen[leaving], gains[leaving] = items[entering], offers[entering]
                    ranking, unchanged = _rank(gains), 1
                if unchanged == len(parts):
                    break
        return np.sort(chosen)


def _greedy(offers: np.ndarray, k: int) -> np.ndarray:
    """Up to k rows, each adding the most to the sum of the chosen rows' column maxima."""
    best = np.zeros(offers.shape[1], offers.dtype)
    promise = offers.sum(axis=1)
    chosen = []
    for _ in range(min(k, len(offers))):
        # What a row adds only shrinks, so just the most promising need looking at again.
        fresh = np.zeros(len(offers), bool)
        while not fresh[row := promise.argmax()]:
            top = np.argsort(-np.where(fresh, -np.inf, promise), kind="stable")[:32]
            top = top[promise[top] >= 0]
            promise[top], fresh[top] = np.maximum(offers[top] - best, 0).sum(axis=1), True
        chosen.append(row)
        best, promise[row] = np.maximum(best, offers[row]), -np.inf
    return np.array(chosen)


def _rank(gains: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each item: which chosen one explains it best, by how much, and the runner-up's gain."""
    owner, everyone = gains.argmax(axis=0), np.arange(gains.shape[1])
    others = gains.copy()
    others[owner, everyone] = 0
    return owner, gains[owner, everyone], others.max(axis=0)


def _best_swap(
    offers: np.ndarray,
    owner: np.ndarray,
    best: np.ndarray,
    second: np.ndarray,
    k: int,
    taken: np.ndarray,
) -> tuple[int, int] | None:
    """The offer, and the chosen item to give up for it, that raise the total most, if any do."""
    with_both = np.maximum(offers, best)
    owned = np.zeros((len(owner), k), offers.dtype)
    owned[np.arange(len(owner)), owner] = 1
    lost = (with_both - np.maximum(offers, second)) @ owned
    profit = (with_both - best).sum(axis=1, keepdims=True) - lost
    profit[taken] = 0
    entering, leaving = np.unravel_index(profit.argmax(), profit.shape)
    return (int(entering), int(leaving)) if profit.max() > 1e-5 * best.sum() else None
