"""The one object that solvers see: dissimilarities with all their options, checked."""

import math
from collections.abc import Iterable
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..costs.base import Costs
from ..costs.lists import Lists
from ..costs.radius import limited, reach_of
from ..costs.storage import quickest
from .numbers import checked_number, listing
from .options import per_item, row_mask
from .quotas import read_quotas
from .source import MetricLike, Source, read_source


class Problem:
    """Who may represent whom, and at what cost.

    Costs and prices are handed out as their excess over `floor`, the least that each target can
    pay. They are then never negative, and a constant added to D changes none of them.

    Attributes
    ----------
    source : the data as it was given
    costs : the same dissimilarities, in the form that is quickest to solve with, and forbidden
        beyond `within`
    options : the keyword arguments, as they were given
    weights, outlier_costs, floor : (targets,)
    best_row : (targets,) the cheapest permitted row, −1 if there is none
    row_costs, kept, banned : (rows,)
    incomplete : (rows,) those that are banned only for their blanks
    quotas : None without any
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
        within: float | None = None,
        groups: Any = None,
        at_least: Any = None,
        at_most: Any = None,
        may_leave_out: bool = False,
    ) -> None:
        self.source = source
        self.options = {
            "weights": weights,
            "row_costs": row_costs,
            "keep": keep,
            "ban": ban,
            "outlier_cost": outlier_cost,
            "within": within,
            "groups": groups,
            "at_least": at_least,
            "at_most": at_most,
        }
        self.within = None if within is None else checked_radius(within)
        self.n_rows, self.n_targets = source.costs.shape
        rows = self.n_rows, source.rows.index, source.rows.names
        targets = self.n_targets, source.targets.index, source.targets.names
        weights = source.column(weights, "weights")
        row_costs = source.column(row_costs, "row_costs", per_row=True)
        outlier_cost = source.column(outlier_cost, "outlier_cost")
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
        self.kept = row_mask(keep, "keep", self.n_rows, source.rows)
        self.banned = row_mask(ban, "ban", self.n_rows, source.rows)
        if not self.weights.any():
            raise ValueError("Every weight is zero, so there is nothing to represent.")
        if (self.kept & self.banned).any():
            both = source.row_names(np.flatnonzero(self.kept & self.banned))
            raise ValueError(f"Rows cannot be both kept and banned: {listing(both)}.")
        self.incomplete = source.incomplete_rows & ~self.kept & ~self.banned
        self.banned |= self.incomplete
        self.refuse_too_few_complete(1)
        self.quotas = read_quotas(source, groups, at_least, at_most, self.kept, self.banned)
        if costs is None:
            costs = quickest(source.costs)
            source.refuse_invalid(costs)
            source.warn_of_similarities(costs)
            if self.within is not None:
                costs = limited(costs, reach_of(self.within, source.costs))
        self.costs = costs
        self.floor, self.best_row = self._find_floor(may_leave_out)

    def with_options(self, **changes: Any) -> "Problem":
        """The same dissimilarities with other weights, kept or banned rows, and so on."""
        costs = None if "within" in changes else self.costs
        return Problem(self.source, costs, **self.options | changes)

    def refuse_too_few_complete(self, k: int) -> None:
        n_permitted = np.count_nonzero(~self.banned)
        if n_permitted < k <= n_permitted + self.incomplete.sum():
            raise ValueError(
                f"Too few rows are complete: {n_permitted:,}, where {k:,} must be chosen. Under "
                '"nan_euclidean", a row with blanks would seem near to everything. Use '
                'metric="gower", under which no row gains from its blanks.'
            )

    def require_count(self, k: int) -> None:
        self.refuse_too_few_complete(k)
        if k > self.n_rows:
            raise ValueError(f"k={k} asks for more rows than the {self.n_rows} there are.")
        for mask, is_impossible, words in [
            (self.banned, k > self.n_rows - self.banned.sum(), "left after banning"),
            (self.kept, k < self.kept.sum(), "to keep:"),
        ]:
            if is_impossible:
                count = self.kept.sum() if mask is self.kept else (~mask).sum()
                names = listing(self.source.row_names(np.flatnonzero(mask)))
                raise ValueError(f"k={k} is impossible with {count} rows {words} {names}.")
        if self.quotas:
            self.quotas.require_count(k)

    def loads(
        self, prices: Floats, *, squared: bool = False, weights: Any = None, rows: Any = None
    ) -> Floats:
        """For `rows` or all, Σ_j w_j (u_j − d_ij)₊, each (·)₊ squared if asked."""
        weights = self.weights if weights is None else weights
        return self.costs.loads(self.floor, prices, weights, squared, rows)

    def below(self, rows: Ints, cut: Floats) -> Lists:
        """For each target, those of `rows` that cost less than its cut, cheapest first."""
        return self.costs.below(rows, self.floor, cut)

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

    @property
    def common_outlier_cost(self) -> float:
        """The one that all targets share, or NaN if they differ."""
        first = self.outlier_costs[0]
        return float(first) if (self.outlier_costs == first).all() else math.nan

    def _find_floor(self, may_leave_out: bool) -> tuple[Floats, Ints]:
        lowest, best_row = self.costs.survey.lowest.copy(), self.costs.survey.best_row.copy()
        orphans = np.flatnonzero(self.banned[best_row])
        if len(orphans):
            permitted = np.flatnonzero(~self.banned)
            lowest[orphans], owner = self.costs.nearest_for(permitted, orphans)
            best_row[orphans] = np.append(permitted, -1)[owner]
        floor = np.minimum(lowest, self.outlier_costs)
        unserved = np.flatnonzero(np.isinf(floor) & (self.weights > 0) & (not may_leave_out))
        if len(unserved) and self.within is not None:
            raise out_of_reach(self.source, unserved, self.within, "give an outlier_cost")
        if len(unserved):
            raise ValueError(
                f"No permitted row may represent these targets: "
                f"{listing(self.source.target_names(unserved))}. Allow a pair, lift a ban, or "
                "give an outlier_cost."
            )
        return np.where(np.isinf(floor), 0.0, floor), best_row


def checked_radius(within: Any) -> float | None:
    """None for +inf. It may be negative, as dissimilarities may."""
    if isinstance(within, Real) and -math.inf < float(within) < 0:
        return float(within)
    if isinstance(within, Real) and float(within) == math.inf:
        return None
    return checked_number(within, "within", zero_allowed=True)


def out_of_reach(source: Source, targets: Ints, within: float, otherwise: str) -> ValueError:
    return ValueError(
        f"No permitted row is within {within:g} {source.unit}".strip()
        + f" of these targets: {listing(source.target_names(targets))}. Raise within, lift a "
        f"ban, or {otherwise}."
    )


def read_problem(
    data: Any,
    metric: MetricLike = None,
    *,
    features: Any = None,
    candidates: Any = None,
    set_aside: Iterable[Any] = (),
    **options: Any,
) -> Problem:
    """Check the data arguments of `select`. A column that an option names is not a feature.

    `set_aside` holds other arguments that may name a column, such as `groups` and `texts`.
    """
    named = [*set_aside, *map(options.get, ("weights", "row_costs", "outlier_cost", "groups"))]
    source = read_source(data, metric, features=features, candidates=candidates, set_aside=named)
    return Problem(source, **options)
