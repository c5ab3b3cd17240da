"""The one object that solvers see: dissimilarities with all their options, checked."""

from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..costs.base import Costs
from ..costs.computed import ComputedCosts
from ..costs.lists import Lists, entry_limit
from ..costs.tree import MIN_POINTS, TreeCosts, suits_a_tree
from .numbers import listing
from .options import per_item, row_mask
from .source import Source, refuse_invalid

# Feature rows become a matrix up to this many pairs (290 MB), and are computed on demand beyond.
STORE_LIMIT = 36_000_000


class Problem:
    """Who may represent whom, and at what cost.

    Costs and prices are handed out as their excess over `floor`, the least that each target can
    pay. They are then never negative, and a constant added to D changes none of them.

    Attributes
    ----------
    source : the data as it was given
    costs : the same dissimilarities, in the form that is quickest to solve with
    weights, outlier_costs, floor : (targets,)
    best_row : (targets,) the cheapest permitted row, −1 if there is none
    row_costs, kept, banned : (rows,)
    """

    def __init__(
        self,
        source: Source,
        costs: Costs | None = None,
        *,
        weights: Any = None,
        row_costs: Any = None,
        keep: Any = None,
        ban: Any = None,
        outlier_cost: Any = None,
    ) -> None:
        self.source = source
        self.n_rows, self.n_targets = source.costs.shape
        rows, targets = (self.n_rows, source.row_index), (self.n_targets, source.target_index)
        self.weights = np.ones(self.n_targets)
        if weights is not None:
            self.weights = per_item(weights, "weights", *targets)
        self.row_costs = np.ones(self.n_rows)
        if row_costs is not None:
            self.row_costs = per_item(row_costs, "row_costs", *rows)
        self.outlier_costs = np.full(self.n_targets, np.inf)
        if outlier_cost is not None:
            self.outlier_costs = per_item(outlier_cost, "outlier_cost", *targets, any_sign=True)
        self.has_row_costs = row_costs is not None
        self.kept, self.banned = row_mask(keep, "keep", *rows), row_mask(ban, "ban", *rows)
        if not self.weights.any():
            raise ValueError("Every weight is zero, so there is nothing to represent.")
        if (self.kept & self.banned).any():
            both = source.row_names(np.flatnonzero(self.kept & self.banned))
            raise ValueError(f"Rows cannot be both kept and banned: {listing(both)}.")
        self.costs = _quickest(source) if costs is None else costs
        self.floor, self.best_row = self._find_floor()

    def loads(
        self, prices: Floats, *, squared: bool = False, weights: Any = None, rows: Any = None
    ) -> Floats:
        """For `rows` or all, Σ_j w_j (u_j − d_ij)₊, each (·)₊ squared if asked."""
        weights = self.weights if weights is None else weights
        return self.costs.loads(self.floor, prices, weights, squared, rows)

    def below(self, rows: Ints, cut: Floats) -> Lists:
        """For each target, those of `rows` that cost less than its cut, cheapest first."""
        return self.costs.below(rows, self.floor, cut)

    def count_below(self, rows: Ints, cut: Floats) -> float:
        """About how many pairs `below` would list, from a sample of the rows."""
        sample = rows[:: len(rows) // 64 + 1]
        count = sum(len(part.row) for part in self.costs.entries(sample, self.floor, cut))
        return count * len(rows) / max(len(sample), 1)

    def narrowing(self, rows: Ints, prices: Floats, margin: Floats, share: float) -> float:
        """The factor on `margin` at which these rows' lists take this share of their limit."""
        factor = 1.0
        while factor > 1e-3:
            if len(self.that_fit(rows[:0], rows, prices + factor * margin, share)) == len(rows):
                break
            factor /= 2
        return factor

    def that_fit(self, needed: Ints, optional: Ints, cut: Floats, share: float) -> Ints:
        """As many of the `optional` rows as leave lists within this share of their limit."""
        room = share * entry_limit(self.n_targets)
        if (len(needed) + len(optional)) * self.n_targets <= room:
            return optional
        room -= self.count_below(needed, cut)
        return optional[: int(max(room, 0) * len(optional) / (self.count_below(optional, cut) + 1))]

    def nearest(self, rows: Ints) -> tuple[Floats, Ints]:
        """Per target, its cheapest cost among `rows` and that row's position there, or inf, −1."""
        lowest, owner = self.costs.nearest(rows)
        return np.maximum(lowest - self.floor, 0.0), owner

    @cached_property
    def home(self) -> Ints:
        """Per row, a target in its neighbourhood."""
        return np.arange(self.n_rows) if self.source.same_items else self.costs.home_targets()

    @cached_property
    def dearest(self) -> float:
        """No permitted pair costs more than this."""
        return max(float(np.max(self.costs.survey.highest - self.floor)), 0.0)

    @cached_property
    def total_floor(self) -> float:
        return float(self.weights @ self.floor)

    def _find_floor(self) -> tuple[Floats, Ints]:
        lowest, best_row = self.costs.survey.lowest.copy(), self.costs.survey.best_row.copy()
        orphans = np.flatnonzero(self.banned[best_row])
        if len(orphans):
            permitted = np.flatnonzero(~self.banned)
            lowest[orphans], owner = self.costs.nearest_for(permitted, orphans)
            best_row[orphans] = np.append(permitted, -1)[owner]
        floor = np.minimum(lowest, self.outlier_costs)
        unserved = np.flatnonzero(np.isinf(floor) & (self.weights > 0))
        if len(unserved):
            raise ValueError(
                f"No permitted row may represent these targets: "
                f"{listing(self.source.target_names(unserved))}. Allow a pair, lift a ban, or "
                "give an outlier_cost."
            )
        return np.where(np.isinf(floor), 0.0, floor), best_row


def _quickest(source: Source) -> Costs:
    costs = source.costs
    if isinstance(costs, ComputedCosts):
        if costs.shape[0] >= MIN_POINTS and suits_a_tree(costs):
            refuse_invalid(costs)
            return TreeCosts(costs)
        costs = costs.stored() if costs.shape[0] ** 2 <= STORE_LIMIT else costs
        refuse_invalid(costs)
    return costs
