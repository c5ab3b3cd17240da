"""The values of λ at which the first paper's theorems say that the answer changes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..compiled import kernel
from ..costs.base import Costs
from ..inputs.options import group_codes
from ..inputs.problem import Problem
from .extremes import is_large, lambda_single
from .request import is_squared
from .session import Session


@dataclass(frozen=True, repr=False)
class Thresholds:
    """Where the answer of program (4) changes. The last four are None without `groups`.

    Attributes
    ----------
    lambda_min : float
        Corollary 1: below it, every item represents itself. 0 with duplicates, possibly negative
        with a nonzero diagonal, and NaN if rows and columns are not the same items.
    lambda_max : float
        Equation (6), the unit of `alpha`. For q=inf it can be below `lambda_single`, although
        Theorem 1 says otherwise.
    lambda_single : float
        The smallest λ at which one representative is optimal; inf if there is none. Beyond 6,000
        items it is computed on first use, since it takes several solves.
    is_partition : bool
        Definition 1: every target is nearer to all of its own group than to anything outside.
    lambda_c, lambda_c_global : float
        Equations (8) and (9): below them, no group is represented from outside (Theorem 2).
    lambda_block : float
        The same guarantee without Definition 1, and never smaller than `lambda_c`.
    """

    lambda_min: float
    lambda_max: float
    _single: float | Callable[[], float]
    is_partition: bool | None = None
    lambda_c: float | None = None
    lambda_c_global: float | None = None
    lambda_block: float | None = None

    @cached_property
    def lambda_single(self) -> float:
        return self._single() if callable(self._single) else self._single

    def __repr__(self) -> str:
        is_known = "lambda_single" in vars(self) or not callable(self._single)
        shown = [f"lambda_min={self.lambda_min:.5g}", f"lambda_max={self.lambda_max:.5g}"]
        shown.append(f"lambda_single={f'{self.lambda_single:.5g}' if is_known else '…'}")
        if self.is_partition is not None:
            shown.append(f"is_partition={self.is_partition}")
            names = ("lambda_c", "lambda_c_global", "lambda_block")
            shown += [f"{name}={getattr(self, name):.5g}" for name in names]
        return f"Thresholds({', '.join(shown)})"


def thresholds_of(
    session: Session, q: float, groups: Any = None, *, defer: bool = False
) -> Thresholds:
    """The thresholds of a session's dissimilarities and weights, without its other options.

    For a large problem `lambda_single` is NaN, or with `defer` is found on first use.
    """
    squared, problem = is_squared(q), session.problem
    problem.costs.check_unchanged()
    same_items, codes = problem.source.same_items, None
    if groups is not None:
        if not same_items:
            raise ValueError("groups need rows and columns to be the same items: omit metric.")
        codes, _ = group_codes(groups, problem.n_rows, problem.source.row_index)
    single: float | Callable[[], float] = math.inf
    if np.isfinite(problem.costs.survey.lowest[problem.weights > 0]).all():
        session = _plain(session)
        if not is_large(problem):
            single = lambda_single(session, squared)
        else:
            single = partial(lambda_single, session.detached(), squared) if defer else math.nan
    # Moving mass in column j changes the cost w_j times as fast, and a 2-norm √w_j times.
    rates = np.sqrt(problem.weights) if squared else problem.weights
    return Thresholds(
        _lambda_min(problem, rates) if same_items else math.nan,
        session.scale.lambda_max(squared),
        single,
        *(() if codes is None else _group_thresholds(problem.costs, codes, rates)),
    )


def _lambda_min(problem: Problem, rates: Floats) -> float:
    """min_j (min_{i≠j} d_ij − d_jj), from the few pairs that beat those of neighbouring rows."""
    costs, items = problem.costs, np.arange(problem.n_rows)
    own = costs.pairs(items, items)
    if len(items) == 1 or np.isinf(own).any():
        return math.inf if len(items) == 1 else -math.inf
    if not rates.all():  # An item of no weight has no reason to represent itself.
        return 0.0
    beaten = float(np.min(rates * (costs.survey.lowest - own)))
    if beaten < 0 or (costs.survey.twin != items).any():
        return min(beaten, 0.0)
    limit = float(np.min(rates * (costs.pairs(np.roll(items, 1), items) - own)))
    for rows in (items[:64], items):  # A few rows first, to narrow the search among all.
        for row, target, cost in costs.entries(rows, own, limit / rates):
            limit = float((rates[target] * cost)[row != target].min(initial=limit))
    return limit


def _group_thresholds(costs: Costs, codes: Ints, rates: Floats) -> tuple[bool, float, float, float]:
    n, items = len(codes), np.arange(len(codes))
    inside, outside, n_inside = np.full(n, -np.inf), np.full(n, np.inf), np.zeros(n, np.int64)
    for rows in np.array_split(items, min(n, 1 + costs.n_pairs // costs.task_size)):
        for row, target, cost in costs.entries(rows, np.zeros(n), np.full(n, np.inf)):
            _update_extremes(row, target, cost, codes[rows], codes, inside, outside, n_inside)
    inside[n_inside < np.bincount(codes)[codes]] = np.inf  # A forbidden pair within the group.
    counted = rates > 0

    def margin(far: Any, near: Any) -> float:
        gaps = np.subtract(far, near, out=np.full(n, -np.inf), where=near < np.inf)
        return float(np.min(rates[counted] * gaps[counted]))

    lambda_c = margin(outside, inside)  # (8)
    lambda_c_global = margin(outside.min(), inside.max())  # (9), with the diagonal
    return lambda_c > 0, lambda_c, lambda_c_global, margin(outside, costs.pairs(items, items))


@kernel
def _update_extremes(
    row: Ints,
    target: Ints,
    cost: Floats,
    row_codes: Ints,
    codes: Ints,
    inside: Floats,
    outside: Floats,
    n_inside: Ints,
) -> None:
    """Per target, the dearest row of its own group, and the cheapest of any other."""
    for p in range(len(cost)):
        j = target[p]
        if row_codes[row[p]] == codes[j]:
            inside[j] = max(inside[j], cost[p])
            n_inside[j] += 1
        else:
            outside[j] = min(outside[j], cost[p])


def _plain(session: Session) -> Session:
    others = [
        name for name, value in session.options.items() if name != "weights" and value is not None
    ]
    return session.with_options(**dict.fromkeys(others)) if others else session
