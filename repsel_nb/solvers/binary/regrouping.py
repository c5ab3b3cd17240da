"""Under tight quotas, moving many representatives at once, each to a row of another group.

A single swap must stay in its group, where the nearest row may be far away. Which cluster should
draw on which group is an assignment problem, if the moves are taken not to affect each other.
"""

import numpy as np

from ...arrays import Floats, Ints, Mask
from ...compiled import kernel
from ...costs.lists import Lists
from ..limits import question_tuning
from ..quotas import Quotas


def regrouped(is_open: Mask, replaced: Ints, change: Floats, quotas: Quotas) -> Mask | None:
    """As many rows within the quotas, where row i may stand in for `replaced[i]` at `change[i]`."""
    from scipy.optimize import linear_sum_assignment  # SciPy's optimisers are slow to import.

    opened, n_groups = np.flatnonzero(is_open), len(quotas.least)
    rows = np.flatnonzero((replaced < len(is_open)) & np.isfinite(change))
    rows = rows[np.argsort(-change[rows])]
    slack = len(opened) - quotas.least.sum()
    seats = np.minimum(quotas.most, quotas.least + slack)
    if (
        not len(rows)
        or slack < 0
        or not 0 < len(opened) * seats.sum() < question_tuning.MAX_SEATINGS
    ):
        return None
    best = np.full((len(opened), n_groups), -1)
    best[np.searchsorted(opened, replaced[rows]), quotas.group[rows]] = rows  # The last one stays.
    group = np.repeat(np.arange(n_groups), seats)
    is_optional = np.arange(len(group)) - np.searchsorted(group, group) >= quotas.least[group]
    # In these units, all the changes together outweigh no needed seat that stays empty.
    scaled = (change - change[rows].min()) / (np.ptp(change[rows]) or 1.0)
    costs = scaled[best[:, group]] + (len(opened) + 1) * is_optional
    try:
        cluster, seat = linear_sum_assignment(np.where(best[:, group] < 0, np.inf, costs))
    except ValueError:  # Some cluster finds no seat.
        return None
    chosen = best[cluster, group[seat]]
    return np.isin(np.arange(len(is_open)), chosen) if quotas.allow(chosen) else None


@kernel
def savings_in_place(
    by_row: Lists, weights: Floats, replaced: Ints, owner: Ints, nearest: Floats, second: Floats
) -> Floats:
    """What opening each row saves, once the row that it replaces has closed."""
    start, target, cost = by_row
    savings = np.zeros(len(replaced))
    for i in range(len(replaced)):
        for p in range(np.uint64(start[i]), np.uint64(start[i + 1])):
            j = np.uint32(target[p])
            paying = second[j] if owner[j] == replaced[i] else nearest[j]
            savings[i] += weights[j] * max(paying - cost[p], 0.0)
    return savings
