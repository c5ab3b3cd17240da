"""The pairs within a radius: listed, or as dissimilarities that forbid all others."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints
from .base import Costs, Survey
from .dense import DenseCosts
from .lists import Entries, Lists, entry_limit
from .sparse import SparseCosts
from .storage import STORE_LIMIT
from .tree import TreeCosts

# A computed dissimilarity that exceeds a radius by this share may be on it but for rounding.
ROUNDING = 1e-12
# Pairs are counted on this many rows, and listed about this many at a time.
SAMPLED_ROWS, PAIRS_AT_ONCE = 200, 2_000_000
# Below this share of all targets, reading only their columns beats a pass; and below this share
# of all pairs, lists beat a matrix.
FEW = 0.25


class MaskedCosts(Costs):
    """For a radius that holds too many pairs to list."""

    def __init__(self, costs: Costs, reach: float) -> None:
        self.costs, self.reach, self.shape = costs, reach, costs.shape
        self.resolution, self.is_exact = costs.resolution, costs.is_exact

    def block(self, rows: Ints, targets: Ints | slice = slice(None)) -> Floats:
        block = self.costs.block(rows, targets)
        return np.where(block <= self.reach, block, np.inf)

    def loads(
        self, floor: Floats, prices: Floats, weights: Floats, squared: bool, rows: Any = None
    ) -> Floats:
        """Only a price that passes the radius could count a forbidden pair."""
        rows, is_high = (
            np.arange(self.shape[0]) if rows is None else rows,
            floor + prices >= self.reach,
        )
        loads = self.costs.loads(
            floor, np.where(is_high, 0.0, prices), weights * ~is_high, squared, rows
        )
        parts = self.entries(rows, floor, np.where(is_high, prices, -np.inf))
        for row, target, cost in parts if is_high.any() else ():
            savings = (prices[target] - cost) ** (2 if squared else 1)
            loads += np.bincount(row, weights[target] * savings, len(rows))
        return loads

    def entries(self, rows: Ints, floor: Floats, cut: Floats) -> Iterator[Entries]:
        above = np.nextafter(np.minimum(floor + cut, self.reach), np.inf)
        for row, target, cost in self.costs.entries(rows, np.zeros(len(floor)), above):
            is_below = cost - floor[target] < cut[target]
            yield Entries(row[is_below], target[is_below], (cost - floor[target])[is_below])

    def nearest(self, rows: Ints) -> tuple[Floats, Ints]:
        return self._masked(*self.costs.nearest(rows))

    @cached_property
    def survey(self) -> Survey:
        lowest, best_row, highest, twin, _, _ = self.costs.survey
        return Survey(
            *self._masked(lowest, best_row), highest.clip(max=self.reach), twin, True, False
        )

    def home_targets(self) -> Ints:
        return self.costs.home_targets()

    @property
    def row_work(self) -> float:
        return 2 * self.costs.row_work

    def _masked(self, lowest: Floats, owner: Ints) -> tuple[Floats, Ints]:
        is_near = lowest <= self.reach
        return np.where(is_near, lowest, np.inf), np.where(is_near, owner, -1)


def reach_of(radius: float, costs: Costs) -> float:
    """The largest entry of `costs`, as the user gave them, that counts as within `radius`."""
    if isinstance(costs, DenseCosts) and costs.matrix.dtype.kind == "f":
        with np.errstate(over="ignore"):  # In float32, 0.3 is a little more than 0.3.
            rounded = float(costs.matrix.dtype.type(radius))
        return rounded if radius < rounded < math.inf else radius
    return radius if costs.is_exact else radius + ROUNDING * abs(radius)


def limited(costs: Costs, reach: float) -> Costs:
    """The same dissimilarities, with those above `reach` forbidden."""
    if costs.survey.highest.max() <= reach:
        return costs
    rows, targets = (np.arange(count) for count in costs.shape)
    count, masked = count_within(costs, rows, targets, reach), MaskedCosts(costs, reach)
    if count > FEW * len(rows) * len(targets) and len(rows) * len(targets) <= STORE_LIMIT:
        matrix = np.empty(costs.shape)
        for some, block in masked.row_blocks():
            matrix[some] = block
        return DenseCosts(matrix)
    if count > entry_limit(len(targets)) and not isinstance(costs, SparseCosts):
        return masked
    return as_costs(pairs_within(costs, rows, targets, reach, float))


def as_costs(pairs: Any) -> SparseCosts:
    """A CSR matrix's entries. Those of a boolean one cost nothing."""
    pairs.sort_indices()
    cost = np.zeros(pairs.nnz) if pairs.dtype == bool else pairs.data
    lists = Lists(pairs.indptr.astype(np.int64), pairs.indices.astype(np.int32, copy=False), cost)
    return SparseCosts(lists, pairs.shape[1])


def count_within(costs: Costs, rows: Ints, targets: Ints, reach: float) -> float:
    """About how many pairs `pairs_within` would list."""
    sample = rows[:: len(rows) // SAMPLED_ROWS + 1]
    count = sum(len(row) for row, _, _ in entries_within(costs, sample, targets, reach))
    return count * len(rows) / max(len(sample), 1)


def pairs_within(costs: Costs, rows: Ints, targets: Ints, reach: float, dtype: type = bool) -> Any:
    """`rows` × `targets` as a CSR matrix of the costs up to `reach`, or of True for each."""
    step = len(rows)
    if len(rows) * len(targets) > 8 * PAIRS_AT_ONCE:
        step = int(len(rows) * PAIRS_AT_ONCE / (count_within(costs, rows, targets, reach) + 1))
    parts = []
    for some in np.array_split(rows, len(rows) // (step + 1) + 1):
        none = np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0)
        found = zip(none, *entries_within(costs, some, targets, reach), strict=True)
        row, target, cost = map(np.concatenate, found)
        values = np.ones(len(cost), bool) if dtype is bool else cost
        pairs = sparse.coo_array((values, (row, target)), shape=(len(some), len(targets)))
        pairs.has_canonical_format = True  # No pair is repeated, so nothing needs sorting.
        parts.append(pairs.tocsr())
    return sparse.vstack(parts, format="csr") if len(parts) > 1 else parts[0]


def entries_within(
    costs: Costs, rows: Ints, targets: Ints, reach: float
) -> Iterator[tuple[Any, ...]]:
    """Positions in `rows`, positions in `targets`, and costs."""
    n_targets, above = costs.shape[1], math.nextafter(reach, math.inf)
    if len(targets) < FEW * n_targets and not isinstance(costs, TreeCosts | SparseCosts):
        step = PAIRS_AT_ONCE // (len(targets) + 1) + 1
        for first in range(0, len(rows) if len(targets) else 0, step):
            block = costs.block(rows[first : first + step], targets)
            row, target = np.nonzero(block < above)
            yield (first + row).astype(np.int32), target.astype(np.int32), block[row, target]
        return
    cut, place = np.full(n_targets, -np.inf), np.zeros(n_targets, np.int32)
    cut[targets], place[targets] = above, np.arange(len(targets))
    for row, target, cost in costs.entries(rows, np.zeros(n_targets), cut):
        yield row, place[target], cost
