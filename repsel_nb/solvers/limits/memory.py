"""How many pairs the solvers may list at once, as shares of `entry_limit`."""

import numpy as np

from ...arrays import Floats, Ints
from ...costs.lists import entry_limit
from ...inputs.problem import Problem

# The working rows' lists at first, before any rows are added, and after.
FIRST_LISTS, KEPT_LISTS, WORKING_LISTS = 0.25, 0.4, 0.5
# Beside those, a local search lists the incumbent's rows, and then others.
INCUMBENT_LISTS, SWAP_LISTS = 0.15, 0.3
BRANCHING_LISTS = 0.5
# Beyond this many stored prices (240 MB), branching goes depth first and its queue stops growing.
STORED_PRICES = 30_000_000
# The simplex method is given no more pairs than this.
SIMPLEX_PAIRS = 400_000
# A count of pairs is estimated from this many rows.
SAMPLED_ROWS = 64
# Halving a margin more often than this would gain nothing.
MAX_HALVINGS = 10


def count_below(problem: Problem, rows: Ints, cut: Floats) -> float:
    """About how many pairs `problem.below` would list."""
    sample = rows[:: len(rows) // SAMPLED_ROWS + 1]
    count = sum(len(part.row) for part in problem.costs.entries(sample, problem.floor, cut))
    return count * len(rows) / max(len(sample), 1)


def narrowing(problem: Problem, rows: Ints, level: Floats, margin: Floats, share: float) -> float:
    """The factor on `margin` at which these rows' lists, cut that far above `level`, fit."""
    for halvings in range(MAX_HALVINGS):
        if len(that_fit(problem, rows[:0], rows, level + margin / 2**halvings, share)) == len(rows):
            break
    return 1 / 2**halvings


def that_fit(problem: Problem, needed: Ints, optional: Ints, cut: Floats, share: float) -> Ints:
    """As many of the `optional` rows as fit beside the `needed` ones."""
    room = share * entry_limit(problem.n_targets)
    if (len(needed) + len(optional)) * problem.n_targets <= room:
        return optional
    room -= count_below(problem, needed, cut)
    return optional[: int(max(room, 0) * len(optional) / (count_below(problem, optional, cut) + 1))]


def within_reach(problem: Problem, level: Floats, cut: Floats) -> Floats:
    """`cut`, lowered to the pairs that are at hand wherever `level` is below their end."""
    reach = problem.costs.kept_below - problem.floor
    return np.where(level < reach, np.minimum(cut, reach), cut)
