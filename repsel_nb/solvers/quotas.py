"""Which sets of rows the quotas allow, and the cheapest of them when each row has a price."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Mask


class Quotas(NamedTuple):
    """From `least[g]` to `most[g]` rows of each group g, and exactly k in all if k is not negative.

    These sets are the bases of a matroid, or its generalisation. So the cheapest is found greedily,
    and the cheapest with or without a given row differs from it by one exchange.
    """

    group: Ints  # per row
    least: Ints
    most: Ints
    k: int

    def counts(self, rows: Ints | Mask) -> Ints:
        return np.bincount(self.group[rows], minlength=len(self.least))

    def among(self, rows: Ints | Mask, taken: Ints | None = None) -> "Quotas":
        """What is asked of `rows`, once the other rows `taken` are chosen."""
        if taken is None:
            return self._replace(group=self.group[rows])
        counts, k = self.counts(taken), self.k - len(taken) if self.k >= 0 else -1
        return Quotas(self.group[rows], np.maximum(self.least - counts, 0), self.most - counts, k)

    def allow(self, rows: Ints) -> bool:
        counts = self.counts(rows)
        return self.k in (-1, len(rows)) and all((self.least <= counts) & (counts <= self.most))

    @property
    def is_possible(self) -> bool:
        most = np.minimum(self.most, np.bincount(self.group, minlength=len(self.most)))
        return all(self.least <= most) and (self.k < 0 or self.least.sum() <= self.k <= most.sum())

    def cheapest(self, prices: Floats) -> Mask:
        """Each group's `least` cheapest rows, then the cheapest others up to each `most`."""
        order = np.argsort(prices)
        group = self.group[order]
        members, start = _by_group(group, len(self.least))
        rank = np.empty(len(order), np.int64)
        rank[members] = np.arange(len(order)) - start[group[members]]
        is_needed = rank < self.least[group]
        optional = order[~is_needed & (rank < self.most[group])]
        count = self.k - is_needed.sum() if self.k >= 0 else (prices[optional] < 0).sum()
        is_chosen = np.zeros(len(order), bool)
        is_chosen[order[is_needed]] = is_chosen[optional[: max(count, 0)]] = True
        return is_chosen

    def exchanges(self, prices: Floats, is_chosen: Mask) -> tuple[Floats, Floats]:
        """Per row, the dearest chosen price that it could replace, and the cheapest to replace it.

        Where the count is free, no row at all is an exchange at the price 0.
        """
        counts = self.counts(is_chosen)
        last_in, first_out = np.full(len(counts), -np.inf), np.full(len(counts), np.inf)
        np.maximum.at(last_in, self.group[is_chosen], prices[is_chosen])
        np.minimum.at(first_out, self.group[~is_chosen], prices[~is_chosen])
        may_grow, may_shrink = counts < self.most, counts > self.least
        leaving = last_in.max(where=may_shrink, initial=-np.inf if self.k >= 0 else 0.0)
        entering = first_out.min(where=may_grow, initial=np.inf if self.k >= 0 else 0.0)
        last_in[may_grow] = np.maximum(last_in[may_grow], leaving)
        first_out[may_shrink] = np.minimum(first_out[may_shrink], entering)
        return last_in[self.group], first_out[self.group]

    def for_ascent(self, positions: Ints, fees: Floats) -> tuple[Ints, Ints, Ints, Ints, Floats]:
        """As `ascend` takes them, if these rows stand at `positions` among its own."""
        members, start = _by_group(self.group, len(self.least))
        return positions[members], start, self.least, self.most, fees


def _by_group(group: Ints, n_groups: int) -> tuple[Ints, Ints]:
    """The positions of group g are `members[start[g] : start[g + 1]]`, in their order."""
    members = np.argsort(group.astype(np.min_scalar_type(n_groups)), kind="stable")  # By radix.
    return members, np.searchsorted(group[members], np.arange(n_groups + 1))
