"""How many pairs the solvers may list at once."""

from ..arrays import Floats, Ints
from ..costs.lists import entry_limit
from ..inputs.problem import Problem


def count_below(problem: Problem, rows: Ints, cut: Floats) -> float:
    """About how many pairs `below` would list, from a sample of the rows."""
    sample = rows[:: len(rows) // 64 + 1]
    count = sum(len(part.row) for part in problem.costs.entries(sample, problem.floor, cut))
    return count * len(rows) / max(len(sample), 1)


def narrowing(problem: Problem, rows: Ints, prices: Floats, margin: Floats, share: float) -> float:
    """The factor on `margin` at which these rows' lists take this share of their limit."""
    factor = 1.0
    while factor > 1e-3:
        if len(that_fit(problem, rows[:0], rows, prices + factor * margin, share)) == len(rows):
            break
        factor /= 2
    return factor


def that_fit(problem: Problem, needed: Ints, optional: Ints, cut: Floats, share: float) -> Ints:
    """As many of the `optional` rows as leave lists within this share of their limit."""
    room = share * entry_limit(problem.n_targets)
    if (len(needed) + len(optional)) * problem.n_targets <= room:
        return optional
    room -= count_below(problem, needed, cut)
    return optional[: int(max(room, 0) * len(optional) / (count_below(problem, optional, cut) + 1))]
