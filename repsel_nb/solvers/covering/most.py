"""The k rows that cover the most weight: pairs that cost nothing, and outliers that cost 1."""

from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from ...costs.radius import as_costs, count_within, pairs_within
from ...inputs.problem import Problem
from ...inputs.source import Source
from ..limits import question_tuning
from ..program import Program
from .reduction import undominated_rows


def coverage_program(
    problem: Problem, targets: Ints, weights: Floats, reach: float, k: int | None
) -> tuple[Program, Ints]:
    """The program of leaving out the least weight of these `targets`, and the rows that it has.

    `k` counts the kept rows, and the problem's quotas hold.
    """
    rows = np.flatnonzero(~problem.banned)
    if len(rows) * len(targets) > question_tuning.MAX_PAIRS:
        count = count_within(problem.costs, rows, targets, reach)
        if count > question_tuning.MAX_PAIRS:
            raise ValueError(
                f"About {count:,.0f} pairs lie within this radius, and the limit is "
                f"{question_tuning.MAX_PAIRS:,}. Pass a sample of the rows as candidates, or "
                "lower within."
            )
    pairs, options = pairs_within(problem.costs, rows, targets, reach), dict[str, Any]()
    if problem.quotas:
        codes, _, least, most = problem.quotas
        options = {"groups": codes[rows]} | {
            name: {group: counts[group] for group in np.unique(codes[rows])}
            for name, counts in [("at_least", least), ("at_most", most)]
        }
    else:
        useful = np.union1d(
            undominated_rows(pairs, np.zeros(len(rows))), np.flatnonzero(problem.kept[rows])
        )
        useful = useful if len(useful) else np.arange(1)
        rows, pairs = rows[useful], pairs[useful]
    source = Source(as_costs(pairs), False)
    covering = Problem(source, weights=weights, keep=problem.kept[rows], outlier_cost=1, **options)
    return Program(covering, 0.0, k and min(k, len(rows)), False), rows


def most_useful(problem: Problem, rows: Ints, k: int) -> Ints:
    """The k of these rows that alone may serve the most weight."""
    lists = problem.below(rows, np.full(problem.n_targets, np.inf))
    alone = np.flatnonzero(np.diff(lists.start) == 1)
    served = np.bincount(lists.row[lists.start[alone]], problem.weights[alone], len(rows))
    return rows[np.argsort(-served, kind="stable")[:k]]
