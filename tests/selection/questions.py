"""Random quotas and radii for any `Case`, and the answers to `cover` by enumeration and HiGHS."""

import itertools
import math

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp


def add_quotas(rng, case):
    """Mostly possible ones, as a number or a mapping."""
    groups = rng.integers(rng.integers(1, 5), size=len(case.D))
    names, arguments = np.unique(groups).tolist(), case.arguments
    arguments["groups"] = groups
    for name in [["at_least"], ["at_most"], ["at_least", "at_most"]][rng.integers(3)]:
        counts = [0, 1, 1, 1, 2] if name == "at_least" else [0, 1, 1, 2, 2, 3]
        some = {group: int(rng.choice(counts)) for group in names if rng.random() < 0.6}
        arguments[name] = some if rng.random() < 0.7 else 1 + (name == "at_most")


def add_within(rng, case):
    finite = np.append(case.D[np.isfinite(case.D)], 0.0)
    within = float(np.quantile(finite, rng.uniform(0.3, 1), method="lower"))
    case.arguments["within"], case.D = within, np.where(within >= case.D, case.D, np.inf)


def quota_rows(case):
    """A matrix of groups × rows, and each group's least and most."""
    groups = case.arguments.get("groups", np.zeros(len(case.D)))
    names, limits = np.unique(groups), []
    for name, default in [("at_least", 0), ("at_most", len(groups))]:
        quota = case.arguments.get(name, default)
        quota = quota if isinstance(quota, dict) else dict.fromkeys(names, quota)
        limits.append(np.array([quota.get(group, default) for group in names]))
    return (names[:, None] == groups) * 1, *limits


def meet_quotas(case, sets):
    """For sets × rows masks."""
    members, least, most = quota_rows(case)
    counts = sets @ members.T
    return ((least <= counts) & (counts <= most)).all(axis=-1)


def cover_values(case, rows, within, k):
    """What `cover` minimises, and then the total dissimilarity."""
    counted = case.weights > 0
    paid, weights = case.D[rows].min(axis=0, initial=np.inf)[counted], case.weights[counted]
    if within is None:
        return paid.max(), weights @ paid
    is_in = paid <= within
    if k is not None:
        return math.fsum(weights[~is_in]), weights[is_in] @ paid[is_in]
    return math.fsum(case.row_costs[rows]) if is_in.all() else math.inf, weights @ paid


def best_cover(case, within, k):
    optional, kept = np.flatnonzero(~case.kept & ~case.banned), np.flatnonzero(case.kept)
    sizes = [n for n in range(len(optional) + 1) if k in (None, n + len(kept))]
    sets = ([*kept, *extra] for n in sizes for extra in itertools.combinations(optional, n))
    return min((cover_values(case, rows, within, k) for rows in sets), default=(math.inf,) * 2)


def by_highs(case, lam=1.0, k=None):
    """The 0/1 optimum of `select`, with a variable for each row, pair and outlier."""
    (row, target), (n_rows, n_targets) = np.nonzero(np.isfinite(case.D)), case.D.shape
    may_leave, pair = np.isfinite(case.outlier), np.arange(len(row))
    costs = [lam * case.row_costs, case.weights[target] * case.D[row, target]]
    costs = np.concatenate([*costs, case.weights * np.where(may_leave, case.outlier, 0)])

    def matrix(lines, columns, height):
        return sparse.coo_array((np.ones(len(lines)), (lines, columns)), shape=(height, len(costs)))

    served = matrix(np.r_[target, :n_targets], np.arange(n_rows, len(costs)), n_targets)
    opened = matrix(pair, row, len(pair)) - matrix(pair, n_rows + pair, len(pair))
    members, least, most = quota_rows(case)
    is_row = np.arange(len(costs)) < n_rows
    constraints = [
        LinearConstraint(served, case.weights > 0, 1),
        LinearConstraint(opened, 0),
        LinearConstraint(matrix(*np.nonzero(members), len(members)), least, most),
        LinearConstraint(is_row, k or 0, k or n_rows),
    ]
    lowest = np.r_[case.kept, np.zeros(len(pair) + n_targets)]
    bounds = Bounds(lowest, np.r_[~case.banned, np.ones(len(pair)), may_leave])
    found = milp(
        costs,
        constraints=constraints,
        integrality=is_row,
        bounds=bounds,
        options={"mip_rel_gap": 0},
    )
    return round(found.fun, 9) if found.success else math.inf
